"""Sums of powers of the difference between every two lines of a matrix, from matrix products."""

from typing import NamedTuple

import numpy as np

from costeval.arrays import Array

_CACHED_CELLS = 1 << 15
_FEWEST_COLUMNS = 2048


class PairPowers(NamedTuple):
    """Sums over the columns, as (lines, lines), where d is one line less another."""

    squares: Array
    """Σ d²."""
    cubes: Array
    """Σ d³."""
    weighted_squares: Array
    """Σ weight × d²."""


def pair_powers(lines: Array, weight: Array | None = None) -> PairPowers:
    """Return the sums for every two lines. Without a weight, every column counts once.

    Matrix products give them all, but for two lines that nearly coincide they leave only rounding. Those are done
    again, as differences from one of them.
    """
    powers, sizes = _expanded(lines, weight)
    pending = powers[0] < 1e-5 * sizes
    np.fill_diagonal(pending, False)
    while pending.any():
        anchor = int(pending.any(axis=1).argmax())
        members = np.r_[anchor, np.flatnonzero(pending[anchor])]
        found, sizes = _expanded(lines[members] - lines[anchor], weight)
        first, second = np.nonzero(pending[np.ix_(members, members)] & ~(found[0] < 1e-5 * sizes))
        powers[:, members[first], members[second]] = found[:, first, second]
        pending[members[first], members[second]] = False
    return PairPowers(*powers)


def _expanded(lines: Array, weight: Array | None) -> tuple[Array, Array]:
    """Return the three sums by the binomial expansion, and the size of the terms that cancel in the first."""
    is_even = weight is None or weight.min() == weight.max()
    plain, squared, weighted = np.zeros((3, len(lines), len(lines)))
    step = max(_CACHED_CELLS // len(lines), _FEWEST_COLUMNS)
    for start in range(0, lines.shape[1], step):
        block = np.ascontiguousarray(lines[:, start : start + step])
        plain += np.dot(block, block.T)  # with so small a result, @ would hold Python's lock
        squared += np.dot(block * block, block.T)
        if weight is not None and not is_even:
            rooted = block * np.sqrt(weight[start : start + step])
            weighted += np.dot(rooted, rooted.T)
    sizes = np.add.outer(plain.diagonal(), plain.diagonal())
    squares = sizes - 2 * plain
    cubes = np.subtract.outer(squared.diagonal(), squared.diagonal()) - 3 * (squared - squared.T)
    if is_even:
        weighted = squares if weight is None else squares * weight[0]
    else:
        weighted = np.add.outer(weighted.diagonal(), weighted.diagonal()) - 2 * weighted
    return np.array([squares, cubes, weighted]), sizes
