"""What a `change` gate compares with: an alarm stays on until the figure recovers or someone accepts it."""

import json
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import costeval
from costeval import RunError
from costeval.pipeline.verify import verify
from costeval.runs.store import publish
from costeval.runs.store.decisions import decide
from costeval.runs.store.folder import Run

FROZEN = Path(__file__).parents[1] / "frozen" / "format-1"
PLAIN = "data: {source: d.csv, actual: y}\nmodels: A\noutputs: []\n"
GATE = "gates: [{check: change, model: A, at_most: 10%}]"
CONFIG = PLAIN + GATE


def run(project, miss, day, text=CONFIG, **options):
    rows = miss if isinstance(miss, str) else f"y,A\n0,{miss}\n"
    return Run(project.publish(text, rows, as_of=date(2026, 6, day), **options))


def gate(run):
    return run.manifest["gates"][0]


def passes(project, *arguments, **options):
    return gate(run(project, *arguments, **options))["passed"]


def test_a_retry_of_a_failed_gate_fails_again(project):
    first = gate(run(project, 100, 1))
    assert first["passed"] and "no previous run" in first["words"]
    assert passes(project, 110, 2)
    tries = [gate(run(project, 122, day)) for day in (3, 3, 4)]
    assert tries == [tries[0]] * 3 and not tries[0]["passed"]
    assert tries[0]["words"] == (
        "A's mae went from 110.0, as of 2026-06-02, to 122.0, a change of +10.91%; the limit is a rise of 10%."
    )
    assert passes(project, 120, 5) and passes(project, 131, 6)


@pytest.mark.parametrize("lull", [PLAIN, CONFIG.replace("10%", "500%"), CONFIG.replace("10%", "10%, level: warn")])
def test_a_night_without_the_gate_clears_nothing(project, lull):
    run(project, 100, 1)
    run(project, 200, 2, lull)
    assert gate(run(project, 200, 3))["measured"] == 1


def test_runs_of_one_day_do_not_creep(project):
    run(project, 100, 1)
    assert passes(project, 108, 2) and not passes(project, 116, 2)


def test_a_backfill_behind_an_alarm_does_not_clear_it(project):
    run(project, 100, 10)
    assert not passes(project, 115, 20)
    assert passes(project, 108, 15) and not passes(project, 115, 20) and not passes(project, 115, 21)


def test_an_approval_counts_until_it_is_withdrawn(project):
    run(project, 100, 1)
    decide(failed := run(project, 200, 2), "Model risk")
    assert "as of 2026-06-02 and approved" in gate(run(project, 200, 2))["words"]
    assert passes(project, 205, 3)
    decide(failed, "Audit", reject=True)
    assert gate(run(project, 205, 4))["yardstick"]["value"] == 100


def test_an_approval_of_another_run_does_not_count(project):
    good, failed = run(project, 100, 1), run(project, 200, 2)
    approval = decide(good, "Model risk").path
    shutil.copytree(approval.parent, approval.parent.with_name(failed.folder.name))
    assert not passes(project, 200, 3)


def test_against_the_approved_run(project):
    config = CONFIG.replace("10%", "10%, against: approved")
    first = run(project, 100, 1, config)
    assert not gate(first)["passed"] and "costeval sign" in gate(first)["words"]
    decide(first, "Model risk")
    assert [passes(project, miss, day, config) for day, miss in ((2, 108), (3, 116), (4, 90))] == [True, False, True]


def test_pruning_the_good_runs_does_not_clear_an_alarm(project):
    good = run(project, 100, 1)
    run(project, 200, 2)
    shutil.rmtree(good.folder)
    assert not passes(project, 200, 3) and passes(project, 105, 4)


def test_nor_does_renaming_the_model(project):
    run(project, 100, 1)
    run(project, 200, 2)
    renamed = CONFIG.replace("models: A", "models: {name: B, column: A}").replace("model: A", "model: B")
    assert not passes(project, 200, 3, renamed)
    again = run(project, 200, 4, renamed)
    assert not gate(again)["passed"]
    assert verify(again.folder).differences == []
    decide(again, "Model risk")
    assert passes(project, 200, 5, renamed)


