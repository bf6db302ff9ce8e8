"""Reading from, loading into and running stages inside a Snowflake database."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from headrace.connectors.base import Opening
from headrace.connectors.database import Result, Supply, describing_query
from headrace.connectors.server.catalog import reading_query
from headrace.connectors.server.client import first_word
from headrace.connectors.server.database import ServerDatabase
from headrace.connectors.snowflake import columns
from headrace.connectors.snowflake.bulk import Stage
from headrace.connectors.snowflake.catalog import Catalog
from headrace.connectors.snowflake.client import SnowflakeClient
from headrace.connectors.snowflake.columns import NativeType
from headrace.connectors.snowflake.connection import Snowflake
from headrace.connectors.snowflake.login import log_in
from headrace.connectors.snowflake.losses import FINE_TIME
from headrace.connectors.snowflake.statements import UNCOLLATED, SnowflakeStatements
from headrace.connectors.statements import LoadStatements
from headrace.connectors.tables import Load, Query, Table, TableColumn, TableName
from headrace.engines.snowflake.dialect import DIALECT
from headrace.model.errors import RunError
from headrace.model.types import DataType, Kind


class SnowflakeDatabase(ServerDatabase):
    dialect = DIALECT
    sql_flavor = "snowflake"
    statements = SnowflakeStatements
    has_transactional_ddl = False
    runs_flows = True
    shared_table_kind = "TRANSIENT TABLE"
    client: SnowflakeClient

    def __init__(self, settings: Snowflake, opening: Opening) -> None:
        self._settings = settings
        super().__init__(opening)
        self._catalog = Catalog(self.client, settings.nanoseconds)
        self._as_written: dict[str, Query] = {}
        """By the SQL that nests it, a user's query as it must run to keep its order."""
        self._natives: dict[TableName, dict[str, NativeType]] = {}
        """The types of each prepared target, which are not asked for inside a transaction."""

    def connect(self) -> SnowflakeClient:
        return log_in(self._settings, self.opening)

    def version(self) -> str:
        return f"Snowflake {self.client.rows('SELECT CURRENT_VERSION()')[0][0]}"

    def describe(self, name: TableName) -> Table | None:
        return self._catalog.describe(name)

    def table_names(self) -> list[str]:
        return self._catalog.table_names()

    def has_schema(self, name: TableName) -> bool:
        return self._catalog.has_schema(name)

    def storable(self, data_type: DataType) -> DataType:
        return columns.storable(data_type)

    # Users' own SQL.

    def describe_query(self, sql: str) -> Query:
        with describing_query(), self.client.cursor() as cursor:
            described = cursor.describe(sql) or []
        natives = list(map(columns.native_of, described))
        stored = [
            columns.stored_column(each.name, native, self._settings.nanoseconds)
            for each, native in zip(described, natives, strict=True)
        ]
        nested = reading_query(DIALECT, f"(\n{sql}\n)", stored)
        verbatim = Query(sql, tuple(map(columns.as_sent, nested.columns, natives)), True)
        self._as_written[nested.sql] = verbatim
        return nested if first_word(sql) in ("select", "with", "(") else verbatim

    def numbered(self, query: Query) -> Query:
        return super().numbered(self._as_written.get(query.sql, query))

    def columns_of(self, cursor: Any) -> tuple[TableColumn, ...]:
        """The rows are already there, so they can say which timestamps need nine digits."""
        fine = self.client.finer_than_microseconds(cursor, range(len(cursor.description)))
        found = []
        for place, described in enumerate(cursor.description):
            native = columns.native_of(described)
            column = columns.stored_column(described.name, native, place in fine).column
            if place in fine and column.type.kind is Kind.TIME:
                column = replace(column, refusal=FINE_TIME.message(column.name))
            found.append(columns.as_sent(column, native))
        return tuple(found)

    def execute(self, statement: str) -> Result | None:
        self.client.permit(statement)
        result = super().execute(statement)
        self.client.stay_in_schema(statement)
        return result

    # Work tables.

    def keep(self, table: str, sql: str) -> None:
        self.client.run(f"CREATE TEMPORARY TABLE {table} {UNCOLLATED} AS {sql}")

    # Loading.

    @cached_property
    def _stage(self) -> Stage:
        return Stage(self.client)

    def send(self, statements: LoadStatements, table: str, supply: Supply) -> int:
        types = list(statements.types.values())
        return self._stage.copy(table, statements.names, types, supply.batches(None))

    def _send_whole(self, statements: LoadStatements, table: str, supply: Supply) -> int:
        """One COPY is all or nothing by itself, and its count is checked."""
        return self.send(statements, table, supply)

    def sends_in_transaction(self, load: Load) -> bool:
        return False

    def _fits_transaction(self, statements: Sequence[str]) -> bool:
        """In Snowflake a TRUNCATE can be rolled back."""
        return super()._fits_transaction(
            [sql for sql in statements if first_word(sql) != "truncate"]
        )

    def prepare(self, load: Load, supply: Supply) -> None:
        super().prepare(load, supply)
        self._natives[load.table] = self._catalog.native_types(load.table)

    def as_stored(self, statements: LoadStatements, rows: str) -> str:
        return _converted(statements, rows, self._natives[statements.load.table])

    # A new table as a step of its own.

    def stage_table(self, load: Load, supply: Supply, run: str) -> int:
        statements = self.statements(DIALECT, load)
        if any(own.kind is Kind.JSON for own in statements.types.values()):
            natives = {n: columns.parse_native(statements.column_type(n)) for n in load.columns}
            rows = supply.inside or self._hold(statements, supply)
            supply = replace(supply, inside=_converted(statements, rows, natives))
        return super().stage_table(load, supply, run)

    def publish_table(self, load: Load, run: str) -> None:
        super().publish_table(load, run)
        if load.preparation == "replace":
            self._tidy(load, run)

    def has_published_table(self, load: Load, run: str) -> bool:
        target = self._catalog.find(load.table)
        if target and target.comment == self._staged(load, run).load.table[-1]:
            self._tidy(load, run)
            return True
        return super().has_published_table(load, run)

    def _tidy(self, load: Load, run: str) -> None:
        with suppress(RunError):  # The table has landed, whatever is left behind.
            self._run_all(SnowflakeStatements(DIALECT, load).tidy(self._staged(load, run).table))


def _converted(statements: LoadStatements, rows: str, natives: Mapping[str, NativeType]) -> str:
    """Snowflake converts neither text to VARIANT nor one kind of timestamp to another by itself."""
    storings = {
        DIALECT.quote(name): columns.storing(name, natives[name]) if name in natives else "{}"
        for name in statements.load.columns
    }
    if set(storings.values()) == {"{}"}:
        return rows
    items = (f"{sql.replace('{}', f'r.{name}')} AS {name}" for name, sql in storings.items())
    return f"SELECT {', '.join(items)} FROM (\n{rows}\n) r"
