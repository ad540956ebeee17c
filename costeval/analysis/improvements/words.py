"""Fits in words: what to change, the config that tracks it, and how it was tested."""

from decimal import ROUND_CEILING, Context

import numpy as np

from costeval.analysis.config_text import in_yaml
from costeval.analysis.lookup import common_cutoff
from costeval.arrays import Array
from costeval.data.model.plan import Plan
from costeval.errors import listing
from costeval.expressions.calendar import DAY
from costeval.figures import brief, count, percent
from costeval.fitting.folds import basis_of
from costeval.fitting.formulas import Terms
from costeval.fitting.options import Option

_NAMED = 3
_DAYS_IN = {
    "hours": (0.04, 0.042),
    "days": (0.95, 1.05),
    "weeks": (6.9, 7.1),
    "months": (28, 31),
    "quarters": (89, 92),
    "years": (365, 366),
}


def change_words(plan: Plan, option: Option) -> str:
    """Return the change as the subject of a sentence."""
    terms = option.written.terms
    if option.kind == "route":
        return f"Using the model that is cheapest for each {option.by}"
    if option.by:
        alike = all(level.formula == option.written.overall for level in option.written.levels)
        each = f"for each {option.by} (the same change suits them all)" if alike else f"for each {option.by}"
        return f"Adjusting {option.models[0]}'s predictions {each}"
    if terms.scale == 0:
        return f"Predicting {option.written.overall} throughout"
    weights = sorted(zip(terms.weights, option.models, strict=True), key=lambda pair: -pair[0])
    used = [(weight, name) for weight, name in weights if weight]
    if len(used) == 1:
        return _one_model_words(plan, option, used[0][1])
    if len(used) <= _NAMED:
        blend = f"Blending {listing(f'{name} ({percent(weight)})' for weight, name in used)}"
    else:
        blend = f"Blending {len(used)} models (led by {used[0][1]} with {percent(used[0][0])})"
    adjustment = _adjustment(terms, "the result")
    return f"{blend} and then {adjustment}" if adjustment else blend


def _one_model_words(plan: Plan, option: Option, model: str) -> str:
    terms, cutoff = option.written.terms, common_cutoff(plan.settings, plan.settings.ranked_by)
    if cutoff is not None and (moved := _moved_cutoff(terms, cutoff)):
        return f"Using {model} with a cut-off of {brief(moved)} in place of {brief(cutoff)}"
    if option.kind == "blend":
        adjustment = _adjustment(terms, "its predictions")
        return f"Using {model} alone and {adjustment}" if adjustment else f"Using {model} alone"
    adjustment = _adjustment(terms, f"{model}'s predictions") or f"refitting the scale of {model}"
    return adjustment[0].upper() + adjustment[1:]


def _moved_cutoff(terms: Terms, cutoff: float) -> float | None:
    """Return the other cut-off at which a model as it is flags the rows that the adjusted one does, if there is one."""
    if terms.scale <= 0 or (terms.scale, terms.shift) == (1, 0):
        return None
    # Rounding down could take in a whole grade of rows whose prediction lies just below.
    exact = f"{(cutoff - terms.shift) / terms.scale:.12g}"
    moved = float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(exact))
    return moved if 0 < moved < 1 else None


def _adjustment(terms: Terms, what: str) -> str:
    if terms.shift and terms.scale == 1:
        return f"{'raising' if terms.shift > 0 else 'lowering'} {what} by {brief(abs(terms.shift))}"
    if terms.shift:
        shift = f"{'adding' if terms.shift > 0 else 'subtracting'} {brief(abs(terms.shift))}"
        return f"multiplying {what} by {brief(terms.scale, 4)} and {shift}"
    if terms.scale == 1:
        return ""
    if 0 < terms.scale < 2:
        return f"{'raising' if terms.scale > 1 else 'lowering'} {what} by {percent(abs(terms.scale - 1))}"
    return f"multiplying {what} by {brief(terms.scale)}"


def config_line(plan: Plan, option: Option) -> str:
    """Return the entry of `models` that fits the same thing in every run."""
    name = {"adjust": f"{option.models[0]} adjusted", "blend": "Blend", "route": "Route"}[option.kind]
    name += f" by {option.by}" if option.by else ""
    while name in plan.model_names:
        name += " again"
    models = ", ".join(map(in_yaml, option.models))
    entries = [f"name: {in_yaml(name)}", f"{option.kind}: {models if option.kind == 'adjust' else f'[{models}]'}"]
    if option.by:
        entries.append(f"by: {in_yaml(option.by)}")
    return f"{{{', '.join(entries)}}}"


def units_in_folds(plan: Plan) -> str:
    basis = basis_of(plan) or "rows"
    return "groups" if basis == "rows" and plan.sum_by else basis


def period_word(moments: Array) -> str:
    """Return what these distinct, rising moments are called, by the shortest step between them."""
    days = np.diff(moments).min(initial=np.inf) / DAY
    return next((word for word, (least, most) in _DAYS_IN.items() if least <= days <= most), "periods")


def how_tested(plan: Plan, folds: int, first_block: str, rows: int, all_rows: int) -> str:
    """Return the sentences that say how predictions were kept out of sample."""
    if plan.time:
        text = (
            f"The periods were cut into {count(folds, 'block')}, and each block was predicted by a fit to the blocks "
            "before it"
        )
        text += ", as far as they were complete at the forecast's origin." if plan.series.origin else "."
        text += f" With nothing earlier to learn from, {first_block}."
    else:
        text = (
            f"The {units_in_folds(plan)} were dealt into {count(folds, 'fold')}, and each fold was predicted by a fit "
            "to the others."
        )
    if rows < all_rows:
        text += f" This used a fixed sample: {rows:,} of the {all_rows:,} {'groups' if plan.sum_by else 'rows'}."
    return text
