"""The config bound to the data: which columns feed what. It is plain data, built once and sent to every worker."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from costeval.config.settings import Settings
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.violations import Places
from costeval.expressions.syntax import Node

PART_CELLS = 1 << 21


class ModelColumns(NamedTuple):
    """One model, and the columns that hold its outputs."""

    name: str
    point: ColumnId
    """The output that costs and most metrics price."""
    holds: str
    place: ColumnId
    rounding: float = 0.0
    """The precision of its stored numbers, if that is less than a double's."""


class LongLayout(NamedTuple):
    """An entry of `models` in the long layout, whose models are not known until its rows have been read."""

    names: ColumnId
    template: ModelColumns
    """What its models have in common. Its `point` is the long table's one column of predictions."""


class Partner(NamedTuple):
    """A joined source in which every row must find its partner."""

    label: str
    key: tuple[ColumnId, ...]
    """The columns that the rows bring to the join."""


class SourceFacts(NamedTuple):
    """What messages and the ledger need to know about the sources."""

    places: Places
    labels: tuple[str, ...]
    """What each source is called, by its number."""
    partners: Mapping[int, Partner]
    guessed_kinds: Mapping[str, str]
    """The kind of each column whose use left its kind open. A ledger keeps them, to bind the config as the run did."""
    integer_labels: tuple[ColumnId, ...]
    """The labels that travel as integers."""


class Rounding(NamedTuple):
    """The precision of the numbers that a miss is held against, or 0 where they are doubles."""

    actual: float
    edges: float


@dataclass(frozen=True)
class Bindings:
    """All of a plan that the sources' headers decide. The joins and pivots, which find the models, need no more."""

    settings: Settings
    sources: SourceFacts
    entries: tuple[ModelColumns | LongLayout, ...]
    """One for each entry of the config's `models`."""
    actual: ColumnId | None
    weight: Node
    where: Node | None
    """The config's `where` and its window together."""
    window: tuple[date | None, date | None] | None
    terms: dict[str, Node]
    """The bound tree of each value in the costs, by its text."""
    key: tuple[ColumnId, ...]
    sum_by: tuple[ColumnId, ...]
    segments: dict[str, ColumnId]
    time: ColumnId | None
    cluster: ColumnId | None
    rounding: Rounding
    part_cells: int
    keeps_excluded: bool
    """Whether a part carries along the rows that `where` leaves out, as the ledger needs."""

    @property
    def places(self) -> Places:
        return self.sources.places

    @property
    def labels(self) -> tuple[str, ...]:
        return self.sources.labels

    @property
    def shared(self) -> list[ColumnId]:
        """The columns that price and class a row, and so must be the same throughout a group."""
        priced = columns.used_by(self.weight, *self.terms.values())
        return list(dict.fromkeys([*priced, *self.segments.values(), *filter(None, [self.cluster])]))


@dataclass(frozen=True)
class Plan(Bindings):
    """The bindings, with every model named."""

    models: tuple[ModelColumns, ...]
    tracks_rounding: bool
    """Whether an edge needs to know the rounding in each miss, and it is not just that of two doubles."""

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.models]
