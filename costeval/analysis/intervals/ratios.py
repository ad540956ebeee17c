"""Widened intervals of weighted means and ratios of sums, for many series at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from costeval.analysis.intervals import estimators
from costeval.analysis.intervals.contrasts import EachLine
from costeval.analysis.intervals.spread import Spread, combined
from costeval.arrays import Array, Hashes, Integers
from costeval.scoring.accumulators.ratio_powers import RatioPowers


class UnitSums(NamedTuple):
    """The two sides of a ratio, summed by unit, as (series, units). They broadcast against each other.

    A weighted mean has Σ weight × value over Σ weight. Units in which a series has nothing hold zeros.
    """

    numerator: Array
    denominator: Array


class _Ratios(NamedTuple):
    """Each series' ratio, with its effective number of units and its spread under one view of the rows."""

    estimate: Array
    units: Array
    spread: Spread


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
        views = []
        if rows is not None:
            views.append(_by_row_powers(rows) if isinstance(rows, RatioPowers) else _by_row(rows))
        if periods is not None:
            views.append(_by_period(periods))
        if clusters is not None:
            views.append(_by_cluster(clusters))
        estimate, spread = views[0].estimate, combined([view.spread for view in views])
        below, above = spread.margins(confidence)
        has_enough = np.all([view.units >= estimators.FEWEST_UNITS for view in views], axis=0)
        figures = [np.sqrt(spread.variance), estimate - below, estimate + above]
        error, low, high = np.where(has_enough & np.isfinite(below + above), figures, np.nan)
    return Intervals(estimate, error, low, high)


def mean_intervals(
    values: Array,
    weight: Array,
    confidence: float,
    *,
    clusters: Integers | Hashes | None = None,
    periods: Integers | None = None,
) -> Intervals:
    """Return the intervals of the weighted means of `values`, which is (series, rows).

    `clusters` labels each row's cluster, and `periods` rises with its time. With neither, the rows are independent.
    """
    weighted = np.atleast_2d(values) * weight

    def summed_by(labels: Integers | Hashes | None) -> UnitSums | None:
        if labels is None:
            return None
        codes = np.unique(labels, return_inverse=True)[1]
        sums = np.array([np.bincount(codes, line) for line in (weight, *weighted)], dtype=float)
        sums = sums[:, sums[0] > 0]
        return UnitSums(sums[1:], sums[0])

    if clusters is None and periods is None:
        return ratio_intervals(confidence, rows=UnitSums(weighted, weight))
    return ratio_intervals(confidence, clusters=summed_by(clusters), periods=summed_by(periods))


def _ratios_shares_and_pulls(units: UnitSums) -> tuple[Array, Array, Array]:
    numerator, denominator = np.broadcast_arrays(np.atleast_2d(units.numerator), units.denominator)
    total = denominator.sum(axis=1, keepdims=True)
    ratios, shares = numerator.sum(axis=1, keepdims=True) / total, denominator / total
    return ratios[:, 0], shares, numerator / total - ratios * shares


def _by_row_powers(rows: RatioPowers) -> _Ratios:
    count = estimators.effective_count(rows.denominator, rows.denominator_squares)
    spread = estimators.of_rows(np.maximum(rows.pull_powers(2), 0), rows.pull_powers(3), count)
    return _Ratios(rows.numerator / rows.denominator, count, spread)


def _by_row(rows: UnitSums) -> _Ratios:
    ratios, shares, pulls = _ratios_shares_and_pulls(rows)
    count = estimators.effective_units(shares)
    return _Ratios(ratios, count, estimators.of_rows(*EachLine().powers(pulls), count))


def _by_cluster(clusters: UnitSums) -> _Ratios:
    ratios, shares, pulls = _ratios_shares_and_pulls(clusters)
    return _Ratios(ratios, estimators.effective_units(shares), estimators.of_clusters(shares, pulls, EachLine()))


def _by_period(periods: UnitSums) -> _Ratios:
    ratios, shares, pulls = _ratios_shares_and_pulls(periods)
    count = estimators.effective_units(shares)
    if not (count >= estimators.FEWEST_UNITS).any():  # there may be no wave to measure, and no interval is given
        return _Ratios(ratios, count, estimators.of_rows(*EachLine().powers(pulls), count))
    return _Ratios(ratios, count, estimators.of_periods(pulls, EachLine()))
