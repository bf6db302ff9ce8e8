"""Rows that go into PostgreSQL in binary arrive as the values that their text spells."""

from decimal import Decimal

import pytest

FLOW = """
    rows: {type: read_table, connection: warehouse, table: source}
    load: {type: write_table, from: rows, connection: server, table: target, mode: MODE, keys: [id]}
"""
MOMENTS = ["0001-01-01", "1969-12-31", "2000-01-01", "9999-12-31", "infinity", "-infinity"]
CLOCKS = [*MOMENTS, "1999-12-31 23:59:59.999999", "2024-02-29 12:00:00.000001"]
EDGES = {
    "boolean": ["true", "false"],
    "smallint": ["-32768", "32767"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "double precision": ["-0.0", "NaN", "-Infinity", "5e-324", "0.1"],
    "text": ["", " ", "é😀", '\\.\n"\r,', "\ufeff", "x" * 300_000],
    "bytea": ["", "ab"],
    "date": MOMENTS,
    "time": ["00:00:00", "23:59:59.999999"],
    "timestamp": CLOCKS,
    "timestamptz": [*MOMENTS[1:], "2024-06-01 12:00:00.5+09"],
}


def decimals(digits, scale):
    units = [0, 10**digits - 1, *(10**n for n in range(digits)), int(("1002003" * 6)[:digits])]
    return [f"{Decimal(f'{sign}{each}e-{scale}'):f}" for each in units for sign in "+-"]


def assert_arrival(workspace, connect, columns, mode):
    """The same texts are cast by DuckDB and loaded, and cast by PostgreSQL itself."""
    connect(warehouse="duckdb", server="postgres")
    declared = ", ".join(f"c{number} {name}" for number, name in enumerate(columns))
    rows = [
        [
            str(row),
            *(f"'{texts[row]}'" if row < len(texts) else "null" for texts in columns.values()),
        ]
        for row in range(max(map(len, columns.values())) + 1)
    ]
    source = (
        f"create table source (id integer, {declared})",
        f"insert into source values {', '.join('(' + ', '.join(row) + ')' for row in rows)}",
    )
    workspace.sql(*source)
    zoned = (f"set timezone = 'UTC'; {statement}" for statement in source)
    workspace.sql(*zoned, "create table target (like source)", connection="server")
    assert workspace.run(FLOW.replace("MODE", mode)).rows["load"] == len(rows)
    wanted, loaded = (
        workspace.sql(f"select t::text from {table} t", connection="server")
        for table in ("source", "target")
    )
    assert loaded == wanted


@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_the_edges_of_every_type(workspace, connect, mode):
    assert_arrival(workspace, connect, EDGES, mode)


@pytest.mark.parametrize("digits", [4, 18, 38])
def test_decimals_of_every_scale(workspace, connect, digits):
    columns = {f"numeric({digits},{s})": decimals(digits, s) for s in range(digits + 1)}
    assert_arrival(workspace, connect, columns, "insert")


def test_a_type_of_the_same_width_does_not_take_anothers_bytes(postgres):
    postgres.sql("create table target (a real, c integer)")
    postgres.write("in.csv", "a,c\n0.5,7\n")
    postgres.run("""
        rows: {type: read_file, path: in.csv, columns: {a: double, c: bigint}}
        load: {type: write_table, from: rows, connection: warehouse, table: target}
    """)
    assert postgres.sql("select a::text, c from target") == ["0.5|7"]
