"""`run` and `check` over several configs. One that fails does not stop the others."""

import sys
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from costeval.analysis.lookup import leaders_of
from costeval.analysis.outcome import Outcome, results_json
from costeval.cli import terminal
from costeval.cli.failures import Exit, guarded
from costeval.config.load import Config, load
from costeval.errors import listing
from costeval.figures import count
from costeval.pipeline.api import read_day
from costeval.pipeline.stages import Options, run_stages
from costeval.runs.store.attempts import Attempts
from costeval.runs.store.publish import publish, refuse_clashes

_EXIT_WORDS = ("done", "a gate failed", "bad config", "bad data", "failed")


@dataclass
class _Task:
    path: str
    config: Config | None = None
    leaders: str = ""
    exit: Exit = Exit(0)  # noqa: RUF009 (immutable)


class ConfigRunner:
    def __init__(self, overrides: list[str], as_of: str | None, workers: int | None, scheduler: str | None) -> None:
        self.overrides, self.workers, self.scheduler = overrides, workers, scheduler
        self.given_day, self.as_of = as_of, date.today()

    def _config(self, path: str) -> Config:
        """A bad date fails each config, so that the index shows them all as failed."""
        self.as_of = read_day(self.as_of if self.given_day is None else self.given_day)
        return load(path, self.overrides)

    def _evaluate(self, config: Config, outputs: list[str]) -> Outcome:
        with terminal.progress_bar(config.name) as progress:
            return run_stages(
                config,
                Options(self.as_of, self.workers, self.scheduler, "html" in outputs, "ledger" in outputs, progress),
            )

    def check(self, paths: list[str]) -> int:
        def one(path: str) -> int:
            outcome = self._evaluate(self._config(path), [])
            terminal.warn(*(f"{path}: {note}" for note in outcome.notes))
            rows, models = outcome.results["rows"], count(len(outcome.results["models"]), "model")
            terminal.say(f"{path}: valid. {rows['scored']:,} of {rows['read']:,} rows to score, for {models}.")
            return 0

        return max(guarded(partial(one, path)).code for path in paths)

    def run(self, paths: list[str], out: Path, as_json: bool) -> int:
        """Every attempt is noted before the first starts, so that the index shows those that a kill cuts off."""
        tasks, attempts = [_Task(path) for path in paths], Attempts(out, len(paths))
        for task in tasks:
            task.exit = guarded(partial(self._load, task, out))
            attempts.note(task.config or Path(task.path), self.as_of, task.exit.message)
        attempts.show()
        for task in tasks:
            if task.config:
                task.exit = guarded(partial(self._run_one, task, task.config, out, as_json))
                if task.exit.message:
                    attempts.note(task.config, self.as_of, task.exit.message)
                attempts.show()
        shown = guarded(partial(attempts.finish, any(task.leaders for task in tasks)))
        if len(tasks) > 1:
            lines = [(task.path, task.leaders, _EXIT_WORDS[task.exit.code], str(task.exit.code)) for task in tasks]
            terminal.show_table(["Config", "Leader", "Outcome", "Exit code"], lines, left=3, stderr=as_json)
        return max(shown.code, *(task.exit.code for task in tasks))

    def _load(self, task: _Task, out: Path) -> int:
        config = self._config(task.path)
        refuse_clashes(config, out)
        task.config = config
        return 0

    def _run_one(self, task: _Task, config: Config, out: Path, as_json: bool) -> int:
        outcome = self._evaluate(config, list(config.settings.outputs))
        folder, manifest, digest = publish(outcome, out)
        task.leaders, gates = listing(leaders_of(outcome.results), 3), manifest["gates"]
        terminal.warn(*(f"{config.name}: {note}" for note in manifest["notes"]))
        if as_json:
            sys.stdout.buffer.write(results_json(outcome.results))
            sys.stdout.flush()
            terminal.warn(*(f"{config.name}: {terminal.gate_line(gate)}" for gate in gates))
        else:
            terminal.show_run(config.settings.title or config.name, outcome.results, gates)
        terminal.warn(
            f"Wrote {folder / 'report.html' if 'html' in manifest['outputs'] else folder}", f"Digest sha256:{digest}"
        )
        return 0 if all(gate["passed"] for gate in gates) else 1
