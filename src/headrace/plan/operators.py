"""The relational operators. They compare by identity.

An operator passes on whichever of its input's columns a later one asks for, so none lists its
output; `Rows` says which columns a user sees. Only `Project`, `Filter` and a join's condition
hold expressions. All other arguments are columns or literals.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Literal, Protocol, Self, TypeVar

import pyarrow as pa

from headrace.expressions.tree import Call, Column, Expr, columns_in

Needs = dict[Column, None]
"""An ordered set of columns."""


@dataclass(frozen=True)
class SortKey:
    column: Column
    descending: bool = False
    nulls_first: bool = False

    @property
    def reversed(self) -> "SortKey":
        return SortKey(self.column, not self.descending, not self.nulls_first)


Order = tuple[SortKey, ...]


def sorted_columns(order: Order) -> list[Column]:
    return [key.column for key in order]


class BatchSource(Protocol):
    """Rows that reach an engine as Arrow batches."""

    @property
    def label(self) -> str: ...

    def read(self, indexes: Sequence[int]) -> pa.RecordBatchReader:
        """Read these of the scan's columns, in this order."""


@dataclass(frozen=True)
class SqlSource:
    """A query on a connection. Its result has the scan's columns, in order."""

    connection: str
    sql: str
    is_verbatim: bool = False
    """Whether it must run just as it is. The scan's position is then counted on arrival."""
    limits: tuple[frozenset[str], ...] = ()
    """For each column, the limits of its stored type, which all its values meet."""
    table: tuple[str, ...] = ()
    """Set where the query does nothing but read this table."""
    is_steady: bool = False
    """Whether it is quick to read again, and then gives a run the same rows."""


@dataclass(frozen=True, eq=False)
class Operator:
    @property
    def inputs(self) -> tuple["Operator", ...]:
        return ()

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        """The columns to ask of each input, to give the wanted ones."""
        return []

    def over(self, inputs: Sequence["Operator"]) -> Self:
        """The same work on other inputs."""
        return self

    @property
    def makes_own_rows(self) -> bool:
        """Whether nothing tells which of its inputs' rows each of its own came from."""
        return False


@dataclass(frozen=True, eq=False)
class Scan(Operator):
    source: BatchSource | SqlSource
    columns: tuple[Column, ...]
    position: Column | None = None
    """A column that rises in the order in which the rows arrive."""


@dataclass(frozen=True, eq=False)
class Unary(Operator):
    input: Operator

    @property
    def inputs(self) -> tuple[Operator, ...]:
        return (self.input,)

    def over(self, inputs: Sequence[Operator]) -> Self:
        return replace(self, input=inputs[0])


def _through(wanted: Needs, made: Mapping[Column, Expr]) -> list[Column]:
    return columns_in(made.get(column, column) for column in wanted)


@dataclass(frozen=True, eq=False)
class Project(Unary):
    computed: Mapping[Column, Expr]

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        return [_through(wanted, self.computed)]


@dataclass(frozen=True, eq=False)
class Filter(Unary):
    condition: Expr

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        return [[*wanted, *columns_in([self.condition])]]


@dataclass(frozen=True, eq=False)
class Window(Unary):
    """With an order, each measure covers the rows up to the current one; without, all of them."""

    partition: tuple[Column, ...]
    order: Order
    measures: Mapping[Column, Call]
    preceding: int | None = None
    """The most earlier rows that a measure covers."""
    restart: Column | None = None
    """Set where each partition is a stretch of the order. It is null unless a row begins one."""

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        placing = [*self.partition, *sorted_columns(self.order), *filter(None, [self.restart])]
        return [[*_through(wanted, self.measures), *placing]]


@dataclass(frozen=True, eq=False)
class Expand(Unary):
    """Gives a row for each item of a list. It is the only place where a value is a list."""

    items: Call
    """A primitive that makes the list, with the type of its items."""
    item: Column
    number: Column
    """The item's place, from 1."""

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        carried = [column for column in wanted if column not in (self.item, self.number)]
        return [[*carried, *columns_in([self.items])]]


RANKING_MEASURES = frozenset(("row_number", "rank", "dense_rank", "lag", "lead"))
ORDERED_MEASURES = frozenset(("first", "last", "first_present", "last_present", "join_texts"))


