"""How far the actuals spread around their mean, which is what R² divides by."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers
from costeval.measures.statistics import RSquared
from costeval.scoring.accumulators.base import Accumulator, ScoredPart
from costeval.scoring.accumulators.groups import Levels, segment_codes
from costeval.scoring.levels import BLANK

_WEIGHT, _MEAN, _SQUARES = range(3)
_SAME = 1e-14


@dataclass
class ActualSpread(Accumulator):
    """Each level's weight, mean actual and squares around that mean. Plain sums of squares would lose the digits."""

    segments: dict[str | None, Levels]
    """By segment, with all the rows as the one level of None."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if not any(isinstance(measure, RSquared) for measure in scored.plan.settings.measures.values()):
            return None
        part = scored.part
        coded: dict[str | None, tuple[Integers, pa.Array]] = {None: (np.zeros(len(part), np.int64), pa.array([""]))}
        for name, column_id in scored.plan.segments.items():
            codes, labels = segment_codes(part, column_id)
            named = labels.fill_null(BLANK).dictionary_encode()
            coded[name] = named.indices.to_numpy()[codes], named.dictionary
        return cls(
            {
                name: Levels(labels, _spread(part.actual, part.weight, codes, len(labels)))
                for name, (codes, labels) in coded.items()
            }
        )

    def merge(self, later: Self) -> None:
        for name, levels in later.segments.items():
            own = self.segments[name]
            places = own.make_room(levels.labels)
            weight, mean, squares = own.sums[places].T
            later_weight, later_mean, later_squares = levels.sums.T
            both, apart = weight + later_weight, later_mean - mean
            share = np.where(both > 0, later_weight / both, 0)
            joined = both, mean + apart * share, squares + later_squares + apart * apart * weight * share
            own.sums[places] = np.column_stack(joined)

    def squares(self, by: str | None) -> tuple[pa.Array, Array]:
        """Return a segment's labels, and each level's Σ weight × (actual − mean actual)².

        It is zero where only rounding sets the actuals apart, as it can when they are sums.
        """
        weight, mean, squares = self.segments[by].sums.T
        return self.segments[by].labels, np.where(np.sqrt(squares) > _SAME * np.abs(mean) * np.sqrt(weight), squares, 0)


def _spread(actual: Array, weight: Array, codes: Integers, count: int) -> Array:
    table, anchor, weighted = np.zeros((count, 3)), np.zeros(count), weight > 0
    anchor[codes[weighted]] = actual[weighted]  # measured from one of its own actuals, a constant level spreads by 0
    offsets = actual - anchor[codes]
    table[:, _WEIGHT] = np.bincount(codes, weight, count)
    mean_offset = np.nan_to_num(np.bincount(codes, weight * offsets, count) / table[:, _WEIGHT])
    table[:, _MEAN] = anchor + mean_offset
    table[:, _SQUARES] = np.bincount(codes, weight * (offsets - mean_offset[codes]) ** 2, count)
    return table
