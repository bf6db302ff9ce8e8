"""The primitives behind dates and times. Zoned values avoid DuckDB's slow calendar."""

import re

from headrace.engines.dialect import Rewrite
from headrace.engines.duckdb.native import spelled, sql
from headrace.expressions import moments
from headrace.expressions.build import call, shared
from headrace.expressions.catalogue import constant_text
from headrace.expressions.tree import Call, Expr
from headrace.model import types
from headrace.model.types import DATE, DEFAULT_FRACTION, TIMESTAMP, Kind

SPELLINGS = {
    "year_of": "CAST(year({0}) AS INTEGER)",
    "month_of": "CAST(month({0}) AS INTEGER)",
    "day_of": "CAST(day({0}) AS INTEGER)",
    "day_of_year_of": "CAST(dayofyear({0}) AS INTEGER)",
    "iso_week_of": "CAST(week({0}) AS INTEGER)",
    "iso_year_of": "CAST(isoyear({0}) AS INTEGER)",
    "add_months": "TRY(CAST({0} + to_months({1}) AS DATE))",
    "month_end": "TRY(last_day({0}))",
    "zone_to_utc": "TRY(make_timestamp(epoch_us(timezone({1}, {0}))))",
    "utc_to_zone": "TRY(timezone({1}, make_timestamptz(epoch_us({0}))))",
    "write_moment": "strftime({0}, {1})",
}

_TOUCHING_NUMBERS = re.compile(r"%[YymdHIMS](?:%[YymdHIMS]|[0-9])|[0-9]%[YymdHIMS]")


def in_utc(value: Expr) -> Expr:
    """A zoned timestamp as a plain one."""
    plain = types.clock(Kind.TIMESTAMP, value.type.fraction)
    if value.type.fraction > DEFAULT_FRACTION:
        return sql("make_timestamp_ns(epoch_ns({0}))", plain, value)
    # Infinity has no ticks.
    return sql("coalesce(make_timestamp(epoch_us({0})), CAST({0} AS TIMESTAMP))", plain, value)


def _ticks(node: Call) -> Expr:
    spelling = {
        moments.DAY: "CAST({0} - DATE '1970-01-01' AS BIGINT)",
        moments.MICROSECOND: "epoch_us({0})",
        1: "epoch_ns({0})",
    }[moments.tick_of(node.arguments[0].type)]
    return sql(spelling, node.type, *node.arguments)


def _from_ticks(node: Call) -> Expr:
    if node.type == DATE:
        spelling = "(DATE '1970-01-01' + CAST({0} AS INTEGER))"
    elif node.type.fraction > DEFAULT_FRACTION:
        spelling = "CAST(make_timestamp_ns({0}) AS {type})"
    elif node.type.kind is Kind.TIMESTAMPTZ:
        spelling = "make_timestamptz(CAST({0} AS BIGINT))"
    else:
        spelling = "CAST(make_timestamp(CAST({0} AS BIGINT)) AS {type})"
    return sql(spelling, node.type, *node.arguments)


def _cut_time(node: Call) -> Expr:
    """DuckDB's own casts round a fraction, even into the next day."""
    (value,), target = node.arguments, node.type
    source = value.type
    if source.is_dated and source.fraction <= DEFAULT_FRACTION and target in (DATE, TIMESTAMP):
        return call("narrow", target, in_utc(value) if source.kind is Kind.TIMESTAMPTZ else value)
    return moments.from_units(moments.ticks(value), moments.tick_of(source), target)


def _read_moment(node: Call) -> Expr:
    """`strptime` alone also takes short years, short touching numbers, `epoch` and `infinity`."""
    text, directives, pattern = node.arguments
    read = shared(sql("try_strptime({0}, {1})", TIMESTAMP, text, directives))
    layout = constant_text(directives).replace("%%", "~")
    is_plainly_right = (
        "WHEN {0} >= TIMESTAMP '1000-01-01' AND {0} < TIMESTAMP '9999-01-01'"
        " AND {0} <> TIMESTAMP '1970-01-01' THEN {0} "
    )
    shortcut = is_plainly_right if "%Y" in layout and not _TOUCHING_NUMBERS.search(layout) else ""
    spelling = f"CASE {shortcut}WHEN regexp_full_match({{1}}, {{2}}) THEN {{0}} END"
    return sql(spelling, TIMESTAMP, read, text, pattern)


REWRITES: dict[str, Rewrite] = {
    "ticks": _ticks,
    "from_ticks": _from_ticks,
    "cut_time": _cut_time,
    "read_moment": _read_moment,
    "make_date": spelled("CASE WHEN {0} BETWEEN 1 AND 9999 THEN TRY(make_date({0}, {1}, {2})) END"),
}
