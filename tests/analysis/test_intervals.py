"""Intervals and the confidence set, against SciPy, the arch package and slow direct formulas."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import MCS
from scipy import optimize, stats

from costeval.analysis.intervals.ratios import mean_intervals
from costeval.config.load import load
from costeval.pipeline.stages import Options, run_stages
from costeval.scoring.accumulators.moments import Moments

RANDOM = np.random.default_rng(5)
FRAME = pd.DataFrame({name: RANDOM.gamma(4, 2, 300) for name in "AB"}).assign(
    y=0.0, w=RANDOM.lognormal(0, 0.5, 300), c=RANDOM.integers(0, 25, 300), t=RANDOM.integers(0, 60, 300)
)
SKEWED = FRAME.assign(A=RANDOM.lognormal(1, 2, 300))
VIEWS = [{"independent": True}, {"cluster": "c"}, {"time": "t"}, {"time": "t", "cluster": "c"}]


def results(frame=FRAME, weight="1", models="AB", part_cells=200, format=2, compiled=False, **config):
    settings = {"data": {"actual": "y", "weight": weight}, "models": list(models), "metrics": "mae", **config}
    options = Options(date(2026, 1, 1), part_cells=part_cells, format=format, compiled=compiled)
    return run_stages(load(settings, with_frame=True), options, frame).results


def pair(**options):
    found = results(**options)["comparison"]["pairs"][0]
    return [found[field] for field in ("difference", "low", "high", "p_value")]


def by_hand(variance, degrees):
    difference = -abs(np.average(FRAME.A - FRAME.B, weights=FRAME.w))
    reach = stats.t.ppf(0.975, degrees) * variance**0.5
    return [difference, difference - reach, difference + reach, 2 * stats.t.cdf(difference / variance**0.5, degrees)]


@pytest.mark.parametrize(("metric", "power"), [("mae", 1), ("rmse", 2)])
def test_format_1_with_equal_weights_is_the_paired_t_test(metric, power):
    better, worse = sorted((FRAME.A**power, FRAME.B**power), key=np.mean)
    test = stats.ttest_rel(better, worse)
    expected = [better.mean() - worse.mean(), *test.confidence_interval(0.9), test.pvalue]
    assert pair(independent=True, confidence=0.9, metrics=metric, format=1) == pytest.approx(expected, rel=1e-9)


def jackknife():
    def mean(rows):
        return np.average(rows.A - rows.B, weights=rows.w)

    moves = np.array([mean(FRAME[FRAME.c != cluster]) - mean(FRAME) for cluster in FRAME.c.unique()])
    weights = FRAME.groupby("c").w.sum()
    return (len(moves) - 1) * np.mean(moves**2), weights.sum() ** 2 / (weights**2).sum() - 1


def cosines():
    difference = FRAME.A - FRAME.B
    pulls = (FRAME.w * (difference - np.average(difference, weights=FRAME.w))).groupby(FRAME.t).sum() / FRAME.w.sum()
    count = len(pulls)
    waves = [sum(p * np.cos(np.pi * j * (t + 0.5) / count) for t, p in enumerate(pulls)) for j in (1, 2, 3, 4)]
    return 2 * np.mean(np.square(waves)), 4


def test_format_1_by_clusters_periods_and_both():
    assert pair(weight="w", cluster="c", format=1) == pytest.approx(by_hand(*jackknife()))
    assert pair(weight="w", time="t", format=1) == pytest.approx(by_hand(*cosines()))
    assert pair(weight="w", time="t", cluster="c", format=1) == pytest.approx(by_hand(jackknife()[0] + cosines()[0], 4))


@pytest.mark.parametrize("view", [{"independent": True}, {"cluster": "c"}, {"time": "t"}])
def test_weights_are_exposures_and_a_total_scales_the_interval(view):
    mean = pair(weight="w", **view)
    assert pair(weight="1e6 * w", **view) == pytest.approx(mean)
    total = pair(weight="w", costs={"c": {"type": "linear", "under": 1, "over": 1}}, summary="total", **view)
    assert total == pytest.approx([*np.multiply(mean[:3], FRAME.w.sum()), mean[3]])


def widened_by_hand(difference, weight):
    """Return the interval for independent rows, solving Hall's equation numerically."""
    mean, count = np.average(difference, weights=weight), weight.sum() ** 2 / (weight**2).sum()
    pulls = weight * (difference - mean) / weight.sum()
    error, seen = np.sqrt((pulls**2).sum() * count / (count - 1)), (pulls**3).sum() / (pulls**2).sum() ** 1.5
    skew, quantile = np.clip(seen * (1 + 1.5 * abs(seen)), -1, 1), stats.t.ppf(0.975, min(count - 1, 3 / seen**2))

    def solve(target):
        return optimize.brentq(lambda t: t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6 - target, -99, 99)

    return [mean - error * max(quantile, solve(quantile)), mean - error * min(-quantile, solve(-quantile))]


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("extra_models", [0, 30])
def test_skewed_rows_merge_across_parts_to_halls_interval(compiled, extra_models):
    # The rows are sorted, so that the parts' centres are far apart.
    extras = {f"m{number}": SKEWED.A + 1e3 + number for number in range(extra_models)}
    frame = SKEWED.assign(**extras).sort_values("A")
    found = results(frame, "w", ["A", "B", *extras], 50 * (2 + extra_models), independent=True, compiled=compiled)
    first = found["comparison"]["pairs"][0]
    expected = widened_by_hand(frame[first["model"]] - frame[first["against"]], frame.w)
    assert [first["low"], first["high"]] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("view", VIEWS)
