"""What the report draws from every row, whatever metrics the config asks for."""

import math

import numpy as np

from costeval.analysis.calibration import Ends, band_records
from costeval.analysis.privacy import with_enough_rows
from costeval.analysis.results import Results
from costeval.analysis.results.pricing import CalibrationBand, ErrorHistogram, ReportDistributions
from costeval.analysis.tallied import Tallied
from costeval.scoring.accumulators.calibration import BandFigures
from costeval.scoring.accumulators.distributions import ChartCells
from costeval.scoring.bands import CALIBRATION_BANDS, bands_between
from costeval.scoring.orders.cells import Cells, values_of
from costeval.scoring.orders.readers import equal_weight_cuts

_MOST_BINS = 60
_TAIL = 0.01
"""The share of the weight, at each end, that the histogram may leave outside."""


def report_distributions(tallied: Tallied, results: Results) -> ReportDistributions | None:
    """Return the data of the calibration and error charts, if the job kept them."""
    if (cells := tallied.sums.get(ChartCells)) is None:
        return None
    models = tallied.plan.model_names
    bands = [band for model, own in zip(models, cells.predictions, strict=False) for band in _bands(model, own)]
    bands = with_enough_rows(bands, tallied.settings.privacy.fewest_rows)
    return ReportDistributions(calibration=results.get("calibration", bands), errors=_histogram(models, cells.errors))


def _bands(model: str, cells: Cells) -> list[CalibrationBand]:
    cuts = equal_weight_cuts(cells.sums[0], CALIBRATION_BANDS)
    weight, rows, actual, predicted = (np.add.reduceat(line, np.r_[0, cuts]) for line in cells.sums)
    bands = bands_between(tuple(values_of(cells.lowest[cuts]).tolist()))
    figures = BandFigures(rows, weight, actual, predicted)
    return list(band_records([model] * len(bands), bands, figures, Ends.none(len(bands))))


def _histogram(models: list[str], errors: list[Cells]) -> ErrorHistogram:
    """Return bins that are a power of two wide and no narrower than any cell, so that each cell lies in just one."""
    low, high, widest = 0.0, 0.0, 0.0
    for cells in errors:
        shares = np.cumsum(cells.sums[0]) / cells.sums[0].sum()
        ends = np.searchsorted(shares, [_TAIL, 1 - _TAIL])
        low, high = min(low, values_of(cells.lowest[ends])[0]), max(high, values_of(cells.lowest[ends])[1])
    for cells in errors:
        size = np.array([max(abs(low), abs(high))]).view(np.int64) >> cells.shift
        widest = max(widest, float(np.diff(values_of(np.r_[size, size + 1] << cells.shift))[0]))
    wanted = max(high / _MOST_BINS - low / _MOST_BINS, widest) if high > low else 1.0
    width = 2.0 ** math.ceil(math.log2(min(max(wanted, 1e-300), 1e306)))
    edges = np.arange(math.floor(low / width), math.floor(high / width) + 2) * width
    found = ErrorHistogram(edges=edges.tolist(), shares={}, below={}, above={})
    for model, cells in zip(models, errors, strict=True):
        bins = np.searchsorted(edges, values_of(cells.lowest), side="right")
        shares = np.bincount(bins, cells.sums[0], len(edges) + 1) / cells.sums[0].sum()
        found["below"][model], *found["shares"][model], found["above"][model] = shares.tolist()
    return found
