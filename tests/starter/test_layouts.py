"""`init` on the tables that forecasting tools and hubs write."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_pinball_loss

import costeval
from costeval.starter.write import write_starter

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


def value_of(results, measure, model):
    return next(s["value"] for s in results["scores"] if (s["measure"], s["model"]) == (measure, model))


@pytest.fixture
def panel(random):
    days = pd.date_range("2026-03-02", periods=28)
    rows = [(f"s{n}", day, days[7 * (i // 7)] - pd.Timedelta(days=1)) for n in range(6) for i, day in enumerate(days)]
    table = pd.DataFrame(rows, columns=["unique_id", "ds", "cutoff"])
    level = np.repeat(random.uniform(20, 200, 6), 28)
    return table.assign(y=random.poisson(level), AutoETS=level * 1.01, Theta=level * 0.9)


def test_a_nixtla_cross_validation(init, panel):
    for model in ("AutoETS", "Theta"):
        panel[f"{model}-lo-80"], panel[f"{model}-hi-80"] = panel[model] * 0.8, panel[model] * 1.2
    starter = init(panel)
    results = starter.run()
    assert (starter.data["series"], starter.data["origin"], starter.config["time"]) == (["unique_id"], "cutoff", "ds")
    assert results["models"] == ["AutoETS", "Theta"] and "mase" not in starter.config["metrics"]
    inside = panel.y.between(panel["Theta-lo-80"], panel["Theta-hi-80"])
    assert value_of(results, "coverage(80%)", "Theta") == pytest.approx(100 * inside.mean())
    assert {level["level"] for level in results["segments"] if level["by"] == "horizon"} == set("1234567")
    assert "A naive model has no quantiles" in starter.text and "# window: " in starter.text


def test_overlapping_windows_with_numbers_for_times(init, random):
    rows = [(series, cutoff + step, cutoff) for series in (1, 2, 3) for cutoff in range(10, 16) for step in (1, 2, 3)]
    table = pd.DataFrame(rows, columns=["unique_id", "ds", "cutoff"])
    table["y"] = 10.0 * table.unique_id + table.ds % 4
    starter = init(table.assign(ETS=table.y + random.normal(0, 1, len(table))))
    assert (starter.data["key"], starter.data["origin"]) == (["unique_id", "ds", "cutoff"], "cutoff")
    assert starter.run()["rows"]["scored"] == len(table)


def test_a_prophet_cross_validation(init, panel):
    table = panel[panel.unique_id == "s0"].rename(columns={"AutoETS": "yhat"})
    table = table.assign(yhat_lower=table.yhat - 9, yhat_upper=table.yhat + 9)
    results = init(table[["ds", "yhat", "yhat_lower", "yhat_upper", "y", "cutoff"]]).run()
    assert results["models"] == ["yhat"] and [own["level"] for own in results["quantiles"]] == [0.1, 0.9]


def test_bounds_of_no_stated_level_are_left_out(init, panel):
    starter = init(panel.assign(Theta_lower=panel.Theta - 5, Theta_upper=panel.Theta + 5))
    assert starter.config["models"] == ["AutoETS", "Theta"] and "look like bounds" in starter.text


@pytest.mark.parametrize("names", [("q10", "q50", "q90"), ("0.1", "0.5", "0.9"), ("gbm_p10", "gbm_p50", "gbm_p90")])
def test_columns_of_quantiles_are_one_model(init, panel, names):
    table = panel[["unique_id", "ds", "y"]].assign(
        **{n: panel.Theta * f for n, f in zip(names, (0.8, 1, 1.2), strict=True)}
    )
    results = init(table).run()
    assert (len(results["models"]), results["rank_by"]) == (1, "wis")


def test_history_in_the_file_brings_a_naive_benchmark_and_mase(init, panel):
    panel.loc[panel.ds < "2026-03-23", ["AutoETS", "Theta"]] = np.nan
    results = init(panel.drop(columns="cutoff")).run()
    week_before = (panel.y - panel.groupby("unique_id").y.shift(7))[panel.Theta.notna()]
    assert results["rank_by"] == "mase"
    assert value_of(results, "mae", "Naive benchmark") == pytest.approx(week_before.abs().mean())


def test_a_long_table_is_recognised_without_telling_names(init, panel):
    table = panel.drop(columns="cutoff").melt(["unique_id", "ds", "y"], var_name="v1", value_name="v2")
    starter = init(table.rename(columns={"y": "v3"}))
    assert (starter.data["actual"], starter.run()["models"]) == ("v3", ["AutoETS", "Theta"])


def test_a_car_s_model_is_not_a_layout(init, panel):
    table = panel[["y", "AutoETS", "Theta"]].assign(id=range(len(panel)), model=panel.unique_id)
    assert init(table).config["models"] == ["AutoETS", "Theta"]


@pytest.fixture
def forecasts(panel):
    table = panel.melt(["unique_id", "ds", "cutoff", "y"], var_name="model").merge(
        pd.Series(LEVELS, name="level"), how="cross"
    )
    return table.assign(value=table.value * (0.8 + 0.4 * table.level))


def wis(rows):
    return 2 * np.mean([mean_pinball_loss(own.y, own.value, alpha=level) for level, own in rows.groupby("level")])


@pytest.mark.parametrize("factor", [1, 100])
def test_a_long_table_of_quantiles(init, forecasts, factor):
    extra = forecasts.query("model == 'AutoETS' and level == 0.95").assign(level=0.99)
    table = pd.concat([forecasts, extra])
    results = init(table.assign(level=factor * table.level)).run()
    assert value_of(results, "wis", "Theta") == pytest.approx(wis(forecasts.query("model == 'Theta'")))


def write_hub(folder, forecasts, columns):
    table = forecasts.rename(columns={"unique_id": "location", "level": "output_type_id", "ds": "target_end_date"})
    table = table.assign(horizon=(table.target_end_date - table.cutoff).dt.days, output_type="quantile", target="cases")
    table = table.rename(columns={"cutoff": "reference_date"}).astype({"output_type_id": str})
    table = pd.concat([table, table[:3].assign(output_type="pmf", output_type_id="rising", value=0.5)])
    for (team, day), rows in table.groupby(["model", "reference_date"]):
        path = folder / "model-output" / team / f"{day:%Y-%m-%d}-{team}"
        path.parent.mkdir(parents=True, exist_ok=True)
        (path.parent / "README.md").write_text("About this model")
        rows = rows[[*columns, "output_type", "output_type_id", "value"]]
        if team == "Theta":
            rows.to_parquet(f"{path}.parquet", index=False)
        else:
            rows.to_csv(f"{path}.csv", index=False)
    (folder / "target-data").mkdir()


@pytest.mark.parametrize("targets", ["time-series", "oracle-output", "admissions"])
def test_a_hub(init, tmp_path, panel, forecasts, targets):
    columns = ["reference_date", "target", "horizon", "location"]
    write_hub(tmp_path / "hub", forecasts, columns if targets == "admissions" else [*columns, "target_end_date"])
    seen = panel.query("ds < '2026-03-28'").rename(columns={"unique_id": "location"})[["location", "ds", "y"]]
    if targets == "time-series":
        seen = pd.concat([seen.assign(as_of="2026-04-01", y=0), seen.assign(as_of="2026-04-08")])
        seen = seen.rename(columns={"ds": "date", "y": "observation"})
    elif targets == "oracle-output":
        seen = pd.concat([seen.assign(output_type="pmf", y=1), seen.assign(output_type="quantile")])
        seen = seen.rename(columns={"ds": "target_end_date", "y": "oracle_value"}).assign(target="cases")
    else:
        seen = seen.rename(columns={"ds": "date", "y": "value"})
    seen.to_csv(tmp_path / "hub" / "target-data" / f"{targets}.csv", index=False)
    results = init(tmp_path / "hub").run()
    expected = wis(forecasts.query("model == 'Theta' and ds < '2026-03-28'"))
    assert (results["rank_by"], value_of(results, "wis", "Theta")) == ("wis", pytest.approx(expected))


def test_a_hub_s_team_that_shares_too_few_rows_is_left_out_by_name(init, tmp_path, panel, forecasts):
    late = forecasts.query("model == 'Theta' and cutoff > '2026-03-20'").assign(model="Late")
    local = late.query("unique_id == 's0'").assign(model="Local")
    write_hub(tmp_path / "hub", pd.concat([forecasts, late, local]), ["reference_date", "location", "target_end_date"])
    seen = panel.rename(columns={"unique_id": "location", "ds": "date", "y": "observation"})
    seen[["location", "date", "observation"]].to_csv(tmp_path / "hub" / "target-data" / "time-series.csv", index=False)
    starter = init(tmp_path / "hub")
    assert 'model_id not in ["Local"]' in starter.text and starter.run()["models"] == ["AutoETS", "Late", "Theta"]


def test_a_pattern_s_name_is_the_model(init, tmp_path, panel):
    for model in ("AutoETS", "Theta"):
        (tmp_path / model).mkdir()
        panel[["unique_id", "ds", "y"]].assign(forecast=panel[model]).to_csv(tmp_path / model / "f.csv", index=False)
    path = write_starter(str(tmp_path / "{team}" / "f.csv"), tmp_path / "c.yaml")
    assert costeval.evaluate(path).to_dict()["models"] == ["AutoETS", "Theta"]
