"""The ranges that the numbers in a row must lie in."""

import math
from dataclasses import dataclass

import numpy as np

from costeval.arrays import Mask, Numbers


@dataclass(frozen=True)
class Bound:
    """A range that finite numbers must lie in."""

    words: str
    low: float
    closed: bool = False
    """Whether the ends belong to the range."""
    high: float = math.inf
    remedy: str = ""
    """What follows a column's name in a `where` that keeps the rows within it, if its ends do not say that."""

    def holds(self, values: Numbers) -> Mask:
        if self.closed:
            return np.greater_equal(values, self.low) & np.less_equal(values, self.high) & np.isfinite(values)
        return np.greater(values, self.low) & np.less(values, self.high)

    @property
    def condition(self) -> str:
        """Return what follows a column's name in a `where` that keeps the rows above the low end."""
        return self.remedy or f"{'>=' if self.closed else '>'} {self.low:g}"

    def where(self, column: str) -> str:
        """Return a `where` that keeps the rows whose column lies in the range."""
        if self.high == math.inf:
            return f"{column} {self.condition}"
        return f"{column} {self.condition} and {column} {'<=' if self.closed else '<'} {self.high:g}"


FINITE = Bound("must be a finite number", -math.inf)
NOT_NEGATIVE = Bound("must not be negative", 0, closed=True)
POSITIVE = Bound("must be above 0", 0)
ABOVE_MINUS_ONE = Bound("must be above -1", -1)
PROBABILITY = Bound("must be from 0 to 1", 0, closed=True, high=1)
UNCERTAIN = Bound("must be above 0 and below 1", 0, high=1)
