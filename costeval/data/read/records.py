"""Cutting delimited text into blocks of whole records, and knowing which line each record starts on."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from costeval.arrays import Integers, Mask
from costeval.data.model.line_count import LineCount
from costeval.data.read.text import MOST_ROW_BYTES, row_too_long
from costeval.errors import DataError

QUOTE, CR, LF = b'"\r\n'
_BLANK_BYTES = b" \t\r\n\x1a\0"
Text = bytes | bytearray


class Quotes(NamedTuple):
    """Where quoted fields open and close. The last may be left open."""

    opens: Integers
    closes: Integers
    padding: Integers
    """Where the spaces stand that come before an opening quote."""

    def outside(self, offsets: Integers) -> Mask:
        """Return which of these offsets are in no quoted field."""
        return np.searchsorted(self.opens, offsets) == np.searchsorted(self.closes, offsets)


_NOWHERE = np.empty(0, np.int64)
_NO_QUOTES = Quotes(_NOWHERE, _NOWHERE, _NOWHERE)


class Block(NamedTuple):
    """Some whole records."""

    text: Text
    first_line: int
    lines: int
    notes: tuple[str, ...] = ()
    """The lines that follow the file's last record, blank ones aside."""
    around: LineCount = LineCount()
    """The lines before the file's first record or after its last, which are counted with this block."""


class Records(NamedTuple):
    starts: Integers
    """The offset at which each record starts, with the block's end after them."""
    lines: Integers
    """The line on which each starts."""


@dataclass(frozen=True)
class Dialect:
    label: str
    delimiter: str
    skip_footer: int = 0
    has_notes: bool = True
    """False for a single column, where a line with no delimiter is just a row."""
    joins_blanks: bool = False
    """Whether a run of spaces and tabs is one delimiter."""

    def blocks(self, read_into: Callable[[memoryview], int], size: int, first_line: int) -> Iterator[Block]:
        """Yield the rest of a stream in blocks of about `size` bytes."""
        carried: Text = b""
        while True:
            # It is filled and cut in place, never copied. It doubles when much is carried, or time would be quadratic.
            text = bytearray(len(carried) + max(size, len(carried)))
            text[: len(carried)] = carried
            with memoryview(text) as whole, whole[len(carried) :] as free:
                fresh = read_into(free)
            del text[len(carried) + fresh :]
            if self.joins_blanks:
                text = text.replace(b"\t", b" ")
            end, notes, padding = self._cut(text, first_line, is_last=not fresh)
            carried = text[end:]
            del text[end:]
            block = Block(text, first_line, _count_lines(text))
            self._refuse_long_rows(block, carried)
            if len(padding):  # the parser takes a quote as a quote only at the very start of a field
                block = block._replace(text=np.delete(np.frombuffer(text, np.uint8), padding[padding < end]).tobytes())
            if not fresh:
                after = LineCount(blanks=_count_lines(carried) - len(notes), notes=len(notes))
                yield block._replace(notes=notes, around=after)
                return
            if end:
                yield block
                first_line += block.lines

    def _cut(self, text: Text, first_line: int, is_last: bool) -> tuple[int, tuple[str, ...], Integers]:
        """Return where the last whole record ends, the notes after it, and the spaces before quoted fields."""
        lines_end = len(text) if is_last else _line_start(text, len(text) - 1)
        end, notes = self._body_end(text, lines_end)
        if not notes and not is_last:  # only what might turn out to be the footer is carried along until the file ends
            end = lines_end
        is_plain = self._ends_unquoted(text, end) and not _has_padded_quotes(text, end)
        opens, closes, padding = _NO_QUOTES if is_plain else self.quotes(text, end, first_line)
        if len(opens) > len(closes):
            if is_last or end - opens[-1] > MOST_ROW_BYTES:
                raise self._unclosed(text, opens[-1], first_line)
            end = _line_start(text, opens[-1])
            while (inside := np.searchsorted(opens, end) - 1) >= 0 and closes[inside] >= end:
                end = _line_start(text, opens[inside])
        return end, notes, padding

    def _refuse_long_rows(self, block: Block, carried: Text) -> None:
        if len(block.text) > MOST_ROW_BYTES:
            starts, lines = self.records(block)
            if (too_long := np.diff(starts) > MOST_ROW_BYTES).any():
                raise row_too_long(self.label, lines[too_long.argmax()])
        if len(carried) > 4 * MOST_ROW_BYTES:
            raise row_too_long(self.label, block.first_line + block.lines)

    def _body_end(self, text: Text, end: int) -> tuple[int, tuple[str, ...]]:
        """Return where the rows end, if the file ends at `end`, and the lines after that which are not blank."""
        notes: list[str] = []
        while end:
            start = _line_start(text, end - 1)
            line = text[start:end].strip()
            if len(line) > MOST_ROW_BYTES:
                break
            if not self.is_blank(line):
                if len(notes) >= self.skip_footer and not self._is_note(line):
                    break
                notes.append(line.decode(errors="replace"))
            elif len(notes) > 1000:
                break
            else:
                start = self._before_blank_lines(text, start)
            end = start
        return end, tuple(reversed(notes))

    def _before_blank_lines(self, text: Text, end: int) -> int:
        """Return a line's start from which all is blank up to `end`. A file may end in millions of blank lines."""
        near = max(end - (1 << 14), 0)
        filled = near + len(self.blanked(text[near:end]).rstrip(b" "))
        line_end = re.compile(rb"\r\n?|\n").search(text, filled, end)
        return line_end.end() if line_end else end

    def _is_note(self, line: Text) -> bool:
        has_fields = self.delimiter.encode() in line or line.count(b'"') % 2 == 1
        return self.has_notes and not has_fields and not re.search(rb"\d", line)

    def blanked(self, text: Text) -> Text:
        """Return the text with a space for each byte that holds nothing, such as delimiters and empty quotes."""
        empty = _BLANK_BYTES + self.delimiter.encode()
        spaced = text.replace(b'""', b"  ").replace(b"\xc2\xa0", b"  ")
        return spaced.translate(bytes.maketrans(empty, b" " * len(empty)))

    def is_blank(self, record: Text) -> bool:
        return not self.blanked(record).strip(b" ")

    def _ends_unquoted(self, text: Text, end: int) -> bool:
        """Return whether the last quotes alone prove it, which spares the thread that cuts the file a look at all.

        An even run of quotes changes nothing. An odd run that cannot start a field either closes one or is just text.
        """
        for _ in range(100):
            if (last := text.rfind(b'"', 0, end)) < 0:
                return True
            end = last
            while end and text[end - 1] == QUOTE:
                end -= 1
            if (last - end) % 2 == 0:
                return end > 0 and text[end - 1] not in b"\r\n " + self.delimiter.encode()
        return False

    def quotes(self, text: Text, end: int, first_line: int) -> Quotes:
        """Return the quoted fields in the text up to `end`."""
        if text.find(b'"', 0, end) < 0:
            return _NO_QUOTES
        data = np.frombuffer(text, np.uint8, end)
        quotes = np.flatnonzero(data == QUOTE)
        opens, closes = quotes[::2], quotes[1::2]
        borders = np.zeros(256, bool)
        borders[[QUOTE, CR, LF, ord(self.delimiter)]] = True
        if borders[data.take(opens - 1, mode="clip")].all() and borders[data.take(closes + 1, mode="clip")].all():
            return Quotes(opens, closes, _NOWHERE)
        return self._irregular_quotes(text[:end], first_line)

    def _irregular_quotes(self, text: Text, first_line: int) -> Quotes:
        """Return the quoted fields where a quote inside a field (5" pipe) is text, or spaces stand around a field."""
        delimiter = re.escape(self.delimiter.encode())
        spaces = b"" if self.delimiter == " " else b" *"
        field = re.compile(rb'(?<![^%s\r\n])%s(")(?:[^"]++|"")*+(")?' % (delimiter, spaces))
        border = re.compile(rb"[ \t]*(?:%s|[\r\n]|\Z)" % delimiter)
        opens, closes, padding = list[int](), list[int](), list[int]()
        for found in field.finditer(text):
            opens.append(found.start(1))
            padding += range(found.start(), found.start(1))
            if found[2]:
                closes.append(found.start(2))
                if not border.match(text, found.end()) and re.search(rb"[\r\n]", found[0]):
                    raise self._unclosed(text, found.start(1), first_line)  # it ran on into another row's quote
        return Quotes(np.array(opens, np.int64), np.array(closes, np.int64), np.array(padding, np.int64))

    def _unclosed(self, text: Text, where: int, first_line: int) -> DataError:
        line = first_line + _count_line_ends(text, where)
        return DataError(
            f"{self.label}: the quote that opens on line {line} is never closed, and would swallow later rows.\n"
            'Close it, or write a quote that belongs to the text as "" inside a quoted field.'
        )

    def records(self, block: Block) -> Records:
        """Return where each of a block's records starts."""
        size = len(block.text)
        ends = np.flatnonzero(_line_ends(block.text, 0, size))
        outside = np.flatnonzero(self.quotes(block.text, size, block.first_line).outside(ends) & (ends < size - 1))
        return Records(np.r_[0, ends[outside] + 1, size], block.first_line + np.r_[0, outside + 1])


