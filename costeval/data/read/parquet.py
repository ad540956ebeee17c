"""Parquet files. A task is a run of row groups, which a worker opens and reads for itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from costeval.arrays import even_size
from costeval.data.read.files import File, is_url
from costeval.data.read.header import tidy
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand

_MOST_PARTS_IN_A_TASK = 16


class Parquet(Reader):
    file: File

    def __init__(self, file: File) -> None:
        self.file, self.label = file, file.label
        with _opened(file) as parquet:
            self.schema = parquet.schema_arrow
            self.metadata = parquet.metadata
        self.header = [tidy(name) or f"column {index + 1}" for index, name in enumerate(self.schema.names)]
        self.estimate = self.metadata.num_rows

    def type_of(self, position: int) -> pa.DataType:
        return self.schema.field(position).type

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        names = {position: self.schema.names[position] for position in request.positions}
        # A footer with thousands of row groups is slow to parse again for each, and too big to send with each.
        metadata = None if request.remote else self.metadata
        groups: list[int] = []
        first = rows = 0
        sizes = [self.metadata.row_group(group).num_rows for group in range(self.metadata.num_row_groups)]
        for group, size in enumerate(sizes):
            groups.append(group)
            rows += size
            if group + 1 == len(sizes) or rows + sizes[group + 1] > request.rows:
                task = partial(_read, self.file, metadata, groups, first, even_size(rows, request.rows), names, request)
                if rows > (2 if request.bulky else _MOST_PARTS_IN_A_TASK) * request.rows and not request.remote:
                    yield from map(in_hand, task())  # a huge group can only be read in order, but scored in parallel
                else:
                    yield task
                groups, first, rows = [], first + rows, 0


@contextmanager
def _opened(file: File, **options: Any) -> Iterator[pq.ParquetFile]:
    with file.explained(), file.open() if is_url(file.location) else pa.OSFile(file.location) as stream:
        yield pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True, **options)


def _read(
    file: File, metadata: Any, groups: list[int], first: int, rows: int, names: dict[int, str], request: ReadRequest
) -> Iterator[Cells]:
    repeated = [names[position] for position in request.repeated]
    with _opened(file, metadata=metadata, read_dictionary=repeated) as parquet:
        for batch in parquet.iter_batches(rows, groups, list(dict.fromkeys(names.values())), use_threads=False):
            columns = {position: batch.column(batch.schema.names.index(name)) for position, name in names.items()}
            yield Cells(columns, np.arange(first + 1, first + 1 + len(batch)))
            first += len(batch)
