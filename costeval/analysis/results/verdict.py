"""The results in words."""

from typing import NotRequired

from typing_extensions import TypedDict

from costeval.config.doubts import DoubtKind


class Doubt(TypedDict):
    """A reason, found in the data, not to take the ranking at its word."""

    kind: DoubtKind
    words: str
    """What was seen, and the line of config that mends it."""


class VerdictResults(TypedDict):
    doubts: NotRequired[list[Doubt]]
    accepted_doubts: NotRequired[list[Doubt]]
    """The doubts that were seen, but that `accept_doubts` keeps out of `doubts` and of the verdict."""
    verdict: list[str]
    """The words of each doubt, and then the findings."""
