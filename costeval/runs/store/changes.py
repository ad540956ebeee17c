"""What differs between two runs: settings, inputs, and the scores."""

import json
from collections.abc import Iterator
from pathlib import Path

from typing_extensions import TypedDict

from costeval.analysis.gates.limits import rise
from costeval.analysis.lookup import basis_of
from costeval.analysis.results import Results
from costeval.config import document, strict_yaml
from costeval.figures import count
from costeval.report.record import Move
from costeval.runs.store.manifest import Manifest, label_of


class SettingChange(TypedDict):
    key: str
    before: object
    after: object


class InputChange(TypedDict):
    role: str
    label: str
    sha256_before: str | None
    sha256: str | None
    rows_before: int | None
    rows: int | None


def settings_changes(before: str, after: str) -> list[SettingChange]:
    """Return the settings that differ between two resolved configs."""

    def walk(old: object, new: object, key: str) -> Iterator[SettingChange]:
        if isinstance(old, dict) and isinstance(new, dict):
            for inner in new | old:
                yield from walk(old.get(inner), new.get(inner), f"{key}.{inner}".lstrip("."))
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            for index, pair in enumerate(zip(old, new, strict=True)):
                yield from walk(*pair, f"{key}.{index}")
        elif old != new:
            yield SettingChange(key=key, before=old, after=new)

    spot = document.Spot("config.yaml", Path())
    return list(walk(strict_yaml.parse(before, spot), strict_yaml.parse(after, spot), ""))


def input_changes(before: Manifest, after: Manifest) -> list[InputChange]:
    """Return the inputs that are new, gone or different."""
    old, new = ({(entry["role"], label_of(entry)): entry for entry in each["inputs"]} for each in (before, after))
    found = []
    for role, label in new | old:
        then, now = old.get((role, label)), new.get((role, label))
        if then is None or now is None or then["sha256"] != now["sha256"]:
            change = InputChange(
                role=role,
                label=label,
                sha256_before=then["sha256"] if then else None,
                sha256=now["sha256"] if now else None,
                rows_before=then["rows"] if then else None,
                rows=now["rows"] if now else None,
            )
            found.append(change)
    return found


def in_words(before: Manifest, after: Manifest, settings: list[SettingChange]) -> list[str]:
    """Return a sentence for each setting, window and input that differs."""
    words = [f"Setting {own['key']} was {_shown(own['before'])}, and is {_shown(own['after'])}." for own in settings]
    if before["window"] != after["window"]:
        words.append(f"The window was {_days(before)}, and is {_days(after)}.")
    for change in input_changes(before, after):
        what = "is new" if not change["sha256_before"] else "has changed" if change["sha256"] else "is no longer read"
        if counts := [count(rows, "row") for rows in (change["rows_before"], change["rows"]) if rows is not None]:
            what += ": " + ", then ".join(dict.fromkeys(counts))
        words.append(f"Input {change['label']} {what}.")
    return words


def _shown(value: object) -> str:
    if value is None:
        return "not set"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _days(manifest: Manifest) -> str:
    window = manifest["window"]
    return f"{window['from'] or 'the start'} to {window['to'] or 'the end'}" if window else "all days"


def moves(before: Results, after: Results) -> list[Move]:
    """Return each model's rank and value under each measure, then and now."""
    old, new = ({(own["measure"], own["model"]): own for own in results["scores"]} for results in (before, after))
    kinds = [{(info["name"], basis_of(info)) for info in results["measures"]} for results in (before, after)]
    alike = {name for name, _ in kinds[0] & kinds[1]}
    found = []
    for measure, model in new | old:
        then, now = old.get((measure, model)), new.get((measure, model))
        move = Move(
            measure=measure,
            model=model,
            rank_before=then["rank"] if then else None,
            rank=now["rank"] if now else None,
            value_before=then["value"] if then else None,
            value=now["value"] if now else None,
            change=rise(then["value"], now["value"]) if then and now and measure in alike else None,
        )
        found.append(move)
    return found


def ranking_moves(before: Results, after: Results) -> list[Move]:
    """Return the moves under the later run's `rank_by`."""
    return [move for move in moves(before, after) if move["measure"] == after["rank_by"]]
