"""Putting one figure of the rows in order, in as many passes as its readers need.

The first pass sums all the rows into cells. A reader may then ask for a closer look at those that are too coarse.
The next pass sums only the rows in those cells, into finer ones. Most data need no second pass.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from costeval.arrays import Array, Integers, Mask
from costeval.scoring.orders.cells import Cells, keys_of, values_of

EXACT_VALUES = 1 << 17
EXACT_VALUES_BY_SEGMENT = 1 << 20
"""A value counts once for each level that has it."""
_SPLIT = 16
"""A closer look cuts a cell into at least so many, so the passes come to an end."""
_CROWDED = 256
"""Spans that average more rows than this are cut into cells. The rows of smaller ones are sorted outright."""


@dataclass(frozen=True)
class Spans:
    """Ranges of keys that hold rows, by level and then in rising order."""

    level: Integers
    lowest: Integers
    highest: Integers
    rows: Array
    weight: Array
    weight_before: Array
    """The weight of the level's rows that lie below the span."""
    actual: Array
    """Σ weight × actual, if a reader uses the actuals."""
    negative: Array
    """The size of the part of that sum that comes from negative actuals."""

    def __len__(self) -> int:
        return len(self.level)

    def __getitem__(self, chosen: Mask | Integers | slice) -> "Spans":
        return Spans(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def joined(cls, pieces: Sequence["Spans"]) -> "Spans":
        if len(pieces) == 1:
            return pieces[0]
        spans = cls(*(np.concatenate([getattr(piece, field.name) for piece in pieces]) for field in fields(cls)))
        return spans[np.lexsort((spans.lowest, spans.level))]

    @property
    def low(self) -> Array:
        return values_of(self.lowest)

    @property
    def high(self) -> Array:
        return values_of(self.highest)

    @property
    def is_coarse(self) -> Mask:
        """Return which spans may hold more than one value."""
        return self.lowest != self.highest


class Totals(NamedTuple):
    """The sums of each level's spans."""

    weight: Array
    actual: Array
    negative: Array


class Reader(ABC):
    """Works one thing out from the spans of an order."""

    uses_actuals = False

    def start(self, spans: Spans, totals: Totals) -> None:
        """Look at the spans of the first pass, which hold all the rows."""
        self.totals = totals

    @abstractmethod
    def too_coarse(self, spans: Spans) -> Mask:
        """Return which spans it wants a closer look at, should they hold several values."""

    @abstractmethod
    def take(self, spans: Spans) -> None:
        """Take in spans that will not be cut further. Every row comes in just one of them."""


class Request(NamedTuple):
    """What a worker is asked to sum for one search."""

    most_cells: int
    """The most distinct values that are kept apart and, past that, the most cells."""
    with_actuals: bool
    within: Spans | None
    """The spans to look into, each of which becomes a group. The first pass has none, and its groups are the levels."""

    @property
    def has_room_for_every_row(self) -> bool:
        return self.within is not None and bool(self.within.rows.sum() <= self.most_cells)

    def cells(self, values: Array, levels: Integers | None, sums: tuple[Array, ...]) -> Cells:
        """Return the rows that are asked for, as cells. `sums` are their weights, ones, and any sums of actuals."""
        if self.within is not None and levels is not None:  # one pass seldom reaches more than a few of many levels
            near = np.flatnonzero((levels >= self.within.level[0]) & (levels <= self.within.level[-1]))
            values, levels, sums = values[near], levels[near], tuple(line[near] for line in sums)
        keys, groups = keys_of(values), levels
        if self.within is not None:
            groups = _span_of_each(self.within, keys, levels)
            inside = np.flatnonzero(groups >= 0)
            keys, groups, sums = keys[inside], groups[inside], tuple(line[inside] for line in sums)
        return Cells(groups, keys, sums)


def _span_of_each(spans: Spans, keys: Integers, levels: Integers | None) -> Integers:
    """Return the span that each row lies in, or -1."""
    if levels is None:
        found = np.searchsorted(spans.lowest, keys, side="right") - 1
        return np.where(keys <= spans.highest[found], found, -1)
    starts, ranks = np.unique(spans.lowest, return_inverse=True)
    places = levels * len(starts) + np.searchsorted(starts, keys, side="right") - 1
    found = np.searchsorted(spans.level * len(starts) + ranks, places, side="right") - 1
    return np.where((keys <= spans.highest[found]) & (levels == spans.level[found]), found, -1)


class Search:
    """One order, of all the rows or within each level of a segment, and the readers that share it."""

    def __init__(self, levels: int | None) -> None:
        self.levels = levels or 1
        self.most_cells = EXACT_VALUES if levels is None else EXACT_VALUES_BY_SEGMENT
        self.readers: list[Reader] = []
        self._waiting: Spans | None = None

    @property
    def is_done(self) -> bool:
        return self._waiting is not None and not len(self._waiting)

    def request(self) -> Request:
        within = None
        if self._waiting is not None:
            with_room = int(np.searchsorted(np.cumsum(self._waiting.rows), self.most_cells, side="right"))
            is_crowded = with_room < min(len(self._waiting), self.most_cells // _CROWDED)
            within = self._waiting[: self.most_cells // _SPLIT if is_crowded else with_room]
        return Request(self.most_cells, any(reader.uses_actuals for reader in self.readers), within)

    def answer(self, request: Request, cells: Cells) -> None:
        """Hand the readers what a pass has found, and note which spans need another."""
        spans = _as_spans(cells, request.within)
        if request.within is None:
            lines = spans.weight, spans.actual, spans.negative
            totals = Totals(*(_sums_by(spans.level, line, self.levels) for line in lines))
            for reader in self.readers:
                reader.start(spans, totals)
        closer = spans.is_coarse
        if closer.any():
            closer &= np.logical_or.reduce([reader.too_coarse(spans) for reader in self.readers])
        settled = spans[~closer]
        for reader in self.readers:
            reader.take(settled)
        earlier = [] if self._waiting is None or request.within is None else [self._waiting[len(request.within) :]]
        self._waiting = Spans.joined([spans[closer], *earlier])


def _sums_by(groups: Integers, line: Array, count: int) -> Array:
    """Return compensated sums. A median must be able to tell whether exactly half of the weight lies below a value."""
    return pd.Series(line).groupby(groups).sum().reindex(range(count), fill_value=0.0).to_numpy()


def _as_spans(cells: Cells, parents: Spans | None) -> Spans:
    groups = np.zeros(len(cells), np.int64) if cells.groups is None else cells.groups
    weight, rows, actual, negative = map(cells.line, range(4))
    before = pd.Series(weight).groupby(groups).cumsum().to_numpy() - weight
    if parents is None:
        return Spans(groups, cells.lowest, cells.highest, rows, weight, before, actual, negative)
    lowest, highest = (
        np.maximum(cells.lowest, parents.lowest[groups]),
        np.minimum(cells.highest, parents.highest[groups]),
    )
    return Spans(
        parents.level[groups], lowest, highest, rows, weight, parents.weight_before[groups] + before, actual, negative
    )
