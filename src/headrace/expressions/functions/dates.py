"""Functions on dates and times. Zoned timestamps are read in UTC."""

from collections.abc import Callable
from datetime import date
from functools import cache

from headrace.expressions import build, moments
from headrace.expressions.build import call, required, shared
from headrace.expressions.catalogue import (
    Bigint,
    Clock,
    Moment,
    Text,
    Word,
    function,
    unsupported,
)
from headrace.expressions.coercion import as_bigint, as_moment, as_text
from headrace.expressions.conversion import convert, shown
from headrace.expressions.counting import floor_divide, floor_mod, minus, plus, small, times
from headrace.expressions.date_arithmetic import (
    MONTHS_IN,
    NANOSECONDS_IN,
    PERIODS,
    days_since_monday,
    difference,
    first_day,
    months_later,
    moved,
    on_day,
    part_named,
    require_date,
    shift,
    truncate,
    within_years,
)
from headrace.expressions.date_formats import format_moment
from headrace.expressions.functions.arithmetic import divide
from headrace.expressions.moments import DAY, HOUR, MICROSECOND, MINUTE, SECOND, calendar
from headrace.expressions.tree import Expr, Literal
from headrace.model import types
from headrace.model.errors import Mistake, unknown
from headrace.model.types import DATE, MAX_FRACTION, TIME, TIMESTAMP, VARCHAR, Kind

_WEEKDAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")
_MONTHS_IN_A_CYCLE = 400 * 12
_DAYS_IN_A_CYCLE = 146_097


@function(
    "current_timestamp",
    "localtimestamp",
    "sysdate",
    "getdate",
    examples={"current_timestamp = sysdate()": "true"},
)
def current_timestamp(*, clock: Clock) -> Expr:
    """The run's start, as a plain timestamp in UTC. It is the same for every row."""
    return Literal(TIMESTAMP, clock.started.replace(tzinfo=None))


@function(examples={"current_date = current_timestamp::date": "true"})
def current_date(*, clock: Clock) -> Expr:
    """The date of the run's start, in UTC."""
    return Literal(DATE, clock.started.date())


@function("current_time", "localtime", examples={"current_time = current_timestamp::time": "true"})
def current_time(*, clock: Clock) -> Expr:
    """The time of the run's start, in UTC."""
    return Literal(TIME, clock.started.time())


@function(
    "dateadd",
    "timeadd",
    "timestampadd",
    examples={
        "dateadd(month, 1, date '2024-01-31')": "2024-02-29",
        "dateadd(hour, -1, date '2024-01-01')": "2023-12-31 23:00:00",
    },
)
def dateadd(part: Word, count: Bigint, moment: Moment) -> Expr:
    """A date or time moved by a number of parts, from `year` down to `nanosecond`.

    A time wraps round at midnight. A result outside the years 1 to 9999 makes the row bad.
    """
    return shift(part_named(part, PERIODS), count, moment)


@function(
    "datediff",
    "timediff",
    "timestampdiff",
    examples={"datediff(year, date '2023-12-31', date '2024-01-01')": "1"},
)
def datediff(part: Word, start: Moment, end: Moment) -> Expr:
    """How many boundaries of a part lie between two moments. Weeks start on Monday."""
    return difference(part_named(part, PERIODS), start, end)


@function(examples={"date_trunc(quarter, date '2024-05-17')": "2024-04-01"})
def date_trunc(part: Word, moment: Moment) -> Expr:
    """The start of the year, month, week, hour or other part, in the same type."""
    return truncate(part_named(part, PERIODS), moment)


_DATE_PARTS: dict[str, Callable[[Expr], Expr]] = {
    "year": lambda moment: calendar("year", moment),
    "quarter": lambda moment: small(floor_divide(plus(calendar("month", moment), 2), 3)),
    "month": lambda moment: calendar("month", moment),
    "day": lambda moment: calendar("day", moment),
    "dayofweek": lambda moment: small(floor_mod(plus(days_since_monday(moment), 1), 7)),
    "dayofweekiso": lambda moment: small(plus(days_since_monday(moment), 1)),
    "dayofyear": lambda moment: calendar("day_of_year", moment),
    "week": lambda moment: calendar("iso_week", moment),
    "weekiso": lambda moment: calendar("iso_week", moment),
    "yearofweek": lambda moment: calendar("iso_year", moment),
    "yearofweekiso": lambda moment: calendar("iso_year", moment),
}
_CLOCK_PARTS = {"hour": DAY, "minute": HOUR, "second": MINUTE, "nanosecond": SECOND}
"""The period within which each is counted."""
_EPOCH_PARTS = {f"epoch_{part}": unit for part, unit in NANOSECONDS_IN.items() if unit <= SECOND}


