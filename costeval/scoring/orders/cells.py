"""Sums by a float's leading bits. They stand in for a sorted table, and they merge in any order.

Trailing bits are dropped until the cells fit their limits. How many are dropped depends only on the set of values, so
neither the order of the rows nor the parts can change it.
"""

from collections.abc import Sequence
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
    keys, sign = bits & _MAGNITUDE, bits >> 63
    keys ^= sign  # these two steps negate the keys whose sign is -1
    keys -= sign
    return keys


def values_of(keys: Integers) -> Array:
    return np.copysign(np.abs(np.clip(keys, -_INFINITY, _INFINITY)).view(float), keys)


class Limits(NamedTuple):
    """How large a table of cells may grow."""

    cells: int
    """The most cells from each group's least value to its greatest, in all the groups together."""
    occupied: int | None = None
    """The most of them that may hold anything. Only a table of one group can have this limit."""


@dataclass(frozen=True)
class Cells:
    """The occupied cells, by group and then in rising order. The rows of a part are cells too, in no order."""

    groups: Integers | None
    """Each cell's group, or None if all are in one."""
    keys: Integers
    """Each cell's keys, without the trailing bits."""
    sums: tuple[Array, ...]
    """The first is the weight, which is above zero. Lines at the end that hold only zeros may be left out."""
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

    def line(self, index: int) -> Array:
        return self.sums[index] if index < len(self.sums) else np.zeros(len(self))

    def beside(self, other: "Cells") -> "Cells":
        """Return the cells of both tables, in no order, as coarse as the coarser table's."""
        return Cells.together([self, other])

    @classmethod
    def together(cls, tables: Sequence["Cells"]) -> "Cells":
        """Return the cells of all these tables, in no order, as coarse as the coarsest table's."""
        shift = max(cells.shift for cells in tables)
        keys = np.concatenate([cells.keys >> (shift - cells.shift) for cells in tables])
        groups = [cells.groups for cells in tables if cells.groups is not None]
        lines = range(max(len(cells.sums) for cells in tables))
        sums = tuple(np.concatenate([cells.line(index) for cells in tables]) for index in lines)
        return cls(np.concatenate(groups) if groups else None, keys, sums, shift)

    def by_distinct_key(self) -> "Cells":
        """Return the same sums with each cell once, in order."""
        if not len(self):
            return self
        codes, distinct = pd.factorize(self.keys)
        order = np.argsort(distinct)
        if self.groups is None:
            sums = tuple(summed_by(codes, line)[order] for line in self.sums)
            return Cells(None, distinct[order], sums, self.shift)
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order))
        size = (int(self.groups.max()) + 1) * len(order)
        places, sums = _summed(self.groups * len(order) + ranks[codes], self.sums, size)
        return Cells(places // len(order), distinct[order][places % len(order)], sums, self.shift)

    def within(self, limits: Limits) -> "Cells":
        """Return the same sums with each cell once, in order, and as fine as the limits allow."""
        if not len(self):
            return self
        if limits.occupied is None:
            return self._by_leading_bits(limits.cells, 0)
        # What the first few keys need is a head start, since more keys can only need more.
        first = np.sort(self.keys[: 2 * limits.occupied])
        found = self._by_leading_bits(limits.cells, _bits_to_drop(first, limits.occupied))
        dropped = _bits_to_drop(found.keys, limits.occupied)
        return found._by_leading_bits(limits.cells, dropped) if dropped else found

    def _by_leading_bits(self, most: int, dropped: int) -> "Cells":
        """Drop at least so many more bits, and as many as it takes to span no more than `most` cells."""
        least, greatest = self._extremes()
        present = least <= greatest

        def spans(bits: int) -> Integers:
            return np.where(present, (greatest >> bits) - (least >> bits) + 1, 0)

        dropped = max(2 - self.shift, dropped)  # with fewer, a span could overflow
        widest = int(spans(dropped).max())
        dropped += max((widest // most).bit_length() - 2, 0)  # this skips steps that cannot be enough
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


def _bits_to_drop(rising: Integers, most: int) -> int:
    """Return the fewest trailing bits without which at most so many of these keys differ."""
    if len(rising) <= most:
        return 0
    differences = (rising[1:] ^ rising[:-1]).view(np.uint64)
    return int(np.partition(differences, -most)[-most]).bit_length()


def _summed(places: Integers, lines: tuple[Array, ...], size: int) -> tuple[Integers, tuple[Array, ...]]:
    """Return the distinct places, which are below `size`, in rising order, and each line's sums for them."""
    if size > 8 * len(places):
        distinct, codes = np.unique(places, return_inverse=True)
        return distinct, tuple(summed_by(codes, line) for line in lines)
    sums = [summed_by(places, line, size) for line in lines]
    distinct = np.flatnonzero(sums[0] > 0)
    return distinct, tuple(line[distinct] for line in sums)
