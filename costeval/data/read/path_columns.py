"""Columns that come from a file's path: `{team}` in a pattern, and Hive folders such as `region=N/`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa

from costeval.data.read.finding import Member
from costeval.data.read.header import normalised, tidy
from costeval.data.read.patterns import PathColumns
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask
from costeval.errors import DataError


def with_path_columns(reader: Reader, member: Member) -> Reader:
    """Return the reader, with the columns that its file's path gives after its own."""
    if not member.named and not member.hive:
        return reader
    own = set(map(normalised, reader.header))
    for name in member.named:
        if normalised(name) in own:
            raise DataError(
                f'{reader.label}: has a column "{name}" of its own, and {{{name}}} in the path would make another.\n'
                "Write * in the path to use the file's column, or put another name between the braces."
            )
    taken = own | set(map(normalised, member.named))
    hive = {tidy(name): value for name, value in member.hive.items() if normalised(name) not in taken}
    return _Extended(reader, {**member.named, **hive})


class _Extended(Reader):
    def __init__(self, inner: Reader, values: PathColumns) -> None:
        self.inner, self.values = inner, dict(enumerate(values.values(), len(inner.header)))
        self.header, self.path_columns = [*inner.header, *values], len(values)
        self.label, self.estimate, self.unit = inner.label, inner.estimate, inner.unit
        self.file, self.sheet, self.points_are_decimal = inner.file, inner.sheet, inner.points_are_decimal

    @property
    def is_read_by_cluster(self) -> bool:
        return self.inner.is_read_by_cluster

    def type_of(self, position: int) -> pa.DataType | None:
        return pa.string() if position in self.values else self.inner.type_of(position)

    def refuse_second_header(self) -> None:
        self.inner.refuse_second_header()

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        own = tuple(position for position in request.positions if position not in self.values)
        inner = replace(
            request,
            positions=own or (0,),  # some column must be read, to count the rows
            numbers=request.numbers.intersection(own),
            repeated=request.repeated.intersection(own),
            glanced=request.glanced if own else frozenset({0}),
        )
        for task in self.inner.tasks(inner):
            yield partial(_extended, task, request.positions, self.values)


def _extended(task: ReadTask, positions: tuple[int, ...], values: dict[int, str | None]) -> Iterator[Cells]:
    for cells in task():
        columns = {
            at: pa.repeat(pa.scalar(values[at], pa.string()), len(cells.lines)) if at in values else cells.columns[at]
            for at in positions
        }
        yield cells._replace(columns=columns)
