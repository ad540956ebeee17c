"""The models of a table that has a column for each."""

from costeval.analysis.doubts.signs import LogScale
from costeval.errors import listing
from costeval.expressions.syntax import as_operand
from costeval.figures import exact
from costeval.starter import names
from costeval.starter.bounds import Bounds, find_bounds
from costeval.starter.draft import Draft, Setting
from costeval.starter.question import add_actual, add_metrics, add_quantile_metrics
from costeval.starter.readings import Figures
from costeval.starter.sample import Sample


def add_wide_models(draft: Draft, sample: Sample, columns: list[str]) -> list[str]:
    """Fill in the actual, the models and the metrics, and return the columns of predictions."""
    bounds = find_bounds(sample)
    table = sample.table[[name for name in columns if name not in bounds.columns]]
    # A model that has nothing but quantiles takes part through its middle one.
    middles = {list(own.values())[len(own) // 2]: stem for stem, own in bounds.quantiles.items() if stem not in table}
    table = table.assign(**{f"predicted {name}": sample.table[name] for name in middles})
    figures = Figures(table)
    reading = add_actual(draft, figures)
    others = [name for name in table if name not in (reading.actual, reading.per, draft.weight, draft.exposure)]
    named = names.called(names.PREDICTED, others)
    too_sparse = [name for name in named if name not in figures.names]
    found = [*reading.models, *too_sparse] if reading.models else named or others
    found = [name for name in found if name not in draft.possible_actuals]  # or the actual could win as a model
    points = [name for name in table if name in found and name in columns]
    draft.other_figures = [name for name in others if name in columns and name not in [*found, *draft.possible_actuals]]
    stems = [stem for name, stem in middles.items() if f"predicted {name}" in found]
    add_metrics(draft, figures, reading)
    quantiles = _add_entries(draft, {name: reading.models.get(name) for name in points}, stems, bounds)
    flat = [name for name in points if sample.table[name].nunique() == 1]
    if len(draft.models) > 1:
        draft.baseline = next(iter([*names.called(names.BASELINE, points), *flat]), None)
    return [*points, *quantiles, *(name for name in draft.possible_actuals if name in columns)]


def _add_entries(draft: Draft, points: dict[str, LogScale | None], stems: list[str], bounds: Bounds) -> list[str]:
    """Fill in an entry of `models` for each model, and return the columns of quantiles that they use."""
    quantiles = {name: bounds.quantiles.get(name, {}) for name in [*points, *stems]}
    if stems == [""] and len(points) == 1:  # the only model's own bounds
        quantiles = dict.fromkeys(points, bounds.quantiles[""])
    for name, own in quantiles.items():
        entry: dict[str, Setting] = {"column": name} if name in points else {"name": name or "Quantiles"}
        if (scale := points.get(name)) == "log10":
            entry = {"name": f"{name} unlogged", "value": f"10 ** {as_operand(name)}"}
        elif scale:
            entry["holds"] = scale
        if own and scale != "log10":
            entry["quantiles"] = {exact(level): column for level, column in own.items()}
            if name not in points and 0.5 not in own:
                entry["point"] = exact(min(own, key=lambda level: abs(level - 0.5)))
        draft.models.append(name if list(entry) == ["column"] else entry)
    levels = [set(own) for own in quantiles.values()]
    if levels and levels[0] and all(own == levels[0] for own in levels):
        has_points = all(name in points or 0.5 in own for name, own in quantiles.items())
        add_quantile_metrics(draft, levels[0], has_points, comes_first=not points)
    if any(points.values()):
        draft.model_notes.append("A column that looks like logarithms is turned back before it is scored.")
    if bounds.is_prophet:
        draft.model_notes.append("The levels are those of Prophet's default, interval_width=0.8.")
    if bounds.of_unknown_level:
        draft.model_notes.append(
            f"{listing(bounds.of_unknown_level, 4)} look like bounds. To score them, give their model its levels, as "
            "in `quantiles: {0.1: LOW, 0.9: HIGH}`."
        )
    return [column for own in quantiles.values() for column in own.values()]
