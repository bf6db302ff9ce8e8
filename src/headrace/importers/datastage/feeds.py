"""What a link carries once it is converted, and the conversions between two links' columns."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from headrace.importers.datastage import columns as cols
from headrace.importers.datastage.model import Column
from headrace.importers.properties import Unconvertible
from headrace.model.names import fold

CUTS = "A text that is too long for its column is cut."
SATURATES = "A text that spells no integer becomes 0, and one that is too large the largest."
UNPADDED = "A text that is shorter than its Char column is not padded."
FLOAT_TEXT = "A float gets its shortest spelling, such as 110, where DataStage writes an exponent."
_INTEGER_BITS = {"smallint": 16, "integer": 32, "bigint": 64}


@dataclass(frozen=True)
class Feed:
    """Columns that the link lacks flow on, and are dropped only where they would show."""

    source: str
    """As `from` takes it."""
    columns: Sequence[Column]
    """Those of the link. One is nullable only if it can really be null."""
    carried: Sequence[str] | None
    """The names that really flow, in their order. None if they are not known."""
    is_open: bool = False
    """Whether the link has further columns, which are known only when it runs."""
    hidden: Sequence[str] = ()
    """What the stage at hand added for its own use. It must not pass for such a further column."""

    @staticmethod
    def of(source: str, columns: Sequence[Column], *, is_open: bool = False) -> "Feed":
        return Feed(source, columns, None if is_open else cols.names(columns), is_open)

    @property
    def is_exact(self) -> bool:
        return self.is_open or self.carried == cols.names(self.columns)

    def column(self, name: str) -> Column:
        found = cols.named(name, self.columns)
        if found is None and not self.is_open:
            raise Unconvertible("A stage that uses a column which its input lacks")
        return found or Column(name, "unknown")

    def carries(self, name: str) -> bool:
        return fold(name) in map(fold, self.carried or cols.names(self.columns))

    def at(self, source: str) -> "Feed":
        return replace(self, source=source)

    def opened(self) -> "Feed":
        """After a stage that adds the columns of an input which is open."""
        return replace(self, carried=None, is_open=True)

    def adding(self, source: str, added: Sequence[Column], hidden: Collection[str] = ()) -> "Feed":
        """After a stage that replaces known columns in place, and appends the others."""
        kept = [cols.named(each.name, added) or each for each in self.columns]
        columns = [*kept, *(each for each in added if not cols.named(each.name, kept))]
        new = [name for name in (*cols.names(added), *hidden) if not self.carries(name)]
        carried = None if self.carried is None else [*self.carried, *new]
        return Feed(source, columns, carried, self.is_open, (*self.hidden, *hidden))

    def without(self, names: Iterable[str]) -> "Feed":
        gone = set(map(fold, names))
        columns = [each for each in self.columns if fold(each.name) not in gone]
        carried = self.carried and [name for name in self.carried if fold(name) not in gone]
        return replace(self, columns=columns, carried=carried)


def passed(target: Column, source: Column) -> Column:
    """A link's column that takes another's value."""
    return replace(target, is_nullable=target.is_nullable and source.is_nullable)


def assignment(expression: str, target: Column, source: Column | None) -> str | dict[str, Any]:
    """A transform's column. `source` is the one that the expression names, if it is only that."""
    if source and cols.holds(target, source):
        return expression
    given = {"expr": expression, "type": cols.declaration(target)}
    if source and saturates(target, source):
        limit = 2 ** (_INTEGER_BITS[cols.type_of(target)] - 1)
        unless_null = f"If IsNull({expression}) Then SetNull() Else " * source.is_nullable
        given["on_error"] = (
            f'{unless_null}If Not(Num({expression})) Then 0 Else If Index({expression}, "-", 1) '
            f"Then {-limit} Else {limit - 1}"
        )
    return given


def saturates(target: Column, source: Column) -> bool:
    return cols.is_text(source) and target.sql_type in _INTEGER_BITS and not target.is_extended


def may_pad(target: Column, source: Column | None) -> bool:
    is_fixed = cols.is_fixed(target) and target.precision > 1
    return is_fixed and not (
        source and cols.is_fixed(source) and source.precision >= target.precision
    )


def may_cut(target: Column, source: Column | None) -> bool:
    is_bounded = cols.is_text(target) and target.precision > 0
    is_short = source and cols.is_text(source) and 0 < source.precision <= target.precision
    return is_bounded and not is_short
