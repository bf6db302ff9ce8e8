"""Python's spelling of the primitives that recurrences commonly use, on values as `held` has them.

What has neither this nor a shortcut is asked of the embedded engine, which is slow.
"""

import math
from calendar import monthrange
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cache, lru_cache
from threading import Lock
from typing import Any

from headrace.engines.duckdb.engine import DuckDbEngine
from headrace.engines.python.values import as_tree, held, is_moment
from headrace.expressions import moments
from headrace.expressions.conversion import to_text
from headrace.expressions.tree import Call, Literal
from headrace.model.errors import Mistake
from headrace.model.types import BOOLEAN, DOUBLE, INTEGER_BITS, MAX_DIGITS, DataType, Kind, decimal
from headrace.model.values import parse_value

EPOCH = date(1970, 1, 1).toordinal()
_FIRST_DAY, _LAST_DAY = date.min.toordinal() - EPOCH, date.max.toordinal() - EPOCH


def _quotient(dividend: int, divisor: int) -> int:
    """Rounded half away from zero."""
    size = (2 * abs(dividend) + abs(divisor)) // (2 * abs(divisor))
    return size if (dividend < 0) == (divisor < 0) else -size


def _decimal_text(digits: int, scale: int) -> str:
    text = str(abs(digits)).zfill(scale + 1)
    return f"{'-' * (digits < 0)}{text[:-scale]}.{text[-scale:]}"


def _date(days: int) -> date:
    return date.fromordinal(min(max(days, _FIRST_DAY), _LAST_DAY) + EPOCH)


def _add_months(days: int, months: int) -> int | None:
    day = _date(days)
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    if not date.min.year <= year <= date.max.year:
        return None
    last = monthrange(year, month + 1)[1]
    return date(year, month + 1, min(day.day, last)).toordinal() - EPOCH


def _padding(text: str, size: int, padding: str) -> str:
    return (padding * (size - len(text)))[: size - len(text)]


def _nth_position(text: str, part: str, number: int) -> int:
    pieces = text.split(part, number) if part else []
    return len(text) - len(pieces[-1]) - len(part) + 1 if 0 < number < len(pieces) else 0


def _nth_part(text: str, delimiter: str, number: int) -> str | None:
    pieces = text.split(delimiter) if delimiter else list(text)
    return pieces[number - (number > 0)] if 0 < abs(number) <= len(pieces) else None


def _parse_exact(text: str, scale: int) -> int | None:
    widest = decimal(MAX_DIGITS, scale)
    try:
        digits: int = held(Literal(widest, parse_value(text, widest)))
    except Mistake:
        return None
    return digits


def _round_double(number: float, scale: int) -> int | None:
    if not math.isfinite(number):
        return None
    numerator, denominator = Decimal(repr(number)).as_integer_ratio()
    return _quotient(numerator * 10**scale, denominator)


HELPERS: dict[str, object] = {
    "quotient": _quotient,
    "decimal_text": _decimal_text,
    "day": _date,
    "add_months": _add_months,
    "padding": _padding,
    "nth_position": _nth_position,
    "nth_part": _nth_part,
    "parse_exact": _parse_exact,
    "round_double": _round_double,
    "math": math,
}
"""The names that spellings may use."""

