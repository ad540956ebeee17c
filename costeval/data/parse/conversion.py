"""Turning one file's cells into the columns that the plan asks for. A cell that cannot be read becomes a cell error."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers
from costeval.data.check.user_checks import UserChecks
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, with_errors
from costeval.data.model.column_id import ColumnId, place_column
from costeval.data.model.row_counts import Batch, FileCount, RowCounts
from costeval.data.parse import dates, labels, numbers
from costeval.data.parse.cells import Converted, Formats
from costeval.data.parse.layout import Layout
from costeval.data.read.reader import ReadTask
from costeval.expressions.evaluation import evaluate
from costeval.expressions.spelling import as_text
from costeval.expressions.syntax import Node

_UNREADABLE = {"number": CellError.NUMBER, "truth": CellError.TRUTH, "date": CellError.DATE}


@dataclass
class ColumnRecipes:
    """How a source's columns are made, the same for each of its files."""

    source: int
    nodes: dict[ColumnId, Node] = field(default_factory=dict)
    """Each comes after those that it uses. A `cells` leaf is a column's name and the kind to read it as."""
    outputs: dict[ColumnId, None] = field(default_factory=dict)
    """The columns that the later steps use, in order."""
    repeated: set[str] = field(default_factory=set)
    """Columns of labels with few levels."""
    integers: set[str] = field(default_factory=set)
    """Columns of labels that can stay integers, being so wherever they are compared."""
    summed: str | None = None
    """The column by which a totals row is known."""
    checks: UserChecks | None = None

    def leaves(self, op: str) -> list[Node]:
        return list(dict.fromkeys(leaf for node in self.nodes.values() for leaf in node.walk() if leaf.op == op))

    def integer_labels(self) -> list[ColumnId]:
        cells = {column_id: node.value for column_id, node in self.nodes.items() if node.op == "cells"}
        return [
            column_id
            for column_id, (name, kind) in cells.items()
            if kind in ("text", "match") and name in self.integers
        ]

    @cached_property
    def names(self) -> list[str]:
        """The source's own columns that are used. Ask only when all the columns are known."""
        return list(dict.fromkeys(leaf.value[0] for leaf in self.leaves("cells")))


class CellConverter:
    """Some rows of cells, from which columns are made as they are asked for."""

    def __init__(self, recipe: ColumnRecipes, formats: Formats, cells: dict[str, pa.Array], lines: Integers) -> None:
        self.recipe, self.formats, self.cells, self.lines = recipe, formats, cells, lines
        self.errors: list[pa.Array] = []
        self._made: dict[Any, Any] = {}

    def leaf(self, node: Node) -> Any:
        if node.value not in self._made:
            self._made[node.value] = {
                "bound column": self._bound_column,
                "cells": self._cells,
                "read date": self._date,
            }[node.op](node)
        return self._made[node.value]

    def text_of(self, node: Node) -> pa.Array:
        """The text that a `read date` reads."""
        parts = [as_text(self._filled(evaluate(part, self.leaf))) for part in node.args]
        return pc.binary_join_element_wise(*parts, " ")

    def _filled(self, values: Any) -> Any:
        if isinstance(values, pa.Scalar):
            return pa.repeat(values, len(self.lines))
        return values if isinstance(values, pa.Array) or np.ndim(values) else np.full(len(self.lines), values)

    def _bound_column(self, leaf: Node) -> Any:
        node = self.recipe.nodes[leaf.value]
        values = self._filled(evaluate(node, self.leaf))
        if node.op != "cells" and isinstance(values, np.ndarray) and (undefined := columns.absent(values)).any():
            inputs = [self.leaf(leaf) for leaf in node.walk() if leaf.op in ("cells", "bound column")]
            if (undefined := undefined & ~columns.any_absent(inputs)).any():
                self._note(CellError.UNDEFINED, leaf.value.name, undefined, pa.nulls(len(values), pa.string()))
        return values

    def _date(self, node: Node) -> Any:
        text = self.text_of(node)
        order = self.formats.orders.get(node.value)
        return self._checked(dates.to_dates(text, self.formats, order), "date", node.value, text)

    def _cells(self, node: Node) -> Any:
        name, kind = node.value
        column = self.cells[name]
        if kind in ("text", "match") and name in self.recipe.integers:
            return column.cast(pa.int64())
        match kind:
            case "text":
                return labels.to_labels(column, name in self.recipe.repeated)
            case "match":
                return self._checked(labels.to_join_keys(column, self.formats, name), "date", name, column)
            case "date":
                converted = dates.to_dates(column, self.formats, self.formats.orders.get(name))
            case _:
                converted = (numbers.to_truths if kind == "truth" else numbers.to_numbers)(column, self.formats)
        return self._checked(converted, kind, name, column)

    def _checked(self, converted: Converted, kind: str, name: str, column: pa.Array) -> Any:
        values, bad = converted
        if bad is not None and bad.any():
            text = labels.to_labels(column)
            rival = bad & numbers.fits(text, numbers.OTHER_MARK[self.formats.decimal]) & (kind == "number")
            self._note(CellError.DECIMAL_MARK, name, rival, text)
            self._note(_UNREADABLE[kind], name, bad & ~rival, text)
        return values

    def _note(self, error: CellError, name: str, rows: Any, text: pa.Array) -> None:
        if rows.any():
            self.errors.append(error.at(name, rows, pc.utf8_slice_codeunits(text.filter(rows), 0, 100)))


@dataclass(frozen=True)
class Conversion:
    recipe: ColumnRecipes
    layout: Layout
    formats: Formats
    file: int

    def batches(self, task: ReadTask) -> Iterator[Batch]:
        recipe = self.recipe
        for cells in task():
            converter = CellConverter(recipe, self.formats, *self.layout.shape(cells, recipe.names))
            made = {column_id: converter.leaf(Node("bound column", value=column_id)) for column_id in recipe.nodes}
            table = pa.table(made | {place_column(recipe.source): converter.lines + (self.file << columns.LINE_BITS)})
            if recipe.checks and len(table):
                converter.errors += recipe.checks.cell_errors(table)
            table = table.select([*recipe.outputs, place_column(recipe.source)])
            count = FileCount(len(cells.lines), cells.ignored, lines=cells.line_count)
            if cells.errors is not None:
                converter.errors.append(cells.errors.take(np.arange(len(table)) // max(len(self.layout.stack), 1)))
            if recipe.summed and len(table):
                actual = converter.leaf(Node("cells", value=(recipe.summed, "number")))
                with np.errstate(all="ignore"):
                    total = columns.sum_present(actual)
                    last = np.nansum(actual[-max(len(self.layout.stack), 1) :])
                count = count._replace(total=float(total), last=float(last), last_line=int(converter.lines[-1]))
            yield Batch(with_errors(table, recipe.source, converter.errors), RowCounts(files={self.file: count}))
