"""The user's own pandera schema, in pandera's YAML form, read as strictly as a config.

pandera's own loader passes over misspelt keys and checks, and some of its options change the data.
"""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import field_validator, model_validator

from costeval.config import document
from costeval.config.document import Spot
from costeval.config.fields import Name, Names
from costeval.config.messages import validated
from costeval.errors import listing, suggest
from costeval.expressions import calendar
from costeval.measures.values import Section, Value

_ONE, _LOW, _HIGH = ("value",), ("min_value",), ("max_value",)
CHECKS: dict[str, tuple[str, ...]] = {  # with their arguments
    **dict.fromkeys(("equal_to", "eq", "not_equal_to", "ne"), _ONE),
    **dict.fromkeys(("greater_than", "gt", "greater_than_or_equal_to", "ge"), _LOW),
    **dict.fromkeys(("less_than", "lt", "less_than_or_equal_to", "le"), _HIGH),
    **dict.fromkeys(("in_range", "between"), (*_LOW, *_HIGH, "include_min", "include_max")),
    **dict.fromkeys(("str_matches", "str_contains"), ("pattern",)),
    **dict.fromkeys(("str_startswith", "str_endswith"), ("string",)),
    "isin": ("allowed_values",),
    "notin": ("forbidden_values",),
    "str_length": (*_LOW, *_HIGH, "exact_value"),
}
_KINDS = {
    r"u?int\d*": "whole",
    r"float\d*|double": "number",
    r"bool(ean)?": "truth",
    r"date(time(64)?)?|timestamp": "date",
    r"str(ing)?|object|category": "text",
}
_CHANGES_DATA = (
    "would change the data, which a schema may not do here. Use `where`, `missing` or `columns` in the config"
)


class Check(NamedTuple):
    name: str
    arguments: dict[str, Any]
    words: str


class _Described(Section):
    name: str = ""
    title: str = ""
    description: str = ""
    metadata: dict[str, Any] = {}
    coerce: bool = False
    """Cells are always converted to the column's type, and never cut to fit it."""
    report_duplicates: str = "all"
    drop_invalid_rows: bool = False
    add_missing_columns: bool = False

    @field_validator("drop_invalid_rows", "add_missing_columns")
    @classmethod
    def _is_off(cls, setting: bool) -> bool:
        if setting:
            raise ValueError(_CHANGES_DATA)
        return setting


class Column(_Described):
    dtype: str | None = None
    nullable: bool = False
    unique: bool = False
    required: bool = True
    regex: bool = False
    default: Any = None
    checks: list[tuple[str, Any]] = []

    @model_validator(mode="before")
    @classmethod
    def _gather_checks(cls, given: Any) -> Any:
        """pandera has written checks beside the column's keys, in a mapping, and in a list."""
        if not isinstance(given, dict):
            return {} if given == "" else given
        listed = given.get("checks") or {}
        checks = [(name, value) for name, value in given.items() if name in CHECKS]
        for entry in listed if isinstance(listed, list) else [listed]:
            if not isinstance(entry, dict):
                raise ValueError("must list its checks as `name: argument`")
            options = entry.get("options")
            checks += [(options.get("check_name", ""), entry)] if isinstance(options, dict) else entry.items()
        for key in given.keys() - CHECKS.keys() - cls.model_fields.keys():
            raise ValueError(f"has the unknown key `{key}`.{suggest(key, [*CHECKS, *cls.model_fields])}".rstrip("."))
        return {key: value for key, value in given.items() if key not in CHECKS} | {"checks": checks}

    @model_validator(mode="after")
    def _can_be_built(self) -> "Column":
        if self.default is not None:
            raise ValueError(f"has `default`, which {_CHANGES_DATA}")
        self.typed_checks()
        return self

    @property
    def kind(self) -> str:
        """Without a dtype, a column that is compared with numbers alone holds numbers."""
        if self.dtype is None:
            texts = [text for name, given in self.checks for text in _leaves(_arguments(name, given))]
            numeric = any(Value(text).number is not None for text in texts) and not any(
                "str" in c[0] for c in self.checks
            )
            return "number" if numeric else "text"
        for pattern, kind in _KINDS.items():
            if re.fullmatch(rf"({pattern})(\[.*\])?", self.dtype.lower()):
                return kind
        raise ValueError(f'has the dtype "{self.dtype}"; use float64, int64, bool, datetime64[ns] or str')

    def typed_checks(self) -> list[Check]:
        checks, kind = [], self.kind
        for name, given in self.checks:
            arguments = _arguments(name, given)
            if name.startswith("str_") and kind != "text":
                raise ValueError(f"has the check {name}, which needs a text dtype")
            typed = {
                key: _typed(key, value, "whole" if name == "str_length" else kind) for key, value in arguments.items()
            }
            checks.append(Check(name, typed, f"{name}({listing(_leaves(arguments), 8).replace(' and ', ', ')})"))
        return checks


