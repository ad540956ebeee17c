"""Collecting the rows that have a word for a total in one of their columns."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask
from costeval.data.parse.total_labels import is_bare_total, is_total

_MOST_OF_A_KIND = 20_000
"""This bounds the memory. Each bare label, such as Subtotal, is a kind, and a column's longer labels are one more."""


class Chunk(NamedTuple):
    """Some lines of a source."""

    places: Integers
    scored: Mask
    figures: Array
    """A row for each line, and a column for each figure that a total adds up. The last, a prediction, need not."""
    labels: dict[str, pa.Array]


class LabelledRows(NamedTuple):
    """The rows that have such a word in one column, in order."""

    column: str
    places: Integers
    scored: Mask
    figures: Array
    labels: dict[str, pa.Array]

    @property
    def own_labels(self) -> pa.Array:
        return self.labels[self.column]


def labelled_rows(chunks: Iterator[Chunk]) -> list[LabelledRows]:
    """Return the labelled rows of each column in which any of them is scored."""
    found: dict[str, list[LabelledRows]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for chunk in chunks:
        for column, labels in chunk.labels.items():
            rows = np.flatnonzero(is_total(labels))
            if len(rows := rows[_with_room(column, labels.take(rows), seen)]):
                own = {name: cells.take(rows) for name, cells in chunk.labels.items()}
                piece = LabelledRows(column, chunk.places[rows], chunk.scored[rows], chunk.figures[rows], own)
                found.setdefault(column, []).append(piece)
    return [_stacked(pieces) for pieces in found.values() if any(piece.scored.any() for piece in pieces)]


def _with_room(column: str, labels: pa.Array, seen: Counter[tuple[str, str]]) -> Mask:
    """Return which of these rows there is still room for, and count them in `seen`."""
    coded = labels.dictionary_encode()
    kinds = np.where(is_bare_total(coded.dictionary)[coded.indices.to_numpy()], coded.indices.to_numpy(), -1)
    has_room = np.zeros(len(labels), bool)
    for kind in np.unique(kinds).tolist():
        key = column, coded.dictionary[kind].as_py() if kind >= 0 else ""
        rows = np.flatnonzero(kinds == kind)[: _MOST_OF_A_KIND - seen[key]]
        has_room[rows] = True
        seen[key] += len(rows)
    return has_room


def _stacked(pieces: list[LabelledRows]) -> LabelledRows:
    return LabelledRows(
        pieces[0].column,
        np.concatenate([piece.places for piece in pieces]),
        np.concatenate([piece.scored for piece in pieces]),
        np.concatenate([piece.figures for piece in pieces]),
        {name: pa.concat_arrays([piece.labels[name] for piece in pieces]) for name in pieces[0].labels},
    )
