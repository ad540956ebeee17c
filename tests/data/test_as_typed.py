"""Numbers and times mean what was typed."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from costeval import DataError

BIG = 1234567890123456789


@pytest.mark.parametrize("stored", [None, pa.int64(), pa.uint64(), pa.decimal128(38, 2)])
@pytest.mark.parametrize(
    ("where", "total"),
    [
        (f"id == {BIG + 1}", 2),
        (f"id > {BIG}", 6),
        (f"id <= '{BIG + 1}'", 11),
        ("id == other", 9),
        (f"copy != {BIG}", 14),
    ],
)
def test_whole_numbers_compare_exactly(project, stored, where, total):
    ids, others = [BIG, BIG + 1, BIG + 2, 5], [BIG, BIG, BIG, 5]
    rows = "id,other,y,A\n" + "".join(f"{a},{b},{2**n},0\n" for n, (a, b) in enumerate(zip(ids, others, strict=True)))
    if stored:
        table = {"id": pa.array(ids, stored), "other": pa.array(others, stored), "y": [1, 2, 4, 8], "A": [0] * 4}
        pq.write_table(pa.table(table), project.folder / "d.parquet")
    source = f"{{path: d.{'parquet' if stored else 'csv'}, columns: {{copy: id}}}}"
    config = f'data: {{source: {source}, actual: y, where: "{where}"}}\nmodels: A'
    assert project.values(config, rows, field="total") == {"A": total}


def test_an_id_of_forty_digits_in_a_rate_is_verified_from_the_ledger(project):
    long = 10**40
    config = f"""
        data: {{source: d.csv, actual: y}}
        models: A
        costs: {{c: {{type: linear, under: "where(id == -{long + 1}, 100, 1)", over: 1}}}}
        outputs: [ledger]
    """
    folder = project.publish(config, f"id,y,A\n-{long},1,0\n-{long + 1},2,0\n")
    assert project.values(config, field="total") == {"A": 201}
    (project.folder / "d.csv").unlink()
    assert project.command("verify", folder).returncode == 0


@pytest.mark.parametrize(
    "condition", ["e > 0.1", "e * 10 > 1", "e > limit", "tenfold > 1", "actual > 0.1", "shortfall > 0.1", "e != 0.1"]
)
def test_a_float32_compares_as_it_was_typed(project, condition):
    narrow = pa.array([0.1, 0.5], pa.float32())
    pq.write_table(
        pa.table({"y": narrow, "A": [0.0, 0], "e": narrow, "limit": [0.1] * 2}), project.folder / "d.parquet"
    )
    config = f"""
        data: {{source: {{path: d.parquet, columns: {{tenfold: e * 10}}}}, actual: y}}
        models: A
        costs: {{c: {{type: fixed, under: "where({condition}, 100, 1)", over: 1}}}}
    """
    assert project.values(config, field="total") == {"A": 101}


def test_small_decimals_are_keys_as_they_are_written(project):
    keys = pa.array(map(Decimal, ["0", "0.00000001", "10"]), pa.decimal128(38, 10))
    pq.write_table(pa.table({"k": keys, "y": [1.0] * 3}), project.folder / "d.parquet")
    config = "data: {source: d.parquet, actual: y, key: k}\nmodels: [{column: A, source: d.csv}]"
    assert project.values(config, "k,A\n0,2\n0.00000001,3\n10,4\n") == {"A": 2}


def scored_days(project, source, cells, day):
    """Return how many rows fall on this day."""
    window = f"{{from: {day}, to: {day}}}"
    config = f"data: {{source: {{path: d.csv, {source}}}, actual: y, window: {window}}}\nmodels: A\ntime: t"
    return project.results(config, "t;y;A\n" + "".join(f"{cell};1;1\n" for cell in cells))["rows"]["scored"]


@pytest.mark.parametrize(
    ("pattern", "cell", "day"),
    [
        ("%Y-%W", "2025-01", "2025-01-06"),
        ("%Y-%W", "2025-00", "2025-01-01"),
        ("%Y-%U", "2025-01", "2025-01-05"),
        ("%G-%V", "2025-01", "2024-12-30"),
        ("%Y%V", "202053", "2020-12-28"),
        ("%V/%y", "02/25", "2025-01-06"),
        ("%G-W%V-%u", "2025-W02-3", "2025-01-08"),
        ("%Y-%q", "2025-3", "2025-07-01"),
        ("Q%q %y", "Q4 25", "2025-10-01"),
        ("%Y-%d-%m", "2025-01-02 10:00", "2025-02-01"),
        ("%b-%y", "Feb-25", "2025-02-01"),
        ("%d/%m/%Y", "2025-01-02", "2025-01-02"),
    ],
)
def test_a_stated_format_is_obeyed(project, pattern, cell, day):
    assert scored_days(project, f'date_format: "{pattern}"', [cell], day) == 1


@pytest.mark.parametrize(("pattern", "cell"), [("%Y-%q", "2025-5"), ("%G-%V", "2025-53"), ("%Y-%d-%m", "2025-01-13")])
def test_a_cell_that_breaks_the_stated_format_is_not_read_another_way(project, pattern, cell):
    with pytest.raises(DataError, match="must hold dates"):
        scored_days(project, f'date_format: "{pattern}"', [cell], "2025-01-13")


TIME = "data: {source: {path: %s}, actual: y}\nmodels: A\ntime: t"


@pytest.mark.parametrize(("cells", "pattern"), [([12.2019, 1.202], "%m.%Y"), ([2019.12, 2020.1], "%Y.%m")])
def test_periods_that_were_stored_as_decimals(project, cells, pattern):
    pq.write_table(pa.table({"t": cells, "y": [1, 1], "A": [2, 3]}), project.folder / "d.parquet")
    assert f'date_format: "{pattern}"' in project.refusal(DataError, TIME % "d.parquet")
    periods = project.results(TIME % f'd.parquet, date_format: "{pattern}"')["periods"]
    assert [period["period"][:7] for period in periods] == ["2019-12", "2020-01" if cells[0] < 13 else "2020-10"]


def test_a_stated_format_is_for_times_and_not_for_amounts(project):
    config = TIME % 'd.csv, date_format: "%y%m", columns: {y: a - b}'
    rows = "t,a,b,A\n2312,305,201,100\n2401,305,201,100\n"
    assert project.values(config, rows) == {"A": 4}
    assert "line 4   2413" in project.refusal(DataError, config, rows + "2413,1,1,1\n")


@pytest.mark.parametrize("cell", ["Jan-24", "07.2023"])
def test_a_period_that_reads_two_ways(project, cell):
    assert "can be read in more than one way" in project.refusal(DataError, TIME % "d.csv", f"t,y,A\n{cell},1,1\n")


def test_decimal_years_are_numbers(project):
    assert len(project.results(TIME % "d.csv", "t,y,A\n2023.00,1,1\n2023.08,1,1\n2023.17,1,1\n")["periods"]) == 3


def test_dates_from_pieces(project):
    rows = "year,quarter,day,hour,y,A\n2025,2,2025-10-26,25,1,1\n"

    def config(pieces):
        return TIME % f"d.csv, columns: {{t: 'date({pieces})'}}"

    assert "a month, a quarter or a week" in project.refusal(DataError, config("year, quarter"), rows)
    assert "clocks go back" in project.refusal(DataError, config("day, hour"))
    assert project.results(config('year, "Q", quarter'))["covers"]["from"].startswith("2025-04-01")


def test_coalesce_fills_a_rate_that_differs_by_model(project):
    cost = '{type: linear, under: "coalesce(rate, 2) * predicted", over: 1}'
    config = f"data: {{source: d.csv, actual: y}}\nmodels: A\ncosts: {{c: {cost}}}"
    assert project.values(config, "y,A,rate\n4,3,\n4,3,1\n", field="total") == {"A": 9}
