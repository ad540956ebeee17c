"""The tables that `costeval.evaluate` gives."""

import pandas as pd
import pytest

import costeval

CONFIG = {"data": {"actual": "y"}, "models": ["A"], "costs": {"c": {"type": "linear", "under": 5, "over": 2}}}


def table():
    return pd.DataFrame({"y": [10.0, 4.0, 6.0], "A": [7.0, 5.0, 6.0], "age": [20, 30, 40]})


@pytest.mark.parametrize("outputs", [[], ["ledger"]])
def test_the_ledger_is_a_table(outputs):
    assert costeval.evaluate(CONFIG | {"outputs": outputs}, table()).ledger["loss.c.A"].tolist() == [15, 2, 0]


def test_no_ledger_is_made_of_data_that_have_changed():
    result = costeval.evaluate(CONFIG, frame := table())
    frame.loc[0, "y"] = 11
    with pytest.raises(costeval.DataError, match="have changed"):
        _ = result.ledger


def test_a_private_run_has_no_ledger():
    with pytest.raises(costeval.ConfigError, match="privacy"):
        _ = costeval.evaluate(CONFIG | {"privacy": {"rows": False, "min_rows": 2}}, table()).ledger


def test_segments_are_flat():
    config = CONFIG | {"metrics": ["actual_to_expected"], "segments": [{"column": "age", "edges": [35]}]}
    first = costeval.evaluate(config, table()).segments.iloc[0]
    assert (first["to"], first["actual_to_expected.actual"], first["actual_to_expected.expected"]) == (35, 14, 12)
    assert first["actual_to_expected"] == pytest.approx(14 / 12)


def test_swapped_arguments_are_named():
    with pytest.raises(costeval.ConfigError, match="config first"):
        costeval.evaluate(table(), CONFIG)
