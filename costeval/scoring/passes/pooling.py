"""Under `privacy`: pooling the levels that have too few rows, before anything is worked out for them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Mask, whole
from costeval.data.model.column_id import ColumnId
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.data.model.stream import Stream
from costeval.expressions.spelling import as_text
from costeval.scoring.accumulators.groups import Levels, segment_codes
from costeval.scoring.accumulators.losses import refuse_many_levels
from costeval.scoring.job import Job
from costeval.workers import Workers

POOLED = "(pooled)"


def too_small(rows: Array, fewest: int) -> Mask:
    """Return which of these groups to pool: the small ones, and the next smallest until the pool is large enough too.

    Otherwise the pool, or the total less all the others, would give the small ones away.
    """
    pooled = rows < fewest
    if pooled.any() and rows[pooled].sum() < fewest and not pooled.all():
        pooled[np.where(pooled, np.inf, rows).argmin()] = True
    return pooled


def pool_small_levels(job: Job, parts: Stream, workers: Workers) -> tuple[Job, Stream]:
    plan, fewest = job.plan, job.plan.settings.privacy.fewest_rows
    if fewest == 1 or not plan.segments:
        return job, parts
    counted: dict[str, Levels] = {}
    for found in parts.map(partial(_count_levels, plan), workers):
        for name, levels in found.items():
            if counted.setdefault(name, levels) is not levels:
                counted[name].add(levels)
        refuse_many_levels(plan, {name: len(levels.labels) for name, levels in counted.items()})
    pools = {}
    for name, levels in counted.items():
        order = pc.sort_indices(levels.labels).to_numpy()  # so that the order of the rows settles no draw
        pools[plan.segments[name]] = levels.labels.take(order).filter(too_small(levels.sums[order, 0], fewest))
    return job, parts.then(partial(_relabelled, pools))


def _count_levels(plan: Plan, part: Part) -> dict[str, Levels]:
    """Count the rows that have weight: the others hide nothing."""
    rows = part.counted(plan)
    coded = {name: segment_codes(part, column_id) for name, column_id in plan.segments.items() if len(part)}
    return {
        name: Levels(labels, np.bincount(codes, rows).astype(float)[:, None]) for name, (codes, labels) in coded.items()
    }


def _relabelled(pools: dict[ColumnId, pa.Array], part: Part) -> list[Part]:
    def pooled(table: pa.Table) -> pa.Table:
        for column_id, pool in pools.items():
            if (index := table.schema.get_field_index(column_id)) >= 0:
                labels = as_text(whole(table[column_id]))
                table = table.set_column(index, column_id, pc.if_else(pc.is_in(labels, pool), POOLED, labels))
        return table

    excluded = {reason: pooled(table) for reason, table in part.excluded.items()}
    return [replace(part, table=pooled(part.table), excluded=excluded)]
