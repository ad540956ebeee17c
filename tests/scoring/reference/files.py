"""Writing a case out: wide or long, whole or joined, and in one of several formats."""

import json
import math
from fractions import Fraction

import pyarrow as pa
import pyarrow.parquet as pq

from tests.scoring.reference.cases import CLOCKS, LEVELS

_OWN = ["id", "s", "t", "step", "o", "y", "g", "keep"]
_LOOKED_UP = ["w", "r", "k", "x"]
_OUTPUTS = {model: {level: f"{model}@{level}" for level in LEVELS} for model in "AB"}


def write(project, case, **settings):
    """Write the case's files, and return its config as text."""
    stored = [*_OUTPUTS, *_OUTPUTS["A"].values(), *_OUTPUTS["B"].values()]
    rows = [row | {"step": row["t"]} | {name: _held(case, row, name) for name in stored} for row in case.table]
    data, own = dict(case.config["data"]), _OWN + _LOOKED_UP

    def save(name, columns, lines):
        table = [{column: _cell(case, column, line[column]) for column in columns} for line in lines]
        return _save(project, name, case.storage if table else "csv", columns, table)

    if "history" in data:
        data["history"] = save("history", ["s", "t", "y"], case.history[::-1])
    if case.layout != "wide":
        rates = save("rates", ["g", *_LOOKED_UP], {row["g"]: row for row in rows}.values())
        data["join"], own = {"source": rates, "key": "g"}, _OWN
    first, second, *others = case.models
    if case.is_long:
        entry = {"names_from": "model", "column": "p", "holds": case.holds}
        entry |= {"quantile_from": "level"} if case.has_quantiles else {}
        entry |= {"point": first["point"]} if "point" in first else {}
        if case.layout == "long":
            data["source"] = save("d", [*own, "model", "level", "p"], _long(case, rows))
        else:
            data["source"] = save("d", own, rows)
            present = [line for line in _long(case, rows) if line["p"] is not None]
            entry["source"] = save("b", ["id", "model", "level", "p"], present)
        read = [entry]
    else:
        read = [model | {"holds": case.holds, "column": model["name"]} for model in (first, second)]
        for model in read if case.has_quantiles else ():
            model["quantiles"] = _OUTPUTS[model["name"]]
        of_a, of_b = ([model, *_OUTPUTS[model].values()] for model in "AB")
        if case.layout == "joined":
            present = [row for row in rows[::-1] if row["B"] is not None or case.has_quantiles]
            read[1]["source"], of_b = save("b", ["id", *of_b], present), []
        data["source"] = save("d", own + of_a + of_b, rows)
    return json.dumps(case.config | {"data": data, "models": read + others} | settings, ensure_ascii=False)


def _save(project, name, storage, columns, table):
    """Write a table, and return the path that reads it."""

    def text(rows):
        lines = [columns, *(["" if cell is None else str(cell) for cell in row.values()] for row in rows)]
        return "\n".join(map(",".join, lines))

    if storage == "glob" and len(table) > 1:
        project.write(f"{name}/1.csv", text(table[::2]))
        project.write(f"{name}/2.csv", text(table[1::2]))
        return f"{name}/*.csv"
    if storage == "parquet":
        pq.write_table(pa.Table.from_pylist(table), project.folder / f"{name}.parquet", row_group_size=17)
        return f"{name}.parquet"
    if storage == "jsonl":
        return project.write(f"{name}.jsonl", "\n".join(map(json.dumps, table))).name
    return project.write(f"{name}.csv", text(table)).name


def _long(case, rows):
    for model in "BA":
        for level in LEVELS if case.has_quantiles else [None]:
            for row in rows:
                yield row | {"model": model, "level": level, "p": row[_OUTPUTS[model].get(level, model)]}


def _held(case, row, name):
    if case.holds == "prediction" or row[name] is None:
        return row[name]
    if case.holds != "error":
        return getattr(math, case.holds)(row[name])
    if row["y"] is None:
        return 0
    return row[name] - row["y"] if "error" in case.config else row["y"] - row[name]


def _cell(case, column, content):
    if column in ("t", "o"):
        return CLOCKS[case.clock](content)
    return float(content) if isinstance(content, Fraction) else content
