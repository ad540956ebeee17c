"""How each column that has been asked of a source is made from its cells."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from costeval.data.model.column_id import ColumnId
from costeval.expressions.syntax import Node, Op

if TYPE_CHECKING:
    from costeval.data.parse.schema_checks import SchemaChecks

CellKind = Literal["number", "truth", "date", "text", "match", "digits"]


class CellsAs(NamedTuple):
    """The value of a `cells` leaf: one of the source's own columns, and the kind to read it as."""

    name: str
    kind: CellKind


@dataclass
class ColumnDefinitions:
    """The definitions are the same for each of the source's files. They grow while the config is being bound."""

    source: int
    nodes: dict[ColumnId, Node] = field(default_factory=dict)
    """Each column's bound tree. It comes after those that it uses."""
    outputs: dict[ColumnId, None] = field(default_factory=dict)
    """The columns that the later steps use, in order."""
    repeated: set[str] = field(default_factory=set)
    """The columns of labels with few levels."""
    repeated_keys: set[str] = field(default_factory=set)
    """The keys of which each value stands in many rows, as a series' name does."""
    integers: set[str] = field(default_factory=set)
    """The columns of labels that can stay integers, being so wherever they are compared."""
    keys: set[str] = field(default_factory=set)
    """The columns of labels that are keys, in which 1.0 is 1."""
    joined_times: set[str] = field(default_factory=set)
    """The keys of times that must mean the same here as in another source."""
    as_typed: set[str] = field(default_factory=set)
    """The columns whose 32-bit floats are read as the decimals that were typed."""
    where: Node | None = None
    """A condition on the rows."""
    drops_rows: bool = False
    """Whether rows that fail it are left out at once. The main source's go on, to be counted and kept in the ledger."""
    drops_undecided: bool = False
    """Whether the rows for which it lacks a value go too."""
    summed: str | None = None
    """The column by which a totals row is known, if such rows are looked for."""
    predicted: str | None = None
    """A column of predictions, which bears out a totals row if it adds up too."""
    checks: "SchemaChecks | None" = None

    def leaves(self, op: Op) -> list[Node]:
        """Return the distinct leaves of one kind in all the trees."""
        trees = [*self.nodes.values(), *filter(None, [self.where])]
        return list(dict.fromkeys(leaf for tree in trees for leaf in tree.walk() if leaf.op == op))

    def cells(self) -> list[CellsAs]:
        """Return each way in which one of the source's own columns is read."""
        return [leaf.value for leaf in self.leaves("cells")]

    def cells_behind(self, node: Node) -> Iterator[CellsAs]:
        """Yield the cells that a tree is made from, through any new columns."""
        for leaf in node.walk():
            if leaf.op == "cells":
                yield leaf.value
            elif leaf.op == "bound column":
                yield from self.cells_behind(self.nodes[leaf.value])

    def integer_labels(self) -> list[ColumnId]:
        """Return the columns of labels that travel as integers."""
        return [
            column_id
            for column_id, node in self.nodes.items()
            if node.op == "cells" and node.value.kind in ("text", "match") and node.value.name in self.integers
        ]

    @cached_property
    def names(self) -> list[str]:
        """Return the source's own columns that are used. Ask only when all the columns are known."""
        return list(dict.fromkeys(cells.name for cells in self.cells()))
