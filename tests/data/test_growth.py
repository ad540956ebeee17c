"""Inputs whose cost once grew faster than they did."""

import numpy as np
import pandas as pd
import pytest

import costeval
from costeval import DataError
from costeval.data.combine import buckets

JOINED = """
data: {source: d.csv, actual: y, key: k%s}
models: {source: m.csv, names_from: model, column: value}
"""


def test_a_key_that_both_sides_repeat_is_refused_before_the_join(project):
    project.write("m.csv", "k,model,value\n" + "a,A,1\n" * 4000)
    message = project.refusal(DataError, JOINED % "", "k,y\n" + "a,1\n" * 3000)
    assert "the key (k) must be unique" in message
    assert "a is on 3,000 rows, and on 4,000 of m.csv" in message


def test_repeats_that_where_leaves_out_are_not_joined(project):
    project.write("m.csv", "k,model,value\n" + "".join(f"a,M{model},{model}\n" for model in range(200)))
    vintages = "k,y,vintage\n" + "".join(f"a,{vintage},{vintage}\n" for vintage in range(1000))
    results = project.results(JOINED % ", where: vintage == 7" + "metrics: [mae]", vintages)
    assert [score["model"] for score in results["scores"] if score["value"] == 0] == ["M7"]


@pytest.mark.parametrize(("length", "least", "most"), [(8, 1, 1), (4000, 4, 8)])
def test_long_labels_are_spread_over_more_buckets(monkeypatch, length, least, most):
    counts, make = [], buckets.Buckets.__init__

    def counted(self, stream, key, count, staging):
        counts.append(count)
        make(self, stream, key, count, staging)

    monkeypatch.setattr(buckets.Buckets, "__init__", counted)
    labels = [f"{row // 2:0{length}}x" for row in range(20_000)]
    frame = pd.DataFrame({"label": labels, "y": 3.0, "A": 1.0})
    config = {"data": {"actual": "y", "sum_by": "label"}, "models": "A", "metrics": ["mae"]}
    assert costeval.evaluate(config, frame).scores.value.tolist() == [4]
    assert least <= counts[0] <= most


@pytest.mark.parametrize("seed", range(40))
def test_whole_number_keys_in_any_order(project, seed):
    """Stretches that rise, lie close together or lie far apart, with or without a repeat."""
    random = np.random.default_rng(seed)
    start = int(random.choice([-(2**62), -70, 0, 2**53]))
    keys = start + np.r_[np.arange(90), 10**9 + np.arange(seed % 3 * 5)]
    random.shuffle(keys[seed % 2 * 30 : random.choice([90, 100])])
    repeats = seed % 5 // 2
    keys[-1 - random.choice(40, repeats, replace=False)] = keys[random.choice(40, repeats, replace=False)]
    pd.DataFrame({"k": keys, "y": 2.0, "A": 1.0}).to_parquet(project.folder / "d.parquet")
    config = "data: {source: d.parquet, actual: y, key: k}\nmodels: A"
    if repeats:
        message = project.refusal(DataError, config, part_cells=40)
        assert "must be unique" in message and message.count("as on") == repeats
    else:
        assert project.results(config, part_cells=40)["rows"]["scored"] == len(keys)
