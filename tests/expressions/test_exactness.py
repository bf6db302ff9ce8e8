"""Arithmetic, rounding and casts, compared with Python's exact numbers."""

import math
import operator
import struct
from decimal import Context, Decimal
from fractions import Fraction
from itertools import product

import pytest
from evaluating import Bad, differences, over, seeded
from hypothesis import given
from hypothesis import strategies as st

from headrace.expressions.conversion import convert
from headrace.expressions.functions.logic import in_
from headrace.expressions.tree import Literal
from headrace.model import types
from headrace.model.types import BIGINT, DOUBLE, INTEGER, INTEGER_BITS, SMALLINT

pytestmark = pytest.mark.usefixtures("each_engine")

ROWS = 60
WIDE = Context(prec=400)
RANDOMS = st.randoms(use_true_random=True)


@st.composite
def exact_types(draw):
    precision = draw(st.sampled_from([0, 1, 4, 9, 17, 18, 19, 20, 37, 38, 38]) | st.integers(1, 38))
    if precision == 0:
        return draw(st.sampled_from([SMALLINT, INTEGER, BIGINT]))
    return types.decimal(
        precision, draw(st.sampled_from([0, precision]) | st.integers(0, precision))
    )


def limits(data_type):
    """The lowest and highest value, without the point."""
    if data_type.is_integer:
        return -(2 ** (INTEGER_BITS[data_type.kind] - 1)), 2 ** (
            INTEGER_BITS[data_type.kind] - 1
        ) - 1
    return 1 - 10**data_type.digits, 10**data_type.digits - 1


def some_values(data_type, random):
    low, high = limits(data_type)

    def one():
        power = 10 ** random.randint(0, data_type.digits)
        near = [
            0,
            1,
            high + 1,
            power,
            power - 1,
            power // 2,
            power // 2 - 1,
            power // 4,
            power * 3 // 2,
        ]
        digits = random.choice([*near, *(random.randrange(power) for _ in range(6))])
        digits = max(low, min(high, digits * random.choice([1, -1])))
        return digits if data_type.is_integer else Decimal(digits).scaleb(-data_type.scale, WIDE)

    return [one() for _ in range(ROWS)]


def some_doubles(random):
    def one():
        short = float(f"{random.randint(-99999, 99999)}e{random.randint(-8, 2)}")
        far = float(
            f"{random.choice([1, 5, -15, 95, round(random.uniform(0.1, 1), 17)])}e{random.randint(-42, 40)}"
        )
        any_bits = struct.unpack("d", random.randbytes(8))[0]
        return random.choice([short, short, math.nextafter(short, 0), far, far, any_bits, 0.0])

    return [value for value in (one() for _ in range(ROWS)) if math.isfinite(value)]


def half_away(number):
    return int(math.copysign(1, number)) * math.floor(abs(number) + Fraction(1, 2))


def spelled(number, data_type, *, rounding=True):
    """What a type makes of an exact number."""
    shifted = Fraction(number) * 10**data_type.scale
    low, high = limits(data_type)
    if abs(shifted) > 10**39 or not (rounding or shifted.denominator == 1):
        return Bad()
    digits = half_away(shifted)
    return f"{Decimal(digits).scaleb(-data_type.scale, WIDE):f}" if low <= digits <= high else Bad()


OPERATORS = {
    "+": (operator.add, max),
    "-": (operator.sub, max),
    "*": (operator.mul, lambda one, other: min(one + other, max(one, other, 12))),
    "/": (operator.truediv, lambda one, _: max(one, min(one + 6, 12))),
    "%": (lambda one, other: one - other * math.trunc(one / other), max),
}


@pytest.mark.parametrize("symbol", OPERATORS)
@seeded(30)
@given(exact_types(), exact_types(), RANDOMS)
def test_arithmetic_is_exact_wherever_the_result_fits(symbol, left, right, random):
    operate, scale_of = OPERATORS[symbol]
    widest = types.decimal(38, scale_of(left.scale, right.scale))
    a, b = some_values(left, random), some_values(right, random)
    expected = [
        Bad("division by zero")
        if symbol in "/%" and not other
        else spelled(operate(Fraction(one), Fraction(other)), widest)
        for one, other in zip(a, b, strict=True)
    ]
    found = over(f"a {symbol} b", a=(str(left), [*a, None, a[0]]), b=(str(right), [*b, b[0], None]))
    assert found[ROWS:] == [None, None]
    assert differences(zip(a, b, strict=True), found[:ROWS], expected) == []


@seeded(25)
@given(exact_types(), exact_types(), RANDOMS)
def test_any_two_numbers_compare(left, right, random):
    a, b = some_values(left, random), some_values(right, random)
    pairs = list(zip(a, b, strict=True))
    found = over("iff(a < b, -1, iff(a = b, 0, 1))", a=(str(left), a), b=(str(right), b))
    assert differences(pairs, found, [str((x > y) - (x < y)) for x, y in pairs]) == []


