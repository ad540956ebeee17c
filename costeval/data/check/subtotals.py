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
_FEW_LABELS = 20
"""Among more labels than this, such as the names of products, one is bound to add up by chance."""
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


def _keys(codes: list[Integers]) -> Integers:
    keys = np.zeros(len(codes[0]), np.int64)
    for column in codes:
        keys = keys * _KEY_BASE + column
    return keys


def find_total(rows: LabelledRows, chunks: Iterator[Chunk]) -> Total | None:
    """Return the first of these rows that is scored, and is a total."""
    sets = list(_sets_of_others(rows, chunks))
    all_others = sets[0].scored[:, -1]
    coded = rows.own_labels.dictionary_encode()
    label_of = coded.indices.to_numpy()
    stands_alone = is_bare_total(coded.dictionary) | (len(coded.dictionary) <= _FEW_LABELS)
    is_only_one = np.bincount(label_of, rows.scored)[label_of] == 1
    totals = []
    for sums in sets:
        counts = sums.scored[:, -1]
        is_whole_file = (counts == all_others) & (counts > 1)
        for column, figures in enumerate(rows.figures.T):
            fits = adds_up(figures, sums.scored[:, column], counts, is_whole_file & (column == 0))
            fits |= (counts > 1) & adds_up(figures, sums.whole[:, column], sums.whole[:, -1], False)
            if column:  # weights are often all alike, so one that equals another shows nothing
                fits &= counts > 1
            fits &= rows.scored
            believed = _is_no_chance(fits, rows.scored & (figures != 0), counts, label_of, stands_alone)
            believed |= (counts == all_others) & is_only_one
            for row in np.flatnonzero(fits & believed)[:1].tolist():
                label = rows.own_labels[row].as_py()
                totals.append(Total(int(rows.places[row]), label, float(figures[row]), int(sums.whole[row, -1])))
    return min(totals, key=lambda total: total.place, default=None)


def _is_no_chance(fits: Mask, has_figure: Mask, counts: Array, label_of: Integers, stands_alone: Mask) -> Mask:
    """Return the rows that are believed, since a product that is only called Total will add up now and then.

    Half of a label's rows, or of the column's, must add up in the same way. A row that merely equals one other is
    believed only if there are several labelled rows, and all of them add up.
    """
    if fits.sum() == has_figure.sum() > 1:
        return fits
    of_several = fits & (counts > 1)
    if of_several.sum() > 1 and 2 * fits.sum() > has_figure.sum():
        return fits
    fitting, tried, several = (np.bincount(label_of, each) for each in (fits, has_figure, of_several))
    return np.asarray((stands_alone & (2 * fitting >= tried) & (several > 0))[label_of])


def _sets_of_others(rows: LabelledRows, chunks: Iterator[Chunk]) -> Iterator[_Sums]:
    """Yield the sums of each set of rows that the labelled ones may be totals of. The first is all the others."""
    count, figures = rows.figures.shape
    shared = [name for name, cells in rows.labels.items() if name != rows.column and cells.null_count < count]
    levels = {name: pc.unique(rows.labels[name].drop_null()) for name in shared[:_MOST_SHARED_COLUMNS]}

    def codes_in(holder: Chunk | LabelledRows) -> dict[str, Integers]:
        return {name: pc.index_in(holder.labels[name], own).fill_null(-1).to_numpy() for name, own in levels.items()}

    groups = list(_groupings(rows, codes_in(rows)))
    plain, every = _Buckets(count + 1, figures), _Buckets(count + 1, figures)  # by how many labelled rows are above
    for chunk in chunks:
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
    for group in groups:
        yield _Sums(*group.buckets.sums[:, group.key_of_row])


def _groupings(rows: LabelledRows, codes: dict[str, Integers]) -> Iterator[_SharedLabels]:
    """Yield the choices of columns that could mark out the totals' groups. A group has one total, or few."""
    sizes = {*range(1, _MOST_COMBINED + 1), len(codes) - 1, len(codes)}
    label_of = rows.own_labels.dictionary_encode().indices.to_numpy()
    for names in (names for size in sorted(sizes) if size > 0 for names in combinations(codes, size)):
        if 2 * len(np.unique(_keys([label_of, *(codes[name] for name in names)]))) >= len(label_of):
            yield _SharedLabels(names, codes, rows.figures.shape[1])


def adds_up(figures: Array, totals: Array, rows: Array | int, is_whole_file: Mask | bool) -> Mask:
    """Return which figures are these totals of some rows, which may have been rounded after they were added up."""
    size, gap = np.abs(figures), np.abs(totals - figures)
    fits = (rows > 0) & (size > 0) & (gap <= _ROUNDING * size)
    if not fits.any():
        return np.asarray(fits)
    last_digit = np.zeros(len(figures))
    for decimals in reversed(range(9)):
        last_digit[np.abs(figures.round(decimals) - figures) <= 1e-12 * size] = 10.0**-decimals
    return np.asarray(fits & (is_whole_file | (gap <= np.maximum(1e-3 * size, last_digit * (rows + 1) / 2))))
