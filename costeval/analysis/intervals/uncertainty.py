"""The spread of the differences between models' mean losses, under the config's view of the rows."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from costeval.analysis.intervals import estimators
from costeval.analysis.intervals.contrasts import Differences
from costeval.analysis.intervals.estimators import FEWEST_UNITS
from costeval.analysis.intervals.spread import Spread, combined
from costeval.analysis.results.comparison import Method
from costeval.arrays import Array
from costeval.figures import brief
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.groups import UnitKind
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.moments import Moments, ranking_weight, share_layer
from costeval.scoring.job import Job

_UNSAID = (
    "the config does not say which rows move together. Add `time: COLUMN`, `cluster: COLUMN` or `independent: true`"
)


class UnitLosses(NamedTuple):
    """The weight of each period or cluster, and its weighted losses as (units, models)."""

    weight: Array
    losses: Array

    def shares_and_pulls(self, mean: Array) -> tuple[Array, Array]:
        """Return each unit's share of the weight, and its pull on each model's mean as (models, units)."""
        has_weight = self.weight > 0
        weight, losses = self.weight[has_weight], self.losses[has_weight]
        return weight / weight.sum(), (losses.T - np.outer(mean, weight)) / weight.sum()


@dataclass(frozen=True)
class RankingLosses:
    """All that the intervals need to know of the weighted mean that ranks the models."""

    weight: float
    mean: Array
    rows: Moments | None = None
    periods: UnitLosses | None = None
    clusters: UnitLosses | None = None

    @classmethod
    def of(cls, job: Job, sums: Sums) -> "RankingLosses":
        """Return the ranking measure's losses as the tally holds them."""
        weight, losses, layer, shares = ranking_weight(job, sums), sums[LossSums], job.ranking_layer, share_layer(job)

        def by(kind: UnitKind) -> UnitLosses | None:
            if kind not in losses.units:
                return None
            units = losses.by_unit(kind)
            return UnitLosses(units.of(shares)[:, 0] if shares else units.weight, units.of(layer))

        return cls(weight, losses.total(layer) / weight, sums.get(Moments), by("time"), by("cluster"))

    @property
    def method(self) -> Method:
        if self.periods:
            return "time+cluster" if self.clusters else "time"
        if self.clusters:
            return "cluster"
        return "independent" if self.rows else "none"

    def effective_counts(self) -> dict[str, float]:
        """Return the effective number of rows, periods or clusters."""
        counts = {}
        if self.rows:
            counts["rows"] = float(estimators.effective_count(self.weight, self.rows.weight_squares))
        for name, units in (("periods", self.periods), ("clusters", self.clusters)):
            if units:
                counts[name] = float(estimators.effective_units(units.weight / self.weight))
        return counts


@dataclass(frozen=True)
class Uncertainty:
    """The spread of some pairs' differences, or the reason why there is none."""

    method: Method = "none"
    spread: Spread | None = None
    units: dict[str, float] = field(default_factory=dict)
    why_none: str | None = None


def uncertainty(losses: RankingLosses, pairs: Differences, *, widened: bool = True) -> Uncertainty:
    """Return the spread of these pairs' differences in mean loss."""
    counts = losses.effective_counts()
    if not counts:
        return Uncertainty(why_none=_UNSAID)
    for name, count in counts.items():
        if count < FEWEST_UNITS:
            amount = brief(math.floor(count * 10) / 10)
            why = f"the data amount to {amount} effective {name}, and an interval needs {FEWEST_UNITS}"
            return Uncertainty(units=counts, why_none=why)
    spreads = []
    with np.errstate(all="ignore"):
        if losses.rows:
            powers, weight = losses.rows.around(losses.mean).powers, losses.weight
            squares = np.maximum(pairs.pick(powers.squares), 0) / weight / weight
            cubes = pairs.pick(powers.cubes) / weight / weight / weight
            spreads.append(estimators.of_rows(squares, cubes, counts["rows"]))
        if losses.periods:
            _, pulls = losses.periods.shares_and_pulls(losses.mean)
            spreads.append(estimators.of_periods(pulls, pairs))
        if losses.clusters:
            spreads.append(estimators.of_clusters(*losses.clusters.shares_and_pulls(losses.mean), pairs))
        spread = combined(spreads)
    if not spread.plain().is_finite():
        return Uncertainty(units=counts, why_none="the losses are too large to square")
    if widened and not spread.is_finite():
        return Uncertainty(units=counts, why_none="the weighted losses are too large to cube")
    return Uncertainty(losses.method, spread if widened else spread.plain(), counts)
