"""Intervals and the confidence set, against SciPy, the arch package and slow direct formulas."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import MCS
from scipy import stats

from costeval.config.load import load
from costeval.pipeline.stages import Options, run_stages

RANDOM = np.random.default_rng(5)
FRAME = pd.DataFrame({name: RANDOM.gamma(4, 2, 300) for name in "AB"}).assign(
    y=0.0, w=RANDOM.lognormal(0, 0.5, 300), c=RANDOM.integers(0, 25, 300), t=RANDOM.integers(0, 60, 300)
)


def results(frame=FRAME, weight="1", models="AB", part_cells=200, **config):
    settings = {"data": {"actual": "y", "weight": weight}, "models": list(models), "metrics": "mae", **config}
    return run_stages(load(settings, with_frame=True), Options(date(2026, 1, 1), part_cells=part_cells), frame).results


def pair(**options):
    found = results(**options)["comparison"]["pairs"][0]
    return [found[field] for field in ("difference", "low", "high", "p_value")]


def by_hand(variance, degrees):
    difference = -abs(np.average(FRAME.A - FRAME.B, weights=FRAME.w))
    reach = stats.t.ppf(0.975, degrees) * variance**0.5
    return [difference, difference - reach, difference + reach, 2 * stats.t.cdf(difference / variance**0.5, degrees)]


@pytest.mark.parametrize(("metric", "power"), [("mae", 1), ("rmse", 2)])
def test_equal_weights_give_the_paired_t_test(metric, power):
    better, worse = sorted((FRAME.A**power, FRAME.B**power), key=np.mean)
    test = stats.ttest_rel(better, worse)
    expected = [better.mean() - worse.mean(), *test.confidence_interval(0.9), test.pvalue]
    assert pair(independent=True, confidence=0.9, metrics=metric) == pytest.approx(expected, rel=1e-9)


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


def test_clusters_periods_and_both():
    assert pair(weight="w", cluster="c") == pytest.approx(by_hand(*jackknife()))
    assert pair(weight="w", time="t") == pytest.approx(by_hand(*cosines()))
    assert pair(weight="w", time="t", cluster="c") == pytest.approx(by_hand(jackknife()[0] + cosines()[0], 4))


@pytest.mark.parametrize("view", [{"independent": True}, {"cluster": "c"}, {"time": "t"}])
def test_weights_are_exposures_and_a_total_scales_the_interval(view):
    mean = pair(weight="w", **view)
    assert pair(weight="1e6 * w", **view) == pytest.approx(mean)
    total = pair(weight="w", costs={"c": {"type": "linear", "under": 1, "over": 1}}, summary="total", **view)
    assert total == pytest.approx([*np.multiply(mean[:3], FRAME.w.sum()), mean[3]])


def test_nearly_identical_models_keep_their_digits():
    frame = FRAME.assign(A=FRAME.A + 1e4, B=FRAME.A + 1e4 + 1e-5 * (FRAME.B - 7.5), C=1e7 * FRAME.B)
    found = results(frame, models="CAB", independent=True)["comparison"]["pairs"][0]
    assert found["p_value"] == pytest.approx(stats.ttest_rel(frame.A, frame.B).pvalue, rel=1e-3)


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