ROUNDINGS = {
    "round(a, {})": half_away,
    "round(a, {}, 'HALF_TO_EVEN')": round,
    "floor(a, {})": math.floor,
    "ceil(a, {})": math.ceil,
    "trunc(a, {})": math.trunc,
}


@pytest.mark.parametrize("form", ROUNDINGS)
@seeded(15)
@given(exact_types(), st.integers(-37, 38) | st.integers(-2, 3), RANDOMS)
def test_rounding_is_exact(form, own, scale, random):
    values, unit = some_values(own, random), Fraction(10) ** -scale
    widest = types.decimal(38, min(own.scale, max(scale, 0)))
    expected = [spelled(ROUNDINGS[form](Fraction(a) / unit) * unit, widest) for a in values]
    assert differences(values, over(form.format(scale), a=(str(own), values)), expected) == []


@pytest.mark.parametrize("form", [form for form in ROUNDINGS if "EVEN" not in form])
@seeded(6)
@given(st.integers(-3, 8), RANDOMS)
def test_a_double_rounds_as_its_shortest_spelling_does(form, scale, random):
    unit = Fraction(10) ** -scale
    values = [value for value in some_doubles(random) if abs(value) < 1e14 * unit]
    expected = [repr(float(ROUNDINGS[form](Fraction(repr(a)) / unit) * unit)) for a in values]
    assert differences(values, over(form.format(scale), a=("double", values)), expected) == []


def converted(source, values, target, rounding):
    return over(lambda a: convert(a, target, rounding=rounding), a=(str(source), values))


@seeded(60)
@given(exact_types(), exact_types(), st.booleans(), RANDOMS)
def test_casts_round_and_loads_do_not(source, target, rounding, random):
    values = some_values(source, random)
    expected = [spelled(value, target, rounding=rounding) for value in values]
    assert differences(values, converted(source, values, target, rounding), expected) == []


@seeded(30)
@given(exact_types(), st.booleans(), RANDOMS)
def test_a_double_converts_as_its_shortest_spelling_does(target, rounding, random):
    values = some_doubles(random)
    expected = [spelled(repr(value), target, rounding=rounding) for value in values]
    found = converted(DOUBLE, [*values, math.inf, math.nan], target, rounding)
    assert found[-2:] == [Bad(), Bad()]
    assert differences(values, found[:-2], expected) == []


@seeded(25)
@given(exact_types(), st.booleans(), RANDOMS)
def test_an_exact_number_becomes_the_nearest_double(source, rounding, random):
    values = some_values(source, random)
    expected = [
        repr(float(value)) if rounding or Decimal(repr(float(value))) == value else Bad()
        for value in values
    ]
    assert differences(values, converted(source, values, DOUBLE, rounding), expected) == []


@pytest.mark.parametrize("name", ["floor", "ceil"])
@pytest.mark.parametrize(
    ("digits", "own_scale", "scale"),
    [(1, 1, 0), (4, 2, 1), (18, 1, 0), (19, 18, 3), (37, 1, 0), (37, 37, 36), (38, 1, 0)],
)
def test_floor_and_ceil_at_a_types_ends(name, digits, own_scale, scale):
    own, step = types.decimal(digits, own_scale), 10 ** (own_scale - scale)
    high = limits(own)[1]
    sizes = {0, 1, step // 2 - 1, step // 2, step - 1, high - step + 1, high - step // 2, high}
    values = [Decimal(n * sign).scaleb(-own_scale, WIDE) for n in sizes for sign in (1, -1)]
    unit, widest = Fraction(10) ** -scale, types.decimal(38, scale)
    expected = [spelled(getattr(math, name)(Fraction(a) / unit) * unit, widest) for a in values]
    assert differences(values, over(f"{name}(a, {scale})", a=(str(own), values)), expected) == []


@pytest.mark.parametrize("own", [SMALLINT, INTEGER, BIGINT])
@pytest.mark.parametrize("form", ["abs(a + b)", "abs(a - b)", "abs(a * b)", "-(a + b)", "abs(a)"])
def test_the_lowest_integers_have_an_opposite(own, form):
    pairs = list(product(limits(own), repeat=2))
    a, b = ((str(own), side) for side in zip(*pairs, strict=True))
    assert over(form, a=a, b=b) == [str(eval(form, {"a": x, "b": y})) for x, y in pairs]


def test_a_list_of_chars_compares_without_padding():
    def is_listed(text):
        return in_(text, Literal(text.type, "a"))

    assert over(is_listed, text=("char(3)", ["a  ", "b  "])) == ["true", "false"]
