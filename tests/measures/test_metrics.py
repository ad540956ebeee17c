from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import costeval
from costeval import DataError
from costeval.measures.costs import Linear, Power
from costeval.measures.measure import prediction_range
from costeval.measures.metrics import metric_named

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
        ("r2", sk.r2_score, 1),
        ("mdae", sk.median_absolute_error, 1),
        *((f"tweedie_deviance({p})", partial(sk.mean_tweedie_deviance, power=p), 1) for p in (-1, 0, 1, 1.5, 2, 3)),
    ],
)
def test_agrees_with_scikit_learn(name, reference, factor):
    expected = factor * reference(FRAME.y, FRAME.A, sample_weight=FRAME.w)
    assert value(metrics=[name, "bias" if name == "mae" else "mae"]) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("name", "reference"), [("log_loss", sk.log_loss), ("auc", sk.roc_auc_score)])
def test_agrees_with_scikit_learn_on_events(name, reference):
    frame = FRAME.assign(y=(FRAME.y + FRAME.A > 20).astype(float), A=(FRAME.A / (FRAME.A + 9)).round(2))
    expected = reference(frame.y, frame.A, sample_weight=frame.w)
    assert value(frame, metrics=[name, "mae"]) == pytest.approx(expected, rel=1e-12)


def test_r2_keeps_its_digits_far_from_zero():
    frame = FRAME.assign(y=FRAME.y + 1e9, A=FRAME.A + 1e9)
    expected = sk.r2_score(frame.y - 1e9, frame.A - 1e9, sample_weight=frame.w)
    assert value(frame, metrics=["r2", "mae"]) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("kind", [np.float32, float])
def test_within_includes_its_edge_as_typed(kind):
    frame = pd.DataFrame({"y": [1, 3, -3, 0, 1], "A": [1.1, 2.7, -3.3, 0, 1.11], "w": [1, 1, 1, 1, 4]}, dtype=kind)
    assert value(frame, metrics=["within(10%)", "mae"]) == 50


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
        ("tweedie_deviance(1.5)", -1, 1, "must not be negative"),
        ("tweedie_deviance(2.5)", 0, 1, "Use a power below 2"),
        ("log_loss", 1, 0, "must not be 0 or 1 unless the actual is the same"),
        ("log_loss", 1, 1.5, "`where: A >= 0 and A <= 1`"),
        ("mdape", 0, 1, "must not be zero"),
        ("r2", 3, 1, "all the actuals are the same"),
        ("auc", 0.5, 1, r"`where: y in \[0, 1\]`"),
        ("auc", 1, 1, "needs both events"),
        ("gini", 0, 1, "do not add up to more than zero"),
    ],
)
def test_an_undefined_metric_is_an_error(name, y, predicted, words):
    with pytest.raises(costeval.DataError, match=words):
        value(pd.DataFrame({"y": [y], "A": [predicted], "w": [1]}), metrics=[name, "mae"])


@pytest.mark.parametrize(
    ("written", "ending"),
    [
        ("msle", 'not "msle"'),
        ("mpe", 'not "mpe"'),
        ("MAE", 'It is written "mae"'),
        ("poison_deviance", 'It is written "poisson_deviance"'),
        ("tweedie", 'It is written "tweedie_deviance(1.5)"'),
        ("tweedie_deviance", "in brackets, as in `tweedie_deviance(1.5)`"),
        ("tweedie_deviance(0.5)", "in brackets, as in `tweedie_deviance(1.5)`"),
        ("within(10)", "in brackets, as in `within(10%)`"),
    ],
)
def test_an_unknown_metric_is_offered_only_its_own_spelling(written, ending):
    with pytest.raises(costeval.ConfigError) as caught:
        value(metrics=written)
    assert str(caught.value).endswith(f"{ending}.")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["mae"], (-np.inf, np.inf, False)),
        (["rmsle", "tweedie_deviance(1.5)"], (0, np.inf, False)),
        (["log_loss", "mse"], (0, 1, False)),
    ],
)
def test_the_range_that_predictions_must_stay_in(names, expected):
    found = prediction_range(map(metric_named, names))
    assert (found.low, found.high, found.closed) == expected


@pytest.mark.parametrize(
    ("cost", "words"),
    [
        (Linear(under="3", over="1"), "Predict the 0.75 quantile"),
        (Linear(under="margin", over="cost - salvage"), "own quantile, margin / (margin + (cost - salvage))"),
        (Linear(under="price", over="price"), "Predict the 0.5 quantile"),
        (Power(under="price", over="2", exponent=2), "own expectile, price / (price + 2)"),
        (Linear(under="0.1 * predicted", over="1"), None),
        (Linear(under="price", over="0"), None),
    ],
)
def test_what_to_train_for(cost, words):
    assert cost.train_for() is None if words is None else words in cost.train_for()


def test_r2_is_undefined_for_sums_that_differ_only_by_rounding(project):
    config = "data: {source: d.csv, actual: y, sum_by: g}\nmodels: A\nmetrics: [mse, r2]"
    assert "all the actuals are the same" in project.refusal(DataError, config, "g,y,A\na,0.1,1\na,0.2,1\nb,0.3,1")


@pytest.mark.parametrize(("metric", "header"), [("actual_to_expected", "A,y"), ("gini", "y,A")])
def test_a_sum_that_is_zero_but_for_rounding_is_nothing_to_divide_by(project, metric, header):
    config = f"data: {{source: d.csv, actual: y}}\nmodels: A\nmetrics: [mse, {metric}]"
    assert f"{metric} is undefined" in project.refusal(DataError, config, f"{header}\n0.1,1\n0.2,1\n-0.3,5")
