"""Finding the rows that a row labelled as a total is the sum of.

They may be all the others, those just above or below it, or those anywhere that share some of its labels, such as the
other regions in its month. Each other row is classed by which of these traits it has, and the figures are summed by
class. Any set of traits can then be tried without reading the file again.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Integers, Mask, mask
from costeval.data.parse.total_labels import is_total

_UNLABELLED, _ABOVE, _JUST_ABOVE, _JUST_BELOW = 1, 2, 4, 8
_FIRST_SHARED_BIT, _MOST_SHARED_COLUMNS = 4, 10
_ROWS_AT_EACH_END, _LABELS_AT_EACH_END = 3, 20
"""Rows of one label are alike, so its first and last few speak for the rest. So do the first and last labels."""


class Chunk(NamedTuple):
    """Some lines of a file."""

    lines: Integers
    scored: Mask
    figures: Array
    labels: dict[int, pa.Array]
    """By the column's position."""


class Total(NamedTuple):
    line: int
    sign: str
    """Its label, or what else marks it out."""
    figure: float
    rows: int


@dataclass
class LabelledRow:
    """A scored row that has a word for a total in one of its columns."""

    line: int
    position: int
    figure: float
    labels: dict[int, str | None]
    ordinal: int
    """How many rows above it have such a word in that column."""
    is_alone: bool = False
    """Whether no other scored row has its label."""
    sums: Counter[int] = field(default_factory=Counter)
    counts: Counter[int] = field(default_factory=Counter)
    """These two are of the other scored rows, by their traits."""

    @property
    def label(self) -> str:
        return self.labels[self.position] or ""


def labelled_rows(chunks: Iterator[Chunk]) -> list[LabelledRow]:
    """Return the labelled rows that are to be tried."""
    first: dict[tuple[int, str], list[LabelledRow]] = {}
    last: dict[tuple[int, str], deque[LabelledRow]] = {}
    seen: Counter[int] = Counter()
    for chunk in chunks:
        for position, labels in chunk.labels.items():
            labelled = np.flatnonzero(is_total(labels))
            ordinals = np.flatnonzero(chunk.scored[labelled])
            for ordinal in ordinals[_at_the_ends(labels.take(labelled[ordinals]))].tolist():
                row = int(labelled[ordinal])
                own = {at: column[row].as_py() for at, column in chunk.labels.items()}
                found = LabelledRow(int(chunk.lines[row]), position, chunk.figures[row], own, seen[position] + ordinal)
                key = position, found.label
                if len(first.setdefault(key, [])) < _ROWS_AT_EACH_END:
                    first[key].append(found)
                else:
                    last.setdefault(key, deque(maxlen=_ROWS_AT_EACH_END)).append(found)
            seen[position] += len(labelled)
        for key in list(first)[_LABELS_AT_EACH_END:-_LABELS_AT_EACH_END]:
            del first[key]
            last.pop(key, None)
    for rows in first.values():
        rows[0].is_alone = len(rows) == 1
    return sorted((row for key in first for row in (*first[key], *last.get(key, ()))), key=lambda row: row.line)


def _at_the_ends(labels: pa.Array) -> Integers:
    """Return the indexes of the first and last rows of the first and last labels, in order."""
    codes = labels.dictionary_encode().indices.to_numpy()
    distinct = np.unique(codes)
    chosen = [np.empty(0, np.int64)]
    for code in {*distinct[:_LABELS_AT_EACH_END], *distinct[-_LABELS_AT_EACH_END:]}:
        rows = np.flatnonzero(codes == code)
        chosen += [rows[:_ROWS_AT_EACH_END], rows[-_ROWS_AT_EACH_END:]]
    return np.unique(np.concatenate(chosen))


def find_total(rows: Sequence[LabelledRow], read: Callable[[list[int]], Iterator[Chunk]]) -> Total | None:
    """Return the first of these rows that is a total. `read` goes through the file for the columns that it is given.

    A product that is only called Total will add up by chance now and then, so half of a label's rows must add up.
    A row that merely equals one other is believed only if there are several labelled rows, and all of them add up.
    """
    shared = list(rows[0].labels)[:_MOST_SHARED_COLUMNS]
    _class_the_others(rows, shared, read(sorted({*shared, *(row.position for row in rows)})))
    found = [_as_a_total(row) for row in rows]
    if len({row.line for row in rows}) > 1 and all(found):
        return found[0]
    for row, total in zip(rows, found, strict=True):
        if total:
            alike = [its for other, its in zip(rows, found, strict=True) if other.label == row.label and other.figure]
            is_whole_file = total.rows == row.counts.total()
            if is_whole_file or (
                2 * sum(map(bool, alike)) >= len(alike) and any(its and its.rows > 1 for its in alike)
            ):
                return total
    return None


def _class_the_others(rows: Sequence[LabelledRow], shared: list[int], chunks: Iterator[Chunk]) -> None:
    seen: Counter[int] = Counter()
    for chunk in chunks:
        labelled = {position: is_total(chunk.labels[position]) for position in {row.position for row in rows}}
        runs = {position: seen[position] + np.cumsum(marks) - marks for position, marks in labelled.items()}
        for row in rows:
            run = runs[row.position]
            traits = _UNLABELLED * ~labelled[row.position] + _ABOVE * (chunk.lines < row.line)
            traits += _JUST_ABOVE * (run == row.ordinal) + _JUST_BELOW * (run == row.ordinal + 1)
            for bit, position in enumerate(shared, _FIRST_SHARED_BIT):
                if row.labels[position] is not None:
                    traits += mask(pc.equal(chunk.labels[position], row.labels[position])).astype(np.int64) << bit
            others = chunk.scored & ~mask(pc.equal(chunk.labels[row.position], row.label))
            counts, sums = np.bincount(traits[others]), np.bincount(traits[others], chunk.figures[others])
            for each in np.flatnonzero(counts).tolist():
                row.counts[each] += int(counts[each])
                row.sums[each] += sums[each]
        seen.update({position: int(marks.sum()) for position, marks in labelled.items()})


def _as_a_total(row: LabelledRow) -> Total | None:
    """Return the row as the total of the largest set of other rows that adds up to it, if there is one."""
    shared = {traits >> _FIRST_SHARED_BIT << _FIRST_SHARED_BIT for traits in row.counts}
    single = {traits & (1 << bit) for traits in shared for bit in range(traits.bit_length())}
    tried = {_UNLABELLED | traits for traits in (0, _ABOVE, _JUST_ABOVE, _JUST_BELOW, *shared, *single)}
    totals = []
    for wanted in sorted(tried | {0, _ABOVE} | shared):
        classes = [traits for traits in row.counts if traits & wanted == wanted]
        count = sum(row.counts[traits] for traits in classes)
        if adds_up(row.figure, sum(row.sums[traits] for traits in classes), count, count == row.counts.total()):
            totals.append(Total(row.line, row.label, float(row.figure), count))
    return max(totals, key=lambda total: total.rows, default=None)


def adds_up(figure: float, total: float, rows: int, is_whole_file: bool) -> bool:
    """Return whether a figure is this total of some rows, which may have been rounded after it was taken."""
    if not rows or not figure:
        return False
    most = 0.02 * abs(figure)
    last_digit = 10.0 ** min(int(Decimal(f"{figure:.12g}").normalize().as_tuple().exponent), 0)
    rounding = max(1e-3 * abs(figure), last_digit * (rows + 1) / 2)
    return abs(total - figure) <= (most if is_whole_file else min(most, rounding))
