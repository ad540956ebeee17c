"""`sum_by`: each part is summed by group, and the partial sums of a group are summed again in its bucket."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import whole
from costeval.data.combine.agreement import disagreements
from costeval.data.combine.buckets import Buckets, bucket_count
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, with_errors
from costeval.data.model.column_id import MAIN_PLACE, columns_of_kind, error_column
from costeval.data.model.keys import group_codes
from costeval.data.model.part import SIZE, Part, cut, line_columns
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.scratch import Extent, pack
from costeval.data.model.staging import Staging
from costeval.data.model.stream import Load, Stream
from costeval.data.model.violations import cell_error_in

_LACKS = "lacks"


def summed(plan: Plan, parts: Stream[Part], cells: int, staging: Staging) -> Stream[Part]:
    """Return parts whose rows are whole groups. `cells` is about how many cells the given parts hold."""
    scratch, set_aside = staging.scratch, list[tuple[int, Extent]]()

    def keep_excluded(part: Part) -> Iterator[Part]:
        if table := part.excluded.get("where"):
            set_aside.append((table[MAIN_PLACE][0].as_py(), scratch.put(pack(table))))
        yield part

    count = bucket_count(cells, plan.part_cells)
    buckets = Buckets(parts.then(keep_excluded).then(partial(_partial_sums, plan)), plan.sum_by, count, staging)

    def excluded(extent: Extent) -> Iterator[Part]:
        part = Part.from_flat(buckets.empty_table())
        part.excluded["where"] = scratch.get(extent)
        yield part

    def groups(index: int) -> Iterator[Part]:
        for batch in _whole_groups(plan, buckets.chunks(index, 32 * plan.part_cells)):
            for piece in cut(plan, batch):
                yield from _as_part(plan, piece)

    loads: list[Load[Part]] = [partial(groups, index) for index in range(count)]
    loads += [partial(excluded, extent) for _, extent in sorted(set_aside)]
    return Stream(lambda remote: loads, staged=True)


def _summed(plan: Plan, table: pa.Table) -> pa.Table:
    """Return a row for each group. Rows that lack something are summed apart from the others, and only counted."""
    codes, firsts = group_codes([whole(table[column_id]) for column_id in (*plan.sum_by, _LACKS)])
    adds_up = {"actual", SIZE, *plan.stand_ins.values(), *line_columns(table)}
    added = [name for name in table.column_names if name in adds_up]
    frame = pd.DataFrame({name: columns.numbers(table, name) for name in added}, copy=False)
    groups = pd.Categorical.from_codes(codes, pd.RangeIndex(len(firsts)), validate=False)
    totals = frame.groupby(groups, observed=False).sum()  # compensated, so that totals as typed come out as typed
    made = {name: totals[name].to_numpy() for name in added}
    if plan.time:
        made[plan.time] = pd.Series(columns.values(table, plan.time)).groupby(groups, observed=False).min().to_numpy()
    complete = whole(table[_LACKS]).to_numpy() == 0
    agreed = [column_id for column_id in plan.shared if column_id not in plan.sum_by]
    errors = [*disagreements(table, agreed, codes, firsts, complete, CellError.GROUP_DISAGREES, plan.places)]
    if error_column(0) in table.column_names:
        earlier = whole(table[error_column(0)])
        rows = np.full(len(firsts), -1)
        has_error = np.flatnonzero(earlier.is_valid().to_numpy(zero_copy_only=False))
        rows[codes[has_error]] = has_error
        errors.append(earlier.take(pa.array(rows, mask=rows < 0)))
    rest = table.drop_columns(list(made)).take(firsts)
    summed = pa.table(rest.columns + [pa.array(column) for column in made.values()], rest.column_names + list(made))
    return with_errors(summed, 0, errors)


def _partial_sums(plan: Plan, part: Part) -> Iterator[Batch]:
    def marked(table: pa.Table, lacks: int) -> pa.Table:
        return table.append_column(SIZE, pa.array(np.ones(len(table)))).append_column(
            _LACKS, pa.array(np.full(len(table), lacks))
        )

    places = [column_id for column_id in columns_of_kind(part.table, "place") if not column_id.name]
    kept = {*plan.sum_by, *plan.shared, plan.time, *places, *plan.stand_ins.values()}
    part.table = part.table.select([n for n in part.table.column_names if n in kept])
    tables = [marked(part.flat(), 0)]
    if "missing" in part.excluded:
        tables.append(marked(part.excluded["missing"].select(part.table.column_names), 1))
    del part.counts.rows["missing"]  # counted when the groups are whole
    yield Batch(_summed(plan, columns.stacked(tables)), part.counts)


def _whole_groups(plan: Plan, chunks: Iterator[pa.Table]) -> Iterator[Batch]:
    table = _summed(plan, next(chunks))
    for chunk in chunks:
        table = _summed(plan, columns.stacked([table, chunk]))
    codes, firsts = group_codes([whole(table[column_id]) for column_id in plan.sum_by])
    dropped = np.bincount(codes, whole(table[_LACKS]).to_numpy(), len(firsts))[codes]
    yield Batch(table.drop_columns(_LACKS).append_column(_LACKS, pa.array(dropped > 0)), RowCounts())


def _as_part(plan: Plan, batch: Batch) -> Iterator[Part]:
    dropped = whole(batch.table[_LACKS]).to_numpy(zero_copy_only=False)
    table = batch.table.drop_columns(_LACKS)
    batch.counts.violation = cell_error_in(table, plan.sum_by)
    part = Part.from_flat(table[:0] if batch.counts.violation else table.filter(~dropped))
    part.counts = batch.counts
    if dropped.any():
        part.excluded["missing"] = Part.from_flat(table.filter(dropped)).table
        part.counts.rows["missing"] += int(columns.numbers(part.excluded["missing"], SIZE).sum())
    yield part
