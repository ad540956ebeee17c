"""What the doubts need to know about the rows.

Through `of_arrays`, `costeval init` weighs the same evidence as a run does.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from costeval.arrays import Array, Mask
from costeval.measures.quantile_metrics import QuantileMetric
from costeval.scoring.accumulators.base import Accumulator, ScoredPart

LARGEST_LOGARITHM = 40
"""A column that goes beyond this, on either side of zero, is not taken to hold logarithms."""

_FIRST_ROWS = 64
"""Most columns break a condition within so many rows, which spares a look at the others."""


def _lie_within(lines: Array, low: float, high: float) -> Mask:
    """Return, for each line, whether all of its numbers lie from `low` to `high`."""
    first = lines[:, :_FIRST_ROWS]
    within = (first.min(axis=1) >= low) & (first.max(axis=1) <= high)
    for index in np.flatnonzero(within):
        within[index] = lines[index].min() >= low and lines[index].max() <= high
    return within


def _are_whole(numbers: Array) -> bool:
    return all((np.rint(some) == some).all() for some in (numbers[:_FIRST_ROWS], numbers))


@dataclass
class _Additive:
    """Fields that are all sums, and so merge by adding."""

    def merge(self, later: Self) -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name) + getattr(later, field.name))


@dataclass
class Ranges(Accumulator):
    """What kind of numbers the actuals and the predictions are."""

    whole_actuals: bool
    ones: int
    """This and the next count the actuals, and only while they are whole."""
    not_zero: int
    binary_actuals: bool
    """Whether every actual is 0 or 1."""
    from_zero_to_one: Mask
    """For each model, whether all of its predictions are. This and the next are only looked at for binary actuals."""
    has_fractions: Mask

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        return cls.of_arrays(actual=scored.part.actual, predicted=scored.part.predicted) if scored.plan.actual else None

    @classmethod
    def of_arrays(cls, *, actual: Array, predicted: Array) -> Self:
        found = cls(_are_whole(actual), 0, 0, False, np.zeros(len(predicted), bool), np.zeros(len(predicted), bool))
        if found.whole_actuals:
            found.ones, found.not_zero = int(np.count_nonzero(actual == 1)), int(np.count_nonzero(actual != 0))
            found.binary_actuals = found.ones == found.not_zero
        if found.binary_actuals:
            found.from_zero_to_one = _lie_within(predicted, 0, 1)
            found.has_fractions = np.array([not _are_whole(line) for line in predicted])
        return found

    def merge(self, later: Self) -> None:
        self.whole_actuals &= later.whole_actuals
        self.ones += later.ones
        self.not_zero += later.not_zero
        self.binary_actuals &= later.binary_actuals
        self.from_zero_to_one &= later.from_zero_to_one
        self.has_fractions |= later.has_fractions


@dataclass
class Growth(_Additive, Accumulator):
    """Sums with and without the weights. Their ratio shows whether a column grows with the weight."""

    rows: int
    weight: float
    weight_squares: float
    actual: float
    weighted_actual: float
    actual_squares: float
    actual_times_weighted: float
    weighted_actual_squares: float
    predicted: Array
    """This and the next have a sum for each model."""
    weighted_predicted: Array

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        plan, part = scored.plan, scored.part
        if not plan.actual or plan.weight.op == "number":
            return None
        return cls.of_arrays(actual=part.actual, predicted=part.predicted, weight=part.weight)

    @classmethod
    def of_arrays(cls, *, actual: Array, predicted: Array, weight: Array) -> Self:
        weighted = actual * weight
        return cls(
            rows=len(actual),
            weight=weight.sum(),
            weight_squares=np.dot(weight, weight),
            actual=actual.sum(),
            weighted_actual=weighted.sum(),
            actual_squares=np.dot(actual, actual),
            actual_times_weighted=np.dot(actual, weighted),
            weighted_actual_squares=np.dot(weighted, weighted),
            predicted=np.dot(predicted, np.ones(len(actual))),
            weighted_predicted=np.dot(predicted, weight),
        )


@dataclass
class LogFit(_Additive):
    """How the predictions, as they stand, follow one logarithm of the actuals.

    A sum is NaN once a row has shown that it is of no use: the logarithm is undefined, or the prediction too large.
    """

    rows: int
    logs: float
    log_squares: float
    predicted: Array
    """This and the others have a sum for each model."""
    predicted_squares: Array
    products: Array


@dataclass
class Logarithms(Accumulator):
    """How the predictions follow log(actual) and log(actual + 1). In the second, a negative actual counts as zero."""

    log: LogFit
    log1p: LogFit
    has_negatives: Mask
    """For each model."""
    actual: float
    negative_actuals: int
    """This and the sum above are only kept while some model's predictions are small enough to be logarithms."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if not scored.plan.actual:
            return None
        part = scored.part
        if (sizes := part.sizes) is not None:  # a sum of logarithms says nothing, but their mean does
            return cls.of_arrays(actual=part.actual / sizes, predicted=part.predicted / sizes)
        return cls.of_arrays(actual=part.actual, predicted=part.predicted)

    @classmethod
    def of_arrays(cls, *, actual: Array, predicted: Array) -> Self:
        is_small = _lie_within(predicted, -LARGEST_LOGARITHM, LARGEST_LOGARITHM)
        lowest = actual.min() if is_small.any() else -np.inf
        sums, squares = np.full((2, len(predicted)), np.nan)
        has_negatives = np.zeros(len(predicted), bool)
        candidates = np.flatnonzero(is_small)
        for index in candidates:
            line = predicted[index]
            sums[index], squares[index], has_negatives[index] = line.sum(), np.dot(line, line), line.min() < 0

        def fit(logs: Array | None) -> LogFit:
            products = np.full(len(predicted), np.nan)
            if logs is None:
                return LogFit(len(actual), np.nan, np.nan, sums, squares, products)
            products[candidates] = [np.dot(predicted[index], logs) for index in candidates]
            return LogFit(len(actual), logs.sum(), np.dot(logs, logs), sums, squares, products)

        log = fit(np.log(actual) if lowest > 0 else None)
        if not len(candidates):
            return cls(log, fit(None), has_negatives, np.nan, 0)
        log1p = fit(np.log((actual if lowest >= 0 else np.maximum(actual, 0)) + 1))
        return cls(log, log1p, has_negatives, actual.sum(), int(np.count_nonzero(actual < 0)))

    def merge(self, later: Self) -> None:
        self.log.merge(later.log)
        self.log1p.merge(later.log1p)
        self.has_negatives |= later.has_negatives
        self.actual += later.actual
        self.negative_actuals += later.negative_actuals


@dataclass
class Balance(_Additive, Accumulator):
    """How far each model's predictions are from adding up to the actuals. All the sums are weighted."""

    actual: float
    actual_sizes: float
    gaps: Array
    """This and the next have a sum for each model."""
    gap_squares: Array

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        plan, part = scored.plan, scored.part
        name = plan.settings.ranked_by
        # The quantile metrics do not look at the point, which is all that adds up.
        if not plan.actual or name in plan.settings.costs or isinstance(plan.settings.metric(name), QuantileMetric):
            return None
        weighted = part.actual * part.weight
        gaps, squares = np.empty((2, len(part.predicted)))
        gap = np.empty(len(part))
        for index, line in enumerate(part.predicted):
            np.multiply(np.subtract(part.actual, line, out=gap), part.weight, out=gap)
            gaps[index], squares[index] = gap.sum(), np.dot(gap, gap)
        return cls(weighted.sum(), np.abs(weighted).sum(), gaps, squares)
