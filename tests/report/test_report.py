"""The page and the exports, read as files. test_browser.py looks at the page as a browser shows it."""

import csv
import html
import json
import re

import numpy as np
import openpyxl
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import costeval
from costeval.measures.metrics import example_names, metric_named
from costeval.pipeline.verify import verify
from tests.measures.test_laws import EXAMPLES, VARIED
from tests.report.samples import words

TEXTBOOK = "y,w,A,B\n120,1,110,110\n80,2,90,75\n60,1,55,55\n40,1,42,40\n"
CONFIG = """
data: {source: d.csv, actual: y, weight: w, weight_unit: policy-year}
models: [A, B]
costs: {c: {type: linear, under: 5, over: 2, unit: USD, basis: Finance memo 12}}
"""


def report(project, text, data=None):
    return words((project.publish(text, data) / "report.html").read_text("utf-8"))


def test_the_page_gives_the_rule_the_ranking_and_the_working(project):
    text = report(project, CONFIG, TEXTBOOK)
    for expected in [
        "A has the lowest mean cost: 23.80 USD per policy-year.",
        "Error = actual - predicted",
        "An underprediction costs 5 USD per unit missed.",
        "Basis Finance memo 12",
        "Predict the 0.714 quantile",
        "line 2 120 110 10 under 50 = 5 × 10 1 50 line 3 80 90 -10 over 20 = 2 × 10 2 40",
        "All 4 rows 119 5 23.8",
        "Prepared by",
    ]:
        assert expected in text
    headings = [
        "The ranking",
        "How sure",
        "Where the cost",
        "The cost rule",
        "The calculation",
        "The data",
        "The record",
    ]
    places = [text.rindex(f" {heading}", 0, text.index("Config data")) for heading in headings[1:]]
    assert places == sorted(places)


def test_sections_with_nothing_to_say_are_left_out(project):
    text = report(project, "data: {source: d.csv, actual: y}\nmodels: A", "y,A\n1,1\n2,2\n")
    for absent in ("How sure", "costliest", "Since the previous", "Over time", "What the excluded rows lack"):
        assert absent not in text


def test_rows_and_weights_add_up_and_name_the_model_that_lacked_them(project):
    config = "data: {source: d.csv, actual: y, weight: w, where: y > 1, missing: drop}\nmodels: [A, B]"
    text = report(project, config, "y,w,A,B\n1,1,1,1\n2,2,,1\n3,4,3,1\n4,8,3,1\n")
    assert (
        "Read 4 15 Excluded by the filter or window Kept: y > 1 1 1 Excluded as missing something 1 2 Scored 2 12"
        in text
    )
    assert "A prediction by A 1" in text


def test_a_low_cap_still_has_a_surface(project):
    assert "the error surface" in report(project, CONFIG.replace("over: 2", "over: 2, cap: 5"), TEXTBOOK)


def test_two_ranks_never_show_one_figure(project):
    text = report(project, "data: {source: d.csv, actual: y}\nmodels: [A, B]", "y,A,B\n0,1.0000001,1.0000002\n")
    assert "1 A 1.0000001" in text and "2 B 1.0000002" in text


def test_a_log_measure_has_its_surface_on_both_scales():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.lognormal(2, 1, (20_000, 11)), columns=list("yABCDEFGHIJ"))
    page = costeval.evaluate(
        {"data": {"actual": "y"}, "models": list("ABCDEFGHIJ"), "metrics": "rmsle"}, frame
    )._repr_html_()
    assert page.startswith("<iframe") and len(html.unescape(page)) < 1e6
    text = words(html.unescape(page.partition("srcdoc=")[2]))
    for expected in (
        "the error surface on the log scale",
        "log(actual + 1)",
    ):
        assert expected in text


