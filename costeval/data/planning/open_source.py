"""One source, opened: its files, its columns old and new, and the columns that have been asked of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from typing import cast

import numpy as np
import pyarrow as pa

from costeval.config.document import Keys
from costeval.config.load import Config
from costeval.config.sources import Source
from costeval.data.model.column_id import ColumnId, Kind
from costeval.data.model.violations import no_rows
from costeval.data.parse.cells import Formats, plain
from costeval.data.parse.definitions import ColumnDefinitions
from costeval.data.parse.evidence import guess_kind
from costeval.data.parse.formats import decide_formats
from costeval.data.parse.layout import Layout, NoColumnError
from costeval.data.parse.unpivot import refuse_other_ranges
from costeval.data.planning.config_values import bind_condition
from costeval.data.planning.source_columns import SourceColumns
from costeval.data.read.reader import Reader
from costeval.errors import DataError
from costeval.expressions.syntax import Node
from costeval.redaction import mask_url

_SAMPLE_ROWS = 2000
_CELL_BYTES, _LONG_LABEL_BYTES = 8, 64
NARROW_FLOATS = (pa.float16(), pa.float32())


class OpenSource:
    def __init__(
        self, index: int, settings: Source, config: Config, keys: Keys, readers: list[Reader], first_file: int
    ) -> None:
        self.index, self.settings, self.config, self.keys, self.first_file = index, settings, config, keys, first_file
        self.label = readers[0].label if len(readers) == 1 else mask_url(settings.path or "")
        self.files: list[tuple[Reader, Layout]] = []
        for reader in readers:
            with _naming_any_second_header(reader):
                self.files.append((reader, Layout.of(reader.label, reader.header, settings)))
        if settings.unpivot:
            headings = [list(layout.headings) for _, layout in self.files]
            refuse_other_ranges([reader.label for reader in readers], headings, bool(settings.unpivot.index))
        self.definitions = ColumnDefinitions(index)
        self.given = Formats(settings.decimal or ".", settings.date_format, tuple(settings.missing_values))
        """The formats that the settings state."""
        self.formats: list[Formats] = []
        """Each file's formats, once they have been decided."""
        self.first_rows = [1] * len(readers)
        """The number that `number_rows` gives each file's first row."""
        self.where_is_the_runs = False
        """Whether its own `where` has been made part of the run's, which then leaves the rows out."""
        self.columns = SourceColumns(self, len(settings.columns))
        self.sample = cache(self._sample)

    @property
    def layout(self) -> Layout:
        """Return the first file's layout, by which names are looked up."""
        return self.files[0][1]

    @property
    def names(self) -> list[str]:
        own = self.layout.names
        return own + [name for name in self.settings.columns if name not in own]

    @property
    def role(self) -> str:
        """Return its place in the config."""
        return ".".join(map(str, self.keys))

    @property
    def estimate(self) -> int:
        return sum(reader.estimate * layout.rows_per_line for reader, layout in self.files)

    @cached_property
    def long_label_cells(self) -> int:
        """Return how many cells' worth of bytes long labels add to a row. Ask only when all columns are known."""
        labels = {
            cells.name for cells in self.definitions.cells() if cells.kind in ("text", "match")
        } - self.definitions.integers
        samples = [plain(self.sample(name)) for name in labels]
        sizes = [sample.nbytes // len(sample) for sample in samples if len(sample)]
        return sum(size // _CELL_BYTES for size in sizes if size > _LONG_LABEL_BYTES)

    def request(self, name: str, kind: str, output: bool = True) -> ColumnId:
        """Ask for a column, read as this kind, and return its id. Only an output is handed to the later steps."""
        node = self.columns.column(name, kind)
        if node.op == "bound column":
            return self.define(node.value, self.definitions.nodes[node.value], output)
        return self.define(ColumnId(self.index, cast(Kind, kind), name), node, output)

    def define(self, column_id: ColumnId, node: Node, output: bool = True) -> ColumnId:
        """Add a column that this bound tree gives, and return its id."""
        self.definitions.nodes.setdefault(column_id, node)
        if output:
            self.definitions.outputs[column_id] = None
        return column_id

    def as_written(self, name: str) -> Node:
        """Return the leaf for an own column of numbers, even if a new column has taken its name."""
        return SourceColumns(self, 0).column(name, "number")

    def own_condition(self) -> Node | None:
        """Return the source's own `where`, bound to its columns."""
        if self.settings.where is None:
            return None
        return bind_condition(self.settings.where, self.columns, self.config, (*self.keys, "where"))

    def no_rows(self) -> DataError:
        """Return the error for a source that turns out to give no rows."""
        if self.definitions.drops_rows:
            return DataError(f"{self.label}: has no rows that pass the source's own `where`.")
        return no_rows(self.label)

    def require(self, names: list[str], first_file_only: bool = False) -> None:
        """Raise if a file lacks one of these own columns."""
        for reader, layout in self.files[:1] if first_file_only else self.files:
            with _naming_any_second_header(reader):
                layout.wanted(names)

    def types(self, name: str) -> set[pa.DataType | None]:
        """Return the stored types of one of its own columns, in all its files. None stands for cells of any type."""
        self.require([name])
        return {stored for reader, layout in self.files for stored in layout.types(name, reader)}

    def rounding(self, column_id: ColumnId) -> float:
        """Return the precision of the narrowest floats that a column is made from, or 0 if they are doubles.

        A column counts as narrow only if it is so in every file, or one file would blunt the others.
        """

        def precision(stored: pa.DataType | None) -> float:
            return float(np.finfo(stored.to_pandas_dtype()).eps) if stored and stored in NARROW_FLOATS else 0.0

        node = self.definitions.nodes.get(column_id)
        cells = self.definitions.cells_behind(node) if node else ()
        return max((min(map(precision, self.types(each.name))) for each in cells), default=0.0)

    def _sample(self, name: str) -> pa.Array:
        """Return some of a column's first cells that are not missing, however far down they are."""
        self.require([name])
        for reader, layout in self.files:
            chunks = self.chunks(reader, layout, name, _SAMPLE_ROWS)
            for column in chunks:
                if len(column) and guess_kind(column, self.given):
                    more = next(chunks, column[:0])  # a text file's last line comes in a chunk of its own
                    return pa.concat_arrays([column, more] if more.type == column.type else [column])[:_SAMPLE_ROWS]
        return pa.array([], pa.string())

    @staticmethod
    def chunks(reader: Reader, layout: Layout, name: str, rows: int) -> Iterator[pa.Array]:
        """Yield one of a file's own columns as it is written, about this many rows at a time."""
        for cells in reader.scan(layout.wanted([name]), rows):
            yield layout.shape(cells, [name])[0][name]

    def decide_formats(self, dated_keys: frozenset[str]) -> None:
        """Decide each file's formats, now that all the columns have been asked for."""
        self.require(self.definitions.names)
        given = replace(self.given, dated_keys=dated_keys)
        self.formats = decide_formats(self.definitions, self.files, given, self.settings.decimal)


@contextmanager
def _naming_any_second_header(reader: Reader) -> Iterator[None]:
    """Where a column is absent because the header that has it stands further down, say that instead."""
    try:
        yield
    except NoColumnError:
        reader.refuse_second_header()
        raise
