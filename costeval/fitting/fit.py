"""The parameters of one fitted model, and the predictions that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from costeval.arrays import Array, Integers
from costeval.fitting.levels import Levels


@dataclass(frozen=True)
class Fit:
    """A weighted sum of some models plus a shift, held within limits, for each fold and level.

    A route is such a sum too, in which one model has all the weight. The last fold is the fit to all rows. The last
    level is the overall fit, which serves any level that the fit has not seen.
    """

    coefficients: Array
    """(folds, levels, inputs and then the shift)."""
    low: Array
    high: Array
    """The limits of each fold."""
    labels: list[str | None] = field(default_factory=list)
    level_rows: list[int] = field(default_factory=list)

    def predict(self, inputs: Array | Sequence[Array], folds: Integers | int, levels: Levels | None = None) -> Array:
        """Return each row's prediction by the fit of its fold. `inputs` is (inputs, rows)."""
        cells = folds * (len(self.labels) + 1)
        if levels is not None:
            known = {label: code for code, label in enumerate(self.labels)}
            cells = cells + np.array([known.get(label, len(known)) for label in levels.labels], int)[levels.codes]
        *weights, shift = self.coefficients.reshape(-1, self.coefficients.shape[-1]).T
        predicted = np.zeros(len(inputs[0]))
        for weight, line in zip(weights, inputs, strict=True):
            if weight.any():
                predicted += weight.take(cells) * line
        predicted += shift.take(cells)
        return np.clip(predicted, self.low.take(folds), self.high.take(folds), out=predicted)

    @classmethod
    def stacked(cls, fits: "list[Fit]") -> "Fit":
        """Return one fit that has the folds of all these in turn. They must have the same levels."""
        return cls(
            np.concatenate([fit.coefficients for fit in fits]),
            np.concatenate([fit.low for fit in fits]),
            np.concatenate([fit.high for fit in fits]),
            fits[-1].labels,
            fits[-1].level_rows,
        )
