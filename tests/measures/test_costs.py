"""Each cost type against values worked by hand."""

import math

import pytest

from costeval import ConfigError, DataError

# actual - predicted: 10, -10, 5, -2, 0
ROWS = "y,A\n120,110\n80,90\n60,55\n40,42\n7,7\n"
TIERS = "[{above: 2, rate: 1, charge: 100}, {above: 6, rate: 3, charge: 1000}]"


def config(cost, extra=""):
    return f"data: {{source: d.csv, actual: y}}\nmodels: A\ncosts:\n  c: {cost}\n{extra}"


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("cost", "under", "over"),
    [
        ("{type: linear, under: 5, over: 2}", 75, 24),
        ("{type: linear, under: 5, over: 2, per: 1e3}", 0.075, 0.024),
        ("{type: linear, under: 2, over: 1, threshold: 4}", 14, 6),
        ("{type: linear, under: 1, over: 1, threshold: {under: 6, over: 1}}", 4, 10),
        ("{type: linear, under: 5, over: 2, cap: 22}", 44, 24),
        ("{type: linear, under: 1, over: 1, threshold: 5%}", 4 + 2, 6),
        ("{type: threshold, under: 100, over: 20, threshold: 5}", 100, 20),
        ("{type: fixed, under: 7, over: 3}", 14, 6),
        ("{type: power, under: 2, over: 1, exponent: 2, threshold: 2, per: 2}", 2 * 16 + 2 * 2.25, 16),
        (f"{{type: tiered, mode: marginal, under: {TIERS}, over: []}}", (4 + 12 + 1100) + (3 + 100), 0),
        (f"{{type: tiered, mode: whole, under: {TIERS}, over: {TIERS}, per: 2}}", 1015 + 102.5, 1015),
        ("{type: formula, loss: 'shortfall ** 2 + min(excess, 3)'}", 125, 5),
    ],
)
def test_under_and_over(project, cost, under, over, compiled):
    score = project.results(config(cost), ROWS, compiled=compiled)["scores"][0]
    assert (score["under"], score["over"]) == pytest.approx((under, over), rel=1e-12)
    assert score["value"] == pytest.approx((under + over) / 5, rel=1e-12)


def test_a_value_may_use_the_prediction(project):
    cost = "{type: threshold, under: 1, over: 10, threshold: 'max(0.1 * predicted, 2)'}"
    assert project.values(config(cost), ROWS, field="total") == {"A": 10}  # only 10 > 9 passes


def test_the_log_scale(project):
    cost = "{type: linear, under: 2, over: 1, scale: log}"
    assert project.values(config(cost), "y,A\n8,2\n1,3\n", field="total")["A"] == pytest.approx(math.log(48))


@pytest.mark.parametrize(
    "cost",
    [
        "{type: threshold, threshold: 0.1, under: 1, over: 1}",
        "{type: linear, threshold: 0.1, under: 1e9, over: 1e9}",
        "{type: power, exponent: 0.5, threshold: 0.1, under: 1, over: 1}",
        "{type: tiered, mode: whole, under: [{above: 0.1, rate: 1}], over: [{above: 0.1, charge: 1}]}",
    ],
)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_miss_on_the_edge_as_typed_is_free(project, cost, dtype):
    import pandas as pd

    frame = pd.DataFrame({"y": [1.0, 1000.3, 0.8], "A": [1.1, 1000.2, 0.7]}, dtype=dtype)
    frame.to_parquet(project.folder / "d.parquet")
    assert project.values(config(cost).replace("d.csv", "d.parquet")) == {"A": 0}


def test_exact_after_the_way_back_or_after_summing(project):
    fixed = "costs: {c: {type: fixed, under: 1, over: 1}}"
    rows = "y,A\n" + "".join(f"{y},{math.log1p(y)!r}\n" for y in (0.001, 3, 7, 123456))
    held = f"data: {{source: d.csv, actual: y}}\nmodels: [{{column: A, holds: log1p}}]\n{fixed}"
    assert project.values(held, rows) == {"A": 0}
    summed = f"data: {{source: d.csv, actual: y, sum_by: g}}\nmodels: A\n{fixed}"
    assert project.values(summed, "g,y,A\n" + "a,0.1,0\n" * 1000 + "a,0,100\n") == {"A": 0}


