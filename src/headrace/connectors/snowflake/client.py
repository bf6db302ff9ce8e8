"""One session with Snowflake. On Ctrl-C the driver itself cancels the running query."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from headrace.connectors.database import Refused
from headrace.connectors.drivers import TransientError
from headrace.connectors.server.client import Client, first_word
from headrace.connectors.snowflake import columns as stored
from headrace.connectors.snowflake.driver import connector
from headrace.connectors.snowflake.losses import FINE_TIME, loss_in
from headrace.connectors.tables import TableColumn
from headrace.engines.arrow import arrow_type
from headrace.engines.snowflake.dialect import DIALECT
from headrace.model.access import CONFINED_SQL
from headrace.model.errors import RunError
from headrace.model.types import DEFAULT_FRACTION, Kind

_BROKEN_CONSTRAINT = (100072, 200001, 200009)
"""NOT NULL, and the unique and foreign keys of a hybrid table."""
_LOCKED = 625
_SESSION_GONE = (390111, 390112, 390114)
_NOT_FOUND = 2003
_NUMBERED = re.compile(r"^[0-9]{6}( \([0-9A-Z]{5}\))?: ")
_MOVES_FILES = re.compile(r"(?is)(?:(?:--|//)[^\r\n]*|/\*.*?\*/|\W)*+(put|get)\b")
_MOVES_SESSION = re.compile(r"(?i)\bcreate\s+(or\s+\w+\s+)?(transient\s+)?(schema|database)\b")


class NotFound(RunError):
    """An object does not exist, or the role may not see it."""


def message_of(error: Any) -> str:
    return " ".join(_NUMBERED.sub("", error.raw_msg or type(error).__name__).split())


class SnowflakeClient(Client):
    def __init__(self, connection: Any, *, is_confined: bool) -> None:
        self.connection = connection
        self._is_confined = is_confined
        self.in_transaction = False
        ((self.database, self.schema),) = self.rows("SELECT CURRENT_DATABASE(), CURRENT_SCHEMA()")

    def translate(self, error: Exception) -> RunError | None:
        if not isinstance(error, connector().Error):
            return None
        if lost := loss_in(message_of(error)):
            return RunError(lost)
        query = f" (query {error.sfqid})" if error.sfqid else ""
        message, state = f"Snowflake says: {message_of(error)}{query}", error.sqlstate or ""
        if error.errno in _BROKEN_CONSTRAINT or state.startswith("23"):
            return Refused(message)
        is_lost = isinstance(error, connector().OperationalError) or state.startswith("08")
        if is_lost or error.errno in (_LOCKED, *_SESSION_GONE):
            return TransientError(message)
        return NotFound(message) if error.errno == _NOT_FOUND else RunError(message)

    def interrupt(self) -> None:
        """The driver's own handling of Ctrl-C reaches only a query on the main thread."""
        self.rows(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({int(self.connection.session_id)})")

    def permit(self, sql: str) -> None:
        """The driver carries out PUT and GET itself, on this machine's files."""
        if self._is_confined and _MOVES_FILES.match(sql):
            raise RunError(CONFINED_SQL)

    def run(self, sql: str) -> int:
        self.permit(sql)
        if self.in_transaction and first_word(sql) in ("create", "alter", "drop"):
            opening = " ".join(sql.split()[:4])
            raise RunError(f"`{opening} ...` would make Snowflake commit half a load.")
        count = super().run(sql)
        self.stay_in_schema(sql)
        return count

    def stay_in_schema(self, sql: str) -> None:
        """Snowflake moves a session into any schema or database that it creates."""
        if _MOVES_SESSION.search(sql) and not self.in_transaction:
            super().run(f"USE SCHEMA {DIALECT.quote(self.database, self.schema)}")

    def begin(self) -> None:
        self.in_transaction = True
        super().begin()

    def commit(self) -> None:
        super().commit()
        self.in_transaction = False

    def rollback(self) -> None:
        super().rollback()
        self.in_transaction = False

    def named_rows(self, sql: str) -> list[dict[str, Any]]:
        """For SHOW and DESCRIBE, which gain columns from one release to the next."""
        with self.cursor() as cursor:
            cursor.execute(sql)
            names = [column.name.lower() for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def finer_than_microseconds(self, cursor: Any, places: Sequence[int]) -> list[int]:
        """Which of these columns of a result hold digits that the driver would cut off unasked."""
        natives = [stored.native_of(column) for column in cursor.description]
        doubtful = [place for place in places if stored.may_hold_nanoseconds(natives[place])]
        if not doubtful or not cursor.rowcount:
            return []
        counts = ", ".join(
            f"COUNT_IF({stored.has_nanoseconds(f'${place + 1}', natives[place])})"
            for place in doubtful
        )
        result = f"TABLE(RESULT_SCAN({DIALECT.text(cursor.sfqid)}))"
        (found,) = self.rows(f"SELECT {counts} FROM {result}")
        return [place for place, count in zip(doubtful, found, strict=True) if count]

    def batches(self, sql: str, columns: Sequence[TableColumn]) -> Iterator[pa.RecordBatch]:
        self.permit(sql)
        with self.cursor() as cursor:
            cursor.execute(sql)
            coarse = [place for place, each in enumerate(columns) if not _takes_nanoseconds(each)]
            for place in self.finer_than_microseconds(cursor, coarse):
                raise RunError(FINE_TIME.message(columns[place].name))
            yield from self.fetched(cursor, columns)

    def fetched(self, cursor: Any, columns: Sequence[TableColumn]) -> Iterator[pa.RecordBatch]:
        """Each of Snowflake's batches has the narrowest types that hold its own values."""
        names = [str(place) for place in range(len(columns))]
        in_microseconds = not any(map(_takes_nanoseconds, columns))
        try:
            for table in cursor.fetch_arrow_batches(force_microsecond_precision=in_microseconds):
                for batch in table.to_batches():
                    yield pa.record_batch(list(map(_typed, batch.columns, columns)), names)
        except OverflowError:
            fine = " or ".join(each.name for each in columns if _takes_nanoseconds(each))
            raise RunError(f"Column {fine} holds a time past 2262 that has nanoseconds.") from None


def _takes_nanoseconds(column: TableColumn) -> bool:
    return column.type.fraction > DEFAULT_FRACTION and column.type.kind is not Kind.TIME


def _typed(array: pa.Array, column: TableColumn) -> pa.Array:
    if array.null_count == len(array):  # A bare NULL is text to Snowflake.
        return pa.nulls(len(array), arrow_type(column.type))
    try:
        if pa.types.is_integer(array.type) and column.type.kind is Kind.DECIMAL:
            array = array.cast(pa.decimal128(19))
        return array.cast(arrow_type(column.type))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        message = f"Column {column.name} holds a value that is no {column.type} ({error})."
        raise RunError(message) from None
