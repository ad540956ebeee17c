"""Turning one file's cells into batches of the columns that the plan asks for, with the counts that go with them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers, Mask
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, with_errors
from costeval.data.model.column_id import place_column
from costeval.data.model.key_times import KeyTimes
from costeval.data.model.row_counts import Batch, FileCount, RowCounts, SourceColumn, TotalsSigns
from costeval.data.parse import clocks, total_labels
from costeval.data.parse.cells import Formats, text_in
from costeval.data.parse.converter import CellConverter
from costeval.data.parse.definitions import CellsAs, ColumnDefinitions
from costeval.data.parse.layout import Layout
from costeval.data.read.reader import Cells, ReadTask
from costeval.expressions.syntax import Node


@dataclass(frozen=True)
class Conversion:
    definitions: ColumnDefinitions
    layout: Layout
    formats: Formats
    file: int
    searches_text: bool = False
    """Whether totals labels are looked for in the file's text, which saves parsing the columns that are not in use."""

    def batches(self, task: ReadTask, first_row: int = 1) -> Iterator[Batch]:
        """Yield the task's rows, converted. `first_row` is the number that `number_rows` gives the first."""
        for cells in task():
            yield self._batch(cells, first_row)
            first_row += len(cells.lines)

    def _batch(self, cells: Cells, first_row: int) -> Batch:
        definitions, source = self.definitions, self.definitions.source
        converter = CellConverter(definitions, self.formats, *self.layout.shape(cells, definitions.names, first_row))
        if cells.errors is not None:
            converter.errors.append(cells.errors.take(np.arange(len(converter.lines)) // self.layout.rows_per_line))
        kept = self._kept(converter) if definitions.drops_rows else None
        places = converter.lines + (self.file << columns.LINE_BITS)
        made = {column_id: converter.leaf(Node("bound column", value=column_id)) for column_id in definitions.nodes}
        table = pa.table(made | {place_column(source): places})
        if definitions.checks and len(table):
            converter.errors += definitions.checks.cell_errors(table)
        table = with_errors(table.select([*definitions.outputs, place_column(source)]), source, converter.errors)
        filtered = 0 if kept is None else int((~kept).sum())
        totals, has_commas = self._totals(cells, converter), self._has_commas(cells)
        count = FileCount(len(cells.lines), cells.ignored, cells.line_count, filtered, totals, has_commas)
        counts = RowCounts(files={self.file: count}, key_times=self._key_times(converter, places, kept))
        return Batch(table.filter(kept) if filtered else table, counts)

    def _kept(self, converter: CellConverter) -> Mask:
        """Return the rows that the source's `where` keeps. One that it cannot decide stays, with its error."""
        assert self.definitions.where is not None
        earlier = len(converter.errors)
        passes = converter.work_out(self.definitions.where)
        undecided = np.isnan(passes)
        if self.definitions.drops_undecided:
            is_sound = [error.is_null().to_numpy(zero_copy_only=False) for error in converter.errors[earlier:]]
            undecided = undecided & ~np.logical_and.reduce(is_sound, initial=True).astype(bool)
        converter.note(CellError.UNDECIDED, "", undecided, pa.nulls(len(passes), pa.string()))
        return (passes == 1) | undecided

    def _has_commas(self, cells: Cells) -> bool:
        if not self.formats.decimal_is_presumed:
            return False
        figures = {
            at for name, kind in self.definitions.cells() if kind == "number" for at in self.layout.feeding(name)
        }
        texts = (text_in(cells.columns[at]) for at in figures)
        return any(pc.any(pc.match_substring(text, ",")).as_py() for text in texts if text is not None)

    def _totals(self, cells: Cells, converter: CellConverter) -> TotalsSigns:
        if not self.definitions.summed or not len(cells.lines):
            return TotalsSigns()
        if self.searches_text:
            has_label = cells.text is None or total_labels.in_text(cells.text)
        else:
            levels = {  # a column with few levels has been made into a dictionary, which is quicker to search
                self.layout.origin(name): converter.leaf(Node("cells", value=CellsAs(name, kind)))
                for name, kind in self.definitions.cells()
                if kind == "text" and name in self.definitions.repeated
            }
            has_label = total_labels.in_columns(levels.get(at, column) for at, column in cells.columns.items())
        figures = converter.leaf(Node("cells", value=CellsAs(self.definitions.summed, "number")))
        return total_labels.signs(figures, converter.lines, self.layout.rows_per_line, has_label)

    def _key_times(self, converter: CellConverter, places: Integers, kept: Mask | None) -> dict[SourceColumn, KeyTimes]:
        """Return the clocks and periods of the joined keys of times, in the rows that `where` does not rule out."""
        if converter.key_moments and kept is None and self.definitions.where:
            kept = converter.work_out(self.definitions.where) != 0
        return {
            SourceColumn(self.definitions.source, name): clocks.key_times(
                cells, moments if kept is None else np.where(kept, moments, np.nan), places, self.formats
            )
            for name, (cells, moments) in converter.key_moments.items()
        }