@function(
    examples={
        "extract(month from date '2024-05-17')": "5",
        "date_part(epoch_second, timestamp '1970-01-02 00:00:00')": "86400",
    }
)
def date_part(part: Word, moment: Moment) -> Expr:
    """One part as a number: any that has a function of its name, `nanosecond`, or a count since
    1970 from `epoch_second` to `epoch_nanosecond`."""
    part = part_named(part, [*_DATE_PARTS, *_CLOCK_PARTS, *_EPOCH_PARTS])
    if part in _CLOCK_PARTS:
        return small(moments.since_start_of(_CLOCK_PARTS[part], moment, NANOSECONDS_IN[part]))
    require_date(moment, part)
    if part in _DATE_PARTS:
        return _DATE_PARTS[part](moment)
    count = moments.units(moment, _EPOCH_PARTS[part])
    return required(count, [moment], f"the {part} of ", shown(moment), " does not fit bigint")


def _add_part_function(names: str, help: str, result: int) -> None:
    part = names.split()[0]

    def make(moment: Moment) -> Expr:
        return date_part(part, moment)

    make.__doc__ = help
    example = f"{part}(timestamp '2024-12-29 13:45:30')"
    function(*names.split(), examples={example: str(result)})(make)


_add_part_function("year", "The year.", 2024)
_add_part_function("quarter", "The quarter, 1 to 4.", 4)
_add_part_function("month", "The month, 1 to 12.", 12)
_add_part_function("day dayofmonth", "The day of the month.", 29)
_add_part_function("dayofweek", "The day of the week, from 0 for Sunday to 6.", 0)
_add_part_function("dayofweekiso", "The day of the week, from 1 for Monday to 7.", 7)
_add_part_function("dayofyear", "The day of the year, 1 to 366.", 364)
_add_part_function("week weekofyear weekiso", "The ISO week, 1 to 53.", 52)
_add_part_function("yearofweek yearofweekiso", "The year that the ISO week belongs to.", 2024)
_add_part_function("hour", "The hour, 0 to 23.", 13)
_add_part_function("minute", "The minute, 0 to 59.", 45)
_add_part_function("second", "The second, 0 to 59.", 30)


@function(examples={"dayname(date '2024-05-17')": "Fri"})
def dayname(moment: Moment) -> Expr:
    """The weekday's English name, in three letters."""
    require_date(moment, "day")
    return format_moment(moment, "DY")


@function(examples={"monthname(date '2024-09-17')": "Sep"})
def monthname(moment: Moment) -> Expr:
    """The month's English name, in three letters."""
    require_date(moment, "month")
    return format_moment(moment, "MON")


def _ends_month(moment: Expr) -> Expr:
    return build.equal(moments.cut(moment, DATE), moments.month_end(moment))


@function(examples={"last_day(date '2024-02-10')": "2024-02-29"})
def last_day(moment: Moment, part: Word = "month") -> Expr:
    """The last date of the `month`, `year`, `quarter` or `week`."""
    part = part_named(part, [*MONTHS_IN, "week"])
    require_date(moment, part)
    if part == "week":
        last = moved(moment, minus(6, days_since_monday(moment)), DAY, DATE)
    elif part == "month":
        last = moments.month_end(moment)
    else:
        last = moments.month_end(
            months_later(first_day(part, moment), build.literal(MONTHS_IN[part] - 1))
        )
    return within_years(last, moment)


