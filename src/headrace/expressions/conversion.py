"""Conversions between types: exact for loads, and rounding where a user writes a cast."""

from headrace.expressions import build
from headrace.expressions.build import call, guard, required, shared
from headrace.expressions.failures import null_like
from headrace.expressions.tree import Expr, Literal
from headrace.model import types
from headrace.model.errors import Mistake
from headrace.model.types import BINARY, BOOLEAN, DOUBLE, INTEGER, VARCHAR, DataType, Kind
from headrace.model.values import FALSE_WORDS, HEX_PATTERN, TRUE_WORDS, parse_value

BLANKS = " \t"
_SHOWN_LENGTH = 200


def to_text(value: Expr) -> Expr:
    """A value as a written file has it."""
    if value.type.is_text:
        return value
    if value.type.kind is Kind.NULL:
        return null_like(value, VARCHAR)
    return call("to_text", VARCHAR, value)


def shown(value: Expr) -> Expr:
    """A value for a bad row's reason. It is never null, so the reason is not either."""
    text = to_text(value)
    if value.type.is_text or value.type.kind in (Kind.JSON, Kind.BINARY):
        text = build.concat("'", call("left", VARCHAR, text, _SHOWN_LENGTH), "'")
    return build.coalesce(text, "null")


def all_shown(*values: Expr) -> list[build.Operand]:
    """The parts of a reason that lists values, with commas between them."""
    parts: list[build.Operand] = [part for value in values for part in (", ", shown(value))]
    return parts[1:]


def zero(data_type: DataType) -> Expr:
    """Zero in a number's own type, since engines may compare unlike decimals inexactly."""
    return Literal(data_type.nullable, parse_value("0", data_type))


def holds(wide: DataType, narrow: DataType) -> bool:
    """Whether every value of one type is also a value of the other."""
    if wide == narrow or narrow.kind is Kind.NULL:
        return True
    if wide.is_text and narrow.is_text:
        return wide.size is None or (narrow.size is not None and narrow.size <= wide.size)
    if wide.is_integer and narrow.is_exact:
        spare = 0 if narrow.is_integer else 1
        return narrow.scale == 0 and narrow.digits + spare <= wide.digits
    if wide.is_exact and narrow.is_exact:
        return wide.scale >= narrow.scale and wide.whole_digits >= narrow.whole_digits
    if wide.kind is Kind.DOUBLE and narrow.is_exact:
        return narrow.digits <= 15
    if wide.has_clock and (wide.kind is narrow.kind or (wide.is_dated and narrow.is_dated)):
        # Nanoseconds span only the years 1678 to 2261.
        same_span = (wide.fraction > 6) == (narrow.fraction > 6)
        return wide.fraction >= narrow.fraction and same_span
    return False


def convert(value: Expr, target: DataType, *, rounding: bool = False) -> Expr:
    """Convert a value, making the row bad where it does not fit.

    With `rounding`, a number may lose decimals, and a time its fraction or time of day.
    """
    source, target = value.type, target.nullable
    if source.is_unknown or target.is_unknown:
        return build.null(target)
    if source.kind is Kind.NULL or (isinstance(value, Literal) and value.value is None):
        return null_like(value, target)
    if source == target and source.undeclared is None:
        return value
    if target.is_text:
        return _within_length(shared(to_text(value)), target)
    # Other systems have dates far beyond any timestamp, so those are still checked.
    if holds(target, source) and source.kind is not Kind.DATE:
        return call("widen", target, value)
    value = shared(value)
    if source.is_text:
        return required(parse(value, target), [value], shown(value), f" is not a valid {target}")
    if source.kind is Kind.JSON:
        return convert(call("json_scalar", VARCHAR, value), target)
    result = _between_types(value, target, rounding)
    return required(result, [value], shown(value), f" does not fit {target}")


def conform(value: Expr, target: DataType) -> Expr:
    """Convert exactly, and also enforce `not null`."""
    converted = convert(value, target)
    if not target.not_null or value.type.not_null:
        return converted
    converted = shared(converted)
    return guard(converted, build.is_null(converted), "null is not allowed")


