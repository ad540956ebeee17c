"""What the outputs of a run must not give away."""

from pydantic import PositiveInt

from costeval.measures.values import Section


class Privacy(Section):
    rows: bool = True
    """False keeps every single row's key and values out of the outputs, the kept errors and the messages sent."""
    min_rows: PositiveInt = 1
    """Levels and periods with fewer rows are pooled, namelessly, until the pool has this many too."""
