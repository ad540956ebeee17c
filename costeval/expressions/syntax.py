"""An expression's text as a tree. Python's parser finds the shape; nothing is ever run as Python."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, cast

from costeval.errors import listing, suggest
from costeval.expressions.calendar import PERIODS
from costeval.expressions.spelling import tidy_label

MOST_CHARACTERS = 1000
MOST_DEPTH = 64
FUNCTIONS: dict[str, tuple[int, int]] = {  # the fewest and the most arguments
    **dict.fromkeys(("abs", "sqrt", "exp", "log", "log1p", *PERIODS, "hour", "weekday", "lower"), (1, 1)),
    **dict.fromkeys(("min", "max", "coalesce"), (2, MOST_CHARACTERS)),
    "round": (1, 2),
    "where": (3, 3),
    "date": (1, 4),
    "left": (2, 2),
}
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
LONG = 2**53
"""From here on, a double cannot tell every whole number from the next."""

ValueKind = Literal["number", "truth", "date", "text", "match"]
"""What a value is. `match` is text that is spelled so that it matches other sources' spellings of the same key."""
Leaf = Literal["number", "text", "name", "column"]
BoundLeaf = Literal["bound column", "row", "cells", "read date"]
"""What binding puts in place of a name: a column of the plan, a figure of the row being priced, or a source's cells."""
Operator = Literal["arithmetic", "negative", "compare", "and", "or", "not"]
Function = Literal[
    "abs", "sqrt", "exp", "log", "log1p", "min", "max", "round", "where", "coalesce", "left", "lower",
    "date", "day", "week", "month", "quarter", "year", "hour", "weekday",
]  # fmt: skip
Step = Literal["blank", "spell", "time of day", "days between", "add days", "compare text", "compare digits"]
"""The operations that binding adds, which no config writes."""
Op = Leaf | BoundLeaf | Operator | Function | Step

_NAME = r"[^\W\d]\w*"
_KEYWORDS = ("and", "or", "not", "in")
_TOKEN = re.compile(
    rf"""`(?P<column>[^`]+)`|(?P<text>"[^"]*"|'[^']*')|(?P<number>{NUMBER})|(?P<name>{_NAME})"""
    r"|(?P<mark>\*\*|[<>=!]=|[-+*/<>()\[\],])|\s+|(?P<other>.)"
)
_SIGNS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_HINTS = {"=": "; write == to compare", "^": "; write ** for a power", "&": "; write `and`", "|": "; write `or`"}


class ExpressionError(ValueError):
    """Why some text is not an expression. The caller knows where it stands, and says so."""


