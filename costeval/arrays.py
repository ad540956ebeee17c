"""The array types that the whole package uses, and the few conversions between NumPy and Arrow."""

import math

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[np.float64]
Integers = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]
Numbers = Array | float
"""Numbers that broadcast against each other: an array of them, or one that stands for every row."""


def whole(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    """Return a column as one contiguous array."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def floats(column: pa.Array) -> Array:
    """Return an Arrow column as doubles, with NaN for its nulls."""
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def mask(truths: pa.Array) -> Mask:
    """Return Arrow's truth values as a NumPy mask, in which a null is false."""
    return truths.fill_null(False).to_numpy(zero_copy_only=False)


def matrix(lines: int, length: int) -> Array:
    """Return an uninitialised matrix.

    It comes from Arrow's allocator, which keeps freed memory at hand. NumPy's would have each part fault its pages in
    anew.
    """
    return np.frombuffer(pa.allocate_buffer(8 * lines * length), float).reshape(lines, length)


def even_size(total: int, rows: int) -> int:
    """Return the size of the fewest equal shares of `total` that are no larger than `rows`."""
    return max(math.ceil(total / max(math.ceil(total / rows), 1)), 1)
