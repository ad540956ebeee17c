"""The values of the metrics that are no mean of row losses, overall and by segment."""

import numpy as np
import pyarrow as pa

from costeval.analysis.results import Results
from costeval.analysis.results.pricing import Approximation, LorenzCurve
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.measures.statistics import Concordance, Median, RSquared
from costeval.scoring.accumulators.actual_spread import ActualSpread
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.bands import StatisticKey
from costeval.scoring.job import Job
from costeval.scoring.levels import places_among


def overall_statistic(job: Job, sums: Sums, name: str, total: Array) -> Array:
    """Return a metric's value for each model, or NaN where it is undefined. `total` is its summed loss."""
    return _values(job, sums, name, total[None], None, pa.array([""]))[0]


def level_statistics(job: Job, sums: Sums, name: str, totals: Array, by: str, labels: list[str]) -> Array:
    """Return a metric's values for these levels of a segment, as (levels, models)."""
    return _values(job, sums, name, totals, by, pa.array(labels, pa.string()))


def _values(job: Job, sums: Sums, name: str, totals: Array, by: str | None, labels: pa.Array) -> Array:
    if isinstance(job.plan.settings.measures[name], RSquared):
        known, squares = sums[ActualSpread].squares(by)
        with np.errstate(all="ignore"):
            found = 1 - totals / squares[places_among(labels, known), None]
    else:
        assert job.bands
        places = np.zeros(1, int) if by is None else places_among(labels, job.bands.levels[by])
        lines = [job.bands.statistics[StatisticKey(name, model, by)].values for model in range(totals.shape[1])]
        found = np.column_stack(lines)[places]
    return np.where(np.isfinite(found), found + 0.0, np.nan)


def add_orders(tallied: Tallied, results: Results) -> None:
    """Add the Lorenz curves, and say which values that need an order are not exact."""
    bands, measures, models = tallied.job.bands, tallied.settings.measures, tallied.plan.model_names
    ordered = [name for name, measure in measures.items() if isinstance(measure, Median | Concordance)]
    if bands is None or not ordered:
        return
    if bands.lorenz:
        results["lorenz"] = [
            LorenzCurve(model=models[model], weight=curve.weight.tolist(), actual=curve.actual.tolist())
            for model, curve in sorted(bands.lorenz.items())
        ]
    results["approximations"] = [
        Approximation(measure=name, model=model, by=by, within=bound, relative=isinstance(measures[name], Median))
        for name in ordered
        for by in (None, *tallied.plan.segments)
        for index, model in enumerate(models)
        if (bound := bands.statistics[StatisticKey(name, index, by)].bound) > 0
    ]
