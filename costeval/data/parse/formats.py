"""Deciding each file's decimal mark and date order from its own cells, reading only as far as it takes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from costeval.data.parse import dates, numbers
from costeval.data.parse.cells import Formats, is_missing, is_text, text_in
from costeval.data.parse.clocks import RangeEvidence
from costeval.data.parse.converter import CellConverter
from costeval.data.parse.definitions import ColumnDefinitions
from costeval.data.parse.evidence import Evidence, MarkEvidence, OrderEvidence
from costeval.data.parse.layout import Layout
from costeval.data.read.reader import Reader
from costeval.errors import DataError, printable
from costeval.expressions.syntax import Node

_SCANNED_ROWS = 1 << 13
_WHICH_MARK = "a decimal or a whole number", 'Say which: `decimal: "."` or `decimal: ","`'


@dataclass
class _FileEvidence:
    reader: Reader
    marks: MarkEvidence
    orders: dict[str, OrderEvidence]
    ranges: dict[str, RangeEvidence]


def decide_formats(
    definitions: ColumnDefinitions, files: Sequence[tuple[Reader, Layout]], given: Formats, decimal: str | None
) -> list[Formats]:
    """Return each file's formats. No file takes an answer from another, since each may have another author."""
    found = [_gather(definitions, reader, layout, given, decimal) for reader, layout in files]
    read_as_dates = {cells.name for cells in definitions.cells() if cells.kind == "date"}
    labels = {name for name in given.dated_keys - definitions.joined_times if _can_stay_text(name, found)}
    return [
        replace(
            given,
            decimal=_decimal_mark(file, given),
            decimal_is_presumed=not file.marks.settled and file.reader.points_are_decimal,
            orders=_date_orders(file, skipped=labels - read_as_dates),
            dated_keys=given.dated_keys - labels,
            ranged_keys=frozenset(name for name, evidence in file.ranges.items() if evidence.has_ranges),
        )
        for file in found
    ]


def confirm_decimal_mark(definitions: ColumnDefinitions, reader: Reader, layout: Layout, formats: Formats) -> None:
    """Raise if a file whose mark was presumed to be a point leaves that open, now that all its figures are weighed."""
    names, marks = [name for name, kind in definitions.cells() if kind == "number"], MarkEvidence()
    for chunk in reader.scan(layout.wanted(names), _SCANNED_ROWS):
        marks.weigh(*layout.shape(chunk, names), formats)
        if marks.settled:
            return
    if marks.has_ambiguous_commas and _mark_of_other_columns(reader, formats) != formats.decimal:
        raise _ambiguous(reader, marks, *_WHICH_MARK)


def _can_stay_text(name: str, found: Sequence[_FileEvidence]) -> bool:
    """Return whether a glob's key, whose order some file leaves open, can be matched as it is written.

    That is how a single file's key is matched. It holds if nothing shows that two files write their dates differently.
    """
    orders = [file.orders.get(name) for file in found]
    if not any(order and order.ambiguous and not order.settled for order in orders):
        return False
    if any(order is None or (order.seen and not order.needs_order) for order in orders):
        return False
    return bool(set(dates.ORDERS).intersection(*(order.options for order in orders if order)))


def _decimal_mark(file: _FileEvidence, given: Formats) -> str:
    marks, reader = file.marks, file.reader
    if marks.settled or not marks.ambiguous:
        return marks.settled or "."
    if reader.points_are_decimal and not marks.has_ambiguous_commas:
        return "."
    if mark := _mark_of_other_columns(reader, given):
        return mark
    raise _ambiguous(reader, marks, *_WHICH_MARK)


