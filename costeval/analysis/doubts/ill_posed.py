"""The doubts under which the config asks the wrong question, so that the ranking answers nothing."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from costeval.analysis.config_text import in_yaml, on_log_scale
from costeval.analysis.doubts import signs
from costeval.analysis.doubts.signs import Strength
from costeval.analysis.lookup import entry_of, info_of
from costeval.analysis.results import Results
from costeval.analysis.tallied import Tallied
from costeval.errors import listing
from costeval.expressions.syntax import ExpressionError, Node, as_operand, parse
from costeval.measures.costs import Fixed, Threshold
from costeval.measures.measure import Measure
from costeval.measures.tiered import Tiered
from costeval.scoring.accumulators.evidence import Growth, Logarithms, Ranges
from costeval.scoring.accumulators.weights import WeightSums

_NAMED = 3
_RATE_KEYS = ("under", "over", "rate", "charge", "loss")
_ABSOLUTE_ERRORS = ("mae", "wape", "mase")
_LOGARITHMS = {"log": "natural logarithms", "log1p": "logarithms of actual + 1", "log10": "logarithms to base 10"}


def counts_against_rates(tallied: Tallied, results: Results) -> str | None:
    growth, data = tallied.sums.get(Growth), tallied.settings.data
    if growth is None or data.actual is None:
        return None
    strengths = dict(zip(results["models"], signs.rates_against_amounts(growth, tallied.sums[Ranges]), strict=True))
    weight = data.weight if tallied.plan.weight.op != "bound column" else as_operand(tallied.plan.weight.value.name)
    operand = weight if tallied.plan.weight.op == "bound column" else f"({weight})"
    seen = f"The actuals grow with the weight, {data.weight}, so they look like counts or amounts"
    is_widespread = sum(strength >= Strength.PERHAPS for strength in strengths.values()) > len(strengths) / 2
    if is_widespread and max(strengths.values()) >= Strength.GROWTH:
        rate = in_yaml(f"{as_operand(data.actual)} / {operand}")
        return (
            f"{seen}, while the predictions look like rates per unit of it. That favours a model that is too "
            f"{'low' if growth.weight_squares < growth.weight else 'high'}. Score the rate instead: give the source "
            f"`columns: {{actual_rate: {rate}}}`, and write `actual: actual_rate`."
        )
    # Among models of amounts, a flat benchmark does not grow with the weight either, but it is of the right size.
    if rates := [model for model, strength in strengths.items() if strength == Strength.GROWTH_AND_LEVEL]:
        amount = in_yaml(f"{as_operand(rates[0])} * {operand}")
        return (
            f"{seen}, while the predictions of {listing(rates, _NAMED)} look like rates per unit of it. Put all the "
            f"models on one footing, as with `{{name: {in_yaml(f'{rates[0]} amount')}, value: {amount}}}`."
        )
    return None


def log_scale(tallied: Tallied, results: Results) -> str | None:
    if (logarithms := tallied.sums.get(Logarithms)) is None:
        return None
    found = [
        (model, entry, scale)
        for model, scale in zip(results["models"], signs.log_scales(logarithms), strict=True)
        if scale and (entry := entry_of(tallied.settings, model)).column and entry.holds == "prediction"
    ]
    if not found:
        return None
    _, entry, scale = found[0]
    models = listing([model for model, _, _ in found], _NAMED)
    return (
        f"The predictions of {models} look like {_LOGARITHMS[scale]}, but are scored as they stand. "
        f"Say what the column holds: `{on_log_scale(entry.column or '', scale)}`."
    )


def probabilities(tallied: Tallied, results: Results) -> str | None:
    ranges, weights = tallied.sums.get(Ranges), tallied.sums[WeightSums]
    if ranges is None or not signs.probabilities(ranges).any() or weights.of_zero_actuals == weights.total:
        return None
    measure, label = tallied.settings.measures[results["rank_by"]], info_of(results)["label"]
    seen = "The actuals are 0 or 1 and the predictions lie between, like probabilities"
    if _charges_every_miss_alike(measure):
        return (
            f"{seen}, but the cost {label} charges every miss alike, so only a prediction of exactly 0 or 1 is ever "
            "free. To price acting on the probabilities, write `type: decision` in the cost."
        )
    if measure.quantile == 0.5 or (
        results["rank_by"] in _ABSOLUTE_ERRORS and results["rank_by"] not in tallied.settings.costs
    ):
        return (
            f"{seen}, but ranking by {label} rewards saying 0 or 1 over giving the true chance. Rank by a proper score "
            "with `metrics: [log_loss]` or `metrics: [mse]`, or price acting on them by a cost of `type: decision`."
        )
    return None


def _charges_every_miss_alike(measure: Measure) -> bool:
    if isinstance(measure, Tiered):
        return all(tier.above.number == tier.rate.number == 0 for tier in (*measure.under, *measure.over))
    return isinstance(measure, Fixed | Threshold) and measure.edges.under.number == measure.edges.over.number == 0


def weight_twice(tallied: Tallied, results: Results) -> str | None:
    plan, name = tallied.plan, results["rank_by"]
    rates = [
        plan.terms[term.value]
        for term in plan.settings.measures[name].terms()
        if term.keys[-1] in _RATE_KEYS and not term.is_edge
    ]
    new_columns = {name: value for own in plan.settings.sources().values() for name, value in own.columns.items()}
    in_weight = _net_factors(plan.weight, new_columns)
    shared = sorted({column for rate in rates for column, _ in _net_factors(rate, new_columns) & in_weight})
    if not shared:
        return None
    return (
        f"The weight and the rates of the cost {name} both use {listing(shared)}, so it counts twice in each row's "
        "cost. Take it out of the rates, or write `weight: 1`."
    )


def _net_factors(node: Node, new_columns: Mapping[str, str]) -> set[tuple[str, bool]]:
    """Return a value's factors, with those of any new columns among them, but for the ones that cancel."""
    found, waiting = set(), list(_factors(node))
    while waiting:
        column, divides = factor = waiting.pop()
        if factor not in found and column in new_columns:
            with suppress(ExpressionError):  # the value is then just a column's name
                waiting += _multiplied(parse(str(new_columns[column])), divides)
        found.add(factor)
    return {(column, divides) for column, divides in found if (column, not divides) not in found}


def _multiplied(node: Node, divides: bool) -> Iterator[tuple[str, bool]]:
    """Yield the columns that a new column is a product of. The dates in `end - start`, say, are no factors of it."""
    if node.op in ("name", "column"):
        yield node.value, divides
    elif node.op == "arithmetic" and set(node.value) <= {"*", "/"}:
        for operand, sign in zip(node.args, ("*", *node.value), strict=True):
            yield from _multiplied(operand, divides != (sign == "/"))


def _factors(node: Node, divides: bool = False) -> Iterator[tuple[str, bool]]:
    """Yield each column that sizes a value, and whether it divides. A rate divided by the weight cancels it."""
    if node.op == "bound column":
        yield node.value.name, divides
    elif node.op == "arithmetic":
        for operand, sign in zip(node.args, ("*", *node.value), strict=True):
            yield from _factors(operand, divides != (sign == "/"))
    elif node.op != "compare":
        for argument in node.args:
            yield from _factors(argument, divides)
