"""For each quantile of each model: how often the actual lies below it, and what acting on it would cost."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from costeval.arrays import Array, matrix
from costeval.data import tolerance_of
from costeval.data.model import columns
from costeval.data.model.plan import ModelColumns
from costeval.measures.quantile_metrics import QuantileMetric
from costeval.measures.quantiles import Quantiles, quantile_at
from costeval.scoring.accumulators.base import Accumulator, ScoredPart


@dataclass
class QuantileSums(Accumulator):
    """Each field has an entry for each model that has quantiles, by its name."""

    below: dict[str, Array]
    """The weight at or below each level."""
    totals: dict[str, Array]
    """The ranking measure's weighted loss at each level and, last, at the level that the rates imply; or else NaN."""
    crossed: Counter[str]

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if not scored.rows.quantiles:
            return None
        found, part = cls({}, {}, Counter()), scored.part
        for model, quantiles in zip(scored.plan.models, scored.rows.quantiles, strict=True):
            if lines := list(quantiles.by_level.values()):
                below = (quantiles.is_at_or_below(part.actual, level) for level in quantiles.by_level)
                found.below[model.name] = np.array([part.weight @ rows for rows in below])
                found.totals[model.name] = _totals(scored, model, quantiles)
                crossed = reduce(np.logical_or, map(np.greater, lines, lines[1:]), np.zeros(len(part), bool))
                found.crossed[model.name] = int(crossed.sum())
        return found

    def merge(self, later: Self) -> None:
        for name in self.below:
            self.below[name] += later.below[name]
            self.totals[name] += later.totals[name]
        self.crossed.update(later.crossed)


def _totals(scored: ScoredPart, model: ModelColumns, quantiles: Quantiles) -> Array:
    plan, part = scored.plan, scored.part
    name, lines = plan.settings.ranked_by, list(quantiles.by_level.values())
    totals = np.full(len(lines) + 1, np.nan)
    if name not in plan.settings.costs and isinstance(plan.settings.metric(name), QuantileMetric):
        return totals
    if plan.implied_level:
        lines.append(quantile_at(quantiles.by_level, columns.work_out(plan.implied_level, part.table)))
    measure, predicted = plan.settings.measures[name], np.stack(lines, out=matrix(len(lines), len(part)))
    tolerance = (
        tolerance_of(plan, model._replace(holds="prediction"), predicted, predicted, part.actual)
        if plan.tracks_rounding
        else None
    )
    rows = replace(scored.rows, predicted=predicted, known_gap=None, known_tolerance=tolerance)
    totals[: len(lines)] = scored.job.engine.add_up(measure.losses(rows), rows.gap, part.weight, []).sum(axis=1)
    for constraint in measure.constraints(rows):
        holds = np.broadcast_to(constraint.bound.holds(constraint.tested), predicted.shape).all(axis=1)
        totals[: len(lines)][~holds] = np.nan
    return totals
