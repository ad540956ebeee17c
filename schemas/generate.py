"""Writes the JSON Schemas from the types that costeval itself uses: `python schemas/generate.py`."""

import json
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from costeval.analysis.results import Results
from costeval.config.settings import Settings
from costeval.runs.store.manifest import Manifest


def _for_editors(schema: Any) -> Any:
    """A scalar is read by its field's type, so a number can stand for text. With `extends`, any key may be absent."""
    if isinstance(schema, list):
        return [_for_editors(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    made = {key: _for_editors(value) for key, value in schema.items() if key not in ("required", "discriminator")}
    if made.get("type") == "string" and not {"enum", "const"} & made.keys():
        made["type"] = ["string", "number"]
    return {"anyOf" if key == "oneOf" else key: value for key, value in made.items()}


def schemas() -> dict[str, str]:
    found = {"config": _for_editors(Settings.model_json_schema())}
    for name, shape in (("results", Results), ("manifest", Manifest)):
        shape.__pydantic_config__ = ConfigDict(use_attribute_docstrings=True)  # type: ignore[union-attr]
        found[name] = TypeAdapter(shape).json_schema()
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | own, indent=1, ensure_ascii=False) + "\n"
        for name, own in found.items()
    }


if __name__ == "__main__":
    for name, text in schemas().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
