"""Break-even, savings, periods, upsets, gates, and the sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costeval.analysis.verdict import certainty
from costeval.errors import DataError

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


def results_with(project, best, low):
    """Return results for three models, as if the comparison had found this set and this end of A's saving on B."""
    config = LINEAR.replace("[A, B]", "[A, B, C]") + "independent: true"
    results = project.results(config, "y,A,B,C\n" + "9,8,7,6\n" * 9)
    results["comparison"]["best"] = best
    results["comparison"]["pairs"][0] |= {"low": -9, "high": -low}
    return results


@pytest.mark.parametrize(
    ("best", "low", "words"),
    [
        (["A"], 1, "At 95% confidence, the data rule out every other model."),
        (["A", "B", "C"], -1, "B and C may be as good as A: the data cannot separate them from A."),
        (["A", "B"], 1, "B may be as good as A all the same: that interval is for one pair, and among 3 models"),
        (["A"], -1, "every other model: although that interval takes in zero, B is clearly worse than another"),
        (["A", "C"], -1, "Although that interval takes in zero, B is clearly worse than another model. C did worse"),
    ],
)
def test_an_interval_and_a_confidence_set_that_seem_to_disagree_are_explained(project, best, low, words):
    assert words in certainty(results_with(project, best, low))


def test_an_interval_has_its_unit_and_stands_apart_from_the_percentage(project):
    # A saves 5 on half of the rows and 15 on the others, so the interval is 10 ± 2.093 × 5 / √19.
    rows = "y,A,B\n" + "10,9,8\n10,9,6\n" * 10
    saving = project.results(LINEAR + "independent: true\nimprove: false", rows)["verdict"][1]
    assert saving == "It saves 10.0 USD (66.7%) against B, the next best; the 95% interval is 7.60 to 12.4 USD."


@pytest.mark.parametrize(
    "cost", ["linear, under: 4, over: 0", "linear, under: 4, over: 0 * y", "fixed, under: 0, over: 1"]
)
def test_a_free_side_has_no_break_even(project, cost):
    config = LINEAR.replace("linear, under: 5, over: 2", cost)
    assert "stays cheapest" not in " ".join(project.results(config, "y,A,B\n10,9,8\n10,60,10\n")["verdict"])


def test_amounts_are_not_called_counts(project):
    last = project.results(LINEAR, "y,A,B\n" + "0,90,0\n" * 18 + "850,90,0\n1200,90,0\n")["verdict"][-1]
    assert "predicting nothing" in last and "tweedie_deviance" in last and "counts" not in last


def test_the_list_of_checks_holds_only_those_that_held(project):
    project.write("b.csv", "k,b\n1,5\n2,5\n")
    config = """
        data: {source: {path: d.csv, totals: keep}, actual: y, key: k, missing: drop}
        models: [a, {column: b, source: b.csv}]
        costs: {c: {type: formula, loss: shortfall + 2 * excess}}
    """
    checks = project.outcome(config, "k,y,a\n1,5,-2\n2,6,7\n3,7,7\n", excerpts=True).checks
    assert [check for check in checks if "negative" in check or "partner" in check or "total" in check] == [
        "no scored row has more than one partner in b.csv",
        "for every model, `shortfall + 2 * excess` (`loss` of c) must not be negative",
    ]


@pytest.mark.parametrize(("rate", "is_advised"), [("-1", True), ("inf", False), ("-inf", False)])
def test_only_a_negative_rate_is_told_of_allow_negative(project, rate, is_advised):
    message = project.refusal(DataError, LINEAR.replace("under: 5", "under: r"), f"y,A,B,r\n9,8,7,1\n9,8,7,{rate}\n")
    assert ("allow_negative" in message) == is_advised


def test_small_levels_that_look_alike_are_not_named_under_privacy(project):
    rows = "y,A,B,g\n" + "9,8,7,North\n" * 3 + "9,8,7,north\n"
    assert "look alike" in project.outcome(LINEAR + "segments: g", rows).notes[0]
    assert project.outcome(LINEAR + "segments: g\nprivacy: {min_rows: 2}").notes == []


@pytest.mark.parametrize(("repeats", "warns"), [(7, False), (8, True)])
def test_a_copy_of_the_actual_is_too_good_to_be_true(project, repeats, warns):
    verdict = project.results(LINEAR, "y,A,B\n" + "1,1,2\n5,5,4\n3,3,3\n8,8,9\n" * repeats)["verdict"]
    assert ("A never misses, so check that it is not a copy of the actual." in verdict) == warns


def test_it_says_why_a_lower_ranked_model_is_not_ruled_out(project):
    # B is always 1 worse than A. C is 2 worse on average, by turns far better and far worse.
    rows = "y,A,B,C\n" + "100,80,78.9,100\n100,80,79.1,56\n" * 10
    verdict = project.results("data: {source: d.csv, actual: y}\nmodels: [A, B, C]\nindependent: true", rows)["verdict"]
    assert (
        "C did worse than B, which is ruled out. "
        "It is not ruled out only because its gap to A varies so much between rows."
    ) in verdict


def test_points_that_are_meant_to_be_high_are_not_compared_by_mae(project):
    rows = "y,a1,a9,b1,b9\n" + "10,6,16,6,13\n10,6,16,6,13\n16,6,16,6,13\n"
    config = """
        data: {source: d.csv, actual: y}
        models:
          - {name: A, quantiles: {0.1: a1, 0.9: a9}, point: cost}
          - {name: B, quantiles: {0.1: b1, 0.9: b9}, point: cost}
        costs: {c: {type: linear, under: 9, over: 1}}
    """
    assert project.values(config, rows, "mae") == pytest.approx({"A": 4, "B": 3})
    verdict = " ".join(project.results(config, rows)["verdict"])
    assert verdict.startswith("A has") and "By MAE" not in verdict


def test_a_decisions_break_even_speaks_of_missed_events(project):
    config = LINEAR.replace("linear", "decision").replace("unit: USD", "cutoff: 0.5")
    verdict = project.results(config, "y,A,B\n1,0.9,0.1\n0,0.9,0.1\n")["verdict"]
    assert "A stays cheapest while missed events cost more than 0.4 times what the config says." in verdict


def test_it_says_when_the_actual_is_named_as_a_model(project):
    verdict = project.results(LINEAR.replace("[A, B]", "[y, B]"), TEXTBOOK)["verdict"]
    assert verdict[1] == "The column y is both the actual and a model, which is therefore scored against itself."
