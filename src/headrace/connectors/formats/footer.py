"""Sets aside the records at the end of a text file, and checks the row count that they state."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from headrace.connectors.formats.base import FileReader
from headrace.model.errors import RunError, counted

Chunk = bytes | list[bytes]
"""A block in which each line is a record, or records with their line ends."""

_LINE = re.compile(rb"[^\r\n]+")
_COUNT = re.compile(r"[0-9]{1,30}|[0-9]{1,3}(?:[,.' ][0-9]{3}){1,9}")


def has_records(chunk: Chunk, count: int, blanks: bytes) -> bool:
    records = chunk if isinstance(chunk, list) else (m[0] for m in _LINE.finditer(chunk))
    return len(list(islice((each for each in records if each.strip(blanks)), count))) == count


def records_backwards(chunk: Chunk, blanks: bytes) -> Iterator[tuple[int, bytes]]:
    """Those that have more than `blanks`, each with the index in the chunk at which it starts."""
    if isinstance(chunk, list):
        yield from ((n, chunk[n]) for n in reversed(range(len(chunk))) if chunk[n].strip(blanks))
        return
    end = len(chunk)
    while end := _filled_end(chunk, end, blanks):
        feed = chunk.rfind(b"\n", 0, end) + 1
        start = max(feed, chunk.rfind(b"\r", feed, end) + 1)
        yield start, chunk[start:end]
        end = start


def _filled_end(block: bytes, end: int, blanks: bytes) -> int:
    """As `rstrip` would, without copying the block."""
    while end and block[end - 1] in blanks:
        end -= 1
    return end


def without_footer(reader: FileReader, chunks: Iterable[Chunk], blanks: bytes) -> Iterator[Chunk]:
    """Sets the reader's `footer`. A record that has only `blanks` does not count as one of it."""
    size = reader.options.skip_footer
    if not size:
        yield from chunks
        return
    held: list[Chunk] = []
    for chunk in chunks:
        if has_records(chunk, size, blanks):
            yield from held
            held = []
        held.append(chunk)
    footer: list[bytes] = []
    while held and len(footer) < size:
        last = held.pop()
        rest = last if isinstance(last, list) else last.splitlines(keepends=True)
        while rest and len(footer) < size:
            if (record := rest.pop()).strip(blanks):
                footer.append(record.rstrip(b"\r\n"))
        if rest:
            held.append(rest if isinstance(last, list) else b"".join(rest))
    if len(footer) < size:
        raise missing_footer(reader, len(footer))
    records_read = (record.decode(errors="replace") for record in reversed(footer))
    reader.footer = "\n".join(map(reader.respelling.text, records_read))
    yield from held


def missing_footer(reader: FileReader, records: int) -> RunError:
    found = (
        f"it has {counted(records, 'record')}, and `skip_footer` is {reader.options.skip_footer}"
    )
    return RunError(f"{reader.file.name} lacks its footer: {found}.")


def check_count(reader: FileReader, rows: int) -> None:
    """`rows` takes in the bad ones."""
    pattern, name = reader.options.footer_count, reader.file.name
    if pattern is None:
        return
    found = re.search(pattern, reader.footer, re.MULTILINE)
    stated = (found[1] or "").strip() if found else ""
    if not _COUNT.fullmatch(stated):
        raise RunError(
            f"{name} lacks its footer: `footer_count` finds no count in {reader.footer[:200]!r}, "
            f"which follows {counted(rows, 'row')}. The file may be cut short."
        )
    count = int(re.sub("[^0-9]", "", stated))
    if count != rows:
        raise RunError(f"{name} has {counted(rows, 'row')}, but its footer states {count:,}.")
