"""The variance of the difference between every two models' mean losses, under the config's view of the rows."""

from dataclasses import dataclass, field

import numpy as np

from costeval.arrays import Array
from costeval.figures import brief
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.losses import GroupSums, LossSums
from costeval.scoring.accumulators.moments import Moments, pair_squares
from costeval.scoring.accumulators.weights import WeightSums

FEWEST_UNITS = 8
_UNSAID = (
    "the config does not say which rows move together. Add `time: COLUMN`, `cluster: COLUMN` or `independent: true`"
)


@dataclass(frozen=True)
class Uncertainty:
    method: str = "none"
    variance: Array | None = None
    """(models, models)."""
    degrees: float | None = None
    units: dict[str, float] = field(default_factory=dict)
    why_none: str | None = None


def effective(total: float, squares: float) -> float:
    """(Σw)² / Σw², the number of equal units that would be as informative; rounded, so that eight are not 7.999…"""
    return round(total / squares * total, 9) if 0 < squares < np.inf else 0.0


def of_rows(moments: Moments, mean: Array, weight: float) -> tuple[Array, float]:
    count = effective(weight, moments.weight_squares)
    return np.maximum(moments.around(mean).squares, 0) / weight / weight * count / (count - 1), count - 1


def _residuals(units: GroupSums, mean: Array) -> tuple[Array, Array]:
    """Each unit's share of the weight, and its pull on each model's mean, as (models, units)."""
    weighed = units.weight > 0
    weights, losses = units.weight[weighed], units.of(units.layers[0])[weighed]
    return weights / weights.sum(), (losses.T - np.outer(mean, weights)) / weights.sum()


def of_clusters(units: GroupSums, mean: Array) -> tuple[Array, float]:
    """The jackknife: how far the means move when each cluster in turn is left out."""
    shares, pulls = _residuals(units, mean)
    return pair_squares(pulls / (1 - shares)) * (1 - 1 / len(shares)), effective(1, float(shares @ shares)) - 1


def of_periods(units: GroupSums, mean: Array) -> tuple[Array, float]:
    """The equal-weighted cosine estimator: the average power of the slowest waves in the series."""
    shares, pulls = _residuals(units, mean)
    count = len(shares)
    terms = round(count ** (1 / 3))
    waves = np.cos(np.pi * np.outer(np.arange(count) + 0.5, np.arange(1, terms + 1)) / count)
    return 2 * pair_squares(pulls @ waves) / terms, terms


def uncertainty(sums: Sums, mean: Array) -> Uncertainty:
    weight = sums[WeightSums].total
    moments = sums.get(Moments)
    by_unit = {kind: sums[LossSums].by_unit(kind) for kind in sums[LossSums].units}
    counts = {"rows": effective(weight, moments.weight_squares)} if moments else {}
    for kind, units in by_unit.items():
        shares = units.weight / weight
        counts["periods" if kind == "time" else "clusters"] = effective(1, float(shares @ shares))
    if not counts:
        return Uncertainty(why_none=_UNSAID)
    for name, count in counts.items():
        if count < FEWEST_UNITS:
            amount = brief(np.floor(count * 10) / 10)
            why = f"the data amount to {amount} effective {name}, and an interval needs {FEWEST_UNITS}"
            return Uncertainty(units=counts, why_none=why)
    with np.errstate(all="ignore"):
        found = [of_rows(moments, mean, weight)] if moments else []
        found += [(of_periods if name == "time" else of_clusters)(units, mean) for name, units in by_unit.items()]
    variance = np.sum([variance for variance, _ in found], axis=0)
    if not np.isfinite(variance).all():
        return Uncertainty(units=counts, why_none="the losses are too large to square")
    method = "+".join(by_unit) or "independent"
    return Uncertainty(method, variance, float(min(degrees for _, degrees in found)), counts)
