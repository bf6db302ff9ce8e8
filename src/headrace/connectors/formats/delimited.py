"""Delimited text.

Arrow parses each block, several at once. It would let a stray quote or an empty row pass
unseen, so a block that may have one is first sorted record by record (`sorting.py`).
"""

import codecs
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
from pyarrow import csv

from headrace.connectors.formats import blocks as text
from headrace.connectors.formats.base import (
    Expected,
    FileColumn,
    FileReader,
    Format,
    Lines,
    Part,
    Wanted,
    Writing,
)
from headrace.connectors.formats.delimited_output import delimited_writing
from headrace.connectors.formats.footer import Chunk, has_records, records_backwards, without_footer
from headrace.connectors.formats.header import find_layout
from headrace.connectors.formats.options import ReadOptions, WriteOptions
from headrace.connectors.formats.records import line_count
from headrace.connectors.formats.shortcut import (
    Shortcut,
    Types,
    alike_together,
    is_worthwhile,
    with_decimals,
)
from headrace.connectors.formats.trimmings import LAST_ROWS, totals_among
from headrace.connectors.store import Store, StoredFile
from headrace.expressions.tree import Column


class DelimitedReader(FileReader):
    has_delimiters = True

    def __init__(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> None:
        super().__init__(store, file, options, expected)
        layout = find_layout(self)
        self.syntax, self.width = layout.syntax, len(layout.names)
        self.first_line = layout.lines_before + 1
        self.notes = [layout.note] if layout.note else []
        self.may_have_decimal_commas = (
            self.syntax.delimiter == b";"
            and options.goes_by_header
            and options.model_fields_set.isdisjoint(("decimal_mark", "thousands_mark"))
        )
        self._blanks = b" \t\r\n" + self.syntax.delimiter
        named = max((place + 1 for place, name in enumerate(layout.names) if name), default=0)
        self.columns = [
            FileColumn(name or f"column_{place + 1}")
            for place, name in enumerate(layout.names[:named])
        ]

    def parts(self, wanted: Wanted) -> Iterator[Callable[[], Part]]:
        shortcut = Shortcut(wanted.types)
        layout = self.syntax, self.width, len(self.columns), wanted
        plain = partial(self._plain_part, wanted, shortcut)
        usual = partial(self._part_of_lines, wanted, shortcut)
        for chunk, totals in self._with_totals(without_footer(self, self._chunks(), self._blanks)):
            if isinstance(chunk, bytes) and not totals:
                yield Lines(chunk, layout, plain, usual)
            else:
                yield partial(self._sorted_part, chunk, wanted, shortcut, problems=totals)

    def _with_totals(self, chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, dict[int, str]]]:
        """Each chunk, with the place and the problem of the file's totals if it has those."""
        held: list[Chunk] = []
        for chunk in chunks:
            if not self.options.watches_for_totals or has_records(chunk, LAST_ROWS, self._blanks):
                yield from ((each, {}) for each in held)
                held = []
            held.append(chunk)
        found = self._totals_in(held) if self.options.watches_for_totals else {}
        yield from ((chunk, found.get(number, {})) for number, chunk in enumerate(held))

    def _totals_in(self, chunks: list[Chunk]) -> dict[int, dict[int, str]]:
        backwards = (
            (number, start, record)
            for number in reversed(range(len(chunks)))
            for start, record in records_backwards(chunks[number], self._blanks)
        )
        totals = totals_among(backwards, lambda row: self.syntax.cells(row[-1]))
        if totals is None:
            return {}
        (number, start, _), problem = totals
        chunk = chunks[number]
        return {number: {start if isinstance(chunk, list) else line_count(chunk[:start]): problem}}

    def _chunks(self) -> Iterator[Chunk]:
        unfinished = b""
        for block in text.blocks(self, self.first_line - 1):
            if not unfinished and self.syntax.has_only_single_lines(block):
                yield block
                continue
            records, unfinished = self.syntax.split_finished(unfinished + block)
            text.require_short(self, unfinished, "A quote that is never closed")
            if records:
                yield records
        if unfinished:
            yield self.syntax.split(unfinished)

    def _part_of_lines(self, wanted: Wanted, shortcut: Shortcut, block: bytes) -> Part:
        table = self._parsed_lines(block, shortcut)
        part = self._clean_part(block, wanted, table)
        return part or self._sorted_part(block, wanted, shortcut, table)

    def _plain_part(self, wanted: Wanted, shortcut: Shortcut, block: bytes) -> Part | None:
        return self._clean_part(block, wanted, self._parsed_lines(block, shortcut))

    def _parsed_lines(self, block: bytes, shortcut: Shortcut) -> pa.Table | None:
        # A row with the wrong number of fields is the only thing that text cannot hold.
        with suppress(pa.ArrowInvalid):
            if text.is_utf8(block):
                return shortcut.parsed(block, partial(self.parse, block))
        return None

    def _clean_part(self, block: bytes, wanted: Wanted, table: pa.Table | None) -> Part | None:
        if table is None or not self._is_clean(table):
            return None
        texts = self.respelling.records(text.lines_as_texts(block)) if wanted.with_text else None
        return Part(self.values(table, wanted, len(block)), len(table), len(table), texts=texts)

    def texts(self, records: list[bytes]) -> pa.Array:
        return self.respelling.records(text.as_texts(records))

    def _is_clean(self, table: pa.Table) -> bool:
        if any(stray.null_count < len(table) for stray in table.columns[len(self.columns) :]):
            return False
        if self.width == 1 or any(column.null_count == 0 for column in table.columns):
            return True
        from headrace.connectors.formats.sorting import has_null_row

        return not has_null_row(table)

    def _sorted_part(
        self,
        chunk: Chunk,
        wanted: Wanted,
        shortcut: Shortcut,
        table: pa.Table | None = None,
        problems: dict[int, str] | None = None,
    ) -> Part:
        from headrace.connectors.formats.sorting import Sorting

        return Sorting(self, chunk, problems or {}).part(wanted, shortcut, table)

    def parse(
        self, block: bytes, types: Types, on_misfit: Callable[[csv.InvalidRow], str] | None = None
    ) -> pa.Table:
        """Every field of records whose quotes are sound. An empty line gives a row of nulls."""
        names = [str(place) for place in range(self.width)]
        block = self.syntax.unpadded(block) or b"\n"
        if block.startswith(codecs.BOM_UTF8):
            block = codecs.BOM_UTF8 + block  # Arrow drops one, but this one is data.
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, column_names=names, block_size=len(block) + 1),
            csv.ParseOptions(
                delimiter=self.syntax.delimiter.decode(),
                quote_char='"' if b'"' in block else False,
                newlines_in_values=on_misfit is not None,
                ignore_empty_lines=False,
                invalid_row_handler=on_misfit,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types={name: types.get(int(name), pa.string()) for name in names},
                null_values=["", "" if self.options.keep_empty_text else self.options.null_text],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )

    def values(self, table: pa.Table, wanted: Wanted, block_size: int) -> list[pa.ChunkedArray]:
        columns = [self.respelling.values(table.column(place)) for place in wanted.places]
        if is_worthwhile(block_size):
            types = list(map(wanted.types.get, wanted.places))
            columns = alike_together(columns, types, self._with_decimals)
        if not self.options.trim:
            return columns
        return [text.trimmed(each) if each.type == pa.string() else each for each in columns]

    def _with_decimals(self, texts: pa.ChunkedArray, wanted: pa.DataType) -> pa.ChunkedArray:
        converted = with_decimals(texts, wanted)
        if self.may_have_decimal_commas and converted is not texts:
            from pyarrow import compute

            if compute.any(compute.match_like(texts, "%.___")).as_py():
                return texts
        return converted


class Delimited(Format):
    names = "csv tsv tab psv txt dat"
    settings = """
        header by_position header_prefix delimiter final_delimiter quote quote_all quoted escape
        escape_in_quotes line_end encoding skip skip_footer footer_count null_text trim ragged
        rest_in_last keep_empty_rows keep_empty_text zero_fill implied_decimals unchecked"""
    reader = DelimitedReader
    has_nulls = False

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        return delimited_writing(columns, options, name)


FORMAT = Delimited()
