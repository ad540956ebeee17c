"""Folders, wildcards, and the columns that a path gives."""

import fsspec
import pytest

from costeval import DataError


def config(source, rest=""):
    return f"data: {{source: '{source}', actual: y}}\nmodels: A\n{rest}"


def by_level(results):
    return {segment["level"]: segment["values"]["mae"] for segment in results["segments"]}


def test_a_folder_is_a_data_set(project):
    for name, miss in {"g=N/a.csv": 1, "g=S%2FE/_late.csv": 3, "_temporary/g=N/a.csv": 50, ".old/a.csv": 70}.items():
        project.write(f"d [1]/{name}", f"y,A\n10,{10 + miss}\n")
    project.write("d [1]/g=other/own.csv", "y,A,G\n10,15,W\n")
    project.write("d [1]/_SUCCESS", "")
    project.write("d [1]/g=N/.a.csv.crc", "x")
    (project.folder / "d [1]/a-latest").symlink_to("g=N")
    outcome = project.outcome(config("d [1]", "segments: g"))
    assert by_level(outcome.results) == {"N": 1, "S/E": 3, "W": 5}
    skipped = {entry["label"].removeprefix("d [1]/"): entry["reason"] for entry in outcome.inputs[0]["skipped"]}
    assert skipped.keys() >= {".old", "_temporary", "_SUCCESS", "g=N/.a.csv.crc", "a-latest/a.csv"}
    assert skipped["a-latest/a.csv"] == "the same file as d [1]/g=N/a.csv"


def test_a_folder_that_is_spelled_out_is_read(project):
    project.write("_in/a.csv", "y,A\n1,3\n")
    for source in ("_in", "_in/*.csv", "_*/a.csv", "./_in/../_in/*"):
        assert project.values(config(source)) == {"A": 2}
    assert "It passes over _in" in project.refusal(DataError, config("*/a.csv"))


@pytest.mark.parametrize(
    "source", ["hub/{team}/*.csv", "hub/*/????-??-{team}.csv", "hub/{team}/*-{team}.csv", "**/{team}/[0-9]*.csv"]
)
def test_a_name_in_braces_is_a_column(project, source):
    project.write("hub/a-1/2026-01-a-1.csv", "y,A\n10,11\n")
    project.write("hub/07/2026-01-07.csv", "A;y\n13;10\n")
    assert by_level(project.results(config(source, "segments: team"))) == {"a-1": 1, "07": 3}


def test_a_name_in_braces_does_not_hide_a_column(project):
    project.write("a/d.csv", "y,A,Team\n10,11,b\n")
    assert 'has a column "team" of its own' in project.refusal(DataError, config("{team}/d.csv"))


def test_a_link_that_leads_nowhere_is_not_passed_over(project):
    project.write("in/a.csv", "y,A\n1,3\n")
    (project.folder / "in/b.csv").symlink_to("gone.csv")
    assert "b.csv: no such file" in project.refusal(DataError, config("in/*.csv"))


def test_a_delta_table_with_replaced_files(project):
    project.write("t/a.csv", "y,A\n1,3\n")
    project.write("t/_delta_log/0.json", '{"add":{"path":"a.csv"}}\n')
    assert project.values(config("t")) == {"A": 2}
    project.write("t/_delta_log/1.json", '{"remove":{"path":"a.csv"}}\n')
    assert "Delta table" in project.refusal(DataError, config("t"))


def test_patterns_and_folders_in_a_store(project):
    store = fsspec.filesystem("memory")
    for name, text in {"2026-a.csv": "y,A\n1,2\n", "2026-b.csv": "y,A\n1,4\n", "_SUCCESS": ""}.items():
        store.pipe(f"/{project.folder.name}/g=N/{name}", text.encode())
    url = f"memory://{project.folder.name}"
    assert by_level(project.results(config(url, "segments: g"))) == {"N": 2}
    assert by_level(project.results(config(url + "/g=N/????-{team}.csv", "segments: team"))) == {"a": 1, "b": 3}
