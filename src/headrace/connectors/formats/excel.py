"""Workbooks. Every cell is read as the text of its exact value, and converts as any text does."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce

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
from headrace.connectors.formats.footer import missing_footer
from headrace.connectors.formats.options import ReadOptions, WriteOptions
from headrace.connectors.formats.record_arrays import Problems
from headrace.connectors.formats.shortcut import converted
from headrace.connectors.formats.tidying import with_nulls
from headrace.connectors.formats.trimmings import LAST_ROWS, header_below_details, totals_among
from headrace.connectors.store import Store, StoredFile
from headrace.expressions.tree import Column
from headrace.model.errors import Mistake, counted
from headrace.model.names import fold

_ROWS_EXAMINED = 30
_PART_ROWS = 122_880


class ExcelReader(FileReader):
    def __init__(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> None:
        from headrace.connectors.formats.excel_cells import Sheet

        super().__init__(store, file, options, expected)
        self._sheet = sheet = Sheet(self)
        self.notes = list(sheet.notes)
        filled = sheet.filled_rows(options.skip)
        self._start, self._end = options.skip, filled[-1].as_py() + 1 if len(filled) else 0
        names = [""] * len(sheet.columns)
        if options.header and len(filled):
            top = {n: sheet.row(n) for n in filled[:_ROWS_EXAMINED].to_pylist()}
            header = next(iter(top)) if options.by_position else self._header(top)
            self._start, names = header + 1, top[header]
        elif options.goes_by_header:
            raise Mistake(f"{sheet.label} is empty: it has no header.", "file-layout", ("path",))
        self._set_footer_aside(filled)
        self._name_columns(names)
        self.first_line = self._start + 1

    def _header(self, top: dict[int, list[str]]) -> int:
        """The first row with values, unless that is a title."""
        first, required = next(iter(top)), set(map(fold, self.expected.required))
        widths = {number: sum(map(bool, cells)) for number, cells in top.items()}
        if required:
            fitting = (n for n, cells in top.items() if required <= set(map(fold, cells)))
            header = next(fitting, first)
        elif (below := header_below_details(top)) is not None:
            raise self._title(first, below)
        else:
            header = next(n for n, width in widths.items() if width * 2 > max(widths.values()))
            is_names = not any(re.fullmatch("[-0-9.: ]+", cell) for cell in top[header])
            if header != first and header - 1 in top:
                if not is_names:
                    return first
                raise self._title(first, header)
            header = header if is_names else first
        if header != first:
            passed = f"{self._sheet.label}: passed over {counted(header, 'row')} above the header."
            self.notes = [*self.notes, passed]
        return header

    def _title(self, first: int, header: int) -> Mistake:
        return Mistake(
            f"{self._sheet.label}, row {first + 1}: this looks like a title, with the"
            f" header in row {header + 1}. Set `skip: {header}`; or, if it is the header,"
            " list its names under `columns`.",
            "file-layout",
            ("skip",),
        )

    def _set_footer_aside(self, filled: pa.Array) -> None:
        size = self.options.skip_footer
        if size:
            rows = filled.filter(compute.greater_equal(filled, self._start))
            if len(rows) < size:
                raise missing_footer(self, len(rows))
            self._end = rows[-size].as_py()
            footer = (self._sheet.row(number) for number in rows[-size:].to_pylist())
            self.footer = "\n".join(",".join(cells).strip(",") for cells in footer)

    def _name_columns(self, names: list[str]) -> None:
        """A column with neither a name nor a value is a margin."""
        has_values = [each[self._start : self._end] for each in self._sheet.columns]
        used = [
            n for n, cells in enumerate(has_values) if names[n] or cells.null_count < len(cells)
        ]
        declared = list(self.expected.names)
        if self.options.goes_by_header:
            self._places, self._beyond = used, []
        else:
            first = used[0] if used else 0
            last = max(used[-1] + 1 if used else 0, first + len(declared))
            end = last if self.expected.wants_others else first + len(declared)
            self._places, self._beyond = list(range(first, end)), [n for n in used if n >= end]
            names = [*[""] * first, *declared, *names[first + len(declared) :]]
        self.columns = [
            FileColumn(names[place] or f"column_{number + 1}")
            for number, place in enumerate(self._places)
        ]

    def parts(self, wanted: Wanted) -> Iterator[Callable[[], Part]]:
        sheet, rows = self._sheet, slice(self._start, max(self._end, self._start))
        with ThreadPoolExecutor(2) as pool:
            columns = list(pool.map(partial(self._column, rows, wanted), wanted.places))
        written = [sheet.column(place)[rows] for place in (*self._places, *self._beyond)]
        problems = self._problems(rows)
        for start in range(0, rows.stop - rows.start if written else 0, _PART_ROWS):
            cut = slice(start, start + _PART_ROWS)
            values, cells = ([each[cut] for each in arrays] for arrays in (columns, written))
            yield partial(self._part, values, cells, problems[cut], wanted)

    def _column(self, rows: slice, wanted: Wanted, index: int) -> pa.Array:
        options = self.options.of_column(self.columns[index].name)
        declared = wanted.declared.get(index)
        texts = self._sheet.exact(self._places[index], rows, declared, options.decimal_mark)
        texts = blocks.trimmed(texts) if options.trim else texts
        return with_nulls(texts, [options.null_text] if options.null_text else [])

    def _problems(self, rows: slice) -> pa.Array:
        from headrace.connectors.formats.excel_cells import UNWORKED, UNWORKED_ADVICE

        problems, required = Problems(), set(map(fold, self.expected.required))
        if self.options.watches_for_totals:
            last = self._sheet.filled_rows(rows.start)[-LAST_ROWS:].to_pylist()
            if totals := totals_among(reversed(last), self._sheet.row):
                row, problem = totals
                problems.add(compute.equal(pa.arange(rows.start, rows.stop), row), problem)
        for column, place in zip(self.columns, self._places, strict=True):
            if place in self._sheet.errors and (
                self.expected.wants_others or fold(column.name) in required
            ):
                own = self.options.field(column.name).null_text
                nulls = [self.options.null_text, *self.options.also_null, *own]
                errors = with_nulls(self._sheet.errors[place][rows], nulls)
                problems.add(compute.equal(errors, UNWORKED), f"{column.name}: {UNWORKED_ADVICE}")
                problems.add(errors.is_valid(), f"{column.name}: the cell has the error ", errors)
        for place in self._beyond:
            has_value = self._sheet.columns[place][rows].is_valid()
            problems.add(has_value, "there is a value beyond the last column")
        return (
            pa.nulls(rows.stop - rows.start, pa.string())
            if problems.reasons is None
            else problems.reasons
        )

    def _part(
        self, columns: list[pa.Array], written: list[pa.Array], problems: pa.Array, wanted: Wanted
    ) -> Part:
        count = len(problems)
        arrays = [pa.arange(0, count), problems, *columns]
        if wanted.with_text:
            arrays.append(compute.binary_join_element_wise(*written, ",", null_handling="replace"))
        if not self.options.keep_empty_rows:
            is_filled = reduce(compute.or_, (each.is_valid() for each in written))
            arrays = [each.filter(is_filled) for each in arrays]
        lines, problems, *values = arrays
        texts = values.pop() if wanted.with_text else None
        values = list(map(converted, values, map(wanted.types.get, wanted.places)))
        return Part(values, len(lines), count, lines, problems, texts, count - len(lines))


class Excel(Format):
    names = "excel xlsx xlsm xlsb xls ods"
    settings = """
        sheet header by_position skip skip_footer footer_count null_text trim keep_empty_rows"""
    extension = "xlsx"
    has_limits = True
    reader = ExcelReader
    unit = "row"
    has_iso_moments = True

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        from headrace.connectors.formats.excel_output import excel_writing

        return excel_writing(columns, options, name)


FORMAT = Excel()
