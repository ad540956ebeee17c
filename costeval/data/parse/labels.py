"""Cells as labels and keys: text, trimmed and NFC-normalised, with null for a blank."""

from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Mask, floats, mask
from costeval.data.parse.cells import Formats, bytes_of, is_text, plain, text_in
from costeval.data.parse.clocks import spaced_ranges, with_zone_names
from costeval.data.parse.dates import to_dates
from costeval.data.parse.numbers import as_typed
from costeval.data.read.objects import is_mixed
from costeval.expressions.spelling import as_text, spell, tidy_label

_WHOLE_PART = r"^(-?(?:0|[1-9]\d*))"


def to_labels(column: pa.Array, repeated: bool = False) -> pa.Array:
    """Return cells as labels. With `repeated` they are a dictionary, so that each level is tidied once."""
    if repeated and not pa.types.is_dictionary(column.type):
        if is_text(column.type):
            column = plain(column).dictionary_encode()
        elif pa.types.is_integer(column.type):
            column = column.dictionary_encode()
    if repeated and pa.types.is_dictionary(column.type):
        levels = to_labels(column.dictionary).dictionary_encode()
        unchanged = len(levels.dictionary) == len(levels)
        indices = column.indices.cast(pa.int32()) if unchanged else levels.indices.take(column.indices)
        return pa.DictionaryArray.from_arrays(indices, levels.dictionary, safe=False)
    column = plain(column)
    if (text := text_in(column)) is None:
        return _spelled(column)
    if bytes_of(text).max(initial=0) > 127:
        text = _tidied(text)
    if pc.min(pc.binary_length(text)).as_py() == 0:
        text = pc.if_else(pc.equal(text, ""), None, text)
    return pc.coalesce(text, _spelled(column.flatten()[0])) if is_mixed(column) else text


def _tidied(text: pa.Array) -> pa.Array:
    """Return the text tidied as a config's is. Arrow's own NFC decomposes letters in some of its versions."""
    beyond_ascii = mask(pc.invert(pc.string_is_ascii(text)))
    coded = text.filter(beyond_ascii).dictionary_encode()
    levels = pa.array([tidy_label(level) for level in coded.dictionary.to_pylist()], pa.string())
    return pc.replace_with_mask(text, beyond_ascii, levels.take(coded.indices))


def _spelled(column: pa.Array) -> pa.Array:
    """Return typed cells as text, in the one spelling that each value has as a label."""
    stored = column.type
    if pa.types.is_floating(stored):
        return spell(floats(as_typed(column)), "number")
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        text = spell(to_dates(column, Formats(), None).values, "date")
        if getattr(stored, "tz", None) in (None, "UTC", "+00:00"):
            return text
        # The hour that stands twice in autumn is two labels.
        return pc.binary_join_element_wise(text, pc.strftime(column, " %z"), "")
    if pa.types.is_decimal(stored):
        text = column.cast(pa.string())
        if (has_exponent := mask(pc.match_substring(text, "E"))).any():  # Arrow writes zero as 0E-10
            written_out = [f"{Decimal(cell):f}" for cell in text.filter(has_exponent).to_pylist()]
            text = pc.replace_with_mask(text, has_exponent, pa.array(written_out))
        return pc.replace_substring_regex(text, r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    if pa.types.is_time(stored):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    if pa.types.is_integer(stored) or pa.types.is_boolean(stored):
        return column.cast(pa.string())
    return pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())


def without_zero_decimals(labels: pa.Array, decimal: str) -> pa.Array:
    """Return the labels with `1.0` written as `1`."""
    is_coded = pa.types.is_dictionary(labels.type)
    if ord(decimal) not in bytes_of(labels.dictionary if is_coded else labels):
        return labels
    text = pc.replace_substring_regex(as_text(labels), rf"{_WHOLE_PART}[{decimal}]0+$", r"\1")
    return text.dictionary_encode() if is_coded else text


class JoinKeys(NamedTuple):
    values: pa.Array
    bad: Mask | None = None
    """True where a cell is a date that breaks its column's order."""
    cells: pa.Array | None = None
    moments: Array | None = None
    """For a key of times, these two are the cells that were read and what they mean."""


def to_join_keys(column: pa.Array, formats: Formats, name: str) -> JoinKeys:
    """Return cells as labels with one spelling for each number and date, since other files spell them their own way."""
    if pa.types.is_timestamp(column.type):
        moments = to_dates(column, formats, None, instants=True).values
        return JoinKeys(spell(moments, "date"), None, column, moments)
    text = to_labels(column)
    if name not in formats.dated_keys:
        text = without_zero_decimals(text, formats.decimal)
        if formats.decimal == "," and ord(",") in bytes_of(text):
            text = pc.replace_substring_regex(text, rf"{_WHOLE_PART},(\d+)$", r"\1.\2")
        return JoinKeys(text)
    timed = spaced_ranges(text) if name in formats.ranged_keys else text
    is_typed = text_in(column[:0]) is None  # a stated format is for text, and for numbers as they are stored
    moments, bad = to_dates(column if is_typed else timed, formats, formats.orders.get(name), instants=True)
    if bad is not None:  # other text stays a label, but a date that breaks the column's order is a mistake
        bad = bad & mask(pc.match_substring_regex(text, r"^\d+[-/.]\d+[-/.]\d+"))
    return JoinKeys(pc.coalesce(with_zone_names(spell(moments, "date"), timed), text), bad, timed, moments)
