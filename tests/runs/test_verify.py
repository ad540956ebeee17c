import hashlib
import json
import shutil
import socket
import sqlite3
from pathlib import Path
from unittest import mock

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from costeval import ConfigError
from costeval.analysis.results import FORMAT
from costeval.config.load import load
from costeval.data.read.files import File
from costeval.pipeline.verify import verify
from costeval.runs.store.folder import Run
from costeval.runs.store.manifest import fingerprint

FROZEN = Path(__file__).parents[1] / "frozen"
ROWS = "id,g,day,y,w,A,B\n" + "".join(
    f"{n},{'pq'[n % 2]},2026-06-{n + 1:02},{10 + n},{1 + n % 3},{8 + 1.5 * n if n != 4 else ''},{11 + n}\n"
    for n in range(20)
)
CONFIG = """
data: {source: d.csv, actual: y, weight: w, key: id, where: id != 2, missing: drop, window: {last: 28 days}}
models: [A, B]
costs: {c: {type: linear, under: 3, over: w}}
segments: g
time: day
gates: [{check: score, model: A, at_most: 1}]
outputs: [%s]
"""
EVERYTHING = CONFIG % "html, csv, xlsx, ledger"


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8", newline="")


@pytest.fixture
def folder(project):
    return project.publish(EVERYTHING, ROWS)


