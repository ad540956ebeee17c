"""The first and the last time that was scored."""

from dataclasses import dataclass
from typing import Self

from costeval.data.model import columns
from costeval.scoring.accumulators.base import Accumulator, ScoredPart


@dataclass
class TimeSpan(Accumulator):
    """The least and the greatest value of `time`. A date is a number, as in `expressions.calendar`."""

    first: float
    last: float

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if scored.plan.time is None:
            return None
        times = columns.values(scored.part.table, scored.plan.time)
        return cls(float(times.min()), float(times.max()))

    def merge(self, later: Self) -> None:
        self.first, self.last = min(self.first, later.first), max(self.last, later.last)
