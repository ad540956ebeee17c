"""From what a model's column holds to its predictions on the original scale."""

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, matrix
from costeval.data.model import columns
from costeval.data.model.part import Part
from costeval.data.model.plan import ModelColumns, Plan
from costeval.expressions.evaluation import ROUNDING


def figures(plan: Plan, table: pa.Table) -> Part:
    """Return a part with the actual, the weight and the predictions on the original scale, as yet unchecked."""
    actual = plan.actuals(table)
    models = plan.models
    stored = [np.zeros(len(table)) if model.is_late else columns.values(table, model.point) for model in models]
    part = Part(
        table, actual, np.ascontiguousarray(columns.work_out(plan.weight, table)), matrix(len(models), len(table))
    )
    with np.errstate(all="ignore"):
        for line, model, values in zip(part.predicted, models, stored, strict=True):
            plan.restored(model.holds, values, actual, out=line)
        if any(model.holds == "error" for model in models):
            lines = zip(models, stored, part.predicted, strict=True)
            part.gap = np.array([plan.settings.sign * v if s.holds == "error" else actual - p for s, v, p in lines])
        if plan.tracks_rounding:
            part.tolerance = np.array(
                [tolerance_of(plan, *line, actual) for line in zip(models, stored, part.predicted, strict=True)]
            )
    return part


def tolerance_of(plan: Plan, model: ModelColumns, stored: Array, predicted: Array, actual: Array) -> Array:
    """Return the rounding in a gap: each number's share, at the precision at which it was stored."""
    of_actual, of_edges = plan.rounding
    own = max(model.rounding, ROUNDING)
    if model.holds == "error":
        return (own + of_edges + of_actual) * np.abs(stored)
    size = np.abs(predicted)
    if model.holds != "prediction":  # an error in a logarithm is a relative error in the prediction
        size = size + (size + (model.holds == "log1p")) * np.abs(stored)
    return own * size + max(of_actual, ROUNDING) * np.abs(actual) + of_edges * np.abs(actual - predicted)
