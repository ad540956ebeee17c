"""The ranges that the numbers in a row must lie in."""

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Bound:
    """A range that finite numbers must lie in: above `low`, or from it if `closed`."""

    words: str
    low: float
    closed: bool = False

    def holds(self, values: Any) -> Any:
        return (values >= self.low if self.closed else values > self.low) & (values < math.inf)

    @property
    def condition(self) -> str:
        """How a `where` would say it."""
        return f"{'>=' if self.closed else '>'} {self.low:g}"


FINITE = Bound("must be a finite number", -math.inf)
NOT_NEGATIVE = Bound("must not be negative", 0, closed=True)
POSITIVE = Bound("must be above 0", 0)
ABOVE_MINUS_ONE = Bound("must be above -1", -1)
