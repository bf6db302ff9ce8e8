"""Text whose fields lie at fixed places, counted in characters."""

import codecs
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import pyarrow as pa
from pyarrow import compute

from headrace.connectors.formats import blocks
from headrace.connectors.formats.base import (
    Expected,
    FileColumn,
    FileReader,
    Format,
    Part,
    Wanted,
    Writing,
)
from headrace.connectors.formats.delimited_output import field_text, holds_line_end
from headrace.connectors.formats.footer import without_footer
from headrace.connectors.formats.options import FileOptions, ReadOptions, WriteOptions
from headrace.connectors.formats.record_arrays import Problems, between_skips, of_width, split_lines
from headrace.connectors.formats.shortcut import converted, is_worthwhile
from headrace.connectors.formats.text_output import TextFile
from headrace.connectors.formats.tidying import with_nulls
from headrace.connectors.store import Store, StoredFile
from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import shown
from headrace.expressions.tree import Column, Expr
from headrace.model.errors import Mistake, counted
from headrace.model.names import fold
from headrace.model.types import VARCHAR, DataType


@dataclass(frozen=True)
class Place:
    name: str
    start: int
    """From 0."""
    width: int
    is_right: bool
    fill: str
    is_text: bool

    @property
    def end(self) -> int:
        return self.start + self.width


def places_of(options: FileOptions, types: Mapping[str, DataType | None]) -> list[Place]:
    if options.widths and len(options.widths) != len(types):
        message = f"There are {counted(len(types), 'column')}, but {len(options.widths)} widths."
        raise Mistake(message, "file-layout", ("widths",))
    if not types:
        raise Mistake(
            "Give the columns' `widths`, such as [8, 20, 10].", "file-layout", ("widths",)
        )
    places: list[Place] = []
    for number, (name, data_type) in enumerate(types.items()):
        own, is_text = options.field(name), data_type is None or data_type.is_text
        length = data_type.size if data_type and is_text else None
        width = own.width or (options.widths[number] if options.widths else length)
        if width is None:
            message = (
                f"The width of {name} is unknown. Set `widths`, or its `width` under `fields`."
            )
            raise Mistake(message, "file-layout", ("widths",))
        start = own.start - 1 if own.start else places[-1].end if places else 0
        is_number = own.fill == "0" or bool(data_type and data_type.is_number)
        is_right = own.align == "right" if own.align else is_number
        places.append(Place(name, start, width, is_right, own.fill, is_text))
    return places


def _length(options: FileOptions, places: Sequence[Place]) -> int:
    end = max(place.end for place in places)
    if options.record_length and options.record_length < end:
        raise Mistake(f"The columns take {end} characters.", "file-layout", ("record_length",))
    return options.record_length or end


def _has_header(options: FileOptions) -> bool:
    """Such files seldom have one, and a row must not be lost as one."""
    return options.header and "header" in options.model_fields_set


