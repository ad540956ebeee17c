"""How the predictions and the errors are distributed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costeval.scoring.accumulators.base import Accumulator, ScoredPart
from costeval.scoring.accumulators.calibration import CalibrationSums
from costeval.scoring.orders.cells import Cells, Limits, keys_of

_LIMITS = Limits(cells=1 << 18, occupied=4096)
"""Enough for six bits after the leading one, even where the numbers have both signs."""


@dataclass
class ChartCells(Accumulator):
    """What the report's charts need of every row, for each model. It needs no pass of its own."""

    errors: list[Cells]
    """The weight, by signed error."""
    predictions: list[Cells]
    """The weight, rows, weighted actual and weighted prediction, by prediction, unless the results have those."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if not scored.job.excerpts:
            return None
        part, sign = scored.part, scored.plan.settings.sign
        kept = slice(None) if part.weight.min() > 0 else np.flatnonzero(part.weight > 0)
        weight, actual = part.weight[kept], part.actual[kept]
        shared = weight, np.ones(len(weight)) if part.sizes is None else part.sizes[kept], weight * actual
        wants_predictions = scored.plan.actual is not None and scored.sums.get(CalibrationSums) is None
        found = cls([], [])
        for model, line in enumerate(part.predicted):
            predicted = line[kept]
            gap = actual - predicted if part.gap is None else part.gap[model][kept]
            found.errors.append(Cells(None, keys_of(gap if sign > 0 else -gap), (weight,)).within(_LIMITS))
            if wants_predictions:
                found.predictions.append(Cells(None, keys_of(predicted), (*shared, weight * predicted)).within(_LIMITS))
        return found

    def merge(self, later: Self) -> None:
        self.errors = [own.beside(more).within(_LIMITS) for own, more in zip(self.errors, later.errors, strict=True)]
        self.predictions = [
            own.beside(more).within(_LIMITS) for own, more in zip(self.predictions, later.predictions, strict=True)
        ]
