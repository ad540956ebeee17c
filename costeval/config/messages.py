"""Turning pydantic's findings into config errors that name the file, line and key."""

import re
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from costeval.config.document import Keys, Spot, locate
from costeval.errors import printable, suggest

Model = TypeVar("Model", bound=BaseModel)
_WANTED = {
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "a finite number"),
    **dict.fromkeys(("int_parsing", "int_type", "int_parsing_size"), "a whole number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "true or false"),
    **dict.fromkeys(("model_type", "dict_type", "model_attributes_type"), "a mapping of `key: value`"),
    "list_type": "a list",
    "string_type": "a single value",
}
"""What a value should have been, by the type of pydantic's finding."""


def validated(model: type[Model], tree: object, spot: Spot) -> Model:
    """Return the tree as this model, or raise a config error for the first thing that is wrong with it."""
    try:
        return model.model_validate(tree)
    except ValidationError as error:
        finding = error.errors(include_url=False)[0]
    written_at, keys = locate(tree, _keys(finding), spot)
    raise written_at.error(_problem(finding), keys)


def _keys(finding: ErrorDetails) -> Keys:
    """Return the keys that lead to the value that a finding is about."""
    keys = list(finding["loc"])
    if len(keys) > 2 and keys[0] in ("costs", "gates"):
        del keys[2]  # the type that pydantic chose, which is not a key
    if finding["type"] == "unknown_key":
        keys.append(finding["ctx"]["key"])
    elif finding["type"] == "union_tag_invalid":
        keys.append(_choosing_key(finding))
    return tuple(keys)


def _choosing_key(finding: ErrorDetails) -> str:
    """Return the key that chooses among the kinds of a cost or a gate."""
    return finding["ctx"]["discriminator"].strip("'")


def _problem(finding: ErrorDetails) -> str:
    """Return what is wrong, in words that follow the name of the key."""
    match finding["type"]:
        case "unknown_key":
            return finding["msg"]
        case "value_error":
            return f"{finding['ctx']['error']}."
        case "missing" if finding["loc"][-1] in ("under", "over"):
            return f"needs `{finding['loc'][-1]}`. A side that costs nothing is written 0, or [] for tiers."
        case "missing":
            return f"needs `{finding['loc'][-1]}`."
        case "union_tag_not_found":
            return f"needs `{_choosing_key(finding)}`."
        case "too_short":
            return "must not be empty."
    return _wrong_value(finding)


def _wrong_value(finding: ErrorDetails) -> str:
    """Return what a value must be, and what it is."""
    kind, context = finding["type"], finding.get("ctx", {})
    given = context.get("tag", finding["input"])
    if given == "":
        return "has no value. Give it one, or take the key out."
    shapes: dict[type, str] = {list: "a list", dict: "a mapping"}
    shown = shapes.get(type(given), f'"{printable(str(given), 80)}"')
    if kind in ("literal_error", "union_tag_invalid"):
        options = re.findall(r"'([^']*)'", context.get("expected") or context["expected_tags"])
        listed = ", ".join(f"`{option}`" for option in options)
        return f"must be one of {listed}, not {shown}.{suggest(str(given), options)}"
    wanted = _WANTED.get(kind) or finding["msg"].removeprefix("Input should be ")
    return f"must be {wanted}, not {shown}."
