"""Workbooks, Parquet files, DataFrames and globs."""

from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from costeval import DataError, evaluate

ROWS = [["id", "day", "y", "A"], [1, datetime(2026, 1, 5), 10, 8.5], [2, datetime(2026, 2, 3), 20, 22]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def config(source):
    return f"data: {{source: {source}, actual: y, key: id}}\nmodels: A\ntime: day\nsegments: id\nmetrics: mae"


def summary(results):
    levels, periods = [s["level"] for s in results["segments"]], [p["period"] for p in results["periods"]]
    return results["scores"][0]["total"], levels, periods


EXPECTED = (3.5, ["1", "2"], ["2026-01-05", "2026-02-03"])


def save_workbook(project, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(project.folder / "d.xlsx")


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls", "parquet"])
def test_each_format(project, ending):
    path = project.folder / f"d.{ending}"
    if ending == "xls":
        book = xlwt.Workbook()
        sheet, day = book.add_sheet("data"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
        for line, row in enumerate(ROWS):
            for column, cell in enumerate(row):
                sheet.write(line, column, cell, *[day] * isinstance(cell, datetime))
        book.save(path)
    else:
        (FRAME.to_parquet if ending == "parquet" else FRAME.to_excel)(path, index=False)
    assert summary(project.results(config(path.name))) == EXPECTED
    project.write(path.name, path.read_bytes()[:300])
    assert project.refusal(DataError, config(path.name)).startswith(path.name)


def test_a_workbook_as_people_keep_it(project):
    typed = [None, "2", "3 Feb 2026", " 20 ", "22,0"]
    table = [["Backtest"], [], [None, "ID ", "Day", "Y", "a"], [None, *ROWS[1]], [], typed, [], [None, "Provisional"]]
    save_workbook(project, Notes=[["y is the actual"], ["y", "paid"]], Data=table)
    assert summary(project.results(config("d.xlsx"))) == EXPECTED


@pytest.mark.parametrize("name", ["d.xlsx", "d.ods"])
def test_a_merged_cell_belongs_to_each_of_its_rows(project, name):
    rows = pd.DataFrame({"region": ["North", "North", "South"], "n": [1, 2, 3], "y": 10, "A": [8, 6, 9]})
    rows.set_index(["region", "n"]).to_excel(project.folder / name, merge_cells=True, startrow=2)
    results = project.results(f"data: {{source: {name}, actual: y}}\nmodels: A\nsegments: region")
    assert {s["level"]: s["values"]["mae"] for s in results["segments"]} == {"North": 3, "South": 1}


def test_a_spreadsheet_error_is_never_a_blank(project):
    save_workbook(project, Data=[[], *ROWS, [3, date(2026, 3, 1), "#DIV/0!", 1]])
    message = project.refusal(DataError, config("d.xlsx").replace("key:", "missing: drop, key:"))
    assert "row 5   id 3   #DIV/0!" in message


def test_several_sheets_fit(project):
    save_workbook(project, Old=ROWS[:2], New=ROWS)
    assert "the sheets Old and New all fit" in project.refusal(DataError, config("d.xlsx"))
    assert summary(project.results(config("{path: d.xlsx, sheet: new}"))) == EXPECTED
    assert 'has no sheet "Neww"' in project.refusal(DataError, config("{path: d.xlsx, sheet: Neww}"))


@pytest.mark.parametrize(
    "change",
    [
        {"id": pa.array([1.0, 2.0]), "day": pa.array([date(2026, 1, 5), date(2026, 2, 3)])},
        {"id": pa.array([Decimal("1.0"), Decimal("2.0")]), "A": pa.array([Decimal("8.5"), Decimal(22)])},
        {"id": pa.array(["1", " 2"]).dictionary_encode(), "y": pa.array(["10", "2e1"], pa.large_string())},
        {
            "id": pa.array([1, 2], pa.uint64()),
            "y": pa.array([10, 20], pa.int8()),
            "A": pa.array([8.5, 22], pa.float32()),
        },
        {"day": pa.array(FRAME.day.dt.tz_localize("Asia/Tokyo"))},
    ],
)
def test_parquet_types(project, change):
    pq.write_table(pa.table({name: change.get(name, FRAME[name]) for name in FRAME}), project.folder / "d.parquet")
    assert summary(project.results(config("d.parquet"))) == EXPECTED


@pytest.mark.parametrize("row_group_size", [7, 5000])
def test_row_groups_of_any_size_keep_their_row_numbers(project, row_group_size):
    frame = pd.DataFrame({"id": range(5000), "day": 1, "y": 1.0, "A": 2.0})
    frame.loc[4321, "y"] = None
    frame.to_parquet(project.folder / "d.parquet", row_group_size=row_group_size)
    assert "(1 of 5,000 rows)\n  row 4322 " in project.refusal(DataError, config("d.parquet"), part_cells=1000)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_index(["id", "day"]),
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.astype(object),
        FRAME.astype(str),
        FRAME.assign(id=FRAME.id.astype("category"), day=FRAME.day.dt.to_period("D"), A=[8.5, "22"]),
    ],
)
def test_a_dataframe(frame):
    before = frame.copy()
    settings = {"data": {"actual": "y", "key": "id"}, "models": "A", "time": "day", "segments": "id"}
    assert summary(evaluate(settings, frame).to_dict()) == EXPECTED
    pd.testing.assert_frame_equal(frame, before)


def test_a_glob_of_mixed_files(project, monkeypatch):
    project.write("in [1]/a.csv", "day;A;y;id\n2026-01-05;8,5;10;1\n")
    project.write("in [1]/b.csv", "day;A;y;id\n13.02.2026;1;1;3\n")
    FRAME[1:].to_parquet(project.folder / "in [1]/c.parquet")
    project.write("in [1]/~$lock.xlsx", "")
    monkeypatch.setenv("ENDING", "*")
    text = config("{path: '*.${ENDING}', folder: 'in [1]'}")
    assert summary(project.results(text)) == (3.5, ["1", "2", "3"], [*EXPECTED[2], "2026-02-13"])
    project.write("in [1]/d.csv", "id,day,y,A\n2.0,2026-01-01,1,1\n")
    assert "d.csv: the key (id) must be unique" in (message := project.refusal(DataError, text))
    assert "as on c.parquet, row 1" in message
    project.write("in [1]/d.csv", "id,day,y\n4,2026-01-01,1\n")
    assert 'd.csv: has no column "A"' in project.refusal(DataError, text)


@pytest.mark.parametrize(
    ("source", "words"),
    [("dat.csv", 'Did you mean "data.csv"?'), ("'x*.csv'", "no file matches"), ("data.csv/*", "no file matches")],
)
def test_a_source_that_is_not_there(project, source, words):
    project.write("data.csv", "")
    assert words in project.refusal(DataError, config(source))


@pytest.mark.parametrize(("where", "rows"), [("w > 0.1", 1), ("w == 0.1", 1), ("-0.1 <= w", 3), ("w in [0.1, 0.7]", 2)])
def test_where_takes_narrow_floats_as_they_were_typed(project, where, rows):
    pd.DataFrame({"w": [-0.1, 0.1, 0.7], "y": 1, "A": 2}).astype("float32").to_parquet(project.folder / "d.parquet")
    config = f"data: {{source: d.parquet, actual: y, where: '{where}'}}\nmodels: A"
    assert project.results(config)["rows"]["scored"] == rows
