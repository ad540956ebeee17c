"""Were every underprediction to cost k times as much, each model's total would be the line k × under + over."""

from fractions import Fraction

from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.overall import BreakEven, Score
from costeval.analysis.scores import TIE, tied
from costeval.analysis.tallied import Tallied


def break_even(ranking: list[Score]) -> list[BreakEven]:
    """The lower envelope of those lines from k = 0 up, in exact fractions. Models on one line share its range."""
    lines: dict[tuple[Fraction, Fraction], list[str]] = {}
    unders, overs = _snapped([s["under"] for s in ranking]), _snapped([s["over"] for s in ranking])
    for score in ranking:
        lines.setdefault((unders[score["under"]], overs[score["over"]]), []).append(score["model"])
    line = min(lines, key=lambda line: (line[1], line[0]))
    start, found = Fraction(0), list[BreakEven]()
    while True:
        crossings = [((over - line[1]) / (line[0] - under), under, over) for under, over in lines if under < line[0]]
        end = min(crossings, default=None)
        if end is not None and end[0] > 1e300:
            end = None
        if end is None or end[0] - start > TIE * end[0]:
            found += [{"model": model, "from": float(start), "to": end and float(end[0])} for model in lines[line]]
            start = end[0] if end else start
        if end is None:
            return found
        line = end[1:]


def _snapped(sums: list[float]) -> dict[float, Fraction]:
    """Sums that differ by rounding alone become one, or their lines would seem to cross far away."""
    snapped: dict[float, Fraction] = {}
    anchor = min(sums)
    for value in sorted(sums):
        anchor = anchor if tied(value, anchor) else value
        snapped[value] = Fraction(anchor)
    return snapped


def add_break_even(tallied: Tallied, results: Results) -> None:
    results["break_even"] = break_even(ranking_of(results))
