"""A compiled parser for the plain rows of large delimited files.

Arrow's parser copies every field and then converts it. This one reads each byte once, and takes well under half the
time. It gives exactly Arrow's columns, or gives up at the first thing that is not plain and leaves the block to Arrow.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
from numba.extending import register_jitable
from numpy.typing import NDArray

from costeval.arrays import Array, Integers, matrix
from costeval.compiling import Compiled
from costeval.data.read.records import CR, LF, QUOTE, Block

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int32]

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_SKIPPED, _NUMBER, _TEXT = range(3)
_ZERO, _NINE, _MINUS, _PLUS, _LOWER_E, _UPPER_E, _N, _A = b"09-+eENA"
_POWERS = np.array([float(10**power) for power in range(23)])  # all that a double holds exactly
_MOST_DIGITS = 18
_MOST_HARD_NUMBERS = 1 << 12
_GAVE_UP = -1
_ONE = np.uint64(1)  # offsets are unsigned, which spares each look-up a check for a negative index


def read_plain_rows(
    block: Block, delimiter: str, width: int, positions: Sequence[int], numbers: Collection[int], decimal: str
) -> dict[int, pa.Array] | None:
    """Return some columns of a block in which each line is a row of `width` fields, or None if it is not so plain."""
    if not block.text.endswith(b"\n") or delimiter in "0123456789+-.eENA":
        return None
    figures = [position for position in positions if position in numbers]
    labels = [position for position in positions if position not in numbers]
    uses, slots = np.full(width, _SKIPPED), np.zeros(width, np.int64)
    for use, group in ((_NUMBER, figures), (_TEXT, labels)):
        uses[group], slots[group] = use, range(len(group))
    data = np.frombuffer(memoryview(block.text).toreadonly(), np.uint8)
    values = matrix(len(figures), block.lines)
    spans = np.empty((len(labels), 2, block.lines), np.int32)
    hard = np.empty((_MOST_HARD_NUMBERS, 4), np.int64)
    blanks = np.zeros(len(figures), np.int64)
    mark = ord(decimal) if decimal != delimiter else _ZERO  # which no run of digits can end in
    count = _PARSE(data, ord(delimiter), mark, uses, slots, values, blanks, spans, hard)
    if count == _GAVE_UP:
        return None
    for slot, row, start, end in hard[:count].tolist():
        values[slot, row] = float(block.text[start:end].replace(b",", b"."))
    columns = {at: pa.array(values[slot], from_pandas=bool(blanks[slot])) for slot, at in enumerate(figures)}
    columns |= {at: _text_column(data, *spans[slot]) for slot, at in enumerate(labels)}
    return {position: columns[position] for position in positions}


def _text_column(data: Bytes, starts: Offsets, lengths: Offsets) -> pa.Array:
    offsets = np.empty(len(starts) + 1, np.int32)
    text = pa.allocate_buffer(int(lengths.sum()))
    _GATHER(data, starts, lengths, offsets, np.frombuffer(text, np.uint8))
    return pa.StringArray.from_buffers(len(starts), pa.py_buffer(offsets), text)


def _gather(data: Bytes, starts: Offsets, lengths: Offsets, offsets: Offsets, text: Bytes) -> None:
    end = offsets[0] = 0
    for row in range(len(starts)):
        for step in range(lengths[row]):
            text[np.uint64(end + step)] = data[np.uint64(starts[row] + step)]
        end = offsets[row + 1] = end + lengths[row]


def _parse(
    data: Bytes,
    delimiter: int,
    mark: int,
    uses: Integers,
    slots: Integers,
    values: Array,
    blanks: Integers,
    spans: Offsets,
    hard: Integers,
) -> int:
    """Fill in the values and the spans of text, and return how many numbers are listed in `hard` for Python to round.

    No scan passes a line feed, and the data end in one, so none can leave them.
    """
    at, count = np.uint64(0), 0
    for row in range(values.shape[1]):
        for field in range(len(uses)):
            use, slot = uses[field], slots[field]
            is_quoted = data[at] == QUOTE
            start = at = at + np.uint64(is_quoted)
            if use == _NUMBER:
                at, value = _number(data, at, mark)
                if value != value:
                    blanks[slot] += 1
                elif value == np.inf:
                    if count == len(hard):
                        return _GAVE_UP
                    hard[count, 0], hard[count, 1], hard[count, 2], hard[count, 3] = slot, row, start, at
                    count += 1
                values[slot, row] = value
            else:
                at = _end_of_quoted(data, at, use == _SKIPPED) if is_quoted else _end_of_bare(data, at, delimiter)
                if use == _TEXT:
                    spans[slot, 0, row], spans[slot, 1, row] = start, at - start
            if is_quoted:
                if data[at] != QUOTE:
                    return _GAVE_UP
                at += _ONE
            is_last = field == len(uses) - 1
            if is_last and data[at] == CR:
                at += _ONE
            if data[at] != (LF if is_last else delimiter):
                return _GAVE_UP
            at += _ONE
    return count


@register_jitable(forceinline=True, **_OPTIONS)
def _end_of_bare(data: Bytes, at: np.uint64, delimiter: int) -> np.uint64:
    while data[at] != delimiter and data[at] != LF and data[at] != CR:
        at += _ONE
    return at


@register_jitable(forceinline=True, **_OPTIONS)
def _end_of_quoted(data: Bytes, at: np.uint64, allows_doubled_quotes: bool) -> np.uint64:
    while data[at] != LF and data[at] != CR:
        if data[at] == QUOTE:
            if not (allows_doubled_quotes and data[at + _ONE] == QUOTE):
                break
            at += _ONE
        at += _ONE
    return at


@register_jitable(forceinline=True, **_OPTIONS)
def _length(start: np.uint64, end: np.uint64) -> int:
    """Return the distance as a signed number. In Numba, arithmetic on one of each kind would give a float."""
    return int(np.int64(end - start))


@register_jitable(forceinline=True, **_OPTIONS)
def _digits(data: Bytes, at: np.uint64, whole: int) -> tuple[np.uint64, int]:
    """Return where a run of digits ends, and `whole` with those digits put after its own."""
    while _ZERO <= data[at] <= _NINE:
        whole = 10 * whole + int(np.int64(data[at]) - _ZERO)
        at += _ONE
    return at, whole


@register_jitable(forceinline=True, **_OPTIONS)
def _number(data: Bytes, start: np.uint64, mark: int) -> tuple[np.uint64, float]:
    """Return where a number ends, and its value: NaN if there is none, and infinity if it is hard to round."""
    is_negative = data[start] == _MINUS
    first = start + np.uint64(is_negative)
    at, whole = _digits(data, first, 0)
    digits, places = _length(first, at), 0
    if data[at] == mark:
        point = at + _ONE
        at, whole = _digits(data, point, whole)
        places = _length(point, at)
        digits += places
    if digits == 0:
        return start + np.uint64(2 if data[start] == _N and data[start + _ONE] == _A else 0), np.nan
    if data[at] == _LOWER_E or data[at] == _UPPER_E:
        sign = data[at + _ONE]
        exponent_start = at + np.uint64(2 if sign in (_MINUS, _PLUS) else 1)
        end, exponent = _digits(data, exponent_start, 0)
        if not 0 < _length(exponent_start, end) <= 3:
            return at, np.nan
        at, places = end, places + (exponent if sign == _MINUS else -exponent)
    while digits > _MOST_DIGITS and (data[first] == _ZERO or data[first] == mark):  # leading zeros take no room
        digits -= 1 if data[first] == _ZERO else 0
        first += _ONE
    if digits > _MOST_DIGITS or not 0 <= places < len(_POWERS):
        return at, np.inf
    value = whole / _POWERS[places] if whole <= 2**53 else _quotient(whole, _POWERS[places])
    return at, -value if is_negative and value != np.inf else value


@register_jitable(**_OPTIONS)
def _quotient(whole: int, power: float) -> float:
    """Return whole / power rounded correctly, though `whole` is too long for a double; or infinity if near a tie."""
    high = float(whole)
    rough = high / power
    rough_high, rough_low = _halves(rough)
    power_high, power_low = _halves(power)
    product = rough * power
    # Dekker's product: what rounding took from `product`, exactly.
    lost = (
        (rough_high * power_high - product) + rough_high * power_low + rough_low * power_high
    ) + rough_low * power_low
    correction = ((high - product) - lost + (whole - int(high))) / power
    margin = rough * 1e-25
    value = rough + (correction - margin)
    return value if value == rough + (correction + margin) else np.inf


@register_jitable(**_OPTIONS)
def _halves(value: float) -> tuple[float, float]:
    """Return two doubles of 26 bits that add up to this one."""
    scaled = value * (2.0**27 + 1)
    high = scaled - (scaled - value)
    return high, value - high


_PARSE = Compiled(_parse, **_OPTIONS)
_GATHER = Compiled(_gather, **_OPTIONS)
