"""One file's columns as the config sees them: after `rename`, `unpivot` and `number_rows`."""

import re
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, floats
from costeval.config.sources import Source
from costeval.data.parse.cells import is_text, plain
from costeval.data.parse.labels import to_labels
from costeval.data.parse.numbers import as_typed
from costeval.data.parse.unpivot import stacked_positions
from costeval.data.read import header
from costeval.data.read.objects import is_mixed, mixed
from costeval.data.read.reader import Cells, Reader
from costeval.errors import DataError, listing, printable, suggest
from costeval.expressions.syntax import FUNCTIONS


class Made(Enum):
    """A column that the source's settings make, and the file does not have."""

    INDEX = auto()
    HEADING = auto()
    VALUE = auto()
    ROW_NUMBER = auto()


class NoColumnError(DataError):
    """A table lacks a column that the config names."""


def no_column(label: str, name: str, names: list[str]) -> NoColumnError:
    hint = suggest(name, names) or f" Its columns are {printable(listing(names, 30))}."
    if re.fullmatch(rf"(?:{'|'.join(FUNCTIONS)})\(.+\)", name):
        hint = " An expression cannot stand here. Give it a name in the source's `columns`, and use that name."
    return NoColumnError(f'{label}: has no column "{printable(name)}".{hint}')


@dataclass(frozen=True)
class Layout:
    label: str
    names: list[str]
    origins: list[int | Made]
    """For each name, its position in the file, or how it is made."""
    stack: tuple[int, ...] = ()
    """The positions of the columns that `unpivot` stacks."""
    headings: tuple[str, ...] = ()
    """Their names."""

    @classmethod
    def of(cls, label: str, names: list[str], source: Source) -> "Layout":
        """Return the layout of a file with this header."""
        renamed = list(names)
        for old, new in source.rename.items():
            if (found := header.position(names, header.tidy(old), label)) is not None:
                renamed[found] = new
            elif header.position(names, new, label) is None:  # in a glob, some files may have the new name already
                raise no_column(label, old, names)
        made = [(source.number_rows, Made.ROW_NUMBER)]
        stack: tuple[int, ...] = ()
        if unpivot := source.unpivot:
            stack = stacked_positions(label, renamed, unpivot, lambda name: _find(label, renamed, name))
            made += [(unpivot.index, Made.INDEX), (unpivot.heading, Made.HEADING), (unpivot.value, Made.VALUE)]
        columns: list[tuple[str, int | Made]] = [(name, at) for at, name in enumerate(renamed) if at not in stack]
        columns += [(name, origin) for name, origin in made if name]
        headings = tuple(renamed[position] for position in stack)
        return cls(label, [name for name, _ in columns], [origin for _, origin in columns], stack, headings)

    @property
    def rows_per_line(self) -> int:
        return max(len(self.stack), 1)

    def has(self, name: str) -> bool:
        return header.position(self.names, name, self.label) is not None

    def origin(self, name: str) -> int | Made:
        """Return where a column comes from, or raise if there is none of that name."""
        return self.origins[_find(self.label, self.names, name)]

    def feeding(self, name: str) -> tuple[int, ...]:
        """Return the positions of the file's columns that this one is made from."""
        origin = self.origin(name)
        if isinstance(origin, int):
            return (origin,)
        return self.stack if origin is Made.VALUE else ()

    def types(self, name: str, reader: Reader) -> set[pa.DataType | None]:
        """Return the types that a column's cells are stored in. None stands for cells of any type."""
        if self.origin(name) is Made.HEADING:
            return {pa.string()}
        return {reader.type_of(position) for position in self.feeding(name)} or {pa.int64()}

    def wanted(self, names: list[str]) -> tuple[int, ...]:
        """Return the positions to read in order to make these columns."""
        return tuple(sorted({position for name in names for position in self.feeding(name)})) or (0,)

    def shape(self, cells: Cells, names: list[str], first_row: int = 1) -> tuple[dict[str, pa.Array], Integers]:
        """Return these columns, and each row's line. `first_row` is the number that `number_rows` gives the first."""
        count = len(cells.lines)
        row, step = np.divmod(np.arange(count * len(self.stack)), self.rows_per_line)

        def column(origin: int | Made) -> pa.Array:
            match origin:
                case Made.VALUE:
                    return _end_to_end([cells.columns[position] for position in self.stack]).take(step * count + row)
                case Made.INDEX:
                    return pa.array(step + 1)
                case Made.HEADING:
                    return pa.array(self.headings, pa.string()).take(step)
                case Made.ROW_NUMBER:
                    by_line = pa.array(np.arange(first_row, first_row + count))
                case _:
                    by_line = cells.columns[origin]
            return by_line.take(row) if self.stack else by_line

        return {name: column(self.origin(name)) for name in names}, cells.lines[row] if self.stack else cells.lines


def _find(label: str, names: list[str], name: str) -> int:
    if (found := header.position(names, name, label)) is None:
        raise no_column(label, name, names)
    return found


def _end_to_end(columns: list[pa.Array]) -> pa.Array:
    """Return the columns as one. Where their types differ, each cell stays the number or the text that it was."""

    def as_mixed(column: pa.Array) -> pa.Array:
        if is_mixed(column):
            return column
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            return mixed(pa.array(floats(as_typed(column))), pa.nulls(len(column), pa.string()))
        return mixed(pa.nulls(len(column), pa.float64()), column if is_text(column.type) else to_labels(column))

    columns = [plain(column) for column in columns]
    return pa.concat_arrays(columns if len({column.type for column in columns}) == 1 else [*map(as_mixed, columns)])
