"""JSON Lines: one object a line. Numbers keep their spelling, and nested values stay JSON."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from headrace.connectors.formats import blocks as text
from headrace.connectors.formats.base import (
    Expected,
    FileColumn,
    FileReader,
    Format,
    Part,
    Wanted,
    Writing,
)
from headrace.connectors.formats.delimited_output import spelled
from headrace.connectors.formats.footer import without_footer
from headrace.connectors.formats.json_text import Number, json_text
from headrace.connectors.formats.options import FileOptions, ReadOptions, WriteOptions
from headrace.connectors.formats.shortcut import converted, is_worthwhile
from headrace.connectors.formats.text_output import TextFile
from headrace.connectors.formats.tidying import with_nulls
from headrace.connectors.store import Store, StoredFile
from headrace.engines.work import Fields
from headrace.expressions import build
from headrace.expressions.conversion import to_text
from headrace.expressions.tree import Column, Expr
from headrace.model.errors import Mistake
from headrace.model.names import fold
from headrace.model.types import VARCHAR, DataType, Kind

if TYPE_CHECKING:
    from headrace.connectors.formats.flat_json import FlatObjects

_SAMPLE_BYTES = 256 << 10
_REPEATED_KEY = "a key appears twice"

_Fields = dict[str, DataType | None]
"""The wanted keys, folded, with their declared types."""


def _distinct_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError(_REPEATED_KEY)
    return record


_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=_distinct_keys
)


def _record(line: bytes) -> dict[str, object] | str:
    """A line's object, or why it has none."""
    try:
        record = _DECODER.decode(line.decode())
        if b"\\ud" in line or b"\\uD" in line:
            json_text(record).encode()
    except UnicodeDecodeError:
        return text.NOT_UTF8
    except UnicodeEncodeError:
        return "a \\u escape spells half of a character"
    except (ValueError, RecursionError) as error:
        return f"the record is not valid JSON ({getattr(error, 'msg', error)})"
    return record if isinstance(record, dict) else "the record is not a JSON object"


