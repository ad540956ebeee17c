"""Giving a tree its types, and with them the way each column is to be read: as a number, truth, text or date."""

import re
from typing import Protocol

from costeval.expressions import calendar
from costeval.expressions.syntax import NUMBER, ExpressionError, Node

ROW_NAMES = ("actual", "predicted", "shortfall", "excess")
_WORDS = {"number": "a number", "truth": "a condition", "text": "text", "date": "a date"}
_GIVES = {
    **dict.fromkeys(("number", "arithmetic", "negative", "abs", "sqrt", "exp", "log", "log1p"), "number"),
    **dict.fromkeys(("compare", "and", "or", "not"), "truth"),
    **dict.fromkeys(("date", *calendar.PERIODS), "date"),
    **dict.fromkeys(("text", "left"), "text"),
}


class Columns(Protocol):
    """What binding needs to know about the data."""

    @property
    def names(self) -> list[str]: ...

    def has(self, name: str) -> bool: ...

    def looks_like(self, name: str) -> str:
        """The kind that a column's first values suggest. Asked only where the expression leaves it open."""

    def column(self, name: str, kind: str) -> Node: ...

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        """A date read from these pieces of text, still unbound, joined by spaces."""


class Binder:
    def __init__(self, columns: Columns, in_cost: bool = False) -> None:
        self.columns = columns
        self.in_cost = in_cost

    def bind(self, node: Node, kind: str) -> Node:
        """The tree with its columns resolved, giving a result of this kind."""
        if self._is_column(node):
            return self.columns.column(node.value, kind)
        if node.op == "text" and kind == "date":
            return Node("number", value=self._date_literal(node.value)[0], kind=kind)
        if node.op == "where":
            return Node("where", (self.bind(node.args[0], "truth"), *self._all(node.args[1:], kind)), kind=kind)
        own = self.kind_of(node)
        if (own, kind) == ("text", "date"):
            return self.columns.read_date((node,))
        bound = self._bind_as_it_is(node, own)._replace(kind=own)
        if own == kind or (own, kind) == ("truth", "number"):
            return bound
        if kind == "text":
            return Node("spell", (bound,), kind=kind)
        raise ExpressionError(f"it has {_WORDS[own]} where {_WORDS[kind]} is needed")

    def kind_of(self, node: Node) -> str:
        if self._is_column(node):
            return self.columns.looks_like(node.value)
        if node.op == "name":
            return "number" if node.value in ROW_NAMES else "truth"
        if node.op == "where":
            return self._shared_kind(node.args[1:])
        if node.op in ("min", "max"):
            return "date" if self._shared_kind(node.args) == "date" else "number"
        return _GIVES[node.op]

    def _is_column(self, node: Node) -> bool:
        if node.op != "name":
            return node.op == "column"
        if self.in_cost and node.value in ROW_NAMES:
            return False
        return node.value.lower() not in ("true", "false") or self.columns.has(node.value)

    def _all(self, nodes: tuple[Node, ...], kind: str) -> tuple[Node, ...]:
        return tuple(self.bind(node, kind) for node in nodes)

    def _shared_kind(self, nodes: tuple[Node, ...]) -> str:
        """What a literal or a calculation gives is certain, so it goes before what a column looks like."""
        certain = [node for node in nodes if not self._is_column(node)]
        kinds = {self.kind_of(node) for node in certain or nodes}
        return next(kind for kind in ("date", "number", "truth", "text") if kind in kinds)

    def _bind_as_it_is(self, node: Node, own: str) -> Node:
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
            case "left":
                text, length = node.args
                if length.op != "number" or not length.value.is_integer() or length.value > 1e6:
                    raise ExpressionError("left takes text and a whole number, such as left(code, 2)")
                return Node("left", (self.bind(text, "text"),), int(length.value))
            case "arithmetic" if node.value[0] == "-" and all(self.kind_of(side) == "date" for side in node.args[:2]):
                days = Node("days between", self._all(node.args[:2], "date"))
                return Node("arithmetic", (days, *self._all(node.args[2:], "number")), node.value[1:])
        return node._replace(args=self._all(node.args, own))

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
                kind, unit = "date", self._date_literal(literal.value)[1]
            elif node.value not in ("==", "!=") and (by_value := self._by_value(node, literal, other)):
                return by_value
            elif self.kind_of(other) == "truth" and literal.value.lower() in ("true", "false"):
                truth = Node("number", value=float(literal.value.lower() == "true"))
                return node._replace(args=(self.bind(other, "truth"), truth))
        sides = self._all(node.args, kind)
        if unit:  # `stamp <= "2026-03-31"` means the whole of that day
            sides = tuple(Node(unit, (side,), kind="date") for side in sides)
        return node._replace(args=sides, value=node.value if kind != "text" else f"text {node.value}")

    def _by_value(self, node: Node, literal: Node, other: Node) -> Node | None:
        """As text, "9" would come after "10", and "9:00" after "10:00"."""
        text = literal.value.strip()
        if re.fullmatch(calendar.TIME_OF_DAY, text):
            return node._replace(args=tuple(Node("time of day", (side,)) for side in self._all(node.args, "text")))
        if re.fullmatch(f"[-+]?{NUMBER}", text) and self.kind_of(other) == "number":
            sides = tuple(Node("number", value=float(text)) if side is literal else side for side in node.args)
            return node._replace(args=self._all(sides, "number"))
        return None

    def _means_date(self, text: str, other: Node, sign: str) -> bool:
        if re.match(r"\d{4}-\d\d-\d\d", text) or self.kind_of(other) == "date":
            return True
        # As text, "01/03/2026" and "2026-3" would be put in an order that no calendar has.
        return sign not in ("==", "!=") and bool(re.match(r"\d+[-/.]\d+[-/.]\d+|\d{4}[- ]?[-/QW]\d", text))

    @staticmethod
    def _date_literal(text: str) -> tuple[float, str | None]:
        found = calendar.read_literal(text.strip())
        if found is None:
            raise ExpressionError(f'"{text}" is not a date written like "2026-03-31", "2026-03-31 14:00" or "2026-03"')
        return found
