"""The engine's loops compiled by Numba, around the measures' own formulas.

Applying a formula only notes it down. When its losses are summed, the whole chain of formulas behind them becomes
one loop that reads each prediction once and keeps everything else in the processor's first cache. The text that is
compiled holds formulas' names and positions of arguments, and nothing from a config. Compiled loops are kept on disk.
"""

import hashlib
import inspect
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

from costeval.arrays import Array, matrix
from costeval.compiling import Compiled
from costeval.measures import rows
from costeval.measures.rows import Formula, Sides
from costeval.scoring.engine import Engine, Target

_LINES, _CHUNK = 4, 512
_MOST_ARGUMENTS = 48
# Without reference counting, the loops are simple enough to be vectorised.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_INLINED = {**_OPTIONS, "forceinline": True}
_lock = threading.Lock()
_formulas: dict[str, Formula] = {}


class Deferred(np.lib.mixins.NDArrayOperatorsMixin):
    """A formula with its arguments. To NumPy it is an array, worked out when first looked at."""

    ndim = 2

    def __init__(self, formula: Formula, *arguments: Any) -> None:
        self.formula, self.arguments = formula, arguments
        parts = [part for given in arguments for part in (given if isinstance(given, Sides) else [given])]
        self.shape = np.broadcast_shapes((1, 1), *(getattr(part, "shape", ()) for part in parts))
        self.leaves: int = sum(part.leaves if isinstance(part, Deferred) else 1 for part in parts)
        self.array: Array | None = None
        if self.leaves > _MOST_ARGUMENTS:  # a tariff of many tiers would take long to compile as one loop
            self.__array__()

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self.array is None:
            out = matrix(*self.shape)
            expression = _Expression([self], self.shape)
            _loop(_fill, expression.text)(expression.values, out)
            self.array, self.leaves = out, 1
        return self.array.copy() if copy else self.array

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return getattr(ufunc, method)(*(np.asarray(x) if isinstance(x, Deferred) else x for x in inputs), **options)


