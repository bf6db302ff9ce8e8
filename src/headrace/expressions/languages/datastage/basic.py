"""The functions of DataStage BASIC that sequences and server jobs use to format values.

BASIC holds a date as days since 31 December 1967, and a time as seconds since midnight.
"""

import re
from datetime import date
from decimal import Decimal

from headrace.expressions import build, moments
from headrace.expressions.build import call, required, shared, when
from headrace.expressions.catalogue import Clock, ConstantText, unsupported
from headrace.expressions.coercion import number_literal
from headrace.expressions.conversion import shown, to_text
from headrace.expressions.counting import minus, small
from headrace.expressions.date_arithmetic import shift
from headrace.expressions.functions import arithmetic, dates
from headrace.expressions.functions import text as sql
from headrace.expressions.functions.numbers import Way
from headrace.expressions.languages.datastage import rules
from headrace.expressions.languages.datastage.catalogue import function
from headrace.expressions.languages.datastage.conversions import with_decimals
from headrace.expressions.languages.datastage.formats import read_moment, write_moment
from headrace.expressions.languages.datastage.rules import Text, as_text
from headrace.expressions.number_formats import format_number
from headrace.expressions.tree import Expr, Literal
from headrace.model import types
from headrace.model.errors import Mistake
from headrace.model.types import BIGINT, DATE, TIME, VARCHAR

_DAY_ZERO = date(1967, 12, 31)
_FIRST_SHORT_YEAR = 1930
_DATE_PART = "MA|MB|WA|WB|[YMDWQJ]"
_SIZE = "[AZ ]*(?:[0-9]{1,9} *)?"
_DATE_CODE = re.compile(
    rf"D([0-4])?([^\w\[])?((?:{_DATE_PART})*)(?:\[({_SIZE}(?:,{_SIZE})*)\])?(E?)"
)
_TIME_CODE = re.compile(r"MT(H?)(S?)(\W?)")
_NUMBER_CODE = re.compile(r"M[DR]([0-9]?)([0-9]?)(,?)(\$?)")
_REMOVED = {"MCN": "[^0-9]+", "MC/N": "[0-9]+", "MCA": "[^A-Za-z]+", "MC/A": "[A-Za-z]+"}
_DATE_TAGS = {
    "Y": "%yyyy",
    "M": "%mm",
    "D": "%dd",
    "J": "%ddd",
    "W": "%E",
    "MA": "%(mmmm,u)",
    "MB": "%(mmm,u)",
    "WA": "%(eeee,u)",
    "WB": "%(eee,u)",
}
_WHOLE_TAGS = {
    **{(part, size): _DATE_TAGS[part] for part in "MD" for size in ("", "2")},
    ("Y", ""): "%yyyy",
    ("Y", "4"): "%yyyy",
    ("Y", "2"): "%yy",
}
"""Parts and sizes that need no cutting, so that one format can write them all at once."""
_LAYOUT = re.compile(
    r"""([0-9]{0,4})(?:['"](.)['"]|([^0-9LR]))?([LR])([0-9]?)(\$?)(,?)(\$?)(?:\(?([#%*])([0-9]{1,4})\)?)?"""
)


@function("Date", "@DATE", examples={'Oconv(Date(), "D-YMD[4,2,2]") = DSJobStartDate': "1"})
def today(*, clock: Clock) -> Expr:
    """The date of the run's start, as days since 31 December 1967."""
    return build.literal((clock.started.date() - _DAY_ZERO).days)


@function("Time", "@TIME", examples={'Oconv(Time(), "MTS") = DSJobStartTime': "1"})
def now(*, clock: Clock) -> Expr:
    """The time of the run's start, as seconds since midnight."""
    started = clock.started
    return build.literal((started.hour * 60 + started.minute) * 60 + started.second)


def _date_parts(code: re.Match[str]) -> list[str]:
    _, separator, parts, _, european = code.groups("")
    usual = ["D", "MB", "Y"] if not separator else ["D", "M", "Y"] if european else ["M", "D", "Y"]
    return re.findall(_DATE_PART, parts) or usual


def _write_date_part(day: Expr, part: str, modifier: str) -> Expr:
    if part == "Q":
        return to_text(dates.date_part("quarter", day))
    text = write_moment(day, _DATE_TAGS["MA" if part == "M" and "A" in modifier else part])
    size = modifier.lstrip("AZ")
    if size:
        is_name = len(part) > 1 or "A" in modifier
        text = call("left" if is_name else "right", VARCHAR, text, min(int(size), 9))
    return (
        call("trim_left", VARCHAR, text, "0")
        if "Z" in modifier or (part == "J" and not size)
        else text
    )


