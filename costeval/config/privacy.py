"""What the outputs of a run must not give away."""

from pydantic import PositiveInt

from costeval.measures.values import Section


class Privacy(Section):
    rows: bool = True
    """False keeps every single row's key and values out of the outputs, the kept errors and the messages sent."""
    min_rows: PositiveInt = 1
    """Levels and periods with fewer rows are pooled, namelessly, until the pool has this many too."""

    @property
    def fewest_rows(self) -> int:
        """Return the fewest rows that a figure may be about. A figure about one row is that row's own."""
        return max(self.min_rows, 1 if self.rows else 2)

    @property
    def is_on(self) -> bool:
        """Return whether anything has to be held back."""
        return self.fewest_rows > 1
