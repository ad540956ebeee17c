"""The shape of results.json. It depends on the config, the data and the window, and on nothing else."""

from typing import Literal

from typing_extensions import TypedDict

FORMAT = 1


class MeasureInfo(TypedDict):
    name: str
    kind: Literal["cost", "metric"]
    label: str
    unit: str
    summary: Literal["mean", "total", "root mean", "ratio"]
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


BreakEven = TypedDict("BreakEven", {"model": str, "from": float, "to": float | None})
Window = TypedDict("Window", {"from": str | None, "to": str | None})


class Period(TypedDict):
    period: str
    rows: int
    weight: float
    values: dict[str, float | None]
    """Of `rank_by`, by model."""


class GateOutcome(TypedDict):
    check: str
    passed: bool
    model: str | None
    measured: float | None
    limit: float | None
    words: str


class Results(TypedDict):
    """What a costeval run found."""

    format: Literal[1]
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
    segments: list[Segment]
    upsets: list[Upset]
    period_length: str | None
    """What `periods` are grouped by, such as month."""
    periods: list[Period]
    comparison: Comparison
    savings: list[Saving]
    break_even: list[BreakEven]
    """The range of k in which each model is cheapest, were every underprediction to cost k times as much."""
    gates: list[GateOutcome]
    """All but `change` gates, which depend on an earlier run and are in the manifest."""
    verdict: list[str]
