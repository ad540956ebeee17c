import pytest

from costeval import ConfigError, DataError, evaluate
from costeval.config.load import load

DATA = "y,A,B\n10,8,9\n20,22,16\n"
BASE = "data: {source: d.csv, actual: y}\nmodels: [A, B]\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sumary: total", '`sumary` is not a known key. Did you mean "summary"?'),
        ("models: A", "`models` is given twice, here and on line 2"),
        ("summary: totals", 'Did you mean "total"?'),
        ("metrics: [mae, rmes]", "`metrics[1]` must be one of"),
        ("metrics: [mae, mae]", 'has "mae" twice'),
        ("metrics: bias", "leaves nothing to rank by"),
        ("rank_by: bias", "never ranked"),
        ("rank_by: mape", "not one of the costs or metrics in use"),
        ("baseline: a", 'Did you mean "A"?'),
        ("confidence: 95", "must be less than 1"),
        ("independent: maybe", "must be true or false"),
        ("segments:", "has no value"),
        ("name: ../up", "usable as a folder's name"),
        ("title: !!python/object/apply:os.getcwd []", "tags are not allowed"),
        ("title: [a]", "must be a single value"),
        ("about: *nowhere", "names no earlier anchor"),
        ("costs: {mae: {type: fixed, under: 1, over: 1}}", "has the name of a metric in use"),
        ("gates: [{check: excluded, at_most: 5}]", "must be a percentage"),
        ("gates: [{check: score, model: A}]", "`gates[0]` needs `at_most`"),
        ("\tsummary: total", "Indent with spaces"),
        ("extends: gone.yaml", "does not exist"),
    ],
)
def test_an_error_names_file_line_and_key(project, line, words):
    message = project.refusal(ConfigError, BASE + line, DATA)
    assert message.startswith("case.yaml, line 3: ")
    assert words in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        (BASE + "---\n" + BASE, "second YAML document"),
        (BASE + "independent: true\ntime: y", "Keep one"),
        ("data: {source: d.csv}\nmodels: A", "needs `actual`"),
        ("data: {source: d.csv}\nmodels: {column: A, holds: error}\nmetrics: mape", "needs the actual"),
        (
            "data: {source: d.csv}\nmodels: {column: A, holds: error}\n"
            "costs: {c: {type: linear, under: 1, over: 1, threshold: 5%}}",
            "needs the actual",
        ),
        ("data: {source: d.csv, actual: y}\nmodels: [A, A]", "a second model"),
        ("data: {source: d.csv, actual: y}\nmodels: {column: A, source: d.csv}", "`data.key`, which is not given"),
        ("data: {source: d.csv, actual: y, window: {last: 3 days}}\nmodels: A", "needs `time`"),
        ("data: {source: {path: d.csv, date_format: dd/mm}, actual: y}\nmodels: A", "strptime"),
        ("data: {source: {path: d.csv, encoding: rot13}, actual: y}\nmodels: A", "text encoding"),
        ("data: {source: '${COSTEVAL_UNSET}', actual: y}\nmodels: A", "not set"),
    ],
)
def test_keys_that_do_not_go_together(project, text, words):
    assert words in project.refusal(ConfigError, text, DATA)


BOMB = "a: &a [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 10)}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#" * 1_000_001, "larger than 1 MB"),
        ("a: " + "[" * 100_000, "32 levels"),
        (BOMB, "100,000 nodes"),
        ("a: &a [*a]", "names no earlier anchor"),
        (f"data: {{source: d.csv, actual: y}}\nmodels: {[f'm{n}' for n in range(1001)]}", "the limit is 1,000"),
    ],
    ids=["size", "depth", "aliases", "loop", "models"],
)
def test_limits(project, text, words):
    assert words in project.refusal(ConfigError, text)


def test_a_dict_that_holds_itself():
    config = {}
    config["about"] = config
    with pytest.raises(ConfigError, match="32 levels"):
        evaluate(config)


