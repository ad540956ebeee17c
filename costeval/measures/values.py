"""A value in a config: a number, a column's name or an expression. Which of them is settled against the data."""

import re
from typing import Self

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, model_validator
from pydantic_core import PydanticCustomError, core_schema

from costeval.errors import listing, suggest
from costeval.expressions.syntax import MOST_CHARACTERS, NUMBER


class Section(BaseModel):
    """A mapping in a config. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, given: object) -> object:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        entries = given if isinstance(given, dict) else {}
        for key, entry in entries.items():
            if key not in known:
                hint = suggest(key, known) or f" The keys here are {listing(known, 20)}."
                texts = (own for own in entries.values() if isinstance(own, str))
                if not entry and any(text.count("(") > text.count(")") for text in texts):
                    hint = " Inside { }, a comma ends a value, so put the whole expression in quotes."
                raise PydanticCustomError("unknown_key", "is not a known key.{hint}", {"key": key, "hint": hint})
        return given


class Value(str):
    @property
    def number(self) -> float | None:
        """Return the number, if that is all the text is."""
        return float(self) if re.fullmatch(rf"[-+]?{NUMBER}", self) else None

    @property
    def share(self) -> float | None:
        """Return the share that a percentage stands for, such as 0.1 for `10%`."""
        found = re.fullmatch(rf"([-+]?{NUMBER})\s*%", self)
        return float(found[1]) / 100 if found else None

    @classmethod
    def _read(cls, text: str) -> Self:
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"is {len(text):,} characters long; the limit for an expression is {MOST_CHARACTERS:,}")
        if not text.strip():
            raise ValueError("has no value")
        return cls(text.strip())

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(cls._read, core_schema.str_schema())
