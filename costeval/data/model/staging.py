"""What a stage needs in order to put rows aside on disk and bring them back."""

from collections.abc import Callable
from dataclasses import dataclass

from costeval.data.model.row_counts import RowCounts
from costeval.data.model.scratch import Scratch
from costeval.workers import Workers


@dataclass(frozen=True)
class Staging:
    scratch: Scratch
    workers: Workers
    absorb: Callable[[RowCounts], None]
    """Takes the counts of each batch that is put aside, in order, since they do not come back with its rows."""
