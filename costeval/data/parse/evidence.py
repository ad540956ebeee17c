"""What a file's cells say about its decimal mark and the order of its dates."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers, mask
from costeval.data.parse import dates, numbers
from costeval.data.parse.cells import Formats, is_missing, plain, text_in
from costeval.data.read.objects import is_mixed


@dataclass
class Evidence:
    """The readings that still fit, and the first cell that they disagree on."""

    options: set[str]
    ambiguous: tuple[int, str, str] | None = None
    """Its line, column and text."""
    seen: bool = False
    """Whether there was any cell to go by."""

    @property
    def settled(self) -> str | None:
        return next(iter(self.options)) if len(self.options) == 1 else None


@dataclass
class MarkEvidence(Evidence):
    options: set[str] = field(default_factory=lambda: {".", ","})
    has_ambiguous_commas: bool = False

    def weigh(self, columns: dict[str, pa.Array], lines: Integers, formats: Formats) -> None:
        """The earliest cell that can be read in only one way settles it."""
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
                ambiguous = int(lines[rows[first]]), name, text[first].as_py()
                self.ambiguous = min(self.ambiguous or ambiguous, ambiguous)
                self.has_ambiguous_commas |= bool(mask(pc.match_substring(text, ","))[both].any())
        if proofs:
            self.options = {min(proofs)[1]}


@dataclass
class OrderEvidence(Evidence):
    options: set[str] = field(default_factory=lambda: set(dates.ORDERS))
    ambiguous_days: dict[str, tuple[int, str, str]] = field(default_factory=dict)

    def weigh(self, name: str, column: pa.Array, lines: Integers) -> None:
        if (text := text_in(column)) is None:
            self.seen = True
            return
        for day in dates.days_in(text):
            if meanings := dates.readings(day):
                self.seen = True
                self.options = self.options & meanings.keys() or self.options
                if (
                    len(set(meanings.values())) > 1
                    and len(self.ambiguous_days) < 100
                    and day not in self.ambiguous_days
                ):
                    row = int(mask(pc.starts_with(text, day)).argmax())
                    self.ambiguous_days[day] = int(lines[row]), name, text[row].as_py()
        self.ambiguous = next(
            (
                ambiguous
                for day, ambiguous in self.ambiguous_days.items()
                if len({dates.readings(day).get(o) for o in self.options}) > 1
            ),
            None,
        )


def guess_kind(column: pa.Array, formats: Formats) -> str | None:
    """What most of these cells look like: a number, date, truth or text. None if they are all missing."""
    column = plain(column)
    if (text := text_in(column)) is None:
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            return "date"
        return (
            "truth" if pa.types.is_boolean(column.type) else "text" if pa.types.is_temporal(column.type) else "number"
        )
    text = text.filter(~is_missing(text, formats))
    typed = len(column) - column.flatten()[0].null_count if is_mixed(column) else 0
    if not len(text):
        return "number" if typed else None
    if formats.date_format and dates.to_dates(text, formats, None).bad is None:
        numeric = numbers.fits(text, ".").all() and formats.date_format.replace("%", "").isalpha()
        if not numeric or len(formats.date_format) > 2:
            return "date"
    # 007 is a code: were it compared as a number, it would equal 7.
    numeric = (numbers.fits(text, ".") | numbers.fits(text, ",")) & ~mask(pc.match_substring_regex(text, r"^0\d"))
    if 2 * (numeric.sum() + typed) >= len(text) + typed:
        return "number"
    days = dates.days_in(text)
    if 2 * sum(bool(dates.readings(day)) for day in days) > len(days):
        return "date"
    return "truth" if mask(pc.is_in(pc.utf8_lower(text), pa.array(["true", "false"]))).all() else "text"