def test_one_changed_byte_in_any_file_is_a_difference(folder):
    assert "from the inputs" in verify(folder).confirmed[-1]
    for path in folder.iterdir():
        content = path.read_bytes()
        for at in (0, len(content) // 2, len(content) - 1):
            path.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
            assert verify(folder).differences, (path.name, at)
        path.unlink()
        assert path.name in verify(folder).differences[0]
        path.write_bytes(content)
    (folder / "notes.txt").touch()
    assert verify(folder).differences == ["notes.txt is not listed in SHA256SUMS."]


def edit_workbook(folder):
    book = openpyxl.load_workbook(folder / "results.xlsx")
    book["Rankings"]["D2"] = 0.5
    book.save(folder / "results.xlsx")


def edit_ledger(name):
    def change(folder):
        table = pq.read_table(folder / "ledger.parquet")
        figures = table[name].to_pylist()
        figures[9] += 1
        pq.write_table(
            table.set_column(table.column_names.index(name), name, pa.array(figures)), folder / "ledger.parquet"
        )

    return change


EDITS = {
    "a score": lambda folder: edit(folder / "results.json", '"over": ', '"over": 1'),
    "a p-value": lambda folder: edit(folder / "results.json", '"p_value": ', '"p_value": 1, "was": '),
    "the verdict": lambda folder: edit(folder / "results.json", "lowest", "highest"),
    "a model": lambda folder: edit(folder / "config.yaml", "model: A", "model: B"),
    "the ranking measure": lambda folder: edit(folder / "results.json", '"rank_by": "c"', '"rank_by": "d"'),
    "an added file": lambda folder: (folder / "summary.html").write_text("A is best."),
    "a gate": lambda folder: edit(folder / "manifest.json", '"passed": false', '"passed": true'),
    "the as-of date": lambda folder: edit(folder / "manifest.json", '"as_of": "2026-06-30', '"as_of": "2026-06-29'),
    "a rate": lambda folder: edit(folder / "config.yaml", "under: 3", "under: 4"),
    "the rankings": lambda folder: edit(folder / "rankings.csv", "B,1,", "B,1,9"),
    "a marked figure": lambda folder: edit(folder / "report.html", '"scores/0/value">', '"scores/0/value">1'),
    "the working": lambda folder: edit(folder / "report.html", '<td class="step cost">', '<td class="step cost">1'),
    "the workbook": edit_workbook,
    "a loss": edit_ledger("loss.c.A"),
    "an actual": edit_ledger("actual"),
}


@pytest.mark.parametrize("what", EDITS)
def test_an_edit_with_mended_checksums_is_a_difference(project, folder, what, mend):
    EDITS[what](folder)
    mend(folder)
    assert verify(folder).differences
    (project.folder / "d.csv").unlink()
    assert verify(folder).differences


def test_the_comparison_with_the_previous_run_is_checked(project, mend):
    config = (CONFIG % "").replace("score", "change").replace("at_most: 1", "at_most: 1%")
    project.publish(config, ROWS)
    folder = project.publish(config.replace("under: 3", "under: 9"))
    assert verify(folder).differences == []
    edit(folder / "manifest.json", '"value_before": ', '"value_before": 1')
    mend(folder)
    assert "previous/moves/0/value_before" in verify(folder).differences[0]


def test_links_in_a_config_do_not_upset_it(project):
    about = "title: see ftp://u:Zebra77@example.org/x\nabout: {purpose: 'https://example.org/?code=12&a=b, and more'}"
    config = f"data: {{source: d.csv, actual: y, where: 'g != \"https://example.org/?key=1\"'}}\nmodels: B\n{about}"
    folder = project.publish(config, ROWS)
    assert "from the inputs" in verify(folder).confirmed[-1]
    assert not any(b"Zebra77" in path.read_bytes() for path in folder.iterdir())


def test_names_that_would_collide_in_the_ledger_are_refused(project):
    costs = "costs: {a: &rule {type: fixed, under: 1, over: 1}, a.b: *rule}"
    config = f"data: {{source: d.csv, actual: y}}\nmodels: [b.c, c]\n{costs}"
    assert '"loss.a.b.c"' in project.refusal(ConfigError, config, "y,b.c,c\n1,2,3\n", ledger=True)
    done = project.command("check", "case.yaml", "--set", "outputs=ledger")
    assert (done.returncode, '"loss.a.b.c"' in done.stderr) == (2, True)


def test_exit_codes_as_the_inputs_move_on(project):
    with_ledger, without = project.publish(CONFIG % "ledger", ROWS), project.publish(CONFIG % "")
    assert project.command("verify", "out/case").returncode == 0
    project.write("d.csv", ROWS.replace(",29,", ",28,"))
    done = project.command("verify", without)
    assert (done.returncode, "d.csv has changed since the run" in done.stdout) == (1, True)
    done = project.command("verify", with_ledger)
    assert (done.returncode, "from the ledger" in done.stdout, "d.csv has changed" in done.stdout) == (0, True, True)
    (project.folder / "d.csv").unlink()
    done = project.command("verify", without)
    assert (done.returncode, "d.csv: no such file" in done.stderr) == (3, True)


def test_a_run_is_verified_on_another_machine(project, tmp_path_factory):
    run, there = project.publish(CONFIG % "", ROWS).relative_to(project.folder), tmp_path_factory.mktemp("there")
    shutil.move(project.folder / "out", there)
    shutil.move(project.folder / "d.csv", there)
    assert "from the inputs" in verify(there / run).confirmed[-1]
    alone = shutil.move(there / run, tmp_path_factory.mktemp("alone") / "received")
    assert verify(alone).unchecked
    assert "from the inputs" in verify(alone, there).confirmed[-1]


def test_nothing_outside_is_read_on_the_word_of_the_checksums(project, folder, mend):
    outside = project.write("secret.txt", "secret")
    (folder / "link").symlink_to(outside)
    mend(folder)
    with (folder / "SHA256SUMS").open("a") as file:
        file.write(f"{hashlib.sha256(b'secret').hexdigest()}  {outside}\n")
    found = " ".join(verify(folder).differences)
    assert "link is a link or a folder" in found and "is listed in SHA256SUMS, but absent" in found


def test_a_database_is_contacted_only_when_asked(project):
    with sqlite3.connect(project.folder / "d.db") as database:
        pd.DataFrame({"y": [1, 2], "A": [2, 4]}).to_sql("t", database)
    folder = project.publish("data: {source: {url: 'sqlite:///d.db', query: select * from t}, actual: y}\nmodels: A")
    assert "without --connect" in verify(folder).unchecked[0]
    assert "from the inputs" in verify(folder, connect=True).confirmed[-1]
    with database:
        database.execute("update t set y = 5")
    assert "gives other rows" in verify(folder, connect=True).differences[0]


def test_nor_is_a_url_that_a_variable_hides(project, monkeypatch):
    monkeypatch.setenv("PLACE", "d.csv")
    folder = project.publish("data: {source: '${PLACE}', actual: y}\nmodels: B\noutputs: []", ROWS)
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("PLACE", f"http://127.0.0.1:{server.getsockname()[1]}/d.csv")
        assert "without --connect" in verify(folder).unchecked[0]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "shape",
    [
        "data: {source: d.csv, actual: y, key: id, missing: drop, where: 'g == \"p\" or id > 9', sum_by: [g, w]}\n"
        "models: [A, B]",
        "data: {source: d.csv, actual: y, key: id}\nmodels: {names_from: m, column: p, source: long.csv}\ncluster: ID",
        "data: {source: d.csv, actual: y, join: {source: rates.csv, key: g}, weight: rate}\n"
        "models: B\nsegments: [g, w]",
        "data: {source: d.csv, where: 'date(left(day, 7)) > \"2020-01-01\"'}\nmodels: {column: B, holds: error}",
        "data: {source: {path: d.csv, columns: {week: week(day)}}, actual: y}\n"
        "models: {column: B, holds: log}\ntime: week",
    ],
)
def test_the_ledger_adds_up_and_stands_in_for_the_inputs(project, shape):
    project.write("long.csv", "id,m,p\n" + "".join(f"{n},{m},{n * k}\n" for n in range(20) for k, m in enumerate("XY")))
    project.write("rates.csv", "g,rate\np,2\nq,3\n")
    cost = "costs: {c: {type: threshold, threshold: 1, under: w, over: 1}}\nerror: predicted - actual"
    folder = project.publish(f"{shape}\n{cost}\noutputs: [html, ledger]", ROWS, part_cells=40)
    results, ledger = json.loads((folder / "results.json").read_bytes()), pd.read_parquet(folder / "ledger.parquet")
    for score in results["scores"]:
        total = (ledger.weight * ledger[f"loss.{score['measure']}.{score['model']}"]).sum()
        assert total == pytest.approx(score["total"])
    assert ledger.rows.sum() == results["rows"]["read"]
    assert ledger.rows[ledger.excluded.isna()].sum() == results["rows"]["scored"]
    (project.folder / "d.csv").unlink()
    found = verify(folder)
    assert (found.differences, "from the ledger" in found.confirmed[-1]) == ([], True)


