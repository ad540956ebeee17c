"""The results about fitted models, and about what would cost less."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict


class FittedLevel(TypedDict):
    level: str | None
    """Null for the rows whose level is blank."""
    rows: int
    """The rows that it was fitted to."""
    formula: str


class Formula(TypedDict):
    """A fit to all the rows, for future use."""

    kind: Literal["adjust", "blend", "route"]
    formula: str
    """The fit, written as a model's `value`."""
    by: NotRequired[str]
    levels: NotRequired[list[FittedLevel]]
    otherwise: NotRequired[str]
    """The formula for a level that `levels` does not list."""
    formula_has_levels: NotRequired[bool]
    """False if one `value` cannot hold the levels. `formula` is then `otherwise`, and `levels` is what to deploy."""


class FittedModel(Formula):
    model: str
    tested: str
    """How its scored predictions were kept out of sample, in sentences."""


class Improvement(Formula):
    """A change that was tried. Its figures are against the leader, out of sample, in the units of the ranking."""

    words: str
    """What to do, as the subject of a sentence: "Raising DNN's predictions by 2.4%"."""
    config: str
    """The entry of `models` that tracks it, or "" if no entry can."""
    saving: float
    share: float | None
    """The saving as a share of the leader's figure."""
    low: float | None
    high: float | None
    """The saving's interval, which allows for the number of changes tried."""
    recommended: bool
    accumulated: list[float]
    """The weighted loss saved up to each of the search's `times`."""


class Skipped(TypedDict):
    what: str
    why: str


class ImprovementSearch(TypedDict):
    against: str
    """The leader."""
    tested: str
    """How the changes were tested, in sentences. It is empty if none was."""
    tested_on: str
    """What the folds are made of, in the plural, such as "periods"."""
    rows: int
    sampled: bool
    """Whether those rows are a fixed sample of the scored rows."""
    times: list[str]
    """Up to 100 of the periods, the last included. It is empty without `time`."""
    chosen: int | None
    """The place in `improvements` of the simplest recommended change that is about as good as the best."""
    skipped: list[Skipped]


class ImprovementResults(TypedDict):
    fitted: NotRequired[list[FittedModel]]
    improvements: NotRequired[list[Improvement]]
    """The best first."""
    improvement_search: NotRequired[ImprovementSearch]
    """Absent when `improve` is off."""
