"""What a config must keep to if it asks for a workpaper, or for privacy."""

from costeval.config.model_rules import Problems
from costeval.config.settings import Settings
from costeval.measures.measure import Measure
from costeval.measures.series_metrics import needs_whole_series
from costeval.measures.statistics import Median


def can_be_reperformed(measure: Measure) -> bool:
    """Return whether a measure's value follows from sums of a formula on each row alone."""
    return measure.adds_up and not needs_whole_series(measure)


def output_problems(settings: Settings) -> Problems:
    for index, name in enumerate(settings.metrics):
        if not settings.privacy.rows and isinstance(settings.metric(name), Median):
            yield (
                ("metrics", index),
                f"({name}) is a median, which is one row's own figure, and `privacy` forbids that.",
            )
    ranking = settings.measures.get(settings.ranked_by)
    for index, output in enumerate(settings.outputs):
        if output in ("ledger", "workpaper") and settings.privacy.is_on:
            yield ("outputs", index), f"asks for a {output}, which holds every row, and `privacy` forbids that."
        if output == "workpaper" and ranking and not can_be_reperformed(ranking):
            yield (
                ("outputs", index),
                f"asks for a workpaper, but {settings.ranked_by}, which ranks, is no sum over single rows. "
                "Use the ledger, or rank by another measure.",
            )
