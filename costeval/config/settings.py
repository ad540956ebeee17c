"""A config's keys and their types. The docstrings become the editor's help, through the JSON Schema."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from costeval.config.data_section import Data
from costeval.config.doubts import DoubtKind
from costeval.config.fields import OR_TEXT, Filled, Many, Name, distinct, shorthand
from costeval.config.gates import Gate
from costeval.config.measures import AnyCost, MetricName, metric_named
from costeval.config.models import Model
from costeval.config.notify import Notify
from costeval.config.privacy import Privacy
from costeval.config.segments import Segments
from costeval.config.sources import Source
from costeval.measures.measure import Measure
from costeval.measures.metric import Metric
from costeval.measures.series_metrics import ScaledMetric, SeriesAverage
from costeval.measures.values import Section

MOST_MODELS = 1000


class Settings(Section):
    """A costeval project: the data, the models and what their misses cost."""

    extends: Filled | None = None
    """A config to build on: mappings merge, lists and scalars are replaced."""
    name: Name | None = None
    """The project's output folder. By default the file's stem."""
    title: str = ""
    """The report's heading."""
    about: dict[str, str] = {}
    """Free text for the report, such as purpose, owner and limitations."""
    data: Data
    models: Annotated[Many[Annotated[Model, shorthand("column"), OR_TEXT]], Field(min_length=1)]
    """The models to compare."""
    error: Literal["actual - predicted", "predicted - actual"] = "actual - predicted"
    """The sign of every signed error. It never swaps the two costs."""
    costs: dict[Name, AnyCost] = {}
    """Cost rules, by name."""
    metrics: Annotated[Many[MetricName], AfterValidator(distinct)] = ["mae", "rmse", "bias"]
    """Accuracy metrics to show beside the costs."""
    rank_by: Name | None = None
    """By default the first cost, else the first metric."""
    summary: Literal["mean", "total"] = "mean"
    """Whether a cost's headline is its weighted mean or its total."""
    average: Literal["rows", "series"] = "rows"
    """With `series`, each metric is worked out for each series and origin, and then averaged."""
    baseline: Name | None = None
    """The model that savings are shown against."""
    segments: Segments = []
    """Columns to break the scores down by: as they stand, in bands, or crossed in a list."""
    time: Name | None = None
    """The column of periods. Rows in one period, and in nearby ones, may move together."""
    cluster: Name | None = None
    """The column of groups, such as customers, whose rows may move together."""
    independent: bool = False
    """Declares that no rows move together."""
    confidence: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """The level of the intervals and of the confidence set."""
    gates: Many[Gate] = []
    """Conditions that the run must meet to exit 0."""
    outputs: Many[Literal["html", "csv", "xlsx", "ledger", "workpaper"]] = ["html", "csv"]
    """What to write beside results.json."""
    accept_doubts: Many[DoubtKind] = []
    """Doubts that are meant, and so stay out of the verdict."""
    improve: bool | None = None
    """Whether to look for what would cost less. By default it is done when a cost ranks and there are intervals."""
    notify: Notify | None = None
    """Where to send the verdict and the gates."""
    privacy: Privacy = Privacy()
    """What the outputs must not give away."""

    @field_validator("error", mode="before")
    @classmethod
    def _spacing_is_free(cls, given: object) -> object:
        """Accept the formula with any spacing, and with a dash or a true minus sign."""
        return re.sub(r"\s*[-−–]\s*", " - ", given) if isinstance(given, str) else given

    def metric(self, name: str) -> Metric:
        """Return one of the metrics as it is defined for a set of rows, before any averaging by series."""
        return metric_named(name)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Return the costs and then the metrics, by name, as the run works them out."""
        metrics = {name: self.metric(name) for name in self.metrics}
        for name, metric in metrics.items():
            if self.average == "series" or isinstance(metric, ScaledMetric):
                metrics[name] = SeriesAverage.model_construct(metric=metric)
        return {**self.costs, **metrics}

    @cached_property
    def scaled_metrics(self) -> dict[str, ScaledMetric]:
        """Return the metrics that divide by a scale from each series' history, by name."""
        return {name: metric for name in self.metrics if isinstance(metric := self.metric(name), ScaledMetric)}

    @property
    def averages_by_series(self) -> bool:
        """Return whether any metric is worked out for each series and then averaged."""
        return any(isinstance(measure, SeriesAverage) for measure in self.measures.values())

    def sources(self) -> dict[str, Source]:
        """Return every source by its place in the config, such as `data.join.0.source`."""
        found: dict[str, Source | None] = {"data.source": self.data.source}
        found |= {f"data.join.{index}.source": join.source for index, join in enumerate(self.data.join)}
        found["data.history"] = self.data.history
        found |= {f"models.{index}.source": model.source for index, model in enumerate(self.models)}
        return {role: source for role, source in found.items() if source}

    def mentioned_values(self) -> Iterator[str]:
        """Yield each column name and expression that the settings hold, apart from those inside a source."""
        data = self.data
        named = [data.actual, data.weight, data.where, data.origin, self.time, self.cluster]
        named += [*data.key, *data.sum_by, *data.series]
        named += [axis.column for segment in self.segments for axis in segment.axes]
        named += [name for join in data.join for name in join.key]
        named += [term.value for cost in self.costs.values() for term in cost.terms()]
        for model in self.models:
            named += [
                model.column,
                model.names_from,
                model.quantile_from,
                model.value,
                model.by,
                *model.quantiles.values(),
            ]
        return filter(None, named)

    @property
    def ranked_by(self) -> str:
        """Return the name of the measure that ranks the models, or empty text if none can."""
        return self.rank_by or next((name for name, measure in self.measures.items() if measure.ranked), "")

    @property
    def sign(self) -> int:
        """Return the factor that turns actual − predicted into the config's signed error, and back."""
        return 1 if self.error == "actual - predicted" else -1
