"""Giving a tree its types, and with them the way each column is to be read: as a number, truth, text or date."""

import re
from typing import Protocol, cast

from costeval.expressions import calendar
from costeval.expressions.syntax import LONG, NUMBER, ExpressionError, Node, ValueKind, number_literal

ROW_NAMES = ("actual", "predicted", "shortfall", "excess")
DIGITS = " (all digits)"
"""Added to the name of a column of whole numbers, it names a column that spells out those too long for a double.

Only `Columns.has` knows whether there is such a column.
"""
_WORDS = {"number": "a number", "truth": "a condition", "text": "text", "date": "a date"}
_GIVES: dict[str, ValueKind] = {
    **dict.fromkeys(("number", "negative", "abs", "sqrt", "exp", "log", "log1p", "round", "hour", "weekday"), "number"),
    **dict.fromkeys(("compare", "and", "or", "not"), "truth"),
    **dict.fromkeys(("date", *calendar.PERIODS), "date"),
    **dict.fromkeys(("text", "left", "lower"), "text"),
}
_BY_PRECEDENCE: tuple[ValueKind, ...] = ("date", "number", "truth", "text")


class Columns(Protocol):
    """What binding needs to know about the data."""

    @property
    def names(self) -> list[str]: ...

    def has(self, name: str) -> bool: ...

    def guessed_kind(self, name: str) -> str:
        """Return the kind that a column's first values suggest. It is asked only where that is left open."""

    def column(self, name: str, kind: str) -> Node:
        """Return the leaf that gives a column, read as this kind."""

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        """Return the leaf that gives a date, read from these unbound pieces of text joined by spaces."""


