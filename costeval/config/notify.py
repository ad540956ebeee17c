"""Where a run sends word of how it went."""

from typing import Annotated, Literal

from pydantic import Field

from costeval.config.fields import Filled, Many
from costeval.measures.values import Section

Occasion = Literal["failed", "warned", "always"]


class Notify(Section):
    to: Annotated[Many[Filled], Field(min_length=1)]
    """Apprise URLs. `${NAME}` is read from the environment."""
    on: Many[Occasion] = ["failed", "warned"]
    """When to send: on any exit but 0, when a gate is amber, or always."""
