"""JSON documents: an array of objects, at the top or under `root`; or objects one after another.

The objects are cut out as the file streams by, and then read as JSON Lines are.
"""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import pyarrow as pa
from pyarrow import compute

from headrace.connectors.formats import blocks
from headrace.connectors.formats.base import Expected, FileReader, Format, Writing
from headrace.connectors.formats.json_lines import JsonLinesReader, json_line_end, json_object
from headrace.connectors.formats.json_text import json_text
from headrace.connectors.formats.options import ReadOptions, WriteOptions
from headrace.connectors.formats.records import matches_whole
from headrace.connectors.formats.text_output import TextFile, joined_bytes
from headrace.connectors.store import Store, StoredFile
from headrace.engines.execution import Engine
from headrace.expressions.tree import Column
from headrace.model.errors import Mistake, RunError, suggest
from headrace.model.limits import MAX_JSON_DEPTH, MAX_RECORD_BYTES

_QUICK_DEPTH = 4
_SPACE = rb"[ \t\r\n]*+"
_STRING = rb'"(?:[^"\\\r\n]++|\\[^\r\n])*+"'
_NOT_SPACE = re.compile(rb"[^ \t\r\n]")
_KEY = re.compile(rb"(%s)%s:" % (_STRING, _SPACE))
_BETWEEN_OBJECTS = re.compile(rb"%s,%s(?=\{)" % (_SPACE, _SPACE))
_ROWS_WITHIN = re.compile(rb'("[^"]{1,100}") *: *\[ *\{')
_LINE_BREAK = re.compile(rb"[\r\n][ \t\r\n]*")


def _nested(other: bytes, depth: int, repeat: bytes) -> bytes:
    """Text whose brackets pair up."""
    inside = rb"(?:%s)%s" % (other, repeat)
    for _ in range(depth - 1):
        inside = rb"(?:%s|[\[{]%s[\]}])%s" % (other, inside, repeat)
    return rb"[\[{]%s[\]}]" % inside


@cache
def _value() -> re.Pattern[bytes]:
    nested = _nested(rb'[^"\[\]{}]++|' + _STRING, MAX_JSON_DEPTH, b"*+")
    return re.compile(rb"%s|%s|[-+.\w]++(?=[\s,\]}])" % (nested, _STRING))


def _quick_object(excluded: bytes) -> str:
    """For RE2."""
    other = rb'[^"\[\]{}%s]|"(?:[^"\\\r\n\x00]|\\[^\r\n\x00])*"' % excluded
    return _nested(other, _QUICK_DEPTH, b"*").decode()


_OBJECT_END = b"\0"
_ONE_OBJECT = r"\A" + _quick_object(rb"\x00") + r"\z"
_ONE_OBJECT_A_LINE = r"\A(?:" + _quick_object(rb"\r\n") + r"\n)+\z"


def _keys_of(root: str | None) -> list[str]:
    return [key for key in (root or "").removeprefix("$").split(".") if key]


