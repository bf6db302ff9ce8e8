"""The arithmetic operators. Integers and decimals never pass through floating point."""

from headrace.expressions import build
from headrace.expressions.build import call, required, shared
from headrace.expressions.catalogue import Number, function
from headrace.expressions.coercion import as_bigint, as_double, as_number
from headrace.expressions.conversion import literal_type, shown, zero
from headrace.expressions.date_arithmetic import difference, shift
from headrace.expressions.tree import Call, Expr, Literal, Shared
from headrace.model import types
from headrace.model.errors import Mistake
from headrace.model.types import DOUBLE, MAX_DIGITS, DataType, Kind

_USUAL_SCALE_LIMIT = 12
_ROOMY = ("add", "subtract", "multiply")


def exact_type(whole_digits: int, scale: int, *operands: Expr) -> DataType:
    """The type of a result: an integer type where the operands have one and it is large enough."""
    if scale == 0 and all(operand.type.is_integer for operand in operands):
        return types.whole_number(whole_digits)
    return types.decimal(whole_digits + scale, scale)


def quotient_scale(dividend: DataType) -> int:
    return max(dividend.scale, min(dividend.scale + 6, _USUAL_SCALE_LIMIT))


def _overflowing(result: Expr, left: Expr, symbol: str, right: Expr) -> Expr:
    reason = (shown(left), f" {symbol} ", shown(right), f" overflows {result.type}")
    return required(result, [left, right], *reason)


def _of_doubles(primitive: str, left: Expr, symbol: str, right: Expr) -> Expr:
    result = shared(call(primitive, DOUBLE, as_double(left), as_double(right)))
    finite = build.when(build.test("is_finite", result), result)
    are_finite = build.all_of(build.test("is_finite", as_double(each)) for each in (left, right))
    why = build.when(are_finite, " overflows double", " is not a finite number")
    return required(finite, [left, right], shown(left), f" {symbol} ", shown(right), why)


def _has_double(*operands: Expr) -> bool:
    return any(operand.type.kind is Kind.DOUBLE for operand in operands)


def _sum(primitive: str, left: Expr, symbol: str, right: Expr) -> Expr:
    left, right = as_number(left), as_number(right)
    if _has_double(left, right):
        return _of_doubles(primitive, left, symbol, right)
    one, other = literal_type(left), literal_type(right)
    scale = max(one.scale, other.scale)
    whole = max(one.whole_digits, other.whole_digits) + 1
    result = exact_type(whole, scale, left, right)
    if whole + scale <= MAX_DIGITS:
        return call(primitive, result, left, right)
    return _overflowing(call(f"{primitive}_or_null", result, left, right), left, symbol, right)


def _days_later(day: Expr, days: Expr) -> Expr:
    if day.type.kind is not Kind.DATE:
        raise Mistake(f"Use dateadd or datediff on a {day.type}, to name the unit.", "wrong-type")
    return shift("day", as_bigint(shared(days)), day)


def _is_moment(value: Expr) -> bool:
    return value.type.is_dated or value.type.has_clock


@function("+", examples={"0.1 + 0.25": "0.35", "date '2024-02-28' + 2": "2024-03-01"})
def add(left: Expr, right: Expr) -> Expr:
    """The sum, at the larger scale. A number added to a date is days."""
    if _is_moment(left) or _is_moment(right):
        day, days = (left, right) if _is_moment(left) else (right, left)
        return _days_later(day, as_number(days))
    return _sum("add", left, "+", right)


@function("-", examples={"1 - 0.25": "0.75", "date '2024-03-01' - date '2024-02-01'": "29"})
def subtract(left: Expr, right: Expr) -> Expr:
    """The difference, at the larger scale. Between dates it is in days."""
    if left.type.kind is Kind.DATE and right.type.kind is Kind.DATE:
        return difference("day", right, left)
    if _is_moment(left):
        return _days_later(left, right if _is_moment(right) else negate(as_number(right)))
    return _sum("subtract", left, "-", right)


