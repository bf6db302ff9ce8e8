"""One session with a database, through a driver that follows Python's DB-API."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, ClassVar

import pyarrow as pa

from headrace.connectors.tables import TableColumn
from headrace.engines.arrow import arrow_type
from headrace.model.errors import HeadraceError, RunError
from headrace.model.types import DataType

FETCHED_ROWS = 50_000
SENT_ROWS = 10_000
_FIRST_WORD = re.compile(r"(?s)(?:\s|(?:--|//|#)[^\r\n]*|/\*.*?\*/)*+(\w+|.)")


def first_word(sql: str) -> str:
    """In lower case, and past any comments, whichever database's they are."""
    found = _FIRST_WORD.match(sql)
    return found[1].lower() if found else ""


class Client(ABC):
    """The session commits each statement by itself, except between `begin` and its end."""

    connection: Any
    placeholder: ClassVar[str] = "?"
    """A parameter's mark; `{}` stands for its number, from 1."""

    @abstractmethod
    def translate(self, error: Exception) -> RunError | None:
        """A driver's error for users, as Refused or TransientError where it is one; else None."""

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except HeadraceError:
            raise
        except Exception as error:
            translated = self.translate(error)
            if translated is None:
                raise
            raise translated from None

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        with self.translated(), closing(self.connection.cursor()) as cursor:
            yield cursor

    def run(self, sql: str) -> int:
        """Run a statement, and count the rows that it changed."""
        with self.cursor() as cursor:
            cursor.execute(sql)
            return max(int(cursor.rowcount or 0), 0)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self.cursor() as cursor:
            cursor.execute(sql)
            return [tuple(row) for row in cursor.fetchall()]

    def begin(self) -> None:
        self.run("BEGIN")

    def begin_snapshot(self) -> bool:
        """Begin a transaction whose queries all see one moment, if the database has such."""
        return False

    def commit(self) -> None:
        self.run("COMMIT")

    def rollback(self) -> None:
        self.run("ROLLBACK")

    def close(self) -> None:
        with suppress(RunError), self.translated():
            self.connection.close()

    def interrupt(self) -> None:  # noqa: B027
        """Called from another thread, to stop the statement in progress if the driver can."""

    def batches(self, sql: str, columns: Sequence[TableColumn]) -> Iterator[pa.RecordBatch]:
        """A query's rows, a few at a time. All batches have the same schema."""
        with self.cursor() as cursor:
            cursor.execute(sql)
            yield from self.fetched(cursor, columns)

    def fetched(self, cursor: Any, columns: Sequence[TableColumn]) -> Iterator[pa.RecordBatch]:
        while rows := cursor.fetchmany(FETCHED_ROWS):
            arrays = []
            for column, values in zip(columns, zip(*rows, strict=True), strict=True):
                try:
                    arrays.append(self.array(values, column.type))
                except (ValueError, TypeError, OverflowError) as error:
                    message = f"Column {column.name} holds a value that is no {column.type}"
                    raise RunError(f"{message} ({error}).") from None
            yield pa.record_batch(arrays, [str(place) for place in range(len(arrays))])

    def array(self, values: Sequence[Any], data_type: DataType) -> pa.Array:
        """One column of fetched values: in its type, or as ISO text of exactly that type."""
        return pa.array(values, arrow_type(data_type))

    def values(self, array: pa.Array, data_type: DataType) -> list[Any]:
        """One column as the driver takes it."""
        return array.to_pylist()  # type: ignore[no-any-return]

    def mark(self, number: int, data_type: DataType) -> str:
        """The SQL of an inserted value."""
        return self.placeholder.format(number)

    def insert(
        self, table: str, names: str, types: Sequence[DataType], batches: Iterable[pa.RecordBatch]
    ) -> int:
        """Insert in batches, and count the rows that the database says it took."""
        marks = ", ".join(self.mark(number, own) for number, own in enumerate(types, 1))
        head = f"INSERT INTO {table} ({names})"
        sql = f"{head.replace('%', '%%') if '%' in marks else head} VALUES ({marks})"
        total = 0
        for batch in batches:
            for start in range(0, len(batch), SENT_ROWS):
                columns = map(self.values, batch.slice(start, SENT_ROWS).columns, types)
                total += self.insert_rows(sql, list(zip(*columns, strict=True)), types)
        return total

    def insert_rows(self, sql: str, rows: list[tuple[Any, ...]], types: Sequence[DataType]) -> int:
        with self.cursor() as cursor:
            cursor.executemany(sql, rows)
            return int(cursor.rowcount)
