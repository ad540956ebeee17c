"""The charts that are drawn from the results alone, and so from all rows."""

from collections.abc import Sequence

import numpy as np

from costeval.analysis.intervals.comparison import advantage
from costeval.analysis.lookup import basis_of, digits_of, info_of, ranking_of
from costeval.analysis.results import Results
from costeval.figures import brief, digits_apart, figure, percent
from costeval.report.canvas import BOTTOM, INK, MUTED, WIDTH, Canvas, Chart, fitted, width_of
from costeval.report.styles import Styles, foremost

_MOST_BARS = 10


def _rows(names: Sequence[str], notes: Sequence[str]) -> Canvas:
    """A line of text above each row's drawing, which leaves long names the whole width."""
    canvas = Canvas(42 * len(names) + 60)
    canvas.axes.set_yticks([])
    canvas.axes.set_ylim(len(names) - 0.65, -0.65)
    for row, (name, note) in enumerate(zip(names, notes, strict=True)):
        place = canvas.height - canvas.top - (row + 0.32) * (canvas.height - canvas.top - BOTTOM) / len(names)
        canvas.figure.text(2 / WIDTH, place / canvas.height, fitted(name, WIDTH - 20 - width_of(note)))
        canvas.figure.text(1 - 2 / WIDTH, place / canvas.height, note, ha="right", color=MUTED)
    return canvas


def _of_how_many(shown: Sequence[str], results: Results) -> str:
    return f" {len(shown)} of {len(results['models'])} models are drawn." * (len(shown) < len(results["models"]))


def split(results: Results, styles: Styles) -> Chart:
    info, models = info_of(results), foremost(results, _MOST_BARS)
    scores = [score for score in ranking_of(results) if score["model"] in models]
    is_plain = info["summary"] in ("mean", "total")
    scale = 1 if info["summary"] == "total" else 1 / results["weight"]
    under, over = (scale * np.array([score[side] for score in scores]) for side in ("under", "over"))
    lengths = [(score["rank"], score["value" if is_plain else "mean"]) for score in scores]
    digits = digits_of(results) if is_plain else digits_apart(lengths)
    canvas = _rows(models, [figure(length, digits) for _, length in lengths])
    colours, rows = [styles[model].colour for model in models], range(len(models))
    start = np.where(under * over < 0, 0, under)
    canvas.axes.barh(rows, under, 0.34, color=colours, edgecolor=colours)
    canvas.axes.barh(rows, over, 0.34, start, facecolor="white", edgecolor=colours, hatch="////")
    label = f"{info['label']} ({basis_of(info)})" if is_plain else f"Mean loss, from which {info['label']} follows"
    canvas.across(label, [0, *under, *(start + over)], 0.01)
    caption = "Solid: from predicting too little. Hatched: from predicting too much."
    return canvas.chart("Under and over", caption + _of_how_many(models, results))


def differences(results: Results, styles: Styles) -> Chart | None:
    comparison, (leader, *others) = results["comparison"], foremost(results, _MOST_BARS)
    if not others:
        return None
    found = [advantage(comparison, leader, model) for model in others]
    canvas = _rows(others, [f"+{figure(gap, 3)}" if gap else "tied" for gap, _, _ in found])
    for row, (model, (gap, low, high)) in enumerate(zip(others, found, strict=True)):
        canvas.axes.plot([0, 0], [row - 0.2, row + 0.2], color=INK, linewidth=1)
        if low is not None:
            canvas.axes.plot([low, high], [row, row], color=styles[model].colour, linewidth=2.5)
        canvas.axes.plot(gap, row, styles[model].marker, color=styles[model].colour, markersize=9, clip_on=False)
    info = info_of(results)
    label = "Difference in mean squares" if comparison["quantity"] != "value" else f"Difference ({basis_of(info)})"
    canvas.across(label, [0, *(end for ends in found for end in ends if end is not None)])
    caption = f"How much worse each model is than {fitted(leader, 400)}, at the upright stroke."
    if comparison["best"] is not None:
        caption += f" Lines are {percent(comparison['confidence'])} intervals, for each pair taken alone."
    return canvas.chart("Distance from the leader", caption + _of_how_many([leader, *others], results))


def break_even(results: Results, styles: Styles, ratio: float | None) -> Chart:
    """With a `ratio` of the configured rates, the axis is that ratio; without, a multiple of the cost of under."""
    scores, unit = ranking_of(results), ratio or 1
    ends = [end for span in results["break_even"] if (end := span["to"]) and 1e-3 < end < 1e3]
    low, high = np.log10([min([1 / 3, *ends]) / 1.5, max([3, *ends]) * 1.5])
    factors = np.union1d(np.logspace(low, high, 60), ends)
    totals = {score["model"]: factors * score["under"] + score["over"] for score in scores}
    cheapest = np.min(list(totals.values()), axis=0)
    scale = 100 / cheapest if (cheapest > 0).all() else 1
    models = list(dict.fromkeys([*styles, *(span["model"] for span in results["break_even"][:12])]))
    excess = {model: (totals[model] - cheapest) * scale for model in models}
    canvas, places = Canvas(), np.log10(factors * unit)
    for model in reversed(models):
        style = styles[model]
        canvas.axes.plot(places, excess[model], color=style.colour, marker=style.marker, markevery=(4, 10))
    canvas.axes.axvline(np.log10(unit), color=INK, linestyle=(0, (3, 3)), linewidth=1)
    # A model that is far behind would flatten the lines of those in the running.
    configured = sorted(np.interp(0, np.log10(factors), line) for line in excess.values())
    reach = max(3 * configured[:3][-1], 1.2 * excess[models[0]].max())
    top = min(max(line.max() for line in excess.values()), reach) or 1
    canvas.up("% above the cheapest" if np.ndim(scale) else "Total above the cheapest", [-top / 30, top])
    steps = (1, 2, 5) if high - low < 2.5 else (1,)
    ticks = [np.log10(step) + power for power in range(int(places[0]) - 1, int(places[-1]) + 1) for step in steps]
    ticks = [tick for tick in ticks if places[0] <= tick <= places[-1]]
    label = "Cost of a unit under ÷ cost of a unit over" if ratio else "Cost of underpredicting, as a multiple of now"
    canvas.across_at(label, (places[0], places[-1]), ticks, [brief(10**tick) for tick in ticks])
    caption = f"A model is cheapest where its line lies on zero. The dashed line is the config: {brief(unit)}."
    drawn = [model for model in models if excess[model].min() < top]
    return canvas.chart("If the rates were different", caption + _of_how_many(drawn, results), models=drawn)


def over_time(results: Results, styles: Styles) -> Chart | None:
    periods, info = results["periods"], info_of(results)
    if len(periods) < 2:
        return None
    lines = {model: np.array([period["values"][model] for period in periods], float) for model in styles}
    canvas, every = Canvas(), len(periods) // 12 + 1
    for index, (model, line) in reversed(list(enumerate(lines.items()))):
        style, marks = styles[model], (index % every, every)
        canvas.axes.plot(line, color=style.colour, marker=style.marker, markevery=marks, linewidth=1.3, markersize=4.5)
    canvas.up(f"{info['label']} ({basis_of(info)})", [0, *np.concatenate(list(lines.values()))])
    length = str(results["period_length"])
    labels = [fitted(period["period"], 150) for period in periods]
    canvas.across_at(length.capitalize(), (-0.5, len(periods) - 0.5), range(len(periods)), labels)
    caption = "All scored rows. Periods without rows are not on the axis."
    return canvas.chart("Over time", caption + _of_how_many(list(styles), results), models=list(styles))
