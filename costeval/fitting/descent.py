"""Lowering any loss over the coefficients of a linear prediction, for many folds and levels at once.

A row's loss depends on its own prediction alone. So pricing every row a little above and a little below its prediction
gives a smoothed slope and curvature for all the coefficients together, even where the loss has kinks or steps. They
give Newton's direction, and a move along it is taken only if the true loss falls.

Each fold's result depends on its own training rows and on nothing else, to the last bit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from costeval.arrays import Array, Integers, Mask
from costeval.fitting.limits import Limits
from costeval.fitting.objective import Objective
from costeval.fitting.quadratic import lowest_point
from costeval.measures.bounds import Bound

FEW_ROWS = 10
"""Fewer rows than this are not given a shift, nor a model of their own."""
SLICES = 100
_STEP_LENGTHS = np.array([0.4, 1.0, 2.5])
_LEAST_GAIN = 1e-12
"""A move must lower the loss by this share of it, so that rounding alone moves nothing."""


@dataclass(frozen=True)
class Problem:
    """Coefficients are (folds, levels, terms). Figures for each row are (folds, rows), sorted by level."""

    objective: Objective
    terms: Array
    """(terms, rows): the inputs' predictions, and then a line of ones for the shift."""
    training: Mask
    """(folds, rows): the rows that each fold is fitted to."""
    weight: Array
    """(folds, rows), and zero outside the training rows."""
    slices: Integers
    """Each row's slice of the data. Rows that may move together mostly lie in the same one."""
    level_sizes: Integers
    domain: Bound
    limits: Limits
    not_negative: Mask
    """The terms whose coefficients must not fall below zero."""
    can_shift: bool

    @cached_property
    def row_counts(self) -> Array:
        """Return the number of training rows in each fold and level."""
        return self.by_level(self.training.astype(float))

    @cached_property
    def _starts(self) -> Integers:
        return np.cumsum(self.level_sizes) - self.level_sizes

    def by_level(self, values: Array) -> Array:
        return np.add.reduceat(values, self._starts, axis=-1)

    def for_rows(self, values: Array) -> Array:
        """Return a figure for each level as one that broadcasts to the rows."""
        return values if len(self.level_sizes) == 1 else np.repeat(values, self.level_sizes, axis=-1)

    def weighted(self, values: Array) -> Array:
        """Return the values times the training weights. What is undefined outside the training rows counts for zero."""
        found = values * self.weight
        return found if np.isfinite(found.sum()) else np.where(self.training, found, 0.0)

    def total(self, values: Array) -> Array:
        """Return the weighted sums over the training rows of each fold and level, with infinity for undefined ones."""
        sums = self.by_level(values * self.weight)
        if np.isfinite(sums).all():
            return sums
        sums = self.by_level(self.weighted(values))
        return np.where(np.isfinite(sums), sums, np.inf)

    def linear(self, coefficients: Array) -> Array:
        """Return the predictions before they are held within the limits."""
        if len(self.level_sizes) == 1:
            return coefficients[..., 0, :] @ self.terms
        return np.einsum("...tr,tr->...r", self.for_rows(np.swapaxes(coefficients, -1, -2)), self.terms)

    def losses(self, linear: Array) -> Array:
        """Return the losses of predictions, which are first held within the limits, in place."""
        return self.objective.losses(self.limits.apply(linear))

    def cost(self, coefficients: Array) -> Array:
        return self.total(self.losses(self.linear(coefficients)))

    def row_costs(self, coefficients: Array) -> Array:
        return self.weighted(self.losses(self.linear(coefficients)))

    def variance_of_sum(self, costs: Array) -> Array:
        """Return the variance of each fold's sum of these weighted figures, were its slices independent."""
        sums, weights = (
            np.array([np.bincount(self.slices, line, SLICES) for line in each]) for each in (costs, self.weight)
        )
        expected = weights * (sums.sum(axis=1) / weights.sum(axis=1))[:, None]
        return ((sums - expected) ** 2).sum(axis=1)

    def newton_step(self, coefficients: Array, slope: Array, curvature: Array) -> Array:
        """Return the allowed step to the lowest point of a loss that has this slope and curvature in each row."""
        slope, curved = self.weighted(slope), self.weighted(curvature)[:, None] * self.terms
        if len(self.level_sizes) == 1:
            gradient, hessian = (slope @ self.terms.T)[:, None], (curved @ self.terms.T)[:, None]
        else:
            gradient = np.moveaxis(self.by_level(slope[:, None] * self.terms), -1, 1)
            hessian = np.moveaxis(np.array([self.by_level(curved * term) for term in self.terms]), (0, 3), (3, 1))
        return lowest_point(gradient, hessian, np.where(self.not_negative, -coefficients, -np.inf), self._frozen)

    @cached_property
    def _frozen(self) -> Mask:
        """Mark the shifts that must stay as they are. A line through a few points can run anywhere beyond them."""
        frozen = np.zeros((*self.row_counts.shape, len(self.terms)), bool)
        frozen[..., -1] = self.row_counts < FEW_ROWS if self.can_shift else True
        return frozen