def test_a_mean_is_compared_with_a_mean(project):
    config = CONFIG + "\ncosts: {c: {type: linear, under: 1, over: 1}}"
    run(project, "y,A\n0,1\n0,1\n0,1\n", 1, config + "\nsummary: total")
    assert gate(run(project, 2, 2, config))["measured"] == 1


@pytest.mark.parametrize(("step", "per"), [("D", "period"), ("h", "hour")])
def test_totals_are_compared_per_period(project, step, per):
    config = CONFIG + "\ncosts: {c: {type: linear, under: 1, over: 1}}\nsummary: total\ntime: t"

    def rows(count, miss):
        return "t,y,A\n" + "".join(f"{time},0,{miss}\n" for time in pd.date_range("2026-05-01", None, count, step))

    run(project, rows(7, 1), 1, config)
    found = gate(run(project, rows(2, 3), 2, config))
    assert found["measured"] == 2 and f"A's c per {per} went from 1.000" in found["words"]


@pytest.mark.parametrize(
    ("measure", "before", "now", "worsening"),
    [
        ("bias", "10,8\n10,8", "10,13\n10,13", 0.5),
        ("actual_to_expected", "11,10\n11,10", "8,10\n8,10", 1),
        ("actual_to_expected", "8,10\n8,10", "11,10\n11,10", -0.5),
        ("within(10%)", "10,10\n10,10", "10,10\n10,20", 0.5),
        ("within(10%)", "10,10\n10,20", "10,10\n10,10", -1),
    ],
)
def test_worsening_follows_the_measure(project, measure, before, now, worsening):
    config = CONFIG.replace("10%", f"10%, measure: {measure}") + f"\nmetrics: [mae, {measure}]"
    run(project, f"y,A\n{before}\n", 1, config)
    found = gate(run(project, f"y,A\n{now}\n", 2, config))
    assert (found["measured"], found["passed"]) == (pytest.approx(worsening), worsening < 0)


def test_a_rise_from_zero_fails(project):
    run(project, 0, 1)
    assert not passes(project, 1, 2) and not passes(project, 1, 3)


@pytest.mark.parametrize("damage", [lambda text: "{", lambda text: text.replace("100.0", "500.0")])
def test_a_damaged_yardstick_never_lets_a_gate_pass(project, damage):
    results = run(project, 100, 1).folder / "results.json"
    results.write_text(damage(results.read_text()))
    with pytest.raises(RunError, match="needs an earlier run that cannot be read"):
        run(project, 500, 2)


def test_damage_behind_the_yardstick_stops_nothing(project):
    old, _ = run(project, 100, 1), run(project, 100, 2)
    (old.folder / "results.json").unlink()
    assert passes(project, 100, 3)


def test_another_config_file_fails_the_gate_until_a_run_is_approved(project):
    run(project, 100, 1, f"name: motor\n{PLAIN}", name="other.yaml")
    config = f"name: motor\n{CONFIG}"
    first = run(project, 1, 2, config)
    assert not gate(first)["passed"] and "came from other.yaml" in first.manifest["config_change"]
    assert verify(first.folder).differences == []
    second = run(project, 1, 3, config)
    assert not gate(second)["passed"] and second.manifest["config_change"] is None
    decide(second, "Model risk")
    assert passes(project, 1, 4, config)


@pytest.mark.parametrize(
    ("name", "edit", "is_gone", "is_one_checkout", "is_same"),
    [
        ("", "title: New", True, False, True),
        ("name: motor", "", False, False, True),
        ("name: motor", "title: New", False, False, False),
        ("name: motor", "", False, True, False),
    ],
)
def test_a_checkout_that_has_moved_is_the_same_config(project, name, edit, is_gone, is_one_checkout, is_same):
    config = f"{name}\n{CONFIG}\n".replace("d.csv", "../d.csv")
    run(project, 1, 1, config, name="old/case.yaml")
    if is_gone:
        shutil.rmtree(project.folder / "old")
    if is_one_checkout:
        (project.folder / ".git").mkdir()
    assert passes(project, 1, 2, config + edit, name="new/case.yaml") == is_same