@dataclass(frozen=True, eq=False)
class Aggregate(Unary):
    """One row for each group; null keys are one group. Without keys there is always one row."""

    keys: tuple[Column, ...]
    measures: Mapping[Column, Call]
    order: Order = ()
    """The order in which `ORDERED_MEASURES` see a group's rows."""

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        used = [call for column, call in self.measures.items() if column in wanted]
        is_ordered = any(call.primitive in ORDERED_MEASURES for call in used)
        return [[*self.keys, *columns_in(used), *sorted_columns(self.order if is_ordered else ())]]


JoinKind = Literal["inner", "left", "right", "full", "semi", "anti", "cross"]


@dataclass(frozen=True, eq=False)
class Join(Operator):
    left: Operator
    right: Operator
    how: JoinKind
    keys: tuple[tuple[Column, Column], ...]
    nulls_match: bool
    taken: Mapping[Column, Column]
    """The right's columns under new identities, since both sides may come from one source."""
    condition: Expr | None = None
    """Of the left's columns and the taken ones."""

    @property
    def inputs(self) -> tuple[Operator, ...]:
        return self.left, self.right

    def over(self, inputs: Sequence[Operator]) -> Self:
        return replace(self, left=inputs[0], right=inputs[1])

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        used = [*wanted, *columns_in([self.condition] if self.condition else [])]
        return [
            [*(c for c in used if c not in self.taken), *(left for left, _ in self.keys)],
            [*(self.taken[c] for c in used if c in self.taken), *(right for _, right in self.keys)],
        ]


@dataclass(frozen=True, eq=False)
class Union(Operator):
    branches: tuple[Operator, ...]
    columns: Mapping[Column, tuple[Column, ...]]
    """For each column of the result, its column in each branch."""
    keys: tuple[tuple[Column, ...], ...] = ()
    """Sets of columns on which its maker knows that no two rows agree."""

    @property
    def inputs(self) -> tuple[Operator, ...]:
        return self.branches

    def over(self, inputs: Sequence[Operator]) -> Self:
        return replace(self, branches=tuple(inputs))

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        return [[self.columns[c][index] for c in wanted] for index in range(len(self.branches))]


@dataclass(frozen=True, eq=False)
class MapBatches(Unary):
    """Adds columns that Python works out, from batches that it sees in order."""

    label: str
    order: Order
    arguments: tuple[Column, ...]
    results: tuple[Column, ...]
    start: Callable[[], Callable[[Sequence[pa.Array]], Sequence[pa.Array]]]
    """Makes the function for one pass over the rows: the arguments' arrays to the results'."""
    position: Column | None = None
    """Set where the results are new rows, which carry nothing: the result that counts them."""
    partition: tuple[Column, ...] | None = None
    """Keys that lead `order`, whose groups need not see each other. None if it can have none."""

    @property
    def makes_own_rows(self) -> bool:
        return self.position is not None

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        carried = [column for column in wanted if column not in self.results]
        return [[*self.arguments, *carried, *sorted_columns(self.order)]]


@dataclass(frozen=True, eq=False)
class Query(Operator):
    """A user's SQL, for the embedded engine. Its result has `columns`, in order."""

    sql: str
    tables: Mapping[str, tuple[Operator, tuple[Column, ...]]]
    """The inputs, by the names that the SQL has for them."""
    columns: tuple[Column, ...]

    @property
    def inputs(self) -> tuple[Operator, ...]:
        return tuple(operator for operator, _ in self.tables.values())

    def over(self, inputs: Sequence[Operator]) -> Self:
        pairs = zip(self.tables.items(), inputs, strict=True)
        return replace(self, tables={name: (new, columns) for (name, (_, columns)), new in pairs})

    @property
    def makes_own_rows(self) -> bool:
        return True

    def needs(self, wanted: Needs) -> list[Iterable[Column]]:
        return [columns for _, columns in self.tables.values()]


_Node = TypeVar("_Node")


def in_dependency_order(
    roots: Iterable[_Node], inputs_of: Callable[[_Node], Sequence[_Node]] = attrgetter("inputs")
) -> Iterator[_Node]:
    """Everything that the roots rest on, each after its inputs."""
    seen: set[_Node] = set()
    waiting = [(root, False) for root in reversed(list(roots))]
    while waiting:
        node, inputs_done = waiting.pop()
        if inputs_done:
            yield node
        elif node not in seen:
            seen.add(node)
            waiting += [(node, True), *((each, False) for each in inputs_of(node)[::-1])]
