"""Functions on numbers. Rounding is exact; roots, powers and angles are doubles."""

import math
from collections.abc import Callable
from decimal import Decimal
from enum import Enum, auto

from headrace.expressions import build
from headrace.expressions.build import call, required, shared, when
from headrace.expressions.catalogue import (
    Bigint,
    ConstantInteger,
    ConstantText,
    Double,
    Number,
    bare_word,
    constant_integer,
    function,
    unsupported,
)
from headrace.expressions.coercion import as_double, as_moment, as_number, number_literal
from headrace.expressions.conversion import all_shown, convert, literal_type, shown, zero
from headrace.expressions.counting import floor_mod
from headrace.expressions.date_arithmetic import PERIODS, part_named, truncate
from headrace.expressions.functions import arithmetic, logic
from headrace.expressions.functions.hashes import hash_, volatile
from headrace.expressions.tree import Expr, Literal
from headrace.model.errors import Mistake
from headrace.model.types import BIGINT, DOUBLE, INTEGER, MAX_DIGITS, DataType

_EXACT_POWERS_OF_TEN = 22
"""A double holds the powers of ten up to this one exactly."""


def _double(number: float) -> Expr:
    return Literal(DOUBLE, number)


def _is_negative(number: Expr) -> Expr:
    return build.less(number, zero(number.type))


@function(examples={"abs(-1.50)": "1.50"})
def abs_(number: Number) -> Expr:
    """The number without its sign."""
    return call("absolute", arithmetic.negate(number).type, number)


@function(examples={"sign(-0.2)": "-1"})
def sign(number: Number) -> Expr:
    """-1, 0 or 1."""
    return call("sign", INTEGER, number)


class Way(Enum):
    """The names are also those of the primitives that make a double whole."""

    floor = auto()
    ceiling = auto()
    toward_zero = auto()
    half_away = auto()
    half_even = auto()


def _round_double(number: Expr, scale: int, way: Way) -> Expr:
    """Rounds the shortest decimal that spells the double, as a cast does."""
    if scale == 0:
        return call("add", DOUBLE, call(way.name, DOUBLE, number), 0)  # never -0
    up, down = ("multiply", "divide_doubles")[:: 1 if scale > 0 else -1]
    unit = _double(10.0 ** abs(scale))
    # Scaling is inexact, so it only finds the nearest half. Comparing finds the side exactly.
    scaled = shared(call(up, DOUBLE, number, unit))
    halves = call("half_away", DOUBLE, call("multiply", DOUBLE, scaled, 2))
    nearest = shared(call("multiply", DOUBLE, halves, _double(0.5)))
    side = sign(call("subtract", DOUBLE, number, call(down, DOUBLE, nearest, unit)))
    placed = call("add", DOUBLE, nearest, call("multiply", DOUBLE, side, _double(0.25)))
    rounded = call(down, DOUBLE, _round_double(placed, 0, way), unit)
    return when(build.less(abs_(scaled), _double(1e15)), rounded, number)


def _step(multiple: int, scale: int) -> Expr:
    return number_literal(f"{Decimal(multiple).scaleb(-scale):f}")


def _from_nearest(number: Expr, way: Way, result: DataType) -> Expr:
    """Floor or ceiling without a remainder, which costs engines more than rounding does."""
    number = shared(number)
    nearest = shared(call("narrow", result, number))
    is_floor = way is Way.floor
    went_too_far = logic.less(number, nearest) if is_floor else logic.less(nearest, number)
    step = call("narrow", result, _step(1, result.scale))
    back = call("subtract" if is_floor else "add", result, nearest, step)
    return when(went_too_far, back, nearest)


def _round_exact(number: Expr, scale: int, way: Way, result: DataType) -> Expr:
    """The rounded number, or null where it does not fit."""
    if way is Way.half_away and scale >= 0:
        return call("narrow", result, number)
    if way in (Way.floor, Way.ceiling) and scale >= 0 and number.type.digits < MAX_DIGITS:
        return _from_nearest(number, way, result)
    rest = shared(arithmetic.remainder(number, _step(1, scale)))
    cut = call("subtract", number.type, number, call("narrow", number.type, rest))
    toward_zero = shared(call("narrow", result, cut))
    if way is Way.toward_zero:
        return toward_zero
    size, half = shared(abs_(rest)), _step(5, scale + 1)
    if way is Way.half_away:
        goes_away = logic.at_most(half, size)
    elif way is Way.half_even:
        pairs_leave = arithmetic.remainder(toward_zero, _step(2, scale))
        is_odd_tie = build.and_then(
            logic.equal(half, size), logic.unequal(sign(pairs_leave), zero(INTEGER))
        )
        goes_away = build.any_of([logic.less(half, size), is_odd_tie])
    else:
        goes_away = build.equal(sign(rest), -1 if way is Way.floor else 1)
    up, down = (call("narrow", result, _step(direction, scale)) for direction in (1, -1))
    away = call("add_or_null", result, toward_zero, when(_is_negative(number), down, up))
    return when(goes_away, away, toward_zero)


