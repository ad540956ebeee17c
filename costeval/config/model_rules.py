"""What must hold between a config's models, and between them and its other keys."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from costeval.config.document import Keys
from costeval.config.models import Model
from costeval.config.settings import MOST_MODELS, Settings

Problems = Iterator[tuple[Keys, str]]


def _dependencies(models: Sequence[Model]) -> dict[str, list[str]]:
    named = {model.label: model for model in models if not model.names_from}
    return {name: model.uses(named) for name, model in named.items()}


def waiting_for_a_fit(models: Sequence[Model]) -> list[str]:
    """Return the fitted models and those that are worked out from them, each after those that it uses."""
    uses, fitted = _dependencies(models), {model.label for model in models if model.fit}
    waiting: dict[str, None] = {}
    for name in TopologicalSorter(uses).static_order():
        if name in fitted or not waiting.keys().isdisjoint(uses[name]):
            waiting[name] = None
    return list(waiting)


def model_mentions(settings: Settings) -> Iterator[tuple[Keys, str]]:
    """Yield each name by which one model refers to another, outside expressions."""
    for index, model in enumerate(settings.models):
        yield from ((("models", index, model.fit or ""), name) for name in model.fitted_to)
        if model.fallback:
            yield ("models", index, "fallback"), model.fallback


def model_problems(settings: Settings) -> Problems:
    models = settings.models
    if len(models) > MOST_MODELS:
        yield ("models",), f"has {len(models):,} models; the limit is {MOST_MODELS:,}."
    seen = set()
    for index, model in enumerate(models):
        here: Keys = ("models", index)
        if (model.source or model.is_long) and not settings.data.key:
            yield here, "is matched to the rows by `data.key`, which is not given."
        if not model.names_from:
            if model.label in seen:
                yield here, f'is a second model called "{model.label}". Give it its own `name`.'
            seen.add(model.label)
        if settings.data.actual is None and model.holds != "error":
            yield ("data",), "needs `actual`, unless every model has `holds: error`."
        if model.fit and not (settings.time or settings.cluster or settings.independent):
            yield (
                (*here, model.fit),
                "is fitted out of sample, which needs to know which rows move together. "
                "Add `time: COLUMN`, `cluster: COLUMN` or `independent: true`.",
            )
    if sum(model.is_long and not model.source for model in models) > 1:
        yield ("models",), "has two long layouts of `data.source`; a table has one."
    yield from _dependency_problems(models)


def _dependency_problems(models: Sequence[Model]) -> Problems:
    try:
        waiting = waiting_for_a_fit(models)
    except CycleError as error:
        loop = error.args[1][::-1]
        index = [model.label for model in models].index(loop[0])
        yield ("models", index), f"is in a loop of models: {' uses '.join(loop)}."
        return
    for index, model in enumerate(models):
        if model.fallback and (model.fallback in waiting or (model.label in waiting and not model.names_from)):
            yield (
                ("models", index, "fallback"),
                "cannot be combined with `adjust`, `blend` or `route`, which are fitted only once the rows are "
                "chosen. Give the fallback to the model that they start from.",
            )
