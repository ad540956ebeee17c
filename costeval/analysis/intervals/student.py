"""Student's t distribution. SciPy takes a while to import, so runs without intervals are spared it."""

import numpy as np

from costeval.arrays import Array, Numbers


def two_sided(size: Numbers, degrees: Numbers) -> Array:
    """Return the chance of a t at least this far from zero."""
    from scipy.special import stdtr

    return np.asarray(2 * stdtr(degrees, -np.abs(size)))


def size_of(chance: Numbers, degrees: Numbers) -> Array:
    """Return the size that a t passes with this chance. It is the inverse of `two_sided`."""
    from scipy.special import stdtrit

    return np.abs(stdtrit(degrees, np.maximum(chance, 1e-100) / 2))  # SciPy loses its way in the far tail


def critical(confidence: float, degrees: Numbers) -> Array:
    """Return the size that a t stays within with this chance."""
    return size_of(1 - confidence, degrees)
