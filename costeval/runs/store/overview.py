"""OUT/index.html and each project's history page. Both can be made again from the run folders and the attempts."""

import json
from contextlib import suppress
from datetime import date
from itertools import islice
from pathlib import Path
from typing import TypedDict

from costeval.errors import ConfigError
from costeval.report.html import environment
from costeval.report.trend import trend
from costeval.runs.store import disk
from costeval.runs.store.project import Project

_PAGE = "index.html"
_MARK = b'<meta name="generator" content="costeval">'
_MOST_RUNS = 400


class Attempt(TypedDict):
    """One that has left no run. It is noted before the work starts, so that even a kill shows."""

    started: str
    as_of: str
    message: str
    """Why it failed; empty if it has not finished."""


def _attempt_file(project: Project) -> Path:
    return project.out / disk.PRIVATE / f"{project.name}.json"


def _attempt(project: Project) -> Attempt | None:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(_attempt_file(project).read_bytes())
    return None


def refuse_foreign_pages(*folders: Path) -> None:
    for path in (folder / _PAGE for folder in folders):
        with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
            if _MARK not in file.read(1000):
                raise ConfigError(
                    f"{path} was not written by costeval, and would be lost. Move it, or use another --out."
                )


def _replace_page(folder: Path, text: str) -> None:
    refuse_foreign_pages(folder)
    disk.replace_text(folder / _PAGE, text)


def note_attempt(project: Project, as_of: str, attempt: Attempt | None) -> None:
    """Hold the project's lock. None says that it succeeded. A backfill says nothing about a later day's attempt."""
    if (pending := _attempt(project)) and as_of < pending["as_of"] <= date.today().isoformat():
        attempt = pending
    elif attempt:
        disk.replace_text(_attempt_file(project), json.dumps(attempt))
    else:
        _attempt_file(project).unlink(missing_ok=True)
    if manifests := [run.manifest for run in islice(project.runs(), _MOST_RUNS)]:
        headlines = [(manifest["as_of"], manifest["headline"]) for manifest in reversed(manifests)]
        page = environment().get_template("history.html.j2")
        text = page.render(
            title=manifests[0]["title"] or project.name,
            runs=manifests,
            total=len(project.run_ids()),
            attempt=attempt,
            trend=trend(headlines),
        )
        _replace_page(project.folder, text)


def write_index(out: Path) -> None:
    with disk.lock(out):
        attempted = [Project(out, path.stem) for path in (out / disk.PRIVATE).glob("[!.]*.json")]
        projects = {project.name: project for project in Project.all_in(out) + attempted}
        lines = [(name, next(project.runs(), None), _attempt(project)) for name, project in sorted(projects.items())]
        shown = [(name, run and run.manifest, attempt) for name, run, attempt in lines if run or attempt]
        page = environment().get_template("index.html.j2")
        _replace_page(out, page.render(title="All projects", projects=shown))
