"""Spark gives the embedded engine's dates and times, over the years 1 to 9999."""

from datetime import UTC, date, datetime, time

import pytest
from on_spark import columns_of

TYPES = ["date", "time", "time(9)", "timestamp", "timestamp(3)", "timestamp(9)", "timestamptz"]
TYPES += ["timestamptz(9)"]
TEXTS = ["2024-2-29", "2023-02-29", "0001-01-01", "0000-01-01", "1582-10-10", "9999-12-31", "7:08"]
TEXTS += ["2024-01-05T7:08:09.120", "2024-01-05 07:08 -00:30", "2024-01-05 7:08:09.5+0530", "x"]
TEXTS += ["0001-01-01 00:00+01", "9999-12-31 23:59:59.999999-01", "2024-01-05 00:00", "2024", ""]
TEXTS += ["2024-01-05 07:08Z", "23:59:59.9999990", "23:59:59.999999999", "2024-13-01", "24:00"]
TEXTS += ["\t2024-01-05 ", "2024-01-05\n", "2024-01-05T", "2024-01-05 x", "2024-1-0", "+2024-01-05"]
TEXTS += [
    "2024-01-05 07:08:09.123456789",
    "1677-12-31 23:59:59.1",
    "2262-01-01",
    "2024-01",
    "epoch",
]
TEXTS += ["2024-01-05 07:08:09.5" + "0" * 500, "2024-01-05 7:08:09 Z ", " 1:02:03.5\t", "today"]
TEXTS += ["1969-12-31 23:59:59.000000001 +15:59", "2024-01-05 23:59:60", None]


@pytest.mark.full
def test_text_as_a_moment(spark):
    assert spark.differences([f"s::{each}" for each in TYPES], s=("varchar", TEXTS)) == {}
    assert spark.refusals == {}


FORMATS = {
    "DD-MM-YYYY": ["5-8-2023", " 05-08-0023 ", "5-8-23", "30-02-2024", "1-13-2024", "0-1-2024"],
    "YYYYMMDD": ["20240229", "2024229", "15821010", "00000101"],
    "MM/DD/YYYY HH24:MI": ["1/2/2024 0:0", "1/2/2024 24:00", "1/2/2024  23:60", "1/2/2024\t3:04"],
    "YYYY-MM-DD HH24:MI:SS": ["2024-01-05 07:08:09", "2024-01-05 07:08:60", "2024-01-05 7:8:9"],
    "DD MON YY HH12 AM": ["1 jan 69 12 am", "1 May 70 0 pm", "1 Mai 70 1 pm", "1 DEC 68 12 PM"],
    "DY, MMMM DD YYYY": ["Fri, January 5 2024", "Sat, January 5 2024"],
    "YYYY-MM-DD HH24:MI:SS.FF TZH:TZM": ["2024-01-05 07:08:09.25 -03:30"],
    "YYYY-MM": ["2024-02", "2024-00"],
}


@pytest.mark.full
def test_text_in_a_format(spark):
    texts = [*(text for some in FORMATS.values() for text in some), "", "--", "x", None]
    expressions = [f"to_timestamp_tz(s, '{each}')" for each in FORMATS]
    expressions += ["to_date(s, 'DD-MM-YYYY')", "to_time(s, 'HH24-MI')"]
    assert spark.differences(expressions, s=("varchar", [*texts, "7-5"])) == {}
    assert spark.refusals == {}


MOMENTS = [datetime.min, datetime.max, datetime(1582, 10, 10, 1), datetime(2024, 1, 31, 13, 5, 9)]
MOMENTS += [datetime(1969, 12, 31, 23, 59, 59, 500), datetime(2021, 1, 3), datetime(1000, 2, 28)]
VALUES = {
    "date": [*(each.date() for each in MOMENTS), date(2024, 12, 30)],
    "timestamp": MOMENTS,
    "timestamptz": [each.replace(tzinfo=UTC) for each in MOMENTS],
    "timestamp(9)": [-1, 0, 1_700_000_000_123_456_789, -9 * 10**18, 9 * 10**18],
    "timestamptz(9)": [-1, 1_700_000_000_123_456_000],
    "time": [time.min, time.max, time(12, 30, 1, 5000)],
    "time(9)": [0, 1, 86_399_999_999_999],
}
OF_DATES = """year(a) quarter(a) day(a) dayofyear(a) dayofweek(a) weekiso(a) yearofweekiso(a)
    last_day(a) dateadd(month,n,a) dateadd(day,n,a) date_trunc(week,a) date_trunc(month,a)
    datediff(month,a,current_date) monthname(a) a::date a::timestamp a::timestamp(9) a::timestamptz
    to_char(a,'DY,DD.MON/YY"o''%x"MMMM-YYYYMMDD') date_from_parts(n,n,n)"""
OF_CLOCKS = """hour(a) second(a) dateadd(second,n,a) date_trunc(minute,a) a::time a::time(2)
    a::time(9) to_char(a,'HH12:MI:SS.FF AM')"""


@pytest.mark.parametrize(
    "declared",
    [
        name
        if name in ("date", "timestamp(9)", "time")
        else pytest.param(name, marks=pytest.mark.full)
        for name in VALUES
    ],
)
def test_functions(spark, declared):
    expressions = ["a", "a < a", "hash(a)", "coalesce(a, a)"]
    expressions += OF_DATES.split() * (not declared.startswith("time(") and declared != "time")
    expressions += OF_CLOCKS.replace(" AM", "AM").split() * (declared != "date")
    counts = [0, 1, -13, 2**31 - 1, -(2**31), 119_987, None]
    columns = columns_of(a=(declared, [*VALUES[declared], None]), n=("integer", counts))
    assert spark.differences(expressions, **columns) == {}
    assert spark.refusals == {}
