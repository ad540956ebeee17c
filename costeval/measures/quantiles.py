"""A model's quantiles, and reading between their levels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from costeval.arrays import Array, Mask, Numbers

LEVEL_DIGITS = 6
"""Levels are rounded to this many decimals, so that 0.15000000000000002 is the level 0.15."""


class Quantiles(NamedTuple):
    """One model's quantiles for some rows."""

    by_level: Mapping[float, Array]
    """In rising order of level."""
    rounding: float = 0.0
    """How far, relatively, a quantile may lie from an actual that was typed as the same number."""

    def is_at_or_below(self, actual: Array, level: float) -> Mask:
        return actual <= self.by_level[level] + self._tolerance(actual)

    def is_at_or_above(self, actual: Array, level: float) -> Mask:
        return actual >= self.by_level[level] - self._tolerance(actual)

    def _tolerance(self, actual: Array) -> Numbers:
        return self.rounding * np.abs(actual) if self.rounding else 0.0


def quantile_at(by_level: Mapping[float, Array], levels: Array) -> Array:
    """Return each row's quantile at its level, read on straight lines between the levels and held at the outermost."""
    if not len(levels):
        return np.empty(0)
    is_missing = np.isnan(levels)
    places = np.interp(np.where(is_missing, 0, levels), list(by_level), np.arange(len(by_level)))
    below = np.floor(places.round(9)).astype(np.intp)
    shares = np.where(np.abs(places - below) < 1e-9, 0, places - below)
    lowest = int(below.min())  # only the levels in use are gathered, which for constant rates is two
    lines = np.array(list(by_level.values())[lowest : int(below.max()) + 2])
    rows = np.arange(len(levels))
    low, high = lines[below - lowest, rows], lines[np.minimum(below - lowest + 1, len(lines) - 1), rows]
    return np.where(is_missing, np.nan, np.where(shares == 0, low, low + shares * (high - low)))
