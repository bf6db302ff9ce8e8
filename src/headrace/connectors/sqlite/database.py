"""Reading from and loading into a SQLite file."""

import re
import sqlite3
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import NoneType
from typing import Any

import pyarrow as pa

from headrace.connectors.base import Opening
from headrace.connectors.database import Refused, Result, Supply, describing_query
from headrace.connectors.server.client import first_word
from headrace.connectors.server.database import ServerDatabase
from headrace.connectors.sqlite.catalog import Catalog
from headrace.connectors.sqlite.client import SqliteClient
from headrace.connectors.sqlite.dialect import DIALECT
from headrace.connectors.sqlite.statements import SqliteStatements
from headrace.connectors.sqlite.types import column_of
from headrace.connectors.sqlite.values import array_of
from headrace.connectors.statements import LoadStatements
from headrace.connectors.tables import Load, Query, Table, TableColumn, TableName
from headrace.model import types
from headrace.model.errors import RunError
from headrace.model.names import fold
from headrace.model.values import format_value

_BY_STORAGE: dict[type, types.DataType] = {
    int: types.BIGINT,
    float: types.DOUBLE,
    bytes: types.BINARY,
}


class SqliteDatabase(ServerDatabase):
    client: SqliteClient
    dialect = DIALECT
    sql_flavor = "sqlite"
    is_shared = False
    statements = SqliteStatements
    schema_statements = None

    def __init__(self, path: Path, opening: Opening, patience: float) -> None:
        self._path, self._patience = path, patience
        self._views = count(1)
        super().__init__(opening)
        self._catalog = Catalog(self.client)

    def connect(self) -> SqliteClient:
        return SqliteClient(self._path, self.opening, self._patience)

    def version(self) -> str:
        return f"SQLite {sqlite3.sqlite_version}"

    def describe(self, name: TableName) -> Table | None:
        return self._catalog.describe(name)

    def table_names(self) -> list[str]:
        return self._catalog.table_names()

    def columns_of(self, cursor: Any) -> tuple[TableColumn, ...]:
        return tuple(column_of(name, "") for name, *_ in cursor.description)

    def _declared(self, sql: str) -> list[TableColumn]:
        """Python's driver gives no types, but a view has those of the columns that it shows."""
        view = f"headrace_query_{next(self._views)}"
        self.client.run(f"CREATE TEMPORARY VIEW {view} AS\n{sql}")
        try:
            found = self.client.rows(f"SELECT name, type FROM pragma_table_info('{view}', 'temp')")
        finally:
            with suppress(RunError):
                self.client.run(f"DROP VIEW temp.{view}")
        names = [fold(name) for name, _ in found]
        columns = []
        for name, declared in found:
            first = re.sub(r":[0-9]+$", "", name)  # A view numbers a name that is repeated.
            columns.append(column_of(first if fold(first) in names else name, declared))
        return columns

    def describe_query(self, sql: str) -> Query:
        with describing_query():
            return Query(sql, tuple(self._declared(sql)), is_verbatim=True)

    def execute(self, statement: str) -> Result | None:
        declared: list[TableColumn] = []
        if first_word(statement) in ("select", "values", "with", "explain"):
            with suppress(RunError):
                declared = self._declared(statement)
        else:
            self.client.require_file()
        with self.client.cursor() as cursor:
            rows = cursor.execute(statement).fetchall()
            if not cursor.description:
                return None
            named = self.columns_of(cursor)
        shown = [
            _shown([row[place] for row in rows], replace(column, name=named[place].name))
            for place, column in enumerate(declared or named)
        ]
        table = pa.table([array for _, array in shown], [str(n) for n in range(len(shown))])
        return Result(tuple(column for column, _ in shown), table.to_reader())

    # Loading.

    def prepare(self, load: Load, supply: Supply) -> None:
        self._stop_reading()
        self.client.require_file()
        super().prepare(load, supply)

    def begin(self, *, will_sign: bool) -> None:
        self._stop_reading()
        self.client.require_file()
        super().begin(will_sign=will_sign)
        self._orphans = self._catalog.deferred_orphans()

    def end_loads(self) -> None:
        for table, parent in self._catalog.deferred_orphans() - self._orphans:
            raise Refused(f"A row of {table} would refer to no row of {parent}.")

    def sends_in_transaction(self, load: Load) -> bool:
        """Foreign keys are checked after each statement, and a row may refer to a later one."""
        table = self.describe(load.table)
        return not table or all(key.parent != table.name for key in table.foreign_keys)

    def _informed(self, statements: LoadStatements) -> SqliteStatements:
        load = statements.load
        table = self.describe(load.table)
        untyped = frozenset(c.name for c in table.columns if c.is_untyped) if table else frozenset()
        resolves = re.search(r"(?i)\bon\s+conflict\b", self._catalog.definition(load.table))
        return SqliteStatements(DIALECT, load, untyped, " OR ABORT" if resolves else "")

    def send(self, statements: LoadStatements, table: str, supply: Supply) -> int:
        on_conflict = self._informed(statements).on_conflict if table == statements.table else ""
        columns = [TableColumn(name, own) for name, own in statements.types.items()]
        head = f"INSERT{on_conflict} INTO {table} ({statements.names})"
        return self.client.send(head, columns, supply.batches(None))

    def _apply(self, statements: LoadStatements, rows: str) -> int:
        return super()._apply(self._informed(statements), rows)

    def _make_ready(self, statements: LoadStatements) -> None:
        """Emptying a table must not reach into others by way of their foreign keys."""
        load = statements.load
        is_emptied = load.preparation in ("truncate", "replace")
        for other, rule in self._catalog.followers(load.table) if is_emptied else ():
            if self.client.rows(f"SELECT 1 FROM {DIALECT.quote(other)} LIMIT 1"):
                raise RunError(
                    f"Emptying it would also change {other}, by ON DELETE {rule}. "
                    "Use `mode: upsert`, or empty that table first."
                )
        super()._make_ready(statements)


def _shown(values: list[Any], column: TableColumn) -> tuple[TableColumn, pa.Array]:
    """A column for `headrace sql`, which must show even a value that does not fit."""
    kinds = set(map(type, values)) - {NoneType}
    if not column.is_untyped:
        with suppress(RunError):
            return column, array_of(values, column)
    if len(kinds) == 1 and (data_type := _BY_STORAGE.get(kinds.pop())):
        column = TableColumn(column.name, data_type)
        return column, array_of(values, column)
    texts = [None if value is None else format_value(value) for value in values]
    return TableColumn(column.name, types.VARCHAR), pa.array(texts, pa.string())
