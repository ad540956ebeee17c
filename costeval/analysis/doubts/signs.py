"""What the evidence says about each model's column. The doubts and `costeval init` both ask here."""

from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np

from costeval.arrays import Array, Mask
from costeval.scoring.accumulators.evidence import Growth, Logarithms, LogFit, Ranges

LogScale = Literal["log", "log1p", "log10"]

_FEWEST_ROWS = 3
_MOST_NEGATIVE = 0.05
"""The share of the actuals that may be refunds or corrections, among amounts that are modelled on the log scale."""


def are_counts(ranges: Ranges) -> bool:
    """Return whether the actuals look like counts. Amounts in whole dollars are whole too, but hardly ever 1."""
    return ranges.whole_actuals and ranges.ones > ranges.not_zero / 50


def probabilities(ranges: Ranges) -> Mask:
    """Return, for each model, whether it gives probabilities of actuals that are 0 or 1."""
    return ranges.binary_actuals & ranges.from_zero_to_one & ranges.has_fractions


class Strength(IntEnum):
    """How strongly the evidence says that a model predicts rates per unit of weight, where the actuals are amounts."""

    NONE = 0
    PERHAPS = 1
    """The actuals seem to grow with the weight, and the predictions do not."""
    GROWTH = 2
    """That is too clear to be chance."""
    GROWTH_AND_LEVEL = 3
    """Besides, the predictions are of the wrong size as they stand, and of the right size times the weight."""


def rates_against_amounts(growth: Growth, ranges: Ranges) -> list[Strength]:
    """Return, for each model, how strongly it looks like a rate per unit of weight beside actuals that are amounts.

    Weighting a column raises its mean only if it grows with the weight. If the actuals are the predictions times the
    weight, their mean rises by the weights' own factor more than the predictions' does.
    """
    with np.errstate(all="ignore"):
        expected = np.log(growth.weight_squares * growth.rows / growth.weight**2)
        as_they_stand = np.log(growth.weighted_actual / growth.weighted_predicted)
        seen = as_they_stand - np.log(growth.actual / growth.predicted)
        # The actuals' squares stand in for the squared misses, which errs towards silence.
        variance = (
            growth.weighted_actual_squares / growth.weighted_actual**2
            - 2 * growth.actual_times_weighted / (growth.weighted_actual * growth.actual)
            + growth.actual_squares / growth.actual**2
        )
        error = np.sqrt(np.maximum(variance, 0))
        events = growth.weighted_actual**2 / growth.weighted_actual_squares
        misfit, misfit_as_rates = np.abs(as_they_stand), np.abs(np.log(growth.actual / growth.weighted_predicted))
    if not expected > 1e-6 or growth.rows < _FEWEST_ROWS:
        return [Strength.NONE] * len(seen)
    grows = seen > expected / 2
    # Rates per unit of a weight that varies are hardly ever all whole numbers, so less evidence will do for those.
    is_clear = (seen > (3 if ranges.whole_actuals else 4.5) * error) & (
        misfit_as_rates < np.maximum(misfit, np.log(1.25))
    )
    is_beyond_doubt = (seen > 8 * error) & (misfit_as_rates < np.log(3))
    # Where the weights are far from 1, the sizes tell, and it is enough that the growth does not say otherwise.
    by_level = (misfit > np.log(3)) & (misfit_as_rates < np.log(1.6)) & grows
    by_level |= (misfit > np.log(8)) & (misfit_as_rates < np.log(2)) & (seen > expected - 2 * error)
    # A few large claims can show anything.
    by_level &= misfit > 3 / np.sqrt(events)
    by_growth = grows & (is_clear | is_beyond_doubt) & (events >= (10 if ranges.whole_actuals else 30))
    by_both = by_level | (by_growth & (misfit > misfit_as_rates + np.log(1.25)))
    strengths = np.select([by_both, by_growth, grows], [Strength.GROWTH_AND_LEVEL, Strength.GROWTH, Strength.PERHAPS])
    return [Strength(strength) for strength in strengths]