def _write_date(days: Expr, code: re.Match[str]) -> Expr:
    day, parts = shared(shift("day", days, Literal(DATE, _DAY_ZERO))), _date_parts(code)
    modifiers = (code[4] or "").replace(" ", "").split(",") + [""] * len(parts)
    shown_parts = [
        (part, modifier + (code[1] or "") * (part == "Y" and not modifier.lstrip("AZ")))
        for part, modifier in zip(parts, modifiers, strict=False)
        if part != "Y" or code[1] != "0"
    ]
    separator, tags = code[2] or " ", [_WHOLE_TAGS.get(each, "") for each in shown_parts]
    if tags and all(tags):
        return write_moment(day, separator.replace("%", "%%").join(tags))
    written = [_write_date_part(day, part, modifier) for part, modifier in shown_parts]
    return sql.concat_ws(build.literal(separator), *written or [build.literal("")])


def _read_date(text: Expr, code: re.Match[str]) -> Expr:
    """Any separator will do, as will a month's name and a year of two digits."""
    order = (
        [part[0] for part in _date_parts(code)] if code[2] or code[3] or code[5] else list("MDY")
    )
    if sorted(order) != ["D", "M", "Y"]:
        raise unsupported("Iconv", f"the code {code[0]}, which lacks a day, month or year")
    tags = [{"Y": "%yyyy", "M": "%m", "D": "%d"}[part] for part in order]
    usual = shared(read_moment(text, (code[2] or " ").replace("%", "%%").join(tags), DATE))
    other = sql.trim(shared(when(build.is_null(usual), text)))
    tidy = shared(call("replace_matches", VARCHAR, other, "[^0-9A-Za-z]+", " "))
    formats = []
    for year in ("%yyyy", f"%{_FIRST_SHORT_YEAR}yy"):
        formats += [
            " ".join({"Y": year, "M": "%m", "D": "%d"}[part] for part in order),
            "".join({"Y": year, "M": "%mm", "D": "%dd"}[part] for part in order),
            f"%d %mmm {year}",
        ]
    day = build.coalesce(usual, *(read_moment(tidy, f, DATE) for f in (*formats, "%yyyy %m %d")))
    days = small(minus(moments.ticks(day), moments.ticks(Literal(DATE, _DAY_ZERO))))
    return required(days, [text], shown(text), f" is not a date by the code {code[0]}")


def _write_time(seconds: Expr, code: re.Match[str]) -> Expr:
    tags = ["%HH" if code[1] else "%hh", "%nn", *["%ss"] * bool(code[2])]
    format = (code[3] or ":").replace("%", "%%").join(tags) + "%(aa,w)" * bool(code[1])
    return write_moment(shared(moments.from_units(seconds, moments.SECOND, TIME)), format)


def _read_time(text: Expr) -> Expr:
    tidy = shared(call("translate", VARCHAR, text, ". ", ":"))
    formats = ("%h:%n:%s", "%h:%n", "%H:%n:%s%aa", "%H:%n%aa", "%hh%nn%ss", "%h")
    time = build.coalesce(*(read_moment(tidy, format, TIME) for format in formats))
    return required(
        small(moments.units(time, moments.SECOND)), [text], shown(text), " is not a time"
    )


def _write_number(number: Expr, decimals: int, *, commas: bool, currency: str) -> Expr:
    rounded = shared(with_decimals(number, decimals))
    text = to_text(rounded)
    if commas:
        whole = f"{10 ** max(rounded.type.whole_digits, 1) - 10:,}"  # as in 9,990
        text = format_number(rounded, f"FM{whole}{'.' * bool(decimals)}{'0' * decimals}")
    return build.concat(currency, text)


def _masked_characters(value: Expr, code: str) -> Expr | None:
    if code in _REMOVED:
        return call("replace_matches", VARCHAR, as_text(value), _REMOVED[code], "")
    if code == "MCP":
        return call("replace_matches", VARCHAR, as_text(value), r"[\x00-\x1f\x7f-\x9f]", ".")
    if code == "MCT":
        return sql.initcap(as_text(value), " \t")
    change = {"MCU": sql.upper, "MCL": sql.lower}
    return change[code](as_text(value)) if code in change else None


def _unknown_code(name: str, code: str) -> Mistake:
    return unsupported(name, f"the code {code!r}, only D, MT, MD, MCU, MCL, MCT, MCN, MCA and MCP")


