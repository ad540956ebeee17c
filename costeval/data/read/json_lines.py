"""JSON Lines: an object on each line. The columns are the keys of all the lines, in the order of their appearance."""

import codecs
from collections import deque
from collections.abc import Iterator

import numpy as np
from pydantic_core import from_json

from costeval.config.sources import Source
from costeval.data.model.line_count import LineCount
from costeval.data.read.file_formats import refuse_binary
from costeval.data.read.files import File
from costeval.data.read.header import column_names
from costeval.data.read.objects import column_of
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand
from costeval.data.read.text import MOST_ROW_BYTES, as_utf8, not_in_encoding, row_too_long
from costeval.errors import DataError, printable

_READ_BYTES = 1 << 20


class JsonLines(Reader):
    unit = "line"
    file: File

    def __init__(self, file: File, source: Source) -> None:
        self.file, self.label, self.encoding = file, file.label, source.encoding
        self.line_total = self.estimate = 0
        keys: dict[str, object] = {}
        footer: deque[tuple[int, bytes]] = deque()
        for line in self._lines():
            self.line_total += 1
            if line.strip():
                footer.append((self.line_total, line))
            if len(footer) > source.skip_footer:
                keys.update(self._object(*footer.popleft()))
                self.estimate += 1
        if not keys:
            raise DataError(f"{self.label}: is empty: it has no rows.")
        self.keys, self.header = list(keys), column_names(keys)
        self.ignored = tuple(line.decode(errors="replace").strip() for _, line in footer)

    def _lines(self) -> Iterator[bytes]:
        with as_utf8(self.file, self.encoding) as stream:
            text = stream.read(_READ_BYTES).removeprefix(codecs.BOM_UTF8)
            refuse_binary(self.file, text)
            while text:
                *lines, unended = text.split(b"\n")
                yield from lines
                more = stream.read(_READ_BYTES) if len(unended) <= MOST_ROW_BYTES else b""
                if unended and not more:
                    yield unended
                text = unended + more if more else b""

    def _object(self, number: int, line: bytes) -> dict[str, object]:
        if len(line) > MOST_ROW_BYTES:
            raise row_too_long(self.label, number)
        try:
            value = from_json(line)
        except ValueError:
            value = None
        if isinstance(value, dict):
            return value
        text = line.decode(errors="replace").strip()
        if "\ufffd" in text:
            raise not_in_encoding(self.label, self.encoding, f"line {number}")
        raise DataError(
            f"{self.label}: line {number} is not one whole JSON object\n  line {number}   {printable(text, 100)}\n"
            'JSON is read as JSON Lines, with an object on each line, as to_json(orient="records", lines=True) writes.'
        )

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        values: dict[int, list[object]] = {position: [] for position in request.positions}
        lines: dict[int, bytes] = {}
        filled = ((number, line) for number, line in enumerate(self._lines(), 1) if line.strip())
        for _, (number, line) in zip(range(self.estimate), filled, strict=False):
            if len(lines) == request.rows:
                yield in_hand(self._cells(values, lines, request))
                values, lines = {position: [] for position in request.positions}, {}
            row = self._object(number, line)
            lines[number] = line
            for position, column in values.items():
                column.append(row.get(self.keys[position]))
        notes = len(self.ignored)
        count = LineCount(rows=self.estimate, blanks=self.line_total - self.estimate - notes, notes=notes)
        yield in_hand(self._cells(values, lines, request)._replace(ignored=self.ignored, line_count=count))

    def _cells(self, values: dict[int, list[object]], lines: dict[int, bytes], request: ReadRequest) -> Cells:
        for position in request.used:
            for line, value in zip(lines, values[position], strict=True):
                if isinstance(value, dict | list):
                    raise DataError(
                        f'{self.label}: "{printable(self.header[position])}" holds a list or an object on line {line}, '
                        "where one value is needed.\nWrite the value that is meant under a key of its own."
                    )
        columns = {position: column_of(column) for position, column in values.items()}
        return Cells(columns, np.array(list(lines), np.int64), text=b"\n".join(lines.values()))
