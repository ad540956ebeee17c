"""`init` finds the actual, the models and a metric that suits them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import costeval

EXAMPLES = Path(__file__).parents[2] / "configs" / "data"


def columns_of(config):
    return {model if isinstance(model, str) else model["column"] for model in config["models"]}


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize(
    ("name", "actual", "models"),
    [
        ("hospital", "days", {"raw_fit", "log_fit"}),
        ("demand", "demand", {"last_week", "mean_model", "quantile_model"}),
        ("power", "output", {"persistence", "linear", "boosted", "cautious"}),
    ],
)
def test_the_examples_are_read_aright_with_or_without_their_names(init, name, actual, models, has_names):
    table = pd.read_csv(EXAMPLES / f"{name}.csv").iloc[:, ::-1]
    names = {column: column if has_names else f"x{index}x" for index, column in enumerate(table)}
    starter = init(table.rename(columns=names))
    assert (starter.data["actual"], columns_of(starter.config)) == (names[actual], {names[model] for model in models})
    assert "polic" not in starter.text


def test_the_actual_is_the_column_that_the_others_follow_least(init, random):
    level = random.gamma(4, 25, 1000)
    spreads = {"u": 0.1, "v": 0.3, "x": 0.12, "z": 0.08}
    table = pd.DataFrame({name: level * random.lognormal(0, spread, 1000) for name, spread in spreads.items()})
    starter = init(table.assign(flat_one=100.0, other=random.uniform(0, 5, 1000)).rename(columns={"flat_one": "c"}))
    assert (starter.data["actual"], starter.config["models"]) == ("v", ["u", "x", "z", "c"])


def test_the_actual_is_left_open_where_the_evidence_does_not_settle_it(init, random):
    level = random.gamma(4, 25, 500)
    starter = init(pd.DataFrame({name: level + random.normal(0, 10, 500) for name in "abc"}))
    assert starter.data["actual"] is None and "[a, b, c]" in starter.text
    assert starter.config["models"] is None and "  # - a\n  # - b\n  # - c\n" in starter.text
    with pytest.raises(costeval.ConfigError, match="actual"):
        starter.run()


@pytest.fixture
def policies(random):
    exposure, frequency = random.uniform(0.05, 1, 3000), random.gamma(4, 0.05, 3000)
    table = pd.DataFrame({"policy": range(3000), "exposure": exposure, "claims": random.poisson(frequency * exposure)})
    table["pred_glm"], table["pred_cheap"] = frequency, 0.7 * frequency
    table.loc[0, ["exposure", "claims"]] = 0
    return table


def test_counts_are_scored_as_rates_by_poisson_deviance(init, policies):
    starter, rows = init(policies), policies[1:]
    results = starter.run()
    expected = metrics.mean_poisson_deviance(rows.claims / rows.exposure, rows.pred_glm, sample_weight=rows.exposure)
    assert (results["scores"][0]["model"], results["doubts"]) == ("pred_glm", [])
    assert results["scores"][0]["value"] == pytest.approx(expected)
    assert "policy-year" in starter.text


def test_predicted_counts_are_not_weighted_by_the_exposure_again(init, policies):
    policies[["pred_glm", "pred_cheap"]] = policies[["pred_glm", "pred_cheap"]].mul(policies.exposure, axis=0)
    starter = init(policies[1:])
    assert (starter.data["actual"], starter.data.get("weight")) == ("claims", None)


def test_pure_premiums_are_ranked_by_tweedie_deviance(init, policies, random):
    policies["paid"] = random.gamma(2 * policies.pop("claims"), 500).round()
    policies[["pred_glm", "pred_cheap"]] *= 1000
    results = init(policies).run()
    assert (results["rank_by"], results["doubts"]) == ("tweedie_deviance(1.5)", [])


@pytest.mark.parametrize(("rival", "metric"), [(np.sqrt, "log_loss"), (np.round, "mse")])
def test_probabilities_are_ranked_by_a_proper_score(init, random, rival, metric):
    risk = random.beta(1, 4, 2000)
    table = pd.DataFrame({"exposure": random.integers(500, 3000, 2000), "default": 1 * (random.random(2000) < risk)})
    starter = init(table.assign(pd_a=risk, pd_b=rival(risk)))
    results = starter.run()
    assert (results["rank_by"], results["scores"][0]["model"], results["doubts"]) == (metric, "pd_a", [])
    assert "weight" not in starter.data and "#     type: decision" in starter.text


@pytest.mark.parametrize("logarithm", [np.log, np.log1p, np.log10])
def test_logarithms_are_turned_back(init, random, logarithm):
    worth = random.lognormal(12, 0.5, 500)
    table = pd.DataFrame({"price": (worth * random.lognormal(0, 0.2, 500)).round(), "a": logarithm(worth)})
    results = init(table.assign(b=worth * random.lognormal(0, 0.2, 500))).run()
    assert results["scores"][0]["model"].startswith("a") and results["doubts"] == []
    assert results["scores"][0]["value"] == pytest.approx(metrics.root_mean_squared_log_error(table.price, worth), 1e-4)


def test_gaps_are_dropped_and_counted(init):
    results = init(pd.DataFrame({"actual": [10, 20, 30, 40], "A": [9, None, 33, 41], "B": [12, 19, 28, 45]})).run()
    assert results["rows"]["excluded"]["missing"] == 1


def test_awkward_names_stay_names(init, policies):
    names = {
        "claims": "claims: #1 'a'",
        "exposure": "Earned years",
        "pred_glm": 'pred "x", {y}',
        "pred_cheap": "not\u2028fit",
    }
    assert init(policies.rename(columns=names)).run()["models"][0] == names["pred_glm"]


@pytest.mark.parametrize(("actual", "other"), [("weight", None), ("units", "real_gdp")])
def test_a_misleading_name_gives_way_to_the_figures(init, random, actual, other):
    level = random.gamma(4, 25, 300)
    table = pd.DataFrame({actual: random.poisson(level), "pred_a": level, "pred_b": 1.1 * level})
    if other:
        table[other] = random.normal(2, 1, 300)
    assert init(table).data["actual"] == actual


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("words", [(False, True), ("No", "Yes")])
def test_outcomes_in_words_become_the_actual(init, random, tmp_path, words, ending):
    chance = random.beta(1, 4, 800)
    happened = random.random(800) < chance
    left = pd.Series([words[int(event)] for event in happened], dtype=object).mask(np.arange(800) == 0)
    table = pd.DataFrame({"left": left, "paperless": random.choice(words, 800), "p_a": chance, "p_b": chance**1.2})
    getattr(table, f"to_{ending}")(tmp_path / f"d.{ending}", index=False)
    starter = init(tmp_path / f"d.{ending}")
    assert (starter.config["models"], starter.config["segments"]) == (["p_a", "p_b"], ["paperless"])
    score = next(own for own in starter.run()["scores"] if (own["measure"], own["model"]) == ("log_loss", "p_a"))
    assert score["value"] == pytest.approx(-np.log(np.where(happened, chance, 1 - chance))[1:].mean())
