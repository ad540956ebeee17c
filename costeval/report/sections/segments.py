"""Each segment's tables."""

from typing import NamedTuple

from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Segment, Upset
from costeval.analysis.results.overall import MeasureInfo
from costeval.config.settings import Settings
from costeval.figures import brief, digits_apart, figure
from costeval.report.charts.descriptions import LineChart
from costeval.report.sections.levels import Level, Levels, levels_of
from costeval.report.sections.models import MOST_UPSETS, drawn_models
from costeval.report.sections.ranking import Cell
from costeval.report.sections.segment_charts import segment_charts
from costeval.report.styles import Styles

MOST_CELLS = 3000
"""How many figures the segment tables hold in all, which keeps the page under a megabyte."""
_SHOWN_LEVELS, _SHOWN_IN_SEQUENCE = 12, 36


class Column(NamedTuple):
    model: str
    measure: MeasureInfo


class Row(NamedTuple):
    level: Level
    cells: list[Cell]
    is_minor: bool
    """Whether it is folded away at first."""
    actual: float | None
    """The level's total of the actuals, in a table of actual to expected."""


class Table(NamedTuple):
    columns: list[Column]
    rows: list[Row]


class SegmentView(NamedTuple):
    by: str
    has_order: bool
    level_count: int
    shown_count: int
    largest: Level
    """The level that holds most of the leader's total."""
    upset_count: int
    upsets: list[Upset]
    tables: list[Table]
    """One for each measure, the ranking measure first. A single model has one table, with a column for each."""
    charts: list[LineChart]


def segment_views(results: Results, settings: Settings, styles: Styles) -> list[SegmentView]:
    segments, models = levels_of(results, settings), drawn_models(results, styles)
    places = {results["rank_by"]: 0, "actual_to_expected": 1}
    measures = sorted(results["measures"], key=lambda info: places.get(info["name"], 2))
    fewest = sum(min(len(segment.levels), _SHOWN_LEVELS) for segment in segments) * len(models)
    measures = measures[: max(MOST_CELLS // max(fewest, 1), 1)]
    layouts = [[Column(model, measure) for model in models] for measure in measures]
    if len(models) == 1:
        layouts = [[columns[0] for columns in layouts]]
    most = _most_levels(segments, len(models) * len(measures))
    charts = segment_charts(results, segments, models)
    return [_view(results, segment, layouts, most, charts.get(segment.by, [])) for segment in segments]


def _most_levels(segments: list[Levels], cells_a_level: int) -> int:
    """Return how many levels of each segment the page has room for. What a small one leaves goes to the others."""
    room = MOST_CELLS // (cells_a_level + 2)  # a level's name, rows and weight take the room of two figures
    sizes = sorted(len(segment.levels) for segment in segments)
    for done, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - done)):
            return max(share, _SHOWN_LEVELS)
        room -= size
    return max(sizes, default=0)


def _view(
    results: Results, segment: Levels, layouts: list[list[Column]], most: int, charts: list[LineChart]
) -> SegmentView:
    by_total = sorted(segment.levels, key=lambda level: -level.total)
    kept = by_total[:most]
    shows_all = len(by_total) <= (_SHOWN_IN_SEQUENCE if segment.sequence else _SHOWN_LEVELS)
    shown = set(kept if shows_all else kept[:_SHOWN_LEVELS])
    labels = {level.label for level in segment.levels}
    upsets = [upset for upset in results["upsets"] if upset["by"] == segment.by and upset["level"] in labels]
    named = {upset["level"] for upset in upsets[:MOST_UPSETS]}
    shown |= {level for level in segment.levels if level.label in named}
    held = shown | set(kept)
    in_order = [level for level in (segment.levels if segment.sequence or shows_all else by_total) if level in held]
    tables = [
        Table(columns, [_row(results, level, columns, level not in shown) for level in in_order]) for columns in layouts
    ]
    return SegmentView(
        by=segment.by,
        has_order=bool(segment.sequence),
        level_count=len(segment.levels),
        shown_count=len(shown),
        largest=by_total[0],
        upset_count=len(upsets),
        upsets=upsets[:MOST_UPSETS],
        tables=tables,
        charts=charts,
    )


def _row(results: Results, level: Level, columns: list[Column], is_minor: bool) -> Row:
    places = [level.start + results["models"].index(column.model) for column in columns]
    records = [results["segments"][at] for at in places]
    digits = digits_apart((record["rank"], record["values"][results["rank_by"]]) for record in records)
    cells = []
    for at, record, (_, measure) in zip(places, records, columns, strict=True):
        name = measure["name"]
        path = f"segments/{at}/values/{name}"
        if name == results["rank_by"]:
            cells.append(Cell(figure(record["values"][name], digits), path, record["rank"]))
        else:
            note = _actual_to_expected(record) if name == "actual_to_expected" else ""
            cells.append(Cell(figure(record["values"].get(name)), path, None, note))
    ratio = records[0].get("actual_to_expected") if any(cell.note for cell in cells) else None
    return Row(level, cells, is_minor, ratio["actual"] if ratio else None)


def _actual_to_expected(record: Segment) -> str:
    """Return what stands under a level's ratio: its interval if it has one, and the expected total."""
    if (ratio := record.get("actual_to_expected")) is None:
        return ""
    expected = f"expected {brief(ratio['expected'], 4)}"
    return expected if ratio["low"] is None else f"{figure(ratio['low'], 3)} to {figure(ratio['high'], 3)}\n{expected}"
