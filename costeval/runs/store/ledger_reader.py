"""A ledger read back as parts, with the run's config bound to its columns."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from costeval.arrays import Array, floats, whole
from costeval.config.load import Config
from costeval.data import PlanBuilder, date_name, normalised
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE, ColumnId, Kind
from costeval.data.model.derived import stand_in_column
from costeval.data.model.part import SIZE, Part
from costeval.data.model.plan import ModelColumns, SourceFacts
from costeval.data.model.stream import Stream
from costeval.data.model.violations import Places
from costeval.errors import DataError
from costeval.expressions.evaluation import Values
from costeval.expressions.syntax import Node
from costeval.measures.bounds import NOT_NEGATIVE
from costeval.scoring.ledger import METADATA_KEY


class _Sources:
    """Answers the plan's questions as the run's own sources did. Views that the ledger lacks are never read."""

    def __init__(self, column_ids: list[ColumnId], facts: SourceFacts, actual: str | None, rounding: float) -> None:
        self.column_ids = [column_id for column_id in column_ids if column_id.is_read]
        self.facts, self.actual, self.actual_rounding = facts, actual, rounding
        self.names = [column_id.name for column_id in self.column_ids]

    def has(self, name: str) -> bool:
        return normalised(name) in map(normalised, self.names)

    def guessed_kind(self, name: str) -> str:
        return self.facts.guessed_kinds.get(name, "number")

    def column(self, name: str, kind: str) -> Node:
        kinds = ("match", "text") if kind == "key" else (kind,)
        for spelling in (str, normalised):
            for own in kinds:
                for column_id, known in zip(self.column_ids, self.names, strict=True):
                    if column_id.kind == own and spelling(known) == spelling(name):
                        return Node("bound column", value=column_id, kind=own)
        return Node("bound column", value=ColumnId(0, cast(Kind, kinds[-1]), name), kind=kinds[-1])

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        return self.column(date_name(parts), "date")

    def model_column(self, index: int, name: str, kind: Kind) -> ColumnId:
        return ColumnId(0, kind, name)

    def rounding(self, column_id: ColumnId) -> float:
        return self.actual_rounding if column_id.name == self.actual else 0.0

    def history_column(self, name: str, kind: Kind) -> ColumnId:
        return ColumnId(0, kind, name)

    def reveals(self, column_ids: Sequence[ColumnId], actual: ColumnId) -> bool:
        return actual in column_ids

    def narrowed(self, where: Node | None) -> Node | None:
        return where

    def finish(self, actual: ColumnId | None) -> SourceFacts:
        return self.facts


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
        raise DataError(f"{path}: cannot be read as a ledger: {error}") from None


class Ledger:
    def __init__(self, path: Path, config: Config, as_of: date) -> None:
        self.path = path
        self.holds_errors = any(model.holds == "error" for model in config.settings.models)
        with _explained(path):
            self.metadata = pq.read_metadata(path)
            schema = self.metadata.schema.to_arrow_schema()
            about = json.loads(self.metadata.metadata[METADATA_KEY])
            self.column_ids = {ColumnId.parse(text): name for text, name in about["views"].items()}
            self.models: list[str] = about["models"]
            facts = SourceFacts(
                places=Places(*zip(*about["files"], strict=True)),
                labels=tuple(about["sources"]),
                partners={},
                guessed_kinds=about["looks"],
                integer_labels=tuple(map(ColumnId.parse, about["integers"])),
                revealing=tuple(map(ColumnId.parse, about.get("revealing", ()))),
            )
            sources = _Sources(list(self.column_ids), facts, config.settings.data.actual, about.get("rounding", 0.0))
            self.plan = PlanBuilder(config, sources, as_of, from_ledger=True).build_with(
                [self._model(name, *about.get("outputs", {}).get(name, ())) for name in self.models],
                tracks_rounding=f"tolerance.{self.models[0]}" in schema.names,
            )

    def _model(self, name: str, rounding: float = 0.0, levels: Sequence[tuple[float, str]] = ()) -> ModelColumns:
        quantiles = tuple((level, ColumnId.parse(text)) for level, text in levels)
        stand_in = stand_in_column(name) if stand_in_column(name) in self.column_ids else None
        return ModelColumns(name, ColumnId(0, "model", name), "prediction", MAIN_PLACE, rounding, quantiles, stand_in)

    def stream(self, names: list[str] | None = None) -> Stream[pa.Table]:
        """Of tables, one for each of the run's parts."""

        def read(group: int) -> Iterator[pa.Table]:
            with _explained(self.path), pq.ParquetFile(self.path, metadata=self.metadata) as file:
                table = file.read_row_group(group, names, use_threads=False)
            yield table

        return Stream(lambda remote: (partial(read, group) for group in range(self.metadata.num_row_groups)))

    def tables(self, names: list[str] | None = None) -> Iterator[pa.Table]:
        """The same, read here and now."""
        return (table for load in self.stream(names).loads(False) for table in load())

    @staticmethod
    def scored(table: pa.Table) -> pa.Table:
        return table if table["excluded"].null_count == len(table) else table.filter(table["excluded"].is_null())

    def figures(self, table: pa.Table, figure: str, models: list[str] | None = None) -> Array:
        return np.array([floats(whole(table[f"{figure}.{model}"])) for model in models or self.models])

    def column_values(self, table: pa.Table, column_id: ColumnId) -> Values:
        column = whole(table[self.column_ids[column_id]])
        if column_id in self.plan.sources.integer_labels or pa.types.is_timestamp(column.type):
            column = column.cast(pa.int64())
        return column if column_id.is_label else floats(column)

    def holds_error(self, model: str) -> bool:
        entries = self.plan.settings.models
        own = [entry for entry in entries if not entry.names_from and entry.label == model]
        return any(entry.holds == "error" for entry in own or [entry for entry in entries if entry.names_from])

    def gap(self, table: pa.Table, models: list[str] | None = None) -> Array | None:
        """Only where models held errors: otherwise it follows from the actual and the predictions."""
        return self.plan.settings.sign * self.figures(table, "error", models) if self.holds_errors else None

    def tolerance(self, table: pa.Table, models: list[str] | None = None) -> Array | None:
        return self.figures(table, "tolerance", models) if self.plan.tracks_rounding else None

    def _columns_of(self, rows: pa.Table) -> pa.Table:
        """Return these rows of the ledger with the ids and the types that the run's own tables had."""
        files = whole(rows["file"])
        numbers = pc.index_in(files.dictionary, pa.array(self.plan.places.labels)).take(files.indices)
        places = (numbers.to_numpy().astype(np.int64) << columns.LINE_BITS) + rows["line"].to_numpy()
        made = {str(column_id): self.column_values(rows, column_id) for column_id in self.column_ids}
        sizes = {SIZE: floats(whole(rows["rows"]))} if self.plan.sum_by else {}
        return pa.table(made | {MAIN_PLACE: places} | sizes)

    def _dropped(self, table: pa.Table) -> pa.Table:
        rows = table.filter(pc.equal(table["excluded"], "missing"))
        dropped = self._columns_of(rows)
        for model, predicted in zip(self.plan.models, self.figures(rows, "predicted"), strict=True):
            dropped = dropped.append_column(model.point, pa.array(predicted))
        return dropped

    def part(self, table: pa.Table) -> Part:
        """The scored rows, with the others counted in its counts."""
        with _explained(self.path):
            rows = self.scored(table)
            actual, weight = (floats(whole(rows[name])) for name in ("actual", "weight"))
            part = Part(
                self._columns_of(rows),
                actual,
                weight,
                self.figures(rows, "predicted"),
                self.gap(rows),
                self.tolerance(rows),
            )
            part.counts.rows["read"] = pc.sum(table["rows"]).as_py()
            for reason in ("where", "missing") if len(rows) < len(table) else ():
                left = table.select(["rows", "weight"]).filter(pc.equal(table["excluded"], reason))
                weight = floats(whole(left["weight"]))
                part.counts.rows[reason] = pc.sum(left["rows"], min_count=0).as_py()
                part.counts.weights[reason] = float(weight[NOT_NEGATIVE.holds(weight)].sum())  # type: ignore[assignment]
            if part.counts.rows["missing"] and self.plan.segments:
                part.excluded["missing"] = self._dropped(table)
        return part
