"""The report: one HTML file that needs no network, and is whole without its script."""

import html

from costeval.analysis.lookup import basis_of, findings_of, info_of, is_ill_posed, ranking_of, split_best
from costeval.analysis.outcome import Outcome
from costeval.report.html import environment
from costeval.report.record import Record, move_digits
from costeval.report.sections import (
    decisions,
    distributions,
    improvements,
    kinds,
    models,
    periods,
    privacy,
    quantiles,
    ranking,
    rows,
    rule,
    segments,
    sensitivity,
)


def render(outcome: Outcome, record: Record | None) -> str:
    """Return the page. Without a record, it is that of a run that has not been written to a folder."""
    results, settings = outcome.results, outcome.plan.settings
    styles, spread = models.styles_of(results), outcome.distributions
    template = environment().get_template("report.html.j2")
    return template.render(
        outcome=outcome,
        record=record,
        results=results,
        settings=settings,
        title=settings.title or outcome.config.name,
        gates=record["gates"] if record else results["gates"],
        findings=findings_of(results),
        info=info_of(results),
        ranking=ranking_of(results),
        styles=styles,
        drawn_models=models.drawn_models(results, styles),
        cells=ranking.score_cells(results),
        ranking_charts=[ranking.under_and_over(results, styles), ranking.distances(results, styles)],
        saving_chart=improvements.accumulated_saving(results),
        sensitivity=sensitivity.sensitivity(results, settings, styles),
        segments=segments.segment_views(results, settings, styles),
        time_charts=[
            periods.over_time(results, settings, styles),
            periods.cumulative_saving(results, settings, styles),
        ],
        calibration_chart=spread and distributions.calibration(results, spread["calibration"], settings, styles),
        errors_chart=spread and distributions.errors(results, spread["errors"], settings, styles),
        lift_charts=distributions.double_lifts(results, settings, styles),
        lorenz_chart=distributions.lorenz(results, settings, styles),
        cutoff_charts=decisions.cutoff_charts(results, settings, styles),
        quantile_charts=quantiles.quantile_charts(results, styles),
        costliest=rows.costliest(outcome),
        rule_charts=rule.rule_charts(outcome),
        worked=rows.worked(outcome),
        info_of=info_of,
        is_ill_posed=is_ill_posed(results),
        erratic=split_best(results)[1],
        may_show=privacy.may_show,
        row_measure=kinds.row_measure,
        prices_quantiles=kinds.prices_quantiles,
        basis_of=basis_of,
        move_digits=move_digits,
    )


def notebook_view(outcome: Outcome) -> str:
    """Return the page in a frame, so that its styles and script stay apart from the notebook's."""
    page = html.escape(render(outcome, None))
    size = "width:100%;height:80vh;border:0"
    return f'<iframe title="costeval report" sandbox="allow-scripts" srcdoc="{page}" style="{size}"></iframe>'
