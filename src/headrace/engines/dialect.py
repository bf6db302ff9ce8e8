"""How one engine spells trees. Names and values become SQL here and nowhere else."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from headrace.expressions.tree import Call, Case, Column, Expr, Literal, Native, Shared, rewriter
from headrace.model.errors import Mistake
from headrace.model.types import DataType
from headrace.model.values import format_value
from headrace.plan.operators import Order, SortKey

Rewrite = Callable[[Call], Expr]

STANDARD_SPELLINGS = {
    "same": "{0}",
    "widen": "CAST({0} AS {type})",
    "is_null": "({0} IS NULL)",
    "is_true": "({0} IS TRUE)",
    "not": "(NOT {0})",
    "equal": "({0} = {1})",
    "less": "({0} < {1})",
    "at_most": "({0} <= {1})",
    "distinct": "({0} IS DISTINCT FROM {1})",
    "in": "({0} IN ({rest}))",
    "coalesce": "COALESCE({all})",
    "add": "CAST(CAST({0} AS {type}) + CAST({1} AS {type}) AS {type})",
    "subtract": "CAST(CAST({0} AS {type}) - CAST({1} AS {type}) AS {type})",
    "negate": "(-CAST({0} AS {type}))",
    "count_rows": "COUNT(*){over}",
    "count": "COUNT({0}){over}",
    "count_distinct": "COUNT(DISTINCT {0}){over}",
    "min": "MIN({0}){over}",
    "max": "MAX({0}){over}",
    "sum": "CAST(SUM({0}){over} AS {type})",
    "sum_distinct": "CAST(SUM(DISTINCT {0}){over} AS {type})",
    "row_number": "ROW_NUMBER(){over}",
    "rank": "RANK(){over}",
    "dense_rank": "DENSE_RANK(){over}",
    "lag": "LAG({all}){over}",
    "lead": "LEAD({all}){over}",
    "first_value": "FIRST_VALUE({0}){over}",
    "last_value": "LAST_VALUE({0}){over}",
}
_CHAINS = {"and": " AND ", "or": " OR "}
_LONGEST_CHAIN = 4


class Unsupported(Exception):
    """The engine has no exact way to do something."""


def direction(key: SortKey) -> str:
    return f"{'DESC' if key.descending else 'ASC'} NULLS {'FIRST' if key.nulls_first else 'LAST'}"


def _pieces(text: Expr, known: Mapping[Expr, str]) -> list[Expr]:
    if isinstance(text, Call) and text.primitive == "concat" and text not in known:
        return [piece for each in text.arguments for piece in _pieces(each, known)]
    return [text]


def _end_to_end(texts: list[str]) -> str:
    """By halves: a chain keeps each of its prefixes, which for 1,000 columns takes gigabytes."""
    if len(texts) > _LONGEST_CHAIN:
        half = len(texts) // 2
        texts = [_end_to_end(texts[:half]), _end_to_end(texts[half:])]
    return f"({' || '.join(texts)})"


@dataclass(frozen=True)
class FirstRows:
    """Asks for each group's first row, of the rows that have `keep`.

    The result also has `keep`, and weights whose sums are the counts of the weights in `rows`.
    """

    rows: str
    columns: Sequence[Column]
    partition: Sequence[Column]
    order: Order
    position: Column
    """Differs from row to row."""
    keep: Column
    weights: Sequence[Column]
    note: Column | None = None
    """As in `Step`, and one of `columns`. Each row that has it is a group of its own."""


class Dialect:
    name: ClassVar[str]
    spellings: ClassVar[Mapping[str, str]]
    """For each primitive, SQL with `{0}`, `{1}`, `{all}`, `{rest}` and `{type}` to fill in.

    An aggregate's spelling may also have `{order}`, and a window function's `{over}`.
    """
    rewrites: ClassVar[Mapping[str, Rewrite]] = {}
    """For primitives that depend on their types, or need a value twice: a simpler tree."""
    max_name_length: ClassVar[int] = 1020
    subquery_fence: ClassVar[str] = ""
    """Ends a subquery whose expressions the engine would otherwise copy into each use."""
    keeps_stored_order: ClassVar[bool] = False
    """Whether a plain query gives a table's rows in the order in which they were written."""
    needs_an_order: ClassVar[Collection[str]] = ()
    """The window functions that must have an order, even where any will do."""
    has_distinct_windows: ClassVar[bool] = True
    failure: ClassVar[str] = ""
    """An expression that stops its query, on the rows that reach it."""
    first_rows: Callable[[FirstRows, Callable[[Column], str]], list[str]] | None = None
    """Queries that beat a window, quickest first. Each needs less memory than the one before."""

    def type_name(self, data_type: DataType) -> str:
        raise NotImplementedError

    def work_table(self, name: str) -> str:
        """The SQL name of a table that lasts for one run."""
        return name

    def proofs_of_no_repeats(self, source: str, keys: Mapping[str, DataType]) -> list[str]:
        """Queries that beat a grouping, quickest first. Each gives no row only if none repeats."""
        return []

    def stored_name(self, name: str) -> str:
        """The name under which to create something, so that a plain one needs no quotes."""
        if len(name.encode()) > self.max_name_length:
            limit = f"{self.name} takes names of at most {self.max_name_length} bytes"
            raise Mistake(f"{name} is too long: {limit}.", "bad-name")
        return name

    def quote(self, *parts: str) -> str:
        return ".".join('"' + part.replace('"', '""') + '"' for part in parts)

    def quote_all(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.quote, names))

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def binary(self, data: bytes) -> str:
        return f"X'{data.hex()}'"

    def literal(self, node: Literal) -> str:
        value = node.value
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, bytes):
            return self.binary(value)
        if isinstance(value, str) and node.type.is_text:
            return self.text(value)
        if (
            isinstance(value, int)
            and node.type.digits == 10
            and node.type.is_integer
            and value >= 0
        ):
            return str(value)
        spelled = "NULL" if value is None else self.text(format_value(value))
        return f"CAST({spelled} AS {self.type_name(node.type)})"

    def same_or_both_null(self, left: str, right: str) -> str:
        return f"{left} IS NOT DISTINCT FROM {right}"

    def order_by(self, order: Order, name: Callable[[Column], str]) -> str:
        keys = ", ".join(f"{name(key.column)} {direction(key)}" for key in order)
        return f" ORDER BY {keys}" if keys else ""

    def expansion(self, items: str) -> tuple[str, str, str]:
        """For a column of lists: the SQL of an item, that of its place, and what follows FROM."""
        lateral = f",\nLATERAL unnest({items}) WITH ORDINALITY AS listed (item, place)"
        return "listed.item", "listed.place", lateral

    def numbering_order(self, order: Order, name: Callable[[Column], str]) -> str:
        """The order of a window that only numbers each group's rows."""
        return self.order_by(order, name)

    def grouping_key(self, column: str, data_type: DataType) -> str:
        """The SQL by which a column makes groups."""
        return column

    def ordered_groups(
        self, rows: str, keys: list[str], order: Order, name: Callable[[Column], str]
    ) -> tuple[str, str]:
        """For aggregates that see their rows in order: what follows FROM, and their `{order}`."""
        return rows, self.order_by(order, name)

    def join_condition(self, condition: Expr, known: Mapping[Expr, str]) -> str:
        return self.render(self.simplifier()(condition), known)

    def simplifier(self) -> Callable[[Expr], Expr]:
        """A function that applies this engine's rewrites until only spellings are left."""

        def change(node: Expr) -> Expr:
            if type(node) is not Call or node.primitive not in self.rewrites:
                return node
            simpler = self.rewrites[node.primitive](node)
            return node if simpler is node else simplify(simpler)

        simplify = rewriter(change)
        return simplify

    def render(self, node: Expr, known: Mapping[Expr, str], over: str = "", order: str = "") -> str:
        """The SQL of a simplified tree. `known` has the SQL of its columns."""
        if node in known:
            return known[node]
        if isinstance(node, Call) and node.primitive == "concat":
            return _end_to_end([self.render(each, known) for each in _pieces(node, known)])
        parts = [self.render(child, known) for child in node.children]
        match node:
            case Literal():
                return self.literal(node)
            case Shared():
                return parts[0]
            case Case():
                pairs = zip(parts[:-1:2], parts[1::2], strict=True)
                branches = " ".join(f"WHEN {test} THEN {value}" for test, value in pairs)
                return f"CASE {branches} ELSE {parts[-1]} END"
            case Call() if node.primitive in _CHAINS:
                return f"({_CHAINS[node.primitive].join(parts)})"
            case Call():
                spelling = self._spelling(node)
                return spelling.format(
                    *parts,
                    all=", ".join(parts),
                    rest=", ".join(parts[1:]),
                    type=self.type_name(node.type) if "{type}" in spelling else "",
                    over=over and self._window(node, over),
                    order=order,
                )
        raise TypeError(f"{node} has no SQL here")

    def _window(self, node: Call, over: str) -> str:
        if not self.has_distinct_windows and "distinct" in node.primitive.lower():
            raise Unsupported(f"{self.name} has no window functions of distinct values")
        lacks_order = node.primitive in self.needs_an_order and "ORDER BY" not in over
        return f"{over.removesuffix(')')} ORDER BY NULL)" if lacks_order else over

    def _spelling(self, node: Call) -> str:
        if isinstance(node, Native):
            return node.primitive
        if node.primitive not in self.spellings:
            raise Unsupported(f"{self.name} has no exact {node.primitive.replace('_', ' ')}")
        return self.spellings[node.primitive]
