"""Sums of powers of the difference between every two lines of a matrix, from matrix products."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from costeval.arrays import Array, Mask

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


class _Expansion(NamedTuple):
    """Sums for every two lines by the binomial expansion, with Σ d² first, and each line's own sum of squares."""

    sums: Array
    own_squares: Array

    def is_lost(self) -> Mask:
        """Return the pairs whose terms cancel so nearly that few digits are left."""
        return self.sums[0] < 1e-5 * np.add.outer(self.own_squares, self.own_squares)


def pair_squares(lines: Array) -> Array:
    """Return Σ d² for every two lines."""
    return _without_cancellation(_expanded_squares, lines)[0]


def pair_powers(lines: Array, weight: Array | None = None) -> PairPowers:
    """Return the sums for every two lines. Without a weight, every column counts once."""
    return PairPowers(*_without_cancellation(partial(_expanded_powers, weight=weight), lines))


def _without_cancellation(expand: Callable[[Array], _Expansion], lines: Array) -> Array:
    """Return an expansion's sums, with all their digits.

    For two lines that nearly coincide, matrix products leave only rounding. Those are done again, as differences from
    one of them.
    """
    found = expand(lines)
    sums, pending = found.sums, found.is_lost()
    np.fill_diagonal(pending, False)
    while pending.any():
        anchor = int(pending.any(axis=1).argmax())
        members = np.r_[anchor, np.flatnonzero(pending[anchor])]
        found = expand(lines[members] - lines[anchor])
        first, second = np.nonzero(pending[np.ix_(members, members)] & ~found.is_lost())
        sums[:, members[first], members[second]] = found.sums[:, first, second]
        pending[members[first], members[second]] = False
    return sums


def _products(lines: Array) -> Array:
    return np.dot(lines, lines.T)  # with so small a result, @ would hold Python's lock


def _squares_from(products: Array) -> Array:
    return np.add.outer(products.diagonal(), products.diagonal()) - 2 * products


def _expanded_squares(lines: Array) -> _Expansion:
    products = _products(lines)
    return _Expansion(_squares_from(products)[None], products.diagonal())


def _expanded_powers(lines: Array, weight: Array | None) -> _Expansion:
    uneven = weight if weight is not None and weight.min() < weight.max() else None
    plain, squared, weighted = np.zeros((3, len(lines), len(lines)))
    step = max(_CACHED_CELLS // len(lines), _FEWEST_COLUMNS)
    for start in range(0, lines.shape[1], step):
        block = np.ascontiguousarray(lines[:, start : start + step])
        plain += _products(block)
        squared += np.dot(block * block, block.T)
        if uneven is not None:
            weighted += _products(block * np.sqrt(uneven[start : start + step]))
    if uneven is None:
        weighted = plain if weight is None else plain * weight[0]
    cubes = np.subtract.outer(squared.diagonal(), squared.diagonal()) - 3 * (squared - squared.T)
    return _Expansion(np.array([_squares_from(plain), cubes, _squares_from(weighted)]), plain.diagonal())
