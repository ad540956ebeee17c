"""Student's t distribution. SciPy takes a while to import, so runs without intervals are spared it."""

from typing import Any


def two_sided(size: Any, degrees: float) -> Any:
    """The chance of a t at least this far from zero."""
    from scipy.special import stdtr

    return 2 * stdtr(degrees, -abs(size))


def critical(confidence: float, degrees: float) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(degrees, (1 - confidence) / 2))
