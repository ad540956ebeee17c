"""A cache of compiled loops that cannot be used only costs a compile."""

import numba

from costeval.compiling import Compiled


def double(number):
    return 2 * number


def test_a_damaged_cache_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert Compiled(double)(2) == 4
    for pattern in ("*.nbc", "*.nbi"):
        (kept,) = tmp_path.rglob(pattern)
        kept.write_bytes(b"damaged")
        assert [Compiled(double)(3), Compiled(double)(4)] == [6, 8]
        assert kept.read_bytes() != b"damaged"
