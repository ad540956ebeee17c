"""Runs of one project: their order, the previous run, and the index."""

import hashlib
import json
import shutil
from datetime import date

import pytest

from costeval import ConfigError
from costeval.report.trend import trend

CONFIG = "data: {source: d.csv, actual: y}\nmodels: A\ngates: [{check: change, model: A, at_most: 10%}]\noutputs: []"


def run(project, miss, day, text=CONFIG):
    folder = project.publish(text, f"y,A\n0,{miss}\n", as_of=date(2026, 6, day))
    return json.loads((folder / "manifest.json").read_bytes())


def test_a_backfill_moves_neither_latest_nor_another_comparison(project):
    first, newest = run(project, 100, 10), run(project, 200, 20)
    assert run(project, 199, 15)["previous"]["run"] == first["run"]
    assert run(project, 1, 5)["previous"] is None
    assert (project.folder / "out/case/latest").resolve().name == newest["run"]
    assert run(project, 200, 20)["gates"] == newest["gates"]


def test_a_retry_from_another_working_folder_is_still_a_retry(project):
    run(project, 100, 1)
    worse = project.write("worse.csv", "y,A\n0,200\n")
    arguments = ["run", project.folder / "case.yaml", "--out", project.folder / "out", "--set", f"data.source={worse}"]
    for name in ("one", "two"):
        (elsewhere := project.folder / name).mkdir()
        assert type(project)(elsewhere).command(*arguments).returncode == 1


def test_a_backfill_does_not_hide_a_failed_attempt(project):
    run(project, 1, 1)
    project.command("run", "case.yaml", "--out", "out", "--as-of", "2026-06-03", "--set", "data.source=late.csv")
    for day, is_shown in (("2026-06-02", True), ("2026-06-03", False), ("soon", False)):
        project.command("run", "case.yaml", "--out", "out", "--as-of", day)
        assert ("Latest attempt failed" in (project.folder / "out/index.html").read_text("utf-8")) == is_shown


def test_a_damaged_previous_run_is_noted(project):
    (project.folder / "out/case" / run(project, 100, 1)["run"] / "results.json").write_text("{")
    assert "no comparison" in run(project, 500, 2, CONFIG.replace("gates", "#"))["notes"][0]


def test_the_report_says_what_changed(project):
    run(project, 100, 1)
    report = project.folder / "out/case" / run(project, 105, 2, CONFIG.replace("[]", "html"))["run"] / "report.html"
    for words in ("Since the previous run", "Input d.csv has changed", "Setting outputs was [], and is html.", "+5%"):
        assert words in report.read_text("utf-8")


def test_two_configs_never_share_a_folder_by_accident(project):
    project.publish(CONFIG, "y,A\n1,2\n")
    elsewhere = CONFIG.replace("d.csv", "../d.csv")
    with pytest.raises(ConfigError, match="Give this project a `name`"):
        project.publish(elsewhere, name="other/case.yaml")
    project.publish(f"{CONFIG}\nname: case", name="moved.yaml")
    with pytest.raises(ConfigError, match="came from another config"):
        project.publish("extends: moved.yaml", name="child.yaml")


def test_nobody_else_s_index_is_overwritten(project):
    project.config(CONFIG, "y,A\n1,2\n")
    page = project.write("site/index.html", "<h1>Ours</h1>")
    done = project.command("run", "case.yaml", "--out", "site")
    assert (done.returncode, "not written by costeval" in done.stderr, page.read_text()) == (2, True, "<h1>Ours</h1>")


def test_latest_is_mended_after_a_copy_that_followed_links(project):
    run(project, 1, 1)
    (project.folder / "out").rename(project.folder / "old")
    shutil.copytree(project.folder / "old", project.folder / "out")
    assert run(project, 1, 2)["run"] == (project.folder / "out/case/latest").resolve().name


def test_a_batch_goes_on_and_the_index_shows_what_failed(project):
    project.write("d.csv", "y,A\n1,2\n")
    for name in ("good", "data", "config"):
        project.config(f"{CONFIG}\nname: {name}-project", name=f"{name}.yaml")
    configs = ["data.yaml", "config.yaml", "good.yaml"]
    done = project.command("run", *configs)
    sums = (project.folder / "reports/good-project/latest/SHA256SUMS").read_bytes()
    assert (done.returncode, f"sha256:{hashlib.sha256(sums).hexdigest()}" in done.stderr) == (0, True)
    assert "attempt" not in (project.folder / "reports/index.html").read_text("utf-8")

    project.config(f"{CONFIG}\nname: data-project".replace("d.csv", "late.csv"), name="data.yaml")
    project.config("models: [", name="config.yaml")
    done = project.command("run", *configs, "--json")
    assert [json.loads(line)["run"]["exit_code"] for line in done.stdout.splitlines()] == [3, 2, 0]
    assert done.returncode == 3
    assert "data.yaml bad data 3 config.yaml bad config 2 good.yaml A done 0" in " ".join(done.stderr.split())
    lines = (project.folder / "reports/index.html").read_text("utf-8").split("<tr>")[2:]
    assert ["Latest attempt failed" in line for line in lines] == [True, True, False]
    assert "late.csv: no such file" in (project.folder / "reports/data-project/index.html").read_text("utf-8")

    project.write("late.csv", "y,A\n1,2\n")
    assert project.command("run", "data.yaml").returncode == 0
    assert (project.folder / "reports/index.html").read_text("utf-8").count("Latest attempt failed") == 1


def test_the_trend_has_a_true_time_axis_with_each_date_s_last_run():
    def headline(value, measure="mae"):
        return {"measure": measure, "basis": "mean", "standings": [{"model": "A", "rank": 1, "value": value}]}

    days = [(1, headline(9, "rmse")), (2, headline(5)), (3, headline(7)), (3, headline(6)), (30, headline(4))]
    (line,) = trend([(date(2026, 6, day), own) for day, own in days]).lines
    assert [(point.x - line.points[0].x, point.y) for point in line.points] == [(0, 5), (1, 6), (28, 4)]
