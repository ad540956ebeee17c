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


def problems(settings: Settings) -> Problems:
    for check in (
        model_problems,
        _measures,
        _rows,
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
    plain = name.isprintable() and not re.search(r'^\.|[. ]$|[/\\:*?"<>|]', name)
    return plain and 0 < len(name.encode(errors="replace")) <= 200 and name.lower() != "index.html"


def unknown_models(settings: Settings, names: Sequence[str]) -> Problems:
    mentions: list[tuple[Keys, str | None]] = [(("baseline",), settings.baseline)]
    mentions += [(("gates", index, "model"), getattr(gate, "model", None)) for index, gate in enumerate(settings.gates)]
    for keys, name in [*mentions, *model_mentions(settings)]:
        if name is not None and name not in names:
            yield keys, _not_one_of(name, "models", names)


def _not_one_of(name: str, what: str, known: Sequence[str]) -> str:
    return f'is "{name}", which is not one of the {what} ({listing(known)}).{suggest(name, known)}'


def _measures(settings: Settings) -> Problems:
    measures = settings.measures
    for name in settings.costs.keys() & settings.metrics:
        yield ("costs", name), "has the name of a metric in use. Rename the cost."
    mentions: list[tuple[Keys, str | None]] = [(("rank_by",), settings.rank_by)]
    mentions += [(("gates", i, "measure"), getattr(gate, "measure", None)) for i, gate in enumerate(settings.gates)]
    for keys, mention in mentions:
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
            if term.value.share is not None and not term.is_edge:
                yield (*here, *term.keys), f"is {term.value}, but only `threshold` and `above` take a percentage."
            number = term.value.number if term.value.share is None else term.value.share
            if number is not None and not term.bound.holds(number):
                yield (
                    (*here, *term.keys),
                    f"{(term.bound if FINITE.holds(number) else FINITE).words}, but is {term.value}.",
                )


def _rows(settings: Settings) -> Problems:
    if settings.name is not None and not is_folder_name(settings.name):
        yield ("name",), "must be usable as a folder's name: no / \\ : * ? \" < > |, and no dot at either end."
    if settings.independent and (settings.time or settings.cluster):
        other = "time" if settings.time else "cluster"
        yield ("independent",), f"says that no rows move together, and `{other}` that some do. Keep one."
    if settings.data.window and not settings.time:
        yield ("data", "window"), "needs `time`, the column of dates."
    if (weight := settings.data.weight.number) is not None and not POSITIVE.holds(weight):
        yield ("data", "weight"), f"must be a finite number above 0, but is {settings.data.weight}."
