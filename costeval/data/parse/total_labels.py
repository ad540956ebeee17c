"""Noticing, as a file passes, the signs that it may hold a totals row. Only such a file is looked at again."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from costeval.arrays import Array, Integers, Mask, mask
from costeval.data.model.columns import sum_present
from costeval.data.model.row_counts import LAST_FIGURES, LineFigure, TotalsSigns
from costeval.data.parse.cells import bytes_of, is_text, plain
from costeval.data.read.objects import is_mixed

_WITHIN_WORDS = (
    "total|totaal|totaux|summe|summa|gesamt|ergebnis|yhteensä|итог|всего|[合小总總総][计計]|[합소총]계|(?-i:Σ)"
)
_WHOLE_WORDS = "sum|somme|suma|soma|overall|ensemble|all|razem|celkem|i alt|toplam"
_TOTAL = rf"(?i){_WITHIN_WORDS}|(?:^|[^a-z])(?:{_WHOLE_WORDS})(?:$|[^a-z])"


def is_total(labels: pa.Array) -> Mask:
    """Return which labels hold a word for a total or a subtotal."""
    coded = labels.fill_null("").dictionary_encode()
    return mask(pc.match_substring_regex(coded.dictionary, _TOTAL))[coded.indices.to_numpy()]


def _has_words(text: NDArray[np.uint8]) -> bool:
    """Return whether some bytes could hold a word. This rules out figures, dates and codes faster than a search."""
    highest = text.max(initial=0)
    if highest < ord("A") or highest > 127:
        return bool(highest > 127)
    letters = text >= ord("A")
    return bool((letters[:-2] & letters[1:-1] & letters[2:]).any())


def in_text(text: bytes | bytearray) -> bool:
    """Return whether a stretch of a text file holds a word for a total, in any column."""
    if not _has_words(np.frombuffer(text, np.uint8)):
        return False
    ends = pa.py_buffer(np.array([0, len(text)], np.int64))
    return is_total_anywhere(pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(text)]))


def is_total_anywhere(labels: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(labels, _TOTAL)).as_py())


def in_columns(columns: Iterable[pa.Array]) -> bool:
    """Return whether any of these cells holds a word for a total."""
    for column in columns:
        if is_mixed(column):
            column = column.flatten()[1]
        if is_text(column.type):
            text = plain(column.dictionary if pa.types.is_dictionary(column.type) else column)
            if _has_words(bytes_of(text)) and is_total_anywhere(text):
                return True
    return False


def signs(figures: Array, lines: Integers, rows_per_line: int, has_label: bool) -> TotalsSigns:
    """Return what these rows add to the signs of a totals row. `figures` is the column that such a row would add up."""
    late = figures[-64 * rows_per_line :].reshape(-1, rows_per_line)
    with np.errstate(all="ignore"):
        total, sums = float(sum_present(figures)), np.nansum(late, axis=1)
    late_lines = lines[-late.size :: rows_per_line]
    present = np.flatnonzero(~np.isnan(late).all(axis=1))[-LAST_FIGURES:]
    return TotalsSigns(has_label, total, tuple(LineFigure(int(late_lines[at]), float(sums[at])) for at in present))
