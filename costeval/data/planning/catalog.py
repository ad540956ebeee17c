"""All of a config's sources, opened, and which of them each column belongs to."""

from collections.abc import Sequence
from typing import NamedTuple

from costeval.config.document import Keys
from costeval.config.load import Config
from costeval.config.sources import Source
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId, Kind
from costeval.data.model.plan import Partner, SourceFacts
from costeval.data.model.scratch import Scratch
from costeval.data.model.violations import Places
from costeval.data.parse.layout import no_column
from costeval.data.planning import positions
from costeval.data.planning.header_names import wanted_names
from costeval.data.planning.open_source import OpenSource
from costeval.data.planning.reading import bind_schema, decide_how_to_read
from costeval.data.planning.source_columns import date_name
from costeval.data.read.files import File
from costeval.data.read.frame import Frames
from costeval.data.read.header import normalised
from costeval.data.read.open_readers import Stamps, open_readers
from costeval.data.read.reader import Reader
from costeval.errors import DataError
from costeval.expressions.binding import DIGITS
from costeval.expressions.syntax import ExpressionError, Node


class Link(NamedTuple):
    """A source that is joined to the rows, with the key's columns on each side."""

    source: OpenSource
    left: tuple[ColumnId, ...]
    right: tuple[ColumnId, ...]
    actuals: tuple[ColumnId, ColumnId] | None = None
    """In a join by position in which both sides hold the actual, the two columns, which must agree."""


