"""The segment levels of the rows that `missing: drop` left out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costeval.arrays import Array, Integers
from costeval.data.model import columns
from costeval.data.model.part import Part
from costeval.scoring.accumulators import groups
from costeval.scoring.accumulators.base import Accumulator, ScoredPart
from costeval.scoring.accumulators.groups import Levels


@dataclass
class DroppedLevels(Accumulator):
    """Unlike the other accumulators, it is kept for a part that has no rows left to score too."""

    segments: dict[str, Levels]
    """For each level: the dropped rows, followed by how many of them each model has no prediction for."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        plan, table = scored.plan, scored.part.excluded.get("missing")
        if table is None or not len(table) or not plan.segments:
            return None
        nothing = np.zeros(len(table))
        dropped = Part(table, nothing, nothing, nothing[None])
        lacking = [np.isnan(columns.values(table, model.point)) for model in plan.models]
        for late in plan.late_models:  # it has no prediction for any dropped row, but is never why one was dropped
            lacking[late.line] = np.zeros(len(table), bool)

        def summed(codes: Integers) -> Array:
            return np.column_stack([np.bincount(codes, line) for line in (dropped.sizes, *lacking)]).astype(float)

        coded = {name: groups.segment_codes(dropped, column_id) for name, column_id in plan.segments.items()}
        return cls({name: Levels(labels, summed(codes)) for name, (codes, labels) in coded.items()})

    def merge(self, later: Self) -> None:
        for name, levels in later.segments.items():
            self.segments[name].add(levels)
