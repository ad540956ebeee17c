"""A fit to all rows, rounded as far as its cost allows and written as a model's `value`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from costeval.arrays import Array
from costeval.config.privacy import Privacy
from costeval.expressions.syntax import MOST_CHARACTERS, MOST_DEPTH
from costeval.fitting.descent import FEW_ROWS
from costeval.fitting.fit import Fit
from costeval.fitting.fitter import Fitter
from costeval.fitting.levels import Levels

_DIGITS = (3, 4, 5, 7, 10)
_ALL_DIGITS = 15
_COST_OF_ROUNDING = 2e-4
"""The most that rounding may add to a fit's cost, as a share of it."""
_ROUNDING_NOISE = 1e-13
"""A shift below this share of the inputs' size is left over from the arithmetic, and is not written."""
_MOST_BRANCHES = MOST_DEPTH - 10
"""Each `where` nests the rest of a formula one deeper."""


class Terms(NamedTuple):
    """scale × Σ weight × model + shift, where the weights add up to 1."""

    scale: float
    weights: tuple[float, ...]
    shift: float

    @classmethod
    def rounded(cls, coefficients: Sequence[float], digits: int) -> "Terms":
        *amounts, shift = coefficients
        scale = sum(amounts)
        weights = [round(amount / scale, digits - 1) if scale else 0.0 for amount in amounts]
        largest = weights.index(max(weights))
        weights[largest] = round(1 - sum(weights) + weights[largest], digits - 1)
        return cls(float(f"{scale:.{digits}g}"), tuple(weights), float(f"{shift:.{digits}g}"))

    @property
    def coefficients(self) -> list[float]:
        return [*(self.scale * weight for weight in self.weights), self.shift]


class LevelFormula(NamedTuple):
    label: str | None
    rows: int
    formula: str


@dataclass(frozen=True)
class Written:
    terms: Terms
    overall: str
    """These two are the fit for a level that is not listed, or for all rows if there are no levels."""
    levels: list[LevelFormula]
    labels: list[str | None]
    """Every level that was seen, those too small to be listed included."""

    def formula(self, condition: Callable[[Sequence[str]], str | None]) -> str | None:
        """Return one value that holds every level, or None if none can.

        `condition` gives the test that a row has one of some labels, of which "" is the blank, or None if it has none.
        """
        labels: dict[str, list[str]] = {}
        for level in self.levels:
            if level.formula != self.overall and level.label is not None:
                labels.setdefault(level.formula, []).append(level.label)
        of_blanks = next((level.formula for level in self.levels if level.label is None), self.overall)
        if not labels and of_blanks == self.overall:
            return self.overall
        branches = list(labels.items())
        if None in self.labels:  # it comes first, because a blank is neither equal nor unequal to any other level
            branches.insert(0, (of_blanks, [""]))
        if len(branches) > _MOST_BRANCHES:
            return None
        tests = [condition(own) for _, own in branches]
        text = "".join(f"where({test}, {formula}, " for test, (formula, _) in zip(tests, branches, strict=True))
        text += self.overall + ")" * len(branches)
        return text if all(tests) and len(text) <= MOST_CHARACTERS else None


def fewest_rows_shown(privacy: Privacy) -> int:
    """Return the fewest rows that a level or a stretch of time must have to be shown."""
    return privacy.min_rows if privacy.rows else max(privacy.min_rows, FEW_ROWS)


def write(
    fit: Fit, fitter: Fitter, inputs: Array, levels: Levels | None, operands: Sequence[str], privacy: Privacy
) -> Written:
    """Return the last fold of a fit as text, in which the inputs are these operands."""
    terms, low, high = _rounded(fit, fitter, inputs, levels), float(fit.low[-1]), float(fit.high[-1])
    least_input, greatest_input = float(inputs.min()), float(inputs.max())

    def text(own: Terms) -> str:
        # A limit is left out where inputs of the kind that were seen cannot reach it.
        formula = _sum_text(own, operands)
        if own.scale == 0:
            return _number(min(max(own.shift, low), high))
        if low > -math.inf and not (own.scale > 0 and own.shift >= 0 and _stays_above(own, least_input, low)):
            formula = f"max({formula}, {_number(low)})"
        if high < math.inf and (own.scale < 0 or own.scale + own.shift > 1 or greatest_input > high):
            formula = f"min({formula}, {_number(high)})"
        return formula

    listed = zip(fit.labels, fit.level_rows, terms, strict=False)
    shown = [LevelFormula(label, rows, text(own)) for label, rows, own in listed if rows >= fewest_rows_shown(privacy)]
    return Written(terms[-1], text(terms[-1]), shown, fit.labels)


def _stays_above(terms: Terms, least_input: float, low: float) -> bool:
    return least_input >= 0 and terms.scale * least_input + terms.shift >= low


def _rounded(fit: Fit, fitter: Fitter, inputs: Array, levels: Levels | None) -> list[Terms]:
    """Return the terms of each level with the fewest digits that cost next to nothing."""
    objective, exact = fitter.objective, fit.coefficients[-1].tolist()
    noise = _ROUNDING_NOISE * float(np.abs(inputs).mean())
    exact = [[*amounts, shift if abs(shift) > noise else 0.0] for *amounts, shift in exact]

    def cost(coefficients: list[list[float]]) -> float:
        trial = replace(fit, coefficients=np.array([coefficients]), low=fit.low[-1:], high=fit.high[-1:])
        return float(objective.losses(trial.predict(inputs, 0, levels)) @ objective.weight)

    if all(set(own) <= {0.0, 1.0} for own in exact):
        return [Terms.rounded(own, _DIGITS[0]) for own in exact]
    lowest = cost(exact)
    for digits in _DIGITS:
        terms = [Terms.rounded(own, digits) for own in exact]
        if cost([own.coefficients for own in terms]) <= lowest + _COST_OF_ROUNDING * abs(lowest):
            return terms
    return [Terms.rounded(own, _ALL_DIGITS) for own in exact]


def _number(value: float) -> str:
    return f"{value + 0.0:.{_ALL_DIGITS}g}"


def _sum_text(terms: Terms, operands: Sequence[str]) -> str:
    used = [(weight, operand) for weight, operand in zip(terms.weights, operands, strict=True) if weight]
    text = used[0][1] if len(used) == 1 else " + ".join(f"{_number(weight)} * {operand}" for weight, operand in used)
    if terms.scale != 1:
        text = f"{_number(terms.scale)} * {text if len(used) == 1 else f'({text})'}"
    if terms.shift:
        text += f" {'+' if terms.shift > 0 else '-'} {_number(abs(terms.shift))}"
    return text
