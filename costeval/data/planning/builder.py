"""Building the plan: every name and expression in the config is bound to a column of some source."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import date

from costeval.config import consistency
from costeval.config.data_section import DayRange
from costeval.config.document import Keys
from costeval.config.forecast_rules import level_problems
from costeval.config.load import Config
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.derived import Derivation
from costeval.data.model.plan import PART_CELLS, Bindings, LongLayout, ModelColumns, Partner, Plan, Rounding
from costeval.data.model.segments import label_column
from costeval.data.model.series import HORIZON, History, SeriesColumns
from costeval.data.planning.config_values import bind_condition, bind_number
from costeval.data.planning.extra_columns import ExtraColumns
from costeval.data.planning.model_binder import ModelBinder
from costeval.data.planning.points import implied_level
from costeval.data.planning.segments import bind_segments
from costeval.data.planning.sources import Sources
from costeval.expressions import calendar
from costeval.expressions.syntax import ExpressionError, Node
from costeval.measures.bounds import POSITIVE


class PlanBuilder:
    """Binds a config at once, and builds the plan when the models of any long layout have been found."""

    def __init__(
        self,
        config: Config,
        sources: Sources,
        as_of: date,
        part_cells: int = PART_CELLS,
        keeps_excluded: bool = False,
        from_ledger: bool = False,
    ) -> None:
        self.config, self.sources = config, sources
        settings, data = config.settings, config.settings.data
        self._horizons: dict[ColumnId, None] = {}
        """The ids under which the config asks for a horizon that the data do not hold, in the order of asking."""
        worked_out = [HORIZON] if data.origin and not sources.has(HORIZON) else []
        if worked_out and HORIZON in data.key:
            raise config.error(
                ("data", "key"), "cannot hold `horizon`, which is worked out later. Use the origin and the time."
            )
        self.visible = ExtraColumns(sources, worked_out, self._horizon)
        """The columns that the config may name: those of the sources, and the horizon."""
        actual = self._column(data.actual, "number") if data.actual else None
        self._models = ModelBinder(config, sources, self.visible, actual)
        entries = self._models.entries()
        terms, edges = self._terms()
        time = self._time()
        window = data.window.days(as_of) if data.window else None
        where = bind_condition(data.where, self.visible, config, ("data", "where")) if data.where else None
        weight = bind_number(data.weight, POSITIVE, self.visible, config, ("data", "weight"))
        key = tuple(self._column(name, "key") for name in data.key)
        sum_by = tuple(self._column(name, "key") for name in data.sum_by)
        segment_axes = bind_segments(settings, self.visible)
        segments = {name: label_column(name, axes, settings.privacy.is_on) for name, axes in segment_axes.items()}
        cluster = self._column(settings.cluster, "key") if settings.cluster else None
        self._models.bind_expressions(segment_axes, only_late=from_ledger)
        series = self._series(time)
        if window and time:
            where = _within(window, time, where)
        where = sources.narrowed(where)
        facts = sources.finish(actual)  # last, since each line above may ask for a column
        self.bindings = Bindings(
            settings=settings,
            sources=facts._replace(partners=self._required_partners(facts.partners, entries)),
            entries=entries,
            actual=actual,
            weight=weight,
            where=where,
            window=window,
            terms=terms,
            key=key,
            sum_by=sum_by,
            segments=segments,
            segment_axes=segment_axes,
            time=time,
            cluster=cluster,
            rounding=Rounding(
                actual=sources.rounding(actual) if actual else 0.0,
                edges=max(map(self.visible.rounding, edges), default=0.0),
            ),
            series=series,
            value_inputs=self._models.inputs(late=False),
            late_inputs=self._models.inputs(late=True),
            as_of=as_of,
            part_cells=part_cells,
            keeps_excluded=keeps_excluded,
        )

    def build(self, found: Mapping[LongLayout, Sequence[ModelColumns]]) -> Plan:
        """Return the plan, given the models that the rows of each long layout turned out to hold."""
        bindings, settings = self.bindings, self.bindings.settings
        models, derived = self._models.build(bindings, found)
        for keys, problem in consistency.unknown_models(settings, [model.name for model in models]):
            raise self.config.error(keys, problem)
        for keys, problem in level_problems(settings, {model.name: dict(model.quantiles) for model in models}):
            raise self.config.error(keys, problem)
        return self.build_with(models, _tracks_rounding(bindings, models), derived)

    def build_with(
        self, models: Sequence[ModelColumns], tracks_rounding: bool, derived: tuple[Derivation, ...] = ()
    ) -> Plan:
        """Return the plan for models whose columns are known, as a ledger's are."""
        return Plan(
            **{field.name: getattr(self.bindings, field.name) for field in fields(Bindings)},
            models=tuple(models),
            derived=derived,
            late_models=tuple(self._models.late_models([model.name for model in models])),
            implied_level=implied_level(self.bindings, self.sources),
            tracks_rounding=tracks_rounding,
        )

    def _column(self, name: str, kind: str) -> ColumnId:
        return self.visible.column(name, kind).value

    def _horizon(self, name: str, kind: str) -> Node:
        """Return the leaf for a use of the horizon, and note that the series stage must add its column."""
        if kind not in ("number", "text", "key", "match"):
            raise ExpressionError("the horizon is a number of steps")
        column_id = ColumnId(0, "number" if kind == "number" else "text", HORIZON)
        self._horizons[column_id] = None
        return Node("bound column", value=column_id, kind="number" if kind == "number" else "text")

    def _series(self, time: ColumnId | None) -> SeriesColumns:
        """Bind the columns of a backtest: its series, its origin and its history."""
        data = self.config.settings.data
        key = tuple(self._column(name, "match" if data.history else "key") for name in data.series)
        origin = self._column(data.origin, time.kind) if data.origin and time else None
        history = None
        if data.history and time and data.actual:
            history_column = self.sources.history_column
            history = History(
                series=tuple(history_column(name, "match") for name in data.series),
                time=history_column(self.config.settings.time or "", time.kind),
                actual=history_column(data.actual, "number"),
            )
        return SeriesColumns(key, origin, history, tuple(self._horizons))

    def _required_partners(
        self, partners: Mapping[int, Partner], entries: Sequence[ModelColumns | LongLayout]
    ) -> dict[int, Partner]:
        """Return the sources in which every row must find a partner: not those whose models all have a fallback."""
        with_fallback: set[int] = set()
        without_fallback: set[int] = set()
        for model, entry in zip(self.config.settings.models, entries, strict=True):
            if model.source and isinstance(entry, ModelColumns):
                if model.fallback:
                    with_fallback.add(entry.point.source)
                else:
                    without_fallback.add(entry.point.source)
        optional = with_fallback - without_fallback
        return {source: partner for source, partner in partners.items() if source not in optional}

    def _time(self) -> ColumnId | None:
        """Bind `time`: as a number if it holds numbers and no window needs days, and otherwise as a date."""
        settings = self.config.settings
        if settings.time is None:
            return None
        is_number = not settings.data.window and self.sources.guessed_kind(settings.time) == "number"
        return self._column(settings.time, "number" if is_number else "date")

    def _terms(self) -> tuple[dict[str, Node], list[ColumnId]]:
        """Return the bound tree of each value in the costs, and the columns that the costs' edges are made from."""
        config = self.config
        terms: dict[str, Node] = {}
        edges: list[ColumnId] = []
        for name, cost in config.settings.costs.items():
            for term in cost.terms():
                keys: Keys = ("costs", name, *term.keys)
                node = bind_number(term.value, term.bound, self.visible, config, keys)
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


def _tracks_rounding(bindings: Bindings, models: Sequence[ModelColumns]) -> bool:
    """Return whether some measure has an edge, and a miss may hold more rounding than two doubles give it."""
    if not any(measure.has_edges for measure in bindings.settings.measures.values()):
        return False
    if any(bindings.rounding) or bindings.sum_by:
        return True
    return any(model.holds != "prediction" or model.rounding for model in models)


def _within(window: DayRange, time: ColumnId, where: Node | None) -> Node:
    """Return the condition that a row's day lies in the window, and that `where` holds."""
    day = Node("day", (Node("bound column", value=time, kind="date"),))
    conditions = [
        Node("compare", (day, Node("number", value=calendar.to_number(end))), operator)
        for end, operator in ((window.first, ">="), (window.last, "<="))
        if end
    ]
    if where:
        conditions.append(where)
    return Node("and", tuple(conditions))
