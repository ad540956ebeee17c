"""What must hold for models to be fitted, and for improvements to be looked for."""

from costeval.config.model_rules import Problems
from costeval.config.settings import Settings
from costeval.measures.quantile_metrics import QuantileMetric


def ranks_by_quantiles(settings: Settings) -> bool:
    name = settings.ranked_by
    return name in settings.metrics and isinstance(settings.metric(name), QuantileMetric)


def fit_problems(settings: Settings) -> Problems:
    if settings.improve and not (settings.time or settings.cluster or settings.independent):
        yield (
            ("improve",),
            "tests changes out of sample, which needs to know which rows move together. "
            "Add `time: COLUMN`, `cluster: COLUMN` or `independent: true`.",
        )
    for index, model in enumerate(settings.models):
        if model.fit and ranks_by_quantiles(settings):
            yield (
                ("models", index, model.fit),
                f"gives one prediction for each row, so it cannot be fitted to {settings.ranked_by}, which scores "
                "quantiles. Rank by a cost, or by a metric such as mae.",
            )
