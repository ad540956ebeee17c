"""The one way in which a number, a date or a truth is written when it serves as a label."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array
from costeval.expressions.calendar import as_shown

NO_BREAK_SPACES = "[\u00a0\u2007\u202f]"
"""They look like any space, so in a label they are one."""


def tidy_label(text: str) -> str:
    """Return a config's text tidied as the data's labels are, so that it can match them."""
    return re.sub(NO_BREAK_SPACES, " ", unicodedata.normalize("NFC", text))


def as_text(labels: pa.Array) -> pa.Array:
    """Return labels as plain text. They travel as integers or dictionaries where that is cheaper."""
    return labels if labels.type == pa.string() else labels.cast(pa.string())


def spell(values: Array, kind: str | None) -> pa.Array:
    """Return values as labels: `7` and never `7.0`, and `2026-01-05` with a time only when it is not midnight."""
    missing = np.isnan(values)
    if kind == "truth":
        return pa.array(values == 1, mask=missing).cast(pa.string())
    if kind == "date":
        moments = pa.array(np.nan_to_num(values).astype("int64"), mask=missing).dictionary_encode()
        text = pa.array(as_shown(moments.dictionary.to_numpy())).cast(pa.timestamp("us")).cast(pa.string())
        return pc.replace_substring_regex(text, r"( 00:00:00)?\.000000$", "").take(moments.indices)
    whole = (np.abs(values) < 2**63) & (values == np.floor(values))
    integers = pa.array(np.where(whole, values, 0).astype("int64"), mask=missing).cast(pa.string())
    return integers if (whole | missing).all() else pc.if_else(whole | missing, integers, as_text(pa.array(values)))
