"""The report: one HTML file that needs no network and no script."""

import html
from typing import Any

from costeval.analysis.lookup import basis_of, info_of, ranking_of, rate_ratio
from costeval.analysis.outcome import Outcome
from costeval.figures import digits_apart
from costeval.report import result_charts, rows, sample_charts, tables
from costeval.report.canvas import drawing
from costeval.report.html import environment
from costeval.report.record import Record, move_digits
from costeval.report.rule_charts import RuleCharts
from costeval.report.styles import Styles


def _charts(outcome: Outcome, styles: Styles) -> dict[str, Any]:
    results, sample, settings = outcome.results, outcome.sample, outcome.plan.settings
    assert sample is not None
    on_logs = [name for name, measure in settings.measures.items() if measure.log_scale]
    drawn = [results["rank_by"], *(on_logs[:1] if results["rank_by"] not in on_logs else [])]
    with drawing():
        return {
            "split": result_charts.split(results, styles),
            "differences": result_charts.differences(results, styles),
            "break_even": len(styles) > 1 and result_charts.break_even(results, styles, rate_ratio(settings)),
            "time": result_charts.over_time(results, styles),
            "bands": sample_charts.bands(outcome, sample, styles),
            "errors": sample_charts.errors(outcome, sample, styles),
            "rules": {n: [*RuleCharts(outcome.plan, sample, n, info_of(results, n)["label"]).charts()] for n in drawn},
        }


def render(outcome: Outcome, record: Record | None) -> str:
    """Without a record, the page is that of a run that has not been written to a folder."""
    results, settings, styles = outcome.results, outcome.plan.settings, Styles(outcome.results)
    assert outcome.sample is not None and outcome.costliest is not None
    return (
        environment()
        .get_template("report.html.j2")
        .render(
            outcome=outcome,
            record=record,
            results=results,
            settings=settings,
            title=settings.title or outcome.config.name,
            gates=record["gates"] if record else results["gates"],
            info=info_of(results),
            ranking=ranking_of(results),
            ratio=rate_ratio(settings),
            styles=styles,
            look_ups=[entry["role"] for entry in outcome.inputs if entry["role"].startswith("data.join")],
            cells=tables.score_cells(results),
            segments=[*tables.segment_tables(results, list(styles))],
            costliest=rows.costliest(outcome, outcome.costliest),
            worked=rows.worked(outcome, outcome.sample),
            charts=_charts(outcome, styles),
            basis_of=basis_of,
            move_digits=move_digits,
            digits_apart=digits_apart,
        )
    )


def notebook_view(outcome: Outcome) -> str:
    """In a frame, so that its styles and the notebook's stay apart."""
    page = html.escape(render(outcome, None))
    return f'<iframe title="costeval report" sandbox srcdoc="{page}" style="width:100%;height:80vh;border:0"></iframe>'
