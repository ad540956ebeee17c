"""Quantile forecasts, wide and long."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import mean_pinball_loss

from costeval import ConfigError, DataError
from costeval.pipeline.verify import verify

LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]
WIDE = "y,M,lo,hi,u\n10,10,8,12,9\n20,18,16,20,1\n5,12,8,16,3\n30,23,20,26,99\n"
BASE = "data: {source: d.csv, actual: y}\n"
THREE = "models: {name: M, quantiles: {0.1: lo, 0.5: M, 0.9: hi}%s}\n"


def forecasts(seed):
    """Return synthetic quantiles of two models, with a column for each, and in the long layout."""
    random = np.random.default_rng(seed)
    wide = pd.DataFrame({"k": range(80), "y": random.gamma(3, 5, 80), "w": random.uniform(0, 2, 80)})
    long = []
    for model in "AB":
        for level, values in zip(LEVELS, np.sort(random.gamma(3, 5, (5, 80)), axis=0), strict=True):
            wide[f"{model}{level}"] = values
            long.append(wide[["k", "y", "w"]].assign(model=model, level=level, value=values))
    return wide, pd.concat(long).sample(frac=1, random_state=seed)


def laid_out(project, layout, wide, long):
    """Write the forecasts in one of the layouts, and return the config's models."""
    if layout == "wide":
        wide.to_csv(project.folder / "d.csv", index=False)
        return [{"name": model, "quantiles": {level: f"{model}{level}" for level in LEVELS}} for model in "AB"]
    if layout == "long by model":
        long.pivot_table("value", ["k", "y", "w", "model"], "level").to_csv(project.folder / "d.csv")
        return [{"names_from": "model", "column": "0.5", "quantiles": {level: str(level) for level in LEVELS}}]
    by_level = {"quantile_from": "level", "column": "value"}
    (long if layout == "long" else wide).to_csv(project.folder / "d.csv", index=False)
    if layout == "a file each":
        for model, rows in long.groupby("model"):
            rows.assign(level=rows.level.astype("float32")).to_parquet(project.folder / f"{model}.parquet")
        return [{"name": model, "source": f"{model}.parquet", **by_level} for model in "AB"]
    return [{"names_from": "model", **by_level}]


@pytest.mark.parametrize("layout", ["wide", "long", "long by model", "a file each"])
@pytest.mark.parametrize("part_cells", [300, 1 << 21])
def test_agrees_with_scikit_learn(project, layout, part_cells):
    wide, long = forecasts(3)
    config = {
        "data": {"source": "d.csv", "actual": "y", "weight": "w", "key": "k"},
        "models": laid_out(project, layout, wide, long),
        "metrics": ["pinball", "wis", "coverage(90%)", "mae"],
    }
    results = project.results(json.dumps(config), part_cells=part_cells)
    assert results["rows"]["scored"] == 80
    for model in "AB":
        pinball = np.mean(
            [mean_pinball_loss(wide.y, wide[f"{model}{q}"], alpha=q, sample_weight=wide.w) for q in LEVELS]
        )
        inside = wide.y.between(wide[f"{model}0.05"], wide[f"{model}0.95"])
        assert {s["measure"]: s["value"] for s in results["scores"] if s["model"] == model} == pytest.approx(
            {
                "pinball": pinball,
                "wis": 2 * pinball,
                "coverage(90%)": 100 * np.average(inside, weights=wide.w),
                "mae": np.average((wide.y - wide[f"{model}0.5"]).abs(), weights=wide.w),
            }
        )
        below = [np.average(wide.y <= wide[f"{model}{level}"], weights=wide.w) for level in LEVELS]
        assert [own["below"] for own in results["quantiles"] if own["model"] == model] == pytest.approx(below)


def test_the_sides_of_a_pinball_loss_are_those_of_its_quantiles(project):
    results = project.results(BASE + "models: {column: M, quantiles: {0.1: lo, 0.9: hi}}\nmetrics: pinball", WIDE)
    # Under: 0.1 × (2 + 4 + 10) and 0.9 × 4. Over: 0.9 × 3 and 0.1 × (2 + 11). Each is a mean of two levels.
    assert (results["scores"][0]["under"], results["scores"][0]["over"]) == pytest.approx((5.2 / 2, 4 / 2))


@pytest.mark.parametrize(
    ("point", "total"), [("", 0 + 2 + 7 + 693), (", point: 0.9", 2 + 0 + 11 + 396), (", point: cost", 409.5)]
)
def test_the_point(project, point, total):
    config = BASE + THREE % point + "costs: {c: {type: linear, under: u, over: 1}}"
    assert project.values(config, WIDE, field="total") == pytest.approx({"M": total})


