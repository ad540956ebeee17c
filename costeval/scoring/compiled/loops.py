"""The compiled loop that sums a measure's losses, overall and by group."""

from collections.abc import Sequence

import numpy as np
from numba.extending import register_jitable

from costeval.arrays import Array, Integers, matrix
from costeval.scoring.compiled.deferred import Deferred, Expression, frozen
from costeval.scoring.compiled.formulas import OPTIONS, Loop, Values, loop_around, value_at
from costeval.scoring.engine import Engine, Target

_LINES, _CHUNK = 4, 512


@register_jitable(fastmath={"reassoc", "nsz"}, **OPTIONS)
def _sum_sides(work: Array, line: int, size: int, sides: Array, model: int) -> None:
    under = over = 0.0
    for index in range(size):
        under += work[line, index] * work[_LINES, index]
        over += work[line, index] * (1 - work[_LINES, index])
    sides[model, 0] += under
    sides[model, 1] += over


@register_jitable(**OPTIONS)
def _sum_groups(work: Array, lines: int, low: int, size: int, codes: Integers, sums: Array, start: int) -> None:
    for index in range(size):
        group = np.uint64(codes[np.uint64(low + index)])
        for line in range(_LINES):  # several models at once, so that no addition waits for the one before
            if line < lines:
                sums[group, np.uint64(start + line)] += work[line, index]


def _sum(text: str) -> Loop:
    def loop(values: Values, weight: Array, work: Array, sides: Array, targets: Sequence[Target], count: int) -> None:
        for low in range(0, len(weight), _CHUNK):
            size = min(_CHUNK, len(weight) - low)
            for first in range(0, len(sides), _LINES):
                lines = min(_LINES, len(sides) - first)
                for line in range(lines):
                    for index in range(size):
                        row = np.uint64(low + index)
                        loss, gap = value_at(text, values, np.uint64(first + line), row)
                        work[line, index] = loss * weight[row]
                        work[_LINES, index] = gap > 0
                    _sum_sides(work, line, size, sides, first + line)
                for target in range(count):
                    codes, sums, start = targets[target]
                    _sum_groups(work, lines, low, size, codes, sums, start + first)

    return loop


def _add_up(losses: Array, gap: Array, weight: Array, targets: Sequence[Target]) -> Array:
    expression = Expression([losses, gap], gap.shape)
    sides = np.zeros((len(gap), 2))
    given = tuple(map(tuple, targets)) or ((np.empty(0, np.int64), sides, 0),)
    loop_around(expression.text, _sum)(
        expression.values, frozen(weight), matrix(_LINES + 1, _CHUNK), sides, given, len(targets)
    )
    return sides


COMPILED = Engine(Deferred, _add_up)  # type: ignore[arg-type]
