"""The charts that need single rows, and so are drawn from the sample when there are many."""

import numpy as np

from costeval.analysis.outcome import Outcome
from costeval.data.model.part import Part
from costeval.figures import percent
from costeval.report.canvas import MUTED, Canvas, Chart, span_of
from costeval.report.styles import Styles

_BANDS, _BINS = 10, 24


def _drawn_from(outcome: Outcome, sample: Part) -> str:
    groups = outcome.results["data"]["groups"]
    count, noun = (groups, "groups") if groups else (outcome.results["rows"]["scored"], "rows")
    return (
        f"From all {count:,} {noun}."
        if len(sample) == count
        else f"From a sample of {len(sample):,} of the {count:,} {noun}."
    )


def bands(outcome: Outcome, sample: Part, styles: Styles) -> Chart | None:
    if not outcome.plan.actual or not sample.weight.any():
        return None
    canvas, points = Canvas(), []
    weighed = sample.weight > 0
    actual, weight = sample.actual[weighed], sample.weight[weighed]
    for model, style in reversed(styles.items()):
        predicted = sample.predicted[outcome.results["models"].index(model), weighed]
        # Equal predictions share a band: splitting them would draw the order of the file.
        band = np.searchsorted(np.quantile(predicted, np.arange(1, _BANDS) / _BANDS), predicted)
        sizes = np.bincount(band, weight)
        points.append([(np.bincount(band, weight * line) / sizes)[sizes > 0] for line in (predicted, actual)])
        canvas.axes.plot(*points[-1], color=style.colour, marker=style.marker, linewidth=1.1)
    ends = span_of(np.concatenate(points, axis=1))
    canvas.axes.plot(ends, ends, color=MUTED, linestyle=(0, (3, 3)), linewidth=1, zorder=1)
    canvas.up("Mean actual", ends)
    canvas.across("Mean prediction", ends)
    caption = "Each point is a tenth of a model's predictions. Above the dashed line, it predicts too little."
    return canvas.chart("Actual against predicted", f"{caption} {_drawn_from(outcome, sample)}", models=list(styles))


def errors(outcome: Outcome, sample: Part, styles: Styles) -> Chart | None:
    if len(sample) < 20 or not sample.weight.any():
        return None
    settings = outcome.plan.settings
    lines = settings.sign * sample.rows(outcome.plan).gap[[outcome.results["models"].index(model) for model in styles]]
    edges = np.linspace(*span_of([0, *np.quantile(lines, [0.01, 0.99])]), _BINS + 1)
    shares = np.array([np.histogram(line, edges, weights=sample.weight)[0] for line in lines]) / sample.weight.sum()
    canvas, middles = Canvas(), (edges[1:] + edges[:-1]) / 2
    for index, (style, share) in reversed(list(enumerate(zip(styles.values(), shares, strict=True)))):
        marks = (index % 3, 3)
        canvas.axes.plot(middles, 100 * share, color=style.colour, marker=style.marker, markevery=marks, linewidth=1.3)
    canvas.axes.axvline(0, color=MUTED, linestyle=(0, (3, 3)), linewidth=1, zorder=1)
    canvas.up("% of the weight", [0, 100 * shares.max()])
    canvas.across(f"Error ({settings.error})", edges, 0.01)
    caption = f"Underpredictions lie to the {'right' if settings.sign > 0 else 'left'} of zero."
    if (outside := 1 - shares.sum(axis=1).min()) > 1e-9:
        caption += f" Up to {percent(outside)} of a model's weight lies beyond the ends."
    return canvas.chart("Distribution of errors", f"{caption} {_drawn_from(outcome, sample)}", models=list(styles))
