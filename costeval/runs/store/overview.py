"""OUT/index.html and each project's history page. Both are made again from the folders, whatever has been deleted."""

import hashlib
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import islice
from pathlib import Path

from filelock import Timeout

from costeval.errors import ConfigError
from costeval.report.html import environment
from costeval.report.styles import Styles
from costeval.report.trend import trend
from costeval.runs.store import attempts, disk
from costeval.runs.store.decisions import DECISIONS
from costeval.runs.store.folder import Run
from costeval.runs.store.project import Project
from costeval.runs.store.status import ProjectStatus, RunStatus, Urgency

_PAGE = "index.html"
_MARK = b'<meta name="generator" content="costeval">'
_MOST_RUNS = 400


def refuse_foreign_pages(*folders: Path) -> None:
    """Refuse to go on if one of the folders has an index.html that is not ours."""
    for folder in folders:
        if (folder / _PAGE).is_file() and not has_page(folder):
            raise ConfigError(
                f"{folder / _PAGE} was not written by costeval, and would be lost. Move it, or use another --out."
            )


def has_page(folder: Path) -> bool:
    """Return whether the folder has an index.html of ours."""
    with suppress(FileNotFoundError, NotADirectoryError), (folder / _PAGE).open("rb") as file:
        return _MARK in file.read(1000)
    return False


def write_history(project: Project) -> None:
    """Write a project's history page, or remove it if no run is left. Hold the project's lock."""
    status = ProjectStatus.of(project, date.today())
    runs = [RunStatus.of(run) for run in islice(project.runs(), _MOST_RUNS)]
    run_ids = project.run_ids()
    if not run_ids:
        if has_page(project.folder):
            (project.folder / _PAGE).unlink()
        return
    chart = trend([(run.as_of, run.manifest["headline"]) for run in reversed(runs)])
    _replace_page(
        project.folder,
        "history.html.j2",
        title=(runs and runs[0].manifest["title"]) or project.name,
        project=status,
        runs=runs,
        total=len(run_ids),
        trend=chart,
        styles=Styles([line.name for line in chart.lines] if chart else []),
        state=_state(project, status),
    )


def write_index(out: Path, with_histories: bool = True) -> None:
    """Write the index, and bring each history page and `latest` that has fallen out of date back in line."""
    with disk.lock(out):
        by_name = {project.name: project for project in Project.all_in(out) + attempts.attempted_in(out)}
        statuses = [ProjectStatus.of(project, date.today()) for project in by_name.values()]
        shown = sorted((own for own in statuses if not own.is_empty), key=lambda own: (own.urgency, own.name))
        needy = sum(status.urgency < Urgency.FINE for status in shown)
        _replace_page(out, "index.html.j2", title="All projects", projects=shown, needy=needy)
    for status in statuses if with_histories else ():
        _heal(by_name[status.name], status)


def refresh_pages_about(run: Run) -> None:
    """Bring the pages that list a run up to date. A run that has been copied elsewhere has none."""
    project = Project.holding(run)
    if has_page(project.folder) and (has_page(project.out) or (project.out / disk.PRIVATE).is_dir()):
        with disk.lock(project.out, project.name):
            write_history(project)
        write_index(project.out)


def _heal(project: Project, status: ProjectStatus) -> None:
    # A project that is locked is being written, page and all. One that cannot be written is not this run's fault.
    with suppress(Timeout, OSError, ConfigError):
        if has_page(project.folder):
            if _state(project, status).encode() in (project.folder / _PAGE).read_bytes():
                return
        elif not project.run_ids():
            return
        with disk.lock(project.out, project.name).acquire(timeout=0):
            project.link_latest()
            write_history(project)


def _state(project: Project, status: ProjectStatus) -> str:
    """Return a digest of all that a history page depends on. The page carries it, to show whether it is current."""
    decisions = sorted((path.parent.name, path.name) for path in (project.folder / DECISIONS).glob("*/*"))
    facts = (project.run_ids(), decisions, status.attempt, status.backfill, status.is_damaged, bool(status.lateness))
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _replace_page(folder: Path, template: str, **context: object) -> None:
    refuse_foreign_pages(folder)
    written = datetime.now(UTC).isoformat(timespec="seconds")
    disk.replace_text(folder / _PAGE, environment().get_template(template).render(written=written, **context))
