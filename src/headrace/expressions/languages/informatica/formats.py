"""Reads and writes dates by Informatica's format strings, such as `DD-MON-RR HH24:MI:SS.US`."""

import re
from contextlib import suppress
from datetime import date
from itertools import groupby

from headrace.expressions import build, moments
from headrace.expressions.build import Operand, call, shared, when
from headrace.expressions.conversion import to_text
from headrace.expressions.counting import floor_divide, floor_mod, minus, plus, small, times, within
from headrace.expressions.date_arithmetic import days_since_monday, moved
from headrace.expressions.date_formats import parse_moment
from headrace.expressions.moments import DAY, SECOND, calendar
from headrace.expressions.regular_expressions import escaped
from headrace.expressions.tree import Expr
from headrace.model import types
from headrace.model.errors import Mistake
from headrace.model.types import DATE, INTEGER, MAX_FRACTION, TIMESTAMP, VARCHAR, Kind

DEFAULT_FORMAT = "MM/DD/YYYY HH24:MI:SS.US"
FRACTION_DIGITS = {"MS": 3, "US": 6, "NS": 9}

_DIRECTIVES = {
    "YYYY": "%Y",
    "YY": "%y",
    "RR": "%y",
    "MONTH": "%B",
    "MON": "%b",
    "MM": "%m",
    "DD": "%d",
    "DY": "%a",
    "HH24": "%H",
    "HH12": "%I",
    "MI": "%M",
    "SS": "%S",
    "AM": "%p",
}
_MICROSECONDS = "(?:[0-9]{1,5}|[0-9]{6}0{0,3})"
_READ = {
    # Each element's field, and its most digits or else its pattern.
    **{name: ("year", f"[0-9]{{{len(name)}}}") for name in ("YYYY", "YYY", "YY", "Y", "RR")},
    "MONTH": ("month", "[A-Za-z]{3,9}"),
    "MON": ("month", "[A-Za-z]{3}"),
    "MM": ("month", 2),
    "DDD": ("day", 3),
    "DD": ("day", 2),
    "J": ("day", 7),
    "DAY": ("weekday", "[A-Za-z]{6,9}"),
    "DY": ("weekday", "[A-Za-z]{3}"),
    "HH24": ("hour", 2),
    "HH12": ("hour", 2),
    "AM": ("half of the day", r"[AaPp]\.?[Mm]\.?"),
    "MI": ("minute", 2),
    "SSSSS": ("second", 5),
    "SS": ("second", 2),
    "MS": ("fraction", _MICROSECONDS),
    "US": ("fraction", _MICROSECONDS),
    "NS": ("fraction", "[0-9]{1,9}"),
}
_SYNONYMS = {"RRRR": "YYYY", "HH": "HH12", "PM": "AM", "A.M.": "AM", "P.M.": "AM"}
_ELEMENTS = sorted([*_READ, *_SYNONYMS, "D", "Q", "W", "WW"], key=len, reverse=True)
_TOKEN = re.compile(
    rf'({"|".join(map(re.escape, _ELEMENTS))})|"([^"]*)"|([TZ]|[^A-Z"])|.', re.I | re.S | re.A
)
_IN_THE_DEFAULT_LANGUAGE = {"RR": "YY", "MONTH": "MMMM", "MS": "FF3", "US": "FF6", "NS": "FF9"}
_SEPARATOR = "[^0-9A-Za-z]"

Piece = tuple[str, str]
"""An element's name, or else the text between two."""


def _mistake(format: str, complaint: str) -> Mistake:
    return Mistake(f"The format {format!r} {complaint}", "bad-format")


def _pieces(format: str) -> list[Piece]:
    pieces: list[Piece] = []
    for token in _TOKEN.finditer(format):
        if not token.lastindex:
            known = f'Use {", ".join(sorted(_ELEMENTS))}, and put other letters in "double quotes".'
            raise _mistake(format, f"cannot have {format[token.start() :][:12]}. {known}")
        if token[1]:
            pieces.append((_SYNONYMS.get(token[1].upper(), token[1].upper()), ""))
        else:
            before = pieces.pop()[1] if pieces and not pieces[-1][0] else ""
            pieces.append(("", before + token[token.lastindex]))
    return pieces


