"""The two loops that touch every loss. These are NumPy's; `compiled` has the same two for large inputs."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from costeval.arrays import Array, Integers
from costeval.data.model.plan import Plan
from costeval.measures.rows import broadcast

COMPILED_FROM = 60_000_000
"""The work (rows × models × the measures' steps) from which loading the compiled loops pays for itself."""


def is_worth_compiling(plan: Plan, rows: int) -> bool:
    """Return whether a job of about this many rows is quicker compiled, and Numba is there to do it."""
    steps = sum(measure.steps for measure in plan.settings.measures.values())
    return rows * len(plan.models) * steps >= COMPILED_FROM and find_spec("numba") is not None


class Target(NamedTuple):
    """Where weighted losses are summed by group: model i's go to column `start + i` of each row's group."""

    codes: Integers
    sums: Array
    start: int


class Engine(NamedTuple):
    apply: Callable[..., Array]
    """Works a formula out for every model and row."""
    add_up: Callable[[Array, Array, Array, Sequence[Target]], Array]
    """(losses, gap, weight, targets): adds to the targets, and gives each model's weighted sums, under and over."""


def _add_up(losses: Array, gap: Array, weight: Array, targets: Sequence[Target]) -> Array:
    sides = np.empty((len(gap), 2))
    for model, line in enumerate(np.broadcast_to(losses, gap.shape)):  # a line at a time stays in the cache
        weighted = line * weight
        for codes, sums, start in targets:
            sums[:, start + model] += np.bincount(codes, weighted, len(sums))
        under = weighted * (gap[model] > 0)
        sides[model] = under.sum(), (weighted - under).sum()
    return sides


NUMPY = Engine(broadcast, _add_up)
