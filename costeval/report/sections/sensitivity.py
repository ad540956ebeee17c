"""How the ranking would change if underpredictions cost more, or less, than the config says."""

import math
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from costeval.analysis.lookup import has_free_side, info_of, ranking_of, rate_ratio
from costeval.analysis.results import Results
from costeval.analysis.scores import TIE
from costeval.config.settings import Settings
from costeval.figures import brief, digits_apart, figure
from costeval.measures.decision import Decision
from costeval.measures.series_metrics import needs_whole_series
from costeval.report.charts.axes import ratio_scale
from costeval.report.charts.descriptions import Guide, Line, LineChart, Point, Scale
from costeval.report.sections.kinds import prices_quantiles
from costeval.report.sections.models import drawn_models
from costeval.report.styles import Styles

_MOST_RANGES = 20
_MOST_WHAT_IF_ROWS = 12
_IN_THE_RUNNING = 3
_NEAR = 25
"""A model that comes within so many percent of the best is never left off the chart."""


class Range(NamedTuple):
    """The ratios at which one model is the best."""

    model: str
    words: str
    holds_now: bool


class WhatIf(TypedDict):
    """What the page's script needs to rank the models at any ratio."""

    sums: list[tuple[float, float]]
    """Each model's weighted loss from under and from over, in the order of the ranking."""
    divisor: float
    configured: float
    tie: float
    most: int
    """How many of the best it lists."""


class Sensitivity(NamedTuple):
    ratio_name: str
    configured: str
    chart: LineChart
    ranges: list[Range]
    has_more_ranges: bool
    what_if: WhatIf | None
    caveats: list[str]
    """Why a run with other rates would not give the what-if's figures, a sentence each."""


def _has_sides(results: Results, settings: Settings) -> bool:
    """Return whether it means anything to weigh the ranking measure's two sides apart. For a likelihood it does not."""
    info, measure = info_of(results), settings.measures[results["rank_by"]]
    if prices_quantiles(measure) or needs_whole_series(measure) or has_free_side(settings, results):
        return False
    if (isinstance(measure, Decision) and measure.cutoff is None) or any(m.point == "cost" for m in settings.models):
        return False  # other rates would also change which rows are flagged, or which quantile is acted on
    is_likelihood = info["kind"] == "metric" and ("deviance" in info["name"] or info["name"] == "log_loss")
    return len(results["models"]) > 1 and bool(results["break_even"]) and not is_likelihood


def sensitivity(results: Results, settings: Settings, styles: Styles) -> Sensitivity | None:
    """Return the figures by the ratio of the rates if the rule is that simple, and else by a multiple of under."""
    if not _has_sides(results, settings):
        return None
    ratio, is_cost = rate_ratio(settings), info_of(results)["kind"] == "cost"
    if not is_cost:
        ratio_name = "How many times underpredictions count"
    elif ratio:
        ratio_name = "Cost of a unit under ÷ cost of a unit over"
    elif isinstance(settings.costs[results["rank_by"]], Decision):
        ratio_name = "Cost of a missed event, as a multiple of now"
    else:
        ratio_name = "Cost of underpredicting, as a multiple of now"
    now = ratio or 1
    starts = {1, *(span["from"] for span in results["break_even"])}
    digits = digits_apart(enumerate(start * now for start in starts), 3)
    return Sensitivity(
        ratio_name=ratio_name,
        configured=brief(now, digits),
        chart=_chart(results, styles, ratio_name, now),
        ranges=_ranges(results, now, digits),
        has_more_ranges=len(results["break_even"]) > _MOST_RANGES,
        what_if=_what_if(results, now) if is_cost else None,
        caveats=_caveats(results, settings),
    )


def _caveats(results: Results, settings: Settings) -> list[str]:
    cost, caveats = settings.costs.get(results["rank_by"]), []
    if cost and cost.cap:
        caveats.append("The cap on underpredictions is scaled with them.")
    if results.get("fitted"):
        caveats.append("A run with other rates would also fit the fitted models anew.")
    return caveats


def _ranges(results: Results, now: float, digits: int) -> list[Range]:
    ranges = []
    for span in results["break_even"][:_MOST_RANGES]:
        start, end = span["from"], span["to"]
        if end is not None:
            words = f"{brief(start * now, digits)} to {brief(end * now, digits)}"
        else:
            words = f"more than {brief(start * now, digits)}" if start else "anything"
        ranges.append(Range(span["model"], words, start <= 1 and (end is None or end >= 1)))
    return ranges


def _what_if(results: Results, now: float) -> WhatIf:
    return WhatIf(
        sums=[(score["under"], score["over"]) for score in ranking_of(results)],
        divisor=1 if info_of(results)["summary"] == "total" else results["weight"],
        configured=now,
        tie=TIE,
        most=_MOST_WHAT_IF_ROWS,
    )


def _chart(results: Results, styles: Styles, ratio_name: str, now: float) -> LineChart:
    info, models = info_of(results), drawn_models(results, styles)
    crossings = [end for span in results["break_even"] if (end := span["to"]) and 1e-3 < end < 1e3]
    low, high = min([1 / 3, *crossings]) / 1.5, max([3, *crossings]) * 1.5
    factors = np.union1d(np.geomspace(low, high, 48), [1, *crossings[:_MOST_RANGES]])
    totals = {score["model"]: factors * score["under"] + score["over"] for score in ranking_of(results)}
    best = np.min(list(totals.values()), axis=0)
    in_percent = bool((best > 0).all())
    winners = [span["model"] for span in results["break_even"]]

    def line(model: str) -> Line:
        excess = (totals[model] - best) * (100 / best if in_percent else 1)
        points = [
            Point(math.log10(ratio), height, f"At {brief(ratio)}", f"+{figure(height, 3)}{'%' if in_percent else ''}")
            for ratio, height in zip((factors * now).tolist(), excess.tolist(), strict=True)
        ]
        # The axis follows the models in the running. One that is far behind would flatten their lines.
        reach = [float(excess.min())] if model not in styles.shown or (in_percent and excess.min() < _NEAR) else []
        if model in models[:_IN_THE_RUNNING]:
            reach += [min(float(excess.max()), 3 * float(excess[factors == 1][0]))]
        if model == models[0]:
            reach += [float(excess.max())]
        return Line(model, points, reach=reach)

    best_word = "cheapest" if info["kind"] == "cost" else "best"
    y_label = f"{'%' if in_percent else 'Total'} above the {best_word}"
    caption = f"A model is {best_word} where its line lies on zero. The dashed line marks the config's figure. "
    caption += "Lines that run far above the others are cut off."
    if info["summary"] == "root mean":
        y_label += ", in mean squares"
        caption += f" The chart compares mean squares, of which {info['label']} is the root."
    return LineChart(
        title="If the rates were different",
        caption=caption,
        x=ratio_scale(ratio_name, low * now, high * now),
        y=Scale(y_label, includes=[0]),
        lines=[line(model) for model in models],
        guides=[Guide("upright", math.log10(now))],
        also_shown=winners,
    )
