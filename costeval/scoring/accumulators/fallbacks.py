"""The rows in which a model's fallback stood in for it, and what they cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costeval.arrays import Array
from costeval.data.model import columns
from costeval.scoring.accumulators.base import Accumulator, ScoredPart


@dataclass
class FallbackSums(Accumulator):
    rows: Array
    totals: Array
    """Both have a figure for each model that has a fallback. Under `sum_by`, a group with any stand-in counts whole."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        part, lines = (
            scored.part,
            {line: model.stand_in for line, model in enumerate(scored.plan.models) if model.stand_in},
        )
        if not lines:
            return None
        stand_ins = np.array([columns.values(part.table, column_id) for column_id in lines.values()])
        losses = np.broadcast_to(scored.losses(scored.job.ranking_layer), part.predicted.shape)[list(lines)]
        return cls(stand_ins.sum(axis=1), np.where(stand_ins > 0, losses, 0) @ part.weight)

    def merge(self, later: Self) -> None:
        self.rows += later.rows
        self.totals += later.totals
