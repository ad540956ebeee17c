"""JSON Lines, Feather, the corners of Parquet and of workbooks, and tables from Python."""

import gzip
import shutil
import subprocess
from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow

from costeval import DataError

FRAME = pd.DataFrame({"g": ["n", "s", "s"], "y": [10, 20, 30], "A": [11.0, 22, 36]})


def config(source, rest=""):
    return f"data: {{source: {source}, actual: y}}\nmodels: A\n{rest}"


def by_level(results):
    return {segment["level"]: segment["values"]["mae"] for segment in results["segments"]}


WRITERS = {
    "d.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "d.ndjson.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "d.feather": lambda path: FRAME.to_feather(path, chunksize=1),
    "d.arrow": lambda path: pl.from_pandas(FRAME).cast({"g": pl.Categorical}).write_ipc(path),
    "d.arrows": lambda path: pl.from_pandas(FRAME).write_ipc_stream(path),
    "d.parquet.gzip": lambda path: FRAME.to_parquet(path, compression="gzip"),
    "d.parquet.gz": lambda path: path.write_bytes(gzip.compress(FRAME.to_parquet())),
    "d.parquet": lambda path: pq.write_table(
        pa.table(FRAME), path, use_dictionary=False, column_encoding={"g": "DELTA_LENGTH_BYTE_ARRAY"}
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format(project, name):
    WRITERS[name](path := project.folder / name)
    for part_cells in (6, 1 << 21):
        assert by_level(project.results(config(name, "segments: g"), part_cells=part_cells)) == {"n": 1, "s": 4}
    path.write_bytes(path.read_bytes()[:-20])
    assert project.refusal(DataError, config(name)).startswith(name)


def test_json_lines_have_the_keys_of_every_line(project):
    late = '{"A": "14", "y": 10, "g": 12345678901234567890123, "more": {"k": [1]}}'
    project.write("d.jsonl", "\ufeff" + '{"y": 10, "A": 11.0}\r\n\n' * 300 + late)
    outcome = project.outcome(config("d.jsonl", "segments: g"))
    assert by_level(outcome.results)["12345678901234567890123"] == 4
    assert outcome.inputs[0]["lines"] == {"titles": 0, "header": 0, "rows": 301, "blanks": 300, "notes": 0}
    assert "a list or an object on line 601" in project.refusal(DataError, config("d.jsonl", "segments: more"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("d.dta", b"", "a Stata file"),
        ("d.sas7bdat", b"", "a SAS file"),
        ("d.RData", b"", "an RData"),
        ("d.tar.gz", b"", "a tar archive"),
        ("d.csv", b"Rar!\x1a\x07\x00", "a rar archive"),
        ("d.json", b'[{"y": 1, "A": 2}]', "line 1 is not one whole JSON object"),
    ],
)
def test_a_format_that_is_not_read_is_named(project, name, content, words):
    project.write(name, content)
    assert words in project.refusal(DataError, config(name))


def test_a_named_range_index_is_a_column(project):
    FRAME.set_axis(pd.RangeIndex(5, 11, 2, name="id")).to_parquet(project.folder / "d.parquet", row_group_size=2)
    assert by_level(project.results(config("d.parquet", "segments: id"), part_cells=6)) == {"5": 1, "7": 2, "9": 6}


@pytest.mark.parametrize("value", [[1.0], {"k": 1.0}])
def test_a_nested_column_matters_only_in_use(project, value):
    FRAME.assign(n=[value] * 3).to_parquet(project.folder / "d.parquet")
    assert project.values(config("d.parquet")) == {"A": 3}
    assert 'column "n" holds lists or structs' in project.refusal(DataError, config("d.parquet", "segments: n"))


def test_periods_and_the_end_of_time(project):
    until = pa.array([datetime(2025, 6, 1), datetime(2025, 6, 1), datetime(9999, 12, 31)], pa.timestamp("us"))
    table = pa.table(FRAME.assign(t=pd.period_range("2024Q1", periods=3, freq="Q"))).append_column("until", until)
    pq.write_table(table, project.folder / "d.parquet", use_deprecated_int96_timestamps=True)
    where = 't >= "2024-04-01" and until < "2026-01-01"'
    assert project.values(f"data: {{source: d.parquet, actual: y, where: '{where}'}}\nmodels: A") == {"A": 2}


FORMULAS = pd.DataFrame({"y": [10, 20], "A": ["=A2+1", "=A3-20"], "B": [12, 22]})


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_formulas_that_were_never_calculated(project, engine):
    FORMULAS.to_excel(project.folder / "d.xlsx", index=False, engine=engine)
    dropping = config("d.xlsx").replace("actual: y", "actual: y, missing: drop")
    assert 'column "A" has a formula that was never calculated, first on row 2' in project.refusal(DataError, dropping)
    assert project.values(config("d.xlsx").replace("models: A", "models: B")) == {"B": 2}


def test_formulas_whose_results_were_supplied(project):
    with pd.ExcelWriter(project.folder / "d.xlsx", engine="xlsxwriter") as book:
        FORMULAS.to_excel(book, sheet_name="S", index=False)
        book.sheets["S"].write_formula("B2", "=A2+1", value=11)
    assert project.values(config("d.xlsx")) == {"A": 10.5}


def test_formulas_that_a_spreadsheet_program_has_calculated(project, unavailable):
    program = shutil.which("soffice") or unavailable("LibreOffice is not installed")
    FORMULAS.assign(A=["=A2-10", "=A3-20"]).to_excel(project.folder / "d.xlsx", index=False, engine="openpyxl")
    profile = f"-env:UserInstallation={(project.folder / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", "d.xlsx"]
    subprocess.run(command, cwd=project.folder, check=True, capture_output=True)
    assert project.values(config("saved/d.xlsx")) == {"A": 15}


def test_hidden_and_stacked_sheets(project):
    with pd.ExcelWriter(project.folder / "d.xlsx", engine="xlsxwriter") as book:
        FRAME[:1].to_excel(book, sheet_name="H1", index=False)
        FRAME[1:][["A", "y"]].to_excel(book, sheet_name="H2", index=False, startrow=2)
        book.sheets["H2"].write("A1", "Second half")
        book.sheets["H2"].hide()
    assert project.values(config("d.xlsx")) == {"A": 1}
    outcome = project.outcome(config("{path: d.xlsx, sheet: [H1, h2]}"))
    (entry,) = outcome.inputs
    assert (outcome.results["scores"][0]["value"], entry["label"], entry["sheets"]) == (3, "d.xlsx", ["H1", "H2"])
    assert entry["lines"] == {"titles": 1, "header": 2, "rows": 3, "blanks": 1, "notes": 0}
    assert "one sheet twice" in project.refusal(DataError, config("{path: d.xlsx, sheet: [H1, h1]}"))


@pytest.mark.parametrize("depth", [3, 250])
def test_a_sheet_with_two_tables(project, depth):
    rows = [["y", "A", "B"][: 2 if depth < 200 else 3], *[[1, 2]] * depth, ["y", "B", "A"], [1, 2, 3]]
    pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(project.folder / "d.xlsx", index=False, header=False)
    message = project.refusal(DataError, config("d.xlsx").replace("models: A", "models: [A, B]"))
    assert f"row {depth + 2} is a second header" in message


def test_an_opendocument_formula_without_a_result(project):
    table = Table(name="S")
    for texts in (["y", "A"], ["10", "12"], ["20", None]):
        table.addElement(row := TableRow())
        for text in texts:
            row.addElement(TableCell(valuetype="string", stringvalue=text) if text else TableCell(formula="of:=[.A3]"))
    document = OpenDocumentSpreadsheet()
    document.spreadsheet.addElement(table)
    document.save(str(project.folder / "d.ods"))
    assert "never calculated, first on row 3" in project.refusal(DataError, config("d.ods"))
