"""Keeping the rows of one series and origin in one part, as metrics that are averaged by series need."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from costeval.data.model.part import Part, rows_in_a_part, series_groups
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.series import SHARE


def cut_between_groups(plan: Plan, batch: Batch) -> Iterator[Batch]:
    """Cut a bucket into parts of about the usual size, but never through a group."""
    table, counts = batch
    size = rows_in_a_part(plan, len(table))
    if len(table) <= size:
        yield batch
        return
    codes = series_groups(plan, table)
    table = table.take(np.argsort(codes, kind="stable"))
    ends = np.cumsum(np.bincount(codes))
    cuts = np.unique(np.r_[0, ends[np.searchsorted(ends, range(size, len(table), size))], len(table)])
    for start, end in pairwise(cuts.tolist()):
        yield Batch(table.slice(start, end - start), counts if start == 0 else RowCounts())


def with_shares(plan: Plan, part: Part) -> Iterator[Part]:
    """Note each row's share of its group, so that the row still knows it when it is taken out for a sample."""
    codes = series_groups(plan, part.table)
    part.table = part.table.append_column(SHARE, pa.array(1 / np.bincount(codes)[codes]))
    yield part
