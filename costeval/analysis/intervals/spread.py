"""How estimates vary from sample to sample, and the intervals and p-values that follow from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from costeval.analysis.intervals import student
from costeval.arrays import Array, Integers, Numbers

_UNSEEN_SKEW = 1.5
"""A sample that lacks its largest values understates its skew, so a skew of g is taken as g × (1 + this × |g|)."""


@dataclass(frozen=True)
class Widening:
    """A second account of some estimates, which allows for skew, heavy tails and persistence."""

    variance: Array
    degrees: Array
    skew: Array
    """Σu³ / (Σu²)^1.5 over the units' pulls u."""

    def margins(self, confidence: float) -> tuple[Array, Array]:
        """Return how far this account's interval reaches below each estimate, and how far above."""
        quantile, error, skew = student.critical(confidence, self.degrees), np.sqrt(self.variance), self._full_skew()
        below = np.maximum(quantile, _with_skew(quantile, skew))
        above = np.maximum(quantile, _with_skew(quantile, -skew))
        return below * error, above * error

    def p_value(self, estimate: Array) -> Array:
        """Return one less the confidence at which this account's interval just reaches zero."""
        size = np.abs(in_standard_errors(estimate, self.variance))
        with np.errstate(all="ignore"):
            unskewed = _without_skew(size, self._full_skew() * np.sign(estimate))
        return student.two_sided(np.fmin(size, np.maximum(unskewed, 0)), self.degrees)

    def _full_skew(self) -> Array:
        return np.clip(self.skew * (1 + _UNSEEN_SKEW * np.abs(self.skew)), -1, 1)


@dataclass(frozen=True)
class Spread:
    """The variance of some estimates. An interval spans both the plain one and the widening's."""

    variance: Array
    degrees: Numbers
    widening: Widening | None

    def plain(self) -> "Spread":
        """Return the spread whose intervals are Student's alone."""
        return replace(self, widening=None)

    def take(self, chosen: Integers) -> "Spread":
        """Return the spread of some of the estimates."""
        widening = self.widening
        if widening:
            widening = Widening(widening.variance[chosen], widening.degrees[chosen], widening.skew[chosen])
        return Spread(self.variance[chosen], np.broadcast_to(self.degrees, self.variance.shape)[chosen], widening)

    def is_finite(self) -> bool:
        """Return whether every figure fitted in a float."""
        figures = [self.variance]
        if self.widening:
            figures += [self.widening.variance, self.widening.skew]
        return bool(np.isfinite(figures).all())

    def margins(self, confidence: float) -> tuple[Array, Array]:
        """Return how far the interval reaches below each estimate, and how far above."""
        plain = student.critical(confidence, self.degrees) * np.sqrt(self.variance)
        if self.widening is None:
            return plain, plain
        below, above = self.widening.margins(confidence)
        return np.maximum(plain, below), np.maximum(plain, above)

    def p_value(self, estimate: Array) -> Array:
        """Return one less the confidence at which each interval just reaches zero."""
        plain = student.two_sided(in_standard_errors(estimate, self.variance), self.degrees)
        return plain if self.widening is None else np.maximum(plain, self.widening.p_value(estimate))

    def equivalent_t(self, estimate: Array) -> Array:
        """Return the t that has each estimate's p-value under Student's distribution at the plain degrees."""
        t = in_standard_errors(estimate, self.variance)
        if self.widening is None:
            return t
        return np.sign(t) * np.minimum(np.abs(t), student.size_of(self.widening.p_value(estimate), self.degrees))


def in_standard_errors(estimate: Array, variance: Array) -> Array:
    """Return each estimate's t. An estimate of zero has a t of zero, even if it does not vary."""
    with np.errstate(all="ignore"):
        return np.where(estimate == 0, 0.0, estimate / np.sqrt(variance))


def combined(spreads: Sequence[Spread]) -> Spread:
    """Return the spread of estimates that vary in one way, or in two at once: by period and by cluster."""
    if len(spreads) == 1:
        return spreads[0]
    first, second = spreads
    widenings = [spread.widening for spread in spreads if spread.widening]
    variances = np.array([widening.variance for widening in widenings])
    total = variances.sum(axis=0)
    shares = np.divide(variances, total, out=np.full_like(variances, 0.5), where=total > 0)
    degrees = 1 / np.sum(shares**2 / [widening.degrees for widening in widenings], axis=0)  # Satterthwaite's rule
    skew = np.sum(shares**1.5 * [widening.skew for widening in widenings], axis=0)
    return Spread(
        first.variance + second.variance, np.minimum(first.degrees, second.degrees), Widening(total, degrees, skew)
    )


def _without_skew(t: Array, skew: Array) -> Array:
    """Return Hall's transformation, which rises with t and takes the skew out of its distribution."""
    return t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6


def _with_skew(quantile: Array, skew: Array) -> Array:
    """Return the inverse of Hall's transformation, in a form that also holds at a skew of zero."""
    shifted = quantile - skew / 6
    root = np.cbrt(1 + skew * shifted)
    return 3 * shifted / (root * root + root + 1)
