"""A large backtest beside utilsforecast on Polars, and quantile forecasts beside the standard job."""

import json
import math
import sys
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import synthetic
from benchmarks.synthetic import Blocks, model_names, plain, saved, standard_job
from benchmarks.timing import Table, chosen, desk, in_turn

_DAYS, _HORIZONS, _SEASON, _SERIES_IN_A_BLOCK = 1900, 28, 7, 250
_LEVELS = [0.025, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.975]
_UTILSFORECAST = """
import functools, json, sys, polars
from utilsforecast import evaluation, losses
backtest, history = map(polars.read_parquet, sys.argv[1:])
metrics = [functools.partial(metric, seasonality=7) for metric in (losses.mase, losses.rmsse)]
scores = evaluation.evaluate(backtest, metrics, train_df=history, agg_fn="mean")
print(json.dumps(dict(scores.select("metric", "model_0").rows())))
"""


def _sales(series: int, first_day: int, days: int) -> Blocks:
    """Daily sales of so many series, each at a level of its own."""
    for start in range(0, series, _SERIES_IN_A_BLOCK):
        names = [
            f"item {number:05} in store {number % 10}"
            for number in range(start, min(start + _SERIES_IN_A_BLOCK, series))
        ]
        which, day = np.divmod(np.arange(len(names) * days), days)
        level = np.random.default_rng(start).lognormal(1, 1, len(names))[which] + 0.2
        random = np.random.default_rng([start, first_day])
        table = {"unique_id": pa.array(names).take(which), "ds": (16_000 + first_day + day).astype("M8[D]")}
        table["y"] = random.poisson(level).astype(float)
        if first_day:
            table["cutoff"] = np.full(len(day), 16_000 + first_day - 1).astype("M8[D]")
            table |= {name: level * random.lognormal(0, 0.2, len(day)) for name in model_names()}
        yield pa.table(table)


def backtest(only: str, scale: float) -> Table:
    yield ["job", "series", "costeval", "utilsforecast on Polars", "speed"]
    for name, series in chosen({"1,900 days, 28 horizons, 8 models": int(30_000 * scale)}, only):
        history = saved(f"{series}-history.parquet", _sales(series, 0, _DAYS))
        rows = saved(f"{series}-backtest.parquet", _sales(series, _DAYS, _HORIZONS))
        data = {"source": rows, "actual": "y", "series": "unique_id", "origin": "cutoff", "history": history}
        job = {"data": data | {"season": _SEASON}, "time": "ds", "models": model_names(), "metrics": ["mase", "rmsse"]}
        with desk() as here:
            ours, theirs = in_turn(
                here.run(job | {"outputs": []}), [sys.executable, "-c", _UTILSFORECAST, rows, history]
            )
        for score in (score for score in json.loads(ours.output)["scores"] if score["model"] == "model_0"):
            if not math.isclose(score["value"], json.loads(theirs.output)[score["measure"]], rel_tol=1e-9):
                sys.exit(f"The scores differ: costeval {score}, utilsforecast {theirs.output}")
        yield [name, f"{series:,}", str(ours), str(theirs), f"{theirs.seconds / ours.seconds:.2f}x"]


def _with_quantiles(rows: int) -> Blocks:
    for table in synthetic.blocks(rows):
        for name in model_names():
            for level in _LEVELS:
                table = table.append_column(
                    f"{name} {level}", pa.array((table[name].to_numpy() * (0.5 + level)).round(3))
                )
        yield table.drop_columns(model_names())


def _stacked(path: str) -> Blocks:
    for batch in pq.ParquetFile(path).iter_batches(4_000):
        table = pa.Table.from_batches([batch])
        yield pa.concat_tables(
            pa.table(
                {
                    **{column: table[column] for column in ("id", "region", "exposure", "actual")},
                    "model": pa.repeat(name, len(table)),
                    "level": np.full(len(table), level),
                    "value": table[f"{name} {level}"],
                }
            )
            for name in model_names()
            for level in _LEVELS
        )


def _quantile_job(rows: int, is_long: bool) -> dict[str, Any]:
    path = saved(f"{rows}-quantiles.parquet", _with_quantiles(rows))
    job = standard_job(saved(f"{rows}-long-quantiles.parquet", _stacked(path)) if is_long else path)
    wide = [{"name": name, "quantiles": {level: f"{name} {level}" for level in _LEVELS}} for name in model_names()]
    long = [{"names_from": "model", "quantile_from": "level", "column": "value"}]
    job["models"] = [model | {"point": "cost"} for model in (long if is_long else wide)]
    return job | {"costs": {"linear": job["costs"]["linear"]}, "metrics": ["wis", "coverage(80%)"]}


def quantiles(only: str, scale: float) -> Table:
    """Times are of a second call in one process, so that start-up does not hide the difference."""
    yield ["8 models at 9 levels", "cells", "Python", "per cell, against the standard job"]
    outputs = len(_LEVELS) * len(model_names())
    cases = {"wide": (int(800_000 * scale), 4 + outputs), "long": (int(120_000 * scale), 7 * outputs)}
    with desk() as here:
        standard = here.through_python(standard_job(plain(count := int(5e6 * scale)))) / (12 * count)
        for name, (rows, cells_in_a_row) in chosen(cases, only):
            seconds, cells = here.through_python(_quantile_job(rows, name == "long")), rows * cells_in_a_row
            yield [name, f"{cells:,}", f"{seconds:.2f} s", f"{seconds / cells / standard:.1f}x"]
