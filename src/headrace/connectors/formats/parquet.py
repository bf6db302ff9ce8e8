"""Parquet. Its columns bring their own types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyarrow import parquet

from headrace.connectors.formats.base import (
    Expected,
    FileColumn,
    FileReader,
    Format,
    Part,
    Wanted,
    Writing,
    compression_of,
)
from headrace.connectors.formats.options import ReadOptions, WriteOptions
from headrace.connectors.formats.parquet_values import as_json_objects, plain
from headrace.connectors.store import Store, StoredFile
from headrace.engines.arrow import type_of_arrow
from headrace.engines.execution import Engine
from headrace.expressions import build
from headrace.expressions.tree import Column
from headrace.model.errors import Mistake, RunError
from headrace.model.names import fold
from headrace.model.types import NULL, VARCHAR

_BATCH_ROWS = 122_880


class ParquetReader(FileReader):
    row_groups: list[int] | None = None
    """Set where it reads only these."""

    def __init__(
        self, store: Store, file: StoredFile, options: ReadOptions, expected: Expected
    ) -> None:
        super().__init__(store, file, options, expected)
        with self._opened("us") as opened:
            schema, self.metadata = opened.schema_arrow, opened.metadata.metadata or {}
            groups = map(opened.metadata.row_group, range(opened.num_row_groups))
            self.rows_of_groups: list[int] = [each.num_rows for each in groups]
            old = [each.path for each in opened.schema if each.physical_type == "INT96"]
        self._old_unit = self._unit_of_old_timestamps(old) if old else "us"
        if self._old_unit != "us":
            with self._opened(self._old_unit) as opened:
                schema = opened.schema_arrow
        self.columns, self._names = [], []
        for field in schema:
            data_type = NULL if pa.types.is_null(field.type) else type_of_arrow(field.type)
            if data_type is not None:
                self.columns.append(FileColumn(field.name.strip(), data_type))
                self._names.append(field.name)
            elif expected.wants_others or fold(field.name) in map(fold, expected.required):
                message = f"{file.name}: column {field.name} has the type {field.type}"
                raise Mistake(f"{message}, which Headrace cannot hold. Leave it out of `columns`.")

    @contextmanager
    def _reading(self, what: str = "") -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException, ValueError, TypeError, KeyError) as error:
            raise RunError(f"Cannot read {what}{self.file.name} as Parquet: {error}") from None

    @contextmanager
    def _opened(self, old_unit: str) -> Iterator[parquet.ParquetFile]:
        with self._reading(), self.store.open(self.file) as raw:
            yield parquet.ParquetFile(
                raw,
                coerce_int96_timestamp_unit=old_unit,
                pre_buffer=False,
                page_checksum_verification=True,
            )

    def _unit_of_old_timestamps(self, paths: list[str]) -> str:
        """INT96 has nanoseconds and any year. Arrow keeps only one of those, and says nothing."""
        from pyarrow import compute

        has_nanoseconds = is_far = False
        with self._opened("us") as coarse, self._opened("ns") as fine:
            batches = (each.iter_batches(_BATCH_ROWS, columns=paths) for each in (coarse, fine))
            for pair in zip(*batches, strict=True):
                for micro, nano in zip(*(_ticks(batch.columns) for batch in pair), strict=True):
                    # Both sides wrap around alike.
                    differs = compute.not_equal(compute.multiply(micro, 1000), nano)
                    has_nanoseconds |= bool(differs.true_count)
                    is_far |= (compute.max(compute.abs(micro)).as_py() or 0) >= 2**63 // 1000
        if has_nanoseconds and is_far:
            found = "both nanoseconds and years outside 1678 to 2261, which no type can hold"
            raise Mistake(f"{self.file.name}: the timestamps of {', '.join(paths)} have {found}.")
        return "ns" if has_nanoseconds else "us"

    def parts(self, wanted: Wanted) -> Iterator[Callable[[], Part]]:
        names, with_text = [self._names[place] for place in wanted.places], wanted.with_text
        with self._opened(self._old_unit) as opened:
            for batch in opened.iter_batches(
                _BATCH_ROWS, self.row_groups, None if with_text else names
            ):
                yield partial(self._part, batch, names, with_text)

    def _part(self, batch: pa.RecordBatch, names: list[str], with_text: bool) -> Part:
        columns = []
        for name in names:
            with self._reading(f"column {name} of "):
                columns.append(plain(batch.column(name)))
        with self._reading():
            texts = as_json_objects(batch) if with_text else None
        return Part(columns, len(batch), len(batch), texts=texts)


def _ticks(columns: Sequence[pa.Array]) -> Iterator[pa.Array]:
    """The numbers behind timestamps, however deeply those are nested."""
    for column in columns:
        if pa.types.is_timestamp(column.type):
            yield column.view(pa.int64())
        elif pa.types.is_struct(column.type):
            yield from _ticks(column.flatten())
        elif pa.types.is_nested(column.type):
            yield from _ticks([column.values])


def parquet_writing(columns: Sequence[Column], name: str, metadata: Mapping[str, str]) -> Writing:
    if compression_of(name):
        raise Mistake("Parquet compresses itself. End the name in .parquet.", at=("path",))

    def write(engine: Engine, sql: str, path: Path) -> int:
        return engine.write_parquet(sql, path, metadata)

    def append(engine: Engine, sql: str, path: Path, old: pa.NativeFile) -> int:
        with TemporaryDirectory(prefix="headrace-") as folder:
            count = write(engine, sql, Path(folder, "new"))
            try:
                with parquet.ParquetFile(Path(folder, "new")) as new:
                    _join(parquet.ParquetFile(old), new, path, metadata)
            except pa.ArrowException as error:
                raise RunError(f"it cannot be read as Parquet: {error}") from None
        return count

    fields = [(c.name, build.null(VARCHAR) if c.type == NULL else c) for c in columns]
    return Writing(fields, write, append)


def _join(
    old: parquet.ParquetFile, new: parquet.ParquetFile, path: Path, metadata: Mapping[str, str]
) -> None:
    def described(file: parquet.ParquetFile) -> str:
        own = [(file.metadata.metadata or {}).get(key.encode(), b"").decode() for key in metadata]
        return " ".join([", ".join(f"{each.name} {each.type}" for each in file.schema_arrow), *own])

    if described(old) != described(new):
        raise RunError(f"it has the columns {described(old)}, but the rows have {described(new)}.")
    schema = pa.schema(new.schema_arrow, metadata or old.schema_arrow.metadata or {})
    with parquet.ParquetWriter(path, schema) as writer:
        for file in (old, new):
            for batch in file.iter_batches(_BATCH_ROWS):
                writer.write_batch(batch.cast(schema))


class Parquet(Format):
    names = "parquet pq"
    reader = ParquetReader
    unit = "row"
    is_text = False
    has_footers = False

    def writing(self, columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
        return parquet_writing(columns, name, {})


FORMAT = Parquet()
