"""Informatica's functions on dates, each of which is a timestamp."""

from typing import Annotated

from headrace.expressions import build, moments
from headrace.expressions.build import call, required, shared, when
from headrace.expressions.catalogue import constant_text
from headrace.expressions.conversion import all_shown, shown
from headrace.expressions.counting import minus, plus, small, times, within
from headrace.expressions.date_arithmetic import (
    MONTHS_IN,
    NANOSECONDS_IN,
    difference,
    moved,
    on_day,
    shift,
    truncate,
    within_years,
)
from headrace.expressions.functions import logic
from headrace.expressions.languages.informatica.catalogue import function
from headrace.expressions.languages.informatica.rules import Bigint, Date, Integer, known_integer
from headrace.expressions.moments import DAY, HOUR, MICROSECOND, MINUTE, SECOND, calendar
from headrace.expressions.tree import Expr
from headrace.model import types
from headrace.model.errors import unknown
from headrace.model.types import DATE, DOUBLE, MAX_FRACTION, TIMESTAMP, Kind

_PARTS = {
    name: part
    for part, names in {
        "year": "Y YY YYY YYYY RR",
        "month": "MM MON MONTH",
        "day": "D DD DDD DY DAY J",
        "hour": "HH HH12 HH24",
        "minute": "MI",
        "second": "SS",
        "millisecond": "MS",
        "microsecond": "US",
        "nanosecond": "NS",
    }.items()
    for name in names.split()
}
_CALENDAR_PARTS = ("year", "month", "day")
_COUNTED_WITHIN = {"hour": DAY, "minute": HOUR, "second": MINUTE}
_ZERO = build.literal(0)


def as_part(format: Expr) -> str:
    name = constant_text(format)
    if name.strip().upper() not in _PARTS:
        raise unknown("date part", name, _PARTS)
    return _PARTS[name.strip().upper()]


Part = Annotated[str, as_part]


