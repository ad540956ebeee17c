"""The record of a project's last attempt that left no run, so that yesterday's report cannot pass for today's."""

import json
from contextlib import suppress
from pathlib import Path

from typing_extensions import TypedDict

from costeval.runs.store import disk
from costeval.runs.store.project import Project
from costeval.runs.store.run_id import last_possible_day


class Attempt(TypedDict):
    """An attempt that has left no run. It is noted before the work starts, so that even a kill shows."""

    started: str
    as_of: str
    config: str
    """The path of its config file."""
    message: str
    """Why it failed, without any row's key or values. It is empty if the attempt has not finished."""


def last_attempt(project: Project) -> Attempt | None:
    """Return the project's attempt that has failed or not finished, if it has one."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        found = json.loads(_file(project).read_bytes())
        return Attempt(
            started=str(found["started"]),
            as_of=str(found["as_of"]),
            config=str(found.get("config", "")),
            message=str(found["message"]),
        )
    return None


def attempted_in(out: Path) -> list[Project]:
    """Return the projects that have such an attempt. Some may have no folder yet."""
    return [Project(out, path.stem) for path in (out / disk.PRIVATE).glob("[!.]*.json")]


def note(project: Project, attempt: Attempt) -> None:
    """Record an attempt. Hold the project's lock."""
    if not _is_waiting_for_a_later_day(project, attempt["as_of"]):
        disk.replace_text(_file(project), json.dumps(attempt))


def clear(project: Project, as_of: str) -> None:
    """Record that an attempt has left a run. Hold the project's lock."""
    if not _is_waiting_for_a_later_day(project, as_of):
        _file(project).unlink(missing_ok=True)


def _is_waiting_for_a_later_day(project: Project, as_of: str) -> bool:
    """Return whether a later day's attempt is on record. A backfill says nothing about that one."""
    pending = last_attempt(project)
    return pending is not None and as_of < pending["as_of"] <= last_possible_day().isoformat()


def _file(project: Project) -> Path:
    return project.out / disk.PRIVATE / f"{project.name}.json"
