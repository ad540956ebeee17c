"""The range in which fitted predictions are held."""

import math
from dataclasses import dataclass

import numpy as np

from costeval.arrays import Array, Mask
from costeval.measures.bounds import Bound


@dataclass(frozen=True)
class Limits:
    """The least and the greatest prediction of each fold, as (folds, 1)."""

    low: Array
    high: Array

    @classmethod
    def of(cls, domain: Bound, inputs: Array, lowest: Array, training: Mask) -> "Limits":
        """Return limits that each fold finds in its own training rows.

        A fold stays at zero or above if `lowest` does in all of them. Where the domain lacks its end, as that of a
        logarithm does, the limit is about halfway between that end and the nearest prediction among the inputs.
        """
        low, high = (np.full(len(training), end, float) for end in (domain.low, domain.high))
        if math.isfinite(domain.low) and not domain.closed:
            low += _margin(inputs.min(axis=0) - domain.low, training)
        if math.isfinite(domain.high) and not domain.closed:
            high -= _margin(domain.high - inputs.max(axis=0), training)
        has_negatives = (training & (lowest < 0)).any(axis=1)
        return cls(np.where(has_negatives, low, np.maximum(low, 0))[:, None], high[:, None])

    def apply(self, predicted: Array) -> Array:
        """Hold predictions within the limits, in place. Their last two axes are the folds and the rows."""
        if self.low.max() > -math.inf:
            np.maximum(predicted, self.low, out=predicted)
        if self.high.min() < math.inf:
            np.minimum(predicted, self.high, out=predicted)
        return predicted


def _margin(distance: Array, training: Mask) -> Array:
    nearest = np.where(training, distance, 1.0).min(axis=1)
    return np.array([max(float(f"{min(value, 1.0) / 2:.0e}"), 1e-15) for value in nearest])
