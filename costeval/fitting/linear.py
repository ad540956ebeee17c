"""Fitting a scale and a shift to one model, or to a blend of several, overall and by level.

A blend with weights that add up to 1, and then a scale, is any weighted sum without a negative weight. So adjusting and
blending are one search.
"""

from dataclasses import replace

import numpy as np

from costeval.arrays import Array
from costeval.fitting.descent import FEW_ROWS, Descent, Problem
from costeval.measures.cost import Cost

_SCALING_ROUNDS = (1.0, 0.5)
_SHIFTING_ROUNDS = (0.8, 0.4, 0.2)
_LEVEL_ROUNDS = (1.0, 0.6, 0.3)
_POLISHING_ROUNDS = (0.3, 0.1, 0.03, 0.01, 0.003) * 8
"""The smoothing of each round of the descent."""
_MANY_LENGTHS = 2 ** np.arange(-7, 4, 0.75)
_MANY_LENGTHS_UP_TO = 3000
"""With this few rows, the loss has corners that matter, and many lengths of step are cheap to try."""
_FAR_SCALES = np.array([1.25, 0.8, 1.6, 0.6, 2.2, 0.4, 3, 0.25, 5, 0.1, 10, 0])
"""Tried on the plain prediction, because a cost with steps can have a better valley than the nearest."""
_SETTLED = 2e-4
"""A round that lowers the cost by less than this share of it is idle."""
_FLAT = 0.05
"""Predictions that add up to less than this share of the actuals are as good as zero."""
_BEYOND_CHANCE = 5
"""A level whose gain is this many times that of chance is trusted on its own."""
_RUN_AWAY = 4
"""A fit that earns money by missing this many times as far has no lowest point."""
_NOT_WORTH_A_SHIFT = 0.002
"""A shift that lowers the cost by less than this share of it is left out."""


def unfitted(inputs: int) -> Array:
    """Return the coefficients that leave one model as it is, and average several."""
    return np.r_[np.full(inputs, 1 / inputs), 0.0]


def search(problem: Problem) -> tuple[Descent, Descent]:
    """Return the descents to each fold's best coefficients, without a shift and with one. There is one level."""
    inputs = len(problem.terms) - 1
    plain = unfitted(inputs)
    scaled = Descent(_scale_only(problem), np.tile(plain, (len(problem.training), 1, 1)))
    _offer_least_squares(scaled)
    for smoothing in _SCALING_ROUNDS:
        scaled.advance(smoothing)
    _offer_to_all_folds(scaled, np.r_[np.eye(inputs, inputs + 1), np.outer(_FAR_SCALES, plain)])
    shifted = Descent(problem, _off_the_floor(problem, scaled.coefficients))
    _offer_least_squares(shifted)
    for smoothing in _SHIFTING_ROUNDS:
        shifted.advance(smoothing)
    shifted.offer(scaled.coefficients[None], scaled.cost[None])
    return (scaled if problem.can_shift else shifted), shifted


def _scale_only(problem: Problem) -> Problem:
    """Return the problem without its shift. A negative scale is ruled out, since under a floor it only mimics zero."""
    return replace(problem, can_shift=False, not_negative=np.arange(len(problem.terms)) < len(problem.terms) - 1)


def _off_the_floor(problem: Problem, scaled: Array) -> Array:
    """Return where to start looking for a shift.

    Where most actuals are zero, the best scale can be zero too, and from there the floor shows no way up. Such a fold
    starts from a line that predicts zero for its smaller predictions only.
    """
    is_flat = problem.total(np.abs(problem.linear(scaled))) < _FLAT * problem.total(np.abs(problem.objective.actual))
    if not (problem.can_shift and is_flat.any()):
        return scaled
    hinge = np.broadcast_to(unfitted(len(problem.terms) - 1) / 2, scaled.shape).copy()
    hinge[..., -1] = -problem.total(problem.linear(hinge)) / problem.total(np.ones(1))
    return np.where(is_flat[..., None], hinge, scaled)


def for_folds(scaled: Descent, shifted: Descent) -> Array:
    """Return each fold's coefficients, with a shift only where its gain stands out from the noise."""
    problem = shifted.problem
    gains = problem.row_costs(scaled.coefficients) - problem.row_costs(shifted.coefficients)
    least = np.maximum(np.sqrt(problem.variance_of_sum(gains)), _NOT_WORTH_A_SHIFT * np.abs(shifted.cost[:, 0]))
    chosen = np.where((gains.sum(axis=1) > least)[:, None, None], shifted.coefficients, scaled.coefficients)
    return _unless_run_away(problem, chosen)


