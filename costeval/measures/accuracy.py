"""The metrics that add up the sizes of the misses, or the errors themselves."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from costeval.arrays import Array, Numbers
from costeval.figures import exact
from costeval.measures.bounds import ABOVE_MINUS_ONE, NOT_NEGATIVE, Bound
from costeval.measures.measure import Constraint, Sum
from costeval.measures.metric import MEAN, ROOT_MEAN, Metric, MetricFamily
from costeval.measures.rows import Rows, choose
from costeval.measures.values import Value

NOT_ZERO = Bound("must not be zero", 0, remedy="!= 0")


def absolute(gap: Numbers) -> Numbers:
    return np.abs(gap)


def squared(gap: Numbers) -> Numbers:
    return gap * gap


def squared_difference(a: Numbers, b: Numbers) -> Numbers:
    return (a - b) * (a - b)


def percentage(gap: Numbers, actual: Numbers) -> Numbers:
    return 100 * np.abs(gap) / np.abs(actual)


def symmetric_percentage(gap: Numbers, actual: Numbers, predicted: Numbers) -> Numbers:
    return choose(gap == 0, 0.0, 200 * np.abs(gap) / (np.abs(actual) + np.abs(predicted)))


def hit(gap: Numbers, tolerance: Numbers, actual: Numbers, share: Numbers) -> Numbers:
    return choose(np.abs(gap) > share * np.abs(actual) + tolerance, 0.0, 100.0)


class Mae(Metric):
    """The mean size of the misses, under and over alike."""

    name = "mae"
    label = "MAE"
    arithmetic = "miss", MEAN
    objective = "Predict the median: fit with the absolute error."
    errors_suffice = True

    def losses(self, rows: Rows) -> Array:
        return rows.apply(absolute, rows.gap)

    @property
    def rates(self) -> tuple[float, float]:
        return 1, 1


class Mse(Metric):
    """The mean of the squared misses, so a miss twice as large counts four times."""

    name = "mse"
    label = "MSE"
    arithmetic = "miss²", MEAN
    objective = "Predict the mean: fit by least squares."
    errors_suffice = True

    def losses(self, rows: Rows) -> Array:
        return rows.apply(squared, rows.gap)


class Rmse(Mse):
    """The root of the mean squared miss, in the units of the actual."""

    name = "rmse"
    label = "RMSE"
    arithmetic = "miss²", ROOT_MEAN
    root = True


class Rmsle(Metric):
    """The root of the mean squared miss between the natural logarithms of actual + 1 and predicted + 1.

    Well above 1, a miss counts by about its ratio. Near zero it counts by about its size.
    """

    name = "rmsle"
    label = "RMSLE"
    arithmetic = "(log(actual + 1) − log(predicted + 1))²", ROOT_MEAN
    objective = "Fit by least squares on log(actual + 1), and go back with exp(prediction) − 1, as `holds: log1p` does."
    domain = ABOVE_MINUS_ONE, ABOVE_MINUS_ONE
    instead = "rmse"
    root = True

    def losses(self, rows: Rows) -> Array:
        logs = rows.on_scale("log1p")
        return rows.apply(squared_difference, logs.actual, logs.predicted)

    @property
    def log_scale(self) -> str:
        return "log1p"


class Mape(Metric):
    """The mean of each miss as a percentage of its actual."""

    name = "mape"
    label = "MAPE"
    unit = "%"
    arithmetic = "100 × miss / |actual|", MEAN
    objective = "Fit with the absolute error, weighting each row by 1 / |actual|. This favours low predictions."
    instead = "wape"

    def losses(self, rows: Rows) -> Array:
        return rows.apply(percentage, rows.gap, rows.actual)

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        yield Constraint("actual", np.abs(rows.actual), NOT_ZERO, self.advice)


class Smape(Metric):
    """The mean of each miss as a percentage of the average size of actual and prediction."""

    name = "smape"
    label = "sMAPE"
    unit = "%"
    arithmetic = "200 × miss / (|actual| + |predicted|), and 0 when both are 0", MEAN

    def losses(self, rows: Rows) -> Array:
        return rows.apply(symmetric_percentage, rows.gap, rows.actual, rows.predicted)


class Wape(Mae):
    """All the misses together as a percentage of all the actuals together."""

    name = "wape"
    label = "WAPE"
    unit = "%"
    arithmetic = "miss", "100 × Σ weight × loss / Σ weight × |actual|"
    errors_suffice = False

    def base(self, rows: Rows) -> Array:
        return np.abs(rows.actual)

    def headline(self, total: Sum, base: Sum) -> Sum:
        return 100 * total / base


class Within(MetricFamily):
    name = "within"
    label = "Within"
    unit = "%"
    example = "10%"
    objective = (
        "Predict the value that is likeliest to lie this close to the actual. "
        "Fit with a smooth loss, such as the absolute error of the logarithms, and use this as a check."
    )
    ranked = False
    direction = "higher"

    share: float

    @classmethod
    def with_parameter(cls, text: str) -> Self:
        share = Value(text).share
        if share is None or not NOT_NEGATIVE.holds(share):
            raise ValueError("needs a percentage of 0% or more")
        return cls(share=share)

    @property
    def _percent(self) -> str:
        return f"{100 * self.share:.12g}%"

    @property
    def heading(self) -> str:
        return f"Within {self._percent}"

    @property
    def has_edges(self) -> bool:
        return True

    def losses(self, rows: Rows) -> Array:
        return rows.apply(hit, rows.gap, rows.tolerance, rows.actual, self.share)

    def words(self) -> list[str]:
        return [f"The percentage of the weight whose miss is at most {self._percent} of the actual's size."]

    def formula(self) -> list[str]:
        return [f"loss = 100 if miss ≤ {exact(self.share)} × |actual|, else 0", f"{self.heading} = {MEAN}"]


class Bias(Metric):
    """The mean signed error, in the config's convention."""

    name = "bias"
    label = "Bias"
    arithmetic = "error", MEAN
    ranked = False
    direction = "target"
    signed = True
    errors_suffice = True

    @property
    def target(self) -> float:
        return 0.0

    def losses(self, rows: Rows) -> Array:
        return rows.gap


class ActualToExpected(Metric):
    """All the actuals together over all the predictions together."""

    name = "actual_to_expected"
    label = "Actual to expected"
    arithmetic = "actual − predicted", "Σ weight × actual / Σ weight × predicted"
    instead = "bias"
    ranked = False
    direction = "target"

    @property
    def target(self) -> float:
        return 1.0

    def losses(self, rows: Rows) -> Array:
        return rows.gap

    def base(self, rows: Rows) -> Array:
        return rows.predicted

    def headline(self, total: Sum, base: Sum) -> Sum:
        return (total + base) / base
