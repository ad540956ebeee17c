"""The passes before the tally that find the edges of bands, and the metrics that need the rows in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from costeval.data.model.stream import Stream
from costeval.measures.statistics import Concordance, Gini, Median
from costeval.scoring.bands import CALIBRATION_BANDS, Bands, StatisticKey
from costeval.scoring.job import Job
from costeval.scoring.levels import with_levels
from costeval.scoring.orders.passes import Order, Passes
from costeval.scoring.orders.readers import ConcordanceReader, EdgeReader, LorenzReader, MedianReader
from costeval.scoring.orders.search import Reader, Search
from costeval.workers import Workers

Key = TypeVar("Key")
Answer = TypeVar("Answer")


def label_segments(job: Job, parts: Stream, workers: Workers) -> tuple[Job, Stream]:
    """Return the parts with the levels of banded and crossed segments. Only bands of equal weight take a pass."""
    if all(column_id.kind != "segment" for column_id in job.plan.segments.values()):
        return job, parts
    questions = _Questions(job, Bands(), parts, workers)
    questions.ask_for_segment_edges()
    questions.answer()
    return replace(job, bands=questions.bands), parts.then(partial(with_levels, job.plan, questions.bands))


def find_bands(job: Job, parts: Stream, workers: Workers) -> tuple[Job, Stream]:
    """Return the job with what the order of the predictions and misses shows. One that needs no order makes no pass."""
    settings = job.plan.settings
    ordered = [name for name, measure in settings.measures.items() if isinstance(measure, Median | Concordance)]
    is_calibrated = job.format > 1 and "actual_to_expected" in settings.metrics
    if not ordered and not is_calibrated:
        return job, parts
    questions = _Questions(job, Bands(job.bands.axis_edges if job.bands else {}), parts, workers)
    if is_calibrated:
        questions.ask_for_calibration_edges()
    questions.ask_for_statistics(ordered, by=None)
    questions.answer(listed=list(job.plan.segments))
    for by in questions.bands.levels:
        questions.ask_for_statistics(ordered, by)
    questions.answer()
    return replace(job, bands=questions.bands), parts


class _Questions:
    """The searches that are still to be made, and where in `bands` their answers go."""

    def __init__(self, job: Job, bands: Bands, parts: Stream, workers: Workers) -> None:
        self.job, self.bands = job, bands
        self._passes = Passes(job, bands, parts, workers)
        self._searches: dict[Order, Search] = {}
        self._when_done: dict[Order, list[Callable[[], None]]] = {}

    def _ask(
        self, order: Order, reader: Reader, read: Callable[[], Answer], answers: dict[Key, Answer], key: Key
    ) -> None:
        levels = None if order.by is None else len(self.bands.levels[order.by])
        self._searches.setdefault(order, Search(levels)).readers.append(reader)
        self._when_done.setdefault(order, []).append(lambda: answers.update({key: read()}))

    def ask_for_segment_edges(self) -> None:
        plan, bands = self.job.plan, self.bands
        for axis in dict.fromkeys(axis for axes in plan.segment_axes.values() for axis in axes if axis.bands):
            reader = EdgeReader(axis.bands, axis.column.kind == "date", plan.settings.privacy.is_on)
            self._ask(Order("column", column=axis.column), reader, reader.edges, bands.axis_edges, axis)

    def ask_for_calibration_edges(self) -> None:
        plan, bands = self.job.plan, self.bands
        for model, name in enumerate(plan.model_names):
            reader = EdgeReader(CALIBRATION_BANDS, is_coarse=plan.settings.privacy.is_on)
            self._ask(Order("prediction", model), reader, reader.edges, bands.prediction_edges, model)
            if plan.settings.baseline not in (None, name):
                reader = EdgeReader(CALIBRATION_BANDS, is_coarse=plan.settings.privacy.is_on)
                self._ask(Order("ratio", model), reader, reader.edges, bands.ratio_edges, model)

    def ask_for_statistics(self, names: Sequence[str], by: str | None) -> None:
        for model in range(len(self.job.plan.models)):
            for name in names:
                metric, key = self.job.plan.settings.measures[name], StatisticKey(name, model, by)
                reader: ConcordanceReader | MedianReader
                if isinstance(metric, Concordance):
                    order, reader = Order("prediction", model, by=by), ConcordanceReader(metric)
                else:
                    order, reader = Order("loss", model, name, by=by), MedianReader()
                self._ask(order, reader, reader.statistic, self.bands.statistics, key)
                if isinstance(metric, Gini) and by is None:
                    lorenz = LorenzReader()
                    self._ask(order, lorenz, lorenz.curve, self.bands.lorenz, model)

    def answer(self, listed: Sequence[str] = ()) -> None:
        """Make the passes that answer all that has been asked, and that list the levels of these segments."""
        with np.errstate(all="ignore"):
            for order in self._passes.finish(self._searches, listed):
                for store in self._when_done.pop(order):
                    store()