def test_a_format_1_run_is_a_yardstick(project):
    old = Run(FROZEN / "new")
    shutil.copytree(old.folder, project.folder / "out" / old.manifest["project"] / old.id)
    was = next(own["value"] for own in old.results["scores"] if (own["measure"], own["model"]) == ("mae", "A"))
    config, name = f"name: {old.manifest['project']}\n{CONFIG}", old.manifest["config_files"][0]["path"]
    new = Run(project.publish(config, f"y,A\n0,{2 * was}\n", name=name, as_of=old.as_of + timedelta(1)))
    assert (gate(new)["measured"], gate(new)["yardstick"]["run"]) == (pytest.approx(1), old.id)
    assert verify(new.folder).differences == []
    assert old.id in (new.folder.parent / "index.html").read_text("utf-8")


def test_a_recorded_yardstick_is_held_to_its_run(project, mend):
    run(project, 100, 1)
    folder = run(project, 200, 2).folder
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["gates"][0]["yardstick"]["total"] = 7.0
    (folder / "manifest.json").write_text(json.dumps(manifest))
    mend(folder)
    assert "gates/0/yardstick/total" in verify(folder).differences[0]


@cache
def outcome_of(miss, limit, title):
    gates = [{"check": "change", "model": "A", "at_most": limit}] if limit else []
    config = {"title": title, "data": {"actual": "y"}, "models": "A", "gates": gates, "outputs": []}
    return costeval.evaluate(config, pd.DataFrame({"y": [0.0], "A": [float(miss)]}))._outcome


class Killed(BaseException):
    pass


RUNS = st.tuples(
    st.sampled_from(["run", "run", "run", "killed"]),
    st.integers(-4, 1),  # days after the newest run: a backfill, a rerun or the next day's
    st.sampled_from([100, 108, 115, 200]),
    st.sampled_from(["10%", "10%", "500%", None]),
    st.sampled_from(["", "Second try"]),
)
DECISIONS = st.tuples(st.sampled_from(["approve", "reject"]), st.integers(0, 20))


@given(st.lists(st.one_of(RUNS, RUNS, RUNS, DECISIONS), min_size=4, max_size=12))
def test_once_failed_the_same_figure_never_passes_until_a_run_is_approved(steps):
    """The oracle knows only the rule as users are told it, and nothing of how the yardstick is chosen."""
    with tempfile.TemporaryDirectory() as out, mock.patch("costeval.runs.store.overview.write_history"):
        runs, newest = [], date(2026, 6, 1)
        alarms = {}  # each figure that has failed, and the as-of date since which it has
        for kind, *details in [("run", 0, 100, "10%", ""), ("run", 5, 115, "10%", ""), *steps]:
            if kind in ("approve", "reject"):
                decide(runs[details[0] % len(runs)], "Model risk", reject=kind == "reject")
                if kind == "approve":
                    alarms.clear()
                continue
            offset, miss, limit, title = details
            day = newest + timedelta(offset)
            outcome = replace(outcome_of(miss, limit, title), as_of=day)
            if kind == "killed":
                with suppress(Killed), mock.patch.object(Path, "rename", side_effect=Killed):
                    publish.publish(outcome, Path(out))
                continue
            runs.append(Run(publish.publish(outcome, Path(out)).folder))
            newest = max(newest, day)
            if limit == "10%" and day >= alarms.get(miss, date.max):
                assert not gate(runs[-1])["passed"]
            elif limit == "10%" and not gate(runs[-1])["passed"] and day == newest:
                alarms[miss] = day
            elif limit != "10%" or gate(runs[-1])["passed"]:
                # A lower figure that is in bounds, on that day or after, is a recovery.
                alarms = {own: since for own, since in alarms.items() if day < since or not miss < own <= 1.1 * miss}


def test_a_new_ranking_measure_does_not_clear_an_alarm(project):
    run(project, 100, 1)
    assert not passes(project, 200, 2)
    priced = CONFIG + "\ncosts: {c: {type: linear, under: 1, over: 1}}"
    assert not passes(project, 200, 3, priced)
    decide((held := run(project, 200, 4, priced)), "Model risk")
    assert not gate(held)["passed"] and passes(project, 200, 5, priced)


def test_two_projects_from_one_template_are_not_each_others_yardstick(project):
    project.write("north/d.csv", "y,A\n0,1000\n")
    project.write("south/d.csv", "y,A\n0,10\n")
    assert passes(project, 1, 1, f"name: motor\n{CONFIG}", name="north/case.yaml")
    assert not passes(project, 1, 2, f"name: motor\n{CONFIG}", name="south/case.yaml")
