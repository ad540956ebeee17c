import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import costeval

RANDOM = np.random.default_rng(7)
FRAME = pd.DataFrame({"y": RANDOM.gamma(2, 5, 500), "A": RANDOM.gamma(2, 5, 500), "w": RANDOM.random(500)})


def value(frame=FRAME, **config):
    result = costeval.evaluate({"data": {"actual": "y", "weight": "w"}, "models": "A", **config}, frame)
    return result.scores.value[0]


@pytest.mark.parametrize(
    ("name", "reference", "factor"),
    [
        ("mae", sk.mean_absolute_error, 1),
        ("mse", sk.mean_squared_error, 1),
        ("rmse", sk.root_mean_squared_error, 1),
        ("rmsle", sk.root_mean_squared_log_error, 1),
        ("mape", sk.mean_absolute_percentage_error, 100),
        ("poisson_deviance", sk.mean_poisson_deviance, 1),
        ("gamma_deviance", sk.mean_gamma_deviance, 1),
    ],
)
def test_agrees_with_scikit_learn(name, reference, factor):
    expected = factor * reference(FRAME.y, FRAME.A, sample_weight=FRAME.w)
    assert value(metrics=name) == pytest.approx(expected, rel=1e-12)


def test_a_linear_cost_is_a_scaled_pinball_loss():
    expected = 5 * sk.mean_pinball_loss(FRAME.y, FRAME.A, alpha=0.8, sample_weight=FRAME.w)
    assert value(costs={"c": {"type": "linear", "under": 4, "over": 1}}) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wape", 100 * (4 + 2 * 2) / 20),
        ("smape", (200 + 2 * 400 / 22) / 4),
        ("bias", (-4 - 2 * 2) / 4),
        ("actual_to_expected", 20 / 28),
    ],
)
def test_by_hand(name, expected):
    frame = pd.DataFrame({"y": [0, 10, 0], "A": [4, 12, 0], "w": [1, 2, 1]})
    scores = costeval.evaluate({"data": {"actual": "y", "weight": "w"}, "models": "A", "metrics": [name, "mae"]}, frame)
    assert scores.scores.value[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "y", "predicted", "words"),
    [
        ("mape", 0, 1, "Use wape instead"),
        ("rmsle", 1, -1, "must be above -1 for rmsle"),
        ("poisson_deviance", 0, 0, "must be above 0"),
        ("gamma_deviance", 0, 1, "must be above 0"),
        ("wape", 0, 1, "Use mae instead"),
        ("actual_to_expected", 1, 0, "Use bias instead"),
    ],
)
def test_an_undefined_metric_is_an_error(name, y, predicted, words):
    with pytest.raises(costeval.DataError, match=words):
        value(pd.DataFrame({"y": [y], "A": [predicted], "w": [1]}), metrics=[name, "mae"])
