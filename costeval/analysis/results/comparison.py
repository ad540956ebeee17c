"""The results that compare the models with each other."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

Method = Literal["none", "independent", "cluster", "time", "time+cluster"]


class Pair(TypedDict):
    """One model's figure less another's, with its interval, which may be lopsided."""

    model: str
    """The better ranked of the two."""
    against: str
    difference: float
    low: float | None
    high: float | None
    p_value: float | None
    """It is below one less the confidence just when the interval excludes zero."""
    standard_error: NotRequired[float | None]
    """The standard error before any widening. Format 1 lacks it."""


class Comparison(TypedDict):
    """How sure the ranking is."""

    method: Method
    confidence: float
    best: list[str] | None
    """The model confidence set."""
    quantity: Literal["value", "mean square"]
    """What the pairs' differences are of."""
    units: dict[str, float]
    """The effective number of rows, clusters or periods."""
    degrees_of_freedom: float | None
    """The degrees of freedom before any widening."""
    why_none: str | None
    """The reason why there are no intervals."""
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
