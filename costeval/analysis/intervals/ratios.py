"""Widened intervals of weighted means and ratios of sums, for many series at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from costeval.analysis.intervals.spread import Spread, combined
from costeval.analysis.intervals.uncertainty import FEWEST_UNITS
from costeval.arrays import Array, Integers
from costeval.scoring.accumulators.ratio_powers import RatioPowers


class UnitSums(NamedTuple):
    """The two sides of a ratio, summed by unit, as (series, units). They broadcast against each other.

    A weighted mean has Σ weight × value over Σ weight. Units in which a series has nothing hold zeros.
    """

    numerator: Array
    denominator: Array


@dataclass(frozen=True)
class Intervals:
    """Each series' estimate and interval. All but the estimate are NaN where a series has too few effective units."""

    estimate: Array
    standard_error: Array
    low: Array
    high: Array


def ratio_intervals(
    confidence: float,
    *,
    rows: UnitSums | RatioPowers | None = None,
    clusters: UnitSums | None = None,
    periods: UnitSums | None = None,
) -> Intervals:
    """Return the intervals of Σ numerator / Σ denominator.

    Give independent `rows`, or `clusters`, or `periods` in order, or the last two together.
    """
    with np.errstate(all="ignore"):
        found = []
        if isinstance(rows, RatioPowers):
            found.append(_of_row_powers(rows))
        for units, kind in ((rows, "rows"), (clusters, "clusters"), (periods, "periods")):
            if isinstance(units, UnitSums):
                found.append(_of_units(units, kind))
        estimate, spread = found[0][0], combined([spread for _, _, spread in found])
        enough = np.min([count for _, count, _ in found], axis=0).round(9) >= FEWEST_UNITS
        error = np.where(enough & np.isfinite(spread.variance), np.sqrt(spread.variance), np.nan)
        below, above = spread.reach(confidence)
    return Intervals(estimate, error, estimate - below * error, estimate + above * error)


def mean_intervals(
    values: Array,
    weight: Array,
    confidence: float,
    *,
    clusters: Integers | None = None,
    periods: Integers | None = None,
) -> Intervals:
    """Return the intervals of the weighted means of `values`, which is (series, rows).

    `clusters` labels each row's cluster, and `periods` rises with its time. With neither, the rows are independent.
    """
    weighted = np.atleast_2d(values) * weight

    def summed_by(labels: Integers | None) -> UnitSums | None:
        if labels is None:
            return None
        codes = np.unique(labels, return_inverse=True)[1]
        return UnitSums(np.array([np.bincount(codes, line) for line in weighted]), np.bincount(codes, weight))

    if clusters is None and periods is None:
        return ratio_intervals(confidence, rows=UnitSums(weighted, weight))
    return ratio_intervals(confidence, clusters=summed_by(clusters), periods=summed_by(periods))


def _of_row_powers(rows: RatioPowers) -> tuple[Array, Array, Spread]:
    count = rows.denominator**2 / rows.denominator_squares
    squares, cubes, fourths = (rows.pull_powers(power) for power in (2, 3, 4))
    variance = np.maximum(squares, 0) * count / (count - 1)
    spread = Spread.of_powers(variance, count - 1, cubes / squares**1.5, np.maximum(fourths / squares**2, 0))
    return rows.numerator / rows.denominator, count, spread


def _of_units(units: UnitSums, kind: str) -> tuple[Array, Array, Spread]:
    numerator, denominator = np.broadcast_arrays(np.atleast_2d(units.numerator), units.denominator)
    total = denominator.sum(axis=1, keepdims=True)
    estimate, shares = numerator.sum(axis=1, keepdims=True) / total, denominator / total
    pulls, count = numerator / total - estimate * shares, 1 / (shares**2).sum(axis=1)
    degrees, length = count - 1, pulls.shape[1]
    squares = (pulls**2).sum(axis=1)
    variance = squares * count / (count - 1)
    if kind == "clusters":
        variance = ((pulls / (1 - shares)) ** 2).sum(axis=1) * (1 - 1 / np.count_nonzero(shares, axis=1))
    if kind == "periods":
        terms = round(length ** (1 / 3))
        waves = np.cos(np.pi * np.outer(np.arange(length) + 0.5, np.arange(1, terms + 1)) / length)
        variance, degrees = 2 * ((pulls @ waves) ** 2).mean(axis=1), np.full_like(count, terms)
    skew, concentration = (pulls**3).sum(axis=1) / squares**1.5, (pulls**4).sum(axis=1) / squares**2
    return estimate[:, 0], count, Spread.of_powers(variance, degrees, skew, concentration)
