"""How much the differences between models' losses vary from row to row, and how skewed they are."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costeval.arrays import Array
from costeval.measures.series_metrics import SeriesAverage
from costeval.scoring.accumulators.base import Accumulator, ScoredPart, Sums
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.pair_powers import PairPowers, pair_powers
from costeval.scoring.accumulators.weights import WeightSums
from costeval.scoring.job import Job, Layer

MOST_MODELS_FOR_A_LOOP = 24
"""Up to here a compiled loop over the pairs is quicker than matrix products."""


def share_layer(job: Job) -> Layer | None:
    """Return the layer that multiplies each row's weight, if the ranking measure is a mean over series."""
    name = job.ranking_layer.measure
    return Layer(name, is_base=True) if isinstance(job.plan.settings.measures[name], SeriesAverage) else None


def ranking_weight(job: Job, sums: Sums) -> float:
    """Return the total weight of the weighted mean that ranks the models."""
    shares = share_layer(job)
    return float(sums[LossSums].total(shares)[0]) if shares else sums[WeightSums].total


def weighted_deviation(loss: Array, centre: Array, weight: Array) -> Array:
    return (loss - centre) * weight


@dataclass
class Moments(Accumulator):
    """Sums of powers of e = weight × (loss − centre), which each model has for each row.

    Each part is measured from its own mean, so that no digits are lost. The sums that hold the weight are what it
    takes to move the others to another centre.
    """

    centre: Array
    powers: PairPowers
    """The sums of powers of eᵢ − eⱼ, for each pair of models."""
    by_weight: Array
    """Σ weight × e."""
    by_weight_squared: Array
    """Σ weight² × e."""
    weight_squares: float
    weight_cubes: float
    difference_bound: Array | None = None
    """No row's weighted losses differ by more than this, for each pair. Only the compiled loop gives it, for a part."""

    @classmethod
    def of(cls, scored: ScoredPart) -> "Moments | None":
        if not scored.plan.settings.independent:
            return None
        job = scored.job
        losses, weight = scored.losses(job.ranking_layer), scored.part.weight
        if shares := share_layer(job):
            share = scored.losses(shares)
            losses, weight = losses / share, weight * share
        centre = scored.sums[LossSums].total(job.ranking_layer) / (ranking_weight(job, scored.sums) or 1)
        return cls.of_losses(losses, weight, centre, compiled=job.compiled)

    @classmethod
    def of_losses(cls, losses: Array, weight: Array, centre: Array, *, compiled: bool = False) -> "Moments":
        """Return the moments of losses, which are (models, rows), about a centre that is near each model's mean."""
        if not compiled:
            deviations = weighted_deviation(losses, centre[:, None], weight)
        else:
            from costeval.scoring.compiled import moments as compiled_moments  # Numba takes a while to import

            deviations = compiled_moments.deferred(weighted_deviation, losses, centre[:, None], weight)
            if len(centre) <= MOST_MODELS_FOR_A_LOOP:
                found = compiled_moments.moments(deviations, weight)
                bound = np.sqrt(found.most_squares) + np.abs(np.subtract.outer(centre, centre)) * weight.max()
                return cls(centre, *found[:-1], difference_bound=bound)
            deviations = np.asarray(deviations)
        squared = weight * weight
        return cls(
            centre,
            pair_powers(deviations, weight),
            by_weight=np.dot(deviations, weight),
            by_weight_squared=np.dot(deviations, squared),
            weight_squares=float(np.dot(weight, weight)),
            weight_cubes=float(np.dot(squared, weight)),
        )

    def around(self, centre: Array) -> "Moments":
        """Return the same rows' moments about another centre."""
        shift = self.centre - centre
        apart = np.subtract.outer(shift, shift)
        by_weight = np.subtract.outer(self.by_weight, self.by_weight)
        by_weight_squared = np.subtract.outer(self.by_weight_squared, self.by_weight_squared)
        squares, cubes, weighted_squares = self.powers
        powers = PairPowers(
            squares + apart * (2 * by_weight + apart * self.weight_squares),
            cubes + apart * (3 * weighted_squares + apart * (3 * by_weight_squared + apart * self.weight_cubes)),
            weighted_squares + apart * (2 * by_weight_squared + apart * self.weight_cubes),
        )
        return Moments(
            centre,
            powers,
            self.by_weight + shift * self.weight_squares,
            self.by_weight_squared + shift * self.weight_cubes,
            self.weight_squares,
            self.weight_cubes,
        )

    def merge(self, later: Self) -> None:
        both = self.weight_squares + later.weight_squares
        with np.errstate(all="ignore"):  # sums that overflow are reported with the intervals
            centre = self.centre + (later.centre - self.centre) * (later.weight_squares / both if both else 0)
            first, second = self.around(centre), later.around(centre)
            self.powers = PairPowers(*map(np.add, first.powers, second.powers))
            self.by_weight = first.by_weight + second.by_weight
            self.by_weight_squared = first.by_weight_squared + second.by_weight_squared
        self.centre, self.weight_squares, self.weight_cubes = centre, both, self.weight_cubes + later.weight_cubes
        self.difference_bound = None
