"""The columns of a table that has an Arrow schema, with what pandas keeps in that schema's metadata."""

import json
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from costeval.arrays import mask, whole
from costeval.data.read.header import column_names
from costeval.data.read.reader import Cells, ReadRequest
from costeval.errors import DataError, printable

_PERIOD = "pandas.period"
_PERIOD_START = pa.timestamp("us")
_OTHER_TEXT = (pa.large_string(), pa.string_view())


class ArrowColumns:
    """Turns stored columns into those that later steps can parse."""

    def __init__(self, label: str, schema: pa.Schema, rows: int) -> None:
        self.label, self.fields = label, list(schema)
        self.index: range | None = None
        """The values of a named RangeIndex, which pandas does not store as a column."""
        names = list(schema.names)
        for entry in _index_entries(schema):
            if isinstance(entry, dict) and entry.get("name") is not None and str(entry["name"]) not in names:
                values = range(entry["start"], entry["stop"], entry["step"])
                if len(values) == rows:  # a file that was cut from a larger table keeps that table's metadata
                    self.index = values
                    names.append(str(entry["name"]))
        self.header = column_names(names)

    def type_of(self, position: int) -> pa.DataType:
        if position == len(self.fields):
            return pa.int64()
        field = self.fields[position]
        return _PERIOD_START if _period_frequency(field) else field.type

    def stored(self, request: ReadRequest) -> list[int]:
        """Return the positions of the stored columns that must be read for a request."""
        stored = [position for position in request.positions if position < len(self.fields)]
        nested = [position for position in stored if _is_nested(self.fields[position])]
        for position in nested:
            if position not in request.glanced:
                raise DataError(
                    f'{self.label}: column "{printable(self.header[position])}" holds lists or structs '
                    f"({printable(str(self.fields[position].type), 80)}), where one value for each row is needed.\n"
                    "Write the value that is meant as a column of its own."
                )
        return [position for position in stored if position not in nested]

    def cells(self, stored: dict[int, pa.Array], positions: Iterable[int], first: int, rows: int) -> Cells:
        """Return some rows as cells. `first` is the number of rows before them."""
        lines = np.arange(first + 1, first + 1 + rows)

        def column(position: int) -> pa.Array:
            if position in stored:
                return _parsable(whole(stored[position]), self.fields[position])
            if self.index is not None and position == len(self.fields):
                return pa.array(self.index.start + (lines - 1) * self.index.step)
            return pa.nulls(rows, pa.string())  # a nested column, which is only glanced at

        return Cells({position: column(position) for position in positions}, lines)

    def in_parts(
        self, tables: Iterable[pa.Table], stored: list[int], request: ReadRequest, rows: int
    ) -> Iterator[Cells]:
        """Yield tables of the `stored` columns as cells, `rows` at a time, however the tables were cut."""
        first = 0
        for table in recut(tables, rows):
            yield self.cells(dict(zip(stored, table.columns, strict=False)), request.positions, first, len(table))
            first += len(table)


def recut(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """Yield the same rows in tables of this many, but for the last."""
    waiting: list[pa.Table] = []
    count = 0
    for table in tables:
        waiting.append(table)
        count += len(table)
        if count >= rows:
            joined = pa.concat_tables(waiting)
            count %= rows
            yield from (joined.slice(start, rows) for start in range(0, len(joined) - count, rows))
            waiting = [joined.slice(len(joined) - count)] if count else []
    if count:
        yield pa.concat_tables(waiting)


def _index_entries(schema: pa.Schema) -> list[object]:
    return (schema.pandas_metadata or {}).get("index_columns", [])


def _is_nested(field: pa.Field) -> bool:
    return pa.types.is_nested(getattr(field.type, "storage_type", field.type))


def _period_frequency(field: pa.Field) -> str | None:
    """Return the frequency of a column of pandas periods. Its type is known to Arrow only once pandas has used it."""
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return field.type.freq
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return None


def _parsable(column: pa.Array, field: pa.Field) -> pa.Array:
    if frequency := _period_frequency(field):
        import pandas as pd

        ordinals = getattr(column, "storage", column)
        starts = pd.PeriodIndex.from_ordinals(ordinals.fill_null(0).to_numpy(), freq=pd.PeriodDtype(frequency).freq)
        return pa.array(starts.start_time.to_numpy("datetime64[us]"), _PERIOD_START, mask=mask(ordinals.is_null()))
    if column.type in _OTHER_TEXT:
        return column.cast(pa.string())
    if pa.types.is_dictionary(column.type) and column.type.value_type in _OTHER_TEXT:
        return pa.DictionaryArray.from_arrays(column.indices.cast(pa.int32()), column.dictionary.cast(pa.string()))
    return column