def test_the_cost_of_acting_on_each_level(project):
    results = project.results(
        BASE + THREE % ", point: cost" + "costs: {c: {type: linear, under: 7, over: 3, unit: EUR}}\nsummary: total",
        WIDE.replace("30,23", "60,23"),
    )
    assert [own["value"] for own in results["quantiles"]] == pytest.approx([7 * 46 + 9, 7 * 39 + 21, 7 * 34 + 39])
    # The 0.7 quantile is 11, 19, 14 and 24.5.
    assert results["implied_quantiles"] == [{"model": "M", "level": 0.7, "value": pytest.approx(7 * 36.5 + 30)}]
    assert "acting on M's 0.9 quantile would have cost 277.0 EUR, against 285.5 at the 0.7" in " ".join(
        results["verdict"]
    )


def test_quantiles_that_cross_are_scored_as_given_and_counted(project):
    results = project.results(BASE + THREE % "" + "metrics: pinball", "y,M,lo,hi\n0,1,2,3\n0,1,1,1\n")
    assert results["data"]["crossed_quantiles"] == {"M": 1}
    assert results["scores"][0]["total"] == pytest.approx((1.8 + 0.5 + 0.3 + 0.9 + 0.5 + 0.1) / 3)


def test_quantiles_on_the_log_scale_are_put_back(project):
    logs = pd.DataFrame({"y": [3.0, 7, 11], "M": np.log(7), "lo": np.log(3), "hi": np.log(10)})
    config = BASE + THREE % ", holds: log" + "metrics: [mae, coverage(80%)]"
    results = project.results(config, logs.to_csv(index=False))
    assert [score["value"] for score in results["scores"]] == pytest.approx([8 / 3, 200 / 3])


def test_the_end_of_an_interval_is_included_as_it_was_typed(project):
    ends = {name: pa.array([0.1, 0.7], pa.float32()) for name in ("lo", "M", "hi")}
    pq.write_table(pa.table({"y": [0.1, 0.7], **ends}), project.folder / "d.parquet")
    config = BASE.replace("csv", "parquet") + THREE % "" + "metrics: [mae, coverage(80%)]"
    assert project.values(config, measure="coverage(80%)") == {"M": 100}


def test_a_missing_quantile_drops_the_row_for_every_model(project):
    wide, long = forecasts(4)
    models = laid_out(project, "long", wide, long[~((long.k == 5) & (long.level == 0.25) & (long.model == "B"))])
    config = {"data": {"source": "d.csv", "actual": "y", "key": "k"}, "models": models, "metrics": "wis"}
    assert 'model "B" must not be missing' in project.refusal(DataError, json.dumps(config))
    config["data"]["missing"] = "drop"
    assert project.results(json.dumps(config))["data"]["lacking_models"] == {"B": 1}


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (THREE % "" + "metrics: [mae, coverage(90%)]", "0.05 and 0.95"),
        (THREE % "" + "metrics: [mae, coverage(80%)]\nrank_by: coverage(80%)", "never ranked"),
        (THREE % ", point: 0.7", "no 0.7 quantile"),
        (THREE % ", point: cost", "not a linear cost"),
        (THREE % ", point: cost" + "costs: {c: {type: linear, under: 2 * y, over: 1}}", "depend on the actual"),
        ("models: {name: M, quantiles: {0.1: lo, 0.9: hi}}", "needs a `point`"),
        ("models: {name: M, quantiles: {10: lo}}", "between 0 and 1"),
        ("models: {name: M, quantiles: {0.1: lo, 0.10: hi}}", "a level twice"),
        ("models: [u, {column: M, quantiles: {0.1: lo}}]\nmetrics: wis", 'model "u" has none'),
        (
            "models: [{column: u, quantiles: {0.9: hi}}, {column: M, quantiles: {0.1: lo}}]\nmetrics: wis",
            "the same levels",
        ),
    ],
)
def test_configs_that_are_refused(project, rest, words):
    assert words in project.refusal(ConfigError, BASE + rest, WIDE)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1,1,50,2", "between 0 and 1"),
        ("1,1,0.5,2\n1,1,0.50,3", "M at 0.5 is on line 2 and on line 3"),
        ("1,1,0.5,2\n1,1,,3", '"q" must not be missing'),
        ("1,1,0.5,2\n1,1,0.9,inf", "0.9 quantile"),
    ],
)
def test_long_rows_that_are_refused(project, rows, words):
    config = "data: {source: d.csv, actual: y, key: k}\nmodels: {name: M, column: p, quantile_from: q}"
    assert words in project.refusal(DataError, config, f"k,y,q,p\n{rows}\n")


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_quantiles_verify_from_the_inputs_and_from_the_ledger(project, layout):
    config = {
        "data": {"source": "d.csv", "actual": "y", "key": "k", "where": "k > 3"},
        "models": [model | {"point": "cost"} for model in laid_out(project, layout, *forecasts(5))],
        "costs": {"c": {"type": "linear", "under": "1 + w", "over": 1}},
        "metrics": ["wis", "coverage(50%)"],
        "outputs": ["html", "ledger"],
    }
    folder = project.publish(json.dumps(config))
    for _ in ("from the inputs", "from the ledger"):
        found = verify(folder)
        assert not found.differences and not found.unchecked
        (project.folder / "d.csv").unlink(missing_ok=True)
