"""Finds a delimited file's header, its delimiter and the line on which its rows start."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from headrace.connectors.formats import extension
from headrace.connectors.formats.base import FileReader
from headrace.connectors.formats.blocks import NOT_UTF8, blocks, is_utf8, require_short
from headrace.connectors.formats.records import RecordSyntax, line_count, record_syntax
from headrace.connectors.formats.respelling import ANY_DELIMITER, is_usual_delimiter
from headrace.connectors.formats.trimmings import NUMBER_LIKE, header_below_details
from headrace.model.errors import Mistake, counted
from headrace.model.names import fold

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
_LINES_EXAMINED = 30
_SAMPLE_BYTES = 4 << 10
_SEP_LINE = re.compile(rb'"?sep=([\t !#-~])"?[,;\t]*', re.IGNORECASE)
_QUOTED_FIELD = rb'(?<![^,;\t|]) *+"(?:[^"]++|"")*+" *+(?![^,;\t|\r\n])'
_IN_QUOTES = re.compile(_QUOTED_FIELD)
_FIRST_RECORD = re.compile(rb"(?:%s|[^\r\n][^,;\t|\r\n\" ]*+)*+" % _QUOTED_FIELD)


@dataclass(frozen=True)
class Layout:
    syntax: RecordSyntax
    names: Sequence[str]
    """One for each field; empty where the header gives none."""
    lines_before: int
    """The lines above the first row."""
    note: str | None = None


@dataclass(frozen=True)
class _Line:
    """A line near the top of a file, read as if it were the header."""

    index: int
    delimiters: list[str]
    """The likeliest; more than one is a tie."""
    record: bytes
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(NUMBER_LIKE.fullmatch(cell) for cell in self.cells)

    def has(self, names: Sequence[str]) -> bool:
        return set(map(fold, names)) <= set(map(fold, self.cells))


class _Top:
    """The first lines of a file, after those that `skip` passes over."""

    def __init__(self, reader: FileReader) -> None:
        self.reader = reader
        self.name = reader.file.name
        self.lines = _first_lines(reader)
        self.given = reader.options.delimiter
        if self.given and not is_usual_delimiter(self.given):
            self.given = ANY_DELIMITER
        elif reader.options.escape:
            self.given = self.given or ","
        if self.lines and reader.options.header:
            self.lines[0] = self.lines[0].removeprefix(reader.options.header_prefix.encode())
        self.start = 0
        if self.lines and (said := _SEP_LINE.fullmatch(self.lines[0].strip(b" \r\n"))):
            self.given, self.start = self.given or said[1].decode(), 1
        self.usual = self.given or ("\t" if extension(self.name) in ("tsv", "tab") else ",")

    def line(self, index: int) -> _Line:
        text = self.lines[index]
        bare = text
        if b'"' in text:
            text = b"".join(self.lines[index:])
            found = _FIRST_RECORD.match(text)
            bare = _IN_QUOTES.sub(b"", found[0] if found else b"")
        counts = {each: bare.count(each.encode()) for each in DELIMITERS}
        most = [each for each, count in counts.items() if count == max(counts.values()) > 0]
        delimiters = [self.usual] if self.given or not most else most
        syntax = record_syntax(delimiters[0], delimiters[0] != " ")
        record = syntax.first(text)
        cells = map(self.reader.respelling.text, syntax.cells(record))
        return _Line(index, delimiters, record, list(cells))

    def filled_lines(self) -> Iterator[_Line]:
        lines = (self.line(index) for index in range(self.start, len(self.lines)))
        return islice((line for line in lines if line.filled), _LINES_EXAMINED)

    def mistake(self, line: _Line, message: str, setting: str) -> Mistake:
        number = self.reader.options.skip + line.index + 1
        return Mistake(f"{self.name}, line {number}: {message}", "file-layout", (setting,))


def _first_lines(reader: FileReader) -> list[bytes]:
    lines: list[bytes] = []
    filled, above = 0, bytearray()
    for block in blocks(reader, reader.options.skip, _SAMPLE_BYTES):
        lines += (more := block.splitlines(keepends=True))
        with_values = (1 for line in more if line.strip(b" \t\r\n,;|"))
        filled += sum(islice(with_values, _LINES_EXAMINED + 1))
        if filled > _LINES_EXAMINED:
            break
        above += block
        require_short(reader, above, "The space above the header")
    return lines


def find_layout(reader: FileReader) -> Layout:
    top = _Top(reader)
    first = next(top.filled_lines(), None)
    if first and _is_garbled(first.record, reader.options.header):
        raise top.mistake(first, f"{NOT_UTF8}. If it is no text, set `format`.", "encoding")
    if not reader.options.header or (reader.options.by_position and first is None):
        return _without_header(top, first)
    if first is None:
        cause = "has nothing after `skip`" if reader.options.skip else "is empty"
        raise Mistake(f"{top.name} {cause}: it has no header line.", "file-layout", ("path",))
    header = first if reader.options.by_position else _header(top, first)
    if len(header.delimiters) > 1:
        tied = " and ".join(DELIMITERS[each] for each in header.delimiters)
        message = f"the header has as many of {tied}, so the delimiter is unclear. Set `delimiter`."
        raise top.mistake(header, message, "delimiter")
    delimiter = header.delimiters[0]
    later = record_syntax(delimiter, delimiter != " ").fields(header.record)[1:]
    is_spaced = (
        bool(later) and all(field.startswith(b" ") for field in later if field) and any(later)
    )
    syntax = record_syntax(delimiter, (is_spaced or reader.options.trim) and delimiter != " ")
    above = reader.options.skip + header.index
    note = None
    if header is not first:
        note = f"{top.name}: passed over {counted(above, 'line')} above the header."
    elif len(header.cells) == 1 and (below := _table_below(top, first)):
        skip = reader.options.skip + below.index
        note = f"{top.name} is read as one column. If it starts with a title, set `skip: {skip}`."
    cells = (
        header.cells[:-1]
        if reader.options.final_delimiter and not header.cells[-1]
        else header.cells
    )
    if reader.options.by_position and (names := reader.expected.names):
        cells = [*names, *(cells[len(names) :] if reader.expected.wants_others else ())]
    return Layout(syntax, _ended(reader, cells), above + line_count(header.record), note)


def _ended(reader: FileReader, names: Sequence[str]) -> Sequence[str]:
    """After a final delimiter comes a field with no name, which must be empty."""
    return [*names, ""] if reader.options.final_delimiter and names else names


def _is_garbled(record: bytes, is_header: bool) -> bool:
    """A row may hold a stray byte, but only UTF-16 and binary files are full of NULs."""
    if is_header:
        return b"\0" in record or not is_utf8(record)
    return record.count(0) > max(1, len(record) // 3)


def _without_header(top: _Top, first: _Line | None) -> Layout:
    options = top.reader.options
    syntax = record_syntax(top.usual, options.trim and top.usual != " ")
    width = len(syntax.fields(first.record)) - options.final_delimiter if first else 0
    names = top.reader.expected.names or [f"column_{number + 1}" for number in range(width)]
    if top.reader.expected.wants_others:
        names = [*names, *(f"column_{number + 1}" for number in range(len(names), width))]
    return Layout(syntax, _ended(top.reader, names), options.skip + top.start)


def _header(top: _Top, first: _Line) -> _Line:
    """The first line with values, unless that is a title."""
    required = top.reader.expected.required
    if required:
        if first.has(required):
            return first
        widest_above = 0
        for line in top.filled_lines():
            if line.has(required) and line.filled > widest_above:
                return line
            widest_above = max(widest_above, line.filled)
        return first
    if (index := _header_below(top, first)) is not None:
        skip = top.reader.options.skip + index
        message = (
            f"this looks like a title, with the header on line {skip + 1}. Set `skip: {skip}`; "
            "or, if it is the header, list its names under `columns`."
        )
        raise top.mistake(first, message, "skip")
    return first


def _header_below(top: _Top, first: _Line) -> int | None:
    if first.filled <= 2:
        index = header_below_details({line.index: line.cells for line in top.filled_lines()})
        if index is not None:
            return index
    below = None if first.filled == len(first.cells) > 1 else _table_below(top, first)
    # The header alone settles the delimiter, so a column of `a;b` is one column.
    return below.index if below and below.delimiters == first.delimiters else None


def _table_below(top: _Top, first: _Line) -> _Line | None:
    """A later line that looks more like a header than the first does."""
    lines = list(top.filled_lines())
    wider = next((n for n, line in enumerate(lines) if line.filled > first.filled), None)
    if wider is None:
        return None
    candidate, rows = lines[wider], lines[wider + 1 :]
    fitting = [row for row in rows if len(row.cells) == len(candidate.cells)]
    names_all = candidate.filled == len(candidate.cells) and not candidate.has_number
    stands_out = first.filled == 1 or any(row.has_number for row in fitting)
    return candidate if names_all and stands_out and len(fitting) * 2 > len(rows) else None
