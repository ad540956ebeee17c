"""A mark for each whole number that has been seen, for keys that lie close together but in no order."""

from collections.abc import Iterator

import numpy as np

from costeval.arrays import Integers

MOST_MARKS = 1 << 27
"""Each takes a byte."""
_AT_A_TIME = 1 << 20


class Marks:
    """A ring of marks, in which a number's place is its remainder. It holds numbers that span less than its size."""

    def __init__(self, estimate: int) -> None:
        self._ring = np.zeros(min(1 << (estimate + estimate // 4).bit_length(), MOST_MARKS), bool)
        self._ends: tuple[int, int] | None = None
        self.count = 0

    def take(self, numbers: Integers) -> bool:
        """Mark these numbers, or return False if the ring could then no longer tell all its numbers apart."""
        ends = [int(numbers.min()), int(numbers.max()), *(self._ends or ())]
        if max(ends) - min(ends) >= len(self._ring):
            return False
        self._ends, self.count = (min(ends), max(ends)), self.count + len(numbers)
        self._ring[numbers & (len(self._ring) - 1)] = True
        return True

    @property
    def has_repeats(self) -> bool:
        return self.count > 0 and np.count_nonzero(self._ring) != self.count

    def numbers(self) -> Iterator[Integers]:
        """Yield the distinct numbers that have been marked, some at a time."""
        if self._ends is None:
            return
        lowest, last_place = self._ends[0], len(self._ring) - 1
        for start in range(0, len(self._ring), _AT_A_TIME):
            places = start + np.flatnonzero(self._ring[start : start + _AT_A_TIME])
            yield lowest + ((places - (lowest & last_place)) & last_place)
