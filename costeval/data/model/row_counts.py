"""The count of what was read, left out and scored. The counts of two parts add up."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from costeval.data.model.line_count import LineCount
from costeval.data.model.violations import Violation, first_of


class FileCount(NamedTuple):
    rows: int
    ignored: tuple[str, ...] = ()
    total: float = 0.0
    """The sum of the actuals, to hold against the last row's."""
    last: float = 0.0
    last_line: int = 0
    lines: LineCount = LineCount()


LATE_LINES = 8


class Ending(NamedTuple):
    """Of a file's rows that are not left out: the sum of the actuals, and those on the last few lines."""

    total: float
    late: dict[int, float]

    def plus(self, other: "Ending") -> "Ending":
        lines = self.late.keys() | other.late.keys()
        late = {at: self.late.get(at, 0) + other.late.get(at, 0) for at in lines if at > max(lines) - LATE_LINES}
        return Ending(self.total + other.total, late)


@dataclass
class RowCounts:
    rows: Counter[str] = field(default_factory=Counter)
    """`read`, and what became of them: `where`, `missing` or `scored`."""
    weights: Counter[str] = field(default_factory=Counter)
    """Of the rows left out, by reason, as far as their weights are usable."""
    lacking: Counter[str] = field(default_factory=Counter)
    """Dropped rows by the column that they lack. A row can lack several."""
    lacking_models: Counter[str] = field(default_factory=Counter)
    files: dict[int, FileCount] = field(default_factory=dict)
    endings: dict[int, Ending] = field(default_factory=dict)
    """By file, for finding a totals row."""
    unasked: Counter[int] = field(default_factory=Counter)
    """By source, the joined rows that nothing asked for."""
    asked: dict[int, Any] = field(default_factory=dict)
    """For a small look-up table, which every part sees: a mask of the rows asked for."""
    alike: set[tuple[str, tuple[str, ...]]] = field(default_factory=set)
    """Labels that look alike, with their column."""
    violation: Violation | None = None
    keys: list[Any] = field(default_factory=list)
    """For the uniqueness check, which takes them before the counts is added."""

    def add(self, later: "RowCounts") -> None:
        for name in ("rows", "weights", "lacking", "lacking_models", "unasked"):
            getattr(self, name).update(getattr(later, name))
        for file, count in later.files.items():
            so_far = self.files.get(file, FileCount(0))
            self.files[file] = (count if count.rows else so_far)._replace(
                rows=so_far.rows + count.rows,
                ignored=so_far.ignored + count.ignored,
                total=so_far.total + count.total,
                lines=so_far.lines + count.lines,
            )
        for file, ending in later.endings.items():
            self.endings[file] = ending.plus(self.endings[file]) if file in self.endings else ending
        for source, asked in later.asked.items():
            self.asked[source] = asked | self.asked.get(source, False)
        self.alike = set(sorted(self.alike | later.alike)[:20])
        self.violation = first_of(self.violation, later.violation)


class Batch(NamedTuple):
    table: pa.Table
    counts: RowCounts
