"""Working a bound tree out on columns.

Numbers, dates and truths (0 or 1) are floats, with NaN for what is missing or undefined, and NaN stays NaN through
comparisons. Text is an Arrow array.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.expressions import calendar, spelling
from costeval.expressions.syntax import Node

ROUNDING = 2 * float(np.finfo(float).eps)
"""How far, relatively, a stored number may lie from the one that was typed."""

_MISSES = ("shortfall", "excess")
Leaves = Callable[[Node], Any]
_COMPARISONS = {
    **{"==": "equal", "!=": "not_equal", "<": "less"},
    **{"<=": "less_equal", ">": "greater", ">=": "greater_equal"},
}


def _unless_missing(result: Any, *inputs: Any) -> Any:
    for values in inputs:
        if (missing := np.isnan(values)).any():
            result = np.where(missing, np.nan, result)
    return np.asarray(result, dtype=float)


def _either(a: Any, b: Any) -> Any:
    return np.where((a == 1) | (b == 1), 1.0, a + b)


def _both(a: Any, b: Any) -> Any:
    return np.where((a == 0) | (b == 0), 0.0, a * b)


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide},
    "**": lambda a, b: _unless_missing(np.power(a, b), a, b),  # NaN ** 0 would be 1
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log1p", "negative")},
    **{unit: partial(calendar.start_of, unit) for unit in calendar.PERIODS},
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "and": lambda *values: reduce(_both, values),
    "or": lambda *values: reduce(_either, values),
    "not": lambda truth: 1 - truth,
    "days between": lambda later, earlier: (later - earlier) / calendar.DAY,
}


def evaluate(node: Node, leaves: Leaves) -> Any:
    """`leaves` supplies whatever comes from the data. A tree without any gives a scalar."""
    with np.errstate(all="ignore"):
        return _work_out(node, leaves)


def _work_out(node: Node, leaves: Leaves) -> Any:
    if node.op == "number":
        return np.float64(node.value)
    if node.op == "text":
        return pa.scalar(node.value.strip() or None, pa.string())
    if node.op in ("bound column", "row", "cells", "read date"):
        return leaves(node)
    if node.op == "compare" and any(side.kind == "number" and _is_worked(side) for side in node.args):
        (a, a_size), (b, b_size) = (_with_size(side, leaves) for side in node.args)
        b = np.where((np.abs(a - b) < ROUNDING * (a_size + b_size)) & np.isfinite(a_size + b_size), a, b)
        return _unless_missing(getattr(np, _COMPARISONS[node.value])(a, b), a, b)
    args = [_work_out(argument, leaves) for argument in node.args]
    match node.op:
        case "arithmetic":
            return reduce(
                lambda a, step: _ARITHMETIC[step[0]](a, step[1]), zip(node.value, args[1:], strict=True), args[0]
            )
        case "compare" if node.value.startswith("text"):
            return _floats(pc.call_function(_COMPARISONS[node.value[5:]], [spelling.as_text(side) for side in args]))
        case "compare":
            return _unless_missing(getattr(np, _COMPARISONS[node.value])(*args), *args)
        case "where" if node.kind == "text":
            return pc.if_else(_arrow(args[0]).cast(pa.bool_()), *map(spelling.as_text, args[1:]))
        case "where":
            return _unless_missing(np.where(args[0] == 1, args[1], args[2]), args[0])
        case "blank":
            return _floats(pc.is_null(args[0])) if node.args[0].kind == "text" else np.isnan(args[0]).astype(float)
        case "time of day":
            text = pa.repeat(args[0], 1) if isinstance(args[0], pa.Scalar) else spelling.as_text(args[0])
            parts = pc.extract_regex(text, f"^{calendar.TIME_OF_DAY}$")
            hour, minute, second = (_floats(pc.utf8_lpad(pc.struct_field(parts, at), 1, "0")) for at in range(3))
            return 3600 * hour + 60 * minute + second
        case "left":
            return pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(spelling.as_text(args[0]), 0, node.value))
        case "spell":
            text = spelling.spell(np.atleast_1d(args[0]), node.args[0].kind)
            return text if np.ndim(args[0]) else text[0]
    return _FUNCTIONS[node.op](*args)


def _is_worked(node: Node) -> bool:
    return (
        node.op in ("arithmetic", "abs", "min", "max")
        or (node.op == "row" and node.value in _MISSES)
        or (node.op == "negative" and _is_worked(node.args[0]))
    )


def _with_size(node: Node, leaves: Leaves) -> tuple[Any, Any]:
    """A value, and the size of the numbers whose rounding is in it. With that, 1.1 - 1 compares as equal to 0.1."""
    if not _is_worked(node):
        return (value := _work_out(node, leaves)), np.abs(value)
    if node.op == "row":
        actual, predicted = (np.abs(leaves(node._replace(value=name))) for name in ("actual", "predicted"))
        return leaves(node), actual + predicted
    values, sizes = zip(*(_with_size(argument, leaves) for argument in node.args), strict=True)
    if node.op != "arithmetic":
        value = _FUNCTIONS[node.op](*values)
        chosen = (np.where(np.abs(own) == np.abs(value), its, 0) for own, its in zip(values, sizes, strict=True))
        return value, reduce(np.maximum, chosen)
    value, size = values[0], sizes[0]
    for sign, other, its in zip(node.value, values[1:], sizes[1:], strict=True):
        before, value = np.abs(value), _ARITHMETIC[sign](value, other)
        if sign in ("+", "-"):
            size = size + its
        else:
            size = {"*": size * np.abs(other) + its * before, "/": (size + its * np.abs(value)) / np.abs(other)}.get(
                sign, np.abs(value)
            )
    return value, size


def _floats(truths: Any) -> Any:
    numbers = pc.coalesce(truths.cast(pa.float64()), np.nan)
    return np.float64(numbers.as_py()) if isinstance(numbers, pa.Scalar) else numbers.to_numpy()


def _arrow(values: Any) -> Any:
    array = pa.array(np.atleast_1d(values), from_pandas=True)
    return array if np.ndim(values) else array[0]
