"""From a table of columns to parts: `where`, `missing`, and the count of what they leave out."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask, whole
from costeval.data.check import lookalikes, missing, unique
from costeval.data.check.predictions import figures
from costeval.data.check.rules import invalid
from costeval.data.model import columns
from costeval.data.model.column_id import place_column
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.violations import cell_error_in
from costeval.measures.bounds import NOT_NEGATIVE


def passing(plan: Plan, table: pa.Table) -> tuple[pa.Table, Array | None, Mask]:
    """Return the rows that `where` does not rule out, its outcome for them (NaN if undecided), and the others."""
    if plan.where is None:
        return table, None, np.zeros(0, bool)
    passes = columns.work_out(plan.where, table)
    out = passes == 0
    return (table.filter(~out), passes[~out], out) if out.any() else (table, passes, out)


def select(plan: Plan, in_file_order: bool, batch: Batch) -> Iterator[Part]:
    """Yield the batch as a part. If its rows break a rule, the part has the violation in its counts, and no rows."""
    counts = batch.counts
    counts.rows["read"] += len(batch.table)
    counts.alike |= lookalikes.in_table(plan, batch.table)
    table, passes, out = passing(plan, batch.table)
    excluded: dict[str, pa.Table] = {}
    if out.any():
        _leave_out(plan, counts, "where", batch.table, out)
        if plan.keeps_excluded:
            excluded["where"] = batch.table.filter(out)
    if plan.key:
        counts.keys.append(unique.evidence(plan.key, table, in_file_order))
    violation = cell_error_in(table, plan.key, short_rows=False)
    if not violation and (lacks := missing.lacks(plan, table, passes)):
        if plan.settings.data.missing == "error":
            violation = missing.as_violation(plan, table, lacks)
        else:
            lacking = np.logical_or.reduce([lack.rows for lack in lacks])
            counts.lacking.update({lack.what: int(lack.rows.sum()) for lack in lacks if not lack.model})
            counts.lacking_models.update({lack.model: int(lack.rows.sum()) for lack in lacks if lack.model})
            counts.unmatched = missing.unmatched_keys(plan, table, lacks[0]) if lacking.all() else None
            _leave_out(plan, counts, "missing", table, lacking)
            excluded["missing"], table = table.filter(lacking), table.filter(~lacking)
    violation = violation or cell_error_in(table, plan.key)
    part = figures(plan, table[:0] if violation else table)
    if violation := violation or (invalid(plan, part) if plan.sum_by else None):
        part, counts.violation = figures(plan, table[:0]), violation
    part.counts, part.excluded = counts, excluded
    yield part


def scored_rows(plan: Plan, source: int, batch: Batch) -> Integers:
    """Return where the batch's rows that are to be scored stand in one source."""
    table, passes, _ = passing(plan, batch.table)
    if plan.settings.data.missing == "drop" and (lacks := missing.lacks(plan, table, passes)):
        table = table.filter(~np.logical_or.reduce([lack.rows for lack in lacks]))
    return whole(table[place_column(source)]).drop_null().to_numpy()


def _leave_out(plan: Plan, counts: RowCounts, reason: str, table: pa.Table, rows: Mask) -> None:
    weight = columns.work_out(plan.weight, table)[rows]
    counts.rows[reason] += len(weight)
    counts.weights[reason] += float(weight[NOT_NEGATIVE.holds(weight)].sum())  # type: ignore[assignment]
