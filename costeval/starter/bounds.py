"""Columns that hold a model's quantiles or the bounds of its intervals, and so are not models themselves."""

import itertools
import re
from dataclasses import dataclass, field

from costeval.starter.sample import Sample

_STEM = r"(?:(?P<stem>.*?)[-_. ]+)?"
_SIDE = r"(?P<side>lo|low|lower|lwr|hi|high|upper|upr)"
_BOUND = re.compile(rf"{_STEM}{_SIDE}(?:[-_. ]?bound)?(?:[-_. ]?(?P<share>\d\d(?:\.\d+)?)%?)?", re.IGNORECASE)
_DECIMAL = re.compile(rf"{_STEM}(?:(?:quantile|q|p)[-_ ]?)?(?P<level>0\.\d+)", re.IGNORECASE)
_PERCENT = re.compile(rf"{_STEM}(?:quantile|q|p)[-_ ]?(?P<percent>\d\d?(?:\.\d+)?)", re.IGNORECASE)
_MEDIAN = re.compile(rf"{_STEM}median", re.IGNORECASE)
_PROPHET_STEM, _PROPHET_SHARE = "yhat", 80


@dataclass
class Bounds:
    quantiles: dict[str, dict[float, str]] = field(default_factory=dict)
    """The column of each level, by what the columns' names start with, which may be nothing."""
    of_unknown_level: list[str] = field(default_factory=list)
    is_prophet: bool = False
    """Whether the width of an interval is taken to be Prophet's default."""

    @property
    def columns(self) -> list[str]:
        return [*self.of_unknown_level, *(name for levels in self.quantiles.values() for name in levels.values())]


def find_bounds(sample: Sample) -> Bounds:
    """Return the columns whose names give their level, and whose values lie in the order of those levels."""
    found, numbers = Bounds(), sample.of_kind("number")
    named: dict[str, dict[float, str]] = {}
    sides: dict[str, dict[bool, str]] = {}
    for name in numbers:
        if bound := _BOUND.fullmatch(name):
            stem, is_low = bound["stem"] or "", bound["side"][0] in "lL"
            if share := float(bound["share"] or (_PROPHET_SHARE if stem == _PROPHET_STEM else 0)):
                found.is_prophet |= not bound["share"]
                named.setdefault(stem, {})[round((100 + (-share if is_low else share)) / 200, 6)] = name
            else:
                sides.setdefault(stem, {})[is_low] = name
        elif level := _DECIMAL.fullmatch(name):
            named.setdefault(level["stem"] or "", {})[round(float(level["level"]), 6)] = name
        elif level := _PERCENT.fullmatch(name):
            named.setdefault(level["stem"] or "", {})[round(float(level["percent"]) / 100, 6)] = name
    for name in numbers:
        if (median := _MEDIAN.fullmatch(name)) and (median["stem"] or "") in named:
            named[median["stem"] or ""].setdefault(0.5, name)
    for stem, levels in named.items():
        levels = dict(sorted(levels.items()))
        # p1, p2 and p3 are more likely three models, and Q1 to Q4 four quarters.
        if len(levels) > 1 and min(levels) > 0 and max(levels) >= 0.5 and _are_rising(sample, list(levels.values())):
            found.quantiles[stem] = levels
    for pair in sides.values():
        if len(pair) == 2 and _are_rising(sample, [pair[True], pair[False]]):
            found.of_unknown_level += [pair[True], pair[False]]
    return found


def _are_rising(sample: Sample, names: list[str]) -> bool:
    """Return whether these columns seldom cross."""
    return all((sample.values(low) > sample.values(high)).mean() < 0.25 for low, high in itertools.pairwise(names))
