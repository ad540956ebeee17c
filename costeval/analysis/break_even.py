"""The break-even: were every underprediction to cost k times as much, a model's total would be k × under + over."""

from fractions import Fraction
from typing import NamedTuple

from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.overall import BreakEven, Score
from costeval.analysis.scores import TIE, tied
from costeval.analysis.tallied import Tallied

_LARGEST_MULTIPLE = 1e300
"""Lines that cross further out than this are taken never to cross."""


class _Line(NamedTuple):
    """A model's total as k grows. The fractions are exact, so that three lines through one point meet there."""

    under: Fraction
    over: Fraction


def break_even(ranking: list[Score]) -> list[BreakEven]:
    """Return the range of k in which each model is cheapest, from 0 up. Models on one line share its range."""
    unders, overs = _snapped([score["under"] for score in ranking]), _snapped([score["over"] for score in ranking])
    models: dict[_Line, list[str]] = {}
    for score in ranking:
        models.setdefault(_Line(unders[score["under"]], overs[score["over"]]), []).append(score["model"])
    cheapest = min(models, key=lambda line: (line.over, line.under))
    start, found = Fraction(0), list[BreakEven]()
    while True:
        flatter = [line for line in models if line.under < cheapest.under]
        crossings = [((line.over - cheapest.over) / (cheapest.under - line.under), line) for line in flatter]
        if not crossings or min(crossings)[0] > _LARGEST_MULTIPLE:
            found += [{"model": model, "from": float(start), "to": None} for model in models[cheapest]]
            return found
        end, successor = min(crossings)
        if end - start > TIE * end:
            found += [{"model": model, "from": float(start), "to": float(end)} for model in models[cheapest]]
            start = end
        cheapest = successor


def _snapped(sums: list[float]) -> dict[float, Fraction]:
    """Return each sum as a fraction. Those that differ by rounding alone become one, or they would cross far away."""
    snapped: dict[float, Fraction] = {}
    anchor = min(sums)
    for value in sorted(sums):
        anchor = anchor if tied(value, anchor) else value
        snapped[value] = Fraction(anchor)
    return snapped


def add_break_even(tallied: Tallied, results: Results) -> None:
    results["break_even"] = break_even(ranking_of(results))
