"""What to train a model for, under a cost that weighs the two sides of a miss differently."""

import re
from typing import NamedTuple

from costeval.measures.cost import operand
from costeval.measures.scales import SCALES
from costeval.measures.values import Value


class Statistic(NamedTuple):
    """What a loss rewards, and how to fit it."""

    name: str
    method: str


QUANTILE = Statistic("quantile", "the pinball loss")
EXPECTILE = Statistic("expectile", "least squares, weighting the two sides by their rates")


def asymmetric(statistic: Statistic, under: Value, over: Value, per: Value, scale: str | None) -> str | None:
    """Return the advice for these rates, or None if they do not make the statistic the best prediction."""
    numbers = [rate.number for rate in (under, over) if rate.number is not None]
    if any(number <= 0 for number in numbers) or any(map(depends_on_the_outcome, (under, over, per))):
        return None
    fit = f"fit {SCALES[scale].written('actual')} with" if scale else "fit with"
    if len(numbers) == 2 or under == over:
        level = numbers[0] / sum(numbers) if numbers else 0.5
        advice = f"Predict the {level:.3g} {statistic.name}, under / (under + over): {fit} {statistic.method}."
        if numbers and per.number is not None:
            return advice
        return f"{advice} Weight each row by what a unit missed costs there, which must be known in advance."
    return (
        f"Predict each row's own {statistic.name}, {operand(under)} / ({operand(under)} + {operand(over)}): "
        f"{fit} {statistic.method}, at each row's own rates. If the rates are not known when the prediction is "
        "made, train with the rates that came true, and give the model only what was known."
    )


def depends_on_the_outcome(value: Value) -> bool:
    """Return whether a value is worked out from the row's own actual or prediction."""
    unquoted = re.sub(r"`[^`]*`|\"[^\"]*\"|'[^']*'", "", value)
    is_column = value in ("shortfall", "excess")  # standing alone, these name a column
    return not is_column and bool(re.search(r"\b(actual|predicted|shortfall|excess)\b", unquoted))
