"""What the converters share: a file's formats, and cells brought to a few plain types."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from costeval.arrays import Array, Mask, mask
from costeval.data.read.objects import is_mixed

MISSING = ("", "na", "n/a", "nan", "null", "none", "<na>", "nat")
_PADDING = " \t\r\n\v\f\0\x1a\x85\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Formats:
    """How one file writes things. They are decided before its first row is converted."""

    decimal: str = "."
    date_format: str | None = None
    missing_values: tuple[str, ...] = ()
    orders: dict[str, str] = field(default_factory=dict)
    """`dmy`, `mdy` or `ymd`, for each column of dates that needs it."""
    dated_keys: frozenset[str] = frozenset()
    """The key columns that hold dates."""
    ranged_keys: frozenset[str] = frozenset()
    """The dated keys in which 00:00-01:00 is an interval, and not a time with its offset from UTC."""
    decimal_is_presumed: bool = False
    """Whether no cell has yet proved the mark, so that a figure with a comma in it calls for another look."""


class Converted(NamedTuple):
    """Cells as numbers, truths or dates."""

    values: Array
    bad: Mask | None = None
    """True where a cell could not be read, or None if all could."""


def plain(column: pa.Array) -> pa.Array:
    """Return text in any of its forms as a string array, and other dictionaries as their values."""
    if pa.types.is_dictionary(column.type):
        return plain(column.dictionary).take(column.indices)
    if isinstance(column, pa.ExtensionArray):
        return pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())
    return column.cast(pa.string()) if is_text(column.type) or pa.types.is_null(column.type) else column


def is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return is_text(kind.value_type)
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary())


def text_in(column: pa.Array) -> pa.Array | None:
    """Return the cells that are text, trimmed, with nulls for the others; or None if the column has no text."""
    if is_mixed(column):
        return trimmed(column.flatten()[1])
    return trimmed(plain(column)) if is_text(column.type) else None


def bytes_of(text: pa.Array) -> NDArray[np.uint8]:
    """Return the text's bytes, to see quickly which characters cannot be there. A slice has its whole array's."""
    return np.frombuffer(text.buffers()[2] or b"", np.uint8)


def trimmed(text: pa.Array) -> pa.Array:
    is_bare = bytes_of(text).view(np.int8).min(initial=127) > 32  # beyond ASCII, a byte is negative
    return text if is_bare else pc.utf8_trim(text, _PADDING)


def is_missing(text: pa.Array, formats: Formats) -> Mask:
    """Return which of these trimmed texts are blank, or a word for a missing value."""
    spellings = pa.array([*MISSING, *(word.strip().lower() for word in formats.missing_values)])
    return mask(pc.is_in(pc.utf8_lower(text), spellings)) | mask(text.is_null())


def by_level(text: pa.Array, convert: Callable[[pa.Array], Converted]) -> Converted:
    """Return the converted text, converting each distinct cell once."""
    coded = text.fill_null("").dictionary_encode()
    values, bad = convert(coded.dictionary)
    index = coded.indices.to_numpy()
    return Converted(values.take(index), bad[index] if bad is not None and bad.any() else None)


def unreadable(column: pa.Array) -> Converted:
    """Return the outcome for a column whose type cannot be what is wanted: each cell that it has is bad."""
    return Converted(np.full(len(column), np.nan), mask(column.is_valid()))
