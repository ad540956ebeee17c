"""An entry of `models`: a column of predictions, or a model that costeval works out."""

from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from costeval.config.fields import Name, Names
from costeval.config.sources import AnySource
from costeval.errors import listing
from costeval.expressions.spelling import tidy_label
from costeval.expressions.syntax import ExpressionError, parse
from costeval.measures.quantiles import LEVEL_DIGITS
from costeval.measures.values import Section, Value

Holds = Literal["prediction", "log1p", "log", "error"]
FitKind = Literal["adjust", "blend", "route"]
_FIT_KEYS: tuple[FitKind, ...] = ("adjust", "blend", "route")
_WORKED_OUT_KEYS = ("value", "naive", *_FIT_KEYS)
"""The keys of which each makes a model that costeval works out."""
_READ_KEYS = ("column", "holds", "source", "names_from", "quantiles", "quantile_from", "point")
"""The keys that only a model read from a table may have."""


def _level(given: object) -> float:
    """Return a quantile level, rounded so that two spellings of it are equal."""
    number = Value(str(given).strip()).number
    if number is None or not 0 < (level := round(number, LEVEL_DIGITS)) < 1:
        raise ValueError(f'has the level "{given}", but a level is a number between 0 and 1, such as 0.9')
    return level


def _levels_once(given: object) -> object:
    if isinstance(given, dict) and len(set(map(_level, given))) < len(given):
        raise ValueError("has a level twice")
    return given


def _point(given: object) -> Literal["cost"] | float:
    """Return what `point` says: `cost`, or a quantile level."""
    if given == "cost":
        return "cost"
    if given == "median":
        return 0.5
    if Value(str(given)).number is None:
        raise ValueError(f'must be `cost`, `median` or a level such as 0.9, not "{given}"')
    return _level(given)


Level = Annotated[float, BeforeValidator(_level, json_schema_input_type=str)]
ColumnsByLevel = Annotated[
    dict[Level, Name], BeforeValidator(_levels_once), AfterValidator(lambda found: dict(sorted(found.items())))
]


class Model(Section):
    name: Name | None = None
    """By default the column's."""
    column: Name | None = None
    """The column of predictions."""
    holds: Holds = "prediction"
    """What the column contains."""
    source: AnySource | None = None
    """Another table, joined on `data.key`."""
    names_from: Name | None = None
    """For the long layout: the column that names each row's model."""
    quantiles: ColumnsByLevel = {}
    """The column for each quantile level, such as {0.1: low, 0.9: high}."""
    quantile_from: Name | None = None
    """For quantiles in the long layout: the column that holds each row's level."""
    point: Annotated[Literal["cost"] | float, BeforeValidator(_point, json_schema_input_type=str)] | None = None
    """The quantile that costs price: a level, or `cost` for the one that the ranking cost's rates imply."""
    fallback: Name | None = None
    """The model whose prediction stands in where this one has none."""
    value: Value | None = None
    """An expression of other models and of columns."""
    naive: Literal["last", "seasonal"] | None = None
    """A benchmark that repeats the latest known actual, or the latest of the same season."""
    adjust: Name | None = None
    """The model to scale and shift, out of sample, so that it costs less."""
    blend: Names = []
    """The models to average, with weights that are fitted out of sample."""
    route: Names = []
    """The models to choose among for each level of `by`, out of sample."""
    by: Name | None = None
    """The column or segment whose levels are each fitted on their own."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        kinds = [key for key in _WORKED_OUT_KEYS if getattr(self, key)]
        if self.by and not self.fit:
            raise ValueError("has `by`, which is for `adjust`, `blend` and `route`")
        if not kinds:
            return self._reads_columns()
        if others := kinds[1:] + [key for key in _READ_KEYS if key in self.model_fields_set]:
            raise ValueError(f"is worked out by `{kinds[0]}`, so it cannot have `{others[0]}` too")
        if not self.name:
            raise ValueError(f"is worked out by `{kinds[0]}`, so it needs a `name`")
        if len(self.blend or self.route) == 1:
            raise ValueError(f"needs at least two models in `{kinds[0]}`")
        if self.route and not self.by:
            raise ValueError("needs `by`, the column whose levels are routed")
        return self

    def _reads_columns(self) -> Self:
        """Check the keys of a model that is read from a table."""
        if self.column is None and not (self.quantiles and self.name):
            if self.quantiles:
                raise ValueError("needs `name` or `column`")
            others = listing([f"`{key}`" for key in _WORKED_OUT_KEYS], last="or")
            raise ValueError(f"needs `column`, or one of {others}")
        if self.name and self.names_from:
            raise ValueError("takes its names from a column, so it cannot have a `name` too")
        if self.quantiles and self.quantile_from:
            raise ValueError("takes either `quantiles` or `quantile_from`, not both")
        if self.point and not self.has_quantiles:
            raise ValueError("has `point`, which chooses among quantiles. Give it `quantiles` or `quantile_from`")
        if self.has_quantiles and self.holds == "error":
            raise ValueError("cannot have quantiles that hold errors")
        if self.has_quantiles and self.fallback:
            raise ValueError("cannot have both quantiles and a `fallback`, since a stand-in has only one prediction")
        return self

    @property
    def label(self) -> str:
        """Return what the model is called: its `name`, or else its column's."""
        return self.name or self.column or ""

    @property
    def has_quantiles(self) -> bool:
        return bool(self.quantiles or self.quantile_from)

    @property
    def is_long(self) -> bool:
        """Return whether its table has several rows for a key."""
        return bool(self.names_from or self.quantile_from)

    @property
    def is_read(self) -> bool:
        """Return whether a table holds its predictions, so that costeval does not work them out."""
        return bool(self.column or self.quantiles)

    @property
    def fit(self) -> FitKind | None:
        """Return how the model is fitted, if it is."""
        return next((kind for kind in _FIT_KEYS if getattr(self, kind)), None)

    @property
    def fitted_to(self) -> list[str]:
        """Return the models that `adjust`, `blend` or `route` names."""
        return [self.adjust] if self.adjust else self.blend or self.route

    def uses(self, models: Collection[str]) -> list[str]:
        """Return those of these models that this one is worked out from, or falls back on."""
        names = [*self.fitted_to, *filter(None, [self.fallback])]
        if self.value and tidy_label(self.value) in models:
            names.append(tidy_label(self.value))
        elif self.value:
            with suppress(ExpressionError):  # it is reported when the value is bound, as it may be a column's name
                names += [leaf.value for leaf in parse(self.value).walk() if leaf.op in ("name", "column")]
        return [name for name in dict.fromkeys(names) if name in models]
