"""Whether a key that sources share holds dates, and if so that equal dates in them mean the same stretch of time."""

import re
from itertools import permutations

import numpy as np
import pyarrow as pa

from costeval.data.parse import clocks, dates
from costeval.data.parse.labels import to_labels
from costeval.data.planning.open_source import OpenSource
from costeval.errors import DataError

_ZONES = {"named": "a zone's name", "offset": "a zone", "utc": "UTC", "none": "none"}
_CLASHES = (("named", "offset"), ("named", "utc"), ("named", "none"), ("offset", "none"))


def holds_dates(name: str, sources: list[OpenSource]) -> bool:
    dated = list(dict.fromkeys(source for source in sources if source.scope.looks_like(name) == "date"))
    samples = {source: source.sample(name) for source in dated if source.scope.is_own(name)}
    # 10-11-12 and 1.2.10 are more often codes than dates.
    texts = [text for sample in samples.values() for text in to_labels(sample[:100]).drop_null().to_pylist()]
    is_stated = len(samples) < len(dated) or any(source.settings.date_format for source in dated)
    if not (is_stated or any(re.search(r"\d{4}|[A-Za-z]{3}|/", text) for text in texts)):
        return False
    if len(samples) > 1:
        _refuse_other_clocks(name, samples)
        _refuse_other_lengths(name, samples)
    return True


def _refuse_other_clocks(name: str, samples: dict[OpenSource, pa.Array]) -> None:
    zones = {clocks.zone_of(sample): source.label for source, sample in samples.items()}
    for one, other in _CLASHES:
        if one in zones and other in zones:
            raise DataError(
                f'The times in column "{name}" have {_ZONES[one]} in {zones[one]} and {_ZONES[other]} in '
                f"{zones[other]}, so they cannot be matched.\n"
                f"If both are on one clock, drop the zone with `columns: {{{name}: date({name})}}`."
            )


def _spacing(source: OpenSource, sample: pa.Array) -> float:
    """The shortest step between its moments, under the order of day and month that reads most of them."""
    readings = [dates.to_dates(sample, source.given, order).values for order in dates.ORDERS]
    moments = [np.unique(values[~np.isnan(values)]) for values in readings]
    most = max(map(len, moments))
    return max(float(np.diff(own).min(initial=np.inf)) for own in moments if len(own) == most)


def _refuse_other_lengths(name: str, samples: dict[OpenSource, pa.Array]) -> None:
    """A quarter and its first month start together, and would otherwise match."""
    lengths = {source: clocks.stated_length(sample) for source, sample in samples.items()}
    for longer, shorter in permutations(samples, 2):
        if (length := lengths[longer]) and (lengths[shorter] or _spacing(shorter, samples[shorter])) < 0.8 * length:
            raise DataError(
                f'The periods in column "{name}" are longer in {longer.label} than in {shorter.label}, so they cannot '
                f"be matched.\nBring them to one length first. To give each row the period that it falls in, join on a "
                f"new column such as `columns: {{{name}: month({name})}}`."
            )
