"""The compiled parser gives exactly what Python and Arrow's parser give."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
from hypothesis import given, settings
from hypothesis import strategies as st

from costeval.data.read import block_parser
from costeval.data.read.plain_rows import read_plain_rows
from costeval.data.read.records import Block


def test_every_number_is_rounded_as_python_rounds_it():
    random = np.random.default_rng(1)
    values = random.normal(size=20_000) * 10.0 ** random.integers(-5, 15, 20_000)
    texts = [form(value) for value in values.tolist() for form in (repr, "{:.3f}".format, "{:.18g}".format)]
    ties = [f"{2**53 + 1}", f"{2**53 + 3}.0", f"{2**52}.5", f"{2**52 + 1}.50", f"{2**51}.25", f"{2**51}.251"]
    texts += [*ties, "-0", "1e308", "-1e999", "4.9e-324", "0." + "0" * 30 + "1", "9" * 19, "1" + "0" * 25, "1.", ".5"]
    block = Block("".join(f"{text}\n" for text in texts).encode(), 1, len(texts))
    found = read_plain_rows(block, ",", 1, [0], {0}, ".")[0].to_numpy()
    assert found.tobytes() == np.array([float(text) for text in texts]).tobytes()


numbers = st.sampled_from(["1", "-2.5", '"3"', "", "NA", "1e3", '""', "007"]) | st.text('1.,-e+NA" ', max_size=4)
labels = st.sampled_from(["a", '"a,b"', '"a""b"', "", "é"]) | st.text('a",\r ', max_size=3)


@settings(max_examples=400)
@given(
    rows=st.lists(st.tuples(labels, numbers, labels), min_size=1, max_size=2),
    end=st.sampled_from(["\n", "\r\n"]),
    decimal=st.sampled_from(".,"),
)
def test_it_agrees_with_arrow_or_gives_up(rows, end, decimal):
    text = "".join(",".join(row) + end for row in rows).encode()
    if found := read_plain_rows(Block(text, 1, len(text.splitlines())), ",", 3, [0, 1], {1}, decimal):
        expected = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(column_names=["a", "b", "c"]),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types={"a": pa.string(), "b": pa.float64()}, null_values=["", "NA"], decimal_point=decimal
            ),
        )
        assert [column.to_pylist() for column in found.values()] == [expected[name].to_pylist() for name in "ab"]


def test_a_run_gives_the_same_results_with_either(project, monkeypatch):
    rows = "".join(f'"g{n % 3}";{n};{n / 7:.4f};x\r\n'.replace(".", ",") for n in range(600))
    text = f"g;y;A;note\r\n{rows}\r\ng0;NA;1;x\r\n{rows}g1;1 000,5;3;x\r\n{rows}"
    config = "data: {source: d.csv, actual: y, missing: drop}\nmodels: A\nsegments: g"
    expected = project.results(config, text, part_cells=600)
    monkeypatch.setattr(block_parser, "COMPILED_FROM_BYTES", 0)
    assert project.results(config, part_cells=600) == expected
