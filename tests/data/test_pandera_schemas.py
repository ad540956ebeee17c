"""Schemas as pandera itself writes them, with pandera as the judge of the data."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pytest

from costeval import ConfigError, DataError

CONFIG = "data: {source: d.parquet, actual: y, schema: s.yaml}\nmodels: A"
FRAME = pd.DataFrame(
    {
        "y": [1.5, 2.5],
        "A": np.array([0.1, 0.3], "float32"),
        "small": np.array([1, 2], "uint8"),
        "name": ["a", None],
        "level": pd.Categorical(["a", "b"]),
        "grade": pd.Categorical([1.0, 2.5]),
        "stamp": pd.to_datetime(["2026-01-01 00:00:00.5", "2026-02-01 10:00:00.7"]),
        "zoned": pd.to_datetime(["2026-01-01", "2026-07-01"]).tz_localize("Europe/Paris"),
        "lead": pd.to_timedelta([1, 2], "D"),
        "flag": [True, False],
        "id": pd.array([2**60 + 1, None], "Int64"),
        "day": [date(2026, 1, 1)] * 2,
        "money": [Decimal(1), Decimal(2)],
        "empty": [np.nan] * 2,
        "limit": [1, np.inf],
    }
)


def saved(project, frame, schema, **options):
    frame.to_parquet(project.folder / "d.parquet")
    project.write("s.yaml", schema.to_yaml(**options))
    return CONFIG


@pytest.mark.parametrize("minimal", [True, False])
@pytest.mark.parametrize("index", [None, "level", ["level", "small"]])
def test_an_inferred_schema_passes_its_own_data_and_no_more(project, index, minimal):
    frame = FRAME.set_index(index) if index else FRAME
    schema = pandera.infer_schema(frame)
    assert project.results(saved(project, frame, schema, minimal=minimal))["rows"]["scored"] == 2
    assert "less_than_or_equal_to(2.5)" in project.refusal(DataError, saved(project, frame.assign(y=[1.5, 3]), schema))


@pytest.mark.parametrize(
    ("column", "values", "words"),
    [
        (pandera.Column("uint8"), [1, -1], "dtype(uint8)"),
        (pandera.Column(float, nullable=True, unique=True), [None, np.nan], "must be unique"),
        (pandera.Column(str, nullable=True, unique=True), [None, None], "must be unique"),
        (pandera.Column(float, nullable=True, unique=True), [None, 1.0], None),
        (pandera.Column(float, pandera.Check.gt(0, ignore_na=False), nullable=True), [None, 1.0], "greater_than(0)"),
        (pandera.Column(float, pandera.Check.gt(0, n_failure_cases=1)), [2.0, 1.0], None),
        (pandera.Column(str, pandera.Check.str_length(2, None)), ["ab", "c"], "str_length(2)"),
        (pandera.Column("float32", pandera.Check.le(0.3)), np.array([0.1, 0.3], "float32"), None),
    ],
)
def test_the_outcome_is_panderas(project, column, values, words):
    frame, schema = pd.DataFrame({"y": 1.0, "A": 1.0, "x": values}), pandera.DataFrameSchema({"x": column})
    if words:
        with pytest.raises(pandera.errors.SchemaError):
            schema.validate(frame)
        assert words in project.refusal(DataError, saved(project, frame, schema))
    else:
        assert project.results(saved(project, schema.validate(frame), schema))["rows"]["scored"] == 2


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (
            pandera.DataFrameSchema({"y": pandera.Column(float, pandera.Check.unique_values_eq([1]))}),
            "a part at a time",
        ),
        (
            pandera.DataFrameSchema({"y": pandera.Column(float, pandera.Check.gt(0, raise_warning=True))}),
            "rows through",
        ),
        (
            pandera.DataFrameSchema({"y": pandera.Column()}, index=pandera.Index(int, pandera.Check.ge(0))),
            "no such column",
        ),
    ],
)
def test_what_cannot_be_followed_is_refused_with_the_reason(project, schema, words):
    assert words in project.refusal(ConfigError, saved(project, FRAME, schema))
