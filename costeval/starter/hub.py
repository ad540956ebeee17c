"""A hubverse folder: each team's forecasts under model-output, and what happened under target-data."""

from collections.abc import Callable, Hashable
from pathlib import Path

import pandas as pd

from costeval.errors import DataError
from costeval.expressions import calendar
from costeval.expressions.syntax import as_operand
from costeval.starter import names
from costeval.starter.arrangement import add_arrangement
from costeval.starter.draft import Draft, Setting
from costeval.starter.layout import LongLayout, time_and_origin
from costeval.starter.long_models import Coverage, add_long_entry
from costeval.starter.metrics import USUAL
from costeval.starter.sample import MOST_CELLS, Sample, stacked

FORECASTS, TARGETS = "model-output", "target-data"
_TEAM, _KIND, _LEVEL, _VALUE, _ACTUAL = "model_id", "output_type", "output_type_id", "value", "observation"
_ENDINGS = (".csv", ".parquet")
_OBSERVED = (_ACTUAL, "oracle_value", "observed", _VALUE)
_MOST_FILES_READ = 60

Read = Callable[[Path, int], Sample]
"""Returns about so many cells from the top of a file."""


def is_hub(folder: Path) -> bool:
    return (folder / FORECASTS).is_dir()


def guess_hub(folder: Path, written: str, read: Read) -> Draft:
    """Return a first config for a hub. `written` is how the config is to write the folder's path."""
    files = sorted(file for file in (folder / FORECASTS).glob("*/*") if file.suffix in _ENDINGS)
    forecasts = _read_forecasts(folder, files, read)
    endings = {file.suffix for file in files}
    pattern = f"*{min(endings)}" if len(endings) == 1 else "*.[cp][sa][vr]*"
    draft = Draft(len(forecasts.table), {"path": f"{written}/{FORECASTS}/{{{_TEAM}}}/{pattern}"})

    kinds = set(forecasts.table[_KIND].dropna())
    kind = next((kind for kind in ("quantile", "median", "mean") if kind in kinds), None)
    if kind is None:
        raise DataError(f"{folder}: has no forecasts whose {_KIND} is quantile, median or mean, so none can be scored.")
    draft.source_where.append(f'{_KIND} == "{kind}"')
    table = forecasts.table[forecasts.table[_KIND] == kind].drop(columns=_KIND).dropna(axis="columns", how="all")
    if kind == "quantile":
        table[_LEVEL] = pd.to_numeric(table[_LEVEL], errors="coerce")
    forecasts = Sample(forecasts.label, table, forecasts.kinds | {_LEVEL: "number"})

    key = [name for name in table if name not in (_TEAM, _LEVEL, _VALUE)]
    path, targets = _read_targets(folder, read)
    draft.time, draft.origin = time_and_origin(forecasts, [])
    key += _add_target_date(draft, forecasts, targets)
    _add_join(draft, f"{written}/{path.relative_to(folder).as_posix()}", targets, key, kind)
    draft.metrics = list(USUAL.metrics)
    add_long_entry(
        draft,
        table,
        LongLayout(key, _TEAM, _LEVEL if kind == "quantile" else None, [], _VALUE),
        covered=_coverage(files, forecasts, key),
    )
    draft.gaps = ["the dates that have no observation yet", "the rounds that a team missed"]
    add_arrangement(draft, forecasts, [_VALUE])
    return draft


