"""The rows' moments in one compiled loop, which works out a few rows' losses and goes over every pair of models.

The losses never leave the processor's first cache, and each difference is taken before its powers are, so models that
nearly coincide need no second look.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from costeval.arrays import Array, matrix
from costeval.scoring.accumulators.pair_powers import PairPowers
from costeval.scoring.compiled.deferred import Expression, frozen
from costeval.scoring.compiled.formulas import OPTIONS, Loop, Values, loop_around, value_at
from costeval.scoring.compiled.loops import COMPILED

_CHUNK = 256
_SUMMING = {"fastmath": {"reassoc", "nsz", "contract"}, **OPTIONS}

deferred = COMPILED.apply


class MomentSums(NamedTuple):
    """The sums that `Moments` keeps, and the most that one chunk of rows adds to each pair's squares."""

    powers: PairPowers
    by_weight: Array
    by_weight_squared: Array
    weight_squares: float
    weight_cubes: float
    most_squares: Array


def moments(deviations: Array, weight: Array) -> MomentSums:
    """Return the sums of the deviations, which are a formula for (models, rows) that has not been worked out."""
    models = len(deviations)
    expression = Expression([deviations], deviations.shape)
    pairs, lines = np.zeros((4, models, models)), np.zeros((2, models + 1))
    loop_around(expression.text, _moments)(expression.values, frozen(weight), matrix(models + 1, _CHUNK), pairs, lines)
    squares, cubes, weighted, most = pairs
    powers = PairPowers(squares + squares.T, cubes - cubes.T, weighted + weighted.T)
    weight_squares, weight_cubes = lines[:, models].tolist()
    return MomentSums(powers, lines[0, :models], lines[1, :models], weight_squares, weight_cubes, most + most.T)


@register_jitable(**_SUMMING)
def _sum_line(work: Array, line: int, size: int, lines: Array) -> None:
    weight_line = len(work) - 1
    by_weight = by_weight_squared = 0.0
    for index in range(size):
        weighted = work[line, index] * work[weight_line, index]
        by_weight += weighted
        by_weight_squared += weighted * work[weight_line, index]
    lines[0, line] += by_weight
    lines[1, line] += by_weight_squared


@register_jitable(**_SUMMING)
def _sum_pair(work: Array, first: int, second: int, size: int, pairs: Array) -> None:
    weight_line = len(work) - 1
    squares = cubes = weighted_squares = 0.0
    for index in range(size):
        difference = work[first, index] - work[second, index]
        square = difference * difference
        squares += square
        cubes += square * difference
        weighted_squares += square * work[weight_line, index]
    pairs[0, first, second] += squares
    pairs[1, first, second] += cubes
    pairs[2, first, second] += weighted_squares
    pairs[3, first, second] = max(pairs[3, first, second], squares)


def _moments(text: str) -> Loop:
    def loop(values: Values, weight: Array, work: Array, pairs: Array, lines: Array) -> None:
        models = len(work) - 1  # the last line holds the weight
        for low in range(0, len(weight), work.shape[1]):
            size = min(work.shape[1], len(weight) - low)
            for index in range(size):
                work[models, index] = weight[np.uint64(low + index)]
            _sum_line(work, models, size, lines)
            for model in range(models):
                for index in range(size):
                    work[model, index] = value_at(text, values, np.uint64(model), np.uint64(low + index))
                _sum_line(work, model, size, lines)
                for other in range(model):
                    _sum_pair(work, other, model, size, pairs)

    return loop
