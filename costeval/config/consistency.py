"""What must hold between the keys of a config."""

import re
from collections.abc import Sequence

from costeval.config.document import Keys
from costeval.config.fit_rules import fit_problems
from costeval.config.forecast_rules import backtest_problems, quantile_problems
from costeval.config.gates import gate_problems
from costeval.config.model_rules import Problems, model_mentions, model_problems
from costeval.config.output_rules import output_problems
from costeval.config.settings import Settings
from costeval.errors import listing, suggest
from costeval.measures.bounds import FINITE, POSITIVE
from costeval.measures.measure import Term


def problems(settings: Settings) -> Problems:
    """Yield each way in which the keys contradict each other, with the keys at which to report it."""
    for check in (
        model_problems,
        _measure_problems,
        _name_problems,
        _row_problems,
        fit_problems,
        backtest_problems,
        quantile_problems,
        output_problems,
    ):
        yield from check(settings)
    if not any(model.names_from for model in settings.models):
        yield from unknown_models(settings, [model.label for model in settings.models])
    yield from gate_problems(settings)


def is_folder_name(name: str) -> bool:
    """Return whether a project's output folder can have this name on every system, beside the index page."""
    is_plain = name.isprintable() and not re.search(r'^\.|[. ]$|[/\\:*?"<>|]', name)
    return is_plain and 0 < len(name.encode(errors="replace")) <= 200 and name.lower() != "index.html"


def unknown_models(settings: Settings, names: Sequence[str]) -> Problems:
    """Yield a problem for each mention of a model that is not among these."""
    mentions = [(("baseline",), settings.baseline), *_gate_mentions(settings, "model"), *model_mentions(settings)]
    for keys, name in mentions:
        if name is not None and name not in names:
            yield keys, _not_one_of(name, "models", names)


def _gate_mentions(settings: Settings, key: str) -> list[tuple[Keys, str | None]]:
    """Return what each gate names under this key, if anything, with the keys that lead there."""
    return [(("gates", index, key), getattr(gate, key, None)) for index, gate in enumerate(settings.gates)]


def _not_one_of(name: str, what: str, known: Sequence[str]) -> str:
    return f'is "{name}", which is not one of the {what} ({listing(known)}).{suggest(name, known)}'


def _measure_problems(settings: Settings) -> Problems:
    measures = settings.measures
    for name in settings.costs.keys() & settings.metrics:
        yield ("costs", name), "has the name of a metric in use. Rename the cost."
    for keys, mention in [(("rank_by",), settings.rank_by), *_gate_mentions(settings, "measure")]:
        if mention is not None and mention not in measures:
            yield keys, _not_one_of(mention, "costs or metrics in use", list(measures))
    if not settings.ranked_by:
        yield ("metrics",), "leaves nothing to rank by. Add a cost, or a metric such as mae."
    elif not measures[settings.ranked_by].ranked:
        yield ("rank_by",), f"is {settings.rank_by}, which is shown and can be gated, but is never ranked."
    for name, measure in measures.items():
        here: Keys = ("costs", name) if name in settings.costs else ("metrics", settings.metrics.index(name))
        if measure.needs_actual and settings.data.actual is None:
            yield here, f"({name}) needs the actual values, and `data.actual` is not given."
        for term in measure.terms():
            yield from _term_problems(term, (*here, *term.keys))


def _term_problems(term: Term, keys: Keys) -> Problems:
    """Yield what is wrong with a constant in a cost. A column or an expression is checked row by row instead."""
    if term.value.share is not None and not term.is_edge:
        yield keys, f"is {term.value}, but only `threshold` and `above` take a percentage."
    number = term.value.number if term.value.share is None else term.value.share
    if number is not None and not term.bound.holds(number):
        broken = term.bound if FINITE.holds(number) else FINITE
        yield keys, f"{broken.words}, but is {term.value}."


def _name_problems(settings: Settings) -> Problems:
    if settings.name is not None and not is_folder_name(settings.name):
        yield ("name",), "must be usable as a folder's name: no / \\ : * ? \" < > |, and no dot at either end."


def _row_problems(settings: Settings) -> Problems:
    if settings.independent and (settings.time or settings.cluster):
        other = "time" if settings.time else "cluster"
        yield ("independent",), f"says that no rows move together, and `{other}` that some do. Keep one."
    if settings.data.window and not settings.time:
        yield ("data", "window"), "needs `time`, the column of dates."
    if (weight := settings.data.weight.number) is not None and not POSITIVE.holds(weight):
        yield ("data", "weight"), f"must be a finite number above 0, but is {settings.data.weight}."
