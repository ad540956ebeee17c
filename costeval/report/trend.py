"""The lines of a history page. They are drawn without Matplotlib, which a run with no report need not wait for."""

from collections.abc import Sequence
from typing import NamedTuple

from costeval.figures import brief, digits_apart
from costeval.report.record import Headline
from costeval.report.styles import STYLES, Style

_LEFT, _RIGHT, _TOP, _BOTTOM = 8, 632, 24, 214
_MODELS = 4


class Trend(NamedTuple):
    styles: dict[str, Style]
    points: dict[str, list[tuple[float, float]]]
    levels: list[tuple[float, str]]
    """The height and the label of each grid line."""
    days: tuple[str, str]


def trend(runs: Sequence[tuple[str, Headline]]) -> Trend | None:
    """Takes each run's as-of date and headline, the oldest first. Only figures like the newest run's are drawn."""
    newest = runs[-1][1]
    runs = [(day, own) for day, own in runs if (own["measure"], own["basis"]) == (newest["measure"], newest["basis"])]
    if len(runs) < 2:
        return None
    styles = dict(zip((standing["model"] for standing in newest["standings"][:_MODELS]), STYLES, strict=False))
    values = [
        (at, s["model"], s["value"])
        for at, (_, own) in enumerate(runs)
        for s in own["standings"]
        if s["model"] in styles
    ]
    low, high = min(0, *(value for *_, value in values)), max(0, *(value for *_, value in values))
    high += low == high

    def height(value: float) -> float:
        return round(_BOTTOM - (value - low) / (high - low) * (_BOTTOM - _TOP), 1)

    points: dict[str, list[tuple[float, float]]] = {model: [] for model in styles}
    for at, model, value in values:
        points[model].append((round(_LEFT + at / (len(runs) - 1) * (_RIGHT - _LEFT), 1), height(value)))
    levels = [low, (low + high) / 2, high]
    digits = digits_apart(enumerate(levels), 3)
    return Trend(styles, points, [(height(level), brief(level, digits)) for level in levels], (runs[0][0], runs[-1][0]))
