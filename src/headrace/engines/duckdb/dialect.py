"""DuckDB's spelling of types, values and primitives."""

from collections.abc import Callable, Mapping

from headrace.engines.dialect import Dialect
from headrace.engines.duckdb import conversions, first_rows, functions, numbers, repeats
from headrace.engines.rewriting import USUAL_SPELLINGS
from headrace.expressions.tree import Column
from headrace.model.types import DEFAULT_FRACTION, DataType, Kind
from headrace.plan.operators import Order

_TYPE_NAMES = {
    Kind.CHAR: "VARCHAR",
    Kind.BINARY: "BLOB",
    Kind.NULL: "VARCHAR",
    Kind.UNKNOWN: "VARCHAR",
}

_AGGREGATES = {
    "first": "first({0}{order})",
    "last": "last({0}{order})",
    "first_present": "first({0}{order}) FILTER (WHERE {0} IS NOT NULL)",
    "last_present": "last({0}{order}) FILTER (WHERE {0} IS NOT NULL)",
    "at_percentile": "list_sort(list({0}), 'ASC', 'NULLS LAST')"
    "[least(greatest((count({0}) + 1) * {1} // 100 + {2}, 1), count({0}))]",
    "join_texts": "string_agg({0}, {1}{order})",
    "middle_low": "quantile_disc({0}, 0.5)",
    "middle_high": "quantile_disc({0}, 0.5 ORDER BY {0} DESC)",
}


class DuckDbDialect(Dialect):
    name = "DuckDB"
    spellings = USUAL_SPELLINGS | _AGGREGATES | conversions.SPELLINGS | functions.SPELLINGS
    rewrites = conversions.REWRITES | numbers.REWRITES | functions.REWRITES
    keeps_stored_order = True
    failure = "error('a bad row')"
    first_rows = staticmethod(first_rows.queries)

    def type_name(self, data_type: DataType) -> str:
        if data_type.kind is Kind.DECIMAL:
            return str(data_type).upper()
        name = _TYPE_NAMES.get(data_type.kind, data_type.kind.upper())
        return f"{name}_NS" if data_type.fraction > DEFAULT_FRACTION else name

    def work_table(self, name: str) -> str:
        return f"memory.main.{name}"

    def expansion(self, items: str) -> tuple[str, str, str]:
        # In the select list it keeps the rows' order, which a lateral join would lose.
        return f"unnest({items})", f"generate_subscripts({items}, 1)", ""

    def numbering_order(self, order: Order, name: Callable[[Column], str]) -> str:
        # DuckDB finds each group's top rows without sorting, but only by a single key.
        if len(order) < 2:
            return self.order_by(order, name)
        return f" ORDER BY {first_rows.sort_key(order, name)}"

    def proofs_of_no_repeats(self, source: str, keys: Mapping[str, DataType]) -> list[str]:
        return repeats.proofs(source, keys)

    def text(self, text: str) -> str:
        quote = super().text
        if "\0" in text:
            return f"({' || chr(0) || '.join(map(quote, text.split(chr(0))))})"
        return quote(text)

    def binary(self, data: bytes) -> str:
        return f"unhex('{data.hex()}')"


DIALECT = DuckDbDialect()
