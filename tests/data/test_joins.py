"""Joins by position and by heading, a source's own `where`, and what a failed join says."""

import pytest

from costeval import DataError

MODEL = "data: {source: d.csv, actual: y, key: k%s}\nmodels: [{column: A, source: m.csv}]"


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        ("007", "7", "leading zeros"),
        ("North", "NORTH", "letter case"),
        ("2024-02-29", "2024-02-01", "month ends"),
        ("SKU-1", "SKU 1", "spaces or punctuation"),
    ],
)
@pytest.mark.parametrize("part_cells", [8, 1 << 21])
def test_a_failed_join_names_its_cause(project, ours, theirs, cause, part_cells):
    project.write("m.csv", f"k,A\n{theirs},1\n")
    message = project.refusal(DataError, MODEL % "", f"k,y\n{ours},1\n", part_cells=part_cells)
    assert f"nearest there: {theirs}" in message and cause in message and "missing: drop" not in message
    assert cause in project.refusal(DataError, MODEL % ", missing: drop", part_cells=part_cells)


def test_keys_that_are_really_absent(project):
    project.write("m.csv", "k,A\nP10,1\nP12,1\nZ,1\n")
    message = project.refusal(DataError, MODEL % "", "k,y\nP10,1\nP13,1\n")
    assert "k P13   nearest there: P12" in message and "missing: drop" in message


@pytest.mark.parametrize("rows", ["01,a,1\n12,a,1\n1,b,1\n12,b,1\n", "1,a,1\n"])
def test_a_failed_join_to_the_long_layout(project, rows):
    project.write("m.csv", f"k,m,p\n{rows}")
    config = "data: {source: d.csv, actual: y, key: k}\nmodels: {source: m.csv, names_from: m, column: p}"
    assert "leading zeros" in project.refusal(DataError, config, "k,y\n01,1\n12,1\n")


VINTAGE = "data: {source: d.csv, actual: y, join: {source: {path: t.csv, where: v == 2}, key: k}%s}\nmodels: A"


def test_a_joined_source_is_filtered_before_its_key_is_checked(project):
    project.write("t.csv", "k,v,y\n1,1,bad\n1,2,10\n1,,30\n")
    assert "cannot be decided" in project.refusal(DataError, VINTAGE % "", "k,A\n1,11\n")
    assert project.values(VINTAGE % ", missing: drop") == {"A": 1}
    project.write("t.csv", "k,v,y\n1,1,10\n")
    assert "no rows that pass the source's own `where`" in project.refusal(DataError, VINTAGE % "")


def test_the_main_sources_own_where_is_counted(project):
    config = "data: {source: {path: d.csv, where: v == 2}, actual: y, key: k, where: k < 3}\nmodels: A"
    results = project.results(config, "k,v,y,A\n1,1,0,9\n1,2,10,11\n3,2,0,9\n")
    assert (results["rows"]["read"], results["rows"]["excluded"]["where"], results["scores"][0]["value"]) == (3, 2, 1)


def test_a_main_source_that_is_its_own_history_is_filtered_first(project):
    config = "data: {source: {path: d.csv, where: v == 2}, actual: y, missing: drop}\ntime: t\n"
    rows = "t,v,y\n1,1,0\n1,2,10\n2,1,0\n2,2,13\n"
    assert project.values(config + "models: [{name: N, naive: last}]", rows) == {"N": 3}


BY_POSITION = """
data: {source: {path: d.csv, number_rows: row}, actual: y, key: row}
models: {source: {path: "%s", number_rows: row}, %s column: p}
"""


@pytest.mark.parametrize("part_cells", [8, 1 << 21])
def test_rows_are_numbered_through_a_glob_and_afresh_for_each_name(project, part_cells):
    rows = "y\n" + "".join(f"{y}\n\n" for y in range(12))
    for team, miss in {"a": 1, "b": 3}.items():
        for part in (0, 1):
            project.write(
                f"{team}/{part}.csv", "y,p\n" + "".join(f"{y},{y + miss}\n" for y in range(6 * part, 6 * part + 6))
            )
    assert project.values(BY_POSITION % ("a/*.csv", ""), rows, part_cells=part_cells) == {"p": 1}
    teams = BY_POSITION % ("{team}/*.csv", "names_from: team,")
    assert project.values(teams, part_cells=part_cells) == {"a": 1, "b": 3}
    project.write("b/1.csv", "y,p\n" + "0,0\n" * 6)
    assert 'must agree on column "y"' in project.refusal(DataError, teams, part_cells=part_cells)
    project.write("b/1.csv", "y,p\n6,6\n")
    assert "has 7 rows, but d.csv has 12" in project.refusal(DataError, teams, part_cells=part_cells)


UNPIVOT = "data: {source: {path: d.csv, unpivot: {columns: %s, value: y, %s}}, actual: y}\nmodels: A\n"


def test_headings_are_read_like_any_other_cell(project):
    config = UNPIVOT % ("2025-12..2026-02", "heading: t") + "time: t"
    periods = project.results(config, "A,2025-12,2026-01,2026-02\n0,1,2,3\n")["periods"]
    assert [(period["period"], period["values"]["A"]) for period in periods] == [
        ("2025-12", 1),
        ("2026-01", 2),
        ("2026-02", 3),
    ]


@pytest.mark.parametrize(
    ("header", "columns", "words"),
    [
        ("Jan-24,Feb-24,Q1,Apr-24", "Jan-24..Apr-24", "also takes in Q1"),
        ("h1,h10,h2,h3", "h1..h10", "leaves out h2 and h3"),
        ("h1,h10,h2,h3", "h1..h3", "out of order"),
        ("Jan 24,Feb 24,Mrz 24,Apr 24", "Jan 24..Apr 24", None),
        ("h4,h3,h2,h1", "h1..h4", None),
        ("north,h2,x,south", "north..south", None),
    ],
)
def test_a_range_holds_what_it_seems_to(project, header, columns, words):
    config, rows = UNPIVOT % (columns, "index: h"), f"A,{header}\n0,1,2,3,4\n"
    if words:
        assert words in project.refusal(DataError, config, rows)
    else:
        assert project.values(config, rows) == {"A": 2.5}
