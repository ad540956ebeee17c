"""Building the plan: every name and expression in the config is bound to a column of some source."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import date
from typing import Protocol

from costeval.config import consistency
from costeval.config.document import Keys
from costeval.config.load import Config
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId, Kind
from costeval.data.model.plan import PART_CELLS, Bindings, LongLayout, ModelColumns, Plan, Rounding, SourceFacts
from costeval.data.planning.config_values import bind_condition, bind_number
from costeval.expressions import calendar
from costeval.expressions.binding import Columns
from costeval.expressions.syntax import Node
from costeval.measures.bounds import POSITIVE


class Sources(Columns, Protocol):
    """What the builder asks about the data. A run's opened sources answer, or else a ledger does."""

    def model_column(self, index: int, name: str, kind: Kind) -> ColumnId:
        """Return a column of the source that this entry of `models` reads."""

    def rounding(self, column_id: ColumnId) -> float: ...

    def finish(self, actual: ColumnId | None) -> SourceFacts:
        """Decide how each column will be read, now that all have been asked for."""


class PlanBuilder:
    """Binds a config at once, and builds the plan when the models of any long layout have been found."""

    def __init__(
        self, config: Config, sources: Sources, as_of: date, part_cells: int = PART_CELLS, keeps_excluded: bool = False
    ) -> None:
        self.config, self.sources = config, sources
        settings, data = config.settings, config.settings.data
        actual = self._column(data.actual, "number") if data.actual else None
        entries = tuple(map(self._entry, range(len(settings.models))))
        terms, edges = self._terms()
        time = self._time()
        window = data.window.days(as_of) if data.window else None
        where = bind_condition(data.where, sources, config, ("data", "where")) if data.where else None
        self.bindings = Bindings(
            settings=settings,
            entries=entries,
            actual=actual,
            weight=bind_number(data.weight, POSITIVE, sources, config, ("data", "weight")),
            where=_within(window, time, where) if window and time else where,
            window=window,
            terms=terms,
            key=tuple(self._column(name, "key") for name in data.key),
            sum_by=tuple(self._column(name, "key") for name in data.sum_by),
            segments={name: self._column(name, "text") for name in settings.segments},
            time=time,
            cluster=self._column(settings.cluster, "key") if settings.cluster else None,
            rounding=Rounding(
                sources.rounding(actual) if actual else 0.0, max(map(sources.rounding, edges), default=0.0)
            ),
            part_cells=part_cells,
            keeps_excluded=keeps_excluded,
            sources=sources.finish(actual),  # last, since each line above may ask for a column
        )

    def build(self, found: Mapping[LongLayout, Sequence[ModelColumns]]) -> Plan:
        """Return the plan, given the models that the rows of each long layout turned out to hold."""
        bindings = self.bindings
        models = [
            model
            for entry in bindings.entries
            for model in (found[entry] if isinstance(entry, LongLayout) else [entry])
        ]
        for keys, problem in consistency.unknown_models(bindings.settings, [model.name for model in models]):
            raise self.config.error(keys, problem)
        is_plain = not (any(bindings.rounding) or bindings.sum_by) and all(
            model.holds == "prediction" and not model.rounding for model in models
        )
        has_edges = any(cost.has_edges for cost in bindings.settings.costs.values())
        return self.build_with(models, tracks_rounding=has_edges and not is_plain)

    def build_with(self, models: Sequence[ModelColumns], tracks_rounding: bool) -> Plan:
        """Return the plan for models that have been worked out already, as a ledger's have."""
        bound = {field.name: getattr(self.bindings, field.name) for field in fields(Bindings)}
        return Plan(**bound, models=tuple(models), tracks_rounding=tracks_rounding)

    def _column(self, name: str, kind: str) -> ColumnId:
        return self.sources.column(name, kind).value

    def _entry(self, index: int) -> ModelColumns | LongLayout:
        model = self.config.settings.models[index]
        point = self.sources.model_column(index, model.column or "", "number")
        bound = ModelColumns(model.label, point, model.holds, point.place, self.sources.rounding(point))
        return (
            LongLayout(self.sources.model_column(index, model.names_from, "text"), bound) if model.names_from else bound
        )

    def _time(self) -> ColumnId | None:
        settings = self.config.settings
        if settings.time is None:
            return None
        is_number = not settings.data.window and self.sources.looks_like(settings.time) == "number"
        return self._column(settings.time, "number" if is_number else "date")

    def _terms(self) -> tuple[dict[str, Node], list[ColumnId]]:
        """Return the bound tree of each value in the costs, and the columns that the costs' edges are made from."""
        config, terms, edges = self.config, dict[str, Node](), list[ColumnId]()
        for name, cost in config.settings.costs.items():
            for term in cost.terms():
                keys: Keys = ("costs", name, *term.keys)
                node = bind_number(term.value, term.bound, self.sources, config, keys)
                needs_actual = any(leaf.op == "row" and leaf.value in ("actual", "predicted") for leaf in node.walk())
                if needs_actual and config.settings.data.actual is None:
                    raise config.error(keys, "needs the actual values, and `data.actual` is not given.")
                if terms.setdefault(str(term.value), node) != node:
                    raise config.error(
                        keys, f"is both a column and the row's own. Write `{term.value}` in backticks for the column."
                    )
                if term.is_edge:
                    edges += columns.used_by(node)
        return terms, edges


def _within(window: tuple[date | None, date | None], time: ColumnId, where: Node | None) -> Node:
    day = Node("day", (Node("bound column", value=time, kind="date"),))
    ends = [
        Node("compare", (day, Node("number", value=calendar.to_number(end))), sign)
        for end, sign in zip(window, (">=", "<="), strict=True)
        if end
    ]
    return Node("and", (*ends, *filter(None, [where])))