def _read_forecasts(folder: Path, files: list[Path], read: Read) -> Sample:
    """Return the top of each team's last file, since the teams may differ in their levels."""
    if not files:
        raise DataError(f"{folder / FORECASTS}: has no CSV or Parquet file in a team's folder.")
    last = list({file.parent: file for file in files}.values())
    chosen = list(dict.fromkeys([*last, *files[:: len(files) // _MOST_FILES_READ + 1]]))
    samples = []
    for file in chosen:
        sample = read(file, max(MOST_CELLS // len(chosen), 20_000))
        if lacking := [name for name in (_KIND, _LEVEL, _VALUE) if name not in sample.table]:
            raise DataError(f'{sample.label}: has no column "{lacking[0]}", which every file of a hub must have.')
        samples.append(Sample(sample.label, sample.table.assign(**{_TEAM: file.parent.name}), sample.kinds))
    found = stacked(str(folder), samples)
    found.kinds[_TEAM] = "text"
    return found


def _coverage(files: list[Path], forecasts: Sample, key: list[str]) -> Coverage:
    """Return each team's rounds, which name its files, and the tasks that it forecasts in a round."""
    rounds: dict[str, set[Hashable]] = {}
    for file in files:
        rounds.setdefault(file.parent.name, set()).add(file.stem.removesuffix(file.parent.name))
    tasks = [name for name in key if forecasts.kinds[name] != "date"]
    return {
        team: [rounds[team], set(map(tuple, rows[tasks].astype(str).to_numpy()))]
        for team, rows in forecasts.table.groupby(_TEAM)
    }


def _read_targets(folder: Path, read: Read) -> tuple[Path, Sample]:
    """Return the table of observations. The oracle's is best, as it has the forecasts' own columns."""
    paths = [path for path in (folder / TARGETS).glob("*") if path.is_dir() or path.suffix in _ENDINGS]
    for path in sorted(paths, key=lambda path: (path.stem != "oracle-output", path.stem != "time-series", path)):
        files = sorted(file for file in path.rglob("*") if file.suffix in _ENDINGS) if path.is_dir() else [path]
        for file in files[:1]:
            sample = read(file, 10 * MOST_CELLS)
            if sample.of_kind("date") and any(name in sample.table for name in _OBSERVED):
                return path, sample
    raise DataError(
        f"{folder / TARGETS}: has no table with a date and a column of observations.\n"
        f'Add time-series.csv there, with the column "{_ACTUAL}".'
    )


def _add_target_date(draft: Draft, forecasts: Sample, targets: Sample) -> list[str]:
    """Work the date that is predicted out from the horizon, where the forecasts only say when they were made."""
    dates, horizons = forecasts.of_kind("date"), names.called("horizon", forecasts.of_kind("number"))
    draft.time = draft.time or next(iter(names.called(names.TARGET_TIME, dates) or dates), None)
    if draft.time is None:
        raise DataError(f"{forecasts.label}: the forecasts have no column of dates to match to the observations.")
    if len(dates) > 1 or not horizons or names.called(names.TARGET_TIME, dates):
        return []
    observed = targets.table[_date_in(targets)].drop_duplicates().sort_values()
    days = round(observed.diff().median() / calendar.DAY) if len(observed) > 1 else 7
    made, time = draft.time, "target_end_date"
    draft.columns[time] = f"{as_operand(made)} + {days} * {as_operand(horizons[0])}"
    forecasts.table[time] = forecasts.table[made] + days * calendar.DAY * forecasts.table[horizons[0]]
    forecasts.kinds[time] = "date"
    draft.time, draft.origin = time, made if (forecasts.table[horizons[0]] > 0).all() else None
    return [time]


def _date_in(targets: Sample) -> str:
    dates = [name for name in targets.of_kind("date") if name != "as_of"] or targets.of_kind("date")
    return (names.called(names.TARGET_TIME, dates) or dates)[0]


def _add_join(draft: Draft, path: str, targets: Sample, key: list[str], kind: str) -> None:
    table, time = targets.table, str(draft.time)
    draft.actual = next(name for name in _OBSERVED if name in table)
    rename: dict[str, Setting] = {}
    if time not in table:
        rename[_date_in(targets)] = time
    if draft.actual == _VALUE:
        draft.actual = rename[_VALUE] = _ACTUAL
    # A pmf's or a cdf's rows hold ones and zeros, and the rows of each other type hold the observation again.
    conditions = []
    if _KIND in table:
        held = [own for own in (kind, "quantile", "median", "mean", "sample") if (table[_KIND] == own).any()]
        conditions.append(f'{_KIND} == "{next(iter(held), kind)}"')
    if targets.kinds.get("as_of") == "date" and table["as_of"].nunique() > 1:
        conditions.append(f'as_of == "{calendar.to_text(table["as_of"].max())}"')
    source: dict[str, Setting] = {"path": path}
    if rename:
        source["rename"] = rename
    if conditions:
        source["where"] = " and ".join(conditions)
    draft.join = {"source": source, "key": [name for name in key if name == time or name in table]}
