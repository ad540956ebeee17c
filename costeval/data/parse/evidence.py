"""What a file's cells say about its decimal mark, the order of its dates and the kind of a column."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers, mask
from costeval.data.parse import dates, numbers, stated_formats
from costeval.data.parse.cells import Formats, is_missing, plain, text_in
from costeval.data.read.objects import is_mixed
from costeval.expressions.syntax import ValueKind

_MOST_AMBIGUOUS_DAYS = 100


class Cell(NamedTuple):
    line: int
    column: str
    text: str


@dataclass
class Evidence:
    """The readings that still fit, and the first cell that they disagree on."""

    options: set[str]
    ambiguous: Cell | None = None
    seen: bool = False
    """Whether there was any cell to go by."""

    @property
    def settled(self) -> str | None:
        """Return the only reading that fits, if there is just one."""
        return next(iter(self.options)) if len(self.options) == 1 else None


@dataclass
class MarkEvidence(Evidence):
    options: set[str] = field(default_factory=lambda: {".", ","})
    has_ambiguous_commas: bool = False

    def weigh(self, columns: dict[str, pa.Array], lines: Integers, formats: Formats) -> None:
        """Take in some more rows. The earliest cell that can be read in only one way settles the mark."""
        self.seen |= len(lines) > 0
        proofs: list[tuple[int, str]] = []
        for name, column in columns.items():
            if (text := text_in(column[: min(proofs)[0]] if proofs else column)) is None:
                continue
            marked = mask(pc.or_(pc.match_substring(text, "."), pc.match_substring(text, ",")))
            if not marked.any():
                continue
            rows = np.flatnonzero(marked & ~is_missing(text, formats))
            text = text.take(rows)
            point, comma = numbers.fits(text, "."), numbers.fits(text, ",")
            if (sure := point != comma).any():
                proofs.append((rows[sure.argmax()], "." if point[sure.argmax()] else ","))
            if (both := point & comma).any():
                first = int(both.argmax())
                ambiguous = Cell(int(lines[rows[first]]), name, text[first].as_py())
                self.ambiguous = min(self.ambiguous or ambiguous, ambiguous)
                self.has_ambiguous_commas |= bool(mask(pc.match_substring(text, ","))[both].any())
        if proofs:
            self.options = {min(proofs)[1]}


@dataclass
class OrderEvidence(Evidence):
    options: set[str] = field(default_factory=lambda: set(dates.ORDERS))
    ambiguous_days: dict[str, Cell] = field(default_factory=dict)

    @property
    def needs_order(self) -> bool:
        """Return whether the dates are of a form that depends on the order, as 01/01/2026 is and 2026-01-01 is not."""
        return bool(self.ambiguous) or len(self.options) < len(dates.ORDERS)

    @property
    def is_open(self) -> bool:
        """Return whether later rows have to be looked at."""
        return not self.settled and (self.needs_order or not self.seen)

    def weigh(self, name: str, column: pa.Array, lines: Integers) -> None:
        """Take in some more rows."""
        if (text := text_in(column)) is None:
            self.seen = True
            return
        for day in dates.days_in(text):
            if meanings := dates.readings(day):
                self.seen = True
                self.options = self.options & meanings.keys() or self.options
                is_new = day not in self.ambiguous_days and len(self.ambiguous_days) < _MOST_AMBIGUOUS_DAYS
                if is_new and len(set(meanings.values())) > 1:
                    row = int(mask(pc.starts_with(text, day)).argmax())
                    self.ambiguous_days[day] = Cell(int(lines[row]), name, text[row].as_py())
        self.ambiguous = next((cell for day, cell in self.ambiguous_days.items() if self._reads_two_ways(day)), None)

    def _reads_two_ways(self, day: str) -> bool:
        return len({dates.readings(day).get(order) for order in self.options}) > 1


def guess_kind(column: pa.Array, formats: Formats) -> ValueKind | None:
    """Return what most of these cells look like: a number, date, truth or text. It is None if they are all missing."""
    column = plain(column)
    if formats.date_format and _follows_format(column, formats.date_format, formats):
        return "date"
    if (text := text_in(column)) is None:
        return _kind_of_type(column.type)
    text = text.filter(~is_missing(text, formats))
    typed = len(column) - column.flatten()[0].null_count if is_mixed(column) else 0
    if not len(text):
        return "number" if typed else None
    # 007 is a code: were it compared as a number, it would equal 7.
    numeric = (numbers.fits(text, ".") | numbers.fits(text, ",")) & ~mask(pc.match_substring_regex(text, r"^0\d"))
    if 2 * (numeric.sum() + typed) >= len(text) + typed:
        return "number"
    days = dates.days_in(text)
    if 2 * sum(bool(dates.readings(day)) for day in days) > len(days):
        return "date"
    return "truth" if mask(pc.is_in(pc.utf8_lower(text), pa.array(["true", "false"]))).all() else "text"


def _kind_of_type(stored: pa.DataType) -> ValueKind:
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        return "date"
    if pa.types.is_boolean(stored):
        return "truth"
    return "text" if pa.types.is_temporal(stored) else "number"


def _follows_format(column: pa.Array, pattern: str, formats: Formats) -> bool:
    """Return whether cells are written in the stated format. A mistyped one does not make the others numbers."""
    if (text := dates.date_text(column, formats)) is None:
        return False
    text = text.filter(~is_missing(text, formats))
    if not len(text) or len(pattern) == 2:  # a year alone is a number too, and serves as well as one
        return False
    # Many an amount can be read by a format such as %y%m, so a number must also have the look of a date.
    look = r"(19|20)\d\d" if "%Y" in pattern or "%G" in pattern else r"\d{4}|\d\D\d\d"
    is_likely = ~numbers.fits(text, ".") | mask(pc.match_substring_regex(text, look))
    is_read = ~np.isnan(stated_formats.read(text, pattern, instants=False))
    return bool(is_read.mean() > 0.6 and (is_read & is_likely).mean() > 0.3)
