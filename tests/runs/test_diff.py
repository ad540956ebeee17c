import json
import math

import numpy as np
import pandas as pd
import pytest

from costeval.runs.diff.attribution import CAUSES
from costeval.runs.diff.explain import diff

CONFIG = """
data: {source: d.csv, actual: y, weight: w, key: id}
models: [A, B]
costs: {c: {type: linear, under: %s, over: rate}}
outputs: ledger
"""


def test_each_cause_by_hand(project):
    before = "id,y,w,rate,A,B\ngone,10,1,1,8,10\ny,10,1,1,8,10\np,10,1,1,8,10\nw,10,1,1,8,10\nr,10,1,1,13,10\n"
    after = "id,y,w,rate,A,B\nnew,10,2,1,15,10\nr,10,1,4,13,10\nw,10,6,1,8,10\np,10,1,1,9,10\ny,13,1,1,8,10\n"
    old, new = project.publish(CONFIG % 2, before), project.publish(CONFIG % 3, after)
    found = json.loads(project.command("diff", old, new, "--json").stdout)
    assert found["settings"] == [{"key": "costs.c.under", "before": "2", "after": "3"}]
    assert [change["label"] for change in found["inputs"]] == ["d.csv"]
    assert found["attribution"][1] == {
        "model": "A",
        "total_before": 19,
        "total": 76,
        "change": 57,
        "added_rows": 2 * 5,
        "removed_rows": -2 * 2,
        "restated_actuals": 2 * 3,
        "changed_predictions": -2,
        "changed_weights": 5 * 2 * 2,
        "changed_costs": 3 * 3 + (5 + 1 + 6 * 2),
    }
    shown = " ".join(project.command("diff", old, new).stdout.split())
    assert "Setting costs.c.under was 2, and is 3." in shown
    assert "A 19.0000 +10.00 -4.000 +6.000 -2.000 +20.00 +27.00 76.0000" in shown


@pytest.mark.parametrize(
    ("column", "cause"),
    [("y", "restated_actuals"), ("A", "changed_predictions"), ("w", "changed_weights"), ("rate", "changed_costs")],
)
def test_one_change_has_one_cause_and_the_causes_add_up(project, monkeypatch, column, cause):
    monkeypatch.setattr("costeval.runs.diff.attribution.bucket_count", lambda *_: 5)
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.gamma(3, 2, (500, 5)), columns=["y", "w", "rate", "A", "B"]).rename_axis("id")
    old = project.publish(CONFIG % 2, frame.to_csv(), part_cells=600)
    frame.loc[::3, column] *= 1.3
    new = project.publish(CONFIG % 2, frame.sample(frac=1, random_state=1).to_csv())
    own = next(own for own in diff(old, new)["attribution"] if own["model"] == "A")
    assert [name for name in CAUSES if own[name]] == [cause]
    assert math.fsum(own[name] for name in CAUSES) == own["change"] == own["total"] - own["total_before"]


@pytest.mark.parametrize(
    ("before", "after"), [(["1", "2"], ["1.0", "2.0"]), (["01/02/2026", "13/02/2026"], ["2026-02-01", "2026-02-13"])]
)
def test_keys_match_in_any_spelling(project, before, after):
    runs = [
        project.publish(CONFIG % 2, "id,y,w,rate,A,B\n{},5,1,1,4,4\n{},9,1,1,4,4\n".format(*keys))
        for keys in (before, after)
    ]
    assert {own[name] for own in diff(*runs)["attribution"] for name in CAUSES} == {0}


def test_a_model_that_holds_errors_keeps_them_when_the_actuals_are_restated(project):
    config = (CONFIG % 2).replace("[A, B]", "[{column: A, holds: error}, B]")
    runs = [project.publish(config, f"id,y,w,rate,A,B\n1,{y},1,1,3,4\n") for y in (5, 10)]
    causes = {own["model"]: [own[name] for name in CAUSES] for own in diff(*runs)["attribution"]}
    assert causes == {"A": [0] * 6, "B": [0, 0, 10, 0, 0, 0]}


def test_it_says_why_there_is_no_attribution(project):
    rows = "id,y,w,rate,A,B\n1,10,1,1,8,10\n"
    keyless = project.publish((CONFIG % 2).replace(", key: id", ""), rows)
    plain = project.publish((CONFIG % 4).replace("ledger", "[]"))
    assert "data.key" in diff(keyless, keyless)["why_no_attribution"]
    found = diff(keyless, plain)
    assert "need a ledger" in found["why_no_attribution"]
    assert [(m["value_before"], m["value"], m["change"]) for m in found["moves"][:2]] == [(0, 0, 0), (4, 8, 1)]


def test_a_bias_has_no_relative_change(project):
    config = "data: {source: d.csv, actual: y}\nmodels: [A]\nmetrics: [mae, bias]"
    old, new = project.publish(config, "y,A\n10,8\n10,12.02\n"), project.publish(config, "y,A\n10,6\n10,10.02\n")
    moves = json.loads(project.command("diff", old, new, "--json").stdout)["moves"]
    assert {move["measure"]: move["change"] for move in moves} == {"mae": pytest.approx(0), "bias": None}
