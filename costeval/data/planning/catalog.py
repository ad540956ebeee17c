"""All of a config's sources, opened, and which of them each column belongs to."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from costeval.config.document import Keys
from costeval.config.load import Config
from costeval.config.sources import Source
from costeval.config.user_schema import load_schema
from costeval.data.check.user_checks import UserChecks
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId, Kind
from costeval.data.model.plan import Partner, SourceFacts
from costeval.data.model.scratch import Scratch
from costeval.data.model.violations import Places
from costeval.data.parse.layout import no_column
from costeval.data.planning.dated_keys import holds_dates
from costeval.data.planning.open_source import OpenSource, date_name
from costeval.data.read.files import File
from costeval.data.read.frame import Frame
from costeval.data.read.header import normalised
from costeval.data.read.open_readers import Stamps, open_readers
from costeval.data.read.reader import Reader
from costeval.errors import DataError
from costeval.expressions.syntax import MOST_CHARACTERS, ExpressionError, Node, parse


class Link(NamedTuple):
    """A source that is joined to the rows."""

    source: OpenSource
    left: tuple[ColumnId, ...]
    right: tuple[ColumnId, ...]


class Catalog:
    def __init__(self, config: Config, scratch: Scratch, frame: Any = None) -> None:
        self.config, self.scratch = config, scratch
        self.sources: list[OpenSource] = []
        self.stamps: Stamps = {}
        self.links: list[Link] = []
        self._guessed_kinds: dict[str, str] = {}
        self.schema_file: File | None = None
        self._wanted = frozenset(map(normalised, _mentioned(config.tree)))
        data = config.settings.data
        self.main = self._open(data.source, ("data", "source"), None if frame is None else [Frame(frame)])
        self._visible = [self.main]
        self._long: list[OpenSource] = []
        self._joined_on: dict[int, list[str]] = {}
        for index, join in enumerate(data.join):
            self._visible.append(self._link(self._open(join.source, ("data", "join", index, "source")), join.key))
        self.model_sources: list[OpenSource | None] = []
        for index, model in enumerate(config.settings.models):
            self.model_sources.append(self._model_source(model.source, index, model.is_long) if model.source else None)
        self.history = self._open(data.history, ("data", "history")) if data.history else None

    def _open(self, settings: Source, keys: Keys, readers: list[Reader] | None = None) -> OpenSource:
        readers = readers or open_readers(settings, self.config, keys, self._wanted, self.scratch, self.stamps)
        self.sources.append(OpenSource(len(self.sources), settings, self.config, keys, readers, len(self.readers)))
        return self.sources[-1]

    def _link(self, source: OpenSource, key: list[str]) -> OpenSource:
        left = tuple(self.owner(name).request(name, "match") for name in key)
        self.links.append(Link(source, left, tuple(source.request(name, "match") for name in key)))
        self._joined_on[source.index] = [normalised(name) for name in key]
        return source

    def _model_source(self, settings: Source, index: int, is_long: bool) -> OpenSource:
        for earlier in filter(None, self.model_sources):
            if earlier.settings == settings and not is_long and earlier not in self._long:
                return earlier
        source = self._link(self._open(settings, ("models", index, "source")), self.config.settings.data.key)
        self._long += [source] * is_long
        return source

    @property
    def readers(self) -> list[Reader]:
        return [reader for source in self.sources for reader, _ in source.files]

    @property
    def places(self) -> Places:
        return Places(*zip(*((reader.label, reader.unit) for reader in self.readers), strict=True))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for source in self._visible + self._long for name in source.names))

    def _holders(self, name: str) -> list[OpenSource]:
        for group in (self._visible, self._long):
            found = [o for o in group if o.scope.has(name) and normalised(name) not in self._joined_on.get(o.index, ())]
            if found:
                return [source for source in found if name in source.names] or found
        return []

    def owner(self, name: str) -> OpenSource:
        holders = self._holders(name)
        if not holders:
            labels = " or ".join(source.label for source in self._visible)
            raise no_column(labels, name, [name for source in self._visible for name in source.names])
        first, *others = holders
        if others:
            raise DataError(
                f'Both {first.label} and {others[0].label} have a column "{name}", so it is not clear which is meant.\n'
                "Give one of them another name with the source's `rename`, or add it to the join's `key`."
            )
        return first

    def has(self, name: str) -> bool:
        return bool(self._holders(name))

    def looks_like(self, name: str) -> str:
        return self._guessed_kinds.setdefault(name, self.owner(name).scope.looks_like(name))

    def column(self, name: str, kind: str) -> Node:
        """Besides the kinds of a column: `key`, for a label that may have as many values as there are rows."""
        source = self.owner(name)
        if kind == "text":
            source.recipe.repeated.add(name)
        if kind == "key":
            kind = "match" if len(source.files) > 1 or any(filter(None, self.model_sources)) else "text"
        return Node("bound column", value=source.request(name, kind), kind=kind)

    def model_column(self, index: int, name: str, kind: Kind) -> ColumnId:
        source = self.model_sources[index] or self.owner(name)
        if kind == "text":
            source.recipe.repeated.add(name)
        return source.request(name, kind)

    def history_column(self, name: str, kind: Kind) -> ColumnId:
        assert self.history
        return self.history.request(name, kind)

    def reveals(self, column_ids: Sequence[ColumnId], actual: ColumnId) -> bool:
        return self._cells_behind([actual]) <= self._cells_behind(column_ids)

    def _cells_behind(self, column_ids: Sequence[ColumnId]) -> set[tuple[int, str]]:
        """Return the sources' own columns that these are made from, each as its source's number and its name."""
        found: set[tuple[int, str]] = set()
        for column_id in column_ids:
            if node := self.sources[column_id.source].recipe.nodes.get(column_id):
                found |= {(column_id.source, normalised(leaf.value[0])) for leaf in node.walk() if leaf.op == "cells"}
                found |= self._cells_behind(columns.used_by(node))
        return found

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        names = [leaf.value for part in parts for leaf in part.walk() if leaf.op in ("name", "column")]
        source, *others = {self.owner(name): None for name in names} or [self.main]
        if others:
            raise ExpressionError("the pieces of a date must come from one source")
        column_id = ColumnId(source.index, "date", date_name(parts))
        source.recipe.nodes[column_id] = source.scope.read_date(parts)
        source.recipe.outputs[column_id] = None
        return Node("bound column", value=column_id, kind="date")

    def rounding(self, column_id: ColumnId) -> float:
        return self.sources[column_id.source].rounding(Node("bound column", value=column_id))

    def finish(self, actual: ColumnId | None) -> SourceFacts:
        """Decide how each column will be read, now that all have been asked for."""
        self._decide_how_to_read(actual)
        partners = {
            link.source.index: Partner(link.source.label, link.left) for link in self.links if not self.is_long(link)
        }
        integers = tuple(column_id for source in self.sources for column_id in source.recipe.integer_labels())
        in_use = (column_id for source in self.sources for column_id in source.recipe.outputs)
        revealing = tuple(column_id for column_id in in_use if actual and self.reveals([column_id], actual))
        return SourceFacts(
            self.places,
            tuple(source.label for source in self.sources),
            partners,
            self._guessed_kinds,
            integers,
            revealing,
        )

    def is_long(self, link: Link) -> bool:
        """Return whether a joined source is in the long layout, with a row for each key and model."""
        return link.source in self._long

    def _decide_how_to_read(self, actual: ColumnId | None) -> None:
        self._bind_schema()
        keys: dict[str, list[OpenSource]] = {}
        for source in self.sources:
            for column_id in source.recipe.nodes:
                if column_id.kind in ("match", "text"):
                    group = normalised(column_id.name) if column_id.kind == "match" else column_id
                    keys.setdefault(group, []).append(source)
        dated: set[str] = set()
        textual: set[tuple[int, str]] = set()
        for source in self.sources:
            for leaf in source.recipe.leaves("cells"):
                name, kind = leaf.value
                sharing = keys.get(normalised(name), []) if kind == "match" else [source]
                if kind == "match" and holds_dates(name, [o for o in sharing if not _holds_integers(o, name)]):
                    dated.add(name)
                direct = source.recipe.nodes.get(ColumnId(source.index, kind, name)) == leaf
                if kind in ("text", "match") and (
                    name in dated or not direct or not all(_holds_integers(o, name) for o in sharing)
                ):
                    textual.add((source.index, name))
        for source in self.sources:
            source.recipe.integers = {
                name
                for name in source.recipe.names
                if not any((other.index, name) in textual for other in [source, *keys.get(normalised(name), [])])
            }
            source.decide_formats(frozenset(dated))
        column_ids = self.main.recipe.nodes
        tree = (actual and column_ids.get(actual)) or Node("and", tuple(column_ids.values()))
        summed = [leaf.value for node in (tree, *column_ids.values()) for leaf in node.walk() if leaf.op == "cells"]
        self.main.recipe.summed = next((name for name, kind in summed if kind == "number"), None)

    def _bind_schema(self) -> None:
        if (written := self.config.settings.data.user_schema) is not None:
            path, main = self.config.folder / written, self.main
            schema = load_schema(path, written)
            self.schema_file = File(str(path), written)
            self.stamps[self.schema_file] = self.schema_file.stamp()
            checks = UserChecks.bind(
                schema, written, main.label, main.names, lambda name, kind: main.request(name, kind, False)
            )
            main.recipe.checks = checks
            main.recipe.outputs |= {column_id: None for group in checks.unique for column_id in group}


def _holds_integers(source: OpenSource, name: str) -> bool:
    return source.scope.is_own(name) and all(
        t and pa.types.is_integer(t) and t != pa.uint64() for t in source.types(name)
    )


def _mentioned(tree: Any, key: str = "") -> Iterator[str]:
    """Whatever in the config might be a column's name, to find headers by."""
    if isinstance(tree, dict):
        for inner, value in tree.items():
            if key == "rename":
                yield inner
            if inner not in _NEVER_COLUMNS or key == "columns":
                yield from _mentioned(value, inner if key not in ("costs", "columns") else "")
    elif isinstance(tree, list):
        for item in tree:
            yield from _mentioned(item, key)
    elif (key != "source" and len(tree) <= MOST_CHARACTERS and not re.fullmatch(r"[-+\d.e]+", tree)) or key in (
        "models",
        "column",
    ):
        yield tree
        yield from tree.split("..")
        with suppress(ExpressionError):
            yield from (leaf.value for leaf in parse(tree).walk() if leaf.op in ("name", "column"))


_NEVER_COLUMNS = frozenset(
    """name title about path url query sheet format encoding delimiter decimal date_format missing_values folder
    weight_unit window missing schema holds error type unit basis mode scale allow_negative metrics rank_by summary
    baseline independent confidence gates outputs""".split()  # noqa: SIM905
)
