"""The previous run, and the `change` gates that look back at it."""

from costeval.analysis.gates import beside, gated_value, within
from costeval.analysis.results import Results
from costeval.analysis.results.gates import GateOutcome
from costeval.config.gates import ChangeGate
from costeval.config.settings import Settings
from costeval.errors import CostevalError, RunError
from costeval.figures import digits_apart, figure
from costeval.report.record import SincePrevious
from costeval.runs.store import changes
from costeval.runs.store.folder import Run
from costeval.runs.store.manifest import Manifest
from costeval.runs.store.project import Project


def _previous_id(project: Project, manifest: Manifest) -> str | None:
    """The newest earlier run that differs. A retry keeps its first try's, even if a backfill has since come between."""
    earlier = [run_id for run_id in project.run_ids() if run_id < manifest["run"]]
    day, _, mark = manifest["run"].split("_")
    if earlier and earlier[0].startswith(day) and earlier[0].endswith(mark):
        tried = Run(project.folder / earlier[0]).manifest["previous"]
        if tried is None or tried["run"] in earlier:
            return tried and tried["run"]
    return next((run_id for run_id in earlier if not run_id.endswith(mark)), None)


def _change_gates(settings: Settings) -> list[ChangeGate]:
    gates = [gate for gate in settings.gates if isinstance(gate, ChangeGate)]
    return [gate.model_copy(update={"measure": gate.measure or settings.ranked_by}) for gate in gates]


def gated(settings: Settings, earlier: Results) -> list[float | None]:
    return [gated_value(earlier, gate, settings.summary)[1] for gate in _change_gates(settings)]


def since_previous(
    project: Project, manifest: Manifest, settings: Settings, resolved: str, results: Results
) -> SincePrevious | None:
    try:
        if (run_id := _previous_id(project, manifest)) is None:
            return None
        run = Run(project.folder / run_id)
        return SincePrevious(
            run=run_id,
            as_of=run.manifest["as_of"],
            changes=changes.in_words(run.manifest, manifest, changes.settings_changes(run.resolved, resolved)),
            moves=changes.ranking_moves(run.results, results),
            gated=gated(settings, run.results),
        )
    except CostevalError as error:
        if _change_gates(settings):  # passing for want of a previous run would hide a rise
            raise RunError(
                f"A `change` gate needs an earlier run that cannot be read. {error}\nRestore or move it."
            ) from None
        manifest["notes"] = [*manifest["notes"], f"There is no comparison with the previous run. {error}"]
        return None


def all_gates(settings: Settings, results: Results, previous: SincePrevious | None) -> list[GateOutcome]:
    """In the config's order."""
    others, before = iter(results["gates"]), iter(previous["gated"] if previous else ())
    own = (_change(gate, results, previous, next(before, None)) for gate in _change_gates(settings))
    return [next(own if isinstance(gate, ChangeGate) else others) for gate in settings.gates]


def _change(gate: ChangeGate, results: Results, previous: SincePrevious | None, before: float | None) -> GateOutcome:
    subject, value = gated_value(results, gate)
    assert value is not None
    share, passed = None, True
    if previous is None:
        words = f"{subject} is {figure(value)}. There is no previous run to compare it with."
    elif before is None:
        words = f"{subject} is {figure(value)}. The previous run, as of {previous['as_of']}, does not have this figure."
    else:
        share, passed = changes.rise(before, value), within(value, before + gate.at_most * abs(before))
        digits = digits_apart(enumerate({before, value}))
        size = "" if share is None else f", a change of {'+' * (share > 0)}{beside(100 * share, 100 * gate.at_most)}%"
        words = (
            f"{subject} went from {figure(before, digits)}, as of {previous['as_of']}, to {figure(value, digits)}"
            f"{size}; the limit is a rise of {100 * gate.at_most:g}%."
        )
    return GateOutcome(check="change", passed=passed, model=gate.model, measured=share, limit=gate.at_most, words=words)
