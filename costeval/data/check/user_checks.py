"""Holding the main source to the user's pandera schema."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa

from costeval.config.user_schema import Column, UserSchema
from costeval.data.check.validate import forced
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError
from costeval.data.model.column_id import ColumnId
from costeval.data.read.header import normalised
from costeval.errors import ConfigError, DataError, listing, suggest
from costeval.expressions.spelling import as_text


def _is_whole(numbers: pd.Series) -> pd.Series:
    return numbers % 1 == 0


@dataclass(frozen=True)
class UserChecks:
    label: str
    rules: dict[ColumnId, Column]
    """By column."""
    unique: tuple[tuple[ColumnId, ...], ...]

    @classmethod
    def bind(
        cls, schema: UserSchema, label: str, source: str, names: Sequence[str], request: Callable[[str, str], ColumnId]
    ) -> "UserChecks":
        """Checks the column names now, and asks for a column of each column that has rules."""
        rules: dict[ColumnId, Column] = {}
        try:
            for name, column in schema.columns.items():
                found = [n for n in names if (re.match(name, n) if column.regex else n == name)]
                found = found or [n for n in names if normalised(n) == normalised(name)]
                if column.required and not found:
                    raise DataError(f'{source}: has no column "{name}", which {label} requires.{suggest(name, names)}')
                for each in found:
                    checked = request(each, "number" if column.kind == "whole" else column.kind)
                    if rules.setdefault(checked, column) is not column:
                        raise ConfigError(f'{label}: has two entries for column "{each}". Merge them.')
            _pandera_schema(rules)
        except (re.error, ValueError) as error:
            raise ConfigError(f"{label}: has a check that cannot be built: {error}.") from None
        covered = [column_id.name for column_id in rules]
        if schema.strict and (extra := [name for name in names if name not in covered]):
            raise DataError(f"{source}: has columns that the strict schema {label} does not list: {listing(extra)}.")
        if schema.ordered and covered != [name for name in names if name in covered]:
            raise DataError(f"{source}: its columns are not in the order that {label} requires: {listing(covered)}.")
        if schema.unique_column_names and len(set(names)) < len(names):
            raise DataError(f"{source}: a column name stands twice, which {label} forbids.")
        sets = [[column_id.name] for column_id, column in rules.items() if column.unique] + [schema.unique]
        return cls(label, rules, tuple(tuple(request(name, "text") for name in group) for group in sets if group))

    def words(self) -> list[str]:
        return [
            f'column "{column_id.name}": '
            + ", ".join([column.kind, *["present"] * (not column.nullable), *(c.words for c in column.typed_checks())])
            for column_id, column in self.rules.items()
        ]

    def cell_errors(self, table: pa.Table) -> Iterator[pa.Array]:
        def series(values: Any) -> Any:
            return values if isinstance(values, np.ndarray) else as_text(values).to_pandas()

        frame = pd.DataFrame(
            {column_id: series(columns.values(table, column_id)) for column_id in self.rules}, copy=False
        )
        try:
            with forced():
                _pandera_schema(self.rules).validate(frame, lazy=True, inplace=True)
        except pandera.errors.SchemaErrors as failed:
            for (name, check), cases in failed.failure_cases.groupby(["column", "check"]):
                column_id = ColumnId.parse(name)
                if cases["index"].isna().any():
                    raise ConfigError(f"{self.label}: {check} cannot be run: {cases['failure_case'].iloc[0]}") from None
                broken = np.zeros(len(table), bool)
                broken[cases["index"].to_numpy(int)] = True
                rule = "must not be missing (it is not `nullable`)" if check == "not_nullable" else f"must pass {check}"
                problem = f'column "{column_id.name}" {rule}, by the schema {self.label}'
                yield CellError.SCHEMA.at(problem, broken, columns.shown(table, column_id, np.flatnonzero(broken)))


def _pandera_schema(rules: dict[ColumnId, Column]) -> pandera.DataFrameSchema:
    def build(column: Column) -> pandera.Column:
        checks = [getattr(pandera.Check, c.name)(**c.arguments, error=c.words) for c in column.typed_checks()]
        whole = [pandera.Check(_is_whole, error=f"dtype({column.dtype})")] * (column.kind == "whole")
        return pandera.Column(checks=whole + checks, nullable=column.nullable)

    return pandera.DataFrameSchema({column_id: build(column) for column_id, column in rules.items()})
