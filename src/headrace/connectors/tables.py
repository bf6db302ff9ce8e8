"""Tables and queries as a database describes them, and loads as a flow asks for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from headrace.expressions.tree import Expr, Native
from headrace.model.names import find
from headrace.model.settings import Settings
from headrace.model.types import BOOLEAN, DataType

TableName = tuple[str, ...]


@dataclass(frozen=True)
class TableColumn:
    name: str
    type: DataType
    has_default: bool = False
    is_generated: bool = False
    refusal: str | None = None
    """Why a flow cannot use it. The message names the column and its type."""
    is_untyped: bool = False
    """Whether it is text only because no type holds all its values, as for unbounded numbers."""
    limits: frozenset[str] = frozenset()
    """The `Check.limit`s that all its values meet."""


@dataclass(frozen=True)
class Check:
    """A condition that the database puts on each row."""

    text: str
    """As a bad row's reason gives it."""
    spelling: str
    """Its SQL for the embedded engine, with `{0}` and so on for the columns."""
    columns: tuple[str, ...]
    tree: Callable[[Sequence[Expr]], Expr] | None = None
    """Stands in for `spelling`."""
    limit: str | None = None
    """Set where it only keeps one column within its type. Equal texts are equal conditions."""
    is_enforced: bool = False
    """Whether the database refuses such a row itself, so a run without rejects need not look."""

    def holds(self, values: Sequence[Expr]) -> Expr:
        return self.tree(values) if self.tree else Native(BOOLEAN, self.spelling, tuple(values))


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    parent: TableName
    parent_columns: tuple[str, ...]


@dataclass(frozen=True)
class Query:
    sql: str
    columns: tuple[TableColumn, ...]
    is_verbatim: bool = False
    """Whether it must run just as it is. Otherwise a server names its columns `c1`, `c2`, ..."""
    is_steady: bool = False
    """Whether it only reads a stored table, of which a run sees one moment."""


@dataclass(frozen=True)
class Table:
    name: TableName
    """In full, and as the database spells it."""
    columns: tuple[TableColumn, ...]
    query: Query
    """Reads all its columns."""
    is_view: bool = False
    primary_key: tuple[str, ...] = ()
    unique_keys: tuple[tuple[str, ...], ...] = ()
    """The primary key included."""
    checks: tuple[Check, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()

    def find(self, name: str) -> TableColumn | None:
        return find(name, ((column.name, column) for column in self.columns))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


Mode = Literal["insert", "upsert", "insert_new", "update", "delete"]


class Load(Settings):
    """What to do to one table. The run's journal keeps it, so that `resume` can do it too."""

    stage: str
    """`STAGE.MODE` where a stage makes several loads."""
    table: TableName
    preparation: Literal["none", "create", "truncate", "replace"]
    mode: Mode
    keys: tuple[str, ...]
    columns: dict[str, str]
    """The declared type of each column that the rows have."""
    added: tuple[str, ...] = ()
    """The columns that an existing table must gain."""
    primary_key: tuple[str, ...] = ()
    """For a table that is created."""
    before: tuple[str, ...] = ()
    """The user's own statements, with their parameters bound."""
    after: tuple[str, ...] = ()
    bulk: bool = False
    """Whether to take a bulk path that the database uses only when asked."""

    @property
    def makes_table(self) -> bool:
        return self.preparation in ("create", "replace")


@dataclass(frozen=True)
class Parted:
    """An upsert's rows as two queries: those that are sure to be new, and those that are stored."""

    new: str
    stored: str
    changed: Sequence[str]
    """The only columns in which the second differ from the table."""
