"""One config of a batch, and how it went."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic_core import to_json

from costeval.analysis.results import Results
from costeval.analysis.results.gates import has_failed, has_warned
from costeval.cli.failures import complain
from costeval.cli.notify import Message
from costeval.cli.summaries import summary_of
from costeval.cli.terminal import gate_line
from costeval.config.load import Config
from costeval.config.notify import Notify
from costeval.errors import ConfigError, CostevalError, encodable
from costeval.runs.store.publish import Published

_OUTCOMES = {0: "done", 1: "a gate failed", 2: "bad config", 3: "bad data", 4: "failed"}


@dataclass
class Task:
    path: str
    config: Config | None = None
    notify: Notify | None = None
    exit_code: int = 0
    failure: str | None = None
    """What went wrong, as it was printed."""
    summary: str = ""
    """The same, fit to be kept and sent."""
    published: Published | None = None
    results: Results | None = None
    """They are let go once they have been printed and sent."""
    leaders: str = ""
    is_amber: bool = False

    @property
    def name(self) -> str:
        return self.config.name if self.config else Path(self.path).stem

    @property
    def outcome(self) -> str:
        """Return a few words on how it went."""
        return "a gate warned" if self.is_amber and not self.exit_code else _OUTCOMES.get(self.exit_code, "stopped")

    def fail(self, error: CostevalError) -> None:
        """Print and remember an error. Under `privacy`, no row is printed either, since a log is kept too."""
        self.exit_code, self.failure, self.summary = error.exit_code, str(error), summary_of(error, self.config)
        if self.config and not self.config.settings.privacy.rows and not isinstance(error, ConfigError):
            self.failure = (
                f"{self.summary}\n`privacy` keeps the rows out of this message. "
                f"To see them: costeval check {self.path} --set privacy.rows=true"
            )
        complain(self.failure)

    def succeed(self, published: Published, results: Results) -> None:
        """Remember that the run has been written."""
        gates = published.manifest["gates"]
        self.published, self.results, self.is_amber = published, results, any(map(has_warned, gates))
        self.exit_code = 1 if any(map(has_failed, gates)) else 0

    def json_line(self) -> bytes:
        """Return the results with all the gates, if there are any, and what became of the run."""
        line: dict[str, object] = {}
        if self.published and self.results:
            line = {**self.results, "gates": self.published.manifest["gates"]}
        line["run"] = {
            "config": encodable(self.path),
            "exit_code": self.exit_code,
            "folder": encodable(str(self.published.folder)) if self.published else None,
            "failure": self.failure and encodable(self.failure),
        }
        return to_json(line, ensure_ascii=True) + b"\n"

    def message(self, as_of: date) -> Message:
        """Return the notification: the verdict and the gates, or else the cause of the failure."""
        title = (self.config and self.config.settings.title) or self.name
        lines = [f"{title}, as of {as_of}: exit code {self.exit_code}."]
        if self.summary:
            lines.append(self.summary)
        if self.published and self.results:
            manifest = self.published.manifest
            lines += map(gate_line, sorted(manifest["gates"], key=lambda gate: (gate["passed"], has_warned(gate))))
            lines += filter(None, [manifest.get("config_change"), *self.results["verdict"]])
            lines.append(f"Run {manifest['project']}/{manifest['run']}, digest sha256:{self.published.digest}")
        return Message(f"{self.name}: {self.outcome}", lines, has_failed=self.exit_code != 0, has_warned=self.is_amber)
