"""Columns of Python objects, as workbooks, databases and DataFrames give them."""

from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from numbers import Real

import numpy as np
import pyarrow as pa

_MIXED = pa.struct([("number", pa.float64()), ("text", pa.string())])


def mixed(numbers: pa.Array, texts: pa.Array) -> pa.Array:
    """Return a column in which each cell is a number or text. The number 1.01 is certain; the text "1.010" is not."""
    return pa.StructArray.from_arrays([numbers, texts], ["number", "text"])


def is_mixed(column: pa.Array) -> bool:
    return column.type == _MIXED


def column_of(values: Sequence[object]) -> pa.Array:
    """Return Python's values as a column of their one type or, if they have several, of numbers and text."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        for kind, arrow in ((str, pa.string()), (int, pa.int64()), (float, pa.float64()), (bool, pa.bool_())):
            if kinds <= {kind}:
                return pa.array(values, arrow)
    except OverflowError:
        pass
    numbers, texts = zip(*map(_number_or_text, values), strict=True)
    text = pa.array(texts, pa.string())
    return text if numbers.count(None) == len(numbers) else mixed(pa.array(numbers, pa.float64()), text)


def _number_or_text(value: object) -> tuple[float | None, str | None]:
    if value is None or isinstance(value, str):
        return None, value
    if isinstance(value, bool | np.bool_):
        return None, str(value).lower()
    if isinstance(value, Real | Decimal | np.integer):
        if isinstance(value, int) and abs(value) >= 2**53:
            return None, str(value)
        number = float(value)
        if isinstance(value, Decimal | np.integer) and 2**53 <= abs(number) < 1e300 and value == int(value):
            return None, str(int(value))  # a long id, whose last digits a double would lose
        return number, None
    if isinstance(value, date | time):
        return None, value.isoformat().replace("T", " ").removesuffix(" 00:00:00")
    return None, str(value)
