"""Paired differences on the ranking measure, and the savings against the baseline."""

import numpy as np

from costeval.analysis.intervals.confidence_set import confidence_set
from costeval.analysis.intervals.contrasts import Differences
from costeval.analysis.intervals.spread import Spread
from costeval.analysis.intervals.uncertainty import RankingLosses, uncertainty
from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.comparison import Comparison, Pair, Saving
from costeval.analysis.results.overall import Score
from costeval.analysis.scores import is_total
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.job import Job, Layer

MOST_MODELS_FOR_ALL_PAIRS = 50


def compare(job: Job, sums: Sums, ranking: list[Score]) -> Comparison:
    """Return the comparison of the models, given their scores on the ranking measure with the best first."""
    settings, losses = job.plan.settings, RankingLosses.of(job, sums)
    is_root, names = settings.measures[settings.ranked_by].root, [score["model"] for score in ranking]
    position = {model.name: index for index, model in enumerate(job.plan.models)}
    order = np.array([position[name] for name in names])
    better, worse = np.triu_indices(len(names), 1)
    found = uncertainty(losses, Differences(order[better], order[worse]), widened=job.format > 1)

    value = np.array([score["mean"] if is_root else score["value"] for score in ranking])
    rank = np.array([score["rank"] for score in ranking])
    difference = np.where(rank[better] == rank[worse], 0.0, value[better] - value[worse])
    listed = np.arange(len(difference))
    if len(names) > MOST_MODELS_FOR_ALL_PAIRS:
        shown = [0, names.index(settings.baseline or names[0])]
        listed = np.flatnonzero(np.isin(better, shown) | np.isin(worse, shown))
    pairs = [
        Pair(model=names[model], against=names[against], difference=amount, low=None, high=None, p_value=None)
        for model, against, amount in zip(better[listed], worse[listed], difference[listed].tolist(), strict=True)
    ]

    best, degrees, errors = None, None, [None] * len(pairs)
    if spread := found.spread:
        scale, degrees = _scale(job, sums, losses.weight), float(spread.degrees)
        best = _best(names, difference / scale, spread, settings.confidence)
        _add_intervals(pairs, spread.take(listed), scale, settings.confidence)
        errors = (np.sqrt(spread.variance[listed]) * scale).tolist()
    if job.format > 1:
        for pair, error in zip(pairs, errors, strict=True):
            pair["standard_error"] = error
    return Comparison(
        method=found.method,
        confidence=settings.confidence,
        best=best,
        quantity="mean square" if is_root else "value",
        units=found.units,
        degrees_of_freedom=degrees,
        why_none=found.why_none,
        pairs=pairs,
    )


def _scale(job: Job, sums: Sums, weight: float) -> float:
    """Return what one unit of mean loss is in the quantity compared."""
    settings = job.plan.settings
    name = settings.ranked_by
    if settings.measures[name].is_ratio:
        return float(settings.measures[name].headline(weight, sums[LossSums].total(Layer(name, is_base=True))[0]))
    return weight if is_total(settings, name) else 1.0


def _add_intervals(pairs: list[Pair], spread: Spread, scale: float, confidence: float) -> None:
    difference = np.array([pair["difference"] for pair in pairs])
    below, above = spread.margins(confidence)
    figures = np.column_stack(
        [difference - below * scale, difference + above * scale, spread.p_value(difference / scale)]
    )
    for pair, (low, high, p_value) in zip(pairs, figures.tolist(), strict=True):
        pair["low"], pair["high"], pair["p_value"] = low, high, p_value


def _best(names: list[str], difference: Array, spread: Spread, confidence: float) -> list[str]:
    """Return the confidence set, given the difference in mean loss of every pair, in the order of a triangle."""
    t, variance = np.zeros((2, len(names), len(names)))
    triangle = np.triu_indices(len(names), 1)
    t[triangle], variance[triangle] = spread.equivalent_t(difference), spread.variance
    kept = confidence_set(t - t.T, variance + variance.T, float(spread.degrees), confidence)
    return [names[index] for index in kept]


def advantage(comparison: Comparison, model: str, against: str) -> tuple[float, float | None, float | None]:
    """Return how much lower one model is than another in the quantity compared, and the interval of that."""
    pair = next(pair for pair in comparison["pairs"] if {pair["model"], pair["against"]} == {model, against})
    sign = -1 if pair["model"] == model else 1
    # Adding 0.0 turns a negative zero into zero.
    if pair["low"] is None or pair["high"] is None:
        return sign * pair["difference"] + 0.0, None, None
    low, high = sorted((sign * pair["low"] + 0.0, sign * pair["high"] + 0.0))
    return sign * pair["difference"] + 0.0, low, high


def savings(baseline: str | None, ranking: list[Score], comparison: Comparison) -> list[Saving]:
    """Return what each other model saves against the baseline, if there is one."""
    base = next((score for score in ranking if score["model"] == baseline), None)
    if base is None:
        return []
    found = []
    for score in ranking:
        if score is base:
            continue
        amount = 0.0 if score["rank"] == base["rank"] else base["value"] - score["value"]
        low = high = None
        if comparison["quantity"] == "value":
            _, low, high = advantage(comparison, score["model"], base["model"])
        share = amount / abs(base["value"]) if base["value"] else None
        found.append(Saving(model=score["model"], amount=amount, share=share, low=low, high=high))
    return found


def add_comparison(tallied: Tallied, results: Results) -> None:
    """Add the comparison and the savings to the results."""
    ranking = ranking_of(results)
    results["comparison"] = compare(tallied.job, tallied.sums, ranking)
    results["savings"] = savings(results["baseline"], ranking, results["comparison"])