def nearest(part: str, moment: Expr) -> Expr:
    start = shared(truncate(part, moment))
    if part in MONTHS_IN:
        finer, half = ("month", 7) if part == "year" else ("day", 16)
        goes_up = build.at_most(half, calendar(finer, moment))
    else:
        tick, unit = moments.tick_of(moment.type), NANOSECONDS_IN[part]
        if unit <= tick:
            return moment
        goes_up = build.at_most(unit // tick // 2, moments.since_start_of(unit, moment, tick))
    return shift(part, shared(when(goes_up, 1, 0)), start)


@function("ADD_TO_DATE", examples={"ADD_TO_DATE('01/31/2024', 'MM', 1)": "2024-02-29 00:00:00"})
def add_to_date(date: Date, format: Part, amount: Bigint) -> Expr:
    """A date moved by some of a part: `YY`, `MM`, `DD`, `HH`, `MI`, `SS`, `MS`, `US` or `NS`.

    A day that the new month lacks becomes its last.
    """
    return shift(format, amount, date)


@function("DATE_COMPARE", examples={"DATE_COMPARE('05/17/2024', '06/01/2024')": "-1"})
def date_compare(first: Date, second: Date) -> Expr:
    """-1, 0 or 1 as the first date is earlier, the same or later."""
    tests = logic.less(first, second), logic.equal(first, second), logic.less(second, first)
    return build.case(zip(tests, (-1, 0, 1), strict=True))


def _ratio(count: Expr, unit: build.Operand) -> Expr:
    doubles = (call("widen", DOUBLE, each) for each in (count, unit))
    return call("divide_doubles", DOUBLE, *doubles)


def _into_month(moment: Expr) -> Expr:
    days = times(calendar("day", moment), DAY // MICROSECOND)
    return plus(days, moments.since_start_of(DAY, moment, MICROSECOND))


@function(
    "DATE_DIFF",
    examples={
        "DATE_DIFF('05/17/2024 18:00:00', '05/15/2024', 'DD')": "2.75",
        "DATE_DIFF('01/01/2024', '04/16/2024', 'MM')": "-3.5",
    },
)
def date_diff(first: Date, second: Date, format: Part) -> Expr:
    """The first date less the second, in a part and its fraction, as a double.

    Days beyond whole months count as a share of the later date's month.
    """
    if format not in MONTHS_IN:
        tick = min(moments.tick_of(first.type), moments.tick_of(second.type))
        part = "nanosecond" if tick == 1 or format == "nanosecond" else "microsecond"
        count = difference(part, second, first)
        return _ratio(count, NANOSECONDS_IN[format] // NANOSECONDS_IN[part])
    later = when(logic.less(first, second), *(moments.cut(d, DATE) for d in (second, first)))
    month = shared(times(calendar("day", moments.month_end(later)), DAY // MICROSECOND))
    whole = times(difference("month", second, first), month)
    count = plus(whole, minus(_into_month(first), _into_month(second)))
    return _ratio(count, times(month, MONTHS_IN[format]))


@function("GET_DATE_PART", examples={"GET_DATE_PART('05/17/2024 15:30:00', 'HH')": "15"})
def get_date_part(date: Date, format: Part) -> Expr:
    """One part as a number. Any day's format gives the day of the month, and any hour's 0 to 23."""
    if format in _CALENDAR_PARTS:
        return calendar(format, date)
    period = _COUNTED_WITHIN.get(format, SECOND)
    return small(moments.since_start_of(period, date, NANOSECONDS_IN[format]))


def _with_clock_part(moment: Expr, part: str, value: Expr) -> Expr:
    """Null where the part has no such value. A fraction takes the place of all of the old one."""
    unit, period = NANOSECONDS_IN[part], _COUNTED_WITHIN.get(part, SECOND)
    target = types.clock(Kind.TIMESTAMP, max(moment.type.fraction, 9 if unit == 1 else 6))
    step = unit if part in _COUNTED_WITHIN else moments.tick_of(target)
    wanted = times(when(within(value, 0, period // unit - 1), value), unit // step)
    return moved(moment, minus(wanted, moments.since_start_of(period, moment, step)), step, target)


@function("SET_DATE_PART", examples={"SET_DATE_PART('05/17/2024', 'DD', 1)": "2024-05-01 00:00:00"})
def set_date_part(date: Date, format: Part, value: Integer) -> Expr:
    """A date with one part changed. One that does not exist makes the row bad."""
    if format in _CALENDAR_PARTS:
        parts = (value if part == format else calendar(part, date) for part in _CALENDAR_PARTS)
        result = on_day(date, moments.make_date(*parts))
    else:
        result = _with_clock_part(date, format, value)
    return required(result, [date, value], shown(date), f" cannot have the {format} ", shown(value))


@function("LAST_DAY", examples={"LAST_DAY('02/10/2024 08:00:00')": "2024-02-29 08:00:00"})
def last_day(date: Date) -> Expr:
    """The same time on the month's last day."""
    return within_years(on_day(date, moments.month_end(date)), date)


@function("MAKE_DATE_TIME", examples={"MAKE_DATE_TIME(2024, 5, 17, 8, 30)": "2024-05-17 08:30:00"})
def make_date_time(
    year: Integer,
    month: Integer,
    day: Integer,
    hour: Integer = _ZERO,
    minute: Integer = _ZERO,
    second: Integer = _ZERO,
    nanosecond: Integer = _ZERO,
) -> Expr:
    """A date from its parts. One that does not exist makes the row bad."""
    is_fine = known_integer(nanosecond) != 0
    target = types.clock(Kind.TIMESTAMP, MAX_FRACTION) if is_fine else TIMESTAMP
    count = moments.ticks(moments.make_date(year, month, day))
    steps = [(hour, 24), (minute, 60), (second, 60), *[(nanosecond, SECOND)] * is_fine]
    for value, size in steps:
        count = plus(times(count, size), when(within(value, 0, size - 1), value))
    parts = [year, month, day, *(value for value, _ in steps)]
    result = moments.from_units(count, 1 if is_fine else SECOND, target)
    return required(result, parts, *all_shown(*parts), " are not the parts of a date")
