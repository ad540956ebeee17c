"""With `privacy`, no output holds a single row's key or values, or speaks of fewer rows than the config allows."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from costeval import ConfigError, DataError
from costeval.pipeline.verify import verify

BASE = "data: {source: d.csv, actual: y}\nmodels: A\nprivacy: {min_rows: 3}\n"


def levels(results):
    return {record["level"]: (record["rows"], record["values"][results["rank_by"]]) for record in results["segments"]}


def rows_of(**sizes):
    return "g,y,A\n" + "".join(f"{level},{len(level)},0\n" * size for level, size in sizes.items())


def test_small_levels_are_pooled(project):
    results = project.results(BASE + "segments: g", rows_of(a=2, bb=1, ccc=4, dddd=3), part_cells=12)
    assert levels(results) == {"ccc": (4, 3), "dddd": (3, 4), "(pooled)": (3, pytest.approx(4 / 3))}


def test_the_pool_grows_until_it_is_large_enough(project):
    assert levels(project.results(BASE + "segments: g", rows_of(a=1, bb=5, ccc=4))) == {
        "bb": (5, 2),
        "(pooled)": (5, 2.6),
    }


def test_pooling_does_not_change_a_rate_that_goes_by_level(project):
    config = BASE + "segments: g\ncosts: {c: {type: linear, under: \"where(g == 'a', 100, 1)\", over: 1}}"
    assert project.values(config, rows_of(a=1, bb=3, ccc=3), field="total") == {"A": 100 + 6 + 9}


def test_small_periods_are_pooled(project):
    days = ["2026-01-05"] * 9 + ["2026-01-06"] + ["2026-01-07"] * 4 + ["2026-01-08"] * 12
    results = project.results(BASE + "time: t", "t,y,A\n" + "".join(f"{day},1,0\n" for day in days))
    assert {period["period"]: period["rows"] for period in results["periods"]} == {
        "2026-01-05": 9,
        "2026-01-08": 12,
        "(pooled)": 5,
    }


def test_too_few_rows_and_outputs_of_rows_are_refused(project):
    assert "`privacy` needs 3" in project.refusal(DataError, BASE, rows_of(a=2))
    assert "`privacy` forbids" in project.refusal(ConfigError, BASE + "outputs: [html, ledger]")
    median = BASE.replace("min_rows: 3", "rows: false") + "metrics: [mae, mdae]"
    assert "one row's own figure" in project.refusal(ConfigError, median)


def test_no_output_holds_the_row_that_stands_out(project):
    random = np.random.default_rng(2)
    level = random.gamma(4, 25, 400).round(1)
    table = pd.DataFrame(
        {
            "policy": [f"P{number}" for number in range(400)],
            "town": random.choice(["East", "West"], 400),
            "at": pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(400) // 2, "D"),
            "value": random.integers(10, 90, 400).astype(float),
            "w": 1.0,
            "y": (level * random.lognormal(0, 0.3, 400)).round(1),
            "A": level,
            "B": level + 7,
        }
    )
    table.loc[399] = ["px-77123", "Hamlet", pd.Timestamp("2026-08-09 13:47:21"), 5551234, 77.125, 987654, 43219, np.nan]
    table.loc[0, "policy"] = "PX-77123"
    data = table.to_csv(index=False) + "P-SECRET,East,2026-01-01,1,1,246813,1,1\n"
    config = {
        "data": {"source": {"path": "d.csv", "skip_footer": 1}, "actual": "y", "key": "policy", "weight": "w"},
        "models": ["A", {"column": "B", "fallback": "A"}, {"name": "Local", "adjust": "A", "by": "town"}],
        "costs": {"c": {"type": "linear", "under": 3, "over": 1}},
        "metrics": ["mae", "actual_to_expected", "gini"],
        "segments": ["town", {"column": "value", "bands": 8}, ["town", {"column": "value", "edges": [50]}]],
        "baseline": "B",
        "time": "at",
        "gates": [{"check": "score", "model": "A", "at_most": 1, "by": "town", "level": "warn"}],
        "privacy": {"rows": False, "min_rows": 20},
        "outputs": ["html", "csv", "xlsx"],
    }
    folder = project.publish(json.dumps(config), data)
    texts = {path.name: path.read_bytes() for path in project.folder.glob("out/**/*.*") if path.is_file()}
    with zipfile.ZipFile(folder / "results.xlsx") as book:
        texts["results.xlsx"] = b"".join(map(book.read, book.namelist()))
    secrets = [
        "77123",
        "Hamlet",
        "13:47",
        "5551234",
        "5,551,234",
        "987654",
        "987,654",
        "43219",
        "43,219",
        "944,435",
        "SECRET",
    ]
    assert [(name, secret) for name, text in texts.items() for secret in secrets if secret.encode() in text] == []
    results = json.loads(texts["results.json"])
    assert (
        min(record["rows"] for key in ("segments", "periods", "calibration", "double_lift") for record in results[key])
        >= 20
    )
    assert results["data"]["fallback_totals"] == {}
    assert not verify(folder).differences


def test_rounding_an_edge_leaves_no_band_empty(project):
    data = "y,A\n" + "".join(f"1,{predicted}\n" for predicted in (101, 102, 103, 104, 201, 202, 203))
    bands = project.results(BASE + "metrics: [mae, actual_to_expected]", data)["calibration"]
    assert [(band["to"], band["rows"], band["predicted"]) for band in bands] == [(200, 4, 102.5), (None, 3, 202)]


def test_rows_without_weight_hide_no_other(project):
    config = BASE.replace("actual: y", "actual: y, weight: w") + "time: t\nmetrics: [mae, actual_to_expected]"
    alone = "t,w,y,A\n1,1,777,10\n" + "1,0,1,10\n" * 5
    results = project.results(config, alone + "2,1,2,20\n" * 6 + "3,1,2,30\n" * 7)
    assert {period["period"]: period["rows"] for period in results["periods"]} == {"1 to 2": 7, "3": 7}
    assert [band["rows"] for band in results["calibration"]] == [7, 7]
    assert "has 1 row to score" in project.refusal(DataError, config, alone)


def test_a_number_in_time_that_is_one_row_s_own_is_not_shown(project):
    config = BASE.replace("min_rows: 3", "rows: false") + "time: t\ncosts: {c: {type: linear, under: 3, over: 1}}"
    results = project.results(config, "t,y,A\n" + "".join(f"{123400 + 7 * n},{n % 5},1\n" for n in range(12)))
    assert [period["period"] for period in results["periods"]] == ["#1 to #4", "#5 to #8", "#9 to #12"]
    assert results["improvement_search"]["times"] == ["#12"]
    assert "1234" not in json.dumps(results)


def test_no_step_of_a_cutoff_curve_is_one_row_s_cost(project):
    data = "y,A,amount\n" + "1,0.105,1\n" * 3 + "1,0.205,777\n" + "1,0.305,1\n" * 3
    config = BASE + "summary: total\ncosts: {c: {type: decision, under: amount, over: 1}}"
    assert set(project.results(config, data)["cutoff_curves"][0]["values"]["A"]) == {0, 3, 783}


@pytest.mark.parametrize("by", ["g", "g × h"])
def test_a_formula_does_not_test_for_the_pool(project, by):
    data = "g,h,y,A\n" + "".join(f"{'big' if n % 2 else n},x,{n * (1 + n % 2)},{n}\n" for n in range(1, 61))
    config = BASE.replace("models: A", f"models: [A, {{name: F, adjust: A, by: {by}}}]")
    (fitted,) = project.results(config + "independent: true\nsegments: [g, [g, h]]", data)["fitted"]
    assert [level["rows"] for level in fitted["levels"]] == [30]
    assert "pooled" not in fitted["formula"]
