"""How an estimate varies from sample to sample, and the interval and p-value that follow from that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from costeval.analysis.intervals import student
from costeval.arrays import Array, Numbers


@dataclass(frozen=True)
class Spread:
    """The plain variance of some estimates, and what widens their intervals. Each array has a value an estimate."""

    variance: Array
    degrees: Array
    """The degrees of freedom, after allowing for heavy tails and persistence."""
    skew: Array
    """The skewness of the estimate."""
    inflation: Array
    """How many times the variance may be too small. It is at least 1."""

    @classmethod
    def of_powers(cls, variance: Array, degrees: Numbers, skew: Array, concentration: Array) -> "Spread":
        """Return the spread of a sum of independent pulls u, with skew Σu³/(Σu²)^1.5 and concentration Σu⁴/(Σu²)²."""
        with np.errstate(all="ignore"):
            return cls(variance, np.fmin(degrees, 3 / concentration), np.nan_to_num(skew), np.ones_like(variance))

    def reach(self, confidence: float) -> tuple[Array, Array]:
        """Return how many standard errors the interval reaches below the estimate, and how many above."""
        quantile, stretch = student.critical(confidence, self.degrees), np.sqrt(self.inflation)
        below = np.maximum(quantile, _skewed(quantile, self.skew))
        above = np.maximum(quantile, _skewed(quantile, -self.skew))
        return stretch * below, stretch * above

    def p_value(self, t: Array) -> Array:
        """Return one less the confidence at which the interval just reaches a value `t` standard errors below."""
        size = np.abs(t) / np.sqrt(self.inflation)
        with np.errstate(invalid="ignore"):
            size = np.fmin(size, np.maximum(_unskewed(size, self.skew * np.sign(t)), 0))
        return student.two_sided(size, self.degrees)


def _unskewed(t: Array, skew: Array) -> Array:
    """Return Hall's transformation, which rises with t and takes the skew out of its distribution."""
    return t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6


def _skewed(quantile: Array, skew: Array) -> Array:
    """Return the inverse of Hall's transformation, in a form that also holds without skew."""
    shifted = quantile - skew / 6
    root = np.cbrt(1 + skew * shifted)
    return 3 * shifted / (root * root + root + 1)


def combined(spreads: Sequence[Spread]) -> Spread:
    """Return the spread of estimates that vary in several ways at once, such as by period and by cluster."""
    if len(spreads) == 1:
        return spreads[0]
    variance = np.sum([spread.variance for spread in spreads], axis=0)
    shares = np.array([spread.variance for spread in spreads]) / np.where(variance > 0, variance, 1)
    return Spread(
        variance,
        degrees=np.min([spread.degrees for spread in spreads], axis=0),
        skew=np.sum(shares**1.5 * [spread.skew for spread in spreads], axis=0),
        inflation=np.maximum(np.sum(shares * [spread.inflation for spread in spreads], axis=0), 1),
    )
