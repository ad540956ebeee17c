"""Holding the main source to the user's pandera schema."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa

from costeval.config.user_schema import Column, UserSchema
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError
from costeval.data.model.column_id import ColumnId
from costeval.data.model.pandera_context import forced
from costeval.data.read.header import normalised
from costeval.errors import ConfigError, DataError, listing, suggest
from costeval.expressions.spelling import as_text

Request = Callable[[str, str], ColumnId]
"""Asks the source for a column by its name and kind."""


def _is_whole(numbers: pd.Series) -> pd.Series:
    return numbers % 1 == 0


@dataclass(frozen=True)
class SchemaChecks:
    label: str
    rules: dict[ColumnId, Column]
    unique: tuple[tuple[ColumnId, ...], ...]
    """Each set of columns whose values may stand only once."""

    @classmethod
    def bind(
        cls, schema: UserSchema, label: str, source: str, names: Sequence[str], request: Request, as_key: Request
    ) -> "SchemaChecks":
        """Check the columns' names now, and ask for each column that has rules."""
        rules: dict[ColumnId, Column] = {}
        try:
            for name, column in schema.all_columns.items():
                found = [own for own in names if (re.match(name, own) if column.regex else own == name)]
                found = found or [own for own in names if normalised(own) == normalised(name)]
                if column.required and not found:
                    raise DataError(f'{source}: has no column "{name}", which {label} requires.{suggest(name, names)}')
                for each in found:
                    checked = request(each, "number" if column.kind == "whole" else column.kind)
                    if rules.setdefault(checked, column) is not column:
                        raise ConfigError(f'{label}: has two entries for column "{each}". Merge them.')
            with forced():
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
        # Whole numbers are compared as text, which keeps all the digits of a long id.
        kinds = {column_id.name: column_id.kind for column_id, column in rules.items() if column.kind != "whole"}
        sets = [[column_id.name] for column_id, column in rules.items() if column.unique] + [schema.unique]
        keys = tuple(tuple(as_key(name, kinds.get(name, "text")) for name in group) for group in sets if group)
        return cls(label, rules, keys)

    def words(self) -> list[str]:
        """Return each column's rules, for the report."""
        described = []
        for column_id, column in self.rules.items():
            traits = [column.kind] if column.nullable else [column.kind, "present"]
            traits += [check.words for check in column.typed_checks()]
            described.append(f'column "{column_id.name}": {", ".join(traits)}')
        return described

    def cell_errors(self, table: pa.Table) -> Iterator[pa.Array]:
        """Yield a column of errors for each check that some of these rows fail."""
        frame = pd.DataFrame({own: self._series(table, own) for own in self.rules}, copy=False)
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

    def _series(self, table: pa.Table, column_id: ColumnId) -> pd.Series:
        values = columns.values(table, column_id)
        if not isinstance(values, np.ndarray):
            return as_text(values).to_pandas()
        with np.errstate(over="ignore"):
            return pd.Series(values.astype(np.float32) if self.rules[column_id].is_float32 else values, copy=False)


def _pandera_schema(rules: dict[ColumnId, Column]) -> pandera.DataFrameSchema:
    def build(column: Column) -> pandera.Column:
        checks = [
            getattr(pandera.Check, check.name)(**check.arguments, error=check.words, ignore_na=check.ignores_missing)
            for check in column.typed_checks()
        ]
        if column.kind == "whole":
            words = f"dtype({column.dtype})"
            checks.append(pandera.Check(_is_whole, error=words))
            checks.append(pandera.Check.in_range(*column.whole_range, error=words))
        return pandera.Column(checks=checks, nullable=column.nullable)

    return pandera.DataFrameSchema({column_id: build(column) for column_id, column in rules.items()})
