"""The changes that `improve` tries, each fitted fold by fold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from costeval.arrays import Array
from costeval.config.models import FitKind
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.expressions.syntax import as_operand
from costeval.fitting.descent import FEW_ROWS
from costeval.fitting.fit import Fit
from costeval.fitting.fitter import SEARCH_ROWS, Fitter
from costeval.fitting.folds import SampleFolds, basis_of
from costeval.fitting.formulas import Written, write
from costeval.fitting.levels import Levels

MOST_MODELS = 12
"""Among more models than this, a blend or a route takes the cheapest as each fold finds them."""
MOST_LEVELS = 1000
_ALL_SEARCH_ROWS = 4 * SEARCH_ROWS
"""Shared out among the searches, so that many segments take little longer than a few."""


def is_wanted(plan: Plan) -> bool:
    """Return whether `improve` is on, as far as that can be told before the rows are read."""
    settings = plan.settings
    if settings.improve is not None:
        return settings.improve
    return settings.ranked_by in settings.costs and basis_of(plan) is not None


class Option(NamedTuple):
    kind: FitKind
    models: list[str]
    by: str | None
    predicted: Array
    """For each row of the sample, by a fit that did not learn from it."""
    written: Written


class Untried(NamedTuple):
    what: str
    why: str


@dataclass
class Search:
    plan: Plan
    sample: Part
    folds: SampleFolds
    fitter: Fitter
    options: list[Option] = field(default_factory=list)
    untried: list[Untried] = field(default_factory=list)

    def run(self, ranking: Sequence[str]) -> None:
        """Try each change that applies. `ranking` is the models, the cheapest first."""
        for what, attempt in self._attempts(ranking):
            try:
                self.options.append(attempt())
            except (ArithmeticError, ValueError, MemoryError) as error:
                if self.plan.settings.improve:
                    raise
                self.untried.append(Untried(what, f"the search failed with {type(error).__name__}"))

    def _attempts(self, ranking: Sequence[str]) -> Iterator[tuple[str, Callable[[], Option]]]:
        # A fitted model's predictions in one fold have learnt from the others, so nothing may be fitted to them.
        late = {model.line for model in self.plan.late_models}
        usable = [name for line, name in enumerate(self.plan.model_names) if line not in late]
        leader, baseline = next(name for name in ranking if name in usable), self.plan.settings.baseline
        for name in dict.fromkeys([ranking[0], baseline]):
            if name and name not in usable:
                self.untried.append(Untried(f"Adjusting {name}", "it is fitted already, or uses a model that is"))
        adjusted = [name for name in dict.fromkeys([leader, baseline]) if name in usable]
        segments = dict(self._segments())
        searches = len(adjusted) + len(segments) + 1
        self.fitter = replace(self.fitter, search_rows=min(SEARCH_ROWS, _ALL_SEARCH_ROWS // searches))
        overall = cache(lambda name: self.fitter.overall(self._inputs([name])))

        def adjust(name: str, by: str | None = None) -> Option:
            fit = self.fitter.by_level(overall(name), self._inputs([name]), segments[by]) if by else overall(name)
            return self._option("adjust", [name], fit, by, segments[by] if by else None)

        yield from ((f"Adjusting {name}", partial(adjust, name)) for name in adjusted if name)
        yield from ((f"Adjusting {leader} by {by}", partial(adjust, leader, by)) for by in segments)
        if len(usable) > 1:
            yield "Blending the models", partial(self._combine, "blend", usable)
            for by, levels in segments.items():
                yield f"Routing by {by}", partial(self._combine, "route", usable, by, levels)

    def _segments(self) -> Iterator[tuple[str, Levels]]:
        for name, column_id in self.plan.segments.items():
            levels, what = Levels.of(self.sample.table, column_id), f"Adjusting and routing by {name}"
            if any(axis.column in self.plan.sources.revealing for axis in self.plan.segment_axes[name]):
                self.untried.append(Untried(what, "its levels are made from the actual, which is not known beforehand"))
            elif len(levels.labels) == 1:
                self.untried.append(Untried(what, "it has only one level"))
            elif len(levels.labels) > MOST_LEVELS:
                self.untried.append(Untried(what, f"it has more than {MOST_LEVELS:,} levels"))
            elif np.bincount(levels.codes).max() <= FEW_ROWS:
                self.untried.append(Untried(what, f"none of its levels has more than {FEW_ROWS} rows"))
            else:
                yield name, levels

    def _inputs(self, names: Sequence[str]) -> Array:
        known = self.plan.model_names
        return self.sample.predicted if names == known else self.sample.predicted[list(map(known.index, names))]

    def _option(self, kind: FitKind, names: list[str], fit: Fit, by: str | None, levels: Levels | None) -> Option:
        inputs = self._inputs(names)
        written = write(fit, self.fitter, inputs, levels, [*map(as_operand, names)], self.plan.settings.privacy)
        return Option(kind, names, by, fit.predict(inputs, self.folds.predicting, levels), written)

    def _combine(self, kind: FitKind, names: list[str], by: str | None = None, levels: Levels | None = None) -> Option:
        inputs = self._inputs(names)
        if len(names) <= MOST_MODELS:
            return self._option(kind, names, self.fitter.fit(kind, inputs, levels), by, levels)
        predicted = np.empty(len(self.sample))
        for fold, chosen in enumerate(self.fitter.cheapest(inputs, MOST_MODELS)):
            fit = self.fitter.one_fold(fold).fit(kind, inputs[chosen], levels)
            np.copyto(predicted, fit.predict(inputs[chosen], 0, levels), where=self.folds.predicting == fold)
        names = [names[index] for index in chosen]
        written = write(fit, self.fitter, inputs[chosen], levels, [*map(as_operand, names)], self.plan.settings.privacy)
        return Option(kind, names, by, predicted, written)
