"""The benchmarks' data and their standard job."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

FOLDER = Path(tempfile.gettempdir()) / "costeval-benchmarks"
MODELS = 8
_BLOCK = 250_000
Blocks = Iterator[pa.Table]


def model_names(count: int = MODELS) -> list[str]:
    return [f"model_{number}" for number in range(count)]


def standard_job(source: Any, models: int = MODELS) -> dict[str, Any]:
    """Four weighted measures for every model, by 20 regions, with a unique key and paired intervals."""
    return {
        "data": {"source": source, "actual": "actual", "weight": "exposure", "key": "id"},
        "models": model_names(models),
        "costs": {
            "linear": {"type": "linear", "under": 3, "over": 1},
            "threshold": {"type": "threshold", "threshold": 15.00001, "under": 50, "over": 20},
            "fixed": {"type": "fixed", "under": 2, "over": 1},
        },
        "metrics": ["rmsle"],
        "segments": ["region"],
        "independent": True,
        "improve": False,  # the peers do not search
        "outputs": [],
    }


def _labels(prefix: str, numbers: Any) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def blocks(rows: int, models: int = MODELS, shuffle: int = 0, extras: bool = False) -> Blocks:
    """`shuffle` seeds the order of the ids. With `extras` come the columns that single features need."""
    ids = np.random.default_rng(shuffle).permutation(rows) if shuffle else np.arange(rows)
    random = np.random.default_rng(7)
    for id_ in np.array_split(ids, -(-rows // _BLOCK)):
        size = len(id_)
        expected = random.lognormal(4.3, 0.7, size)
        columns = {
            "id": id_,
            "region": _labels("region ", random.integers(0, 20, size)),
            "exposure": random.uniform(0.05, 1, size).round(3),
            "actual": (expected * random.gamma(10, 0.1, size)).round(2),
        }
        for number, name in enumerate(model_names(models)):
            columns[name] = (expected * random.lognormal(0.01 * (number % 8), 0.12, size)).round(3)
        if extras:
            columns |= {
                "policy": _labels("POLICY-", id_),
                "day": (18_000 + id_ * 1000 // rows).astype("M8[D]"),
                "shelf": id_ % -(-rows // 1000),
                "product": _labels("product ", random.integers(0, 30_000, size)),
                "customer": random.integers(0, 2_000_000, size),
                "price": random.uniform(2, 9, size).round(2),
            }
        yield pa.table(columns)


def made(name: str, make: Callable[[Path], Any]) -> str:
    """The path of a file or folder, which is made if it is not there yet."""
    if not (path := FOLDER / name).exists():
        FOLDER.mkdir(exist_ok=True)
        make(draft := path.with_name(f"draft-{os.getpid()}-{name}"))
        draft.rename(path)
    return str(path)


def saved(name: str, tables: Blocks) -> str:
    """As Parquet, CSV or gzipped CSV, by the name's ending."""

    def write(path: Path) -> None:
        first = next(tables)
        kind = pq.ParquetWriter if name.endswith(".parquet") else pyarrow.csv.CSVWriter
        with pa.output_stream(path) as stream, kind(stream, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)

    return made(name, write)


def plain(rows: int, ending: str = "parquet", models: int = MODELS, shuffle: int = 0, extras: bool = False) -> str:
    return saved(f"{rows}-{models}-{shuffle}-{extras}.{ending}", blocks(rows, models, shuffle, extras))


def joined_job(rows: int) -> dict[str, Any]:
    """The actuals in one file, and three models in files of their own, each in another order."""
    job = standard_job(plain(rows, models=0))
    job["models"] = [
        {"name": name, "column": "model_0", "source": saved(f"{rows}-{name}.parquet", _predictions(rows, seed))}
        for seed, name in enumerate(model_names(3), 1)
    ]
    return job


def _predictions(rows: int, seed: int) -> Blocks:
    return (table.select(["id", "model_0"]) for table in blocks(rows, 1, seed))


def long_job(rows: int, models: int = 4) -> dict[str, Any]:
    """`rows` rows in all: one model's after another's."""

    def stacked() -> Blocks:
        for name in model_names(models):
            for table in blocks(rows // models, models):
                own = table.select(["id", "region", "exposure", "actual"]).append_column("predicted", table[name])
                yield own.append_column("model", pa.repeat(name, len(table)))

    job = standard_job(saved(f"{rows}-long.parquet", stacked()))
    return job | {"models": {"names_from": "model", "column": "predicted"}}
