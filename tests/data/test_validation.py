import numpy as np
import pandas as pd
import pytest

from costeval import ConfigError, DataError
from costeval.data.check import unique

KEYED = "data: {source: d.csv, actual: y, weight: exposure, key: policy%s}\nmodels: A"


def policies(changes, count=3000):
    rows = {line: f"P-{line:04},{line},1,5" for line in range(2, count + 2)} | changes
    return "policy,y,exposure,A\n" + "\n".join(rows.values())


@pytest.mark.parametrize("part_cells", [2000, 1 << 21])
def test_the_message_counts_all_parts(project, part_cells):
    rows = policies({17: "P-0016,1,-0.5,5", 903: "P-0902,1,-1,5"})
    assert project.refusal(DataError, KEYED % "", rows, part_cells=part_cells) == (
        'd.csv: column "exposure" must not be negative (2 of 3,000 rows)\n'
        "  line 17    policy P-0016   -0.5\n"
        "  line 903   policy P-0902   -1\n"
        "Correct these rows, or leave them out with `where: exposure >= 0`."
    )


def test_the_same_fault_is_reported_whatever_the_parts(project):
    rows = policies({5: "a,1,-1,5", 1500: "b,,1,5", 2900: "c,n.a.,1,5", 2901: "d,-,1,5"})
    messages = {project.refusal(DataError, KEYED % "", rows, part_cells=cells) for cells in (500, 7000, 1 << 21)}
    assert len(messages) == 1
    assert 'column "y" must hold numbers (2 of 3,000 rows)' in messages.pop()


@pytest.mark.parametrize("setting", ["PANDERA_VALIDATION_ENABLED=False", "PANDERA_VALIDATION_DEPTH=SCHEMA_ONLY"])
def test_the_environment_cannot_switch_validation_off(project, setting):
    project.config(KEYED % "", policies({9: "x,1,-2,5"}, 10))
    done = project.command("check", "case.yaml", env=dict([setting.split("=")]))
    assert (done.returncode, "must not be negative" in done.stderr) == (3, True)


def test_rows_that_where_leaves_out_are_not_checked(project):
    rows = policies({3: "P-0002,junk,-1,inf", 4: ",,-1,"}, 10)
    assert project.results(KEYED % ", where: exposure > 0", rows)["rows"]["scored"] == 8


def test_dropped_rows_are_counted_by_what_they_lack(project):
    results = project.results(KEYED % ", missing: drop", policies({2: "a,,2,", 3: ",1,3,1", 4: "b,1,,NA"}, 5))
    assert results["rows"] == {"read": 5, "scored": 2, "excluded": {"where": 0, "missing": 3}}
    assert results["data"]["lacking"] == {"exposure": 1, "policy": 1, "y": 1}
    assert results["data"]["lacking_models"] == {"A": 2}
    assert results["data"]["excluded_weight"] == {"where": 0, "missing": 5}


def test_a_segment_without_weight_has_null_values(project):
    text = "data: {source: d.csv, actual: y, weight: w}\nmodels: A\nsegments: g\nmetrics: mae"
    segments = project.results(text, "g,y,A,w\nx,1,2,0\n,1,3,1\n")["segments"]
    assert [(s["level"], s["rank"], s["values"]["mae"]) for s in segments] == [("x", None, None), ("(blank)", 1, 2)]


ORDERS = {
    "rising": np.arange(4000),
    "rising in each part": np.r_[2000:4000, 0:2000],
    "interleaved": np.r_[0:4000:2, 1:4000:2],
    "shuffled": np.random.default_rng(0).permutation(4000),
    "partly shuffled": np.r_[0:3000, np.arange(3000, 4000)[::-1]],
}


