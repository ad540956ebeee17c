"""The last step of planning: deciding how each source is read, once all its columns have been asked for."""

from collections.abc import Sequence

from costeval.config.settings import Settings
from costeval.config.user_schema import load_schema
from costeval.data.model.column_id import ColumnId
from costeval.data.model.columns import BLANK
from costeval.data.parse.definitions import ColumnDefinitions
from costeval.data.planning.dated_keys import decide_keys
from costeval.data.planning.narrow_floats import choose_typed_floats
from costeval.data.planning.open_source import OpenSource
from costeval.data.planning.time_column import refuse_periods_as_numbers
from costeval.data.read.files import File
from costeval.expressions.syntax import Node


def bind_schema(main: OpenSource, written: str) -> File:
    """Hold the main source to the user's schema, and return the schema's file."""
    path = main.config.folder / written

    def request(name: str, kind: str) -> ColumnId:
        return main.request(name, kind, output=False)

    def as_key(name: str, kind: str) -> ColumnId:
        """Return a column as a label in which blanks are alike, since to pandera two nulls are a repeat."""
        label = Node("bound column", value=request(name, kind), kind=kind)
        if kind != "text":
            label = Node("spell", (label,), kind="text")
        filled = Node("coalesce", (label, Node("text", value=BLANK)), kind="text")
        return main.define(ColumnId(main.index, "text", f'"{name}"'), filled)

    from costeval.data.parse.schema_checks import SchemaChecks  # pandera takes a while to import

    main.definitions.checks = SchemaChecks.bind(
        load_schema(path, written), written, main.label, main.names, request, as_key
    )
    return File(str(path), written)


def decide_how_to_read(
    settings: Settings, sources: Sequence[OpenSource], actual: ColumnId | None, predictions: Sequence[ColumnId]
) -> None:
    """Complete each source's definitions, and decide its files' formats. The first source is the main one."""
    for source in sources:
        if source.settings.where is not None and not source.where_is_the_runs:
            source.definitions.where, source.definitions.drops_rows = source.own_condition(), True
            source.definitions.drops_undecided = settings.data.missing == "drop"
        source.definitions.repeated_keys = set(settings.data.series)
        source.require(source.definitions.names)
        time = source.definitions.nodes.get(ColumnId(source.index, "number", settings.time or ""))
        if time and time.op == "cells":
            refuse_periods_as_numbers(source, time.value.name)
    dated_keys = decide_keys(sources)
    choose_typed_floats(settings, sources, [column_id.name for column_id in (actual, *predictions) if column_id])
    for source in sources:
        source.decide_formats(dated_keys)
    with_actuals = [source for source in sources if source is sources[0] or (actual and actual.source == source.index)]
    if all(source.settings.totals != "keep" for source in with_actuals):
        for source in with_actuals:
            source.definitions.summed = _summed(source.definitions, [actual, *predictions])
            source.definitions.predicted = _summed(source.definitions, predictions)


def _summed(definitions: ColumnDefinitions, preferred: Sequence[ColumnId | None]) -> str | None:
    """Return the own column that a totals row would add up: the actual's first, or else another column of numbers."""
    trees = [definitions.nodes[column_id] for column_id in preferred if column_id in definitions.nodes]
    cells = (each for tree in (*trees, *definitions.nodes.values()) for each in definitions.cells_behind(tree))
    return next((name for name, kind in cells if kind == "number"), None)
