"""The results that describe all the scored rows together."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

Summary = Literal["mean", "total", "root mean", "ratio", "mean over series", "median", "share of weight", "index"]
"""How a measure's rows come to one figure."""


class MeasureInfo(TypedDict):
    name: str
    kind: Literal["cost", "metric"]
    label: str
    unit: str
    summary: Summary
    """What kind of figure its `value` is."""
    per: str | None
    """What a mean is taken per: a row, a group or a unit of weight."""
    ranked: bool


class Excluded(TypedDict):
    where: int
    missing: int


class RowTotals(TypedDict):
    """Keys in the long layout, and rows before `sum_by`."""

    read: int
    scored: int
    excluded: Excluded


class DataFacts(TypedDict):
    groups: int | None
    """Those scored, under `sum_by`."""
    excluded_weight: dict[str, float] | None
    """By reason, counting the weights that are usable. Null under `sum_by`, where weights belong to groups."""
    lacking: dict[str, int]
    """Dropped rows, by what they lack other than a prediction. A row can lack several things."""
    lacking_models: dict[str, int]
    """Dropped rows, by the model that has no prediction for them."""
    unasked: dict[str, int]
    """Joined rows that nothing asked for, by their source's place in the config."""
    zero_share: float | None
    """The share of the weight whose actual is zero."""
    fallbacks: NotRequired[dict[str, int]]
    """For each model that has a fallback, the scored rows in which it stood in."""
    fallback_totals: NotRequired[dict[str, float]]
    """What those rows add to the model's `total` of the ranking measure."""
    crossed_quantiles: NotRequired[dict[str, int]]
    """For each model that has quantiles, the scored rows in which one lies above that of a higher level."""


class Score(TypedDict):
    measure: str
    model: str
    rank: int | None
    value: float
    """A cost's mean or total, as `summary` says, or a metric's usual definition."""
    total: float
    """Σ weight × loss."""
    mean: float
    """total / Σ weight."""
    under: float
    over: float


BreakEven = TypedDict("BreakEven", {"model": str, "from": float, "to": float | None})


Window = TypedDict("Window", {"from": str | None, "to": str | None})


class OverallResults(TypedDict):
    format: Literal[1, 2]
    error: str
    rank_by: str
    summary: Literal["mean", "total"]
    baseline: str | None
    window: Window | None
    models: list[str]
    """In the order of the config."""
    measures: list[MeasureInfo]
    rows: RowTotals
    weight: float
    data: DataFacts
    scores: list[Score]
    """By measure, then by rank."""
    break_even: list[BreakEven]
    """The range of k in which each model is cheapest, were every underprediction to cost k times as much."""