class JsonLinesReader(FileReader):
    holds = "one JSON object a line"
    advice = " If it is one JSON document, set `format: json`."

    def __init__(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> None:
        super().__init__(store, file, options, expected)
        self.options = options.model_copy(update={"line_end": None})
        json_line_end(options)
        self.first_line = options.skip + 1
        self.columns = [FileColumn(name) for name in self._keys()]

    def _blocks(self, size: int | None = None) -> Iterator[bytes]:
        for chunk in without_footer(self, text.blocks(self, self.options.skip, size), b" \t\r\n"):
            assert isinstance(chunk, bytes)
            yield chunk

    def _keys(self) -> list[str]:
        """Any line may bring a new key, so all are read unless the flow names its columns."""
        found: dict[str, str] = {}
        seen: set[str] = set()
        wanted, problem = set(map(fold, self.expected.required)), None
        for block in self._blocks(_SAMPLE_BYTES):
            lines = block.splitlines()
            if seen:
                from headrace.connectors.formats.flat_json import with_other_keys

                lines = with_other_keys(lines, seen)
            for record in map(_record, filter(bytes.strip, lines)):
                if isinstance(record, str):
                    problem = problem or record
                elif not seen.issuperset(record):
                    seen.update(record)
                    for key in record:
                        found.setdefault(fold(key.strip()), key.strip())
                    if not self.expected.wants_others and wanted <= found.keys():
                        return list(found.values())
        if problem and not found:
            message = f"{self.file.name} does not hold {self.holds}: {problem}.{self.advice}"
            raise Mistake(message, "file-layout", ("path",))
        return list(found.values())

    def parts(self, wanted: Wanted) -> Iterator[Callable[[], Part]]:
        names = [fold(self.columns[place].name) for place in wanted.places]
        fields = list(zip(names, map(wanted.declared.get, wanted.places), strict=True))
        for block in self._blocks():
            yield partial(self._part, block, dict(fields), wanted)

    def _part(self, block: bytes, fields: _Fields, wanted: Wanted) -> Part:
        # Numbers that must be respelled are rare enough to be left to Python.
        is_plain = all(self.options.of_column(name).decimal_mark == "." for name in fields)
        if not (is_worthwhile(len(block)) and is_plain and text.is_utf8(block)):
            return self._part_of_lines(block.splitlines(), None, fields, wanted.with_text)
        from headrace.connectors.formats import flat_json

        if not wanted.with_text and (values := flat_json.uniform_values(block, list(fields))):
            texts = map(self._tidied, _decoded(values, fields))
            columns = list(map(converted, texts, map(wanted.types.get, wanted.places)))
            return Part(columns, len(values[0]), len(values[0]))
        lines = block.splitlines()
        flat = flat_json.flat_objects(lines, list(fields))
        return self._part_of_lines(lines, flat, fields, wanted.with_text)

    def _part_of_lines(
        self, lines: list[bytes], flat: "FlatObjects | None", fields: _Fields, with_text: bool
    ) -> Part:
        kept = [n for n in (flat.others if flat else range(len(lines))) if lines[n].strip()]
        arrays = [pa.array(kept, pa.int64()), *self._parsed([lines[n] for n in kept], fields)]
        if flat:
            values = _decoded(flat.values, fields)
            quick = [flat.lines, pa.nulls(len(flat.lines), pa.string()), *values]
            arrays = _in_line_order(quick, arrays) if kept else quick
        numbers, problems, *columns = arrays
        return Part(
            list(map(self._tidied, columns)),
            rows=len(numbers),
            line_count=len(lines),
            lines=numbers if len(numbers) < len(lines) else None,
            problems=problems,
            texts=text.as_texts(lines).take(numbers) if with_text else None,
            empty_rows=len(lines) - len(numbers),
        )

    def _parsed(self, lines: list[bytes], fields: _Fields) -> list[pa.Array]:
        """Each line's problem, then its fields."""
        names = list(fields)
        folded: dict[tuple[str, ...], list[str | None] | None] = {}
        rows: list[list[object]] = []
        problems: list[str | None] = []
        for record in map(_record, lines):
            keys = None
            if isinstance(record, dict):
                shape = tuple(record)
                keys = folded.get(shape) or folded.setdefault(shape, _spellings(shape, names))
            if keys is None or isinstance(record, str):
                rows.append([None] * len(names))
                problems.append(record if isinstance(record, str) else _REPEATED_KEY)
            else:
                rows.append(list(map(record.get, keys)))  # type: ignore[arg-type]
                problems.append(None)
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        return [
            pa.array(problems, pa.string()),
            *map(self._texts, columns, fields, fields.values()),
        ]

    def _texts(self, values: Sequence[object], name: str, declared: DataType | None) -> pa.Array:
        if declared and declared.kind is Kind.JSON:
            # The string "1" is not the number 1.
            return pa.array([None if v is None else json_text(v) for v in values], pa.string())
        mark = self.options.of_column(name).decimal_mark
        if declared and declared.is_number and mark != ".":
            # The marks are those of numbers in strings. JSON's own 1.234 is never 1234.
            values = [v.replace(".", mark) if isinstance(v, Number) else v for v in values]
        texts = [v if v is None or isinstance(v, str) else json_text(v) for v in values]
        return pa.array(texts, pa.string())

    def _tidied(self, texts: pa.Array) -> pa.Array:
        texts = text.trimmed(texts) if self.options.trim else texts
        return with_nulls(texts, [self.options.null_text]) if self.options.null_text else texts


def _decoded(values: list[pa.Array], fields: _Fields) -> list[pa.Array]:
    from headrace.connectors.formats.flat_json import decoded

    return [
        decoded(each, as_json=bool(declared and declared.kind is Kind.JSON))
        for each, declared in zip(values, fields.values(), strict=True)
    ]


def _in_line_order(first: list[pa.Array], second: list[pa.Array]) -> list[pa.Array]:
    """Two sets of columns as one. Each starts with its rows' lines."""
    from pyarrow import compute

    joined = [pa.concat_arrays(pair) for pair in zip(first, second, strict=True)]
    order = compute.sort_indices(joined[0])
    return [column.take(order) for column in joined]


def _spellings(keys: tuple[str, ...], names: list[str]) -> list[str | None] | None:
    """How an object spells each wanted name, or None if it has one in two spellings."""
    spelled_as = {fold(key.strip()): key for key in keys}
    return [spelled_as.get(name) for name in names] if len(spelled_as) == len(keys) else None


def _json_value(column: Column, options: WriteOptions) -> Expr:
    as_string = build.call("json_quote", VARCHAR, spelled(column, options.of_column(column.name)))
    if column.type.kind is Kind.DOUBLE:
        return build.when(build.test("is_finite", column), to_text(column), as_string)
    if column.type.kind is Kind.JSON:
        # Valid JSON has line ends only between its tokens.
        one_line = build.call("replace", VARCHAR, to_text(column), "\n", " ")
        return build.call("replace", VARCHAR, one_line, "\r", " ")
    return (
        to_text(column) if column.type.is_exact or column.type.kind is Kind.BOOLEAN else as_string
    )


def json_object(columns: Sequence[Column], options: WriteOptions) -> Fields:
    pieces: list[Expr | str] = []
    for column in columns:
        key = f"{',' if pieces else '{'}{json_text(column.name)}:"
        pieces += [key, build.coalesce(_json_value(column, options), "null")]
    return [("line", build.concat(*pieces, "}"))]


def json_line_end(options: FileOptions) -> str:
    if options.line_end not in (None, "\n", "\r\n"):
        raise Mistake("Lines of JSON end in `lf` or `crlf`.", at=("line_end",))
    return options.line_end or "\n"


class JsonLines(Format):
    names = "jsonl ndjson"
    settings = "line_end encoding skip skip_footer footer_count null_text trim"
    reader = JsonLinesReader
    omits_nulls = True

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        file = TextFile(options, name, line_end=json_line_end(options))
        return file.writing(json_object(columns, options))


FORMAT = JsonLines()
