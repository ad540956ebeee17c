"""Refusing a totals or subtotal row, which would count its rows twice.

While the files pass, only the signs of such a row are kept. A file that shows one is read again, to see whether the row
is scored, and whether it is the sum of rows that are scored beside it.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask
from costeval.data.check.labelled_rows import Chunk, labelled_rows
from costeval.data.check.subtotals import Total, adds_up, find_total
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.row_counts import FileCount, LineFigure, RowCounts
from costeval.data.parse.evidence import guess_kind
from costeval.data.parse.labels import to_labels
from costeval.data.parse.numbers import to_numbers
from costeval.data.parse.total_labels import is_total
from costeval.data.planning.open_source import OpenSource
from costeval.data.read.reader import Cells
from costeval.errors import DataError, printable
from costeval.figures import exact

_SCANNED_ROWS = 1 << 16
_AVERAGE = re.compile(r"\b(average|avg|mean|mittel\w*|durchschnitt\w*|moyenne|media|gemiddelde?)\b", re.IGNORECASE)
_IF_MEANT = "If they are meant to be scored, say `totals: keep` in the source."


@dataclass
class _ScoredLines:
    """Which of a file's lines are scored, at a bit for each."""

    bits: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint8))
    rows: int = 0
    most_from_a_line: int = 0

    def add(self, lines: Integers) -> None:
        if (size := int(lines.max()) // 8 + 1) > len(self.bits):
            self.bits = np.pad(self.bits, (0, 2 * size - len(self.bits)))
        np.bitwise_or.at(self.bits, lines >> 3, (1 << (lines & 7)).astype(np.uint8))
        self.rows += len(lines)
        self.most_from_a_line = max(self.most_from_a_line, int(np.unique(lines, return_counts=True)[1].max()))

    def holds(self, lines: Integers) -> Mask:
        is_known = lines >> 3 < len(self.bits)
        return is_known & ((self.bits.take(lines >> 3, mode="clip") >> (lines & 7)) & 1 == 1)


def refuse_totals_rows(source: OpenSource, counts: RowCounts, scored: Callable[[], Iterator[Integers]]) -> None:
    """Raise if a source has a totals row. `scored` goes through the run once more, for the places of its rows."""
    numbers = range(source.first_file, source.first_file + len(source.files))
    files = {number: _File(source, number, counts) for number in numbers}
    if not (suspects := [file for file in files.values() if file.is_suspect]):
        return
    for places in scored():
        file_of, line_of = columns.file_and_line(places)
        for number in np.unique(file_of).tolist():
            files[number].scored.add(line_of[file_of == number])
    for file in suspects:
        file.refuse_totals_column()
    found = (_labelled_total([file]) or file.blank_total() for file in suspects if file.scored.rows > 1)
    total = next(filter(None, found), None)
    if not total and len(files) > 1 and any(file.has_label for file in suspects):
        total = _labelled_total(list(files.values()))  # a file or a folder may hold the totals of the others
    if total:
        number, line = columns.file_and_line(total.place)
        reader = files[number].reader
        raise DataError(
            f"{reader.label}: {reader.unit} {line} looks like a totals row, so rows would count twice\n"
            f"  {reader.unit} {line}   {printable(total.sign, 80)}: {exact(total.figure)} is the sum of "
            f"{total.rows:,} other {'row' if total.rows == 1 else 'rows'}\n"
            f"Delete such rows, or leave them out with `where` or the source's `skip_footer`. {_IF_MEANT}"
        )


def _labelled_total(files: list["_File"]) -> Total | None:
    """Return the first scored row of these files that is labelled as a total, and is one."""
    names = [name for name in files[0].others if all(name in file.others for file in files)]

    def chunks() -> Iterator[Chunk]:
        return chain.from_iterable(file.chunks(names) for file in files)

    totals = (find_total(rows, chunks()) for rows in labelled_rows(chunks()))
    return min(filter(None, totals), default=None)


def _sums(count: FileCount) -> list[LineFigure]:
    """Return those of a file's last figures that are the sum of the two or more rows above."""
    found, above = [], count.totals.total
    for late in reversed(count.totals.last):
        above -= late.figure
        if count.rows > 2 and above != 0 and abs(above - late.figure) <= 1e-3 * abs(above):
            found.append(late)
    return found


def _figure_names(source: OpenSource) -> list[str]:
    """Return the own columns that a total would add up. Where the actual is a rate, only the weight does."""
    definitions = source.definitions
    weight = definitions.nodes.get(ColumnId(source.index, "number", str(source.config.settings.data.weight)))
    weights = [name for name, kind in definitions.cells_behind(weight) if kind == "number"] if weight else []
    return list(dict.fromkeys([definitions.summed or "", *weights]))


class _File:
    """One file of a source, read again for its labels."""

    def __init__(self, source: OpenSource, number: int, counts: RowCounts) -> None:
        self.source, self.number, self.scored = source, number, _ScoredLines()
        self.reader, self.layout = source.files[number - source.first_file]
        self.formats, self.count = source.formats[number - source.first_file], counts.files.get(number, FileCount())
        self.total_headings = is_total(pa.array(self.layout.headings, pa.string()))
        in_path = self.reader.path_columns and is_total(pa.array([self.reader.label]))[0]
        self.has_label = bool(self.count.totals.has_label or in_path)
        self.is_suspect = self.has_label or bool(_sums(self.count)) or self.total_headings.any()

    @cached_property
    def others(self) -> dict[str, int]:
        """Return the positions of the columns that may hold labels."""
        numbers = [name for name, kind in self.source.definitions.cells() if kind == "number"]
        figures = {at for name in numbers for at in self.layout.feeding(name)}
        return {
            name if self.reader.header.index(name) == at else f"column {at + 1}": at
            for at, name in enumerate(self.reader.header)
            if at not in figures and not ((stored := self.reader.type_of(at)) and _is_never_a_label(stored))
        }

    def _figures(self, cells: Cells, name: str) -> Array:
        """Return an own column's figures, with a row for each line and a column for each that `unpivot` stacks."""
        figures = to_numbers(self.layout.shape(cells, [name])[0][name], self.formats).values
        return np.where(np.isfinite(figures), figures, 0).reshape(len(cells.lines), -1)

    def chunks(self, names: list[str]) -> Iterator[Chunk]:
        """Yield the file's rows with their figures, and these columns as labels."""
        summed, predicted = _figure_names(self.source), self.source.definitions.predicted
        bears_out = predicted is not None and predicted not in summed
        summed.append(predicted or summed[0])
        positions = sorted({*(self.others[name] for name in names), *self.layout.wanted(summed)})
        for cells in self.reader.scan(positions, _SCANNED_ROWS, is_glance=True):
            if len(cells.lines):
                figures = np.column_stack([self._figures(cells, name).sum(axis=1) for name in summed])
                figures[:, -1] *= bears_out
                labels = {name: to_labels(cells.columns[self.others[name]]) for name in names}
                places = cells.lines + (self.number << columns.LINE_BITS)
                yield Chunk(places, self.scored.holds(cells.lines), figures, labels)

    def refuse_totals_column(self) -> None:
        """Raise if `unpivot` makes scored rows of a column that, in most lines, totals others that it stacks."""
        summed, is_labelled = self.source.definitions.summed or "", self.total_headings
        is_stacked = self.layout.feeding(summed) == self.layout.stack
        if not (is_labelled.any() and is_stacked and self.scored.most_from_a_line > (~is_labelled).sum()):
            return
        runs: Integers = np.cumsum(is_labelled) - is_labelled
        for at in np.flatnonzero(is_labelled).tolist():
            for parts in (~is_labelled, ~is_labelled & (runs == runs[at]), ~is_labelled & (runs == runs[at] + 1)):
                fitting = tried = 0
                for cells in self.reader.scan(list(self.layout.stack), _SCANNED_ROWS):
                    if len(cells.lines):
                        figures = self._figures(cells, summed)[self.scored.holds(cells.lines)]
                        fitting += adds_up(figures[:, at], figures[:, parts].sum(axis=1), int(parts.sum()), False).sum()
                        tried += int(np.count_nonzero(figures[:, at]))
                if 2 * fitting > tried:
                    raise DataError(
                        f'{self.reader.label}: column "{printable(self.layout.headings[at], 80)}" totals others that '
                        f"`unpivot` stacks, so rows would count twice.\nLeave it out of `unpivot`. {_IF_MEANT}"
                    )

    def blank_total(self) -> Total | None:
        """Return a last row that is the sum of those above, and that alone has no label. An average may follow it."""
        for line, figure in _sums(self.count):
            if self.scored.rows < 3 or not self.scored.holds(np.array([line]))[0]:
                continue
            place = line + (self.number << columns.LINE_BITS)
            blanks, above, later = dict.fromkeys(self.others, 0), 0, list[str]()
            is_label: dict[str, bool] = {}
            is_blank: dict[str, bool] = {}
            for chunk in self.chunks(list(self.others)):
                before = int((chunk.places < place).sum())
                above += before
                for name, labels in chunk.labels.items():
                    blanks[name] += labels[:before].null_count
                    is_first = self.others[name] == 0
                    is_label.setdefault(name, is_first or guess_kind(labels[:before], self.formats) in ("text", "date"))
                    is_blank[name] = is_blank.get(name, False) or labels.filter(chunk.places == place).null_count > 0
                    later += labels.filter(chunk.places > place).drop_null().to_pylist()
            if line == self.count.totals.last[-1].line or any(map(_AVERAGE.search, later)):
                for name in self.others:
                    if is_label[name] and is_blank[name] and not blanks[name]:
                        return Total(place, f'it alone is blank in column "{name}"', figure, above)
        return None


def _is_never_a_label(stored: pa.DataType) -> bool:
    return pa.types.is_nested(stored) or pa.types.is_floating(stored)