def test_scalars_are_typed_by_their_field(project):
    text = "data: {source: d.csv, actual: y, weight: 1e3}\nmodels: [NO, 010, '1:30', null, 1.10]"
    results = project.results(text, "y,NO,010,1:30,null,1.10\n1,2,3,4,5,6\n")
    assert (results["models"], results["weight"]) == (["NO", "010", "1:30", "null", "1.10"], 1000)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_notepad_saves_it(project, encoding):
    project.write("d.csv", DATA)
    path = project.write("c.yaml", (BASE + "title: Süd").replace("\n", "\r\n").encode(encoding))
    assert load(path).settings.title == "Süd"


def test_extends_merges_mappings_and_keeps_paths_with_their_file(project):
    project.write("policy/d.csv", DATA)
    project.write("policy/root.yaml", BASE + "summary: total\nsegments: y")
    project.write("policy/base.yaml", "extends: root.yaml\ncosts: {c: {type: linear, under: 4, over: 1, cap: 1}}")
    text = "extends: policy/base.yaml\nmodels: [A]\nsegments: null\ncosts: {c: {over: 3, cap: ~}}"
    outcome = project.outcome(text)
    assert (outcome.results["scores"][0]["value"], outcome.results["segments"]) == (14, [])
    assert project.results(outcome.config.resolved()) == outcome.results


def test_an_error_in_a_base_names_the_base(project):
    project.write("base.yaml", BASE + "sumary: total")
    assert project.refusal(ConfigError, "extends: base.yaml").startswith("base.yaml, line 3")


def test_extends_can_add_columns_to_a_source_that_is_only_a_path(project):
    project.write("base/d.csv", "y,A,t\n1,2,2026-03-01 07:00\n")
    project.write("base/base.yaml", "data: {source: d.csv, actual: y}\nmodels: A")
    assert "Give it a name in the source's `columns`" in project.refusal(
        DataError, "extends: base/base.yaml\nsegments: hour(t)"
    )
    results = project.results("extends: base/base.yaml\ndata: {source: {columns: {h: hour(t)}}}\nsegments: h")
    assert [segment["level"] for segment in results["segments"]] == ["7"]


def test_a_loop_of_extends(project):
    project.write("other.yaml", "extends: ./case.yaml")
    assert "loop: case.yaml extends other.yaml extends case.yaml" in project.refusal(ConfigError, "extends: other.yaml")


def test_set(project, monkeypatch):
    project.write("elsewhere/new #1.csv", "y;A;B\n1.010;1.000;5\n")
    monkeypatch.chdir(project.folder / "elsewhere")
    overrides = ["data.source=new #1.csv", "data.source.decimal=,", "metrics=[mse]", "models.0.name=First"]
    assert project.values(BASE, DATA, overrides=overrides) == {"First": 100, "B": 1005**2}


@pytest.mark.parametrize("override", ["summary", "sumary=total", "models.7=A", "extends=x.yaml", "metrics=[mae"])
def test_a_bad_set_says_so(project, override):
    assert "--set" in project.refusal(ConfigError, BASE, DATA, overrides=[override])


@pytest.mark.parametrize(
    "url", ["http://u:my Zebra77@host/d.csv", "https://host/d.csv?jwt=Zebra77&a=1", "s3://b/d?pwd=my Zebra77"]
)
def test_secrets_are_taken_out_of_the_record(project, url):
    path = project.config("data: {source: d.csv, actual: y}\nmodels: A")
    for override in (f"data.source={url}", f"data.source={{path: '{url}'}}"):
        config = load(path, [override])
        assert "Zebra77" not in config.resolved() + config.overrides[0] and "d" in config.resolved().partition("://")[2]


def test_an_expression_that_a_comma_has_cut_in_two(project):
    config = "data: {source: d.csv, actual: y}\nmodels: [A, {name: D, value: max(1.03 * A, 0)}]"
    assert "put the whole expression in quotes" in project.refusal(ConfigError, config, "y,A\n1,2")
