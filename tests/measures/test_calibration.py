"""Calibration, double lift, the error histogram and decisions, all from every row."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from model_diagnostics.calibration import compute_bias
from sklearn import metrics as sk

from costeval.analysis.intervals.ratios import mean_intervals
from costeval.errors import DataError
from costeval.pipeline.verify import verify
from tests.measures.scoring_helpers import outcome, results, value

RANDOM = np.random.default_rng(8)
ROWS = 4000
MEAN = RANDOM.lognormal(0, 0.6, ROWS)
FRAME = pd.DataFrame(
    {
        "y": RANDOM.poisson(MEAN).astype(float),
        "A": MEAN,
        "B": MEAN * RANDOM.lognormal(0, 0.3, ROWS),
        "w": RANDOM.uniform(0.2, 1, ROWS),
        "age": RANDOM.integers(18, 80, ROWS),
        "customer": RANDOM.integers(0, 300, ROWS),
        "month": RANDOM.integers(0, 36, ROWS),
    }
)
CONFIG = {"models": ["A", "B"], "baseline": "B", "metrics": ["mse", "actual_to_expected"]}


def rows_of(band, figure):
    start, end = -np.inf if band["from"] is None else band["from"], np.inf if band["to"] is None else band["to"]
    return FRAME[figure.between(start, end, "left")]


@pytest.mark.filterwarnings("ignore:the string cache")
def test_bands_agree_with_model_diagnostics():
    bands = [band for band in results(FRAME, **CONFIG)["calibration"] if band["model"] == "A"]
    codes = np.searchsorted([band["from"] for band in bands[1:]], FRAME.A, side="right")
    peer = compute_bias(FRAME.y, FRAME.A, feature=codes.astype(str), weights=FRAME.w.to_numpy(), n_bins=20)
    assert [band["predicted"] - band["actual"] for band in bands] == pytest.approx(peer["bias_mean"].to_list())
    assert [band["weight"] for band in bands] == pytest.approx(peer["bias_weights"].to_list())
    assert [band["rows"] for band in bands] == peer["bias_count"].to_list()
    assert [band["weight"] for band in bands] == pytest.approx([FRAME.w.sum() / 10] * 10, rel=0.01)
    assert {band["low"] for band in bands} == {None}


def test_double_lift_is_by_the_ratio_to_the_baseline():
    bands = results(FRAME, **CONFIG)["double_lift"]
    assert [band["model"] for band in bands] == ["A"] * 10
    for band in bands:
        rows = rows_of(band, FRAME.A / FRAME.B)
        means = np.average(rows[["y", "A", "B"]], axis=0, weights=rows.w)
        assert [band["actual"], band["predicted"], band["baseline"]] == pytest.approx(means)


def test_a_multiple_of_the_baseline_is_one_band_and_zeros_are_kept():
    frame = pd.DataFrame({"y": 1.0, "A": 1.25 * 1.1 * MEAN[:50] / 1.1, "B": MEAN[:50]})
    assert [band["rows"] for band in results(frame, **CONFIG)["double_lift"]] == [50]
    frame = pd.DataFrame({"y": 1.0, "A": [0, 1, 2, 3], "B": [0, 0, 1, 1]})
    assert [(band["from"], band["rows"]) for band in results(frame, **CONFIG)["double_lift"]] == [
        (None, 1),
        (2, 1),
        (3, 2),
    ]


@pytest.mark.parametrize("view", [{"independent": True}, {"cluster": "customer"}, {"time": "month"}])
def test_intervals_follow_the_view_of_the_rows(view):
    found = results(FRAME, {"part_cells": 3000}, **CONFIG, **view, segments=[{"column": "age", "edges": [40]}])

    def interval(rows, values, weight):
        """Work it out from all the rows at once, with no weight on those outside the band."""
        inside = FRAME.index.isin(rows.index)
        units = {
            "clusters": FRAME.customer if "cluster" in view else None,
            "periods": FRAME.month if "time" in view else None,
        }
        ends = mean_intervals(values.to_numpy(), weight.to_numpy() * inside, 0.95, **units)
        return np.r_[ends.low, ends.high]

    band = found["calibration"][3]
    expected = band["predicted"] + interval(rows_of(band, FRAME.A), FRAME.y - FRAME.A, FRAME.w)
    assert [band["low"], band["high"]] == pytest.approx(expected, rel=1e-6)
    young, rows = found["segments"][1], FRAME[FRAME.age < 40]
    low, high = interval(rows, FRAME.y / FRAME.B, FRAME.w * FRAME.B)
    totals = {"actual": rows.w @ rows.y, "expected": rows.w @ rows.B, "low": low, "high": high}
    assert young["actual_to_expected"] == pytest.approx(totals, rel=1e-6)


def test_a_level_without_events_has_no_interval():
    frame = FRAME.assign(y=FRAME.y.where(FRAME.age > 20, 0))
    found = results(frame, **CONFIG, independent=True, segments=[{"column": "age", "edges": [21]}])
    assert [level["actual_to_expected"]["high"] is None for level in found["segments"]] == [True, True, False, False]


@pytest.mark.parametrize("error", ["actual - predicted", "predicted - actual"])
def test_the_report_s_charts_come_from_every_row_and_change_no_result(error):
    drawn = outcome(FRAME, {"excerpts": True, "part_cells": 3000}, models=["A", "B"], error=error)
    assert drawn.results == results(FRAME, {"part_cells": 3000}, models=["A", "B"], error=error)
    for band in drawn.distributions["calibration"]:
        rows = rows_of(band, FRAME[band["model"]])
        assert (band["rows"], band["actual"]) == (len(rows), pytest.approx(np.average(rows.y, weights=rows.w)))
        assert band["weight"] == pytest.approx(FRAME.w.sum() / 10, rel=0.03)
    histogram, errors = drawn.distributions["errors"], (FRAME.y - FRAME.B) * (1 if error[0] == "a" else -1)
    shares = np.histogram(errors, [-np.inf, *histogram["edges"], np.inf], weights=FRAME.w / FRAME.w.sum())[0]
    assert [histogram["below"]["B"], *histogram["shares"]["B"], histogram["above"]["B"]] == pytest.approx(shares)
    assert max(shares[0], shares[-1]) <= 0.01


def test_exact_predictions_fall_in_one_bin():
    drawn = outcome(pd.DataFrame({"y": [1, 2], "A": [1, 2]}), {"excerpts": True})
    assert (drawn.distributions["errors"]["edges"], drawn.distributions["errors"]["shares"]) == ([0, 1], {"A": [1]})


LOANS = FRAME.assign(y=(FRAME.y > 1).astype(float), A=(FRAME.A / (2 + FRAME.A)).round(2))


def test_a_decision_s_counts_agree_with_scikit_learn():
    found = results(LOANS, {"part_cells": 3000}, costs={"c": {"type": "decision", "under": "age", "over": 20}})
    flagged = LOANS.A * (LOANS.age + 20) >= 20 - 1e-9
    for field, weight in (("rows", None), ("weight", LOANS.w)):
        counts = sk.confusion_matrix(LOANS.y, flagged, sample_weight=weight).ravel()
        expected = dict(zip(("cleared", "false_alarms", "missed", "caught"), counts, strict=True))
        assert found["decisions"][0][field] == pytest.approx(expected)


@pytest.mark.parametrize("summary", ["mean", "total"])
def test_the_curve_gives_the_cost_of_each_cutoff(summary):
    rule, cutoffs = {"type": "decision", "under": "age", "over": 20, "cap": 60}, [0, 0.07, 0.29, 0.57, 1]
    found = results(LOANS, costs={f"at {at}": rule | {"cutoff": at} for at in cutoffs}, summary=summary)
    curve = found["cutoff_curves"][0]
    on_curve = [curve["values"]["A"][curve["cutoffs"].index(at)] for at in cutoffs]
    assert on_curve == pytest.approx([value(found, f"at {at}") for at in cutoffs])
    assert [curve["flag_all"], curve["flag_none"]] == pytest.approx([on_curve[0], on_curve[-1]])


@pytest.mark.parametrize("kind", [np.float32, float])
def test_a_prediction_on_the_cutoff_as_typed_is_flagged(kind):
    frame = pd.DataFrame({"y": [1, 0], "A": np.array([0.7, 0.7], kind)})
    rule = {"type": "decision", "under": 0.3, "over": 0.7}
    found = results(frame, costs={"own": rule, "stated": rule | {"cutoff": 0.7}})
    assert [counts["rows"] for counts in found["decisions"]] == [
        {"caught": 1, "missed": 0, "false_alarms": 1, "cleared": 0}
    ] * 2


@pytest.mark.parametrize(("y", "predicted", "words"), [(0.5, 0.5, "must be 0 or 1"), (1, 20, "must be from 0 to 1")])
def test_a_decision_needs_events_and_probabilities(y, predicted, words):
    frame = pd.DataFrame({"y": [0, y, 1], "A": [0, predicted, 1]})
    with pytest.raises(DataError, match=words):
        results(frame, costs={"c": {"type": "decision", "under": 3, "over": 1}})


EVERYTHING = """
baseline: B
metrics: [mse, actual_to_expected, gini, mdae, r2, within(10%)]
segments: [{column: age, bands: 3}, [{column: age, edges: [40], name: old}, area]]
independent: true
outputs: [html, ledger]
"""


def figures(found):
    bands = [
        [band[field] for field in ("weight", "actual", "high")] for band in found["calibration"] + found["double_lift"]
    ]
    return np.concatenate([np.ravel(bands), [x for level in found["segments"] for x in level["values"].values()]])


def test_the_long_layout_sums_and_the_ledger_give_the_same(project):
    wide = FRAME[:300].assign(id=range(300), area=lambda frame: frame.customer % 2)
    long = wide.melt(["id", "y", "age", "area"], ["A", "B"], "model")
    halves = pd.concat([wide.assign(y=wide.y / 2, A=wide.A / 2, B=wide.B / 2)] * 2)
    cases = [
        (wide, "data: {source: d.csv, actual: y}\nmodels: [A, B]"),
        (long, "data: {source: d.csv, actual: y, key: id}\nmodels: {names_from: model, column: value}"),
        (halves, "data: {source: d.csv, actual: y, sum_by: id}\nmodels: [A, B]"),
    ]
    found = [figures(project.results(config + EVERYTHING, frame.to_csv(index=False))) for frame, config in cases]
    assert found[1:] == [pytest.approx(found[0])] * 2
    folder = project.publish(cases[2][1] + EVERYTHING)
    (project.folder / "d.csv").unlink()
    assert verify(folder).differences == []


ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("text", re.findall(r"(?ms)^```yaml\n(.*?)^```", (ROOT / "docs/pricing.md").read_text("utf-8")))
def test_the_manual_s_fragments_run(text):
    frame = LOANS.assign(GLM=LOANS.A, A=LOANS.A + 0.01, region="City", vehicle="Van", mileage=MEAN, amount=5000)
    assert results(frame, models=["A", "GLM"], **yaml.safe_load(text))["rows"]["scored"] == ROWS


def test_adjust_moves_a_cutoff_that_is_too_high():
    rule = {"type": "decision", "under": 9, "over": 1}
    costs = {"stated": rule | {"cutoff": 0.6}, "implied": rule}
    found = results(LOANS, models=["A", {"name": "Moved", "adjust": "A"}], costs=costs, independent=True, improve=False)
    assert value(found, "stated", "Moved") < 1.05 * value(found, "implied") < 0.5 * value(found, "stated")
