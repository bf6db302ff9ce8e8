"""The query that fetches a server's rows for the embedded engine: only the needed columns and rows.

The embedded engine applies every filter again, so the database is only asked to drop rows that
no link would keep. The links that those rows would have reached are counted by a second query.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from headrace.engines.dialect import Dialect, Unsupported
from headrace.engines.layers import select
from headrace.engines.remote import Remote
from headrace.engines.work import Work
from headrace.expressions.tree import Call, Column, Expr, Native, Shared, rewriter, walk
from headrace.model.names import fold
from headrace.plan.operators import Filter, Operator, Project, Scan, SqlSource, in_dependency_order

_LARGEST_CONDITION = 2_000
"""In nodes. A condition is spelled out in full, so shared values would multiply."""


@dataclass
class Fetch:
    """A query whose rows feed a step."""

    site: str | None
    """None for the embedded engine."""
    sql: str
    columns: Sequence[Column]
    numbers_rows: bool = False
    """Whether the last of `columns` is not in the result, but is counted on arrival."""
    is_incidental: bool = False
    counted: Sequence[Operator] = field(default_factory=list)
    count_sql: str = ""
    """Counts the rows that `sql` gives, then those of each of `counted`."""
    where: str | None = None
    """The condition in a source's `sql`."""

    def narrowed(self, dialect: Dialect, scan: Scan, condition: str) -> "Fetch":
        """For those of a source's rows that also meet a condition."""
        names = source_names(dialect, scan)
        where = " AND ".join(f"({each})" for each in (self.where, condition) if each)
        return replace(
            self, sql=source_select(dialect, scan, [names[c] for c in self.columns], where)
        )

    def rows_from(self, remote: Remote) -> pa.RecordBatchReader:
        if not self.numbers_rows:
            return remote.fetch(self.sql, self.columns)
        reader, position = (
            remote.fetch(self.sql, self.columns[:-1]),
            pa.field("position", pa.int64()),
        )

        def batches() -> Iterator[pa.RecordBatch]:
            start = 0
            for batch in reader:
                yield batch.append_column(position, pa.arange(start, start + len(batch)))
                start += len(batch)

        return pa.RecordBatchReader.from_batches(reader.schema.append(position), batches())


def source_names(dialect: Dialect, scan: Scan) -> dict[Expr, str]:
    return {c: f"s.{dialect.quote(f'c{number}')}" for number, c in enumerate(scan.columns, 1)}


def source_select(
    dialect: Dialect, scan: Scan, items: Sequence[str], where: str | None = None
) -> str:
    assert isinstance(scan.source, SqlSource)
    return select(items, f"(\n{scan.source.sql}\n) s", where)


def source_fetch(
    dialect: Dialect,
    scan: Scan,
    columns: Sequence[Column],
    members: Sequence[Operator],
    ends: tuple[Sequence[Operator], Sequence[Operator]],
    idle_filters: Collection[Operator],
) -> Fetch:
    """`members` is the row-by-row work above the scan; `ends`, what is read and counted of it."""
    source = scan.source
    assert isinstance(source, SqlSource)
    if source.is_verbatim:
        return Fetch(source.connection, source.sql, scan.columns, scan.position is not None)
    names = source_names(dialect, scan)
    items = [names[column] for column in columns]
    fetch = Fetch(source.connection, source_select(dialect, scan, items), columns)
    paths, tests = _conditions(dialect, scan, members, idle_filters)
    read, counted = ends
    pushed = [[each for each in paths[end] if each in tests] for end in read]
    uncovered = [op for op in counted if not any(set(p) <= set(paths[op]) for p in pushed)]
    if not pushed or not all(pushed) or not all(f in tests for op in uncovered for f in paths[op]):
        return fetch

    def condition(filters: Sequence[Operator]) -> str:
        return " AND ".join(tests[each] for each in filters) or "1 = 1"

    where = " OR ".join(dict.fromkeys(f"({condition(filters)})" for filters in pushed))
    fetch.sql, fetch.where = source_select(dialect, scan, items, where), where
    if uncovered:
        conditions = [where, *(condition(paths[operator]) for operator in uncovered)]
        counts = [f"COUNT(CASE WHEN {each} THEN 1 END)" for each in conditions]
        any_counted = " OR ".join(f"({each})" for each in dict.fromkeys(conditions))
        fetch.counted, fetch.count_sql = (
            uncovered,
            source_select(dialect, scan, counts, any_counted),
        )
    return fetch


