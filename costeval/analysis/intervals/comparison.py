"""Paired differences on the ranking measure, and the savings against the baseline."""

from typing import Any

import numpy as np

from costeval.analysis.intervals import student
from costeval.analysis.intervals.confidence_set import confidence_set
from costeval.analysis.intervals.uncertainty import uncertainty
from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.comparison import Comparison, Pair, Saving
from costeval.analysis.results.overall import Score
from costeval.analysis.scores import is_total
from costeval.analysis.tallied import Tallied
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.weights import WeightSums
from costeval.scoring.job import Job, Layer

MOST_MODELS_FOR_ALL_PAIRS = 50


def compare(job: Job, sums: Sums, ranking: list[Score]) -> Comparison:
    """`ranking` is `rank_by`'s scores, the best first."""
    settings, weight = job.plan.settings, sums[WeightSums].total
    name = settings.ranked_by
    measure, names = settings.measures[name], [score["model"] for score in ranking]
    position = {model.name: index for index, model in enumerate(job.plan.models)}
    order = [position[model] for model in names]
    doubt = uncertainty(sums, sums[LossSums].total(Layer(name)) / weight)

    # What one unit of mean loss is in the quantity compared.
    scale = weight if is_total(settings, name) else 1.0
    if measure.is_ratio:
        scale = measure.headline(weight, sums[LossSums].total(Layer(name, is_base=True))[0])
    value = np.array([score["mean"] if measure.root else score["value"] for score in ranking])
    rank = np.array([score["rank"] for score in ranking])
    difference = np.where(np.equal.outer(rank, rank), 0.0, np.subtract.outer(value, value))
    first, second = np.triu_indices(len(names), 1)
    if len(names) > MOST_MODELS_FOR_ALL_PAIRS:
        shown = [0, names.index(settings.baseline or names[0])]
        listed = np.isin(first, shown) | np.isin(second, shown)
        first, second = first[listed], second[listed]

    best = None
    ends: Any = [[None] * len(first)] * 3
    if doubt.variance is not None and doubt.degrees is not None:
        variance = doubt.variance[np.ix_(order, order)]
        error = np.sqrt(variance) * scale
        with np.errstate(all="ignore"):
            t = np.where(difference == 0, 0.0, difference / error)
        best = [names[index] for index in confidence_set(t, variance, doubt.degrees, settings.confidence)]
        reach = float(student.critical(settings.confidence, doubt.degrees)) * error
        ends = [(difference - reach)[first, second], (difference + reach)[first, second]]
        ends = [end.tolist() for end in (*ends, student.two_sided(t[first, second], doubt.degrees))]
    return Comparison(
        method=doubt.method,  # type: ignore[typeddict-item]
        confidence=settings.confidence,
        best=best,
        quantity="mean square" if measure.root else "value",
        units=doubt.units,
        degrees_of_freedom=doubt.degrees,
        why_none=doubt.why_none,
        pairs=[
            Pair(model=names[a], against=names[b], difference=float(difference[a, b]), low=low, high=high, p_value=p)
            for a, b, low, high, p in zip(first, second, *ends, strict=True)
        ],
    )


def advantage(comparison: Comparison, model: str, against: str) -> tuple[float, float | None, float | None]:
    """How much lower one model is than another in the quantity compared, and the interval of that."""
    pair = next(pair for pair in comparison["pairs"] if {pair["model"], pair["against"]} == {model, against})
    sign = -1 if pair["model"] == model else 1
    if pair["low"] is None or pair["high"] is None:
        return sign * pair["difference"] + 0.0, None, None
    low, high = sorted((sign * pair["low"] + 0.0, sign * pair["high"] + 0.0))
    return sign * pair["difference"] + 0.0, low, high


def savings(baseline: str | None, ranking: list[Score], comparison: Comparison) -> list[Saving]:
    base = next((score for score in ranking if score["model"] == baseline), None)
    found = []
    for score in ranking if base else ():
        if base and score is not base:
            amount = 0.0 if score["rank"] == base["rank"] else base["value"] - score["value"]
            _, low, high = advantage(comparison, score["model"], base["model"])
            low, high = (low, high) if comparison["quantity"] == "value" else (None, None)
            share = amount / abs(base["value"]) if base["value"] else None
            found.append(Saving(model=score["model"], amount=amount, share=share, low=low, high=high))
    return found


def add_comparison(tallied: Tallied, results: Results) -> None:
    ranking = ranking_of(results)
    results["comparison"] = compare(tallied.job, tallied.sums, ranking)
    results["savings"] = savings(results["baseline"], ranking, results["comparison"])
