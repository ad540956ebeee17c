"""What must hold between the keys for backtests and quantile forecasts."""

from collections.abc import Collection, Iterator, Mapping

from costeval.config.document import Keys
from costeval.config.model_rules import Problems
from costeval.config.settings import Settings
from costeval.errors import listing
from costeval.figures import exact
from costeval.measures.quantile_metrics import QuantileMetric
from costeval.measures.rated import Linear
from costeval.measures.series_metrics import ScaledMetric

_NEEDS_TIME = "needs `time`, the column of periods."


def backtest_problems(settings: Settings) -> Problems:
    data = settings.data
    for keys in _needing_time(settings) if not settings.time else ():
        yield keys, _NEEDS_TIME
    if data.history and not data.actual:
        yield ("data", "history"), "needs `data.actual`."
    for index, name in enumerate(settings.metrics):
        metric = settings.metric(name)
        if isinstance(metric, ScaledMetric) and not settings.time:
            yield ("metrics", index), f"({name}) {_NEEDS_TIME}"
        if settings.average == "series" and not metric.adds_up:
            yield ("metrics", index), f"({name}) cannot be worked out for each series, as `average: series` asks."
        if data.sum_by and (settings.average == "series" or isinstance(metric, ScaledMetric)):
            yield ("metrics", index), f"({name}) is averaged by series, which cannot be combined with `sum_by`."


def _needing_time(settings: Settings) -> Iterator[Keys]:
    yield from (("data", key) for key in ("origin", "history") if getattr(settings.data, key))
    yield from (("models", index, "naive") for index, model in enumerate(settings.models) if model.naive)


def quantile_problems(settings: Settings) -> Problems:
    """Yield what is wrong with the quantiles, as far as the config tells their levels."""
    for index, model in enumerate(settings.models):
        if model.has_quantiles and settings.data.sum_by:
            yield ("models", index), "has quantiles, which cannot be added up as `sum_by` asks."
        if model.point == "cost" and not isinstance(settings.costs.get(settings.ranked_by), Linear):
            yield (
                ("models", index, "point"),
                f"is `cost`, but `rank_by` is {settings.ranked_by}, and not a linear cost.",
            )
    known = {model.label: model.quantiles for model in settings.models if not model.quantile_from}
    yield from level_problems(settings, known)


def level_problems(settings: Settings, levels: Mapping[str, Collection[float]]) -> Problems:
    """Yield each quantile metric that these models' levels cannot give."""
    for index, name in enumerate(settings.metrics):
        if not isinstance(metric := settings.metric(name), QuantileMetric):
            continue
        needed = set(metric.levels or (level for own in levels.values() for level in own))
        for model, own in levels.items():
            lacking = listing(map(exact, sorted(needed.difference(own))), 8)
            if not own:
                yield (
                    ("metrics", index),
                    f'({name}) scores quantiles, and model "{model}" has none. Take out the metric, or the model.',
                )
            elif lacking and metric.levels:
                yield ("metrics", index), f'({name}) needs the quantiles at {lacking}, which model "{model}" lacks.'
            elif lacking:
                yield (
                    ("metrics", index),
                    f'({name}) needs the same levels of every model, and "{model}" lacks {lacking}. '
                    "Keep to the levels that they share; in the long layout, choose them with `where`.",
                )
