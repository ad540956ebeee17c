"""A first config, before it is written out."""

from dataclasses import dataclass, field

Setting = str | list[str] | dict[str, "Setting"]
"""Anything that can be written as YAML on one line."""


@dataclass
class Draft:
    rows: int
    """How many rows were looked at."""
    source: dict[str, Setting] = field(default_factory=dict)
    """The keys of `data.source`, but for the next two."""
    columns: dict[str, Setting] = field(default_factory=dict)
    source_where: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    join: dict[str, Setting] = field(default_factory=dict)
    actual: str | None = None
    """None where the evidence does not settle it."""
    possible_actuals: list[str] = field(default_factory=list)
    amount: str | None = None
    """The column that the actual is worked out from, where the models predict rates."""
    weight: str | None = None
    exposure: str | None = None
    """A column that is named like a weight, but that should not be one here."""
    key: list[str] = field(default_factory=list)
    series: list[str] = field(default_factory=list)
    origin: str | None = None
    time: str | None = None
    has_history: bool = False
    """Whether the table holds actuals from before the first prediction, which naive benchmarks and MASE need."""
    season: int | None = None
    cluster: str | None = None
    is_clustered: bool = False
    """Whether `cluster` is sure enough to be set, and not only suggested."""
    segments: list[str] = field(default_factory=list)
    models: list[Setting] = field(default_factory=list)
    is_long: bool = False
    has_quantiles: bool = False
    baseline: str | None = None
    metrics: list[str] = field(default_factory=list)
    why_metric: str = ""
    """Why the first metric suits these data."""
    gaps: list[str] = field(default_factory=list)
    """What some rows lack."""
    model_notes: list[str] = field(default_factory=list)
    other_figures: list[str] = field(default_factory=list)
    are_probabilities: bool = False
    is_insurance: bool = False
