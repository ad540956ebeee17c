"""The results that compare the models with each other."""

from typing import Literal

from typing_extensions import TypedDict


class Pair(TypedDict):
    model: str
    """The better ranked of the two."""
    against: str
    difference: float
    low: float | None
    high: float | None
    p_value: float | None


class Comparison(TypedDict):
    method: Literal["none", "independent", "cluster", "time", "time+cluster"]
    confidence: float
    best: list[str] | None
    """The model confidence set."""
    quantity: Literal["value", "mean square"]
    """What the pairs' differences are of."""
    units: dict[str, float]
    """The effective number of rows, clusters or periods."""
    degrees_of_freedom: float | None
    why_none: str | None
    pairs: list[Pair]


class Saving(TypedDict):
    """The baseline's value less a model's."""

    model: str
    amount: float
    share: float | None
    low: float | None
    high: float | None
    """Null without intervals, and for a root, whose interval is in `pairs`."""


class ComparisonResults(TypedDict):
    comparison: Comparison
    savings: list[Saving]