_COMPARISONS = {"equal": "{0} == {1}", "less": "{0} < {1}", "at_most": "{0} <= {1}"}
_ARITHMETIC = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "negate": "-{0}",
    "absolute": "abs({0})",
}
_ON_ANY_TYPE = _COMPARISONS | {
    "not": "not {0}",
    "same": "{0}",
    "ticks": "{0}",
    "from_ticks": "{0}",
    "length": "len({0})",
    "longer_than": "len({0}) > {1}",
    "trim": "{0}.strip({1})",
    "trim_left": "{0}.lstrip({1})",
    "trim_right": "{0}.rstrip({1})",
    "upper": "{0}.upper()",
    "lower": "{0}.lower()",
    "left": "{0}[:{1}]",
    "right": "{0}[-{1}:] if {1} else ''",
    "text_from": "{0}[{1} - 1:]",
    "substring": "{0}[{1} - 1:{1} - 1 + {2}]",
    "pad_left": "padding({0}, {1}, {2}) + {0}[:{1}]",
    "pad_right": "{0}[:{1}] + padding({0}, {1}, {2})",
    "replace": "{0}.replace({1}, {2}) if {1} else {0}",
    "reverse": "{0}[::-1]",
    "position": "{0}.find({1}) + 1",
    "nth_position": "nth_position({0}, {1}, {2})",
    "nth_part": "nth_part({0}, {1}, {2})",
    "contains": "{1} in {0}",
    "starts_with": "{0}.startswith({1})",
    "ends_with": "{0}.endswith({1})",
    "sign": "({0} > 0) - ({0} < 0)",
    "floor_divide": "{0} // {1}",
    "floor_mod": "{0} % {1}",
    "bit_and": "{0} & {1}",
    "bit_or": "{0} | {1}",
    "bit_xor": "{0} ^ {1}",
    "year_of": "day({0}).year",
    "month_of": "day({0}).month",
    "day_of": "day({0}).day",
    "add_months": "add_months({0}, {1})",
}
_ON_DOUBLES = _ARITHMETIC | {
    # SQL puts NaN above every number, and equal to itself.
    "equal": "{0} == {1} or {0} != {0} and {1} != {1}",
    "less": "{0} < {1} or {0} == {0} and {1} != {1}",
    "at_most": "{0} <= {1} or {1} != {1}",
    "multiply": "{0} * {1}",
    "to_text": "repr({0})",
    "scientific": "'%.14e' % {0}",
    "divide_doubles": "{0} / {1} if {1} else None",
    "is_finite": "math.isfinite({0})",
    "sign": _ON_ANY_TYPE["sign"],
    "square_root": "None if {0} < 0 else math.sqrt({0})",
    "floor": "{0} // 1 if math.isfinite({0}) else {0}",
    "ceiling": "-(-{0} // 1) if math.isfinite({0}) else {0}",
    "toward_zero": "math.modf({0})[1]",
    "half_away": "math.copysign(abs({0}) // 1 + (abs({0}) % 1 >= 0.5), {0})"
    " if math.isfinite({0}) else {0}",
}


def _rescaled(code: str, scale: int, wanted: int) -> str:
    if scale == wanted:
        return code
    factor = 10 ** abs(wanted - scale)
    return f"({code} * {factor})" if scale < wanted else f"quotient({code}, {factor})"


def spelling(node: Call, names: Sequence[str]) -> str | None:
    """Python for a primitive whose arguments, held in `names`, are not null, if there is any."""
    types, primitive = [argument.type for argument in node.arguments], node.primitive
    if any(each.kind is Kind.JSON for each in (*types, node.type)) or not types:
        return None
    if primitive == "concat":
        return f"''.join(({', '.join(names)}))"
    if primitive == "to_text" and types[0] == BOOLEAN:
        return f"'true' if {names[0]} else 'false'"
    if primitive in ("parse_exact", "round_double"):
        digits = f"{primitive}({names[0]}, {node.type.scale})"
        return f"None if (digits := {digits}) is None else {_fitted('digits', node.type)}"
    if all(each.is_exact for each in types) and (exact := _on_exact_numbers(node, names)):
        return exact
    if DOUBLE in types:
        names = [
            _as_double(name, each) if each.is_exact else name
            for name, each in zip(names, types, strict=True)
        ]
        found = _ON_DOUBLES.get(primitive)
    elif is_moment(types[0]) and primitive in ("widen", "cut_time", "to_text"):
        found = _on_moment(primitive, types[0], node.type)
    else:
        found = _ON_ANY_TYPE.get(primitive)
    return found and found.format(*names)


