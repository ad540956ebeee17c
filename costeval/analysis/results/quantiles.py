"""The results about quantile forecasts."""

from typing import NotRequired

from typing_extensions import TypedDict


class QuantileScore(TypedDict):
    model: str
    level: float
    below: float
    """The share of the weight whose actual is at or below this quantile, from 0 to 1."""
    value: float | None
    """The ranking measure, had this quantile been the point. Null if that measure does not price single points."""


class ImpliedQuantile(TypedDict):
    """What it costs to act on the level that the ranking cost's rates imply, under / (under + over)."""

    model: str
    level: float | None
    """Null where the rates differ by row."""
    value: float | None


class QuantileResults(TypedDict):
    quantiles: NotRequired[list[QuantileScore]]
    implied_quantiles: NotRequired[list[ImpliedQuantile]]
