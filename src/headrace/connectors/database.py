"""What stages and the runtime ask of a database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa

from headrace.connectors.drivers import TransientError
from headrace.connectors.statements import LoadStatements
from headrace.connectors.tables import Check, Load, Parted, Query, Table, TableColumn, TableName
from headrace.engines.arrow import rows_of
from headrace.engines.dialect import Dialect
from headrace.engines.execution import Engine, Execution
from headrace.engines.work import Fields, Reading, Work
from headrace.expressions.tree import Column
from headrace.model.errors import Mistake, RunError
from headrace.model.types import BIGINT, DataType


class Refused(RunError):
    """A load broke one of its table's constraints."""


@dataclass(frozen=True)
class Result:
    """What a statement gave. Each column of the batches has its type, or is that type's text."""

    columns: tuple[TableColumn, ...]
    batches: pa.RecordBatchReader


@dataclass(frozen=True)
class Twin:
    """Rows that are, unchanged, those of a query on another database."""

    database: object
    sql: str
    types: Sequence[DataType]
    copied: Callable[[int], None]
    """To be told the count, by whoever copies them without `Supply.batches`."""


@dataclass(frozen=True)
class Supply:
    """The rows of one load. They can be taken once."""

    columns: Sequence[Column]
    """In the order of `Load.columns`."""
    inside: str | None
    """The query that gives them, where the database can run it itself."""
    batches: Callable[[Fields | None], Iterator[pa.RecordBatch]]
    """Otherwise, they come from the embedded engine: the columns, or fields made from them."""
    twin: Twin | None = None
    parted: Parted | None = None


class Database(ABC):
    """A load goes `prepare`, `begin`, `load`, `sign`, `commit`; only the last changes a target."""

    dialect: Dialect
    sql_flavor: ClassVar[str]
    """SQLGlot's name for the SQL that users write here."""
    statements: type[LoadStatements] = LoadStatements
    has_transactional_ddl: ClassVar[bool] = True
    """If not, a table that a load creates or replaces goes by `stage_table` instead."""
    schema_statements: ClassVar[tuple[str, str] | None] = ("CREATE SCHEMA {}", "DROP SCHEMA {}")
    """How to make an empty schema and remove it again; None where an ordinary user cannot."""

    @abstractmethod
    def close(self) -> None:
        """Also rolls back whatever is not committed."""

    def interrupt(self) -> None:  # noqa: B027
        """Called from another thread, to stop the statement in progress if there is one."""

    @abstractmethod
    def version(self) -> str:
        """The product and its version, as the database itself says."""

    @abstractmethod
    def describe(self, name: TableName) -> Table | None:
        """Names match in any letter case; where two differ only so, the exact one wins."""

    @abstractmethod
    def table_names(self) -> list[str]:
        """Every table and view, as `SCHEMA.TABLE`, or as `TABLE` in the default schema."""

    @abstractmethod
    def describe_query(self, sql: str) -> Query:
        """Raises Mistake for a query that the database refuses."""

    def numbered(self, query: Query) -> Query:
        """A query's rows, with a last column that counts them in the order in which they come."""
        position = self.dialect.quote(f"c{len(query.columns) + 1}")
        sql = f"SELECT q.*, ROW_NUMBER() OVER () AS {position} FROM (\n{query.sql}\n) q"
        return Query(sql, (*query.columns, TableColumn("position", BIGINT)))

    def storable(self, data_type: DataType) -> DataType:
        """The type in which a new column holds such values. Raises Mistake if there is none."""
        return data_type

    def value_check(self, column: TableColumn) -> Check | None:
        """For the values that no column of this type can hold here."""
        return None

    @abstractmethod
    def execute(self, statement: str) -> Result | None:
        """Run a user's own SQL, and give its rows if it has any."""

    def prepare(self, load: Load, supply: Supply) -> None:  # noqa: B027
        """Do whatever a load needs that cannot be part of the transaction."""

    @abstractmethod
    def begin(self, *, will_sign: bool) -> None: ...

    @abstractmethod
    def load(self, load: Load, supply: Supply) -> int:
        """Count the rows that took effect. Raises Refused where one breaks a constraint."""

    def end_loads(self) -> None:  # noqa: B027
        """Make any check that would otherwise wait for the commit."""

    @abstractmethod
    def sign(self, subject: str, run: str) -> None:
        """Note in the ledger, within the open transaction, that a run published `subject`."""

    @abstractmethod
    def has_signature(self, run: str) -> bool: ...

    def signer(self, subject: str) -> str | None:
        """The run that last published `subject`. Asked after `begin`, by a run that will sign."""
        return None

    def has_rows(self, table: TableName) -> bool:
        """Asked after `begin`, and only where `signer` has named a run."""
        return True

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None:
        """Never raises: a connection that is gone has rolled back by itself."""

    def stage_table(self, load: Load, supply: Supply, run: str) -> int:
        """Build a new table under another name, and count its rows."""
        raise NotImplementedError

    def publish_table(self, load: Load, run: str) -> None:
        raise NotImplementedError

    def has_published_table(self, load: Load, run: str) -> bool:
        raise NotImplementedError

    def discard_table(self, load: Load, run: str) -> None:
        raise NotImplementedError

    def drop_shared_table(self, load: Load) -> None:
        raise NotImplementedError

    def afterwards(self, load: Load) -> Sequence[str]:
        """The user's statements that cannot be part of a load's transaction, and follow it."""
        return ()


@contextmanager
def describing_query() -> Iterator[None]:
    """A database's refusal is then the query's mistake, unless it may pass."""
    try:
        yield
    except TransientError:
        raise
    except RunError as error:
        raise Mistake(f"The database refuses this query. {error}", "bad-query") from None


def supply_of(engine: Engine, table: pa.Table, columns: Sequence[Column]) -> Supply:
    """A supply of rows that are already in memory."""

    def batches(fields: Fields | None) -> Iterator[pa.RecordBatch]:
        reading = Reading.of(rows_of(table, columns, "the rows"))
        with Execution(engine, Work([reading])) as execution:
            yield from engine.stream(execution.run_all().program.query(reading, fields))

    return Supply(columns, None, batches)
