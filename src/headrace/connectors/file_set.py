"""Several files read as one source, with their columns matched by name."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial

import pyarrow as pa

from headrace.connectors.converting import Conversion, converted
from headrace.connectors.formats import FORMATS, blocks, format_name
from headrace.connectors.formats.base import (
    FIELDS_DROPPED,
    Expected,
    FileColumn,
    FileReader,
    Format,
    Part,
    Wanted,
)
from headrace.connectors.formats.bundles import Parsed, Task, bundles, parsed
from headrace.connectors.formats.footer import check_count
from headrace.connectors.formats.options import FileOptions, ReadOptions
from headrace.connectors.formats.tidying import Tidying
from headrace.connectors.store import Store, StoredFile
from headrace.engines.arrow import arrow_type
from headrace.expressions.coercion import common_type
from headrace.model.errors import Mistake, RunError, counted, suggest
from headrace.model.limits import MAX_COLUMNS, MAX_SOURCE_FILES
from headrace.model.names import fold, require_distinct
from headrace.model.sources import Sources
from headrace.model.types import NULL, VARCHAR, DataType, Kind, parse_type
from headrace.plan.origins import LINES_PER_FILE, Origins

_MOST_THREADS = 8
_TRAILING_TYPES = (pa.string(), pa.string(), pa.string(), pa.int64())
_FEWEST_ROWS = 2048
"""The engine pays for each batch, so smaller ones are joined."""


def prepared_format(name: str, options: FileOptions, sources: Sources | None) -> Format:
    found = FORMATS.get(name, ("format",))
    return found.prepared(options, sources) if sources else found


class FileSet:
    """Gives its columns, those of `converted`, then each row's problem, text, file and origin."""

    def __init__(
        self,
        store: Store,
        files: Sequence[StoredFile],
        options: ReadOptions,
        expected: Expected,
        origins: Origins,
        sources: Sources | None = None,
    ) -> None:
        if len(files) > MAX_SOURCE_FILES:
            found = f"{len(files):,} files match, and a source reads at most {MAX_SOURCE_FILES:,}"
            raise Mistake(f"{found}. Narrow the pattern.", "too-large", ("path",))
        names = [format_name(file.name, options.chosen_format) for file in files]
        prepared = {name: prepared_format(name, options, sources) for name in set(names)}
        formats = [prepared[name] for name in names]
        pairs = list(zip(formats, files, strict=True))
        for each, file in pairs:
            if options.skip_footer and not each.has_footers:
                raise Mistake(f"{file.name} is not text, and has no footer.", at=("skip_footer",))
        if len(prepared) == 1:
            options.require_suited(names[0])
        self.options = options
        self.formats = formats
        self.readers = [each.open(store, file, options, expected) for each, file in pairs]
        self.label = files[0].name if len(files) == 1 else counted(len(files), "file")
        self.first_number = origins.add((file.name, each.unit) for each, file in pairs)
        self.empty_rows = 0
        self.first_problem: str | None = None
        """Where and why a record first could not be split into its columns."""
        self.declared: dict[int, DataType] = {}
        """By index, the types that columns will be converted to."""
        self._origins = origins
        self.converted: dict[int, DataType] = {}
        """Text columns, by index, whose values may instead arrive in a second, typed column."""
        self.conversions: Mapping[int, Conversion] = {}
        """For those of `converted` whose typed column must have every value."""
        self._places = [_places(reader, expected) for reader in self.readers]
        self.columns = [self._column(name) for name in self._names(expected)]
        for each, reader, places in zip(formats, self.readers, self._places, strict=True):
            lacking = [column.name for column in self.columns if fold(column.name) not in places]
            if each.omits_nulls:
                lacking = [n for n in lacking if places and not self._anyone_has(n)]
            # An empty file with no header cannot show its columns.
            if lacking and (places or options.goes_by_header):
                raise _missing(reader, lacking)

    def assume_columns(self, declarations: Mapping[str, str | None]) -> None:
        """With no file to read, take the columns that earlier files had."""
        known = {
            fold(n): FileColumn(n, parse_type(d) if d else None) for n, d in declarations.items()
        }
        self.columns = list((known | {fold(each.name): each for each in self.columns}).values())

    @cached_property
    def has_iso_moments(self) -> bool:
        return any(each.has_iso_moments for each in self.formats)

    @cached_property
    def may_have_decimal_commas(self) -> bool:
        return any(reader.may_have_decimal_commas for reader in self.readers)

    def only(self, number: int, reader: FileReader) -> "FileSet":
        """The same columns from one of the files, as this reader gives it."""
        own = copy(self)
        own.readers, own.first_number = [reader], self.first_number + number
        own.formats, own._places = [self.formats[number]], [self._places[number]]
        return own

    def _anyone_has(self, name: str) -> bool:
        return any(fold(name) in places for places in self._places)

    def _names(self, expected: Expected) -> list[str]:
        """Declared names as the flow spells them; with the others too, in the files' order."""
        declared = {fold(name): name for name in expected.required}
        names: dict[str, str] = {}
        for reader in self.readers if expected.wants_others else ():
            for column in reader.columns:
                names.setdefault(fold(column.name), column.name)
        return list((names | declared).values())

    def _column(self, name: str) -> FileColumn:
        key = fold(name)
        found = [
            (reader.file.name, reader.columns[places[key]].type)
            for reader, places in zip(self.readers, self._places, strict=True)
            if key in places
        ]
        # A Parquet column with no values may have no type either.
        types = {each: file for file, each in found if each != NULL}
        if not types:
            return FileColumn(name, VARCHAR if found else None)
        (common, first_file), *others = types.items()
        for data_type, file in others:
            if not _can_share(common, data_type):
                one, other = (each or "text" for each in (common, data_type))
                message = f"Column {name} is {one} in {first_file}, but {other} in {file}."
                raise Mistake(f"{message} Read them in two stages.", "file-layout", ("path",))
            common = common and data_type and common_type(common, data_type)
        if common and any(not (each and each.not_null) for _, each in found):
            common = common.nullable
        return FileColumn(name, common)

    def read(self, indexes: Sequence[int]) -> pa.RecordBatchReader:
        arrow_types = [arrow_type(column.type or VARCHAR) for column in self.columns]
        arrow_types += [*map(arrow_type, self.converted.values()), *_TRAILING_TYPES]
        schema = pa.schema([(str(index), arrow_types[index]) for index in indexes])
        batches = _joined(self._tables(indexes, schema))
        return pa.RecordBatchReader.from_batches(schema, batches)

    def _tables(self, indexes: Sequence[int], schema: pa.Schema) -> Iterator[pa.Table]:
        width = len(self.columns)
        typed_index = {index: width + number for number, index in enumerate(self.converted)}
        problem, text, file, origin = (width + len(typed_index) + number for number in range(4))
        self.empty_rows = 0
        counts = [0] * len(self.readers)
        starts = [
            (self.first_number + number) * LINES_PER_FILE + reader.first_line
            for number, reader in enumerate(self.readers)
        ]
        asked, names, types = set(indexes), schema.names, schema.types
        typed = {index: arrow_type(each) for index, each in self.converted.items()}
        own = [i for i in range(width) if i in asked or typed_index.get(i) in asked]
        for read in self._parts(own, text in indexes):
            part, reader, origins = read.part, self.readers[read.shares[0].file], []
            for number, rows, line_count in read.shares:
                origins.append(_origins(part.lines, rows, starts[number]))
                starts[number] += line_count
                counts[number] += rows
            arrays = {problem: part.problems, text: part.texts, origin: _end_to_end(origins)}
            if file in indexes:
                files = [pa.repeat(self.readers[n].file.name, rows) for n, rows, _ in read.shares]
                arrays[file] = _end_to_end(files)
            for index, array in zip(read.present, part.columns, strict=True):
                is_typed = index in typed and array.type == typed[index]
                arrays[typed_index[index] if is_typed else index] = array
            if part.rows and (texts := {i: arrays[i] for i in self.conversions if i in arrays}):
                arrays |= {typed_index[i]: each for i, each in converted(self.conversions, texts)}
            self._note(part, arrays[origin])
            nulls = cache(partial(pa.nulls, part.rows))
            filled = [
                nulls(each) if arrays.get(index) is None else arrays[index]
                for index, each in zip(indexes, types, strict=True)
            ]
            table = pa.table(filled, names)
            try:
                yield table if table.schema == schema else table.cast(schema)
            except pa.ArrowException as error:
                raise RunError(f"Cannot read {reader.file.name} exactly: {error}") from None
        for reader, count in zip(self.readers, counts, strict=True):
            check_count(reader, count)

    def _tidied(self, read: Parsed, tidyings: Mapping[tuple[int, bool], Tidying | None]) -> Parsed:
        columns, has_nulls = list(read.part.columns), self.formats[read.shares[0].file].has_nulls
        for place, index in enumerate(read.present):
            if tidying := tidyings[index, has_nulls]:
                mark = self.options.of_column(self.columns[index].name).decimal_mark
                columns[place] = tidying.applied(columns[place], self.declared.get(index), mark)
        return replace(read, part=replace(read.part, columns=columns))

    def _note(self, part: Part, origins: pa.Array) -> None:
        self.empty_rows += part.empty_rows
        problems = part.problems
        if self.first_problem is None and problems and problems.null_count < part.rows:
            for row, problem in enumerate(problems.to_pylist()):
                if problem not in (None, FIELDS_DROPPED):
                    self.first_problem = f"{self._origins.place(origins[row].as_py())}: {problem}"
                    break

    def _parts(self, indexes: list[int], with_text: bool) -> Iterator[Parsed]:
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        ahead: deque[Future[list[Parsed]]] = deque()
        tidyings = {
            (index, has_nulls): Tidying.of(
                self.options, self.columns[index].name, has_nulls=has_nulls
            )
            for has_nulls in {each.has_nulls for each in self.formats}
            for index in indexes
        }

        def work(bundle: list[Task]) -> list[Parsed]:
            return [self._tidied(each, tidyings) for each in parsed(bundle)]

        with ThreadPoolExecutor(threads) as pool:
            for bundle in bundles(self._tasks(indexes, with_text)):
                ahead.append(pool.submit(work, bundle))
                if len(ahead) > threads:
                    yield from ahead.popleft().result()
            for future in ahead:
                yield from future.result()

    def _tasks(self, indexes: list[int], with_text: bool) -> Iterator[Task]:
        names = {index: fold(self.columns[index].name) for index in indexes}
        arrow_types = {index: arrow_type(each) for index, each in self.converted.items()}
        for number, (reader, places) in enumerate(zip(self.readers, self._places, strict=True)):
            picked = {index: places[name] for index, name in names.items() if name in places}
            types = {picked[i]: each for i, each in arrow_types.items() if i in picked}
            declared = {picked[i]: each for i, each in self.declared.items() if i in picked}
            wanted = Wanted(list(picked.values()), with_text, types, declared)
            yield from (Task(number, list(picked), job) for job in _jobs(reader, wanted))


