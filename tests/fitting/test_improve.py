import numpy as np
import pandas as pd
import pytest
import yaml

from benchmarks.fitting import CASES, advice_rate


def test_the_verdict_names_a_saving_that_was_worked_out_by_hand(run):
    # A is a fifth too low. The first of ten equal blocks saves nothing, and the rest save 4 × 20 on every row.
    frame = pd.DataFrame({"t": pd.date_range("2026-01-01", periods=200), "y": [75.0, 125] * 100})
    cost = {"type": "linear", "under": 4, "over": 1, "unit": "EUR"}
    results = run.results(frame.assign(A=0.8 * frame.y), ["A"], cost=cost, time="t", data={"weight_unit": "day"})
    [found] = results["improvements"]
    assert (found["formula"], found["config"]) == ("1.25 * A", "{name: A adjusted, adjust: A}")
    assert (found["saving"], found["share"], found["accumulated"][-1]) == pytest.approx((72, 0.9, 14_400))
    assert found["accumulated"][:10] == [0] * 10
    assert results["improvement_search"]["times"][-1] == "2026-07-19"
    assert results["verdict"][-1] == (
        "Raising A's predictions by 25% would have saved 72.0 EUR per day (90%), tested on days that the change was "
        "not fitted to."
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"independent": True, "summary": "total", "data": {"weight": "w"}},
        {"cluster": "c", "metrics": ["rmse"]},
        {"cluster": "c", "metrics": ["wape"]},
        {"independent": True, "metrics": ["rmse"], "average": "series", "data": {"series": "c"}},
    ],
)
def test_each_config_line_tracks_the_saving_that_was_reported(run, sales, settings):
    frame = sales().rename(columns={"B": "B: 2, new"})
    models = ["A", "B: 2, new"]
    results = run.results(frame, models, segments="g", baseline=models[1], improve=True, **settings)
    found = results["improvements"]
    assert sorted(own["kind"] for own in found) == ["adjust", "adjust", "adjust", "blend", "route"]
    assert [own["saving"] for own in found] == sorted((own["saving"] for own in found), reverse=True)
    tracked = [yaml.safe_load(own["config"]) for own in found]
    values = run.values(frame, [*models, *tracked], **settings)
    assert [own["saving"] for own in found] == pytest.approx([values["A"] - values[own["name"]] for own in tracked])


def test_the_interval_widens_with_the_number_of_changes_tried(run, sales):
    def width(**settings):
        found = run.results(sales(), ["A", "B"], independent=True, **settings)["improvements"]
        own = next(own for own in found if own["config"] == "{name: A adjusted, adjust: A}")
        return own["high"] - own["low"]

    assert width(segments=["g", "c"]) / width() == pytest.approx(2.64 / 2.24, rel=0.03)  # z for 6 tries, and for 2


def test_the_verdict_takes_the_simplest_change_that_is_about_as_good(run, sales):
    results = run.results(sales(3000), ["A", "B"], independent=True)
    assert results["improvements"][0]["kind"] == "blend"
    assert results["improvements"][results["improvement_search"]["chosen"]]["kind"] == "adjust"


def test_among_many_models_each_fold_blends_the_cheapest(run, sales):
    frame, random = sales(300), np.random.default_rng(5)
    many = {f"m{number}": frame.y + random.normal(0, 5 if number >= 8 else 500, 300) for number in range(20)}
    best = run.results(frame.assign(**many), list(many), independent=True)["improvements"][0]
    assert yaml.safe_load(best["config"])["blend"] == list(many)[8:]
    assert best["share"] > 0.6


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"independent": True, "improve": False},
        {"independent": True, "metrics": ["mae"]},
        {"independent": True, "options": {"format": 1}},
        {"cluster": "g"},
    ],
)
def test_it_is_off_without_a_cost_and_intervals_or_when_turned_off(run, sales, settings):
    assert not {"improvements", "improvement_search"} & run.results(sales(100), ["A", "B"], **settings).keys()


def test_what_is_skipped_is_said(run, sales):
    def skipped(frame, models, **settings):
        record = run.results(frame, models, **{"independent": True} | settings)["improvement_search"]
        return [f"{own['what']}: {own['why']}" for own in record["skipped"]]

    frame = sales(300)
    assert skipped(frame.assign(one=1), ["A", {"name": "T", "adjust": "A"}], segments=["one", "t"]) == [
        "Adjusting T: it is fitted already, or uses a model that is",
        "Adjusting and routing by one: it has only one level",
        "Adjusting and routing by t: none of its levels has more than 10 rows",
    ]
    assert skipped(frame, ["A", "B"], segments=[{"column": "y", "bands": 4}]) == [
        "Adjusting and routing by y: its levels are made from the actual, which is not known beforehand"
    ]
    assert skipped(frame.assign(A=frame.y), ["A"]) == ["Every change: A costs nothing"]
    assert skipped(frame.assign(t=1), ["A"], independent=False, time="t", improve=True) == [
        "Every change: no row has earlier or other rows to learn from"
    ]


@pytest.mark.parametrize("size", [1e-150, 1e150])
def test_extreme_numbers_neither_fail_the_run_nor_hide_the_saving(run, sales, size):
    frame = sales(300)
    frame[["y", "A", "B"]] *= size
    found = run.results(frame, ["A", "B"], independent=True, segments="g", improve=True)["improvements"]
    assert found[0]["share"] > 0.15


@pytest.mark.parametrize("name", [name for name in CASES if "40" in name])
def test_noise_gives_no_advice_and_a_real_saving_is_found(name):
    rate = advice_rate(CASES[name], repeats=20)
    assert rate <= 0.05 if name.startswith("nothing") else rate >= 0.8


def test_under_one_cut_off_the_advice_is_another_cut_off(run):
    random = np.random.default_rng(3)
    risk = random.beta(1, 6, 4000).round(2)
    frame = pd.DataFrame({"y": (random.random(4000) < risk).astype(int), "A": risk})
    cost = {"type": "decision", "under": 9, "over": 1, "cutoff": 0.4}
    [found] = run.results(frame, ["A"], cost=cost, independent=True)["improvements"]
    start, _, cutoff = found["words"].removesuffix(" in place of 0.4").rpartition(" ")
    assert start == "Using A with a cut-off of" and 0.05 < float(cutoff) < 0.15
    by_formula = run.values(frame, [{"name": "A2", "value": found["formula"]}, "A"], cost=cost)["A2"]
    assert run.values(frame, ["A"], cost=cost | {"cutoff": float(cutoff)})["A"] == pytest.approx(by_formula)


def test_a_blend_of_one_model_is_called_that_model(run, sales):
    frame = sales()
    results = run.results(frame.assign(B=0.8 * frame.y), ["A", "B"], independent=True)
    assert results["improvements"][0]["words"] == "Using B alone and raising its predictions by 25%"
