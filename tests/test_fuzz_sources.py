"""Path patterns, JSON Lines and metric parameters: any of them ends as the right result or a clear error."""

import json
import math
import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costeval import ConfigError, DataError
from costeval.analysis.outcome import results_json

FILES = ["hub/a/1.csv", "hub/a/2.csv", "hub/b c/1.csv", "hub/k=v/x/1.csv", "hub/[é]/{n}.csv", "hub/_tmp/1.csv"]
wildcards = st.sampled_from(["*", "**", "**/", "?", "{n}", "{m}", "{y}", "{ n }", "[a-c]", "[!a]", "[z-a]", "[[]"])
pieces = wildcards | wildcards | st.sampled_from([*"/{}[]!\\.=(|^a1é\0", "{}", "{1}", "//", "_tmp", "./", "a/../"])


def write_hub(project):
    """Each file's miss is its own power of ten, so the total says how often each was read."""
    for place, name in enumerate(FILES):
        project.write(name, f"y,A\n{10**place},0\n")


@given(middle=st.lists(pieces, max_size=5), end=st.sampled_from(["", "/*.csv", "/*.csv", ".csv", "/{m}.csv"]))
def test_no_path_pattern_reads_a_file_twice(project, middle, end):
    write_hub(project)
    config = {"data": {"source": f"hub/{''.join(middle)}{end}", "actual": "y"}, "models": "A"}
    with suppress(ConfigError, DataError):
        results = project.results(json.dumps(config, ensure_ascii=False))
        reads = str(round(results["scores"][0]["total"]))
        assert set(reads) <= {"0", "1"}
        assert reads.count("1") == results["rows"]["read"]


@given(
    teams=st.sets(st.from_regex(r"[a-c][a-c0-9 .=%é{}\[\]*?()+-]{0,4}[a-c]", fullmatch=True), min_size=1, max_size=3)
)
def test_a_name_in_braces_gives_each_folder_s_own_name(project, teams):
    shutil.rmtree(project.folder / "hub", ignore_errors=True)
    for team in teams:
        project.write(f"hub/{team}/1.csv", "y,A\n1,0\n")
    with suppress(DataError):  # some folders may look like Hive's, and give their files a column that others lack
        results = project.results("data: {source: 'hub/{team}/*.csv', actual: y}\nmodels: A\nsegments: team")
        assert sorted(own["level"].split() for own in results["segments"]) == sorted(team.split() for team in teams)


numbers = st.integers(-9, 9) | st.floats(-1e6, 1e6) | st.sampled_from([2**63, -(2**70), "3", None])
others = st.sampled_from([True, "", "x", "1,5", 10**400, math.nan, math.inf, "\ud800", "2026-01-05"])
nested = st.sampled_from([[], {"a": 1}])
objects = st.fixed_dictionaries({"y": numbers, "A": numbers}, optional={"g": numbers | others, "other": others})
JSON_LINES = "data: {source: d.jsonl, actual: y, missing: drop}\nmodels: A\nmetrics: mae\n"


@given(rows=st.lists(objects, max_size=5), ending=st.sampled_from(["\n", "\r\n", "\n\n", " \n"]))
def test_json_lines_give_the_numbers_that_they_hold(project, rows, ending):
    rows = [{"A": 1, "y": 2}, *rows]
    project.write("d.jsonl", ending.join(map(json.dumps, rows)))
    if any("\ud800" in row.values() for row in rows):
        assert "is not one whole JSON object" in project.refusal(DataError, JSON_LINES)
        return
    results = project.results(JSON_LINES)
    misses = [abs(float(row["y"]) - float(row["A"])) for row in rows if None not in (row["y"], row["A"])]
    assert (results["rows"]["read"], results["rows"]["scored"]) == (len(rows), len(misses))
    assert results["scores"][0]["total"] == pytest.approx(sum(misses))


@given(
    rows=st.lists(
        st.dictionaries(st.sampled_from(["y", "A", "g", "", " y", "Y"]), numbers | others | nested), max_size=3
    ),
    at=st.integers(0, 80),
    damage=st.just(b"") | st.binary(max_size=2) | st.sampled_from([b"[" * 3000, b"\n", b'"y":', b"e999"]),
    use=st.sampled_from(["segments: g", "time: g", "cluster: g", "segments: {column: g, bands: 2}"]),
)
def test_damaged_json_lines(project, rows, at, damage, use):
    text = "\n".join(map(json.dumps, [{"y": 2, "A": 1, "g": 1}, *rows])).encode()
    project.write("d.jsonl", text[:at] + damage + text[at:])
    with suppress(ConfigError, DataError):
        json.dumps(project.results(JSON_LINES + use), allow_nan=False)


parameters = st.one_of(
    st.sampled_from(["0", "1", "2", "-0", "1.5", "80", "100", "1e308", "1e-320", "1e999", "nan", "-400", "400", "٨٠"]),
    st.sampled_from(["1.0000000000000002", "1.9999999999", "2.0000000001", "99.99999999999", "1_0", "0x10", ""]),
    st.floats(-5, 105).map(str),
    st.text("018.e-+%(), ", max_size=5),
)


@given(
    name=st.sampled_from(["tweedie_deviance", "tweedie_deviance", "within", "coverage", "pinball", "mae"]),
    parameter=parameters,
    form=st.sampled_from(["{}({})", "{}({})", "{}({}%)", "{}({}%)", "{} ( {} % )", "{}({}", "{}(({}))"]),
)
def test_metric_parameters(project, name, parameter, form):
    written = form.format(name, parameter).strip()
    model = {"column": "A", "quantiles": {"0.1": "low", "0.9": "high"}}
    config = {"data": {"source": "d.csv", "actual": "y"}, "models": model, "metrics": ["mse", written]}
    with suppress(ConfigError, DataError):
        results = project.results(json.dumps(config, ensure_ascii=False), "y,A,low,high\n2,3,1,4\n5,4,1,4.5\n")
        assert b"null" not in results_json([score["value"] for score in results["scores"]])
        (value,) = (score["value"] for score in results["scores"] if score["measure"] == written)
        assert 0 <= value <= (math.inf if name == "tweedie_deviance" else 100)