def _jobs(reader: FileReader, wanted: Wanted) -> Iterator[Callable[[], Part]]:
    left = reader.options.first_rows
    if left is None:
        yield from reader.parts(wanted)
        return
    for job in reader.parts(wanted):
        part = job()
        yield partial(part.first, left)
        left -= part.rows
        if left <= 0:
            return


def _can_share(one: DataType | None, other: DataType | None) -> bool:
    """Whether two files' values keep their meaning in one column. None is a text file's."""
    if one and other:
        return one.kind is other.kind or (one.is_exact and other.is_exact)
    typed = one or other
    return not typed or typed.is_text or typed.is_integer or typed.kind in (Kind.DATE, Kind.BOOLEAN)


def _joined(tables: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
    small: list[pa.Table] = []
    rows = size = 0
    for table in tables:
        small.append(table)
        rows, size = rows + len(table), size + table.get_total_buffer_size()
        if rows >= _FEWEST_ROWS or size >= blocks.BLOCK_BYTES:
            yield from _batches(small)
            small, rows, size = [], 0, 0
    yield from _batches(small)


def _batches(tables: list[pa.Table]) -> list[pa.RecordBatch]:
    if len(tables) > 1:
        tables = [pa.concat_tables(tables).combine_chunks()]
    return [batch for table in tables for batch in table.to_batches()]


def _end_to_end(arrays: list[pa.Array]) -> pa.Array:
    return pa.concat_arrays(arrays) if arrays[1:] else arrays[0]


def _origins(lines: pa.Array | None, rows: int, start: int) -> pa.Array:
    if lines is None:
        return pa.arange(start, start + rows)
    from pyarrow import compute

    return compute.add(lines, start)


def _places(reader: FileReader, expected: Expected) -> dict[str, int]:
    required = set(map(fold, expected.required))
    names = [column.name for column in reader.columns]
    try:
        if len(names) > MAX_COLUMNS:
            found = f"it has {len(names):,} columns, and the most is {MAX_COLUMNS:,}"
            raise Mistake(f"{found}. If its lines end unusually, set `line_end`.", "too-large")
        require_distinct(name for name in names if expected.wants_others or fold(name) in required)
    except Mistake as mistake:
        raise Mistake(f"{reader.file.name}: {mistake}", mistake.code, ("path",)) from None
    return {fold(name): place for place, name in enumerate(names)}


def _missing(reader: FileReader, lacking: list[str]) -> Mistake:
    has = [column.name for column in reader.columns]
    message = f"{reader.file.name} has no column {', '.join(lacking)}. {suggest(lacking[0], has)}"
    if not set(lacking) & set(reader.expected.required):
        message += " Another file has it. To read only what all have, list that under `columns`."
    elif reader.notes:
        message = " ".join([message, *reader.notes])
    elif len(lacking) == len(reader.expected.required) > 1:
        message += (
            " If the file has no header, set `header: false`; if lines stand above it, `skip`."
        )
    return Mistake(message, "missing-column", ("columns",))
