"""Sums by a float's leading bits. They stand in for a sorted table, and they merge in any order.

While there are few distinct values, each has a cell of its own. Past that, trailing bits are dropped until they fit.
How many are dropped depends only on the set of values, so neither the order of the rows nor the parts can change it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from costeval.arrays import Array, Integers
from costeval.scoring.accumulators.groups import summed_by

_MAGNITUDE = np.int64(2**63 - 1)
_INFINITY = np.float64(np.inf).view(np.int64)
_COARSEST = 63


def keys_of(values: Array) -> Integers:
    """Return integers that sort as the floats do. Both zeros have the same key."""
    bits = np.ascontiguousarray(values, float).view(np.int64)
    if not len(bits) or bits.min() >= 0:
        return bits
    sign = bits >> 63
    return ((bits & _MAGNITUDE) ^ sign) - sign


def values_of(keys: Integers) -> Array:
    return np.copysign(np.abs(np.clip(keys, -_INFINITY, _INFINITY)).view(float), keys)


class Limits(NamedTuple):
    """How large a table of cells may grow."""

    cells: int
    """The most distinct values that are kept apart and, past that, the most cells from the least to the greatest."""
    occupied: int | None = None
    """If given, no value is promised a cell of its own, and at most so many of the cells may hold anything."""


@dataclass(frozen=True)
class Cells:
    """The occupied cells, by group and then in rising order. The rows of a part are cells too, in no order."""

    groups: Integers | None
    """Each cell's group, or None if all are in one."""
    keys: Integers
    """Each cell's keys, without the trailing bits."""
    sums: tuple[Array, ...]
    """The first is the weight, which is above zero."""
    shift: int = 0
    """How many trailing bits have been dropped."""

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def lowest(self) -> Integers:
        """Return the lowest key that each cell can hold."""
        return self.keys << self.shift

    @property
    def highest(self) -> Integers:
        return self.lowest + ((1 << self.shift) - 1)

    def merged(self, later: "Cells", limits: Limits) -> "Cells":
        if not len(self) or not len(later):
            return self if len(self) else later
        shift = max(self.shift, later.shift)
        keys = np.concatenate([cells.keys >> (shift - cells.shift) for cells in (self, later)])
        groups = None if self.groups is None or later.groups is None else np.concatenate([self.groups, later.groups])
        sums = tuple(np.concatenate(pair) for pair in zip(self.sums, later.sums, strict=True))
        return Cells(groups, keys, sums, shift).reduced(limits)

    def reduced(self, limits: Limits) -> "Cells":
        """Return the same sums with each cell once, in order, and as fine as the limits allow."""
        if not len(self):
            return self
        if self.shift == 0 and limits.occupied is None and not _more_distinct_than(limits.cells, self.keys):
            exact = self._by_distinct_key()
            return exact if len(exact) <= limits.cells else exact._by_leading_bits(limits.cells)
        found = self._by_leading_bits(limits.cells)
        while limits.occupied is not None and len(found) > limits.occupied:
            found = found._coarser()
        return found

    def _by_distinct_key(self) -> "Cells":
        codes, distinct = pd.factorize(self.keys)
        order = np.argsort(distinct)
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order))
        if self.groups is None:
            return Cells(None, distinct[order], tuple(summed_by(codes, line)[order] for line in self.sums))
        size = (int(self.groups.max()) + 1) * len(order)
        places, sums = _summed(self.groups * len(order) + ranks[codes], self.sums, size)
        return Cells(places // len(order), distinct[order][places % len(order)], sums)

    def _by_leading_bits(self, most: int) -> "Cells":
        least, greatest = self._extremes()
        present = least <= greatest

        def spans(dropped: int) -> Integers:
            return np.where(present, (greatest >> dropped) - (least >> dropped) + 1, 0)

        dropped = max(2 - self.shift, 0)  # with fewer, a span could overflow
        while self.shift + dropped < _COARSEST and spans(dropped).sum(dtype=float) > most:
            dropped += 1
        ends = np.cumsum(spans(dropped))
        offsets = ends - 1 - (greatest >> dropped)
        places = self.keys >> dropped
        places += offsets[0] if self.groups is None else offsets[self.groups]
        places, sums = _summed(places, self.sums, int(ends[-1]))
        if self.groups is None:
            return Cells(None, places - offsets[0], sums, self.shift + dropped)
        groups = np.searchsorted(ends, places, side="right")
        return Cells(groups, places - offsets[groups], sums, self.shift + dropped)

    def _extremes(self) -> tuple[Integers, Integers]:
        """Return each group's least and greatest key. For a group with no cells, the least is the greater."""
        if self.groups is None:
            return self.keys.min(keepdims=True), self.keys.max(keepdims=True)
        count = int(self.groups.max()) + 1
        least, greatest = np.full(count, _MAGNITUDE), np.full(count, -_MAGNITUDE)
        np.minimum.at(least, self.groups, self.keys)
        np.maximum.at(greatest, self.groups, self.keys)
        return least, greatest

    def _coarser(self) -> "Cells":
        """Drop one more bit from cells that are in order and in one group."""
        keys = self.keys >> 1
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
        return Cells(None, keys[starts], tuple(np.add.reduceat(line, starts) for line in self.sums), self.shift + 1)


def _more_distinct_than(most: int, keys: Integers) -> bool:
    """Return whether the first keys alone show that there are too many. That spares hashing them all."""
    if len(keys) <= most:
        return False
    first = np.sort(keys[: most + most // 8])
    return bool(np.count_nonzero(first[1:] != first[:-1]) >= most)


def _summed(places: Integers, lines: tuple[Array, ...], size: int) -> tuple[Integers, tuple[Array, ...]]:
    """Return the distinct places, which are below `size`, in rising order, and each line's sums for them."""
    if size > 8 * len(places):
        distinct, codes = np.unique(places, return_inverse=True)
        return distinct, tuple(summed_by(codes, line) for line in lines)
    sums = [summed_by(places, line, size) for line in lines]
    distinct = np.flatnonzero(sums[0] > 0)
    return distinct, tuple(line[distinct] for line in sums)
