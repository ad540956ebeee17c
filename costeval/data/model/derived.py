"""How the plan describes the predictions that no source holds as they are."""

from typing import NamedTuple

from costeval.config.models import FitKind, Holds
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.expressions.syntax import Node

QuantileColumns = tuple[tuple[float, ColumnId], ...]
"""Each level, rising, with its column."""


def prediction_column(model: str) -> ColumnId:
    """Return the id under which other models, and expressions, find a model's prediction on the original scale."""
    return ColumnId(0, "prediction", model)


def quantile_column(source: int, model: str, level: float, stored: bool = False) -> ColumnId:
    """Return the id of a quantile that the pivot has spread out as it was stored, or else of one that was restored."""
    return ColumnId(source, "quantile" if stored else "restored", f"{model} at {level}")


def stand_in_column(model: str) -> ColumnId:
    """Return the id of the column that is 1 where a model's fallback stood in for it, and 0 elsewhere."""
    return ColumnId(0, "stand-in", model)


class Restored(NamedTuple):
    """A stored column, put back on the original scale."""

    output: ColumnId
    stored: ColumnId
    holds: Holds

    @property
    def inputs(self) -> list[ColumnId]:
        return [self.stored]


class Computed(NamedTuple):
    """A column that is the value of an expression."""

    output: ColumnId
    node: Node

    @property
    def inputs(self) -> list[ColumnId]:
        return columns.used_by(self.node)


class QuantileAt(NamedTuple):
    """The quantile at a level that may differ by row, read between a model's own levels."""

    output: ColumnId
    quantiles: QuantileColumns
    level: Node

    @property
    def inputs(self) -> list[ColumnId]:
        return [column_id for _, column_id in self.quantiles]


Derivation = Restored | Computed | QuantileAt


class FittedModel(NamedTuple):
    line: int
    """Its position in the plan's models, and so its line in a part's predictions."""
    kind: FitKind
    inputs: tuple[int, ...]
    """The lines of the models that it is fitted to."""
    by: ColumnId | None


class ValueOfFits(NamedTuple):
    """A `value` model that uses a fitted one. Its leaves of the kind `prediction` are models, by name."""

    line: int
    node: Node


LateModel = FittedModel | ValueOfFits
"""A model whose predictions can be worked out only after the rows have been chosen, and the fits made."""
