"""Tables that come from Python: pandas or Polars frames, and anything else that gives an Arrow stream."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from costeval.arrays import even_size, whole
from costeval.data.model.scratch import Scratch, pack
from costeval.data.read.arrow_columns import ArrowColumns
from costeval.data.read.header import column_names
from costeval.data.read.objects import column_of
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand
from costeval.errors import DataError, listing, suggest

if TYPE_CHECKING:
    import pandas as pd

_DIGESTED_ROWS = 1 << 16


class PythonTable(Reader):
    """A table that was passed from Python."""

    def sha256(self, positions: list[int]) -> str:
        """Return a digest of the values in these columns."""
        digest = hashlib.sha256()
        for cells in self.scan(positions, _DIGESTED_ROWS):
            batch = pa.record_batch(list(cells.columns.values()), [self.header[position] for position in positions])
            digest.update(batch.serialize())
            for column in batch.columns:
                if pa.types.is_dictionary(column.type):
                    digest.update(pa.record_batch([column.dictionary], ["levels"]).serialize())
        return digest.hexdigest()


class Frames:
    """What was passed as `data`: nothing, one table for the main source, or a mapping of tables by name."""

    def __init__(self, data: object, scratch: Scratch) -> None:
        self.scratch = scratch
        self.tables: Mapping[str | None, object] = data if isinstance(data, Mapping) else {None: data}
        self._opened: dict[int, PythonTable] = {}

    def reader(self, name: str | None) -> PythonTable:
        """Return a reader of the table of this name, or of the only one. A stream may serve several sources."""
        if (table := self.tables.get(name)) is None:
            raise self._absent(name)
        if id(table) not in self._opened:
            self._opened[id(table)] = self._open(table, "the DataFrame" if name is None else f'the frame "{name}"')
        return self._opened[id(table)]

    def _absent(self, name: str | None) -> DataError:
        if name is None:
            return DataError("The rows came from a DataFrame, which is not here. Pass it as `data=`.")
        if known := [str(other) for other in self.tables if other is not None]:
            return DataError(f'`data` has no frame "{name}", only {listing(known)}.{suggest(name, known)}')
        return DataError(f'The frame "{name}" is not here.\nPass it with evaluate(config, {{"{name}": table}}).')

    def _open(self, table: object, label: str) -> PythonTable:
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(table, pandas.DataFrame):
            return _PandasFrame(table, label)
        if not hasattr(table, "__arrow_c_stream__"):
            hint = " Call its collect() first." if hasattr(table, "collect") else ""
            raise DataError(
                "`data` must be a pandas or Polars DataFrame, an Arrow stream or a dict of them, "
                f"not {type(table).__name__}.{hint}"
            )
        try:
            return _ArrowFrame(table, label, self.scratch)
        except (pa.ArrowException, OSError) as error:  # a single column, say, or a stream that has been used up
            raise DataError(f"{label}: cannot be read as a table: {error}") from None


class _ArrowFrame(PythonTable):
    """A frame is read where it lies. A stream can be read only once and may be large, so it goes to scratch."""

    def __init__(self, source: object, label: str, scratch: Scratch) -> None:
        self.label, self.estimate = label, 0
        self._loaders: list[partial[pa.Table]] = []
        stream = pa.RecordBatchReader.from_stream(source)
        for batch in stream:
            self.estimate += len(batch)
            if hasattr(source, "__len__"):
                self._loaders.append(partial(pa.Table.from_batches, [batch]))
            else:
                self._loaders.append(partial(scratch.get, scratch.put(pack(pa.Table.from_batches([batch])))))
        self.columns = ArrowColumns(label, stream.schema, self.estimate)
        self.header = self.columns.header

    def type_of(self, position: int) -> pa.DataType:
        return self.columns.type_of(position)

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        stored = self.columns.stored(request)
        tables = (load().select(stored or [0]) for load in self._loaders)
        return map(in_hand, self.columns.in_parts(tables, stored, request, even_size(self.estimate, request.rows)))


class _PandasFrame(PythonTable):
    """A pandas frame. Its named index levels count as columns, and a column may hold objects of several types."""

    def __init__(self, frame: "pd.DataFrame", label: str) -> None:
        self.label, self.estimate = label, len(frame)
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self.columns = [frame.iloc[:, index] for index in range(frame.shape[1])]
        self.columns += [frame.index.get_level_values(name).to_series() for name in levels]
        self.header = column_names(map(str, [*frame.columns, *levels]))

    def type_of(self, position: int) -> pa.DataType | None:
        column = self.columns[position]
        return None if column.dtype == object else _arrow(column.iloc[:0]).type

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        rows = even_size(self.estimate, request.rows)
        for start in range(0, self.estimate, rows):
            stop = min(start + rows, self.estimate)
            columns = {position: _arrow(self.columns[position].iloc[start:stop]) for position in request.positions}
            yield in_hand(Cells(columns, np.arange(start + 1, stop + 1)))


def _arrow(column: "pd.Series") -> pa.Array:
    if column.dtype.name.startswith("period"):
        column = column.dt.start_time
    if column.dtype != object:
        try:
            return whole(pa.array(column, from_pandas=column.dtype != np.float64))
        except (pa.ArrowException, TypeError):  # sparse columns, or categories of several types
            pass
    return column_of(column.astype(object).where(column.notna(), None).tolist())
