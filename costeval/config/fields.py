"""Field types that the sections of a config share."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, GetPydanticSchema

from costeval.expressions.spelling import tidy_label
from costeval.measures.values import Value

Item = TypeVar("Item")


def _name(text: str) -> str:
    if not text.strip():
        raise ValueError("has no value")
    return tidy_label(text.strip())


def distinct(items: list[Item]) -> list[Item]:
    seen = set()
    for item in items:
        if item in seen:
            raise ValueError(f'has "{item}" twice')
        seen.add(item)
    return items


def _share(text: Any) -> float:
    value = Value(str(text).strip())
    if value.share is None and value.number != 0:
        raise ValueError(f'must be a percentage such as 5%, not "{text}"')
    return value.share or 0.0


def _listed(given: Any) -> Any:
    if given == "":
        raise ValueError("has no value")
    return given if isinstance(given, list) else [given]


def _one_or_many(schema: Any, handler: Any) -> Any:
    many = handler(schema)
    return {"anyOf": [many["items"], many]}


def shorthand(key: str) -> BeforeValidator:
    """Text alone stands for a mapping with just this key."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


def _filled(text: str) -> str:
    if not re.search(r"\S", text):
        raise ValueError("has no value")
    return text


OR_TEXT = GetPydanticSchema(
    get_pydantic_json_schema=lambda core, handler: {"anyOf": [{"type": "string"}, handler(core)]}
)
Name = Annotated[str, AfterValidator(_name)]
Filled = Annotated[str, AfterValidator(_filled)]
Many = Annotated[list[Item], BeforeValidator(_listed), GetPydanticSchema(get_pydantic_json_schema=_one_or_many)]
Names = Annotated[Many[Name], AfterValidator(distinct)]
Share = Annotated[float, BeforeValidator(_share, json_schema_input_type=str)]
