"""Puts a flow's sources and targets in files or tables, and reaches them without Headrace."""

import re
import shutil
from contextlib import contextmanager

import duckdb
import pyarrow.parquet as pq
from promises.flow_model.values import given, quoted

from headrace.connectors.duckdb.lengths import with_length_checks

_PLACE = "row_place"
_FIELD = re.compile(r'(?:("(?:[^"]|"")*")|([^,\n]*))([,\n])')


def _csv_line(values):
    return ",".join("" if value is None else quoted(given(value)) for value in values) + "\n"


class Files:
    """Sources are folders of CSV files, and targets are Parquet files."""

    may_lack_order = holds_texts = False

    def __init__(self, workspace):
        self.workspace = workspace

    def clear_sources(self):
        shutil.rmtree(self.workspace.root / "in", ignore_errors=True)

    def clear_targets(self):
        shutil.rmtree(self.workspace.root / "out", ignore_errors=True)

    def source(self, source, random):
        name, rows = source.link.name, source.link.rows
        cuts = sorted(random.randint(0, len(rows)) for _ in range(random.choice([0, 0, 2])))
        for part, (start, end) in enumerate(zip([0, *cuts], [*cuts, len(rows)], strict=True)):
            lines = [source.declared, *(row.values() for row in rows[start:end])]
            self.workspace.write(f"in/{name}/{part}.csv", "".join(map(_csv_line, lines)))
        settings = {"delimiter": ",", "keep_empty_rows": True, "columns": source.declared}
        return {"type": "read_file", "path": f"in/{name}/*.csv", **settings}

    def target(self, name, link):
        return {name: {"type": "write_file", "from": link.name, "path": f"out/{name}.parquet"}}

    def published(self):
        """Each target's names and rows."""
        tables = {path.stem: pq.read_table(path) for path in self.workspace.root.glob("out/*")}
        return {
            name: (table.column_names, [tuple(row.values()) for row in table.to_pylist()])
            for name, table in tables.items()
        }


class TextFiles(Files):
    """Targets are CSV files too, so each value must also be spelled as the model spells it."""

    holds_texts = True

    def target(self, name, link):
        return {name: {"type": "write_file", "from": link.name, "path": f"out/{name}.csv"}}

    def published(self):
        found = {}
        for path in self.workspace.root.glob("out/*"):
            rows = [[]]
            for quote, plain, end in _FIELD.findall(path.read_bytes().decode()):
                rows[-1].append(quote[1:-1].replace('""', '"') if quote else plain or None)
                rows += [[]] * (end == "\n")
            found[path.stem] = rows[0], list(map(tuple, rows[1:-1]))
        return found


class Tables:
    """Rows that have an order carry it in a column, and are stored out of that order."""

    may_lack_order, holds_texts = True, False

    def __init__(self, workspace, connect, marker):
        self.workspace, self._connect, self._marker = workspace, connect, marker

    @classmethod
    def in_duckdb(cls, workspace):
        return cls(workspace, lambda: duckdb.connect(workspace.root / "warehouse.duckdb"), "?")

    @classmethod
    def in_postgres(cls, workspace, server, database):
        @contextmanager
        def cursor():
            with server.connect(database) as connection:
                yield connection.cursor()

        return cls(workspace, cursor, "%s")

    def _tables(self, cursor, like):
        names = f"select table_name from information_schema.tables where table_name ~ '{like}'"
        return [name for (name,) in cursor.execute(names).fetchall()]

    def clear_sources(self):
        self._drop("source[0-9]+")

    def clear_targets(self):
        self._drop("target[0-9]+")

    def _drop(self, like):
        with self._connect() as cursor:
            for name in self._tables(cursor, like):
                cursor.execute(f"drop table {name}")

    def source(self, source, random):
        link = source.link
        types = {n: t.replace("double", "float8") for n, t in source.declared.items()}
        columns = ", ".join(f"{quoted(name)} {each}" for name, each in types.items())
        rows = [
            [*(None if value is None else given(value) for value in row.values()), place]
            for place, row in enumerate(link.rows)
        ]
        markers = ", ".join([self._marker] * (len(types) + 1))
        with self._connect() as cursor:
            creation = f"create table {link.name} ({columns}, {_PLACE} integer)"
            # Left to itself, DuckDB forgets that a column is a `char(n)`.
            is_duckdb = isinstance(cursor, duckdb.DuckDBPyConnection)
            cursor.execute(with_length_checks(creation) if is_duckdb else creation)
            if rows:
                insert = f"insert into {link.name} values ({markers})"
                cursor.executemany(insert, random.sample(rows, len(rows)))
        settings = {"connection": "warehouse", "table": link.name, "columns": list(types)}
        return {"type": "read_table", **settings, "order_by": [_PLACE] * link.is_ordered}

    def target(self, name, link):
        load = {"type": "write_table", "connection": "warehouse", "table": name, "action": "create"}
        if not link.is_ordered:
            return {name: load | {"from": link.name}}
        numbering = {"type": "window", "from": link.name, "columns": {_PLACE: "row_number()"}}
        return {f"{name}_placed": numbering, name: load | {"from": f"{name}_placed"}}

    def published(self):
        found = {}
        with self._connect() as cursor:
            for name in self._tables(cursor, "target[0-9]+"):
                rows = cursor.execute(f"select * from {name}").fetchall()
                names = [column[0] for column in cursor.description]
                if names[-1] == _PLACE:
                    names, rows = names[:-1], [r[:-1] for r in sorted(rows, key=lambda r: r[-1])]
                found[name] = names, rows
        return found