def _leaves(arguments: dict[str, Any]) -> list[str]:
    values = [value for key, value in arguments.items() if not key.startswith("include")]
    return [str(item) for value in values for item in (value if isinstance(value, list) else [value])]


def _arguments(name: str, given: Any) -> dict[str, Any]:
    if name not in CHECKS:
        raise ValueError(f"has the unknown check `{name}`.{suggest(name, CHECKS)}".rstrip("."))
    names = CHECKS[name]
    if not isinstance(given, dict):
        several = isinstance(given, list) and len(names) > 1
        given = dict(zip(names, given, strict=False)) if several else {names[-1 if name == "str_length" else 0]: given}
    options = given.get("options") or {}
    if not isinstance(options, dict) or str(options.get("raise_warning", "false")).lower() != "false":
        raise ValueError(f"has `options` on {name} that would let failing rows through")
    arguments = {names[0] if key == "value" else key: value for key, value in given.items() if key != "options"}
    required = {"str_length": ()}.get(name, names[:2])
    if not arguments or not set(required) <= arguments.keys() <= set(names):
        raise ValueError(f"has the check {name}, which takes {listing(names)}")
    return arguments


def _typed(key: str, value: Any, kind: str) -> Any:
    if key.endswith("_values"):
        return [_typed("", item, kind) for item in (value if isinstance(value, list) else [value])]
    if not isinstance(value, str):
        raise ValueError("has a check whose argument must be a single value")
    if key.startswith("include") or kind == "truth":
        typed: Any = {"true": True, "false": False}.get(value.lower())
    elif kind == "date":
        typed = (calendar.read_literal(value) or [None])[0]
    else:
        typed = str(value) if kind == "text" else Value(value.replace("_", "")).number
    if typed is None:
        raise ValueError(f'has a check whose argument "{value}" does not suit its dtype')
    return typed


class UserSchema(_Described):
    schema_type: Literal["dataframe"] = "dataframe"
    version: str = ""
    api: Literal["pandas"] = "pandas"
    dataframe_library: Literal["pandas"] = "pandas"
    columns: dict[Name, Column]
    unique: Names = []
    strict: bool = False
    ordered: bool = False
    unique_column_names: bool = False
    checks: Any = None
    index: Any = None
    dtype: Any = None

    @field_validator("strict", mode="before")
    @classmethod
    def _does_not_filter(cls, setting: Any) -> Any:
        if setting == "filter":
            raise ValueError(f"is `filter`, which {_CHANGES_DATA}")
        return setting

    @field_validator("checks", "index", "dtype")
    @classmethod
    def _is_per_column(cls, setting: Any) -> None:
        if setting:
            raise ValueError("cannot be checked a part at a time. State it under `columns`")


def load_schema(path: Path, label: str) -> UserSchema:
    tree = document.without_nulls(document.read_file(path, label)[0])
    return validated(UserSchema, tree, Spot(label, path.parent))
