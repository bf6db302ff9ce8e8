"""DataStage's functions on dates and times. Each also takes a text in the default format."""

from collections.abc import Callable
from datetime import datetime

from headrace.expressions import build, moments
from headrace.expressions.build import call, required, shared, when
from headrace.expressions.catalogue import Clock, ConstantText
from headrace.expressions.conversion import all_shown, convert, parse, shown, to_text
from headrace.expressions.counting import floor_divide, floor_mod, minus, plus, small, times, within
from headrace.expressions.date_arithmetic import (
    days_since_monday,
    difference,
    months_later,
    moved,
    on_day,
    shift,
    within_years,
)
from headrace.expressions.functions import arithmetic
from headrace.expressions.functions import dates as sql
from headrace.expressions.languages.datastage.catalogue import function
from headrace.expressions.languages.datastage.rules import (
    Bigint,
    Date,
    Integer,
    Number,
    Text,
    Time,
    Timestamp,
    as_time,
)
from headrace.expressions.moments import DAY, MICROSECOND, SECOND, calendar
from headrace.expressions.tree import Expr, Literal
from headrace.model import types
from headrace.model.types import BIGINT, DATE, DOUBLE, INTEGER, TIME, TIMESTAMP, VARCHAR

_MILLION = SECOND // MICROSECOND
_SUNDAY = build.literal("Sunday")
_EPOCH = Literal(TIMESTAMP, datetime(1970, 1, 1))


def _started(clock: Clock, option: str) -> datetime:
    started = clock.started.replace(tzinfo=None)
    return started if option.lower() == "support_microsecond" else started.replace(microsecond=0)


@function("CurrentDate", examples={"CurrentDate() = DSJobStartDate": "1"})
def current_date(*, clock: Clock) -> Expr:
    """The date of the run's start, in UTC."""
    return sql.current_date(clock=clock)


@function("CurrentTime", examples={"CurrentTime() = DSJobStartTime": "1"})
def current_time(option: ConstantText = "", *, clock: Clock) -> Expr:
    """The time of the run's start, in whole seconds unless the option is `support_microsecond`."""
    return Literal(TIME, _started(clock, option).time())


@function("CurrentTimestamp", examples={"CurrentTimestamp() = DSJobStartTimestamp": "1"})
def current_timestamp(option: ConstantText = "", *, clock: Clock) -> Expr:
    """The run's start in UTC, in whole seconds unless the option is `support_microsecond`."""
    return Literal(TIMESTAMP, _started(clock, option))


@function("CurrentTimeMS", examples={"CurrentTimeMS() >= CurrentTime()": "1"})
def current_exact_time(*, clock: Clock) -> Expr:
    """The time of the run's start, with microseconds."""
    return sql.current_time(clock=clock)


@function("CurrentTimestampMS", examples={"CurrentTimestampMS() >= CurrentTimestamp()": "1"})
def current_exact_timestamp(*, clock: Clock) -> Expr:
    """The run's start, with microseconds."""
    return sql.current_timestamp(clock=clock)


@function("TimeDate", examples={"Len(TimeDate())": "20"})
def time_date(*, clock: Clock) -> Expr:
    """The run's start as a text such as `16:05:00 01 Jun 2024`."""
    return call("write_moment", VARCHAR, sql.current_timestamp(clock=clock), "%H:%M:%S %d %b %Y")


def _add_of_date(name: str, work: Callable[[Expr], Expr], help: str, result: int) -> None:
    def make(date: Date) -> Expr:
        return work(date)

    make.__doc__ = help
    function(name, examples={f'{name}("2024-02-10")': str(result)})(make)


def _days_in_year(day: Expr) -> Expr:
    return calendar("day_of_year", moments.make_date(calendar("year", day), 12, 31))


