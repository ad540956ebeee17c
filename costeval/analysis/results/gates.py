"""The results that a scheduler acts on."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict


class Yardstick(TypedDict):
    """The earlier run that a `change` gate compared with, and its figure."""

    run: str
    as_of: str
    approved: bool
    mean: float
    total: float
    """These two are used for a cost, whichever `summary` either run has."""
    value: float
    periods: dict[str, int]
    """As `periods_covered`."""


class GateOutcome(TypedDict):
    check: str
    passed: bool
    model: str | None
    measured: float | None
    """With `by`, the value of the level that is furthest outside the limits, or else nearest to them."""
    limit: float | None
    """Of two limits, the upper one."""
    words: str
    level: NotRequired[Literal["fail", "warn"]]
    """A `warn` gate that has not passed is amber, and does not change the exit code."""
    measure: NotRequired[str]
    failed_levels: NotRequired[list[str]]
    """For a gate with `by`."""
    against: NotRequired[Literal["previous", "approved"]]
    yardstick: NotRequired[Yardstick | None]
    held: NotRequired[str | None]
    """For a `change` gate: why it fails until a run is approved, whatever its figure is."""


Covers = TypedDict("Covers", {"from": str, "to": str})


class GateResults(TypedDict):
    covers: NotRequired[Covers | None]
    """The first and the last scored time. Null without `time`."""
    periods_covered: NotRequired[dict[str, int]]
    """How many of each `period` (a day, or a number) have scored rows; for hourly data, of each `hour` too."""
    gates: list[GateOutcome]
    """All but `change` gates, which depend on an earlier run and are in the manifest."""


def has_failed(gate: GateOutcome) -> bool:
    """Return whether the gate makes its run exit 1."""
    return not gate["passed"] and gate.get("level") != "warn"


def has_warned(gate: GateOutcome) -> bool:
    """Return whether the gate is amber."""
    return not gate["passed"] and gate.get("level") == "warn"
