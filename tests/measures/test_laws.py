"""What must hold for every measure. A new metric is covered by being registered; a new cost needs its docs row."""

import re
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from costeval.analysis.outcome import results_json
from costeval.config.load import load
from costeval.measures.accuracy import Mae
from costeval.measures.costs import COSTS
from costeval.measures.metrics import example_names, metric_named
from costeval.measures.series_metrics import ScaledMetric
from costeval.pipeline.stages import Options, run_stages

PAGE = (Path(__file__).parents[2] / "docs" / "measures.md").read_text("utf-8")
EXAMPLES = {
    kind: yaml.safe_load(rule) for kind, rule in re.findall(r"^\| `(\w+)` \|.*`(\{type: .*\})` \|$", PAGE, re.M)
}
TIERS = [{"above": n, "rate": n} for n in range(6)]
VARIED = {
    "per_row": {"type": "linear", "under": "w + 1", "over": "0.1 * predicted", "threshold": "5%", "cap": 9},
    "logs": {"type": "threshold", "under": 3, "over": 1, "threshold": 0.2, "scale": "log1p"},
    "long": {"type": "tiered", "mode": "marginal", "under": TIERS, "over": TIERS[:2]},
}
# A scaled metric depends on each series' history, so its rows cannot be repeated in place of weights.
MEASURES = [*COSTS, *VARIED, *(name for name in example_names() if not isinstance(metric_named(name), ScaledMetric))]
FOR_EVENTS = {"decision", "log_loss", "auc"}
WHEN_EXACT = {"actual_to_expected": 1, "within(10%)": 100, "coverage(80%)": 100, "r2": 1, "auc": 1}

RANDOM = np.random.default_rng(11)
FRAME = pd.DataFrame({name: RANDOM.gamma(3, 8, 600).round(1) + 0.1 for name in "yABCDE"}).assign(
    w=RANDOM.integers(1, 4, 600).astype(float), g=RANDOM.choice(list("pqr"), 600), t=RANDOM.integers(0, 40, 600)
)
FRAME.loc[:50, "A"] = FRAME.y[:51]
EVENTS = FRAME.assign(y=(FRAME.y > 30).astype(float), **{name: FRAME[name] / (FRAME[name] + 60) for name in "ABCDE"})


def run(frame=FRAME, weight="w", error="actual - predicted", **options):
    """Score every measure that suits the frame, which holds either amounts or events."""
    names = [name for name in MEASURES if (name in FOR_EVENTS) == (frame.y.max() == 1)]
    spread = 0.2 * frame.A.ne(frame.y).any()
    frame = frame.assign(**{f"{name}-low": frame[name] * (1 - spread) for name in "ABCDE"})
    frame = frame.assign(**{f"{name}-high": frame[name] * (1 + spread) for name in "ABCDE"})
    config = {
        "data": {"actual": "y", "weight": weight},
        "models": [{"column": name, "quantiles": {0.1: f"{name}-low", 0.9: f"{name}-high"}} for name in "ABCDE"],
        "costs": {name: rule for name, rule in (EXAMPLES | VARIED).items() if name in names},
        "metrics": [name for name in example_names() if name in names],
        "segments": "g",
        "time": "t",
        "error": error,
        "improve": False,
    }
    return run_stages(load(config, with_frame=True), Options(date(2026, 1, 1), **options), frame).results


def figures(results, measure, fields=("value", "total", "under", "over")):
    scores = sorted((s for s in results["scores"] if s["measure"] == measure), key=lambda score: score["model"])
    return [s[field] for s in scores for field in fields] + [s["values"][measure] for s in results["segments"]]


@cache
def runs_of(events):
    frame = EVENTS if events else FRAME
    return {
        "base": run(frame),
        "exact": run(frame.assign(**dict.fromkeys("ABCDE", frame.y))),
        "shuffled": run(frame.sample(frac=1, random_state=1)),
        "small parts": run(frame, part_cells=700, workers=3),
        "compiled": run(frame, compiled=True, part_cells=4000),
        "repeated": run(frame.loc[frame.index.repeat(frame.w)], weight=1),
        "scaled": run(frame, weight="1000 * w"),
        "flipped": run(frame, error="predicted - actual"),
    }


@pytest.mark.parametrize("measure", MEASURES)
def test_laws(measure):
    runs = runs_of(measure in FOR_EVENTS)
    base = figures(runs["base"], measure)
    assert all(base[:4]), "the data must exercise both sides"
    for same in ("shuffled", "small parts", "compiled", "repeated"):
        assert figures(runs[same], measure) == pytest.approx(base, rel=1e-11), same
    assert figures(runs["scaled"], measure, ["value"]) == pytest.approx(figures(runs["base"], measure, ["value"]))
    assert figures(runs["flipped"], measure) == [-x if measure == "bias" else x for x in base]
    exact = figures(runs["exact"], measure, ["value"])
    if measure == "gini":  # the best that any order can do depends on the actuals
        assert min(exact) > max(figures(runs["base"], measure, ["value"]))
    else:
        assert set(exact) == {WHEN_EXACT.get(measure, 0)}
    for score in runs["base"]["scores"]:
        assert score["under"] + score["over"] == pytest.approx(score["total"])


def test_any_number_of_workers_gives_the_same_bytes():
    assert len({results_json(run(part_cells=700, workers=workers)) for workers in (1, 2, 5)}) == 1


@pytest.mark.parametrize("name", example_names())
def test_every_metric_has_a_row_in_the_docs(name):
    assert re.search(rf"\n\| `{metric_named(name).name}(\(.*\))?` \|", PAGE)


@pytest.mark.parametrize("name", example_names())
def test_only_a_metric_that_adds_up_and_is_better_lower_can_rank(name):
    metric = metric_named(name)
    assert not metric.ranked or (metric.direction == "lower" and metric.adds_up)
    assert (metric.target is not None) == (metric.direction == "target")


def test_a_subclass_does_not_replace_a_metric():
    class Louder(Mae):
        pass

    assert type(metric_named("mae")) is Mae
