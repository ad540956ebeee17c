"""`costeval.cost`: one cost rule as a function of arrays, and as a scorer for scikit-learn."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from costeval.arrays import Array
from costeval.config.load import load
from costeval.data.planning.config_values import bind_number
from costeval.errors import DataError
from costeval.expressions.evaluation import ROUNDING
from costeval.expressions.syntax import Node
from costeval.figures import count, exact
from costeval.measures.bounds import FINITE, NOT_NEGATIVE
from costeval.measures.decision import Decision
from costeval.measures.measure import Constraint
from costeval.measures.rows import Rows
from costeval.pipeline.frame_columns import FrameColumns, as_numbers, precision_of

_NAME = "rule"


def cost(rule: Mapping[str, object]) -> "CostFunction":
    """Return a cost rule as a function. `rule` is written as an entry of a config's `costs` is.

    Raises `ConfigError` if the rule is not valid.
    """
    return CostFunction(rule)


class CostFunction:
    """A cost rule that prices arrays, with the formulas and the checks that a run uses."""

    def __init__(self, rule: Mapping[str, object]) -> None:
        self._given = rule
        self._config = load({"data": {"actual": "actual"}, "models": "model", "costs": {_NAME: rule}}, with_frame=True)
        self._rule = self._config.settings.costs[_NAME]
        self._bound: dict[tuple[str, ...], dict[str, Node]] = {}

    def __reduce__(self) -> tuple[type, tuple[Mapping[str, object]]]:
        return CostFunction, (self._given,)

    def __repr__(self) -> str:
        return f"costeval.cost({self._given!r})"

    def loss(self, *, actual: ArrayLike, predicted: ArrayLike, data: object = None) -> Array:
        """Return each row's loss, before any weighting.

        `data` is a frame, or a dict of arrays, with the columns that the rule names. Rows are matched by position.
        Raises `DataError` if a value is missing or out of its range.
        """
        actuals, predictions = as_numbers(actual, "`actual`"), as_numbers(predicted, "`predicted`")
        if len(actuals) != len(predictions):
            raise DataError(f"`actual` has {count(len(actuals), 'row')}, and `predicted` has {len(predictions):,}.")
        columns = FrameColumns(data, len(actuals))
        rows = Rows(actuals, predictions[None], self._terms(columns), columns.values)
        with np.errstate(all="ignore"):
            if self._rule.has_edges:
                rows.known_tolerance = self._tolerance(rows, precision_of(actual), precision_of(predicted))
            for constraint in self._constraints(rows):
                _check(constraint, len(actuals))
            losses = np.array(np.broadcast_to(self._rule.losses(rows), rows.predicted.shape)[0])
            _check(Constraint("the loss", losses, FINITE), len(actuals))
        return losses

    def scorer(self) -> "Scorer":
        """Return a scorer for scikit-learn's `scoring`. It gives minus the mean loss, since there higher is better."""
        return Scorer(self, uses_probabilities=isinstance(self._rule, Decision))

    def _terms(self, columns: FrameColumns) -> dict[str, Node]:
        """Return the rule's values, bound to the columns. That is done once for each set of columns."""
        names = tuple(columns.names)
        if names not in self._bound:
            bind = partial(bind_number, columns=columns, config=self._config)
            self._bound[names] = {
                term.value: bind(term.value, term.bound, keys=("costs", _NAME, *term.keys))
                for term in self._rule.terms()
            }
        return self._bound[names]

    @staticmethod
    def _tolerance(rows: Rows, of_actual: float, of_predicted: float) -> Array:
        return max(of_actual, ROUNDING) * np.abs(rows.actual) + max(of_predicted, ROUNDING) * np.abs(rows.predicted)

    def _constraints(self, rows: Rows) -> Iterator[Constraint]:
        yield Constraint("actual", rows.actual, FINITE)
        yield Constraint("predicted", rows.predicted, FINITE)
        for term in self._rule.terms():
            if rows.terms[term.value].op != "number":
                yield Constraint(f"`{term.value}`", rows.value(term.value), term.bound)
        yield from self._rule.constraints(rows)


def _check(constraint: Constraint, length: int) -> None:
    holds = constraint.bound.holds(constraint.tested)
    if holds.all():
        return
    broken = np.flatnonzero(~np.broadcast_to(holds, (1, length)))
    shown = constraint.tested if constraint.shown is None else constraint.shown
    first = float(np.broadcast_to(shown, (1, length))[0, broken[0]])
    words = (constraint.bound if np.isfinite(first) else FINITE).words
    raise DataError(
        f"{constraint.subject} {words} ({len(broken):,} of {count(length, 'row')}). "
        f"The first is {exact(first)}, at position {broken[0]}."
    )


class _Regressor(Protocol):
    def predict(self, features: object, /) -> ArrayLike: ...


class _Classifier(Protocol):
    def predict_proba(self, features: object, /) -> Array: ...


@dataclass(frozen=True)
class Scorer:
    """Minus the weighted mean loss of an estimator. The columns that the rule names are taken from the features."""

    function: CostFunction
    uses_probabilities: bool

    def __call__(
        self, estimator: object, features: object, actual: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        if self.uses_probabilities and hasattr(estimator, "predict_proba"):
            predicted: ArrayLike = cast(_Classifier, estimator).predict_proba(features)[:, -1]
        else:
            predicted = cast(_Regressor, estimator).predict(features)
        losses = self.function.loss(actual=actual, predicted=predicted, data=features)
        if sample_weight is None:
            return -float(losses.mean())
        weight = as_numbers(sample_weight, "`sample_weight`")
        _check(Constraint("the weight", weight, NOT_NEGATIVE), len(weight))
        return -float(np.average(losses, weights=weight))
