"""What the index and the history say about a run or a project: whether it needs attention, and why."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from itertools import pairwise
from statistics import median_low

from costeval.analysis.results.gates import GateOutcome, has_failed, has_warned
from costeval.errors import DataError
from costeval.runs.store.attempts import Attempt, last_attempt
from costeval.runs.store.decisions import Decision, decisions_on
from costeval.runs.store.folder import Run
from costeval.runs.store.manifest import Manifest
from costeval.runs.store.previous import page_of
from costeval.runs.store.project import Project
from costeval.runs.store.run_id import RunId, last_possible_day

_RECENT_RUNS = 16


class Urgency(IntEnum):
    """The order of the index."""

    FAILED = 0
    WARNED = 1
    FINE = 2


@dataclass(frozen=True)
class RunStatus:
    manifest: Manifest
    as_of: date
    decision: Decision | None
    """The last word on it."""
    is_approved: bool

    @classmethod
    def of(cls, run: Run) -> "RunStatus":
        with suppress(DataError, OSError):
            found = decisions_on(run)
            if found.made and not found.damaged:
                return cls(run.manifest, run.as_of, found.made[-1], found.is_approved)
        return cls(run.manifest, run.as_of, None, False)

    @property
    def page(self) -> str:
        return page_of(self.manifest)

    @property
    def alarms(self) -> list[GateOutcome]:
        """Return the gates that did not pass, the failed ones ahead of the amber."""
        return sorted((gate for gate in self.manifest["gates"] if not gate["passed"]), key=has_warned)

    @property
    def urgency(self) -> Urgency:
        manifest = self.manifest
        if self.is_approved:
            return Urgency.WARNED if self.alarms else Urgency.FINE
        if self.decision or any(map(has_failed, self.alarms)):
            return Urgency.FAILED
        return (
            Urgency.WARNED if self.alarms or manifest.get("doubts") or manifest.get("config_change") else Urgency.FINE
        )


@dataclass(frozen=True)
class Lateness:
    days: int
    """Since the newest as-of date."""
    usual: int
    """The usual number of days from one as-of date to the next."""


@dataclass(frozen=True)
class ProjectStatus:
    name: str
    latest: RunStatus | None
    attempt: Attempt | None
    """One that has failed or not finished, unless it was only a backfill."""
    backfill: Attempt | None
    """One that has failed or not finished for an earlier day than the latest run's."""
    lateness: Lateness | None
    is_damaged: bool
    """Whether the newest run cannot be read, so that `latest` is an older one."""

    @classmethod
    def of(cls, project: Project, today: date) -> "ProjectStatus":
        run_ids, run, attempt = project.run_ids(), next(project.runs(), None), last_attempt(project)
        is_backfill = (
            attempt is not None
            and run is not None
            and attempt["as_of"] < run.id.as_of
            and run.as_of <= last_possible_day()
        )
        return cls(
            name=project.name,
            latest=RunStatus.of(run) if run else None,
            attempt=None if is_backfill else attempt,
            backfill=attempt if is_backfill else None,
            lateness=lateness_of(run_ids, today),
            is_damaged=bool(run_ids) and (run is None or run.folder.name != run_ids[0]),
        )

    @property
    def is_empty(self) -> bool:
        return not (self.latest or self.attempt or self.is_damaged)

    @property
    def urgency(self) -> Urgency:
        if self.attempt or self.is_damaged or self.latest is None:
            return Urgency.FAILED
        return min(self.latest.urgency, Urgency.WARNED if self.lateness else Urgency.FINE)


def lateness_of(run_ids: list[RunId], today: date) -> Lateness | None:
    """Return how far a project has fallen behind its own rhythm, which takes three as-of dates to show."""
    recent = sorted({run_id.as_of for run_id in run_ids if run_id.as_of <= today.isoformat()})[-_RECENT_RUNS:]
    try:
        days = [date.fromisoformat(day) for day in recent]
    except ValueError:  # a folder that only looks like a run
        return None
    gaps = sorted((later - earlier).days for earlier, later in pairwise(days))
    if len(gaps) < 2:
        return None
    # A gap that has been seen twice, such as a weekend, is part of the rhythm. One more day allows for the hour.
    usual, waited = median_low(gaps), (today - days[-1]).days
    return Lateness(waited, usual) if waited > max(2 * usual, gaps[-2]) + 1 else None