def weekday_number(weekday: Expr) -> Expr:
    """From 0 for Monday, by the first two letters of a name."""
    known = weekday.value if isinstance(weekday, Literal) else None
    if isinstance(known, str) and known[:2].lower() in _WEEKDAYS:
        return build.literal(_WEEKDAYS.index(known[:2].lower()))
    start = call("left", VARCHAR, call("trim_left", VARCHAR, weekday, " "), 2)
    name = shared(call("lower", VARCHAR, start))
    number = build.case((build.equal(name, day), index) for index, day in enumerate(_WEEKDAYS))
    return required(number, [weekday], shown(weekday), " is not a day of the week")


def _nearest_weekday(moment: Expr, weekday: Expr, direction: int) -> Expr:
    require_date(moment, "weekday")
    ahead = times(minus(weekday_number(weekday), days_since_monday(moment)), direction)
    days = times(plus(floor_mod(minus(ahead, 1), 7), 1), direction)
    return within_years(moved(moment, days, DAY, DATE), moment, weekday)


@function(examples={"next_day(date '2024-05-17', 'Friday')": "2024-05-24"})
def next_day(moment: Moment, weekday: Text) -> Expr:
    """The first later date on a weekday, which the first two letters of its name settle."""
    return _nearest_weekday(moment, weekday, 1)


@function(examples={"previous_day(date '2024-05-17', 'mo')": "2024-05-13"})
def previous_day(moment: Moment, weekday: Text) -> Expr:
    """The last earlier date on a weekday, which the first two letters of its name settle."""
    return _nearest_weekday(moment, weekday, -1)


@function(examples={"add_months(date '2024-02-29', 1)": "2024-03-31"})
def add_months(moment: Moment, months: Bigint) -> Expr:
    """Like `dateadd` of months, except that a month's last day stays the last."""
    require_date(moment, "month")
    day = shared(months_later(moment, months))
    result = on_day(moment, build.when(_ends_month(moment), moments.month_end(day), day))
    return within_years(result, moment, months)


