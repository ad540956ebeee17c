"""What the page says about the run itself. The run folder's manifest supplies it."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from costeval.analysis.results.gates import GateOutcome
from costeval.figures import digits_apart


class ConfigFile(TypedDict):
    path: str
    """Relative to the config's folder."""
    sha256: str


class Move(TypedDict):
    """A model's score, then and now. Null where it was not in that run."""

    measure: str
    model: str
    rank_before: int | None
    rank: int | None
    value_before: float | None
    value: float | None
    change: float | None
    """As a share of the size of the value before. Null if the two are not the same kind of figure."""


def move_digits(moves: list[Move]) -> int:
    """Return enough digits to tell the ranks apart, both then and now."""
    return max(
        digits_apart((move["rank_before"], move["value_before"]) for move in moves),
        digits_apart((move["rank"], move["value"]) for move in moves),
    )


class SincePrevious(TypedDict):
    run: str
    as_of: str
    page: NotRequired[str]
    """The file in that run's folder that a link should open: its report, or else its results."""
    changes: list[str]
    """What differs in settings, inputs and window, a sentence each."""
    moves: list[Move]
    """Under `rank_by`."""
    gated: NotRequired[list[float | None]]
    """Only in format 1: its value for each `change` gate, in order."""


class Standing(TypedDict):
    model: str
    rank: int
    value: float


class Headline(TypedDict):
    """The top of the ranking, so that a history can be drawn without reading every run's results."""

    measure: str
    basis: str
    standings: Annotated[list[Standing], Field(min_length=1)]


class Record(TypedDict):
    run: str
    """The run folder's name."""
    created: str
    """ISO 8601, in UTC."""
    versions: dict[str, str]
    config_files: list[ConfigFile]
    overrides: list[str]
    gates: list[GateOutcome]
    """All of them, in the config's order, `change` gates too."""
    previous: SincePrevious | None
    config_change: NotRequired[str | None]
    """A sentence, if the project's last run came from another config file."""
    notes: list[str]
