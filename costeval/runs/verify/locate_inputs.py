"""Finding a run's inputs again, without contacting anything unasked."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from costeval.config.load import FRAME, Config
from costeval.config.sources import Source
from costeval.data.read import files
from costeval.data.read.environment import VARIABLE, Environment
from costeval.errors import ConfigError, CostevalError, printable
from costeval.redaction import MASK
from costeval.runs.store.folder import Run


class Search(NamedTuple):
    config: Config
    changed: list[str]
    unreached: list[str]
    """Both in words. Queries are not among them unless they may not be run: only running them tells."""


def _sources(config: Config) -> Iterator[tuple[str, Source]]:
    data = config.settings.data
    yield "data.source", data.source
    yield from ((f"data.join.{index}.source", join.source) for index, join in enumerate(data.join))
    yield from (
        (f"models.{at}.source", model.source) for at, model in enumerate(config.settings.models) if model.source
    )
    if data.user_schema:
        yield "data.schema", Source(path=data.user_schema)


def _is_elsewhere(source: Source, home: Path) -> bool:
    """A database, a URL, or a network path such as \\\\host\\share."""
    path = VARIABLE.sub(lambda found: os.environ.get(found[1], ""), source.path or "")
    whole = str(home / (source.folder or "") / path).replace("\\", "/")
    return source.path is None or files.is_url(path) or whole.startswith("//")


def _search(run: Run, config: Config, connect: bool) -> Search:
    found = Search(config, [], [])
    for role, source in _sources(config):
        recorded = {entry["label"]: entry["sha256"] for entry in run.manifest["inputs"] if entry["role"] == role}
        if source.path == FRAME:
            found.unreached.append("The rows came from a DataFrame.")
        elif _is_elsewhere(source, config.folder) and not connect:
            where = printable(source.path or source.url or "", 200)
            found.unreached.append(f"{where} is not contacted without --connect.")
        elif MASK in f"{source.path} {source.url} {source.query}":
            found.unreached.append(
                f"The config has {MASK} in place of a secret in `{role}`. With ${{NAME}}, it would not."
            )
        elif source.path and recorded:  # a source that two models share is recorded once
            try:
                present = files.find(source.path, config.folder / (source.folder or ""), Environment(ConfigError))
                digests = {file.label: file.stamp() and file.sha256() for file in present}
            except CostevalError as error:
                found.unreached.append(str(error))
                continue
            found.unreached.extend(f"{label}: no such file." for label in recorded if label not in digests)
            for label, digest in digests.items():
                if digest != recorded.get(label):
                    found.changed.append(
                        f"{label} {'has changed since' if label in recorded else 'is new since'} the run."
                    )
    return found


def search(run: Run, home: Path | None, connect: bool) -> Search:
    """In the folder given. Without one, beside the run as it was laid out, or else where the config used to be."""
    for candidate in [home] if home else reversed(run.homes):
        found = _search(run, run.config(candidate), connect)
        if not found.unreached:
            break
    return found
