"""Parquet files. A task is a run of row groups, which a worker opens and reads for itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from costeval.arrays import even_size
from costeval.data.read.arrow_columns import ArrowColumns
from costeval.data.read.files import File
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand

_MOST_PARTS_IN_A_TASK = 16


class _Stretch(NamedTuple):
    """Some row groups that follow each other."""

    groups: list[int]
    first: int
    """The number of rows before them."""
    rows: int


class Parquet(Reader):
    file: File

    def __init__(self, file: File) -> None:
        self.file, self.label = file, file.label
        with _opened(file) as parquet:
            self.metadata = parquet.metadata
            self.estimate = self.metadata.num_rows
            self.columns = ArrowColumns(self.label, parquet.schema_arrow, self.estimate)
        self.header = self.columns.header
        self._was_sent = False

    @property
    def is_read_by_cluster(self) -> bool:
        return self._was_sent

    def type_of(self, position: int) -> pa.DataType:
        return self.columns.type_of(position)

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        names = {position: self.columns.fields[position].name for position in self.columns.stored(request)}
        is_sent = request.remote and not self.file.is_copied
        self._was_sent |= is_sent
        # A footer with thousands of row groups is slow to parse again for each, and too big to send with each.
        metadata = None if is_sent else self.metadata
        most_rows = (2 if request.bulky else _MOST_PARTS_IN_A_TASK) * request.rows
        for stretch in self._stretches(request.rows):
            task = partial(_read, self.file, metadata, stretch, self.columns, names, request)
            if not is_sent and (request.remote or stretch.rows > most_rows):
                yield from map(in_hand, task())  # a huge group can only be read in order, but scored in parallel
            else:
                yield task

    def _stretches(self, most_rows: int) -> Iterator[_Stretch]:
        groups: list[int] = []
        first = rows = 0
        for group in range(self.metadata.num_row_groups):
            size = self.metadata.row_group(group).num_rows
            if groups and rows + size > most_rows:
                yield _Stretch(groups, first, rows)
                groups, first, rows = [], first + rows, 0
            groups.append(group)
            rows += size
        if groups:
            yield _Stretch(groups, first, rows)


@contextmanager
def _opened(
    file: File, metadata: pq.FileMetaData | None = None, dictionaries: Sequence[str] = ()
) -> Iterator[pq.ParquetFile]:
    with file.explained(), file.open_for_arrow() as stream:
        yield pq.ParquetFile(
            stream,
            metadata=metadata,
            read_dictionary=list(dictionaries),
            buffer_size=1 << 16,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # in nanoseconds, Spark's 9999-12-31 would wrap round to 1816
        )


def _read(
    file: File,
    metadata: pq.FileMetaData | None,
    stretch: _Stretch,
    columns: ArrowColumns,
    names: dict[int, str],
    request: ReadRequest,
) -> Iterator[Cells]:
    if metadata is None:
        with _opened(file) as parquet:
            metadata = parquet.metadata
    repeated = {name for position, name in names.items() if position in request.repeated}
    first, rows = stretch.first, even_size(stretch.rows, request.rows)
    with _opened(file, metadata, _dictionary_readable(repeated, metadata, stretch.groups)) as parquet:
        for batch in parquet.iter_batches(rows, stretch.groups, list(dict.fromkeys(names.values())), use_threads=False):
            found = batch.schema.names
            stored = {position: batch.column(found.index(name)) for position, name in names.items()}
            yield columns.cells(stored, request.positions, first, len(batch))
            first += len(batch)


def _dictionary_readable(names: set[str], metadata: pq.FileMetaData, groups: list[int]) -> list[str]:
    """Return those of these columns that Arrow can read straight into a dictionary: all but the delta-encoded."""
    leaves = [leaf for leaf in range(metadata.num_columns) if names and metadata.schema.column(leaf).path in names]
    chunks = [metadata.row_group(group).column(leaf) for group in groups for leaf in leaves]
    return sorted(names - {chunk.path_in_schema for chunk in chunks if "DELTA" in " ".join(chunk.encodings)})
