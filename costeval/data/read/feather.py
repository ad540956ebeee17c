"""Feather files, which are Arrow's own format, as a file or as a stream."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from costeval.arrays import even_size
from costeval.data.read.arrow_columns import ArrowColumns
from costeval.data.read.files import File
from costeval.data.read.reader import Reader, ReadRequest, ReadTask, in_hand
from costeval.errors import DataError


class Feather(Reader):
    file: File

    def __init__(self, file: File) -> None:
        self.file, self.label = file, file.label
        with self._batches([]) as batches:
            schema = batches.schema
        with self._batches([0]) as batches:
            self.estimate = sum(map(len, batches))
        self.columns = ArrowColumns(self.label, schema, self.estimate)
        self.header = self.columns.header

    @contextmanager
    def _batches(self, positions: list[int]) -> Iterator[pa.RecordBatchReader]:
        """Give the batches of the columns at these positions, in rising order, or of all if none is named."""
        options = pa.ipc.IpcReadOptions(included_fields=positions, use_threads=False)
        with self.file.explained(), self.file.open_for_arrow() as stream:
            start = stream.read(6)
            stream.seek(0)
            if start.startswith(b"FEA1"):
                raise DataError(
                    f"{self.label}: is in Feather's first version, which is not read.\nSave it as version 2."
                )
            if start == b"ARROW1":
                opened = pa.ipc.open_file(stream, options=options)
                batches = map(opened.get_batch, range(opened.num_record_batches))
                yield pa.RecordBatchReader.from_batches(opened.schema, batches)
            else:
                yield pa.ipc.open_stream(stream, options=options)

    def type_of(self, position: int) -> pa.DataType:
        return self.columns.type_of(position)

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        stored = sorted(self.columns.stored(request))
        with self._batches(stored or [0]) as batches:
            tables = (pa.table(batch) for batch in batches)
            rows = even_size(self.estimate, request.rows)
            yield from map(in_hand, self.columns.in_parts(tables, stored, request, rows))
