"""A fixed sample of the rows, which depends on their places alone, and not on how they were cut into parts."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from costeval.arrays import Hashes, Integers, whole
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan

SAMPLE_ROWS = 200_000
_SAMPLE_PREDICTIONS = 5_000_000
_SEGMENTS_IN_FULL = 3
_MOST_PIECES = 256
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""Multiples of the golden ratio spread any run of lines evenly, whatever the data's own period."""


def _draws(table: pa.Table) -> Hashes:
    """Return a number for each row. The sample is the rows with the lowest."""
    return whole(table[MAIN_PLACE]).to_numpy().view(np.uint64) * _GOLDEN


@dataclass
class Sample:
    """Rows among which are the `size` with the lowest draws."""

    size: int
    pieces: list[pa.Table]
    offered: int
    """The number of rows that it was drawn from."""

    def merge(self, later: "Sample") -> None:
        self.offered += later.offered
        self.pieces += [piece for piece in later.pieces if len(piece)]
        if len(self.pieces) > _MOST_PIECES or sum(map(len, self.pieces)) > 3 * self.size // 2:
            self.pieces = [self._lowest()]

    def part(self) -> Part:
        """Return the sample, in the order of its draws."""
        table = self._lowest()
        return Part.from_flat(table.take(np.argsort(_draws(table), kind="stable")))

    def _lowest(self) -> pa.Table:
        table = columns.stacked(self.pieces)
        if len(table) <= self.size:
            return table
        draws = _draws(table)
        return table.filter(draws <= np.partition(draws, self.size - 1)[self.size - 1])


@dataclass
class Sampler:
    """Takes from each part the rows that may belong to the sample.

    It remembers the lowest draws that this process has seen, so as to pass over rows that are already beaten. That
    saves time and changes no sample: threads that overwrite each other's news only make it keep a few rows more.
    """

    size: int
    unneeded: frozenset[str]
    _lowest: list[Hashes] = field(default_factory=list)
    _highest_wanted: int = 2**64 - 1

    @classmethod
    def of(cls, plan: Plan, segments: int = 0) -> "Sampler":
        """Return the sampler for a search by this many segments. Past a few, they share out the time."""
        quantiles = [column_id for model in plan.models for _, column_id in model.quantiles]
        needed = {*plan.shared, *quantiles, plan.time, plan.series.origin}
        size = min(SAMPLE_ROWS, _SAMPLE_PREDICTIONS // len(plan.models))
        size = size * _SEGMENTS_IN_FULL // max(segments, _SEGMENTS_IN_FULL)
        return cls(size, frozenset(model.point for model in plan.models) - needed)

    def take(self, part: Part) -> Sample:
        table = part.table.select([name for name in part.table.column_names if name not in self.unneeded])
        rows = self._candidates(_draws(table))
        return Sample(self.size, [columns.without_dictionaries(replace(part, table=table).flat(rows))], len(part))

    def _candidates(self, draws: Hashes) -> Integers:
        rows = np.flatnonzero(draws <= self._highest_wanted)
        self._lowest = seen = [*self._lowest, draws[rows]]
        if sum(map(len, seen)) > 5 * self.size // 4:
            ordered = np.sort(np.concatenate(seen))
            distinct = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]  # a cluster may run a part twice
            self._lowest = [distinct[: self.size]]
            if len(distinct) >= self.size:
                self._highest_wanted = int(distinct[self.size - 1])
        return rows[draws[rows] <= self._highest_wanted]
