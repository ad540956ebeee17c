"""The charts of how predictions, actuals and errors are spread. All are drawn from every row."""

from itertools import pairwise

import numpy as np

from costeval.analysis.results import Results
from costeval.analysis.results.pricing import CalibrationBand, ErrorHistogram, LiftBand, LorenzCurve
from costeval.config.settings import Settings
from costeval.errors import printable
from costeval.figures import brief, count, figure, percent
from costeval.report.charts.axes import labelled_scale
from costeval.report.charts.descriptions import Guide, Line, LineChart, Point, Scale
from costeval.report.sections.models import drawn_models
from costeval.report.sections.privacy import may_show
from costeval.report.styles import INK, Styles

_FEWEST_ROWS = 20
"""Fewer rows than this have no distribution to speak of."""
_FEWEST_PRIVATE_ROWS = 1000
"""With fewer, a histogram's ends would be set by single rows."""


def _scored(results: Results) -> int:
    return results["data"]["groups"] or results["rows"]["scored"]


def _from_all(results: Results) -> str:
    return f"It is drawn from all {count(_scored(results), 'group' if results['data']['groups'] else 'row')}."


def _actual_point(x: float, band: CalibrationBand, place: str) -> Point:
    low, high = band["low"], band["high"]
    if low is None or high is None:
        return Point(x, band["actual"], place)
    reading = f"{figure(band['actual'])} ({figure(low, 3)} to {figure(high, 3)})"
    return Point(x, band["actual"], place, reading, (low, high))


def _about_whiskers(results: Results, lines: list[Line]) -> str:
    if not any(point.interval for line in lines for point in line.points):
        return ""
    return f" An upright line is the {percent(results['comparison']['confidence'])} interval of the mean actual."


def calibration(results: Results, bands: list[CalibrationBand], settings: Settings, styles: Styles) -> LineChart | None:
    points: dict[str, list[Point]] = {model: [] for model in drawn_models(results, styles)}
    for band in bands:
        if band["model"] in points and may_show(settings, band["rows"]):
            place = f"Mean actual where {figure(band['predicted'])} is predicted"
            points[band["model"]].append(_actual_point(band["predicted"], band, place))
    lines = [Line(model, own) for model, own in points.items() if own]
    if not lines:
        return None
    caption = "Each mark is a band of a model's predictions, and the bands have about equal weight. "
    caption += f"Above the dashed line, it predicts too little.{_about_whiskers(results, lines)} {_from_all(results)}"
    scales = Scale("Mean prediction"), Scale("Mean actual")
    return LineChart("Actual against predicted", caption, *scales, lines, [Guide("diagonal")])


def errors(results: Results, histogram: ErrorHistogram, settings: Settings, styles: Styles) -> LineChart | None:
    if _scored(results) < (_FEWEST_ROWS if settings.privacy.rows else _FEWEST_PRIVATE_ROWS):
        return None
    models = drawn_models(results, styles)

    def line(model: str) -> Line:
        bins = zip(pairwise(histogram["edges"]), histogram["shares"][model], strict=True)
        points = [
            Point((low + high) / 2, 100 * share, f"Errors from {brief(low, 4)} to {brief(high, 4)}", percent(share))
            for (low, high), share in bins
        ]
        return Line(model, points)

    caption = f"Underpredictions lie to the {'right' if settings.sign > 0 else 'left'} of zero."
    if (outside := max(histogram["below"][model] + histogram["above"][model] for model in models)) > 0:
        caption += f" Up to {percent(outside)} of a model's weight lies beyond the ends."
    return LineChart(
        title="Distribution of errors",
        caption=f"{caption} {_from_all(results)}",
        x=Scale(f"Error ({settings.error})", includes=[0]),
        y=Scale("% of the weight", includes=[0]),
        lines=[line(model) for model in models],
        guides=[Guide("upright")],
    )


def double_lifts(results: Results, settings: Settings, styles: Styles) -> list[LineChart]:
    """Return a chart for each model but the baseline."""
    bands: dict[str, list[LiftBand]] = {model: [] for model in drawn_models(results, styles)}
    for band in results.get("double_lift", []):
        if band["model"] in bands and may_show(settings, band["rows"]):
            bands[band["model"]].append(band)
    return [_double_lift(results, model, own, styles) for model, own in bands.items() if len(own) > 1]


def _double_lift(results: Results, model: str, bands: list[LiftBand], styles: Styles) -> LineChart:
    baseline = str(results["baseline"])
    places = [f"Band {number} of {len(bands)}" for number in range(1, len(bands) + 1)]
    lines = [
        Line("Actual", [_actual_point(at, band, places[at]) for at, band in enumerate(bands)], INK),
        Line(model, [Point(at, band["predicted"], places[at]) for at, band in enumerate(bands)], styles[model]),
        Line(baseline, [Point(at, band["baseline"], places[at]) for at, band in enumerate(bands)], styles[baseline]),
    ]
    caption = (
        "The rows are banded by the model's prediction divided by the baseline's, so the two disagree most at the "
    )
    caption += f"ends. The better model's line follows the actuals.{_about_whiskers(results, lines)}"
    return LineChart(
        title=f"Double lift: {printable(model, 60)} against {printable(baseline, 60)}",
        caption=caption,
        x=labelled_scale("Band, from the lowest ratio to the highest", [str(at + 1) for at in range(len(bands))]),
        y=Scale("Mean"),
        lines=lines,
        owner=model,
    )


def lorenz(results: Results, settings: Settings, styles: Styles) -> LineChart | None:
    curves = {curve["model"]: curve for curve in results.get("lorenz", [])}
    if not curves or not (settings.privacy.rows or _scored(results) >= _FEWEST_ROWS):
        return None
    # In a fine curve, one large actual is a step that can be measured.
    shares = np.linspace(0, 1, 101 if settings.privacy.rows else 11)
    ginis = {score["model"]: score["value"] for score in results["scores"] if score["measure"] == "gini"}

    def line(curve: LorenzCurve) -> Line:
        heights = np.interp(shares, curve["weight"], curve["actual"])
        gini = f" (Gini {figure(ginis[curve['model']], 3)})" if curve["model"] in ginis else ""
        points = [
            Point(100 * share, 100 * height, f"Actuals in the lowest {percent(share)}", percent(height) + gini)
            for share, height in zip(shares.tolist(), heights.tolist(), strict=True)
        ]
        return Line(curve["model"], points)

    return LineChart(
        title="Lorenz curve",
        caption="The further a line sags below the dashed one, the better the model tells low actuals from high. "
        f"Gini is twice the area between the two. {_from_all(results)}",
        x=Scale("% of the weight, lowest predictions first"),
        y=Scale("% of the actuals"),
        lines=[line(curves[model]) for model in drawn_models(results, styles) if model in curves],
        guides=[Guide("diagonal")],
    )