class Descent:
    """The best coefficients that have been found so far, and their cost in each fold and level."""

    def __init__(self, problem: Problem, coefficients: Array, cost: Array | None = None) -> None:
        self.problem, self.coefficients = problem, coefficients
        self.cost = problem.cost(coefficients) if cost is None else cost
        self._stride = np.ones_like(self.cost)
        """How far, in Newton's steps, the next move is expected to go."""

    def offer(self, candidates: Array, costs: Array) -> Mask:
        """Take the cheapest candidate wherever it is cheaper, and return where that was. The first axis lists them."""
        best = costs.argmin(axis=0)
        folds, levels = np.indices(best.shape, sparse=True)
        lowest = costs[best, folds, levels]
        better = lowest + _LEAST_GAIN * np.abs(lowest) < self.cost
        chosen = np.broadcast_to(candidates, (len(costs), *self.coefficients.shape))[best, folds, levels]
        self.coefficients = np.where(better[..., None], chosen, self.coefficients)
        self.cost = np.where(better, lowest, self.cost)
        return better

    def advance(self, smoothing: float, lengths: Array | None = None) -> None:
        """Make one move. `smoothing` is how far above and below the rows are priced, as a share of a usual miss."""
        problem, start = self.problem, self.coefficients
        linear = problem.linear(start)
        step = problem.newton_step(start, *self._slope_and_curvature(linear, smoothing))
        room = np.where(problem.not_negative & (step < 0), start / -step, np.inf).min(axis=-1)
        tried = _STEP_LENGTHS[:, None, None] * self._stride if lengths is None else lengths[:, None, None]
        lengths = np.minimum(tried, np.maximum(room, 1))
        costs = problem.total(problem.losses(linear + problem.for_rows(lengths) * problem.linear(step)))
        candidates = start + lengths[..., None] * step
        moved = self.offer(np.where(problem.not_negative & (candidates < 1e-12 * start), 0.0, candidates), costs)
        taken = np.take_along_axis(tried * np.ones_like(costs), costs.argmin(axis=0)[None], axis=0)[0]
        self._stride = np.where(moved, np.sqrt(self._stride * taken), np.minimum(self._stride, 1) * 0.4)

    def _slope_and_curvature(self, linear: Array, smoothing: float) -> tuple[Array, Array]:
        problem = self.problem
        predicted = problem.limits.apply(linear.copy())
        miss = np.abs(problem.objective.actual - predicted)
        reach = smoothing * self._usual_miss(predicted, miss)
        below, here, above = problem.losses(linear + np.array([-1.0, 0.0, 1.0])[:, None, None] * reach)
        slope = (above - below) / (2 * reach)
        # The second term keeps the step finite where no kink of the loss is in reach.
        return slope, np.abs(above + below - 2 * here) / reach**2 + 0.25 * np.abs(slope) / (miss + reach)

    def _usual_miss(self, predicted: Array, miss: Array) -> Array:
        """Return the size of miss to expect in each row, which grows with the prediction and ignores outliers."""
        problem, domain = self.problem, self.problem.domain
        count = np.maximum(problem.row_counts, 1)

        def mean(values: Array) -> Array:
            return problem.for_rows(problem.by_level(values * problem.training) / count)

        size = np.abs(predicted)
        typical = mean(size)
        size += np.where(typical > 0, 0.1 * typical, 1.0)
        usual = size * np.maximum(mean(np.sqrt(miss / size)) ** 2, 1e-12)
        if np.isfinite(domain.low) and not domain.closed:
            usual = np.minimum(usual, (predicted - domain.low) / 2)
        if np.isfinite(domain.high) and not domain.closed:
            usual = np.minimum(usual, (domain.high - predicted) / 2)
        return usual
