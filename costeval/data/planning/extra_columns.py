"""Names that an expression may use although no source has them: other models, and the horizon."""

from collections.abc import Callable, Collection

from costeval.data.model.column_id import ColumnId
from costeval.data.planning.config_values import StoredColumns
from costeval.expressions.syntax import Node


class ExtraColumns:
    """Columns of numbers that stand in front of the sources' own."""

    def __init__(
        self,
        sources: StoredColumns,
        extra: Collection[str],
        bind: Callable[[str, str], Node],
        takes_unknown: bool = False,
    ) -> None:
        """With `takes_unknown`, a name that no source has is taken to be one of them too."""
        self._sources, self._extra, self._bind, self._takes_unknown = sources, extra, bind, takes_unknown

    def _is_extra(self, name: str) -> bool:
        return name in self._extra or (self._takes_unknown and not self._sources.has(name))

    @property
    def names(self) -> list[str]:
        return [*self._extra, *self._sources.names]

    def has(self, name: str) -> bool:
        return name in self._extra or self._sources.has(name)

    def guessed_kind(self, name: str) -> str:
        return "number" if self._is_extra(name) else self._sources.guessed_kind(name)

    def column(self, name: str, kind: str) -> Node:
        return self._bind(name, kind) if self._is_extra(name) else self._sources.column(name, kind)

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        return self._sources.read_date(parts)

    def rounding(self, column_id: ColumnId) -> float:
        return 0.0 if self._is_extra(column_id.name) else self._sources.rounding(column_id)