def test_format_1_always_opens(project):
    """These folders were written by 0.1.0. Never write them again."""
    old, new = FROZEN / "format-1" / "old", FROZEN / "format-1" / "new"
    assert project.command("verify", old).stdout.endswith("is verified. Its figures came only from the ledger.\n")
    assert project.command("verify", new, "--inputs", new.parent).stdout.endswith("came from the inputs.\n")
    moved = json.loads(project.command("diff", old, new, "--json").stdout)["attribution"]
    assert [(own["model"], own["restated_actuals"]) for own in moved] == [("A", -2 * 2), ("B", 2 * 4 * 2)]


def test_format_2_always_opens(project):
    """This zip was written by 0.2.0. Never write it again."""
    inputs = FROZEN / "format-2"
    packed = project.write("frozen.zip", (inputs / "frozen.zip").read_bytes())
    from_ledger = project.command("verify", packed).stdout
    assert "Approved by Model risk" in from_ledger and from_ledger.endswith("came only from the ledger.\n")
    assert project.command("verify", packed, "--inputs", inputs).stdout.endswith("came from the inputs.\n")
    shutil.unpack_archive(packed, project.folder)
    [run] = project.folder.glob("2026-*")
    assert project.command("diff", FROZEN / "format-1" / "new", run).returncode == 0


def test_a_newer_format_is_refused_by_name(project, folder):
    edit(folder / "manifest.json", f'"format": {FORMAT}', f'"format": {FORMAT + 1}')
    for arguments in (["verify", folder], ["diff", folder, folder]):
        done = project.command(*arguments)
        assert (done.returncode, f"has format {FORMAT + 1}" in done.stderr) == (3, True)


def test_an_input_that_today_s_reader_refuses_does_not_pass_by_its_ledger(project, folder, mend):
    """The run is made to record a file with a row that is too long, as if an older reader had let that through."""
    refused = project.write("d.csv", ROWS + "20,p,2026-06-21,1,1,1,1,extra\n").read_bytes()
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["inputs"][0] |= {"sha256": hashlib.sha256(refused).hexdigest(), "size": len(refused)}
    manifest["fingerprint"] = fingerprint(manifest["inputs"], Run(folder).resolved, manifest["window"])
    manifest["run"] = manifest["run"][:-12] + manifest["fingerprint"][:12]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    mend(folder)
    found = verify(folder)
    assert (found.worked_from, found.differences) == (None, [])
    assert "refuses the input" in found.unchecked[0] and "line 22" in found.unchecked[1]


def test_inputs_are_hashed_once_and_the_config_is_loaded_once(folder):
    with (
        mock.patch.object(File, "sha256", autospec=True, side_effect=File.sha256) as hashed,
        mock.patch("costeval.runs.store.folder.load", side_effect=load) as loaded,
    ):
        assert verify(folder).worked_from == "inputs"
    assert (hashed.call_count, loaded.call_count) == (1, 1)
