"""Tables from Python: Polars, Arrow streams, and several by name."""

from datetime import date

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from costeval import DataError
from costeval.config.load import load
from costeval.pipeline.stages import Options, run_stages

DAYS = [date(2026, 1, 5), date(2026, 2, 3), date(2026, 2, 4)]
SALES = pa.table({"sku": ["a", "b", "b"], "day": DAYS, "y": [10, 20, 30], "A": [8.0, 23, 29], "more": [[1], [], [2]]})
PRICES = pd.DataFrame({"sku": ["b", "a"], "price": [10, 100]})
CONFIG = {
    "data": {"source": {"frame": "sales"}, "actual": "y", "join": {"source": {"frame": "prices"}, "key": "sku"}},
    "models": "A",
    "costs": {"lost": {"type": "linear", "under": "price", "over": 1}},
    "segments": "sku",
    "time": "day",
}
KINDS = {
    "pandas": lambda table: table.to_pandas(),
    "Arrow": lambda table: pa.concat_tables([table[:1], table[1:]]),
    "Polars": pl.from_arrow,
    "categories": lambda table: pl.from_arrow(table).cast({"sku": pl.Categorical}),
    "enum": lambda table: pl.from_arrow(table).cast({"sku": pl.Enum(["z", "b", "a"])}),
    "stream": lambda table: table.to_reader(max_chunksize=1),
    "DuckDB": lambda table: duckdb.connect().from_arrow(table),
}


def outcome(data, config=CONFIG, **options):
    return run_stages(load(config), Options(date(2026, 6, 30), **options), data)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("part_cells", [12, 1 << 21])
def test_each_kind_of_table(kind, part_cells):
    found = outcome({"sales": KINDS[kind](SALES), "prices": KINDS[kind](pa.table(PRICES))}, part_cells=part_cells)
    assert found.results["scores"][0]["total"] == 2 * 100 + 3 + 1 * 10
    assert {segment["level"] for segment in found.results["segments"]} == {"a", "b"}
    assert [(entry["kind"], entry["rows"]) for entry in found.inputs] == [("frame", 3), ("frame", 2)]


def test_one_stream_serves_two_sources():
    source = {"frame": "sales"}
    config = {"data": {"source": source, "actual": "y", "key": "day"}, "models": [{"column": "A", "source": source}]}
    assert outcome({"sales": SALES.to_reader()}, config).results["scores"][0]["value"] == 2


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (None, 'The frame "sales" is not here'),
        ({"sale": SALES}, 'Did you mean "sale"?'),
        ({"sales": [1, 2]}, "not list"),
        ({"sales": pl.from_arrow(SALES).lazy()}, "collect()"),
        ({"sales": pl.Series([1.0])}, "cannot be read as a table"),
        ({"sales": SALES[:0], "prices": PRICES}, "no rows"),
    ],
)
def test_what_is_no_table(data, words):
    with pytest.raises(DataError) as caught:
        outcome(data)
    assert words in str(caught.value)
