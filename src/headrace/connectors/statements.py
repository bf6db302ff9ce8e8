"""The standard SQL that carries out a load. A database overrides only what it spells otherwise."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import ClassVar, Self

from headrace.connectors.tables import Load, Parted
from headrace.engines.dialect import Dialect
from headrace.model.types import DataType, Kind, parse_type

LEDGER = "headrace_ledger"


@dataclass(frozen=True)
class LoadStatements:
    dialect: Dialect
    load: Load

    has_merge: ClassVar[bool] = True
    reads_floats_as_text: ClassVar[bool] = False
    """Whether a single-precision column is read through its text, as 0.1 and not 0.100000001."""

    @property
    def table(self) -> str:
        return self.dialect.quote(*self.load.table)

    @cached_property
    def types(self) -> dict[str, DataType]:
        return {name: parse_type(declared) for name, declared in self.load.columns.items()}

    @property
    def names(self) -> str:
        return self.dialect.quote_all(self.load.columns)

    @property
    def updated(self) -> list[str]:
        return [name for name in self.load.columns if name not in self.load.keys]

    def column_type(self, name: str) -> str:
        """As a table declares it, with its length."""
        return self.dialect.type_name(self.types[name])

    def create(self, table: str) -> str:
        parts = [
            f"{self.dialect.quote(name)} {self.column_type(name)}{' NOT NULL' * own.not_null}"
            for name, own in self.types.items()
        ]
        if self.load.primary_key:
            parts.append(f"PRIMARY KEY ({self.dialect.quote_all(self.load.primary_key)})")
        return f"CREATE TABLE {table} ({', '.join(parts)})"

    def create_schema(self) -> list[str]:
        """For a new table's schema, where that may be missing and can be made in passing."""
        return []

    def drop(self, table: str) -> str:
        return f"DROP TABLE {table}"

    def add_column(self, name: str) -> list[str]:
        return [f"ALTER TABLE {self.table} ADD {self.dialect.quote(name)} {self.column_type(name)}"]

    def empty(self) -> str:
        """TRUNCATE commits by itself in many databases, and skips the snapshots of readers."""
        return f"DELETE FROM {self.table}"

    def holding_table(self, name: str) -> tuple[str, list[str]]:
        """The SQL name of a table that lasts for this session, and the statements that make it."""
        columns = (f"{self.dialect.quote(each)} {self.column_type(each)}" for each in self.types)
        return name, [f"CREATE TEMPORARY TABLE {name} ({', '.join(columns)})"]

    def rename(self, staged: str) -> list[str]:
        """Put a finished table in the target's place, in one step even where it replaces one."""
        raise NotImplementedError

    def change(self, rows: str, null_keys: Collection[str] | None = None) -> list[str]:
        """The statements that apply a query's rows. Their counts add up to the rows affected.

        `null_keys` are the keys that are null in some row; by default, any that may be.
        """
        if self.load.mode == "insert":
            return [f"INSERT INTO {self.table} ({self.names})\n{rows}"]
        if null_keys is None:
            null_keys = [key for key in self.load.keys if not self.types[key].not_null]
        matched = " AND ".join(self.same_key(key, key in null_keys) for key in self.load.keys)
        updates = bool(self.updated) and self.load.mode in ("upsert", "update")
        inserts = self.load.mode in ("upsert", "insert_new")
        source = f"(\n{rows}\n) s"
        if self.load.mode == "delete":
            return [self.delete(source, matched)]
        if self.has_merge:
            return [self.merge(source, matched, updates, inserts)] if updates or inserts else []
        return [self.update(source, matched)] * updates + [self.insert(source, matched)] * inserts

    def having(self, **settings: object) -> Self:
        return replace(self, load=self.load.model_copy(update=settings))

    def amend(self, rows: Parted) -> tuple[list[str], list[str]]:
        """An upsert as the statements that update, and those that insert."""
        narrow = {name: self.load.columns[name] for name in (*self.load.keys, *rows.changed)}
        updates = self.having(mode="update", columns=narrow).change(rows.stored)
        return updates, self.having(mode="insert").change(rows.new)

    def same_key(self, key: str, may_be_null: bool) -> str:
        """Whether the target `t` and the source `s` agree on a key."""
        stored, given = (f"{side}.{self.dialect.quote(key)}" for side in "ts")
        if self.types[key].kind is Kind.DOUBLE and self.reads_floats_as_text:
            stored = f"CAST(CAST({stored} AS VARCHAR) AS DOUBLE PRECISION)"
        if self.types[key].kind is Kind.CHAR:
            stored, given = f"RTRIM({stored})", f"RTRIM({given})"
        return (
            self.dialect.same_or_both_null(stored, given) if may_be_null else f"{stored} = {given}"
        )

    def assignments(self, prefix: str = "") -> str:
        quoted = map(self.dialect.quote, self.updated)
        return ", ".join(f"{prefix}{name} = s.{name}" for name in quoted)

    def values(self) -> str:
        return ", ".join(f"s.{self.dialect.quote(name)}" for name in self.load.columns)

    def merge(self, source: str, matched: str, updates: bool, inserts: bool) -> str:
        clauses = [f"MERGE INTO {self.table} t\nUSING {source} ON ({matched})"]
        if updates:
            clauses.append(f"WHEN MATCHED THEN UPDATE SET {self.assignments()}")
        if inserts:
            clauses.append(f"WHEN NOT MATCHED THEN INSERT ({self.names}) VALUES ({self.values()})")
        return "\n".join(clauses)

    def update(self, source: str, matched: str) -> str:
        return f"UPDATE {self.table} AS t SET {self.assignments()}\nFROM {source} WHERE {matched}"

    def insert(self, source: str, matched: str) -> str:
        absent = f"NOT EXISTS (SELECT 1 FROM {self.table} t WHERE {matched})"
        new_rows = f"SELECT {self.values()} FROM {source} WHERE {absent}"
        return f"INSERT INTO {self.table} ({self.names})\n{new_rows}"

    def delete(self, source: str, matched: str) -> str:
        if self.has_merge:
            return f"{self.merge(source, matched, False, False)}\nWHEN MATCHED THEN DELETE"
        return (
            f"DELETE FROM {self.table} AS t WHERE EXISTS (SELECT 1 FROM {source} WHERE {matched})"
        )


