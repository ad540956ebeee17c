"""Break-even, savings, periods, upsets, gates, and the sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

TEXTBOOK = "y,A,B,g\n120,110,110,p\n80,90,75,q\n60,55,55,p\n40,42,40,q\n"
LINEAR = "data: {source: d.csv, actual: y}\nmodels: [A, B]\ncosts: {c: {type: linear, under: 5, over: 2, unit: USD}}\n"


def test_the_textbook_verdict(project):
    results = project.results(LINEAR + "baseline: B\nsegments: g", TEXTBOOK.replace("110,110,p", "110,111,p"))
    assert results["savings"] == [{"model": "A", "amount": -1, "share": -1 / 23.75, "low": None, "high": None}]
    assert [(u["level"], u["winner"], u["difference"]) for u in results["upsets"]] == [("q", "A", 0.5)]
    assert project.results(LINEAR, TEXTBOOK)["verdict"] == [
        "A has the lowest mean cost: 24.75 USD per row.",
        "It saves 0.250 USD (1%) against B, the next best.",
        "The ranking describes these rows only. There is no interval, because the config does not say which rows move "
        "together. Add `time: COLUMN`, `cluster: COLUMN` or `independent: true`.",
        "By MAE, B would come first.",
        "A stays cheapest while a unit under costs more than 2.4 times a unit over.",
    ]


def test_close_leaders_cannot_be_separated(project):
    rows = "y,A,B\n" + "10,9,7\n10,7,9.1\n" * 10
    assert (
        "A may be as good as B: the data cannot separate the two."
        in project.results(LINEAR + "independent: true", rows)["verdict"]
    )
    assert "A and B tie for" in project.results(LINEAR, rows.replace("9.1", "9"))["verdict"][0]


@pytest.mark.parametrize(("under", "warns"), [(1, True), (8, True), (10, False)])
def test_it_says_when_predicting_nothing_would_win(project, under, warns):
    rows = "y,A,B\n" + "0,0.1,0\n" * 18 + "1,0.1,0\n2,0.1,0\n"
    last = project.results(LINEAR.replace("under: 5, over: 2", f"under: {under}, over: 1"), rows)["verdict"][-1]
    assert ("predicting nothing" in last and "poisson_deviance" in last) == warns


@given(st.lists(st.lists(st.integers(0, 30), min_size=5, max_size=5), min_size=2, max_size=6))
def test_the_winner_changes_either_side_of_each_break_even_point(project, rows):
    def run(factor):
        config = "data: {source: d.csv, actual: y}\nmodels: [A, B, C, D]\ncosts: {c: {type: power, exponent: 2, "
        return project.results(f"{config}under: {3 * factor}, over: 2}}}}\nmetrics: []")

    project.write("d.csv", "y,A,B,C,D\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    spans = run(1)["break_even"]
    assert spans[0]["from"] == 0 and spans[-1]["to"] is None
    for point in {span["from"] for span in spans} - {0}:
        for factor, end in ((1 - 1e-7, "to"), (1 + 1e-7, "from")):
            leaders = {score["model"] for score in run(point * factor)["scores"] if score["rank"] == 1}
            assert leaders == {span["model"] for span in spans if span[end] == point}


def test_periods_are_grouped_for_display(project):
    rows = "t,y,A,B\n" + "".join(
        f"{2020 + n // 336}-{n // 28 % 12 + 1:02}-{n % 28 + 1:02},10,9,10\n" for n in range(1008)
    )
    results = project.results(LINEAR + "time: t\nsummary: total", rows)
    assert (results["period_length"], len(results["periods"])) == ("month", 36)
    assert results["periods"][13] == {"period": "2021-02", "rows": 28, "weight": 28, "values": {"A": 140, "B": 0}}


@pytest.mark.parametrize(
    ("gate", "passed", "words"),
    [
        ("{check: score, model: A, at_most: 24.75}", True, "A's c is 24.75; the limit is 24.75."),
        ("{check: score, model: A, at_most: 24.7499}", False, "A's c is 24.7500; the limit is 24.7499."),
        ("{check: score, model: B, measure: bias, at_most: 4}", False, "The size of B's bias is 5.000"),
        ("{check: among_best, model: A}", False, "A cannot be shown to be among the best"),
        ("{check: excluded, at_most: 20%}", True, "1 of 5 rows (20.00%) were dropped"),
        ("{check: excluded, at_most: 19%}", False, "the limit is 19%"),
    ],
)
def test_gates(project, gate, passed, words):
    config = LINEAR.replace("actual: y", "actual: y, missing: drop, where: y > 1") + "error: predicted - actual\n"
    [found] = project.results(f"{config}gates: [{gate}]", TEXTBOOK + "5,,1,p\n1,1,1,p\n")["gates"]
    assert found["passed"] == passed and words in found["words"]
