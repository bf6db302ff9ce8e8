"""Finds the rows that a table would refuse, so that they are bad rows and not a failed load.

Where the answer rests on what only the database knows, such as a default, the database judges.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from headrace.connectors.tables import Check, ForeignKey, Mode, Table
from headrace.engines.source_queries import limits_met
from headrace.expressions import build
from headrace.expressions.failures import Failure, first_of
from headrace.expressions.tree import Column, Expr
from headrace.model.errors import Mistake
from headrace.model.types import BOOLEAN
from headrace.plan.rows import ROW_COUNT, ROW_NUMBER, Columns, Rows, stacked
from headrace.plan.uniqueness import is_unique
from headrace.stages.context import Context, key_text, with_failure
from headrace.stages.keyed import once_each, with_variants
from headrace.stages.write_table.contents import Contents, Parts

_UNKNOWN = build.null(BOOLEAN)


@dataclass(frozen=True)
class _Written:
    """Each row as the table will hold it."""

    values: Mapping[str, Column]
    is_new: Expr
    is_certain: Mapping[str, Expr]
    """For the columns that the input lacks: on which rows their value is known."""

    def of(self, names: Sequence[str]) -> Columns:
        return tuple(self.values[name] for name in names)

    def knows(self, names: Sequence[str]) -> Expr:
        return build.all_of(self.is_certain.get(name, build.TRUE) for name in names)


@dataclass(frozen=True)
class Incoming:
    context: Context
    contents: Contents
    table: Table
    mode: Mode
    key_names: Sequence[str]
    conversions: Mapping[str, Expr]
    """The values to write, by the table's own names."""
    starts_empty: bool
    may_repeat: bool = True
    """Whether several rows may have one key."""
    in_order: bool = False
    """Whether rows that have an order may differ though they share a key."""

    def checked(self, rows: Rows, *carried: Column) -> Rows:
        """The rows to load, showing the table's columns and then those that are carried."""
        rows, keys, bad_key = with_failure(rows, ((k, self.conversions[k]) for k in self.key_names))
        rest = [(name, v) for name, v in self.conversions.items() if name not in self.key_names]
        rows, others, bad_value = with_failure(rows, rest)
        fed = {column.name: column for column in (*keys, *others)}
        columns = tuple(fed[name] for name in self.conversions)
        failures = [bad_key, bad_value]
        may_repeat = bool(keys) and self.may_repeat and not is_unique(rows.operator, keys)
        in_turn = self.in_order and rows.order is not None and self.mode != "insert"
        if may_repeat:
            # A value that does not convert still makes its row differ from the key's others.
            rows, (key_is_bad, is_bad) = rows.computed(*map(_holds, failures))
            same = (*keys, key_is_bad) if bad_key else keys
            rows, variants = with_variants(rows, same, (*others, is_bad))
            reason = build.concat("rows with the key ", key_text(keys), " differ")
            if not in_turn:
                failures.append(Failure(build.less(1, variants), reason))
        if self.mode == "delete":
            rows = self.context.reject(rows, first_of(failures))
        else:
            rows = self._within_constraints(rows, fed, failures)
        rows = rows.showing([*columns, *carried])
        if not may_repeat:
            return rows
        return once_each(rows, keys, build.is_present(variants), last=in_turn and self._rewrites)

    def _within_constraints(
        self, rows: Rows, fed: Mapping[str, Column], failures: list[Failure | None]
    ) -> Rows:
        rows, written = self._written(rows, fed)
        failures = [*failures, *self._failed_checks(rows, written), self._lacks_required(written)]
        for foreign_key in self._foreign_keys:
            rows, is_orphan = self._with_parent(rows, written, foreign_key)
            failures.append(is_orphan)
        rows = self._without_taken(self.context.reject(rows, first_of(failures)), written)
        for names in self._unique_keys:
            rows = self._without_repeats(rows, written, names)
        # A row that has just been rejected no longer frees the values that it has in the table.
        return self._without_taken(rows, written) if self._rewrites else rows

    @property
    def _rewrites(self) -> bool:
        return self.mode in ("upsert", "update")

    @property
    def _checks_keys(self) -> bool:
        return self.context.goes_on_after_bad_rows or self.context.surroundings.is_thorough

    def _is_fed(self, names: Iterable[str]) -> bool:
        return any(name in self.conversions for name in names)

    @property
    def _unique_keys(self) -> list[tuple[str, ...]]:
        """Those that the load's own keys do not already make safe."""
        return [
            names
            for names in dict.fromkeys(self.table.unique_keys if self._checks_keys else ())
            if self._is_fed(names)
            and (self.mode == "insert" or not set(self.key_names) <= set(names))
        ]

    @property
    def _foreign_keys(self) -> list[ForeignKey]:
        keys = self.table.foreign_keys if self._checks_keys else ()
        return [key for key in keys if self._is_fed(key.columns)]

    @property
    def _required(self) -> list[str]:
        unfed = (c for c in self.table.columns if c.name not in self.conversions)
        needed = [c.name for c in unfed if c.type.not_null and not c.has_default]
        return [] if self.mode == "update" else needed

    def _stored(self, names: Sequence[str]) -> Parts | None:
        return [] if self.starts_empty else self.contents.rows(self.table, names)

    def _written(self, rows: Rows, fed: Mapping[str, Column]) -> tuple[Rows, _Written]:
        """A column that the input lacks keeps its stored value, and is null in a new row."""
        constrained = [
            *(check.columns for check in self.table.checks if self._is_fed(check.columns)),
            *(key.columns for key in self._foreign_keys),
            *self._unique_keys,
        ]
        wanted = {name for names in constrained for name in names} - fed.keys()
        unfed = [column for column in self.table.columns if column.name in wanted]
        names = [column.name for column in unfed]
        may_skip = self.mode in ("insert_new", "update") and self._unique_keys
        stored: Parts | None = []
        if self.mode != "insert":
            is_needed = unfed or self._required or may_skip
            stored = self._stored([*self.key_names, *names]) if is_needed else None
        if stored:
            rows, is_known, found = _look_up(rows, [fed[k] for k in self.key_names], stored, True)
            is_new = build.negate(is_known)
        else:
            found = tuple(build.null(column.type) for column in unfed)
            is_new = _UNKNOWN if stored is None else build.TRUE
        rows, kept = rows.named(zip(names, found, strict=True))
        is_old = build.negate(is_new)
        is_certain = {
            c.name: build.FALSE
            if c.is_generated or stored is None
            else (is_old if c.has_default else build.TRUE)
            for c in unfed
        }
        return rows, _Written({**fed, **dict(zip(names, kept, strict=True))}, is_new, is_certain)

    def _takes_effect(self, written: _Written) -> Expr:
        if self.mode == "update":
            return build.negate(written.is_new)
        return written.is_new if self.mode == "insert_new" else build.TRUE

    def _failed_checks(self, rows: Rows, written: _Written) -> Iterable[Failure]:
        for check in self.table.checks:
            if self._is_fed(check.columns) and self._is_needed(check, rows, written):
                values = written.of(check.columns)
                breaks = [build.negate(check.holds(values))]
                if not self.conversions.keys() >= set(check.columns):
                    breaks += [written.knows(check.columns), self._takes_effect(written)]
                reason = build.concat(key_text(values), f" breaks {check.text}")
                yield Failure(build.all_of(breaks), reason)

    def _is_needed(self, check: Check, rows: Rows, written: _Written) -> bool:
        """Without checks, a plain copy can stay inside its database."""
        if check.is_enforced and not self._checks_keys:
            return False
        if check.limit is None:
            return True
        connection = self.context.session.opened_as(self.contents.connection)
        (value,) = written.of(check.columns)
        return check.limit not in limits_met(rows.operator, value, connection)

    def _lacks_required(self, written: _Written) -> Failure | None:
        required = ", ".join(self._required)
        if not required:
            return None
        if self.mode == "insert" or self.starts_empty:
            message = f"The table needs a value for {required}, and the input has no such column."
            raise Mistake(message, "missing-column", ("table",))
        keys = key_text(written.of(self.key_names))
        return Failure(
            written.is_new, build.concat(keys, f" is new, and a new row needs {required}")
        )

    def _can_collide(self, written: _Written, names: Sequence[str]) -> Expr:
        """Only rows that are written can collide, and nulls never do."""
        filled = map(build.is_present, written.of(names))
        return build.all_of([self._takes_effect(written), written.knows(names), *filled])

    def _without_taken(self, rows: Rows, written: _Written) -> Rows:
        """Reject the rows whose unique values stay with another row of the table."""
        failures = []
        keys = written.of(self.key_names if self._rewrites else ())
        for names in self._unique_keys:
            values = written.of(names)
            stored = self._stored([*names, *(key.name for key in keys)])
            if not stored:
                continue
            holders = [_staying(part, rows, values, keys) if keys else part for part in stored]
            rows, is_held, holder = _look_up(rows, values, holders, False)
            is_taken = [self._can_collide(written, names), is_held]
            is_taken += [build.any_of(map(build.differ, keys, holder))] if keys else []
            reason = build.concat(key_text(values), " must be unique, and the table already has it")
            failures.append(Failure(build.all_of(is_taken), reason))
        return self.context.reject(rows, first_of(failures))

    def _without_repeats(self, rows: Rows, written: _Written, names: Sequence[str]) -> Rows:
        """Reject the rows whose unique values an earlier row, of another key, has."""
        values, keys = written.of(names), written.of(self.key_names)
        if keys and set(self.key_names) <= set(names):
            return rows
        rows, (counts,) = rows.computed(self._can_collide(written, names))
        rows, order = rows.ordered()
        if keys:
            firsts = (build.call("first_value", key.type, key) for key in keys)
            rows, owners = rows.windowed((*values, counts), order, *firsts)
            is_repeat = build.any_of(map(build.differ, keys, owners))
        else:
            rows, (number,) = rows.windowed((*values, counts), order, ROW_NUMBER)
            is_repeat = build.less(1, number)
        reason = build.concat(key_text(values), " must be unique, and an earlier row has it")
        return self.context.reject(rows, Failure(build.all_of([counts, is_repeat]), reason))

    def _with_parent(
        self, rows: Rows, written: _Written, key: ForeignKey
    ) -> tuple[Rows, Failure | None]:
        parents: Parts | None
        if key.parent != self.table.name:
            parent = self.contents.describe(key.parent)
            parents = self.contents.rows(parent, key.parent_columns) if parent else None
        elif self.conversions.keys() >= set(key.parent_columns):
            own = replace(rows.showing(written.of(key.parent_columns)), origin=None)
            stored = self._stored(key.parent_columns)
            parents = None if stored is None else [*stored, own]
        else:
            parents = None
        if parents is None:
            return rows, None
        values = written.of(key.columns)
        is_orphan = [written.knows(key.columns), *map(build.is_present, values)]
        if parents:
            rows, has_parent, _ = _look_up(rows, values, parents, False)
            is_orphan.append(build.negate(has_parent))
        reason = build.concat(key_text(values), f" refers to no row of {key.parent[-1]}")
        return rows, Failure(build.all_of(is_orphan), reason)