def _date_orders(file: _FileEvidence, skipped: Collection[str]) -> dict[str, str]:
    """Return the order of each column of dates. One that leaves it open follows the file's others, if they agree."""
    proven = {evidence.settled for evidence in file.orders.values() if evidence.settled}
    shared = proven.pop() if len(proven) == 1 else None
    chosen = {}
    for name, evidence in file.orders.items():
        order = evidence.settled or shared
        if order in evidence.options:
            chosen[name] = order
        elif evidence.ambiguous and name not in skipped:
            advice = 'Say which, such as `date_format: "%d/%m/%Y"` or `date_format: "%m/%d/%Y"`'
            raise _ambiguous(file.reader, evidence, "day first, month first or year first", advice)
    return chosen


def _ambiguous(reader: Reader, evidence: Evidence, readings: str, advice: str) -> DataError:
    assert evidence.ambiguous is not None
    line, name, text = evidence.ambiguous
    return DataError(
        f'{reader.label}: column "{name}" reads two ways, and nothing in the file settles it\n'
        f"  {reader.unit} {line}   {printable(text)} could be {readings}\n"
        f"{advice}, in the source."
    )


def _gather(
    definitions: ColumnDefinitions, reader: Reader, layout: Layout, given: Formats, decimal: str | None
) -> _FileEvidence:
    def may_be_text(name: str) -> bool:
        return any(stored is None or is_text(stored) for stored in layout.types(name, reader))

    cells = [each for each in definitions.cells() if may_be_text(each.name)]
    figures = [name for name, kind in cells if kind == "number"]
    keys = [name for name, kind in cells if kind == "match" and name in given.dated_keys]
    dated: dict[str, Node | None] = {}  # with the pieces of those that are not one column
    if not given.date_format:
        dated = dict.fromkeys([*(name for name, kind in cells if kind == "date"), *keys])
        dated |= {leaf.value: leaf for leaf in definitions.leaves("read date")}
    marks = MarkEvidence({decimal} if decimal else {".", ","})
    orders, ranges = {name: OrderEvidence() for name in dated}, {name: RangeEvidence() for name in keys}

    def marks_are_open() -> bool:
        # Between commas, a decimal comma needs quotes and is rare: one that appears later is weighed after the pass.
        is_presumed = marks.seen and reader.points_are_decimal and not marks.has_ambiguous_commas
        return bool(figures) and not marks.settled and not is_presumed

    def is_open() -> bool:
        dates_are_open = any(evidence.is_open for evidence in orders.values())
        return marks_are_open() or dates_are_open or any(evidence.is_open for evidence in ranges.values())

    for chunk in reader.scan(layout.wanted(definitions.names), _SCANNED_ROWS) if is_open() else ():
        columns, lines = layout.shape(chunk, definitions.names)
        if marks_are_open():
            marks.weigh({name: columns[name] for name in figures}, lines, given)
        converter = CellConverter(definitions, replace(given, decimal=marks.settled or "."), columns, lines)
        for name, pieces in dated.items():
            if orders[name].is_open:
                orders[name].weigh(name, converter.text_of(pieces) if pieces else columns[name], lines)
        for name, evidence in ranges.items():
            if evidence.is_open:
                evidence.weigh(columns[name])
        if not is_open():
            break
    return _FileEvidence(reader, marks, orders, ranges)


def _mark_of_other_columns(reader: Reader, given: Formats) -> str | None:
    """Return the decimal mark that the file's other columns of figures prove, if they prove just one."""
    fitting = {position: {".", ","} for position in range(len(reader.header))}
    for chunk in reader.scan(list(fitting), _SCANNED_ROWS):
        for position, column in chunk.columns.items():
            if fitting[position] and (text := text_in(column)) is not None:
                text = text.filter(~is_missing(text, given))
                fitting[position] = {mark for mark in fitting[position] if numbers.fits(text, mark).all()}
    # 14.01 may be a day and 1.2 a version, so a point proves nothing unless it is a comma file's.
    believed = ".," if reader.points_are_decimal else ","
    proven = [mark for mark in believed if {mark} in fitting.values()]
    return proven[0] if len(proven) == 1 else None
