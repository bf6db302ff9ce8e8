"""Divides a source's files among tasks. Each task reads its share with the ordinary readers.

A large text file is cut at line ends. A first pass counts each piece's lines, so that rows keep
their line numbers, and undoes any cut that fell inside a quoted field.
"""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any, cast

import pyarrow as pa

from headrace.connectors.file_set import FileSet
from headrace.connectors.formats import blocks
from headrace.connectors.formats.base import Expected, FileReader, compression_of
from headrace.connectors.formats.delimited import DelimitedReader
from headrace.connectors.formats.json_lines import JsonLinesReader
from headrace.connectors.formats.parquet import ParquetReader
from headrace.connectors.formats.trimmings import LAST_ROWS
from headrace.connectors.spark.tasks import Batches, unseen
from headrace.connectors.store import Store, StoredFile
from headrace.model.errors import RunError
from headrace.model.limits import MAX_RECORD_BYTES

Mapper = Callable[[Sequence[Callable[[], Any]]], list[Any]]
"""Has workers make the calls, and gives their results."""

_MOST_SHARES = 10_000
_SOUGHT_BYTES = 64 << 10
_CUT = re.compile(rb"\n[^\xef]")
"""Not before what may be a byte-order mark, which readers drop from the start of a file."""
_KEEPS_LINE_ENDS = re.compile(r"utf-8|ascii|iso8859-\d+|cp125\d")


class _Window:
    """Stands in for a store, and gives only the lines between two offsets of a file."""

    def __init__(self, store: Store, start: int, end: int) -> None:
        self._store, self._start, self._end = store, start, end

    def open(self, file: StoredFile) -> pa.NativeFile:
        whole = self._store.open(file)
        start, end = (_cut_after(whole, each) for each in (self._start, self._end))
        return whole.get_stream(start, end - start)


def _cut_after(file: pa.NativeFile, offset: int) -> int:
    while 0 < offset < file.size():
        if found := _CUT.search(file.read_at(_SOUGHT_BYTES + 1, offset)):
            return offset + found.start() + 1
        offset += _SOUGHT_BYTES
    return min(offset, int(file.size()))


@dataclass(frozen=True)
class _Piece:
    number: int
    """That of its file."""
    size: int
    reader: FileReader | None = None
    """None for a whole file."""
    lines_before: int = 0