def parse(text: Expr, target: DataType) -> Expr:
    """The value that a text spells exactly, or null."""
    if target.is_exact:
        return call("parse_exact", target, text)
    if target.kind is Kind.DOUBLE:
        return call("parse_double", target, text)
    if target.kind is Kind.BOOLEAN:
        is_true, is_false = (_is_one_of(text, words) for words in (TRUE_WORDS, FALSE_WORDS))
        return build.case([(is_true, True), (is_false, False)])
    if target.kind is Kind.BINARY:
        digits = shared(call("trim", VARCHAR, text, BLANKS))
        return call("unhex", BINARY, build.when(build.matches(digits, HEX_PATTERN), digits))
    if target.kind is Kind.JSON:
        return call("read_json", target, text)
    return call("parse_iso", target, text)


def _is_one_of(text: Expr, words: tuple[str, ...]) -> Expr:
    # An engine's own way to ignore case would also take letters beyond ASCII.
    any_case = ("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)
    return build.matches(text, f"[{BLANKS}]*(?:{'|'.join(any_case)})[{BLANKS}]*")


def _within_length(text: Expr, target: DataType) -> Expr:
    result = build.retyped(text, target)
    if holds(target, text.type):
        return result
    counted = build.unpadded(result)
    too_long = build.test("longer_than", counted, target.size or 0)
    return guard(result, too_long, shown(text), f" is too long for {target}")


def _between_types(value: Expr, target: DataType, rounding: bool) -> Expr:
    """The converted value, or null where it does not fit."""
    source = value.type
    if source.kind is Kind.BOOLEAN and target.is_number:
        flag = build.case([(value, 1), (build.negate(value), 0)])
        return call("narrow", target, flag)
    if source.is_number and target.kind is Kind.BOOLEAN:
        is_zero = build.equal(value, zero(source))
        is_set = (
            build.negate(is_zero) if rounding else build.equal(value, call("narrow", source, 1))
        )
        return build.case([(is_zero, build.FALSE), (is_set, build.TRUE)])
    if source.is_number and target.is_number:
        return _between_numbers(value, target, rounding)
    if target.kind is Kind.JSON and (source.is_exact or source == BOOLEAN):
        return build.retyped(to_text(value), target)
    is_time_of_day = source.has_clock and target.kind is Kind.TIME
    if (source.is_dated and target.is_dated) or is_time_of_day:
        if source.is_dated and is_time_of_day and not rounding:
            raise Mistake(f"A {source} would lose its date as a time. Cast it first.", "wrong-type")
        result = shared(call("cut_time", target, value))
        back = call("cut_time", source, result)
        is_settled = rounding or holds(target, source)
        return result if is_settled else build.when(build.equal(back, value), result)
    raise Mistake(f"A {source} cannot become a {target}.", "wrong-type")


def _between_numbers(value: Expr, target: DataType, rounding: bool) -> Expr:
    source = value.type
    if source.kind is Kind.DOUBLE:
        # A double means the shortest decimal that spells it: 0.1, not 0.1000000000000000055.
        primitive = "round_double" if rounding else "parse_exact"
        return call(primitive, target, value if rounding else shared(to_text(value)))
    if target.kind is Kind.DOUBLE:
        result = shared(call("widen", DOUBLE, value))
        back = call("parse_exact", source, shared(to_text(result)))
        return result if rounding else build.when(build.equal(back, value), result)
    result = shared(call("narrow", target, value))
    if rounding or target.scale >= source.scale:
        return result
    return build.when(build.equal(call("narrow", source, result), value), result)


def literal_type(value: Expr) -> DataType:
    """A value's type, narrowed for a whole-number literal to the digits that it has."""
    if isinstance(value, Literal) and value.type.is_integer and isinstance(value.value, int):
        return types.decimal(len(str(abs(value.value))))
    return INTEGER if value.type.kind is Kind.NULL else value.type