class Catalog:
    def __init__(self, config: Config, scratch: Scratch, frames: object = None, on_cluster: bool = False) -> None:
        """`frames` is what Python code gave as the data: a frame, or several by name."""
        self.config, self.scratch = config, scratch
        self._frames, self._on_cluster = Frames(frames, scratch), on_cluster
        self.sources: list[OpenSource] = []
        self.stamps: Stamps = {}
        self.links: list[Link] = []
        self.schema_file: File | None = None
        self._guessed_kinds: dict[str, str] = {}
        self._scored: list[ColumnId] = []
        self._wanted = wanted_names(config.settings)
        self._lengths: dict[OpenSource, positions.Lengths] = {}
        self._hidden: dict[OpenSource, set[str]] = {}
        """The columns of a joined source that only repeat those of the rows that it is joined to."""
        data = config.settings.data
        self.main = self._open(data.source, ("data", "source"))
        self._visible = [self.main]
        self._long: list[OpenSource] = []
        for index, join in enumerate(data.join):
            self._visible.append(self._link(self._open(join.source, ("data", "join", index, "source")), join.key))
        self.model_sources: list[OpenSource | None] = []
        for index, model in enumerate(config.settings.models):
            self.model_sources.append(self._model_source(model.source, index, model.is_long) if model.source else None)
        self.history = self._open(data.history, ("data", "history")) if data.history else None

    def _open(self, settings: Source, keys: Keys) -> OpenSource:
        readers = open_readers(
            settings, self.config, keys, self._wanted, self.scratch, self.stamps, self._frames, self._on_cluster
        )
        source = OpenSource(len(self.sources), settings, self.config, keys, readers, len(self.readers))
        self.sources.append(source)
        if settings.number_rows:
            model_columns = [model.names_from for model in self.config.settings.models if model.names_from]
            self._lengths[source] = positions.number_rows(source, model_columns)
        return source

    def _link(self, source: OpenSource, key: list[str]) -> OpenSource:
        left = tuple(self.owner(name).request(name, "match") for name in key)
        link = Link(source, left, tuple(source.request(name, "match") for name in key))
        self._hidden[source] = set(map(normalised, key))
        for name in key:
            owner = self.owner(name)
            earlier = [other.source for other in self.links if normalised(name) in self._hidden[other.source]]
            positions.refuse_other_numbers(name, [owner, *earlier, source])
            if positions.is_row_number(source, name):
                if positions.is_row_number(owner, name):
                    positions.refuse_other_lengths(name, self._lengths[owner], self._lengths[source])
                link = link._replace(actuals=self._both_actuals(source))
        self.links.append(link)
        return source

    def _both_actuals(self, source: OpenSource) -> tuple[ColumnId, ColumnId] | None:
        """Return the actual of the rows so far and that of a source joined by position, if both have it alike."""
        name = self.config.settings.data.actual
        if not (name and self.has(name) and source.columns.has(name)):
            return None
        self._hidden[source].add(normalised(name))
        owner = self.owner(name)
        if owner.columns.is_own(name) or not source.columns.is_own(name):
            return owner.request(name, "number"), source.request(name, "number")
        if not owner.layout.has(name):
            return None
        as_written = owner.define(ColumnId(owner.index, "number", f"{name} (as written)"), owner.as_written(name))
        return as_written, source.request(name, "number")

    def _model_source(self, settings: Source, index: int, is_long: bool) -> OpenSource:
        for earlier in filter(None, self.model_sources):
            if earlier.settings == settings and not is_long and earlier not in self._long:
                return earlier
        source = self._link(self._open(settings, ("models", index, "source")), self.config.settings.data.key)
        if is_long:
            self._long.append(source)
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

    def is_long(self, link: Link) -> bool:
        """Return whether a joined source is in the long layout, with a row for each key and model."""
        return link.source in self._long

    def _holders(self, name: str) -> list[OpenSource]:
        for group in (self._visible, self._long):
            found = [
                own for own in group if own.columns.has(name) and normalised(name) not in self._hidden.get(own, ())
            ]
            if found:
                return [source for source in found if name in source.names] or found
        return []

    def owner(self, name: str) -> OpenSource:
        """Return the one source that has this column."""
        holders = self._holders(name.removesuffix(DIGITS))
        if not holders:
            self.main.files[0][0].refuse_second_header()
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
        return any(source.columns.has(name) for source in self._holders(name.removesuffix(DIGITS)))

    def guessed_kind(self, name: str) -> str:
        return self._guessed_kinds.setdefault(name, self.owner(name).columns.guessed_kind(name))

    def column(self, name: str, kind: str) -> Node:
        """Return a column's leaf. One more kind, `key`, is a label that may have as many values as there are rows."""
        source = self.owner(name)
        if kind == "text":
            source.definitions.repeated.add(name)
        if kind == "key":
            kind = "match" if len(source.files) > 1 or any(self.model_sources) else "text"
            if kind == "text":
                source.definitions.keys.add(name)
        return Node("bound column", value=source.request(name, kind), kind=kind)

    def model_column(self, index: int, name: str, kind: Kind) -> ColumnId:
        source = self.model_sources[index] or self.owner(name)
        if kind == "text":
            source.definitions.repeated.add(name)
        self._scored.append(source.request(name, kind))
        return self._scored[-1]

    def history_column(self, name: str, kind: Kind) -> ColumnId:
        assert self.history
        return self.history.request(name, kind)

    def reveals(self, column_ids: Sequence[ColumnId], actual: ColumnId) -> bool:
        return self._cells_behind([actual]) <= self._cells_behind(column_ids)

    def _cells_behind(self, column_ids: Sequence[ColumnId]) -> set[tuple[int, str]]:
        """Return the sources' own columns that these are made from, each as its source's number and its name."""
        found: set[tuple[int, str]] = set()
        for column_id in column_ids:
            definitions = self.sources[column_id.source].definitions
            if node := definitions.nodes.get(column_id):
                found |= {(column_id.source, normalised(cells.name)) for cells in definitions.cells_behind(node)}
        return found

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        source, *others = {self.owner(name): None for part in parts for name in part.names()} or [self.main]
        if others:
            raise ExpressionError("the pieces of a date must come from one source")
        column_id = source.define(ColumnId(source.index, "date", date_name(parts)), source.columns.read_date(parts))
        return Node("bound column", value=column_id, kind="date")

    def rounding(self, column_id: ColumnId) -> float:
        return self.sources[column_id.source].rounding(column_id)

    def narrowed(self, where: Node | None) -> Node | None:
        """Return the run's condition on its rows with the main source's own, whose rows are then counted alike.

        Where the main source is its own history, which is taken before `where`, it drops those rows itself.
        """
        main, settings = self.main, self.config.settings
        looks_back = settings.data.series or settings.data.origin or any(model.naive for model in settings.models)
        if (self.history or not (looks_back or settings.averages_by_series)) and (own := main.own_condition()):
            column_id = main.define(ColumnId(main.index, "truth", main.settings.where or ""), own)
            leaf = Node("bound column", value=column_id, kind="truth")
            where, main.where_is_the_runs = Node("and", (leaf, where), kind="truth") if where else leaf, True
        if where and all(column_id in main.definitions.nodes for column_id in columns.used_by(where)):
            main.definitions.where = where
        return where

    def finish(self, actual: ColumnId | None) -> SourceFacts:
        """Decide how each column will be read, now that all have been asked for."""
        if (written := self.config.settings.data.user_schema) is not None:
            self.schema_file = bind_schema(self.main, written)
            self.stamps[self.schema_file] = self.schema_file.stamp()
        decide_how_to_read(self.config.settings, self.sources, actual, self._scored)
        partners = {
            link.source.index: Partner(link.source.label, link.left) for link in self.links if not self.is_long(link)
        }
        integers = tuple(column_id for source in self.sources for column_id in source.definitions.integer_labels())
        labels = tuple(source.label for source in self.sources)
        in_use = (column_id for source in self.sources for column_id in source.definitions.outputs)
        revealing = tuple(column_id for column_id in in_use if actual and self.reveals([column_id], actual))
        return SourceFacts(self.places, labels, partners, self._guessed_kinds, integers, revealing)
