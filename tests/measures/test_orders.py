"""The metrics that need an order: exact while there are few distinct values, and within their bounds past that."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from costeval.scoring.orders import passes, search
from tests.measures.scoring_helpers import results, value

ROWS = 6000
METRICS = ["mae", "gini", "auc", "mdae"]
CROWDS = {
    "plain": lambda random: random.lognormal(0, 1, ROWS),
    "both signs and zeros": lambda random: random.normal(0, 1, ROWS) * (random.random(ROWS) < 0.7),
    "a crowd and outliers": lambda random: np.r_[1000 + 1e-9 * random.random(ROWS - 2), -1e6, 1e30],
    "crowds within crowds": lambda random: 5 + random.random(ROWS) * 10.0 ** random.integers(-12, 2, ROWS),
}


def sorted_gini(rows):
    ties = rows.assign(total=rows.w * rows.y).groupby("A")[["w", "total"]].sum()
    curve = np.vstack([[0, 0], ties.cumsum() / ties.sum()])
    return 1 - 2 * np.trapezoid(curve[:, 1], curve[:, 0])


def expected(rows):
    return {
        "gini": sorted_gini(rows),
        "auc": sk.roc_auc_score(rows.y, rows.A, sample_weight=rows.w),
        "mdae": sk.median_absolute_error(rows.y, rows.A, sample_weight=rows.w),
    }


def events(predicted, random):
    chance = pd.Series(predicted).rank(pct=True)
    return pd.DataFrame(
        {
            "y": (random.random(len(predicted)) < 0.5 * chance).astype(float),
            "A": predicted,
            "w": random.integers(0, 4, len(predicted)).astype(float),
            "g": random.choice(["p", "q", "r", None], len(predicted), p=[0.7, 0.2, 0.02, 0.08]),
        }
    )


@pytest.fixture
def few_cells(monkeypatch):
    """Bring the limits down, so that a few thousand rows take every path that millions do."""
    monkeypatch.setattr(search, "EXACT_VALUES", 1024)
    monkeypatch.setattr(search, "EXACT_VALUES_BY_SEGMENT", 2048)
    monkeypatch.setattr(passes, "MOST_CELLS_IN_A_PASS", 2048)


@pytest.mark.parametrize("crowd", CROWDS)
def test_past_the_limit_each_value_is_within_its_stated_bound_in_any_order(few_cells, crowd):
    random = np.random.default_rng(3)
    frame = events(CROWDS[crowd](random), random)
    found = results(frame, metrics=METRICS, segments="g")
    bounds = {(each["measure"], each["by"]): each["within"] for each in found["approximations"]}
    shown = [(None, frame, {name: value(found, name) for name in METRICS})]
    shown += [("g", frame[frame.g.fillna("(blank)") == s["level"]], s["values"]) for s in found["segments"]]
    for by, rows, values in shown:
        for name, true in expected(rows).items():
            bound = bounds.get((name, by), 0)
            assert bound <= (1e-3 if name == "mdae" else 1e-4)
            assert abs(values[name] - true) <= (bound + 1e-12) * (true if name == "mdae" else 1), (by, name)
    again = results(frame.sample(frac=1, random_state=1), {"part_cells": 6000}, metrics=METRICS, segments="g")
    assert [s["values"] for s in again["segments"]] == [
        pytest.approx(s["values"], rel=1e-11) for s in found["segments"]
    ]
    assert [s["value"] for s in again["scores"]] == pytest.approx([s["value"] for s in found["scores"]], rel=1e-11)


def test_gini_with_negative_actuals_in_some_parts(few_cells):
    random = np.random.default_rng(6)
    frame = events(CROWDS["crowds within crowds"](random), random)
    frame.loc[:500, "y"] -= 1
    found = results(frame, {"part_cells": 3000}, metrics=["mae", "gini"])
    assert value(found, "gini") == pytest.approx(sorted_gini(frame), abs=1e-4)


@pytest.mark.parametrize(("distinct", "is_exact"), [(1 << 17, True), (300_000, False)])
def test_the_real_limit(distinct, is_exact):
    random = np.random.default_rng(4)
    frame = events(np.resize(random.lognormal(-2, 0.5, distinct), 300_000), random).assign(w=1.0)
    found = results(frame, {"part_cells": 400_000}, metrics=["mae", "gini"])
    assert (found["approximations"] == []) == is_exact
    assert value(found, "gini") == pytest.approx(sorted_gini(frame), abs=1e-12 if is_exact else 1e-4)


@pytest.mark.parametrize("crowd", CROWDS)
def test_bands_have_equal_weight_and_the_same_edges_in_any_order(few_cells, crowd):
    random = np.random.default_rng(5)
    frame = events(CROWDS[crowd](random), random).assign(w=1.0)
    config = {"metrics": ["mae", "actual_to_expected"], "segments": [{"column": "A", "bands": 10}]}
    found = results(frame, **config)
    again = results(frame.sample(frac=1, random_state=2), {"part_cells": 5000, "workers": 3}, **config)
    for field in ("segments", "calibration"):
        bands = [(band["from"], band["to"], band["rows"]) for band in found[field]]
        assert bands == [(band["from"], band["to"], band["rows"]) for band in again[field]]
        for start, end, rows in bands:
            inside = frame.A.between(-np.inf if start is None else start, np.inf if end is None else end, "left")
            assert inside.sum() == rows
        if "zeros" not in crowd:
            assert [rows for *_, rows in bands] == pytest.approx([ROWS / 10] * 10, rel=0.05)


@pytest.mark.parametrize(
    ("misses", "weights", "median"),
    [
        ([1, 2, 4, 9], [0.1] * 4, 3),
        ([1, 2, 9], [1, 1, 1], 2),
        ([1, 2, 9], [1, 1, 5], 9),
        ([1, 2, 3, 9], [0.1, 0.2, 0, 0.3], 5.5),
    ],
)
def test_a_weighted_median_by_hand(misses, weights, median):
    frame = pd.DataFrame({"y": 50.0, "A": 50.0 + np.array(misses), "w": weights})
    found = results(frame, metrics=["mae", "mdae", "mdape"])
    assert (value(found, "mdae"), value(found, "mdape")) == pytest.approx((median, 2 * median))


def test_the_lorenz_curve_by_hand():
    frame = pd.DataFrame({"y": [0, 0, 1, 3], "A": [1, 2, 2, 3], "w": [2, 1, 1, 1]})
    found = results(frame, metrics=["mae", "gini"])
    [curve] = found["lorenz"]
    assert np.interp([0, 0.4, 0.6, 0.8, 1], curve["weight"], curve["actual"]) == pytest.approx([0, 0, 0.125, 0.25, 1])
    assert value(found, "gini") == pytest.approx(0.65)


def test_a_level_without_a_value_has_none():
    frame = pd.DataFrame(
        {"y": [0, 0, 1, 0, 1], "A": [0.1, 0.2, 0.4, 0.3, 0.5], "w": [1, 1, 1, 1, 0], "g": list("ppqqr")}
    )
    found = results(frame, metrics=["mae", "gini", "auc", "r2", "mdae"], segments="g")
    lacking = [[name for name, own in level["values"].items() if own is None] for level in found["segments"]]
    assert lacking == [["gini", "auc", "r2"], [], ["mae", "gini", "auc", "r2", "mdae"]]


def test_gini_by_many_small_levels_sorts_as_many_rows_in_a_pass_as_there_is_room_for(few_cells, monkeypatch):
    random, made, one_pass = np.random.default_rng(7), [], passes.Passes._one_pass
    monkeypatch.setattr(passes.Passes, "_one_pass", lambda *given: made.append(1) or one_pass(*given))
    frame = events(random.lognormal(-2, 0.5, 40_000), random).assign(w=1.0, g=np.arange(40_000) % 40)
    found = results(frame, metrics=["mae", "gini"], segments="g")
    assert found["segments"][0]["values"]["gini"] == pytest.approx(sorted_gini(frame[frame.g == 0]), abs=1e-4)
    assert len(made) <= 70  # the rows alone fill 40 passes of 1,024 for the whole, and 20 of 2,048 for the levels
