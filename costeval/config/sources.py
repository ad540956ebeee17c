"""The settings that say where a table is and how to read it."""

import codecs
import io
import re
from typing import Annotated, Literal, Self

from pydantic import NonNegativeInt, field_validator, model_validator

from costeval.config.fields import OR_TEXT, Filled, Many, Name, Names, shorthand
from costeval.measures.values import Section, Value

SPACE = "space"
"""The `delimiter` that stands for runs of blanks."""
_DATE_DIRECTIVES = frozenset("aAbBcdfGHIjmMpqSuUVwWxXyYzZ")
_FILE_KEYS = frozenset({"format", "sheet", "encoding", "delimiter", "skip_footer"})


class Unpivot(Section):
    columns: Names
    """The columns to stack: names, or a range such as V2..V14."""
    index: Name | None = None
    """The new column that numbers them from 1."""
    heading: Name | None = None
    """The new column that holds their headings."""
    value: Name
    """The new column that holds their values."""

    @model_validator(mode="after")
    def _tells_the_columns_apart(self) -> Self:
        if self.index is None and self.heading is None:
            raise ValueError("needs `index` or `heading`, a new column that says which column each row came from")
        return self


class Source(Section):
    path: Filled | None = None
    """A file, a folder, a glob or an fsspec URL. `{name}` matches as `*` does, and becomes a column."""
    format: Literal["csv", "tsv", "jsonl", "parquet", "feather", "excel", "xlsx", "xls", "ods"] | None = None
    """Needed only where the file's ending misleads."""
    sheet: Names = []
    """The workbook's sheet, when several fit. Several are stacked."""
    encoding: Name = "utf-8"
    """The text encoding, such as cp1252 or utf-16."""
    delimiter: str | None = None
    """One character, `tab`, or `space` for runs of blanks. Found from the header if left out."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the numbers leave it open."""
    date_format: Filled | None = None
    """A strptime format such as %d/%m/%Y, where the dates leave it open."""
    missing_values: Many[str] = []
    """More ways in which this source writes a missing number or date."""
    skip_footer: NonNegativeInt = 0
    """How many lines at the end, blank ones aside, are not data."""
    url: Filled | None = None
    """An SQLAlchemy URL."""
    query: Filled | None = None
    """The SELECT statement to run there."""
    frame: Filled | None = None
    """The name of a table that is passed from Python."""
    folder: Filled | None = None
    """What a relative path starts from; by default the folder of the config that holds it."""
    rename: dict[str, Name] = {}
    """The file's names, each with the name that the config uses."""
    unpivot: Unpivot | None = None
    """Turn one column per horizon into one row per horizon."""
    columns: dict[Name, Value] = {}
    """New columns, as values."""
    where: Value | None = None
    """A condition that this source's rows must meet, applied before its key is checked."""
    number_rows: Name | None = None
    """A new column that numbers the rows from 1, for files that match by position."""
    totals: Literal["refuse", "keep"] = "refuse"
    """`keep` says that rows which total others are meant to be scored."""

    @field_validator("encoding")
    @classmethod
    def _codec_exists(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except (LookupError, ValueError):
            raise ValueError(f'must be a text encoding such as utf-8, cp1252 or utf-16, not "{name}"') from None
        return codecs.lookup(name).name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, text: str) -> str:
        if text.lower() == SPACE:
            return SPACE
        text = {"tab": "\t", "\\t": "\t"}.get(text.lower(), text)
        if len(text) != 1 or not text.isascii() or text in '"\r\n\0':
            raise ValueError('must be one ASCII character in quotes, such as ";", or the word tab or space')
        return text

    @field_validator("date_format")
    @classmethod
    def _is_strptime(cls, text: str) -> str:
        directives = [letter for letter in re.findall(r"%(.?)", text, re.DOTALL) if letter != "%"]
        is_known = _DATE_DIRECTIVES.issuperset(directives) and len(set(directives)) == len(directives)
        if not is_known or {"Y", "y", "G"}.isdisjoint(directives):
            raise ValueError(f'must be a strptime format with a year, such as "%d/%m/%Y", not "{text}"')
        return text

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if [self.path, self.url, self.frame].count(None) != 2 or (self.url is None) != (self.query is None):
            raise ValueError("needs either `path`, or both `url` and `query`, or `frame`")
        if self.path is None and (stray := _FILE_KEYS & self.model_fields_set):
            raise ValueError(f"is a {'database' if self.url else 'frame'}, so it takes no `{min(stray)}`")
        return self


AnySource = Annotated[Source, shorthand("path"), OR_TEXT]
