"""Intervals of means and ratios: their coverage in small seeded simulations, and the ways to give them their sums."""

import numpy as np
import pytest
from scipy import fft, linalg, signal

from costeval.analysis.intervals.persistence import expected_power
from costeval.analysis.intervals.ratios import UnitSums, mean_intervals, ratio_intervals
from costeval.scoring.accumulators.ratio_powers import RatioPowers

REPEATS = 2000


def lognormal(random, size):
    return random.lognormal(0, 1.5, (REPEATS, size)) - np.exp(1.5**2 / 2)


def drifting(random, size):
    return signal.lfilter([1], [1, -0.8], random.standard_normal((REPEATS, size + 100)))[:, 100:]


def overlapping(random, size):
    return signal.lfilter(np.ones(21), [1], random.standard_normal((REPEATS, size + 21)))[:, 21:]


@pytest.mark.parametrize(
    ("view", "draw", "size", "least"),
    [
        ("rows", lognormal, 400, 0.93),
        ("clusters", lognormal, 150, 0.93),
        ("periods", drifting, 24, 0.93),
        ("periods", overlapping, 24, 0.91),
        ("periods", lognormal, 24, 0.91),
    ],
)
def test_hard_data_are_covered(view, draw, size, least):
    found = ratio_intervals(0.95, **{view: UnitSums(draw(np.random.default_rng(1), size), np.ones(size))})
    assert np.mean((found.low < 0) & (found.high > 0)) >= least


@pytest.mark.parametrize(
    ("view", "size", "quantile"), [("rows", 30, 2.0452), ("periods", 24, 3.1824), ("periods", 216, 2.4469)]
)
def test_normal_data_keep_their_power(view, size, quantile):
    values = np.random.default_rng(2).standard_normal((REPEATS, size))
    found = ratio_intervals(0.95, **{view: UnitSums(values, np.ones(size))})
    assert 1 <= np.median(found.high - found.low) / np.median(2 * quantile * found.standard_error) <= 1.05


def test_the_power_of_each_wave_is_its_variance():
    correlation = 0.8 ** np.arange(24)
    waves = fft.dct(np.eye(24), norm="ortho", axis=0)[:11]
    expected = np.diag(waves @ linalg.toeplitz(correlation) @ waves.T)
    assert expected_power(correlation[None], 10)[0] == pytest.approx(expected)


def test_power_sums_of_two_parts_give_the_interval_of_the_rows():
    random = np.random.default_rng(3)
    paid, expected, level = random.lognormal(0, 1.5, 500), random.uniform(1, 2, 500), random.integers(0, 2, 500)
    halves = [RatioPowers.of(paid[rows], expected[rows], level[rows], 3).table for rows in np.split(np.arange(500), 2)]
    found = ratio_intervals(0.95, rows=RatioPowers(sum(halves)))
    direct = mean_intervals((paid / expected)[level == 1], expected[level == 1], 0.95)
    assert [found.low[1], found.high[1]] == pytest.approx([direct.low[0], direct.high[0]])
    assert np.isnan(found.low[2])


@pytest.mark.parametrize("view", ["rows", "clusters", "periods"])
@pytest.mark.parametrize("size", [1, 7])
def test_too_few_units_give_an_estimate_and_no_interval(view, size):
    found = ratio_intervals(0.95, **{view: UnitSums(np.arange(size) + 1.0, np.ones(size))})
    assert found.estimate == pytest.approx([(size + 1) / 2])
    assert np.isnan([found.low, found.high, found.standard_error]).all()
