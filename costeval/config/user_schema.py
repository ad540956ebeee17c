"""The user's own pandera schema, in pandera's YAML form, read as strictly as a config.

pandera's own loader passes over misspelt keys and checks, and some of its options change the data.
"""

import re
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import field_validator, model_validator

from costeval.config import document, strict_yaml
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
    r"float\d*|double|(decimal|numeric)\d*(\(.*\))?": "number",
    r"bool(ean)?": "truth",
    r"date(time(64)?)?|timestamp": "date",
    r"(large_)?str(ing)?|object|category|timedelta(64)?|duration|time(32|64)?|period": "text",
}
_OPTIONS = frozenset({"ignore_na", "raise_warning", "n_failure_cases", "error", "name", "title", "description"})
"""What pandera writes beside a check's arguments."""
_WHOLE_COLUMN_CHECK = "unique_values_eq"
_CHANGES_DATA = (
    "would change the data, which a schema may not do here. Use `where`, `missing` or `columns` in the config"
)


class Check(NamedTuple):
    name: str
    arguments: dict[str, object]
    words: str
    ignores_missing: bool


class _Described(Section):
    name: str = ""
    title: str = ""
    description: str = ""
    metadata: dict[str, object] = {}
    coerce: bool = False
    """It makes no difference: cells are always converted to the column's type, and never cut to fit it."""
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
    default: object = None
    checks: list[tuple[str, object]] = []

    @model_validator(mode="before")
    @classmethod
    def _gather_checks(cls, given: object) -> object:
        """Bring the checks into one list. pandera has written them beside the keys, in a mapping, and in a list."""
        if not isinstance(given, dict):
            return {} if given == "" else given
        if _WHOLE_COLUMN_CHECK in given:
            raise ValueError(f"has {_WHOLE_COLUMN_CHECK}, which cannot be checked a part at a time. Use `isin`")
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
        """Return what the column holds. Without a dtype that says, it holds numbers if it is compared with numbers."""
        if self.dtype is None or self.dtype.startswith("category"):
            texts = [text for name, given in self.checks for text in _leaves(_arguments(name, given))]
            are_numbers = [Value(text).number is not None and not re.match(r"0\d", text) for text in texts]
            is_numeric = any(are_numbers) if self.dtype is None else bool(texts) and all(are_numbers)
            return "number" if is_numeric and not any("str" in name for name, _ in self.checks) else "text"
        for pattern, kind in _KINDS.items():
            if re.fullmatch(rf"({pattern})(\[.*\])?", self.dtype.lower()):
                return kind
        raise ValueError(f'has the dtype "{self.dtype}"; use float64, int64, bool, datetime64[ns] or str')

    @property
    def is_float32(self) -> bool:
        return (self.dtype or "").lower().startswith("float32")

    @property
    def whole_range(self) -> tuple[float, float]:
        """Return the least and the greatest value of an integer dtype."""
        found = re.match(r"(u?)int(8|16|32)?", (self.dtype or "").lower())
        assert found
        limits = np.iinfo(f"{found[1]}int{found[2] or 64}")
        return float(limits.min), float(limits.max)

    def typed_checks(self) -> list[Check]:
        """Return the checks, with their arguments in the column's type."""
        checks, kind = [], self.kind
        for name, given in self.checks:
            arguments = _arguments(name, given)
            if name.startswith("str_") and kind != "text":
                raise ValueError(f"has the check {name}, which needs a text dtype")
            if (self.dtype or "").lower().startswith(("timedelta", "duration", "period")):
                raise ValueError(f"has the check {name}, but a {self.dtype} is read as text. Remove the check")
            typed = {
                key: _typed(key, value, "whole" if name == "str_length" else kind) for key, value in arguments.items()
            }
            words = f"{name}({listing(_leaves(arguments), 8).replace(' and ', ', ')})"
            checks.append(Check(name, typed, words, str(_options(given).get("ignore_na")).lower() != "false"))
        return checks


