"""Every line of a text file is a title, the header, a row, a blank or a note."""

import bz2
import gzip
import lzma

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costeval import DataError


def config(source="", data="", models="A"):
    return f"data: {{source: {{path: d.csv, {source}}}, actual: y, {data}}}\nmodels: {models}"


blanks = st.sampled_from(["", "  ", ",,", '"",""', "\t"])
rows = st.sampled_from(["1,3,x", '1,3,"two\nlines"', '1,3,"a\n\nb"', "1,3", "1,3,x,,", '"1", "3", "x"'])


@given(
    titles=st.lists(st.sampled_from(["Backtest", "Run on,Monday", ""]), max_size=3),
    wraps=st.booleans(),
    body=st.lists(st.one_of(rows, blanks), max_size=12),
    footer=st.lists(st.sampled_from(["Provisional figures", "", ",,"]), max_size=4),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    part_cells=st.sampled_from([2, 9, 1 << 21]),
)
def test_the_lines_add_up(project, titles, wraps, body, footer, end, part_cells):
    header = 'y,A,"the\nremark"' if wraps else "y,A,remark"
    filled = ["1,3,x", *(row for row in body if "3" in row)]
    text = "\n".join([*titles, header, *body, "1,3,x", *footer, ""]).replace("\n", end)
    outcome = project.outcome(config(), text, part_cells=part_cells)
    lines = outcome.inputs[0]["lines"]
    assert sum(lines.values()) == text.count(end)
    assert lines["titles"] == len(list(filter(None, titles)))
    assert lines["header"] == 1 + wraps
    assert lines["rows"] == sum(row.count("\n") + 1 for row in filled)
    assert lines["notes"] == footer.count("Provisional figures")
    assert outcome.results["scores"][0]["total"] == 2 * len(filled)


@pytest.mark.parametrize(
    ("above", "line"),
    [
        ("y,A\n10,0\n", 3),
        ("y,A\n" + "10,0\n" * 150 + "\n", 153),
        ("10,0,3\n", 2),
        ("2026-01-05,7\n2026-01-06,8\n\n", 4),
        ("sold,plan\n10,0\n11,2\n\nSecond half\n", 6),
    ],
)
def test_rows_above_the_header(project, above, line):
    message = project.refusal(DataError, config(models="[A, B]"), above + "y,A,B\n1,1,2\n")
    assert f"line {line} is a second header" in message


@pytest.mark.parametrize("above", ["Year,2025,2026", "Total,1,3", "1,2,3", "Rate,0.05\nVersion,2", "y\n2026\n"])
def test_titles_may_hold_figures(project, above):
    assert project.values(config(), f"{above}\nid,y,A\na,1,3\n") == {"A": 2}


@pytest.mark.parametrize("second", ["g,A,y", "g,y,A,B", "G,Y,a2,A"])
def test_a_second_header_far_down_is_not_hidden_by_where(project, second):
    text = "g,y,A\n" + "n,1,3\n" * 3000 + f"{second}\nn,3,1\n"
    assert "line 3002 is a second header" in project.refusal(DataError, config(data="where: g == 'n'"), text)


def test_a_repeated_header_of_years_is_no_row(project):
    source = "unpivot: {columns: 2024..2025, index: year, value: y}, columns: {A: 0}"
    text = "sku,2024,2025\na,1,2\nsku,2024,2025\nb,3,4\n"
    assert "second header" in project.refusal(DataError, config(source), text)


def test_a_short_row_is_judged_by_the_whole_file(project):
    text = "id,y,A,extra\n1,10,12\n" + "2,10,12,words\n" * 3000
    assert project.values(config(), text, part_cells=400) == {"A": 2}
    message = project.refusal(DataError, config(), text + "3,10,12,500\n", part_cells=400)
    assert "(1 of 3,002 rows)\n  line 2   3 of 4 fields" in message


@pytest.mark.parametrize(
    "text",
    ["id,y,A,price\n2,21,500\n", "id,y,A,price\n1,1,2,500,\n2,21,500,\n3,1,2,500,\n", "y,A,g,h\n1,2,a,b\n1,2,b\n"],
)
def test_a_short_row_that_may_have_lost_a_field(project, text):
    settings = config() + ("\nsegments: g" if ",g," in text else "")
    assert "must have all 4 fields" in project.refusal(DataError, settings, text)


@pytest.mark.parametrize("data", ["where: id != 2", "missing: drop"])
def test_a_short_row_that_is_not_scored(project, data):
    text = "id,y,A,B\n1,10,12,13\n2,21,22\n"
    assert project.values(config(data=data, models="[A, B]"), text) == {"A": 2, "B": 3}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("", '"y","A"\n"Mazda",10,11\n"Fiat",20,23\n'),
        ("", '"y","A","note"\n"1",10,11,\n"2",20,23,\n'),
        ("", 'id,y,A\n"a",10,11,\n"b",20,23,\n'),
        ("", '"id","y","A"\n"a",10,11,\n"a",20,23,\n'),
        ("delimiter: space", '"y" "A" "g"\n"1" 10 11 "a  b"\n"2" 20 23 ""\n'),
        ("delimiter: space", "A title\n\n   y \t  A  \r\n  10\t 11.000 \r\n  \r\n  20    23\r\n"),
    ],
)
def test_row_names_and_blanks(project, source, text):
    assert project.values(config(source), text) == {"A": 2}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('"y","A"\n' + "".join(f'"{n}",1,2\n' for n in [*range(20_000), 7]), "line 2 has more fields"),
        ('"y","A","B"\n"a",10,11,\n"b",20,23,\n', "could be R's row name"),
        ("y A\n1 2\n", "`delimiter: space`"),
    ],
    ids=["a repeated name", "either way", "blanks"],
)
def test_what_only_looks_like_a_known_layout(project, text, words):
    assert words in project.refusal(DataError, config(), text)


def test_the_first_line_of_a_refusal_holds_none_of_the_row(project):
    first, rest = project.refusal(DataError, config(), "name,y,A\nAnn,1,2\nBo,Lee,1,2\n").split("\n", 1)
    assert ("line 3" in first, "Lee" in first, "Lee" in rest) == (True, False, True)


@pytest.mark.parametrize(("blank", "footer"), [("\n", ""), (",\r\n", "Provisional\n")])
def test_a_million_blank_lines(project, blank, footer):
    outcome = project.outcome(config(), f"y,A\n1,3\n{footer}" + blank * 1_000_000)
    assert (outcome.inputs[0]["rows"], outcome.inputs[0]["lines"]["blanks"]) == (1, 1_000_000)


def test_a_row_may_not_pass_16_mb(project):
    text = "y,A,note\n1,3,x\n1,3," + "x" * (16 << 20) + "\n1,3,x\n"
    assert "line 3 is longer than 16 MB" in project.refusal(DataError, config(), text)


PACKERS = {
    "xz": lzma.compress,
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_second_stream_is_read_or_refused(project, ending):
    first, second = map(PACKERS[ending], (b"y,A\n1,2\n", b"1,4\n"))
    settings = config().replace("d.csv", f"d.csv.{ending}")
    project.write(f"d.csv.{ending}", first + second)
    assert project.values(settings) == {"A": 2}
    for damaged in (b"??" + second[2:], second[:-5], second[:3]):
        project.write(f"d.csv.{ending}", first + damaged)
        assert "damaged" in project.refusal(DataError, settings)
