"""`costeval.evaluate` and what it returns."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from costeval.analysis.outcome import Outcome
from costeval.analysis.results.breakdown import Period
from costeval.analysis.results.comparison import Pair, Saving
from costeval.analysis.results.gates import GateOutcome
from costeval.analysis.results.improvements import FittedModel, Improvement
from costeval.analysis.results.overall import BreakEven, Score
from costeval.analysis.results.pricing import CalibrationBand, LiftBand
from costeval.analysis.results.quantiles import QuantileScore
from costeval.analysis.results.verdict import Doubt
from costeval.config.load import load
from costeval.errors import ConfigError, DataError
from costeval.pipeline.stages import Options, run_stages
from costeval.report import exports


def evaluate(
    config: str | os.PathLike[str] | Mapping[str, Any],
    data: object = None,
    *,
    as_of: date | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "Evaluation":
    """Validate the data, then score and rank the models. Nothing is written.

    `config` is a YAML file's path, or the same as a dict. `data` is a pandas or Polars frame or any Arrow stream,
    which takes the place of `data.source`; or a dict of them, for the sources that are written `{frame: NAME}`.
    Raises `ConfigError`, `DataError` or, when a database, store or cluster fails, `RunError`.
    """
    if not isinstance(config, str | os.PathLike | Mapping):
        raise ConfigError("`evaluate` takes the config first, as a path or a dict, and then the data.")
    loaded = load(config, with_frame=data is not None and not isinstance(data, Mapping))
    options = Options(read_day(as_of), workers, scheduler, excerpts=True, ledger="ledger" in loaded.settings.outputs)
    with_ledger = partial(run_stages, loaded, replace(options, ledger=True), data)
    return Evaluation(run_stages(loaded, options, data), with_ledger)


def read_day(given: date | str | None) -> date:
    """Return the as-of date, which is by default today."""
    if isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given
    try:
        return date.today() if given is None else date.fromisoformat(given)
    except ValueError:
        raise ConfigError(f'The as-of date must be written like 2026-03-31, not "{given}".') from None


class Evaluation:
    """The results of one config, as pandas tables. In a notebook it shows as the report."""

    def __init__(self, outcome: Outcome, with_ledger: Callable[[], Outcome]) -> None:
        self._outcome, self._with_ledger = outcome, with_ledger
        self._results = outcome.results

    def _table(self, records: Sequence[object], shape: type, spread: list[str] | None = None) -> pd.DataFrame:
        """Return records as a table. `spread` names the keys of each record's `values`, which become columns."""
        table = pd.DataFrame(records, columns=list(shape.__annotations__))
        if spread is None:
            return table
        values = pd.DataFrame(table.pop("values").tolist(), columns=spread, dtype=float)
        return table.join(values.rename(columns={name: f"{name} (value)" for name in table.columns}))

    @property
    def scores(self) -> pd.DataFrame:
        """Return a row for each measure and model."""
        return self._table(self._results["scores"], Score).astype({"rank": "Int64"})

    @property
    def segments(self) -> pd.DataFrame:
        """Return a row for each segment level and model, with a column for each measure."""
        header, *rows = exports.segments(self._results)
        types = {"rank": "Int64"} | dict.fromkeys(header[header.index("rank") + 1 :], "float64")
        return pd.DataFrame(rows, columns=header).astype(types)

    @property
    def periods(self) -> pd.DataFrame:
        """Return a row for each period, with each model's value of the ranking measure."""
        return self._table(self._results["periods"], Period, self._results["models"])

    @property
    def pairs(self) -> pd.DataFrame:
        return self._table(self._results["comparison"]["pairs"], Pair)

    @property
    def savings(self) -> pd.DataFrame:
        return self._table(self._results["savings"], Saving)

    @property
    def break_even(self) -> pd.DataFrame:
        return self._table(self._results["break_even"], BreakEven)

    @property
    def gates(self) -> pd.DataFrame:
        """Return all but the `change` gates, which are settled when the run is written beside earlier ones."""
        return self._table(self._results["gates"], GateOutcome)

    @property
    def doubts(self) -> pd.DataFrame:
        """Return the reasons, found in the data, not to take the ranking at its word."""
        return self._table(self._results["doubts"], Doubt)

    @property
    def improvements(self) -> pd.DataFrame:
        """Return the changes that were tried, with what each would have saved, the best first."""
        return self._table(self._results["improvements"], Improvement)

    @property
    def quantiles(self) -> pd.DataFrame:
        """Return a row for each model and quantile level."""
        return self._table(self._results["quantiles"], QuantileScore)

    @cached_property
    def ledger(self) -> pd.DataFrame:
        """Return every row, with its errors and losses. Without `ledger` in `outputs`, the data are read again."""
        if not self._outcome.plan.settings.privacy.rows:
            raise ConfigError("There is no ledger, since `privacy` has `rows: false`.")
        outcome = self._outcome if self._outcome.ledger else self._with_ledger()
        if [entry["sha256"] for entry in outcome.inputs] != [entry["sha256"] for entry in self._outcome.inputs]:
            raise DataError(
                "The data have changed since they were evaluated, so a ledger would not be of these results.\n"
                "Evaluate them again, with `ledger` in `outputs`."
            )
        return pd.read_parquet(outcome.ledger)

    @property
    def calibration(self) -> pd.DataFrame:
        """With `actual_to_expected`, return a row for each model and band of its predictions."""
        return self._table(self._results.get("calibration", []), CalibrationBand)

    @property
    def double_lift(self) -> pd.DataFrame:
        """With `actual_to_expected` and a baseline, return a row for each other model and band of their ratio."""
        return self._table(self._results.get("double_lift", []), LiftBand)

    @property
    def fitted(self) -> pd.DataFrame:
        """Return a row for each fitted model, with the formula that was fitted to all the rows."""
        return self._table(self._results.get("fitted", []), FittedModel)

    @property
    def verdict(self) -> str:
        return " ".join(self._results["verdict"])

    @property
    def notes(self) -> list[str]:
        """Return what the command line prints as warnings."""
        return list(self._outcome.notes)

    def to_dict(self) -> dict[str, Any]:
        """Return what results.json would hold."""
        return copy.deepcopy(dict(self._results))

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write a run folder under `folder`, as `costeval run --out folder` does, and return its path."""
        from costeval.runs.store.overview import write_index
        from costeval.runs.store.publish import publish

        run = publish(self._outcome, Path(folder))
        write_index(Path(folder))
        return run.folder

    def _repr_html_(self) -> str:
        from costeval.report.page import notebook_view

        return notebook_view(self._outcome)

    def __repr__(self) -> str:
        return f"<Evaluation: {self._results['verdict'][0]}>"
