"""Exact conversions. DuckDB's casts round, guess and take `1_000`, so each one is checked."""

from headrace.engines.dialect import Rewrite
from headrace.engines.duckdb.dates import in_utc
from headrace.engines.duckdb.native import spelled, sql
from headrace.engines.duckdb.numbers import BIGINT_DIGITS
from headrace.engines.moment_rewrites import shown_digits, within_years
from headrace.engines.rewriting import padded
from headrace.expressions import build
from headrace.expressions.build import call, matches, shared, when
from headrace.expressions.conversion import BLANKS
from headrace.expressions.tree import Call, Expr
from headrace.model import types
from headrace.model.types import BIGINT, BOOLEAN, DOUBLE, VARCHAR, DataType, Kind
from headrace.model.values import INFINITY_PATTERN, NUMBER_PATTERN, UNDERFLOW_PATTERN, iso_pattern

SPELLINGS = {
    "narrow": "TRY_CAST({0} AS {type})",
    "is_finite": "isfinite({0})",
    "scientific": "printf('%.14e', {0})",
    "json_quote": "CAST(to_json({0}) AS VARCHAR)",
    "unhex": "unhex({0})",
    "longer_than": "CASE WHEN strlen({0}) > {1} THEN length({0}) > {1} ELSE FALSE END",
    "matches": "regexp_full_match({0}, {1})",
}

# DuckDB's JSON also has trailing commas, NaN and Infinity.
_NOT_JSON = r'^(?:[^"]|"(?:[^"\\]|\\.)*")*(?:,\s*[\]}]|(?i:nan|inf))'

# A cast gives NaN the processor's sign, and misses the shortest spelling of some large doubles.
_DOUBLE_TEXT = (
    "CASE WHEN abs({0}) < 1e21 OR isinf({0}) THEN CAST({0} AS VARCHAR) WHEN isnan({0}) THEN 'nan'"
    " ELSE replace(CAST(to_json({0}) AS VARCHAR), 'e', 'e+') END"
)

_QUICK_DIGITS = 18
_USUAL_LENGTHS = {Kind.DATE: 10, Kind.TIMESTAMP: 19}

MACROS = {
    # A number's text without an exponent, which DuckDB's casts to decimals get wrong.
    "headrace_without_exponent(text)": r"""
        list_transform(list_transform(
            [regexp_extract(text, '(-?)([0-9]*)\.?([0-9]*)[eE]([+-]?[0-9]+)',
                ['sign', 'whole', 'fraction', 'exponent'])],
            lambda part: struct_pack(sign := part.sign, digits := part.whole || part.fraction,
                point := CAST(length(part.whole) + TRY_CAST(part.exponent AS SMALLINT) AS INT))),
            lambda n: n.sign || CASE
                WHEN n.point <= 0 THEN '0.' || repeat('0', -n.point) || n.digits
                ELSE rpad(n.digits, n.point, '0') || '.' || substr(n.digits, n.point + 1) END)[1]
        """,
    # A string with no escape need not be parsed.
    "headrace_json_scalar(json)": """
        CASE WHEN json LIKE '"%"' AND NOT contains(json, chr(92)) THEN CAST(json AS VARCHAR)[2:-2]
        WHEN starts_with(json, '"') OR regexp_matches(json, '^[[:space:]]*"')
        THEN json_extract_string(json, '$')
        ELSE nullif(trim(CAST(json AS VARCHAR), ' ' || chr(9) || chr(10) || chr(13)), 'null') END
        """,
    "headrace_read_json(text)": (
        f"CASE WHEN NOT regexp_matches(text, '{_NOT_JSON}') THEN TRY_CAST(text AS JSON) END"
    ),
}


def _try_cast(value: Expr, data_type: DataType) -> Expr:
    return call("narrow", data_type, value)


def _plain_text(value: Expr) -> Expr:
    return sql("CAST({0} AS VARCHAR)", VARCHAR, value)


def _trimmed(text: Expr) -> Expr:
    return call("trim", VARCHAR, text, BLANKS)


def _without_exponent(text: Expr) -> Expr:
    return sql("headrace_without_exponent({0})", VARCHAR, text)


def _parse_exact(node: Call) -> Expr:
    """Three tests, each slower and rarer than the one before."""
    text, target = shared(node.arguments[0]), node.type
    cast = shared(_try_cast(text, target))
    decimals = f"[0-9]{{1,{target.scale}}}0*" if target.scale else "0+"
    fits_scale = padded(rf"[+-]?(?:[0-9]+\.?|[0-9]*\.{decimals})")
    expanded = call("first_match", VARCHAR, _without_exponent(text), f"^{fits_scale}$", 0)
    # Few texts fill a wide decimal's scale, and DuckDB is slow to write one.
    is_wide = target.kind is Kind.DECIMAL and target.digits > _QUICK_DIGITS and target.scale > 2
    return build.case(
        [
            *([] if is_wide else [(build.equal(_plain_text(cast), text), cast)]),
            (matches(text, fits_scale), cast),
            (matches(text, padded(NUMBER_PATTERN)), _try_cast(expanded, target)),
        ]
    )


