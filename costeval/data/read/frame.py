"""A pandas DataFrame. Named index levels count as columns."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import even_size, whole
from costeval.data.read.header import tidy
from costeval.data.read.objects import column_of
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand
from costeval.errors import DataError


class Frame(Reader):
    label = "the DataFrame"

    def __init__(self, frame: pd.DataFrame) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise DataError(f"`data` must be a pandas DataFrame, not {type(frame).__name__}.")
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self.columns = [frame.iloc[:, index] for index in range(frame.shape[1])]
        self.columns += [frame.index.get_level_values(name).to_series() for name in levels]
        self.header = [tidy(str(name)) or f"column {index + 1}" for index, name in enumerate([*frame.columns, *levels])]
        self.estimate = len(frame)

    def type_of(self, position: int) -> pa.DataType | None:
        column = self.columns[position]
        return None if column.dtype == object else _arrow(column.iloc[:0]).type

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        rows = even_size(self.estimate, request.rows)
        for start in range(0, self.estimate, rows):
            stop = min(start + rows, self.estimate)
            columns = {position: _arrow(self.columns[position].iloc[start:stop]) for position in request.positions}
            yield in_hand(Cells(columns, np.arange(start + 1, stop + 1)))

    def sha256(self, positions: list[int]) -> str:
        """A digest of the values in these columns."""
        digest = hashlib.sha256()
        for cells in self.scan(positions, 1 << 16):
            batch = pa.record_batch(list(cells.columns.values()), [self.header[position] for position in positions])
            digest.update(batch.serialize())
            for column in batch.columns:
                if pa.types.is_dictionary(column.type):
                    digest.update(pa.record_batch([column.dictionary], ["levels"]).serialize())
        return digest.hexdigest()


def _arrow(column: Any) -> pa.Array:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype != object:
        try:
            return whole(pa.array(column, from_pandas=column.dtype != np.float64))
        except (pa.ArrowException, TypeError):  # sparse columns, or categories of several types
            pass
    return column_of(column.astype(object).where(column.notna(), None).tolist())
