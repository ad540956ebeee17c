"""One file's columns as the config sees them: after `rename` and `unpivot`."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, floats
from costeval.config.sources import Source, Unpivot
from costeval.data.parse.cells import is_text, plain
from costeval.data.parse.labels import to_labels
from costeval.data.read import header
from costeval.data.read.objects import is_mixed, mixed
from costeval.data.read.reader import Cells
from costeval.errors import DataError, listing, printable, suggest

_INDEX, _VALUE = -2, -1


def no_column(label: str, name: str, names: list[str]) -> DataError:
    hint = suggest(name, names) or f" Its columns are {printable(listing(names, 30))}."
    return DataError(f'{label}: has no column "{printable(name)}".{hint}')


@dataclass(frozen=True)
class Layout:
    label: str
    names: list[str]
    positions: list[int]
    """Of each name in the file; the two that `unpivot` makes have none."""
    stack: tuple[int, ...] = ()

    @classmethod
    def of(cls, label: str, names: list[str], source: Source) -> "Layout":
        renamed = list(names)
        for old, new in source.rename.items():
            if (found := header.position(names, header.tidy(old), label)) is not None:
                renamed[found] = new
            elif header.position(names, new, label) is None:  # in a glob, some files may have the new name already
                raise no_column(label, old, names)
        if source.unpivot is None:
            return cls(label, renamed, list(range(len(names))))
        stack = _stack(label, renamed, source.unpivot)
        kept = [position for position in range(len(names)) if position not in stack]
        made = [source.unpivot.index, source.unpivot.value]
        return cls(label, [*(renamed[position] for position in kept), *made], [*kept, _INDEX, _VALUE], stack)

    def has(self, name: str) -> bool:
        return header.position(self.names, name, self.label) is not None

    def _position(self, name: str) -> int:
        if (found := header.position(self.names, name, self.label)) is None:
            raise no_column(self.label, name, self.names)
        return self.positions[found]

    def feeding(self, name: str) -> tuple[int, ...]:
        """The file's columns that this one is made from."""
        position = self._position(name)
        return {_INDEX: (), _VALUE: self.stack}.get(position, (position,))

    def wanted(self, names: list[str]) -> tuple[int, ...]:
        return tuple(sorted({position for name in names for position in self.feeding(name)})) or (0,)

    def shape(self, cells: Cells, names: list[str]) -> tuple[dict[str, pa.Array], Integers]:
        """These columns, and each row's line."""
        if not self.stack:
            return {name: cells.columns[self._position(name)] for name in names}, cells.lines
        row, step = np.divmod(np.arange(len(cells.lines) * len(self.stack)), len(self.stack))

        def column(position: int) -> pa.Array:
            if position == _VALUE:
                return _joined([cells.columns[at] for at in self.stack]).take(step * len(cells.lines) + row)
            return pa.array(step + 1) if position == _INDEX else cells.columns[position].take(row)

        return {name: column(self._position(name)) for name in names}, cells.lines[row]


def _stack(label: str, names: list[str], unpivot: Unpivot) -> tuple[int, ...]:
    def find(name: str) -> int:
        if (found := header.position(names, name.strip(), label)) is None:
            raise no_column(label, name.strip(), names)
        return found

    stack: list[int] = []
    for entry in unpivot.columns:
        is_range = ".." in entry and header.position(names, entry, label) is None
        first, last = map(find, entry.split("..", 1) if is_range else (entry, entry))
        step = 1 if first <= last else -1
        stack += range(first, last + step, step)
    if not stack or len(set(stack)) < len(stack):
        raise DataError(
            f"{label}: `unpivot` must name each of its columns once, not {listing(unpivot.columns) or 'none'}."
        )
    return tuple(stack)


def _joined(columns: list[pa.Array]) -> pa.Array:
    """End to end. Where their types differ, each cell stays the number or the text that it was."""

    def as_mixed(column: pa.Array) -> pa.Array:
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            return mixed(pa.array(floats(column)), pa.nulls(len(column), pa.string()))
        text = column if is_text(column.type) or is_mixed(column) else to_labels(column)
        return column if is_mixed(column) else mixed(pa.nulls(len(column), pa.float64()), text)

    columns = [plain(column) for column in columns]
    return pa.concat_arrays(columns if len({column.type for column in columns}) == 1 else [*map(as_mixed, columns)])