def test_a_small_error_beside_a_large_actual_keeps_its_digits(project):
    text = "data: {source: d.csv, actual: y}\nmodels: [{column: e, holds: error}]\nerror: predicted-actual"
    score = project.results(text, "y,e\n1e12,-0.00001\n")["scores"][0]
    assert (score["under"], score["over"]) == (0.00001, 0)


def test_a_column_called_excess_is_the_column(project):
    cost = "{type: linear, under: 1, over: 1, threshold: excess}"
    assert project.values(config(cost), "y,A,excess\n10,4,1\n") == {"A": 5}
    assert project.values(config("{type: formula, loss: 'excess * `excess`'}"), "y,A,excess\n4,10,2\n") == {"A": 12}


@pytest.mark.parametrize(
    ("cost", "words"),
    [
        ("{type: linear, under: -1, over: 1}", "`costs.c.under` must not be negative"),
        ("{type: linear, under: 1 - 2, over: 1}", "must not be negative, but comes to -1"),
        ("{type: linear, under: 1, over: 1, per: 0}", "`costs.c.per` must be above 0"),
        ("{type: linear, under: 9**9**9, over: 1}", "must be a finite number"),
        ("{type: linear, under: 5%, over: 1}", "only `threshold` and `above` take a percentage"),
        ("{type: linear, under: 1, over: 1, threshold: 5%, scale: log}", "both `scale` and an edge in percent"),
        ("{type: threshold, under: 1, over: 1}", "needs `threshold`"),
        ("{type: threshold, under: 1, over: 1, threshold: {under: 1}}", "needs `over`"),
        ("{type: fixed, under: 1, over: 1, per: 2}", "`costs.c.per` is not a known key"),
        ("{type: formula, loss: excess, under: 1}", "`costs.c.under` is not a known key"),
        ("{type: tiered, mode: whole, under: [{above: 2}, {above: 1}], over: []}", "must not fall"),
        ("{type: lineer, under: 1, over: 1}", 'Did you mean "linear"?'),
    ],
)
def test_a_bad_rule_is_a_config_error(project, cost, words):
    message = project.refusal(ConfigError, config(cost), ROWS)
    assert message.startswith("case.yaml, line 4: ")
    assert words in message


@pytest.mark.parametrize(
    ("cost", "words"),
    [
        ("{type: linear, under: k, over: 1}", "allow_negative"),
        ("{type: linear, under: 1, over: 1, per: k + 3}", "must be above 0"),
        ("{type: linear, under: 1, over: 1, cap: k, allow_negative: true}", "must not be negative"),
        ("{type: linear, under: 1, over: 1, scale: log}", "must be above 0 for c"),
        ("{type: linear, under: sqrt(k), over: 1}", "must be a finite number"),
        ("{type: formula, loss: predicted - actual}", "must not be negative"),
        ("{type: formula, loss: 1 + excess}", "must be 0 when the prediction is exact"),
        ("{type: tiered, mode: whole, under: [{above: 5}, {above: y}], over: []}", "must not be below the tier before"),
        ("{type: power, exponent: 400, under: 1, over: 1, per: 0.1}", "must be a finite number"),
    ],
)
def test_a_bad_value_in_a_row_is_a_data_error(project, cost, words):
    message = project.refusal(DataError, config(cost), "y,A,k\n9,9,1\n1,0,-3\n")
    assert words in message
    assert "line 3" in message


@pytest.mark.parametrize(
    "condition",
    ["excess > 0.1", "abs(actual - predicted) > 0.1", "predicted / actual - 1 > 0.1", "min(1e15, -(y - A)) * 10 > 1"],
)
def test_a_comparison_in_a_formula_takes_the_numbers_as_typed(project, condition):
    cost = f"costs: {{c: {{type: formula, loss: 'where(actual != predicted and {condition}, 7, 0)'}}}}"
    config = f"data: {{source: d.csv, actual: y}}\nmodels: A\n{cost}"
    assert project.values(config, "y,A\n1,1.1\n1,1.100000000001\n", field="total") == {"A": 7}
