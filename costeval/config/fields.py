"""Field types that the sections of a config share."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, GetJsonSchemaHandler, GetPydanticSchema
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from costeval.expressions.spelling import tidy_label
from costeval.measures.values import Value

Item = TypeVar("Item")


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("has no value")
    return text


def _name(text: str) -> str:
    return tidy_label(_filled(text).strip())


def distinct(items: list[Item]) -> list[Item]:
    """Return the items, unless one of them is there twice."""
    seen = set()
    for item in items:
        if item in seen:
            raise ValueError(f'has "{item}" twice')
        seen.add(item)
    return items


def _share(text: object) -> float:
    value = Value(str(text).strip())
    if value.share is None and value.number != 0:
        raise ValueError(f'must be a percentage such as 5%, not "{text}"')
    return value.share or 0.0


def _as_list(given: object) -> list[object]:
    if given == "":
        raise ValueError("has no value")
    return given if isinstance(given, list) else [given]


def shorthand(key: str) -> BeforeValidator:
    """Return a validator under which text alone stands for a mapping with just this key."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


def _schema_or_one_item(schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
    of_list = handler(schema)
    return {"anyOf": [of_list["items"], of_list]}


def _schema_or_text(schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
    return {"anyOf": [{"type": "string"}, handler(schema)]}


OR_TEXT = GetPydanticSchema(get_pydantic_json_schema=_schema_or_text)
"""This goes with `shorthand`, and tells the JSON Schema that text will do as well as the mapping."""
Filled = Annotated[str, AfterValidator(_filled)]
"""Text that is not blank."""
Name = Annotated[str, AfterValidator(_name)]
"""The name of a column, model or measure, trimmed and normalised as a header's names are."""
Many = Annotated[list[Item], BeforeValidator(_as_list), GetPydanticSchema(get_pydantic_json_schema=_schema_or_one_item)]
"""A list, for which a single item may stand."""
Names = Annotated[Many[Name], AfterValidator(distinct)]
Share = Annotated[float, BeforeValidator(_share, json_schema_input_type=str)]
"""A percentage, held as a fraction of 1."""