def rounded_to(number: Expr, scale: int, way: Way) -> Expr:
    limit = _EXACT_POWERS_OF_TEN if number.type == DOUBLE else MAX_DIGITS - 1
    if number.type.is_exact and scale >= number.type.scale:
        return number
    if abs(scale) > limit:
        raise Mistake(f"The scale for a {number.type} lies between -{limit} and {limit}.")
    if number.type == DOUBLE:
        return _round_double(number, scale, way)
    whole = max(literal_type(number).whole_digits, -scale) + 1
    result = arithmetic.exact_type(whole, max(scale, 0), number)
    rounded = _round_exact(number, scale, way, result)
    if whole + result.scale <= MAX_DIGITS:
        return rounded
    return required(rounded, [number], "rounding ", shown(number), f" overflows {result}")


@function(
    examples={
        "round(2.5)": "3",
        "round(1250, -2)": "1300",
        "round(2.345, 2, 'HALF_TO_EVEN')": "2.34",
    }
)
def round_(
    number: Number, scale: ConstantInteger = 0, mode: ConstantText = "HALF_AWAY_FROM_ZERO"
) -> Expr:
    """The nearest number with `scale` decimals. A half goes away from zero, or `HALF_TO_EVEN`."""
    way = {"HALF_AWAY_FROM_ZERO": Way.half_away, "HALF_TO_EVEN": Way.half_even}.get(mode.upper())
    if way is None:
        raise Mistake(f"The mode is HALF_AWAY_FROM_ZERO or HALF_TO_EVEN, not {mode}.")
    if way is Way.half_even and number.type == DOUBLE:
        raise unsupported("round", "HALF_TO_EVEN on a double; cast it to a decimal")
    return rounded_to(number, scale, way)


@function(examples={"floor(-1.5)": "-2", "floor(1.279, 2)": "1.27"})
def floor(number: Number, scale: ConstantInteger = 0) -> Expr:
    """The number rounded down, to `scale` decimals."""
    return rounded_to(number, scale, Way.floor)


@function(examples={"ceil(1.2)": "2", "ceil(101, -2)": "200"})
def ceil(number: Number, scale: ConstantInteger = 0) -> Expr:
    """The number rounded up, to `scale` decimals."""
    return rounded_to(number, scale, Way.ceiling)


@function(
    "trunc",
    "truncate",
    examples={"trunc(-1.79, 1)": "-1.7", "trunc(date '2024-05-17', 'month')": "2024-05-01"},
)
def trunc(value: Expr, scale_or_part: Expr | None = None) -> Expr:
    """A number rounded toward zero, to a scale; or the start of a date's part, as `date_trunc`."""
    if scale_or_part and scale_or_part.type.is_text:
        return truncate(part_named(bare_word(scale_or_part), PERIODS), as_moment(value))
    if value.type.is_dated or value.type.has_clock:
        raise Mistake("Name the part to keep, as in trunc(Day, 'month').", "wrong-arguments")
    scale = constant_integer(scale_or_part) if scale_or_part else 0
    return rounded_to(as_number(value), scale, Way.toward_zero)


def finite_result(name: str, result: Expr, *arguments: Expr) -> Expr:
    result = shared(result)
    finite = when(build.test("is_finite", result), result)
    return required(finite, arguments, f"{name}(", *all_shown(*arguments), ") has no finite value")


def _add_real_function(name: str, help: str, argument: float, result: float) -> None:
    def make(number: Double) -> Expr:
        primitive = "square_root" if name == "sqrt" else name
        return finite_result(name, call(primitive, DOUBLE, number), number)

    make.__doc__ = help
    function(name, examples={f"{name}({argument})": str(float(result))})(make)


