"""LibreOffice recalculates the workpaper from its bare formulas, and must come to the reported figures."""

import json
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

from costeval import ConfigError, DataError
from costeval.pipeline.verify import verify
from costeval.runs.store import checksums
from costeval.scoring.passes import row_limit
from tests.measures.test_laws import EXAMPLES, VARIED

RANDOM = np.random.default_rng(5)
# Tenths, so that many misses land on an edge.
TABLE = pd.DataFrame({name: RANDOM.integers(1, 40, 60) / 10 for name in ("y", "A", "B", "w", "r")}).assign(
    k=range(60), g=RANDOM.choice(["=1+1", "north"], 60), gappy=np.where(np.arange(60) % 3, 2.0, np.nan)
)
TIERS = [{"above": 0.3, "rate": "r"}, {"above": 1.1, "rate": "2 * r", "charge": 5}]
COSTS = {name: rule for name, rule in (EXAMPLES | VARIED).items() if name != "decision"} | {
    "plain": {"type": "linear", "under": 2, "over": 2},
    "edge": {"type": "threshold", "threshold": 0.1, "under": "r", "over": "where(g == 'north', 3, r)"},
    "marginal": {"type": "tiered", "mode": "marginal", "under": TIERS * 1 + [{"above": 2, "rate": 9}] * 9, "over": []},
    "whole": {"type": "tiered", "mode": "whole", "under": TIERS, "over": TIERS[:1], "scale": "log"},
    "rooted": {
        "type": "power",
        "exponent": 0.5,
        "under": "coalesce(gappy * r, 7)",
        "over": "-r",
        "allow_negative": True,
    },
    "written": {
        "type": "formula",
        "loss": "where(shortfall > 0.2 and not r < 1, round(shortfall ** 2, 1), -excess * -r)",
    },
}
METRICS = ["mae", "rmse", "rmsle", "mape", "smape", "wape", "poisson_deviance", "gamma_deviance", "bias"]
METRICS += ["actual_to_expected", "tweedie_deviance(1.5)", "within(10%)", "gini"]
DATA = {"source": "d.csv", "actual": "y", "weight": "w", "key": "k"}
EVENTS = {"source": {"path": "d.csv", "columns": {"y": "y > 2", "A": "A / 4", "B": "B / 4"}}}
CONFIGS = {
    "costs": {"costs": COSTS, "metrics": METRICS, "segments": "g"},
    "errors": {
        "costs": COSTS,
        "models": ["A", {"column": "B", "holds": "log"}, {"column": "none", "holds": "error"}],
        "error": "predicted - actual",
        "summary": "total",
    },
    "decisions": {
        "data": DATA | EVENTS,
        "metrics": "log_loss",
        "costs": {
            "own": {"type": "decision", "under": "r", "over": 1},
            "flat": {"type": "decision", "under": "r", "over": 1, "cutoff": 0.3},
        },
    },
    "forecasts": {
        "data": DATA | {"series": "g", "where": "k > 20", "season": 1, "origin": None},
        "time": "k",
        "models": {"column": "A", "quantiles": {0.1: "A", 0.9: "B"}},
        "metrics": ["mase", "wis", "coverage(80%)", "rmsse"],
    },
}


def config_of(name):
    return json.dumps({"data": DATA, "models": ["A", "B"], "outputs": "workpaper"} | CONFIGS[name])


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory, unavailable):
    """Each config's results, and its tie-out after recalculation. The last has had a rate changed."""
    from tests.conftest import Project

    office = shutil.which("soffice") or unavailable("LibreOffice is not installed")
    project, results = Project(tmp_path_factory.mktemp("workpapers")), {}
    for name in [*CONFIGS, "changed"]:
        folder = project.publish(
            config_of(name if name in CONFIGS else "costs"),
            TABLE.assign(none=TABLE.r).to_csv(index=False),
            name=f"{name}.yaml",
        )
        results[name] = json.loads((folder / "results.json").read_bytes())
        book = openpyxl.load_workbook(folder / "workpaper.xlsx")  # which drops the stored results of the formulas
        if name == "changed":
            next(row for row in book["Rates"] if (row[0].value, row[1].value) == ("plain", "over"))[2].value = 5
        book.save(project.folder / f"{name}.xlsx")
    command = [
        office,
        f"-env:UserInstallation={(project.folder / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
    ]
    subprocess.run(
        [*command, "--outdir", "done", *(f"{name}.xlsx" for name in results)],
        cwd=project.folder,
        check=True,
        capture_output=True,
    )
    return {
        name: (own, pd.read_excel(project.folder / "done" / f"{name}.xlsx", sheet_name=None, engine="calamine"))
        for name, own in results.items()
    }


@pytest.mark.parametrize("name", CONFIGS)
def test_the_formulas_give_the_reported_figures(recalculated, name):
    results, sheets = recalculated[name]
    for score, line in zip(results["scores"], sheets["Tie-out"].itertuples(), strict=False):
        assert (line.Measure, line.Model) == (score["measure"], score["model"])
        if score["measure"] in ("gini", "rmsse"):
            assert line.Agrees.startswith("Not worked here")
        else:
            assert (line.Total, line.Value) == pytest.approx((score["total"], score["value"]), rel=1e-11), line
            assert line.Agrees == "Yes"


def test_a_rate_s_cell_moves_its_own_totals(recalculated):
    results, sheets = recalculated["changed"]
    for score, line in zip(results["scores"], sheets["Tie-out"].itertuples(), strict=False):
        if score["measure"] == "plain":
            assert (line.Total, line.Agrees) == (pytest.approx(score["under"] + 5 / 2 * score["over"]), "No")
        else:
            assert line.Agrees != "No"


def test_labels_stay_text(recalculated):
    assert set(recalculated["costs"][1]["Rows"]["g"]) == {"=1+1", "north"}


def test_too_many_rows_are_refused(project, monkeypatch):
    monkeypatch.setattr(row_limit, "MOST_ROWS", 59)
    assert "more than 59 rows" in project.refusal(DataError, config_of("costs"), TABLE.to_csv(index=False))


@pytest.mark.parametrize(
    ("more", "words"), [("privacy: {rows: false}", "privacy"), ("time: k\nmetrics: rmsse", "no sum")]
)
def test_pairings_that_are_refused(project, more, words):
    assert words in project.refusal(
        ConfigError, f"data: {{source: d.csv, actual: y}}\nmodels: A\noutputs: workpaper\n{more}"
    )


@pytest.mark.parametrize(("cell", "content"), [(None, None), ("D2", 99), ("F3", "=0")])
def test_verify_holds_the_workpaper_to_the_run(project, cell, content):
    folder = project.publish("data: {source: d.csv, actual: y}\nmodels: A\noutputs: workpaper", "y,A\n1,2\n3,5\n")
    if cell:
        book = openpyxl.load_workbook(folder / "workpaper.xlsx")
        book["Rows"][cell] = content
        book.save(folder / "workpaper.xlsx")
        (folder / checksums.SUMS).write_bytes(checksums.sums_of(folder))
    assert ["workpaper.xlsx" in line for line in verify(folder).differences[:1]] == [True] * bool(cell)