def _round_double(node: Call) -> Expr:
    value, target = shared(node.arguments[0]), node.type
    text = call("to_text", VARCHAR, value)
    is_usual = sql("(abs({0}) BETWEEN 1e-4 AND 1e15)", BOOLEAN, value)
    # At no decimals, a double and its shortest spelling round alike.
    usual = text if target.scale else sql("CAST(round({0}) AS BIGINT)", BIGINT, value)
    plain = when(build.test("contains", text, "e"), _without_exponent(text), text)
    return when(is_usual, _try_cast(usual, target), _try_cast(plain, target))


def _parse_double(node: Call) -> Expr:
    text = shared(node.arguments[0])
    cast = shared(_try_cast(text, DOUBLE))
    # A number too large or too small for a double must not become infinity or zero.
    is_lost = build.any_of(
        [
            build.negate(build.test("is_finite", cast)),
            build.and_then(build.equal(cast, 0), matches(text, UNDERFLOW_PATTERN)),
        ]
    )
    is_number = matches(text, padded(NUMBER_PATTERN))
    is_infinity = matches(text, padded(INFINITY_PATTERN))
    return build.case([(is_number, when(build.negate(is_lost), cast)), (is_infinity, cast)])


def _parse_iso(node: Call) -> Expr:
    text, target = shared(node.arguments[0]), node.type
    is_valid = matches(text, padded(iso_pattern(target)))
    if target.kind is Kind.TIMESTAMPTZ:
        # DuckDB wants seconds, and no space, before an offset.
        tidy = sql(r"regexp_replace({0}, '([ T][0-9]+:[0-9]+) ?([Z+-])', '\1:00\2')", VARCHAR, text)
        tidy = sql(r"regexp_replace({0}, ' ([Z+-])', '\1')", VARCHAR, tidy)
        cast = build.coalesce(_try_cast(text, target), _try_cast(_trimmed(tidy), target))
        return within_years(when(is_valid, cast))
    cast = shared(_try_cast(text, target))
    # Trimming every text would cost more than reading it.
    result = when(is_valid, build.coalesce(cast, _try_cast(_trimmed(text), target)))
    if target.kind is Kind.TIME:
        return result
    # A text that DuckDB writes as it was read needs no pattern.
    is_written_alike = build.equal(_plain_text(cast), text)
    has_usual_length = sql("(strlen({0}) = {1})", BOOLEAN, text, _USUAL_LENGTHS[target.kind])
    result = when(build.and_then(has_usual_length, is_written_alike), cast, result)
    return within_years(result) if target.fraction > types.DEFAULT_FRACTION else result


def _to_text(node: Call) -> Expr:
    (value,) = node.arguments
    source = value.type
    if source.kind is Kind.BINARY:
        return sql("hex({0})", VARCHAR, value)
    if source.kind is Kind.TIMESTAMPTZ:
        return build.concat(call("to_text", VARCHAR, in_utc(value)), "+00:00")
    if source.kind is Kind.DECIMAL and not source.whole_digits:
        # DuckDB writes .50 where a type has no whole digits.
        return sql(r"replace({0}, '.', '0.')", VARCHAR, _plain_text(value))
    if source == DOUBLE:
        return sql(_DOUBLE_TEXT, VARCHAR, shared(value))
    if not source.has_clock:
        return _plain_text(value)
    text = _plain_text(value)
    zeros = f"repeat('0', {shown_digits(source)} - strlen(split_part({{0}}, '.', 2)))"
    has_fraction = sql("(nanosecond({0}) % 1000000000 <> 0)", BOOLEAN, value)
    return when(has_fraction, sql(f"({{0}} || {zeros})", VARCHAR, text), text)


def _widen(node: Call) -> Expr:
    (value,) = node.arguments
    if node.type == DOUBLE and value.type.kind is Kind.DECIMAL and value.type.digits > 15:
        # DuckDB divides two doubles here, which can miss the nearest one.
        return call("widen", DOUBLE, _plain_text(value))
    return node


def _narrow(node: Call) -> Expr:
    (value,) = node.arguments
    scale = value.type.scale
    if node.type.is_exact and node.type.scale < scale < BIGINT_DIGITS < value.type.digits:
        # Dropping decimals is far quicker in 64 bits, which hold most values.
        value = shared(value)
        ways = _try_cast(value, types.decimal(BIGINT_DIGITS, scale)), value
        return build.coalesce(*(sql(SPELLINGS["narrow"], node.type, way) for way in ways))
    return node


def _same(node: Call) -> Expr:
    (value,) = node.arguments
    return _try_cast(value, node.type) if node.type.kind is Kind.JSON else node


REWRITES: dict[str, Rewrite] = {
    "parse_exact": _parse_exact,
    "round_double": _round_double,
    "json_scalar": spelled("headrace_json_scalar({0})"),
    "read_json": spelled("headrace_read_json({0})"),
    "parse_double": _parse_double,
    "parse_iso": _parse_iso,
    "to_text": _to_text,
    "widen": _widen,
    "narrow": _narrow,
    "same": _same,
}
