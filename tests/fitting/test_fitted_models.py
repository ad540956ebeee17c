import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog, minimize_scalar
from sklearn.linear_model import QuantileRegressor

from costeval import ConfigError, DataError
from costeval.analysis.outcome import results_json
from costeval.fitting import sample
from costeval.pipeline.verify import verify

TUNED = {"name": "Tuned", "adjust": "A"}
MIX = {"name": "Mix", "blend": ["A", "B"]}
LOCAL = {"name": "Local", "route": ["A", "B"], "by": "g"}
TIERS = {"under": [{"above": 3, "rate": 2}, {"above": 10, "rate": 6}], "over": [{"above": 0, "rate": 1}]}


def cost_of_formula(run, frame, models, **settings):
    """Fits the last model, and returns what its formula costs when it is pasted back as a value."""
    formula = run.fitted(frame, models, independent=True, **settings)["formula"]
    return run.values(frame, ["A", "B", {"name": "Pasted", "value": formula}], **settings)["Pasted"]


@pytest.mark.parametrize(("under", "rows", "offset"), [(4, 500, 0), (1, 80, 30), (19, 3100, -50), (0.1, 500, -100)])
def test_an_adjustment_is_as_cheap_as_quantile_regression(run, sales, under, rows, offset):
    frame = sales(rows, seed=rows).assign(y=lambda rows: rows.y + offset)
    regression = QuantileRegressor(quantile=under / (under + 1), alpha=0, solver="highs-ipm")
    gap = frame.y - regression.fit(frame[["A"]], frame.y, frame.w).predict(frame[["A"]])
    best = np.average(np.maximum(under * gap, -gap), weights=frame.w)
    settings = {"cost": {"type": "linear", "under": under, "over": 1}, "data": {"weight": "w"}}
    assert cost_of_formula(run, frame, ["A", "B", TUNED], **settings) == pytest.approx(best, rel=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_counts_that_are_mostly_zero_are_not_left_at_zero(run, seed):
    random = np.random.default_rng(seed)
    level = random.lognormal(-1, 1, 1000)
    frame = pd.DataFrame({"y": random.poisson(level), "A": level, "B": level})
    gap = frame.y - QuantileRegressor(quantile=0.2, alpha=0).fit(frame[["A"]], frame.y).predict(frame[["A"]])
    cost = cost_of_formula(run, frame, ["A", "B", TUNED], cost={"type": "linear", "under": 1, "over": 4})
    assert cost <= 1.005 * np.maximum(gap, -4 * gap).mean()


@pytest.mark.parametrize("seed", range(3))
def test_a_blend_is_as_cheap_as_the_linear_programme_with_rates_by_row(run, sales, seed):
    frame = sales(400, seed)
    # The dual of: least Σ w × shortfall + excess, over two weights of 0 or more and a free shift.
    dual = linprog(-frame.y, frame[["A", "B"]].T, [0, 0], [np.ones(400)], [0], bounds=np.c_[-np.ones(400), 3 * frame.w])
    cost = {"type": "linear", "under": "3 * w", "over": 1}
    assert cost_of_formula(run, frame, ["A", "B", MIX], cost=cost) == pytest.approx(-dual.fun / 400, rel=0.005)


@pytest.mark.parametrize(
    "settings",
    [
        {"cost": {"type": "threshold", "threshold": "10%", "under": 100, "over": 20}},
        {"cost": {"type": "tiered", "mode": "whole", **TIERS}},
        {"cost": {"type": "linear", "under": 4, "over": 1, "scale": "log"}},
        {"cost": {"type": "formula", "loss": "where(g == 'North', 9, 2) * shortfall + excess ** 1.5"}},
        {"metrics": ["poisson_deviance"]},
        {"metrics": ["mape"]},
        {"metrics": ["rmse"], "average": "series", "data": {"series": "g"}},
    ],
)
def test_any_measure_is_lowered_as_far_as_the_best_of_a_grid_of_scales(run, sales, settings):
    frame = sales(1500).assign(A=lambda rows: 0.7 * rows.A)
    grid = [{"name": f"x{step}", "value": f"{1.3 + step / 100} * A"} for step in range(35)]
    best = min(run.values(frame, ["A", *grid], **settings).values())
    assert cost_of_formula(run, frame, ["A", "B", TUNED], **settings) <= 1.02 * best


def test_probabilities_move_to_the_cut_off_that_pays_and_stay_probabilities(run):
    random = np.random.default_rng(3)
    chance = random.beta(1, 5, 4000)
    frame = pd.DataFrame({"y": (random.random(4000) < chance) * 1, "A": chance, "best": np.minimum(5 * chance, 1)})
    settings = {"cost": {"type": "decision", "under": 9, "over": 1, "cutoff": 0.5}, "independent": True}
    values = run.values(frame, ["A", "best", TUNED], **settings)
    assert values["Tuned"] == pytest.approx(values["best"], rel=0.04)
    assert run.predictions(frame, ["A", TUNED], **settings).Tuned.between(0, 1).all()


def test_predictions_stay_in_every_measures_domain_and_above_a_floor_of_zero(run):
    random = np.random.default_rng(4)
    level = random.uniform(0.1, 20, 500)
    frame = pd.DataFrame({"y": np.maximum(level - 8 + random.normal(0, 1, 500), 0), "A": level})
    assert run.predictions(frame, ["A", TUNED], independent=True).Tuned.min() == 0
    with_deviance = {"cost": {"type": "linear", "under": 1, "over": 1}, "metrics": ["poisson_deviance"]}
    assert 0 < run.predictions(frame, ["A", TUNED], independent=True, **with_deviance).Tuned.min() < 0.1
    assert run.predictions(frame.assign(y=level - 8), ["A", TUNED], independent=True).Tuned.min() < -7


def test_a_cost_that_falls_without_end_leaves_the_model_as_it_was(run, sales):
    cost = {"type": "linear", "under": 3, "over": -1, "allow_negative": True}
    values = run.values(sales(), ["A", TUNED, TUNED | {"name": "Levels", "by": "g"}], cost=cost, time="t")
    assert values["A"] == values["Tuned"] == values["Levels"]


def test_a_formula_for_sums_holds_row_by_row(run, sales):
    frame = sales(900).assign(y=lambda rows: rows.y + 10)
    totals = frame.groupby("t")[["y", "A"]].sum()

    def cost(scale):
        gap = totals.y - scale * totals.A
        return np.maximum(4 * gap, -gap).mean()

    best = minimize_scalar(cost, bounds=(0.5, 2)).fun
    assert cost_of_formula(run, frame, ["A", "B", TUNED], data={"sum_by": "t"}) == pytest.approx(best, rel=0.005)


def test_levels_get_their_own_fit_and_a_small_one_leans_on_the_overall(run, sales):
    frame = sales(1500)
    frame.loc[:2, "g"], frame.loc[3:40, "g"] = "Tiny", None
    frame["y"] = frame.A * frame.g.map({"North": 1.3, "South": 0.8, "Tiny": 3}).fillna(1) + frame.w - 1
    models = ["A", "B", TUNED | {"by": "g"}]
    fitted = run.fitted(frame, models, independent=True)
    assert [(level["level"], level["rows"]) for level in fitted["levels"]][2::2] == [("Tiny", 3), (None, 38)]
    pasted = run.predictions(frame, ["A", {"name": "Pasted", "value": fitted["formula"]}])
    ratios = (pasted.Pasted / pasted.A).groupby(frame.g).mean()
    assert ratios[["North", "South", "West"]].tolist() == pytest.approx([1.3, 0.8, 1], abs=0.02)
    assert ratios["Tiny"] < 1.5


def test_a_route_takes_each_levels_cheapest_and_names_no_small_level_under_privacy(run, sales):
    frame = sales(300)
    frame.loc[:14, "g"] = 'The "few"'
    frame["B"] = np.where(frame.g.isin(["South", 'The "few"']), frame.y, 0)
    assert (
        run.fitted(frame, ["A", "B", LOCAL], cluster="c")["formula"] == """where(g in ["South", 'The "few"'], B, A)"""
    )
    private = run.results(frame, ["A", "B", LOCAL], cluster="c", segments="g", privacy={"min_rows": 20})
    assert private["fitted"][0]["formula"] == 'where(g == "South", B, A)'
    assert "few" not in str([private["fitted"], private["improvements"]])


@pytest.mark.parametrize(
    ("segment", "by"),
    [
        ({"column": "w", "edges": [0.5, 1.5], "name": "size"}, "size"),
        ({"column": "w", "bands": 3}, "w"),
        ({"column": "day", "edges": ["2026-02-01"]}, "day"),
        (["g", {"column": "t", "edges": [50]}], "g × t"),
    ],
)
def test_a_formula_tests_bands_and_crossings_as_their_segment_does(run, sales, segment, by):
    frame = sales(900).assign(day=lambda rows: pd.Timestamp("2026-01-01") + pd.to_timedelta(rows.t, "D"))
    frame["w"] = frame.w.round(1).mask(frame.c == 0)
    frame["B"] = frame.y + np.where((frame.t >= 50) & (frame.g != "West") | (frame.w >= 1.2), 1, 30)
    frame["A"] = frame.y + 15
    results = run.results(frame, ["A", "B", LOCAL | {"by": by}], segments=[segment], independent=True, improve=False)
    models = ["A", "B", {"name": "Pasted", "value": results["fitted"][0]["formula"]}]
    costs = pd.DataFrame(run.results(frame, models, segments=[segment])["segments"]).pivot(
        index="level", columns="model", values="total"
    )
    assert set(costs[["A", "B"]].idxmin(axis=1)) == {"A", "B"}
    assert costs.Pasted.tolist() == pytest.approx(costs[["A", "B"]].min(axis=1).tolist())


def test_levels_that_one_value_cannot_hold_are_said_to_be_missing_from_it(run, sales):
    frame = sales(3000).assign(y=lambda rows: rows.A * (1 + rows.t / 100))
    fitted = run.fitted(frame, ["A", TUNED | {"by": "t"}], independent=True)
    assert (fitted["formula_has_levels"], fitted["formula"]) == (False, fitted["otherwise"])
    assert [level["level"] for level in fitted["levels"]] == [str(level) for level in range(100)]


def test_a_chains_formula_is_written_in_the_models_that_it_starts_from(run, sales):
    frame = sales(200).assign(y=lambda rows: 3 * rows.A + rows.B)
    chain = [
        {"name": "Mix of two", "blend": ["A", "B"]},
        {"name": "Half", "value": "`Mix of two` / 2"},
        {"name": "Back", "adjust": "Half"},
    ]
    assert cost_of_formula(run, frame, ["A", "B", *chain]) < 1e-6


@pytest.mark.parametrize("bad", [np.inf, -1])
def test_a_broken_row_is_blamed_on_the_model_that_holds_it(run, sales, bad):
    frame = sales(100)
    frame.loc[frame.t.isin([0, 50]), "A"] = bad
    models = [{"name": "Sum", "value": "Tuned + A"}, TUNED, "A"]
    with pytest.raises(DataError, match=r'column "A" must .* \(2 of 100 rows\)'):
        run.results(frame, models, metrics=["gamma_deviance"], time="t")


def test_an_undefined_value_of_a_fit_is_blamed_and_not_the_fit_that_follows(run, sales):
    models = [{"name": "Last", "adjust": "Root"}, {"name": "Root", "value": "sqrt(Tuned - 100)"}, TUNED, "A"]
    with pytest.raises(DataError, match='model "Root"'):
        run.results(sales(100), models, independent=True)


def test_what_cannot_be_fitted_is_refused_by_name(run, sales):
    with pytest.raises(ConfigError, match=r"improve.*Add `time"):
        run.results(sales(), ["A"], improve=True)
    quantiles = {"name": "A", "column": "A", "quantiles": {"0.5": "A"}}
    with pytest.raises(ConfigError, match="cannot be fitted to pinball"):
        run.results(sales(), [quantiles, TUNED], metrics=["pinball"], time="t")


def test_a_sample_does_not_depend_on_the_parts_or_the_workers(run, sales, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 300)
    frame, models = sales(4000), ["A", "B", MIX]
    whole, cut, shared = (
        run.results(frame, models, cluster="c", options=options)
        for options in ({}, {"part_cells": 500, "workers": 1}, {"part_cells": 500, "workers": 4})
    )
    assert results_json(cut) == results_json(shared)
    assert whole["fitted"] == cut["fitted"]
    assert "a fixed sample: 300 of the 4,000 rows" in whole["fitted"][0]["tested"]
    assert (whole["improvement_search"]["rows"], whole["improvement_search"]["sampled"]) == (300, True)


@pytest.mark.parametrize("relation", ["time: t", "cluster: g2", "independent: true"])
def test_a_run_with_fits_is_verified_from_its_ledger_alone(project, sales, relation):
    config = f"""
        data: {{source: d.csv, actual: y, weight: w, key: id, where: c != 4}}
        models: [A, B, {{name: Local, route: [A, B], by: g}}, {{name: Up, value: Local + w}}, {{name: T, adjust: Up}}]
        costs: {{c: {{type: linear, under: 3 * w, over: 1}}}}
        segments: g
        outputs: [ledger]
        {relation}
    """
    frame = sales(200).assign(g2=lambda rows: "shop " + rows.c.astype(str))
    folder = project.publish(config, frame.to_csv(index_label="id"))
    (project.folder / "d.csv").unlink()
    found = verify(folder)
    assert not found.differences
    assert any("ledger" in sentence for sentence in found.confirmed)
