"""Series, origins, naive forecasts and scaled errors."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from utilsforecast import losses

from costeval import ConfigError, DataError
from costeval.pipeline.verify import verify

SALES = "s,t,y\n" + "".join(f"a,{t},{y}\n" for t, y in enumerate([10, 14, 12, 18, 13, 20, 15, 24], 1))
CONFIG = """
data: {source: d.csv, actual: y, series: s, origin: o, history: sales.csv, season: 2}
time: t
models: [A, {name: Seasonal, naive: seasonal}, {name: Last, naive: last}]
metrics: [mae, mase, rmsse]
segments: horizon
"""


def panel(seed, frequency="D", series=6, length=40, origins=(24, 30, 33), horizon=5):
    """Return a synthetic history and a backtest of it, both shuffled."""
    random = np.random.default_rng(seed)
    times = pd.date_range("2021-01-03", periods=length, freq=frequency)
    history = pd.concat(
        pd.DataFrame({"unique_id": f"s{n}", "ds": times, "y": random.gamma(3, 10**n, length)})[n:]
        for n in range(series)
    )
    backtest = pd.concat(
        history[history.ds.between(times[at + 1], times[at + horizon])].assign(cutoff=times[at]) for at in origins
    )
    backtest["A"], backtest["B"] = (backtest.y * random.lognormal(0, 0.3, len(backtest)) for _ in "AB")
    return history.sample(frac=1, random_state=seed), backtest.sample(frac=1, random_state=seed)


def on_panel(project, history, backtest, season=3, **changes):
    history.to_csv(project.folder / "history.csv", index=False)
    backtest.to_parquet(project.folder / "cv.parquet", index=False)
    data = {"source": "cv.parquet", "actual": "y", "series": "unique_id", "origin": "cutoff", "season": season}
    config = {"data": data | {"history": "history.csv"}, "time": "ds", "models": ["A", "B"]}
    return json.dumps(config | {"metrics": ["mase", "rmsse"]} | changes)


def ledger_of(project, config, **options):
    return pd.read_parquet(project.outcome(config, ledger=True, **options).ledger)


def test_naive_forecasts_and_scales_by_hand(project):
    project.write("sales.csv", SALES)
    results = project.results(CONFIG, "s,t,o,y,A\na,5,4,13,12\na,6,4,20,17\na,7,4,15,16\n")
    values = {(score["measure"], score["model"]): score["value"] for score in results["scores"]}
    # Up to the origin the changes over a season are 2 and 4. Seasonal says 12, 18 and 12; Last says 18.
    assert values["mae", "Seasonal"] == pytest.approx((1 + 2 + 3) / 3)
    assert values["mae", "Last"] == pytest.approx((5 + 2 + 3) / 3)
    assert values["mase", "A"] == pytest.approx((1 + 3 + 1) / 3 / 3)
    assert values["rmsse", "A"] == pytest.approx(((1 + 9 + 1) / 3 / 10) ** 0.5)
    by_horizon = {s["level"]: s["values"]["rmsse"] for s in results["segments"] if s["model"] == "A"}
    assert by_horizon == pytest.approx({"1": 0.1**0.5, "2": 0.9**0.5, "3": 0.1**0.5})


@pytest.mark.parametrize(
    ("seed", "frequency", "part_cells"),
    [
        (1, "D", 1 << 21),
        (2, "W", 60),
        (3, "ME", 200),
        (4, "QS", 1 << 21),
        (5, "h", 60),
        (6, "YE", 1 << 21),
        (7, "15min", 300),
    ],
)
def test_agrees_with_utilsforecast(project, seed, frequency, part_cells):
    history, backtest = panel(seed, frequency)
    results = project.results(on_panel(project, history, backtest), part_cells=part_cells)
    ordered = history.sort_values(["unique_id", "ds"])
    for score in results["scores"]:
        by_group = getattr(losses, score["measure"])(backtest, ["A", "B"], 3, ordered)
        assert len(by_group) == 18
        assert score["value"] == pytest.approx(by_group[score["model"]].mean(), rel=1e-12)


def test_every_metric_is_averaged_by_series_with_its_mean_weight(project):
    history, backtest = panel(8)
    backtest = backtest.assign(w=np.arange(len(backtest)) % 4 + 1.0, g=np.arange(len(backtest)) % 2)[7:]
    metrics = ["rmse", "wape", "bias", "actual_to_expected", "smape"]
    config = json.loads(on_panel(project, history, backtest, metrics=metrics, average="series", segments="g"))
    config["data"]["weight"], config["costs"] = "w", {"c": {"type": "linear", "under": 1, "over": 1}}
    results = project.results(json.dumps(config), part_cells=90)

    def averaged(table):
        def own(rows):
            gap, w = rows.y - rows.A, rows.w
            values = [
                np.average(gap**2, weights=w) ** 0.5,
                100 * (w @ gap.abs()) / (w @ rows.y),
                np.average(gap, weights=w),
                (w @ rows.y) / (w @ rows.A),
                np.average(200 * gap.abs() / (rows.y + rows.A), weights=w),
            ]
            return [*values, w.mean()]

        found = np.array([own(rows) for _, rows in table.groupby(["unique_id", "cutoff"])])
        money = np.average((table.y - table.A).abs(), weights=table.w)
        return dict(zip(metrics, np.average(found[:, :-1], axis=0, weights=found[:, -1]), strict=True)) | {"c": money}

    assert {s["measure"]: s["value"] for s in results["scores"] if s["model"] == "A"} == pytest.approx(
        averaged(backtest)
    )
    for record in (record for record in results["segments"] if record["model"] == "A"):
        assert record["values"] == pytest.approx(averaged(backtest[backtest.g == int(record["level"])]))


@given(seed=st.integers(0, 3), after=st.sampled_from([24, 29]), factor=st.floats(-1e9, 1e9), own_history=st.booleans())
def test_no_actual_after_the_origin_is_known(project, seed, after, factor, own_history):
    history, backtest = panel(seed, series=3, origins=(9, 14, 19, 24, 29) if own_history else (24, 29))
    cutoff = pd.Timestamp("2021-01-03") + pd.Timedelta(days=after)
    models = [{"name": kind, "naive": kind} for kind in ("last", "seasonal")]

    def known(change):
        tables = [table.assign(y=table.y.where(table.ds <= cutoff, table.y * change)) for table in (history, backtest)]
        config = json.loads(on_panel(project, *tables, models=models))
        if own_history:
            config["data"] |= {"history": None, "missing": "drop"}
        ledger = ledger_of(project, json.dumps(config)).set_index("line").sort_index()
        return ledger.loc[
            ledger["data.cutoff"] == cutoff, ["predicted.last", "predicted.seasonal", "scale.mase", "scale.rmsse"]
        ]

    before = known(1)
    assert before.notna().all().all() and len(before) == 15
    assert before.equals(known(factor))


def test_without_an_origin_the_scale_ends_before_the_first_scored_row(project):
    config = """
    data: {source: d.csv, actual: y, series: s, where: t >= 5}
    time: t
    models: {name: Last, naive: last}
    metrics: [mase, mae]
    """
    # The changes before t = 5 are 4, 2 and 6. The misses are 5, 7, 5 and 9.
    assert project.values(config, SALES) == pytest.approx({"Last": 6.5 / 4})


def test_rows_that_are_dropped_are_history_too(project):
    data = "t,y,A\n1,10,\n2,14,\n3,12,\n4,18,15\n5,13,16\n"
    config = "data: {source: d.csv, actual: y, missing: drop}\ntime: t\nmodels: A\nmetrics: mase"
    assert project.values(config, data) == pytest.approx({"A": 3 / 3})


def test_an_absent_period_is_no_neighbour(project):
    project.write("sales.csv", "s,t,y\na,1,10\na,2,11\na,4,100\na,5,103\nb,6,7\nb,7,9\n")
    config = CONFIG.replace("season: 2", "season: 1").replace("[mae, mase, rmsse]", "mase")
    values = project.values(config, "s,t,o,y,A\na,6,5,100,96\nb,8,7,9,9\n")
    assert values["A"] == pytest.approx((4 / 2 + 0) / 2)


def test_weekly_series_may_end_on_different_weekdays(project):
    rows = [
        f"{s},{day.date()},{n * n}"
        for s, start in (("a", "2026-01-04"), ("b", "2026-01-06"))
        for n, day in enumerate(pd.date_range(start, periods=5, freq="7D"))
    ]
    config = """
    data: {source: d.csv, actual: y, series: s, season: 2, where: y >= 9}
    time: t
    models: {name: N, naive: seasonal}
    """
    assert project.values(config, "\n".join(["s,t,y", *rows]), part_cells=8) == {"N": (8 + 12) / 2}


@pytest.mark.parametrize(
    ("origin", "times", "horizons"),
    [
        ("2026-01-31", ["2026-02-28", "2026-03-31", "2026-04-30"], ["1", "2", "3"]),
        ("2026-01-17", ["2026-02-01", "2026-03-01"], ["1", "2"]),
        ("2026-01-17", ["2026-01-31", "2026-02-28"], ["1", "2"]),
        ("2026-01-05", ["2026-01-10", "2026-01-17"], ["1", "2"]),
        ("2025Q4", ["2026Q1", "2026Q2", "2027Q1"], ["1", "2", "5"]),
        ("2026-01-01 22:00", ["2026-01-01 23:00", "2026-01-01 24:00", "2026-01-02 01:00"], ["1", "2", "3"]),
    ],
)
def test_horizons_count_the_steps_since_the_last_known_period(project, origin, times, horizons):
    data = "t,o,y,A\n" + "".join(f"{time},{origin},1,2\n" for time in times)
    results = project.results(
        "data: {source: d.csv, actual: y, origin: o}\ntime: t\nmodels: A\nsegments: horizon", data
    )
    assert [record["level"] for record in results["segments"]] == horizons


def test_the_horizon_serves_in_expressions_unless_the_data_have_their_own(project):
    config = """
    data: {source: d.csv, actual: y, origin: o, where: horizon < 3}
    time: t
    models: A
    costs: {c: {type: linear, under: horizon, over: 1}}
    summary: total
    """
    assert project.values(config, "t,o,y,A\n2,1,1,0\n3,1,1,0\n4,1,1,0\n") == {"A": 3}
    assert project.values(config, "t,o,y,A,horizon\n2,1,1,0,0\n3,1,1,0,1\n4,1,1,0,1\n") == {"A": 2}


@pytest.mark.parametrize(
    ("history", "rows", "words"),
    [
        ("s,t,y\nflat,1,5\nflat,2,5\nflat,3,5\n", "flat,4,3,6,5", ["needs a scale", "s flat"]),
        (SALES, "new,4,3,6,5", ['model "Seasonal" must not be missing', "s new", "data.history"]),
        (SALES, "a,4,4,6,5", ["must be after the origin", "line 2"]),
        (SALES + "a,3,99\n", "a,5,4,6,5", ["one actual at each time", "12 and 99 at 3"]),
        (SALES + "a,9,n.k.\n", "a,5,4,6,5", ["sales.csv", "line 10", "must hold numbers"]),
        (SALES + "a,,4\n", "a,5,4,6,5", ["sales.csv", "line 10", "a series and a time"]),
        (SALES, "a,5.5,4,6,5", ["whole numbers", "5.5"]),
        ("s,t,y\na,202311,1\na,202312,2\n", "a,202401,202312,6,5", ["date_format"]),
    ],
)
def test_what_stops_a_backtest(project, history, rows, words):
    project.write("sales.csv", history)
    message = project.refusal(DataError, CONFIG, f"s,t,o,y,A\n{rows}\n")
    assert all(word in message for word in words), message


def test_an_unreadable_actual_is_no_gap_even_outside_the_window(project):
    config = "data: {source: d.csv, actual: y, where: t > 3}\ntime: t\nmodels: A\nmetrics: mase"
    assert "line 3" in project.refusal(DataError, config, "t,y,A\n1,1,1\n2,2 kg,1\n3,4,1\n4,5,1\n")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("data: {source: d.csv, actual: y}\nmodels: A\nmetrics: mase", "needs `time`"),
        ("data: {source: d.csv, actual: y}\nmodels: {name: N, naive: last}", "needs `time`"),
        ("data: {source: d.csv, actual: y, sum_by: s}\nmodels: A\naverage: series", "`sum_by`"),
        ("data: {source: d.csv, actual: y, origin: t, key: horizon}\ntime: t\nmodels: A", "cannot hold `horizon`"),
    ],
)
def test_pairings_that_are_refused(project, config, words):
    assert words in project.refusal(ConfigError, config, "s,t,y,A\na,1,1,1\n")


def test_a_backtest_verifies_from_its_inputs_and_from_its_ledger(project):
    models = ["A", {"name": "Last", "naive": "last"}]
    config = on_panel(project, *panel(9), models=models, segments="horizon", outputs=["html", "ledger"])
    folder = project.publish(config, part_cells=1 << 21)
    for _ in ("from the inputs", "from the ledger"):
        found = verify(folder)
        assert not found.differences and not found.unchecked
        (project.folder / "history.csv").unlink(missing_ok=True)


@pytest.mark.parametrize(("frequency", "in_rows", "in_steps"), [("B", 5, 7), ("2W", 26, 52), ("2h", 12, 24)])
def test_a_season_that_counts_rows_is_refused(project, frequency, in_rows, in_steps):
    times = pd.date_range("2024-01-01", periods=60, freq=frequency)
    data = pd.DataFrame({"t": times, "y": range(60)}).to_csv(index=False)
    config = "data: {source: d.csv, actual: y, season: %d, missing: drop}\ntime: t\nmodels: {name: N, naive: seasonal}"
    assert f"write `season: {in_steps}`" in project.refusal(DataError, config % in_rows, data)
    assert project.values(config % in_steps, data) == {"N": in_rows}


def test_a_level_in_which_a_series_ratio_is_undefined_has_no_total(project):
    config = "data: {source: d.csv, actual: y, series: s}\nmodels: A\nmetrics: wape\naverage: series\nsegments: g"
    records = project.results(config, "s,g,y,A\na,p,0,1\na,q,4,1")["segments"]
    assert [(own["values"]["wape"], own.get("total")) for own in records] == [(None, None), (75, 75)]
