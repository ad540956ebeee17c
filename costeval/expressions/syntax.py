"""An expression's text as a tree. Python's parser finds the shape; nothing is ever run as Python."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from costeval.errors import listing, suggest
from costeval.expressions.calendar import PERIODS
from costeval.expressions.spelling import tidy_label

MOST_CHARACTERS = 1000
MOST_DEPTH = 64
FUNCTIONS: dict[str, tuple[int, int]] = {  # the fewest and the most arguments
    **dict.fromkeys(("abs", "sqrt", "exp", "log", "log1p", *PERIODS), (1, 1)),
    **dict.fromkeys(("min", "max"), (2, MOST_CHARACTERS)),
    "where": (3, 3),
    "date": (1, 4),
    "left": (2, 2),
}
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"

_TOKEN = re.compile(
    rf"""`(?P<column>[^`]+)`|(?P<text>"[^"]*"|'[^']*')|(?P<number>{NUMBER})|(?P<name>[^\W\d]\w*)"""
    r"|(?P<mark>\*\*|[<>=!]=|[-+*/<>()\[\],])|\s+|(?P<other>.)"
)
_SIGNS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
}
_HINTS = {"=": "; write == to compare", "^": "; write ** for a power", "&": "; write `and`", "|": "; write `or`"}


class ExpressionError(ValueError):
    """Why some text is not an expression. The caller knows where it stands, and says so."""


class Node(NamedTuple):
    """`op` is a leaf (number, text, name, column), a function, or an operator. `kind` is set by binding."""

    op: str
    args: tuple["Node", ...] = ()
    value: Any = None
    kind: str = ""

    def walk(self) -> Iterator["Node"]:
        yield self
        for argument in self.args:
            yield from argument.walk()


def parse(text: str) -> Node:
    # Every operand becomes a placeholder, so that a column may be called `class` and a backslash means itself.
    leaves: list[Node] = []
    shape = []
    for token in _TOKEN.finditer(text):
        group = token.lastgroup
        if group == "other":
            raise ExpressionError(f"{token[0]} has no meaning there{_HINTS.get(token[0], '')}")
        if group == "mark" or token[0] in ("and", "or", "not", "in"):
            shape.append(token[0])
        elif group:
            word = tidy_label(token[group])
            shape.append(f"_{len(leaves)}")
            leaves.append(
                Node(group, value=float(word) if group == "number" else word[1:-1] if group == "text" else word)
            )
    try:
        with warnings.catch_warnings(action="ignore"):
            return _Shape(leaves).read(ast.parse(" ".join(shape), mode="eval").body, 0)
    except SyntaxError:
        raise ExpressionError("its parts do not fit together; a name with spaces goes in backticks") from None
    except (RecursionError, MemoryError):
        raise ExpressionError(f"it is nested more than {MOST_DEPTH} deep") from None


class _Shape:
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
                if not choices or any(leaf.op in ("name", "column") for c in choices for leaf in c.walk()):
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
        raise ExpressionError(f"{name} is not one of {listing(FUNCTIONS, 20)}.{suggest(name, FUNCTIONS)}".rstrip("."))
    fewest, most = FUNCTIONS[name]
    if not fewest <= len(args) <= most:
        wanted = fewest if fewest == most else f"at least {fewest}" if len(args) < fewest else f"at most {most}"
        raise ExpressionError(f"{name} takes {wanted} argument{'' if most == 1 else 's'}, not {len(args)}")
    return Node(name, args)
