"""Outcomes that are written as words, such as yes and no, beside predicted probabilities."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from costeval.expressions.syntax import as_operand
from costeval.starter import names
from costeval.starter.sample import Sample

_ANSWERS = {"true": "false", "yes": "no", "y": "n", "t": "f"}


class Outcome(NamedTuple):
    """A new column of 0 or 1, and the sample that has it in place of the words."""

    name: str
    value: str
    sample: Sample


def holds_probabilities(sample: Sample, name: str) -> bool:
    """Return whether a column holds fractions from 0 to 1, and is not named like an actual."""
    if sample.kinds.get(name) != "number" or sample.is_whole(name):
        return False
    is_actual = names.called("|".join([names.ACTUAL, names.OFTEN_THE_ACTUAL[0]]), [name])
    return bool(sample.table[name].dropna().between(0, 1).all() and (names.called_predictions([name]) or not is_actual))


def worded_outcomes(sample: Sample) -> Iterator[Outcome]:
    """Yield each column of yes and no that some probabilities predict, the best predicted first."""
    chances = sample.table[[name for name in sample.table if holds_probabilities(sample, name)]]
    if chances.empty:
        return
    found = []
    for column in sample.of_kind("text"):
        words = {word.lower(): word for word in sample.table[column].dropna().unique()}
        yes = next((words[yes] for yes, no in _ANSWERS.items() if words.keys() == {yes, no}), None)
        name = f"{column}_event"
        if yes is None or sample.table[column].nunique() > 2 or name in sample.table:
            continue
        events = (sample.table[column] == yes).astype(float).where(sample.table[column].notna())
        correlation = chances.corrwith(events).max()
        is_named = bool(names.called("|".join([names.ACTUAL, *names.OFTEN_THE_ACTUAL]), [column]))
        if correlation > (0 if is_named else 3 / np.sqrt(events.count())):
            table = sample.table.drop(columns=column).assign(**{name: events})
            numeric = Sample(sample.label, table, sample.kinds | {name: "number"})
            value = f'where({as_operand(column)} == "{yes}", 1, 0)'
            found.append((is_named, correlation, Outcome(name, value, numeric)))
    yield from (outcome for *_, outcome in sorted(found, key=lambda entry: entry[:2], reverse=True))
