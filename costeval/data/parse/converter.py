"""Making columns from some rows of cells. A cell that cannot be read becomes a cell error."""

import re
from collections.abc import Hashable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Integers, Mask, mask
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError
from costeval.data.parse import dates, labels, numbers
from costeval.data.parse.cells import Converted, Formats, is_text
from costeval.data.parse.definitions import CellKind, CellsAs, ColumnDefinitions
from costeval.expressions.evaluation import Values, evaluate
from costeval.expressions.spelling import as_text
from costeval.expressions.syntax import Node

_MONTHS = re.compile(r"month|monat|mois|maand|m[åa]n[ae]d|miesi|\b(mm?|mon?|mn?th|m[eê]se?|\d+)\b")
_HOUR_PAST_24 = rf"^{dates.DAY_IN_DIGITS}[ T]2[5-9](:|$| ?-)"
_OPEN_PERIOD = r"^(\pL{3,9}[- ]?\d\d|\d\d?[-.,]\d{4}|\d{4}[.,]\d\d?)$"
_YEAR_AND_NUMBER = r"^(\d{4} \d\d?|\d\d? \d{4})$"


class CellConverter:
    """Some rows of cells, from which columns are made as they are asked for."""

    def __init__(
        self, definitions: ColumnDefinitions, formats: Formats, cells: dict[str, pa.Array], lines: Integers
    ) -> None:
        self.definitions, self.formats, self.cells, self.lines = definitions, formats, cells, lines
        self.errors: list[pa.Array] = []
        self.key_moments: dict[str, tuple[pa.Array, Array]] = {}
        """For each key of times, the cells as they were read and the moments that they mean."""
        self._made: dict[Hashable, Values] = {}

    def leaf(self, node: Node) -> Values:
        """Return the values of a bound leaf. Each is made once."""
        if node.value not in self._made:
            make = {"bound column": self._bound_column, "cells": self._cells, "read date": self._date}[node.op]
            self._made[node.value] = make(node)
        return self._made[node.value]

    def work_out(self, node: Node) -> Values:
        """Return a bound tree's value for each row."""
        values = evaluate(node, self.leaf)
        if isinstance(values, pa.Scalar):
            return pa.repeat(values, len(self.lines))
        return values if isinstance(values, pa.Array) or np.ndim(values) else np.full(len(self.lines), values)

    def text_of(self, node: Node) -> pa.Array:
        """Return the text that a `read date` reads."""
        return pc.binary_join_element_wise(*(as_text(self.work_out(part)) for part in node.args), " ")

    def _bound_column(self, leaf: Node) -> Values:
        node = self.definitions.nodes[leaf.value]
        values = self.work_out(node)
        if node.op != "cells" and isinstance(values, np.ndarray) and (undefined := columns.absent(values)).any():
            inputs = [self.leaf(leaf) for leaf in node.walk() if leaf.op in ("cells", "bound column")]
            undefined = undefined & ~columns.any_absent(inputs)
            self.note(CellError.UNDEFINED, leaf.value.name, undefined, pa.nulls(len(values), pa.string()))
        return values

    def _date(self, node: Node) -> Values:
        text = self.text_of(node)
        values, bad = dates.to_dates(text, self.formats, self.formats.orders.get(node.value))
        if len(node.args) == 2 and not self.formats.date_format:
            # A year and a number are taken for a month only if the number is written out or its column says so.
            is_bare = mask(pc.match_substring_regex(text, _YEAR_AND_NUMBER))
            if _MONTHS.search(node.value.lower().replace("_", " ")):
                is_bare = is_bare & np.isnan(values)
            self.note(CellError.DATE_PIECES, node.value, is_bare, text)
            values = np.where(is_bare, np.nan, values)
        return self._checked(Converted(values, bad), "date", node.value, text)

    def _cells(self, node: Node) -> Values:
        cells: CellsAs = node.value
        name, kind = cells
        column, definitions, formats = self.cells[name], self.definitions, self.formats
        if kind in ("text", "match") and name in definitions.integers:
            return column.cast(pa.int64())
        match kind:
            case "digits":
                return numbers.to_digits(column, formats)
            case "text":
                text = labels.to_labels(column, name in definitions.repeated)
                return labels.without_zero_decimals(text, formats.decimal) if name in definitions.keys else text
            case "match" if (
                name in definitions.repeated_keys and name not in formats.dated_keys and is_text(column.type)
            ):
                coded = labels.to_labels(column, repeated=True)
                levels = labels.to_join_keys(coded.dictionary, formats, name).values.dictionary_encode()
                return pa.DictionaryArray.from_arrays(levels.indices.take(coded.indices), levels.dictionary, safe=False)
            case "match":
                keys = labels.to_join_keys(column, formats, name)
                if keys.moments is not None and name in definitions.joined_times:
                    self.key_moments[name] = keys.cells, keys.moments
                return self._checked(Converted(keys.values, keys.bad), "date", name, column)
            case "date":
                converted = dates.to_dates(column, formats, formats.orders.get(name))
            case "truth":
                converted = numbers.to_truths(column, formats)
            case "number":
                stored = numbers.as_typed(column) if name in definitions.as_typed else column
                converted = numbers.to_numbers(stored, formats)
        return self._checked(converted, kind, name, column)

    def _checked(self, converted: Converted, kind: CellKind, name: str, column: pa.Array) -> Values:
        """Return the converted values, and note the cells that could not be read under their likeliest cause."""
        values, bad = converted
        if bad is None or not bad.any():
            return values
        text = labels.to_labels(column)
        if kind == "number":
            has_other_mark = numbers.fits(text, numbers.OTHER_MARK[self.formats.decimal])
            self.note(CellError.DECIMAL_MARK, name, bad & has_other_mark, text)
            self.note(CellError.NUMBER, name, bad, text)
        elif kind == "date":
            self.note(CellError.HOUR, name, bad & mask(pc.match_substring_regex(text, _HOUR_PAST_24)), text)
            if not self.formats.date_format:
                self.note(CellError.PERIOD, name, bad & mask(pc.match_substring_regex(text, _OPEN_PERIOD)), text)
            self.note(CellError.DATE, name, bad, text)
        else:
            self.note(CellError.TRUTH, name, bad, text)
        return values

    def note(self, error: CellError, name: str, rows: Mask, text: pa.Array) -> None:
        """Give these rows an error. A row that gets several keeps the highest ranked."""
        if rows.any():
            self.errors.append(error.at(name, rows, pc.utf8_slice_codeunits(text.filter(rows), 0, 100)))
