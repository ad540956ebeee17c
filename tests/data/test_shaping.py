"""Joins, the long layout, unpivot, windows and sum_by."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from costeval import ConfigError, DataError

JOINED = "data: {source: d.csv, actual: y, key: id%s}\nmodels: [A, {name: B, source: b.csv, column: p}]"
LONG = "data: {source: d.csv, actual: y, key: id%s}\nmodels: {names_from: model, column: p}"
either_size = pytest.mark.parametrize("part_cells", [12, 1 << 21])


def test_large_joins_and_pivots_agree_with_pandas(project):
    random = np.random.default_rng(3)
    main = pd.DataFrame({"id": range(3000), "sku": random.integers(0, 900, 3000), "y": random.random(3000)})
    main.loc[:1500, "sku"] = 5  # one bucket gets most of the rows
    prices = pd.DataFrame({"sku": range(1000), "price": random.random(1000)})
    vendor = pd.DataFrame({"id": random.permutation(3100), "V": random.random(3100)})
    hub = pd.DataFrame({"id": np.tile(range(3000), 2), "team": np.repeat(["Q", "P"], 3000), "p": random.random(6000)})
    hub = hub.sample(5900, random_state=1)
    main.to_parquet(project.folder / "d.parquet")
    prices.to_parquet(project.folder / "prices.parquet")
    vendor.to_csv(project.folder / "vendor.csv")
    hub.to_parquet(project.folder / "hub.parquet")
    text = """
        data: {source: d.parquet, actual: y, key: id, missing: drop, join: {source: prices.parquet, key: sku}}
        models: [{source: vendor.csv, column: V}, {source: hub.parquet, names_from: team, column: p}]
        costs: {c: {type: linear, under: price, over: price}}
    """
    wide = main.merge(prices).merge(vendor).merge(hub.pivot(index="id", columns="team", values="p"), on="id").dropna()
    expected = {model: (wide.price * (wide.y - wide[model]).abs()).mean() for model in "VPQ"}
    runs = [project.results(text, part_cells=1000, workers=workers) for workers in (1, 3)]
    assert runs[0] == runs[1]
    for results in (runs[0], project.results(text)):
        assert {s["model"]: s["value"] for s in results["scores"][:3]} == pytest.approx(expected, rel=1e-12)
        assert results["rows"] == {
            "read": 3000,
            "scored": len(wide),
            "excluded": {"where": 0, "missing": 3000 - len(wide)},
        }
        unasked = {"data.join.0.source": 1000 - main.sku.nunique(), "models.0.source": 100, "models.1.source": 0}
        assert results["data"]["unasked"] == unasked


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("1", "2"), ("1.0", "2.00")),
        (("007", "7"), (" 007", "7")),
        (("2026-01-14", "2026-02-01"), ("14/01/2026", "1/2/2026 00:00")),
        (("2026-10-25T02:00+02:00", "2026-10-25T02:00+01:00"), ("2026-10-25T00:00Z", "2026-10-25 01:00:00 UTC")),
        (("2026-01-14", "2026-02-01"), ("20260114", "20260201")),
        (("10-11-12", "1.2.10"), ("10-11-12", "1.2.10")),
    ],
)
def test_keys_match_across_spellings(project, ours, theirs):
    project.write("b.csv", f"id,p\n{theirs[1]},16\n{theirs[0]},9\n")
    assert project.values(JOINED % "", f"id,y,A\n{ours[0]},10,8\n{ours[1]},20,22\n") == {"A": 2, "B": 2.5}


def test_times_with_and_without_a_zone_are_not_matched(project):
    project.write("b.csv", "id,p\n2026-01-01 01:00,1\n2026-01-01 00:00,9\n")
    assert "have a zone in d.csv" in project.refusal(DataError, JOINED % "", "id,y,A\n2026-01-01T01:00+01:00,1,1\n")
    dropped = (JOINED % "").replace("source: d.csv", "source: {path: d.csv, columns: {id: date(id)}}")
    assert project.values(dropped) == {"A": 0, "B": 0}


@either_size
@pytest.mark.parametrize(
    ("theirs", "words"),
    [
        ("K1,9", "b.csv: is missing the key that these rows ask for (1 of 2 rows)\n  d.csv, line 3   id K2"),
        ("K2,1\nK1,9\nK2,1", "line 4   id K2   K2 is also on line 2"),
        ("K2,soon\nK1,9", 'b.csv: column "p" must hold numbers (1 of 2 rows)\n  line 2   id K2   soon'),
        ("K1,9\nK2,", 'b.csv: column "p" must not be missing (1 of 2 rows)\n  line 3'),
        ("K2,inf\nK1,9", 'b.csv: column "p" must be a finite number (1 of 2 rows)\n  line 2'),
    ],
)
def test_a_fault_in_a_joined_file_is_named_there_if_a_row_uses_it(project, theirs, words, part_cells):
    project.write("b.csv", f"id,p\n{theirs}\n,1\n,2\n")
    assert words in project.refusal(DataError, JOINED % "", "id,y,A\nK1,10,8\nK2,20,22\n", part_cells=part_cells)
    assert project.values(JOINED % ", where: y < 20", part_cells=part_cells) == {"A": 2, "B": 1}


def test_a_column_in_two_tables_is_not_guessed(project):
    project.write("t.csv", "id,y\n1,5\n")
    text = "data: {source: d.csv, actual: y, join: {source: t.csv, key: id}}\nmodels: A"
    assert 'Both d.csv and t.csv have a column "y"' in project.refusal(DataError, text, "id,y,A\n1,10,8\n")


def test_one_look_up_can_lead_to_the_next(project):
    project.write("skus.csv", "sku,family\nX,food\n")
    project.write("families.csv", "family,rate\nfood,3\n")
    joins = "[{source: skus.csv, key: sku}, {source: families.csv, key: family}]"
    text = f"data: {{source: d.csv, actual: y, weight: rate, join: {joins}}}\nmodels: A\nsegments: family"
    results = project.results(text, "sku,y,A\nX,10,8\n")
    assert (results["scores"][0]["total"], results["segments"][0]["level"]) == (6, "food")


@either_size
@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("2,B,21,1", 'agree on column "y" (1 of 2 rows)\n  line 4   id 2   20, but 21 on line 5'),
        ("2,B,20,1\n1,A,10,8", "A is on line 2 and on line 6"),
        ("2,B,20,NA", 'model "B" must not be missing (1 of 2 rows)\n  line 5   id 2'),
        ("2,B,20,-inf", 'model "B" must be a finite number (1 of 2 rows)\n  line 5'),
        ("2,B,20,1\n2,,20,5", 'column "model" must not be missing beside a prediction'),
        ("2,B,20,?", "line 5   id 2   ?"),
    ],
)
def test_faults_in_the_long_layout(project, extra, words, part_cells):
    rows = f"id,model,y,p\n1,A,10,8\n1,B,10,9\n2,A,20,22\n{extra}\n"
    assert words in project.refusal(DataError, LONG % "", rows, part_cells=part_cells)


def test_where_chooses_the_models_of_a_long_layout(project):
    rows = "id,model,y,p\n1,A,10,8\n1,junk,11,?\n2,junk,5,5\n"
    results = project.results(LONG % ", where: model != 'junk'", rows)
    assert results["models"] == ["A"]
    assert results["rows"] == {"read": 2, "scored": 1, "excluded": {"where": 1, "missing": 0}}
    assert "not one of the models (A)" in project.refusal(
        ConfigError, LONG % ", where: model != 'junk'" + "\nbaseline: B"
    )


def test_too_many_models_in_a_long_layout(project):
    rows = "id,model,y,p\n" + "".join(f"1,m{n},1,1\n" for n in range(1001))
    assert "more than 1,000 models" in project.refusal(DataError, LONG % "", rows)


def test_unpivot(project):
    source = (
        "{path: d.csv, rename: {V1: id}, unpivot: {columns: [V2..V3, V5], index: h, value: y}, columns: {A: 10 * h}}"
    )
    text = f"data: {{source: {source}, actual: y, key: [id, h], missing: drop}}\nmodels: A\nsegments: h\nmetrics: mae"
    results = project.results(text, "V1,V2,V3,V4,V5\nS1,11,22,x,34\nS2,13,20,x,n/a\n", part_cells=12)
    assert [(s["level"], s["values"]["mae"]) for s in results["segments"]] == [("1", 2), ("2", 1), ("3", 4)]
    assert results["rows"]["read"] == 6


@pytest.mark.parametrize(
    ("window", "total"), [("{last: 2 days}", 6), ("{from: 2026-06-02}", 12), ("{from: 2026-05-31, to: 2026-06-01}", 3)]
)
def test_a_window_takes_whole_days(project, window, total):
    rows = "t,y,A\n2026-05-31 23:59,1,0\n2026-06-01 00:00,2,0\n2026-06-02 23:59,4,0\n2026-06-03 00:00,8,0\n"
    text = f"data: {{source: d.csv, actual: y, window: {window}}}\nmodels: A\ntime: t"
    assert project.values(text, rows, field="total", as_of=date(2026, 6, 2)) == {"A": total}


def test_an_empty_window_says_which_days_it_was(project):
    text = "data: {source: d.csv, actual: y, window: {last: 1 week}}\nmodels: A\ntime: t"
    assert "The window is 2026-06-24 to 2026-06-30" in project.refusal(DataError, text, "t,y,A\n2020-01-01,1,1\n")


@either_size
def test_sum_by(project, part_cells):
    rows = "g,t,w,y,A\na,5,2,10,7\nb,9,1,0,1\nc,1,1,1,1\na,3,2,0,1\nc,1,1,1,\nb,8,1,4,8\n"
    text = "data: {source: d.csv, actual: y, weight: w, sum_by: g, missing: drop}\nmodels: A\ntime: t\nmetrics: mape"
    results = project.results(text, rows, part_cells=part_cells)
    assert results["scores"][0]["value"] == pytest.approx((2 * 20 + 125) / 3)
    assert (results["rows"]["scored"], results["rows"]["excluded"]["missing"], results["data"]["groups"]) == (4, 2, 2)
    assert [period["period"] for period in results["periods"]] == ["3", "8"]
    message = project.refusal(DataError, text, rows + "a,1,3,1,1\n", part_cells=part_cells)
    assert 'must agree on column "w"' in message
    assert "g a   2, but 3 on line 8" in message


def joined_on_time(project, ours, theirs):
    """Each actual is ten times its position, and each prediction its position in its own file."""
    project.write("p.csv", "t;p\n" + "".join(f"{key};{at}\n" for at, key in enumerate(theirs, 1)))
    rows = "t;y\n" + "".join(f"{key};{10 * at}\n" for at, key in enumerate(ours, 1))
    return "data: {source: d.csv, actual: y, key: t}\nmodels: {column: p, source: p.csv}\nmetrics: mae", rows


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["2024-10-27 02:00 CEST", "2024-10-27 02:00 CET"], ["27.10.2024 02:00 CEST", "27.10.2024 02:00 CET"]),
        (["2024-01-13 00:00-01:00", "2024-01-13 01:00-02:00"], [f"2024-01-13T0{h}:00" for h in range(4)]),
        (["13.01.2024 22:00-23:00", "13.01.2024 23:00-00:00"], ["2024-01-13 22:00", "2024-01-13 23:00"]),
        (["2024-01-13 04:00-05:00", "2024-01-13 05:00-05:00"], ["2024-01-13T09:00Z", "2024-01-13T10:00Z"]),
        (
            ["2024-01-13T00:00/2024-01-13T01:00", "2024-01-13T01:00/2024-01-13T02:00"],
            ["13-01-2024 00 - 01", "13-01-2024 01 - 02"],
        ),
        (["01/13/2024 23:00", "01/13/2024 24:00"], ["2024-01-13 23:00", "2024-01-14 00:00"]),
        (["2024-01", "2024-02"], ["2024-01-01", "2024-02-01"]),
        (["01.01.2024 - 31.01.2024", "01.02.2024 - 29.02.2024"], ["2024M01", "2024M02"]),
        (["2023K1", "2023K2"], ["2023Q1", "2023Q2"]),
    ],
)
def test_times_that_are_the_same_match(project, ours, theirs):
    config, rows = joined_on_time(project, ours, theirs)
    config = config.replace("d.csv", "{path: d.csv, date_format: '%d.%m.%Y'}") if "31.01" in ours[0] else config
    ledger = pd.read_parquet(project.outcome(config, rows, ledger=True).ledger)
    assert ledger.sort_values("line")["predicted.p"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (["2024-01-27 02:00 CET"], ["2024-01-27 02:00 UTC"], "a zone's name in d.csv and a zone (UTC) in p.csv"),
        (["2024-01-27 02:00 EST"], ["2024-01-27 02:00 CST"], "is missing the key"),
        (["2024Q1"], ["2024-01", "2024-02", "2024-03"], "longer in d.csv than in p.csv"),
        (["2024-01"], ["2024-01-01", "2024-01-02"], "longer in d.csv than in p.csv"),
        (["27.01.2024 00:00 - 27.01.2024 00:15"], ["27.01.2024 00:00 - 27.01.2024 01:00"], "longer in p.csv"),
    ],
)
def test_times_that_only_start_alike_do_not(project, ours, theirs, words):
    assert words in project.refusal(DataError, *joined_on_time(project, ours, theirs))


def test_hour_24_belongs_to_its_own_day(project):
    rows = "d,h,y,A\n" + "".join(f"2024-01-{day},{hour},{day},0\n" for day in (13, 14) for hour in range(1, 25))
    source = "{path: d.csv, columns: {t: 'date(d, h)', day: day(t)}}"
    config = f"data: {{source: {source}, actual: y, key: t, %s}}\nmodels: A\ntime: t"
    assert project.values(config % "window: {from: 2024-01-14, to: 2024-01-14}", rows, field="total") == {"A": 14 * 24}
    assert project.values(config % "sum_by: day") == {"A": 13.5 * 24}
    assert project.results(config % "")["periods"][23]["period"] == "2024-01-14 00:00"


@pytest.mark.parametrize(("cells", "edge"), [(["8", "9", "17"], "10"), (["8:00", "09:59:59", "10:00"], "10:00")])
def test_quoted_numbers_and_times_are_ordered_by_value(project, cells, edge):
    rows = "h,y,A\n" + "".join(f"{cell},{at},0\n" for at, cell in enumerate(cells, 1))
    assert project.values(f"data: {{source: d.csv, actual: y, where: 'h >= \"{edge}\"'}}\nmodels: A", rows) == {"A": 3}


@pytest.mark.parametrize("after", ["Source: the office;;", "Stand: 04.01.2024", "Average;6;4"])
@pytest.mark.parametrize("missing", ["error", "drop"])
def test_a_row_after_a_totals_row_does_not_hide_it(project, after, missing):
    rows = f"k;y;A\nx;5;4\ny;6;4\nz;7;4\nTotal;18;12\n{after}\n"
    config = f"data: {{source: d.csv, actual: y, missing: {missing}}}\nmodels: A"
    assert "line 5 looks like a totals row" in project.refusal(DataError, config, rows)


@either_size
def test_a_totals_row_for_each_model_of_a_long_layout(project, part_cells):
    rows = "id,model,y,p\n" + "".join(
        f"{key},{m},{y},1\n" for m in "AB" for key, y in (("x", 5), ("y", 6), ("Total", 11))
    )
    assert "line 4 looks like a totals row" in project.refusal(DataError, LONG % "", rows, part_cells=part_cells)


@pytest.mark.parametrize(
    ("column", "pieces", "first"),
    [
        ("Month", "year, Month", "2025-03-01"),
        ("period", "year, period, 1", "2025-03-01"),
        ("period", "year, 'Q', period", "2025-07-01"),
        ("period", "year, 6", "2025-06-01"),
        ("period", "year, period", None),
    ],
)
def test_a_year_and_a_bare_number_are_a_month_only_if_something_says_so(project, column, pieces, first):
    config = f'data: {{source: {{path: d.csv, columns: {{t: "date({pieces})"}}}}, actual: y}}\nmodels: A\ntime: t'
    data = f"year,{column},y,A\n2025,3,1,2\n2025,4,1,2"
    if first:
        assert project.results(config, data)["covers"]["from"] == first
    else:
        assert "could be a month, a quarter or a week" in project.refusal(DataError, config, data)
