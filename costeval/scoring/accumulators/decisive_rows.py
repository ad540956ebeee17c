"""The few rows on which the models' losses differ most, since they alone may decide the ranking."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costeval.arrays import Array, Numbers
from costeval.scoring.accumulators.base import Accumulator, ScoredPart
from costeval.scoring.accumulators.moments import Moments
from costeval.scoring.accumulators.pair_powers import pair_squares

MOST_DECISIVE = 5
"""The most rows that count as few."""
STANDS_OUT = 0.05
"""A row can be decisive only if its squared difference is at least this share of all the smaller ones together."""

_NEGLIGIBLE = STANDS_OUT / (1 + MOST_DECISIVE * STANDS_OUT)
"""A part in which no row reaches this share of the part's own squares cannot hold a row that stands out."""
_MOST_FIGURES_COMPARED = 1 << 20


def weighted_loss(loss: Numbers, weight: Numbers) -> Numbers:
    return loss * weight


@dataclass
class DecisiveRows(Accumulator):
    """With d the difference between two models' weighted losses on a row, under the ranking measure."""

    squares: Array
    """Σ d² over all rows, for each pair of models."""
    losses: Array
    """The weighted losses, as (models, rows), of the rows on which some model falls furthest behind the row's best."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if len(scored.plan.models) < 2:
            return None
        moments = scored.sums.get(Moments)
        if moments and moments.difference_bound is not None:  # often this spares a pass over the losses
            squares = np.maximum(moments.around(np.zeros_like(moments.centre)).powers.squares, 0)
            if (moments.difference_bound**2 <= _NEGLIGIBLE * squares).all():
                return cls(squares, np.empty((len(squares), 0)))
        losses = scored.losses(scored.job.ranking_layer)
        weighted = np.asarray(scored.job.engine.apply(weighted_loss, losses, scored.part.weight))
        weighted = np.broadcast_to(weighted, scored.part.predicted.shape)
        squares = pair_squares(weighted)
        return cls(squares, _furthest_behind(weighted) if _may_stand_out(weighted, squares) else weighted[:, :0].copy())

    def merge(self, later: Self) -> None:
        self.squares = self.squares + later.squares
        self.losses = _furthest_behind(np.hstack([self.losses, later.losses]))


def _may_stand_out(losses: Array, squares: Array) -> bool:
    """Return False only if no row holds more than a negligible share of any pair's squares."""
    limits = np.sqrt(_NEGLIGIBLE * np.where(squares > 0, squares, np.inf))
    wide = np.flatnonzero(losses.max(axis=0) - losses.min(axis=0) >= limits.min())
    if len(wide) * limits.size > _MOST_FIGURES_COMPARED:
        return True
    suspects = losses[:, wide]
    return bool((suspects[:, None] - suspects[None] >= limits[..., None]).any())


def _furthest_behind(losses: Array) -> Array:
    """Return the rows that are, for some model, among those on which it is furthest behind the row's best."""
    count = min(max(2048 // len(losses), MOST_DECISIVE), 64)
    if losses.shape[1] <= count:
        return np.array(losses)
    best = losses.min(axis=0)
    rows = [np.argpartition(best - line, count)[:count] for line in losses]
    return losses[:, np.unique(rows)]