def _leaves(arguments: dict[str, object]) -> list[str]:
    values = [value for key, value in arguments.items() if not key.startswith("include")]
    return [str(item) for value in values for item in (value if isinstance(value, list) else [value])]


def _options(given: object) -> dict[str, object]:
    """Return a check's options, which stand beside its arguments or under `options`."""
    if not isinstance(given, dict):
        return {}
    nested = given.get("options") or {}
    if not isinstance(nested, dict):
        raise ValueError("has `options` that are not a mapping")
    return nested | {key: value for key, value in given.items() if key in _OPTIONS}


def _arguments(name: str, given: object) -> dict[str, object]:
    """Return a check's arguments by name, in whichever of pandera's forms they were given."""
    if name not in CHECKS:
        raise ValueError(f"has the unknown check `{name}`.{suggest(name, CHECKS)}".rstrip("."))
    names = CHECKS[name]
    if not isinstance(given, dict):
        if isinstance(given, list) and len(names) > 1:
            given = dict(zip(names, given, strict=False))
        else:
            given = {names[-1 if name == "str_length" else 0]: given}
    if str(_options(given).get("raise_warning", "false")).lower() != "false":
        raise ValueError(f"has `raise_warning` on {name}, which would let failing rows through")
    own = {key: value for key, value in given.items() if key != "options" and key not in _OPTIONS}
    arguments = {names[0] if key == "value" else key: value for key, value in own.items()}
    required = {"str_length": ()}.get(name, names[:2])
    if not arguments or not set(required) <= arguments.keys() <= set(names):
        raise ValueError(f"has the check {name}, which takes {listing(names)}")
    return arguments


def _typed(key: str, value: object, kind: str) -> object:
    """Return one argument as the column's values are held. A time keeps its own clock, as cells do."""
    if key.endswith("_values"):
        return [_typed("", item, kind) for item in (value if isinstance(value, list) else [value])]
    if not isinstance(value, str):
        raise ValueError("has a check whose argument must be a single value")
    if key.startswith("include") or kind == "truth":
        typed: object = {"true": True, "false": False}.get(value.lower())
    elif kind == "date":
        typed = (calendar.read_literal(re.sub(r"(?<=:\d\d)(\.\d+)?(Z|[-+]\d\d:\d\d)$", r"\1", value)) or [None])[0]
    elif kind == "text":
        typed = str(value)
    else:
        typed = {".inf": np.inf, "-.inf": -np.inf}.get(value.lower(), Value(value.replace("_", "")).number)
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
    checks: object = None
    index: list[Column] = []
    multiindex: dict[str, object] = {}
    """The options of an index of several levels, which mean nothing once its levels are columns."""
    dtype: object = None

    @property
    def all_columns(self) -> dict[str, Column]:
        """Return the columns, with the named levels of the index, which a file holds as columns."""
        return {level.name: level for level in self.index if level.name} | self.columns

    @field_validator("index")
    @classmethod
    def _is_named(cls, levels: list[Column]) -> list[Column]:
        """Pass over a nameless index, such as the one that pandas numbers a frame's rows with, unless it has rules."""
        if any(not level.name and (level.checks or level.unique) for level in levels):
            raise ValueError("has checks on a level without a name, and a file has no such column. Remove them")
        return levels

    @field_validator("strict", mode="before")
    @classmethod
    def _does_not_filter(cls, setting: object) -> object:
        if setting == "filter":
            raise ValueError(f"is `filter`, which {_CHANGES_DATA}")
        return setting

    @field_validator("checks", "dtype")
    @classmethod
    def _is_per_column(cls, setting: object) -> None:
        if setting:
            raise ValueError("cannot be checked a part at a time. State it under `columns`")


def load_schema(path: Path, label: str) -> UserSchema:
    """Return the schema in this file, or raise a config error that says which part of it cannot be used, and why."""
    tree = document.without_nulls(strict_yaml.read_file(path, label)[0])
    return validated(UserSchema, tree, Spot(label, path.parent))
