"""The number of rows scored, and their weight."""

from dataclasses import dataclass
from typing import Self

from costeval.scoring.accumulators.base import Accumulator, ScoredPart


@dataclass
class WeightSums(Accumulator):
    """The weight of all the scored rows, and of those whose actual is zero or negative."""

    count: int
    """The rows scored or, under `sum_by`, the groups."""
    total: float
    of_zero_actuals: float = 0.0
    of_negative_actuals: float = 0.0
    rows_with_weight: int = 0
    """Counted only under `privacy`."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self:
        actual, weight = scored.part.actual, scored.part.weight
        found = cls(len(actual), float(weight.sum()))
        if actual.min() <= 0:
            found.of_zero_actuals = float(weight[actual == 0].sum())
            found.of_negative_actuals = float(weight[actual < 0].sum())
        if scored.plan.settings.privacy.is_on and (counted := scored.part.counted(scored.plan)) is not None:
            found.rows_with_weight = int(counted.sum())
        return found

    def merge(self, later: Self) -> None:
        self.count += later.count
        self.total += later.total
        self.of_zero_actuals += later.of_zero_actuals
        self.of_negative_actuals += later.of_negative_actuals
        self.rows_with_weight += later.rows_with_weight
