"""What a database's tables will be when a load begins, after the loads before it in the flow."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from headrace.connectors.tables import Load, Table, TableName
from headrace.expressions import build
from headrace.model.names import fold
from headrace.plan.rows import Rows
from headrace.stages.context import Context
from headrace.stages.effects import Place
from headrace.stages.tables import scanned

Parts = list[Rows]
"""A table's rows in pieces that show the same columns. An empty table has none."""


@dataclass(frozen=True)
class _Earlier:
    place: Place
    table: Table
    load: Load
    rows: Rows


def _is_same(one: TableName, other: TableName) -> bool:
    return list(map(fold, one)) == list(map(fold, other))


@dataclass
class Contents:
    context: Context
    connection: str
    place: Place
    """The table that this stage loads."""
    runs_sql_first: bool
    _scans: dict[TableName, Rows] = field(default_factory=dict)

    @property
    def _all_loads(self) -> list[_Earlier]:
        loads: list[_Earlier] = self.context.surroundings.notes.setdefault(Contents, [])
        return loads

    @property
    def _loads(self) -> list[_Earlier]:
        return [each for each in self._all_loads if each.place.system == self.place.system]

    def note(self, table: Table, load: Load, rows: Rows) -> None:
        """Tell the stages that follow of this one's load."""
        self._all_loads.append(_Earlier(self.place, table, load, rows))

    def describe(self, name: TableName) -> Table | None:
        stored = self.context.session.database(self.connection).describe(name)
        wanted = stored.name if stored else name
        loaded = (each.table for each in self._loads[::-1] if _is_same(each.table.name, wanted))
        return next(loaded, stored)

    @property
    def _follows_sql(self) -> bool:
        return self.runs_sql_first or any(e.load.before or e.load.after for e in self._loads)

    def is_untouched(self, table: Table) -> bool:
        """Whether nothing that the flow does before this load can change a table."""
        is_loaded = any(_is_same(each.table.name, table.name) for each in self._loads)
        return not is_loaded and not self._follows_sql

    def rows(self, table: Table, names: Sequence[str]) -> Parts | None:
        """The rows that a table will hold, showing some columns. None where nobody can tell."""
        if self._follows_sql:
            return None
        lock = Place("table", self.connection, self.place.system, fold(table.name[-1])).lock
        # A preview does not lower the loads that do not feed it.
        if lock in self.context.loaded_before - {each.place.lock for each in self._loads}:
            return None
        loads = [each for each in self._loads if _is_same(each.table.name, table.name)]
        emptied = [n for n, each in enumerate(loads) if each.load.preparation != "none"]
        loads = loads[max(emptied, default=0) :]
        needed = list(dict.fromkeys([*names, *(key for e in loads for key in e.load.keys)]))
        parts: Parts | None = [] if emptied else [_showing(self._scan(table), table, needed)]
        for each in loads:
            parts = None if parts is None else _after(parts, each, needed)
        return parts and [_showing(part, table, names) for part in parts]

    def _scan(self, table: Table) -> Rows:
        if table.name not in self._scans:
            self._scans[table.name] = scanned(self.context.session, self.connection, table.query)
        return self._scans[table.name]


def _showing(rows: Rows, table: Table, names: Sequence[str]) -> Rows:
    """Rows that are older than a column, or give it no value, have null there."""
    lacking = [c for c in table.columns if c.name in names and not rows.find(c.name)]
    rows, nulls = rows.named((column.name, build.null(column.type)) for column in lacking)
    rows = rows.adding(nulls)
    return rows.showing(filter(None, map(rows.find, names)))


def _after(parts: Parts, earlier: _Earlier, names: Sequence[str]) -> Parts | None:
    load, table = earlier.load, earlier.table

    def unmatched(rows: Rows, others: Rows) -> Rows:
        ours, theirs = (_showing(each, table, load.keys).columns for each in (rows, others))
        keys = list(zip(ours, theirs, strict=True))
        return rows.joined(others.showing([]), "anti", keys, nulls_match=True)[0]

    if load.mode == "delete":
        return [unmatched(part, earlier.rows) for part in parts]
    unfed = [c for c in table.columns if c.name in names and c.name not in load.columns]
    is_rewritten = any(name in load.columns and name not in load.keys for name in names)
    if load.mode == "update":
        return None if is_rewritten else parts
    if any(c.has_default or c.is_generated for c in unfed):
        return None
    added = _showing(earlier.rows, table, names)
    if load.mode == "upsert" and is_rewritten:
        kept = [unmatched(part, added) for part in parts]
        return None if unfed and parts else [*kept, added]
    for part in parts if load.mode != "insert" else ():
        added = unmatched(added, part)
    return [*parts, added]
