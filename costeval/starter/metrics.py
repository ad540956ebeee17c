"""Choosing the metrics that suit the actuals and the predictions."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from costeval.analysis.doubts import signs
from costeval.arrays import Array
from costeval.figures import exact
from costeval.scoring.accumulators.evidence import Ranges

_MANY_ZEROS = 0.3
_USUAL_INTERVALS = (50, 90, 80, 95)


class Choice(NamedTuple):
    metrics: list[str]
    reason: str = ""
    are_probabilities: bool = False


USUAL = Choice(["mae", "rmse", "bias"])


def for_points(actual: Array, predicted: Array, weight: Array | None, is_rate: bool, on_log_scale: bool) -> Choice:
    """Return the metrics for rows that lack nothing. `predicted` is (models, rows), on the scale of the actual."""
    if not predicted.size:
        return USUAL
    ranges = Ranges.of_arrays(actual=actual, predicted=predicted)
    if signs.probabilities(ranges).any() and ranges.from_zero_to_one.all() and np.ptp(actual) > 0:
        others = ["auc", "actual_to_expected" if predicted.any(axis=1).all() else "bias"]
        if (np.abs(actual - predicted) < 1).all():
            return Choice(["log_loss", "mse", *others], "it rewards giving the true probability", True)
        reason = "it is the Brier score, and a model that is certain and wrong has no log_loss"
        return Choice(["mse", *others], reason, True)
    if actual.min() < 0:
        return USUAL
    if is_rate or (actual == 0).mean() > _MANY_ZEROS:
        if predicted.min() <= 0:
            return Choice(["rmse", "bias"], "it rewards the mean, where MAE would reward predicting too little")
        others = ["actual_to_expected", "gini" if weight is not None and actual.any() else "rmse"]
        if _are_counts(actual, predicted) or (weight is not None and _are_counts(actual * weight, predicted)):
            return Choice(["poisson_deviance", *others], "it suits counts and frequencies")
        return Choice(["tweedie_deviance(1.5)", *others], "it suits amounts that are skewed or often zero")
    if on_log_scale and predicted.min() > -1:
        return Choice(
            ["rmsle", *USUAL.metrics], "a model was fitted on the log scale; if totals matter, put rmse first"
        )
    return USUAL


def _are_counts(amounts: Array, predicted: Array) -> bool:
    """Return whether the amounts are counts. A frequency that was rounded comes back as a count only nearly."""
    is_whole = np.allclose(amounts, np.rint(amounts), rtol=0, atol=0.02)
    return is_whole and signs.are_counts(Ranges.of_arrays(actual=np.rint(amounts), predicted=predicted[:1]))


def for_quantiles(levels: Collection[float]) -> list[str]:
    """Return the interval score, and the coverage of up to two of the intervals that these levels bound."""
    shares = [round(100 - 200 * level, 4) for level in sorted(levels) if level < 0.5 and round(1 - level, 6) in levels]
    usual = [share for share in _USUAL_INTERVALS if share in shares] or shares
    return ["wis", *(f"coverage({exact(share)}%)" for share in usual[:2])]