@function("unary -", examples={"-(1 + 2)": "-3"})
def negate(number: Number) -> Expr:
    """The number with its sign turned."""
    result = number.type
    # Only a type's lowest value has no opposite in it, and no sum or product is typed so tightly.
    bare = number.value if isinstance(number, Shared) else number
    is_worked_out = isinstance(bare, Call) and bare.primitive in _ROOMY
    if result.is_integer and not is_worked_out:
        result = types.whole_number(result.digits)
    return call("negate", result, number)


@function("unary +", examples={"+2": "2"})
def plus(number: Number) -> Expr:
    """The number itself."""
    return number


@function("*", examples={"1.5 * 1.25": "1.875"})
def multiply(left: Number, right: Number) -> Expr:
    """The product, at scale `min(s1 + s2, max(s1, s2, 12))`."""
    if _has_double(left, right):
        return _of_doubles("multiply", left, "*", right)
    one, other = literal_type(left), literal_type(right)
    scale = min(one.scale + other.scale, max(one.scale, other.scale, _USUAL_SCALE_LIMIT))
    result = exact_type(one.whole_digits + other.whole_digits, scale, left, right)
    if one.digits + other.digits <= MAX_DIGITS and scale == one.scale + other.scale:
        return call("multiply", result, left, right)
    return _overflowing(call("multiply_or_null", result, left, right), left, "*", right)


def _unless_zero(left: Expr, right: Expr, result: Expr) -> Expr:
    """`result` must itself be null where the divisor is zero."""
    if isinstance(right, Literal) and right.value:
        return result
    is_zero = build.equal(right, zero(right.type))
    bad = build.all_of([is_zero, build.is_present(left)])
    return build.guard(
        build.when(build.negate(is_zero), result), bad, "division by zero (", shown(left), " / 0)"
    )


@function("/", examples={"1 / 3": "0.333333", "10.00 / 4": "2.50000000"})
def divide(left: Number, right: Number) -> Expr:
    """The quotient, at scale `max(s1, min(s1 + 6, 12))`, rounded half away from zero."""
    if _has_double(left, right):
        return _unless_zero(left, right, _of_doubles("divide_doubles", left, "/", right))
    one, other = literal_type(left), literal_type(right)
    scale = quotient_scale(one)
    digits = one.whole_digits + other.scale + scale
    result: Expr = call("divide_or_null", types.decimal(digits, scale), left, right)
    if digits > MAX_DIGITS:
        result = _overflowing(result, left, "/", right)
    return _unless_zero(left, right, result)


@function("mod", "%", examples={"mod(-7, 3)": "-1", "7.5 % 2": "1.5"})
def remainder(left: Number, right: Number) -> Expr:
    """What is left after division, with the sign of the first number."""
    if _has_double(left, right):
        return _unless_zero(left, right, _of_doubles("remainder_or_null", left, "%", right))
    one, other = literal_type(left), literal_type(right)
    whole, scale = max(one.whole_digits, other.whole_digits), max(one.scale, other.scale)
    result = types.decimal(whole + scale, scale)
    if left.type.is_integer and right.type.is_integer:
        result = max(left.type, right.type, key=lambda each: each.digits)
    return _unless_zero(left, right, call("remainder_or_null", result, left, right))


def _zero_where(condition: Expr, quotient: Expr) -> Expr:
    return build.when(condition, zero(quotient.type), quotient)


@function(examples={"div0(1, 0)": "0.000000"})
def div0(left: Number, right: Number) -> Expr:
    """Like `/`, but 0 where the divisor is 0."""
    is_zero = build.all_of([build.equal(right, zero(right.type)), build.is_present(left)])
    return _zero_where(is_zero, divide(left, right))


@function(examples={"div0null(1, null)": "0.000000"})
def div0null(left: Number, right: Number) -> Expr:
    """Like `/`, but 0 where the divisor is 0 or null."""
    is_empty = build.any_of([build.equal(right, zero(right.type)), build.is_null(right)])
    return _zero_where(build.all_of([is_empty, build.is_present(left)]), divide(left, right))
