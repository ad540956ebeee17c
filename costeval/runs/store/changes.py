"""What differs between two runs: settings, inputs, and the scores."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from costeval.analysis.lookup import basis_of
from costeval.analysis.results import Results
from costeval.config import document
from costeval.figures import count
from costeval.report.record import Move
from costeval.runs.store.manifest import Manifest


class SettingChange(TypedDict):
    key: str
    before: Any
    after: Any


class InputChange(TypedDict):
    role: str
    label: str
    sha256_before: str | None
    sha256: str | None
    rows_before: int | None
    rows: int | None


def settings_changes(before: str, after: str) -> list[SettingChange]:
    """Takes two resolved configs."""

    def walk(old: Any, new: Any, key: str) -> Iterator[SettingChange]:
        if isinstance(old, dict) and isinstance(new, dict):
            for inner in new | old:
                yield from walk(old.get(inner), new.get(inner), f"{key}.{inner}".lstrip("."))
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            for index, pair in enumerate(zip(old, new, strict=True)):
                yield from walk(*pair, f"{key}.{index}")
        elif old != new:
            yield SettingChange(key=key, before=old, after=new)

    spot = document.Spot("config.yaml", Path())
    return list(walk(document.parse(before, spot), document.parse(after, spot), ""))


def input_changes(before: Manifest, after: Manifest) -> list[InputChange]:
    old, new = ({(entry["role"], entry["label"]): entry for entry in each["inputs"]} for each in (before, after))
    found = []
    for role, label in new | old:
        then: Any = old.get((role, label), {})
        now: Any = new.get((role, label), {})
        if then.get("sha256") != now.get("sha256"):
            found.append(
                InputChange(
                    role=role, label=label, sha256_before=then.get("sha256"), sha256=now.get("sha256"),
                    rows_before=then.get("rows"), rows=now.get("rows"),
                )
            )  # fmt: skip
    return found


def in_words(before: Manifest, after: Manifest, settings: list[SettingChange]) -> list[str]:
    def shown(value: Any) -> str:
        return (
            "not set" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        )

    def days(manifest: Manifest) -> str:
        window = manifest["window"]
        return f"{window['from'] or 'the start'} to {window['to'] or 'the end'}" if window else "all days"

    words = [f"Setting {c['key']} was {shown(c['before'])}, and is {shown(c['after'])}." for c in settings]
    if before["window"] != after["window"]:
        words.append(f"The window was {days(before)}, and is {days(after)}.")
    for change in input_changes(before, after):
        counts = [count(rows, "row") for rows in (change["rows_before"], change["rows"]) if rows is not None]
        what = "is new" if not change["sha256_before"] else "has changed" if change["sha256"] else "is no longer read"
        words.append(f"Input {change['label']} {what}{': ' * bool(counts)}{', then '.join(dict.fromkeys(counts))}.")
    return words


def rise(before: float, after: float) -> float | None:
    """As a share of the size of the earlier figure. From zero, any move is no share at all."""
    share = (after - before) / abs(before) if before else None if after else 0.0
    return share if share is None or abs(share) < 1e300 else None


def moves(before: Results, after: Results) -> list[Move]:
    old, new = ({(s["measure"], s["model"]): s for s in results["scores"]} for results in (before, after))
    kinds = [{(info["name"], basis_of(info)) for info in results["measures"]} for results in (before, after)]
    alike = {name for name, _ in kinds[0] & kinds[1]}
    found = []
    for measure, model in new | old:
        then: Any = old.get((measure, model), {})
        now: Any = new.get((measure, model), {})
        found.append(
            Move(
                measure=measure, model=model, rank_before=then.get("rank"), rank=now.get("rank"),
                value_before=then.get("value"), value=now.get("value"),
                change=rise(then["value"], now["value"]) if then and now and measure in alike else None,
            )
        )  # fmt: skip
    return found


def ranking_moves(before: Results, after: Results) -> list[Move]:
    """Those under the later run's `rank_by`."""
    return [move for move in moves(before, after) if move["measure"] == after["rank_by"]]
