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

from costeval.arrays import Array
from costeval.expressions import arithmetic, calendar, spelling
from costeval.expressions.arithmetic import OPERATORS, ROUNDING, Sized, unless_missing
from costeval.expressions.syntax import LONG, Node

__all__ = ["ROUNDING", "Leaves", "Values", "evaluate"]

Values = Any
"""What a node gives: NumPy doubles or Arrow text, as an array or a scalar. Arrow has no types to say so with."""
Leaves = Callable[[Node], Values]

_MISSES = ("shortfall", "excess")
_TEXT_COMPARISONS = {
    "==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal",
}  # fmt: skip


def _either(a: Array, b: Array) -> Array:
    return np.where((a == 1) | (b == 1), 1.0, a + b)


def _both(a: Array, b: Array) -> Array:
    return np.where((a == 0) | (b == 0), 0.0, a * b)


def _first_present(a: Array, b: Array) -> Array:
    return np.where(np.isnan(a), b, a)


_FUNCTIONS: dict[str, Callable[..., Values]] = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log1p", "negative")},
    **{unit: partial(calendar.start_of, unit) for unit in calendar.PERIODS},
    "hour": calendar.hour_of,
    "weekday": calendar.weekday_of,
    "round": arithmetic.rounded,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "coalesce": lambda *values: reduce(_first_present, values),
    "and": lambda *values: reduce(_both, values),
    "or": lambda *values: reduce(_either, values),
    "not": lambda truth: 1 - truth,
    "lower": lambda text: pc.utf8_lower(spelling.as_text(text)),
    "days between": lambda later, earlier: (later - earlier) / calendar.DAY,
    "add days": lambda moments, days: moments + np.round(days * calendar.DAY),
}


def evaluate(node: Node, leaves: Leaves) -> Values:
    """Return the tree's values. `leaves` supplies whatever comes from the data; a tree without any gives a scalar."""
    with np.errstate(all="ignore"):
        return _work_out(node, leaves)


def _work_out(node: Node, leaves: Leaves) -> Values:
    if node.op == "number":
        return np.float64(node.value)
    if node.op == "text":
        return pa.scalar(node.value.strip() or None, pa.string())
    if node.op in ("bound column", "row", "cells", "read date"):
        return leaves(node)
    if node.op == "compare" and any(side.kind == "number" and _is_calculated(side) for side in node.args):
        left, right = (_sized(side, leaves) for side in node.args)
        return left.compared(node.value, right)
    args = [_work_out(argument, leaves) for argument in node.args]
    match node.op:
        case "arithmetic":
            result = args[0]
            for sign, operand in zip(node.value, args[1:], strict=True):
                result = OPERATORS[sign](result, operand)
            return result
        case "compare":
            return arithmetic.compare(node.value, *args)
        case "compare text":
            return _floats(pc.call_function(_TEXT_COMPARISONS[node.value], [spelling.as_text(side) for side in args]))
        case "compare digits":
            return _compare_digits(node.value, *args)
        case "where" if node.kind == "text":
            return pc.if_else(_arrow(args[0]).cast(pa.bool_()), *map(spelling.as_text, args[1:]))
        case "where":
            return unless_missing(np.where(args[0] == 1, args[1], args[2]), args[0])
        case "coalesce" if node.kind == "text":
            return pc.coalesce(*map(spelling.as_text, args))
        case "blank":
            return _floats(pc.is_null(args[0])) if node.args[0].kind == "text" else np.isnan(args[0]).astype(float)
        case "time of day":
            return _seconds_of_day(args[0])
        case "left":
            return pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(spelling.as_text(args[0]), 0, node.value))
        case "spell":
            text = spelling.spell(np.atleast_1d(args[0]), node.args[0].kind)
            return text if np.ndim(args[0]) else text[0]
    return _FUNCTIONS[node.op](*args)


def _compare_digits(sign: str, left: Array, right: Array, left_digits: Values, right_digits: Values) -> Array:
    """Compare two numbers. Where they are the same double but too long for one, their digits decide."""
    outcome = arithmetic.compare(sign, left, right)
    ties = np.flatnonzero((left == right) & (np.abs(left) >= LONG))
    if not len(ties):
        return outcome

    def at_ties(digits: Values) -> list[str]:
        if isinstance(digits, pa.Scalar):
            return [digits.as_py()] * len(ties)
        return digits.take(ties).to_pylist()

    order = np.array(arithmetic.order_of_digits(at_ties(left_digits), at_ties(right_digits)))
    np.put(outcome, ties, arithmetic.COMPARISONS[sign](order, 0))
    return outcome


def _seconds_of_day(times: Values) -> Array:
    text = pa.repeat(times, 1) if isinstance(times, pa.Scalar) else spelling.as_text(times)
    parts = pc.extract_regex(text, f"^{calendar.TIME_OF_DAY}$")
    hour, minute, second = (_floats(pc.utf8_lpad(pc.struct_field(parts, at), 1, "0")) for at in range(3))
    return 3600 * hour + 60 * minute + second


def _is_calculated(node: Node) -> bool:
    """Return whether a value carries the rounding of a calculation."""
    if node.op in ("negative", "coalesce"):
        return any(map(_is_calculated, node.args))
    return node.op in ("arithmetic", "abs", "min", "max") or (node.op == "row" and node.value in _MISSES)


def _sized(node: Node, leaves: Leaves) -> Sized:
    if not _is_calculated(node):
        value = _work_out(node, leaves)
        return Sized(value, np.abs(value))
    if node.op == "row":
        actual, predicted = (np.abs(leaves(node._replace(value=name))) for name in ("actual", "predicted"))
        return Sized(leaves(node), actual + predicted)
    operands = [_sized(argument, leaves) for argument in node.args]
    if node.op != "arithmetic":  # each of these functions picks one of its operands, give or take the sign
        value = _FUNCTIONS[node.op](*(operand.value for operand in operands))
        sizes = (np.where(np.abs(operand.value) == np.abs(value), operand.size, 0) for operand in operands)
        return Sized(value, reduce(np.maximum, sizes))
    result = operands[0]
    for sign, operand in zip(node.value, operands[1:], strict=True):
        result = result.combined(sign, operand)
    return result


def _floats(truths: pa.Array | pa.Scalar) -> Values:
    numbers = pc.coalesce(truths.cast(pa.float64()), np.nan)
    return np.float64(numbers.as_py()) if isinstance(numbers, pa.Scalar) else numbers.to_numpy()


def _arrow(values: Array) -> pa.Array | pa.Scalar:
    array = pa.array(np.atleast_1d(values), from_pandas=True)
    return array if np.ndim(values) else array[0]
