"""Finding a run's inputs again, without contacting anything unasked."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from costeval.config.load import FRAME, Config
from costeval.config.sources import Source
from costeval.data import VARIABLE, Environment, File, Input, find, is_url
from costeval.errors import ConfigError, CostevalError, printable
from costeval.redaction import MASK
from costeval.runs.store.folder import Run
from costeval.runs.store.manifest import label_of


@dataclass
class Search:
    """What can be told about a run's inputs without reading them."""

    config: Config
    changed: list[str] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)
    """Both are in words. A query is not among them unless it may not be run, since only running it tells."""
    present: list[tuple[File, Input]] = field(default_factory=list)
    """The files that have the size that they had, each with its record."""

    def hash_files(self) -> None:
        """Note the files whose content has changed. A run hashes them too, so this is for when there is none."""
        for file, entry in self.present:
            try:
                if file.sha256() != entry["sha256"]:
                    self.changed.append(changed_words(entry))
            except CostevalError as error:
                self.unreached.append(str(error))


def changed_words(entry: Input) -> str:
    """Return the sentence for an input that is not what it was."""
    if entry["kind"] == "file":
        return f"{entry['label']} has changed since the run."
    return f"{entry['label']} gives other rows than in the run."


def search(run: Run, home: Path | None, connect: bool) -> Search:
    """Look in the folder given; without one, beside the run as it was laid out, and then where the config was."""
    found = Search(run.config(), unreached=["The run does not say where its config was."])
    for candidate in [home] if home else reversed(run.homes):
        found = _search(run, run.config(candidate), connect)
        if not found.unreached:
            break
    return found


def _search(run: Run, config: Config, connect: bool) -> Search:
    found = Search(config)
    sources = list(config.settings.sources().items())
    if schema := config.settings.data.user_schema:
        sources.append(("data.schema", Source(path=schema)))
    for role, source in sources:
        recorded = {label_of(entry): entry for entry in run.manifest["inputs"] if entry["role"] == role}
        if source.path == FRAME or source.frame:
            found.unreached.append("The rows came from a DataFrame.")
        elif _is_elsewhere(source, config.folder) and not connect:
            where = printable(source.path or source.url or role, 200)
            found.unreached.append(f"{where} is not contacted without --connect.")
        elif MASK in f"{source.path} {source.url} {source.query}":
            found.unreached.append(
                f"The config has {MASK} in place of a secret in `{role}`. With ${{NAME}}, it would not."
            )
        elif source.path and recorded:  # a source that two models share is recorded once
            try:
                _find_files(found, source.path, config.folder / (source.folder or ""), recorded)
            except CostevalError as error:
                found.unreached.append(str(error))
    return found


def _find_files(found: Search, path: str, folder: Path, recorded: dict[str, Input]) -> None:
    present = {file.label.replace("\\", "/"): file for file in find(path, folder, Environment(ConfigError))}
    found.unreached += [f"{label}: no such file." for label in recorded if label not in present]
    for label, file in present.items():
        size = file.stamp()[0]
        if label not in recorded:
            found.changed.append(f"{label} is new since the run.")
        elif size != recorded[label]["size"]:
            found.changed.append(changed_words(recorded[label]))
        else:
            found.present.append((file, recorded[label]))


def _is_elsewhere(source: Source, home: Path) -> bool:
    """Return whether the source is a database, a URL, or a network path such as \\\\host\\share."""
    path = VARIABLE.sub(lambda found: os.environ.get(found[1], ""), source.path or "")
    whole = str(home / (source.folder or "") / path).replace("\\", "/")
    return source.path is None or is_url(path) or whole.startswith("//")
