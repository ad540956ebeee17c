"""A rough look at what a cell holds, for guards that judge a file's layout before any cell is parsed."""

import re
from enum import IntFlag

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers, mask


class CellKind(IntFlag):
    """As flags, the kinds also describe all the cells of a column."""

    BLANK = 0
    NUMBER = 1
    DATE = 2
    TEXT = 4
    ANY = 7


_PATTERNS = {
    # The first that fits decides. They mean the same to Python and to Arrow.
    CellKind.BLANK: r"(?i)^\s*(|na|n/a|nan|null|none)\s*$",
    CellKind.DATE: r"^\s*(\d{1,4}[-/]\d{1,2}|\d{1,2}\.\d{1,2}\.\d{2}(\d\d)?(\s|$)|\d{1,2}:\d\d|\d{4}-?[QW]\d)",
    CellKind.NUMBER: "^[-+−($€£\\s]*[.,]?\\d[\\d.,'’\\s\u00a0\u202f]*([eE][-+]?\\d+)?[-)%$€£\\s]*$",
}


def kind_of(cell: str) -> CellKind:
    return next((kind for kind, pattern in _PATTERNS.items() if re.match(pattern, cell)), CellKind.TEXT)


def kinds_of(column: pa.Array) -> Integers:
    """Return the kind of each cell in a column of text."""
    try:
        column.cast(pa.float64())
    except pa.ArrowInvalid:
        coded = column.dictionary_encode()
        fits = [mask(pc.match_substring_regex(coded.dictionary, pattern)) for pattern in _PATTERNS.values()]
        return np.select(fits, list(map(int, _PATTERNS)), int(CellKind.TEXT))[coded.indices.to_numpy()]
    return np.full(len(column), int(CellKind.NUMBER))