def _holds(failure: Failure | None) -> Expr:
    return build.is_true(failure.condition) if failure else build.FALSE


def _look_up(
    rows: Rows, values: Sequence[Column], parts: Parts, nulls_match: bool
) -> tuple[Rows, Expr, tuple[Expr, ...]]:
    """Whether a stored row's first columns have these values, and that row's other columns."""
    stored = stacked([(p, p.columns) for p in parts], parts[0].names) if parts[1:] else parts[0]
    keys, others = stored.columns[: len(values)], stored.columns[len(values) :]
    measures = (build.call("min", column.type, column) for column in others)
    distinct, grouped, measured = stored.grouped(keys, ROW_COUNT, *measures)
    pairs = list(zip(values, grouped, strict=True))
    rows, (count, *found) = rows.joined(
        distinct.showing(measured), "left", pairs, nulls_match=nulls_match
    )
    return rows, build.is_present(count), tuple(found)


def _staying(stored: Rows, rows: Rows, values: Columns, keys: Columns) -> Rows:
    """The stored rows, which show unique values and then keys, that the load gives no others."""
    held, pairs = (
        stored.columns[: len(values)],
        zip(stored.columns[len(values) :], keys, strict=True),
    )
    return stored.joined(
        rows.showing(values),
        "anti",
        list(pairs),
        nulls_match=True,
        condition=lambda new: build.any_of(map(build.differ, held, new)),
    )[0]
