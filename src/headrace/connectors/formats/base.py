"""What a file format provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from posixpath import splitext
from typing import ClassVar

import pyarrow as pa

from headrace.connectors.formats import COMPRESSIONS
from headrace.connectors.formats.options import FileOptions, ReadOptions, WriteOptions
from headrace.connectors.formats.respelling import Respelling
from headrace.connectors.store import Store, StoredFile
from headrace.engines.execution import Engine
from headrace.engines.work import Fields
from headrace.expressions.tree import Column
from headrace.model.errors import RunError
from headrace.model.sources import Sources
from headrace.model.types import DataType

FIELDS_DROPPED = "fields were dropped"
"""In place of a problem, for a `ragged` record that had values beyond its last column."""


def compression_of(name: str) -> str | None:
    return COMPRESSIONS.get(splitext(name.lower().rstrip("/"))[1])


@dataclass(frozen=True)
class Expected:
    """What a flow says of a file's columns."""

    names: Sequence[str]
    """All that it declares, in order."""
    required: Sequence[str]
    wants_others: bool
    types: Mapping[str, DataType] = field(default_factory=dict)
    """By folded name, for those that have one."""


@dataclass(frozen=True)
class FileColumn:
    name: str
    type: DataType | None = None
    """None for text that may spell anything."""


@dataclass(frozen=True)
class Wanted:
    """What to read of a file."""

    places: Sequence[int]
    """Of the reader's columns."""
    with_text: bool
    """Whether each record is also wanted as it is written."""
    types: Mapping[int, pa.DataType]
    """Text columns that a part may give in this type, if every value converts exactly."""
    declared: Mapping[int, DataType]
    """The types that text columns will be converted to."""


@dataclass(frozen=True)
class Part:
    """Consecutive records of one file."""

    columns: Sequence[pa.Array | pa.ChunkedArray]
    rows: int
    line_count: int
    lines: pa.Array | None = None
    """Each row's line within the part, from 0. None where each line is one row."""
    problems: pa.Array | None = None
    """Why a record could not be split into its columns."""
    texts: pa.Array | None = None
    empty_rows: int = 0

    def first(self, rows: int) -> "Part":
        lines, problems, texts = (
            None if each is None else each[:rows]
            for each in (self.lines, self.problems, self.texts)
        )
        columns = [column[:rows] for column in self.columns]
        return Part(columns, min(rows, self.rows), self.line_count, lines, problems, texts)


@dataclass(frozen=True)
class Lines:
    """The job of parsing whole lines. Those of several small files can be parsed as one."""

    block: bytes
    layout: object
    """Equal for the files that are parsed alike."""
    plain_part: Callable[[bytes], Part | None]
    """Gives None unless each line is one sound row."""
    part: Callable[[bytes], Part]

    def __call__(self) -> Part:
        return self.part(self.block)


class FileReader(ABC):
    """One file. Making a reader finds the file's columns, and raises Mistake if it cannot."""

    has_delimiters: ClassVar[bool] = False
    columns: list[FileColumn]
    first_line = 1
    """The line on which the first part starts."""
    notes: Sequence[str] = ()
    may_have_decimal_commas = False
    """Whether it looks as spreadsheets save it where `1.200` is 1200, and no setting says so."""
    footer = ""
    """The records that `skip_footer` set aside, once every part has been given."""

    def __init__(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> None:
        self.store = store
        self.file = file
        self.options = options
        self.expected = expected

    @cached_property
    def respelling(self) -> Respelling:
        return Respelling(self.options, has_fields=self.has_delimiters)

    @contextmanager
    def stream(self) -> Iterator[pa.NativeFile]:
        """The file's bytes, decompressed."""
        try:
            with self.store.open(self.file) as raw:
                yield pa.input_stream(raw, compression=compression_of(self.file.name))
        except (OSError, pa.ArrowException) as error:
            raise RunError(f"Cannot read {self.file.name}: {error}") from None

    @abstractmethod
    def parts(self, wanted: Wanted) -> Iterator[Callable[[], Part]]:
        """Jobs that give the wanted columns of each part. Several may run at once."""


@dataclass(frozen=True)
class Writing:
    """How to write a link's columns to a file."""

    fields: Fields
    write: Callable[[Engine, str, Path], int]
    """Writes the rows of the query that gives the fields, and counts them."""
    append: Callable[[Engine, str, Path, pa.NativeFile], int] | None = None
    """The same, after the content of an old file."""
    can_fail: bool = False
    """Whether a field has a guard, for a value that the file cannot hold."""

    def write_after(
        self, store: Store, old: StoredFile | None, engine: Engine, sql: str, path: Path
    ) -> int:
        if old is None or self.append is None:
            return self.write(engine, sql, path)
        with store.open(old) as content:
            return self.append(engine, sql, path, content)


class Format(ABC):
    names: ClassVar[str]
    """What `format` calls it, then the further extensions that tell it, between spaces."""
    settings: ClassVar[str] = ""
    """Which it follows, of the settings that only some formats have."""
    extension: ClassVar[str | None] = None
    """For the files that a run names itself. By default, its name."""
    has_limits: ClassVar[bool] = False
    """Whether a value may be one that it cannot hold, whatever the settings."""
    reader: type[FileReader]
    unit: ClassVar[str] = "line"
    """What a place in the file counts."""
    is_text: ClassVar[bool] = True
    """Whether its files are lines of text, whose columns bring no types."""
    omits_nulls: ClassVar[bool] = False
    """Whether a file may lack a column only because none of its rows has a value there."""
    has_footers: ClassVar[bool] = True
    has_nulls: ClassVar[bool] = True
    """Whether it tells a null from an empty text."""
    is_padded: ClassVar[bool] = False
    """Whether the spaces before a number say nothing."""
    has_iso_moments: ClassVar[bool] = False
    """Whether its own dates and times arrive as ISO, however those in its texts are spelled."""

    def follows(self, setting: str) -> bool:
        return setting in self.settings.split()

    def prepared(self, options: FileOptions, sources: Sources) -> "Format":
        """The format with whatever it needs from the project's files."""
        return self

    def open(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> FileReader:
        return self.reader(store, file, options, expected)

    def columns(self, options: ReadOptions, expected: Expected) -> list[FileColumn] | None:
        """Those that every file has, where the settings alone tell."""
        return None

    @abstractmethod
    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing: ...