class _AsLogarithms(NamedTuple):
    """How each model's column does, were it taken for one kind of logarithm. All are in natural logarithms."""

    mean_square_miss: Array
    is_plausible: Mask


def log_scales(logarithms: Logarithms) -> list[LogScale | None]:
    """Return, for each model, the logarithm of the actual that its column looks like, if any."""
    if logarithms.negative_actuals > _MOST_NEGATIVE * logarithms.log.rows:
        return [None] * len(logarithms.has_negatives)
    tried: dict[LogScale, _AsLogarithms] = {
        "log": _as_logarithms(logarithms.log, shift=0, has_negatives=logarithms.has_negatives),
        "log1p": _as_logarithms(logarithms.log1p, shift=1),
        "log10": _as_logarithms(logarithms.log, shift=0, base=10),
    }
    misses = np.array([np.where(fit.is_plausible, fit.mean_square_miss, np.inf) for fit in tried.values()])
    misses[0] *= 0.98  # for large actuals the first two fit alike, and the plain logarithm is the usual one
    scales = list(tried)
    found = [scales[int(own.argmin())] if np.isfinite(own.min()) else None for own in misses.T]
    return [scale or ("log" if is_link else None) for scale, is_link in zip(found, _of_means(logarithms), strict=True)]


def _of_means(logarithms: Logarithms) -> Mask:
    """Return which columns look like the logarithm of the expected actual, as a GLM's linear predictor is.

    Among many zeros, that is far from the actuals' own logarithms. But such a column rises with them, is absurdly low
    as it stands, and is of the right size once it is turned back.
    """
    fit = logarithms.log1p
    with np.errstate(all="ignore"):
        actual, mean, mean_log = logarithms.actual / fit.rows, fit.predicted / fit.rows, fit.logs / fit.rows
        variance, log_variance = fit.predicted_squares / fit.rows - mean**2, fit.log_squares / fit.rows - mean_log**2
        correlation = (fit.products / fit.rows - mean * mean_log) / np.sqrt(variance * log_variance)
        misfit = np.abs(mean + variance / 2 - np.log(actual))  # exp(x) has that mean where x is normal
        is_absurd = (mean < -actual) | (mean < actual / 8) & (mean > 1)
    return np.asarray(is_absurd & (misfit < np.log(1.6)) & (variance < 2) & (correlation > 2 / np.sqrt(fit.rows)))


def _as_logarithms(fit: LogFit, shift: int, base: float = np.e, has_negatives: Mask | bool = False) -> _AsLogarithms:
    """A column is plausible if it is far too small as it stands, and predicts the logarithms without much bias."""
    with np.errstate(all="ignore"):
        factor, mean_log, mean = np.log(base), fit.logs / fit.rows, fit.predicted / fit.rows
        variance = fit.log_squares / fit.rows - mean_log**2
        miss = (fit.log_squares - 2 * factor * fit.products + factor**2 * fit.predicted_squares) / fit.rows
        too_small_by = np.log1p(np.exp(mean_log) - shift) - np.log1p(np.maximum(mean, 0))
        bias = np.abs(factor * mean - mean_log)
    follows = miss < 0.95 * variance
    is_far = too_small_by > (2 if base == 10 else 1)
    no_worse_than_flat = miss <= 1.3 * variance + (0.15 * too_small_by) ** 2
    fits = (follows & (too_small_by > 0.35) & (base != 10)) | (is_far & no_worse_than_flat)
    # The logarithms of actuals below 1 are not much smaller than the actuals, but they are negative.
    is_plausible = (fits & (bias <= 0.3 * too_small_by)) | (has_negatives & follows & (bias**2 < variance / 4))
    return _AsLogarithms(miss, is_plausible & (fit.rows >= _FEWEST_ROWS))