_add_of_date("YearFromDate", lambda day: calendar("year", day), "The year.", 2024)
_add_of_date("MonthFromDate", lambda day: calendar("month", day), "The month, 1 to 12.", 2)
_add_of_date("MonthDayFromDate", lambda day: calendar("day", day), "The day of the month.", 10)
_add_of_date(
    "YeardayFromDate", lambda day: calendar("day_of_year", day), "The day of the year.", 41
)
_add_of_date(
    "YearweekFromDate",
    lambda day: small(floor_divide(plus(calendar("day_of_year", day), 6), 7)),
    "The week of the year, where week 1 is 1 to 7 January. For the ISO week, format with `%W`.",
    6,
)
_add_of_date(
    "DaysInMonth",
    lambda day: calendar("day", call("month_end", DATE, day)),
    "The length of the month.",
    29,
)
_add_of_date("DaysInYear", _days_in_year, "The length of the year.", 366)
_add_of_date(
    "JulianDayFromDate",
    lambda day: small(plus(moments.ticks(day), moments.JULIAN_DAY_OF_1970)),
    "The Julian day number.",
    2_460_351,
)


def _add_of_time(name: str, work: Callable[[Expr], Expr], help: str, result: float) -> None:
    def make(time: Time) -> Expr:
        return work(time)

    make.__doc__ = help
    function(name, examples={f'{name}("01:02:03.5")': str(result)})(make)


def _in_seconds(microseconds: Expr) -> Expr:
    return call("divide_doubles", DOUBLE, call("widen", DOUBLE, microseconds), Literal(DOUBLE, 1e6))


def _seconds_into(period: int) -> Callable[[Expr], Expr]:
    return lambda time: _in_seconds(moments.since_start_of(period, time, MICROSECOND))


_add_of_time("HoursFromTime", lambda time: sql.date_part("hour", time), "The hour, 0 to 23.", 1)
_add_of_time("MinutesFromTime", lambda time: sql.date_part("minute", time), "The minute.", 2)
_add_of_time(
    "SecondsFromTime", _seconds_into(moments.MINUTE), "The second, with its fraction.", 3.5
)
_add_of_time("MidnightSecondsFromTime", _seconds_into(DAY), "The seconds since midnight.", 3723.5)
_add_of_time(
    "MicroSecondsFromTime",
    lambda time: small(moments.since_start_of(SECOND, time, MICROSECOND)),
    "The fraction of the second, in microseconds.",
    500_000,
)


@function("DateFromComponents", examples={"DateFromComponents(2024, 2, 29)": "2024-02-29"})
def date_from_components(year: Integer, month: Integer, day: Integer) -> Expr:
    """A date. One that the calendar lacks makes the row bad."""
    made = moments.make_date(year, month, day)
    return required(made, [year, month, day], *all_shown(year, month, day), " is not a date")


@function("TimeFromComponents", examples={"TimeFromComponents(8, 30, 0, 0)": "08:30:00"})
def time_from_components(
    hour: Integer, minute: Integer, second: Integer, microsecond: Integer
) -> Expr:
    """A time. A part outside its range makes the row bad."""
    parts = hour, minute, second, microsecond
    fits = build.all_of(
        within(p, 0, most) for p, most in zip(parts, (23, 59, 59, _MILLION - 1), strict=True)
    )
    seconds = plus(times(plus(times(hour, 60), minute), 60), second)
    made = when(
        fits, moments.from_units(plus(times(seconds, _MILLION), microsecond), MICROSECOND, TIME)
    )
    return required(made, parts, *all_shown(*parts), " is not a time")


@function(
    "DateFromDaysSince",
    "DateFromDaysSince2",
    examples={'DateFromDaysSince(2, "2024-02-28")': "2024-03-01"},
)
def date_from_days_since(days: Bigint, base: Date) -> Expr:
    """The date some days after another."""
    return shift("day", days, base)


@function("DateOffsetByDays", examples={'DateOffsetByDays("2024-03-01", -1)': "2024-02-29"})
def date_offset_by_days(base: Date, days: Bigint) -> Expr:
    """A date moved by some days."""
    return shift("day", days, base)


@function("DateFromJulianDay", examples={"DateFromJulianDay(2460351)": "2024-02-10"})
def date_from_julian_day(day: Bigint) -> Expr:
    """The date with a Julian day number."""
    return within_years(moments.from_units(minus(day, moments.JULIAN_DAY_OF_1970), DAY, DATE), day)


@function(
    "DaysSinceFromDate",
    "DaysSinceFromDate2",
    examples={'DaysSinceFromDate("2024-03-01", "2024-02-01")': "29"},
)
def days_since(date: Date, base: Date) -> Expr:
    """The first date less the second, in days."""
    return difference("day", base, date)