def test_names_stay_text_and_negative_numbers_stay_numbers(project):
    names = ["<script>alert(1)</script>", "=1+1", "$x^{$", "@SUM(A1)", "[red]é[/red]\x1b[31m"]
    frame = pd.DataFrame({"y": [1, 2], "g": ["-2+3", "-5"]} | dict.fromkeys(names, [4, 6]))  # noqa: RUF024
    frame.to_parquet(project.folder / "d.parquet")
    config = {"data": {"source": "d.parquet", "actual": "y"}, "models": names, "segments": "g", "title": names[0]}
    project.config(json.dumps(config | {"outputs": ["html", "csv", "xlsx"]}))
    done = project.command("run", "case.yaml")
    assert "[red]é[/red]\\x1b[31m" in done.stdout and "\x1b" not in done.stdout
    folder = project.folder / "reports" / "case" / "latest"
    for page in (folder / "report.html", folder.parent / "index.html", folder.parents[1] / "index.html"):
        assert "<script>alert" not in page.read_text("utf-8")
    assert ">$x^{$</bdi>" in (folder / "report.html").read_text("utf-8")
    rows = list(csv.DictReader((folder / "segments.csv").read_text("utf-8-sig").splitlines()))
    assert {row["level"] for row in rows} == {"'-2+3", "-5"}
    assert {"'=1+1", "'@SUM(A1)"} < {row["model"] for row in rows}
    assert {row["bias"] for row in rows} == {"-3.0", "-4.0"}
    cells = [cell for sheet in openpyxl.load_workbook(folder / "results.xlsx") for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    assert {(cell.data_type, cell.number_format) for cell in cells if cell.value == -3.5} == {("n", "0.0000##")}
    assert verify(folder).differences == []


def test_rankings_csv_holds_the_results(project):
    table = pd.read_csv(project.publish(CONFIG, TEXTBOOK) / "rankings.csv")
    assert table.iloc[0].tolist() == ["c", "A", 1, 23.8, "USD", "mean", "policy-year", 119, 23.8, 75, 44]


RULES = {**EXAMPLES, **VARIED}
numbers = st.sampled_from([0, 1, 1, 2.5, 40, 1e-6, 1e12, -3])


@settings(max_examples=settings.default.max_examples // 3)
@given(
    rows=st.lists(st.tuples(numbers, numbers, numbers, st.sampled_from([0, 1, 3])), min_size=1, max_size=30),
    measure=st.sampled_from([*RULES, *(name for name in example_names() if metric_named(name).ranked)]),
    holds=st.sampled_from(["prediction", "error"]),
    extra=st.sampled_from(
        [
            {},
            {"time": "t", "baseline": "B"},
            {"independent": True, "baseline": "B"},
            {"segments": "t", "summary": "total"},
            {"segments": "t", "time": "t", "privacy": {"rows": False}, "outputs": "html"},
        ]
    ),
    data=st.sampled_from([{}, {"sum_by": ["t", "w"]}, {"key": "id", "where": "id != 1"}]),
)
def test_whatever_can_be_scored_can_be_shown_and_verified(tmp_path_factory, rows, measure, holds, extra, data):
    frame = pd.DataFrame(rows, columns=list("yABw")).assign(t=lambda f: f.index // 2, id=lambda f: f.index)
    config = {
        "data": {"actual": "y", "weight": "w", **data},
        "models": [{"column": "A", "holds": holds}, "B"],
        "outputs": ["html", "csv", "xlsx", "ledger"],
        **({"costs": {"c": RULES[measure]}} if measure in RULES else {"metrics": measure}),
        **extra,
    }
    try:
        evaluation = costeval.evaluate(config, frame)
    except (costeval.DataError, costeval.ConfigError):
        return
    folder = evaluation.write(tmp_path_factory.mktemp("out"))
    assert not re.search(r"\b(nan|inf)\b", words((folder / "report.html").read_text("utf-8")))
    found = verify(folder)
    assert found.differences == []
    assert found.unchecked == [] or "ledger" not in config["outputs"]
