"""Delimited text as people and programs write it."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costeval import DataError

CLEAN = {"A": 2.25 + 2, "B": 1 + 4}  # total misses


def config(source="", data="", rest=""):
    return f"data: {{source: {{path: d.csv, {source}}}, actual: y, {data}}}\nmodels: [A, B]\n{rest}"


@pytest.mark.parametrize(
    "text",
    [
        "y,A,B\n1010.5,1008.25,1009.5\n-20,-18,-16",
        "\ufeffy,A,B\r1010.5,1008.25,1009.5\r-20,-18,-16\r",
        'Report "Q2\nRun;2026-01-05;y\n\nID ; Y ; a ; b;\r\n'
        "1; 1010,5; 1008,25; 1009,5;\r\n  \r\n2; -20; -18; -16;\r\n;;;;\r\n",
        "sep=|\ny|A|B\n1.010,5|1.008,25|1.009,5\n20-|(18)|−16\n",
        "y\tA\tB\n1\u00a0010,5\t1 008,25\t1\u202f009,5\t\n-20\t-18\t-16\t\t\n\nFigures are provisional.\n\x1a",
        "y;A;B\n1'010.5;1’008.25;１００９．５\n-2e1;-1.8E+01;-16.\n",
        'y, A, B, note\n"1,010.5", "1,008.25", 1009.5, "a, b"\n-20, -18, -16, 5" pipe\n',
        '"the\nnote",y,A,B,other\n"x\n1,2,3",1010.5,1008.25,1009.5\n"""Big"" shop",-20,-18,-16,"Big" shop\n',
        ",Observed,Models,\nid,y,A,B\n1,1010.5,1008.25,1009.5\n2,-20,-18,-16\n",
    ],
)
@pytest.mark.parametrize("part_cells", [4, 1 << 21])
def test_gives_the_clean_files_result(project, text, part_cells):
    assert project.values(config(), text, field="total", part_cells=part_cells) == CLEAN


PLAIN = b"y,A,B\n1010.5,1008.25,1009.5\n-20,-18,-16\n"


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, PLAIN)
    return buffer.getvalue()


PACKED = {
    "gz": gzip.compress(PLAIN),
    "bz2": bz2.compress(PLAIN),
    "xz": lzma.compress(PLAIN),
    "zst": pa.compress(PLAIN, "zstd", asbytes=True),
    "ZIP": zipped("d.csv", "__MACOSX/._d.csv"),
}


@pytest.mark.parametrize("ending", PACKED)
def test_compressed(project, ending):
    text = config().replace("d.csv", f"d.csv.{ending}")
    project.write(f"d.csv.{ending}", PACKED[ending])
    assert project.values(text, field="total") == CLEAN
    project.write(f"d.csv.{ending}", PACKED[ending][:-12])
    assert "damaged" in project.refusal(DataError, text)


