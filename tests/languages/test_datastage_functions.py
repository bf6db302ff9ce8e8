"""Every DataStage function: its examples, its nulls, its failures and its edges."""

from itertools import product

import pytest
from evaluating import Bad
from language_examples import (
    documented,
    kept_embedded,
    tree_of,
    unspoilt_by_bad,
    values_despite_null,
    wrong,
)

from headrace.expressions.binder import LANGUAGES
from headrace.expressions.reference import refusals


@pytest.mark.parametrize(
    "language", ["datastage", "datastage_filter", "datastage_filter_nulls_high"]
)
def test_documented_examples(language, database):
    assert wrong(language, documented(language), database) == {}
    assert all(entry.help and entry.examples for entry in LANGUAGES.get(language).catalogue.all())


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_only_these_functions_stay_embedded(database):
    assert kept_embedded("datastage", database) == {
        *("Exp", "Ln", "Log10", "Ldexp", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Atan2"),
        *("Sinh", "Cosh", "Tanh", "RawToString", "Base64ToString", "UrlEncode", "UrlDecode"),
    }


def test_a_null_argument_gives_null_except_here(database):
    assert values_despite_null("datastage", database) == {
        ("Is True", 0): "0",
        ("If", 0): "no",
        ("If", 2): "yes",
        ("IsNull", 0): "1",
        ("IsNotNull", 0): "0",
        ("NullToValue", 0): "none",
        ("NullToZero", 0): "0",
        ("NullToEmpty", 0): "",
        ("MakeNull", 1): "-1",
        ("LastRowInGroup", 0): "1",
        **{(f"IsValid{kind}", 0): "0" for kind in ("Date", "Time", "Timestamp", "Decimal")},
        ("IsValid", 1): "0",
    }


def test_a_bad_argument_makes_the_row_bad_except_here():
    assert unspoilt_by_bad("datastage") == {
        ("If", 2),
        ("LastRowInGroup", 0),
        *((f"IsValid{kind}", 0) for kind in ("Date", "Time", "Timestamp", "Decimal")),
        ("IsValid", 1),
    }


FAILURES = {
    "1 / 0": "division by zero",
    "Div(1, 0)": "division by zero",
    "Mod(1, 0.5)": "division by zero",
    "Rem(1, 0)": "division by zero",
    "Rnd(0)": "division by zero",
    'UpCase("x") + 1': "'X' is not a valid double",
    'Trim("") + 1': "'' is not a valid double",
    'Trim("12345678901234567") + 1': "too long for a float",
    "Pwr(1e300, 2)": "no finite value",
    "Pwr(-1, 0.5)": "no finite value",
    "Sqrt(-1)": "no finite value",
    "Ln(0)": "no finite value",
    "Log10(0)": "no finite value",
    "Exp(1000)": "no finite value",
    "Asin(2)": "no finite value",
    "Acos(2)": "no finite value",
    "Ldexp(1, 5000)": "no finite value",
    "Ceil(1e30)": "does not fit bigint",
    'AsInteger("12x")': "not a valid bigint",
    "Int32FromDecimal(3000000000.5)": "does not fit integer",
    'Str("ab", 600000)': "longer than the limit",
    "Space(2000000)": "longer than the limit",
    'PadString("", "x", 2000000)': "longer than the limit",
    "Char(-1)": "not the code of a character",
    'Xtd("fg")': "hexadecimal digits",
    'BitCompress("102")': "binary digits",
    'Base64ToString("b")': "not Base64",
    'UrlDecode("%FF")': "not UTF-8",
    'RegexMatch("a", Trim("("))': "not a regular expression",
    "DateFromComponents(2023, 2, 29)": "2023, 2, 29 is not a date",
    "TimeFromComponents(24, 0, 0, 0)": "is not a time",
    "DateFromJulianDay(0)": "outside the years",
    'DateOffsetByDays("9999-12-31", 1)': "outside the years",
    'DateOffsetByComponents("9999-12-31", 0, 1, 0)': "outside the years",
    'TimestampOffsetBySeconds("9999-12-31 23:59:59", 1)': "no valid timestamp",
    "TimestampFromTimet(999999999999)": "outside the years",
    'WeekdayFromDate("2024-01-01", "noon")': "not a day of the week",
    'YearFromDate(Trim("soon"))': "'soon' is not a valid timestamp",
    'NextValidDate("2024-13-01")': "not near a date",
    'StringToDate("2023-02-29")': "not a valid date in the format %yyyy-%mm-%dd",
    'StringToDate("2023-2-9")': "not a valid date",
    'StringToDate("9/2/2023", "%dd/%mm/%yyyy")': "not a valid date",
    'StringToDate("2023366", "%yyyy%ddd")': "not a valid date",
    'StringToDate("29.02.00", "%dd.%mm.%yy")': "not a valid date",
    'StringToTime("24:00:00")': "not a valid time",
    'StringToTimestamp("2024-01-01")': "not a valid timestamp",
    'StrToTimestampOrInvalid("soon")': "not a valid timestamp",
    "DecimalToDate(120240101)": "not a valid date",
    "DecimalToTime(246000)": "not a valid time",
    'StringToDecimal("1.2.3")': "not a valid decimal",
    'StringToDecimal("1.00000000000x")': "not a valid decimal",
    'StrToNum("inf")': "not a number",
    'Iconv("31/02/2024", "D/DMY")': "not a date by the code",
    'Iconv("noon", "MT")': "not a time",
    'Oconv(9999999, "D")': "outside the years",
    'If 1 Then ForceError("no rate") Else 2': "no rate",
    '"a" : ForceError("no rate")': "no rate",
    'IsValidDate(ForceError("no rate"))': "no rate",
    ('"abcd"', "varchar(3)"): "too long for varchar(3)",
    ('"99999999999"', "integer"): "not a valid integer",
    ("DecimalToDecimal(100.5)", "decimal(4,2)"): "does not fit decimal(4,2)",
}


def test_failures_give_their_reason(database):
    assert (
        wrong("datastage", {key: Bad(reason) for key, reason in FAILURES.items()}, database) == {}
    )


EDGES = {
    '"n" : 6 / 3 : "," : 1.50 : "," : (1 < 2)': "n2,1.5,1",
    '"[" : StrToDecimalOrNull("-1.5", 3, 2) : StrToDecimalOrNull("1.5", 3, 2) : "]"': "[-001.50 001.50]",
    'StrToDecimalOrNull("2", 3, 2) / 3': "0.6666666667",
    'Trim("abc") = 0': "0",
    'Trim("010") > 9': "1",
    'Trim("9007199254740993") = 9007199254740992': "0",
    '5 <> ""': "1",
    'If "0.0" Then 1 Else If "x" Then 2 Else 3': "2",
    'If 1 Then 5 Else "none"': "5",
    'If 0 Then CurrentDate() Else "9999-12-31"': "9999-12-31",
    'If 0 Then CurrentDate() Else ""': "",
    '"a" : If 0 Then "b" Else "c" : "d"': "acd",
    "1 Or 0 And 0": "1",
    "Not(0) + 1": "2",
    "-2 ^ 2": "-4.0",
    "1 # 2 & 3 =< 3 ! 0": "1",
    '"a" cat 1 EQ "a1"': "1",
    '"abc"[0,2] : "abc"[3,-1] : "abc"[9]': "ababc",
    'Trim(" a" : Char(9) : " b" : Char(9))': "a\tb",
    'Trim("a..b", "")': "a..b",
    'Trim("^^a^^b^", "^")': "a^b",
    'Compare("v1.10", "v1.9", "R")': "1",
    'Alpha("東京") : Alpha("") : AlNum("a_")': "100",
    '"12-AB" Matches "0N" : @VM : "2N\'-\'..."': "1",
    '"12" Matches "~2N"': "0",
    'RegexSearch("ab", "$") : RegexSearch("ab", "^b")': "2-1",
    "Div(0.3, 0.1)": "3.0",
    "Mod(7.9, 2)": "1",
    "Dtx(-1) : BitExpand(0)": "FFFFFFFFFFFFFFFF0",
    'DecimalToString(4, "fix_zero")': "0" * 27 + "4." + "0" * 10,
    'NextWeekdayFromDate("2024-02-12", "mon")': "2024-02-12",
    'NthWeekdayFromDate("2024-02-10", "Mon", -2)': "2024-01-29",
    'DateToString("2024-12-30", "%(eeee,u) %ddd %WW %e %E %(m,s) 100%% \'%yy")': "MONDAY 365 01 2 1 12 100% '24",
    'TimeToString("01:02:03.456789", "%hh:%nn:%ss.3")': "01:02:03.456",
    'StringToTimestamp("Fri Feb 9 13:05:00 2024", "%eee %mmm %d %hh:%nn:%ss %yyyy")': "2024-02-09 13:05:00",
    'StringToTime("20: 6:58", "%(h,s):%(n,s):%(s,s)")': "20:06:58",
    'StringToDate("24060", "%2000yy%ddd")': "2024-02-29",
    'StringToDate("09-FEB-49", "%dd-%mmm-%1950yy")': "2049-02-09",
    'StringToDate("2024-02-09T13:05", "%yyyy-%mm-%ddT%hh:%nn")': "2024-02-09",
    'StringToTimestamp("20240209", "%yyyy%mm%dd")': "2024-02-09 00:00:00",
    'StringToTimestamp("2024-02-09 13:05:00.25")': "2024-02-09 13:05:00.250000",
    "DecimalToTime(30405)": "03:04:05",
    'IsValid("decimal[4,2]", "12.345") : IsValid("string[max=2]", "ab") : IsValid("uint64", "-1")': "010",
    'Oconv(20494, "D") : "|" : Oconv(20494, "D2/") : "|" : Oconv(20494, "DWA")': "09 FEB 2024|02/09/24|FRIDAY",
    'Oconv(47100, "MTH") : Oconv("a1b2", "MCN")': "01:05pm12",
    'Iconv("2024-02-09", "D-YMD[4,2,2]") : Iconv("9 Feb 24", "D")': "2049420494",
    'Fmt(7, "R%3") : Fmt("a", "3L") : Fmt(-1234567.891, "R2,")': "007a  -1,234,567.89",
    ("2.999", "integer"): "2",
    ("2 / 3", "decimal(3,2)"): "0.66",
    ('"-2.999"', "decimal(3,2)"): "-2.99",
    ('StringToDecimal("2.3400001", "ceil")', "decimal(3,2)"): "2.35",
    ('StringToDecimal("-2.345", "round_inf")', "decimal(3,2)"): "-2.35",
    ('If 1 Then DFloatToDecimal(2 / 3, "round_inf") Else 0', "decimal(3,2)"): "0.67",
    ('DecimalToDecimal(2.5, "ceil") * 2', "integer"): "5",
    ('DateToDecimal("2024-02-09")', "decimal(10,2)"): "202402.09",
    ("CurrentTimestamp()", "date"): "2024-06-01",
}


def test_edges(database):
    assert wrong("datastage", EDGES, database) == {}


DATE_CODES = {
    "D": "09 FEB 2024",
    "D0": "09 FEB",
    "D/": "02/09/2024",
    "D2/": "02/09/24",
    "D0/": "02/09",
    "D1-": "02-09-4",
    "D3.E": "09.02.024",
    "D4%": "02%09%2024",
    'D2"': '02"09"24',
    "D(": "02(09(2024",
    "DYMD": "2024 02 09",
    "DY": "2024",
    "D0Y": "",
    "D2-YMD[4, 2, 2]": "2024-02-09",
    "D-YMD[2]": "24-02-09",
    "D2/DMY[Z,Z,Z]": "9/2/24",
    "D:DMY[,A3]": "09:FEB:2024",
    "D-YJ": "2024-40",
    "D WAQW": "FRIDAY 1 5",
}


def test_dates_are_written_by_their_codes(database):
    examples = {f"Oconv(20494, '{code}')": text for code, text in DATE_CODES.items()}
    examples |= {f"Oconv(@NULL, '{code}')": None for code in ("D/", "D", "D-YJ")}
    examples |= {"Oconv(0, 'D2-')": "12-31-67", "Oconv(-718430, 'D/')": "01/01/0001"}
    examples["Oconv(3000000, 'D/')"] = Bad("outside the years")
    assert wrong("datastage", examples, database) == {}


def test_fields_agree_with_splitting(database):
    cases = {}
    for text, first, count in product(("", "a", ";a;;é"), (0, 2, 5), (0, 2)):
        parts, start = text.split(";"), max(first, 1) - 1
        cases[f'Field("{text}", ";", {first}, {count})'] = ";".join(
            parts[start : start + max(count, 1)]
        )
        stored = (parts + [""] * start)[:start] + ["x", ""][: count or 1] + parts[start + count :]
        cases[f'FieldStore("{text}", ";", {first}, {count}, "x")'] = ";".join(stored)
        changed = ";".join(parts[start:]).replace(";", "--", count or -1)
        cases[f'Change("{text}", ";", "--", {count}, {first})'] = ";".join(
            [*parts[:start], *[changed][: len(parts) > start]]
        )
        places = [place + 1 for place, each in enumerate(text) if each == ";"]
        cases[f'Index("{text}", ";", {first})'] = str(
            places[first - 1] if 0 < first <= len(places) else 0
        )
    assert wrong("datastage", cases, database) == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"a" : UpCse("b")', "Unknown function UpCse. Did you mean UpCase? (at character 7"),
        ("@INROWNM", "Unknown system variable @INROWNM. Did you mean @INROWNUM?"),
        ("1 + If 1 Then 2", "The If at character 5 needs an Else."),
        ("1 + * 2", "* cannot stand here. (at character 5"),
        ('"open', "never closed"),
        ('Left("a")', "Write Left(string, length)."),
        ('"${P}"', "Join it on instead: 'text' : ${NAME}"),
        ('DateToString("2024-01-01", "%Y")', "cannot have %Y"),
        ('StringToTime("10:00", "%hh:%mm")', "Write minutes as %nn."),
        ('StringToDate("10", "%dd")', "needs a year"),
        ('DecimalToDecimal(1, "round")', "Did you mean round_inf?"),
        ('IsValid("int33", "1")', "Did you mean int32?"),
        ('Oconv(1, "D-YMD[2A]")', "Oconv does not support the code"),
        ('Oconv(1, "G0|1")', "Oconv does not support the code"),
        ("DSHostName", "DSHostName is not supported. Declare a parameter"),
    ],
)
def test_a_bad_expression_says_where_and_what(text, message):
    assert message in tree_of("datastage", text).reason


def test_what_is_left_is_refused_by_name():
    for name in refusals("datastage"):
        assert tree_of("datastage", f"{name}(1)").reason.startswith(f"{name} is not supported. ")
