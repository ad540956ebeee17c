"""Joining one table to another in memory."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers, Mask, mask, whole
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, with_errors
from costeval.data.model.column_id import MAIN_PLACE, ColumnId, error_column, place_column
from costeval.data.model.matching import Matches
from costeval.data.model.violations import Places
from costeval.errors import DataError, printable

_SAME_ACTUAL = 1e-6
"""Two files may hold one actual at different precisions, so it may differ by this share of its size."""
_MOST_GROWTH, _FEW_ROWS = 8, 100_000
"""A join makes more rows than both sides hold only if both repeat a key. Past these limits it is not carried out."""


@dataclass(frozen=True)
class Join:
    source: int
    keys: tuple[tuple[ColumnId, ColumnId], ...]
    """The column on the left and on the right, for each column of the key."""
    places: Places
    actuals: tuple[ColumnId, ColumnId] | None = None
    """Two columns that must agree, to show that rows which are matched by position are the same rows."""

    def _matches(self, left: pa.Table, right: pa.Table) -> Matches:
        return Matches.of((whole(left[ours]), whole(right[theirs])) for ours, theirs in self.keys)

    def _payload(self, right: pa.Table) -> pa.Table:
        return right.drop_columns(list({theirs for _, theirs in self.keys}))

    def many_to_one(self, left: pa.Table, right: pa.Table) -> tuple[pa.Table, Mask]:
        """Return the left rows with their partners, and which right rows were asked for.

        A row that finds two partners gets a cell error, and neither.
        """
        matches = self._matches(left, right)
        rows, payload = matches.partners, self._payload(right)
        if len(matches.firsts) < len(right):
            seconds = np.full(len(matches.firsts) + 1, -1)
            later = np.flatnonzero(matches.firsts[matches.right] != np.arange(len(right)))[::-1]
            seconds[matches.right[later]] = later
            if (has_two := seconds[matches.left] >= 0).any():
                payload = columns.stacked([payload, self._repeats(right, matches.firsts, seconds[:-1])])
                rows = np.where(has_two, len(right) + np.cumsum(seconds >= 0)[matches.left] - 1, rows)
        return self._beside(left, payload, rows), matches.asked

    def _repeats(self, right: pa.Table, firsts: Integers, seconds: Integers) -> pa.Table:
        """Return a stand-in row for each repeated key: the place of its second row, a cell error, and no values."""
        first, second = firsts[seconds >= 0], seconds[seconds >= 0]
        place = whole(right[place_column(self.source)]).to_numpy()
        keys = zip(*(columns.shown(right, theirs, second) for _, theirs in self.keys), strict=True)
        texts = [
            f"{', '.join(key)} is also on {self.places.words(place[a], self.places.label(place[b]))}"
            for key, a, b in zip(keys, first, second, strict=True)
        ]
        subject = f"each key ({', '.join(theirs.name for _, theirs in self.keys)}) of a joined table"
        errors = CellError.REPEAT.at(subject, np.ones(len(second), bool), texts)
        if error_column(self.source) in right.column_names:  # a row's own error may be why `where` did not drop it
            own = whole(right[error_column(self.source)])
            second = np.where(mask(own.take(first).is_valid()), first, second)
            errors = pc.coalesce(own.take(second), errors)
        return pa.table({place_column(self.source): place[second], error_column(self.source): errors})

    def one_to_many(self, left: pa.Table, right: pa.Table, wanted: Mask) -> tuple[pa.Table, Integers, Mask]:
        """Return each left row once for every partner, or once alone; the left row behind each; and the asked rows.

        Left rows that are not `wanted` stand alone.
        """
        matches = self._matches(left, right)
        sizes = np.append(np.bincount(matches.right, minlength=len(matches.firsts)), 1)
        keys = np.where(wanted, matches.left, -1)
        starts, copies = (np.cumsum(sizes) - sizes)[keys], sizes[keys]
        if copies.sum() > _MOST_GROWTH * (len(left) + len(right)) + _FEW_ROWS:
            raise self._repeated_on_both_sides(left, right, matches, int(copies.argmax()))
        order = np.append(np.argsort(matches.right, kind="stable"), -1)
        left_rows = np.repeat(np.arange(len(left)), copies)
        step = np.arange(len(left_rows)) - (np.cumsum(copies) - copies)[left_rows]
        joined = self._beside(left.take(left_rows), self._payload(right), order[starts[left_rows] + step])
        return joined, left_rows, matches.asked

    def _repeated_on_both_sides(self, left: pa.Table, right: pa.Table, matches: Matches, row: int) -> DataError:
        key = matches.left[row]
        here = self.places.label(left[MAIN_PLACE][row].as_py())
        there = self.places.label(right[place_column(self.source)][int(matches.firsts[key])].as_py())
        names = ", ".join(ours.name for ours, _ in self.keys)
        shown = ", ".join(columns.shown(left, ours, np.array([row]))[0] for ours, _ in self.keys)
        return DataError(
            f"{here}: the key ({names}) must be unique, but is repeated\n"
            f"  {printable(shown)} is on {(matches.left == key).sum():,} rows, "
            f"and on {(matches.right == key).sum():,} of {there}\n"
            "Add the column that tells them apart to `data.key`, or choose among them with each source's own `where`."
        )

    def _beside(self, left: pa.Table, right: pa.Table, rows: Integers) -> pa.Table:
        """Return the left table with these right rows beside it, and nulls where the row is -1."""
        taken = right.take(pa.array(rows, mask=rows < 0) if (rows < 0).any() else rows)
        table = pa.table(left.columns + taken.columns, left.column_names + taken.column_names)
        if self.actuals is None:
            return table
        ours, theirs = (columns.values(table, column_id) for column_id in self.actuals)
        with np.errstate(invalid="ignore"):
            differs = np.abs(ours - theirs) > _SAME_ACTUAL * np.abs(ours)
        if not differs.any():
            return table
        here, there = (columns.shown(table, column_id, np.flatnonzero(differs)) for column_id in self.actuals)
        texts = [f"{b}, but {a} in the row that it is joined to" for a, b in zip(here, there, strict=True)]
        return with_errors(table, self.source, [CellError.POSITION_DISAGREES.at(self.actuals[1].name, differs, texts)])
