"""The charts of quantile forecasts: whether each level means what it claims, and what acting on it would cost."""

from costeval.analysis.lookup import info_of
from costeval.analysis.results import Results
from costeval.analysis.results.quantiles import QuantileScore
from costeval.figures import brief, exact, percent
from costeval.report.charts.descriptions import Guide, Line, LineChart, Point, Scale
from costeval.report.sections.models import drawn_models
from costeval.report.sections.ranking import axis_label
from costeval.report.styles import Styles


def quantile_charts(results: Results, styles: Styles) -> list[LineChart]:
    by_model: dict[str, list[QuantileScore]] = {model: [] for model in drawn_models(results, styles)}
    for score in results.get("quantiles", []):
        if score["model"] in by_model:
            by_model[score["model"]].append(score)
    by_model = {model: scores for model, scores in by_model.items() if scores}
    if not by_model:
        return []
    has_costs = any(score["value"] is not None for scores in by_model.values() for score in scores)
    return [_coverage(by_model), *([_acting(results, by_model)] if has_costs else [])]


def _place(score: QuantileScore) -> str:
    return f"The {exact(score['level'])} quantile"


def _coverage(by_model: dict[str, list[QuantileScore]]) -> LineChart:
    lines = [
        Line(
            model, [Point(100 * own["level"], 100 * own["below"], _place(own), percent(own["below"])) for own in scores]
        )
        for model, scores in by_model.items()
    ]
    return LineChart(
        title="Claimed against observed coverage",
        caption="A quantile claims that a given share of the actuals will lie at or below it. An honest model follows "
        "the dashed line. A flatter line means intervals that are too narrow, and a steeper one too wide.",
        x=Scale("Claimed: % at or below the quantile", includes=[0, 100]),
        y=Scale("Observed: % at or below it", includes=[0, 100]),
        lines=lines,
        guides=[Guide("diagonal")],
    )


def _acting(results: Results, by_model: dict[str, list[QuantileScore]]) -> LineChart:
    implied = results.get("implied_quantiles", [])
    level = implied[0]["level"] if implied else None
    caption = "Each mark is what a model would have scored if that quantile had been taken as its prediction."
    if level is not None:
        caption += f" The dashed line is the level that the rates imply, {brief(level)}."
    elif implied:
        caption += " The level that the rates imply differs from row to row, so it is not marked."
    lines = [
        Line(model, [Point(own["level"], own["value"], _place(own)) for own in scores])
        for model, scores in by_model.items()
    ]
    return LineChart(
        title=f"The {'cost' if info_of(results)['kind'] == 'cost' else 'score'} of acting on each level",
        caption=caption,
        x=Scale("Level of the quantile", includes=[0, 1]),
        y=Scale(axis_label(results), includes=[0]),
        lines=lines,
        guides=[] if level is None else [Guide("upright", level)],
    )
