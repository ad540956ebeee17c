"""Binding the config's models: those that a source holds, and those that are worked out from others."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from costeval.config.document import Keys
from costeval.config.load import Config
from costeval.config.model_rules import waiting_for_a_fit
from costeval.config.models import Model
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE, ColumnId
from costeval.data.model.derived import (
    Computed,
    Derivation,
    FittedModel,
    LateModel,
    Restored,
    ValueOfFits,
    prediction_column,
    stand_in_column,
)
from costeval.data.model.plan import Bindings, LongLayout, ModelColumns
from costeval.data.model.segments import BoundAxis, BoundSegment, label_column
from costeval.data.model.series import naive_column
from costeval.data.planning.config_values import StoredColumns, bind_value
from costeval.data.planning.extra_columns import ExtraColumns
from costeval.data.planning.points import with_point
from costeval.data.planning.sources import Sources
from costeval.errors import listing, suggest
from costeval.expressions.syntax import ExpressionError, Node


class BuiltModels(NamedTuple):
    models: tuple[ModelColumns, ...]
    derived: tuple[Derivation, ...]


class ModelBinder:
    def __init__(self, config: Config, sources: Sources, visible: StoredColumns, actual: ColumnId | None) -> None:
        """`visible` is the columns that an expression may name, besides the models."""
        self.config, self.sources, self.visible, self.actual = config, sources, visible, actual
        self.settings = config.settings.models
        self.indexes = {model.label: index for index, model in enumerate(self.settings) if not model.names_from}
        self.late = [self.indexes[name] for name in waiting_for_a_fit(self.settings)]
        self.values: dict[int, Node] = {}
        self.by: dict[int, ColumnId] = {}

    def entries(self) -> tuple[ModelColumns | LongLayout, ...]:
        """Bind each entry of `models` to the columns that it is read from, or that it will be worked out into."""
        return tuple(map(self._entry, range(len(self.settings))))

    def _entry(self, index: int) -> ModelColumns | LongLayout:
        model, sources = self.settings[index], self.sources
        if model.naive:
            return ModelColumns(model.label, naive_column(model.naive), "prediction", MAIN_PLACE)
        if not model.is_read:
            return ModelColumns(model.label, prediction_column(model.label), "prediction", MAIN_PLACE)
        quantiles = tuple(
            (level, sources.model_column(index, name, "number")) for level, name in model.quantiles.items()
        )
        point = sources.model_column(index, model.column, "number") if model.column else quantiles[0][1]
        rounding = max(map(sources.rounding, [point, *dict(quantiles).values()]))
        stored = ModelColumns(model.label, point, model.holds, point.place, rounding, quantiles)
        if not model.is_long:
            return stored
        names = sources.model_column(index, model.names_from, "text") if model.names_from else None
        levels = sources.model_column(index, model.quantile_from, "number") if model.quantile_from else None
        return LongLayout(names, levels, stored)

    def bind_expressions(self, segments: Mapping[str, BoundSegment], only_late: bool) -> None:
        """Bind each `value` and each `by`. A ledger holds the predictions of all but the late models as they are."""
        for index, model in enumerate(self.settings):
            if model.value and (index in self.late or not only_late):
                self.values[index] = self._value(index, model)
            if model.by:
                self.by[index] = self._by(index, model.by, segments)

    def _by(self, index: int, name: str, segments: Mapping[str, BoundSegment]) -> ColumnId:
        axes = segments.get(name) or (BoundAxis(self.visible.column(name, "text").value),)
        if self.actual and self.sources.reveals([axis.column for axis in axes], self.actual):
            problem = f'is "{name}", which is made from the actual, and so could not have been known beforehand.'
            raise self.config.error(("models", index, "by"), problem)
        return label_column(name, axes, name in segments and self.config.settings.privacy.is_on)

    def _value(self, index: int, model: Model) -> Node:
        keys: Keys = ("models", index, "value")
        leak = f'reads the actual, which model "{model.label}" could not have known. Use other models and columns only.'

        def as_model(name: str, kind: str) -> Node:
            if kind != "number":
                raise ExpressionError(f"the model {name} is a number")
            return Node("bound column", value=prediction_column(name), kind="number")

        if model.uses(["actual"]) and "actual" not in self.indexes and not self.visible.has("actual"):
            raise self.config.error(keys, leak)
        has_long = any(other.names_from for other in self.settings)
        assert model.value
        node = bind_value(
            model.value, "number", ExtraColumns(self.visible, self.indexes, as_model, has_long), self.config, keys
        )
        if self.actual and self.sources.reveals(_columns_in(node), self.actual):
            raise self.config.error(keys, leak)
        return node

    def inputs(self, late: bool) -> tuple[ColumnId, ...]:
        """Return the columns, other than models, that the late models are worked out from; or that the others are."""
        nodes = [node for index, node in self.values.items() if (index in self.late) == late]
        return tuple(dict.fromkeys([*_columns_in(*nodes), *(self.by.values() if late else ())]))

    def build(self, bindings: Bindings, found: Mapping[LongLayout, Sequence[ModelColumns]]) -> BuiltModels:
        """Return every model, and how to work out the columns that no source holds, each after those it uses."""
        stored = [
            (index, model)
            for index, entry in enumerate(bindings.entries)
            for model in (found[entry] if isinstance(entry, LongLayout) else [entry])
        ]
        names = [model.name for _, model in stored]
        self._refuse_unknown_names(names)
        used = {leaf.name for leaf in columns.used_by(*self.values.values()) if leaf.kind == "prediction"}
        used.update(model.fallback for model in self.settings if model.fallback)
        models, derived = [], list[Derivation]()
        for index, model in stored:
            model, derivations = self._finished(bindings, index, model)
            if model.name in used and model.point != prediction_column(model.name):
                derivations.append(Restored(prediction_column(model.name), model.point, model.holds))
            models.append(model)
            derived += derivations
        in_order = self._in_order(derived)
        return BuiltModels(tuple(self._with_rounding(bindings, stored, models)), in_order)

    def _with_rounding(
        self, bindings: Bindings, stored: Sequence[tuple[int, ModelColumns]], models: Sequence[ModelColumns]
    ) -> Iterator[ModelColumns]:
        """Yield the models. One that is worked out is only as precise as the narrowest floats that it is made from."""
        rounding, made_from, names = {}, {}, {model.name for model in models}
        past = bindings.series.history.actual if bindings.series.history else self.actual
        for index, model in stored:
            settings, leaves = self.settings[index], columns.used_by(self.values.get(index))
            found = [self.visible.rounding(leaf) for leaf in leaves if leaf.kind != "prediction"]
            if settings.naive and past:
                found.append(self.sources.rounding(past))
            rounding[model.name] = max([model.rounding, *found])
            made_from[model.name] = [leaf.name for leaf in leaves if leaf.kind == "prediction"]
            if settings.fallback in names and settings.fallback != model.name:  # an unknown one is refused later
                made_from[model.name].append(settings.fallback)
        for name in TopologicalSorter(made_from).static_order():
            rounding[name] = max(rounding[each] for each in [name, *made_from[name]])
        for model in models:
            yield model if model.is_late else model._replace(rounding=rounding[model.name])

    def _finished(self, bindings: Bindings, index: int, model: ModelColumns) -> tuple[ModelColumns, list[Derivation]]:
        settings, derived = self.settings[index], list[Derivation]()
        if model.quantiles:
            return with_point(self.config, self.sources, bindings, index, model)
        if index in self.late:
            return model._replace(is_late=True), []
        if settings.fallback in (None, model.name):
            return model, [Computed(model.point, self.values[index])] if settings.value else []
        own, stand_in = ColumnId(0, "before fallback", model.name), stand_in_column(model.name)
        derived.append(Computed(own, self.values[index]) if settings.value else Restored(own, model.point, model.holds))
        choices = (_leaf(stand_in), _leaf(prediction_column(settings.fallback or "")), _leaf(own))
        derived.append(Computed(stand_in, Node("blank", (_leaf(own),), kind="truth")))
        derived.append(Computed(prediction_column(model.name), Node("where", choices, kind="number")))
        return model._replace(point=prediction_column(model.name), holds="prediction", stand_in=stand_in), derived

    def _refuse_unknown_names(self, names: list[str]) -> None:
        """In the long layout, a name in a `value` had to be bound before the models' names were known."""
        for index, node in self.values.items():
            keys: Keys = ("models", index, "value")
            for leaf in columns.used_by(node):
                if leaf.kind == "prediction" and leaf.name not in names:
                    problem = f'uses "{leaf.name}", which is neither a column nor one of the models ({listing(names)}).'
                    raise self.config.error(keys, problem + suggest(leaf.name, names))
                if leaf.kind != "prediction" and leaf.name in names and leaf.name not in self.indexes:
                    raise self.config.error(
                        keys, f'uses "{leaf.name}", which is both a model and a column. Rename the column.'
                    )

    def _in_order(self, derived: list[Derivation]) -> tuple[Derivation, ...]:
        by_output = {derivation.output: derivation for derivation in derived}
        try:
            order = TopologicalSorter({output: own.inputs for output, own in by_output.items()}).static_order()
            return tuple(by_output[output] for output in order if output in by_output)
        except CycleError as error:
            loop = listing(dict.fromkeys(column_id.name for column_id in error.args[1]))
            raise self.config.error(("models",), f"has a loop: {loop} are worked out from each other.") from None

    def late_models(self, names: list[str]) -> Iterator[LateModel]:
        """Yield the fitted models and the values of them, each after those that it uses."""
        for index in self.late:
            model = self.settings[index]
            line = names.index(model.label)
            if model.fit:
                yield FittedModel(line, model.fit, tuple(map(names.index, model.fitted_to)), self.by.get(index))
            else:
                yield ValueOfFits(line, self.values[index])


def _leaf(column_id: ColumnId) -> Node:
    return Node("bound column", value=column_id, kind="number")


def _columns_in(*nodes: Node) -> list[ColumnId]:
    return [column_id for column_id in columns.used_by(*nodes) if column_id.kind != "prediction"]