class Binder:
    """Binds trees to one set of columns. In a cost, the names of the row's own figures go before the columns'."""

    def __init__(self, columns: Columns, in_cost: bool = False) -> None:
        self.columns = columns
        self.in_cost = in_cost

    def bind(self, node: Node, kind: ValueKind) -> Node:
        """Return the tree with its columns resolved, giving a result of this kind."""
        if self._is_column(node):
            return self.columns.column(node.value, kind)
        if node.op == "text" and kind == "date":
            return Node("number", value=_date_literal(node.value)[0], kind=kind)
        if node.op == "where":
            return Node("where", (self.bind(node.args[0], "truth"), *self._all(node.args[1:], kind)), kind=kind)
        if node.op == "coalesce":
            return Node("coalesce", self._all(node.args, kind), kind=kind)
        own = self.kind_of(node)
        if (own, kind) == ("text", "date"):
            return self.columns.read_date((node,))
        bound = self._bind_as_it_is(node, own)._replace(kind=own)
        if own == kind or (own, kind) == ("truth", "number"):
            return bound
        if kind == "text":
            return Node("spell", (bound,), kind=kind)
        raise ExpressionError(f"it has {_WORDS[own]} where {_WORDS[kind]} is needed")

    def kind_of(self, node: Node) -> ValueKind:
        """Return the kind that an unbound tree gives when nothing asks for another."""
        if self._is_column(node):
            return cast(ValueKind, self.columns.guessed_kind(node.value))
        match node.op:
            case "name":
                return "number" if node.value in ROW_NAMES else "truth"
            case "where":
                return self._shared_kind(node.args[1:])
            case "coalesce":
                return self._shared_kind(node.args)
            case "min" | "max":
                return "date" if self._shared_kind(node.args) == "date" else "number"
            case "arithmetic":  # a date less a date is a number again
                return "date" if sum(self._dates_in(node)) % 2 else "number"
        return _GIVES[node.op]

    def _is_column(self, node: Node) -> bool:
        if node.op != "name":
            return node.op == "column"
        if self.in_cost and node.value in ROW_NAMES:
            return False
        return node.value.lower() not in ("true", "false") or self.columns.has(node.value)

    def _all(self, nodes: tuple[Node, ...], kind: ValueKind) -> tuple[Node, ...]:
        return tuple(self.bind(node, kind) for node in nodes)

    def _shared_kind(self, nodes: tuple[Node, ...]) -> ValueKind:
        """Return the kind for values that must be of one. What is not a column is certain, so it goes first."""
        certain = [node for node in nodes if not self._is_column(node)]
        kinds = {self.kind_of(node) for node in certain or nodes}
        has_date_literal = any(node.op == "text" and calendar.read_literal(node.value) for node in certain)
        if has_date_literal and len(certain) < len(nodes) and "date" in map(self.kind_of, nodes):
            return "date"
        return next(kind for kind in _BY_PRECEDENCE if kind in kinds)

    def _bind_as_it_is(self, node: Node, own: ValueKind) -> Node:
        match node.op:
            case "number" | "text":
                return node
            case "name" if own == "number":
                return Node("row", value=node.value)
            case "name":
                return Node("number", value=float(node.value.lower() == "true"))
            case "compare":
                return self._compare(node)
            case "date" if len(node.args) == 1:
                return self.bind(node.args[0], "date")
            case "date":
                return self.columns.read_date(node.args)
            case "hour" | "weekday":
                return node._replace(args=self._all(node.args, "date"))
            case "left":
                text, length = node.args
                if not _is_count(length, 1e6):
                    raise ExpressionError("left takes text and a whole number, such as left(code, 2)")
                return Node("left", (self.bind(text, "text"),), int(length.value))
            case "round" if len(node.args) == 2:
                digits = node.args[1]
                if not _is_count(digits.args[0] if digits.op == "negative" else digits, 20):
                    raise ExpressionError("round takes a number and up to 20 decimals, such as round(price, 2)")
            case "arithmetic" if any(is_date := self._dates_in(node)):
                return self._date_arithmetic(node, is_date)
        return node._replace(args=self._all(node.args, own))

    def _dates_in(self, node: Node) -> list[bool]:
        """Return which operands are dates. Only one that is added or subtracted can be."""
        return [
            sign in ("+", "-") and (operand.op == "text" or self.kind_of(operand) == "date")
            for sign, operand in zip((node.value[0], *node.value), node.args, strict=True)
        ]

    def _date_arithmetic(self, node: Node, is_date: list[bool]) -> Node:
        """Bind arithmetic that holds dates, a step at a time from the left."""
        result = self.bind(node.args[0], "date" if is_date[0] else "number")
        for sign, operand, operand_is_date in zip(node.value, node.args[1:], is_date[1:], strict=True):
            bound = self.bind(operand, "date" if operand_is_date else "number")
            match result.kind == "date", sign, operand_is_date:
                case False, _, False:
                    result = Node("arithmetic", (result, bound), (sign,), "number")
                case True, "-", True:
                    result = Node("days between", (result, bound), kind="number")
                case True, "+", False:
                    result = Node("add days", (result, bound), kind="date")
                case True, "-", False:
                    result = Node("add days", (result, Node("negative", (bound,), kind="number")), kind="date")
                case False, "+", True:
                    result = Node("add days", (bound, result), kind="date")
                case _:
                    raise ExpressionError("a date can only have days added or taken away, or another date taken away")
        return result

    def _compare(self, node: Node) -> Node:
        literal = next((side for side in node.args if side.op == "text"), None)
        kind = self._shared_kind(node.args)
        unit = None
        if literal is not None:
            other = node.args[node.args[0] is literal]
            if not literal.value.strip() and node.value in ("==", "!="):
                blank = Node("blank", (self.bind(other, self.kind_of(other)),))
                return blank if node.value == "==" else Node("not", (blank,))
            if self._means_date(literal.value, other, node.value):
                kind, unit = "date", _date_literal(literal.value)[1]
            elif node.value not in ("==", "!=") and (by_value := self._by_value(node, literal, other)):
                return by_value
            elif self.kind_of(other) == "truth" and literal.value.lower() in ("true", "false"):
                truth = Node("number", value=float(literal.value.lower() == "true"))
                return node._replace(args=(self.bind(other, "truth"), truth))
        if kind == "number":
            return self._compare_numbers(node.value, node.args)
        sides = self._all(node.args, kind)
        if unit:  # `stamp <= "2026-03-31"` means the whole of that day
            sides = tuple(Node(unit, (side,), kind="date") for side in sides)
        return Node("compare text" if kind == "text" else "compare", sides, node.value)

    def _compare_numbers(self, sign: str, sides: tuple[Node, ...]) -> Node:
        bound = self._all(sides, "number")
        literals_first = sorted(sides, key=self._is_column)  # a short literal settles it without a look at the data
        if all(map(self._may_be_long, literals_first)):
            return Node("compare digits", (*bound, *map(self._digits, sides)), sign)
        return Node("compare", bound, sign)

    def _may_be_long(self, node: Node) -> bool:
        if self._is_column(node):
            return self.columns.has(node.value + DIGITS)
        if node.op == "coalesce":
            return any(map(self._may_be_long, node.args))
        literal = node.args[0] if node.op == "negative" else node
        return literal.op == "number" and abs(literal.value) >= LONG

    def _digits(self, node: Node) -> Node:
        if not self._may_be_long(node):
            return Node("text", value="", kind="text")
        if node.op == "coalesce":
            digits = self._digits(node.args[-1])
            for choice in reversed(node.args[:-1]):
                is_blank = Node("blank", self._all((choice,), "number"))
                digits = Node("where", (is_blank, digits, self._digits(choice)), kind="text")
            return digits
        if self._is_column(node):
            return self.columns.column(node.value + DIGITS, "text")
        return Node("text", value=repr(-node.args[0].value if node.op == "negative" else node.value), kind="text")

    def _by_value(self, node: Node, literal: Node, other: Node) -> Node | None:
        """Order a quoted number or time by its value. As text, "9" would come after "10", and "9:00" after "10:00"."""
        text = literal.value.strip()
        if re.fullmatch(calendar.TIME_OF_DAY, text):
            return node._replace(args=tuple(Node("time of day", (side,)) for side in self._all(node.args, "text")))
        if re.fullmatch(f"[-+]?{NUMBER}", text) and self.kind_of(other) == "number":
            sides = tuple(number_literal(text) if side is literal else side for side in node.args)
            return self._compare_numbers(node.value, sides)
        return None

    def _means_date(self, text: str, other: Node, sign: str) -> bool:
        if re.match(r"\d{4}-\d\d-\d\d", text) or self.kind_of(other) == "date":
            return True
        # As text, "01/03/2026" and "2026-3" would be put in an order that no calendar has.
        return sign not in ("==", "!=") and bool(re.match(r"\d+[-/.]\d+[-/.]\d+|\d{4}[- ]?[-/QW]\d", text))


def _is_count(node: Node, most: float) -> bool:
    return node.op == "number" and node.value <= most and float(node.value).is_integer()


def _date_literal(text: str) -> tuple[float, calendar.Period | None]:
    found = calendar.read_literal(text.strip())
    if found is None:
        raise ExpressionError(f'"{text}" is not a date written like "2026-03-31", "2026-03-31 14:00" or "2026-03"')
    return found
