"""The gates that a run can settle by itself: all but `change`."""

import math
from datetime import timedelta

from costeval.analysis.gates.limits import beside, within
from costeval.analysis.gates.score import check_score
from costeval.analysis.intervals.comparison import advantage
from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.gates import GateOutcome
from costeval.analysis.tallied import Tallied
from costeval.config.gates import AmongBestGate, ExcludedGate, FreshGate, SavingGate, ScoreGate
from costeval.errors import ConfigError, listing
from costeval.expressions import calendar
from costeval.figures import brief, exact
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.time_span import TimeSpan


def add_gates(tallied: Tallied, results: Results) -> None:
    """Add the outcome of each gate that needs no earlier run, in the config's order."""
    results["gates"] = []
    for gate in tallied.settings.gates:
        match gate:
            case ScoreGate():
                outcome = check_score(gate, tallied.settings, results)
            case AmongBestGate():
                outcome = _check_among_best(gate, results)
            case SavingGate():
                outcome = _check_saving(gate, results)
            case ExcludedGate():
                outcome = _check_excluded(gate, results)
            case FreshGate():
                outcome = _check_fresh(gate, tallied)
            case _:
                continue
        if results["format"] > 1:
            outcome["level"] = gate.level
        results["gates"].append(outcome)


def _check_among_best(gate: AmongBestGate, results: Results) -> GateOutcome:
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


def _check_saving(gate: SavingGate, results: Results) -> GateOutcome:
    comparison, baseline = results["comparison"], results["baseline"]
    assert baseline is not None
    base = next(score["value"] for score in ranking_of(results) if score["model"] == baseline)
    _, low, _ = advantage(comparison, gate.model, baseline)
    if low is None or base == 0:
        reason = comparison["why_none"] if low is None else f"{baseline}'s {results['rank_by']} is zero"
        words = f"{gate.model} cannot be shown to save {100 * gate.at_least:g}% against {baseline}: {reason}."
        return GateOutcome(
            check=gate.check, passed=False, model=gate.model, measured=None, limit=gate.at_least, words=words
        )
    if comparison["quantity"] == "mean square":  # the interval is of the squares, and the share is of their roots
        low = base - math.sqrt(max(base**2 - low, 0))
    share = low / abs(base)
    words = (
        f"{gate.model} saves at least {beside(100 * share, 100 * gate.at_least)}% against {baseline}, at the low end "
        f"of the {exact(100 * comparison['confidence'])}% interval; the lower limit is {100 * gate.at_least:g}%."
    )
    passed = within(gate.at_least, share)
    return GateOutcome(
        check=gate.check, passed=passed, model=gate.model, measured=share, limit=gate.at_least, words=words
    )


def _check_excluded(gate: ExcludedGate, results: Results) -> GateOutcome:
    dropped = results["rows"]["excluded"]["missing"]
    passing = dropped + results["rows"]["scored"]
    share, limit = dropped / passing, gate.at_most
    shown = beside(100 * share, 100 * limit)
    words = f"{dropped:,} of {passing:,} rows ({shown}%) were dropped as missing; the limit is {100 * limit:g}%."
    return GateOutcome(
        check=gate.check, passed=within(share, limit), model=None, measured=share, limit=limit, words=words
    )


def _check_fresh(gate: FreshGate, tallied: Tallied) -> GateOutcome:
    """Return the outcome of a `fresh` gate, whose `measured` and `limit` are in days."""
    time = tallied.plan.time
    if time is None or time.kind != "date":
        raise ConfigError(
            f'A `fresh` gate needs dates, but the `time` column "{tallied.settings.time}" holds numbers.\n'
            "State the source's `date_format`, or take the gate out."
        )
    as_of = calendar.to_number(tallied.plan.as_of)
    last, aside = tallied.sums[TimeSpan].last, ""
    # One row with a mistyped year must not keep a feed fresh for ever. A day is allowed for time zones.
    times, horizon = tallied.sums[LossSums].units["time"].ids, as_of + 2 * calendar.DAY
    if times[0] < horizon <= last:
        last, aside = float(times[times < horizon][-1]), " Times that lie after the as-of date do not count."
    age = max(as_of - float(calendar.as_shown(last)), 0.0) / calendar.DAY
    limit = gate.longest / timedelta(days=1)
    ago = f"{brief(age)} {'day' if age == 1 else 'days'} before" if age else "no earlier than"
    words = f"The last scored time is {calendar.to_text(last)}, {ago} the as-of date; the limit is {gate.at_most}."
    return GateOutcome(
        check=gate.check, passed=within(age, limit), model=None, measured=age, limit=limit, words=words + aside
    )
