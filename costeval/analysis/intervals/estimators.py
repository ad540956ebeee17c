"""The spread of estimates under each view of the rows: independent, in clusters, or in periods.

A unit's *pull* is what it adds to an estimate's error: its weighted sum less its share of the total, over all weight.
"""

import numpy as np

from costeval.analysis.intervals import persistence
from costeval.analysis.intervals.contrasts import Contrasts, EachLine
from costeval.analysis.intervals.spread import Spread, Widening
from costeval.arrays import Array, Numbers

FEWEST_UNITS = 8
"""An interval needs this many effective rows, clusters or periods."""
_WAVES_PER_TERM = 10


def effective_count(total: Numbers, squares: Numbers) -> Array:
    """Return (Σw)² / Σw², the number of equal units that would say as much. It is rounded, so eight are not 7.999…"""
    with np.errstate(all="ignore"):
        return np.where((squares > 0) & (squares < np.inf), np.round(np.divide(total, squares) * total, 9), 0.0)


def effective_units(shares: Array) -> Array:
    """Return the effective number of units, from their shares of the weight along the last axis."""
    return effective_count(1.0, np.vecdot(shares, shares))


def of_rows(squares: Array, cubes: Array, count: Numbers) -> Spread:
    """Return the spread from the sums of powers of independent rows' pulls, and their effective number."""
    return _of_independent_units(squares * count / (count - 1), count - 1, _skew(squares, cubes))


def of_clusters(shares: Array, pulls: Array, contrasts: Contrasts) -> Spread:
    """Return the jackknife's spread, which is how far the estimates move when each cluster in turn is left out."""
    squares, cubes = contrasts.powers(pulls / (1 - shares))
    variance = squares * (1 - 1 / np.count_nonzero(shares, axis=-1))
    # A few large clusters can hide the skew that the many show, so it is also measured with the sizes evened out.
    sizes = np.abs(shares)
    roots = np.sqrt(sizes)
    evened = _skew(*contrasts.powers(pulls / np.where(roots > 0, roots, 1)))
    evened *= _skew(*EachLine().powers(sizes)) / _skew(*EachLine().powers(roots))
    skew = np.clip((_skew(squares, cubes) + evened) / 2, -1, 1)
    return _of_independent_units(variance, effective_units(shares) - 1, skew)


def of_periods(pulls: Array, contrasts: Contrasts) -> Spread:
    """Return the equal-weighted cosine estimator's spread, which is the mean power of the series' slowest waves."""
    periods = pulls.shape[1]
    terms = round(periods ** (1 / 3))
    waves = min(_WAVES_PER_TERM * terms, persistence.MOST_WAVES, periods - 1)
    found = []
    for block in contrasts.blocks(pulls @ persistence.cosine_waves(periods, waves)):
        power = block * block
        found.append([power[:, :terms].mean(axis=1), *persistence.variance_of_sum(power, periods)])
    plain, variance, degrees = np.concatenate(found, axis=1)
    squares, cubes = contrasts.powers(pulls)
    # With so few degrees of freedom even the skew of normal noise, about 2 / periods, would widen the interval much.
    skew = _skew(squares, cubes)
    skew = np.sign(skew) * np.maximum(np.abs(skew) - 2 / periods, 0)
    # Where periods move together, there are in effect fewer of them to average the skew away.
    run_length = np.clip(np.divide(variance, squares, out=np.ones_like(squares), where=squares > 0), 1, periods)
    return Spread(plain, terms, Widening(variance, degrees, skew * run_length**0.25))


def _skew(squares: Array, cubes: Array) -> Array:
    """Return Σu³ / (Σu²)^1.5, or NaN where the cubes overflowed. Only rounding could take it past 1."""
    skew = np.where(squares > 0, np.clip(cubes / squares / np.sqrt(squares), -1, 1), 0.0)
    return np.where(np.isfinite(cubes), skew, np.nan)


def _of_independent_units(variance: Array, degrees: Numbers, skew: Array) -> Spread:
    # Σu⁴ / (Σu²)² is at least the skew's square, so a skewed variance rests on few units, however many there are.
    return Spread(variance, degrees, Widening(variance, np.minimum(degrees, 3 / skew**2), skew))
