"""`costeval.cost`: a rule used from Python gives what a run gives."""

import pickle

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression, QuantileRegressor
from sklearn.model_selection import GridSearchCV

from costeval.errors import ConfigError, DataError
from costeval.pipeline.cost_function import cost
from tests.measures.scoring_helpers import results, value
from tests.measures.test_laws import EVENTS, EXAMPLES, FRAME, VARIED

LINEAR = {"type": "linear", "under": 3, "over": 1}
RULES = EXAMPLES | VARIED | {"by label": LINEAR | {"under": 'where(g == "p", 5, t)'}}


@pytest.mark.parametrize("name", RULES)
def test_the_losses_are_those_of_a_run(name):
    frame = EVENTS if name == "decision" else FRAME
    losses = cost(RULES[name]).loss(actual=frame.y, predicted=frame.A, data=frame)
    assert np.average(losses, weights=frame.w) == pytest.approx(value(results(frame, costs={"c": RULES[name]}), "c"))


@pytest.mark.parametrize("table", [dict, pd.DataFrame, polars.DataFrame, pa.table])
def test_rates_come_from_any_table(table):
    rule = cost({"type": "linear", "under": "price", "over": 'where(shop == "A", 1, 2)'})
    data = table({"price": [10, 20, 30], "shop": ["A", "A", "B"]})
    assert rule.loss(actual=[5, 5, 5], predicted=[3, 6, 9], data=data).tolist() == [20, 1, 8]


@pytest.mark.parametrize("kind", [float, np.float32])
def test_a_miss_on_the_edge_as_typed_is_free(kind):
    rule = cost({"type": "threshold", "threshold": 0.1, "under": 1, "over": 1})
    assert rule.loss(actual=[1, 1], predicted=np.array([1.1, 1.2], kind)).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"predicted": [1, np.nan]}, DataError, "predicted must be a finite number .1 of 2 rows.* position 1"),
        ({"predicted": [1]}, DataError, "`actual` has 2 rows, and `predicted` has 1"),
        ({"predicted": [[1, 2], [3, 4]]}, DataError, "one number for each row"),
        ({"actual": ["a", "b"]}, DataError, "must hold numbers"),
        ({"data": {"price": [1, -2]}}, DataError, "`price` must not be negative"),
        ({"data": {"price": [1]}}, DataError, 'Column "price" has 1 row,'),
        ({"data": None}, ConfigError, 'no column "price"'),
    ],
)
def test_bad_input_is_named(arguments, error, words):
    given = {"actual": [1, 2], "predicted": [2, 1], "data": {"price": [1, 2]}} | arguments
    with pytest.raises(error, match=words):
        cost(LINEAR | {"under": "price"}).loss(**given)


def test_a_grid_search_finds_the_quantile_that_the_rates_imply():
    scorer = pickle.loads(pickle.dumps(cost(LINEAR).scorer()))
    search = GridSearchCV(QuantileRegressor(alpha=0), {"quantile": [0.25, 0.5, 0.75, 0.95]}, scoring=scorer, cv=2)
    assert search.fit(FRAME[["B"]].to_numpy(), FRAME.y).best_params_ == {"quantile": 0.75}


def test_a_decision_scores_probabilities_with_weights_and_rates_from_the_features():
    rule, features = {"type": "decision", "under": "t", "over": 6}, EVENTS[["A", "t"]]
    split = [(np.arange(300), np.arange(300, 600))]
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring=cost(rule).scorer(), cv=split, refit=False)
    search.fit(features, EVENTS.y, sample_weight=EVENTS.w.to_numpy())
    model = LogisticRegression().fit(features[:300], EVENTS.y[:300], EVENTS.w[:300])
    held_out = EVENTS[300:].assign(A=model.predict_proba(features[300:])[:, 1])
    assert -search.best_score_ == pytest.approx(value(results(held_out, costs={"c": rule}), "c"))
