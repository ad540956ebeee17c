"""The results by segment and by period."""

from typing import NotRequired

from typing_extensions import TypedDict

from costeval.analysis.results.pricing import PricingResults

_BandEnds = TypedDict("_BandEnds", {"from": float | str | None, "to": float | str | None}, total=False)
"""Only bands have these. A band holds `from` and not `to`, and null stands for an open end. Dates are ISO text."""


class ActualAndExpected(TypedDict):
    actual: float
    """Σ weight × actual."""
    expected: float
    """Σ weight × predicted."""
    low: float | None
    high: float | None
    """The interval of their ratio. It is null where there is none."""


class Segment(_BandEnds):
    by: str
    level: str
    model: str
    rows: int
    weight: float
    rank: int | None
    """By `rank_by`, within the level."""
    values: dict[str, float | None]
    total: NotRequired[float]
    """Σ weight × loss under `rank_by`."""
    actual_to_expected: NotRequired[ActualAndExpected]


class Upset(TypedDict):
    """A level in which the overall leader is not first."""

    by: str
    level: str
    leader: str
    winner: str
    difference: float
    """The leader's value there, less the winner's."""
    weight: float


class Period(TypedDict):
    period: str
    rows: int
    weight: float
    values: dict[str, float | None]
    """Of `rank_by`, by model."""


class BreakdownResults(PricingResults):
    segments: list[Segment]
    """By segment, then by level in its own order, then by model."""
    upsets: list[Upset]
    period_length: str | None
    """What `periods` are grouped by, such as month."""
    periods: list[Period]
