"""The count of what was read, left out and scored. The counts of two parts add up."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from costeval.arrays import Mask
from costeval.data.model.key_times import KeyTimes
from costeval.data.model.line_count import LineCount
from costeval.data.model.violations import UnmatchedKeys, Violation, first_of

LAST_FIGURES = 2
"""A totals row with no label is looked for in this many last rows, since an average may follow it."""
_MOST_ALIKE = 20


class LineFigure(NamedTuple):
    line: int
    figure: float


class TotalsSigns(NamedTuple):
    """What suggests that a file holds a totals row."""

    has_label: bool = False
    """Whether some cell holds a word for a total."""
    total: float = 0.0
    """The sum of the column that such a row would add up."""
    last: tuple[LineFigure, ...] = ()
    """The last figures in that column."""

    def followed_by(self, later: "TotalsSigns") -> "TotalsSigns":
        last = (self.last + later.last)[-LAST_FIGURES:]
        return TotalsSigns(self.has_label or later.has_label, self.total + later.total, last)


class FileCount(NamedTuple):
    """What was found in one file, or in a stretch of it."""

    rows: int = 0
    ignored: tuple[str, ...] = ()
    """The notes at its end."""
    lines: LineCount = LineCount()
    filtered: int = 0
    """The rows that a joined source's own `where` left out."""
    totals: TotalsSigns = TotalsSigns()
    has_commas: bool = False
    """Whether a figure has a comma in it, in a file whose decimal mark was only presumed."""

    def followed_by(self, later: "FileCount") -> "FileCount":
        return FileCount(
            self.rows + later.rows,
            self.ignored + later.ignored,
            self.lines + later.lines,
            self.filtered + later.filtered,
            self.totals.followed_by(later.totals),
            self.has_commas or later.has_commas,
        )


class SourceColumn(NamedTuple):
    source: int
    name: str


@dataclass
class RowCounts:
    rows: Counter[str] = field(default_factory=Counter)
    """The rows `read`, and what became of them: `where`, `missing` or `scored`."""
    weights: Counter[str] = field(default_factory=Counter)
    """The weight of the rows left out, by reason, as far as their weights are usable."""
    lacking: Counter[str] = field(default_factory=Counter)
    """The dropped rows, by the column that they lack. A row can lack several."""
    lacking_models: Counter[str] = field(default_factory=Counter)
    files: dict[int, FileCount] = field(default_factory=dict)
    key_times: dict[SourceColumn, KeyTimes] = field(default_factory=dict)
    """The clocks and periods of each key of times on which sources are joined."""
    unasked: Counter[int] = field(default_factory=Counter)
    """The joined rows that nothing asked for, by source."""
    asked: dict[int, Mask] = field(default_factory=dict)
    """For each small look-up table, which every part sees, the rows that were asked for."""
    unmatched: UnmatchedKeys | None = None
    """The first keys that were dropped for want of a partner."""
    alike: set[tuple[str, tuple[str, ...]]] = field(default_factory=set)
    """The labels that look alike, with their column."""
    violation: Violation | None = None
    keys: list[Any] = field(default_factory=list)
    """The evidence for the uniqueness check, which takes it before these counts are added."""

    def add(self, later: "RowCounts") -> None:
        """Add the counts of the rows that come next."""
        for name in ("rows", "weights", "lacking", "lacking_models", "unasked"):
            getattr(self, name).update(getattr(later, name))
        for file, count in later.files.items():
            self.files[file] = self.files.get(file, FileCount()).followed_by(count)
        for column, times in later.key_times.items():
            self.key_times[column] = self.key_times.get(column, KeyTimes()).merged(times)
        for source, asked in later.asked.items():
            self.asked[source] = asked | self.asked.get(source, False)
        self.unmatched = self.unmatched or later.unmatched
        self.alike = set(sorted(self.alike | later.alike)[:_MOST_ALIKE])
        self.violation = first_of(self.violation, later.violation)


class Batch(NamedTuple):
    """Some rows on their way, with the counts that reading them gave."""

    table: pa.Table
    counts: RowCounts
