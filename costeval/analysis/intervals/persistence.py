"""How much the mean of a series may vary, given how persistent the series looks.

Persistence shows as more power in a series' slow cosine waves than in its faster ones. Each of a fixed family of
processes is weighed by how well it explains the waves, and each says how much the mean would vary if it were true.
The constants were chosen by simulation; `benchmarks/coverage.py` measures what they achieve.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from costeval.arrays import Array

MOST_WAVES = 100
_LONGEST_SERIES = 1000
"""The slow waves of a longer series behave as these do, with every memory stretched in proportion."""
_MEMORIES = 14
_LONGEST_MEMORY = 3
"""In lengths of the series."""
_USUAL_MEMORY = 60
"""In periods. Longer memories are taken to be less and less likely."""
_NOISE_ODDS = {1e-4: 1.0, 0.02: 0.3, 0.15: 0.1}
"""The power of white noise beside the slowest wave's, with the odds of each."""
_OVERLAP_ODDS = 0.3
"""The odds of a moving sum against an autoregression."""
_PERSISTENCE_ODDS = 2 / 3
"""The odds of any persistence against none, before the series is seen."""
_SHORT_SERIES = 12
"""Shorter series look persistent by chance so often that those odds are lowered."""
_CALIBRATION = 0.55
"""Scales the variance so that, for independent periods, the interval seldom passes the plain one."""
_FEWEST_DEGREES = 2.0


class _Processes(NamedTuple):
    log_odds: Array
    """Each process's log odds, less the part of its log likelihood that is the same for every series."""
    precision: Array
    """One over the power that each process gives each wave, where the mean has a power of 1, as (waves, processes)."""


def cosine_waves(periods: int, count: int) -> Array:
    """Return the slowest waves, as (periods, count). White noise varies as much along each as its sum does."""
    return np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(periods) + 0.5, np.arange(1, count + 1)) / periods)


def variance_of_sum(power: Array, periods: int) -> tuple[Array, Array]:
    """Return each series' variance and degrees of freedom, from its squares along the waves, as (series, waves).

    The more the likely processes disagree about the variance, the fewer are the degrees of freedom.
    """
    waves = power.shape[1]
    processes = _processes(min(periods, _LONGEST_SERIES), waves)
    size = power.max(axis=1, keepdims=True)
    relative = np.divide(power, size, out=np.ones_like(power), where=size > 0)
    log_variance = np.log(relative @ processes.precision / waves)
    log_odds = processes.log_odds - waves / 2 * log_variance
    belief = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    belief /= belief.sum(axis=1, keepdims=True)
    centre = np.vecdot(belief, log_variance)
    # The logarithm of a chi-square with n degrees of freedom has a variance of about 2 / n + 2 / n².
    doubt = np.vecdot(belief, (log_variance - centre[:, None]) ** 2) + 2 / waves + 2 / waves**2
    degrees = np.maximum((1 + np.sqrt(1 + 2 * doubt)) / doubt, _FEWEST_DEGREES)
    return _CALIBRATION * size[:, 0] * np.exp(centre), degrees


@lru_cache(maxsize=16)
def _processes(periods: int, waves: int) -> _Processes:
    """Return white noise, and autoregressions and moving sums of every memory, each under several levels of noise."""
    lags = np.arange(periods)
    memory = np.geomspace(periods / waves / 2, _LONGEST_MEMORY * periods, _MEMORIES)[:, None]
    decaying, overlapping = np.exp(-lags / memory), np.maximum(1 - lags / (2 * memory + 1), 0)
    powers, odds = [], []
    for correlation, kind_odds in ((decaying, 1.0), (overlapping, _OVERLAP_ODDS)):
        clean = expected_power(correlation, waves)
        for noise, noise_odds in _NOISE_ODDS.items():
            powers.append(clean + noise * clean[:, 1:2])
            odds.extend(kind_odds * noise_odds / np.maximum(memory[:, 0] / _USUAL_MEMORY, 1) ** 2)
    persistence_odds = _PERSISTENCE_ODDS * min(periods / _SHORT_SERIES, 1) ** 3
    prior = np.r_[1, persistence_odds * np.array(odds) / sum(odds)]
    power = np.vstack([np.ones(waves + 1), *powers])
    precision = power[:, :1] / power[:, 1:]
    return _Processes(np.log(prior) + np.log(precision).sum(axis=1) / 2, precision.T)


def expected_power(correlation: Array, waves: int) -> Array:
    """Return each process's power in the mean and then in each wave, from its correlation at every lag from 0 on."""
    periods = correlation.shape[1]
    lags, speed = np.arange(periods), np.pi * np.arange(1, waves + 1)[:, None] / periods
    overlap = (periods - lags) * np.cos(speed * lags) - np.sin(speed * lags) / np.sin(speed)
    both_ways = np.where(lags > 0, 2, 1)
    return correlation @ (np.vstack([periods - lags, overlap]) * both_ways / periods).T
