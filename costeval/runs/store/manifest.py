"""manifest.json: what a run read, when, and with what; all that results.json must not depend on."""

import hashlib
import json
import os
import platform
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from costeval.analysis.lookup import basis_of, info_of, ranking_of
from costeval.analysis.outcome import Outcome
from costeval.analysis.results import Results
from costeval.analysis.results.overall import Window
from costeval.analysis.results.verdict import Doubt
from costeval.data import Input
from costeval.report.record import ConfigFile, Headline, Record, Standing
from costeval.runs.store.run_id import RunId
from costeval.version import __version__

_LIBRARIES = ("pandas", "pandera", "numpy", "pyarrow", "scipy", "contourpy", "jinja2", "pyyaml")
_STANDINGS = 10


class PathPair(TypedDict):
    """A path twice, so that it is found again whether the run moved alone or with its project."""

    absolute: str
    from_run: str | None
    """Null if it is on another drive."""


class Manifest(Record):
    """What a costeval run read, when, and with what."""

    format: Literal[1, 2]
    project: str
    title: str
    as_of: str
    window: Window | None
    fingerprint: str
    """The SHA-256 of the inputs' digests, the resolved config and the window. A retry has the same."""
    config_folder: PathPair
    """What the resolved config's relative paths start from."""
    inputs: list[Input]
    outputs: list[str]
    headline: Headline
    doubts: NotRequired[list[Doubt]]
    """As in the results, so that the index can show them without reading those."""
    checks: list[str]


@cache
def versions() -> dict[str, str]:
    """Return the versions in use. `code` is a digest of costeval's files, which tells two builds apart."""
    package, code = Path(__file__).parents[2], hashlib.sha256()
    for folder, inner, names in os.walk(package):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(name for name in names if name.endswith((".py", ".j2", ".css", ".js"))):
            code.update(Path(folder, name).read_bytes())
    own = {"costeval": __version__, "code": code.hexdigest()[:12], "python": platform.python_version()}
    optional = ["numba"] if find_spec("numba") else []
    return own | {name: metadata.version(name) for name in (*_LIBRARIES, *optional)}


def fingerprint(inputs: list[Input], resolved: str, window: Window | None) -> str:
    """Return the digest of what was evaluated."""
    digests = [(entry["role"], entry["sha256"]) for entry in inputs]
    return hashlib.sha256(json.dumps([digests, resolved, window], sort_keys=True).encode()).hexdigest()


def label_of(entry: Input) -> str:
    """Return an input's label with forward slashes, so that runs from Windows and from elsewhere can be matched."""
    return entry["label"].replace("\\", "/")


def headline(results: Results) -> Headline:
    """Return the top of the ranking."""
    top = ranking_of(results)[:_STANDINGS]
    standings = [Standing(model=score["model"], rank=score["rank"] or 0, value=score["value"]) for score in top]
    return Headline(measure=results["rank_by"], basis=basis_of(info_of(results)), standings=standings)


def relative(path: Path, start: Path) -> str | None:
    """Return the way from `start` to a path, with forward slashes on any system, or None from another drive."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return None


def manifest_of(outcome: Outcome, resolved: str, project: Path) -> Manifest:
    """Return a run's manifest, as yet without what depends on earlier runs."""
    config, results, as_of = outcome.config, outcome.results, outcome.as_of.isoformat()
    created = datetime.now(UTC).isoformat(timespec="microseconds")
    mark = fingerprint(outcome.inputs, resolved, results["window"])
    run, home = str(RunId.of(as_of, created, mark)), config.folder.resolve()
    return Manifest(
        format=results["format"],
        run=run,
        project=config.name,
        title=config.settings.title,
        as_of=as_of,
        created=created,
        window=results["window"],
        fingerprint=mark,
        versions=versions(),
        config_folder=PathPair(absolute=home.as_posix(), from_run=relative(home, project.resolve() / run)),
        config_files=[
            ConfigFile(path=relative(path.parent.resolve() / path.name, home) or path.as_posix(), sha256=sha256)
            for path, sha256 in config.files
        ],
        overrides=list(config.overrides),
        inputs=outcome.inputs,
        outputs=list(config.settings.outputs),
        headline=headline(results),
        doubts=results.get("doubts", []),
        gates=results["gates"],
        previous=None,
        notes=outcome.notes,
        checks=outcome.checks,
    )
