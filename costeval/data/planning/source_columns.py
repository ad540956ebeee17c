"""A source's columns by name, as its own expressions see them."""

from typing import TYPE_CHECKING, cast

import numpy as np
import pyarrow as pa

from costeval.data.model.column_id import ColumnId, Kind
from costeval.data.parse.cells import is_text
from costeval.data.parse.definitions import CellKind, CellsAs
from costeval.data.parse.evidence import guess_kind
from costeval.data.parse.numbers import to_numbers
from costeval.data.planning.config_values import bind_value
from costeval.data.read import header
from costeval.expressions.binding import DIGITS, Binder
from costeval.expressions.syntax import Node, ValueKind

if TYPE_CHECKING:
    from costeval.data.planning.open_source import OpenSource


class SourceColumns:
    """The source's own columns, and its first `visible` new ones. A new column sees only those before it."""

    def __init__(self, source: "OpenSource", visible: int) -> None:
        self.source = source
        self.new = list(source.settings.columns)[:visible]
        self._guessed: dict[tuple[int | None, str], str] = {}

    @property
    def names(self) -> list[str]:
        return [*self.source.layout.names, *self.new]

    def _new(self, name: str) -> int | None:
        """Return which of the new columns this is, or None if it is not one."""
        if name not in self.new and name in self.source.layout.names:
            return None
        return header.position(self.new, name, self.source.label)

    def _before(self, index: int) -> "SourceColumns":
        earlier = SourceColumns(self.source, index)
        earlier._guessed = self._guessed
        return earlier

    def has(self, name: str) -> bool:
        if name.endswith(DIGITS):
            return self._long_numbers(name.removesuffix(DIGITS)) is not None
        return self._new(name) is not None or self.source.layout.has(name)

    def is_own(self, name: str) -> bool:
        """Return whether a name is not that of a new column."""
        return self._new(name) is None

    def _long_numbers(self, name: str) -> str | None:
        """Return the own column that this one is, or copies, if it may hold whole numbers too long for a double."""
        if (index := self._new(name)) is not None:
            return self._before(index)._long_numbers(self.source.settings.columns[self.new[index]].strip("`"))
        if not self.source.layout.has(name) or not any(map(_holds_any_length, self.source.types(name))):
            return None
        values = to_numbers(self.source.sample(name), self.source.given).values
        are_measurements = 2 * np.count_nonzero(values[np.isfinite(values)] % 1) > len(values)
        return None if are_measurements else name

    def _bound(self, index: int, kind: ValueKind | None) -> Node:
        name, source = self.new[index], self.source
        keys = (*source.keys, "columns", name)
        return bind_value(source.settings.columns[name], kind, self._before(index), source.config, keys)

    def guessed_kind(self, name: str) -> str:
        index = self._new(name)
        if (index, name) not in self._guessed:
            if index is None:
                self._guessed[index, name] = guess_kind(self.source.sample(name), self.source.given) or "number"
            else:
                self._guessed[index, name] = self._bound(index, None).kind or "number"
        return self._guessed[index, name]

    def column(self, name: str, kind: str) -> Node:
        if name.endswith(DIGITS) and (own := self._long_numbers(name.removesuffix(DIGITS))):
            return Node("cells", value=CellsAs(own, "digits"), kind=kind)
        if (index := self._new(name)) is None:
            self.source.require([name], first_file_only=True)
            return Node("cells", value=CellsAs(name, cast(CellKind, kind)), kind=kind)
        column_id = ColumnId(self.source.index, cast(Kind, kind), self.new[index])
        if column_id not in self.source.definitions.nodes:
            self.source.definitions.nodes[column_id] = self._bound(index, cast(ValueKind, kind))
        return Node("bound column", value=column_id, kind=kind)

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        binder = Binder(self)
        return Node("read date", tuple(binder.bind(part, "text") for part in parts), date_name(parts), "date")


def _holds_any_length(stored: pa.DataType | None) -> bool:
    return stored is None or is_text(stored) or pa.types.is_decimal(stored) or stored in (pa.int64(), pa.uint64())


def date_name(parts: tuple[Node, ...]) -> str:
    """Return a name for a date that is read from pieces. The same pieces give the same name."""

    def words(node: Node) -> str:
        if node.args:
            return f"{node.op}{''.join(node.value or '')}({', '.join(map(words, node.args))})"
        if node.op == "number":
            return f"{node.value:g}"
        return repr(node.value) if node.op == "text" else node.value

    return words(Node("date", parts))
