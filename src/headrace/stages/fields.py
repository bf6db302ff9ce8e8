"""Converts a file's fields to their declared types, and says which setting a misfit needs."""

import re
from collections.abc import Collection, Mapping

from headrace.connectors.converting import Conversion
from headrace.connectors.formats.options import ParseOptions
from headrace.expressions import build
from headrace.expressions.build import call, matches
from headrace.expressions.conversion import BLANKS, conform, parse, shown
from headrace.expressions.tree import Column, Expr
from headrace.model.errors import Mistake
from headrace.model.types import VARCHAR, DataType, Kind
from headrace.model.values import INFINITY_PATTERN

_SPACES = "[ \u00a0\u202f]"
_LOOK_ALIKES = {" ": _SPACES[1:-1], "'": "'\u2019"}
_CLOCK = " [0-9]{1,2}:[0-9]{2}.*"
_DATE_SPELLINGS = {
    **{f"([0-9]{{1,2}}[{m}]){{2}}[0-9]{{4}}": f"DD{m}MM{m}YYYY or MM{m}DD{m}YYYY" for m in "-/."},
    **{f"[0-9]{{4}}[{m}][0-9]{{1,2}}[{m}][0-9]{{1,2}}": f"YYYY{m}MM{m}DD" for m in "/."},
    **{f"[0-9]{{1,2}}[{m}][A-Za-z]{{3}}[{m}][0-9]{{4}}": f"DD{m}MON{m}YYYY" for m in "- "},
    "[0-9]{1,2}-[A-Za-z]{3}-[0-9]{2}": "DD-MON-YY",
    "([0-9]{1,2}/){2}[0-9]{2}": "DD/MM/YY or MM/DD/YY",
    "[A-Za-z]{3} [0-9]{1,2}, [0-9]{4}": "'MON DD, YYYY'",
    "[0-9]{8}": "YYYYMMDD",
}  # fmt: skip
_SPACED = rf"[0-9]{{1,3}}({_SPACES}[0-9]{{3}})+"
_POINTED = r"[1-9][0-9]{0,2}(\.[0-9]{3})+"
_NUMBER_SPELLINGS = {
    r"[1-9][0-9]{0,2},[0-9]{3}": "set `decimal_mark: ','` or `thousands_mark: ','`",
    r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?": "set `thousands_mark: ','`",
    rf"{_POINTED}(\.[0-9]{{3}}|,[0-9]+)": "set `thousands_mark: '.'` and `decimal_mark: ','`",
    _POINTED: "if the point is between thousands, set `thousands_mark: '.'`",
    rf"{_SPACED},[0-9]+": "set `thousands_mark: ' '` and `decimal_mark: ','`",
    rf"{_SPACED}(\.[0-9]+)?": "set `thousands_mark: ' '`",
    "[0-9]{1,3}(['\u2019][0-9]{3})+([.][0-9]+)?": 'set `thousands_mark: "\'"`',
    r"[0-9]*,[0-9]+": "set `decimal_mark: ','`",
}
_DIGITS = "[0-9][0-9.,' \u00a0\u202f]*"
_UNIT = "([A-Z]{0,2}[$€£¥₹%]|[A-Z]{3})"
_MINUS = "\N{MINUS SIGN}"
_SIGN_SPELLINGS = {
    rf"\({_DIGITS}\)": "set `negatives: brackets`",
    f"{_DIGITS}-": "set `negatives: trailing`",
    f"{_MINUS}{_DIGITS}": "set `negatives: typographic`",
    rf"[-(]?({_UNIT}{_SPACES}?-?{_DIGITS}|{_DIGITS}{_UNIT})\)?": "set `unit` to its sign",
}
_NEGATIVES = {"brackets": ("(", ")"), "trailing": ("", "-"), "typographic": (_MINUS, "")}
"""What stands before and after the digits."""
_POINT_IN_DOUBT = r" *[+-]?[1-9][0-9]{0,2}\.[0-9]{3} *"
POINT_ADVICE = (
    "in a file with semicolons its point may stand between thousands; if so, set"
    " `thousands_mark: '.'` and `decimal_mark: ','`, and otherwise `decimal_mark: '.'`"
)
_ISO_CLOCK = "[0-9]{2}(:[0-9]{2}){2}[.0-9]*"
_WHOLE_ISO = f"[0-9]{{4}}(-[0-9]{{2}}){{2}}([ T]{_ISO_CLOCK})?|{_ISO_CLOCK}"
_NULL_WORDS = r"(?i:n/?a|#n/a|null|none|nan|nil|\\N|-+)"