class Node(NamedTuple):
    """One operation of an expression, with the trees of its arguments."""

    op: Op
    args: tuple["Node", ...] = ()
    value: Any = None
    """What the operation needs besides its arguments: a literal, a column's name or id, or the operators' signs."""
    kind: str | None = None
    """What it gives. Binding sets this."""

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all those below it."""
        yield self
        for argument in self.args:
            yield from argument.walk()

    def names(self) -> list[str]:
        """Return the names that an unbound tree uses."""
        return [leaf.value for leaf in self.walk() if leaf.op in ("name", "column")]


def as_operand(name: str) -> str:
    """Return a column's or a model's name as an expression must write it: in backticks, unless it is a plain word."""
    is_plain = re.fullmatch(_NAME, name) and name.lower() not in (*_KEYWORDS, "true", "false")
    return name if is_plain else f"`{name}`"


def number_literal(text: str) -> Node:
    """Return the leaf for a number. A whole number that is too long for a double stays an integer."""
    number = float(text)
    is_long = LONG <= abs(number) < 1e300 and text.lstrip("+-").isdigit()
    return Node("number", value=int(text) if is_long else number)


def _leaf(op: Leaf, word: str) -> Node:
    if op == "number":
        return number_literal(word)
    return Node(op, value=word[1:-1] if op == "text" else word)


def parse(text: str) -> Node:
    """Return the tree of an expression, or raise `ExpressionError`."""
    # Every operand becomes a placeholder, so that a column may be called `class` and a backslash means itself.
    leaves: list[Node] = []
    shape = []
    for token in _TOKEN.finditer(text):
        group = token.lastgroup
        if group == "other":
            raise ExpressionError(f"{token[0]} has no meaning there{_HINTS.get(token[0], '')}")
        if group == "mark" or token[0] in _KEYWORDS:
            shape.append(token[0])
        elif group:
            shape.append(f"_{len(leaves)}")
            leaves.append(_leaf(cast(Leaf, group), tidy_label(token[group])))
    try:
        with warnings.catch_warnings(action="ignore"):
            return _TreeReader(leaves).read(ast.parse(" ".join(shape), mode="eval").body, 0)
    except SyntaxError:
        raise ExpressionError("its parts do not fit together; a name with spaces goes in backticks") from None
    except (RecursionError, MemoryError):
        raise ExpressionError(f"it is nested more than {MOST_DEPTH} deep") from None


class _TreeReader:
    """Turns Python's syntax tree into nodes, and refuses whatever an expression may not hold."""

    def __init__(self, leaves: list[Node]) -> None:
        self.leaves = leaves

    def read(self, tree: ast.expr, depth: int) -> Node:
        if depth > MOST_DEPTH:
            raise RecursionError

        def each(*trees: ast.expr) -> tuple[Node, ...]:
            return tuple(self.read(branch, depth + 1) for branch in trees)

        match tree:
            case ast.Name(id=name):
                return self.leaves[int(name[1:])]
            case ast.BinOp():
                # A long sum is one flat node, worked from left to right.
                signs: list[str] = []
                operands: list[ast.expr] = []
                while isinstance(tree, ast.BinOp):
                    signs.insert(0, _SIGNS[type(tree.op)])
                    operands.insert(0, tree.right)
                    tree = tree.left
                return Node("arithmetic", each(tree, *operands), tuple(signs))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return each(operand)[0]
            case ast.UnaryOp(op=op, operand=operand):
                return Node("not" if isinstance(op, ast.Not) else "negative", each(operand))
            case ast.BoolOp(op=op, values=values):
                return Node("and" if isinstance(op, ast.And) else "or", each(*values))
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as op], comparators=[options]):
                items = options.elts if isinstance(options, ast.List | ast.Tuple) else [options]
                subject, *choices = each(left, *items)
                if not choices or any(choice.names() for choice in choices):
                    raise ExpressionError('`in` takes a list of numbers or quoted text, such as ["a", "b"]')
                found = Node("or", tuple(Node("compare", (subject, choice), "==") for choice in choices))
                return found if isinstance(op, ast.In) else Node("not", (found,))
            case ast.Compare(left=left, ops=ops, comparators=others) if all(type(op) in _SIGNS for op in ops):
                sides = each(left, *others)
                return Node(
                    "and", tuple(Node("compare", sides[i : i + 2], _SIGNS[type(op)]) for i, op in enumerate(ops))
                )
            case ast.Call(func=ast.Name() as function, args=args, keywords=[]):
                return _call(each(function)[0], each(*args))
        raise ExpressionError("only arithmetic, comparisons and the built-in functions are allowed")


def _call(function: Node, args: tuple[Node, ...]) -> Node:
    name = str(function.value)
    if function.op != "name" or name not in FUNCTIONS:
        raise ExpressionError(f"{name} is not one of {listing(FUNCTIONS, 30)}.{suggest(name, FUNCTIONS)}".rstrip("."))
    fewest, most = FUNCTIONS[name]
    if not fewest <= len(args) <= most:
        wanted = str(fewest)
        if fewest != most:
            wanted = f"at least {fewest}" if len(args) < fewest else f"at most {most}"
        raise ExpressionError(f"{name} takes {wanted} argument{'' if most == 1 else 's'}, not {len(args)}")
    return Node(cast(Function, name), args)
