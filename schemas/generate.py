"""Writes the JSON Schemas from the types that costeval itself uses: `python schemas/generate.py [FOLDER]`."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from costeval.measures.values import Section


def _for_editors(schema: Any) -> Any:
    """Return a looser schema: a number can stand for text, and with `extends` any key may be absent."""
    if isinstance(schema, list):
        return [_for_editors(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    made = {key: _for_editors(value) for key, value in schema.items() if key not in ("required", "discriminator")}
    if made.get("type") == "string" and not {"enum", "const"} & made.keys():
        made["type"] = ["string", "number"]
    return {"anyOf" if key == "oneOf" else key: value for key, value in made.items()}


def schemas() -> dict[str, str]:
    """Return each schema's text, by the name of its file."""
    # Reading the docstrings would take a tenth of a small run, so only this script does, before the sections are made.
    Section.model_config["use_attribute_docstrings"] = True
    from costeval.analysis.results import Results
    from costeval.config.settings import Settings
    from costeval.runs.store.manifest import Manifest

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
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for name, text in schemas().items():
        (folder / name).write_text(text, "utf-8")
