"""Checking that a key is unique across all parts, in bounded memory.

Integers that only rise need no more, and those that lie close together are marked off in memory. Otherwise the keys'
hashes are sorted in runs on disk and compared a range at a time; the rows behind equal hashes are then fetched, since
only the keys themselves can prove a repeat.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Hashes, Integers, matrix, whole
from costeval.data.check.marks import Marks
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE, ColumnId
from costeval.data.model.keys import group_codes, hashes
from costeval.data.model.scratch import Scratch
from costeval.data.model.violations import MOST_EXAMPLES, Example, Places, Violation, key_words
from costeval.workers import Workers

RUN = 1 << 21
_MOST_SUSPECTS = 10_000
Pass = Callable[[Callable[[pa.Table], Any]], Iterator[Any]]
"""Goes through the rows again, and gives a function's outcome for each part."""


class Rising(NamedTuple):
    """The ends of a part's keys, which are whole numbers that only rise."""

    first: int
    last: int


class Unordered(NamedTuple):
    """A part's keys, which are whole numbers."""

    numbers: Integers


Evidence = Rising | Unordered | Hashes


def _keyed(key: Sequence[ColumnId], table: pa.Table) -> pa.Table:
    table = table.select([*key, MAIN_PLACE])
    return table.drop_null() if any(column.null_count for column in table.columns) else table


def evidence(key: Sequence[ColumnId], table: pa.Table, in_file_order: bool = True) -> Evidence:
    """Return what is kept of a part's keys: whole numbers, or just their ends if they rise; otherwise hashes.

    Out of buckets, each part's keys may rise and yet overlap with every other part's, so there the ends will not do.
    """
    table = _keyed(key, table)
    if len(key) == 1 and len(table) and table[key[0]].type == pa.int64():
        numbers = whole(table[key[0]]).to_numpy()
        if in_file_order and (numbers[1:] > numbers[:-1]).all():
            return Rising(int(numbers[0]), int(numbers[-1]))
        return Unordered(numbers)
    return hashes(table, key)


def _all_hashes(key: Sequence[ColumnId], table: pa.Table) -> Hashes:
    return hashes(_keyed(key, table), key)


def _hashes_if_rising(key: Sequence[ColumnId], table: pa.Table) -> Hashes:
    return _all_hashes(key, table) if isinstance(evidence(key, table), Rising) else np.empty(0, np.uint64)


def _suspects(key: Sequence[ColumnId], suspects: Hashes, table: pa.Table) -> pa.Table:
    """Return the keys and places of the rows whose hash is among the suspects, which are sorted."""
    table = _keyed(key, table)
    found = hashes(table, key)
    hit = suspects.take(np.searchsorted(suspects, found), mode="clip") == found
    return columns.without_dictionaries(table.filter(hit))


def _joined(pieces: list[Hashes]) -> Hashes:
    return np.concatenate(pieces, out=matrix(1, sum(map(len, pieces)))[0].view(np.uint64))


class Uniqueness:
    """Gathers the evidence of each part, and then says whether some key is repeated."""

    def __init__(self, key: Sequence[ColumnId], estimate: int, scratch: Scratch) -> None:
        self.key, self.scratch = key, scratch
        ranges = estimate // RUN + 1
        self._borders = np.array([(index << 64) // ranges for index in range(1, ranges)], np.uint64)
        self._rising: list[Rising] = []
        self._marks = Marks(estimate)
        self._waiting: list[Hashes] = []
        self._waiting_count = 0
        self._runs: list[Integers] = []
        """For each sorted run, the offsets in the scratch file at which its ranges start and end."""

    def add(self, found: Evidence) -> None:
        if isinstance(found, Rising):
            self._rising.append(found)
        elif isinstance(found, Unordered):
            if not self._marks.take(found.numbers):
                self._add_hashes_of(found.numbers)
        elif len(found):
            self._waiting.append(found)
            self._waiting_count += len(found)
            if self._waiting_count >= RUN:
                self._write_run()

    def _add_hashes_of(self, numbers: Integers) -> None:
        self.add(hashes(pa.table({self.key[0]: numbers}), self.key))

    def _hash_the_rest(self, again: Pass) -> None:
        """Add the hashes of the keys that have so far only been marked, or seen to rise."""
        if self._marks.has_repeats:  # the marks cannot say which numbers those are
            self._waiting, self._waiting_count, self._runs = [], 0, []
            for found in again(partial(_all_hashes, self.key)):
                self.add(found)
            return
        for numbers in self._marks.numbers():
            self._add_hashes_of(numbers)
        for found in again(partial(_hashes_if_rising, self.key)) if self._rising else ():
            self.add(found)

    def _is_unique_without_hashes(self) -> bool:
        if self._runs or self._waiting:
            return False
        if self._marks.count:
            return not self._rising and not self._marks.has_repeats
        return all(a.last < b.first for a, b in pairwise(sorted(self._rising)))

    def _write_run(self) -> None:
        if self._waiting:
            run = _joined(self._waiting)
            self._waiting, self._waiting_count = [], 0
            run.sort()
            start = self.scratch.put(pa.py_buffer(run))[0]
            self._runs.append(start + 8 * np.r_[0, np.searchsorted(run, self._borders), len(run)])

    def _repeats_in(self, index: int) -> Hashes:
        spans = [(run[index], run[index + 1] - run[index]) for run in self._runs]
        found = _joined([np.frombuffer(self.scratch.read(span), np.uint64) for span in spans])
        found.sort()
        return found[1:][found[1:] == found[:-1]]

    def violation(self, again: Pass, workers: Workers, places: Places, advice: str) -> Violation | None:
        if self._is_unique_without_hashes():
            return None
        self._hash_the_rest(again)
        self._write_run()
        count, suspects = 0, np.empty(0, np.uint64)
        for repeats in workers.map(self._repeats_in, range(len(self._borders) + 1)):
            count += len(repeats)
            suspects = np.append(suspects, np.unique(repeats))[:_MOST_SUSPECTS]
        tables, held = [], 0
        for table in again(partial(_suspects, self.key, suspects)) if count else ():
            tables.append(table)
            if (held := held + len(table)) > 10 * _MOST_SUSPECTS:
                break
        if not tables:
            return None
        table = columns.stacked(tables).sort_by(MAIN_PLACE)
        codes, firsts = group_codes([whole(table[column_id]) for column_id in self.key])
        rows = np.flatnonzero(firsts[codes] != np.arange(len(table)))[:MOST_EXAMPLES]
        place = whole(table[MAIN_PLACE]).to_numpy()
        notes = [f"as on {places.words(place[firsts[codes[row]]], places.label(place[row]))}" for row in rows]
        examples = tuple(map(Example, place[rows], key_words(table, self.key, rows), notes))
        names = ", ".join(column_id.name for column_id in self.key)
        return (
            Violation((), f"the key ({names}) must be unique, but is repeated", advice, count, examples)
            if examples
            else None
        )
