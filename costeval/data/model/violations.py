"""A rule that some rows break. Each part finds its first; the run reports the first of all, with a full count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers, Mask, whole
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, first_error
from costeval.data.model.column_id import MAIN_PLACE, ColumnId, columns_of_kind
from costeval.errors import DataError, printable

MOST_EXAMPLES = 5
CELL_ERROR, LACKING, SHORT_ROW, INVALID, UNSCORABLE = range(5)
"""The order in which a part is checked."""


MOST_UNMATCHED = 200
Key = tuple[str, ...]


class UnmatchedKeys(NamedTuple):
    """The first keys that found no partner in a joined source."""

    source: int
    by_place: dict[int, Key]

    @property
    def keys(self) -> list[Key]:
        return list(dict.fromkeys(self.by_place.values()))

    def merged(self, other: "UnmatchedKeys") -> "UnmatchedKeys":
        return self._replace(by_place=dict(sorted((self.by_place | other.by_place).items())[:MOST_UNMATCHED]))


class Example(NamedTuple):
    """One row that a message shows."""

    place: int
    key: str
    value: str


class Places(NamedTuple):
    """The label of each file and what its rows are called, by its number."""

    labels: tuple[str, ...]
    units: tuple[str, ...]

    def words(self, place: int, heading: str | None = None) -> str:
        """Return `line 17`, with the file's name unless that is the heading already."""
        file, line = columns.file_and_line(int(place))
        words = f"{self.units[file]} {line}"
        return words if self.labels[file] == heading else f"{self.labels[file]}, {words}"

    def label(self, place: int) -> str:
        return self.labels[columns.file_and_line(int(place))[0]]


@dataclass(frozen=True)
class Violation:
    order: tuple[int | str, ...]
    """Which of two violations is reported. Equal orders are one rule, broken in two parts."""
    problem: str
    advice: str
    count: int
    examples: tuple[Example, ...]
    heading: str | None = None
    """The source at fault, if it is not the one that the examples lie in."""
    unmatched: UnmatchedKeys | None = None

    def error(self, places: Places, rows: int) -> DataError:
        """Return the error to raise, given the number of rows that were read."""
        heading = self.heading or places.label(self.examples[0].place)
        cells = [
            (places.words(e.place, heading), printable(e.key, 100), printable(e.value, 100)) for e in self.examples
        ]
        widths = [max(len(row[index]) for row in cells) for index in range(3)]
        lines = [
            "   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width) for row in cells
        ]
        listed = "".join(f"  {line.rstrip()}\n" for line in lines)
        return DataError(
            f"{heading}: {printable(self.problem)} ({self.count:,} of {rows:,} rows)\n{listed}{self.advice}"
        )


def first_of(a: Violation | None, b: Violation | None) -> Violation | None:
    """Return the violation that is reported first. Two of one rule become one."""
    if a is None or b is None or a.order != b.order:
        return min(filter(None, (a, b)), key=lambda violation: violation.order, default=None)
    examples = tuple(sorted(a.examples + b.examples)[:MOST_EXAMPLES])
    unmatched = a.unmatched.merged(b.unmatched) if a.unmatched and b.unmatched else a.unmatched or b.unmatched
    return replace(a, count=a.count + b.count, examples=examples, unmatched=unmatched)


def key_words(table: pa.Table, key: Sequence[ColumnId], rows: Integers) -> list[str]:
    """Return the keys of these rows, as a message prints them."""
    parts = [[f"{column_id.name} {text}" for text in columns.shown(table, column_id, rows)] for column_id in key]
    return [", ".join(part[index] for part in parts) for index in range(len(rows))]


def earliest(table: pa.Table, place: str, broken: Mask, most: int = MOST_EXAMPLES) -> tuple[Integers, list[int]]:
    """Return the first broken rows in the order of their file, and their places there, or else in the main source."""
    rows = np.flatnonzero(broken)
    places = pc.coalesce(*(whole(table[name]) for name in (place, MAIN_PLACE) if name in table.column_names))
    places = places.to_numpy()[rows]
    first = np.argsort(places, kind="stable")[:most]
    return rows[first], places[first].tolist()


def cell_error_in(table: pa.Table, key: Sequence[ColumnId], short_rows: bool = True) -> Violation | None:
    """Return the first of the cell errors that these rows carry, if they carry any.

    A short row counts only if it would be scored, so a caller that has yet to deal with missing values leaves them out.
    """
    for column_id in columns_of_kind(table, "error"):
        found = first_error(whole(table[column_id]))
        if found and (short_rows or found.error is not CellError.SHORT_ROW):
            error = found.error
            step = SHORT_ROW if error is CellError.SHORT_ROW else CELL_ERROR
            rows, places = earliest(table, column_id.place, found.rows)
            examples = tuple(map(Example, places, key_words(table, key, rows), found.details.take(rows).to_pylist()))
            order = (step, column_id.source, error.rank, found.subject)
            return Violation(order, error.problem.format(found.subject), error.advice, int(found.rows.sum()), examples)
    return None


def no_rows(label: str) -> DataError:
    return DataError(f"{label}: has a header but no rows.")
