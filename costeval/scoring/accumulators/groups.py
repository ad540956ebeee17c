"""Sums by segment level, period or cluster, that merge from part to part."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Hashes, Integers, Mask
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.keys import hashes, levels_of
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.expressions.calendar import DAY, HOUR, SECOND
from costeval.expressions.spelling import as_text

MOST_UNITS = 1 << 16
UnitKind = Literal["time", "cluster"]
Ids = np.ndarray
"""The times of periods, or the hashes of clusters."""
Grain = Callable[..., Ids]
"""Takes ids and a step, and makes the ids coarser. At step 0 they are as given and no step parts any."""


def summed_by(codes: Integers, values: Array | None, count: int = 0) -> Array:
    """Return the sum of the values for each code, or the number of rows if there are no values."""
    return np.bincount(codes, values, count).astype(float, copy=False)


@dataclass
class Levels:
    """Sums for the levels of a segment, in the order in which they were first met."""

    labels: pa.Array
    sums: Array
    """A row for each label."""

    def add(self, later: "Levels") -> None:
        if later.labels.equals(self.labels):
            self.sums += later.sums
        else:
            places = self.make_room(later.labels)
            self.sums[places] += later.sums

    def make_room(self, labels: pa.Array) -> Integers:
        """Return the row of each of these labels, after adding rows of zeros for those that are new."""
        found = pc.index_in(labels, self.labels).fill_null(-1).to_numpy()
        if (new := found < 0).any():
            found = np.where(new, len(self.labels) + np.cumsum(new) - 1, found)
            self.labels = pa.concat_arrays([self.labels, labels.filter(new)])
            self.sums = np.concatenate([self.sums, np.zeros((new.sum(), self.sums.shape[1]))])
        return found


def pool_clusters(ids: Hashes, step: int) -> Hashes:
    """Keep only the hashes' leading bits. Clusters that are put together at random are still independent."""
    if not step:
        return ids
    dropped = np.uint64(48 + 2 * (step - 1))
    return ids >> dropped << dropped


def widen_dates(times: Array, step: int) -> Array:
    widths = (0, SECOND, 60 * SECOND, 600 * SECOND, HOUR, DAY)
    width = widths[step] if step < len(widths) else DAY * 2 ** (step - len(widths) + 1)
    return np.floor(times / width) * width if step else times


def widen_numbers(times: Array, step: int) -> Array:
    width = 4.0 ** (step - 16)
    return np.floor(times / width) * width if step else times


@dataclass
class Units:
    """Periods or clusters. When there are more than `most`, they are put together in a way that no order affects."""

    ids: Ids
    """The units' ids, in rising order."""
    sums: Array
    grain: Grain
    most: int
    step: int = 0

    @classmethod
    def of(cls, ids: Ids, width: int, grain: Grain, most: int) -> tuple["Units", Integers]:
        """Return empty sums for these rows' units, and each row's unit."""
        codes, distinct = pd.factorize(ids)
        order = np.argsort(distinct)
        units = cls(distinct[order], np.empty(0), grain, most)
        starts = units._coarsen(0)
        rank = np.empty(len(order), np.int64)
        rank[order] = np.cumsum(starts) - 1
        units.sums = np.zeros((len(units.ids), width))
        return units, rank[codes]

    def _coarsen(self, step: int) -> Mask:
        """Go to this step, or further if need be, and return which of the old ids start a new one."""
        while True:
            ids = self.grain(self.ids, step)
            starts = np.r_[True, ids[1:] != ids[:-1]]
            if np.count_nonzero(starts) <= self.most:
                self.ids, self.step = ids[starts], step
                return starts
            step += 1

    def _regroup(self, step: int) -> None:
        starts = self._coarsen(step)
        if not starts.all():
            self.sums = np.add.reduceat(self.sums, np.flatnonzero(starts))

    def add(self, later: "Units") -> None:
        if later.step < self.step:
            later._regroup(self.step)
        found = np.searchsorted(self.ids, later.ids)
        if later.step == self.step and (self.ids.take(found, mode="clip") == later.ids).all():
            self.sums[found] += later.sums
            return
        ids = np.concatenate([self.ids, later.ids])
        order = np.argsort(ids, kind="stable")
        self.ids, self.sums = ids[order], np.concatenate([self.sums, later.sums]).take(order, axis=0)
        self._regroup(later.step)


def segment_codes(part: Part, column_id: ColumnId) -> tuple[Integers, pa.Array]:
    """Return each row's code, and the labels of the levels that the part has."""
    codes, levels = levels_of(columns.values(part.table, column_id))
    codes = codes.astype(np.int64)
    if not (used := np.bincount(codes, minlength=len(levels)) > 0).all():
        codes, levels = (np.cumsum(used) - 1)[codes], levels.filter(used)
    return codes, as_text(levels)


def units_of(plan: Plan, part: Part, width: int, most: int | None = None) -> dict[UnitKind, tuple[Units, Integers]]:
    """Return empty sums of this width for the part's periods and for its clusters, with each row's code."""
    if most is None:
        most = MOST_UNITS if len(plan.models) <= 128 else MOST_UNITS // 16
    found: dict[UnitKind, tuple[Units, Integers]] = {}
    if plan.time:
        grain = widen_dates if plan.time.kind == "date" else widen_numbers
        found["time"] = Units.of(columns.values(part.table, plan.time), width, grain, most)
    if plan.cluster:
        found["cluster"] = Units.of(hashes(part.table, [plan.cluster]), width, pool_clusters, most)
    return found
