"""The first rows of a table, read as numbers, dates and labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import Array
from costeval.data.model.violations import no_rows
from costeval.data.parse.cells import Formats
from costeval.data.parse.dates import ORDERS, to_dates
from costeval.data.parse.evidence import MarkEvidence, guess_kind
from costeval.data.parse.labels import to_labels
from costeval.data.parse.numbers import to_numbers
from costeval.data.read.reader import Reader

MOST_CELLS = 2_000_000
_CELLS_THAT_TELL_THE_KIND = 5000


@dataclass
class Sample:
    label: str
    table: pd.DataFrame
    """Numbers and dates are floats, with NaN for what is missing."""
    kinds: dict[str, str | None]
    """Each column is a number, date or text. One that is empty has no kind."""

    def of_kind(self, kind: str) -> list[str]:
        return [name for name in self.table if self.kinds[name] == kind]

    def values(self, name: str) -> Array:
        return self.table[name].to_numpy(float)

    def is_whole(self, name: str) -> bool:
        return bool((self.table[name].dropna() % 1 == 0).all())


def read_sample(reader: Reader, cells: int = MOST_CELLS) -> Sample:
    """Return about so many cells from the top of a table."""
    most = max(cells // len(reader.header), 1)
    frames: list[pd.DataFrame] = []
    kinds: dict[str, str | None] = {}
    marks = MarkEvidence()
    for block in reader.scan(range(len(reader.header)), most):
        raw = {reader.header[position]: column for position, column in block.columns.items()}
        kinds = {name: kinds.get(name) or _kind_of(column) for name, column in raw.items()}
        if not marks.settled:
            marks.weigh({name: raw[name] for name in raw if kinds[name] == "number"}, block.lines, Formats())
        formats = Formats(marks.settled or ".")
        frames.append(pd.DataFrame({name: _read(column, kinds[name], formats) for name, column in raw.items()}))
        if sum(map(len, frames)) >= most:
            break
    if not sum(map(len, frames)):
        raise no_rows(reader.label)
    return Sample(reader.label, pd.concat(frames, ignore_index=True), kinds)


def stacked(label: str, samples: Sequence[Sample]) -> Sample:
    """Return the samples of several files as one. A column that they read as different kinds is text."""
    kinds: dict[str, str | None] = {}
    for sample in samples:
        for name, kind in sample.kinds.items():
            known = kinds.get(name) or kind
            kinds[name] = known if kind in (None, known) else "text"
    return Sample(label, pd.concat([sample.table for sample in samples], ignore_index=True), kinds)


def _kind_of(column: pa.Array) -> str | None:
    if pa.types.is_nested(column.type) and not pa.types.is_struct(column.type):
        return None
    kind = guess_kind(column[:_CELLS_THAT_TELL_THE_KIND], Formats()) or guess_kind(column, Formats())
    return "text" if kind == "truth" else kind


def _read(column: pa.Array, kind: str | None, formats: Formats) -> Array | pd.Series:
    if kind == "number":
        numbers = to_numbers(column, formats).values
        return np.where(np.isfinite(numbers), numbers, np.nan)
    if (
        kind == "date"
    ):  # a run asks if day and month could be either way round; for a guess, any order that fits will do
        return min((to_dates(column, formats, order).values for order in ORDERS), key=lambda read: np.isnan(read).sum())
    if kind is None:
        return np.full(len(column), np.nan)
    return to_labels(column).cast(pa.string()).to_pandas()
