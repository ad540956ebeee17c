"""What a batch prints, and what it leaves in the index."""

import shutil
from datetime import date, timedelta

import pytest

from costeval import DataError
from costeval.cli import terminal
from costeval.cli.failures import Unexpected
from costeval.cli.summaries import summary_of
from costeval.config.load import load
from costeval.runs.store import overview
from costeval.runs.store.run_id import RunId
from costeval.runs.store.status import lateness_of

CONFIG = "data: {source: d.csv, actual: y, key: id}\nmodels: A\noutputs: []\n"
ROWS = "id,y,A\nP1,10,11\n"


def page(project, name=""):
    return (project.folder / "out" / name / "index.html").read_text("utf-8")


def kept(project):
    return " ".join(path.read_text("utf-8") for path in (project.folder / "out").rglob("*") if path.is_file())


def test_every_config_has_its_line_in_order(project, run):
    gates = "gates: [{check: change, model: A, at_most: 1%}, {check: score, model: A, at_most: 0, level: warn}]"
    project.config(CONFIG + gates, ROWS)
    project.config(CONFIG.replace("d.csv", "late.csv"), name="late.yaml")
    ran = run("case.yaml", "absent.yaml", "late.yaml")
    good, absent, late = ran.lines
    assert [(gate["check"], gate["passed"]) for gate in good["gates"]] == [("change", True), ("score", False)]
    folder = str((project.folder / "out/case/latest").resolve())
    assert good["run"] == {"config": "case.yaml", "exit_code": 0, "folder": folder, "failure": None}
    assert (absent["run"]["exit_code"], late["run"]["exit_code"], late["run"]["folder"], ran.code) == (2, 3, None, 3)
    assert "late.csv: no such file" in late["run"]["failure"] and "Gate score WARNED" in ran.stderr
    assert page(project).index("Latest attempt failed") < page(project).index("1 of 2 gates warned")


def test_two_files_of_one_name_are_both_refused(project, run):
    project.config(f"{CONFIG}name: motor", ROWS)
    project.config(f"{CONFIG}name: Motor", name="other.yaml")
    project.config(CONFIG, name="third.yaml")
    ran = run("case.yaml", "other.yaml", "third.yaml", "./third.yaml")
    assert [line["run"]["exit_code"] for line in ran.lines] == [2, 2, 0, 0]
    assert "and so has other.yaml" in ran.stderr and not (project.folder / "out/motor").exists()


def test_an_as_of_date_may_be_a_day_ahead_and_no_more(project, run):
    project.config(CONFIG, ROWS)
    assert [run(as_of=str(date.today() + timedelta(days))).code for days in (2, 1)] == [2, 0]


def test_a_run_that_was_dated_far_ahead_does_not_stay_the_latest(project, run):
    project.config(CONFIG, ROWS)
    run(as_of="2026-01-04")
    folder = (project.folder / "out/case/latest").resolve()
    folder.rename(folder.with_name(folder.name.replace("2026", "2206", 1)))
    assert run(as_of="2026-01-05").lines[0]["run"]["folder"] == str((project.folder / "out/case/latest").resolve())


@pytest.mark.parametrize(
    ("options", "is_marked"),
    [
        ({"as_of": "2026-06-01", "overrides": ["data.source=late.csv"]}, False),
        ({"as_of": "2026-06-02", "overrides": ["data.source=late.csv"]}, True),
        ({"as_of": "2206-06-02"}, False),
        ({"overrides": ["sumary=total"]}, False),
    ],
)
def test_only_a_real_failure_marks_a_good_project(project, run, options, is_marked):
    project.config(CONFIG, ROWS)
    run(as_of="2026-06-02")
    assert run(**options).code in (2, 3)
    assert [("Latest attempt failed" in page(project, name)) for name in ("", "case")] == [is_marked] * 2


def test_a_config_that_failed_before_it_had_a_name_leaves_no_ghost(project, run):
    (project.folder / "out").mkdir()
    project.config(f"{CONFIG}name: motor\nsumary: total", ROWS)
    assert run().code == 2 and "Latest attempt failed" in page(project)
    project.config(f"{CONFIG}name: motor")
    assert run().code == 0 and "Latest attempt failed" not in page(project)


def test_the_pages_heal_when_a_run_is_deleted(project, run):
    project.config(CONFIG, ROWS)
    project.config(CONFIG, name="other.yaml")
    older, newer = (project.folder / run(as_of=day).lines[0]["run"]["folder"] for day in ("2026-06-01", "2026-06-02"))
    shutil.rmtree(newer)
    run("other.yaml")
    assert (project.folder / "out/case/latest").resolve() == older
    assert [newer.name in page(project, name) for name in ("", "case")] == [False, False]
    shutil.rmtree(older)
    run("other.yaml")
    assert "case/" not in page(project) and list((project.folder / "out/case").iterdir()) == []


