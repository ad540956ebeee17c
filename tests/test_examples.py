"""The example projects teach what they say, and what is generated has not drifted."""

import html
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import costeval

ROOT = Path(__file__).parents[1]
LESSONS = {
    "textbook": {"Cost": "A", "mae": "B"},
    "insurance": {"tweedie_deviance(1.5)": "Boosted"},
    "credit": {"Credit loss": "Scorecard"},
    "backtest": {"Staffing": "Staffing quantile", "mase": "Median"},
    "demand": {"Stock cost": "Quantile model", "mae": "Mean model"},
    "power": {"Imbalance": "Cautious", "mae": "Boosted"},
    "hospital": {"rmsle": "Fitted on log days", "rmse": "Fitted on days"},
}


def conform(document, name):
    jsonschema.validate(document, json.loads((ROOT / "schemas" / f"{name}.schema.json").read_bytes()))


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_example(path, tmp_path):
    evaluation = costeval.evaluate(path)
    leaders = evaluation.scores.query("rank == 1").set_index("measure").model
    assert {measure: leaders[measure] for measure in LESSONS[path.stem]} == LESSONS[path.stem]
    assert evaluation.gates.passed.all()
    conform(yaml.safe_load(path.read_bytes()), "config")
    folder = evaluation.write(tmp_path)
    for name in ("results", "manifest"):
        conform(json.loads((folder / f"{name}.json").read_bytes()), name)


@pytest.mark.parametrize(
    "wrong", [{"sumary": "total"}, {"metrics": ["mea"]}, {"costs": {"c": {"type": "linear", "undr": 1}}}]
)
def test_the_editor_schema_finds_mistakes(wrong):
    with pytest.raises(jsonschema.ValidationError):
        conform(wrong, "config")


def test_the_schemas_are_as_generated(tmp_path):
    subprocess.run([sys.executable, ROOT / "schemas" / "generate.py", tmp_path], check=True)
    for name in ("config.schema.json", "results.schema.json", "manifest.schema.json"):
        stored, made = (json.loads((folder / name).read_bytes()) for folder in (ROOT / "schemas", tmp_path))
        assert stored == made, "run `make examples`"


def test_the_example_report_shows_today_s_verdict():
    page = html.unescape((ROOT / "reports" / "example.html").read_text("utf-8"))
    for sentence in costeval.evaluate(ROOT / "configs" / "demand.yaml").to_dict()["verdict"]:
        assert sentence in page, "run `make examples`"
