"""Reads a text file as UTF-8, in large blocks of whole lines."""

import codecs
from array import array
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from headrace.connectors.formats.base import FileReader
from headrace.connectors.formats.encodings import is_ebcdic
from headrace.model.errors import RunError
from headrace.model.limits import MAX_RECORD_BYTES

BLOCK_BYTES = 8 << 20
_LOOK_AHEAD_BYTES = 4 << 10
_END_OF_FILE = b"\x1a"
"""DOS and mainframe transfers leave it after the last line."""

# glibc keeps twice the largest piece that was freed, up to 32 MB (see mallopt(3)). It would give
# each block's memory back, and fault it in again for the next. This piece is never touched.
bytes(31 << 20)


@contextmanager
def text_stream(reader: FileReader) -> Iterator[pa.NativeFile]:
    name, encoding = reader.file.name, reader.options.encoding

    def from_ebcdic(data: pa.Buffer) -> bytes:
        text = bytes(data).decode(encoding)
        # Mainframes end lines with NEL.
        return (text.replace("\x85", "\n") if reader.options.line_end is None else text).encode()

    try:
        with reader.stream() as stream:
            if is_ebcdic(encoding):
                yield pa.TransformInputStream(stream, from_ebcdic)
            else:
                yield pa.transcoding_input_stream(stream, encoding, "utf-8")
    except UnicodeError as error:
        raise RunError(f"{name} is not {encoding} text ({error}). Check `encoding`.") from None


def blocks(reader: FileReader, skip: int = 0, size: int | None = None) -> Iterator[bytes]:
    """The file after `skip` lines and any byte-order mark. Only the last block may end mid-line."""
    pieces = _whole_records if reader.options.line_end else _whole_lines
    for written in pieces(reader, size or BLOCK_BYTES):
        block, start = reader.respelling.applied(written, reader.file.name), 0
        while skip and start < len(block):
            start, skip = _end_of_line(block, start), skip - 1
        if start < len(block):
            yield block[start:]


def _whole_lines(reader: FileReader, size: int) -> Iterator[bytes]:
    with text_stream(reader) as stream:
        rest = stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        if isinstance(stream, pa.OSFile):  # Reading them again spares a copy of the first block.
            stream.seek(stream.tell() - len(rest))
            rest = b""
        # Reading as much again keeps a long line from being copied for each block.
        while more := stream.read(_up_to_line_end(stream, max(size, len(rest)))):
            # A \r at the very end may be half of \r\n.
            end = more.rfind(b"\n") + 1 or more.rfind(b"\r", 0, -1) + 1
            if end:
                is_whole = not rest and end == len(more)
                yield more if is_whole else b"".join((rest, memoryview(more)[:end]))
                rest = more[end:]
            else:
                rest += more
                require_short(reader, rest, "A line")
        if rest and rest != _END_OF_FILE:
            yield rest


def _whole_records(reader: FileReader, size: int) -> Iterator[bytes]:
    end = (reader.options.line_end or "").encode()
    with text_stream(reader) as stream:
        rest = stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        while more := stream.read(max(size, len(rest))):
            data = rest + more
            # Only splitting from the left finds the right `||` in `|||`.
            overlaps = any(end.startswith(end[n:]) for n in range(1, len(end)))
            rest = (data.split(end) if overlaps else data.rsplit(end, 1))[-1]
            require_short(reader, rest, "A record")
            if len(rest) < len(data):
                yield data[: len(data) - len(rest)]
        # An editor ends the file with a line end of its own.
        if rest.strip(b"\r\n"):
            yield rest


def _up_to_line_end(stream: pa.NativeFile, size: int) -> int:
    """Where a file allows a look ahead, a block that ends with its line need not be copied."""
    if not isinstance(stream, pa.OSFile):
        return size
    start = stream.tell()
    left: int = stream.size() - start
    if left <= size:
        return left
    ahead: bytes = stream.read_at(_LOOK_AHEAD_BYTES, start + size)
    stream.seek(start)
    return size + ahead.find(b"\n") + 1


def require_short(reader: FileReader, record: bytes | bytearray, what: str) -> None:
    if len(record) > MAX_RECORD_BYTES:
        limit = f"{MAX_RECORD_BYTES >> 20} MB, the most that one record may take"
        start = record[:40].decode(errors="replace")
        raise RunError(f"{what} in {reader.file.name} runs past {limit}. It starts {start!r}.")


def _end_of_line(block: bytes, start: int) -> int:
    newline = block.find(b"\n", start)
    newline = len(block) if newline < 0 else newline
    lone_return = block.find(b"\r", start, max(newline - 1, start))
    return (newline if lone_return < 0 else lone_return) + 1


def is_utf8(data: bytes) -> bool:
    if data.isascii():
        return True
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def as_texts(records: list[bytes]) -> pa.Array:
    try:
        return pa.array(records, pa.string())
    except pa.ArrowInvalid:
        return pa.array([record.decode(errors="replace") for record in records], pa.string())


def lines_as_texts(block: bytes) -> pa.Array:
    """The lines of a block of UTF-8, without making a Python object of each."""
    from pyarrow import compute

    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    bounds = array("i", (0, len(block) - block.endswith(b"\n")))
    whole = pa.StringArray.from_buffers(1, pa.py_buffer(bounds), pa.py_buffer(block))
    return compute.split_pattern(whole, "\n").values


def trimmed(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    from pyarrow import compute

    return compute.utf8_trim(texts, " \t\u00a0")


NOT_UTF8 = "the text is not UTF-8; set `encoding`, for example to windows-1252 or utf-16"