_add_real_function("sqrt", "The square root. A negative number makes the row bad.", 6.25, 2.5)
_add_real_function("cbrt", "The cube root.", -8, -2)
_add_real_function("exp", "The number e raised to a power.", 0, 1)
_add_real_function("ln", "The natural logarithm of a positive number.", 1, 0)
_add_real_function("sin", "The sine of an angle in radians.", 0, 0)
_add_real_function("cos", "The cosine of an angle in radians.", 0, 1)
_add_real_function("tan", "The tangent of an angle in radians.", 0, 0)
_add_real_function("asin", "The angle in radians that has this sine.", 1, math.pi / 2)
_add_real_function("acos", "The angle in radians that has this cosine.", 1, 0)
_add_real_function("atan", "The angle in radians that has this tangent.", 1, math.pi / 4)
_add_real_function("sinh", "The hyperbolic sine.", 0, 0)
_add_real_function("cosh", "The hyperbolic cosine.", 0, 1)
_add_real_function("tanh", "The hyperbolic tangent.", 0, 0)


@function(examples={"atan2(0, -1)": str(math.pi)})
def atan2(y: Double, x: Double) -> Expr:
    """The angle in radians from the x axis to a point."""
    return finite_result("atan2", call("atan2", DOUBLE, y, x), y, x)


@function(examples={"degrees(pi())": "180.0"})
def degrees(angle: Double) -> Expr:
    """An angle in radians as degrees."""
    return arithmetic.multiply(angle, _double(180 / math.pi))


@function(examples={"radians(180)": str(math.pi)})
def radians(angle: Double) -> Expr:
    """An angle in degrees as radians."""
    return arithmetic.multiply(angle, _double(math.pi / 180))


@function(examples={"pi()": str(math.pi)})
def pi() -> Expr:
    """The number π, as a double."""
    return _double(math.pi)


@function("power", "pow", examples={"power(2, 10)": "1024.0"})
def power(base: Double, exponent: Double) -> Expr:
    """A number raised to a power, as a double."""
    return finite_result("power", call("power", DOUBLE, base, exponent), base, exponent)


@function(examples={"square(1.5)": "2.25"})
def square(number: Double) -> Expr:
    """The number times itself, as a double."""
    return arithmetic.multiply(number, number)


@function(examples={"log(10, 1000)": "3.0"})
def log(base: Double, number: Double) -> Expr:
    """The logarithm of a positive number, to a positive base other than 1."""
    logarithms = (call("log10", DOUBLE, when(build.less(0, x), x)) for x in (number, base))
    return finite_result("log", call("divide_doubles", DOUBLE, *logarithms), base, number)


def _add_bit_function(operation: str, which: str, of: Callable[[int, int], int]) -> None:
    def make(one: Bigint, other: Bigint) -> Expr:
        return call(f"bit_{operation}", BIGINT, one, other)

    make.__doc__ = f"The bits that are set in {which} of two bigints."
    examples = {f"bit{operation}(12, 10)": str(of(12, 10))}
    function(f"bit{operation}", f"bit_{operation}", examples=examples)(make)


_add_bit_function("and", "both", int.__and__)
_add_bit_function("or", "either", int.__or__)
_add_bit_function("xor", "just one", int.__xor__)


@function(examples={"random() = random()": "false"})
def random(seed: Expr | None = None) -> Expr:
    """A random bigint, new for each row and run. For values that repeat, `hash` a key."""
    if seed:
        raise unsupported("random", "a seed, as rows come in no fixed order; use hash(key)")
    return volatile("random_bigint", BIGINT)


@function(examples={"uniform(1, 6, random()) between 1 and 6": "true"})
def uniform(low: Number, high: Number, generator: Expr) -> Expr:
    """A number between two constants, ends included, at their scale.

    Give `random()` as the generator, or a key to get the same number for it on every run.
    """
    bounds = [bound.value for bound in (low, high) if isinstance(bound, Literal)]
    numbers = [Decimal(bound) for bound in bounds if isinstance(bound, int | float | Decimal)]
    if len(numbers) < 2 or numbers[0] > numbers[1]:
        raise Mistake("The bounds must be constants or parameters, with the lower one first.")
    bits = when(build.is_present(generator), hash_(generator))
    common = logic.coalesce(low, high).type
    if common == DOUBLE:
        share = call("divide_doubles", DOUBLE, as_double(floor_mod(bits, 2**53)), _double(2.0**53))
        span = shared(arithmetic.subtract(high, low))
        return arithmetic.add(low, shared(arithmetic.multiply(shared(share), span)))
    steps = int((numbers[1] - numbers[0]).scaleb(common.scale)) + 1
    if steps >= 10**18:
        raise unsupported("uniform", "bounds that are 18 digits or more apart")
    above = arithmetic.multiply(shared(floor_mod(bits, steps)), _step(1, common.scale))
    return convert(arithmetic.add(low, shared(above)), common)