def _conditions(
    dialect: Dialect, scan: Scan, members: Sequence[Operator], idle_filters: Collection[Operator]
) -> tuple[dict[Operator, tuple[Operator, ...]], dict[Operator, str]]:
    """The filters on the way to each operator, and the SQL of those that the dialect can spell."""
    paths: dict[Operator, tuple[Operator, ...]] = {scan: ()}
    tests: dict[Operator, str] = {}
    definitions: dict[Expr, Expr] = {}
    inline = rewriter(lambda node: inline(definitions[node]) if node in definitions else node)
    for member in members:
        paths[member] = paths[member.inputs[0]]
        if isinstance(member, Project):
            definitions.update(member.computed.items())
        elif isinstance(member, Filter) and member not in idle_filters:
            paths[member] += (member,)
            if test := _spelled(dialect, inline(member.condition), source_names(dialect, scan)):
                tests[member] = test
    return paths, tests


def _spelled(dialect: Dialect, condition: Expr, names: Mapping[Expr, str]) -> str | None:
    calls = [node for node in walk([condition]) if isinstance(node, Call)]
    # One without arguments is random, and would drop other rows there than it does here.
    if any(isinstance(call, Native) or not call.arguments for call in calls):
        return None
    try:
        simple = dialect.simplifier()(_as_where(condition))
        return None if _size(simple, {}) > _LARGEST_CONDITION else dialect.render(simple, names)
    except Unsupported:
        return None


def _as_where(node: Expr) -> Expr:
    """A WHERE clause already treats null as false, and IS TRUE would hide it from an index."""
    if isinstance(node, Shared) or (isinstance(node, Call) and node.primitive == "is_true"):
        return _as_where(node.children[0])
    if isinstance(node, Call) and node.primitive in ("and", "or"):
        return node.with_children(tuple(map(_as_where, node.children)))
    return node


def _size(node: Expr, known: dict[Expr, int]) -> int:
    if node not in known:
        known[node] = 1 + sum([_size(child, known) for child in node.children])
    return known[node]


@dataclass(frozen=True)
class Copy:
    """Some of a query's columns, unchanged."""

    connection: str
    scan: Scan
    columns: Sequence[Column]


def copy_query(dialect: Dialect, copy: Copy, names: Iterable[str]) -> str:
    stored = source_names(dialect, copy.scan)
    pairs = zip(copy.columns, names, strict=True)
    return source_select(
        dialect, copy.scan, [f"{stored[c]} AS {dialect.quote(n)}" for c, n in pairs]
    )


def plain_copy(work: Work) -> Copy | None:
    """What the streamed reading copies, if it does no more than that."""
    reading = work.streamed
    if reading is None or reading.order:
        return None
    scan, *later = work.operators()
    if not all(isinstance(each, Project) for each in later):
        return None
    if (
        not isinstance(scan, Scan)
        or not isinstance(scan.source, SqlSource)
        or scan.source.is_verbatim
    ):
        return None
    columns = [_original(column, later) for column in reading.columns]
    return Copy(scan.source.connection, scan, list(filter(None, columns))) if all(columns) else None


def limits_met(operator: Operator, column: Column, connection: str) -> frozenset[str]:
    """The limits that a column meets because it comes unchanged from a table of this connection."""
    later: list[Operator] = []
    while isinstance(operator, Project | Filter):
        later.append(operator)
        operator = operator.input
    if not isinstance(operator, Scan) or not isinstance(operator.source, SqlSource):
        return frozenset()
    known = operator.source.limits if operator.source.connection == connection else ()
    stored = _original(column, later)
    return known[operator.columns.index(stored)] if known and stored else frozenset()


def whole_table(operator: Operator, columns: Sequence[Column]) -> SqlSource | None:
    """The source of which these are all the rows, with each column's own name, type and values."""
    scan, *later = in_dependency_order([operator])
    if not isinstance(scan, Scan) or not all(isinstance(each, Project) for each in later):
        return None

    def is_as_stored(column: Column) -> bool:
        stored = _original(column, later)
        return bool(
            stored
            and fold(stored.name) == fold(column.name)
            and stored.type.nullable == column.type.nullable
        )

    is_whole = all(map(is_as_stored, columns))
    return scan.source if is_whole and isinstance(scan.source, SqlSource) else None


def _original(node: Expr, later: Sequence[Operator]) -> Column | None:
    """The column whose very values these operators pass on as `node`."""
    definitions = {
        c: v for each in later if isinstance(each, Project) for c, v in each.computed.items()
    }
    while not isinstance(node, Column) or node in definitions:
        if isinstance(node, Column):
            node = definitions[node]
        elif isinstance(node, Shared) or _keeps_value(node):
            node = node.children[0]
        else:
            return None
    return node


def _keeps_value(node: Expr) -> bool:
    return isinstance(node, Call) and (
        (node.primitive == "same" and node.type.is_text)
        or (node.primitive == "widen" and node.type.is_exact)
    )
