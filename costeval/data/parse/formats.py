"""Settling each file's decimal mark and date order before any row is converted, reading only as far as it takes."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from costeval.data.parse import numbers
from costeval.data.parse.cells import Formats, is_missing, is_text, text_in
from costeval.data.parse.conversion import CellConverter, ColumnRecipes
from costeval.data.parse.evidence import Evidence, MarkEvidence, OrderEvidence
from costeval.data.parse.layout import Layout
from costeval.data.read.reader import Reader
from costeval.errors import DataError
from costeval.expressions.syntax import Node

_SCANNED_ROWS = 1 << 13


def decide_formats(
    recipe: ColumnRecipes, files: Sequence[tuple[Reader, Layout]], given: Formats, decimal: str | None
) -> list[Formats]:
    """A file that leaves a question open takes the answer of the other files of its glob, if they agree."""
    found = [_gather(recipe, reader, layout, given, decimal) for reader, layout in files]
    common_mark = _common([marks for marks, _ in found])
    common_order = _common([evidence for _, orders in found for evidence in orders.values()])
    settled = []
    for (reader, _), (marks, orders) in zip(files, found, strict=True):
        mark = marks.settled or (common_mark if marks.ambiguous else ".")
        if marks.ambiguous and not marks.settled:
            mark = (
                "."
                if reader.points_are_decimal and not marks.has_ambiguous_commas
                else _other_columns(reader, given) or mark
            )
        if mark is None:
            raise _ambiguous(
                reader, marks, "a decimal or a whole number", 'Say which: `decimal: "."` or `decimal: ","`'
            )
        chosen = {}
        for site, evidence in orders.items():
            order = evidence.settled or _common(list(orders.values())) or common_order
            if order in evidence.options:
                chosen[site] = order
            elif evidence.ambiguous:
                advice = 'Say which, such as `date_format: "%d/%m/%Y"` or `date_format: "%m/%d/%Y"`'
                raise _ambiguous(reader, evidence, "day first, month first or year first", advice)
        settled.append(replace(given, decimal=mark, orders=chosen))
    return settled


def _common(evidence: Sequence[Evidence]) -> str | None:
    answers = {each.settled for each in evidence} - {None}
    return answers.pop() if len(answers) == 1 else None


def _ambiguous(reader: Reader, evidence: Evidence, readings: str, advice: str) -> DataError:
    line, name, text = evidence.ambiguous or (0, "", "")
    return DataError(
        f'{reader.label}: column "{name}" reads two ways, and nothing in the file settles it\n'
        f"  {reader.unit} {line}   {text} could be {readings}\n"
        f"{advice}, in the source."
    )


def _gather(
    recipe: ColumnRecipes, reader: Reader, layout: Layout, given: Formats, decimal: str | None
) -> tuple[MarkEvidence, dict[str, OrderEvidence]]:
    def may_be_text(name: str) -> bool:
        return any(kind is None or is_text(kind) for kind in map(reader.type_of, layout.feeding(name)))

    cells = [leaf.value for leaf in recipe.leaves("cells") if may_be_text(leaf.value[0])]
    figures = [name for name, kind in cells if kind == "number"]
    sites: dict[str, Node | None] = {}
    if not given.date_format:
        sites = {name: None for name, kind in cells if kind == "date" or (kind == "match" and name in given.dated_keys)}
        sites |= {leaf.value: leaf for leaf in recipe.leaves("read date")}
    marks = MarkEvidence({decimal} if decimal else {".", ","})
    orders = {site: OrderEvidence() for site in sites}

    def marks_are_open() -> bool:
        # Between commas, a decimal comma needs quotes and is rare: one that first appears later is refused there.
        return (
            bool(figures)
            and not marks.settled
            and not (marks.seen and reader.points_are_decimal and not marks.has_ambiguous_commas)
        )

    def open_sites() -> list[str]:
        return [site for site, found in orders.items() if not found.settled and (found.ambiguous or not found.seen)]

    if marks_are_open() or open_sites():
        for chunk in reader.scan(layout.wanted(recipe.names), _SCANNED_ROWS):
            columns, lines = layout.shape(chunk, recipe.names)
            if marks_are_open():
                marks.weigh({name: columns[name] for name in figures}, lines, given)
                marks.seen = marks.seen or len(lines) > 0
            converter = CellConverter(recipe, replace(given, decimal=marks.settled or "."), columns, lines)
            for site in open_sites():
                orders[site].weigh(site, converter.text_of(node) if (node := sites[site]) else columns[site], lines)
            if not (marks_are_open() or open_sites()):
                break
    return marks, orders


def _other_columns(reader: Reader, given: Formats) -> str | None:
    """The mark that the file's other columns of figures prove, judging by their first rows."""
    proven = set()
    for chunk in reader.scan(range(len(reader.header)), _SCANNED_ROWS):
        for column in chunk.columns.values():
            text = text_in(column) or pa.array([], pa.string())
            text = text.filter(~is_missing(text, given))
            fitting = [mark for mark in ".," if numbers.fits(text, mark).all()]
            # 14.01 may be a day and 1.2 a version, so a point proves nothing unless it is a comma file's.
            proven.update(fitting if fitting == [","] or (fitting == ["."] and reader.points_are_decimal) else [])
        break
    return proven.pop() if len(proven) == 1 else None
