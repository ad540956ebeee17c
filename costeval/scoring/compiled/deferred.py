"""A formula that has been applied but not yet worked out, and its text as one expression."""

from collections.abc import Sequence

import numpy as np

from costeval.arrays import Array, matrix
from costeval.measures.rows import Formula, Sides
from costeval.scoring.compiled.formulas import Loop, Values, loop_around, name_in_loops, value_at

_MOST_ARGUMENTS = 48


class Deferred(np.lib.mixins.NDArrayOperatorsMixin):
    """A formula with its arguments. To NumPy it is an array, worked out when first looked at."""

    ndim = 2

    def __init__(self, formula: Formula, *arguments: "Argument") -> None:
        self.formula, self.arguments = formula, arguments
        parts = [part for given in arguments for part in (given if isinstance(given, Sides) else [given])]
        self.shape = np.broadcast_shapes((1, 1), *(getattr(part, "shape", ()) for part in parts))
        self.leaves: int = sum(part.leaves if isinstance(part, Deferred) else 1 for part in parts)
        self.array: Array | None = None
        if self.leaves > _MOST_ARGUMENTS:  # a tariff of many tiers would take long to compile as one loop
            self.__array__()

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        if self.array is None:
            out = matrix(*self.shape)
            expression = Expression([self], self.shape)
            loop_around(expression.text, _fill)(expression.values, out)
            self.array, self.leaves, self.arguments = out, 1, ()  # which frees the arrays that it was made from
        return self.array.copy() if copy else self.array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> object:
        return getattr(ufunc, method)(*(np.asarray(x) if isinstance(x, Deferred) else x for x in inputs), **options)


Argument = Deferred | Sides | Array | float


class Expression:
    """The `text` for some results at one `model` and `row`, and the `values` that it refers to."""

    def __init__(self, results: Sequence[Argument], shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._values: list[Array | float] = []
        self._seen: dict[int, str] = {}
        self.text = ", ".join(map(self._write, results))
        self.values = tuple(self._values)

    def _write(self, node: Argument) -> str:
        if isinstance(node, Sides):
            return f"choose({self._write(node.gap)} > 0, {self._write(node.under)}, {self._write(node.over)})"
        if not isinstance(node, Deferred) and not np.ndim(node):
            return self._value(float(node))  # equal numbers are not shared, or other rates would mean another loop
        if id(node) not in self._seen:
            # What is the same for every model is worked out beforehand, once for each row.
            if isinstance(node, Deferred) and node.array is None and len(node) == self.shape[0]:
                self._seen[id(node)] = f"{name_in_loops(node.formula)}({', '.join(map(self._write, node.arguments))})"
            else:
                array = frozen(node)
                axes = zip(array.shape[::-1], self.shape[::-1], ("row", "model"), strict=False)
                index = ["0" if size < full else name for size, full, name in axes]
                self._seen[id(node)] = f"{self._value(array)}[{', '.join(index[::-1])}]"
        return self._seen[id(node)]

    def _value(self, value: Array | float) -> str:
        self._values.append(value)
        return f"values[{len(self._values) - 1}]"


def frozen(given: Argument) -> Array:
    """Return an array of the one type that the loops take, since each new combination of types is compiled anew."""
    array = np.ascontiguousarray(given, float).view()
    array.flags.writeable = False
    return array


def _fill(text: str) -> Loop:
    def loop(values: Values, out: Array) -> None:
        for model in range(out.shape[0]):
            for row in range(out.shape[1]):
                out[model, row] = value_at(text, values, model, row)

    return loop
