"""CSV and other delimited text: finding its header and delimiter, and sharing out the rest in blocks."""

import codecs
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from costeval.config.sources import SPACE, Source
from costeval.data.model.line_count import LineCount
from costeval.data.read import header, second_header, short_rows
from costeval.data.read.block_parser import BlockParser, ColumnKinds
from costeval.data.read.fields import Fields, with_single_spaces
from costeval.data.read.file_formats import refuse_binary
from costeval.data.read.files import File
from costeval.data.read.reader import Reader, ReadRequest, ReadTask
from costeval.data.read.records import Block, Dialect
from costeval.data.read.row_names import has_row_names
from costeval.data.read.split_lines import Row, split_lines
from costeval.data.read.text import MOST_ROW_BYTES, as_utf8, not_in_encoding, row_too_long
from costeval.errors import DataError

_HEAD_BYTES = 1 << 18
_MOST_BLOCK_BYTES = 8 << 20
_SCANNED_ROWS = 1 << 14
_MOST_ROWS_TO_EXPLAIN = 1 << 21
_PACKING_RATIO = 5


class Delimited(Reader):
    unit = "line"
    file: File

    def __init__(self, file: File, size: int, source: Source, wanted: Collection[str]) -> None:
        self.file, self.label, self.encoding = file, file.label, source.encoding
        head = self._head()
        text = head.removeprefix(codecs.BOM_UTF8)
        lines = text.splitlines(keepends=True)[: header.SEARCHED_ROWS]
        if not text.strip():
            raise DataError(f"{self.label}: is empty: it has no header and no rows.")
        refuse_binary(file, head)

        delimiter, rows, choice = self._choose_delimiter(lines, source, wanted)
        cells, first, last = rows[choice.row]
        if "\ufffd" in "".join(cells) or (b"\0" in head and not choice.matched):
            raise not_in_encoding(self.label, self.encoding, f"line {last}")
        if sum(map(len, lines[first - 1 : last])) > MOST_ROW_BYTES:
            raise row_too_long(self.label, first)
        above = second_header.first_row_above([row.cells for row in rows], choice.row, wanted)
        if above is not None:
            raise second_header.two_tables(self.label, self.unit, first, rows[above].first_line)

        self.header = header.names_of(cells)
        self.points_are_decimal = delimiter in (",", SPACE) or len(self.header) == 1
        character = " " if delimiter == SPACE else delimiter
        self.dialect = Dialect(self.label, character, source.skip_footer, len(self.header) > 1, delimiter == SPACE)
        blanks = sum(map(self.dialect.is_blank, lines[: first - 1]))
        self.before_rows = LineCount(titles=first - 1 - blanks, header=last - first + 1, blanks=blanks)
        self.first_line = last + 1
        self.start = len(head) - len(text) + sum(map(len, lines[:last]))
        body = head[self.start :]
        self.row_bytes = max(len(body) / max(body.count(b"\n"), body.count(b"\r"), 1), len(cells), 1)
        self.text_bytes = len(head) if len(head) < _HEAD_BYTES else size * (_PACKING_RATIO if file.packing else 1)
        self.estimate = int(self.text_bytes / self.row_bytes)

        filled = [row for row in rows[choice.row + 1 :] if any(cell.strip() for cell in row.cells)]
        if filled and len(cells) == len(self.header) and self._has_row_names(filled[0], lines, lines[first - 1]):
            self.header = header.names_of(["", *cells])
        usual = Counter(len(row.cells) for row in filled).most_common(1)
        self.width = max(len(self.header), usual[0][0] if usual else 0)
        self._kinds: list[int] | None = None
        self._kinds_lock = threading.Lock()

    def _head(self) -> bytes:
        """Return the start of the file: enough for a few lines, however long."""
        with as_utf8(self.file, self.encoding) as stream:
            head = more = stream.read(_HEAD_BYTES)
            while more and _HEAD_BYTES <= len(head) <= MOST_ROW_BYTES and head.count(b"\n") + head.count(b"\r") < 4:
                more = stream.read(len(head))
                head += more
        return head

    def _choose_delimiter(
        self, lines: Sequence[bytes], source: Source, wanted: Collection[str]
    ) -> tuple[str, list[Row], header.Choice]:
        """Return the delimiter that gives the best header, the first rows as it divides them, and that header."""
        texts = [line.decode(errors="replace") for line in lines]

        def tried(delimiter: str) -> tuple[str, list[Row], header.Choice]:
            rows = split_lines(texts, delimiter)
            return delimiter, rows, header.choose([row.cells for row in rows], wanted)

        stated = source.delimiter or ("\t" if source.format == "tsv" else None)
        present = [delimiter for delimiter in ";\t|" if any(delimiter in text for text in texts)]
        best = max(map(tried, [stated] if stated else [",", *present]), key=lambda trial: trial[2].fit)
        if not stated and not best[2].matched and best[2].width < 2 and tried(SPACE)[2].matched > 1:
            raise DataError(
                f"{self.label}: seems to have blanks between its columns.\nGive the source `delimiter: space`."
            )
        return best

    def _has_row_names(self, first_row: Row, lines: Sequence[bytes], header_line: bytes) -> bool:
        """Return whether the rows start with R's row names. The whole file is read only if its first row does."""
        named = len(self.header)
        if len(first_row.cells) != named + 1 or not lines[first_row.first_line - 1].lstrip().startswith(b'"'):
            return False
        blocks = (Fields(block, self.dialect) for block in self._blocks(_SCANNED_ROWS) if block.text)
        return has_row_names(blocks, named, header_line.lstrip().startswith(b'"'), self.label)

    def _blocks(self, rows: int) -> Iterator[Block]:
        size = min(int(rows * self.row_bytes) + 1, _MOST_BLOCK_BYTES)
        before = self.before_rows
        with as_utf8(self.file, self.encoding) as stream:
            stream.read(self.start)
            for block in self.dialect.blocks(stream.readinto, size, self.first_line):
                block, before = block._replace(around=block.around + before), LineCount()
                yield with_single_spaces(block, self.dialect) if self.dialect.joins_blanks else block

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        parser = BlockParser(self.dialect, self.header, self.width, self.first_line, request, self.text_bytes)
        for block in self._blocks(request.rows):
            kinds: ColumnKinds = self._column_kinds
            if request.remote:  # a cluster's workers cannot ask, so they are told beforehand
                has_short_rows = block.text and parser.has_short_rows(Fields(block, self.dialect))
                kinds = partial(list, self._column_kinds() if has_short_rows else [])
            yield partial(parser.parse, block, kinds)

    def _column_kinds(self) -> list[int]:
        with self._kinds_lock:
            if self._kinds is None:
                self._kinds = short_rows.column_kinds(self.header, self.scan(range(len(self.header)), _SCANNED_ROWS))
            return self._kinds

    def refuse_second_header(self) -> None:
        if self.estimate <= _MOST_ROWS_TO_EXPLAIN:  # the run stops either way, and a typing error should not wait long
            for _ in self.scan(range(len(self.header)), _SCANNED_ROWS):
                pass