def may_arrive_typed(declared: DataType, options: ParseOptions) -> bool:
    """Whether a format can tell by itself that a field converts exactly."""
    is_iso_date = declared.kind is Kind.DATE and options.moment_format(declared) is None
    is_plain = options.decimal_mark == "."
    return is_iso_date or declared.is_integer or (declared.kind is Kind.DECIMAL and is_plain)


def typed_field(
    field: Expr,
    declared: DataType,
    options: ParseOptions,
    ready: Expr | None,
    *,
    also_iso: bool = False,
    doubts_points: bool = False,
    is_always_ready: bool = False,
) -> Expr:
    """A field that is blank, in quotes or not, is null in any type but text.

    `ready` has the value instead, in the rows where the format has converted it. With
    `doubts_points`, `1.200` is bad where its third decimal would be dropped.
    """
    if not field.type.is_text or declared.is_text:
        return conform(field, declared)
    if ready and is_always_ready:
        value = ready
    else:
        value = parsed_field(field, declared, options, also_iso=also_iso)
        # Where no row has text, this takes the ready column whole, which `coalesce` would copy.
        value = build.shared(build.when(build.is_null(field), ready, value) if ready else value)
    pattern = options.moment_format(declared)
    is_filled = build.negate(build.equal(call("trim", VARCHAR, field, BLANKS), ""))
    misfit = build.and_then(
        build.all_of([build.is_present(field), build.is_null(value)]), is_filled
    )
    wanted = f"{declared} as {pattern}" if pattern else str(declared)
    reason = shown(field), f" is not a valid {wanted}", _advice(field, declared, options)
    value = build.guard(value, misfit, *reason)
    if doubts_points and declared.is_exact and declared.scale < 3 and options.decimal_mark == ".":
        is_unclear = build.is_true(matches(field, _POINT_IN_DOUBT))
        value = build.guard(value, is_unclear, shown(field), f" is unclear: {POINT_ADVICE}")
    return conform(value, declared)


def conversions(
    types: Mapping[int, tuple[DataType, ParseOptions]], *, also_iso: bool
) -> dict[int, Conversion]:
    """One for each field, the same for those that have the same type and options."""
    made: dict[tuple[DataType, int], Conversion] = {}
    for declared, options in types.values():
        if (declared, id(options)) not in made:
            text = Column(VARCHAR, "text")
            value = parsed_field(text, declared, options, also_iso=also_iso)
            made[declared, id(options)] = Conversion(text, value)
    return {index: made[declared, id(options)] for index, (declared, options) in types.items()}


def parsed_field(
    text: Expr, declared: DataType, options: ParseOptions, *, also_iso: bool = False
) -> Expr:
    """The value that a field spells exactly, or null.

    `also_iso` is for a spreadsheet, whose date cells arrive as ISO among its dates in text.
    """
    if pattern := options.moment_format(declared):
        from headrace.expressions.date_formats import parse_moment

        value = parse_moment(text, pattern, declared)
        if not also_iso:
            return value
        if pattern.upper().startswith("YYYY-DD"):
            raise Mistake(f"Text in {pattern} cannot be told from a date cell.")
        return build.when(matches(text, _WHOLE_ISO), parse(text, declared.nullable), value)
    value = parse(plain_number(text, options) if declared.is_number else text, declared.nullable)
    if declared.kind is Kind.DOUBLE:
        # A double that is not a number is written so, and must be read back.
        is_nan = build.test("in", text, "nan", "-nan")
        return build.coalesce(value, build.when(is_nan, call("narrow", value.type, text)))
    return value


def plain_number(text: Expr, options: ParseOptions) -> Expr:
    """The number with a point and no grouping; null where its marks are not those declared."""
    mark, grouping = options.decimal_mark, options.thousands_mark
    text = _plainly_signed(_without_unit(text, options.unit), options.negatives)
    if mark == "." and grouping is None:
        return text
    marks = _LOOK_ALIKES.get(grouping or "", grouping or "")
    grouped = rf"|[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+" if grouping else ""
    shape = rf"[ \t]*[+-]?(?:[0-9]*{grouped})(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?[ \t]*"
    shape += f"|{INFINITY_PATTERN}"
    plain = text
    for each in marks:
        plain = call("replace", VARCHAR, plain, each, "")
    return build.shared(
        build.when(matches(text, shape), call("replace", VARCHAR, plain, mark, "."))
    )


