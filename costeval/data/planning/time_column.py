"""Refusing a `time` of numbers that may be periods, such as 07.2023. As decimals they would be in the wrong order."""

import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import mask
from costeval.data.parse import numbers
from costeval.data.parse.labels import to_labels
from costeval.data.parse.layout import Layout
from costeval.data.planning.open_source import OpenSource
from costeval.data.read.reader import Reader
from costeval.errors import DataError

_SCANNED_ROWS = 1 << 11
_NUMBER = r"(?:0?[1-9]|[1-4]\d|5[0-3])"
_YEAR = r"(?:19|20)\d\d"
# A spreadsheet drops the last zero of 7.2020, so each form has what every cell must fit, and what one of them must.
_FORMS = {
    '"%m.%Y"` for months or `"%V.%G"': (rf"^{_NUMBER}[.,](?:{_YEAR}|(?:19|20)\d|2)$", rf"[.,]{_YEAR}$"),
    '"%Y.%m"` for months or `"%G.%V"': (rf"^{_YEAR}[.,]{_NUMBER}$", r"[.,](?:0\d|1[0-2])$"),
}


def refuse_periods_as_numbers(source: OpenSource, name: str) -> None:
    """Refuse a file in which every number in this own column could be a week or a month of a year."""
    for reader, layout in source.files:
        is_whole = all(stored and pa.types.is_integer(stored) for stored in layout.types(name, reader))
        if not is_whole and (found := _periods(source, reader, layout, name)):
            formats, example = found
            raise DataError(
                f'{reader.label}: the times in column "{name}" may be periods, and not decimal numbers\n'
                f"  {example} could be a month or a week of a year\n"
                f"Say which in the source, with `date_format: {formats}` for weeks. If they are numbers, make `time` a "
                f"new column, such as `columns: {{step: {name} + 0}}`."
            )


def _periods(source: OpenSource, reader: Reader, layout: Layout, name: str) -> tuple[str, str] | None:
    """Return the formats to suggest and a cell that shows why. The search ends at the first number that fits none."""
    examples: dict[str, str | None] = dict.fromkeys(_FORMS)
    for column in source.chunks(reader, layout, name, _SCANNED_ROWS):
        text = to_labels(column)
        text = text.filter(numbers.fits(text, ".") | numbers.fits(text, ","))
        for form in list(examples):
            every, some = (mask(pc.match_substring_regex(text, pattern)) for pattern in _FORMS[form])
            if not every.all():
                del examples[form]
            elif some.any():
                examples[form] = examples[form] or text[int(some.argmax())].as_py()
        if not examples:
            break
    return next(((form, example) for form, example in examples.items() if example), None)
