"""The config bound to the data: which columns feed what. It is plain data, built once and sent to every worker."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Array
from costeval.config.data_section import DayRange
from costeval.config.models import Holds
from costeval.config.settings import Settings
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.derived import Derivation, LateModel, QuantileColumns
from costeval.data.model.segments import BoundSegment
from costeval.data.model.series import History, SeriesColumns, scale_column
from costeval.data.model.violations import Places
from costeval.expressions.evaluation import ROUNDING
from costeval.expressions.syntax import Node
from costeval.measures.scales import SCALES

PART_CELLS = 3 << 20
"""About how many numbers a part holds."""
_LOG_ROUNDING = 16
"""How many times larger the rounding of a number may be once it has been restored from its logarithm."""


class ModelColumns(NamedTuple):
    """One model, and the columns that hold its outputs."""

    name: str
    point: ColumnId
    """The output that costs and most metrics price."""
    holds: Holds
    place: ColumnId
    """The column that says which file and line each prediction came from."""
    rounding: float = 0.0
    """The precision of its stored numbers, if that is less than a double's."""
    quantiles: QuantileColumns = ()
    stand_in: ColumnId | None = None
    """The column that marks the rows in which its fallback stood in for it."""
    is_late: bool = False
    """Whether its predictions wait for a fit. Until then a part holds zeros for them."""

    @property
    def stored(self) -> list[ColumnId]:
        """Return the columns of all its outputs."""
        return [self.point, *(column_id for _, column_id in self.quantiles)]


class LongLayout(NamedTuple):
    """An entry of `models` in the long layout, whose models are not known until its rows have been read."""

    names: ColumnId | None
    """The column that names each row's model, unless the table holds only one."""
    levels: ColumnId | None
    """The column of quantile levels, if the rows are by level."""
    template: ModelColumns
    """What its models have in common. Its `point` is the long table's one column of predictions."""

    @property
    def stored(self) -> list[ColumnId]:
        """Return the long table's columns of outputs."""
        return self.template.stored

    def renaming(self, model: ModelColumns) -> Iterator[tuple[ColumnId, ColumnId]]:
        """Pair each long column with the wide one that it gives to this model, or to this one level of it."""
        return zip(self.stored, model.stored, strict=False)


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
    """The joined sources in which every row must find a partner, by their number."""
    guessed_kinds: Mapping[str, str]
    """The kind of each column whose use left its kind open. A ledger keeps them, to bind the config as the run did."""
    integer_labels: tuple[ColumnId, ...]
    """The labels that travel as integers."""
    revealing: tuple[ColumnId, ...]
    """The columns in use that are made from the actual, and so could not have been known beforehand."""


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
    window: DayRange | None
    terms: dict[str, Node]
    """The bound tree of each value in the costs, by its text."""
    key: tuple[ColumnId, ...]
    sum_by: tuple[ColumnId, ...]
    segments: dict[str, ColumnId]
    """The column of each segment's levels."""
    segment_axes: dict[str, BoundSegment]
    """The columns that each segment bands or crosses."""
    time: ColumnId | None
    cluster: ColumnId | None
    rounding: Rounding
    series: SeriesColumns
    value_inputs: tuple[ColumnId, ...]
    """The columns that `value` models read, row by row."""
    late_inputs: tuple[ColumnId, ...]
    """The columns that fitted models are fitted by, and that values of fitted models read."""
    as_of: date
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
        """Return the columns that price and class a row, and so must be the same throughout a group."""
        priced = columns.used_by(self.weight, *self.terms.values())
        classed = [axis.column for axes in self.segment_axes.values() for axis in axes]
        classed += [column_id for column_id in self.late_inputs if column_id.kind != "segment"]
        return list(dict.fromkeys([*priced, *classed, *filter(None, [self.cluster])]))

    @property
    def needs_history(self) -> bool:
        """Return whether a scaled metric or a naive model needs the series' past."""
        return bool(self.settings.scaled_metrics) or any(model.naive for model in self.settings.models)

    @property
    def counts_steps(self) -> bool:
        """Return whether anything in use needs to know the step in which time moves."""
        return self.needs_history or bool(self.series.horizons)

    @property
    def needs_series(self) -> bool:
        """Return whether each series' rows must be brought together."""
        return self.counts_steps or self.settings.averages_by_series

    @property
    def own_history(self) -> History | None:
        """Return the columns by which the rows serve as their own history."""
        return History(self.series.key, self.time, self.actual) if self.time and self.actual else None

    def actuals(self, table: pa.Table) -> Array:
        """Return the actuals of these rows, which are zeros where the models hold errors and no actual is given."""
        return columns.values(table, self.actual) if self.actual else np.zeros(len(table))

    def restored(self, holds: Holds, stored: Array, actual: Array, out: Array | None = None) -> Array:
        """Return the predictions on the original scale, from what a model's column holds."""
        if holds == "error":
            return np.subtract(actual, self.settings.sign * stored, out=out)
        return np.positive(stored, out=out) if holds == "prediction" else SCALES[holds].inverse(stored, out=out)


@dataclass(frozen=True)
class Plan(Bindings):
    """The bindings, with every model named."""

    models: tuple[ModelColumns, ...]
    derived: tuple[Derivation, ...]
    """The columns that are worked out row by row, each after those that it uses."""
    late_models: tuple[LateModel, ...]
    """The models that wait for a fit, each after those that it uses."""
    implied_level: Node | None
    """The quantile level that the ranking cost's rates imply, if they imply one."""
    tracks_rounding: bool
    """Whether an edge needs to know the rounding in each miss, and it is not just that of two doubles."""

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def scales(self) -> dict[str, ColumnId]:
        """Return the column of each scaled metric's scale."""
        return {name: scale_column(name) for name in self.settings.scaled_metrics}

    @property
    def stand_ins(self) -> dict[str, ColumnId]:
        """Return, for each model with a fallback, the column that marks the rows in which that stood in."""
        return {model.name: model.stand_in for model in self.models if model.stand_in}

    def quantile_rounding(self, model: ModelColumns) -> float:
        """Return how far, relatively, a quantile may lie from an actual that was typed as the same number."""
        went_through_logs = any(column_id.kind == "restored" for column_id in model.stored)
        return max(model.rounding, self.rounding.actual, ROUNDING) * (_LOG_ROUNDING if went_through_logs else 1)
