"""Noticing, as a file passes, the signs that it may hold a totals row. Only such a file is looked at again."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Integers, Mask, mask
from costeval.data.model.columns import sum_present
from costeval.data.model.row_counts import LAST_FIGURES, LineFigure, TotalsSigns
from costeval.data.parse.cells import bytes_of, is_text, plain
from costeval.data.read.objects import is_mixed

_WITHIN_WORDS = (
    "total", "totaal", "totaux", "summe", "summa", "gesamt", "ergebnis", "yhteensä", "итог", "всего",
    "合计", "合計", "小计", "小計", "总计", "總計", "総計", "합계", "소계", "총계",
)  # fmt: skip
"""These count inside a longer word too, as in Subtotal and Zwischensumme."""
_WHOLE_WORDS = ("sum", "somme", "suma", "soma", "overall", "ensemble", "all", "razem", "celkem", "i alt", "toplam")
_SIGMA = "Σ"
_WITHIN = "|".join(_WITHIN_WORDS).replace("summe", "summe(?:$|[^r])")  # Summer is a season
_ANY_WORD = "|".join((*_WITHIN_WORDS, *_WHOLE_WORDS))
_TOTAL = rf"{_SIGMA}|(?i:{_WITHIN}|(?:^|[^a-z])(?:{'|'.join(_WHOLE_WORDS)})(?:$|[^a-z]))"
_BARE_TOTAL = rf"(?i)^\PL?(?:sub|grand|zwischen|gesamt)?[- ]?(?:{_ANY_WORD})s?\PL{{0,2}}$"
_SPELLINGS = [
    sorted(set(word), key=lambda letter: (letter not in "amb", letter))
    for word in (*_WITHIN_WORDS, *_WHOLE_WORDS, _SIGMA)
]
"""The letters of each word. Nearly all have an a, an m or a b, so those are looked for first."""


def is_total(labels: pa.Array) -> Mask:
    """Return which labels hold a word for a total or a subtotal."""
    coded = labels.fill_null("").dictionary_encode()
    return mask(pc.match_substring_regex(coded.dictionary, _TOTAL))[coded.indices.to_numpy()]


def is_bare_total(labels: pa.Array) -> Mask:
    """Return which labels are such a word and no more, as Subtotal and Grand total are, and Total Care is not."""
    return mask(pc.match_substring_regex(labels, _BARE_TOTAL))


def _has_the_letters(text: bytes | bytearray) -> bool:
    """Return whether some text has all the letters of any of the words. This is many times faster than a search."""
    is_ascii, found = text.isascii(), dict[str, bool]()

    def has(letter: str) -> bool:
        if letter not in found:
            cases = (letter, letter.upper()) if letter.isascii() or not is_ascii else ()
            found[letter] = any(case.encode()[:1] in text for case in cases)
        return found[letter]

    return any(all(map(has, letters)) for letters in _SPELLINGS)


def _any_total(text: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, _TOTAL)).as_py())


def in_text(text: bytes | bytearray) -> bool:
    """Return whether a stretch of a text file holds a word for a total, in any column."""
    if not _has_the_letters(text):
        return False
    ends = pa.py_buffer(np.array([0, len(text)], np.int64))
    return _any_total(pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(text)]))


def in_columns(columns: Iterable[pa.Array]) -> bool:
    """Return whether any of these cells holds a word for a total."""
    for column in columns:
        if is_mixed(column):
            column = column.flatten()[1]
        if is_text(column.type):
            text = plain(column.dictionary if pa.types.is_dictionary(column.type) else column)
            if _has_the_letters(bytes_of(text).tobytes()) and _any_total(text):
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