class _Scanner:
    def __init__(self, reader: FileReader, stream: pa.NativeFile, size: int) -> None:
        self._reader, self._stream, self._size = reader, stream, size
        self._data = stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        self._at = 0
        self._count = 0

    def _read_more(self) -> bool:
        rest = self._data[self._at :]
        if len(rest) > MAX_RECORD_BYTES:
            limit = f"{MAX_RECORD_BYTES >> 20} MB"
            raise self._broken(f"a value runs past {limit}. If the rows are within it, set `root`")
        more = self._stream.read(max(self._size, len(rest)))
        self._data, self._at = rest + more, 0
        return bool(more)

    def _broken(self, problem: str) -> RunError:
        found = self._data[self._at : self._at + 40]
        if b"\0" in found or found.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return RunError(f"{self._reader.file.name}: {blocks.NOT_UTF8}.")
        where = f"at {found.decode(errors='replace')!r}" if found else "at its end"
        return RunError(f"{self._reader.file.name}, record {self._count + 1}, {where}: {problem}.")

    def _peek(self) -> bytes:
        """The next character that is not a space; nothing at the end."""
        while not (found := _NOT_SPACE.search(self._data, self._at)):
            self._at = len(self._data)
            if not self._read_more():
                return b""
        self._at = found.start()
        return found[0]

    def _took(self, character: bytes) -> bool:
        is_next = self._peek() == character
        self._at += is_next
        return is_next

    def _expect(self, character: bytes) -> None:
        if not self._took(character):
            raise self._broken(f"this is not valid JSON; {character.decode()} is missing")

    def _take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes]:
        self._peek()
        while not (found := pattern.match(self._data, self._at)):
            if not self._read_more():
                raise self._broken(f"the JSON is broken, cut short, or over {MAX_JSON_DEPTH} deep")
        self._at = found.end()
        return found

    def lines(self, keys: Sequence[str]) -> Iterator[bytes]:
        """Blocks in which each line is a record."""
        if not self._peek():
            raise Mistake(f"{self._reader.file.name} is empty.", "file-layout", ("path",))
        while self._peek():
            yield from self._under(keys)

    def _under(self, keys: Sequence[str]) -> Iterator[bytes]:
        if not keys:
            yield from self._array() if self._took(b"[") else self._objects()
            return
        seen: list[str] = []
        if self._took(b"{") and not self._took(b"}"):
            while not seen or self._took(b","):
                seen.append(self._key())
                if seen[-1] == keys[0]:
                    yield from self._under(keys[1:])
                else:
                    self._take(_value())
            self._expect(b"}")
        if keys[0] not in seen:
            message = (
                f"{self._reader.file.name} has no key {keys[0]} there. {suggest(keys[0], seen)}"
            )
            raise Mistake(message, "file-layout", ("root",))

    def _key(self) -> str:
        try:
            return str(json.loads(self._take(_KEY)[1]))
        except ValueError:
            raise self._broken("the key before this is not valid JSON") from None

    def _record(self) -> bytes:
        record = _LINE_BREAK.sub(b" ", self._take(_value())[0])
        self._count += 1
        return record + b"\n"

    def _objects(self) -> Iterator[bytes]:
        if self._peek() != b"{":
            raise self._broken("this is not a JSON array or object")
        records, data = [self._record()], self._data
        if self._count == 1 and not self._peek() and (rows := _ROWS_WITHIN.search(records[0])):
            name, key = self._reader.file.name, rows[1].decode(errors="replace")
            self._reader.notes = [f"{name} is read as one row. If {key} has the rows, set `root`."]
        while data is self._data and self._peek() == b"{":
            records.append(self._record())
        yield b"".join(records)

    def _array(self) -> Iterator[bytes]:
        has_more = not self._took(b"]")
        while has_more:
            records, data, is_first = [], self._data, True
            while has_more and (is_first or data is self._data):
                records.append(self._record())
                if is_first:
                    data, is_first = self._data, False
                    records.append(self._many_objects())
                has_more = self._took(b",")
            if not has_more:
                self._expect(b"]")
            yield b"".join(records)

    def _many_objects(self) -> bytes:
        """Guesses that what follows this object also stands between the next, and proves it."""
        between = _BETWEEN_OBJECTS.match(self._data, self._at)
        if not between:
            return b""
        separator = b"}" + between[0] + b"{"
        end = self._data.rfind(separator, between.end()) + 1
        if not end:
            return b""
        written: bytes = self._data[between.end() : end]
        count = written.count(separator) + 1
        if written.count(b"\n") == (count - 1) * separator.count(b"\n"):
            text = written.replace(separator, b"}\n{") + b"\n"
            if not matches_whole(text, _ONE_OBJECT_A_LINE):
                return b""
        else:
            pieces = compute.split_pattern(pa.scalar(written[1:-1]), separator).values
            objects = compute.binary_join_element_wise(b"{", pieces, b"}", b"")
            if compute.match_substring_regex(objects, _ONE_OBJECT).false_count:
                return b""
            text = _on_one_line_each(objects)
        self._at, self._count = end, self._count + count
        return text


def _on_one_line_each(objects: pa.Array) -> bytes:
    """JSON has no line end within a string, so those between its tokens can go."""
    text = joined_bytes(compute.binary_join_element_wise(objects, b"", _OBJECT_END))
    if indent := re.search(rb"\r?\n[ \t]*", text):
        text = text.replace(b"," + indent[0], b",").replace(b"{" + indent[0], b"{")
    if closing := re.search(rb"\r?\n[ \t]*\}" + _OBJECT_END, text):
        text = text.replace(closing[0], b"}" + _OBJECT_END)
    return text.translate(bytes.maketrans(b"\r\n" + _OBJECT_END, b"  \n"))


class JsonReader(JsonLinesReader):
    holds, advice = "JSON objects", ""

    def __init__(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> None:
        super().__init__(store, file, options.model_copy(update={"skip": 0}), expected)

    def _blocks(self, size: int | None = None) -> Iterator[bytes]:
        with blocks.text_stream(self) as stream:
            scanner = _Scanner(self, stream, size or blocks.BLOCK_BYTES)
            yield from scanner.lines(_keys_of(self.options.root))


class Json(Format):
    names = "json"
    settings = "root line_end encoding null_text trim"
    reader = JsonReader
    unit = "record"
    omits_nulls = True
    has_footers = False

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        keys, end = _keys_of(options.root), json_line_end(options)
        file = TextFile(options, name, line_end=f",{end}")
        opening = "".join(f"{{{json_text(key)}:" for key in keys) + "["

        def write(engine: Engine, sql: str, path: Path) -> int:
            count = 0

            def texts() -> Iterator[bytes]:
                nonlocal count
                yield opening.encode()
                for batch in filter(len, engine.stream(sql)):
                    yield f"{',' * bool(count)}{end}".encode()
                    yield file.lines(batch)[: -len(file.line_end)]
                    count += len(batch)
                yield f"{end * bool(count)}]{'}' * len(keys)}{end}".encode()

            file.save(texts(), path)
            return count

        return Writing(json_object(columns, options), write)


FORMAT = Json()
