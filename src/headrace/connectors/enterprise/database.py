"""A database whose tables and results are described through `NativeType`."""

import re
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from headrace.connectors.database import Result, describing_query
from headrace.connectors.drivers import TransientError
from headrace.connectors.enterprise.catalog import Catalog
from headrace.connectors.enterprise.sql import EnterpriseStatements
from headrace.connectors.enterprise.types import Limit, NativeType
from headrace.connectors.server.catalog import reading_query
from headrace.connectors.server.database import ServerDatabase, as_reader
from headrace.connectors.statements import LoadStatements
from headrace.connectors.tables import Check, Query, Table, TableColumn, TableName
from headrace.model.errors import Mistake, RunError
from headrace.model.types import DataType

Described = list[tuple[str, NativeType]]

_IS_PLAIN_QUERY = re.compile(r"(?is)\s*select\b(?!.*\binto\b)")
_MAY_BE_ORDERED = re.compile(r"(?i)\border\b")


class EnterpriseDatabase(ServerDatabase):
    catalog_class: ClassVar[type[Catalog]]
    keeps_subquery_order: ClassVar[bool] = False
    locks_tables: ClassVar[bool] = True

    @cached_property
    def catalog(self) -> Catalog:
        return self.catalog_class(self.client, self.dialect, self.sql_flavor)

    @abstractmethod
    def result_types(self, cursor: Any) -> Described:
        """The names and types of the result that a cursor holds."""

    @abstractmethod
    def query_types(self, sql: str) -> Described:
        """The same for a query, which is not run. Empty for any other statement."""

    @abstractmethod
    def new_limit(self, data_type: DataType) -> Limit | None:
        """What a column that is created for this type keeps out."""

    def value_check(self, column: TableColumn) -> Check | None:
        # A column that has limits exists, and its table has the checks for them.
        limit = None if column.limits else self.new_limit(column.type.nullable)
        return limit.check(self.dialect.type_name(column.type), column.name) if limit else None

    def describe(self, name: TableName) -> Table | None:
        return self.catalog.describe(name)

    def table_names(self) -> list[str]:
        return self.catalog.table_names()

    def columns_of(self, cursor: Any) -> tuple[TableColumn, ...]:
        return _as_sent(self.result_types(cursor))

    def describe_query(self, sql: str) -> Query:
        with describing_query():
            described = self.query_types(sql)
        if not described:
            raise Mistake("This statement gives no rows. Write one SELECT.", "bad-query")
        return self._nested(sql, described) or Query(sql, _as_sent(described), is_verbatim=True)

    def _nested(self, sql: str, described: Described) -> Query | None:
        """The query inside another, where only that gives the driver every digit."""
        if not any(native.needs_reading for _, native in described):
            return None
        if _MAY_BE_ORDERED.search(sql) and not self.keeps_subquery_order:
            return None
        stored = [native.stored(name) for name, native in described]
        query = reading_query(self.dialect, f"(\n{sql}\n)", stored)
        try:
            self.query_types(query.sql)
        except TransientError:
            raise
        except RunError:  # Not every query can be nested.
            return None
        return replace(query, is_verbatim=True)

    def execute(self, statement: str) -> Result | None:
        if _IS_PLAIN_QUERY.match(statement):
            statement = statement.rstrip().removesuffix(";")
            query = self._nested(statement, self.query_types(statement))
            if query and not any(column.refusal for column in query.columns):
                return self._whole_result(query)
        return super().execute(statement)

    def _whole_result(self, query: Query) -> Result:
        batches = list(self.client.batches(query.sql, query.columns))
        return Result(query.columns, as_reader(iter(batches), query.columns))

    def lock(self, statements: LoadStatements) -> None:
        load = statements.load
        if self.locks_tables and (load.mode != "insert" or load.preparation == "truncate"):
            self.client.run(f"LOCK TABLE {statements.table} IN EXCLUSIVE MODE")

    def _apply(self, statements: LoadStatements, rows: str) -> int:
        assert isinstance(statements, EnterpriseStatements)
        stored = self.catalog.native_types(statements.load.table)
        return super()._apply(replace(statements, stored=stored), rows)


def _as_sent(described: Described) -> tuple[TableColumn, ...]:
    columns = []
    for name, native in described:
        column = native.stored(name).column
        if native.needs_reading:
            loss = f"The driver would lose part of column {name}, of type {native.name}."
            fix = "Read it with `table`, or convert it in the query."
            column = replace(column, refusal=f"{loss} {fix}")
        columns.append(column)
    return tuple(columns)
