"""The point of a model that has quantiles: the one number of it that costs and most metrics price."""

from costeval.config.document import Keys
from costeval.config.load import Config
from costeval.data.model import columns
from costeval.data.model.derived import Derivation, QuantileAt, Restored, prediction_column, quantile_column
from costeval.data.model.plan import Bindings, ModelColumns
from costeval.data.planning.sources import Sources
from costeval.errors import listing
from costeval.expressions.syntax import Node
from costeval.figures import exact
from costeval.measures.quantile_metrics import QuantileMetric
from costeval.measures.rated import Linear

_MEDIAN = 0.5


def implied_level(bindings: Bindings, sources: Sources) -> Node | None:
    """Return under / (under + over) of the ranking cost, if it is linear and its rates are known beforehand.

    A side with a negative rate is as good as free. Where both sides are free, any level will do, and it is the median.
    """
    cost = bindings.settings.costs.get(bindings.settings.ranked_by)
    if not isinstance(cost, Linear):
        return None
    rates = [bindings.terms[rate] for rate in (cost.under, cost.over)]
    if any(leaf.op == "row" for rate in rates for leaf in rate.walk()):
        return None
    if bindings.actual and sources.reveals(columns.used_by(*rates), bindings.actual):
        return None
    under, over = (Node("max", (rate, _number(0)), kind="number") for rate in rates)
    both = Node("arithmetic", (under, over), ("+",), "number")
    is_free = Node("compare", (both, _number(0)), "==", "truth")
    return Node(
        "where", (is_free, _number(_MEDIAN), Node("arithmetic", (under, both), ("/",), "number")), kind="number"
    )


def with_point(
    config: Config, sources: Sources, bindings: Bindings, index: int, model: ModelColumns
) -> tuple[ModelColumns, list[Derivation]]:
    """Return the model with its quantiles on the original scale and its point chosen, and what that takes."""
    settings, derived = bindings.settings.models[index], list[Derivation]()
    if model.holds != "prediction":
        derived += [Restored(quantile_column(0, model.name, level), own, model.holds) for level, own in model.quantiles]
        model = model._replace(
            quantiles=tuple((level, quantile_column(0, model.name, level)) for level, _ in model.quantiles)
        )
    if settings.point is None and settings.column and not settings.quantile_from:
        return model, derived
    level = _point_level(config, sources, bindings, index, model)
    point = prediction_column(model.name)
    return model._replace(point=point, holds="prediction"), [*derived, QuantileAt(point, model.quantiles, level)]


def _point_level(config: Config, sources: Sources, bindings: Bindings, index: int, model: ModelColumns) -> Node:
    keys: Keys = ("models", index, "point")
    settings, levels = bindings.settings, [level for level, _ in model.quantiles]
    point = settings.models[index].point
    if point == "cost":
        if level := implied_level(bindings, sources):
            return level
        raise config.error(
            keys, "is `cost`, but the rates depend on the actual or on the prediction, so they imply no level."
        )
    prices_points = settings.costs or any(
        not isinstance(settings.metric(name), QuantileMetric) for name in settings.metrics
    )
    if (point or _MEDIAN) not in levels and (point or prices_points):
        known = listing(map(exact, levels), 8)
        problem = f"is {exact(point)}, but" if point else "needs a `point`, such as a level or `cost`, since"
        raise config.error(
            keys, f'{problem} model "{model.name}" has no {exact(point or _MEDIAN)} quantile, only {known}.'
        )
    return _number(point or _MEDIAN)


def _number(value: float) -> Node:
    return Node("number", value=float(value), kind="number")
