"""From a table of columns to parts: `where`, `missing`, and the count of what they leave out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import whole
from costeval.data.check import lookalikes, missing, unique
from costeval.data.check.predictions import figures
from costeval.data.check.rules import invalid
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import LATE_LINES, Batch, Ending, RowCounts
from costeval.data.model.violations import cell_error_in
from costeval.measures.bounds import NOT_NEGATIVE


def passing(plan: Plan, table: pa.Table) -> tuple[pa.Table, Any, Any]:
    """The rows that `where` does not rule out, its outcome for them (NaN if undecided), and a mask of the others."""
    if plan.where is None:
        return table, None, np.False_
    verdict = columns.work_out(plan.where, table)
    out = verdict == 0
    return (table.filter(~out), verdict[~out], out) if out.any() else (table, verdict, out)


def select(plan: Plan, in_file_order: bool, batch: Batch) -> Iterator[Part]:
    """A part with a violation has it in its counts, and no rows."""
    counts = batch.counts
    counts.rows["read"] += len(batch.table)
    counts.alike |= lookalikes.in_table(plan, batch.table)
    table, verdict, out = passing(plan, batch.table)
    excluded: dict[str, pa.Table] = {}
    if out.any():
        _leave_out(plan, counts, "where", batch.table, out)
        excluded |= {"where": batch.table.filter(out)} if plan.keeps_excluded else {}
    if plan.key:
        counts.keys.append(unique.evidence(plan.key, table, in_file_order))
    violation = cell_error_in(table, plan.key, short_rows=False)
    if not violation and (lacks := missing.lacks(plan, table, verdict)):
        if plan.settings.data.missing == "error":
            violation = missing.as_violation(plan, table, lacks)
        else:
            lacking = np.logical_or.reduce([lack.rows for lack in lacks])
            counts.lacking.update({lack.what: int(lack.rows.sum()) for lack in lacks if not lack.model})
            counts.lacking_models.update({lack.model: int(lack.rows.sum()) for lack in lacks if lack.model})
            _leave_out(plan, counts, "missing", table, lacking)
            excluded["missing"], table = table.filter(lacking), table.filter(~lacking)
    violation = violation or cell_error_in(table, plan.key)
    part = figures(plan, table[:0] if violation else table)
    if violation := violation or (invalid(plan, part) if plan.sum_by else None):
        part, counts.violation = figures(plan, table[:0]), violation
    counts.endings = _endings(plan, table) if len(table) else {}
    part.counts, part.excluded = counts, excluded
    yield part


def _leave_out(plan: Plan, counts: RowCounts, reason: str, table: pa.Table, rows: Any) -> None:
    weight = columns.work_out(plan.weight, table)[rows]
    counts.rows[reason] += len(weight)
    counts.weights[reason] += float(weight[NOT_NEGATIVE.holds(weight)].sum())  # type: ignore[assignment]


def _endings(plan: Plan, table: pa.Table) -> dict[int, Ending]:
    places = whole(table[MAIN_PLACE]).to_numpy()
    actual = columns.values(table, plan.actual) if plan.actual else np.zeros(len(table))
    first, last = (columns.file_and_line(int(end))[0] for end in (places.min(), places.max()))
    with np.errstate(all="ignore"):
        if first == last:
            ends, totals = places.max(), [columns.sum_present(actual)]
        else:
            files, ends = columns.file_and_line(places)[0] - first, np.zeros(last - first + 1, np.int64)
            np.maximum.at(ends, files, places)
            ends, totals = ends[files], np.bincount(files, np.nan_to_num(actual)).tolist()
    found: dict[int, Ending] = {}
    late = np.flatnonzero(places > ends - LATE_LINES)
    for place, value in zip(places[late].tolist(), actual[late].tolist(), strict=True):
        file, line = columns.file_and_line(place)
        lines = found.setdefault(file, Ending(float(totals[file - first]), {})).late
        lines[line] = lines.get(line, 0) + value
    return found
