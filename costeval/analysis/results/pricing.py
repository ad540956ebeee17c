"""The results that say how well predictions are calibrated, how well they order the rows, and what decisions cost."""

from typing import NotRequired

from typing_extensions import TypedDict

BandEnds = TypedDict("BandEnds", {"from": float | None, "to": float | None})
"""A band holds `from` and not `to`. The first band has no `from`, and the last has no `to`."""


class CalibrationBand(BandEnds):
    """A band of a model's own predictions. Its figures are weighted means."""

    model: str
    rows: int
    weight: float
    actual: float
    predicted: float
    low: float | None
    high: float | None
    """The interval of `actual`, given the predictions. It is null where there is none."""


class LiftBand(CalibrationBand):
    """A band of the ratio of a model's prediction to the baseline's."""

    baseline: float
    """The baseline's mean prediction."""


class LorenzCurve(TypedDict):
    """The cumulative shares of the weight and of the actuals, from 0 to 1, in rising order of prediction."""

    model: str
    weight: list[float]
    actual: list[float]


class Calls(TypedDict):
    """The four outcomes of flagging."""

    caught: float
    """Events that were flagged."""
    missed: float
    """Events that were not flagged."""
    false_alarms: float
    cleared: float
    """Rows with no event that were not flagged."""


class DecisionCounts(TypedDict):
    measure: str
    model: str
    rows: Calls
    weight: Calls


class CutoffCurve(TypedDict):
    """What a decision would cost with one cut-off for every row, as a mean or a total, as `summary` says."""

    measure: str
    cutoffs: list[float]
    values: dict[str, list[float]]
    """By model, with a figure for each cut-off."""
    flag_all: float
    flag_none: float


class Approximation(TypedDict):
    """A value that needs an order, and had too many distinct values to be exact."""

    measure: str
    model: str
    by: str | None
    """The segment whose levels are meant, or null for the overall value."""
    within: float
    """The most that it can be off."""
    relative: bool
    """Whether `within` is a share of the value, as it is for a median."""


class ErrorHistogram(TypedDict):
    """The share of the weight by signed error, in the config's convention. A bin holds its lower edge."""

    edges: list[float]
    shares: dict[str, list[float]]
    """By model, with a figure for each bin."""
    below: dict[str, float]
    above: dict[str, float]
    """By model, the shares that lie outside the edges."""


class ReportDistributions(TypedDict):
    """What the report draws from every row. It is no part of results.json, which must not depend on `outputs`."""

    calibration: list[CalibrationBand]
    """That of the results if they have one. Otherwise it has no intervals, and it is empty without actuals."""
    errors: ErrorHistogram


class PricingResults(TypedDict):
    calibration: NotRequired[list[CalibrationBand]]
    """With `actual_to_expected`: by model, then in rising order."""
    double_lift: NotRequired[list[LiftBand]]
    """With `actual_to_expected` and a baseline: for each other model, in rising order."""
    lorenz: NotRequired[list[LorenzCurve]]
    """With `gini`."""
    decisions: NotRequired[list[DecisionCounts]]
    cutoff_curves: NotRequired[list[CutoffCurve]]
    """These two are there with a `decision` cost."""
    approximations: NotRequired[list[Approximation]]
    """With a metric that needs an order. It is empty when all are exact."""