class FixedWidthReader(FileReader):
    def __init__(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> None:
        super().__init__(store, file, options, expected)
        names = list(expected.names)
        if expected.wants_others:
            names += [f"column_{n + 1}" for n in range(len(names), len(options.widths))]
        self._places = places_of(options, {name: expected.types.get(fold(name)) for name in names})
        self._length = _length(options, self._places)
        self.columns = [FileColumn(name) for name in names]
        if _has_header(options):
            if not expected.names:
                self.columns = self._named_by_header()
            self.options = options.model_copy(update={"skip": options.skip + 1})
        self.first_line = self.options.skip + 1

    def _named_by_header(self) -> list[FileColumn]:
        header = next((each[0].as_py() for each in self._records() if len(each)), b"")
        text = header.decode(errors="replace")
        return [FileColumn(text[at.start : at.end].strip() or at.name) for at in self._places]

    def _records(self) -> Iterator[pa.Array]:
        if self.options.line_end == "":
            yield from between_skips(self, self._unended(), partial(bytes.decode, errors="replace"))
            return
        for block in without_footer(self, blocks.blocks(self, self.options.skip), b" \t\r\n\x1a"):
            assert isinstance(block, bytes)
            if b"\r" in block:
                yield split_lines(block.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
            else:
                yield split_lines(block)

    def _unended(self) -> Iterator[pa.Array]:
        decoder, rest = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), ""
        length = self._length

        def records(text: str) -> pa.Array:
            if text.isascii() and not len(text) % length:
                return of_width(text.encode(), length)
            cut = (text[at : at + length] for at in range(0, len(text), length))
            return pa.array([each.encode(errors="surrogateescape") for each in cut], pa.binary())

        with blocks.text_stream(self) as stream:
            while data := stream.read(blocks.BLOCK_BYTES):
                text = rest + decoder.decode(data)
                end = len(text) - len(text) % length
                rest = text[end:]
                yield records(text[:end])
        if (rest := rest + decoder.decode(b"", final=True)).strip("\r\n\x1a"):
            yield records(rest)

    def parts(self, wanted: Wanted) -> Iterator[Callable[[], Part]]:
        for records in self._records():
            yield partial(self._part, records, wanted)

    def _part(self, records: pa.Array, wanted: Wanted) -> Part:
        problems, numbers = Problems(), None
        is_filled = compute.match_substring_regex(records, r"[^ \t\x1a]")
        empty = len(records) - is_filled.true_count
        line_count, dropped = len(records), 0 if self.options.keep_empty_rows else empty
        if dropped:
            numbers = compute.indices_nonzero(is_filled).cast(pa.int64())
            records, is_filled = records.filter(is_filled), is_filled.filter(is_filled)
        lines = self.respelling.records(_decoded(records, problems))
        is_ascii = not compute.string_is_ascii(lines).false_count
        if not self.options.ragged:
            self._check_lengths(lines, is_filled, is_ascii, problems)
        columns = []
        for index in wanted.places:
            texts = self._field(lines, self._places[index], is_ascii)
            is_large = is_worthwhile(records.nbytes)
            columns.append(converted(texts, wanted.types.get(index)) if is_large else texts)
        text = lines if wanted.with_text else None
        return Part(columns, len(lines), line_count, numbers, problems.reasons, text, dropped)

    def _check_lengths(
        self, lines: pa.Array, is_filled: pa.Array, is_ascii: bool, problems: Problems
    ) -> None:
        lengths = (compute.binary_length if is_ascii else compute.utf8_length)(lines)
        said = lengths, f" characters, but {self._length} expected"
        is_short = compute.and_(compute.less(lengths, self._length), is_filled)
        problems.add(is_short, *said, "; if lines lack their trailing blanks, set `ragged`")
        if compute.greater(lengths, self._length).true_count:
            used = compute.utf8_length(compute.ascii_rtrim(lines, " "))
            problems.add(compute.greater(used, self._length), *said)

    def _field(self, lines: pa.Array, place: Place, is_ascii: bool) -> pa.Array:
        if is_ascii:
            texts = compute.binary_slice(lines.view(pa.binary()), place.start, place.end)
            texts = texts.view(pa.string())
        else:
            texts = compute.utf8_slice_codeunits(lines, place.start, place.end)
        options = self.options
        if options.null_by_start and options.null_text:
            texts = compute.if_else(compute.starts_with(texts, options.null_text), None, texts)
        if place.is_text and (options.keep_padding or options.keep_empty_text):
            # Only a line that ends too early has nothing in a field.
            texts = with_nulls(texts, ["", *self._null_texts(place)])
            return texts if options.keep_padding else _unpadded(texts, place, options)
        return with_nulls(_unpadded(texts, place, options), ["", *self._null_texts(place)])

    def _null_texts(self, place: Place) -> list[str]:
        null_text = self.options.null_text
        if self.options.repeat_null:
            return [(null_text * place.width)[: place.width]]
        width = place.width if null_text else 0
        return [null_text, null_text.rjust(width), null_text.ljust(width)]


def _unpadded(texts: pa.Array, place: Place, options: ReadOptions) -> pa.Array:
    # Zeros are part of a number.
    fill = " " if place.fill == "0" and not place.is_text else place.fill
    kind = "ascii" if fill.isascii() else "utf8"
    side = "trim" if not place.is_text else "ltrim" if place.is_right else "rtrim"
    texts = getattr(compute, f"{kind}_{side}")(texts, fill)
    return blocks.trimmed(texts) if options.trim else texts


def _decoded(records: pa.Array, problems: Problems) -> pa.Array:
    try:
        return records.cast(pa.string())
    except pa.ArrowInvalid:
        written = records.to_pylist()
        problems.add(pa.array([not blocks.is_utf8(each) for each in written]), blocks.NOT_UTF8)
        return blocks.as_texts(written)


def _padded(column: Column, place: Place, options: WriteOptions) -> Expr:
    own = options.field(column.name)
    null_text = options.null_text if own.null_text is None else own.null_text
    null_text = (null_text * place.width)[: place.width] if options.repeat_null else null_text
    if len(null_text) > place.width:
        raise Mistake(f"This is longer than {column.name}.", at=("null_text",))
    text = build.shared(build.unpadded(field_text(column, options)))
    padded: Expr = call(
        "pad_left" if place.is_right else "pad_right", VARCHAR, text, place.width, place.fill
    )
    if place.fill == "0" and not place.is_text:
        if not place.is_right:
            raise Mistake("Zeros on the right would change the value.", at=("fields", column.name))
        digits = call(
            "pad_left", VARCHAR, call("text_from", VARCHAR, text, 2), place.width - 1, "0"
        )
        is_signed = build.test("in", call("left", VARCHAR, text, 1), "-", " ")
        padded = build.when(is_signed, build.concat(call("left", VARCHAR, text, 1), digits), padded)
    is_long = build.test("longer_than", text, place.width)
    value = build.coalesce(padded, null_text.ljust(place.width))
    value = build.guard(
        value, is_long, shown(text), f" is too long for {counted(place.width, 'character')}"
    )
    if options.unchecked:
        return value
    if null_text.strip():
        value = build.guard(
            value, build.equal(text, null_text), shown(text), " would be read as null"
        )
    if column.type.is_number or column.type.is_dated:
        return value
    return build.guard(value, holds_line_end(text, options), shown(text), " holds a line end")


class FixedWidth(Format):
    names = "fixed fwf"
    settings = """
        widths start width align fill keep_padding record_length line_end encoding skip skip_footer
        footer_count null_text repeat_null null_by_start trim ragged keep_empty_rows keep_empty_text
        zero_fill implied_decimals unchecked"""
    extension = "fwf"
    has_limits = True
    reader = FixedWidthReader
    has_nulls = False
    is_padded = True

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        places = places_of(options, {column.name: column.type for column in columns})
        pairs = sorted(zip(places, columns, strict=True), key=lambda pair: pair[0].start)
        for (before, _), (after, _) in pairwise(pairs):
            if after.start < before.end:
                raise Mistake(f"{after.name} overlaps {before.name}.", at=("fields",))
        fields, header = [], ""
        for place, column in pairs:
            gap, value = " " * (place.start - len(header)), _padded(column, place, options)
            fields.append((column.name, build.concat(gap, value) if gap else value))
            header += gap + column.name[: place.width].ljust(place.width)
        end = " " * (_length(options, places) - len(header))
        end += "\n" if options.line_end is None else options.line_end
        file = TextFile(options, name, "", end, header if _has_header(options) else None)
        return file.writing(fields, can_fail=True)


FORMAT = FixedWidth()
