import pytest

from costeval import ConfigError, DataError

# Each row's miss is a power of two, so the total says which rows were scored.
ROWS = """y,A,n,Unit price,class,flag,stamp,origin,code
1,0,1,10,a,true,2026-03-01 00:00,2026-02-20,007
2,0,2,20,b,false,2026-03-31 23:00,2026-03-30,7
4,0,3,30,NA,TRUE,2026-04-01 06:00,2026-04-02,0071
"""


def config(where, missing="error"):
    return f"data:\n  source: d.csv\n  actual: y\n  missing: {missing}\n  where: >-\n    {where}\nmodels: A"


@pytest.mark.parametrize(
    ("where", "total"),
    [
        ("n > 1", 6),
        ("1 < n <= 2", 2),
        ("not n == 2", 5),
        ("n == 1 or n == 3 and y > 9", 1),
        ("`Unit price` / n == 10 and -n ** 2 < -1", 6),
        ("10 - n - 1 == 7", 2),
        ("2 ** 3 ** 0 == n", 2),
        ("n in [1, 3]", 5),
        ("class not in ('a', \"NA\")", 2),
        ("code == '007'", 1),
        ("code == 7", 3),
        ("left(code, 3) == '007'", 5),
        ("flag", 5),
        ("flag == false", 2),
        ("flag != 'True'", 2),
        ("where(class == 'a', 5, n) > 2", 5),
        ("where(n > 1, class, 'b') == 'b'", 3),
        ("max(n, 2, 0) == min(2, 9)", 3),
        ("abs(sqrt(n * n) - exp(log(n))) < log1p(1e-9)", 7),
        ("stamp <= '2026-03-31'", 3),
        ("stamp > '2026-03-31 12:00'", 6),
        ("stamp == '2026-03'", 3),
        ("quarter(stamp) == '2026-04-01'", 4),
        ("week(stamp) == '2026-03-30'", 6),
        ("year(stamp) == date('2026-01-01') and month(origin) == '2026-02-01'", 1),
        ("origin < stamp", 3),
        ("day(stamp) - origin <= 1", 6),
        ("date(2026, 3, n) == '2026-03-02'", 2),
        ("date(left(stamp, 10)) >= '2026-03-31'", 6),
        ("hour(stamp) == 23", 2),
        ("weekday(stamp) == 7 or weekday(stamp) == 3", 5),
        ("round(n / 2) == 1 and round(-n / 2) == -1", 3),
        ("round(n * 2.675, 2) == 2.68 or round(n * 50, -2) == 200", 5),
        ("lower(class) == 'na'", 4),
        ("coalesce(0 / (n - 1), 5) == 5", 1),
        ("coalesce(where(n > 1, class, ''), 'none') == 'none'", 1),
        ("origin + 9 == day(stamp)", 1),
        ("stamp - 1 >= '2026-03-31'", 4),
        ("n * 2 + origin - 3 == '2026-03-31'", 2),
        ("origin + 1 - day(stamp) == 0", 2),
        ("coalesce(origin, '2026-01-01') + 1 > '2026-04-01'", 4),
        ("n" + " + 0" * 245 + " > 2", 4),
    ],
)
def test_where(project, where, total):
    assert project.values(config(where), ROWS, field="total") == {"A": total}


@pytest.mark.parametrize(
    ("where", "scored", "missing"),
    [
        ("x > 0", 1, 1),
        ("not x > 0 or y == 1", 1, 1),
        ("x ** 0 == 1", 1, 1),
        ("max(x, 1) > 0", 1, 1),
        ("x > 0 and y == 1", 1, 0),
        ("x > 0 or y == 2", 2, 0),
        ("where(y == 2, 1, x) > 0", 2, 0),
        ("x != ''", 1, 0),
    ],
)
def test_a_missing_input_stays_missing_unless_the_outcome_is_certain(project, where, scored, missing):
    rows = project.results(config(where, "drop"), "y,A,x\n1,0,5\n2,0,\n")["rows"]
    assert (rows["scored"], rows["excluded"]["missing"]) == (scored, missing)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("n.real > 0", ". has no meaning"),
        ("n[0] > 0", "only arithmetic"),
        ("__import__('os')", "__import__ is not one of"),
        ("lambda: 1", ": has no meaning"),
        ("n = 1", "write == to compare"),
        ("n // 2 > 0", "do not fit together"),
        ("sqr(n) > 1", 'Did you mean "sqrt"?'),
        ("abs(n, 1) > 1", "abs takes 1 argument, not 2"),
        ("Unit price > 1", "goes in backticks"),
        ("n + 1", "a number where a condition is needed"),
        ("stamp >= '01/03/2026'", 'is not a date written like "2026-03-31"'),
        ("stamp >= 2026-03-01 and day(stamp) > 1", "a date where a number is needed|a number where a date is needed"),
        ("origin + stamp > 1", "a date can only have days added"),
        ("round(n, y) > 1", "round takes a number and up to 20 decimals"),
        ("-" * 100 + "n > 0", "nested more than 64 deep"),
        ("n" + " + 0" * 250, "the limit for an expression is 1,000"),
    ],
)
def test_what_is_not_an_expression(project, where, words):
    message = project.refusal(ConfigError, config(where), ROWS)
    assert "line 5: `data.where`" in message
    assert any(option in message for option in words.split("|"))


def test_new_columns_build_on_each_other_and_may_replace_one(project):
    text = "data: {source: {path: d.csv, columns: {y: y * 1000, half: y / 2}}, actual: y}\nmodels: half"
    assert project.values(text, "y\n3\n") == {"half": 1500}


def test_zero_over_zero_is_an_error_and_not_a_missing_value(project):
    text = "data: {source: {path: d.csv, columns: {f: n / e}}, actual: f, missing: drop%s}\nmodels: A"
    rows = "n,e,A\n0,0,1\n1,2,1\n,2,1\n"
    assert '"f" is undefined, as 0 / 0 is (1 of 3 rows)' in project.refusal(DataError, text % "", rows)
    assert project.results(text % ", where: e > 0", rows)["rows"]["excluded"] == {"where": 1, "missing": 1}
