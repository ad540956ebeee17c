"""Making the measures' formulas callable from compiled code, and building a loop around an expression of them."""

import hashlib
import inspect
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numba
from numba.extending import overload, register_jitable

from costeval.arrays import Array
from costeval.compiling import Compiled
from costeval.measures import rows, scales
from costeval.measures.rows import Formula
from costeval.scoring.compiled import logarithm

OPTIONS = {"error_model": "numpy", "_nrt": False}
"""Without reference counting, the loops are simple enough to be vectorised."""
Values = tuple[Array | float, ...]
Loop = Callable[..., None]

_INLINED = {**OPTIONS, "forceinline": True}
_lock = threading.Lock()
_formulas: dict[str, Formula] = {}


@cache
def name_in_loops(formula: Formula) -> str:
    """Return the formula's name in compiled text. It tells apart formulas that have one name in Python."""
    code = formula.__code__
    where = f"{formula.__module__} {formula.__qualname__} {code.co_firstlineno}"
    name = f"{code.co_name.strip('<>')}_{hashlib.sha256(where.encode()).hexdigest()[:8]}"
    with _lock:
        for function in (*rows.HELPERS, formula):
            _make_callable(function)
        if _formulas.setdefault(name, formula) is not formula:
            raise TypeError(
                f"{formula.__qualname__} is made anew at each call, but a formula must be a plain function."
            )
    return name


@cache
def _make_callable(function: Formula) -> None:
    register_jitable(**_INLINED)(function)


@overload(rows.choose, jit_options=_INLINED)
def _compiled_choose(condition, a, b):  # type: ignore[no-untyped-def]
    return lambda condition, a, b: a if condition else b


@overload(scales.logarithm, jit_options=_INLINED)
def _compiled_logarithm(number, shift):  # type: ignore[no-untyped-def]
    return logarithm.by_series


def value_at(text: str, values: Values, model: object, row: object) -> Array:
    """Return the value of the expression `text` for one model and row. It exists only in compiled code."""
    raise NotImplementedError


@overload(value_at, jit_options=_INLINED, prefer_literal=True)
def _compiled_value_at(text, values, model, row):  # type: ignore[no-untyped-def]
    if isinstance(text, numba.types.StringLiteral):
        return eval(f"lambda text, values, model, row: ({text.literal_value})", {"choose": rows.choose, **_formulas})
    return None


def loop_around(text: str, maker: Callable[[str], Loop]) -> Loop:
    """Return the compiled form of the loop that `maker` makes for this expression."""
    with _lock:
        return _compiled_loop(text, maker)


@cache
def _compiled_loop(text: str, maker: Callable[[str], Loop]) -> Loop:
    # Numba's cache notices changes to the loop's own file, but not to the files of the functions that it calls.
    used: list[Callable[..., object]] = [value_at, logarithm.by_series, *rows.HELPERS]
    used += [formula for name, formula in _formulas.items() if f"{name}(" in text]
    versions = "".join(sorted({_version(inspect.getfile(function)) for function in used}))
    loop = maker(text)
    loop.__qualname__ = f"{maker.__name__}_{hashlib.sha256((text + versions).encode()).hexdigest()[:24]}"
    return Compiled(loop, **OPTIONS)


@cache
def _version(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
