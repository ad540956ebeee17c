"""Bringing rows with equal keys together on disk: each goes to the bucket that its key's hash picks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers
from costeval.data.model import columns
from costeval.data.model.keys import hashes, mix
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.scratch import Scratch, pack
from costeval.data.model.staging import Staging
from costeval.data.model.stream import Stream

_MOST_BUCKETS = 1 << 14
_MOST_LEVELS = 100
"""Every slice carries its dictionaries along, so only small ones pay."""


def bucket_count(cells: int, part_cells: int) -> int:
    """Return how many buckets hold about a part each. Vast inputs get larger ones, or the slices would be too small."""
    parts = cells / part_cells
    return int(min(parts + 1, 64 + parts / 4, _MOST_BUCKETS))


class _Written(NamedTuple):
    """A batch that has been put aside."""

    extents: Integers
    """The offset and the size of its slice of each bucket."""
    schema: pa.Schema
    counts: RowCounts


def _split(key: Sequence[str], count: int, scratch: Scratch, batch: Batch) -> _Written:
    """Write each of the batch's rows to the bucket that its key picks."""
    table = columns.without_dictionaries(batch.table, _MOST_LEVELS)
    ends = np.array([len(table)])
    if count > 1:
        bucket = (((mix(hashes(table, key)) >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)).astype(np.uint16)
        table = table.take(np.argsort(bucket.astype(np.uint8) if count <= 256 else bucket, kind="stable"))
        ends = np.cumsum(np.bincount(bucket, minlength=count))
    extents = np.zeros((count, 2), np.int64)
    for index, (start, end) in enumerate(zip(np.r_[0, ends].tolist(), ends.tolist(), strict=False)):
        if end > start:
            extents[index] = scratch.put(pack(table.slice(start, end - start)))
    return _Written(extents, table.schema, batch.counts)


class Buckets:
    """A stream's rows, put aside by their key. Within a bucket, rows keep their order."""

    def __init__(self, stream: Stream[Batch], key: Sequence[str], count: int, staging: Staging) -> None:
        self.count, self.scratch = count, staging.scratch
        self.schema: pa.Schema | None = None
        extents = []
        for written in stream.map(partial(_split, key, count, staging.scratch), staging.workers):
            self.schema = written.schema
            extents.append(written.extents)
            staging.absorb(written.counts)
        self._extents = np.array(extents, np.int64).reshape(-1, count, 2)

    @property
    def is_empty(self) -> bool:
        return not self._extents.any()

    def chunks(self, index: int, most_bytes: float) -> Iterator[pa.Table]:
        """Yield a bucket in pieces, for when one key has more rows than memory. There is always at least one."""
        extents = [extent for extent in self._extents[:, index].tolist() if extent[1]]
        tables, size = [], 0
        for number, extent in enumerate(extents, 1):
            tables.append(self.scratch.get(extent))
            if (size := size + extent[1]) > most_bytes or number == len(extents):
                yield columns.stacked(tables)
                tables, size = [], 0
        if not extents and self.schema is not None:
            yield self.schema.empty_table()

    def empty_table(self) -> pa.Table:
        assert self.schema is not None
        return self.schema.empty_table()

    def read(self, index: int) -> pa.Table:
        return next(self.chunks(index, np.inf))

    def stream(self, load: Callable[[int], Iterator[Batch]]) -> Stream[Batch]:
        """Return the stream of what `load` makes of each bucket, given its index."""
        return Stream(lambda remote: (partial(load, index) for index in range(self.count)), staged=True)
