"""Writing a case out as one wide file, with a model and the rates joined, or in the long layout."""

import json
from fractions import Fraction

from tests.scoring.reference.cases import CLOCKS, LEVELS

_OWN = ["id", "s", "t", "step", "o", "y", "g", "keep"]
_LOOKED_UP = ["w", "r", "k", "x"]


def write(project, case, **settings):
    """Write the case's files, and return its config as text."""
    rows = [row | {"step": row["t"]} | {model: _held(case, row, model) for model in "AB"} for row in case.table]
    data, own = case.config["data"] | {"source": "d.csv"}, _OWN + _LOOKED_UP

    def save(name, columns, lines):
        cells = [[_cell(case, column, line[column]) for column in columns] for line in lines]
        project.write(name, "\n".join(map(",".join, [columns, *cells])))

    save("history.csv", ["s", "t", "y"], case.history[::-1])
    if case.layout != "wide":
        save("rates.csv", ["g", *_LOOKED_UP], {row["g"]: row for row in rows}.values())
        data["join"], own = {"source": "rates.csv", "key": "g"}, _OWN
    holds = {"holds": "error"} if case.holds_errors else {}
    first, second, *others = case.models
    if case.layout == "long":
        save("d.csv", [*own, "model", "level", "p"], _long(case, rows))
        entry = {"names_from": "model", "column": "p"} | holds | {key: first[key] for key in first.keys() - {"name"}}
        read = [entry | ({"quantile_from": "level"} if case.has_quantiles else {})]
    else:
        outputs = {model: {level: f"{model}@{level}" for level in LEVELS} for model in "AB"}
        read = [model | holds | {"column": model["name"]} for model in (first, second)]
        for model in read if case.has_quantiles else ():
            model["quantiles"] = outputs[model["name"]]
        of_a, of_b = ([model, *outputs[model].values()] for model in "AB")
        if case.layout == "joined":
            save("b.csv", ["id", *of_b], rows[::-1])
            read[1]["source"], of_b = "b.csv", []
        save("d.csv", own + of_a + of_b, rows)
    return json.dumps(case.config | {"data": data, "models": read + others} | settings, ensure_ascii=False)


def _long(case, rows):
    for model in "BA":
        for level in LEVELS if case.has_quantiles else [None]:
            for row in rows:
                yield row | {"model": model, "level": level, "p": row[f"{model}@{level}" if level else model]}


def _held(case, row, model):
    if not case.holds_errors or row[model] is None:
        return row[model]
    if row["y"] is None:
        return 0
    return row[model] - row["y"] if "error" in case.config else row["y"] - row[model]


def _cell(case, column, content):
    if column in ("t", "o"):
        return CLOCKS[case.clock](content)
    if isinstance(content, Fraction):
        return f"{float(content):g}"
    return "" if content is None else str(content)