@function(examples={"months_between(date '2024-03-01', date '2024-02-15')": "0.548387"})
def months_between(end: Moment, start: Moment) -> Expr:
    """The months from the second moment to the first. A part month counts in 31sts.

    It is whole where both are on the same day of the month, or both on the last.
    """
    month = 31 * DAY // SECOND
    months = times(difference("month", start, end), month)
    days = shared(minus(calendar("day", end), calendar("day", start)))
    seconds = minus(*(moments.since_start_of(DAY, each, SECOND) for each in (end, start)))
    is_whole = build.any_of([build.equal(days, 0), build.all_of(map(_ends_month, (end, start)))])
    total = build.when(is_whole, months, plus(months, plus(times(days, DAY // SECOND), seconds)))
    return divide(shared(total), build.literal(month))


def _day_number(year: Expr, month: Expr, day: Expr) -> Expr:
    """Counts whole cycles of the calendar apart, since engines' dates end at different years."""
    months = shared(plus(times(minus(year, 1970), 12), minus(month, 1)))
    first = months_later(Literal(DATE, date(1970, 1, 1)), floor_mod(months, _MONTHS_IN_A_CYCLE))
    cycles = times(floor_divide(months, _MONTHS_IN_A_CYCLE), _DAYS_IN_A_CYCLE)
    return plus(plus(moments.ticks(first), cycles), minus(day, 1))


def _clock_ticks(tick: int, hour: Expr, minute: Expr, second: Expr, *nanosecond: Expr) -> Expr:
    count = times(plus(times(plus(times(hour, 60), minute), 60), second), SECOND // tick)
    return plus(count, *nanosecond) if nanosecond else count


@function(
    "date_from_parts",
    "datefromparts",
    examples={"date_from_parts(2024, 14, 0)": "2025-01-31"},
)
def date_from_parts(year: Bigint, month: Bigint, day: Bigint) -> Expr:
    """A date. A month or day outside its usual range carries over."""
    result = moments.from_units(_day_number(year, month, day), DAY, DATE)
    return within_years(result, year, month, day)


@function("time_from_parts", "timefromparts", examples={"time_from_parts(0, 100, 5)": "01:40:05"})
def time_from_parts(
    hour: Bigint, minute: Bigint, second: Bigint, nanosecond: Bigint | None = None
) -> Expr:
    """A time. A part outside its usual range carries over, and wraps round at midnight."""
    target = types.clock(Kind.TIME, MAX_FRACTION) if nanosecond else TIME
    parts = zip((hour, minute, second, nanosecond), (HOUR, MINUTE, SECOND, 1), strict=True)
    wrapped = [floor_mod(count, DAY // unit) for count, unit in parts if count]
    tick = moments.tick_of(target)
    return moments.from_units(_clock_ticks(tick, *wrapped), tick, target)


@function(
    "timestamp_from_parts",
    "timestamp_ntz_from_parts",
    "timestampfromparts",
    examples={
        "timestamp_from_parts(2024, 5, 17, 12, 0, -1)": "2024-05-17 11:59:59",
        "timestamp_from_parts(date '2024-05-17', time '08:30')": "2024-05-17 08:30:00",
    },
)
def timestamp_from_parts(*parts: Expr) -> Expr:
    """A timestamp from a date and a time, or from a year, month, day, hour, minute, second and
    perhaps a nanosecond. A part outside its usual range carries over."""
    if len(parts) == 2:
        day, clock = map(as_moment, parts)
        require_date(day, "date")
        target = types.clock(Kind.TIMESTAMP, clock.type.fraction)
        tick = moments.tick_of(target)
        days, of_day = moments.units(day, DAY), moments.since_start_of(DAY, clock, tick)
    elif len(parts) in (6, 7):
        if len(parts) == 7 and parts[6].type.is_text:
            raise unsupported("timestamp_from_parts", "a time zone")
        numbers = [as_bigint(part) for part in parts]
        target = types.clock(Kind.TIMESTAMP, MAX_FRACTION) if len(parts) == 7 else TIMESTAMP
        tick = moments.tick_of(target)
        days, of_day = _day_number(*numbers[:3]), _clock_ticks(tick, *numbers[3:])
    else:
        message = "timestamp_from_parts takes a date and a time, or six or seven numbers."
        raise Mistake(message, "wrong-arguments")
    count = plus(times(days, DAY // tick), of_day)
    return within_years(moments.from_units(count, tick, target), *parts)


@cache
def _zone_names() -> list[str]:
    from zoneinfo import available_timezones  # it reads some 600 files

    return sorted(available_timezones() - {"localtime", "Factory"} | {"UTC"})


def _zone(name: Expr) -> Expr:
    if isinstance(name, Literal) and isinstance(name.value, str):
        if name.value not in _zone_names():
            raise unknown("time zone", name.value, _zone_names())
        return name
    known = build.when(build.test("in", name, *_zone_names()), name)
    return required(known, [name], shown(name), " is not a time zone")


@function(
    examples={
        "convert_timezone('Europe/Paris', 'UTC', '2024-07-01 12:00')": "2024-07-01 10:00:00",
        "convert_timezone('Asia/Tokyo', timestamptz '2024-07-01 12:00Z')": "2024-07-01 21:00:00",
    }
)
def convert_timezone(zone: Text, second: Expr, third: Expr | None = None) -> Expr:
    """`(source, target, timestamp)` or `(target, timestamp)`: what clocks in the target zone show.

    The second form starts from UTC. Both give a plain timestamp, as a `timestamptz` keeps no
    offset. A time that clocks show twice is taken as the later, and one that they skip moves on.
    """
    given = third or second
    if given.type.is_text and not third and not given.type.undeclared:
        given = shared(convert(given, types.TIMESTAMPTZ))
    moment = as_moment(given)
    require_date(moment, "date")
    if third and moment.type.kind is Kind.TIMESTAMPTZ:
        raise Mistake("A timestamptz has its own zone. Give only the target.", "wrong-type")
    zones = [zone, as_text(second)] if third else [zone]
    start = shared(moments.cut(moment, TIMESTAMP))
    in_utc = call("zone_to_utc", TIMESTAMP, start, _zone(zone)) if third else start
    end = call("utc_to_zone", TIMESTAMP, in_utc, _zone(zones[-1]))
    target = types.clock(Kind.TIMESTAMP, moment.type.fraction)
    offset = minus(moments.ticks(end), moments.ticks(start))
    result = moved(moment, offset, MICROSECOND, target if moment.type.has_clock else TIMESTAMP)
    return within_years(result, moment, *zones)