def _written_alone(moment: Expr, name: str) -> Expr:
    if name == "DAY":
        monday = shared(days_since_monday(moment))
        return build.case((build.equal(monday, n), day) for n, day in enumerate(moments.WEEKDAYS))
    digits = FRACTION_DIGITS.get(name, 0)
    number, width = {
        "YYY": (calendar("year", moment), 3),
        "Y": (calendar("year", moment), 1),
        "Q": (floor_divide(plus(calendar("month", moment), 2), 3), 1),
        "WW": (floor_divide(plus(calendar("day_of_year", moment), 6), 7), 2),
        "W": (floor_divide(plus(calendar("day", moment), 6), 7), 1),
        "DDD": (calendar("day_of_year", moment), 3),
        "D": (plus(floor_mod(plus(days_since_monday(moment), 1), 7), 1), 1),
        "J": (plus(moments.units(moment, DAY), moments.JULIAN_DAY_OF_1970), 7),
        "SSSSS": (moments.since_start_of(DAY, moment, SECOND), 5),
    }.get(name) or (moments.since_start_of(SECOND, moment, SECOND // 10**digits), digits)
    return call("right", VARCHAR, to_text(plus(number, 10**width)), width)


def write_date(moment: Expr, format: str) -> Expr:
    moment, parts = shared(moment), []
    plain = shared(moments.cut(moment, TIMESTAMP))
    for is_plain, run in groupby(_pieces(format), lambda p: p[0] in ("", *_DIRECTIVES)):
        if not is_plain:
            parts += [_written_alone(moment, name) for name, _ in run]
        elif layout := "".join(_DIRECTIVES.get(n) or text.replace("%", "%%") for n, text in run):
            parts.append(call("write_moment", VARCHAR, plain, layout))
    return when(build.is_present(moment), build.concat(*parts) if parts else "")


def _patterns(pieces: list[Piece]) -> list[str]:
    """A number may lack its leading zeros unless it touches another, and any separator will do."""
    is_number = [
        False,
        *(bool(n) and "a-z" not in str(_READ[n][1]) and n != "AM" for n, _ in pieces),
    ]
    patterns = []
    for (name, text), before, after in zip(
        pieces, is_number, [*is_number[2:], False], strict=False
    ):
        if not name:
            runs = re.findall(r"\s+|.", text, re.S)
            each = (escaped(c) if c.isalnum() else _SEPARATOR + " *" * c.isspace() for c in runs)
            patterns.append("".join(each))
        elif isinstance(size := _READ[name][1], int):
            patterns.append(f"[0-9]{{{size if before or after else 1},{size}}}")
        else:
            patterns.append(str(size))
    return patterns


class _Fields:
    """The parts of a text, which are all null unless it fits the format."""

    def __init__(self, text: Expr, pieces: list[Piece], required: int) -> None:
        self._pieces, self._required = pieces, required
        self.names = {name for name, _ in pieces}
        self.fitting = shared(when(build.matches(text, self._pattern(None)), text))

    def _pattern(self, wanted: str | None) -> str:
        pairs = zip(self._pieces, _patterns(self._pieces), strict=True)
        parts = [f"({pattern})" if name == wanted else pattern for (name, _), pattern in pairs]
        rest = ""
        for place in range(len(parts) - 2, self._required - 1, -2):
            rest = f"(?:{parts[place]}{parts[place + 1]}{rest})?"
        return f"^[ \\t]*{''.join(parts[: self._required])}{rest}[ \\t]*$"

    def first(self, *names: str) -> str | None:
        return next((name for name in names if name in self.names), None)

    def text(self, name: str) -> Expr:
        return shared(call("first_match", VARCHAR, self.fitting, self._pattern(name), 1))

    def number(self, name: str, lowest: int, highest: int) -> Expr:
        """The lowest where the format lacks it, and null outside the range."""
        if name not in self.names:
            return build.literal(lowest)
        number = shared(call("narrow", INTEGER, build.concat("0", self.text(name))))
        return shared(when(within(number, lowest, highest), number))


def _years(name: str, today: date) -> range:
    """The years that some last digits may stand for."""
    span = 10 ** len(name)
    first = today.year // span * span
    if name == "RR":
        first += 50 if today.year % 100 >= 50 else -50
    return range(first, first + span)


def _day(fields: _Fields, today: date) -> Expr:
    if "J" in fields.names:
        days = minus(fields.number("J", 0, 10**7), moments.JULIAN_DAY_OF_1970)
        return moments.from_units(days, DAY, DATE)
    year: Operand = today.year
    if short := fields.first("YYY", "YY", "Y", "RR"):
        years = _years(short, today)
        later = floor_mod(minus(fields.number(short, 0, 999), years.start), len(years))
        year = shared(small(plus(later, years.start)))
    elif "YYYY" in fields.names:
        year = fields.number("YYYY", 1, 9999)
    if "DDD" in fields.names:
        first = moments.make_date(year, 1, 1)
        day = shared(moved(first, minus(fields.number("DDD", 1, 366), 1), DAY, DATE))
        return when(build.equal(calendar("year", day), year), day)
    month: Operand = fields.number("MM", 1, 12)
    if named := fields.first("MON", "MONTH"):
        word = shared(call("lower", VARCHAR, fields.text(named)))
        month = build.case(
            (build.test("in", word, name, name[:3]), number)
            for number, name in enumerate(moments.MONTHS.split(), 1)
        )
    elif "MM" not in fields.names and isinstance(year, int):
        month = today.month
    return moments.make_date(year, month, fields.number("DD", 1, 31))


def _seconds(fields: _Fields) -> Expr:
    if "SSSSS" in fields.names:
        return fields.number("SSSSS", 0, 86_399)
    is_of_twelve = "HH12" in fields.names
    hour = fields.number("HH12", 1, 12) if is_of_twelve else fields.number("HH24", 0, 23)
    if "AM" in fields.names:
        half = when(build.matches(fields.text("AM"), "[Pp].*"), 12, 0)
        named = shared(plus(floor_mod(hour, 12), half))
        hour = named if is_of_twelve else when(build.equal(named, hour), named)
    minutes = plus(times(hour, 60), fields.number("MI", 0, 59))
    return plus(times(minutes, 60), fields.number("SS", 0, 59))


def _read_by_fields(fields: _Fields, today: date, target: types.DataType) -> Expr:
    day, tick = shared(_day(fields, today)), moments.tick_of(target)
    count = times(plus(times(moments.ticks(day), DAY // SECOND), _seconds(fields)), SECOND // tick)
    if fraction := fields.first(*FRACTION_DIGITS):
        digits = call("pad_right", VARCHAR, fields.text(fraction), target.fraction, "0")
        count = plus(count, call("narrow", INTEGER, digits))
    checks = [build.is_present(fields.fitting)]
    if weekday := fields.first("DAY", "DY"):
        names = fields.text(weekday), write_date(day, weekday)
        checks.append(build.equal(*(call("lower", VARCHAR, name) for name in names)))
    return when(build.all_of(checks), moments.from_units(count, tick, target))


def _read_by_engine(text: Expr, pieces: list[Piece], today: date, target: types.DataType) -> Expr:
    """Much quicker, but only for the formats and texts that the default language takes too."""
    names = {name for name, _ in pieces}
    format = "".join(_IN_THE_DEFAULT_LANGUAGE.get(n, n) or f'"{between}"' for n, between in pieces)
    if not names & {"YYY", "Y", "DDD", "DAY", "J", "SSSSS"}:
        with suppress(Mistake):
            moment = shared(parse_moment(text, format, target))
            for years in (_years(short, today) for short in names & {"YY", "RR"}):
                moment = shared(when(within(calendar("year", moment), years[0], years[-1]), moment))
            return moment
    return build.null(target)


def _readable(format: str) -> list[Piece]:
    pieces = _pieces(format.strip())
    names = [name for name, _ in pieces if name]
    if not names:
        raise _mistake(format, "has no part of a date. Write it as in MM/DD/YYYY.")
    if unread := next((name for name in names if name not in _READ), None):
        raise _mistake(format, f"has {unread}, which can be written but not read.")
    fields = [_READ[name][0] for name in names]
    if twice := next((field for field in fields if fields.count(field) > 1), None):
        fix = "Write minutes as MI." if twice == "month" else "Keep one."
        raise _mistake(format, f"has the {twice} twice. {fix}")
    return pieces


def read_date(text: Expr, format: str | None, today: date) -> Expr:
    """The timestamp that a text spells, or null. The default format may stop after any part."""
    text, pieces = shared(text), _readable(format or DEFAULT_FORMAT)
    target = types.clock(Kind.TIMESTAMP, MAX_FRACTION) if ("NS", "") in pieces else TIMESTAMP
    required = len(pieces if format else _pieces("MM/DD/YYYY"))
    quick = _read_by_engine(text, pieces[:required], today, target)
    rest = shared(when(build.is_null(quick), text))
    return build.coalesce(quick, _read_by_fields(_Fields(rest, pieces, required), today, target))
