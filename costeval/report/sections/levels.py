"""A segment's levels: their order, and how much of the leader's total each holds."""

import re
from itertools import groupby
from typing import NamedTuple

from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Segment
from costeval.config.settings import Settings
from costeval.expressions import calendar
from costeval.expressions.syntax import NUMBER
from costeval.report.sections.privacy import may_show
from costeval.scoring.levels import BLANK
from costeval.scoring.passes.pooling import POOLED

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"


class Level(NamedTuple):
    label: str
    rows: int
    weight: float
    start: int
    """Where its records start in the results' `segments`. It has one for each model, in the config's order."""
    total: float
    """The leader's weighted loss in it."""


class Levels(NamedTuple):
    by: str
    levels: list[Level]
    sequence: list[Level]
    """The levels that follow each other, as numbers, dates and bands do. It is empty if they have no order."""


def _in_sequence(levels: list[Level], records: list[Segment]) -> list[Level]:
    named = [level for level in levels if level.label not in (BLANK, POOLED)]
    if bands := [level for level in named if "from" in records[level.start]]:
        return bands
    if all(re.fullmatch(rf"[-+]?{NUMBER}", level.label) for level in named):
        return sorted(named, key=lambda level: float(level.label))
    if all(calendar.read_literal(level.label) for level in named):
        return sorted(named, key=lambda level: (calendar.read_literal(level.label) or (0,))[0])
    for names in (_MONTHS.split(), _WEEKDAYS.split()):
        places = {spelling: at for at, name in enumerate(names) for spelling in (name, name[:3])}
        if all(level.label.lower() in places for level in named):
            return sorted(named, key=lambda level: places[level.label.lower()])
    return []


def levels_of(results: Results, settings: Settings) -> list[Levels]:
    """Return each segment's levels, in their own order."""
    records, models = results["segments"], results["models"]
    leader = models.index(ranking_of(results)[0]["model"])
    found = []
    for by, starts in groupby(range(0, len(records), len(models)), key=lambda start: records[start]["by"]):
        levels = [
            Level(record["level"], record["rows"], record["weight"], start, record.get("total", 0))
            for start in starts
            if may_show(settings, (record := records[start + leader])["rows"])
        ]
        sequence = _in_sequence(levels, records)
        placed = {level.start for level in sequence}
        found.append(Levels(by, [*sequence, *(level for level in levels if level.start not in placed)], sequence))
    return [segment for segment in found if segment.levels]
