"""The model confidence set of Hansen, Lunde and Nason, with their range statistic, simulated from the variances."""

import numpy as np

from costeval.analysis.intervals.student import two_sided
from costeval.arrays import Array

SEED = 20111


def confidence_set(t: Array, variance: Array, degrees: float, confidence: float) -> list[int]:
    """Return the models that may be the best, where `t[i, j]` is how many standard errors i is worse than j.

    While the models left cannot all be equally good, the one that is most clearly worse than another goes.
    """
    remaining, dropped, sizes = list(range(len(t))), [], []
    while (block := t[np.ix_(remaining, remaining)]).max() > 0:
        sizes.append(block.max())
        dropped.append(remaining.pop(int(block.max(axis=1).argmax())))
    members = len(t) - np.arange(len(dropped))
    alone = two_sided(np.array(sizes), degrees)
    # The chance of so large a range lies between one pair's and the sum of all pairs'. Often that settles it.
    chance = np.minimum(alone * members * (members - 1) / 2, 1)
    level = 1 - confidence
    unsettled = np.flatnonzero(chance >= level)
    if len(unsettled) and alone[unsettled[0]] < level:
        first = unsettled[0]
        ranges = _simulated_ranges(variance, remaining + dropped[first:][::-1], degrees)
        simulated = (ranges[members[first:] - 1] >= np.array(sizes[first:])[:, None]).mean(axis=1)
        chance[first:] = np.clip(simulated, alone[first:], chance[first:])
    stop = next((step for step, p in enumerate(chance) if p >= level), len(dropped))
    return sorted(remaining + dropped[stop:])


def _simulated_ranges(variance: Array, models: list[int], degrees: float) -> Array:
    """Return, in line k, draws of the largest |t| among the first k + 1 of these models, were they equally good."""
    variance = variance[np.ix_(models, models)]
    variance = variance / (variance.max() or 1)
    covariance = (variance[:1] + variance[:, :1] - variance) / 2  # of the differences from the first model
    sizes, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(np.maximum(sizes, 0))) @ axes.T  # the symmetric root is the same whatever signs eigh picks
    random = np.random.Generator(np.random.PCG64(SEED))
    draws = 20_000 if len(models) <= 30 else 2_000
    means = root @ random.standard_normal((len(models), draws))
    ranges = np.zeros((len(models), draws))
    for index in range(1, len(models)):
        errors = np.linalg.norm(root[:index] - root[index], axis=1)
        apart = np.abs(means[:index] - means[index])
        apart *= np.divide(1, errors, out=np.zeros(index), where=errors > 1e-7)[:, None]
        ranges[index] = np.maximum(ranges[index - 1], apart.max(axis=0))
    return ranges / np.sqrt(random.chisquare(degrees, draws) / degrees)
