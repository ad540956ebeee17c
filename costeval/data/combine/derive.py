"""Adding the columns that are worked out row by row: `value` models, fallbacks, and the points of quantile models."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from costeval.arrays import Array
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, with_errors
from costeval.data.model.derived import Computed, Derivation, QuantileAt, Restored
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import Batch
from costeval.measures.quantiles import quantile_at


def derive(plan: Plan, batch: Batch) -> Iterator[Batch]:
    yield Batch(with_derived(plan, batch.table), batch.counts)


def with_derived(plan: Plan, table: pa.Table) -> pa.Table:
    """Return the table with the plan's derived columns, and with an error on each row that makes no sense."""
    errors = [*_forecasts_after_the_fact(plan, table)]
    for derivation in plan.derived:
        with np.errstate(all="ignore"):
            values = np.ascontiguousarray(_work_out(plan, table, derivation))
        table = table.append_column(derivation.output, pa.array(values))
        if isinstance(derivation, Computed) and (undefined := columns.absent(values)).any():
            inputs = (columns.values(table, column_id) for column_id in columns.used_by(derivation.node))
            if (undefined := undefined & ~columns.any_absent(inputs)).any():
                errors.append(CellError.UNDEFINED_MODEL.at(derivation.output.name, undefined, [""] * undefined.sum()))
    return with_errors(table, 0, errors)


def _work_out(plan: Plan, table: pa.Table, derivation: Derivation) -> Array:
    match derivation:
        case Restored(stored=stored, holds=holds):
            values = columns.values(table, stored)
            return values if holds == "prediction" else plan.restored(holds, values, plan.actuals(table))
        case Computed(node=node):
            return columns.work_out(node, table)
        case QuantileAt(quantiles=quantiles, level=level):
            by_level = {own: columns.values(table, column_id) for own, column_id in quantiles}
            return quantile_at(by_level, columns.work_out(level, table))


def _forecasts_after_the_fact(plan: Plan, table: pa.Table) -> Iterator[pa.Array]:
    origin, time = plan.series.origin, plan.time
    if origin and time and (early := columns.values(table, time) <= columns.values(table, origin)).any():
        times, origins = (columns.shown(table, column_id, np.flatnonzero(early)) for column_id in (time, origin))
        details = [f"{own}, with the origin {known}" for own, known in zip(times, origins, strict=True)]
        yield CellError.NOT_AFTER_ORIGIN.at(time.name, early, details)
