"""Cutting delimited text into blocks of whole records, and knowing which line each record starts on."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from costeval.arrays import Integers
from costeval.errors import DataError

MOST_RECORD_BYTES = 16 << 20
_QUOTE, _CR, _LF = b'"\r\n'
_NOWHERE = np.empty(0, np.int64)
_NO_QUOTES = _NOWHERE, _NOWHERE, _NOWHERE


class Block(NamedTuple):
    text: bytes
    first_line: int
    line_count: int
    ignored: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dialect:
    label: str
    delimiter: str
    skip_footer: int = 0
    has_notes: bool = True
    """False for a single column, where a line with no delimiter is just a row."""

    def blocks(self, read_into: Callable[[memoryview], int], size: int, first_line: int) -> Iterator[Block]:
        carried = b""
        while True:
            text: Any = bytearray(len(carried) + size)  # it is filled and cut in place, never copied
            text[: len(carried)] = carried
            with memoryview(text) as whole, whole[len(carried) :] as free:
                fresh = read_into(free)
            del text[len(carried) + fresh :]
            # Whatever might turn out to be the footer is carried along until the file ends.
            end, footer = self._body_end(text, _last_line_end(text, len(text) - 1) if fresh else len(text))
            is_plain = self._ends_unquoted(text, end) and not _has_padded_quotes(text, end)
            opens, closes, spaces = _NO_QUOTES if is_plain else self.quoted(text, end, first_line)
            if len(opens) > len(closes):
                if not fresh or end - opens[-1] > MOST_RECORD_BYTES:
                    raise self._unclosed(text, opens[-1], first_line)
                end = _last_line_end(text, opens[-1])
                while (inside := np.searchsorted(opens, end) - 1) >= 0 and closes[inside] >= end:
                    end = _last_line_end(text, opens[inside])
            carried = text[end:]
            if len(carried) > 2 * MOST_RECORD_BYTES + size:
                raise DataError(f"{self.label}: no row ends in the 32 MB after line {first_line}. Check `delimiter`.")
            if end or not fresh:
                count = _count_line_ends(text, end) + (end > 0 and text[end - 1] not in b"\r\n")
                del text[end:]
                if len(spaces):  # the parser takes a quote as a quote only at the very start of a field
                    text = np.delete(np.frombuffer(text, np.uint8), spaces[spaces < end]).tobytes()
                yield Block(text, first_line, count, () if fresh else footer)
                first_line += count
            if not fresh:
                return

    def _body_end(self, text: bytes, end: int) -> tuple[int, tuple[str, ...]]:
        """Where the rows end, if the file ends at `end`, and the lines after that."""
        footer: list[str] = []
        while end:
            start = _last_line_end(text, end - 1 - (text[max(end - 2, 0) : end] == b"\r\n"))
            line = text[start:end].strip()
            if not self.is_blank(line):
                is_note = (
                    not re.search(rb"\d", line) and self.delimiter.encode() not in line and line.count(b'"') % 2 == 0
                )
                if len(footer) >= self.skip_footer and not (is_note and self.has_notes):
                    break
                footer.insert(0, line.decode(errors="replace"))
            elif len(footer) > 1000:
                break
            end = start
        return end, tuple(footer)

    def is_blank(self, record: bytes) -> bool:
        return (
            not record.replace(b'""', b"").replace(b"\xc2\xa0", b"").strip(b" \t\r\n\x1a\0" + self.delimiter.encode())
        )

    def _ends_unquoted(self, text: bytes, end: int) -> bool:
        """Whether the last quotes alone prove it, which spares the one thread that cuts the file a look at them all.

        An even run of quotes changes nothing. An odd run that cannot start a field either closes one or is just text.
        """
        for _ in range(100):
            if (last := text.rfind(b'"', 0, end)) < 0:
                return True
            end = last
            while end and text[end - 1] == _QUOTE:
                end -= 1
            if (last - end) % 2 == 0:
                return end > 0 and text[end - 1] not in b"\r\n " + self.delimiter.encode()
        return False

    def quoted(self, text: bytes, end: int, first_line: int) -> tuple[Integers, Integers, Integers]:
        """Where quoted fields open and close, and the spaces that stand before them. The last may be left open."""
        if text.find(b'"', 0, end) < 0:
            return _NO_QUOTES
        data = np.frombuffer(text, np.uint8, end)
        quotes = np.flatnonzero(data == _QUOTE)
        opens, closes = quotes[::2], quotes[1::2]
        borders = np.zeros(256, bool)
        borders[[_QUOTE, _CR, _LF, ord(self.delimiter)]] = True
        if borders[data.take(opens - 1, mode="clip")].all() and borders[data.take(closes + 1, mode="clip")].all():
            return opens, closes, _NOWHERE
        return self._quoted_irregularly(text[:end], first_line)

    def _quoted_irregularly(self, text: bytes, first_line: int) -> tuple[Integers, Integers, Integers]:
        """A quote inside a field (5" pipe) is just a character, and spaces may stand around a quoted field."""
        delimiter = re.escape(self.delimiter.encode())
        padding = b"" if self.delimiter == " " else b" *"
        field = re.compile(rb'(?<![^%s\r\n])%s(")(?:[^"]++|"")*+(")?' % (delimiter, padding))
        border = re.compile(rb"[ \t]*(?:%s|[\r\n]|\Z)" % delimiter)
        opens, closes, spaces = list[int](), list[int](), list[int]()
        for found in field.finditer(text):
            opens.append(found.start(1))
            spaces += range(found.start(), found.start(1))
            if found[2]:
                closes.append(found.start(2))
                if not border.match(text, found.end()) and re.search(rb"[\r\n]", found[0]):
                    raise self._unclosed(text, found.start(1), first_line)  # it ran on into another row's quote
        return np.array(opens, np.int64), np.array(closes, np.int64), np.array(spaces, np.int64)

    def _unclosed(self, text: bytes, where: int, first_line: int) -> DataError:
        line = first_line + _count_line_ends(text, where)
        return DataError(
            f"{self.label}: the quote that opens on line {line} is never closed, and would swallow later rows.\n"
            'Close it, or write a quote that belongs to the text as "" inside a quoted field.'
        )

    def records(self, block: Block) -> tuple[Integers, Integers]:
        """The offset at which each record starts, with the block's end after them, and each record's first line."""
        size = len(block.text)
        ends = np.flatnonzero(_line_ends(block.text, size))
        opens, closes, _ = self.quoted(block.text, size, block.first_line)
        outside = np.flatnonzero((np.searchsorted(opens, ends) == np.searchsorted(closes, ends)) & (ends < size - 1))
        return np.r_[0, ends[outside] + 1, size], block.first_line + np.r_[0, outside + 1]


def _has_padded_quotes(text: bytes, end: int) -> bool:
    if text.find(b" ", 0, end) < 0 or text.find(b'"', 0, end) < 0:
        return False
    pairs = (np.frombuffer(text, "<u2", (end - start) // 2, start) for start in (0, 1))  # quicker than bytes.find
    return any((pair == int.from_bytes(b' "', "little")).any() for pair in pairs)


def _last_line_end(text: bytes, before: int) -> int:
    """The start of the line that the byte at `before` is on."""
    before = max(before, 0)
    before -= before > 0 and text[before - 1 : before + 1] == b"\r\n"
    feed = text.rfind(b"\n", 0, before)
    return max(feed, text.rfind(b"\r", feed + 1, before)) + 1


def _line_ends(text: bytes, end: int, start: int = 0) -> Any:
    data = np.frombuffer(text, np.uint8, end - start, start)
    ends = data == _LF
    if text.find(b"\r", start, end) >= 0:
        alone = data == _CR
        alone[:-1] &= ~ends[1:]
        alone[-1] &= text[end : end + 1] != b"\n"
        ends |= alone
    return ends


def _count_line_ends(text: bytes, end: int) -> int:
    """In stretches that fit the processor's cache."""
    starts = range(0, end, 1 << 19)
    return sum(int(np.count_nonzero(_line_ends(text, min(start + starts.step, end), start))) for start in starts)