@function(
    "DateOffsetByComponents",
    examples={'DateOffsetByComponents("2024-01-31", 0, 1, 0)': "2024-02-29"},
)
def date_offset(base: Date, years: Integer, months: Integer, days: Integer) -> Expr:
    """A date moved by years and months, to the month's last day at most, and then by days."""
    later = months_later(base, plus(times(years, 12), months))
    return within_years(moved(later, days, DAY, DATE), base, years, months, days)


def _microseconds(seconds: Expr) -> Expr:
    if seconds.type == INTEGER:
        return times(seconds, _MILLION)
    return convert(arithmetic.multiply(seconds, build.literal(_MILLION)), BIGINT, rounding=True)


def _later(moment: Expr, seconds: Expr, *hours_and_minutes: Expr) -> Expr:
    count = _microseconds(seconds)
    if hours_and_minutes:
        hours, minutes = hours_and_minutes
        count = plus(count, times(plus(times(hours, 60), minutes), 60 * _MILLION))
    result = moved(
        moment,
        count,
        MICROSECOND,
        types.clock(moment.type.kind, max(moment.type.fraction, TIME.fraction)),
    )
    inputs = moment, *hours_and_minutes, seconds
    return required(result, inputs, *all_shown(*inputs), f" gives no valid {moment.type.kind}")


@function(
    "TimeOffsetBySeconds", examples={'TimeOffsetBySeconds("23:59:59", 1.5)': "00:00:00.500000"}
)
def time_offset_by_seconds(base: Time, seconds: Number) -> Expr:
    """A time moved by some seconds. It wraps round at midnight."""
    return _later(base, seconds)


@function(
    "TimeOffsetByComponents", examples={'TimeOffsetByComponents("08:00:00", 1, -5, 0)': "08:55:00"}
)
def time_offset(base: Time, hours: Integer, minutes: Integer, seconds: Number) -> Expr:
    """A time moved by hours, minutes and seconds. It wraps round at midnight."""
    return _later(base, seconds, hours, minutes)


@function("TimeFromMidnightSeconds", examples={"TimeFromMidnightSeconds(3661)": "01:01:01"})
def time_from_seconds(seconds: Number) -> Expr:
    """The time some seconds after midnight."""
    return _later(Literal(TIME, datetime.min.time()), seconds)


@function(
    "TimestampOffsetBySeconds",
    examples={'TimestampOffsetBySeconds("2024-02-28 23:59:00", 90)': "2024-02-29 00:00:30"},
)
def timestamp_offset_by_seconds(base: Timestamp, seconds: Number) -> Expr:
    """A timestamp moved by some seconds."""
    return _later(base, seconds)


@function(
    "TimestampFromSecondsSince",
    "TimestampFromSecondsSince2",
    examples={'TimestampFromSecondsSince(90, "2024-02-28 23:59:00")': "2024-02-29 00:00:30"},
)
def timestamp_from_seconds(seconds: Number, base: Timestamp) -> Expr:
    """The timestamp some seconds after another."""
    return _later(base, seconds)


@function(
    "TimestampOffsetByComponents",
    examples={'TimestampOffsetByComponents("2024-01-31", 0, 1, 1, 2, 0, 0)': "2024-03-01 02:00:00"},
)
def timestamp_offset(
    base: Timestamp,
    years: Integer,
    months: Integer,
    days: Integer,
    hours: Integer,
    minutes: Integer,
    seconds: Number,
) -> Expr:
    """A timestamp moved as by `DateOffsetByComponents`, and then by hours, minutes and seconds."""
    day = date_offset(shared(moments.cut(base, DATE)), years, months, days)
    return _later(shared(within_years(on_day(base, day), base, day)), seconds, hours, minutes)


@function(
    "SecondsSinceFromTimestamp",
    "SecondsSinceFromTimestamp2",
    examples={'SecondsSinceFromTimestamp("2024-02-10 08:01:00", "2024-02-10 08:00:00")': "60.0"},
)
def seconds_since(timestamp: Timestamp, base: Timestamp) -> Expr:
    """The first timestamp less the second, in seconds."""
    return _in_seconds(difference("microsecond", base, timestamp))


