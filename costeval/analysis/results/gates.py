"""The results that a scheduler acts on."""

from typing import NotRequired

from typing_extensions import TypedDict


class GateOutcome(TypedDict):
    check: str
    passed: bool
    model: str | None
    measured: float | None
    limit: float | None
    words: str


Covers = TypedDict("Covers", {"from": str, "to": str})


class GateResults(TypedDict):
    covers: NotRequired[Covers | None]
    """The first and the last scored time. Null without `time`."""
    gates: list[GateOutcome]
    """All but `change` gates, which depend on an earlier run and are in the manifest."""
