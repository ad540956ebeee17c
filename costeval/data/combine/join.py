"""Joining one table to another in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, whole
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError
from costeval.data.model.column_id import ColumnId, error_column, place_column
from costeval.data.model.keys import group_codes
from costeval.data.model.violations import Places
from costeval.expressions.spelling import as_text


def _codes(
    left: pa.Table, right: pa.Table, keys: Sequence[tuple[ColumnId, ColumnId]]
) -> tuple[Integers, Integers, Integers]:
    """Codes for the left and the right rows, and each code's first right row. Unmatched left rows get -1."""
    pairs = [(whole(right[theirs]), whole(left[ours])) for ours, theirs in keys]
    codes, firsts = group_codes(
        [pa.concat_arrays(pair if pair[0].type == pair[1].type else [*map(as_text, pair)]) for pair in pairs]
    )
    firsts = firsts[firsts < len(right)]
    ours = codes[len(right) :]
    unmatched = (ours >= len(firsts)) | columns.any_absent(pair[1] for pair in pairs)
    return np.where(unmatched, -1, ours), codes[: len(right)], firsts


def _beside(left: pa.Table, right: pa.Table, rows: Integers) -> pa.Table:
    taken = right.take(pa.array(rows, mask=rows < 0) if (rows < 0).any() else rows)
    return pa.table(left.columns + taken.columns, left.column_names + taken.column_names)


@dataclass(frozen=True)
class Join:
    source: int
    keys: tuple[tuple[ColumnId, ColumnId], ...]
    """The column on the left and on the right, for each column of the key."""
    places: Places

    def _payload(self, right: pa.Table) -> pa.Table:
        return right.drop_columns(list({theirs for _, theirs in self.keys}))

    def many_to_one(self, left: pa.Table, right: pa.Table) -> tuple[pa.Table, Any]:
        """Also gives which right rows were asked for. A row that finds two partners gets a cell error, and neither."""
        ours, theirs, firsts = _codes(left, right, self.keys)
        rows = np.append(firsts, -1)[ours]
        payload = self._payload(right)
        if len(firsts) < len(right):
            seconds = np.full(len(firsts) + 1, -1)
            later = np.flatnonzero(firsts[theirs] != np.arange(len(right)))[::-1]
            seconds[theirs[later]] = later
            if (torn := seconds[ours] >= 0).any():
                payload = columns.stacked([payload, self._repeats(right, firsts, seconds[:-1])])
                rows = np.where(torn, len(right) + np.cumsum(seconds >= 0)[ours] - 1, rows)
        return _beside(left, payload, rows), _asked(ours, theirs, len(firsts))

    def _repeats(self, right: pa.Table, firsts: Integers, seconds: Integers) -> pa.Table:
        """A stand-in row for each repeated key: the place of its second row, a cell error, and no values."""
        first, second = firsts[seconds >= 0], seconds[seconds >= 0]
        place = whole(right[place_column(self.source)]).to_numpy()
        keys = zip(*(columns.shown(right, theirs, second) for _, theirs in self.keys), strict=True)
        texts = [
            f"{', '.join(key)} is also on {self.places.words(place[a], self.places.label(place[b]))}"
            for key, a, b in zip(keys, first, second, strict=True)
        ]
        subject = f"each key ({', '.join(theirs.name for _, theirs in self.keys)}) of a joined table"
        errors = CellError.REPEAT.at(subject, np.ones(len(second), bool), texts)
        return pa.table({place_column(self.source): place[second], error_column(self.source): errors})

    def one_to_many(self, left: pa.Table, right: pa.Table) -> tuple[pa.Table, Integers, Any]:
        """Each left row once for every partner, or once alone. Also gives the left row behind each, and the asked."""
        ours, theirs, firsts = _codes(left, right, self.keys)
        sizes = np.append(np.bincount(theirs, minlength=len(firsts)), 1)
        starts = np.cumsum(sizes) - sizes
        order = np.append(np.argsort(theirs, kind="stable"), -1)
        left_rows = np.repeat(np.arange(len(left)), sizes[ours])
        step = np.arange(len(left_rows)) - (np.cumsum(sizes[ours]) - sizes[ours])[left_rows]
        joined = _beside(left.take(left_rows), self._payload(right), order[starts[ours][left_rows] + step])
        return joined, left_rows, _asked(ours, theirs, len(firsts))


def _asked(ours: Integers, theirs: Integers, count: int) -> Any:
    asked = np.zeros(count + 1, bool)
    asked[ours] = True
    return asked[theirs]
