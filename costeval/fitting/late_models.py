"""Fitting the config's fitted models, and filling in their predictions and those of the values that use them.

A model that starts from a fitted one sees, within each fold, that model's fit to the same training rows. So a chain is
as far out of sample as its first link.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from costeval.arrays import Integers, Mask
from costeval.data import tolerance_of
from costeval.data.model import columns
from costeval.data.model.derived import FittedModel, LateModel, ValueOfFits
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.expressions.evaluation import evaluate
from costeval.expressions.syntax import MOST_CHARACTERS, Node, as_operand
from costeval.fitting.fit import Fit
from costeval.fitting.fits import FittedModels
from costeval.fitting.fitter import Fitter
from costeval.fitting.folds import SampleFolds
from costeval.fitting.formulas import write
from costeval.fitting.level_conditions import is_one_of
from costeval.fitting.levels import Levels
from costeval.measures.bounds import Bound
from costeval.measures.measure import prediction_range

_NAME_OR_TEXT = re.compile(r"""`(?P<quoted>[^`]+)`|"[^"]*"|'[^']*'|(?<![\w.])(?P<bare>[^\W\d]\w*)(?!\w|\s*\()""")


def fit_late_models(plan: Plan, sample: Part) -> FittedModels | None:
    """Return the fits to this sample, or None if it has no rows that keep the rules. The tally reports the others."""
    is_sound = _sound_rows(plan, sample, prediction_range(plan.settings.measures.values()))
    is_sound &= np.isfinite(sample.actual + sample.weight)
    if not is_sound.any():
        return None
    if not is_sound.all():
        sample = Part.from_flat(sample.flat(np.flatnonzero(is_sound)))
    folds = SampleFolds.of(plan, sample)
    fitted, fitter = FittedModels(folds.folds, len(sample)), Fitter.of(plan, sample, folds)
    for position, model in enumerate(plan.late_models):
        if isinstance(model, FittedModel):
            _fit(plan, sample, fitter, fitted, model, plan.late_models[:position])
    return fitted


def _fit(
    plan: Plan, sample: Part, fitter: Fitter, fitted: FittedModels, model: FittedModel, earlier: tuple[LateModel, ...]
) -> None:
    levels = Levels.of(sample.table, model.by) if model.by else None
    inputs = sample.predicted[list(model.inputs)]
    if any(other.line in model.inputs for other in earlier):
        fits = []
        for fold in range(len(fitter.training)):
            lines = sample.predicted.copy()
            _work_out(plan, fitted, earlier, replace(sample, predicted=lines), fold)
            inputs, own = lines[list(model.inputs)], fitter.one_fold(fold)
            is_sound = fitter.domain.holds(inputs).all(axis=0)
            inputs[:, ~is_sound] = _inside(fitter.domain)
            fits.append(replace(own, training=own.training & is_sound).fit(model.kind, inputs, levels))
        fit = Fit.stacked(fits)
    else:
        fit = fitter.fit(model.kind, inputs, levels)
    operands = [_operand(plan, fitted, line) for line in model.inputs]
    fitted.parameters[model.line] = fit
    fitted.written[model.line] = write(fit, fitter, inputs, levels, operands, plan.settings.privacy)


def _operand(plan: Plan, fitted: FittedModels, line: int) -> str:
    """Return a model as a formula has it. A late model's name would mean its folds, so its own formula stands in."""
    name = plan.models[line].name
    late = next((model for model in plan.late_models if model.line == line), None)
    if late is None:
        return as_operand(name)
    settings = next(model for model in plan.settings.models if model.label == name)
    if isinstance(late, FittedModel):
        column = late.by.name if late.by and late.by.kind != "segment" else None
        text = fitted.written[line].formula(lambda labels: column and is_one_of(column, plan.model_names, labels))
    else:
        used = {leaf.name for leaf in columns.used_by(late.node) if leaf.kind == "prediction"}

        def written_out(token: re.Match[str]) -> str:
            word = token["quoted"] or token["bare"]
            return _operand(plan, fitted, plan.model_names.index(word)) if word in used else token[0]

        value = str(settings.value)
        text = _NAME_OR_TEXT.sub(written_out, as_operand(value) if value in used else value)
    return f"({text})" if text and len(text) < MOST_CHARACTERS // 2 else as_operand(name)


def fill_in(plan: Plan, fitted: FittedModels | None, part: Part) -> Iterator[Part]:
    """Yield the part with the late models' predictions, each by the fit of its row's fold."""
    if not len(part):
        yield part
        return
    part = replace(part, predicted=np.require(part.predicted, requirements="W"))
    lines, domain = [model.line for model in plan.late_models], prediction_range(plan.settings.measures.values())
    with np.errstate(all="ignore"):
        if fitted:
            _work_out(plan, fitted, plan.late_models, part, fitted.folds.predicting(plan, part))
        if fitted is None or not all(domain.holds(np.array([line.min(), line.max()])).all() for line in part.predicted):
            _leave_blame_where_it_belongs(plan, part, domain)
        if part.gap is not None:
            part.gap = part.gap.copy()
            part.gap[lines] = part.actual - part.predicted[lines]
        if part.tolerance is not None:
            part.tolerance = part.tolerance.copy()
            inherited = np.delete(part.tolerance, lines, axis=0).max(axis=0)
            for line in lines:
                own = tolerance_of(plan, plan.models[line], part.predicted[line], part.predicted[line], part.actual)
                part.tolerance[line] = np.maximum(own, inherited)
    yield part


def _work_out(
    plan: Plan, fitted: FittedModels, models: tuple[LateModel, ...], part: Part, folds: Integers | int
) -> None:
    def leaf(node: Node) -> object:
        if node.value.kind == "prediction":
            return part.predicted[plan.model_names.index(node.value.name)]
        return columns.values(part.table, node.value)

    for model in models:
        if isinstance(model, ValueOfFits):
            part.predicted[model.line] = evaluate(model.node, leaf)
        else:
            levels = Levels.of(part.table, model.by) if model.by else None
            inputs = [part.predicted[line] for line in model.inputs]
            part.predicted[model.line] = fitted.parameters[model.line].predict(inputs, folds, levels)


def _sound_rows(plan: Plan, part: Part, domain: Bound) -> Mask:
    """Mark the rows in which every model that waits for no fit can be scored."""
    late = {model.line for model in plan.late_models}
    return np.logical_and.reduce([domain.holds(own) for line, own in enumerate(part.predicted) if line not in late])


def _leave_blame_where_it_belongs(plan: Plan, part: Part, domain: Bound) -> None:
    """Where a model cannot be scored, give those that come after it a harmless prediction.

    The run is about to stop, and its message then names the first model that is at fault.
    """
    is_broken = ~_sound_rows(plan, part, domain) | ~np.isfinite(part.actual + part.weight)
    for model in plan.late_models:
        part.predicted[model.line, is_broken] = _inside(domain)
        is_broken |= ~domain.holds(part.predicted[model.line])


def _inside(domain: Bound) -> float:
    return (domain.low + domain.high) / 2 if np.isfinite(domain.low + domain.high) else max(domain.low + 1, 1)
