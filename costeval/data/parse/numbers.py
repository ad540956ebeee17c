"""Cells as numbers and truths."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Mask, floats, mask
from costeval.data.parse.cells import Converted, Formats, is_missing, plain, text_in, unreadable
from costeval.data.read.objects import is_mixed
from costeval.expressions.syntax import LONG

_TYPOGRAPHY = str.maketrans(
    {**dict.fromkeys("−–‐‑﹣", "-"), **dict.fromkeys("\xa0\u202f\u2009\u2007", " "), "’": "'"}
    | {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms
)
_TRUTHS = {"true": 1, "yes": 1, "t": 1, "y": 1, "1": 1, "1.0": 1, "false": 0, "no": 0, "f": 0, "n": 0, "0": 0, "0.0": 0}
OTHER_MARK = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    """Return the pattern of a number with this decimal mark. One mark groups thousands in threes, or as in India."""
    point = re.escape(decimal)
    groups = [rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+" for mark in (re.escape(OTHER_MARK[decimal]), " ", "'")]
    if decimal == ".":
        groups.append(r"[1-9]\d?(?:,\d\d)+,\d{3}")
    return rf"^[-+]?(?:(?:(?:\d+|{'|'.join(groups)})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"


def _signed(text: pa.Array) -> pa.Array:
    """Return the text with plain digits, and any minus in front: `(12)`, `12-` and `−12` are all `-12`."""
    if not pc.all(ascii_only := pc.string_is_ascii(text)).as_py():
        odd = pc.invert(ascii_only).fill_null(False)
        mended = pa.array([cell.translate(_TYPOGRAPHY) for cell in text.filter(odd).to_pylist()], pa.string())
        text = pc.replace_with_mask(text, odd, mended)
    if pc.any(pc.or_(pc.ends_with(text, ")"), pc.ends_with(text, "-"))).as_py():
        text = pc.replace_substring_regex(text, r"^(?:\( *([\d.,][^()]*?) *\)|([\d.,].*?) ?-)$", r"-\1\2")
    return text


def fits(text: pa.Array, decimal: str) -> Mask:
    """Return which of these trimmed texts are numbers under this decimal mark."""
    return mask(pc.match_substring_regex(_signed(text), _pattern(decimal)))


def _from_text(text: pa.Array, formats: Formats) -> Converted:
    decimal = formats.decimal
    missing = is_missing(text, formats)
    if missing.any():
        text = pc.if_else(missing, None, text)
    if decimal == ".":
        with suppress(pa.ArrowInvalid):
            return Converted(floats(text.cast(pa.float64())))
    good = fits(text, decimal)
    bad = ~(good | missing)
    return Converted(floats(_bare(pc.if_else(good, text, None), decimal)), bad if bad.any() else None)


def _bare(text: pa.Array, decimal: str) -> pa.Array:
    """Return numbers as a program writes them, with a decimal point and no other mark."""
    text = _signed(text)
    for mark in (OTHER_MARK[decimal], " ", "'"):
        text = pc.replace_substring(text, mark, "")
    return pc.replace_substring(text, ",", ".")


def as_typed(column: pa.Array) -> pa.Array:
    """Return narrow floats as the doubles of their shortest decimals, so that a stored 0.1 does not exceed 0.1."""
    if column.type == pa.float32():
        return column.cast(pa.string()).cast(pa.float64())
    if column.type == pa.float16():
        return pa.array(column.to_numpy(zero_copy_only=False).astype(str).astype(float))
    return column


def to_digits(column: pa.Array, formats: Formats) -> pa.Array:
    """Return the digits of each number that is too long for a double, and empty text for every other cell."""
    column, digits = plain(column), pa.repeat("", len(column))
    values = to_numbers(column, formats).values
    is_long = (np.abs(values) >= LONG) & np.isfinite(values)
    if not is_long.any() or pa.types.is_floating(column.type):
        return digits
    long = column.filter(is_long)
    text = text_in(long)
    written = long.cast(pa.string()) if text is None else _bare(text, formats.decimal).fill_null("")
    return pc.replace_with_mask(digits, is_long, written)


def to_numbers(column: pa.Array, formats: Formats) -> Converted:
    """Return cells as doubles, with NaN for those that are missing or cannot be read."""
    column = plain(column)
    kind, bad = column.type, None
    if (text := text_in(column)) is not None:
        values, bad = _from_text(text, formats)
        if is_mixed(column):
            values = np.fmax(values, floats(column.flatten()[0]))
    elif pa.types.is_decimal(kind):
        values = floats(column.cast(pa.string()))  # the direct cast is not correctly rounded
    elif pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        values = floats(column)
    else:
        return unreadable(column)
    if formats.missing_values:
        words = pa.array([word.strip() for word in formats.missing_values])
        stand_ins = _from_text(words, Formats(formats.decimal))[0]
        stand_ins = np.where(np.isnan(stand_ins), _from_text(words, Formats())[0], stand_ins)
        with np.errstate(over="ignore"):
            stand_ins = stand_ins.astype(np.float32) if kind == pa.float32() else stand_ins
        values = np.where(np.isin(values, stand_ins), np.nan, values)
    return Converted(values, bad)


def to_truths(column: pa.Array, formats: Formats) -> Converted:
    """Return cells as 1 for true and 0 for false, with NaN for those that are missing or neither."""
    values, bad = to_numbers(column, formats)
    if bad is not None and (text := text_in(column)) is not None:
        words = floats(pa.array(_TRUTHS.values()).take(pc.index_in(pc.utf8_lower(text), pa.array(_TRUTHS.keys()))))
        values, bad = np.fmax(values, words), bad & np.isnan(words)
    neither = (values != 0) & (values != 1) & ~np.isnan(values)
    return Converted(np.where(neither, np.nan, values), neither if bad is None else neither | bad)