def ledger_subject(*names: str) -> str:
    return sha256("\n".join(names).encode(errors="replace")).hexdigest()[:32]


def signature(dialect: Dialect, ledger: str, subject: str, run: str) -> list[str]:
    """The statements that note, in the ledger, the latest run to publish `subject`."""
    columns = dialect.quote_all(map(dialect.stored_name, ("subject", "run_id")))
    return [
        f"DELETE FROM {ledger} WHERE {columns.split(',')[0]} = {dialect.text(subject)}",
        f"INSERT INTO {ledger} ({columns}) VALUES ({dialect.text(subject)}, {dialect.text(run)})",
    ]


def ledger_load(dialect: Dialect) -> Load:
    """The ledger's shape, for creating it."""
    columns = {"subject": "varchar(40) not null", "run_id": "varchar(40) not null"}
    return Load(
        stage="ledger",
        table=(dialect.stored_name(LEDGER),),
        preparation="create",
        mode="insert",
        keys=(),
        columns={dialect.stored_name(name): declared for name, declared in columns.items()},
        primary_key=(dialect.stored_name("subject"),),
    )


def signer_query(dialect: Dialect, ledger: str, subject: str) -> str:
    key, run = (dialect.quote(dialect.stored_name(name)) for name in ("subject", "run_id"))
    return f"SELECT {run} FROM {ledger} WHERE {key} = {dialect.text(subject)}"


def signature_query(dialect: Dialect, ledger: str, run: str) -> str:
    column = dialect.quote(dialect.stored_name("run_id"))
    return f"SELECT COUNT(*) FROM {ledger} WHERE {column} = {dialect.text(run)}"
