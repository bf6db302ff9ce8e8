"""The rows on a link, and the steps that stages build new rows with."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from headrace.expressions import build
from headrace.expressions.tree import Call, Column, Expr, Literal
from headrace.model.names import fold
from headrace.model.types import BIGINT, Kind
from headrace.plan.operators import (
    Aggregate,
    Expand,
    Filter,
    Join,
    JoinKind,
    Operator,
    Order,
    Project,
    SortKey,
    Union,
    Window,
)

Columns = tuple[Column, ...]
Ordering = Iterable[tuple[Expr, bool, bool]]
"""Values to sort by, each with `descending` and `nulls_first`."""

ROW_NUMBER = build.call("row_number", BIGINT)
ROW_COUNT = build.call("count_rows", BIGINT)


def counting(count: build.Operand) -> Call:
    """The items 1 to `count`, for `Rows.expanded`. Null or less than 1 gives none."""
    return build.call("counting", BIGINT, count)


@dataclass(frozen=True)
class Amendments:
    """What is known of rows that are either new, or stored rows with some values changed."""

    stored: "Rows"
    rows: "Rows"
    is_new: Column
    changed: frozenset[str]
    """The only columns in which the others differ from their stored rows."""
    unused_keys: tuple[frozenset[str], ...]
    """Sets of columns in which no new row agrees with a stored one."""


@dataclass(frozen=True)
class Rows:
    operator: Operator
    columns: Columns
    """The columns that users see. The operator may give others, such as those of `order`."""
    order: Order | None = None
    origin: Column | None = None
    """The file and line that each row came from, as `plan.origins` numbers them."""
    is_open: bool = False
    """Whether there may be further columns, which only the run will know."""
    unit: Columns = ()
    """Rows that agree on these columns are rejected together."""
    identities: tuple[frozenset[str], ...] | None = None
    """Set on changes to existing rows: the sets of columns that tell which row each changes."""
    amendments: Amendments | None = None
    """They hold only for as long as the operator is their own."""
    has_ties: bool = False
    """Whether `order` leaves identical rows tied, as a sort of unordered rows does."""
    tied_order: Order | None = None
    """The order whose ties `without_ties` has settled. Its columns are still there."""

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {fold(column.name): column for column in self.columns}

    def find(self, name: str) -> Column | None:
        return self._by_name.get(fold(name))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def showing(self, columns: Iterable[Column]) -> Self:
        return replace(self, columns=tuple(columns))

    def where(self, condition: Expr) -> Self:
        return replace(self, operator=Filter(self.operator, condition))

    def named(self, values: Iterable[tuple[str, Expr]]) -> tuple[Self, Columns]:
        """Work out new columns, which are not shown yet."""
        computed = {Column(value.type, name): value for name, value in values}
        return self.defining(computed), tuple(computed)

    def defining(self, computed: dict[Column, Expr]) -> Self:
        return replace(self, operator=Project(self.operator, computed)) if computed else self

    def computed(self, *values: Expr) -> tuple[Self, Columns]:
        """A column for each value; a value that already is one stays itself."""
        made = {v: Column(v.type, "value") for v in values if not isinstance(v, Column)}
        columns = tuple(v if isinstance(v, Column) else made[v] for v in values)
        return self.defining({column: value for value, column in made.items()}), columns

    def adding(self, columns: Iterable[Column]) -> Self:
        """Show columns: a known name is replaced in place, and a new one goes at the end."""
        return self.showing({**self._by_name, **{fold(c.name): c for c in columns}}.values())

    def sorted_by(self, ordering: Ordering) -> Self:
        """Sort stably. Without an earlier order, ties go by the columns, left to right."""
        ties = [(column, False, False) for column in self.columns] if self.order is None else []
        # Padding is ignored at first, but must still settle a tie that nothing else does.
        padded = [tie for tie in ties if tie[0].type.kind is Kind.CHAR]
        wanted = [
            *((build.unpadded(v), down, first) for v, down, first in (*ordering, *ties)),
            *padded,
        ]
        rows, columns = self.computed(*(value for value, _, _ in wanted))
        keys = [SortKey(column, *key[1:]) for column, key in zip(columns, wanted, strict=True)]
        distinct: dict[Column, SortKey] = {}
        for key in (*keys, *(self.order or ())):
            distinct.setdefault(key.column, key)
        has_ties = self.has_ties or self.order is None
        return replace(rows, order=tuple(distinct.values()), has_ties=has_ties)

    def without_ties(self) -> Self:
        """Fix the order of identical rows, for work that is about to make them differ."""
        if not self.order or not self.has_ties:
            return self
        rows, number = self.numbered()
        return replace(rows, order=(SortKey(number),), has_ties=False, tied_order=self.order)

    def ordered(self) -> tuple[Self, Order]:
        """The order that decides "first" and "last", without setting one on the rows."""
        rows = self.sorted_by([])
        return replace(rows, order=self.order, has_ties=self.has_ties), rows.order or ()

    def _measured(self, measures: Iterable[Call]) -> tuple[Self, dict[Column, Call]]:
        measures = list(measures)
        values = [a for m in measures for a in m.arguments if not isinstance(a, Literal)]
        # A database may not know the type of a bare text, which `first` or `lag` must give back.
        values += [a for m in measures for a in m.arguments[:1] if a.type.is_text]
        rows, columns = self.computed(*values)
        column_of = dict(zip(values, columns, strict=True))
        return rows, {
            Column(m.type, m.primitive): replace(
                m, arguments=tuple(column_of.get(a, a) for a in m.arguments)
            )
            for m in measures
        }

    def windowed(
        self, partition: Iterable[Expr], order: Order, *measures: Call, preceding: int | None = None
    ) -> tuple[Self, Columns]:
        rows, keys = self.computed(*map(build.unpadded, partition))
        rows, made = rows._measured(measures)
        window = Window(rows.operator, keys, order, made, preceding)
        return replace(rows, operator=window), tuple(made)

    def stretched(
        self, keys: Sequence[Column], restarts: Expr, *measures: Call
    ) -> tuple[Self, Column, Columns]:
        """Running measures that start afresh where `restarts` holds, and for each key.

        Also gives how often they have done so.
        """
        rows, (mark,) = self.computed(build.when(restarts, 1))
        order = rows.order or ()
        rows, (stretch,) = rows.windowed(keys, order, build.call("count", BIGINT, mark))
        rows, made = rows.windowed([*keys, stretch], order, *measures)
        assert isinstance(rows.operator, Window)
        window = replace(rows.operator, restart=None if keys else mark)
        return replace(rows, operator=window), stretch, made

    def expanded(self, items: Call) -> tuple[Self, Column, Column]:
        """A row for each item, in order. Also gives the item, and its place from 1."""
        rows, made = self.without_ties()._measured([items])
        item, number = Column(items.type, "item"), Column(replace(BIGINT, not_null=True), "number")
        (measured,) = made.values()
        operator = Expand(rows.operator, measured, item, number)
        order = rows.order and (*rows.order, SortKey(number))
        return replace(rows, operator=operator, order=order), item, number

    def first_rows(self, partition: Iterable[Expr], order: Order) -> Self:
        """The first row of each group."""
        rows, (number,) = self.windowed(partition, order, ROW_NUMBER)
        return rows.where(build.equal(number, 1))

    def grouped(
        self, keys: Sequence[Column], *measures: Call, order: Order = ()
    ) -> tuple["Rows", Columns, Columns]:
        """One row a group. Gives the rows, which show the keys and measures, and both of those."""
        rows, grouping = self.computed(*map(build.unpadded, keys))
        padded = [key for key in keys if key.type.kind is Kind.CHAR]
        rows, made = rows._measured([*measures, *(build.call("min", k.type, k) for k in padded)])
        results, least = tuple(made)[: len(measures)], tuple(made)[len(measures) :]
        spellings = [Column(c.type, key.name) for key, c in zip(padded, least, strict=True)]
        made = dict(zip((*results, *spellings), made.values(), strict=True))
        spelled = dict(zip(padded, spellings, strict=True))
        shown = tuple(spelled.get(key, key) for key in keys)
        operator = Aggregate(rows.operator, tuple(dict.fromkeys(grouping)), made, order)
        return Rows(operator, (*shown, *results)), shown, results

    def joined(
        self,
        right: "Rows",
        how: JoinKind,
        keys: Sequence[tuple[Expr, Expr]] = (),
        *,
        nulls_match: bool = False,
        condition: Callable[[Columns], Expr] | None = None,
    ) -> tuple[Self, Columns]:
        """Join, keeping what the left shows and its order. Also gives the right's shown columns."""
        left, left_keys = self.computed(*(build.unpadded(key) for key, _ in keys))
        right, right_keys = right.computed(*(build.unpadded(key) for _, key in keys))
        may_miss = how in ("left", "full")
        taken = {Column(c.type.nullable if may_miss else c.type, c.name): c for c in right.columns}
        pairs = tuple(zip(left_keys, right_keys, strict=True))
        extra = condition(tuple(taken)) if condition else None
        operator = Join(left.operator, right.operator, how, pairs, nulls_match, taken, extra)
        return replace(left, operator=operator), tuple(taken)

    def numbered(self) -> tuple[Self, Column]:
        """A whole number that rises with the rows' order."""
        rows, order = self.ordered()
        if len(order) == 1 and self.order and not self.has_ties:
            only = order[0].column
            if order[0] == SortKey(only) and only.type == BIGINT:
                return rows, only
        rows, (number,) = rows.windowed([], order, ROW_NUMBER)
        return rows, number


def stacked(branches: Sequence[tuple[Rows, Sequence[Expr]]], names: Sequence[str]) -> Rows:
    """All the branches' rows, in no order. Each branch gives a value of one type for each name."""
    parts = [rows.computed(*values, rows.origin or build.null(BIGINT)) for rows, values in branches]
    across = list(zip(*(columns for _, columns in parts), strict=True))
    made = {}
    for name, sources in zip([*names, "origin"], across, strict=True):
        not_null = all(source.type.not_null for source in sources)
        undeclared = next(filter(None, (source.type.undeclared for source in sources)), None)
        data_type = replace(sources[0].type, not_null=not_null, undeclared=undeclared)
        made[Column(data_type, name)] = sources
    *columns, origin = made
    has_origin = any(rows.origin for rows, _ in branches)
    operator = Union(tuple(rows.operator for rows, _ in parts), made)
    return Rows(operator, tuple(columns), origin=origin if has_origin else None)
