"""Sorts delimited records into good, empty and bad, and keeps each one's line."""

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING

import pyarrow as pa
from pyarrow import compute, csv

from headrace.connectors.formats.base import FIELDS_DROPPED, Part, Wanted
from headrace.connectors.formats.blocks import NOT_UTF8, is_utf8
from headrace.connectors.formats.footer import Chunk
from headrace.connectors.formats.header import DELIMITERS
from headrace.connectors.formats.shortcut import Shortcut, Types
from headrace.model.errors import counted

if TYPE_CHECKING:
    from headrace.connectors.formats.delimited import DelimitedReader

_STRAY_QUOTE = "a quoted field is never closed, or text follows its closing quote"
_ESCAPE_ADVICE = r"; if a backslash marks the quotes within a value, set `escape: \`"
_UNNAMED = "there is a value beyond the last column that the header names"


def has_null_row(table: pa.Table) -> bool:
    return bool(
        reduce(compute.and_, map(compute.is_null, table.columns)).combine_chunks().true_count
    )


def _where(flags: pa.Array) -> list[int]:
    return compute.indices_nonzero(flags).to_pylist()  # type: ignore[no-any-return]


class Sorting:
    """Python touches only the records that are empty or bad."""

    def __init__(self, reader: "DelimitedReader", chunk: Chunk, problems: dict[int, str]) -> None:
        """`problems` are those that are already known, by a record's place."""
        self._reader = reader
        is_lines = isinstance(chunk, bytes)
        self._records = chunk.splitlines(keepends=True) if isinstance(chunk, bytes) else chunk
        self._whole = chunk if isinstance(chunk, bytes) else b"".join(chunk)
        self._array = pa.array(self._records, pa.binary())
        self._has_single_lines = is_lines or b'"' not in self._whole
        self._problems = dict(problems)

    def part(self, wanted: Wanted, shortcut: Shortcut, table: pa.Table | None) -> Part:
        """`table` has a row for each record, if they could all be parsed as they are."""
        reader, count = self._reader, len(self._records)
        is_empty = compute.match_substring_regex(self._array, reader.syntax.empty_pattern)
        empty = _where(is_empty) if reader.width > 1 else []
        if table is None:
            self._find_unreadable()
            table = self._parsed(shortcut, empty)
        beyond = FIELDS_DROPPED if reader.options.ragged else _UNNAMED
        for stray in table.columns[len(reader.columns) :]:
            self._problems |= dict.fromkeys(_where(compute.not_equal(stray, "")), beyond)
        lines, line_count = self._lines()
        reasons = pa.array(self._problems.values(), pa.string())
        extras = [lines, reasons.take(_places_of(self._problems, count))]
        if wanted.with_text:
            extras.append(reader.texts([record.rstrip(b"\r\n") for record in self._records]))
        columns = [*extras, *reader.values(table, wanted, len(self._whole))]
        dropped = 0 if reader.options.keep_empty_rows else len(empty)
        if dropped:
            columns = [column.filter(compute.invert(is_empty)) for column in columns]
        return Part(
            columns[len(extras) :],
            rows=count - dropped,
            line_count=line_count,
            lines=columns[0],
            problems=columns[1],
            texts=columns[2] if wanted.with_text else None,
            empty_rows=dropped,
        )

    def _find_unreadable(self) -> None:
        if not self._has_single_lines:
            is_sound = compute.match_substring_regex(self._array, self._reader.syntax.sound_pattern)
            for place in _where(compute.invert(is_sound)):
                is_escaped = rb"\"" in self._records[place]
                self._problems[place] = _STRAY_QUOTE + _ESCAPE_ADVICE * is_escaped
        if not is_utf8(self._whole):
            suspects = _where(compute.match_substring_regex(self._array, r"[\x80-\xff]"))
            self._problems |= {n: NOT_UTF8 for n in suspects if not is_utf8(self._records[n])}

    def _parsed(self, shortcut: Shortcut, empty: list[int]) -> pa.Table:
        """One row for each record, with nulls for those that are empty or bad."""
        reader, usable = self._reader, list(self._records)
        for index in (*empty, *self._problems):
            usable[index] = reader.syntax.delimiter * (reader.width - 1) + b"\r\n"
        block = b"".join(usable) if empty or self._problems else self._whole
        misfits: dict[int, str] = {}

        def note(row: csv.InvalidRow) -> str:
            misfits[row.number - 1] = _misfit(reader, row)
            return "skip"

        def parse(types: Types) -> pa.Table:
            return reader.parse(block, types, note)

        table = shortcut.parsed(block, parse)
        if misfits and reader.options.rest_in_last:
            for index in misfits:
                usable[index] = reader.syntax.with_rest_quoted(usable[index], reader.width)
            misfits.clear()
            table = reader.parse(b"".join(usable), {}, note)
        if not misfits:
            return table
        if reader.options.ragged:
            for index in misfits:
                fields = [*reader.syntax.fields(usable[index]), *[b""] * reader.width]
                if any(fields[reader.width :]):
                    self._problems[index] = FIELDS_DROPPED
                usable[index] = reader.syntax.delimiter.join(fields[: reader.width]) + b"\r\n"
            return reader.parse(b"".join(usable), {}, note)
        self._problems |= misfits
        fitting = compute.indices_nonzero(_places_of(misfits, len(usable)).is_null())
        return table.take(_places_of(fitting.cast(pa.int64()), len(usable)))

    def _lines(self) -> tuple[pa.Array, int]:
        """The line on which each record starts, and the number of lines."""
        if self._has_single_lines:
            return pa.arange(0, len(self._records)), len(self._records)
        spans = compute.count_substring(self._array, "\n").cast(pa.int64())
        if b"\r" in self._whole:
            returns, pairs = (compute.count_substring(self._array, end) for end in ("\r", "\r\n"))
            spans = compute.add(spans, compute.subtract(returns, pairs))
        ends = compute.cumulative_sum(spans)
        return compute.subtract(ends, spans), ends[-1].as_py()


def _places_of(indexes: Iterable[int] | pa.Array, count: int) -> pa.Array:
    """For each number below `count`, its place among the indexes, or null."""
    if not isinstance(indexes, pa.Array):
        indexes = pa.array(list(indexes), pa.int64())
    return compute.inverse_permutation(indexes, max_index=count - 1)


def _misfit(reader: "DelimitedReader", row: csv.InvalidRow) -> str:
    problem = f"{counted(row.actual_columns, 'field')}, but {row.expected_columns} expected"
    delimiter = reader.syntax.delimiter.decode()
    if row.actual_columns == row.expected_columns + 1 and row.text.endswith(delimiter):
        cause = "the line ends with a delimiter that the header lacks"
        return f"{problem}; {cause}, so set `final_delimiter`"
    if row.actual_columns == len(reader.columns) and not reader.options.final_delimiter:
        return f"{problem}; only the header ends with a delimiter, so set `ragged`"
    if row.expected_columns == 1 and delimiter == ",":
        return f"{problem}; if the comma is part of the value, set `delimiter: ;`"
    others = [name for each, name in DELIMITERS.items() if each != delimiter and each in row.text]
    if row.actual_columns == 1 and others:
        return f"{problem}; if the delimiter is the {others[0]}, set `delimiter`"
    return problem
