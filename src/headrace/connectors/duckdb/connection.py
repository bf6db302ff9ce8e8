"""Attaches a DuckDB file to the embedded engine, so that its rows never leave the engine."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import pyarrow as pa
from pydantic import Field

from headrace.connectors.base import DatabaseConnection, Opening
from headrace.connectors.database import Database, Refused, Result, Supply, describing_query
from headrace.connectors.duckdb import catalog
from headrace.connectors.duckdb.lengths import length_check, with_length_checks
from headrace.connectors.statements import (
    LEDGER,
    LoadStatements,
    ledger_load,
    signature,
    signature_query,
    signer_query,
)
from headrace.connectors.tables import Load, Parted, Query, Table, TableName
from headrace.engines.duckdb.dialect import DIALECT
from headrace.engines.duckdb.engine import translated_errors
from headrace.model.access import Access
from headrace.model.errors import RunError, UsageError
from headrace.model.waiting import pause

_RETRY_SECONDS = 0.1
_BUSY_SIGNS = ("Could not set lock", "Unique file handle conflict", "used by another process")
_WITHOUT_ROWS = ("CREATE", "ALTER", "DROP", "SET", "TRANSACTION")
"""Statements that DuckDB answers with an empty column named Count or Success."""
_TAKEN_NAMES = ("memory", "system", "temp", "main")


class DuckDb(DatabaseConnection):
    """A DuckDB file, created when it is first written. One process at a time may write it."""

    path: str = Field(description="The file; a relative path starts at the project.")

    def identity(self, access: Access) -> str:
        return access.shown(access.path(self.path).resolve())

    def open(self, opening: Opening) -> Database:
        return DuckDbDatabase(opening.access.path(self.path), opening)


@dataclass(frozen=True)
class _Statements(LoadStatements):
    reads_floats_as_text = True

    collated: Collection[str] = ()
    """The columns that may have a collation."""

    def same_key(self, key: str, may_be_null: bool) -> str:
        test, stored = super().same_key(key, may_be_null), f"t.{DIALECT.quote(key)}"
        return test.replace(stored, f"({stored} COLLATE C)", 1) if key in self.collated else test

    def column_type(self, name: str) -> str:
        own = self.types[name]
        return " ".join(filter(None, [DIALECT.type_name(own), length_check(name, own)]))

    def preparation(self) -> list[str]:
        load, table = self.load, self.table
        if load.makes_table:
            verb = "TABLE IF NOT EXISTS" if load.preparation == "create" else "OR REPLACE TABLE"
            schema = DIALECT.quote(*load.table[:-1])
            creation = self.create(table).replace("TABLE", verb, 1)
            return [f"CREATE SCHEMA IF NOT EXISTS {schema}"] * bool(schema) + [creation]
        added = [statement for name in load.added for statement in self.add_column(name)]
        return added + [self.empty()] * (load.preparation == "truncate")

    def add_column(self, name: str) -> list[str]:
        column, own = DIALECT.quote(name), self.types[name]
        addition = f"ALTER TABLE {self.table} ADD IF NOT EXISTS {column} {DIALECT.type_name(own)}"
        # DuckDB cannot add a CHECK to an existing table.
        comment = f"COMMENT ON COLUMN {self.table}.{column} IS '{own}'"
        return [addition, comment] if length_check(name, own) else [addition]


class DuckDbDatabase(Database):
    dialect = DIALECT
    statements = _Statements
    sql_flavor = "duckdb"

    def __init__(self, path: Path, opening: Opening) -> None:
        self._session = opening.engine.session()
        taken = [
            name for (name,) in self._rows("SELECT lower(database_name) FROM duckdb_databases()")
        ]
        # DuckDB's own name for the file, which its views may mention.
        self._catalog = path.name.split(".")[0] or "warehouse"
        while self._catalog.lower() in (*taken, *_TAKEN_NAMES):
            self._catalog += "_db"
        self._attach(path, opening)
        self._rows(f"USE {DIALECT.quote(self._catalog)}")
        opening.engine.name_catalog(opening.name, self._catalog)

    def _attach(self, path: Path, opening: Opening) -> None:
        if opening.will_write:
            with translated_errors():
                path.parent.mkdir(parents=True, exist_ok=True)
        is_absent = not opening.will_write and not path.exists()
        options = "TYPE duckdb" if opening.will_write or is_absent else "TYPE duckdb, READ_ONLY"
        source = DIALECT.text(":memory:" if is_absent else str(path))
        statement = f"ATTACH {source} AS {DIALECT.quote(self._catalog)} ({options})"
        has_said = False
        while True:
            try:
                self._rows(statement)
                return
            except RunError as error:
                if not any(sign in str(error) for sign in _BUSY_SIGNS):
                    raise RunError(f"Cannot open connection {opening.name}: {error}") from None
            if not has_said:
                opening.notify(f"{opening.access.shown(path)} is busy. Waiting until it is free.")
                has_said = True
            pause(_RETRY_SECONDS)

    def _rows(self, sql: str) -> catalog.Rows:
        with translated_errors():
            return self._session.execute(sql).fetchall()

    def close(self) -> None:
        self.rollback()

    def describe(self, name: TableName) -> Table | None:
        return catalog.describe(self._rows, self._catalog, name)

    def table_names(self) -> list[str]:
        return catalog.table_names(self._rows, self._catalog)

    def describe_query(self, sql: str) -> Query:
        with describing_query():
            described = self._rows(f"DESCRIBE (\n{sql}\n)")
        return catalog.typed_query(
            f"(\n{sql}\n)",
            [(row[0], row[1]) for row in described],
            may_collate=catalog.has_collations(self._rows, self._catalog),
        )

    def execute(self, statement: str) -> Result | None:
        with translated_errors():
            statements = self._session.extract_statements(statement)
            if not statements:
                raise UsageError("The statement is empty.")
            last = None if statements[-1].type.name in _WITHOUT_ROWS else statements.pop()
            for each in statements:
                self._session.execute(with_length_checks(each.query))
            relation = self._session.sql(with_length_checks(last.query)) if last else None
            if relation is None:
                return None
            described = list(zip(relation.columns, map(str, relation.types), strict=True))
            columns, items = catalog.typed_columns(described)
            reader = relation.project(", ".join(items)).to_arrow_reader()

        def batches() -> Iterator[pa.RecordBatch]:
            with translated_errors():
                yield from reader

        return Result(columns, pa.RecordBatchReader.from_batches(reader.schema, batches()))

    def version(self) -> str:
        return f"DuckDB {duckdb.__version__}"

    def begin(self, *, will_sign: bool) -> None:
        self._rows("BEGIN")

    def load(self, load: Load, supply: Supply) -> int:
        assert supply.inside is not None
        statements = _Statements(DIALECT, load)
        for statement in load.before:
            self._rows(with_length_checks(statement))
        for statement in statements.preparation():
            self._rows(statement)
        if load.keys and catalog.has_collations(self._rows, self._catalog):
            statements = replace(statements, collated=catalog.text_columns(self._rows, load.table))
        with translated_errors():
            try:
                if supply.parted:
                    affected = self._amend(statements, supply.parted)
                else:
                    affected = self._total(statements.change(supply.inside))
            except duckdb.ConstraintException as error:
                raise Refused(" ".join(str(error).split())) from None
        for statement in load.after:
            self._rows(with_length_checks(statement))
        return affected

    def _total(self, statements: list[str]) -> int:
        return sum(self._session.execute(each).fetchall()[0][0] for each in statements)

    def _amend(self, statements: _Statements, rows: Parted) -> int:
        """Twice as fast as a MERGE, which matches every row and writes every column."""
        updates, inserts = statements.amend(rows)
        updated = self._total(updates)
        # Rows of the table that share a key may differ in any column.
        if updated != self._total([f"SELECT count(*) FROM ({rows.stored})"]):
            updated = self._total(statements.having(mode="update").change(rows.stored))
        return updated + self._total(inserts)

    def sign(self, subject: str, run: str) -> None:
        creation = _Statements(DIALECT, ledger_load(DIALECT).model_copy(update={"primary_key": ()}))
        for statement in (*creation.preparation(), *signature(DIALECT, LEDGER, subject, run)):
            self._rows(statement)

    def has_signature(self, run: str) -> bool:
        if self.describe((LEDGER,)) is None:
            return False
        return bool(self._rows(signature_query(DIALECT, LEDGER, run))[0][0])

    def signer(self, subject: str) -> str | None:
        found = self.describe((LEDGER,)) and self._rows(signer_query(DIALECT, LEDGER, subject))
        return str(found[0][0]) if found else None

    def has_rows(self, table: TableName) -> bool:
        return bool(
            self.describe(table) and self._rows(f"SELECT 1 FROM {DIALECT.quote(*table)} LIMIT 1")
        )

    def commit(self) -> None:
        self._rows("COMMIT")

    def rollback(self) -> None:
        with suppress(duckdb.Error):  # No transaction is open.
            self._session.execute("ROLLBACK")
