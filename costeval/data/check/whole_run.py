"""The faults that show only when all the rows have passed, and the messages that need another look at a source."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from costeval.arrays import Integers
from costeval.data.check.joined_times import refuse_unlike_times
from costeval.data.check.totals import refuse_totals_rows
from costeval.data.model.row_counts import FileCount, RowCounts
from costeval.data.model.violations import Example, UnmatchedKeys, Violation
from costeval.data.parse.formats import confirm_decimal_mark
from costeval.data.planning import failed_join
from costeval.data.planning.catalog import Catalog


def refuse_misread(catalog: Catalog, counts: RowCounts, scored: Callable[[int], Iterator[Integers]]) -> None:
    """Raise if the sources do not mean what they were taken for. Call it first: such rows often break other rules."""
    refuse_unlike_times(counts.key_times, catalog.places)
    for source in catalog.sources:
        for number, (file, formats) in enumerate(zip(source.files, source.formats, strict=True), source.first_file):
            if counts.files.get(number, FileCount()).has_commas:
                confirm_decimal_mark(source.definitions, *file, formats)
        if source.definitions.summed:
            refuse_totals_rows(source, counts, partial(scored, source.index))


def explained(catalog: Catalog, violation: Violation) -> Violation:
    """Return the violation, with the other side's nearest keys and the cause if it is a join that failed."""
    if not (unmatched := violation.unmatched):
        return violation
    nearest, cause = _explain(catalog, unmatched)

    def with_nearest(example: Example) -> Example:
        other = nearest.get(unmatched.by_place.get(example.place, ()))
        return example._replace(value=f"nearest there: {', '.join(other)}") if other else example

    examples = tuple(map(with_nearest, violation.examples))
    return replace(violation, examples=examples, advice=cause or violation.advice)


def cause_of_drops(catalog: Catalog, counts: RowCounts) -> str | None:
    """Return why the rows that were dropped found no partner, if their keys are only spelled another way."""
    return _explain(catalog, counts.unmatched).cause if counts.unmatched else None


def _explain(catalog: Catalog, unmatched: UnmatchedKeys) -> failed_join.Explanation:
    link = next(link for link in catalog.links if link.source.index == unmatched.source)
    return failed_join.explain(link, unmatched.keys)
