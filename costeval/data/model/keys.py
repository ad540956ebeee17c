"""Keys as numbers: a hash that is the same everywhere, and exact codes within one table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import Integers, whole

_ODD = np.uint64(0x9E3779B97F4A7C15)
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


def mix(numbers: Any) -> Any:
    """A one-to-one scramble of 64-bit integers."""
    mixed = numbers.astype(np.uint64, copy=False) * _ODD
    mixed ^= mixed >> np.uint64(32)
    mixed *= _ODD
    return mixed


def _hash_text(text: pa.Array) -> Any:
    """Eight bytes of every string at a time, straight from Arrow's buffer."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    padded = np.zeros(ends[-1] - ends[0] + 8, np.uint8)
    padded[:-8] = np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts, left = (ends[:-1] - ends[0]).astype(np.intp), np.diff(ends).astype(np.intp)
    hashes = mix(mix(left) ^ (words[starts] & _MASKS[np.minimum(left, 8)]))
    rows = np.flatnonzero(left > 8)
    for done in range(8, left.max(initial=0), 8):
        rows = rows[left[rows] > done]
        hashes[rows] = mix(hashes[rows] ^ (words[starts[rows] + done] & _MASKS[np.minimum(left[rows] - done, 8)]))
    return hashes


def _hash(labels: pa.Array) -> Any:
    if pa.types.is_dictionary(labels.type):
        levels = np.append(_hash(labels.dictionary), _hash_text(pa.array([""])))
        return levels[labels.indices.fill_null(-1).to_numpy()]
    if labels.type == pa.string():
        return _hash_text(labels.fill_null("")) if len(labels) else np.empty(0, np.uint64)
    return mix(labels.fill_null(0).to_numpy())


def hashes(table: pa.Table, key: Sequence[str]) -> Any:
    combined = _hash(whole(table[key[0]]))
    for column_id in key[1:]:
        combined = mix(mix(combined) + _hash(whole(table[column_id])))
    return combined


def levels_of(labels: pa.Array) -> tuple[Integers, pa.Array]:
    """A code for each row, and the label that each code stands for. Blank is a level like any other."""
    if not pa.types.is_dictionary(labels.type):
        if labels.type == pa.int64() and not labels.null_count:
            codes, levels = pd.factorize(labels.to_numpy())
            return codes, pa.array(levels)
        labels = labels.dictionary_encode()
    levels = labels.dictionary
    if labels.null_count:
        return labels.indices.fill_null(len(levels)).to_numpy(), pa.concat_arrays([levels, pa.nulls(1, levels.type)])
    return labels.indices.to_numpy(), levels


def group_codes(parts: Sequence[pa.Array]) -> tuple[Integers, Integers]:
    """Numbers the distinct keys in order of appearance. Gives each row's number, and each key's first row."""
    codes = np.zeros(len(parts[0]), np.int64)
    for index, labels in enumerate(parts):
        own, levels = levels_of(labels)
        in_order = not index and not labels.null_count and not pa.types.is_dictionary(labels.type)
        codes = own.astype(np.int64, copy=False) if in_order else pd.factorize(codes * len(levels) + own)[0]
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
