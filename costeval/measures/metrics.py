"""The registry of metrics. A new metric is added to one of the two lists here."""

import re

from costeval.errors import printable
from costeval.measures import accuracy, deviances, quantile_metrics, series_metrics, statistics
from costeval.measures.metric import Metric, MetricFamily

__all__ = ["FAMILIES", "METRICS", "Metric", "example_names", "metric_named"]

_PLAIN: tuple[type[Metric], ...] = (
    accuracy.Mae,
    accuracy.Mse,
    accuracy.Rmse,
    accuracy.Rmsle,
    accuracy.Mape,
    accuracy.Smape,
    accuracy.Wape,
    deviances.PoissonDeviance,
    deviances.GammaDeviance,
    deviances.LogLoss,
    series_metrics.Mase,
    series_metrics.Rmsse,
    quantile_metrics.Pinball,
    quantile_metrics.Wis,
    accuracy.Bias,
    accuracy.ActualToExpected,
    statistics.RSquared,
    statistics.MedianMiss,
    statistics.MedianPercentage,
    statistics.Auc,
    statistics.Gini,
)
_WITH_A_PARAMETER: tuple[type[MetricFamily], ...] = (
    deviances.TweedieDeviance,
    accuracy.Within,
    quantile_metrics.Coverage,
)

METRICS: dict[str, Metric] = {kind.name: kind.model_construct() for kind in _PLAIN}
FAMILIES: dict[str, type[MetricFamily]] = {kind.name: kind for kind in _WITH_A_PARAMETER}

_SYNONYMS = {"brier": "mse", "ae": "actual_to_expected", "rocauc": "auc", "rsquared": "r2", "medae": "mdae"}


def example_names() -> list[str]:
    """Return every metric's name, with a typical parameter for those that take one."""
    return [*METRICS, *(f"{name}({family.example})" for name, family in FAMILIES.items())]


def metric_named(text: str) -> Metric:
    """Return the metric that a config writes this way, or raise a ValueError that says what is wrong with the name."""
    if text in METRICS:
        return METRICS[text]
    shown = printable(text, 80)
    written = re.fullmatch(r"(\w+) *(?:\((.*)\))?", text)
    if written and written[1] in FAMILIES:
        family = FAMILIES[written[1]]
        try:
            return family.with_parameter((written[2] or "").strip())
        except ValueError as error:
            example = f"{family.name}({family.example})"
            raise ValueError(f'is "{shown}", but {family.name} {error} in brackets, as in `{example}`') from None
    listed = ", ".join(f"`{name}`" for name in example_names())
    problem = f'must be one of {listed}, not "{shown}"'
    meant = _spelling_of(text)
    raise ValueError(f'{problem}. It is written "{meant}"' if meant else problem)


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.partition("(")[0].casefold())


def _spelling_of(text: str) -> str | None:
    """Return the name that the text is another spelling of.

    Short names that are one letter apart are different measures (`msle` is not `rmsle`), so nearness does not count.
    """
    given = _letters(text)
    for name in example_names():
        known = _letters(name)
        is_slip = len(known) > 7 and _one_apart(given, known)
        if given == known or is_slip or _SYNONYMS.get(given) == name or f"{given}deviance" == known:
            return name
    return None


def _one_apart(a: str, b: str) -> bool:
    """Return whether two names are the same once a letter is taken from either, or from both."""
    shortened = [{name, *(name[:at] + name[at + 1 :] for at in range(len(name)))} for name in (a[:200], b)]
    return bool(shortened[0] & shortened[1])
