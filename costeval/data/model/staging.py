"""What a stage needs in order to put rows aside on disk and bring them back."""

from collections.abc import Callable
from dataclasses import dataclass

from costeval.data.model.row_counts import RowCounts
from costeval.data.model.scratch import Scratch
from costeval.workers import Workers


@dataclass(frozen=True)
class Staging:
    """The scratch file, the workers that write to it, and where the counts of the rows go."""

    scratch: Scratch
    workers: Workers
    absorb: Callable[[RowCounts], None]
    """It is given the counts of each batch that is put aside, in order, since they do not come back with the rows."""
