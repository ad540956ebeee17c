"""Student's t distribution. SciPy takes a while to import, so runs without intervals are spared it."""

import numpy as np

from costeval.arrays import Array, Numbers


def two_sided(size: Numbers, degrees: Numbers) -> Array:
    """Return the chance of a t at least this far from zero."""
    from scipy.special import stdtr

    return np.asarray(2 * stdtr(degrees, -np.abs(size)))


def critical(confidence: float, degrees: Numbers) -> Array:
    """Return the size that a t stays within with this chance."""
    from scipy.special import stdtrit

    return np.asarray(-stdtrit(degrees, (1 - confidence) / 2))
