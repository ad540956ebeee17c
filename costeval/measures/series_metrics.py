"""Metrics that are worked out for each series and origin, and then averaged."""

# The average takes as properties, from the metric that it wraps, what other metrics state in their class.
# mypy: disable-error-code="override"

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from costeval.arrays import Array
from costeval.measures.accuracy import absolute, squared
from costeval.measures.bounds import Bound
from costeval.measures.measure import Constraint, Direction, Measure
from costeval.measures.metric import MEAN, ROOT_MEAN, Metric
from costeval.measures.rows import Rows


class ScaledMetric(Metric):
    """A metric that divides by how much the series moved from season to season, before the forecast was made."""

    power: ClassVar[int]
    """The scale is the mean of this power of the history's changes."""

    def scale(self, rows: Rows) -> Array:
        assert rows.series
        return rows.series.scales[self.name]


class Mase(ScaledMetric):
    """The mean miss, as a multiple of the mean change over one season in the series' history. Below 1 beats that."""

    name, label, power = "mase", "MASE", 1
    arithmetic = "miss / mean |actual − actual a season before|, over the history up to the origin", MEAN
    objective = "Predict the median: fit with the absolute error, weighting each series by one over its scale."

    def losses(self, rows: Rows) -> Array:
        return rows.apply(absolute, rows.gap) / self.scale(rows)


class Rmsse(ScaledMetric):
    """The root mean square miss, as a multiple of the root mean square change over a season in the series' history."""

    name, label, power, root = "rmsse", "RMSSE", 2, True
    arithmetic = "miss² / mean (actual − actual a season before)², over the history up to the origin", ROOT_MEAN
    objective = "Predict the mean: fit by least squares, weighting each series by one over its scale."

    def losses(self, rows: Rows) -> Array:
        return rows.apply(squared, rows.gap) / self.scale(rows)


class SeriesAverage(Metric):
    """The mean of another metric over the series and origins, each counting by the mean weight of its rows.

    It is a ratio of two sums over rows, like WAPE. Each group's value is shared out among its rows as their loss, and
    each row's share of its group is the base. So periods, intervals and the ledger need nothing of their own.
    """

    metric: Metric

    @property
    def needs_whole_groups(self) -> bool:
        """Whether a row's loss depends on the other rows of its group, as under a root or a ratio it does."""
        return self.metric.root or self.metric.is_ratio

    def losses(self, rows: Rows) -> Array:
        assert rows.series
        series, losses = rows.series, np.broadcast_to(self.metric.losses(rows), rows.gap.shape)
        if not self.needs_whole_groups:
            return losses * series.share
        totals, weight = series.sum_by_group(losses), series.sum_by_group(np.ones(1))
        values = self.metric.headline(
            totals, series.sum_by_group(self.metric.base(rows)) if self.metric.is_ratio else weight
        )
        values = np.where(weight > 0, values, 0)
        if not self.metric.ranked:
            return values[:, series.groups] * series.share
        # In proportion to the rows' own losses, so that the split into under and over still holds.
        return losses * np.where(totals > 0, values * weight / totals, values)[:, series.groups] * series.share

    def under_losses(self, rows: Rows) -> Array | None:
        assert rows.series
        losses = self.metric.under_losses(rows)
        return None if losses is None else losses * rows.series.share

    def base(self, rows: Rows) -> Array:
        assert rows.series
        return rows.series.share

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        yield from self.metric.constraints(rows)
        if self.metric.is_ratio and (series := rows.series):
            bases = np.abs(series.sum_by_group(self.metric.base(rows))) + (series.sum_by_group(np.ones(1)) == 0)
            bound = Bound("must not add up to zero within a series", 0)
            yield Constraint("what it divides by", bases[:, series.groups], bound, self.metric.advice)

    def words(self) -> list[str]:
        return [
            *self.metric.words(),
            "It is worked out for each series and origin, and then averaged, each counting by its rows' mean weight.",
        ]

    def formula(self) -> list[str]:
        *lines, value = self.metric.formula()
        return [*lines, f"for each series and origin, {value}", f"{self.heading} = the mean of those"]

    def train_for(self) -> str | None:
        return self.metric.train_for()

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def label(self) -> str:
        return self.metric.label

    @property
    def heading(self) -> str:
        return self.metric.heading

    @property
    def unit(self) -> str:
        return self.metric.unit

    @property
    def ranked(self) -> bool:
        return self.metric.ranked

    @property
    def signed(self) -> bool:
        return self.metric.signed

    @property
    def direction(self) -> Direction:
        return self.metric.direction

    @property
    def target(self) -> float | None:
        return self.metric.target

    @property
    def prediction_bound(self) -> Bound:
        return self.metric.prediction_bound

    @property
    def needs_actual(self) -> bool:
        return self.metric.needs_actual

    @property
    def has_edges(self) -> bool:
        return self.metric.has_edges

    @property
    def log_scale(self) -> str | None:
        return self.metric.log_scale


def needs_whole_series(measure: Measure) -> bool:
    """Return whether what a row adds to the measure's total depends on the other rows of its series."""
    return isinstance(measure, SeriesAverage) and measure.needs_whole_groups
