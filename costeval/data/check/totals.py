"""Refusing a totals or subtotal row, which would count its rows twice.

While the files pass, only the signs of such a row are kept. A file that shows one is read again, to see whether the row
is scored, and whether it is the sum of rows that are scored beside it.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask
from costeval.data.check.subtotals import Chunk, Total, adds_up, find_total, labelled_rows
from costeval.data.model import columns
from costeval.data.model.row_counts import FileCount, LineFigure, RowCounts
from costeval.data.parse.evidence import guess_kind
from costeval.data.parse.labels import to_labels
from costeval.data.parse.numbers import to_numbers
from costeval.data.planning.open_source import OpenSource
from costeval.errors import DataError, printable
from costeval.figures import exact

_SCANNED_ROWS = 1 << 16
_AVERAGE = re.compile(r"\b(average|avg|mean|mittel\w*|durchschnitt\w*|moyenne|media|gemiddelde?)\b", re.IGNORECASE)


class ScoredRows(NamedTuple):
    """The places of one part's scored rows in the main source, and their actuals."""

    places: Integers
    actual: Array


@dataclass
class _ScoredLines:
    """Which of a file's lines are scored, at a bit for each, and what their actuals come to."""

    bits: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint8))
    rows: int = 0
    total: float = 0.0
    largest: LineFigure = LineFigure(0, 0.0)  # noqa: RUF009 (it is immutable)

    def add(self, lines: Integers, actual: Array) -> None:
        if (size := int(lines.max()) // 8 + 1) > len(self.bits):
            self.bits = np.pad(self.bits, (0, 2 * size - len(self.bits)))
        np.bitwise_or.at(self.bits, lines >> 3, (1 << (lines & 7)).astype(np.uint8))
        actual = np.where(np.isfinite(actual), actual, 0)
        row = np.abs(actual).argmax()
        self.rows, self.total = self.rows + len(lines), self.total + float(actual.sum())
        if abs(actual[row]) > abs(self.largest.figure):
            self.largest = LineFigure(int(lines[row]), float(actual[row]))

    def holds(self, lines: Integers) -> Mask:
        is_known = lines >> 3 < len(self.bits)
        return is_known & ((self.bits.take(lines >> 3, mode="clip") >> (lines & 7)) & 1 == 1)


def refuse_totals_rows(source: OpenSource, counts: RowCounts, scored: Callable[[], Iterator[ScoredRows]]) -> None:
    """Raise if the main source has a totals row. `scored` goes through the run's rows once more."""
    files = {number: counts.files.get(number, FileCount()) for number in range(len(source.files))}
    suspects = {number: _ScoredLines() for number, count in files.items() if count.totals.has_label or _sums(count)}
    for places, actual in scored() if suspects else ():
        file_of, line_of = columns.file_and_line(places)
        for number in suspects.keys() & set(np.unique(file_of).tolist()):
            suspects[number].add(line_of[file_of == number], actual[file_of == number])
    for number, lines in suspects.items():
        file = _File(source, number, lines)
        if lines.rows > 1 and (total := file.labelled_total() or file.blank_total(files[number])):
            reader = source.files[number][0]
            raise DataError(
                f"{reader.label}: {reader.unit} {total.line} looks like a totals row, so rows would count twice\n"
                f"  {reader.unit} {total.line}   {printable(total.sign, 80)}: {exact(total.figure)} is the sum of "
                f"{total.rows:,} other {'row' if total.rows == 1 else 'rows'}\n"
                "Delete such rows, or leave them out with `where` or the source's `skip_footer`. If they are meant to "
                "be scored, say `totals: keep` in the source."
            )


def _sums(count: FileCount) -> list[LineFigure]:
    """Return those of a file's last figures that are the sum of the two or more rows above."""
    found, above = [], count.totals.total
    for late in reversed(count.totals.last):
        above -= late.figure
        if count.rows > 2 and above != 0 and abs(above - late.figure) <= 1e-3 * abs(above):
            found.append(late)
    return found


class _File:
    """One file of the main source, read again for its labels."""

    def __init__(self, source: OpenSource, number: int, scored: _ScoredLines) -> None:
        (self.reader, self.layout), self.formats, self.scored = source.files[number], source.formats[number], scored
        self.summed = source.definitions.summed or ""
        figures = {
            at for name, kind in source.definitions.cells() if kind == "number" for at in self.layout.feeding(name)
        }
        self.others = [
            at
            for at in range(len(self.reader.header) - self.reader.path_columns)
            if at not in figures and not ((stored := self.reader.type_of(at)) and _is_never_a_label(stored))
        ]

    def chunks(self, positions: list[int]) -> Iterator[Chunk]:
        """Yield the file's rows with their figures, and these columns as labels."""
        for cells in self.reader.scan(sorted({*positions, *self.layout.wanted([self.summed])}), _SCANNED_ROWS):
            if len(cells.lines):
                figures = to_numbers(self.layout.shape(cells, [self.summed])[0][self.summed], self.formats).values
                by_line = np.where(np.isfinite(figures), figures, 0).reshape(len(cells.lines), -1).sum(axis=1)
                labels = {at: to_labels(cells.columns[at]) for at in positions}
                yield Chunk(cells.lines, self.scored.holds(cells.lines), by_line, labels)

    def labelled_total(self) -> Total | None:
        """Return the first scored row that is labelled as a total, and is one."""
        rows = labelled_rows(self.chunks(self.others))
        if not rows:
            return None
        if total := find_total(rows, self.chunks):
            return total
        # The actual may come from a joined source, or be worked out. A total of all the rows is the largest of them.
        line, figure = self.scored.largest
        if adds_up(figure, self.scored.total - figure, self.scored.rows - 1, is_whole_file=True):
            for row in rows:
                if row.line == line and row.is_alone:
                    return Total(line, row.label, figure, self.scored.rows - 1)
        return None

    def blank_total(self, count: FileCount) -> Total | None:
        """Return a last row that is the sum of those above, and that alone has no label. An average may follow it."""
        for line, figure in _sums(count):
            if self.scored.rows < 3 or not self.scored.holds(np.array([line]))[0]:
                continue
            blanks, above, later = dict.fromkeys(self.others, 0), 0, list[str]()
            is_label: dict[int, bool] = {}
            is_blank: dict[int, bool] = {}
            for chunk in self.chunks(self.others):
                before = int((chunk.lines < line).sum())
                above += before
                for at, labels in chunk.labels.items():
                    blanks[at] += labels[:before].null_count
                    is_label.setdefault(at, at == 0 or guess_kind(labels[:before], self.formats) in ("text", "date"))
                    is_blank[at] = is_blank.get(at, False) or labels.filter(chunk.lines == line).null_count > 0
                    later += labels.filter(chunk.lines > line).drop_null().to_pylist()
            if line == count.totals.last[-1].line or any(map(_AVERAGE.search, later)):
                for at in self.others:
                    if is_label[at] and is_blank[at] and not blanks[at]:
                        return Total(line, f'it alone is blank in column "{self.reader.header[at]}"', figure, above)
        return None


def _is_never_a_label(stored: pa.DataType) -> bool:
    return pa.types.is_nested(stored) or pa.types.is_floating(stored)
