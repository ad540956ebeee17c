"""The ledger: every row with the columns in use, each model's error and losses, and why it was left out if it was."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from costeval.arrays import Array, whole
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE, ColumnId
from costeval.data.model.part import SIZE, Part
from costeval.data.model.plan import Plan
from costeval.data.model.series import SHARE
from costeval.errors import ConfigError
from costeval.expressions.spelling import as_text

METADATA_KEY = b"costeval"
_DICTIONARY_BYTES = 1 << 14
LedgerSink = Callable[[pa.Table], None]
"""Takes the ledger's tables, one for each part, in order."""


def ledger_columns(plan: Plan) -> dict[ColumnId, str]:
    """Return the ledger's name for each column that it holds, apart from the actual and the predictions."""
    in_use = [*plan.key, *plan.sum_by, *filter(None, [plan.time]), *plan.shared, *columns.used_by(plan.where)]
    in_use = list(dict.fromkeys([*in_use, *plan.series.group]))
    uses = Counter(column_id.name for column_id in in_use)
    names = {own: f"data.{own.name} ({own.kind})" if uses[own.name] > 1 else f"data.{own.name}" for own in in_use}
    names |= {column_id: f"scale.{metric}" for metric, column_id in plan.scales.items()}
    names |= {column_id: f"fallback.{model}" for model, column_id in plan.stand_ins.items()}
    for model in plan.models:
        for level, column_id in model.quantiles:
            names.setdefault(column_id, f"quantile({level}).{model.name}")
    return names | ({SHARE: "share"} if plan.settings.averages_by_series else {})


def ledger_schema(plan: Plan) -> pa.Schema:
    kinds = {"text": pa.string(), "match": pa.string(), "date": pa.timestamp("us")}
    fields = [("file", pa.dictionary(pa.int32(), pa.string())), ("line", pa.int64()), ("rows", pa.int64())]
    fields += [("excluded", pa.string())]
    fields += [(name, kinds.get(column_id.kind, pa.float64())) for column_id, name in ledger_columns(plan).items()]
    figures = [
        "predicted",
        "error",
        *["tolerance"] * plan.tracks_rounding,
        *(f"loss.{m}" for m in plan.settings.measures),
    ]
    names = ["actual", "weight", *(f"{figure}.{model.name}" for figure in figures for model in plan.models)]
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise ConfigError(f'Two columns of the ledger would be called "{repeated[0]}". Rename a cost or a model.')
    about = {
        "models": plan.model_names,
        "views": ledger_columns(plan),
        "files": list(zip(*plan.places, strict=True)),
        "looks": plan.sources.guessed_kinds,
        "sources": plan.labels,
        "integers": plan.sources.integer_labels,
        "outputs": {model.name: [model.rounding, model.quantiles] for model in plan.models if model.quantiles},
        "revealing": plan.sources.revealing,
        "rounding": plan.rounding.actual,
    }
    return pa.schema(fields + [(name, pa.float64()) for name in names], {METADATA_KEY: json.dumps(about)})


def entries(plan: Plan, part: Part, losses: dict[str, Array]) -> list[pa.Table]:
    """Return a part's scored and excluded rows, in the order of their files."""
    schema = ledger_schema(plan)
    tables = [_excluded(plan, schema, table, reason) for reason, table in part.excluded.items()]
    if len(part):
        rows = part.rows(plan)
        figures = [part.predicted, plan.settings.sign * rows.gap, *([rows.tolerance] if plan.tracks_rounding else [])]
        figures += [
            plan.settings.sign * losses[n] if m.signed else losses[n] for n, m in plan.settings.measures.items()
        ]
        lines = [part.actual, part.weight, *(line for figure in figures for line in figure)]
        tables.append(_table(plan, schema, part.table, None, [pa.array(line) for line in lines]))
    if len(tables) > 1:
        table = pa.concat_tables(tables)
        places = [whole(each[MAIN_PLACE]) for each in (*part.excluded.values(), part.table)]
        return [table.take(np.argsort(np.concatenate(places), kind="stable"))]
    return tables


def _excluded(plan: Plan, schema: pa.Schema, table: pa.Table, reason: str) -> pa.Table:
    """Return rows that were left out, with no losses, but with whatever actual, weight and predictions they have."""
    nothing = np.full(len(table), np.nan)
    lines = [columns.values(table, plan.actual) if plan.actual else nothing, columns.work_out(plan.weight, table)]
    with np.errstate(all="ignore"):
        lines += [
            plan.restored(own.holds, columns.values(table, own.point), plan.actuals(table)) for own in plan.models
        ]
    return _table(plan, schema, table, reason, [pa.array(line, from_pandas=True) for line in lines])


def _table(plan: Plan, schema: pa.Schema, table: pa.Table, reason: str | None, figures: list[pa.Array]) -> pa.Table:
    file, line = columns.file_and_line(whole(table[MAIN_PLACE]).to_numpy())
    sizes = columns.numbers(table, SIZE) if SIZE in table.column_names else np.ones(len(table))
    arrays = [pa.DictionaryArray.from_arrays(file.astype(np.int32), pa.array(plan.places.labels)), pa.array(line)]
    arrays += [pa.array(sizes.astype(np.int64)), pa.repeat(pa.scalar(reason, pa.string()), len(table))]
    for column_id in ledger_columns(plan):
        values = columns.values(table, column_id)
        column = pa.array(values, from_pandas=True) if isinstance(values, np.ndarray) else as_text(values)
        arrays.append(
            column.cast(pa.int64(), safe=False).cast(pa.timestamp("us")) if column_id.kind == "date" else column
        )
    arrays += figures
    arrays += [pa.nulls(len(table), pa.float64())] * (len(schema) - len(arrays))
    return pa.Table.from_arrays(arrays, schema=schema)


@contextmanager
def writer(plan: Plan, file: IO[bytes]) -> Iterator[LedgerSink]:
    """Give a sink that writes each part as a row group, so that the ledger can be tallied again in the same parts."""
    schema = ledger_schema(plan)
    # Doubles hardly compress, and trying costs more than all the scoring.
    squeezed = {field.name: "none" if field.type == pa.float64() else "zstd" for field in schema}
    # A loss with steps has few values, and shrinks to a few bits a row. Other columns soon outgrow a small dictionary.
    with pq.ParquetWriter(
        file, schema, compression=squeezed, write_statistics=False, dictionary_pagesize_limit=_DICTIONARY_BYTES
    ) as parquet:
        yield lambda table: parquet.write_table(table, row_group_size=len(table))
