"""Values and ranks: overall, and for any groups of rows."""

from typing import Any

import numpy as np

from costeval.analysis.results import Results
from costeval.analysis.results.overall import MeasureInfo, Score, Summary
from costeval.analysis.statistics import overall_statistic
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array, Integers, Mask, Numbers
from costeval.config.settings import Settings
from costeval.errors import DataError
from costeval.measures.accuracy import Within
from costeval.measures.cost import Cost
from costeval.measures.metrics import Metric
from costeval.measures.quantile_metrics import Coverage
from costeval.measures.series_metrics import SeriesAverage
from costeval.measures.statistics import Median
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.weights import WeightSums
from costeval.scoring.job import Job, Layer

TIE = 1e-12
_CANCELLED = 1e-14


def tied(a: Numbers, b: Numbers) -> Mask:
    """Return where two values are the same but for rounding."""
    return np.abs(a - b) <= TIE * np.maximum(np.abs(a), np.abs(b))


def ranks(values: Array) -> Integers:
    """Return the ranks along the last axis, from 1 for the lowest. Values that tie share one, as in 1, 1, 3."""
    order = np.argsort(values, axis=-1, kind="stable")
    rising = np.take_along_axis(values, order, axis=-1)
    places = np.broadcast_to(np.arange(1, values.shape[-1] + 1), values.shape).copy()
    places[..., 1:][tied(rising[..., 1:], rising[..., :-1])] = 0
    found = np.empty(values.shape, int)
    np.put_along_axis(found, order, np.maximum.accumulate(places, axis=-1), axis=-1)
    return found


def is_total(settings: Settings, name: str) -> bool:
    return settings.summary == "total" and name in settings.costs


def values(settings: Settings, name: str, totals: dict[Layer, Array], weight: Numbers) -> Array:
    """Return a measure's values from its layers' sums, with NaN where there is no weight or no denominator."""
    measure, total = settings.measures[name], totals[Layer(name)]
    base = totals.get(Layer(name, is_base=True), np.asarray(weight))
    with np.errstate(all="ignore"):
        found = total if is_total(settings, name) else measure.headline(total, base)
        if measure.is_ratio:  # numbers that cancel leave their rounding, which is nothing to divide by
            found = np.where(np.abs(base) > _CANCELLED * np.abs(total), found, np.nan)
    return np.where(np.isfinite(found) & (weight > 0), found * (settings.sign if measure.signed else 1) + 0.0, np.nan)


def numbers(array: Array) -> Any:
    """Return the array as nested lists, with None for NaN. How deep they are depends on the array."""
    return np.where(np.isnan(array), None, array).tolist() if np.isnan(array).any() else array.tolist()  # type: ignore[call-overload]


def _summary_of(settings: Settings, name: str) -> Summary:
    """Return what kind of figure a measure's value is."""
    measure = settings.measures[name]
    if is_total(settings, name):
        return "total"
    if isinstance(measure, SeriesAverage):
        return "mean over series"
    if not measure.adds_up:
        return "median" if isinstance(measure, Median) else "index"
    if isinstance(measure, Within | Coverage):
        return "share of weight"
    if measure.is_ratio:
        return "ratio"
    return "root mean" if measure.root else "mean"


def measure_infos(settings: Settings) -> list[MeasureInfo]:
    data = settings.data
    per = data.weight_unit or ("unit of weight" if data.weight.number != 1 else "group" if data.sum_by else "row")
    infos = []
    for name, measure in settings.measures.items():
        summary = _summary_of(settings, name)
        infos.append(
            MeasureInfo(
                name=name,
                kind="cost" if isinstance(measure, Cost) else "metric",
                label=getattr(measure, "heading", name),
                unit=getattr(measure, "unit", ""),
                summary=summary,
                per=per if summary in ("mean", "root mean") else None,
                ranked=measure.ranked,
            )
        )
    return infos


def overall(job: Job, sums: Sums) -> list[Score]:
    """Return each measure's scores over all the rows, the best first. One that is undefined stops the run."""
    settings, weight = job.plan.settings, sums[WeightSums].total
    totals = {layer: sums[LossSums].total(layer) for layer in job.layers}
    scores = []
    for name, measure in settings.measures.items():
        if measure.adds_up:
            value = values(settings, name, totals, weight)
        else:
            value = overall_statistic(job, sums, name, totals[Layer(name)])
        if np.isnan(value).any():
            model = job.plan.models[int(np.isnan(value).argmax())].name
            if isinstance(measure, Metric) and (measure.is_ratio or not measure.adds_up):
                raise DataError(
                    f'{name} is undefined for model "{model}": {measure.undefined_when}.\n'
                    f"Use {measure.instead} instead."
                )
            raise DataError(
                f'{name} is too large to add up for model "{model}".\nLook for extreme values, or use larger units.'
            )
        sides = sums[LossSums].under_and_over(Layer(name)) * (settings.sign if measure.signed else 1) + 0.0
        rank = ranks(value) if measure.ranked else np.zeros(len(value), int)
        for index in np.argsort(rank, kind="stable"):
            under, over = sides[index].tolist()
            scores.append(
                Score(
                    measure=name,
                    model=job.plan.models[index].name,
                    rank=int(rank[index]) or None,
                    value=float(value[index]),
                    total=under + over,
                    mean=(under + over) / weight,
                    under=under,
                    over=over,
                )
            )
    return scores


def add_scores(tallied: Tallied, results: Results) -> None:
    results["scores"] = overall(tallied.job, tallied.sums)
