"""Where a run sends word of how it went."""

from costeval.config.fields import Filled, Many
from costeval.measures.values import Section


class Notify(Section):
    to: Many[Filled]
    """Apprise URLs."""
