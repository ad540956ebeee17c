"""What must hold for every measure. A new metric is covered by being registered; a new cost needs its docs row."""

import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from costeval.analysis.outcome import results_json
from costeval.config.load import load
from costeval.measures.costs import COSTS
from costeval.measures.metrics import METRICS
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
MEASURES = [*COSTS, *VARIED, *METRICS]
RANDOM = np.random.default_rng(11)
FRAME = pd.DataFrame({name: RANDOM.gamma(3, 8, 600).round(1) + 0.1 for name in "yABCDE"}).assign(
    w=RANDOM.integers(1, 4, 600).astype(float), g=RANDOM.choice(list("pqr"), 600), t=RANDOM.integers(0, 40, 600)
)
FRAME.loc[:50, "A"] = FRAME.y[:51]


def run(frame=FRAME, weight="w", error="actual - predicted", **options):
    config = {
        "data": {"actual": "y", "weight": weight},
        "models": list("ABCDE"),
        "costs": {kind: EXAMPLES[kind] for kind in COSTS} | VARIED,
        "metrics": list(METRICS),
        "segments": "g",
        "time": "t",
        "error": error,
    }
    return run_stages(load(config, with_frame=True), Options(date(2026, 1, 1), **options), frame).results


def figures(results, measure, fields=("value", "total", "under", "over")):
    scores = sorted((s for s in results["scores"] if s["measure"] == measure), key=lambda score: score["model"])
    return [s[field] for s in scores for field in fields] + [s["values"][measure] for s in results["segments"]]


@pytest.fixture(scope="module")
def runs():
    repeated = FRAME.loc[FRAME.index.repeat(FRAME.w)]
    return {
        "base": run(),
        "exact": run(FRAME.assign(**dict.fromkeys("ABCDE", FRAME.y))),
        "shuffled": run(FRAME.sample(frac=1, random_state=1)),
        "small parts": run(part_cells=700, workers=3),
        "compiled": run(compiled=True, part_cells=4000),
        "repeated": run(repeated, weight=1),
        "scaled": run(weight="1000 * w"),
        "flipped": run(error="predicted - actual"),
    }


@pytest.mark.parametrize("measure", MEASURES)
def test_laws(runs, measure):
    base = figures(runs["base"], measure)
    assert all(base[:4]), "the data must exercise both sides"
    for same in ("shuffled", "small parts", "compiled", "repeated"):
        assert figures(runs[same], measure) == pytest.approx(base, rel=1e-11), same
    assert figures(runs["scaled"], measure, ["value"]) == pytest.approx(figures(runs["base"], measure, ["value"]))
    assert figures(runs["flipped"], measure) == [-x if measure == "bias" else x for x in base]
    assert set(figures(runs["exact"], measure, ["value"])) == {1 if measure == "actual_to_expected" else 0}
    for score in runs["base"]["scores"]:
        assert score["under"] + score["over"] == pytest.approx(score["total"])


def test_any_number_of_workers_gives_the_same_bytes():
    assert len({results_json(run(part_cells=700, workers=workers)) for workers in (1, 2, 5)}) == 1


@pytest.mark.parametrize("name", METRICS)
def test_every_metric_has_a_row_in_the_docs(name):
    assert f"\n| `{name}` |" in PAGE
