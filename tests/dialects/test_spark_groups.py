"""Groups, windows and joins give on Spark what they give in the embedded engine."""

import math
from collections import Counter
from datetime import datetime, time
from decimal import Decimal

import pytest
from dialects.test_postgres_groups import VALUES
from dialects.test_spark_json import NESTED
from evaluating import engine
from pushing_down import query

from headrace.engines.dialect import Unsupported
from headrace.engines.heads import HeadWriter
from headrace.engines.spark.dialect import DIALECT
from headrace.expressions.build import call, equal
from headrace.expressions.conversion import to_text
from headrace.expressions.tree import Column, Literal
from headrace.model.types import BIGINT, DOUBLE, INTEGER, JSON, VARCHAR, decimal, parse_type
from headrace.model.values import Precise
from headrace.plan.operators import Aggregate, Expand, Join, Scan, SortKey, Window

MORE = {
    "varchar": [*VALUES["varchar"], "\uffff", "😀", "a ", "a"],
    "bigint": [2**63 - 1, None, 2**63 - 1, -1],
    "decimal(38,10)": [Decimal("1" * 28 + ".0000000001"), Decimal("-0.0000000002"), None],
    "double": [1.5, -2.0, math.inf, math.nan, math.nan, None],
    "time": [time.max, None, time.min],
    "timestamp(9)": [Precise(datetime(2024, 1, 1), n) for n in (2, 1, 2)] + [None],
}
QUICK = ("varchar", "bigint", "timestamp(9)")
EACH_TYPE = pytest.mark.parametrize(
    "declared",
    [n if n in QUICK else pytest.param(n, marks=pytest.mark.full) for n in VALUES | MORE],
)


class Table:
    """A `value` of one type, each row's `place`, and a `key` that makes two groups."""

    def __init__(self, declared, values=None):
        self.value, self.key = Column(parse_type(declared), "value"), Column(INTEGER, "key")
        self.place = Column(parse_type("bigint not null"), "place")
        values = values or (VALUES | MORE)[declared]
        keyed = [(value, 1) for value in values] + [(value, None) for value in values[::-1]]
        self.rows = [(*row, place) for place, row in enumerate([*keyed, (None, 2)])]
        self.scan = Scan(self, (self.value, self.key, self.place))

    def sql(self, dialect, name):
        columns = self.scan.columns
        literals = (map(Literal, (c.type for c in columns), row) for row in self.rows)
        rows = ", ".join(f"({', '.join(map(dialect.literal, row))})" for row in literals)
        return f"SELECT * FROM (VALUES {rows}) AS given ({', '.join(map(name, columns))})"


def assert_alike(spark, head, columns):
    def statement(dialect):
        def source(name):
            writer = HeadWriter(dialect, name, lambda scan, _: scan.source.sql(dialect, name))
            return f"SELECT *, 0 AS place FROM ({writer.sql(head, dict.fromkeys(columns))}) AS head"

        return query(dialect, [*map(to_text, columns)], columns, source)

    here = engine().rows(statement(engine().dialect))
    assert Counter(spark.fetch(statement(spark.dialect))) == Counter(here)


def named(calls):
    return {Column(each.type, each.primitive): each for each in calls}


def totals(value, *primitives):
    own = value.type
    total = decimal(own.digits + 12, own.scale) if own.is_exact else DOUBLE
    return [call(each, total, value) for each in primitives if own.is_number]


@EACH_TYPE
def test_aggregates(on_workers, declared):
    table = Table(declared)
    value = table.value
    chosen = "min max first last first_present last_present middle_low middle_high"
    calls = [call(each, value.type, value) for each in chosen.split()]
    calls += [
        call("at_percentile", value.type, value, 40, 1),
        call("count_distinct", BIGINT, value),
    ]
    calls += totals(value, "sum", "sum_distinct")
    calls += [call("join_texts", VARCHAR, value, ", ")] * value.type.is_text
    measures = named(calls)
    for first in (SortKey(table.place), SortKey(value, nulls_first=True), SortKey(value, True)):
        order = tuple({key.column: key for key in (first, SortKey(table.place))}.values())
        head = Aggregate(table.scan, (table.key,), measures, order)
        assert_alike(on_workers, head, [table.key, *measures])


@EACH_TYPE
def test_windows(on_workers, declared):
    table = Table(declared)
    value = table.value
    calls = [call(each, value.type, value) for each in ("min", "max", "first_value", "last_value")]
    calls += [call(each, BIGINT) for each in ("row_number", "rank", "dense_rank", "count_rows")]
    calls += [call("lag", value.type, value, 1, value), call("lead", value.type, value, 2)]
    measures = named([*calls, *totals(value, "sum")])
    order = (SortKey(value, descending=True), SortKey(table.place))
    head = Window(table.scan, (table.key,), order, measures, 2)
    assert_alike(on_workers, head, [table.place, *measures])


@EACH_TYPE
@pytest.mark.full
def test_a_value_as_a_key(on_workers, declared):
    left, right = Table(declared), Table(declared)
    counts = named([call("count_rows", BIGINT)])
    assert_alike(on_workers, Aggregate(left.scan, (left.value,), counts), [left.value, *counts])
    head = Window(left.scan, (left.value,), (), counts)
    assert_alike(on_workers, head, [left.place, *counts])
    other = Column(BIGINT, "other")
    keys = ((left.value, right.value),)
    head = Join(left.scan, right.scan, "full", keys, True, {other: right.place})
    assert_alike(on_workers, head, [left.place, other])


def test_variances_and_rows_without_an_order(on_workers):
    table = Table("smallint")
    measures = named(call(each, DOUBLE, table.key) for each in ("var_samp", "var_pop"))
    assert_alike(on_workers, Aggregate(table.scan, (table.key,), measures), [*measures])
    numbers = named([call("row_number", BIGINT)])
    assert_alike(on_workers, Window(table.scan, (), (), numbers), [*numbers])


def test_a_row_for_each_item(on_workers):
    table = Table("boolean")
    item, number = Column(BIGINT, "item"), Column(BIGINT, "number")
    head = Expand(table.scan, call("counting", BIGINT, table.place), item, number)
    assert_alike(on_workers, head, [table.place, item, number])


@pytest.mark.parametrize("primitive", ["json_items", "json_items_or_null"])
def test_a_row_for_each_item_of_an_array(on_workers, primitive):
    table = Table("json", [*NESTED, "1", '"[1]"', "[[1, 2], { }]"])
    item, number = Column(JSON, "item"), Column(BIGINT, "number")
    head = Expand(table.scan, call(primitive, JSON, table.value), item, number)
    assert_alike(on_workers, head, [table.place, item, number])


def test_a_join_on_what_spark_takes_for_random_is_refused():
    value = Column(DOUBLE, "value")
    with pytest.raises(Unsupported, match="a double's digits"):
        DIALECT.join_condition(equal(to_text(value), "1.5"), {value: "value"})
