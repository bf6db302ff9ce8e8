"""Reading from and loading into MySQL and MariaDB."""

from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from headrace.connectors.base import Opening
from headrace.connectors.database import Result, Supply, describing_query
from headrace.connectors.mysql import values
from headrace.connectors.mysql.catalog import Catalog
from headrace.connectors.mysql.client import MySqlClient
from headrace.connectors.mysql.connecting import connect
from headrace.connectors.mysql.connection import MySql
from headrace.connectors.mysql.statements import MySqlStatements
from headrace.connectors.mysql.types import result_column
from headrace.connectors.server.database import ServerDatabase
from headrace.connectors.statements import LoadStatements
from headrace.connectors.tables import Load, Query, Table, TableColumn, TableName
from headrace.model.errors import Mistake, RunError
from headrace.model.types import DEFAULT_FRACTION, VARCHAR, DataType, Kind

_LONGEST_CHAR = 255
_LARGEST_SCALE = 30
_REFUSES_DELETE = ("RESTRICT", "NO ACTION")


class MySqlDatabase(ServerDatabase):
    client: MySqlClient
    sql_flavor = "mysql"
    statements = MySqlStatements
    has_transactional_ddl = False
    shared_table_kind = "TABLE"

    def __init__(self, settings: MySql, opening: Opening) -> None:
        self._settings = settings
        self._holding: dict[str, str] = {}
        """By stage, the table to which its rows were sent ahead."""
        super().__init__(opening)
        self.dialect = self.client.dialect
        self._catalog = Catalog(self.client)

    def connect(self) -> MySqlClient:
        return MySqlClient(partial(connect, self._settings, self.opening))

    def version(self) -> str:
        return f"{self.dialect.name} {self.client.version.partition('-')[0]}"

    def describe(self, name: TableName) -> Table | None:
        return self._catalog.describe(name)

    def table_names(self) -> list[str]:
        return self._catalog.table_names()

    def columns_of(self, cursor: Any) -> tuple[TableColumn, ...]:
        return tuple(map(result_column, self.client.fields(cursor)))

    def describe_query(self, sql: str) -> Query:
        with describing_query(), self.client.cursor() as cursor:
            cursor.execute(f"SELECT * FROM (\n{sql}\n) q LIMIT 0")
            return Query(sql, self.columns_of(cursor), is_verbatim=True)

    def execute(self, statement: str) -> Result | None:
        """A column with a value beyond its type comes as text, so that the value can be seen."""
        with self.client.streaming(statement) as cursor:
            if not cursor.description:
                return None
            described, batches = self.columns_of(cursor), list(self.client.texts(cursor))
        columns, arrays = [], []
        for place, column in enumerate(described):
            parts = [batch[place] for batch in batches]
            sent = pa.chunked_array(parts, pa.large_binary()).combine_chunks()
            is_text = not values.fits(sent, column.type)
            columns.append(TableColumn(column.name, VARCHAR if is_text else column.type))
            arrays.append(values.parsed(sent, columns[-1], self.dialect.name))
        table = pa.table(arrays, [str(place) for place in range(len(arrays))])
        return Result(tuple(columns), table.to_reader())

    def storable(self, data_type: DataType) -> DataType:
        if data_type.fraction > DEFAULT_FRACTION:
            return DataType(data_type.kind)  # A value with more digits is then a bad row.
        if data_type.kind is Kind.CHAR and (data_type.size or 0) > _LONGEST_CHAR:
            return DataType(Kind.VARCHAR, data_type.size)
        if data_type.scale > _LARGEST_SCALE and self.dialect.name == "MySQL":
            message = f"MySQL has no {data_type}. Cast it to a scale of {_LARGEST_SCALE} or less."
            raise Mistake(message, "unsupported-type")
        return data_type

    # Loading.

    def send(self, statements: LoadStatements, table: str, supply: Supply) -> int:
        if supply.inside:
            return self.client.run(f"INSERT INTO {table} ({statements.names})\n{supply.inside}")
        columns = [TableColumn(name, own) for name, own in statements.types.items()]
        head = f"INSERT INTO {table} ({statements.names}) VALUES "
        return self.client.send(head, columns, supply.batches(None))

    def prepare(self, load: Load, supply: Supply) -> None:
        name = self._catalog.find(load.table)
        if name and (engine := self._catalog.engine_without_transactions(name)):
            change = f"ALTER TABLE {self.dialect.quote(*name)} ENGINE = InnoDB"
            raise RunError(f"Its engine, {engine}, cannot undo a failed load. First run: {change}")
        if supply.inside and load.mode != "insert":
            self._held[load.stage] = self._hold(MySqlStatements(self.client.dialect, load), supply)
        super().prepare(load, supply)

    def _hold(self, statements: LoadStatements, supply: Supply) -> str:
        """Keys are held in the target's own types and collations, or no index would serve."""
        assert isinstance(statements, MySqlStatements)
        load, name = statements.load, self._catalog.find(statements.load.table)
        keys = (
            {c.name: c for c in self._catalog.columns(name) if c.name in load.keys} if name else {}
        )
        rows = super()._hold(replace(statements, stored_keys=keys), supply)
        self._holding[load.stage] = rows.rpartition(" FROM ")[2]
        return rows

    def _apply(self, statements: LoadStatements, rows: str) -> int:
        """Plain joins can use an index on either side; NOT EXISTS could use only the target's."""
        load, holding = statements.load, self._holding.pop(statements.load.stage, None)
        if holding is None or load.mode == "insert":
            return super()._apply(statements, rows)
        matched = " AND ".join(statements.same_key(key, True) for key in load.keys)
        if load.mode == "delete":
            return self.client.run(statements.delete(f"{holding} s", matched))
        affected = 0
        if statements.updated and load.mode != "insert_new":
            affected = self.client.run(statements.update(f"{holding} s", matched))
        if load.mode == "update":
            return affected
        known = self.client.run(f"DELETE s FROM {holding} s JOIN {statements.table} t ON {matched}")
        if load.mode == "upsert" and not statements.updated:
            affected = known
        return affected + self.client.run(
            f"INSERT INTO {statements.table} ({statements.names}) {rows}"
        )

    def lock(self, statements: LoadStatements) -> None:
        """Emptying a table must not reach into others by way of their foreign keys."""
        load = statements.load
        name = self._catalog.find(load.table) if load.preparation == "truncate" else None
        for other, rule in self._catalog.referrers(name) if name else ():
            probe = f"SELECT 1 FROM {self.dialect.quote(*other)} LIMIT 1"
            if rule not in _REFUSES_DELETE and self.client.rows(probe):
                raise RunError(
                    f"Emptying it would also change {other[-1]}, by ON DELETE {rule}. "
                    "Use `mode: upsert`, or empty that table first."
                )

    def has_signature(self, run: str) -> bool:
        if ledger := self._ledger():
            # Waits for a commit that a killed run had already asked for.
            self.client.rows(f"SELECT COUNT(*) FROM {ledger} LOCK IN SHARE MODE")
        return super().has_signature(run)

    # A new table as a step of its own.

    def has_schema(self, name: TableName) -> bool:
        return self._catalog.schema((*name, "")) is not None

    def _placed(self, load: Load) -> Load:
        """With its schema as the server spells it, where letter case matters."""
        schema = self._catalog.schema(load.table)
        return load.model_copy(update={"table": (schema, load.table[-1])}) if schema else load

    def _staged(self, load: Load, run: str) -> LoadStatements:
        return super()._staged(self._placed(load), run)

    def stage_table(self, load: Load, supply: Supply, run: str) -> int:
        name = self._catalog.find(load.table) if load.preparation == "replace" else None
        for other, _ in self._catalog.referrers(name) if name else ():
            advice = "Use `action: truncate` or `mode: upsert`."
            raise RunError(f"A foreign key of {other[-1]} refers to it. {advice}")
        return super().stage_table(load, supply, run)

    def publish_table(self, load: Load, run: str) -> None:
        super().publish_table(self._placed(load), run)

    def has_published_table(self, load: Load, run: str) -> bool:
        is_published, staged = super().has_published_table(load, run), self._staged(load, run)
        if is_published and isinstance(staged, MySqlStatements):
            # The run may have stopped between the renaming and the drop.
            self.client.run(f"DROP TABLE IF EXISTS {staged.retired(staged.table)}")
        return is_published
