"""Describes a query over given tables, in a database that holds nothing else."""

from collections.abc import Mapping, Sequence

import duckdb

from headrace.connectors.duckdb.catalog import typed_query
from headrace.connectors.tables import Query
from headrace.engines.duckdb.dialect import DIALECT
from headrace.engines.duckdb.engine import translated_errors
from headrace.expressions.tree import Column
from headrace.model.errors import Mistake, RunError
from headrace.model.names import require_distinct

SEALED = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "lock_configuration": True,
}


def described_over(sql: str, tables: Mapping[str, Sequence[Column]]) -> Query:
    """A query that reads anything but these tables is a mistake."""
    try:
        with translated_errors(), duckdb.connect(config=dict(SEALED)) as sealed:
            for name, columns in tables.items():
                listed = (f"{DIALECT.quote(c.name)} {DIALECT.type_name(c.type)}" for c in columns)
                sealed.execute(f"CREATE TEMP TABLE {DIALECT.quote(name)} ({', '.join(listed)})")
            try:
                if [each.type.name for each in sealed.extract_statements(sql)] != ["SELECT"]:
                    raise Mistake("Write one SELECT. To change a table, use write_table.")
                result = sealed.sql(sql)
                described = list(zip(result.columns, map(str, result.types), strict=True))
            except duckdb.PermissionException:
                raise RunError("It can read no file. Link a read_file stage to it.") from None
    except RunError as error:
        inputs = f" Its tables are: {', '.join(tables)}." * bool(tables)
        raise Mistake(f"{error}{inputs}", "bad-query") from None
    require_distinct(name for name, _ in described)
    return typed_query(f"(\n{sql}\n)", described)
