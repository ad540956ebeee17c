"""The ranking's figures, and its two charts."""

from typing import NamedTuple

from costeval.analysis.intervals.comparison import advantage
from costeval.analysis.lookup import basis_of, digits_of, info_of, ranking_of
from costeval.analysis.results import Results
from costeval.errors import printable
from costeval.figures import digits_apart, figure, percent
from costeval.report.charts.descriptions import Bar, BarChart, BarRow, Scale
from costeval.report.sections.models import drawn_models, with_bars
from costeval.report.styles import Styles


class Cell(NamedTuple):
    text: str
    path: str
    """Where the figure stands in results.json, so that it can be checked."""
    rank: int | None
    note: str = ""


def score_cells(results: Results) -> dict[tuple[str, str], Cell]:
    """Return every overall score, by its measure and its model."""
    digits = {info["name"]: digits_of(results, info["name"]) for info in results["measures"]}
    return {
        (score["measure"], score["model"]): Cell(
            figure(score["value"], digits[score["measure"]]), f"scores/{index}/value", score["rank"]
        )
        for index, score in enumerate(results["scores"])
    }


def axis_label(results: Results) -> str:
    """Return the ranking measure's name with its unit, as an axis shows it."""
    info = info_of(results)
    return f"{info['label']} ({basis_of(info)})"


def under_and_over(results: Results, styles: Styles) -> BarChart:
    info = info_of(results)
    scores = [score for score in ranking_of(results) if score["model"] in styles.numbers]
    is_plain = info["summary"] != "root mean"  # the two sides of a root do not add up to it
    lengths = [(score["rank"], score["value"] if is_plain else score["mean"]) for score in scores]
    digits = digits_of(results) if is_plain else digits_apart(lengths)
    rows = []
    for score, (_, length) in zip(scores, lengths, strict=True):
        scale = length / score["total"] if score["total"] else 1 / results["weight"]
        under, over = scale * score["under"], scale * score["over"]
        start = 0 if under * over < 0 else under
        reading = f"Under: {figure(under, 5)}. Over: {figure(over, 5)}."
        bars = [Bar(0, under), Bar(start, start + over, is_pale=True)]
        rows.append(BarRow(score["model"], figure(length, digits), reading, bars))
    label = axis_label(results) if is_plain else f"Mean loss, from which {info['label']} follows"
    caption = "The solid part of a bar comes from predicting too little, and the pale part from predicting too much."
    return BarChart("Under and over", caption, Scale(label), rows, with_bars(results))


def distances(results: Results, styles: Styles) -> BarChart | None:
    comparison, (leader, *others) = results["comparison"], drawn_models(results, styles)
    if not others:
        return None
    level = percent(comparison["confidence"])
    rows = []
    for model in others:
        gap, low, high = advantage(comparison, leader, model)
        interval = None if low is None or high is None else (low, high)
        reading = f"Behind by {figure(gap, 5)}."
        if interval:
            reading += f" The {level} interval is {figure(low, 4)} to {figure(high, 4)}."
        rows.append(BarRow(model, f"+{figure(gap, 3)}" if gap else "tied", reading, point=gap, interval=interval))
    in_squares = comparison["quantity"] == "mean square"
    label = "Difference in mean squares" if in_squares else f"Difference ({basis_of(info_of(results))})"
    caption = f"A mark shows how far a model is behind {printable(leader, 60)}, which stands at the upright stroke."
    if comparison["best"] is not None:
        caption += f" Its line is the {level} interval for that pair alone, which may reach further on one side."
    return BarChart("Distance from the leader", caption, Scale(label), rows, with_bars(results))
