"""The doubts about the model that comes first: its lead rests on a few rows, or its predictions do not add up."""

import math

import numpy as np

from costeval.analysis.config_text import in_yaml
from costeval.analysis.lookup import entry_of, info_of, leaders_of, ranking_of
from costeval.analysis.results import Results
from costeval.analysis.scores import tied
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.expressions.syntax import as_operand
from costeval.figures import brief, percent
from costeval.scoring.accumulators.decisive_rows import MOST_DECISIVE, STANDS_OUT, DecisiveRows
from costeval.scoring.accumulators.evidence import Balance
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.weights import WeightSums

_FEWEST_ROWS = 100
_TIMES_A_USUAL_ROW = 200
"""Among a hundred ordinary rows, five often hold half of the variance. Decisive rows must be far from ordinary."""
_LEVEL_OFF_BY = 0.2
_STANDARD_ERRORS = 3


def few_rows(tallied: Tallied, results: Results) -> str | None:
    kept, rows, models = tallied.sums.get(DecisiveRows), tallied.sums[WeightSums].count, results["models"]
    totals = tallied.sums[LossSums].total(tallied.job.ranking_layer)
    leader = int(totals.argmin())
    if kept is None or rows < _FEWEST_ROWS or leaders_of(results) != [models[leader]]:
        return None
    for rival in [models.index(score["model"]) for score in ranking_of(results)[1:]]:
        margins = kept.losses[rival] - kept.losses[leader]
        largest = np.argsort(-np.abs(margins), kind="stable")[:MOST_DECISIVE]
        for size, share in _dominant(margins[largest] ** 2, kept.squares[leader, rival], rows):
            without = totals - kept.losses[:, largest[:size]].sum(axis=1)
            if without[rival] < without[leader] and not tied(without[rival], without[leader]):
                unit = "groups" if tallied.plan.sum_by else "rows"
                # With the standard error, an exact share would give a single row's miss away.
                held = "most" if tallied.settings.privacy.is_on else percent(min(share, 1))
                hold, them = ("holds", "it") if size == 1 else ("hold", "them")
                return (
                    f"Just {size} of the {rows:,} {unit} {hold} {held} of the variance of "
                    f"{models[leader]}'s margin over {models[rival]}, and without {them} "
                    f"{models[int(without.argmin())]} would lead. Check the costliest {unit}: leave mistakes out with "
                    "`where`, or if they are real, write `accept_doubts: [few_rows]`."
                )
    return None


def _dominant(largest: Array, total: float, rows: int) -> list[tuple[int, float]]:
    """Return each number of the largest squares that hold most of the total, with the share that they hold."""
    found = []
    for size, (square, held) in enumerate(zip(largest, np.cumsum(largest), strict=True), start=1):
        rest = total - held
        stands_out = square > max(STANDS_OUT * rest, 0)
        if stands_out and held > rest and held / size >= _TIMES_A_USUAL_ROW * rest / (rows - size):
            found.append((size, float(held / total)))
    return found


def level(tallied: Tallied, results: Results) -> str | None:
    balance, rows = tallied.sums.get(Balance), tallied.sums[WeightSums].count
    # Actuals of both signs can add up to nearly nothing, and a share of that says nothing about the predictions.
    if balance is None or rows < 2 or not abs(balance.actual) > balance.actual_sizes / 2:
        return None
    for leader in leaders_of(results):
        index, entry = results["models"].index(leader), entry_of(tallied.settings, leader)
        gap = balance.gaps[index]
        error = math.sqrt(max(balance.gap_squares[index] - gap * gap / rows, 0) * rows / (rows - 1))
        excess = -gap / balance.actual
        is_meant = entry.point not in (None, 0.5)
        if abs(excess) >= _LEVEL_OFF_BY - 1e-12 and abs(gap) > _STANDARD_ERRORS * error and not is_meant:
            on_logs = entry.holds in ("log", "log1p") or tallied.settings.measures[results["rank_by"]].log_scale
            return _level_words(leader, excess, info_of(results)["label"], is_retransformed=bool(on_logs))
    return None


def _level_words(leader: str, excess: float, measure: str, is_retransformed: bool) -> str:
    words = (
        f"{leader} comes first by {measure}, but its predictions add up to {percent(abs(excess))} "
        f"{'more' if excess > 0 else 'less'} than the actuals."
    )
    if is_retransformed and excess < 0:
        words += " That is retransformation bias: a fit on the log scale aims below the mean."
    if excess <= -1:
        return f"{words} If totals matter, rank by a cost, or by a metric that rewards the mean: `metrics: [rmse]`."
    scaled = in_yaml(f"{brief(1 / (1 + excess))} * {as_operand(leader)}")
    return (
        f"{words} If totals matter, add `{{name: {in_yaml(f'{leader} scaled')}, value: {scaled}}}` to the models, and "
        "rank by a cost or by a metric that rewards the mean."
    )