def _without_unit(text: Expr, sign: str) -> Expr:
    if not sign:
        return text
    # Within the digits it is no sign, and there the number stays invalid.
    is_beside = matches(text, f"[^0-9]*{_DIGITS}[^0-9]*")
    bare = text
    for space in _SPACES[1:-1]:
        for spaced in (sign + space, space + sign):
            bare = call("replace", VARCHAR, bare, spaced, sign)
    return build.shared(build.when(is_beside, call("replace", VARCHAR, bare, sign, ""), text))


def _plainly_signed(text: Expr, negatives: str) -> Expr:
    if negatives not in _NEGATIVES:
        return text
    before, after = _NEGATIVES[negatives]
    is_negative = matches(text, f" *{re.escape(before)}[.,]?{_DIGITS}{re.escape(after)} *")
    digits = call("trim", VARCHAR, text, f" {before}{after}")
    return build.shared(build.when(is_negative, build.concat("-", digits), text))


def _advice(text: Expr, declared: DataType, options: ParseOptions) -> Expr:
    advice = {_NULL_WORDS: "if it means null, set `null_text`"}
    is_iso = options.moment_format(declared) is None
    if declared.is_number:
        advice |= _number_advice(options)
    elif declared.kind is Kind.TIME and is_iso:
        advice[".*[AaPp][Mm] *|[0-9.]+"] = (
            "times are HH24:MI:SS unless `time_format` says otherwise"
        )
    elif declared.is_dated and is_iso:
        is_date = declared.kind is Kind.DATE
        setting = "date_format" if is_date else "timestamp_format"
        advice |= _moment_advice(is_date=is_date)
        if declared.kind is Kind.TIMESTAMP:
            advice[".*:[0-9.]+ ?(Z|[+-][0-9:]+)"] = "it has a time zone, so declare timestamptz"
        if is_date:
            advice["[-0-9]{10}[ T].*"] = "it has a time of day, so declare timestamp"
        advice["[0-9]{5}([.,][0-9]+)?"] = (
            "it looks like a spreadsheet's day number, so format those cells as dates"
        )
        advice["[^-]*|.{0,3}-.*"] = f"dates are YYYY-MM-DD unless `{setting}` says otherwise"
    return build.case([(matches(text, shape), f"; {fix}") for shape, fix in advice.items()], "")


def _number_advice(options: ParseOptions) -> dict[str, str]:
    advice = {
        f" *[+-]?{shape} *": fix
        for shape, fix in _NUMBER_SPELLINGS.items()
        if options.thousands_mark is None and (options.decimal_mark == "." or "thousands" in fix)
    }
    for shape, fix in _SIGN_SPELLINGS.items():
        if options.negatives not in fix and not (options.unit and "unit" in fix):
            advice[f" *{shape} *"] = fix
    return advice


def _moment_advice(*, is_date: bool) -> dict[str, str]:
    setting, clock = ("date_format", "") if is_date else ("timestamp_format", f"({_CLOCK})?")
    ending = "" if is_date else ", then any time, as in HH24:MI:SS or HH12:MI AM"
    return {
        shape + clock: f"set `{setting}` to {spelled}{ending}"
        for shape, spelled in _DATE_SPELLINGS.items()
    }


def spelling_advice(texts: Collection[str], options: ParseOptions) -> str | None:
    """How to read texts as numbers or dates, if all are such in a spelling that is not set."""
    plain = [each for each in texts if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", each)]
    others = set(texts).difference(plain)
    kinds = [_number_advice(options)]
    if not plain:
        kinds += [_moment_advice(is_date=True), _moment_advice(is_date=False)]
    for advice in kinds:
        fixes = {
            next((fix for shape, fix in advice.items() if re.fullmatch(shape, text)), "")
            for text in others
        }
        if fixes and all(fixes):
            return max(sorted(fixes), key=lambda fix: (" or `" not in fix, len(fix)))
    return None


def has_doubtful_points(texts: Collection[str]) -> bool:
    """Whether numbers would all be whole if their points stood between thousands."""
    pointed = [each for each in texts if "." in each]
    return bool(pointed) and all(re.fullmatch(_POINT_IN_DOUBT, each) for each in pointed)
