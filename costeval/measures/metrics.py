"""The usual accuracy metrics, all weighted. A class with a `name` is registered by being defined."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from costeval.arrays import Array
from costeval.measures.bounds import ABOVE_MINUS_ONE, NOT_NEGATIVE, POSITIVE, Bound
from costeval.measures.measure import Constraint, Measure, in_domain
from costeval.measures.rows import Rows, choose

METRICS: dict[str, "Metric"] = {}


class Metric(Measure):
    name: ClassVar[str]
    label: ClassVar[str]
    unit: ClassVar[str] = ""
    arithmetic: ClassVar[tuple[str, str]]
    """A row's loss, and how the value follows from the total."""
    objective: ClassVar[str | None] = None
    domain: ClassVar[tuple[Bound | None, Bound | None]] = (None, None)
    """Of the actual and of the prediction."""
    instead: ClassVar[str] = "mae"
    """What to use where the data leave it undefined."""
    errors_suffice: ClassVar[bool] = False

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        METRICS[cls.name] = cls.model_construct()

    @property
    def advice(self) -> str:
        return f"{self.name} is undefined there. Use {self.instead} instead"

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        return in_domain(rows, *self.domain, self.advice)

    @property
    def needs_actual(self) -> bool:
        return not self.errors_suffice

    def words(self) -> list[str]:
        return [self.__doc__ or ""]

    def formula(self) -> list[str]:
        return [f"loss = {self.arithmetic[0]}", f"{self.label} = {self.arithmetic[1]}"]

    def train_for(self) -> str | None:
        return self.objective


_MEAN = "Σ weight × loss / Σ weight"
_ROOT = f"√({_MEAN})"
_MEDIAN = "Predict the median: fit with the absolute error."
_LEAST_SQUARES = "Predict the mean: fit by least squares."


def absolute(gap: Any) -> Any:
    return abs(gap)


def squared(gap: Any) -> Any:
    return gap * gap


def squared_difference(a: Any, b: Any) -> Any:
    return (a - b) * (a - b)


def percentage(gap: Any, actual: Any) -> Any:
    return 100 * abs(gap) / abs(actual)


def symmetric_percentage(gap: Any, actual: Any, predicted: Any) -> Any:
    return choose(gap == 0, 0.0, 200 * abs(gap) / (abs(actual) + abs(predicted)))


def poisson(gap: Any, actual: Any, log_ratio: Any) -> Any:
    return 2 * np.maximum(choose(actual == 0, 0.0, actual * log_ratio) - gap, 0.0)


def gamma(gap: Any, predicted: Any, log_ratio: Any) -> Any:
    return 2 * np.maximum(gap / predicted - log_ratio, 0.0)


class Mae(Metric):
    """The mean size of the misses, under and over alike."""

    name, label, arithmetic, objective, errors_suffice = "mae", "MAE", ("miss", _MEAN), _MEDIAN, True

    def losses(self, rows: Rows) -> Array:
        return rows.apply(absolute, rows.gap)

    @property
    def rates(self) -> tuple[float, float]:
        return 1, 1


class Mse(Metric):
    """The mean of the squared misses, so a miss twice as large counts four times."""

    name, label, arithmetic, objective, errors_suffice = "mse", "MSE", ("miss²", _MEAN), _LEAST_SQUARES, True

    def losses(self, rows: Rows) -> Array:
        return rows.apply(squared, rows.gap)


class Rmse(Mse):
    """The root of the mean squared miss, in the units of the actual."""

    name, label, arithmetic, root = "rmse", "RMSE", ("miss²", _ROOT), True


class Rmsle(Metric):
    """The root of the mean squared miss between log(actual + 1) and log(predicted + 1), so ratios count, not sizes."""

    name, label, root = "rmsle", "RMSLE", True
    arithmetic = "(log(actual + 1) − log(predicted + 1))²", _ROOT
    objective = "Fit by least squares on log(actual + 1), and go back with exp(prediction) − 1, as `holds: log1p` does."
    domain, instead = (ABOVE_MINUS_ONE, ABOVE_MINUS_ONE), "rmse"

    def losses(self, rows: Rows) -> Array:
        logs = rows.on_scale("log1p")
        return rows.apply(squared_difference, logs.actual, logs.predicted)

    @property
    def log_scale(self) -> str:
        return "log1p"


class Mape(Metric):
    """The mean of each miss as a percentage of its actual."""

    name, label, unit, instead = "mape", "MAPE", "%", "wape"
    arithmetic = "100 × miss / |actual|", _MEAN
    objective = "Fit with the absolute error, weighting each row by 1 / |actual|. This favours low predictions."

    def losses(self, rows: Rows) -> Array:
        return rows.apply(percentage, rows.gap, rows.actual)

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        yield Constraint("actual", np.abs(rows.actual), Bound("must not be zero", 0), self.advice)


class Smape(Metric):
    """The mean of each miss as a percentage of the average size of actual and prediction."""

    name, label, unit = "smape", "sMAPE", "%"
    arithmetic = "200 × miss / (|actual| + |predicted|), and 0 when both are 0", _MEAN

    def losses(self, rows: Rows) -> Array:
        return rows.apply(symmetric_percentage, rows.gap, rows.actual, rows.predicted)


class Wape(Mae):
    """All the misses together as a percentage of all the actuals together."""

    name, label, unit, errors_suffice = "wape", "WAPE", "%", False
    arithmetic = "miss", "100 × Σ weight × loss / Σ weight × |actual|"

    def base(self, rows: Rows) -> Array:
        return np.abs(rows.actual)

    def headline(self, total: Any, base: Any) -> Any:
        return 100 * total / base


class PoissonDeviance(Metric):
    """The mean Poisson deviance, which suits counts and frequencies."""

    name, label, instead = "poisson_deviance", "Poisson deviance", "mse"
    arithmetic = "2 × (actual × log(actual / predicted) − actual + predicted)", _MEAN
    objective = "Predict the mean: fit with a Poisson likelihood."
    domain = NOT_NEGATIVE, POSITIVE

    def losses(self, rows: Rows) -> Array:
        return rows.apply(poisson, rows.gap, rows.actual, np.log(rows.actual / rows.predicted))


class GammaDeviance(Metric):
    """The mean gamma deviance, which suits positive amounts such as claim sizes."""

    name, label, instead = "gamma_deviance", "Gamma deviance", "poisson_deviance or mse"
    arithmetic = "2 × (log(predicted / actual) + actual / predicted − 1)", _MEAN
    objective = "Predict the mean: fit with a gamma likelihood."
    domain = POSITIVE, POSITIVE

    def losses(self, rows: Rows) -> Array:
        return rows.apply(gamma, rows.gap, rows.predicted, np.log(rows.actual / rows.predicted))


class Bias(Metric):
    """The mean signed error, in the config's convention."""

    name, label, arithmetic = "bias", "Bias", ("error", _MEAN)
    ranked, signed, errors_suffice = False, True, True

    def losses(self, rows: Rows) -> Array:
        return rows.gap


class ActualToExpected(Metric):
    """All the actuals together over all the predictions together."""

    name, label, ranked, instead = "actual_to_expected", "Actual to expected", False, "bias"
    arithmetic = "actual − predicted", "Σ weight × actual / Σ weight × predicted"

    def losses(self, rows: Rows) -> Array:
        return rows.gap

    def base(self, rows: Rows) -> Array:
        return rows.predicted

    def headline(self, total: Any, base: Any) -> Any:
        return (total + base) / base
