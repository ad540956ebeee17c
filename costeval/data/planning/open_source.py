"""One source, opened: its files, its columns old and new, and the columns that have been asked of it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, cast

import numpy as np
import pyarrow as pa

from costeval.config.document import Keys
from costeval.config.load import Config
from costeval.config.sources import Source
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId, Kind
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.stream import Load
from costeval.data.parse.cells import Formats
from costeval.data.parse.clocks import has_ranges
from costeval.data.parse.conversion import ColumnRecipes, Conversion
from costeval.data.parse.evidence import guess_kind
from costeval.data.parse.formats import decide_formats
from costeval.data.parse.layout import Layout
from costeval.data.planning.config_values import bind_value
from costeval.data.read import header
from costeval.data.read.reader import Reader, ReadRequest
from costeval.expressions.binding import Binder
from costeval.expressions.syntax import Node, ValueKind
from costeval.redaction import mask_url

_SAMPLE_ROWS = 2000
_SMALL, _MOST_TOGETHER = 0.25, 200


class OpenSource:
    def __init__(
        self, index: int, settings: Source, config: Config, keys: Keys, readers: list[Reader], first_file: int
    ):
        self.index, self.settings, self.config, self.keys, self.first_file = index, settings, config, keys, first_file
        self.label = readers[0].label if len(readers) == 1 else mask_url(settings.path or "")
        self.files = [(reader, Layout.of(reader.label, reader.header, settings)) for reader in readers]
        self.recipe = ColumnRecipes(index)
        self.given = Formats(settings.decimal or ".", settings.date_format, tuple(settings.missing_values))
        self.scope = Scope(self, len(settings.columns))
        self.sample = cache(self._sample)
        self.formats: list[Formats] = []

    @property
    def names(self) -> list[str]:
        own = self.files[0][1].names
        return own + [name for name in self.settings.columns if name not in own]

    @property
    def role(self) -> str:
        """Its place in the config."""
        return ".".join(map(str, self.keys))

    @property
    def estimate(self) -> int:
        return sum(reader.estimate * max(len(layout.stack), 1) for reader, layout in self.files)

    def request(self, name: str, kind: str, output: bool = True) -> ColumnId:
        node = self.scope.column(name, kind)
        column_id = node.value if node.op == "bound column" else ColumnId(self.index, cast(Kind, kind), name)
        if node.op != "bound column":
            self.recipe.nodes.setdefault(column_id, node)
        if output:
            self.recipe.outputs[column_id] = None
        return column_id

    def types(self, name: str) -> set[Any]:
        """The stored types of one of its own columns, in all its files. None stands for cells of any type."""
        return {reader.type_of(at) for reader, layout in self.files for at in layout.feeding(name)} or {pa.int64()}

    def rounding(self, node: Node) -> float:
        """The precision of the narrowest floats that a value is made from; 0 if they are all doubles."""
        if node.op == "cells":
            return max(
                float(np.finfo(t.to_pandas_dtype()).eps) if t in (pa.float16(), pa.float32()) else 0
                for t in self.types(node.value[0])
            )
        return max(
            map(self.rounding, [self.recipe.nodes[node.value]] if node.op == "bound column" else node.args), default=0
        )

    def _sample(self, name: str) -> pa.Array:
        """Some of a column's first cells that are not missing, however far down they are."""
        for reader, layout in self.files:
            chunks = (
                layout.shape(cells, [name])[0][name] for cells in reader.scan(layout.wanted([name]), _SAMPLE_ROWS)
            )
            for column in chunks:
                if len(column) and guess_kind(column, self.given):
                    more = next(chunks, column[:0])  # a text file's last line comes in a chunk of its own
                    return pa.concat_arrays([column, more] if more.type == column.type else [column])[:_SAMPLE_ROWS]
        return pa.array([], pa.string())

    def decide_formats(self, dated_keys: frozenset[str]) -> None:
        for _, layout in self.files:
            layout.wanted(self.recipe.names)  # an absent column is named before anything else is read
        ranged = {name for name in dated_keys.intersection(self.recipe.names) if has_ranges(self.sample(name))}
        given = replace(self.given, dated_keys=dated_keys, ranged_keys=frozenset(ranged))
        self.formats = decide_formats(self.recipe, self.files, given, self.settings.decimal)

    def loads(self, part_rows: int, bulky: bool, remote: bool) -> Iterator[Load]:
        """Small files go together, or each would bear the fixed costs of a part."""
        waiting: list[Load] = []
        filled = 0.0
        for loads, share in self._loads_by_file(part_rows, bulky, remote):
            if waiting and (share > _SMALL or filled + share > 1):
                yield partial(_together, waiting)
                waiting, filled = [], 0
            if share > _SMALL or len(self.files) == 1:
                yield from loads
            else:
                waiting += loads
                filled += max(share, 1 / _MOST_TOGETHER)
        if waiting:
            yield partial(_together, waiting)

    def _loads_by_file(self, part_rows: int, bulky: bool, remote: bool) -> Iterator[tuple[Iterator[Load], float]]:
        """With each file's size, as a share of a part."""
        kinds: dict[str, set[str]] = {}
        for leaf in self.recipe.leaves("cells"):
            kinds.setdefault(leaf.value[0], set()).add(leaf.value[1])
        for number, ((reader, layout), formats) in enumerate(zip(self.files, self.formats, strict=True)):
            other = {at for name in kinds if kinds[name] != {"number"} for at in layout.feeding(name)}
            repeated = {at for name in self.recipe.repeated & kinds.keys() for at in layout.feeding(name)}
            positions = layout.wanted(self.recipe.names)
            rows = max(part_rows // max(len(layout.stack), 1), 1)
            numbers = frozenset(positions) - other if kinds else frozenset()
            request = ReadRequest(positions, rows, numbers, frozenset(repeated), formats.decimal, remote, bulky)
            conversion = Conversion(self.recipe, layout, formats, self.first_file + number)
            yield map(partial(partial, conversion.batches), reader.tasks(request)), reader.estimate / rows


def _together(loads: list[Load]) -> Iterator[Batch]:
    batches, counts = [batch for load in loads for batch in load()], RowCounts()
    for batch in batches:
        counts.add(batch.counts)
    if batches:
        yield Batch(columns.stacked([batch.table for batch in batches]), counts)


class Scope:
    """The columns that a source's new column can see: the source's own, and the new ones before it."""

    def __init__(self, source: OpenSource, visible: int) -> None:
        self.source = source
        self.new = list(source.settings.columns)[:visible]
        self._looks: dict[str, str] = {}

    @property
    def names(self) -> list[str]:
        return [*self.source.files[0][1].names, *self.new]

    def _new(self, name: str) -> int | None:
        if name not in self.new and name in self.source.files[0][1].names:
            return None
        return header.position(self.new, name, self.source.label)

    def has(self, name: str) -> bool:
        return self._new(name) is not None or self.source.files[0][1].has(name)

    def is_own(self, name: str) -> bool:
        return self._new(name) is None

    def _bound(self, index: int, kind: ValueKind | None) -> Node:
        name, source = self.new[index], self.source
        inner = Scope(source, index)
        inner._looks = self._looks
        return bind_value(source.settings.columns[name], kind, inner, source.config, (*source.keys, "columns", name))

    def looks_like(self, name: str) -> str:
        index = self._new(name)
        if (key := f"{index} {name}") not in self._looks:
            own = index is None
            kind = (
                guess_kind(self.source.sample(name), self.source.given) if own else self._bound(index or 0, None).kind
            )
            self._looks[key] = kind or "number"
        return self._looks[key]

    def column(self, name: str, kind: str) -> Node:
        if (index := self._new(name)) is None:
            self.source.files[0][1].feeding(name)
            return Node("cells", value=(name, kind), kind=kind)
        column_id = ColumnId(self.source.index, cast(Kind, kind), self.new[index])
        if column_id not in self.source.recipe.nodes:
            self.source.recipe.nodes[column_id] = self._bound(index, cast(ValueKind, kind))
        return Node("bound column", value=column_id, kind=kind)

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        binder = Binder(self)
        return Node("read date", tuple(binder.bind(part, "text") for part in parts), date_name(parts), "date")


def date_name(parts: tuple[Node, ...]) -> str:
    """A name for a date that is read from pieces, the same for the same pieces."""

    def words(node: Node) -> str:
        if not node.args:
            return f"{node.value:g}" if node.op == "number" else repr(node.value) if node.op == "text" else node.value
        return f"{node.op}{''.join(node.value or '')}({', '.join(map(words, node.args))})"

    return words(Node("date", parts))