@dataclass(frozen=True)
class FileShare:
    source: FileSet
    """Without its readers, which may hold more than can be sent."""
    store: Store
    expected: Expected
    pieces: Sequence[tuple[StoredFile, _Piece]]
    indexes: Sequence[int]
    origin: int
    """The index of the column that has each row's file and line."""
    note: dict[str, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(piece.size for _, piece in self.pieces)

    def read(self) -> Batches:
        from pyarrow import compute

        self.note.update(empty_rows=0, notes={})
        for file, piece in self.pieces:
            format = self.source.formats[piece.number]
            with _seeing(self.store, file):
                reader = piece.reader or format.open(
                    self.store, file, self.source.options, self.expected
                )
                source = self.source.only(piece.number, reader)
                for batch in source.read(self.indexes):
                    if piece.lines_before and self.origin in self.indexes:
                        at = self.indexes.index(self.origin)
                        origins = compute.add(batch[at], piece.lines_before)
                        batch = batch.set_column(at, batch.field(at), origins)
                    yield batch
            self.note["empty_rows"] += source.empty_rows
            self.note["notes"] |= {piece.number: list(reader.notes)} if reader.notes else {}


def take_notes(source: FileSet, notes: Sequence[dict[str, Any]]) -> None:
    """Let a source report what its shares have seen."""
    source.empty_rows = sum(note["empty_rows"] for note in notes)
    for note in notes:
        for number, lines in note["notes"].items():
            source.readers[int(number)].notes = lines


@contextmanager
def _seeing(store: Store, file: StoredFile) -> Iterator[None]:
    try:
        yield
    except RunError:
        if not store.find(store.path_of(file)):
            raise unseen(store.identity(store.path_of(file))) from None
        raise


def file_shares(
    source: FileSet, indexes: Sequence[int], origin: int, share_bytes: int, each: Mapper
) -> list[FileShare]:
    sizes = [_size(reader) for reader in source.readers]
    share_bytes = max(share_bytes, sum(filter(None, sizes)) // _MOST_SHARES, 1)
    pieces: list[_Piece] = []
    texts: dict[int, list[int]] = {}
    for number, (reader, size) in enumerate(zip(source.readers, sizes, strict=True)):
        count = round((size or 0) / share_bytes)
        if size and count > 1 and _may_be_cut(reader):
            if isinstance(reader, ParquetReader):
                pieces += _row_groups(number, reader, size, count)
            else:
                texts[number] = [size * place // count for place in range(count + 1)]
        else:
            pieces.append(_Piece(number, share_bytes if size is None else size))
    pieces += _text_pieces(source, texts, each)
    groups: list[list[tuple[StoredFile, _Piece]]] = []
    room = 0
    for piece in sorted(pieces, key=lambda piece: piece.number):
        if piece.size > room or not groups:
            groups.append([])
            room = share_bytes
        groups[-1].append((source.readers[piece.number].file, piece))
        room -= piece.size
    bare, first = copy(source), source.readers[0]
    bare.readers = []
    return [FileShare(bare, first.store, first.expected, g, indexes, origin) for g in groups]


def _size(reader: FileReader) -> int | None:
    with reader.store.open(reader.file) as opened:
        return int(opened.size()) if opened.seekable() else None


def _may_be_cut(reader: FileReader) -> bool:
    options = reader.options
    if compression_of(reader.file.name) or options.first_rows is not None:
        return False
    if isinstance(reader, ParquetReader):
        return True
    if type(reader) not in (DelimitedReader, JsonLinesReader):
        return False
    if options.skip_footer or options.footer_count or options.line_end or options.escape:
        return False
    with reader.store.open(reader.file) as opened:
        has_line_feeds = b"\n" in opened.read(1 << 20)
    return has_line_feeds and bool(_KEEPS_LINE_ENDS.fullmatch(codecs.lookup(options.encoding).name))


def _row_groups(number: int, reader: ParquetReader, size: int, count: int) -> Iterator[_Piece]:
    rows = reader.rows_of_groups
    step = max(-(-len(rows) // count), 1)
    for start in range(0, len(rows), step):
        own = copy(reader)
        own.row_groups = list(range(len(rows))[start : start + step])
        yield _Piece(number, size // count, own, sum(rows[:start]))


def _between(reader: FileReader, start: int, end: int, *, is_last: bool) -> FileReader:
    own = copy(reader)
    own.store = cast(Store, _Window(reader.store, start, end))
    if start:
        own.first_line, own.options = 1, own.options.model_copy(update={"skip": 0})
    if not is_last:  # Its last row must not be suspected of being a footer.
        own.options = own.options.model_copy(update={"skip_footer": 0})
    return own


def _surveyed(store: Store, reader: FileReader, is_last: bool) -> tuple[int, bool]:
    """How many lines a piece has, and whether it can be read by itself."""
    lines, unfinished, filled = 0, b"", 0
    syntax = reader.syntax if isinstance(reader, DelimitedReader) else None
    blanks = b" \t" + (syntax.delimiter if syntax else b"")
    with _seeing(store, reader.file):
        for block in blocks.blocks(reader, reader.first_line - 1):
            lines += block.count(b"\n")
            if b"\r" in block:
                lines += block.count(b"\r") - block.count(b"\r\n")
            if filled < LAST_ROWS:
                filled += len(block.translate(None, blanks).split(None, LAST_ROWS))
            if syntax and (unfinished or not syntax.has_only_single_lines(block)):
                _, unfinished = syntax.split_finished(unfinished + block)
            if len(unfinished) > MAX_RECORD_BYTES:
                break
    # The first piece must get past the header, and the last must show whether totals end the file.
    return lines, filled >= LAST_ROWS if is_last else lines > 0 and not unfinished


def _text_pieces(source: FileSet, cuts: dict[int, list[int]], each: Mapper) -> Iterator[_Piece]:
    found: dict[tuple[int, int, int], tuple[int, bool]] = {}

    def spans(number: int) -> list[tuple[int, int, int]]:
        return [(number, *ends) for ends in pairwise(cuts[number])]

    def reader_of(number: int, start: int, end: int) -> FileReader:
        return _between(source.readers[number], start, end, is_last=end == cuts[number][-1])

    while new := [s for n in cuts if len(cuts[n]) > 2 for s in spans(n) if s not in found]:
        calls = [
            partial(_surveyed, source.readers[s[0]].store, reader_of(*s), s[2] == cuts[s[0]][-1])
            for s in new
        ]
        found.update(zip(new, each(calls), strict=True))
        for number in {span[0] for span in new}:
            first, *inner, last = cuts[number]
            unsound = {
                start if end == last else end
                for _, start, end in spans(number)
                if not found[number, start, end][1]
            }
            cuts[number] = [first, *(cut for cut in inner if cut not in unsound), last]
    for number in cuts:
        before = 0
        for span in spans(number):
            piece = _Piece(number, span[2] - span[1], reader_of(*span))
            yield replace(piece, lines_before=before)
            assert piece.reader is not None
            before += piece.reader.first_line - 1 + found.get(span, (0,))[0]