def _has_padded_quotes(text: Text, end: int) -> bool:
    if text.find(b'"', 0, end) < 0 or text.find(b" ", 0, end) < 0:
        return False
    pairs = (np.frombuffer(text, "<u2", (end - start) // 2, start) for start in (0, 1))  # quicker than bytes.find
    return any((pair == int.from_bytes(b' "', "little")).any() for pair in pairs)


def _line_start(text: Text, offset: int) -> int:
    """Return the start of the line that the byte at `offset` is on."""
    offset = max(offset, 0)
    if offset and text[offset - 1 : offset + 1] == b"\r\n":
        offset -= 1
    near = max(offset - 4096, 0)  # where lines end in CR alone, a search for LF would run through the whole text
    if (found := max(text.rfind(b"\n", near, offset), text.rfind(b"\r", near, offset))) >= 0:
        return found + 1
    feed = text.rfind(b"\n", 0, near)
    return max(feed, text.rfind(b"\r", feed + 1, near)) + 1


def _line_ends(text: Text, start: int, end: int) -> Mask:
    """Return which bytes of a stretch of the text end a line."""
    data = np.frombuffer(text, np.uint8, end - start, start)
    ends = data == LF
    if text.find(b"\r", start, end) >= 0:
        alone = data == CR
        alone[:-1] &= ~ends[1:]
        alone[-1] &= text[end : end + 1] != b"\n"
        ends |= alone
    return ends


def _count_line_ends(text: Text, end: int) -> int:
    starts = range(0, end, 1 << 19)  # in stretches that fit the processor's cache
    return sum(int(np.count_nonzero(_line_ends(text, start, min(start + starts.step, end)))) for start in starts)


def _count_lines(text: Text) -> int:
    is_unended = bool(text) and text[-1] not in b"\r\n"
    return _count_line_ends(text, len(text)) + is_unended
