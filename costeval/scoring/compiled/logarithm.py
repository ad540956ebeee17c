"""A logarithm in plain arithmetic, which the compiler can do for several rows at once.

A loop that calls the C library's takes one row at a time, and so does NumPy's `log1p` on most processors.
"""

import numpy as np

_LN_2_HIGH = float.fromhex("0x1.62e42feep-1")
_LN_2_LOW = 1.9082149292705877e-10
"""log(2) in two pieces, of which the first can be multiplied by any exponent without rounding."""
_ONE, _ROOT_OF_HALF, _TWO_TO_52 = np.array([1.0, 0.5**0.5, 2.0**52]).view(np.uint64)
_FRACTION_BITS = np.uint64(52)
_FRACTION = np.uint64(2**52 - 1)
_SMALLEST_NORMAL = 2.0**-1022


def by_series(number, shift):  # type: ignore[no-untyped-def]  # Numba wants the signature that the overload has
    """Return log(number + shift), for a shift of 0 or 1, to within two units in the last place."""
    total = number + shift
    rounded_away = (number - (total - shift)) / total
    is_tiny = total < _SMALLEST_NORMAL
    # Write the total as 2^k × (1 + f), with 1 + f between the roots of a half and of two.
    bits = np.float64(total * 2.0**54 if is_tiny else total).view(np.uint64) + (_ONE - _ROOT_OF_HALF)
    k = (
        np.uint64((bits >> _FRACTION_BITS) | _TWO_TO_52).view(np.float64)
        - (2.0**52 + 1023)
        - (54.0 if is_tiny else 0.0)
    )
    f = np.uint64((bits & _FRACTION) + _ROOT_OF_HALF).view(np.float64) - 1.0
    # log(1 + f) is 2 atanh(s), whose series has only odd powers of s, and 2s is f − s × f.
    s = f / (2.0 + f)
    z = s * s
    w = z * z
    odd = z * (2 / 3 + w * (2 / 7 + w * (2 / 11 + w * (2 / 15 + w * (2 / 19)))))
    even = w * (2 / 5 + w * (2 / 9 + w * (2 / 13 + w * (2 / 17 + w * (2 / 21)))))
    found = k * _LN_2_HIGH + (f - (s * (f - (odd + even)) - (k * _LN_2_LOW + rounded_away)))
    outside = -np.inf if total == 0 else total if total > 0 else np.nan
    return found if (total > 0) & (total < np.inf) else outside
