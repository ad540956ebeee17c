"""The metrics that come from a likelihood. Each rewards the right mean."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from costeval.arrays import Array, Numbers
from costeval.figures import exact
from costeval.measures.accuracy import Mse
from costeval.measures.bounds import NOT_NEGATIVE, POSITIVE, PROBABILITY, UNCERTAIN, Bound
from costeval.measures.measure import Constraint, in_domain
from costeval.measures.metric import MEAN, Metric, MetricFamily
from costeval.measures.rows import Rows, choose
from costeval.measures.values import Value


def poisson(gap: Numbers, actual: Numbers, log_ratio: Numbers) -> Numbers:
    return 2 * np.maximum(choose(actual == 0, 0.0, actual * log_ratio) - gap, 0.0)


def gamma(gap: Numbers, predicted: Numbers, log_ratio: Numbers) -> Numbers:
    return 2 * np.maximum(gap / predicted - log_ratio, 0.0)


def tweedie(actual: Numbers, predicted: Numbers, of_actual: Numbers, raised: Numbers, power: Numbers) -> Numbers:
    """`of_actual` is the term that has the actual alone, and `raised` is the prediction to the power 2 − `power`."""
    one, two = 1 - power, 2 - power
    half = of_actual + raised * ((one * predicted - two * actual) / (one * two * predicted))
    return choose(actual == predicted, 0.0, 2 * np.maximum(half, 0.0))


def cross_entropy(actual: Numbers, log_event: Numbers, log_no_event: Numbers) -> Numbers:
    return 0.0 - choose(actual == 0, 0.0, actual * log_event) - choose(actual == 1, 0.0, (1 - actual) * log_no_event)


class PoissonDeviance(Metric):
    """The mean Poisson deviance, which suits counts and frequencies."""

    name = "poisson_deviance"
    label = "Poisson deviance"
    arithmetic = "2 × (actual × log(actual / predicted) − actual + predicted)", MEAN
    objective = "Predict the mean: fit with a Poisson likelihood."
    domain = NOT_NEGATIVE, POSITIVE
    instead = "mse"

    def losses(self, rows: Rows) -> Array:
        return rows.apply(poisson, rows.gap, rows.actual, np.log(rows.actual / rows.predicted))


class GammaDeviance(Metric):
    """The mean gamma deviance, which suits positive amounts such as claim sizes."""

    name = "gamma_deviance"
    label = "Gamma deviance"
    arithmetic = "2 × (log(predicted / actual) + actual / predicted − 1)", MEAN
    objective = "Predict the mean: fit with a gamma likelihood."
    domain = POSITIVE, POSITIVE
    instead = "poisson_deviance or mse"

    def losses(self, rows: Rows) -> Array:
        return rows.apply(gamma, rows.gap, rows.predicted, np.log(rows.actual / rows.predicted))


_LIMITING_CASES: dict[float, type[Metric]] = {0: Mse, 1: PoissonDeviance, 2: GammaDeviance}


class TweedieDeviance(MetricFamily):
    name = "tweedie_deviance"
    label = "Tweedie deviance"
    example = "1.5"
    instead = "mse"

    power: float

    @classmethod
    def with_parameter(cls, text: str) -> Self:
        power = Value(text).number
        if power is None or not math.isfinite(power) or 0 < power < 1:
            raise ValueError("needs a power of 1 or more, or of 0 or less")
        return cls(power=power)

    @property
    def heading(self) -> str:
        return f"{self.label} ({exact(self.power)})"

    @property
    def _limiting_case(self) -> Metric | None:
        """Return the metric that this one equals at a power of 0, 1 or 2, where the general formula does not hold."""
        return _LIMITING_CASES[self.power].model_construct() if self.power in _LIMITING_CASES else None

    @property
    def prediction_bound(self) -> Bound:
        return POSITIVE if self.power else super().prediction_bound

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        if self.power >= 2:
            return in_domain(rows, POSITIVE, POSITIVE, f"{self.name} is undefined there. Use a power below 2, or mse")
        return in_domain(rows, NOT_NEGATIVE if self.power >= 1 else None, POSITIVE if self.power else None, self.advice)

    def losses(self, rows: Rows) -> Array:
        if self._limiting_case:
            return self._limiting_case.losses(rows)
        power = self.power
        of_actual = np.maximum(rows.actual, 0.0) ** (2 - power) / ((1 - power) * (2 - power))
        return rows.apply(tweedie, rows.actual, rows.predicted, of_actual, rows.predicted ** (2 - power), power)

    def words(self) -> list[str]:
        words = f"The mean Tweedie deviance, for actuals whose variance follows their mean to the power {self.power:g}."
        if 1 < self.power < 2:
            return [words, "It suits amounts that are often zero, such as pure premiums."]
        return [words]

    def formula(self) -> list[str]:
        if self._limiting_case:
            return [self._limiting_case.formula()[0], f"{self.heading} = {MEAN}"]
        one, two, both = (_operand(x) for x in (1 - self.power, 2 - self.power, (1 - self.power) * (2 - self.power)))
        actual = "max(actual, 0)" if self.power < 0 else "actual"
        terms = f"{actual} ^ {two} / {both} − actual × predicted ^ {one} / {one} + predicted ^ {two} / {two}"
        return [f"loss = 2 × ({terms})", f"{self.heading} = {MEAN}"]

    def train_for(self) -> str | None:
        if self._limiting_case:
            return self._limiting_case.train_for()
        return f"Predict the mean: fit with a Tweedie likelihood whose variance power is {self.power:g}."


def _operand(number: float) -> str:
    return f"(−{-number:.12g})" if number < 0 else f"{number:.12g}"


class LogLoss(Metric):
    """The mean of minus the natural logarithm of the probability that was given to what happened."""

    name = "log_loss"
    label = "Log loss"
    arithmetic = "−(actual × log(predicted) + (1 − actual) × log(1 − predicted))", MEAN
    objective = "Predict the probability: fit with a binomial likelihood, as logistic regression does."
    domain = PROBABILITY, PROBABILITY
    instead = "mse"

    @property
    def prediction_bound(self) -> Bound:
        return UNCERTAIN

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        yield from super().constraints(rows)
        is_certain = (rows.predicted == 0) | (rows.predicted == 1)
        is_sound = np.where(is_certain & (rows.predicted != rows.actual), 0.0, 0.5)
        bound = Bound("must not be 0 or 1 unless the actual is the same", 0, high=1)
        yield Constraint("predicted", is_sound, bound, self.advice, shown=rows.predicted)

    def losses(self, rows: Rows) -> Array:
        return rows.apply(cross_entropy, rows.actual, np.log(rows.predicted), np.log1p(-rows.predicted))
