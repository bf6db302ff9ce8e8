"""Reading from and loading into a database that a driver reaches."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import chain
from typing import Any, ClassVar

import pyarrow as pa

from headrace.connectors.base import Opening
from headrace.connectors.database import Database, Result, Supply, supply_of
from headrace.connectors.drivers import retried
from headrace.connectors.server.client import Client, first_word
from headrace.connectors.statements import (
    LoadStatements,
    ledger_load,
    signature,
    signature_query,
    signer_query,
)
from headrace.connectors.tables import Load, Query, TableColumn, TableName
from headrace.engines.arrow import arrow_type
from headrace.expressions.tree import Column
from headrace.model.errors import RunError, counted
from headrace.model.types import BIGINT

_ROWS_ONLY = ("insert", "update", "delete", "merge", "replace", "select", "with", "call", "set")


class ServerDatabase(Database):
    """A subclass connects, reads the catalog and names the statements that differ."""

    runs_flows: ClassVar[bool] = False
    """Whether its dialect is whole, so that any stage may run inside it."""
    is_shared: ClassVar[bool] = True
    """Whether other machines can open it too."""
    shared_table_kind: ClassVar[str | None] = None
    """The words after CREATE for a holding table that other sessions see; None if there is none."""

    def __init__(self, opening: Opening) -> None:
        self.opening = opening
        self.client: Client = retried(self.connect, opening.notify)
        self._in_transaction = False
        self._in_snapshot = False
        self._held: dict[str, str] = {}
        """By stage, the query that gives the rows which `prepare` has sent ahead."""
        self._holding_tables: list[tuple[LoadStatements, str]] = []
        opening.engine.remotes[opening.name] = self

    @abstractmethod
    def connect(self) -> Client:
        """Its error tells a wrong host, a wrong password and a wrong database apart."""

    @abstractmethod
    def columns_of(self, cursor: Any) -> tuple[TableColumn, ...]:
        """The columns of the result that a cursor holds."""

    def send(self, statements: LoadStatements, table: str, supply: Supply) -> int:
        """Put rows from the embedded engine into a table by the fastest way, and count them."""
        types = list(statements.types.values())
        return self.client.insert(table, statements.names, types, supply.batches(None))

    def close(self) -> None:
        self.rollback()
        for statements, table in self._holding_tables:
            with suppress(RunError):
                self.client.run(statements.drop(table))
        self.client.close()

    def interrupt(self) -> None:
        with self.client.translated():
            self.client.interrupt()

    def execute(self, statement: str) -> Result | None:
        with self.client.cursor() as cursor:
            cursor.execute(statement)
            self.last_result(cursor)
            if not cursor.description:
                return None
            columns = self.columns_of(cursor)
            for column in columns:
                if column.refusal:
                    raise RunError(column.refusal)
            return Result(
                columns, as_reader(iter(list(self.client.fetched(cursor, columns))), columns)
            )

    def last_result(self, cursor: Any) -> None:
        """Move on to the last statement's result, where a text may hold several."""

    def numbered(self, query: Query) -> Query:
        """Few databases promise a subquery's order, so the rows are counted as they arrive."""
        return Query(query.sql, (*query.columns, TableColumn("position", BIGINT)), is_verbatim=True)

    # What the engines ask of it.

    def why_no_flows(self) -> str | None:
        return None if self.runs_flows else f"{self.dialect.name} is given only columns and filters"

    def _reading(self) -> None:
        if not self._in_snapshot and not self._in_transaction:
            self._in_snapshot = self.client.begin_snapshot()

    def shared_snapshot(self) -> str | None:
        """The name by which other sessions can see this one's moment, if they can."""
        return None

    def join_snapshot(self, name: str) -> None:
        raise NotImplementedError

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        self._reading()
        return self.client.rows(sql)

    def fetch(self, sql: str, columns: Sequence[Column]) -> pa.RecordBatchReader:
        self._reading()
        described = [TableColumn(column.name, column.type) for column in columns]
        return as_reader(self.client.batches(sql, described), described)

    def keep(self, table: str, sql: str) -> None:
        self._reading()
        self.client.run(f"CREATE TEMPORARY TABLE {table} AS {sql}")

    def receive(self, table: str, columns: dict[Column, str], rows: pa.RecordBatchReader) -> None:
        self._reading()
        types = {name: str(column.type) for column, name in columns.items()}
        load = Load(
            stage="", table=(table,), preparation="none", mode="insert", keys=(), columns=types
        )
        statements = self.statements(self.dialect, load)
        self._run_all(statements.holding_table(table)[1])
        engine = self.opening.engine
        self.send(statements, table, supply_of(engine, rows.read_all(), list(columns)))

    def drop(self, table: str) -> None:
        with suppress(RunError):
            self.client.run(f"DROP TABLE IF EXISTS {table}")

    # Loading.

    def _run_all(self, statements: Sequence[str]) -> int:
        return sum(map(self.client.run, statements))

    def _stop_reading(self) -> None:
        if self._in_snapshot:
            self._in_snapshot = False
            self.client.commit()

    def _fits_transaction(self, statements: Sequence[str]) -> bool:
        return self.has_transactional_ddl or all(first_word(s) in _ROWS_ONLY for s in statements)

    def sends_in_transaction(self, load: Load) -> bool:
        """Whether plain inserts can go straight into the target."""
        return True

    def prepare(self, load: Load, supply: Supply) -> None:
        self._stop_reading()
        statements = self.statements(self.dialect, load)
        if supply.inside is None and (load.mode != "insert" or not self.sends_in_transaction(load)):
            self._held[load.stage] = self._hold(statements, supply)
        if not self._fits_transaction(load.before):
            self._run_all(load.before)
        if not self.has_transactional_ddl:
            self._add_columns(statements)

    def _hold(self, statements: LoadStatements, supply: Supply) -> str:
        """Send rows ahead into a table of this session, and give the query that reads them."""
        table, creation = statements.holding_table(f"headrace_rows_{len(self._holding_tables) + 1}")
        self._run_all(creation)
        self._holding_tables.append((statements, table))
        self._send_whole(statements, table, supply)
        return f"SELECT {statements.names} FROM {table}"

    def make_shared_table(self, load: Load) -> None:
        self._stop_reading()
        statements = self.statements(self.dialect, load)
        (creation,) = statements.holding_table(statements.table)[1]
        self.client.run(creation.replace("TEMPORARY TABLE", self.shared_table_kind or "", 1))

    def drop_shared_table(self, load: Load) -> None:
        self.client.run(f"DROP TABLE IF EXISTS {self.dialect.quote(*load.table)}")

    def _send_whole(self, statements: LoadStatements, table: str, supply: Supply) -> int:
        """Send rows outside a load's transaction, and count what the table then holds."""
        self.client.begin()
        self._in_transaction = True
        sent = self.send(statements, table, supply)
        self.commit()
        ((held,),) = self.client.rows(f"SELECT COUNT(*) FROM {table}")
        if int(held) != sent:
            raise RunError(
                f"{counted(sent, 'row')} went to {self.dialect.name}, but it holds {held}."
            )
        return sent

    def _add_columns(self, statements: LoadStatements) -> None:
        # An earlier load of this run, or an earlier try, may have added some.
        table = self.describe(statements.load.table) if statements.load.added else None
        for name in statements.load.added:
            if table and not table.find(name):
                self._run_all(statements.add_column(name))

    def begin(self, *, will_sign: bool) -> None:
        self._stop_reading()
        ledger = self.statements(self.dialect, ledger_load(self.dialect))
        if will_sign and self.describe(ledger.load.table) is None:
            try:
                self.client.run(ledger.create(ledger.table))
            except RunError as error:
                if self.describe(ledger.load.table) is None:  # Another run may have made it.
                    need = "A run with saved state or several targets notes its id in"
                    raise RunError(
                        f"{need} {ledger.table}, which cannot be created: {error}"
                    ) from None
        self.client.begin()
        self._in_transaction = True

    def load(self, load: Load, supply: Supply) -> int:
        statements = self.statements(self.dialect, load)
        if self._fits_transaction(load.before):
            self._run_all(load.before)
        self._make_ready(statements)
        rows = self._held.pop(load.stage, None) or supply.inside
        if rows is None:
            affected = self.send(statements, statements.table, supply)
        else:
            affected = self._apply(statements, rows)
        if self._fits_transaction(load.after):
            self._run_all(load.after)
        return affected

    def _make_ready(self, statements: LoadStatements) -> None:
        load, table = statements.load, statements.table
        if load.preparation == "replace":
            self._run_all([statements.drop(table), statements.create(table)])
        elif load.preparation == "create" and self.describe(load.table) is None:
            self._create(statements)
        self.lock(statements)
        if self.has_transactional_ddl:
            self._add_columns(statements)
        if load.preparation == "truncate":
            self.client.run(statements.empty())

    def has_schema(self, name: TableName) -> bool:
        """False unless a database looks; its `create_schema` must then allow for either."""
        return False

    def _create(self, statements: LoadStatements) -> None:
        schema = statements.load.table[:-1]
        if schema and not self.has_schema(schema):
            self._run_all(statements.create_schema())
        self.client.run(statements.create(statements.table))

    def lock(self, statements: LoadStatements) -> None:
        """Keep other projects' loads out of the table until the transaction ends, if need be."""

    def as_stored(self, statements: LoadStatements, rows: str) -> str:
        """A query's rows, in the very types of the target's columns."""
        return rows

    def _apply(self, statements: LoadStatements, rows: str) -> int:
        load = statements.load
        doubtful = [
            k for k in load.keys if load.mode != "insert" and not statements.types[k].not_null
        ]
        null_keys = []
        if doubtful:
            # A plain `=` can use the table's indexes, so it serves wherever no key is null.
            counts = ", ".join(f"COUNT(*) - COUNT(s.{self.dialect.quote(key)})" for key in doubtful)
            (nulls,) = self.client.rows(f"SELECT {counts} FROM (\n{rows}\n) s")
            null_keys = [key for key, count in zip(doubtful, nulls, strict=True) if int(count)]
        return self._run_all(statements.change(self.as_stored(statements, rows), null_keys))

    def _ledger(self) -> str | None:
        found = self.describe(ledger_load(self.dialect).table)
        return self.dialect.quote(*found.name) if found else None

    def sign(self, subject: str, run: str) -> None:
        ledger = self.dialect.quote(*ledger_load(self.dialect).table)
        self._run_all(signature(self.dialect, ledger, subject, run))

    def has_signature(self, run: str) -> bool:
        ledger = self._ledger()
        return bool(
            ledger and int(self.client.rows(signature_query(self.dialect, ledger, run))[0][0])
        )

    def signer(self, subject: str) -> str | None:
        ledger = self.dialect.quote(*ledger_load(self.dialect).table)
        found = self.client.rows(signer_query(self.dialect, ledger, subject))
        return str(found[0][0]) if found else None

    def has_rows(self, table: TableName) -> bool:
        counting = f"SELECT COUNT(*) FROM {self.dialect.quote(*table)}"
        return bool(self.describe(table) and int(self.client.rows(counting)[0][0]))

    def commit(self) -> None:
        self.client.commit()
        self._in_transaction = False

    def rollback(self) -> None:
        if self._in_transaction or self._in_snapshot:
            self._in_transaction = self._in_snapshot = False
            with suppress(RunError):
                self.client.rollback()

    def afterwards(self, load: Load) -> Sequence[str]:
        is_new_table = not self.has_transactional_ddl and load.makes_table
        return load.after if is_new_table or not self._fits_transaction(load.after) else ()

    # A new table as a step of its own.

    def _staged(self, load: Load, run: str) -> LoadStatements:
        digest = sha256(f"{run} {load.stage}".encode()).hexdigest()[:16]
        name = (*load.table[:-1], self.dialect.stored_name(f"headrace_new_{digest}"))
        return self.statements(self.dialect, load.model_copy(update={"table": name}))

    def stage_table(self, load: Load, supply: Supply, run: str) -> int:
        self._stop_reading()
        staged = self._staged(load, run)
        self._run_all(load.before)
        self._create(staged)
        if load.mode in ("update", "delete"):
            return 0
        if supply.inside is None:
            return self._send_whole(staged, staged.table, supply)
        return self.client.run(f"INSERT INTO {staged.table} ({staged.names})\n{supply.inside}")

    def publish_table(self, load: Load, run: str) -> None:
        self._run_all(self.statements(self.dialect, load).rename(self._staged(load, run).table))

    def has_published_table(self, load: Load, run: str) -> bool:
        staged = self._staged(load, run).load.table
        return self.describe(staged) is None and self.describe(load.table) is not None

    def discard_table(self, load: Load, run: str) -> None:
        staged = self._staged(load, run)
        if self.describe(staged.load.table) is not None:
            self.client.run(staged.drop(staged.table))


def as_reader(
    batches: Iterator[pa.RecordBatch], columns: Sequence[TableColumn]
) -> pa.RecordBatchReader:
    """Only the first batch tells which columns come as text."""
    first = next(batches, None)
    if first is None:
        schema = pa.schema([(str(n), arrow_type(column.type)) for n, column in enumerate(columns)])
        return pa.RecordBatchReader.from_batches(schema, [])
    return pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))
