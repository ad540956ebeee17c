"""The real command: exit codes, streams, and what it leaves behind."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import costeval

ROOT = Path(__file__).parents[2]
CONFIG = "data: {source: d.csv, actual: y}\nmodels: [A, B]\ncosts: {c: {type: linear, under: 4, over: 1}}\n"
ROWS = "y,A,B\n10,8,9\n20,22,16\n"


def test_run_from_a_checkout(project):
    project.config(CONFIG, ROWS)
    done = subprocess.run(
        [sys.executable, ROOT / "evaluate.py", "case.yaml"], cwd=project.folder, capture_output=True, text=True
    )
    assert "1 A 5.000 2.000 2.000 0 2 B 10.00" in " ".join(done.stdout.split())
    files = {path.name for path in (project.folder / "reports/case/latest").iterdir()}
    assert files == {*"SHA256SUMS config.yaml manifest.json rankings.csv report.html results.json segments.csv".split()}  # noqa: SIM905


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--set", "gates=[{check: score, model: B, at_most: 9}]", "--json"], 1, "Gate score FAILED"),
        (["--set", "sumary=total"], 2, 'Did you mean "summary"'),
        (["--as-of", "soon"], 2, "2026-03-31"),
        (["--wrokers", "2"], 2, "--workers"),
        (["--set", "data.actual=z"], 3, 'no column "z"'),
        (["--out", "d.csv"], 4, "cannot be written"),
    ],
)
def test_exit_codes(project, arguments, code, words):
    project.config(CONFIG + "outputs: []", ROWS)
    done = project.command("run", "case.yaml", *arguments)
    assert done.returncode == code and words in done.stderr
    assert bool(done.stdout) == (project.folder / "reports").exists() == (code == 1)


def test_a_closed_pipe_is_not_a_failed_gate(project):
    project.config(CONFIG + "outputs: []", ROWS)
    reader, writer = os.pipe()
    os.close(reader)
    for arguments in (["run", "case.yaml"], ["verify", "reports/case"]):
        command = [sys.executable, "-m", "costeval", *arguments]
        done = subprocess.run(command, cwd=project.folder, stdout=writer, stderr=subprocess.PIPE)
        assert (done.returncode, b"Traceback" in done.stderr) == (4, False)


def test_check_writes_nothing(project):
    project.config(CONFIG, ROWS)
    done = project.command("check", "case.yaml", "absent.yaml")
    assert (done.returncode, done.stdout) == (2, "case.yaml: valid. 2 of 2 rows to score, for 2 models.\n")
    assert {path.name for path in project.folder.iterdir()} == {"case.yaml", "d.csv"}


def test_help_loads_neither_pandas_nor_pandera(project):
    done = project.command("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "verify" in done.stdout and "typer" in done.stderr
    assert "pandas" not in done.stderr and "pandera" not in done.stderr


def test_a_terminal_gets_a_progress_bar(project):
    project.config(CONFIG, ROWS)
    ours, theirs = pty.openpty()
    program = (
        "import costeval.cli.terminal as t, costeval.cli as c; t._QUIET_SECONDS = 0; c.main(['check', 'case.yaml'])"
    )
    subprocess.run(
        [sys.executable, "-c", program], cwd=project.folder, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    assert b"100%" in os.read(ours, 1 << 16)


def test_python_gives_what_the_command_gives(project):
    path = project.config(CONFIG + "segments: y\ntime: y\nbaseline: B\noutputs: []", ROWS)
    printed = json.loads(project.command("run", "case.yaml", "--json").stdout)
    folder = project.folder / printed.pop("run")["folder"]
    assert json.loads((folder / "results.json").read_bytes()) == printed
    evaluation = costeval.evaluate(path, pd.read_csv(project.folder / "d.csv"))
    assert evaluation.to_dict() == printed
    assert json.loads((evaluation.write(project.folder / "out") / "results.json").read_bytes()) == printed
    assert evaluation.scores.query("measure == 'c'").value.tolist() == [5, 10]
    assert evaluation.segments.c.tolist() == [8, 4, 2, 16]
    assert evaluation.periods.B.tolist() == [4, 16]
    assert (evaluation.savings.amount[0], evaluation.pairs.difference[0], len(evaluation.gates)) == (5, -5, 0)
    assert evaluation.break_even.model.tolist() == ["B", "A"]


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        (
            "Policy id;Day;Exposure;Actual;glm;null\n"
            + "".join(f"P{n};{13 + n}.01.2026;0,5;{n},5;{n},25;{n + 1}\n" for n in range(9)),
            ["actual: Actual", "weight: Exposure", "key: [Policy id]", "time: Day", "  - glm"],
        ),
        (
            "store,model,observed,predicted\n" + "".join(f"s{n},{m},{n},{n + 1}\n" for n in range(9) for m in "XY"),
            ["actual: observed", "key: [store]", "names_from: model", "column: predicted"],
        ),
        ('y,"a: #1 [x]"\n1,2\n3,3\n', ["actual: y", '- "a: #1 [x]"']),
    ],
)
def test_init_writes_a_config_that_runs_and_invents_no_rates(project, rows, lines):
    project.write("my data/q4.csv", rows)
    assert project.command("init", "my data/q4.csv").returncode == 0
    text = (project.folder / "q4.yaml").read_text("utf-8")
    assert [line for line in lines if line not in text] == []
    assert costeval.evaluate(project.folder / "q4.yaml").to_dict()["rank_by"] == "mae"


def test_init_can_be_told_how_to_read_the_file(project):
    project.write("d.xls", "réel\tprévu\n1\t2\n3\t3\n".encode("cp1252"))
    assert "--set data.source.format=" in project.command("init", "d.xls").stderr
    project.command("init", "d.xls", "--set", "data.source.format=csv", "--set", "data.source.encoding=cp1252")
    assert costeval.evaluate(project.folder / "d.yaml").scores.value[0] == 0.5


def test_init_never_overwrites(project):
    project.config("mine", ROWS, name="d.yaml")
    assert project.command("init", "d.csv").returncode == 2
    assert (project.folder / "d.yaml").read_text() == "mine"
