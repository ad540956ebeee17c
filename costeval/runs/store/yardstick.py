"""Choosing the earlier run that a `change` gate compares with, so that an alarm stays on until it is answered.

The history is replayed under the gate as it stands today. What the gates said at the time can only add breaches.
"""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from costeval.analysis.gates.change import ChangeRule
from costeval.analysis.gates.limits import within
from costeval.analysis.results import Results
from costeval.analysis.results.gates import GateOutcome, Yardstick
from costeval.config.gates import ChangeGate
from costeval.config.settings import Settings
from costeval.errors import DataError, RunError
from costeval.runs.store import checksums
from costeval.runs.store.decisions import decisions_on
from costeval.runs.store.folder import MANIFEST, RESULTS
from costeval.runs.store.manifest import Manifest
from costeval.runs.store.project import Project
from costeval.runs.store.run_id import RunId


def change_rules(settings: Settings) -> list[ChangeRule]:
    """Return the config's `change` gates, in order."""
    return [ChangeRule(gate, settings) for gate in settings.gates if isinstance(gate, ChangeGate)]


def in_config_order(settings: Settings, results: Results, changes: list[GateOutcome]) -> list[GateOutcome]:
    """Return the outcomes of all the gates: those in the results, and these of the `change` gates."""
    others, own = iter(results["gates"]), iter(changes)
    return [next(own if isinstance(gate, ChangeGate) else others) for gate in settings.gates]


def check_changes(project: Project, manifest: Manifest, settings: Settings, results: Results) -> list[GateOutcome]:
    """Return the outcome of each `change` gate of a run that is about to be written. Hold the project's lock."""
    if not (rules := change_rules(settings)):
        return []
    now = RunId(manifest["run"])
    history = [_PastRun(project, run_id, rules) for run_id in sorted(project.run_ids(), reverse=True)]
    earlier = [past for past in history if past.id < now]
    held = manifest.get("config_change") or _unapproved_config_change(history)
    outcomes = []
    for number, rule in enumerate(rules):
        own = rule.figure_in(results, now, now.as_of)
        assert own is not None
        if rule.gate.against == "approved":
            later = [past for past in history if past.id > now]
            outcomes.append(rule.outcome(own, _newest_approved(number, earlier + later), held))
            continue
        yardstick, open_alarm = _replay(rule, number, earlier, now)
        if yardstick is None:
            open_alarm = open_alarm or _alarm_on_a_lost_figure(earlier, results, rule, rules)
        outcomes.append(rule.outcome(own, yardstick, held or open_alarm))
    return outcomes


@dataclass(frozen=True)
class _Record:
    """The little of an earlier run that the gates need."""

    figures: list[Yardstick | None]
    """For each of today's `change` gates."""
    gates: list[GateOutcome]
    """Its own `change` gates."""
    config_change: str | None


class _PastRun:
    """An earlier run, read only when it is needed, and at most once."""

    def __init__(self, project: Project, run_id: RunId, rules: list[ChangeRule]) -> None:
        self.id, self._project, self._rules = run_id, project, rules
        self.damage: str | None = None

    @cached_property
    def is_approved(self) -> bool:
        try:
            return decisions_on(self._project.run(self.id)).is_approved
        except (DataError, OSError):
            return False

    @cached_property
    def record(self) -> _Record | None:
        """Return what the run says, or None, with `damage` saying why."""
        run = self._project.run(self.id)
        try:
            figures = [rule.figure_in(run.results, self.id, self.id.as_of, self.is_approved) for rule in self._rules]
            gates = [gate for gate in run.manifest["gates"] if gate["check"] == "change"]
            for name in (RESULTS, MANIFEST):
                if not checksums.matches(run.folder, name):
                    raise DataError(f"{run.folder / name}: does not match its checksum.")
        except (DataError, OSError) as error:
            self.damage = str(error)
            return None
        return _Record(figures, gates, run.manifest.get("config_change"))

    def unreadable(self) -> RunError:
        """Return the error that stops the run: to pass for want of this one could hide a rise."""
        return RunError(f"A `change` gate needs an earlier run that cannot be read. {self.damage}\nRestore or move it.")


