"""Models from a `value`, and models with a `fallback`."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from costeval import ConfigError, DataError
from costeval.pipeline.verify import verify

BASE = "data: {source: d.csv, actual: y, key: k%s}\nmetrics: mae\n"
WIDE = "k,y,A,B,g,n\n1,10,12,8,p,1\n2,20,26,16,p,2\n3,30,30,34,q,0\n"
LONG = "k,y,m,p,n\n1,10,A,12,1\n1,10,B,8,1\n2,20,B,16,2\n"


def totals(project, models, data=WIDE, more=""):
    return project.values(BASE % more + f"models: {models}", data, field="total")


def test_a_value_uses_models_in_any_order_and_then_columns(project):
    models = "[{name: Up, value: Mean + n}, {name: Mean, value: (A + B) / 2}, {name: A, column: B}]"
    # The model A is the column B, so that Mean is B, and Up is 9, 18 and 34.
    assert totals(project, models) == {"Up": 7, "Mean": 10, "A": 10}


def test_a_value_sees_predictions_on_the_original_scale(project):
    models = "[{name: L, column: n, holds: log1p}, {name: E, column: n, holds: error}, {name: V, value: 0 * L + E + 1}]"
    assert totals(project, models)["V"] == 0 + 1 + 1


def test_a_value_of_models_in_the_long_layout(project):
    models = "[{names_from: m, column: p}, {name: V, value: 'coalesce(A, B) + n'}]"
    assert totals(project, models, LONG, ", missing: drop") == {"A": 2, "B": 2, "V": 3}


def test_a_value_is_worked_out_before_rows_are_summed(project):
    assert totals(project, "{name: V, value: 'max(A, B)'}", more=", sum_by: g") == {"V": 8 + 4}


@pytest.mark.parametrize(
    ("models", "data", "words"),
    [
        ("{name: Cheat, value: (A + y) / 2}", WIDE, "Cheat"),
        ("{name: Cheat, value: actual}", WIDE, "Cheat"),
        ("[{name: P, value: Q + 1}, {name: Q, value: P + A}]", WIDE, "loop"),
        ("[{column: A, fallback: B}, {column: B, fallback: A}]", WIDE, "loop"),
        ("[{names_from: m, column: p, fallback: V}, {name: V, value: A}]", LONG, "loop"),
        ("[{names_from: m, column: p}, {name: V, value: C}]", LONG, "neither a column nor one of the models"),
        ("[{names_from: m, column: p}, {name: V, value: n}]", LONG.replace("B", "n"), "both a model and a column"),
        ("{column: A, fallback: C}", WIDE, "not one of the models"),
        ("[A, {name: T, adjust: A, by: y}]\nindependent: true", WIDE, "made from the actual"),
        ("{value: A}", WIDE, "needs a `name`"),
        ("{name: V, value: A, column: B}", WIDE, "cannot have `column`"),
    ],
)
def test_configs_that_are_refused(project, models, data, words):
    assert words in project.refusal(ConfigError, BASE % "" + f"models: {models}", data)


def test_a_new_column_does_not_smuggle_the_actual_in(project):
    config = "data: {source: {path: d.csv, columns: {z: y * 1, rate: y / n}}, actual: %s}\nmodels: {name: V, value: %s}"
    assert "reads the actual" in project.refusal(ConfigError, config % ("y", "z"), "y,n\n4,2\n")
    assert project.values(config % ("rate", "n + 1")) == {"V": 1}


def test_an_undefined_value_is_an_error_even_where_rows_may_be_dropped(project):
    message = project.refusal(DataError, BASE % ", missing: drop" + "models: {name: V, value: n / n}", WIDE)
    assert 'model "V" is undefined' in message and "line 4" in message


def test_a_fallback_stands_in_for_an_absent_key_and_for_a_blank(project):
    project.write("a.csv", "k,f\n1,12\n3,\n")
    results = project.results(BASE % "" + "models: [{name: V, source: a.csv, column: f, fallback: B}, B]", WIDE)
    assert {score["model"]: score["total"] for score in results["scores"]} == {"V": 2 + 4 + 4, "B": 10}
    assert (results["data"]["fallbacks"], results["data"]["fallback_totals"]) == ({"V": 2}, {"V": 8})


def test_fallbacks_can_be_chained_and_can_run_out(project):
    config = BASE % "%s" + "models: [{column: A, fallback: B}, {column: B, fallback: C}, C]"
    data = "k,y,A,B,C\n1,0,1,2,4\n2,0,,2,4\n3,0,,,4\n4,0,,,\n"
    assert 'column "C" must not be missing' in project.refusal(DataError, config % "", data)
    results = project.results(config % ", missing: drop")
    assert {score["model"]: score["total"] for score in results["scores"]} == {"A": 7, "B": 8, "C": 12}
    assert results["data"]["fallbacks"] == {"A": 2, "B": 1}


def test_every_model_of_a_long_layout_can_fall_back_on_one(project):
    assert totals(project, "{names_from: m, column: p, fallback: B}", LONG) == {"A": 6, "B": 6}


def test_a_model_with_nothing_but_blanks_is_never_passed_over_in_silence(project):
    config, data = BASE + "models: {names_from: m, column: p}", "k,y,m,p\n1,1,A,2\n1,1,late,\n"
    assert 'model "late" must not be missing' in project.refusal(DataError, config % "", data)
    outcome = project.outcome(config % ", missing: drop")
    assert outcome.results["models"] == ["A"] and "late" in outcome.notes[-1]


@pytest.mark.parametrize("more", ["", ", sum_by: g"])
def test_they_verify_from_the_inputs_and_from_the_ledger(project, more):
    config = (
        BASE % more
        + "models: [{column: A, fallback: Lean}, {name: Lean, value: '`the B` - n'}]\noutputs: [html, ledger]"
    )
    folder = project.publish(config, WIDE.replace("26", "").replace("B", "the B"))
    for _ in ("from the inputs", "from the ledger"):
        found = verify(folder)
        assert not found.differences and not found.unchecked
        (project.folder / "d.csv").unlink(missing_ok=True)


def test_a_model_made_from_narrow_floats_has_their_allowance_at_an_edge(project):
    narrow = {"y": [1.0, 1.0], "A": pa.array([1.1, 1.1], pa.float32()), "B": [None, 1.1], "t": [2, 3]}
    pq.write_table(pa.table(narrow), project.folder / "d.parquet")
    pq.write_table(pa.table({"t": [1, 2], "y": narrow["A"]}), project.folder / "past.parquet")
    config = """
    data: {source: d.parquet, actual: y, history: past.parquet}
    time: t
    models: [A, {column: B, fallback: A}, {name: Mean, value: (A + B) / 2}, {name: Last, naive: last}]
    costs: {c: {type: threshold, threshold: 0.1, under: 1, over: 1}}
    """
    assert project.values(config) == {"A": 0, "B": 0, "Mean": 0, "Last": 0}


def test_a_fallback_that_the_long_layout_does_not_have(project):
    config = "data: {source: d.csv, actual: y, key: k}\nmodels: {names_from: m, column: p, fallback: Z}"
    assert "not one of the models (A and B)" in project.refusal(ConfigError, config, "k,m,y,p\n1,A,1,\n1,B,1,3")
