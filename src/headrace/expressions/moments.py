"""Dates and times as counts of ticks, which makes most of their functions plain arithmetic.

A date's tick is a day, and a clock's a microsecond, or a nanosecond where its type keeps them.
Ticks count from 1970 in UTC, or from midnight for a time.
"""

from datetime import date

from headrace.expressions import build
from headrace.expressions.build import Operand, call, shared
from headrace.expressions.counting import floor_divide, floor_mod, round_down, times, within
from headrace.expressions.tree import Expr
from headrace.model.types import BIGINT, DATE, DEFAULT_FRACTION, INTEGER, DataType, Kind
from headrace.model.values import years_of

# Lengths of time, in nanoseconds.
MICROSECOND = 1000
SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

JULIAN_DAY_OF_1970 = 2_440_588
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = "january february march april may june july august september october november december"
_EPOCH = date(1970, 1, 1)


def tick_of(data_type: DataType) -> int:
    if data_type.kind is Kind.DATE:
        return DAY
    return 1 if data_type.fraction > DEFAULT_FRACTION else MICROSECOND


def rescaled(count: Expr, unit: int, wanted: int) -> Expr:
    """A count of one unit as whole units of another, rounded down."""
    return times(count, unit // wanted) if unit >= wanted else floor_divide(count, wanted // unit)


def ticks(moment: Expr) -> Expr:
    return call("ticks", BIGINT, moment)


def units(moment: Expr, unit: int) -> Expr:
    """The whole units since 1970, or since midnight for a time."""
    return rescaled(ticks(moment), tick_of(moment.type), unit)


def since_start_of(period: int, moment: Expr, unit: int) -> Expr:
    """The whole units since the moment's day, hour, minute or second began."""
    tick = tick_of(moment.type)
    return rescaled(floor_mod(ticks(moment), max(period // tick, 1)), tick, unit)


def from_units(count: Expr, unit: int, target: DataType) -> Expr:
    """The moment that many units after 1970, or null outside the type's years.

    What the type does not keep is dropped, and a time wraps round at midnight.
    """
    tick = tick_of(target)
    if target.kind is Kind.TIME:
        count = floor_mod(count, DAY // unit)
    count = rescaled(count, unit, tick)
    if target.has_clock and unit < (step := SECOND // 10**target.fraction):
        count = round_down(count, step // tick)
    if target.is_dated:
        years, count = years_of(target), shared(count)
        start = (date(years[0], 1, 1) - _EPOCH).days * DAY // tick
        end = ((date(years[-1], 12, 31) - _EPOCH).days + 1) * DAY // tick
        count = build.when(within(count, start, end - 1), count)
    return call("from_ticks", target, count)


def cut(moment: Expr, target: DataType) -> Expr:
    """The moment in another type, less what that does not keep; null outside its years."""
    return moment if moment.type == target else call("cut_time", target, moment)


def calendar(field: str, moment: Expr) -> Expr:
    """One of `year`, `month`, `day`, `day_of_year`, `iso_week` and `iso_year`."""
    return call(f"{field}_of", INTEGER, cut(moment, DATE))


def month_end(moment: Expr) -> Expr:
    return call("month_end", DATE, cut(moment, DATE))


def make_date(year: Operand, month: Operand, day: Operand) -> Expr:
    """That date, or null if the years 1 to 9999 have none."""
    return call("make_date", DATE, year, month, day)