def for_future_use(problem: Problem, scaled: Array, shifted: Array) -> Array:
    """Return the best coefficients of a problem that has one fold, starting from those that `search` found."""
    best = _polished(problem, shifted)
    plain = Descent(_scale_only(problem), scaled)
    if problem.can_shift:
        plain.advance(_POLISHING_ROUNDS[0])
    is_worth_it = plain.cost - best.cost > _NOT_WORTH_A_SHIFT * np.abs(best.cost) * problem.can_shift
    return _unless_run_away(problem, best.coefficients if is_worth_it.all() else plain.coefficients)


def _unless_run_away(problem: Problem, found: Array, start: Array | None = None) -> Array:
    """Return the coefficients, but those of the start where negative rates pay more the further a prediction misses."""
    measure = problem.objective.measure
    if not (isinstance(measure, Cost) and measure.allow_negative):
        return found
    start = np.broadcast_to(unfitted(len(problem.terms) - 1), found.shape) if start is None else start
    before, after = (problem.total(np.abs(problem.objective.actual - problem.linear(own))) for own in (start, found))
    return np.where(((after > _RUN_AWAY * before) & (problem.cost(found) < 0))[..., None], start, found)


def _offer_least_squares(descent: Descent) -> None:
    problem, zero = descent.problem, np.zeros_like(descent.coefficients)
    candidates = problem.newton_step(zero, -problem.objective.actual, np.ones(problem.terms.shape[1]))[None]
    descent.offer(candidates, problem.cost(candidates))


def _offer_to_all_folds(descent: Descent, candidates: Array) -> None:
    """Price each candidate once, sum its losses for every fold, and offer each fold its cheapest."""
    problem = descent.problem
    losses = problem.objective.losses(np.clip(candidates @ problem.terms, problem.domain.low, problem.domain.high))
    is_undefined = ~np.isfinite(losses)
    costs = np.where(is_undefined, 0.0, losses) @ problem.weight.T
    if is_undefined.any():
        costs[is_undefined @ problem.training.T] = np.inf
    # Each fold has limits of its own, so its choice is priced again within them.
    chosen = candidates[costs.argmin(axis=0)][None, :, None]
    descent.offer(chosen, problem.cost(chosen))


def _polished(problem: Problem, coefficients: Array) -> Descent:
    """Go on until the cost has stopped falling."""
    descent, idle_rounds = Descent(problem, coefficients), 0
    is_small = problem.terms.shape[1] <= _MANY_LENGTHS_UP_TO
    for smoothing in _POLISHING_ROUNDS:
        before = descent.cost.sum()
        descent.advance(smoothing, _MANY_LENGTHS if is_small else None)
        idle_rounds = 0 if before - descent.cost.sum() > _SETTLED * abs(before) else idle_rounds + 1
        if idle_rounds == (4 if is_small else 2):
            break
    return descent


def search_levels(problem: Problem, overall: Array) -> Array:
    """Return each level's coefficients: its own best, drawn toward the `overall` ones as far as they may be noise.

    A level's own fit always gains something on the rows that it was fitted to. Chance alone gains about half an
    effective row's loss for each coefficient, and what the levels gain beyond that is taken to be real. A level keeps
    the share of its own fit that the real gain has in the two together, as in James and Stein's estimator.
    """
    start = np.repeat(overall[:, None], len(problem.level_sizes), axis=1)
    costs = problem.row_costs(start)
    before, sizes = problem.by_level(costs), np.abs(costs)
    descent = Descent(problem, start, before)
    for smoothing in _LEVEL_ROUNDS:
        descent.advance(smoothing)
    own = _unless_run_away(problem, descent.coefficients, start)
    loss, counts = problem.by_level(sizes), problem.row_counts
    is_telling = (counts >= FEW_ROWS) & (loss > 0)
    free_terms = len(problem.terms) if problem.can_shift else len(problem.terms) - 1
    chance = np.where(loss > 0, free_terms / 2 * problem.by_level(sizes**2) / loss, 0.0)
    gains = costs - problem.row_costs(own)
    chance *= np.fmax(problem.variance_of_sum(gains) / (gains**2).sum(axis=1), 1)[:, None]  # rows may move together
    excess = np.where(is_telling, problem.by_level(gains) - chance, 0.0)
    real = loss * np.maximum(excess.sum(axis=1, keepdims=True), 0) / (loss * is_telling).sum(axis=1, keepdims=True)
    real = np.fmax(real, excess - _BEYOND_CHANCE * chance)  # one level may stand out among many that do not
    kept = np.nan_to_num(np.maximum(real, 0) / (real + chance)) * counts**2 / (counts**2 + FEW_ROWS**2)
    return start + kept[..., None] * (own - start)
