"""The question that a config asks: what the actual is, how the rows are weighted, and which metrics judge it."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from costeval.expressions.syntax import as_operand
from costeval.starter import metrics, names
from costeval.starter.actual import likeliest_readings
from costeval.starter.draft import Draft
from costeval.starter.readings import Figures, Reading, grows_with, restored


def add_actual(draft: Draft, figures: Figures) -> Reading:
    """Fill in the actual and the weight, and return the reading that they come from, or else the likeliest."""
    table = figures.whole_table
    weights = _weights_in(table)
    readings = likeliest_readings(figures, weights) or [Reading(name, {}) for name in table if name not in weights]
    reading = readings[0]
    draft.weight = reading.per or next(iter(weights), None)
    if len(readings) > 1:
        draft.possible_actuals = [other.actual for other in readings]
        return reading
    draft.actual = reading.actual
    if reading.models:
        figures.add_poor_models(reading)
    if reading.per:
        draft.amount, draft.actual = reading.actual, f"{reading.actual}_per_{reading.per}"
        draft.columns[draft.actual] = f"{as_operand(reading.actual)} / {as_operand(reading.per)}"
        if (table[reading.per] == 0).any():
            draft.where.append(f"{as_operand(reading.per)} > 0")
    return reading


def _weights_in(table: pd.DataFrame) -> list[str]:
    """Return the columns that are named like weights, unless they are needed for the actual and a model."""
    named = [*names.called(names.EXPOSURE, table), *names.called_just(names.WEIGHT, table)]
    named += names.called("sample|case|row", names.called(names.WEIGHT, table))
    others = names.called(f"{names.PREDICTED}|{names.ACTUAL}", table)
    weights = [name for name in dict.fromkeys(named) if name not in others and table[name].min() >= 0]
    weights = [name for name in weights if table[name].any()]
    rest = [name for name in table if name not in weights]
    return weights if len(rest) >= 2 and len(names.called(names.PREDICTED, rest)) < len(rest) else []


def add_metrics(draft: Draft, figures: Figures, reading: Reading) -> None:
    """Fill in the metrics, and take back a weight that does not belong."""
    table = figures.whole_table[[reading.actual, *reading.models, *filter(None, [draft.weight])]].dropna()
    actual = table[reading.actual]
    if reading.per:
        table = table[table[reading.per] > 0]
        actual = table[reading.actual] / table[reading.per]
    predicted = np.array([restored(table[name].to_numpy(), scale) for name, scale in reading.models.items()])
    weight = table[draft.weight].to_numpy() if draft.weight else None
    is_exposure = bool(names.called(names.EXPOSURE, filter(None, [draft.weight])))
    # Amounts that grow with the exposure carry it already, so weighting them by it would count it twice.
    is_carried = (
        is_exposure and not reading.per and any(grows_with(line, table[draft.weight].to_numpy()) for line in predicted)
    )
    is_insured = is_exposure and draft.is_insurance and table[draft.weight].nunique() > 1
    is_rate = bool(reading.per) or (is_insured and not is_carried)
    choice = metrics.for_points(
        actual.to_numpy(), predicted, None if is_carried else weight, is_rate, any(reading.models.values())
    )
    draft.metrics, draft.why_metric = list(choice.metrics), choice.reason
    draft.are_probabilities = choice.are_probabilities
    if is_carried or (is_exposure and choice.are_probabilities):  # for a lender, the exposure is what a miss costs
        draft.exposure, draft.weight = draft.weight, None


def add_quantile_metrics(draft: Draft, levels: Collection[float], has_points: bool, comes_first: bool) -> None:
    """Put the metrics of quantiles before those of the points, or after them."""
    draft.has_quantiles = True
    of_quantiles = metrics.for_quantiles(levels)
    if has_points and not comes_first:
        draft.metrics = [*draft.metrics, *of_quantiles]
    else:
        draft.metrics = [*of_quantiles, "mae", "bias"] if has_points else of_quantiles
        draft.why_metric = "it scores all the quantiles together"
