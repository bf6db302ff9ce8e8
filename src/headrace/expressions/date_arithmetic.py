"""Moves, compares and truncates dates and times by named parts. Weeks start on Monday."""

from collections.abc import Collection

from headrace.expressions import moments
from headrace.expressions.build import call, required, shared
from headrace.expressions.conversion import all_shown, shown
from headrace.expressions.counting import floor_divide, floor_mod, minus, plus, small, times
from headrace.expressions.moments import DAY, HOUR, MICROSECOND, MINUTE, SECOND, calendar
from headrace.expressions.tree import Expr
from headrace.model import types
from headrace.model.errors import Mistake, unknown
from headrace.model.types import DATE, DEFAULT_FRACTION, TIMESTAMP, DataType, Kind
from headrace.model.values import years_of

MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
NANOSECONDS_IN = {
    "week": 7 * DAY,
    "day": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": SECOND,
    "millisecond": 1000 * MICROSECOND,
    "microsecond": MICROSECOND,
    "nanosecond": 1,
}
PERIODS = (*MONTHS_IN, *NANOSECONDS_IN)
_FRACTION_DIGITS = {"millisecond": 3, "microsecond": 6, "nanosecond": 9}
_OTHER_NAMES = {
    "year": "y yy yyy yyyy yr years yrs",
    "quarter": "q qtr qtrs quarters",
    "month": "mm mon mons months",
    "week": "w wk weeks weekofyear woy wy",
    "day": "d dd days dayofmonth",
    "hour": "h hh hr hours hrs",
    "minute": "m mi min minutes mins",
    "second": "s sec seconds secs",
    "millisecond": "ms msec milliseconds",
    "microsecond": "us usec microseconds",
    "nanosecond": "ns nsec nanosec nsecond nanoseconds nanosecs nseconds",
    "dayofweek": "weekday dow dw",
    "dayofweekiso": "weekday_iso dow_iso dw_iso dayofweek_iso",
    "dayofyear": "yearday doy dy",
    "weekiso": "week_iso weekofyeariso weekofyear_iso",
    "epoch_second": "epoch epoch_seconds",
    "epoch_millisecond": "epoch_milliseconds",
    "epoch_microsecond": "epoch_microseconds",
    "epoch_nanosecond": "epoch_nanoseconds",
}


def part_named(word: str, allowed: Collection[str]) -> str:
    part = next((part for part, names in _OTHER_NAMES.items() if word in names.split()), word)
    if part not in allowed:
        raise unknown("date part", word, allowed)
    return part


def require_date(moment: Expr, part: str) -> None:
    if not moment.type.is_dated:
        raise Mistake(f"A time has no {part}. Give a date or a timestamp.", "wrong-type")


def is_calendar_part(part: str) -> bool:
    return NANOSECONDS_IN.get(part, DAY) >= DAY


def within_years(result: Expr, *inputs: Expr) -> Expr:
    """Guard a result that is null where it lies outside its type's years."""
    if not result.type.is_dated:
        return result
    years = years_of(result.type)
    reason = f" gives a {result.type} outside the years {years[0]} to {years[-1]}"
    return required(result, inputs, *all_shown(*inputs), reason)


def moved(moment: Expr, count: Expr, unit: int, target: DataType) -> Expr:
    """The moment plus a count of units, or null outside the target's years."""
    tick = moments.tick_of(target)
    if target.kind is Kind.TIME:
        count = floor_mod(count, DAY // unit)
    total = plus(moments.units(moment, tick), moments.rescaled(count, unit, tick))
    return moments.from_units(total, tick, target)


def on_day(moment: Expr, day: Expr) -> Expr:
    """The moment's time of day on another date."""
    days = minus(moments.ticks(day), moments.units(moment, DAY))
    return moved(moment, days, DAY, moment.type)


def months_later(moment: Expr, months: Expr) -> Expr:
    """The date that many months on, or that month's last if it is shorter."""
    return call("add_months", DATE, moments.cut(moment, DATE), small(months))


def shift(part: str, count: Expr, moment: Expr) -> Expr:
    if is_calendar_part(part):
        require_date(moment, part)
    if part in MONTHS_IN:
        result = on_day(moment, months_later(moment, times(count, MONTHS_IN[part])))
    else:
        target = moment.type
        if not is_calendar_part(part):
            target = target if target.has_clock else TIMESTAMP
            target = types.clock(target.kind, max(target.fraction, _FRACTION_DIGITS.get(part, 0)))
        result = moved(moment, count, NANOSECONDS_IN[part], target)
    return within_years(result, moment, count)


def days_since_monday(moment: Expr) -> Expr:
    return floor_mod(plus(moments.units(moment, DAY), 3), 7)  # 1970 began on a Thursday


def _ordinal(part: str, moment: Expr) -> Expr:
    """Numbers the periods of one length in order."""
    if part in MONTHS_IN:
        months = plus(times(calendar("year", moment), 12), minus(calendar("month", moment), 1))
        return floor_divide(months, MONTHS_IN[part])
    if part == "week":
        return floor_divide(plus(moments.units(moment, DAY), 3), 7)
    return moments.units(moment, NANOSECONDS_IN[part])


def difference(part: str, start: Expr, end: Expr) -> Expr:
    """How many periods begin after one moment and by another."""
    if is_calendar_part(part) or start.type.is_dated != end.type.is_dated:
        require_date(start, part if is_calendar_part(part) else "date")
        require_date(end, part if is_calendar_part(part) else "date")
    if part == "nanosecond" and max(start.type.fraction, end.type.fraction) <= DEFAULT_FRACTION:
        count = times(difference("microsecond", start, end), MICROSECOND)
    else:
        count = minus(_ordinal(part, end), _ordinal(part, start))
    reason = f"the {part}s from ", shown(start), " to ", shown(end), " are too many to count"
    return required(small(count) if is_calendar_part(part) else count, [start, end], *reason)


def first_day(part: str, moment: Expr) -> Expr:
    """The date on which the moment's year, quarter, month or week began."""
    if part == "week":
        monday = minus(moments.units(moment, DAY), days_since_monday(moment))
        return moments.from_units(monday, DAY, DATE)
    month = calendar("month", moment)
    if part != "month":
        month = shared(month)
        month = small(minus(month, floor_mod(minus(month, 1), MONTHS_IN[part])))
    return moments.make_date(calendar("year", moment), month, 1)


def truncate(part: str, moment: Expr) -> Expr:
    if is_calendar_part(part):
        require_date(moment, part)
    if part in MONTHS_IN or part == "week":
        return within_years(moments.cut(first_day(part, moment), moment.type), moment)
    unit = NANOSECONDS_IN[part]
    if unit <= moments.tick_of(moment.type):
        return moment
    return within_years(moments.from_units(moments.units(moment, unit), unit, moment.type), moment)
