"""Keys as numbers: a hash that is the same everywhere, and exact codes within one table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import Hashes, Integers, whole

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""It is odd, so multiplying by it maps no two 64-bit integers to the same one."""
_WORD = 8
"""The bytes of text that are hashed at a time."""
_BYTE_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WORD + 1)], np.uint64)
"""Item n keeps the first n bytes of a word."""


def mix(numbers: Hashes | Integers) -> Hashes:
    """Return the integers scrambled one to one, so that near ones end far apart."""
    mixed = numbers.astype(np.uint64, copy=False) * _MULTIPLIER
    mixed ^= mixed >> np.uint64(32)
    mixed *= _MULTIPLIER
    return mixed


def hashes(table: pa.Table, key: Sequence[str]) -> Hashes:
    """Return a hash of each row's values in the key's columns."""
    combined = _hash_labels(whole(table[key[0]]))
    for column_id in key[1:]:
        combined = mix(mix(combined) + _hash_labels(whole(table[column_id])))
    return combined


def _hash_labels(labels: pa.Array) -> Hashes:
    """Return a hash of each label. A blank hashes as empty text does or, among integers, as 0 does."""
    if pa.types.is_dictionary(labels.type):
        by_level = np.append(_hash_labels(labels.dictionary), _hash_text(pa.array([""])))
        return by_level[labels.indices.fill_null(-1).to_numpy()]
    if labels.type == pa.string():
        return _hash_text(labels.fill_null("")) if len(labels) else np.empty(0, np.uint64)
    return mix(labels.fill_null(0).to_numpy())


def _hash_text(text: pa.Array) -> Hashes:
    """Return a hash of each string. It takes in a word of every string at a time, straight from Arrow's buffer."""
    _, offset_buffer, data = text.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(text) + 1, 4 * text.offset)
    padded = np.zeros(offsets[-1] - offsets[0] + _WORD, np.uint8)
    padded[:-_WORD] = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    word_at = np.ndarray(len(padded) - _WORD + 1, "<u8", padded, strides=(1,))  # the word that starts at each byte
    starts = (offsets[:-1] - offsets[0]).astype(np.intp)
    lengths = np.diff(offsets).astype(np.intp)
    found = mix(mix(lengths) ^ (word_at[starts] & _BYTE_MASKS[np.minimum(lengths, _WORD)]))
    longer = np.flatnonzero(lengths > _WORD)
    for done in range(_WORD, lengths.max(initial=0), _WORD):
        longer = longer[lengths[longer] > done]
        words = word_at[starts[longer] + done] & _BYTE_MASKS[np.minimum(lengths[longer] - done, _WORD)]
        found[longer] = mix(found[longer] ^ words)
    return found


def levels_of(labels: pa.Array) -> tuple[Integers, pa.Array]:
    """Return a code for each row, and the label that each code stands for. Blank is a level like any other."""
    if not pa.types.is_dictionary(labels.type):
        if labels.type == pa.int64() and not labels.null_count:
            codes, levels = pd.factorize(labels.to_numpy())
            return codes, pa.array(levels)
        labels = labels.dictionary_encode()
    levels = labels.dictionary
    if labels.null_count:
        return labels.indices.fill_null(len(levels)).to_numpy(), pa.concat_arrays([levels, pa.nulls(1, levels.type)])
    return labels.indices.to_numpy(), levels


def group_codes(key_columns: Sequence[pa.Array]) -> tuple[Integers, Integers]:
    """Number the distinct keys in order of appearance. Return each row's number, and each key's first row."""
    codes = np.zeros(len(key_columns[0]), np.int64)
    for index, labels in enumerate(key_columns):
        column_codes, levels = levels_of(labels)
        is_in_order_of_appearance = not labels.null_count and not pa.types.is_dictionary(labels.type)
        if index == 0 and is_in_order_of_appearance:
            codes = column_codes.astype(np.int64, copy=False)
        else:
            codes = pd.factorize(codes * len(levels) + column_codes)[0]
    # A key's first row is the one at which the highest number so far goes up.
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
