"""Reads and loads PostgreSQL by COPY, and runs flows inside it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from headrace.connectors.base import Opening
from headrace.connectors.database import Database, Supply, Twin, describing_query
from headrace.connectors.postgres import catalog
from headrace.connectors.postgres.client import PostgresClient
from headrace.connectors.postgres.connection import Postgres
from headrace.connectors.postgres.encoding import as_binary, as_csv, suits_binary
from headrace.connectors.server.catalog import StoredColumn, reading_query
from headrace.connectors.server.database import ServerDatabase
from headrace.connectors.statements import LoadStatements
from headrace.connectors.tables import Check, Load, Query, Table, TableColumn, TableName
from headrace.engines.postgres.dialect import PostgresDialect
from headrace.expressions import build
from headrace.expressions.tree import Expr
from headrace.model.errors import Mistake, RunError
from headrace.model.types import DEFAULT_FRACTION, VARCHAR, DataType, Kind

_PIPED_BYTES = 128 << 10
"""Small enough that both servers stay busy while one thread passes rows between them."""
_LONGEST_DECLARED = 10_485_760
_FACTS = """
    SELECT current_setting('server_version'), current_setting('server_encoding'),
        has_database_privilege(current_database(), 'TEMP'), pg_is_in_recovery()
            OR current_setting('transaction_read_only')::boolean,
        EXISTS (SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu')"""
# Matched in many batches, the rows would visit each page of the target once for each batch.
_ROOM_TO_MATCH = """
    SELECT set_config(name, '128MB', true) FROM pg_settings
    WHERE name = 'work_mem' AND source = 'default'"""


class _Dialect(PostgresDialect):
    def same_or_both_null(self, left: str, right: str) -> str:
        # IS NOT DISTINCT FROM cannot be hashed, so it would compare every row with every other.
        return f"ARRAY[{left}] = ARRAY[{right}]"


class _Statements(LoadStatements):
    def column_type(self, name: str) -> str:
        own = self.types[name]
        return (
            str(own)
            if own.kind is Kind.JSON or (own.is_text and own.size)
            else super().column_type(name)
        )

    def create_schema(self) -> list[str]:
        return [f"CREATE SCHEMA {self.dialect.quote(schema)}" for schema in self.load.table[:-1]]

    def holding_table(self, name: str) -> tuple[str, list[str]]:
        columns = (
            f"{self.dialect.quote(n)} {self.dialect.type_name(own)}" + ' COLLATE "C"' * own.is_text
            for n, own in self.types.items()
        )
        return name, [f"CREATE TEMPORARY TABLE {name} ({', '.join(columns)})"]


class _StatementsBeforeMerge(_Statements):
    has_merge = False


class PostgresDatabase(ServerDatabase):
    sql_flavor = "postgres"
    runs_flows = True
    shared_table_kind = "UNLOGGED TABLE"
    client: PostgresClient

    def __init__(self, settings: Postgres, opening: Opening) -> None:
        self._settings = settings
        super().__init__(opening)
        ((self._version, self._encoding, self._has_temp, self._is_read_only, has_icu),) = (
            self.client.rows(_FACTS)
        )
        self.dialect = _Dialect(has_icu=has_icu)
        major = self.client.connection.info.server_version // 10_000
        self.statements = _Statements if major >= 15 else _StatementsBeforeMerge
        if major >= 14:  # Otherwise the work of a killed run goes on, and holds its locks.
            self.client.run("SET client_connection_check_interval = '1s'")
        if settings.schema_name:
            schema = self.dialect.stored_name(settings.schema_name)
            self.client.run(f"SET search_path = {self.dialect.quote(schema)}")

    def connect(self) -> PostgresClient:
        trusted = self._settings.sslrootcert
        is_file = trusted is not None and trusted != "system"
        certificates = str(self.opening.access.path(trusted)) if trusted and is_file else trusted
        return PostgresClient(self._settings, self.opening.name, certificates)

    def version(self) -> str:
        return f"PostgreSQL {self._version}"

    def why_no_flows(self) -> str | None:
        if self._is_read_only or not self._has_temp:
            return "this user cannot make temporary tables in PostgreSQL"
        return None if self._encoding == "UTF8" else f"the database's encoding is {self._encoding}"

    def describe(self, name: TableName) -> Table | None:
        found = catalog.describe(self.client, self.dialect, name)
        return found and found[0]

    def has_schema(self, name: TableName) -> bool:
        """IF NOT EXISTS would still need the right to create schemas."""
        sql = f"SELECT 1 FROM pg_namespace WHERE nspname = {self.dialect.text(name[-1])}"
        return bool(self.client.rows(sql))

    def table_names(self) -> list[str]:
        return catalog.table_names(self.client)

    def _stored(self, cursor: Any) -> list[StoredColumn]:
        result = cursor.pgresult
        described = [(result.ftype(place), result.fmod(place)) for place in range(result.nfields)]
        natives = catalog.result_types(self.client, described)
        return [
            native.stored(column.name)
            for native, column in zip(natives, cursor.description, strict=True)
        ]

    def columns_of(self, cursor: Any) -> tuple[TableColumn, ...]:
        return tuple(each.column for each in self._stored(cursor))

    def describe_query(self, sql: str) -> Query:
        with describing_query(), self.client.cursor() as cursor:
            cursor.execute(f"SELECT * FROM (\n{sql}\n) q LIMIT 0")
            if not cursor.description:
                raise RunError("It gives no columns.")
            return reading_query(self.dialect, f"(\n{sql}\n)", self._stored(cursor))

    def numbered(self, query: Query) -> Query:
        """PostgreSQL does keep a subquery's order."""
        return Database.numbered(self, query)

    def storable(self, data_type: DataType) -> DataType:
        if data_type.fraction > DEFAULT_FRACTION:
            raise Mistake(
                f"PostgreSQL keeps six digits of a second, too few for a {data_type}. Cast it."
            )
        is_too_long = data_type.is_text and (data_type.size or 0) > _LONGEST_DECLARED
        return replace(VARCHAR, not_null=data_type.not_null) if is_too_long else data_type

    def value_check(self, column: TableColumn) -> Check | None:
        def lacks_nul(values: Sequence[Expr]) -> Expr:
            return build.negate(build.test("contains", values[0], "\0"))

        rule = "the rule that PostgreSQL's text cannot hold U+0000"
        check = Check(rule, "", (column.name,), lacks_nul, is_enforced=True)
        return check if column.type.is_text else None

    def last_result(self, cursor: Any) -> None:
        while cursor.nextset():
            pass

    def shared_snapshot(self) -> str:
        return str(self.rows("SELECT pg_export_snapshot()")[0][0])

    def join_snapshot(self, name: str) -> None:
        self._reading()
        self.client.run(f"SET TRANSACTION SNAPSHOT {self.dialect.text(name)}")

    def keep(self, table: str, sql: str) -> None:
        super().keep(table, sql)
        self.client.run(f"ANALYZE {table}")  # Nothing else tells the planner its size.

    def _natives(self, load: Load) -> dict[str, catalog.NativeType]:
        found = catalog.describe(self.client, self.dialect, load.table)
        return found[1] if found else {}

    def send(self, statements: LoadStatements, table: str, supply: Supply) -> int:
        target = f"COPY {table} ({statements.names}) FROM STDIN"
        twin = supply.twin
        with self.client.translated():
            if twin and isinstance(twin.database, PostgresDatabase):
                # Only the target's own columns are sure to be described by the catalog.
                format = (
                    "binary"
                    if table == statements.table and self._is_alike(statements, twin)
                    else "text"
                )
                rows = self.client.copier.write(
                    f"{target} (FORMAT {format})", twin.database.piped(twin.sql, format)
                )
                twin.copied(twin.database.client.copier.rows_read)
            elif suits_binary(supply.columns, self._type_names(statements, table)):
                rows = self.client.copier.write(f"{target} (FORMAT binary)", as_binary(supply))
            else:
                rows = self.client.copier.write(f"{target} (FORMAT csv)", as_csv(supply))
        if table != statements.table:
            self.client.run(f"ANALYZE {table}")
        return rows

    def _type_names(self, statements: LoadStatements, table: str) -> Iterator[str | None]:
        """For each column of a load, unless its type is none of PostgreSQL's own."""
        found = self.client.rows(
            "SELECT attname, typname FROM pg_attribute JOIN pg_type t ON t.oid = atttypid"
            f" WHERE attrelid = {self.dialect.text(table)}::regclass"
            " AND typnamespace = 'pg_catalog'::regnamespace"
        )
        return map({name: str(own) for name, own in found}.get, statements.load.columns)

    def _is_alike(self, statements: LoadStatements, twin: Twin) -> bool:
        """Binary COPY reads bytes as the column's type, whatever they were written as."""
        natives = self._natives(statements.load)
        stored = (natives[name].own for name in statements.load.columns)
        pairs = zip(stored, twin.types, strict=True)
        return all(
            own and (own.kind is given.kind or (own.is_text and given.is_text))
            for own, given in pairs
        )

    def piped(self, sql: str, format: str) -> Iterator[bytes]:
        self._reading()
        return self.client.copy_out(sql, format, _PIPED_BYTES)

    def as_stored(self, statements: LoadStatements, rows: str) -> str:
        natives, items = self._natives(statements.load), []
        for name in statements.load.columns:
            native, quoted = natives[name], self.dialect.quote(name)
            # The key's own collation is the one that its index has.
            collation = ' COLLATE "default"' if native.own and native.own.is_text else ""
            items.append(f"CAST(r.{quoted} AS {native.bare}){collation} AS {quoted}")
        return f"SELECT {', '.join(items)} FROM (\n{rows}\n) r"

    def _apply(self, statements: LoadStatements, rows: str) -> int:
        if statements.load.mode != "insert":
            self.client.rows(_ROOM_TO_MATCH)
        # Uniqueness is checked row by row, and MERGE takes rows in any order. So a new row could
        # clash with one that is about to change, as a dimension's new version with its old one.
        if statements.load.mode == "upsert" and self._has_other_unique_index(statements):
            statements = _StatementsBeforeMerge(statements.dialect, statements.load)
        return super()._apply(statements, rows)

    def _has_other_unique_index(self, statements: LoadStatements) -> bool:
        """One that two rows with different keys could break."""
        keys = ", ".join(map(self.dialect.text, statements.load.keys))
        found = self.client.rows(
            "SELECT 1 FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid"
            f" WHERE i.indrelid = {self.dialect.text(statements.table)}::regclass AND i.indisunique"
            f" AND a.attname IN ({keys}) AND a.attnum <> ALL (i.indkey)"
        )
        return bool(found)

    def lock(self, statements: LoadStatements) -> None:
        key = f"hashtext('headrace'), {self.dialect.text(statements.table)}::regclass::oid::int"
        self.client.run(f"SELECT pg_advisory_xact_lock({key})")

    def end_loads(self) -> None:
        """Deferred constraints would otherwise be checked only as the run publishes."""
        self.client.run("SET CONSTRAINTS ALL IMMEDIATE")

    def has_signature(self, run: str) -> bool:
        if ledger := self._ledger():
            # Waits for a commit that a killed run had already asked for.
            self.client.run(f"BEGIN; LOCK TABLE {ledger} IN SHARE MODE; COMMIT")
        return super().has_signature(run)
