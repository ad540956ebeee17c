"""What is estimated from some lines of pulls: each line by itself, or the differences between pairs of lines."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from costeval.arrays import Array, Integers
from costeval.scoring.accumulators.pair_powers import pair_powers

_BLOCK = 2048


class EachLine:
    """Every line is an estimate of its own."""

    def powers(self, lines: Array) -> tuple[Array, Array]:
        """Return each estimate's sum of squares and sum of cubes."""
        squares = lines * lines
        return squares.sum(axis=-1), np.vecdot(squares, lines)

    def blocks(self, lines: Array) -> Iterator[Array]:
        """Yield the estimates' lines, a few at a time."""
        for start in range(0, len(lines), _BLOCK):
            yield lines[start : start + _BLOCK]


@dataclass(frozen=True)
class Differences:
    """Each estimate is one line less another."""

    first: Integers
    second: Integers

    def pick(self, of_all_pairs: Array) -> Array:
        """Return each estimate's entry in a (lines, lines) matrix."""
        return of_all_pairs[self.first, self.second]

    def powers(self, lines: Array) -> tuple[Array, Array]:
        """Return each estimate's sum of squares and sum of cubes."""
        found = pair_powers(lines)
        return self.pick(found.squares), self.pick(found.cubes)

    def blocks(self, lines: Array) -> Iterator[Array]:
        """Yield the estimates' lines, a few at a time. There is one block even if there is no pair."""
        for start in range(0, max(len(self.first), 1), _BLOCK):
            yield lines[self.first[start : start + _BLOCK]] - lines[self.second[start : start + _BLOCK]]


Contrasts = EachLine | Differences
