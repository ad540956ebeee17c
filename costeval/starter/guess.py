"""Guessing what a table's columns are for, from their names and their first rows."""

import warnings

import numpy as np

from costeval.errors import DataError
from costeval.starter import layout, names
from costeval.starter.arrangement import add_arrangement
from costeval.starter.draft import Draft
from costeval.starter.long_models import add_long_models
from costeval.starter.outcomes import holds_probabilities, worded_outcomes
from costeval.starter.sample import Sample
from costeval.starter.wide_models import add_wide_models


def guess(sample: Sample) -> Draft:
    """Return a first config for a table, all but where the table is."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # flat columns leave much undefined
        for outcome in worded_outcomes(sample):
            draft = _from_figures(outcome.sample)
            if draft.actual == outcome.name and draft.are_probabilities and not _has_another_actual(sample):
                draft.columns[outcome.name] = outcome.value
                return draft
        return _from_figures(sample)


def _has_another_actual(sample: Sample) -> bool:
    """Return whether the figures alone hold an actual, and it is not merely one of the probabilities."""
    try:
        actual = _from_figures(sample).actual
    except DataError:
        return False
    return actual is not None and not holds_probabilities(sample, actual)


def _from_figures(sample: Sample) -> Draft:
    draft = Draft(len(sample.table), is_insurance=bool(names.called(names.INSURANCE, sample.table)))
    counters = layout.counters_in(sample)
    figures = [name for name in sample.of_kind("number") if name not in counters]
    if len(figures) < 2:
        raise DataError(
            f"{sample.label}: has fewer than two columns of figures, so it cannot hold an actual and a prediction.\n"
            "If the predictions are in another file, start from one that has both, and give a model its own `source`."
        )
    draft.time, draft.origin = layout.time_and_origin(sample, counters)
    candidates = layout.key_candidates(sample, counters, draft.time, draft.origin)
    if long := layout.find_long_layout(sample, figures, candidates):
        predictions = add_long_models(draft, sample, long)
    else:
        predictions = add_wide_models(draft, sample, figures)
        if draft.time:  # a store may go by a number
            candidates += layout.codes_among(sample, draft.other_figures)
        draft.key = layout.find_key(sample.table.dropna(subset=predictions, how="all"), candidates, [])
    add_arrangement(draft, sample, predictions)
    return draft
