"""Functions of a group of rows, for the aggregate stage. All but `first` and `last` skip nulls."""

from decimal import Decimal

from headrace.expressions import build
from headrace.expressions.binder import Grouping
from headrace.expressions.build import call
from headrace.expressions.catalogue import Condition, ConstantText, Double, Number, Text, function
from headrace.expressions.coercion import number_literal, require_declared
from headrace.expressions.conversion import convert
from headrace.expressions.functions.arithmetic import add, divide, multiply, remainder
from headrace.expressions.tree import Expr, Literal
from headrace.model import types
from headrace.model.types import BIGINT, DOUBLE, VARCHAR

ROW_COUNT_DIGITS = 12
"""A sum has room for this many more digits than its values."""


@function(examples={}, is_aggregate=True)
def count(value: Expr | None = None, *, group: Grouping, distinct: bool) -> Expr:
    """`count(*)` counts rows, `count(x)` values, and `count(distinct x)` different values."""
    if value is None:
        return group.measure("count_rows", BIGINT)
    return group.measure("count_distinct" if distinct else "count", BIGINT, build.unpadded(value))


@function(examples={}, is_aggregate=True)
def count_if(condition: Condition, *, group: Grouping) -> Expr:
    """The number of rows for which a condition is true."""
    return group.measure("count", BIGINT, build.when(condition, 1))


@function(examples={}, is_aggregate=True)
def sum_(number: Number, *, group: Grouping, distinct: bool) -> Expr:
    """The total, at the values' scale; null for a group with no values."""
    own = number.type
    total = types.decimal(own.digits + ROW_COUNT_DIGITS, own.scale) if own.is_exact else DOUBLE
    may_overflow = own.is_exact and own.digits + ROW_COUNT_DIGITS > types.MAX_DIGITS
    if may_overflow and group.guards_sums and not distinct:
        return _sum_in_halves(number, total, group)
    return group.measure("sum_distinct" if distinct else "sum", total, number)


def _sum_in_halves(number: Expr, total: types.DataType, group: Grouping) -> Expr:
    """Adds the upper and the lower digits apart, so that neither sum can overflow."""
    half = types.MAX_DIGITS // 2
    unit = number_literal(f"{Decimal(1).scaleb(half - total.scale):f}")
    down = Literal(types.decimal(half, half), Decimal(1).scaleb(-half))
    low = build.shared(call("narrow", total, remainder(number, unit)))
    high = call("multiply_or_null", total, build.shared(call("subtract", total, number, low)), down)
    lows, highs = (group.measure("sum", total, part) for part in (low, high))
    upper = build.shared(call("multiply_or_null", total, highs, 10**half))
    result = call("add_or_null", total, upper, lows)
    return build.required(result, [lows], f"the sum overflows {total}")


@function(examples={}, is_aggregate=True)
def avg(number: Number, *, group: Grouping, distinct: bool) -> Expr:
    """The mean, at the scale that `/` gives."""
    total = sum_(number, group=group, distinct=distinct)
    mean = divide(total, count(number, group=group, distinct=distinct))
    if not number.type.is_exact:
        return mean
    return convert(mean, types.decimal(number.type.whole_digits + mean.type.scale, mean.type.scale))


@function(examples={}, is_aggregate=True)
def min_(value: Expr, *, group: Grouping) -> Expr:
    """The smallest value."""
    require_declared(value, "given to min")
    return group.measure("min", value.type, value)


@function(examples={}, is_aggregate=True)
def max_(value: Expr, *, group: Grouping) -> Expr:
    """The largest value."""
    require_declared(value, "given to max")
    return group.measure("max", value.type, value)


@function(examples={}, is_aggregate=True)
def any_value(value: Expr, *, group: Grouping) -> Expr:
    """One of the values, and the same one on every run."""
    return group.measure("min", value.type, value)


@function(examples={}, is_aggregate=True)
def first(value: Expr, *, group: Grouping) -> Expr:
    """The value in the group's first row."""
    return group.measure("first", value.type, value)


@function(examples={}, is_aggregate=True)
def last(value: Expr, *, group: Grouping) -> Expr:
    """The value in the group's last row."""
    return group.measure("last", value.type, value)


@function(examples={}, is_aggregate=True)
def listagg(text: Text, separator: ConstantText = "", *, group: Grouping) -> Expr:
    """The texts joined in the rows' order; the empty string for a group with no values."""
    return build.coalesce(group.measure("join_texts", VARCHAR, text, separator), "")


@function(examples={}, is_aggregate=True)
def median(number: Number, *, group: Grouping) -> Expr:
    """The middle value, or halfway between the middle two."""
    low, high = (group.measure(f"middle_{end}", number.type, number) for end in ("low", "high"))
    return multiply(build.shared(add(low, high)), build.literal(Decimal("0.5")))


@function(examples={}, is_aggregate=True)
def booland_agg(condition: Condition, *, group: Grouping) -> Expr:
    """Whether every value is true."""
    return group.measure("min", condition.type, condition)


@function(examples={}, is_aggregate=True)
def boolor_agg(condition: Condition, *, group: Grouping) -> Expr:
    """Whether any value is true."""
    return group.measure("max", condition.type, condition)


@function("var_samp", "variance", examples={}, is_aggregate=True)
def var_samp(number: Double, *, group: Grouping) -> Expr:
    """The variance of a sample, as a double."""
    return group.measure("var_samp", DOUBLE, number)


@function("var_pop", "variance_pop", examples={}, is_aggregate=True)
def var_pop(number: Double, *, group: Grouping) -> Expr:
    """The variance of a whole population, as a double."""
    return group.measure("var_pop", DOUBLE, number)


@function("stddev_samp", "stddev", examples={}, is_aggregate=True)
def stddev_samp(number: Double, *, group: Grouping) -> Expr:
    """The standard deviation of a sample, as a double."""
    return call("square_root", DOUBLE, var_samp(number, group=group))


@function(examples={}, is_aggregate=True)
def stddev_pop(number: Double, *, group: Grouping) -> Expr:
    """The standard deviation of a whole population, as a double."""
    return call("square_root", DOUBLE, var_pop(number, group=group))
