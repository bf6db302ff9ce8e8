"""The syntax of delimited text: where records end, and which are well formed."""

import re
from functools import cache, cached_property

import pyarrow as pa

_QUOTED = rb'"(?:[^"]++|"")*+"'
_LINE_END = rb"(?:\r\n|\r|\n|\Z)"


class RecordSyntax:
    """A quote opens a field only at its start, and must close it. Elsewhere it is a character."""

    def __init__(self, delimiter: str, is_padded: bool) -> None:
        self.delimiter = delimiter.encode()
        self.is_padded = is_padded
        """Whether spaces around a field are not part of it."""
        self._sep = b"\\x%02x" % ord(delimiter)
        self._pad = b" *" if is_padded else b""

    def _field(self, unclosed: bytes = b"") -> bytes:
        quoted = rb"%s%s%s(?=[%s\r\n]|\Z)" % (self._pad, _QUOTED, self._pad, self._sep)
        return rb"(?>%s%s|[^%s\r\n]*+)" % (quoted, unclosed, self._sep)

    def _record(self, field: bytes) -> re.Pattern[bytes]:
        return re.compile(rb"(?!\Z)%s(?:%s%s)*+%s" % (field, self._sep, field, _LINE_END))

    @cached_property
    def _closed_record(self) -> re.Pattern[bytes]:
        return self._record(self._field())

    @cached_property
    def _open_field(self) -> bytes:
        return self._pad + rb'"(?:[^"]++|"")*+\Z'

    @cached_property
    def _any_record(self) -> re.Pattern[bytes]:
        return self._record(self._field(b"|" + self._open_field))

    @cached_property
    def _unfinished_record(self) -> re.Pattern[bytes]:
        return re.compile(rb"(?:%s%s)*?%s" % (self._field(), self._sep, self._open_field))

    @cached_property
    def _one_field(self) -> re.Pattern[bytes]:
        return re.compile(rb"(?:\A|%s)(%s)" % (self._sep, self._field()))

    def split(self, block: bytes) -> list[bytes]:
        """The records, with their line ends, of a block after which nothing can close a quote."""
        return self._closed_record.findall(block) if b'"' in block else block.splitlines(True)

    def first(self, block: bytes) -> bytes:
        found = self._closed_record.match(block)
        return found[0] if found else b""

    def has_only_single_lines(self, block: bytes) -> bool:
        return b'"' not in block or matches_whole(block, self.single_lines_pattern)

    def split_finished(self, block: bytes) -> tuple[list[bytes], bytes]:
        """The whole records of a block, and the start of one that the next block may finish."""
        records: list[bytes] = self._any_record.findall(block)
        is_unfinished = records and self._unfinished_record.match(records[-1])
        return (records[:-1], records[-1]) if is_unfinished else (records, b"")

    def fields(self, record: bytes) -> list[bytes]:
        """A record's fields as they are written, quotes included."""
        record = record.removesuffix(b"\n").removesuffix(b"\r")
        if b'"' not in record:
            return record.split(self.delimiter)
        # The leading delimiter keeps an empty first field from hiding the second.
        found: list[bytes] = self._one_field.findall(b" " + self.delimiter + record)
        return found[1:]

    def cells(self, record: bytes) -> list[str]:
        """Near enough to its values to tell what kind of record it is."""
        return [unquoted(field).decode(errors="replace").strip() for field in self.fields(record)]

    def with_rest_quoted(self, record: bytes, width: int) -> bytes:
        """A record whose last field holds all beyond it, unless that field is in quotes."""
        fields = self.fields(record)
        rest = self.delimiter.join(fields[width - 1 :])
        if len(fields) <= width or rest.lstrip(b" ").startswith(b'"'):
            return record
        quoted = b'"%s"' % rest.replace(b'"', b'""')
        return self.delimiter.join([*fields[: width - 1], quoted]) + b"\r\n"

    def unpadded(self, block: bytes) -> bytes:
        """Well-formed records, without the spaces around their fields."""
        if not self.is_padded:
            return block
        if b'"' not in block:
            return self._bare_unpadded(block)
        if not matches_whole(block, self._paired_quotes_pattern):
            records = ([f.strip(b" ") for f in self.fields(r)] for r in self.split(block))
            return b"".join(self.delimiter.join(fields) + b"\n" for fields in records)
        pieces = block.split(b'"')
        pieces[::2] = self._bare_unpadded(b'"'.join(pieces[::2])).split(b'"')
        return b'"'.join(pieces)

    def _bare_unpadded(self, text: bytes) -> bytes:
        # A line of spaces must stay a line, also at the end or between \r and \n.
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n") + b"\n"
        for edge in (self.delimiter, b"\n"):
            for padded in (edge + b" ", b" " + edge):
                while padded in text:
                    text = text.replace(padded, edge)
        return text.lstrip(b" ")

    @cached_property
    def _paired_quotes_pattern(self) -> str:
        """For RE2: a block in which every quote belongs to a quoted field."""
        sep = self._sep.decode()
        field = rf'(?: *"(?:[^"]|"")*" *|[^"{sep}\r\n]*)'
        return rf"\A(?:{field}[{sep}\r\n])*{field}\z"

    def _strict_field(self, inside_quotes: str) -> str:
        sep, pad = self._sep.decode(), self._pad.decode()
        start = f'[^"{sep}\\r\\n{" " * self.is_padded}]'
        return f'{pad}(?:"(?:{inside_quotes}|"")*"{pad}|{start}[^{sep}\\r\\n]*|)'

    @cached_property
    def single_lines_pattern(self) -> str:
        """For RE2: a block in which every quote is sound and no field spans lines."""
        field = self._strict_field(r'[^"\r\n]')
        return rf"\A(?:{field}[{self._sep.decode()}\r\n])*{field}\z"

    @cached_property
    def sound_pattern(self) -> str:
        """For RE2: a record in which every quote is sound."""
        field = self._strict_field('[^"]')
        return rf"\A{field}(?:{self._sep.decode()}{field})*\r?\n?\z"

    @cached_property
    def empty_pattern(self) -> str:
        """For RE2: a record with no values."""
        sep = self._sep.decode()
        blanks = " \t".replace(self.delimiter.decode(), "")
        return rf"\A(?:[{blanks}]*|[{sep}{' ' * self.is_padded}]*)\r?\n?\z"


def matches_whole(block: bytes, pattern: str) -> bool:
    """By RE2, which is far quicker than `re` and lets other threads run."""
    from pyarrow import compute

    return bool(compute.match_substring_regex(pa.scalar(block, pa.large_binary()), pattern).as_py())


@cache
def record_syntax(delimiter: str, is_padded: bool) -> RecordSyntax:
    return RecordSyntax(delimiter, is_padded)


def unquoted(field: bytes) -> bytes:
    field = field.strip()
    is_quoted = len(field) > 1 and field.startswith(b'"') and field.endswith(b'"')
    return field[1:-1].replace(b'""', b'"') if is_quoted else field


def line_count(text: bytes) -> int:
    return len(text.splitlines())
