"""Calibration and double lift: the mean actual beside the mean prediction, by band."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from costeval.analysis.intervals.ratios import UnitSums, ratio_intervals
from costeval.analysis.results import Results
from costeval.analysis.results.pricing import CalibrationBand, LiftBand
from costeval.analysis.scores import numbers
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.scoring.accumulators.calibration import BandFigures, BandSums, CalibrationSums
from costeval.scoring.accumulators.ratio_evidence import RatioEvidence
from costeval.scoring.accumulators.ratio_powers import RatioPowers
from costeval.scoring.accumulators.weights import WeightSums
from costeval.scoring.bands import Band, Edges, bands_between


class Ends(NamedTuple):
    """The ends of some intervals, with NaN where there is none."""

    low: Array
    high: Array

    @classmethod
    def none(cls, count: int) -> "Ends":
        return cls(*np.full((2, count), np.nan))


def ratio_ends(tallied: Tallied, evidence: RatioEvidence) -> Ends:
    """Return the interval of each ratio, under the config's view of the rows."""
    if evidence.powers is None and not evidence.units:
        return Ends.none(evidence.count)
    units = {kind: UnitSums(*np.split(own.sums.T, 2)) for kind, own in evidence.units.items()}
    found = ratio_intervals(
        tallied.settings.confidence,
        rows=None if evidence.powers is None else RatioPowers(evidence.powers),
        clusters=units.get("cluster"),
        periods=units.get("time"),
    )
    return Ends(found.low, found.high)


def credible(tallied: Tallied, ends: Ends, figures: BandFigures) -> Ends:
    """Return intervals of the actuals without those that would mislead, and above zero if the actuals all are.

    Where no row had an event, or every row had one, the actuals do not vary. The interval would then be very narrow,
    just where the data say least.
    """
    weights = tallied.sums[WeightSums]
    no_events = np.abs(figures.actual) <= 1e-12 * np.abs(figures.predicted)
    only_events = np.isclose(figures.actual, figures.weight, 1e-12, 0) & (figures.predicted <= figures.weight)
    is_sound = ~(no_events | only_events) & np.isfinite(ends.low) & np.isfinite(ends.high)
    floor = np.where((figures.predicted > 0) & (not weights.of_negative_actuals), 0.0, -np.inf)
    return Ends(*(np.where(is_sound, np.maximum(end, floor), np.nan) for end in ends))


def band_records(models: list[str], bands: list[Band], figures: BandFigures, ends: Ends) -> Iterator[CalibrationBand]:
    """Yield a record for each band. `models` names each band's model."""
    lines = (line.tolist() for line in figures)
    for model, band, rows, weight, actual, predicted, low, high in zip(
        models, bands, *lines, numbers(ends.low), numbers(ends.high), strict=True
    ):
        yield {
            "model": model,
            "from": band.start,
            "to": band.end,
            "rows": int(rows),
            "weight": weight,
            "actual": actual / weight,
            "predicted": predicted / weight,
            "low": low,
            "high": high,
        }


def _records(tallied: Tallied, edges: Mapping[int, Edges], sums: BandSums) -> list[CalibrationBand]:
    bands = [(model, band) for model, own in sorted(edges.items()) for band in bands_between(own)]
    mean_predicted = sums.figures.predicted / sums.figures.weight
    ends = Ends(*(mean_predicted + end for end in ratio_ends(tallied, sums.evidence)))
    models = [tallied.plan.model_names[model] for model, _ in bands]
    return list(band_records(models, [band for _, band in bands], sums.figures, credible(tallied, ends, sums.figures)))


def add_calibration(tallied: Tallied, results: Results) -> None:
    sums, bands = tallied.sums.get(CalibrationSums), tallied.job.bands
    if sums is None or bands is None:
        return
    results["calibration"] = _records(tallied, bands.prediction_edges, sums.by_prediction)
    if sums.by_ratio:
        records = _records(tallied, bands.ratio_edges, sums.by_ratio)
        results["double_lift"] = [
            LiftBand(**record, baseline=baseline / record["weight"])
            for record, baseline in zip(records, sums.by_ratio.baseline.tolist(), strict=True)
        ]
