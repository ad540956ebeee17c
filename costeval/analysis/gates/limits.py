"""Holding one figure to one limit."""

from costeval.analysis.scores import tied
from costeval.figures import digits_apart, figure


def within(measured: float, limit: float) -> bool:
    """Return whether a figure is at most its limit, allowing for rounding."""
    return measured <= limit or bool(tied(measured, limit))


def beside(measured: float, *limits: float) -> str:
    """Return the figure with enough digits to show which side of each limit it is on."""
    digits = (digits_apart([(0, limit), (0 if tied(measured, limit) else 1, measured)]) for limit in limits)
    return figure(measured, max(digits))


def rise(before: float, after: float) -> float | None:
    """Return a move as a share of the size of the earlier figure, or None for a move from zero."""
    if before == 0:
        return 0.0 if after == 0 else None
    share = (after - before) / abs(before)
    return share if abs(share) < 1e300 else None
