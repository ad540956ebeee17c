"""Choosing the actual: by name where a name says so, else by the evidence, and not at all where that is unclear."""

import numpy as np

from costeval.arrays import Array
from costeval.starter import names
from costeval.starter.readings import Figures, Reading, restored

_MOST_TRIED = 40
_MOST_WEIGHTS_TRIED = 8
_ROWS_FOR_LAGS = 100_000
_FEWEST_ROWS = 20


def likeliest_readings(figures: Figures, weights: list[str]) -> list[Reading]:
    """Return the one reading that the names and the evidence settle on, or else all that remain open.

    `weights` are the columns that are named like weights.
    """
    columns = [name for name in figures.names if name not in weights]
    predictions = names.called_predictions(columns)
    divisors = [name for name in weights or columns if name in figures.names and name not in predictions]
    divisors = [name for name in divisors if figures[name].min() >= 0 and np.ptp(figures[name]) > 0]

    def readings_of(candidates: list[str]) -> list[Reading]:
        found = [figures.best_reading(name, divisors[:_MOST_WEIGHTS_TRIED]) for name in candidates[:_MOST_TRIED]]
        for reading in found:
            reading.models = {name: scale for name, scale in reading.models.items() if name not in weights}
        return found

    named = [name for name in names.called(names.ACTUAL, columns) if not names.called(names.PREDICTED, [name])]
    readings = readings_of(named)
    # A name such as real_gdp may be a coincidence, and is if nothing predicts it.
    if not names.called_just(names.ACTUAL, named) and not any(reading.models for reading in readings):
        others = [name for name in columns if name not in predictions] or columns
        unnamed = readings_of([name for name in others if np.ptp(figures[name]) > 0] or others)
        readings = unnamed if not named or any(reading.models for reading in unnamed) else readings

    def keep(kept: list[Reading]) -> None:
        readings[:] = kept or readings

    keep([reading for reading in readings if reading.models])
    most = max((len(reading.models.keys() & predictions) for reading in readings), default=0)
    keep([reading for reading in readings if len(reading.models.keys() & predictions) == most])
    for pattern in names.OFTEN_THE_ACTUAL:
        keep([reading for reading in readings if names.called(pattern, [reading.actual])])
    most = max((len(reading.models) for reading in readings), default=0)
    keep([reading for reading in readings if len(reading.models) >= 0.7 * most])
    if len(figures.table) >= _FEWEST_ROWS:
        for evidence in (_repeated_later, _same_outcome, _standing_apart):
            if len(readings) > 1:
                keep(evidence(figures, readings))
    return readings


def _rates(figures: Figures, reading: Reading) -> Array:
    return figures[reading.actual] / figures[reading.per] if reading.per else figures[reading.actual]


def _same_outcome(figures: Figures, readings: list[Reading]) -> list[Reading]:
    """Return one reading if they are all the same outcome: as a rate, as a count, or as whether there was any."""
    if any(reading.models.keys() != readings[0].models.keys() for reading in readings):
        return []
    fullest = max(readings, key=lambda reading: (len(np.unique(figures[reading.actual])), not reading.per))
    is_alike = [np.isclose(_rates(figures, other), _rates(figures, fullest), rtol=1e-3).mean() for other in readings]
    return [fullest] if min(is_alike) > 0.98 else []


def _repeated_later(figures: Figures, readings: list[Reading]) -> list[Reading]:
    """Return the readings whose actual comes again some rows later in another column, as in a naive forecast."""
    table = figures.whole_table[:_ROWS_FOR_LAGS]

    def repeats(column: str, original: str) -> bool:
        later, earlier = table[column].to_numpy(float), table[original].to_numpy(float)
        matches = np.flatnonzero(
            (earlier[:-3] == later[-3]) & (earlier[1:-2] == later[-2]) & (earlier[2:-1] == later[-1])
        )
        # By series, the first rows of each come from before the file starts. Zeros and flat columns match by chance.
        least = 0.5 + (later == np.roll(earlier, len(later) // 2)).mean()
        lags = [lag for lag in len(later) - 3 - matches[-50:] if lag < len(later) / 2]
        return any((later[lag:] == earlier[:-lag]).mean() > least for lag in lags)

    pairs = [(column, own.actual) for own in readings for column in own.models if repeats(column, own.actual)]
    originals = {original for _, original in pairs} - {column for column, _ in pairs}
    return [reading for reading in readings if reading.actual in originals]


def _standing_apart(figures: Figures, readings: list[Reading]) -> list[Reading]:
    return [reading for reading in readings if _stands_apart(figures, reading)]


def _stands_apart(figures: Figures, reading: Reading) -> bool:
    """Return whether the models follow each other more closely than they follow this column, and are smoother."""
    known = np.isfinite(_rates(figures, reading))
    actual = _rates(figures, reading)[known]
    models = {name: scale for name, scale in reading.models.items() if np.ptp(figures[name]) > 0}
    lines = [restored(figures[name][known], scale) for name, scale in models.items()]
    if not lines:
        return False
    roughness = actual.std() / np.median([line.std() for line in lines])
    is_whole = [(figures[name] % 1 == 0).all() for name in (reading.actual, *models)]
    if any(is_whole) and not all(is_whole):  # what is observed is often counted, and predictions seldom are
        return bool(is_whole[0] and sum(is_whole) == 1 and roughness > 0.8)
    places = [figures.names.index(name) for name in (reading.actual, *models)]
    is_first = places[0] == min(places)
    if len(lines) == 1:
        return bool(is_first and roughness > 1.25)
    distances = np.array([[np.abs(a - b).mean() for b in (actual, *lines)] for a in (actual, *lines)])
    np.fill_diagonal(distances, np.inf)
    nearest = distances.min(axis=1)
    if roughness <= 1 or nearest[0] <= max(1.25 * np.median(nearest[1:]), nearest[1:].max()):
        return False
    # Where the figures fit two readings equally well, the actual is by custom the first column or the last.
    hubs = [places[index] for index in range(1, len(places)) if _is_hub(index, [actual, *lines])]
    return not hubs or (is_first and max(places) not in hubs)


def _is_hub(index: int, lines: list[Array]) -> bool:
    """Return whether the other lines are this one plus unrelated noise, so that it could well be the actual."""
    gaps = np.array([line - lines[index] for line in lines[:index] + lines[index + 1 :]])
    ranks = gaps.argsort().argsort()
    together = np.asarray(np.corrcoef(ranks))[np.triu_indices(len(gaps), 1)]
    return bool(together.mean() < 3 / np.sqrt(len(together) * len(lines[index])))
