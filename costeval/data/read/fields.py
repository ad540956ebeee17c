"""Counting the fields of delimited records, and evening them out, since Arrow's parser wants as many in each."""

import numpy as np

from costeval.arrays import Integers, Mask
from costeval.data.read.records import CR, LF, Block, Dialect

_SPACE = ord(" ")


class Fields:
    """Where the records of a block are divided into fields."""

    def __init__(self, block: Block, dialect: Dialect) -> None:
        self.block, self.dialect = block, dialect
        self.data = data = np.frombuffer(block.text, np.uint8)
        starts, self.lines = dialect.records(block)
        self.starts, self.line_ends = starts[:-1], starts[1:]
        self.ends = self.line_ends - (data[self.line_ends - 1] == LF)
        """Where each record ends, before its line break."""
        self.ends -= (data[self.ends - 1] == CR) & (self.ends > self.starts)
        delimiters = np.flatnonzero(data == ord(dialect.delimiter))
        self.delimiters = delimiters[dialect.quotes(block.text, len(data), block.first_line).outside(delimiters)]
        before = np.searchsorted(self.delimiters, starts)
        self.first_delimiter, self.counts = before[:-1], np.diff(before) + 1

    def text_of(self, record: int) -> str:
        return self.block.text[self.starts[record] : self.ends[record]].decode(errors="replace")

    def end_of_field(self, number: int | Integers) -> Integers:
        """Return where each record's field of this number ends, counting from 1, or else where the record does."""
        following = np.append(self.delimiters, 0).take(self.first_delimiter + number - 1, mode="clip")
        return np.where(self.counts > number, following, self.ends)

    def are_blank(self, starts: Integers, ends: Integers) -> Mask:
        """Return which of these stretches hold only blanks, delimiters and empty quotes. They come in rising order."""
        blank = starts >= ends
        if blank.all():
            return blank
        is_filled = np.frombuffer(self.dialect.blanked(self.block.text) + b" ", np.uint8) != _SPACE
        edges = np.column_stack([starts, ends]).ravel()
        return blank | ~np.logical_or.reduceat(is_filled, edges)[::2]

    def evened(self, kept: Mask, width: int) -> bytes:
        """Return the kept records, each cut or filled out to `width` fields and ended by one more, which is empty."""
        starts, ends = self.starts[kept], self.end_of_field(width)[kept]
        edges = np.zeros(len(self.data) + 1, np.int8)
        edges[starts] += 1
        edges[ends] -= 1
        taken = self.data[np.cumsum(edges[:-1], dtype=np.int8).view(bool)]
        added = np.maximum(width - self.counts[kept], 0) + 2  # delimiters, and a line break
        filling = np.full(added.sum(), ord(self.dialect.delimiter), np.uint8)
        filling[np.cumsum(added) - 1] = LF
        return np.insert(taken, np.repeat(np.cumsum(ends - starts), added), filling).tobytes()


def with_single_spaces(block: Block, dialect: Dialect) -> Block:
    """Return the block with each run of spaces between fields as one, and none at either end of a line."""
    for is_trailing in (True, False):
        data = np.frombuffer(block.text, np.uint8)
        spaces = np.flatnonzero(data == _SPACE)
        spaces = spaces[dialect.quotes(block.text, len(data), block.first_line).outside(spaces)]
        bordered = np.r_[np.uint8(LF), data, np.uint8(LF)]
        neighbours = bordered[spaces + 2] if is_trailing else bordered[spaces]
        block = block._replace(text=np.delete(data, spaces[np.isin(neighbours, [_SPACE, CR, LF])]).tobytes())
    return block
