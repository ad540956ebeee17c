"""A query on an SQLAlchemy URL. It runs once, read-only, and its rows are streamed to a scratch file."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from costeval.arrays import whole
from costeval.config.sources import Source
from costeval.data.model.scratch import Extent, Scratch, pack
from costeval.data.read.arrow_columns import recut
from costeval.data.read.environment import Environment
from costeval.data.read.header import column_names
from costeval.data.read.objects import column_of
from costeval.data.read.query import one_select
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand
from costeval.errors import DataError, RunError
from costeval.redaction import mask_url

if TYPE_CHECKING:
    from costeval.data.read.connection import Server

_FETCH_CELLS = 1 << 18


class Database(Reader):
    def __init__(self, source: Source, folder: Path, environment: Environment, scratch: Scratch) -> None:
        if not find_spec("sqlalchemy"):
            raise RunError('Reading a database needs SQLAlchemy. Install it with: pip install ".[sql]"')
        from costeval.data.read.connection import Server

        self.label = f"the query on {mask_url(source.url or '')}"
        self.scratch = scratch
        self.extents: list[Extent] = []
        self.header, self.estimate = [], 0
        server = Server(source.url or "", self.label, folder, environment)
        digest = hashlib.sha256()
        for table in self._fetch(server, one_select(source.query or "", server.backend, environment)):
            packed = pack(table)
            digest.update(packed)
            self.extents.append(scratch.put(packed))
            self.estimate += len(table)
        self.sha256 = digest.hexdigest()

    @property
    def _rows_at_once(self) -> int:
        if not self.header:
            raise DataError(f"{self.label}: returns no columns.")
        return max(_FETCH_CELLS // len(self.header), 1)

    def _fetch(self, server: "Server", query: str) -> Iterator[pa.Table]:
        """Yield the query's rows in tables whose size depends only on the number of columns."""
        from costeval.data.read import postgres

        with postgres.arrow_rows(server, query) as batches:
            if batches is not None:
                self.header = column_names(batches.schema.names)
                for table in recut(map(pa.table, batches), self._rows_at_once):
                    named = zip(table.columns, self.header, strict=True)
                    yield pa.table([postgres.as_from_python(*pair, self.label) for pair in named], self.header)
                return
        with server.connect() as connection:
            result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(query)
            self.header = column_names(result.keys())
            for rows in result.partitions(self._rows_at_once):
                yield pa.table([column_of(_in_utc(values)) for values in zip(*rows, strict=True)], self.header)

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        first = 1
        for extent in self.extents:
            table = self.scratch.get(extent)
            for start in range(0, len(table), request.rows):
                rows = table.slice(start, request.rows)
                columns = {position: whole(rows.column(position)) for position in request.positions}
                yield in_hand(Cells(columns, np.arange(first, first + len(rows))))
                first += len(rows)


def _in_utc(values: Sequence[object]) -> Sequence[object]:
    """Return a column with its instants in UTC, for databases that keep each one's own offset."""
    if not isinstance(next((value for value in values if value is not None), None), datetime):
        return values
    return [value.astimezone(UTC) if isinstance(value, datetime) and value.utcoffset() else value for value in values]
