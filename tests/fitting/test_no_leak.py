"""A prediction never depends on an actual that its fit was not allowed to see. The checks hold to the last bit."""

import numpy as np
import pandas as pd
import pytest

from costeval.fitting import sample

MODELS = [
    "A",
    "B",
    {"name": "Tuned", "adjust": "A"},
    {"name": "Levels", "adjust": "A", "by": "g"},
    {"name": "Mix", "blend": ["A", "B"]},
    {"name": "Local", "route": ["A", "B"], "by": "g"},
]
CHAIN = [
    *MODELS[:3],
    {"name": "Half", "value": "(Tuned + B) / 2"},
    {"name": "Chain", "blend": ["Half", "Tuned"]},
]
MEASURES = {
    "linear": {},
    "steps": {"cost": {"type": "threshold", "threshold": 8, "under": 5, "over": 1}, "data": {"weight": "w"}},
    "deviance": {"metrics": ["gamma_deviance"]},
    "by series": {"metrics": ["wape"], "average": "series", "data": {"series": "g"}},
}


def upset(frame, rows, seed=1):
    factors = np.random.default_rng(seed).lognormal(0.5, 1, len(frame))
    return frame.assign(y=np.where(rows, frame.y * factors, frame.y))


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("models", "rows", "block"), [(MODELS, 600, 1), (MODELS, 3200, 6), (CHAIN, 400, 4)])
def test_a_block_changes_no_prediction_in_it_or_before_it(run, sales, measure, models, rows, block):
    frame, settings = sales(rows, seed=block), {"time": "t", **MEASURES[measure]}
    if measure == "by series":
        frame["g"] = (np.arange(rows) // 100 % 3).astype(str)
        frame["t"] = np.arange(rows) % 100 + np.arange(rows) // 300 / 100
    edges = np.unique(frame.t)[np.array([block, block + 1]) * frame.t.nunique() // 10]
    before = run.predictions(frame, models, **settings)
    after = run.predictions(upset(frame, frame.t.between(*edges, inclusive="left")), models, **settings)
    assert before[frame.t < edges[1]].equals(after[frame.t < edges[1]])
    assert not before[frame.t >= edges[1]].equals(after[frame.t >= edges[1]])


@pytest.mark.parametrize("models", [MODELS, CHAIN])
@pytest.mark.parametrize("cluster", [3, 17])
def test_a_cluster_changes_none_of_its_own_predictions(run, sales, models, cluster):
    frame = sales(seed=cluster)
    own = frame.c == cluster
    changed = frame.assign(y=np.where(own, -3 * frame.y, frame.y))  # negative, to try the floor of zero too
    before, after = (run.predictions(rows, models, cluster="c") for rows in (frame, changed))
    assert before[own].equals(after[own])
    assert not before[~own].equals(after[~own])


def test_an_independent_row_does_not_change_its_own_prediction(run, sales):
    frame = sales(60)
    before, after = (
        run.predictions(rows, MODELS, independent=True) for rows in (frame, upset(frame, frame.index == 7))
    )
    assert before.loc[7].equals(after.loc[7])
    assert not before.equals(after)


@pytest.mark.parametrize("sample_rows", [200_000, 100])
def test_a_forecast_knows_nothing_after_its_origin(run, monkeypatch, sample_rows):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", sample_rows)
    random = np.random.default_rng(2)
    frame = pd.DataFrame([(origin, origin + step) for origin in range(80) for step in (1, 9, 20)], columns=["o", "t"])
    level = random.uniform(60, 140, 101)
    frame["y"], frame["A"] = (level + random.normal(0, 10, 101))[frame.t], level[frame.t]
    models, settings = ["A", MODELS[2]], {"time": "t", "data": {"origin": "o"}}
    before, after = (run.predictions(rows, models, **settings) for rows in (frame, upset(frame, frame.t > 44)))
    assert before[frame.o <= 44].equals(after[frame.o <= 44])
    assert (before.Tuned != before.A)[frame.o == 44].all()
    assert not before.equals(after)


def test_the_first_block_is_left_as_it_was_or_averaged(run, sales):
    frame = sales()
    first = run.predictions(frame, MODELS, time="t", cluster="c")[frame.t < 10]
    for name, expected in {"Tuned": first.A, "Levels": first.A, "Mix": (first.A + first.B) / 2}.items():
        assert first[name].tolist() == expected.tolist()
    assert first.Local.tolist() == first.Mix.tolist()