def _as_double(name: str, data_type: DataType) -> str:
    return f"({name} / {10**data_type.scale})"


def _on_exact_numbers(node: Call, names: Sequence[str]) -> str | None:
    primitive, target = node.primitive.removesuffix("_or_null"), node.type
    scales = [argument.type.scale for argument in node.arguments]
    scale = max(scales)
    aligned = [_rescaled(name, own, scale) for name, own in zip(names, scales, strict=True)]
    if primitive in _COMPARISONS:
        return _COMPARISONS[primitive].format(*aligned)
    if primitive == "to_text":
        return f"decimal_text({names[0]}, {scale})" if scale else f"str({names[0]})"
    if primitive == "widen" and target == DOUBLE:
        return _as_double(names[0], node.arguments[0].type)
    if not target.is_exact:
        return None
    if primitive in _ARITHMETIC:
        code = f"({_ARITHMETIC[primitive].format(*aligned)})"
    elif primitive in ("widen", "narrow", "same"):
        code = names[0]
    elif primitive == "multiply":
        code, scale = f"({names[0]} * {names[1]})", sum(scales)
    elif primitive == "divide":
        code = f"quotient({_rescaled(aligned[0], 0, target.scale)}, {aligned[1]})"
        scale = target.scale
    elif primitive == "remainder":
        code = "({0} % abs({1}) if {0} >= 0 else -(-{0} % abs({1})))".format(*aligned)
    else:
        return None
    code = _rescaled(code, scale, target.scale)
    if primitive == "narrow" or primitive != node.primitive:
        code = _fitted(code, target)
    return f"({code}) if {names[1]} else None" if primitive in ("divide", "remainder") else code


def _fitted(code: str, target: DataType) -> str:
    high = 1 << (INTEGER_BITS[target.kind] - 1) if target.is_integer else 10**target.digits
    low = -high if target.is_integer else 1 - high
    return f"fit if {low} <= (fit := {code}) < {high} else None"


def _on_moment(primitive: str, source: DataType, target: DataType) -> str | None:
    if primitive == "to_text":
        return "day({0}).isoformat()" if source.kind is Kind.DATE else None
    have, wanted = moments.tick_of(source), moments.tick_of(target)
    if not (source.is_dated and target.is_dated):
        return None
    if target.kind is Kind.DATE:
        return f"{{0}} // {wanted // have}"
    keeps_all = target.fraction >= source.fraction and (wanted > 1 or have == 1)
    return f"{{0}} * {have // wanted}" if keeps_all else None


_ONE_AT_A_TIME = Lock()
_ANSWERS_KEPT = 65_536


@cache
def _engine() -> DuckDbEngine:
    return DuckDbEngine()


def asking_engine(node: Call) -> Callable[..., Any]:
    """A function that has the embedded engine work out one primitive."""

    def ask(*values: Any) -> Any:
        pairs = zip(node.arguments, values, strict=True)
        given = (a if isinstance(a, Literal) else as_tree(value, a.type) for a, value in pairs)
        filled = replace(node, arguments=tuple(given))
        asked = moments.ticks(filled) if is_moment(node.type) else filled
        with _ONE_AT_A_TIME:
            engine = _engine()
            sql = engine.dialect.render(engine.dialect.simplifier()(to_text(asked)), {})
            ((text,),) = engine.rows(f"SELECT {sql}")
        if text is None or asked.type.is_text:
            return text
        if asked.type == DOUBLE:
            return float(text)
        return held(Literal(asked.type, parse_value(text, asked.type)))

    if all(argument.type != DOUBLE for argument in node.arguments):
        return lru_cache(_ANSWERS_KEPT)(ask)
    # As keys, 0.0 and -0.0 are one. Their spellings tell them apart.
    by_spelling = lru_cache(_ANSWERS_KEPT)(lambda _, values: ask(*values))
    return lambda *values: by_spelling(repr(values), values)
