"""What became of each line of a text file, or each row of a sheet."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class LineCount:
    """The lines of a file, or of a stretch of it, by what they were taken for. The counts of two stretches add up."""

    titles: int = 0
    header: int = 0
    rows: int = 0
    """The lines that rows take up. They outnumber the rows where a quoted field runs over several lines."""
    blanks: int = 0
    notes: int = 0

    def __add__(self, other: "LineCount") -> "LineCount":
        return LineCount(
            self.titles + other.titles,
            self.header + other.header,
            self.rows + other.rows,
            self.blanks + other.blanks,
            self.notes + other.notes,
        )

    @property
    def total(self) -> int:
        return sum(astuple(self))
