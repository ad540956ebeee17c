"""What binding a config needs to know about the data. A run's opened sources answer, or else a ledger does."""

from collections.abc import Sequence
from typing import Protocol

from costeval.data.model.column_id import ColumnId, Kind
from costeval.data.model.plan import SourceFacts
from costeval.data.planning.config_values import StoredColumns
from costeval.expressions.syntax import Node


class Sources(StoredColumns, Protocol):
    def model_column(self, index: int, name: str, kind: Kind) -> ColumnId:
        """Return a column of the source that this entry of `models` reads."""

    def history_column(self, name: str, kind: Kind) -> ColumnId:
        """Return a column of `data.history`."""

    def reveals(self, column_ids: Sequence[ColumnId], actual: ColumnId) -> bool:
        """Return whether these columns are made from all the cells that the actual is made from."""

    def narrowed(self, where: Node | None) -> Node | None:
        """Return the run's condition on its rows, with the main source's own."""

    def finish(self, actual: ColumnId | None) -> SourceFacts:
        """Decide how each column will be read, now that all have been asked for."""
