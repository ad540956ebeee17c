"""The results by segment and by period."""

from typing_extensions import TypedDict


class Segment(TypedDict):
    by: str
    level: str
    model: str
    rows: int
    weight: float
    rank: int | None
    """By `rank_by`, within the level."""
    values: dict[str, float | None]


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


class BreakdownResults(TypedDict):
    segments: list[Segment]
    upsets: list[Upset]
    period_length: str | None
    """What `periods` are grouped by, such as month."""
    periods: list[Period]
