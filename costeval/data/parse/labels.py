"""Cells as labels and keys: text, trimmed and NFC-normalised, with null for a blank."""

import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import floats, mask
from costeval.data.parse.cells import Converted, Formats, bytes_of, is_text, plain, text_in
from costeval.data.parse.clocks import spaced_ranges, with_zone_names
from costeval.data.parse.dates import to_dates
from costeval.data.read.objects import is_mixed
from costeval.expressions.spelling import NO_BREAK_SPACES, spell


def to_labels(column: pa.Array, repeated: bool = False) -> pa.Array:
    """With `repeated`, as a dictionary, so that each level is tidied once."""
    if (
        repeated
        and not pa.types.is_dictionary(column.type)
        and (is_text(column.type) or pa.types.is_integer(column.type))
    ):
        column = (plain(column) if is_text(column.type) else column).dictionary_encode()
    if repeated and pa.types.is_dictionary(column.type):
        levels = to_labels(column.dictionary).dictionary_encode()
        unchanged = len(levels.dictionary) == len(levels)
        indices = column.indices.cast(pa.int32()) if unchanged else levels.indices.take(column.indices)
        return pa.DictionaryArray.from_arrays(indices, levels.dictionary, safe=False)
    column = plain(column)
    if (text := text_in(column)) is None:
        return _spelled(column)
    if not bytes_of(text).max(initial=0) < 128:
        text = pc.utf8_normalize(text, "NFC")
        text = pc.replace_substring_regex(text, NO_BREAK_SPACES, " ")
    if pc.min(pc.binary_length(text)).as_py() == 0:
        text = pc.if_else(pc.equal(text, ""), None, text)
    return pc.coalesce(text, _spelled(column.flatten()[0])) if is_mixed(column) else text


def _spelled(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_floating(kind):
        return spell(floats(column if kind == pa.float64() else column.cast(pa.string())), "number")
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        text = spell(to_dates(column, Formats(), None).values, "date")
        if getattr(kind, "tz", None) in (None, "UTC", "+00:00"):
            return text
        # The hour that stands twice in autumn is two labels.
        return pc.binary_join_element_wise(text, pc.strftime(column, " %z"), "")
    if pa.types.is_decimal(kind):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return column.cast(pa.string())
    return pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())


def to_join_keys(column: pa.Array, formats: Formats, name: str) -> Converted:
    """As labels, with one spelling for each number and date, since other sources will spell them their own way."""
    if pa.types.is_timestamp(column.type):
        return Converted(spell(to_dates(column, formats, None, instants=True).values, "date"))
    text = to_labels(column)
    if name in formats.dated_keys:
        timed = spaced_ranges(text) if name in formats.ranged_keys else text
        moments, bad = to_dates(timed, formats, formats.orders.get(name), instants=True)
        if bad is not None:  # other text stays a label, but a date that breaks the column's order is a mistake
            bad = bad & mask(pc.match_substring_regex(text, r"^\d+[-/.]\d+[-/.]\d+"))
        return Converted(pc.coalesce(with_zone_names(spell(moments, "date"), timed), text), bad)
    if ord(formats.decimal) in bytes_of(text):
        whole = rf"^(-?(?:0|[1-9]\d*))[{formats.decimal}]"
        text = pc.replace_substring_regex(text, whole + "0+$", r"\1")
        if formats.decimal == ",":
            text = pc.replace_substring_regex(text, whole + r"(\d+)$", r"\1.\2")
    return Converted(text)
