"""Cutting the reading of a source into loads, each of which a worker fetches and converts."""

from collections.abc import Iterator
from functools import partial

import pyarrow.compute as pc

from costeval.data.model import columns
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.stream import Load
from costeval.data.parse.cells import is_text, plain
from costeval.data.parse.conversion import Conversion
from costeval.data.planning.open_source import OpenSource
from costeval.data.read.reader import Reader, ReadRequest, in_hand

_SMALL = 0.25
"""The share of a part below which a file goes together with others."""
_MOST_TOGETHER = 200
_LARGE_FILE_ROWS, _PEEKED_ROWS = 100_000, 1000


def loads_of(source: OpenSource, part_rows: int, bulky: bool, remote: bool) -> Iterator[Load]:
    """Yield the source's loads in order. Small files go together, or each would bear the fixed costs of a part."""
    waiting: list[Load] = []
    filled = 0.0
    for number, (reader, layout) in enumerate(source.files):
        rows = max(part_rows // layout.rows_per_line, 1)
        loads, share = _loads_of_file(source, number, rows, bulky, remote), reader.estimate / rows
        if waiting and (share > _SMALL or filled + share > 1):
            yield partial(_together, waiting)
            waiting, filled = [], 0
        if share > _SMALL or len(source.files) == 1:
            yield from loads
        else:
            waiting += loads
            filled += max(share, 1 / _MOST_TOGETHER)
    if waiting:
        yield partial(_together, waiting)


def _loads_of_file(source: OpenSource, number: int, rows: int, bulky: bool, remote: bool) -> Iterator[Load]:
    (reader, layout), definitions, formats = source.files[number], source.definitions, source.formats[number]
    cells, positions = definitions.cells(), layout.wanted(definitions.names)
    figures = {at for name, kind in cells if kind == "number" for at in layout.feeding(name)}
    others = {at for name, kind in cells if kind != "number" for at in layout.feeding(name)}
    few_levels = definitions.repeated | definitions.repeated_keys
    repeated = {at for name, _ in cells if name in few_levels for at in layout.feeding(name)}
    glanced = _unused_text(reader, positions) if definitions.summed else []
    searches_text = bool(glanced) and reader.unit == "line"
    if searches_text:
        glanced = []
    request = ReadRequest(
        positions=tuple(sorted((*positions, *glanced))),
        rows=rows,
        numbers=frozenset(figures - others),
        repeated=frozenset(repeated | _with_few_levels(reader, glanced)),
        decimal=formats.decimal,
        remote=remote and not source.settings.number_rows,
        bulky=bulky,
        glanced=frozenset(glanced),
    )
    conversion = Conversion(definitions, layout, formats, source.first_file + number, searches_text)
    if not source.settings.number_rows:
        yield from (partial(conversion.batches, task) for task in reader.tasks(request))
        return
    first_row = source.first_rows[number]  # a row's number depends on all before it, so they are read here, in order
    for task in reader.tasks(request):
        for chunk in task():
            yield partial(conversion.batches, in_hand(chunk), first_row)
            first_row += len(chunk.lines)


def _unused_text(reader: Reader, used: tuple[int, ...]) -> list[int]:
    """Return the columns that are not in use, but in which a totals row could have its label."""
    unused = (at for at in range(len(reader.header) - reader.path_columns) if at not in used)
    return [at for at in unused if (stored := reader.type_of(at)) is None or is_text(stored)]


def _with_few_levels(reader: Reader, positions: list[int]) -> set[int]:
    """Return the columns of a large typed file that will be quickest to read as dictionaries."""
    typed = [at for at in positions if reader.type_of(at) is not None]
    if not typed or reader.estimate < _LARGE_FILE_ROWS:
        return set()
    first = next(reader.scan(typed, _PEEKED_ROWS)).columns
    return {at for at in typed if 2 * pc.count_distinct(plain(first[at])).as_py() < len(first[at])}


def _together(loads: list[Load]) -> Iterator[Batch]:
    batches, counts = [batch for load in loads for batch in load()], RowCounts()
    for batch in batches:
        counts.add(batch.counts)
    if batches:
        yield Batch(columns.stacked([batch.table for batch in batches]), counts)
