"""The step in which time moves. Lags and horizons are counted in steps of the calendar, never in rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from costeval.arrays import Array, Integers, Mask
from costeval.expressions.calendar import DAY, HOUR, SECOND


class _Dates(NamedTuple):
    months: Integers
    """Counted from January 1970."""
    days: Integers
    """Counted from the first of the month, which is 0."""
    is_month_end: Mask

    @classmethod
    def of(cls, times: Array) -> "_Dates":
        days = np.floor(times / DAY).astype("int64").astype("M8[D]")
        months = days.astype("M8[M]")
        return cls(months.astype("int64"), (days - months).astype("int64"), (days + 1).astype("M8[M]") != months)


class Step(NamedTuple):
    """Either a fixed length of time, or a number of calendar months."""

    name: str
    length: float = 0
    months: int = 0

    def number(self, times: Array) -> Integers:
        """Return each time's step, counted so that times which are k steps apart differ by k."""
        if self.months:
            return _Dates.of(times).months // self.months
        return np.floor(times / self.length).astype(np.int64)

    def between(self, origins: Array, times: Array) -> Integers:
        """Return how many steps back from each time it takes to be at or before its origin."""
        if not self.months:
            return np.ceil((times - origins) / self.length).astype(np.int64)
        origin, time = _Dates.of(origins), _Dates.of(times)
        had_come = origin.is_month_end | (time.days <= origin.days)
        return -((origin.months - time.months - ~had_come) // self.months)


WHOLE_NUMBERS = Step("period", 1)
_DAY = Step("day", DAY)
_STEPS = (
    Step("year", months=12),
    Step("quarter", months=3),
    Step("month", months=1),
    Step("week", 7 * DAY),
    _DAY,
    Step("hour", HOUR),
    *(Step(f"period of {minutes} minutes", minutes * 60 * SECOND) for minutes in (30, 15, 10, 5)),
    Step("minute", 60 * SECOND),
    Step("second", SECOND),
)


@dataclass(frozen=True)
class Spacing:
    """The steps of which every gap seen so far is a whole number."""

    steps: tuple[Step, ...] = _STEPS
    has_gaps: bool = False

    @classmethod
    def of(cls, first: Array, second: Array) -> "Spacing":
        """Return the spacing of these pairs of times."""
        gaps = np.abs(pd.unique(second - first))
        if not (gaps := gaps[gaps > 0]).size:
            return cls()
        steps = [step for step in _STEPS if step.length and not (gaps % step.length).any()]
        if _DAY in steps and gaps.min() >= 28 * DAY:
            a, b = _Dates.of(first), _Dates.of(second)
            # The 31st of one month and the last day of a shorter one are the same day of the month.
            if ((a.days == b.days) | np.where(a.days < b.days, a.is_month_end, b.is_month_end)).all():
                steps += [step for step in _STEPS if step.months and not ((a.months - b.months) % step.months).any()]
        return cls(tuple(step for step in _STEPS if step in steps), True)

    @classmethod
    def among(cls, times: Array) -> "Spacing":
        return cls.of(np.repeat(times[:1], len(times)), times)

    def __and__(self, other: "Spacing") -> "Spacing":
        return Spacing(tuple(step for step in self.steps if step in other.steps), self.has_gaps or other.has_gaps)

    @property
    def longest(self) -> Step | None:
        """The step in which time moves, or None if some gap is not even a whole number of seconds."""
        return next(iter(self.steps), None) if self.has_gaps else _DAY