def test_the_interval_holds_the_plain_one_whose_standard_error_it_gives(view):
    plain, wide = (results(SKEWED, "w", format=format, **view)["comparison"] for format in (1, 2))
    old, new = plain["pairs"][0], wide["pairs"][0]
    assert new["low"] <= old["low"] and new["high"] >= old["high"] and new["p_value"] >= old["p_value"]
    if len(view) == 1:  # both views at once count each large row twice, which here is wide enough already
        assert new["high"] - new["low"] > 1.1 * (old["high"] - old["low"])
    reach = stats.t.ppf(0.975, wide["degrees_of_freedom"]) * new["standard_error"]
    assert old["high"] - old["difference"] == pytest.approx(reach)
    assert "standard_error" not in old


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("direction", [-1, 1])
def test_the_p_value_the_set_and_the_saving_turn_where_the_interval_does(view, direction):
    lead = pair(frame=SKEWED, **view)
    frame = SKEWED.assign(A=SKEWED.A - SKEWED.A.mean() + SKEWED.B.mean() + 1e3 + direction * (lead[2] - lead[1]) / 2.5)
    frame = frame.assign(B=frame.B + 1e3)
    p_value = pair(frame=frame, **view)[3]
    for factor, is_clear in ((1.01, True), (0.99, False)):
        found = results(frame, confidence=1 - factor * p_value, baseline="B", **view)
        saving = found["savings"][0]
        assert (found["comparison"]["pairs"][0]["high"] < 0) == is_clear
        assert (len(found["comparison"]["best"]) == 1) == is_clear
        assert (saving["low"] * saving["high"] > 0) == is_clear


def test_a_lead_that_rests_on_one_claim_rules_nothing_out():
    frame = pd.DataFrame({"y": 0.0, "A": 11 + FRAME.A / 100, "B": 10.0})
    frame.loc[7, "B"] = 9000
    assert results(frame, independent=True)["comparison"]["best"] == ["A", "B"]


@pytest.mark.parametrize("view", VIEWS)
def test_means_of_a_sample_have_the_same_intervals_as_pairs(view):
    found = results(SKEWED, "w", **view)["comparison"]["pairs"][0]
    labels = {name: SKEWED[view[key]] for name, key in (("clusters", "cluster"), ("periods", "time")) if key in view}
    difference = (SKEWED[found["model"]] - SKEWED[found["against"]]).to_numpy()
    mean = mean_intervals(np.array([difference, -difference]), SKEWED.w.to_numpy(), 0.95, **labels)
    assert mean.low == pytest.approx([found["low"], -found["high"]])
    assert mean.standard_error == pytest.approx([found["standard_error"]] * 2)


@pytest.mark.parametrize("view", VIEWS)
def test_a_mean_over_series_weighs_each_row_by_its_share_of_its_series(view):
    frame = SKEWED.assign(s=np.sqrt(np.arange(300)).astype(int))
    frame["share"] = frame.w / frame.groupby("s").s.transform("size")
    averaged = pair(frame=frame, data={"actual": "y", "weight": "w", "series": "s"}, average="series", **view)
    assert averaged == pytest.approx(pair(frame=frame, weight="share", **view))


