"""Holding the results to the config's gates."""

from typing import Literal

from costeval.analysis.results import Results
from costeval.analysis.results.gates import GateOutcome
from costeval.analysis.scores import tied
from costeval.analysis.tallied import Tallied
from costeval.config.gates import AmongBestGate, ChangeGate, ExcludedGate, ScoreGate
from costeval.config.settings import Settings
from costeval.errors import listing
from costeval.figures import digits_apart, exact, figure


def within(measured: float, limit: float) -> bool:
    """A figure that equals its limit, but for rounding, is within it."""
    return measured <= limit or bool(tied(measured, limit))


def beside(measured: float, limit: float) -> str:
    """The figure with enough digits to show which side of its limit it is on."""
    return figure(measured, digits_apart([(0, limit), (0 if tied(measured, limit) else 1, measured)]))


def gated_value(
    results: Results, gate: ScoreGate | ChangeGate, summary: Literal["mean", "total"] | None = None
) -> tuple[str, float | None]:
    """What a gate looks at, in words and as a figure, or None. `summary` reads a cost as another run shows it."""
    measure = gate.measure or results["rank_by"]
    score = next((s for s in results["scores"] if (s["measure"], s["model"]) == (measure, gate.model)), None)
    is_cost = any((info["name"], info["kind"]) == (measure, "cost") for info in results["measures"])
    if score and measure == "bias" and not is_cost:
        return f"The size of {gate.model}'s bias", abs(score["value"])
    return f"{gate.model}'s {measure}", score and (score[summary] if summary and is_cost else score["value"])


def check_gates(settings: Settings, results: Results) -> list[GateOutcome]:
    """All but the `change` gates, which need an earlier run."""
    outcomes = []
    for gate in settings.gates:
        if isinstance(gate, ScoreGate):
            outcomes.append(_score(gate, results))
        elif isinstance(gate, AmongBestGate):
            outcomes.append(_among_best(gate, results))
        elif isinstance(gate, ExcludedGate):
            outcomes.append(_excluded(gate, results))
    return outcomes


def _score(gate: ScoreGate, results: Results) -> GateOutcome:
    subject, value = gated_value(results, gate)
    assert value is not None
    words = f"{subject} is {beside(value, gate.at_most)}; the limit is {exact(gate.at_most)}."
    passed = within(value, gate.at_most)
    return GateOutcome(
        check=gate.check, passed=passed, model=gate.model, measured=value, limit=gate.at_most, words=words
    )


def _among_best(gate: AmongBestGate, results: Results) -> GateOutcome:
    comparison = results["comparison"]
    best = comparison["best"]
    passed = best is not None and gate.model in best
    words = f"{gate.model} cannot be shown to be among the best: {comparison['why_none']}."
    if best is not None:
        level = exact(100 * comparison["confidence"])
        words = (
            f"{gate.model} is {'' if passed else 'not '}in the {level}% confidence set, which holds {listing(best)}."
        )
    return GateOutcome(check=gate.check, passed=passed, model=gate.model, measured=None, limit=None, words=words)


def _excluded(gate: ExcludedGate, results: Results) -> GateOutcome:
    dropped = results["rows"]["excluded"]["missing"]
    passing = dropped + results["rows"]["scored"]
    share, limit = dropped / passing, gate.at_most
    shown = beside(100 * share, 100 * limit)
    words = f"{dropped:,} of {passing:,} rows ({shown}%) were dropped as missing; the limit is {100 * limit:g}%."
    return GateOutcome(
        check=gate.check, passed=within(share, limit), model=None, measured=share, limit=limit, words=words
    )


def add_gates(tallied: Tallied, results: Results) -> None:
    results["gates"] = check_gates(tallied.settings, results)