@function(
    "TimestampFromDateTime",
    "TimestampFromDate",
    examples={'TimestampFromDateTime("2024-02-10", "08:30:00")': "2024-02-10 08:30:00"},
)
def timestamp_from_date(date: Date, time: Time) -> Expr:
    """The timestamp of a date and a time."""
    return sql.timestamp_from_parts(date, time)


@function(
    "TimestampFromTime",
    "TimestampFromTime2",
    examples={'TimestampFromTime("08:30:00", "2024-02-10")': "2024-02-10 08:30:00"},
)
def timestamp_from_time(time: Time, date: Date) -> Expr:
    """The timestamp of a time, on a date or on another timestamp's date."""
    return sql.timestamp_from_parts(date, time)


@function("TimestampFromTimet", examples={"TimestampFromTimet(86400)": "1970-01-02 00:00:00"})
def timestamp_from_timet(seconds: Bigint) -> Expr:
    """The timestamp some seconds after the start of 1970."""
    return shift("second", seconds, _EPOCH)


@function("TimetFromTimestamp", examples={'TimetFromTimestamp("1970-01-02 00:00:00")': "86400"})
def timet_from_timestamp(timestamp: Timestamp) -> Expr:
    """The whole seconds since the start of 1970."""
    return sql.date_part("epoch_second", timestamp)


@function("TimestampToDate", examples={'TimestampToDate("2024-02-10 08:30:00")': "2024-02-10"})
def timestamp_to_date(timestamp: Date) -> Expr:
    """A timestamp's date."""
    return timestamp


@function("TimestampToTime", examples={'TimestampToTime("2024-02-10 08:30:00")': "08:30:00"})
def timestamp_to_time(timestamp: Timestamp) -> Expr:
    """A timestamp's time of day."""
    return as_time(timestamp)


@function(
    "WeekdayFromDate",
    examples={'WeekdayFromDate("2024-02-10")': "6", 'WeekdayFromDate("2024-02-10", "Mon")': "5"},
)
def weekday(date: Date, first_day: Text = _SUNDAY) -> Expr:
    """The day of the week, from 0 for Sunday or for the day that is named."""
    return small(floor_mod(minus(days_since_monday(date), sql.weekday_number(first_day)), 7))


@function(
    "NthWeekdayFromDate", examples={'NthWeekdayFromDate("2024-02-10", "Mon", 2)': "2024-02-19"}
)
def nth_weekday(date: Date, day: Text, offset: Integer) -> Expr:
    """The nth such weekday from a date on, or back from it if the offset is negative."""
    behind = shared(weekday(date, day))
    ahead = plus(floor_mod(minus(0, behind), 7), times(minus(offset, 1), 7))
    days = when(build.less(offset, 0), minus(times(plus(offset, 1), 7), behind), ahead)
    return within_years(moved(date, days, DAY, DATE), date, day, offset)


@function(
    "NextWeekdayFromDate", examples={'NextWeekdayFromDate("2024-02-10", "Monday")': "2024-02-12"}
)
def next_weekday(date: Date, day: Text) -> Expr:
    """The first date on a weekday, from the given date on."""
    return nth_weekday(date, day, build.literal(1))


@function(
    "PreviousWeekdayFromDate",
    examples={'PreviousWeekdayFromDate("2024-02-10", "Monday")': "2024-02-05"},
)
def previous_weekday(date: Date, day: Text) -> Expr:
    """The last date on a weekday, up to the given date."""
    return nth_weekday(date, day, build.literal(-1))


@function("NextValidDate", examples={'NextValidDate("2023-02-30")': "2023-03-01"})
def next_valid_date(string: Text) -> Expr:
    """A date's text, or that of the next month's first day if its own month is too short."""
    month = parse(build.concat(call("left", VARCHAR, string, 8), "01"), DATE)
    is_beyond = build.matches(string, "[0-9]{4}-[0-9]{2}-(?:29|[3-9][0-9])")
    following = moved(call("month_end", DATE, when(is_beyond, month)), build.literal(1), DAY, DATE)
    found = build.coalesce(parse(string, DATE), following)
    return to_text(required(found, [string], shown(string), " is not near a date"))