@pytest.mark.parametrize("form", ["integer", "text", "composite"])
@pytest.mark.parametrize("order", ORDERS)
def test_keys_are_unique_across_parts(project, monkeypatch, order, form):
    monkeypatch.setattr(unique, "RUN", 900)
    key = "[high, low]" if form == "composite" else form
    text = f"data: {{source: d.parquet, actual: y, key: {key}}}\nmodels: A"

    def save(ids):
        frame = pd.DataFrame({"integer": ids, "high": ids // 50, "low": ids % 50, "y": 1.0, "A": 2.0})
        frame.assign(text="a rather long key " + frame.integer.astype(str)).to_parquet(project.folder / "d.parquet")

    ids = ORDERS[order].copy()
    save(ids)
    assert project.results(text, part_cells=4000)["rows"]["scored"] == 4000
    ids[3000] = ids[10]
    save(ids)
    message = project.refusal(DataError, text, part_cells=4000)
    assert "(1 of 4,000 rows)\n  row 3001 " in message
    assert "as on row 11\n" in message


def test_equal_hashes_alone_are_not_a_repeat(project, monkeypatch):
    monkeypatch.setattr(unique, "hashes", lambda table, key: np.zeros(len(table), np.uint64))
    assert project.results(KEYED % "", policies({}, 20))["rows"]["scored"] == 20


def test_too_many_segment_figures(project):
    frame = pd.DataFrame(np.ones((4000, 1001), np.float32), columns=["y", *(f"m{n}" for n in range(1000))])
    frame.assign(g=frame.index).to_parquet(project.folder / "d.parquet")
    text = f"data: {{source: d.parquet, actual: y}}\nmodels: {list(frame.columns[1:])}\nsegments: g"
    assert "limit of 10 million segment figures" in project.refusal(DataError, text)


def test_labels_that_look_alike_stay_apart_and_are_named(project):
    text = "data: {source: d.csv, actual: y, where: kind != 'test'}\nmodels: A\nsegments: g\ncluster: c"
    outcome = project.outcome(
        text, "g,c,kind,y,A\nNorth,x1,Test,1,2\nnorth,X1,live,1,3\n Cafe\u0301 ,z,live,1,2\nCafé,z,live,1,2"
    )
    assert [(s["level"], s["rows"]) for s in outcome.results["segments"]] == [("Café", 2), ("North", 1), ("north", 1)]
    for pair in ('"North" and "north"', '"X1" and "x1"', '"Test" and "test"'):
        assert any(f"{pair} look alike" in note for note in outcome.notes)


SCHEMA = "data: {source: d.csv, actual: y, schema: s.yaml, where: y != 99}\nmodels: A"
ROWS = "id,day,kind,y,A\n1,2026-01-05,car,10,8\n2,2026-02-05,van,20.5,22\n2,junk,bus,99,1\n3,2026-02-05,van,,1\n"


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("y: {dtype: float64, less_than: 15}", "must pass less_than(15), by the schema s.yaml (1 of 3 rows)"),
        ("y: {dtype: float64, checks: {in_range: {min_value: 11, max_value: 30}}}", "line 2   10"),
        ("y: {checks: [{value: 15, options: {check_name: greater_than}}]}", "line 2   10"),
        ("y: {dtype: int64}", "must pass dtype(int64)"),
        ("kind: {dtype: str, isin: [car, bus]}", "line 3   van"),
        ("kind: {dtype: int64}", "must hold numbers"),
        ("day: {dtype: 'datetime64[ns]', less_than: '2026-02-01'}", "line 3   2026-02-05"),
        ("'k.*': {regex: true, str_matches: ^c}", "line 3   van"),
        ("gone: {dtype: str}", 'has no column "gone"'),
        ("y: {dtype: float64}}\nstrict: true\nmetadata: {", "does not list: id, day, kind and A"),
    ],
)
def test_the_users_schema(project, columns, words):
    project.write("s.yaml", f"schema_type: dataframe\ncolumns: {{{columns}}}")
    assert words in project.refusal(DataError, SCHEMA, ROWS.rsplit("3,", 1)[0])


def test_a_schema_as_pandera_writes_it(project):
    import pandera.pandas as pa

    columns = {"id": pa.Column(int, unique=True), "y": pa.Column(float, pa.Check.in_range(0, 50))}
    columns["kind"] = pa.Column(str, [pa.Check.str_length(1, 3), pa.Check.isin(["car", "van"])])
    rows = ROWS.replace(",,", ",3,")
    for minimal in (True, False):
        project.write("s.yaml", pa.DataFrameSchema(columns).to_yaml(minimal=minimal))
        assert project.results(SCHEMA, rows)["rows"]["scored"] == 3
    assert "as on line 2" in project.refusal(DataError, SCHEMA, rows + "1,2026-02-05,van,1,1", part_cells=8)
    assert "not `nullable`" in project.refusal(DataError, SCHEMA, ROWS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("columns: {y: {checks: {less_then: 5}}}", 'Did you mean "less_than"?'),
        ("columns: {y: {nulable: true}}", 'Did you mean "nullable"?'),
        ("colums: {y: {dtype: float64}}", 'Did you mean "columns"?'),
        ("columns: {y: {default: 0}}", "would change the data"),
        ("columns: {y: {drop_invalid_rows: true}}", "would change the data"),
        ("columns: {}\nstrict: filter", "would change the data"),
        ("columns: {}\nadd_missing_columns: true", "would change the data"),
        ("columns: {y: {dtype: float64, less_than: ten}}", "does not suit its dtype"),
        ("columns: {y: {checks: {less_than: {value: 1, options: {raise_warning: true}}}}}", "let failing rows through"),
    ],
)
def test_a_schema_that_would_check_less_than_it_says(project, text, words):
    project.write("s.yaml", text)
    assert words in project.refusal(ConfigError, SCHEMA, ROWS)


def test_a_file_that_changes_during_the_run_fails_it(project):
    def rewrite(share):
        project.write("d.csv", "y,A\n1,3\n")

    message = project.refusal(DataError, "data: {source: d.csv, actual: y}\nmodels: A", "y,A\n1,2\n", progress=rewrite)
    assert message.startswith("d.csv: changed while it was being read.")
