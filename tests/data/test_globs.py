"""No guard judges from a sample, and no file borrows from its neighbour."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costeval import DataError

NUMBERS = [["1,5", "2,25"], ["1.5", "2.25"], ["1.250", "3.500"], ["1,250", "3,500"], ["1", "2"], ["1.250", "2,5"]]
DAYS = [
    ["2026-01-02", "2026-03-04"],
    ["13/01/2026", "01/02/2026"],
    ["01/13/2026", "01/02/2026"],
    ["01/02/2026", "03/04/2026"],
    ["01/01/2026", "02/02/2026"],
]
GLOB = """
data: {source: "%s", actual: y, key: k}
models: A
time: t
costs: {c: {type: fixed, under: "where(A > 0.1, 7, 3)", over: 1}}
metrics: mae
"""


@st.composite
def tables(draw):
    """Return a function that writes two rows, in some format, with some marks and in some order of columns."""
    order = draw(st.permutations(["k", "t", "y", "A"]))
    days, delimiter = draw(st.sampled_from(DAYS)), draw(st.sampled_from([";", "\t", None]))
    figures, width = draw(st.sampled_from(NUMBERS)), draw(st.sampled_from([pa.float32(), pa.float64()]))
    typed = draw(st.sampled_from([[0.1, 2.25], [5e6 + 0.5 if width == pa.float64() else 7.7, 0.3]]))

    def write(path, number):
        cells = {"k": [f"a{number}", f"b{number}"], "t": days, "y": figures, "A": ["1", "2"]}
        if delimiter:
            rows = zip(*([name, *cells[name]] for name in order), strict=True)
            path.with_suffix(".csv").write_text("".join(delimiter.join(row) + "\n" for row in rows))
        else:
            cells |= {"y": [5e6 + 0.01, 0.3], "A": pa.array(typed, width)}
            pq.write_table(pa.table({name: cells[name] for name in order}), path.with_suffix(".parquet"))

    return write


@given(writers=st.lists(tables(), min_size=2, max_size=3))
def test_a_glob_gives_what_its_files_give_one_by_one(project, writers):
    folder = project.folder / "d"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()

    def outcome(source):
        try:
            results = project.results(GLOB % source)
        except DataError as error:
            return str(error).split(" (")[0].splitlines()[0]
        return [score["total"] for score in results["scores"]], {period["period"] for period in results["periods"]}

    for number, write in enumerate(writers):
        write(folder / str(number), number)
    alone, together = [outcome(f"d/{number}.*") for number in range(len(writers))], outcome("d/*.*")
    if refusals := [each for each in alone if isinstance(each, str)]:
        assert together in refusals
    else:
        assert together[0] == pytest.approx([sum(totals) for totals in zip(*(each[0] for each in alone), strict=True)])
        assert together[1] == set().union(*(each[1] for each in alone))


JOIN = "data: {source: a/*.csv, actual: y, key: t%s}\nmodels: [{column: A, source: b.csv}]"


@pytest.mark.parametrize(
    ("late", "words"),
    [("2026-06-01T10:00:00Z", "a zone (UTC)"), ("2026-06-01 10:00+02:00", "a zone"), ("2026Q2", "longer")],
)
def test_a_key_on_another_clock_or_of_another_length_at_any_row(project, late, words):
    hours = [
        f"2026-{month:02}-{day:02} {hour:02}:00" for month in range(1, 7) for day in range(1, 29) for hour in range(24)
    ]
    project.write("a/1.csv", "t,y\n" + "".join(f"{hour},1\n" for hour in hours[:2100]) + f"{late},2\n")
    project.write("b.csv", "t,A\n" + "".join(f"{hour},1\n" for hour in hours))
    message = project.refusal(DataError, JOIN % "")
    assert words in message and f"line 2102   {late}" in message
    assert project.results(JOIN % ", where: y < 2")["rows"]["scored"] == 2100


def test_both_sides_may_change_their_periods_together(project):
    keys = ["2026-01", "2026-02", "2026-03", "2026Q2", "2026Q3"]
    project.write("a/1.csv", "t,y\n" + "".join(f"{key},3\n" for key in keys))
    project.write("b.csv", "t,A\n" + "".join(f"{key},1\n" for key in keys))
    assert project.values(JOIN % "") == {"A": 2}


def test_months_against_files_of_one_day_each(project):
    for day in (1, 2):
        project.write(f"a/{day}.csv", f"t,y\n2026-01-0{day},1\n")
    project.write("b.csv", "t,A\nJan 2026,31\n")
    assert "longer in b.csv" in project.refusal(DataError, JOIN % ", missing: drop")


def test_an_order_of_dates_that_shows_only_far_down(project):
    rows = "t,y,A\n" + "01/01/2026,1,1\n" * 9000 + "01/02/2026,1,1\n13/02/2026,1,1\n"
    results = project.results("data: {source: d.csv, actual: y}\nmodels: A\ntime: t", rows)
    assert [period["period"] for period in results["periods"]] == ["2026-01-01", "2026-02-01", "2026-02-13"]


def test_a_key_whose_order_is_open_is_text_in_a_glob_as_in_a_file(project):
    project.write("a/1.csv", "t,y,A\n01/02/2026,1,2\n")
    project.write("a/2.csv", "t,y,A\n13/02/2026,1,2\n")
    config = "data: {source: a/*.csv, actual: y, key: t}\nmodels: A"
    assert project.values(config) == {"A": 1}
    project.write("a/3.csv", "t,y,A\n14/02/2026,1,2\n01/02/2026,1,2\n")
    assert "must be unique" in project.refusal(DataError, config)


def test_one_and_one_point_nought_are_one_key_in_a_file_as_in_a_glob(project):
    project.write("a/1.csv", "k,y,A\n1,1,2\n")
    project.write("a/2.csv", "k,y,A\n1.0,1,2\n")
    for source in ("a/*.csv", "d.csv"):
        config = f"data: {{source: {source}, actual: y, key: k}}\nmodels: A"
        assert "must be unique" in project.refusal(DataError, config, "k,y,A\n1,1,2\n1.0,1,2\n")


def test_diff_pairs_two_spellings_of_a_day_as_they_were_written(project):
    from costeval.runs.diff.matching import partners

    def table(*written):
        return pa.table({"written:t": list(written), "key:t": ["2026-01-05"] * len(written)})

    rows, kept = partners(table("2026-01-05", "2026-1-5"), table("2026-1-5", "5 Jan 2026", "2026-01-05"))
    assert (rows.tolist(), kept.tolist()) == ([1, 0], [True, False, True])