class _Expression:
    """The `text` for some results at one `model` and `row`, and the `values` that it refers to."""

    def __init__(self, results: Sequence[Any], shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._values: list[Any] = []
        self._seen: dict[int, str] = {}
        self.text = ", ".join(map(self._write, results))
        self.values = tuple(self._values)

    def _write(self, node: Any) -> str:
        if isinstance(node, Sides):
            return f"choose({self._write(node.gap)} > 0, {self._write(node.under)}, {self._write(node.over)})"
        if not getattr(node, "ndim", 0):  # equal numbers are not shared, or other rates would mean another loop
            return self._value(float(node))
        if id(node) not in self._seen:
            if isinstance(node, Deferred) and node.array is None:
                self._seen[id(node)] = f"{_registered(node.formula)}({', '.join(map(self._write, node.arguments))})"
            else:
                array = _frozen(node)
                axes = zip(array.shape[::-1], self.shape[::-1], ("row", "model"), strict=False)
                index = ["0" if size < full else name for size, full, name in axes]
                self._seen[id(node)] = f"{self._value(array)}[{', '.join(index[::-1])}]"
        return self._seen[id(node)]

    def _value(self, value: Any) -> str:
        self._values.append(value)
        return f"values[{len(self._values) - 1}]"


def _frozen(given: Any) -> Array:
    """One type for all arrays, since each new combination of types is compiled anew."""
    array = np.ascontiguousarray(given, float).view()
    array.flags.writeable = False
    return array


@cache
def _registered(formula: Formula) -> str:
    """Return the formula's name in compiled text. It tells apart formulas that have one name in Python."""
    code = formula.__code__
    where = f"{formula.__module__} {formula.__qualname__} {code.co_firstlineno}"
    name = f"{code.co_name.strip('<>')}_{hashlib.sha256(where.encode()).hexdigest()[:8]}"
    with _lock:
        for function in (*rows.HELPERS, formula):
            _jitable(function)
        if _formulas.setdefault(name, formula) is not formula:
            raise TypeError(
                f"{formula.__qualname__} is made anew at each call, but a formula must be a plain function."
            )
    return name


@cache
def _jitable(function: Formula) -> None:
    register_jitable(**_INLINED)(function)


@overload(rows.choose, jit_options=_INLINED)
def _compiled_choose(condition, a, b):  # type: ignore[no-untyped-def]
    return lambda condition, a, b: a if condition else b


def _at(text: str, values: tuple[Any, ...], model: Any, row: Any) -> Any:
    """In compiled code: the value of the expression `text`."""


@overload(_at, jit_options=_INLINED, prefer_literal=True)
def _compiled_at(text, values, model, row):  # type: ignore[no-untyped-def]
    if isinstance(text, numba.types.StringLiteral):
        return eval(f"lambda text, values, model, row: ({text.literal_value})", {"choose": rows.choose, **_formulas})
    return None


@cache
def _version(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _loop(maker: Any, text: str) -> Any:
    with _lock:
        return _compiled_loop(maker, text)


@cache
def _compiled_loop(maker: Any, text: str) -> Any:
    # Numba's cache notices changes to this file, but not to the files of the functions that a loop calls.
    used = [*rows.HELPERS, *(formula for name, formula in _formulas.items() if f"{name}(" in text)]
    versions = "".join(sorted({_version(inspect.getfile(function)) for function in used}))
    loop = maker(text)
    loop.__qualname__ = f"{maker.__name__}_{hashlib.sha256((text + versions).encode()).hexdigest()[:24]}"
    return Compiled(loop, **_OPTIONS)


def _fill(text: str) -> Any:
    def loop(values: tuple[Any, ...], out: Array) -> None:
        for model in range(out.shape[0]):
            for row in range(out.shape[1]):
                out[model, row] = _at(text, values, model, row)

    return loop


@register_jitable(fastmath={"reassoc", "nsz"}, **_OPTIONS)
def _sum_sides(work: Array, line: int, size: int, sides: Array, model: int) -> None:
    under = over = 0.0
    for index in range(size):
        under += work[line, index] * work[_LINES, index]
        over += work[line, index] * (1 - work[_LINES, index])
    sides[model, 0] += under
    sides[model, 1] += over


@register_jitable(**_OPTIONS)
def _sum_groups(work: Array, lines: int, low: int, size: int, codes: Any, sums: Array, start: int) -> None:
    for index in range(size):
        group = np.uint64(codes[np.uint64(low + index)])
        for line in range(_LINES):  # several models at once, so that no addition waits for the one before
            if line < lines:
                sums[group, np.uint64(start + line)] += work[line, index]


def _sum(text: str) -> Any:
    def loop(values: tuple[Any, ...], weight: Array, work: Array, sides: Array, targets: Any, count: int) -> None:
        for low in range(0, len(weight), _CHUNK):
            size = min(_CHUNK, len(weight) - low)
            for first in range(0, len(sides), _LINES):
                lines = min(_LINES, len(sides) - first)
                for line in range(lines):
                    for index in range(size):
                        row = np.uint64(low + index)
                        loss, gap = _at(text, values, np.uint64(first + line), row)
                        work[line, index] = loss * weight[row]
                        work[_LINES, index] = gap > 0
                    _sum_sides(work, line, size, sides, first + line)
                for target in range(count):
                    codes, sums, start = targets[target]
                    _sum_groups(work, lines, low, size, codes, sums, start + first)

    return loop


def _add_up(losses: Any, gap: Any, weight: Array, targets: Sequence[Target]) -> Array:
    expression = _Expression([losses, gap], gap.shape)
    sides = np.zeros((len(gap), 2))
    given = tuple(map(tuple, targets)) or ((np.empty(0, np.int64), sides, 0),)
    _loop(_sum, expression.text)(
        expression.values, _frozen(weight), matrix(_LINES + 1, _CHUNK), sides, given, len(targets)
    )
    return sides


COMPILED = Engine(Deferred, _add_up)  # type: ignore[arg-type]
