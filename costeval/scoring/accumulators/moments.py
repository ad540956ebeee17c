"""How much the differences between models' losses vary from row to row."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from costeval.arrays import Array
from costeval.scoring.accumulators.base import Accumulator, ScoredPart
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.weights import WeightSums


def pair_squares(lines: Array) -> Array:
    """The sum of (a − b)² for every two lines.

    One matrix product gives them all, but for two lines that nearly coincide it leaves only rounding. Those are
    done again, as differences from one of them.
    """
    squares = np.zeros((len(lines), len(lines)))
    pending = ~np.eye(len(lines), dtype=bool)
    members, measured = np.arange(len(lines)), lines
    while pending.any():
        gram = np.dot(measured, measured.T)  # with so small a result, @ would hold Python's lock
        sizes = np.add.outer(gram.diagonal(), gram.diagonal())
        found = sizes - 2 * gram
        block = np.ix_(members, members)
        sound = pending[block] & ~(found < 1e-5 * sizes)
        squares[block] = np.where(sound, found, squares[block])
        pending[block] &= ~sound
        anchor = int(pending.any(axis=1).argmax())
        members = np.r_[anchor, np.flatnonzero(pending[anchor])]
        measured = lines[members] - lines[anchor] if len(members) > 1 else measured
    return squares


def weighted_spread(loss: Any, centre: Any, weight: Any) -> Any:
    return (loss - centre) * weight


@dataclass
class Moments(Accumulator):
    """With e = weight × (loss − centre) for each model and row."""

    centre: Array
    squares: Array
    """Σ (eᵢ − eⱼ)² for each pair of models."""
    lean: Array
    """Σ weight × e."""
    weight_squares: float

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if not scored.plan.settings.independent:
            return None
        layer, weight = scored.job.ranking_layer, scored.part.weight
        centre = scored.sums[LossSums].total(layer) / (scored.sums[WeightSums].total or 1)
        spread = np.asarray(scored.job.engine.apply(weighted_spread, scored.losses(layer), centre[:, None], weight))
        return cls(centre, pair_squares(spread), np.dot(spread, weight), float(np.dot(weight, weight)))

    def around(self, centre: Array) -> "Moments":
        shift = self.centre - centre
        apart, lean = np.subtract.outer(shift, shift), np.subtract.outer(self.lean, self.lean)
        squares = self.squares + apart * (2 * lean + apart * self.weight_squares)
        return Moments(centre, squares, self.lean + shift * self.weight_squares, self.weight_squares)

    def merge(self, later: Self) -> None:
        both = self.weight_squares + later.weight_squares
        centre = self.centre + (later.centre - self.centre) * (later.weight_squares / both if both else 0)
        a, b = self.around(centre), later.around(centre)
        self.centre, self.squares, self.lean, self.weight_squares = centre, a.squares + b.squares, a.lean + b.lean, both
