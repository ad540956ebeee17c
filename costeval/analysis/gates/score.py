"""The `score` gate: a model's value within limits, overall or level by level."""

from dataclasses import dataclass

from costeval.analysis.gates.limits import beside, within
from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Segment
from costeval.analysis.results.gates import GateOutcome
from costeval.config.gates import ScoreGate
from costeval.config.settings import Settings
from costeval.errors import listing, printable
from costeval.figures import brief, count, exact

_MOST_LEVELS_NAMED = 8


@dataclass(frozen=True)
class _Limits:
    low: float | None
    high: float | None
    by_size: bool = False
    """Whether the value's sign is ignored."""
    is_mirrored: bool = False
    """Whether `low` is the reciprocal of `high`, rather than something that the config states."""

    @classmethod
    def of(cls, gate: ScoreGate, target: float | None, format: int) -> "_Limits":
        """Return the gate's limits. Where a measure has a target, a lone upper limit guards both sides of it."""
        if gate.at_least is None and gate.at_most is not None:
            if target == 0:
                return cls(None, gate.at_most, by_size=True)
            if target == 1 and gate.at_most > 1 and format > 1:
                return cls(1 / gate.at_most, gate.at_most, is_mirrored=True)
        return cls(gate.at_least, gate.at_most)

    @property
    def ends(self) -> list[float]:
        return [end for end in (self.low, self.high) if end is not None]

    def measured(self, value: float) -> float:
        return abs(value) if self.by_size else value

    def hold(self, measured: float) -> bool:
        return (self.low is None or within(self.low, measured)) and (self.high is None or within(measured, self.high))

    def excess(self, measured: float) -> float:
        """Return how far the figure is outside the limits. Inside them, that is negative."""
        below = [] if self.low is None else [self.low - measured]
        above = [] if self.high is None else [measured - self.high]
        return max(below + above)

    def words(self) -> str:
        if self.low is None or self.high is None:
            return f"the {'limit' if self.low is None else 'lower limit'} is {exact(self.ends[0])}"
        return f"the limits are {brief(self.low, 4) if self.is_mirrored else exact(self.low)} to {exact(self.high)}"


def check_score(gate: ScoreGate, settings: Settings, results: Results) -> GateOutcome:
    """Return the outcome of a `score` gate."""
    measure = gate.measure or results["rank_by"]
    limits = _Limits.of(gate, settings.measures[measure].target, results["format"])
    subject = f"The size of {gate.model}'s {measure}" if limits.by_size else f"{gate.model}'s {measure}"
    outcome = GateOutcome(
        check=gate.check, passed=False, model=gate.model, measured=None, limit=limits.ends[-1], words=""
    )
    if results["format"] > 1:
        outcome["measure"] = measure
    if gate.by:
        records = [own for own in results["segments"] if (own["by"], own["model"]) == (gate.segment, gate.model)]
        _check_levels(outcome, gate, records, limits, subject)
        return outcome
    value = next(score["value"] for score in ranking_of(results, measure) if score["model"] == gate.model)
    measured = outcome["measured"] = limits.measured(value)
    outcome["passed"] = limits.hold(measured)
    outcome["words"] = f"{subject} is {beside(measured, *limits.ends)}; {limits.words()}."
    return outcome


def _check_levels(outcome: GateOutcome, gate: ScoreGate, records: list[Segment], limits: _Limits, subject: str) -> None:
    """Fill in the outcome of a gate with `by`. A level whose value is undefined is not shown to be within limits."""
    heavy = [record for record in records if record["weight"] > 0 and within(gate.min_weight, record["weight"])]
    values = {record["level"]: record["values"].get(outcome["measure"]) for record in heavy}
    measured = {level: limits.measured(value) for level, value in values.items() if value is not None}
    failed = [level for level in values if level not in measured or not limits.hold(measured[level])]
    outcome["failed_levels"] = failed
    outcome["passed"] = bool(heavy) and not failed
    outcome["measured"] = max(measured.values(), key=limits.excess, default=None)
    levels = f"{count(len(heavy), 'level')} of {gate.segment}"
    if not heavy:
        outcome["words"] = (
            f"{subject} was not checked: no level of {gate.segment} has a weight of {exact(gate.min_weight)} or more."
        )
        return
    if failed:
        shown = {level: beside(measured[level], *limits.ends) if level in measured else "undefined" for level in failed}
        named = listing((f"{printable(level, 60)} ({value})" for level, value in shown.items()), _MOST_LEVELS_NAMED)
        outcome["words"] = f"{subject} is out of bounds in {len(failed):,} of {levels}: {named}; {limits.words()}."
    else:
        outcome["words"] = f"{subject} is within bounds in {len(heavy):,} of {levels}; {limits.words()}."
    if light := len(records) - len(heavy):
        outcome["words"] += f" {count(light, 'other level')} had too little weight to be checked."
