"""The page's tables of scores. A cell knows where its figure stands in results.json, so that it can be checked."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from costeval.analysis.lookup import digits_of, info_of, ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Upset
from costeval.figures import digits_apart, figure

MOST_LEVELS = 12
_MOST_UPSETS = 3


class Cell(NamedTuple):
    text: str
    path: str
    rank: int | None


def score_cells(results: Results) -> dict[tuple[str, str], Cell]:
    """By measure and model."""
    digits = {info["name"]: digits_of(results, info["name"]) for info in results["measures"]}
    return {
        (s["measure"], s["model"]): Cell(figure(s["value"], digits[s["measure"]]), f"scores/{index}/value", s["rank"])
        for index, s in enumerate(results["scores"])
    }


class Level(NamedTuple):
    label: str
    rows: int
    weight: float
    cells: list[Cell]


class SegmentTable(NamedTuple):
    by: str
    level_count: int
    levels: list[Level]
    upset_count: int
    upsets: list[Upset]
    models_abreast: int
    """How many fit across a printed page."""


def segment_tables(results: Results, models: Sequence[str]) -> Iterator[SegmentTable]:
    """Of many levels, those that add most to the leader's total."""
    records, everyone, measure = results["segments"], results["models"], results["rank_by"]
    leader = everyone.index(ranking_of(results)[0]["model"])
    summary = info_of(results)["summary"]

    def size(start: int) -> float:
        value, weight = records[start + leader]["values"][measure] or 0, records[start]["weight"]
        return value if summary == "total" else weight * (value * value if summary == "root mean" else value)

    def level(start: int) -> Level:
        places = [start + everyone.index(model) for model in models]
        digits = digits_apart((records[at]["rank"], records[at]["values"][measure]) for at in places)
        cells = [
            Cell(figure(records[at]["values"][measure], digits), f"segments/{at}/values/{measure}", records[at]["rank"])
            for at in places
        ]
        return Level(records[start]["level"], records[start]["rows"], records[start]["weight"], cells)

    for by, group in groupby(range(0, len(records), len(everyone)), key=lambda start: records[start]["by"]):
        starts = list(group)
        shown = starts if len(starts) <= MOST_LEVELS else sorted(starts, key=size, reverse=True)[:MOST_LEVELS]
        upsets = [upset for upset in results["upsets"] if upset["by"] == by]
        levels = [*map(level, shown)]
        widest = max(len(cell.text) for level in levels for cell in level.cells)
        yield SegmentTable(by, len(starts), levels, len(upsets), upsets[:_MOST_UPSETS], 6 if widest < 11 else 3)
