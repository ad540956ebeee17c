"""The metrics that are no mean of row losses. They are shown and gated, but never rank.

Each still names a figure for each row, which the ledger keeps.
"""

from collections.abc import Iterator

from costeval.arrays import Array
from costeval.measures.accuracy import Mape, absolute, squared
from costeval.measures.measure import Constraint, outcomes_are_binary
from costeval.measures.metric import Metric
from costeval.measures.rows import Rows


class RSquared(Metric):
    """The share of the actuals' variance that the predictions explain. Predicting the mean throughout scores 0."""

    name = "r2"
    label = "R²"
    arithmetic = "miss²", "1 − Σ weight × loss / Σ weight × (actual − mean actual)²"
    objective = "Predict the mean: fit by least squares."
    instead = "mse"
    undefined_when = "all the actuals are the same"
    ranked = False
    direction = "higher"
    adds_up = False

    def losses(self, rows: Rows) -> Array:
        return rows.apply(squared, rows.gap)


class Median(Metric):
    """A metric whose value is the weighted median of its losses."""

    ranked = False
    adds_up = False


class MedianMiss(Median):
    """The weighted median of the misses: half of the weight is missed by less."""

    name = "mdae"
    label = "MdAE"
    arithmetic = "miss", "the weighted median of the losses"
    objective = "Fit with the absolute error. The median ignores the worse half of the misses, so check MAE too."
    errors_suffice = True

    def losses(self, rows: Rows) -> Array:
        return rows.apply(absolute, rows.gap)


class MedianPercentage(Median, Mape):
    """The weighted median of each miss as a percentage of its actual."""

    name = "mdape"
    label = "MdAPE"
    arithmetic = "100 × miss / |actual|", "the weighted median of the losses"
    objective = "Fit with the absolute error of the logarithms. The median ignores the worse half, so check WAPE too."
    instead = "mdae or wape"


class Concordance(Metric):
    """A metric of how well the predictions put the rows in order.

    Each pair of rows adds both weights times the amount by which the actual of the row with the higher prediction
    exceeds the other's. A pair that ties adds nothing. The value is `without_order` plus that sum over `scale`.
    """

    ranked = False
    direction = "higher"
    adds_up = False

    @property
    def without_order(self) -> float:
        """Return the value of a model that predicts the same for every row."""
        raise NotImplementedError

    def scale(self, weight: Array, actual: Array) -> Array:
        """Return what the sum over pairs is divided by, from Σ weight and Σ weight × actual."""
        raise NotImplementedError

    def losses(self, rows: Rows) -> Array:
        return rows.gap

    def formula(self) -> list[str]:
        return [f"{self.heading} = {self.arithmetic[1]}"]


class Gini(Concordance):
    """How well the predictions sort the rows from low actuals to high. It is 0 for no order, and ignores the level."""

    name = "gini"
    label = "Gini"
    arithmetic = (
        "actual − predicted",
        "1 − 2 × the area under cumulative actual against cumulative weight, in rising order of prediction",
    )
    objective = "Predict the mean, with a deviance. Gini sees only the order, so check the calibration too."
    instead = "mse"
    undefined_when = "the actuals do not add up to more than zero"

    @property
    def without_order(self) -> float:
        return 0.0

    def scale(self, weight: Array, actual: Array) -> Array:
        return weight * actual


class Auc(Concordance):
    """The chance that an event has a higher prediction than a row with no event. A tie counts half."""

    name = "auc"
    label = "AUC"
    arithmetic = "actual − predicted", "the weighted share of pairs of an event and a non-event that are in order"
    objective = "Predict the probability, with the log loss. AUC sees only the order, so check the calibration too."
    instead = "gini"
    undefined_when = "it needs both events and rows with no event"

    @property
    def without_order(self) -> float:
        return 0.5

    def scale(self, weight: Array, actual: Array) -> Array:
        return 2 * actual * (weight - actual)

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        yield outcomes_are_binary(rows, self.advice)
