"""Deciding what a value in the config is, now that the columns are known."""

from typing import Protocol

from costeval.config.document import Keys
from costeval.config.load import Config
from costeval.data.model.column_id import ColumnId
from costeval.errors import printable, suggest
from costeval.expressions.binding import ROW_NAMES, Binder, Columns
from costeval.expressions.evaluation import evaluate
from costeval.expressions.syntax import ExpressionError, Node, ValueKind, parse
from costeval.measures.bounds import FINITE, Bound
from costeval.measures.values import Value


class StoredColumns(Columns, Protocol):
    def rounding(self, column_id: ColumnId) -> float:
        """Return the precision of a column's stored numbers, or 0 if they are doubles."""


def bind_number(value: Value, bound: Bound, columns: StoredColumns, config: Config, keys: Keys) -> Node:
    """Bind a value that must be a number within the bound. One that uses no data is worked out, and checked, now."""
    node = bind_value(value, "number", columns, config, keys)
    if any(leaf.op in ("bound column", "row") for leaf in node.walk()):
        return node
    number = float(evaluate(node, _no_leaves))
    if not bound.holds(number):
        raise config.error(keys, f"{(bound if FINITE.holds(number) else FINITE).words}, but comes to {number:g}.")
    return Node("number", value=number, kind="number")


def bind_condition(value: Value, columns: Columns, config: Config, keys: Keys) -> Node:
    """Bind a value that must be true or false for each row."""
    return bind_value(value, "truth", columns, config, keys)


def _no_leaves(node: Node) -> None:
    raise AssertionError(node)


def bind_value(value: Value, kind: ValueKind | None, columns: Columns, config: Config, keys: Keys) -> Node:
    """Return a value's bound tree. With no `kind`, return a bare node of the kind that it would have by itself."""
    in_cost = keys[0] == "costs"
    binder = Binder(columns, in_cost)
    try:
        tree = _tree(value, columns, in_cost, keys)
        if kind is None:
            return Node("name", kind=binder.kind_of(tree))
        return binder.bind(tree, "text" if kind == "match" and tree.op not in ("name", "column") else kind)
    except ExpressionError as error:
        problem = f'is "{printable(value, 200)}", which is neither a column nor a valid expression: {error}'
        if not problem.endswith("?"):
            problem += "."
        raise config.error(keys, problem + suggest(value, columns.names)) from None
    except RecursionError:
        raise config.error(keys, "depends on too long a chain of new columns.") from None


def _tree(value: Value, columns: Columns, in_cost: bool, keys: Keys) -> Node:
    if value.number is not None:
        return Node("number", value=value.number)
    if value.share is not None and in_cost:
        return Node("arithmetic", (Node("number", value=value.share), parse("abs(actual)")), ("*",))
    # An insurer's `threshold: excess` is the policy's column: as a rate or an edge, the row's own would make no sense.
    is_rows_own = in_cost and value in (ROW_NAMES if keys[-1] == "loss" else ROW_NAMES[:2])
    return Node("column", value=str(value)) if not is_rows_own and columns.has(value) else parse(value)
