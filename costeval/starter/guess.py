"""Guessing what a table's columns are for, from their names and their first rows."""

import itertools
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from costeval.data.model.violations import no_rows
from costeval.data.parse.cells import Formats
from costeval.data.parse.evidence import MarkEvidence, guess_kind
from costeval.data.parse.labels import to_labels
from costeval.data.parse.numbers import to_numbers
from costeval.data.read.reader import Reader
from costeval.errors import DataError

_CELLS = 2_000_000
_ACTUAL = (
    "actuals?|observed|obs|real|reali[sz]ed|true|truth|outturn",
    "y|target|frequency|paid|sales|sold|demand|load",
)
_PREDICTED = r"pred\w*|forecasts?|fcst|yhat|expected|fitted|estimate|model|rate|glm|gbm|naive|baseline"
_WEIGHT = "exposure|weights?|w|wt"
_MODEL = "model|method|team|forecaster|algorithm"
_ID = "id|key|row|no|nr|number|index|code"
_STEP = "horizon|lead|step|quantile|hour|year|month|week|period"


@dataclass
class Guesses:
    rows: int
    """How many were looked at."""
    actual: str
    models: list[str]
    names_from: str | None = None
    weight: str | None = None
    key: list[str] = field(default_factory=list)
    time: str | None = None
    segments: list[str] = field(default_factory=list)
    cluster: str | None = None
    gaps: list[str] = field(default_factory=list)
    """The guessed columns that have missing values."""
    other_numbers: list[str] = field(default_factory=list)


def _called(pattern: str, names: list[str]) -> list[str]:
    """Those with such a word in them, and first those that are nothing else."""
    words = {name: re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) for name in names}
    found = [name for name in names if any(re.fullmatch(pattern, word) for word in words[name])]
    return sorted(found, key=lambda name: len(words[name]) > 1)


def _first_rows(reader: Reader) -> tuple[pd.DataFrame, dict[str, str | None]]:
    most = _CELLS // len(reader.header)
    frames: list[pd.DataFrame] = []
    kinds: dict[str, str | None] = {}
    marks = MarkEvidence()
    for cells in reader.scan(range(len(reader.header)), most):
        raw = {reader.header[position]: column for position, column in cells.columns.items()}
        kinds = {name: kinds.get(name) or guess_kind(column[:5000], Formats()) for name, column in raw.items()}
        if not marks.settled:
            marks.weigh({name: raw[name] for name in raw if kinds[name] == "number"}, cells.lines, Formats())
        formats = Formats(marks.settled or ".")
        read = {
            name: to_numbers(column, formats).values if kinds[name] == "number" else to_labels(column).to_pandas()
            for name, column in raw.items()
        }
        frames.append(pd.DataFrame(read))
        if sum(map(len, frames)) >= most:
            break
    if not sum(map(len, frames)):
        raise no_rows(reader.label)
    return pd.concat(frames, ignore_index=True).replace([np.inf, -np.inf], np.nan), kinds


def _predicting(table: pd.DataFrame, actual: str, numbers: list[str]) -> list[str]:
    """The columns that are of the actual's size, and follow it or are named like predictions."""
    named = _called(_PREDICTED, numbers)
    found = []
    with np.errstate(all="ignore"):
        for name in numbers:
            pair = table[[actual, name]].dropna() if name != actual else table[:0]
            if len(pair) and 1 / 3 <= pair[name].abs().mean() / pair[actual].abs().mean() <= 3:
                follows = len(pair) < 8 or pair[:20_000].corr("spearman").iloc[0, 1] > 0.3
                if name in named or (follows and pair[name].eq(pair[actual]).mean() <= 0.9):
                    found.append(name)
    return found


def _key(table: pd.DataFrame, candidates: list[str], beside: list[str]) -> list[str]:
    """The fewest of these columns that, with those beside them, tell all the rows apart."""
    for size in range(1, 6):
        for names in itertools.islice(itertools.combinations(candidates, size), 60):
            if not table.duplicated([*names, *beside]).any():
                return list(names)
    return []


def guess(reader: Reader) -> Guesses:
    table, kinds = _first_rows(reader)
    numbers, dates, labels = ([name for name in table if kinds[name] == kind] for kind in ("number", "date", "text"))
    weight = next(iter(_called(_WEIGHT, numbers)), None)
    counters = [name for name in _called(f"{_ID}|{_STEP}", numbers) if name not in _called(_PREDICTED, numbers)]
    counters += [name for name in numbers if name == "column 1"]
    figures = [name for name in numbers if name not in (weight, *counters)]
    if len(figures) < 2:
        raise DataError(
            f"{reader.label}: has fewer than two columns of figures, so it cannot hold an actual and a prediction.\n"
            "If the predictions are in another file, start from one that has both, and give a model its own `source`."
        )
    unnamed = [name for name in figures if name not in _called(_PREDICTED, figures)] or figures
    named = [name for pattern in _ACTUAL for name in _called(pattern, unnamed)]
    actual = named[0] if named else max(unnamed[:20], key=lambda name: len(_predicting(table, name, figures)))
    others = [name for name in figures if name != actual]
    names_from = next(iter(_called(_MODEL, labels)), None)
    models = _predicting(table, actual, figures) or _called(_PREDICTED, others) or others[:1]
    if names_from:
        models = (_called(_PREDICTED, others) or models)[:1]
        labels.remove(names_from)
    time = next(iter(_called("target|end|delivery|valid", dates) or dates), None)
    ids = _called(_ID, labels + counters)
    candidates = list(dict.fromkeys([*ids, *labels, *filter(None, [time]), *counters, *dates]))
    filled = table.dropna(subset=models, how="all")
    key = _key(filled, candidates, [names_from] if names_from else [])
    levels = table[labels].nunique()
    return Guesses(
        rows=len(table),
        actual=actual,
        models=models,
        names_from=names_from if key else None,
        weight=weight,
        key=key,
        time=time,
        segments=[name for name in labels if 2 <= levels[name] <= min(30, len(table) / 2)],
        cluster=next((name for name in labels if 30 < levels[name] <= len(table) / 2), None),
        gaps=[name for name in (actual, *models, *filter(None, [weight])) if table[name].isna().any()],
        other_numbers=[name for name in others if name not in models],
    )
