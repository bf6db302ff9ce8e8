"""PostgreSQL's spelling of types, values and primitives."""

import re
from collections.abc import Callable, Mapping

from headrace.engines.dialect import Dialect, Unsupported, direction
from headrace.engines.postgres import (
    aggregates,
    conversions,
    dates,
    doubles,
    numbers,
    patterns,
    text,
)
from headrace.engines.rewriting import tables_of
from headrace.expressions.tree import Column, Expr, Native
from headrace.model.types import DEFAULT_FRACTION, DataType, Kind
from headrace.plan.operators import Order

_TYPE_NAMES = {
    Kind.DOUBLE: "double precision",
    Kind.BINARY: "bytea",
    **dict.fromkeys((Kind.VARCHAR, Kind.CHAR, Kind.JSON, Kind.NULL, Kind.UNKNOWN), "text"),
}


class PostgresDialect(Dialect):
    name = "PostgreSQL"
    max_name_length = 63
    has_distinct_windows = False
    subquery_fence = " OFFSET 0"
    spellings, rewrites = tables_of(
        name, aggregates, conversions, dates, doubles, numbers, patterns, text
    )

    def __init__(self, *, has_icu: bool = True) -> None:
        """`has_icu` says whether the server has the collation "und-x-icu"."""
        self._has_icu = has_icu

    def type_name(self, data_type: DataType) -> str:
        if data_type.fraction > DEFAULT_FRACTION:
            raise Unsupported(f"PostgreSQL keeps six digits of a second, too few for {data_type}")
        if data_type.kind is Kind.DECIMAL:
            return f"numeric({data_type.size},{data_type.scale})"
        return _TYPE_NAMES.get(data_type.kind, str(data_type))

    def work_table(self, name: str) -> str:
        return f"pg_temp.{name}"

    def proofs_of_no_repeats(self, source: str, keys: Mapping[str, DataType]) -> list[str]:
        # It sorts whole numbers much faster than it groups them.
        (key, own), *others = keys.items()
        proof = f"SELECT 1 FROM {source}\nHAVING count(DISTINCT {key}) < count(*)"
        return [proof] if own.is_integer and not others else []

    def stored_name(self, name: str) -> str:
        is_plain = re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name)
        return super().stored_name(name.lower() if is_plain else name)

    def text(self, text: str) -> str:
        if "\0" in text:
            raise Unsupported("PostgreSQL's text cannot hold the character U+0000")
        return super().text(text)

    def binary(self, data: bytes) -> str:
        return f"decode('{data.hex()}', 'hex')"

    def order_by(self, order: Order, name: Callable[[Column], str]) -> str:
        keys = ", ".join(
            f"{text.by_code_point(name(key.column), key.column.type)} {direction(key)}"
            for key in order
        )
        return f" ORDER BY {keys}" if keys else ""

    def render(self, node: Expr, known: Mapping[Expr, str], over: str = "", order: str = "") -> str:
        self.type_name(node.type)  # refuses a type that no spelling would have named
        if not self._has_icu and isinstance(node, Native) and text.UNICODE in node.primitive:
            raise Unsupported("this PostgreSQL server lacks ICU, which Unicode's letter case needs")
        return super().render(node, known, over, order)


DIALECT = PostgresDialect()
