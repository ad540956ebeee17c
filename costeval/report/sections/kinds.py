"""The kinds of measure that the page must explain differently."""

from costeval.measures.measure import Measure
from costeval.measures.quantile_metrics import QuantileMetric
from costeval.measures.series_metrics import ScaledMetric, SeriesAverage


def row_measure(measure: Measure) -> Measure:
    """Return the measure that prices one row. For an average over series, it is the metric that is averaged."""
    return measure.metric if isinstance(measure, SeriesAverage) else measure


def prices_quantiles(measure: Measure) -> bool:
    return isinstance(row_measure(measure), QuantileMetric)


def has_a_curve(measure: Measure) -> bool:
    """Return whether a row's loss follows from one actual and one prediction, both of which can be any amount."""
    is_of_probabilities = measure.prediction_bound.high <= 1
    return not (is_of_probabilities or isinstance(row_measure(measure), ScaledMetric | QuantileMetric))
