"""What every reader offers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from costeval.arrays import Integers
from costeval.data.model.line_count import LineCount
from costeval.data.read.files import File


class Cells(NamedTuple):
    """Some rows as the source holds them."""

    columns: dict[int, pa.Array]
    """By position in the header."""
    lines: Integers
    """The line or row that a user would look at, for each."""
    ignored: tuple[str, ...] = ()
    """Notes at the end of the file, which are not rows."""
    errors: pa.Array | None = None
    """A cell error or null for each row, where the reader found rows that must not be scored."""
    line_count: LineCount = LineCount()
    """What became of the stretch of the file that these rows come from."""


ReadTask = Callable[[], Iterator[Cells]]
"""Reads its own share of a source, on whichever worker it is sent to."""


@dataclass(frozen=True)
class ReadRequest:
    positions: tuple[int, ...]
    rows: int
    """About how many in each `Cells`."""
    numbers: frozenset[int] = frozenset()
    """Wanted as numbers alone, so a reader may parse those that are plain."""
    repeated: frozenset[int] = frozenset()
    """Labels with few levels, best read as dictionaries."""
    decimal: str = "."
    remote: bool = False
    """The tasks go to a cluster."""
    bulky: bool = False
    """What comes back from a task is as large as the task, so tasks must be small."""
    glanced: frozenset[int] = frozenset()
    """Those of `positions` that feed no figure, and are read only for a guard to look at. They cause no cell error."""


class Reader:
    label: str
    header: list[str]
    estimate: int
    """About how many rows it has."""
    unit = "row"
    file: File | None = None
    points_are_decimal = True
    """Whether `1.010` in text can be taken as written, with nothing else to go by."""

    def type_of(self, position: int) -> pa.DataType | None:
        """The column's type, if all its cells have one."""
        return None

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        raise NotImplementedError

    def scan(self, positions: Sequence[int], rows: int) -> Iterator[Cells]:
        """The cells as written, read here and now."""
        for task in self.tasks(ReadRequest(tuple(positions), rows)):
            yield from task()


def in_hand(cells: Cells) -> ReadTask:
    return partial(iter, (cells,))