def test_losses_whose_cubes_overflow_give_no_interval():
    found = results(SKEWED.assign(A=SKEWED.A * 1e120), independent=True)["comparison"]
    assert (found["why_none"], found["pairs"][0]["standard_error"]) == (
        "the weighted losses are too large to cube",
        None,
    )


@pytest.mark.parametrize("view", VIEWS)
def test_one_model_and_constant_differences(view):
    assert results(models="A", **view)["comparison"]["best"] == ["A"]
    found = results(FRAME.assign(A=2.0, B=2.0, C=4.0), models="ABC", **view)["comparison"]
    assert found["best"] == ["A", "B"]
    assert [found["pairs"][1][end] for end in ("low", "high")] == pytest.approx([-2, -2])


@pytest.mark.parametrize("compiled", [False, True])
def test_nearly_identical_models_keep_their_digits(compiled):
    frame = FRAME.assign(A=FRAME.A + 1e4, B=FRAME.A + 1e4 + 1e-5 * (FRAME.B - 7.5), C=1e7 * FRAME.B)
    found = results(frame, models="CAB", independent=True, compiled=compiled)["comparison"]["pairs"][0]
    expected = widened_by_hand(frame[found["model"]] - frame[found["against"]], np.ones(len(frame)))
    assert [found["low"], found["high"]] == pytest.approx(expected, rel=1e-3)


def test_identical_models_tie_and_both_stay():
    found = results(FRAME.assign(B=FRAME.A, C=FRAME.A + 1), models="ABC", independent=True)["comparison"]
    assert found["best"] == ["A", "B"]
    assert [(p["difference"], p["p_value"]) for p in found["pairs"][:2]] == [
        (0, 1),
        (pytest.approx(-1), pytest.approx(0)),
    ]


@pytest.mark.parametrize("handicaps", [[0, 0, 0, 0], [0, 0, 1, 2], [0, 1, 1, 1], [1, 0, 0.01, 0.02, 3, 0.7]])
def test_the_confidence_set_agrees_with_arch_on_clear_cases(handicaps):
    names = "ABCDEF"[: len(handicaps)]
    losses = pd.DataFrame(20 + np.random.default_rng(1).normal(handicaps, 1, (500, len(names))), columns=list(names))
    theirs = MCS(losses, size=0.05, reps=300, block_size=1, seed=1)
    theirs.compute()
    assert sorted(results(losses.assign(y=0), models=names, independent=True)["comparison"]["best"]) == theirs.included


def test_too_few_effective_units_give_no_interval():
    found = results(FRAME.assign(w=[1e3] * 7 + [1e-3] * 293), weight="w", independent=True)
    assert (found["comparison"]["method"], found["comparison"]["best"]) == ("none", None)
    assert "7 effective rows, and an interval needs 8" in " ".join(found["verdict"])
    assert results(FRAME[:8], independent=True)["comparison"]["method"] == "independent"


def test_very_many_clusters_are_folded_with_little_change():
    random = np.random.default_rng(2)
    frame = pd.DataFrame(10 + random.random((150_000, 2)), columns=["A", "B"]).assign(y=0, c=lambda f: f.index)
    folded, exact = (
        pair(frame=frame, part_cells=200_000, **view) for view in ({"cluster": "c"}, {"independent": True})
    )
    assert folded[2] - folded[1] == pytest.approx(exact[2] - exact[1], rel=0.01)


def test_above_50_models_only_the_leader_and_the_baseline_are_paired():
    names = [f"m{number}" for number in range(60)]
    frame = pd.DataFrame({name: FRAME.A + number for number, name in enumerate(names)}).assign(y=0)
    pairs = results(frame, models=names, baseline="m30", part_cells=100_000)["comparison"]["pairs"]
    assert len(pairs) == 59 + 58 and all({"m0", "m30"} & {p["model"], p["against"]} for p in pairs)


def test_the_compiled_loop_bounds_every_rows_difference():
    losses, weight = SKEWED[["A", "B"]].to_numpy().T, SKEWED.w.to_numpy()
    bound = Moments.of_losses(losses, weight, losses.mean(axis=1), compiled=True).difference_bound
    largest = np.abs((losses[0] - losses[1]) * weight).max()
    assert largest <= bound[0, 1] == bound[1, 0] <= 2 * largest