def test_the_history_is_rendered_once(project, run, monkeypatch):
    project.config(CONFIG, ROWS)
    run()
    rendered, replace_page = [], overview._replace_page
    monkeypatch.setattr(overview, "_replace_page", lambda *a, **k: (rendered.append(a[1]), replace_page(*a, **k)))
    run()
    assert rendered.count("history.html.j2") == 1


@pytest.mark.parametrize(
    ("days_ago", "is_late"),
    [
        ([3, 4, 5], False),
        ([4, 5, 6], True),
        ([15, 22, 29], False),
        ([16, 23, 30], True),
        ([400, 401], False),
        ([4, 5, 6, 7, 8, 11, 12, 13, 14, 15, 18], False),  # working days, seen on a Tuesday morning
        ([9, 10, 11, 12, 90], True),
    ],
)
def test_falling_behind_its_own_rhythm(days_ago, is_late):
    today = date(2026, 6, 30)
    run_ids = [RunId(f"{today - timedelta(days)}_x_y") for days in days_ago]
    assert bool(lateness_of(run_ids, today)) == is_late


def test_the_index_shows_doubts_staleness_and_another_config(project, run):
    rows = "id,w,y,A\n" + "".join(f"P{n},{1 + n % 3},{n},{n + 1}\n" for n in range(30))
    doubtful = "name: motor\ndata: {source: d.csv, actual: y, weight: w}\nmodels: A\noutputs: []\n"
    for day, name in (("01", "old.yaml"), ("02", "old.yaml"), ("03", "new.yaml")):
        project.config(doubtful + "costs: {c: {type: linear, under: w, over: w}}", rows, name)
        ran = run(name, as_of=f"2026-06-{day}")
    for words in ("1 doubt", "Stale", "Another config", "came from old.yaml", "Written 20"):
        assert words in page(project)
    assert "came from old.yaml" in ran.stderr and ran.lines[0]["doubts"][0]["words"] in ran.stderr


def test_the_terminal_shows_doubts_ahead_of_the_verdict(project, capsys):
    results = project.results(CONFIG + "metrics: [mae, within(10%), actual_to_expected]", ROWS)
    findings = results["verdict"]
    results |= {"doubts": [{"kind": "level", "words": "Mind this."}], "verdict": ["Mind this.", *findings]}
    terminal.show_run("Title", results, [])
    shown = capsys.readouterr().out
    assert shown.count("Mind this.") == 1 and shown.index("Doubt: Mind this.") < shown.index(findings[0])


BAD_ROWS = {
    "a cell": ("id,y,A\nPX-77123,987654,Smith\n", "line 2"),
    "a long row": ("id,y,A\nP1,1,2\nPX-77123,987654,1,Smith\nP3,1,2\n", "line 3"),
    "a key twice": ("id,y,A\nPX-77123,987654,1\nPX-77123,1,1\n", "line"),
    "a total": ("id,y,A\nP1,987650,1\nP2,4,1\nTotal,987654,2\n", "line 4"),
    "no header": ("Smith,PX-77123,x\nP2,1,2\n", "has no column"),
    "a decimal mark": ("id;y;A\nPX-77123;987,654;1\n", "line 2"),
}


@pytest.mark.parametrize("is_private", [False, True])
@pytest.mark.parametrize("fault", BAD_ROWS)
def test_no_row_is_kept_of_a_failure(project, run, fault, is_private):
    project.config(CONFIG + f"privacy: {{rows: {not is_private}}}".lower(), BAD_ROWS[fault][0])
    (project.folder / "out").mkdir()
    ran = run()
    assert ran.code == 3 and BAD_ROWS[fault][1] in page(project)
    seen = kept(project) + (ran.stderr + str(ran.lines) if is_private else "")
    assert [word for word in ("PX-77123", "987654", "987,654", "Smith") if word in seen] == []


@pytest.mark.parametrize(
    ("error", "summary"),
    [
        (
            DataError(
                'q1 2026.csv: column "y" must be above 0 (2 of 1,200 rows)\n  line 7   id P1   -4\n  line 9   x\nMend.'
            ),
            'q1 2026.csv: column "y" must be above 0 (2 of 1,200 rows), at line 7 and line 9.',
        ),
        (
            DataError('the query: invalid input: "Smith" and \'Jones\', for 987.5 on 2026-03-01 in "id"'),
            'the query: invalid input: "…" and "…", for … on … in "id"',
        ),
        (
            DataError("d.csv: no rows are left to score: of 1,248 rows, 1,248 are left out by `where` or `window`."),
            "d.csv: no rows are left to score: of 1,248 rows, 1,248 are left out by `where` or `window`.",
        ),
        (Unexpected(KeyError("PX-77123")), "costeval failed on something that it should have handled: KeyError."),
    ],
)
def test_a_summary_withholds_whatever_the_config_does_not_say(project, error, summary):
    assert summary_of(error, load(project.config(CONFIG))) == summary