@function(
    "Oconv",
    examples={
        'Oconv(20494, "D-YMD[4,2,2]")': "2024-02-09",
        'Oconv(20494, "D2")': "09 FEB 24",
        'Oconv(47100, "MTS")': "13:05:00",
        'Oconv(123456, "MD2,")': "1,234.56",
    },
)
def oconv(value: Expr, code: ConstantText) -> Expr:
    """Writes a value by a conversion code.

    `D` is a date: `D[year digits][separator][parts][[sizes]][E]`, with the parts `Y`, `M`, `MA`,
    `MB`, `D`, `W`, `WA`, `WB`, `Q` and `J`. `MT[H][S][separator]` is a time, and `MDn[m][,][$]` a
    number with n decimals, once divided by 10 to the m or n. `MCU`, `MCL` and `MCT` change letter
    case; `MCN` and `MCA` keep digits or letters, and `MC/N` and `MC/A` the rest.
    """
    code = code.upper()
    if found := _DATE_CODE.fullmatch(code):
        return _write_date(rules.as_bigint(value), found)
    if found := _TIME_CODE.fullmatch(code):
        return _write_time(rules.as_bigint(value), found)
    if found := _NUMBER_CODE.fullmatch(code):
        unit = number_literal(f"{Decimal(1).scaleb(-int(found[2] or found[1] or 0)):f}")
        number = shared(arithmetic.multiply(rules.as_number(value), unit))
        return _write_number(number, int(found[1] or 0), commas=bool(found[3]), currency=found[4])
    if masked := _masked_characters(value, code):
        return masked
    raise _unknown_code("Oconv", code)


@function(
    "Iconv",
    examples={
        'Iconv("9.2.2024", "D/DMY")': "20494",
        'Iconv("1:05 pm", "MT")': "47100",
        'Iconv("$1,234.56", "MD2")': "123456",
    },
)
def iconv(string: Text, code: ConstantText) -> Expr:
    """Reads a value by a code of `Oconv`. A year of two digits lies between 1930 and 2029."""
    code = code.upper()
    if found := _DATE_CODE.fullmatch(code):
        return _read_date(string, found)
    if _TIME_CODE.fullmatch(code):
        return _read_time(string)
    if found := _NUMBER_CODE.fullmatch(code):
        scale = int(found[2] or found[1] or 0)
        bare = call("translate", VARCHAR, string, "$,", "")
        number = shared(rules.to_exact(bare, types.decimal(18, scale), Way.half_away))
        return rules.to_exact(arithmetic.multiply(number, build.literal(10**scale)), BIGINT)
    if masked := _masked_characters(string, code):
        return masked
    raise _unknown_code("Iconv", code)


@function("Conversion", examples={'Conversion("oslo", "MCT", "E")': "Oslo"})
def conversion(value: Expr, code: ConstantText, mode: ConstantText) -> Expr:
    """`Iconv` if the mode is `I`, and `Oconv` if it is `E`."""
    if mode.upper() not in ("I", "E"):
        raise Mistake(f"The mode is I or E, not {mode!r}.")
    return iconv(as_text(value), code) if mode.upper() == "I" else oconv(value, code)


@function(
    "Fmt",
    examples={
        "Fmt(42, \"5'0'R\")": "00042",
        'Fmt(1234.5, "R2,")': "1,234.50",
        'Fmt("abc", "L#2")': "ab",
    },
)
def fmt(value: Expr, format: ConstantText) -> Expr:
    """Lays a value out as `[width]['fill']L|R[decimals][$][,][mask]`.

    A mask such as `#8`, `%8` or `*8` pads with spaces, zeros or stars, and cuts, to that size.
    """
    found = _LAYOUT.fullmatch(format)
    if not found:
        raise unsupported(
            "Fmt", f"the format {format!r}, only [width]['fill']L|R[decimals][$][,][mask]"
        )
    width, quoted, bare, side, decimals, before, commas, after, mask, size = found.groups("")
    text = as_text(value)
    if decimals or commas:
        number = rules.as_number(value)
        text = shared(
            _write_number(number, int(decimals or 0), commas=bool(commas), currency=before or after)
        )
    pad, cut = ("pad_left", "right") if side == "R" else ("pad_right", "left")
    if mask:
        fill = {"#": " ", "%": "0"}.get(mask, mask)
        text = shared(call(pad, VARCHAR, call(cut, VARCHAR, text, int(size)), int(size), fill))
    padded = call(pad, VARCHAR, text, int(width or 0), quoted or bare or " ")
    return when(build.test("longer_than", text, int(width or 0)), text, padded)