def test_a_zip_of_two_tables(project):
    project.write("d.zip", zipped("a.csv", "b.csv"))
    assert "holds a.csv and b.csv" in project.refusal(DataError, config().replace("d.csv", "d.zip"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(project, encoding):
    content = "y,A,B,g\n1,2,3,Süd\n".encode(encoding)
    assert "`encoding: " in project.refusal(DataError, config(rest="segments: g"), content)
    assert project.results(config(f"encoding: {encoding}", rest="segments: g"))["segments"][0]["level"] == "Süd"


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,200,22,16,x", "line 1503 has more fields than the 4"),
        ("1,2,3,,,,,4", "line 1503 has more fields"),
        ('1,2,3,"late', "quote that opens on line 1503"),
        ("1,2,#N/A,x", "line 1503   #N/A"),
        ("1,2,12%,x", "line 1503   12%"),
        ("1,2,1_000,x", "line 1503   1_000"),
        ('1,2,"22,5",x', "same decimal mark"),
        ("1,2", 'column "B" must not be missing (1 of 2,001 rows)\n  line 1503'),
        (",,,note only", "must not be missing"),
        ("y,A,B,note", "a second header stands among the rows (1 of 2,001 rows)\n  line 1503"),
        ("y,B,A,note", "line 1503 is a second header"),
        (b"1,2,3,\xe9", "line 1503 is not UTF-8"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_bad_row_is_named_by_its_true_line(project, row, words, end):
    filler = '1.5,2,3,"two\nlines"\n\n' * 500
    row = row if isinstance(row, bytes) else row.encode()
    text = f"Title\ny,A,B,note\n{filler}".encode() + row + ("\n" + '1,2,3,"x"\n' * 1500).encode()
    assert words in project.refusal(DataError, config(), text.replace(b"\n", end.encode()), part_cells=600)


@pytest.mark.parametrize("text", ["y;A;B\n1.010;990;5\n", "y;A;B\n1,010;990;5\n", 'y,A,B\n"1,010",990,5\n'])
def test_an_open_decimal_mark_stops_the_run(project, text):
    assert "`decimal: " in project.refusal(DataError, config(), text)
    thousands = "," if "." in text else "."
    assert project.values(config(f"decimal: '{thousands}'"))["A"] == 20


def test_the_mark_is_settled_by_a_row_far_down_or_another_column(project):
    assert project.values(config(), "y;A;B\n" + "1.010;1.000;5\n" * 30_000 + "10,5;0,5;5\n")["A"] == 10
    assert project.values(config(), "y;A;B;share\n1.010;1.000;5;0,25\n")["A"] == 10


def test_missing_values_count_by_value_and_leave_labels_alone(project):
    text = config("missing_values: [-999, ND, 0]", "missing: drop, key: id")
    assert project.results(text, "id,y,A,B\n0,1,2,3\n1,-999.0,2,3\n2,1,ND,3\n3,1,2,n/a\n")["rows"]["scored"] == 1


@pytest.mark.parametrize("last", ["Total,30,30,25", ",30,30,25", "Summe gesamt,30.2,30,25"])
def test_a_totals_row(project, last):
    text = f"region,y,A,B\nNorth,10,8,9\nSouth,20,22,16\n{last}\n\n"
    assert "line 4 looks like a totals row" in project.refusal(DataError, config(data="key: region"), text)
    for excluding in (config("skip_footer: 1"), config(data="where: y < 30")):
        assert project.results(excluding)["rows"]["scored"] == 2


@pytest.mark.parametrize("labels", [("N", "S", "W"), ("N", "", ""), ("All perils",) * 3])
def test_a_last_row_that_merely_adds_up_is_scored(project, labels):
    text = "region,y,A,B\n{},10,8,9\n{},20,22,16\n{},30,30,25\n".format(*labels)
    assert project.results(config(), text)["rows"]["scored"] == 3


@pytest.mark.parametrize(
    ("days", "periods"),
    [
        (["31/01/2026", "01/02/2026"], ["2026-01-31", "2026-02-01"]),
        (["2/1/2026", "1/31/2026"], ["2026-01-31", "2026-02-01"]),
        (["1/31/26 1:00 PM", "1/31/26 12:30 AM"], ["2026-01-31 00:30", "2026-01-31 13:00"]),
        (["5 Feb 2026", "January 31st, 2026", "06-Feb-26"], ["2026-01-31", "2026-02-05", "2026-02-06"]),
        (["2026/1/31", "2026年2月1日"], ["2026-01-31", "2026-02-01"]),
        (["2026-10", "2026-9"], ["2026-09", "2026-10"]),
        (["2024-W10", "2024-W07"], ["2024-W07", "2024-W10"]),
        (["1983Q1", "1982Q3"], ["1982Q3", "1983Q1"]),
        (["10", "9"], ["9", "10"]),
        (["2026-01-31T23:00:00+01:00", "2026-01-31 24:00"], ["2026-01-31 23:00", "2026-02-01 00:00"]),
        (["13.01.2026 01:00 - 13.01.2026 02:00 (CET)"], ["2026-01-13 01:00"]),
    ],
)
def test_times(project, days, periods):
    text = "t;y;A;B\n" + "".join(f"{day};1;2;3\n" for day in days)
    assert [p["period"] for p in project.results(config(rest="time: t"), text)["periods"]] == periods


def test_the_order_of_dates_is_never_guessed(project):
    rows = "t,y,A,B\n" + "01/02/2026,1,2,3\n" * 20_000
    assert "line 2   01/02/2026 could be day first" in project.refusal(DataError, config(rest="time: t"), rows)
    assert project.results(config("date_format: '%m/%d/%Y'", rest="time: t"))["periods"][0]["period"] == "2026-01-02"
    settled = rows + "13/02/2026,1,2,3\n"
    assert project.results(config(rest="time: t"), settled)["periods"][0]["period"] == "2026-02-01"
    assert "line 20003   02/14/2026" in project.refusal(DataError, config(rest="time: t"), settled + "02/14/2026,1,2,3")
    assert "must hold dates" in project.refusal(DataError, config(rest="time: t"), "t,y,A,B\nspring,1,2,3\n")


def test_a_no_break_space_in_a_label_is_a_space(project):
    text = 'data: {source: d.csv, actual: y, where: g == "a\u00a0b"}\nmodels: A\nsegments: g'
    segments = project.results(text, "g,y,A\na b,1,2\na\u00a0b,1,2\nc,1,2\n")["segments"]
    assert [(segment["level"], segment["rows"]) for segment in segments] == [("a b", 2)]


notes = st.text(st.sampled_from('ab1 ,;|\t"\n\ré'), max_size=12)


@given(
    rows=st.lists(st.tuples(st.integers(-(10**7), 10**7), st.integers(0, 10**7), notes), min_size=1, max_size=12),
    delimiter=st.sampled_from(",;\t|"),
    marks=st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.booleans(),
    is_long=st.booleans(),
    order=st.permutations(range(5)),
    part_cells=st.sampled_from([4, 9, 30]),
)
def test_any_dialect_and_layout_gives_the_same_scores(
    project, rows, delimiter, marks, end, quoting, title, is_long, order, part_cells
):
    def number(cents):
        return f"{cents / 100:,.2f}".translate(str.maketrans({".": marks[0], ",": marks[1]}))

    table = [("id", "note", "y", "model", "p") if is_long else ("id", "note", "y", "A", "B")]
    for index, (y, a, note) in enumerate(rows):
        start = (f"k{index}", note, number(y))
        table += [(*start, "A", number(a)), (*start, "B", "0")] if is_long else [(*start, number(a), "0")]
    text = io.StringIO(f"Backtest, second quarter{end}{end}" * title, newline="")
    text.seek(0, io.SEEK_END)
    for row in table:  # the writer quotes only those line breaks that are in its own terminator
        line = io.StringIO(newline="")
        csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row[at] for at in order)
        text.write(line.getvalue().removesuffix("\r\n") + end)
    models = "{names_from: model, column: p}" if is_long else "[A, B]"
    settings = f"data: {{source: d.csv, actual: y, key: id}}\nmodels: {models}"
    expected = {"A": sum(abs(y - a) for y, a, _ in rows) / 100, "B": sum(abs(y) for y, _, _ in rows) / 100}
    assert project.values(settings, text.getvalue(), field="total", part_cells=part_cells) == pytest.approx(expected)


@pytest.mark.parametrize(("rows", "end"), [(3, ""), (20_000, "\n")])
def test_a_late_comma_is_weighed_like_an_early_one(project, rows, end):
    settings, text = "data: {source: d.csv, actual: y}\nmodels: A", "y,A\n" + "1,1\n" * rows
    assert f"line {rows + 2}   1,250 could be" in project.refusal(DataError, settings, text + '"1,250",0' + end)
    proved = project.values(settings, text + '0.5,0.5\n"1,250",0' + end)
    assert proved == {"A": pytest.approx(1250 / (rows + 2))}


def test_long_whole_numbers_compare_exactly_through_coalesce(project):
    rows = "a,b,y,A\n9007199254740992,9007199254740993,1,0\n,9007199254740993,5,0\n,9007199254740992,9,0\n"
    settings = 'data: {source: d.csv, actual: y, where: "coalesce(a, b, 0) == 9007199254740993"}\nmodels: A'
    assert project.values(settings, rows) == {"A": 5}
