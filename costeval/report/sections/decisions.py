"""What a decision would cost at every cut-off, beside flagging every row and flagging none."""

import math

from costeval.analysis.lookup import basis_of, common_cutoff, info_of
from costeval.analysis.results import Results
from costeval.analysis.results.pricing import CutoffCurve
from costeval.config.settings import Settings
from costeval.figures import brief
from costeval.report.charts.axes import ratio_scale
from costeval.report.charts.descriptions import Guide, Line, LineChart, Point, Scale
from costeval.report.sections.models import drawn_models
from costeval.report.styles import INK, MUTED, Styles

_RARE = 0.1
"""If every prediction lies below this, the cut-offs are drawn on a log scale."""


def _moving(curve: CutoffCurve, configured: float | None) -> list[int]:
    """Return the places of the cut-offs between which some model's cost changes, or the config's cut-off lies."""
    cutoffs = curve["cutoffs"]
    steps = [
        at
        for at in range(len(cutoffs) - 1)
        if any(values[at] != values[at + 1] for values in curve["values"].values())
        or (configured is not None and cutoffs[at] <= configured <= cutoffs[at + 1])
    ]
    return list(range(steps[0], steps[-1] + 2) if steps else range(len(cutoffs)))


def cutoff_charts(results: Results, settings: Settings, styles: Styles) -> dict[str, LineChart]:
    """Return a chart for each decision cost, by its name."""
    return {curve["measure"]: _chart(results, curve, settings, styles) for curve in results.get("cutoff_curves", [])}


def _chart(results: Results, curve: CutoffCurve, settings: Settings, styles: Styles) -> LineChart:
    configured, info = common_cutoff(settings, curve["measure"]), info_of(results, curve["measure"])
    places = _moving(curve, configured)
    cutoffs = {at: curve["cutoffs"][at] for at in places}
    positive = [cutoff for cutoff in cutoffs.values() if cutoff > 0]
    on_logs = len(positive) > 1 and positive[-1] <= _RARE and configured != 0
    if on_logs:
        cutoffs = {at: cutoff for at, cutoff in cutoffs.items() if cutoff > 0}
    position = math.log10 if on_logs else float

    def points(values: list[float]) -> list[Point]:
        return [
            Point(position(cutoff), values[at], f"At a cut-off of {brief(cutoff)}") for at, cutoff in cutoffs.items()
        ]

    lines = [Line(model, points(curve["values"][model])) for model in drawn_models(results, styles)]
    for name, value, style in (("Flag all", curve["flag_all"], MUTED), ("Flag none", curve["flag_none"], INK)):
        lines.append(Line(name, points([value] * len(curve["cutoffs"])), style))
    caption = (
        "A row is flagged when its prediction reaches the cut-off. A model is worth using where its line is below "
    )
    caption += "both level lines. "
    if configured is None:
        caption += "The config gives each row its own cut-off, which may do better than any one for all."
    else:
        caption += f"The upright line is the config's cut-off, {brief(configured)}."
    return LineChart(
        title="The cost at every cut-off",
        caption=caption,
        x=ratio_scale("Cut-off", positive[0], positive[-1]) if on_logs else Scale("Cut-off"),
        y=Scale(f"{info['label']} ({basis_of(info)})", includes=[0]),
        lines=lines,
        guides=[] if configured is None else [Guide("upright", position(configured))],
    )
