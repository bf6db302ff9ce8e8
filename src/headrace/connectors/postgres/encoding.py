"""Rows as COPY reads them: in binary where every column allows it, and otherwise as CSV.

The server takes about half as long over binary.
"""

from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec

import pyarrow as pa

from headrace.connectors.database import Supply
from headrace.connectors.drivers import driver
from headrace.engines.arrow import arrow_type
from headrace.expressions import build
from headrace.expressions.conversion import to_text
from headrace.expressions.tree import Column, Expr, Native
from headrace.model.types import BIGINT, DEFAULT_FRACTION, INTEGER, VARCHAR, Kind

_TEXTS = ("text", "varchar", "bpchar")
_BINARY_TYPES = {
    Kind.BOOLEAN: ("bool",),
    Kind.SMALLINT: ("int2",),
    Kind.INTEGER: ("int4",),
    Kind.BIGINT: ("int8",),
    Kind.DECIMAL: ("numeric",),
    Kind.DOUBLE: ("float8",),
    Kind.VARCHAR: _TEXTS,
    Kind.CHAR: _TEXTS,
    Kind.BINARY: ("bytea",),
    Kind.DATE: ("date",),
    Kind.TIME: ("time",),
    Kind.TIMESTAMP: ("timestamp",),
    Kind.TIMESTAMPTZ: ("timestamptz",),
}
_SLICE_BYTES = 256 << 10
"""Little enough that the server still has rows at hand while the next are encoded."""
_MICROSECONDS_TO_2000 = 946_684_800_000_000


def suits_binary(columns: Sequence[Column], stored_types: Iterable[str | None]) -> bool:
    """Binary COPY reads bytes as the stored type, whatever they were written as."""
    return find_spec("pgpq") is not None and all(
        stored in _BINARY_TYPES.get(each.type.kind, ()) and each.type.fraction <= DEFAULT_FRACTION
        for each, stored in zip(columns, stored_types, strict=True)
    )


def as_binary(supply: Supply) -> Iterator[bytes]:
    fields = [(f"c{place}", _binary_value(column)) for place, column in enumerate(supply.columns)]
    schema = pa.schema([(name, arrow_type(value.type)) for name, value in fields])
    encoder = driver("pgpq", "postgres").ArrowToPostgresBinaryEncoder(schema)
    yield encoder.write_header()
    for given in supply.batches(fields):
        batch = given if given.schema == schema else given.cast(schema)
        rows = len(batch) * _SLICE_BYTES // (batch.get_total_buffer_size() + 1) + 1
        for start in range(0, len(batch), rows):
            yield encoder.write_batch(batch.slice(start, rows))
    yield encoder.finish()


def _binary_value(column: Column) -> Expr:
    """Dates go as PostgreSQL's own counts from 2000, since the encoder knows no infinity."""
    if not column.type.is_dated:
        return column
    if column.type.kind is Kind.DATE:
        own, bits, count = INTEGER, 31, "{0} - DATE '2000-01-01'"
    else:
        own, bits, count = BIGINT, 63, f"epoch_us({{0}}) - {_MICROSECONDS_TO_2000}"
    ends = f"WHEN {{0}} = 'infinity' THEN {2**bits - 1} WHEN {{0}} = '-infinity' THEN {-(2**bits)}"
    return Native(own, f"CAST(CASE {ends} ELSE {count} END AS {own})", (column,))


def as_csv(supply: Supply) -> Iterator[memoryview]:
    return map(_characters, supply.batches([("line", _csv_line(supply.columns))]))


def _csv_line(columns: Sequence[Column]) -> Expr:
    def field(column: Column) -> Expr:
        if column.type.kind is Kind.BINARY:
            return build.concat("\\x", to_text(column))
        if column.type.is_text or column.type.kind is Kind.JSON:
            return build.concat(
                '"', build.call("replace", VARCHAR, to_text(column), '"', '""'), '"'
            )
        return column if column.type.is_exact or column.type.kind is Kind.DATE else to_text(column)

    pieces = [piece for column in columns for piece in (field(column), build.literal(","))]
    # DuckDB's concat takes any type, and leaves nulls out: just how COPY spells them.
    return Native(VARCHAR, "concat({all})", (*pieces[:-1], build.literal("\n")))


def _characters(batch: pa.RecordBatch) -> memoryview:
    """A batch of lines is already laid out end to end."""
    (lines,) = batch.columns
    if not len(lines):
        return memoryview(b"")
    _, offsets, characters = lines.buffers()
    bounds = memoryview(offsets).cast("B").cast("q" if lines.type == pa.large_string() else "i")
    return memoryview(characters)[bounds[lines.offset] : bounds[lines.offset + len(lines)]]
