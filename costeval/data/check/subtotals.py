"""Finding the rows that a row labelled as a total is the sum of.

They may be all the others, those just above or below it, or those anywhere that share some of its labels, such as the
other regions in its month. One pass adds up each of these sets for all the labelled rows at once.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from costeval.arrays import Array, Integers, Mask
from costeval.data.check.labelled_rows import Chunk, LabelledRows
from costeval.data.parse.total_labels import is_bare_total, is_total

_MOST_SHARED_COLUMNS, _MOST_COMBINED = 10, 3
_SETS_BY_POSITION = 7
_LONGEST_BLOCK = 100
_MOST_CHANCE = 0.05
"""A bare label such as Subtotal is taken to be this unlikely to be anything else."""
_ROUNDING = 0.02
_KEY_BASE = 1_000_003


class Total(NamedTuple):
    place: int
    sign: str
    """Its label, or what else marks it out."""
    figure: float
    rows: int


class _Sums(NamedTuple):
    """What one set of other rows comes to, for each labelled row. The last column of each array counts the rows."""

    scored: Array
    whole: Array
    """With the rows that are left out, since a total still counts its other rows twice when one of them is dropped."""


class _Buckets:
    """Sums of rows by a number that they are given."""

    def __init__(self, count: int, figures: int) -> None:
        self.sums = np.zeros((2, count, figures + 1))

    def add(self, chunk: Chunk, rows: Integers, buckets: Integers) -> None:
        for column, values in enumerate((*chunk.figures[rows].T, np.ones(len(rows)))):
            for sums, weights in zip(self.sums, (values * chunk.scored[rows], values), strict=True):
                sums[:, column] += np.bincount(buckets, weights, len(sums))


class _SharedLabels:
    """The sums of the unlabelled rows that agree with each labelled row in some columns."""

    def __init__(self, names: tuple[str, ...], codes: dict[str, Integers], figures: int) -> None:
        self.names = names
        self.keys, self.key_of_row = np.unique(_keys([codes[name] for name in names]), return_inverse=True)
        self.buckets = _Buckets(len(self.keys), figures)

    def add(self, chunk: Chunk, codes: dict[str, Integers], may_match: dict[str, Mask]) -> None:
        if len(rows := np.flatnonzero(np.logical_and.reduce([may_match[name] for name in self.names]))):
            keys = _keys([codes[name][rows] for name in self.names])
            buckets = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            matches = self.keys[buckets] == keys
            self.buckets.add(chunk, rows[matches], buckets[matches])


class _Blocks:
    """For each labelled row, the scored rows right above it whose actuals and predictions both add up to its own.

    This finds the total of a block that has no marked start. Any length is tried, so one figure alone shows too little.
    """

    def __init__(self, rows: LabelledRows) -> None:
        self.rows, self.sums = rows, np.zeros((len(rows.places), rows.figures.shape[1] + 1))
        self.recent = self.sums[:0]

    def add(self, chunk: Chunk) -> None:
        lines = np.r_[self.recent, np.column_stack([chunk.figures, np.ones(len(chunk.places))]) * chunk.scored[:, None]]
        here = np.flatnonzero((self.rows.places >= chunk.places[0]) & (self.rows.places <= chunk.places[-1]))
        ends = len(self.recent) + np.searchsorted(chunk.places, self.rows.places[here])
        wanted, running = self.rows.figures[here][:, [0, -1]], np.zeros((len(here), lines.shape[1]))
        for length in range(1, min(_LONGEST_BLOCK, ends.max(initial=0)) + 1):
            running += lines[np.maximum(ends - length, 0)] * (ends >= length)[:, None]
            fits = (np.abs(running[:, [0, -2]] - wanted) < 1e-9 * np.abs(wanted)).all(axis=1) & (running[:, -1] > 1)
            self.sums[here[fits]] = running[fits]
        self.recent = lines[-_LONGEST_BLOCK:]


def _keys(codes: list[Integers]) -> Integers:
    keys = np.zeros(len(codes[0]), np.int64)
    for column in codes:
        keys = keys * _KEY_BASE + column
    return keys


def find_total(rows: LabelledRows, chunks: Iterator[Chunk]) -> Total | None:
    """Return the first of these rows that is scored, and is a total."""
    sets = list(_sets_of_others(rows, chunks))
    coded = rows.own_labels.dictionary_encode()
    label_of, is_bare = coded.indices.to_numpy(), is_bare_total(coded.dictionary)
    is_only_one = np.bincount(label_of, rows.scored)[label_of] == 1
    totals = []
    for number, sums in enumerate(sets):
        counts = sums.scored[:, -1]
        is_whole_file = (counts == sets[0].scored[:, -1]) & is_only_one & ((counts > 1) | is_bare[label_of])
        tries = 1 if number < _SETS_BY_POSITION else len(sets) - _SETS_BY_POSITION
        *summed, predicted = (_chance(rows, sums, column) for column in range(rows.figures.shape[1]))
        for column, chance in enumerate(summed):
            figures = rows.figures[:, column]
            if column:  # weights are often all alike, so one that equals another shows nothing
                chance[counts < 2] = np.nan
            fits = _Fits(chance * np.nan_to_num(predicted, nan=1), rows.scored & (figures != 0), counts > 1)
            believed = fits.believed(label_of, is_bare, tries)
            believed |= is_whole_file & adds_up(figures, sums.scored[:, column], counts, column == 0)
            believed |= is_whole_file & ~np.isnan(chance)
            for row in np.flatnonzero(believed & rows.scored)[:1].tolist():
                label = rows.own_labels[row].as_py()
                totals.append(Total(int(rows.places[row]), label, float(figures[row]), int(sums.whole[row, -1])))
    return min(totals, key=lambda total: total.place, default=None)


def _chance(rows: LabelledRows, sums: _Sums, column: int) -> Array:
    """Return roughly how likely each row was to add up so well by luck, or NaN if it does not add up."""
    figures, chance = rows.figures[:, column], np.full(len(rows.places), np.nan)
    for others, fewest_scored in ((sums.scored, 1), (sums.whole, 2)):
        fits = adds_up(figures, others[:, column], others[:, -1], False)
        if (fits := fits & rows.scored & (sums.scored[:, -1] >= fewest_scored)).any():
            leeway = np.maximum(2 * np.abs(others[fits, column] - figures[fits]), _last_digit(figures[fits]))
            chance[fits] = np.fmin(chance[fits], (leeway / np.abs(figures[fits])).clip(1e-9, 1))
    return chance


class _Fits(NamedTuple):
    """How well each labelled row adds up in one way."""

    chance: Array
    is_tried: Mask
    has_several_parts: Mask

    def believed(self, label_of: Integers, is_bare: Mask, tries: int) -> Mask:
        """Return the rows that are totals, judged label by label and as a whole column."""
        by_label = self._beat_luck(label_of, tries * np.where(is_bare, _MOST_CHANCE, len(is_bare)))
        return by_label | self._beat_luck(np.zeros_like(label_of), np.array([tries]))

    def _beat_luck(self, group_of: Integers, tries: Array) -> Mask:
        """Return the rows of the groups in which half add up, and too well for a product that is only called Total.

        A row that merely equals one other counts only if the group has several rows, and all of them add up.
        """
        fits = ~np.isnan(self.chance)
        fitting, tried, several, log_chance = (
            np.bincount(group_of, each)
            for each in (fits, self.is_tried, fits & self.has_several_parts, np.nan_to_num(np.log(self.chance)))
        )
        log_chance += np.log(tries) + (tried - fitting) * np.log(4)  # any of the rows might have been the lucky ones
        is_most = (2 * fitting >= tried) & ((several > 0) | ((fitting == tried) & (tried > 1)))
        return np.asarray(fits & (is_most & (log_chance < np.log(_MOST_CHANCE) - 1e-9))[group_of])


def _sets_of_others(rows: LabelledRows, chunks: Iterator[Chunk]) -> Iterator[_Sums]:
    """Yield the sums of each set of rows that the labelled ones may be totals of. The first is all the others."""
    count, figures = rows.figures.shape
    shared = [name for name, cells in rows.labels.items() if name != rows.column and cells.null_count < count]
    levels = {name: pc.unique(rows.labels[name].drop_null()) for name in shared[:_MOST_SHARED_COLUMNS]}

    def codes_in(holder: Chunk | LabelledRows) -> dict[str, Integers]:
        return {name: pc.index_in(holder.labels[name], own).fill_null(-1).to_numpy() for name, own in levels.items()}

    groups = list(_groupings(rows, codes_in(rows)))
    plain, every = _Buckets(count + 1, figures), _Buckets(count + 1, figures)  # by how many labelled rows are above
    blocks = _Blocks(rows)
    for chunk in chunks:
        blocks.add(chunk)
        runs, is_plain = np.searchsorted(rows.places, chunk.places, "right"), ~is_total(chunk.labels[rows.column])
        plain.add(chunk, np.flatnonzero(is_plain), runs[is_plain])
        every.add(chunk, np.arange(len(runs)), runs)
        codes = codes_in(chunk) if groups else {}
        may_match = {name: is_plain & (own >= 0) for name, own in codes.items()}
        for group in groups:
            group.add(chunk, codes, may_match)
    yield _Sums(*(every.sums.sum(axis=1, keepdims=True) - np.column_stack([rows.figures, np.ones(count)])))
    yield _Sums(*plain.sums.sum(axis=1, keepdims=True).repeat(count, axis=1))
    for sums in (plain.sums, plain.sums.cumsum(axis=1), every.sums.cumsum(axis=1)):
        yield _Sums(*sums[:, :-1])
    yield _Sums(*plain.sums[:, 1:])
    yield _Sums(blocks.sums, blocks.sums)
    for group in groups:
        yield _Sums(*group.buckets.sums[:, group.key_of_row])


def _groupings(rows: LabelledRows, codes: dict[str, Integers]) -> Iterator[_SharedLabels]:
    """Yield the choices of columns that could mark out the totals' groups. A group has one total, or few."""
    sizes = {*range(1, _MOST_COMBINED + 1), len(codes) - 1, len(codes)}
    label_of = rows.own_labels.dictionary_encode().indices.to_numpy()
    for names in (names for size in sorted(sizes) if size > 0 for names in combinations(codes, size)):
        if 2 * len(np.unique(_keys([label_of, *(codes[name] for name in names)]))) >= len(label_of):
            yield _SharedLabels(names, codes, rows.figures.shape[1])


def adds_up(figures: Array, totals: Array, rows: Array | int, is_whole_file: bool) -> Mask:
    """Return which figures are these totals of some rows, which may have been rounded after they were added up."""
    size, gap = np.abs(figures), np.abs(totals - figures)
    fits = (rows > 0) & (size > 0) & (gap <= _ROUNDING * size)
    if not fits.any():
        return np.asarray(fits)
    rounding = np.maximum(1e-3 * size, _last_digit(figures) * (rows + 1) / 2)
    return np.asarray(fits & (is_whole_file | (gap <= rounding)))


def _last_digit(figures: Array) -> Array:
    """Return the value of each figure's last decimal place, which is 1 for a whole number."""
    values = np.zeros(len(figures))
    for decimals in reversed(range(9)):
        values[np.abs(figures.round(decimals) - figures) <= 1e-12 * np.abs(figures)] = 10.0**-decimals
    return values
