"""What every reader offers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from costeval.arrays import Integers
from costeval.data.model.line_count import LineCount
from costeval.data.read.files import File
from costeval.data.read.patterns import Skipped


class Cells(NamedTuple):
    """Some rows as the source holds them."""

    columns: dict[int, pa.Array]
    """The columns that were asked for, by their position in the header."""
    lines: Integers
    """The number of the line or row at which a user would find each."""
    ignored: tuple[str, ...] = ()
    """Notes at the end of the file, which are not rows."""
    errors: pa.Array | None = None
    """A cell error or null for each row, where the reader found rows that must not be scored."""
    line_count: LineCount = LineCount()
    """What became of the stretch of the file that these rows come from."""
    text: bytes | bytearray | None = None
    """That stretch itself, if the file is text, so that it can be searched without parsing every column."""


ReadTask = Callable[[], Iterator[Cells]]
"""A function that reads its own share of a source, on whichever worker it is sent to."""


@dataclass(frozen=True)
class ReadRequest:
    """Which columns to read, and how."""

    positions: tuple[int, ...]
    rows: int
    """About how many rows each `Cells` should hold."""
    numbers: frozenset[int] = frozenset()
    """The columns that are wanted as numbers alone, so that a reader may parse those that are plain."""
    repeated: frozenset[int] = frozenset()
    """The labels with few levels, which are best read as dictionaries."""
    decimal: str = "."
    remote: bool = False
    """Whether the tasks go to a cluster."""
    bulky: bool = False
    """Whether what comes back from a task is as large as the task, so that tasks must be small."""
    glanced: frozenset[int] = frozenset()
    """Those of `positions` that feed no figure, and are read only for a guard to look at. They cause no error."""

    @property
    def used(self) -> list[int]:
        """Return the positions of the columns that feed the figures."""
        return [position for position in self.positions if position not in self.glanced]


class Reader:
    """One table: a file, a sheet, a query's rows or a frame."""

    label: str
    header: list[str]
    estimate: int
    """About how many rows it has."""
    unit = "row"
    file: File | None = None
    sheet: str | None = None
    points_are_decimal = True
    """Whether `1.010` in text can be taken as written, with nothing else to go by."""
    path_columns = 0
    """How many of the header's last columns come from the file's path."""
    skipped: Sequence[Skipped] = ()
    """What the source's wildcards passed over. A source's first reader holds the list."""

    @property
    def is_read_by_cluster(self) -> bool:
        """Return whether a cluster's workers have been told to open the file for themselves."""
        return False

    def type_of(self, position: int) -> pa.DataType | None:
        """Return the column's type, if all its cells have one."""
        return None

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        """Yield the tasks that read the table between them, in its order."""
        raise NotImplementedError

    def scan(self, positions: Sequence[int], rows: int, is_glance: bool = False) -> Iterator[Cells]:
        """Yield the cells as written, read here and now. A glance, such as a scan of all the columns, refuses none."""
        is_glance |= len(positions) >= len(self.header) - self.path_columns
        for task in self.tasks(ReadRequest(tuple(positions), rows, glanced=frozenset(positions if is_glance else ()))):
            yield from task()

    def refuse_second_header(self) -> None:
        """Raise if there is another header further down, which would explain a column that the first one lacks."""


def in_hand(cells: Cells) -> ReadTask:
    """Return a task for rows that have been read already."""
    return partial(iter, (cells,))