@dataclass
class _Step:
    """A run that has the figure, in the replay of one gate."""

    id: RunId
    figure: Yardstick
    breached: bool
    failed_against: Yardstick | None
    """The yardstick that its own gate failed against, which may have been deleted since."""


def _newest_approved(number: int, runs: list[_PastRun]) -> Yardstick | None:
    for past in (past for past in runs if past.is_approved):
        if past.record is None:
            raise past.unreadable()
        if figure := past.record.figures[number]:
            return figure
    return None


def _replay(rule: ChangeRule, number: int, earlier: list[_PastRun], now: RunId) -> tuple[Yardstick | None, str | None]:
    """Return the yardstick. If there is none because every run has failed, also return a sentence saying so."""
    steps: list[_Step] = []
    for step in sorted(_steps(rule, number, earlier), key=lambda step: (not step.figure["approved"], step.id.written)):
        yardstick = _choose(steps, step.id)
        step.breached |= yardstick is not None and not rule.worsening(yardstick, step.figure).passed
        insort(steps, step, key=lambda step: step.id)
    yardstick = _choose(steps, now)
    for past in earlier:
        if past.damage and (yardstick is None or past.id > yardstick["run"]):
            raise past.unreadable()
    if yardstick is None and steps:
        return None, f"An alarm has been on since the run as of {steps[0].id.as_of}."
    return yardstick, None


def _steps(rule: ChangeRule, number: int, earlier: list[_PastRun]) -> Iterator[_Step]:
    """Yield the runs that have the figure, back to the newest approved one. What came before that is settled."""
    for past in earlier:
        if past.record is None or (figure := past.record.figures[number]) is None:
            continue
        failures = [
            gate
            for gate in past.record.gates
            if (gate["model"], gate.get("measure"), gate.get("against")) == (rule.gate.model, rule.measure, "previous")
            and not gate["passed"]
            and (gate["measured"] is None or not within(gate["measured"], rule.gate.at_most))
        ]
        yield _Step(past.id, figure, bool(failures), failures[0].get("yardstick") if failures else None)
        if past.is_approved:
            return


def _choose(steps: list[_Step], run_id: RunId) -> Yardstick | None:
    """Return a run's yardstick from among these steps, which are in rising order."""
    same_day = failed_against = alarm_written = None
    for index in reversed(range(bisect_left(steps, run_id, key=lambda step: step.id))):
        step = steps[index]
        if step.figure["approved"]:
            return step.figure
        if step.breached:
            alarm_written = min(alarm_written or step.id.written, step.id.written)
            failed_against = step.failed_against or failed_against
        elif alarm_written and step.id.written > alarm_written:
            continue  # a backfill behind an alarm that was already on
        elif step.id.as_of < run_id.as_of:
            return step.figure
        else:
            same_day = same_day or step.figure
    return same_day or failed_against


def _unapproved_config_change(history: list[_PastRun]) -> str | None:
    """Return a sentence about the last change of config file, unless that run or a later one has been approved."""
    for past in sorted(history, key=lambda past: past.id.written, reverse=True):
        if past.is_approved:
            break
        if past.record and past.record.config_change:
            return f"The project's config file was replaced by another in the run as of {past.id.as_of}."
    return None


def _alarm_on_a_lost_figure(
    earlier: list[_PastRun], results: Results, rule: ChangeRule, rules: list[ChangeRule]
) -> str | None:
    """Return a sentence if the last `change` gates left an alarm on for a model or measure that has been renamed.

    A gate that names no measure also loses its figure when another measure comes to rank.
    """
    figures = {(score["model"], score["measure"]) for score in results["scores"]}
    if rule.gate.measure is None:
        watched = {(other.gate.model, other.measure) for other in rules}
        figures = {figure for figure in figures if figure in watched or figure[0] != rule.gate.model}
    for past in earlier:
        if past.is_approved:
            break
        if past.record and past.record.gates:
            for gate in past.record.gates:
                if not gate["passed"] and "measure" in gate and (gate["model"], gate["measure"]) not in figures:
                    return (
                        f"The run as of {past.id.as_of} failed a `change` gate on {gate['model']}'s "
                        f"{gate['measure']}, which this run no longer checks."
                    )
            break
    return None
