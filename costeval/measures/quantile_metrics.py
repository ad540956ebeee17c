"""Metrics of a model's quantiles, where all the others are of its point."""

from collections.abc import Callable
from functools import reduce
from typing import ClassVar, Self

import numpy as np

from costeval.arrays import Array
from costeval.figures import exact
from costeval.measures.metric import MEAN, Metric, MetricFamily
from costeval.measures.quantiles import LEVEL_DIGITS
from costeval.measures.rows import Rows
from costeval.measures.values import Value


class QuantileMetric(Metric):
    @property
    def levels(self) -> tuple[float, ...]:
        """The levels that it needs of every model. With none, it takes all that they have, which must be the same."""
        return ()


class Pinball(QuantileMetric):
    """The mean over the levels of each quantile's pinball loss, which is least for the true quantile."""

    name, label = "pinball", "Pinball loss"
    factor: ClassVar[float] = 1
    arithmetic = "the mean over the levels of level × miss if under, else (1 − level) × miss", MEAN
    objective = "Predict each quantile: fit each level with its own pinball loss."

    def losses(self, rows: Rows) -> Array:
        return self._mean_over_levels(rows, lambda level, gap: np.maximum(level * gap, (level - 1) * gap))

    def under_losses(self, rows: Rows) -> Array:
        return self._mean_over_levels(rows, lambda level, gap: level * np.maximum(gap, 0))

    def _mean_over_levels(self, rows: Rows, loss: Callable[[float, Array], Array]) -> Array:
        lines = []
        for quantiles in rows.quantiles:
            losses = (loss(level, rows.actual - values) for level, values in quantiles.by_level.items())
            lines.append(reduce(np.add, losses) * self.factor / len(quantiles.by_level))
        return np.stack(lines)


class Wis(Pinball):
    """The weighted interval score, which is twice the mean pinball loss. For a median alone, it is the mean miss."""

    name, label, factor = "wis", "WIS", 2
    arithmetic = "2 × the mean over the levels of level × miss if under, else (1 − level) × miss", MEAN


class Coverage(MetricFamily, QuantileMetric):
    name, label, unit, example = "coverage", "Coverage", "%", "80%"
    ranked, direction = False, "target"
    arithmetic = "100 if the actual lies in the interval, ends included, else 0", MEAN
    share: float

    @classmethod
    def with_parameter(cls, text: str) -> Self:
        share = Value(text).share
        if share is None or not 1e-5 <= share <= 1 - 1e-5:
            raise ValueError("needs a percentage between 0% and 100%")
        return cls(share=share)

    @property
    def levels(self) -> tuple[float, float]:
        return round((1 - self.share) / 2, LEVEL_DIGITS), round((1 + self.share) / 2, LEVEL_DIGITS)

    @property
    def target(self) -> float:
        return round(100 * self.share, LEVEL_DIGITS)

    @property
    def heading(self) -> str:
        return f"Coverage of the {exact(self.target)}% interval"

    def words(self) -> list[str]:
        low, high = map(exact, self.levels)
        return [
            f"The share of the weight whose actual lies from the {low} quantile to the {high} quantile. "
            f"It should be near {exact(self.target)}%."
        ]

    def losses(self, rows: Rows) -> Array:
        low, high = self.levels
        inside = [
            own.is_at_or_above(rows.actual, low) & own.is_at_or_below(rows.actual, high) for own in rows.quantiles
        ]
        return np.where(np.stack(inside), 100.0, 0.0)
