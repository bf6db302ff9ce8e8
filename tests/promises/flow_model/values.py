"""The model's types, and awkward values and names."""

import unicodedata
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Context, Decimal
from fractions import Fraction
from functools import total_ordering

MAX_DIGITS = 38
_WIDE = Context(prec=200)


class Bad(Exception):
    """The row is bad."""


@dataclass(frozen=True)
class Type:
    kind: str
    scale: int = 0


WHOLE, TEXT, DATE, TIMESTAMP = Type("number"), Type("text"), Type("date"), Type("timestamp")
BOOLEAN, DOUBLE = Type("boolean"), Type("double")
CHAR, INSTANT = Type("char"), Type("timestamptz")


@total_ordering
@dataclass(frozen=True, eq=False)
class Padded:
    """The value of a `char(n)`, whose trailing spaces count for nothing."""

    text: str

    def __str__(self):
        return self.text

    def __hash__(self):
        return hash(self.text.rstrip(" "))

    def __eq__(self, other):
        return isinstance(other, Padded) and self.text.rstrip(" ") == other.text.rstrip(" ")

    def __lt__(self, other):
        return self.text.rstrip(" ") < other.text.rstrip(" ")


def exact(number, scale, digits=MAX_DIGITS):
    """A number at a scale. A half rounds away from zero."""
    shifted = Fraction(number) * 10**scale
    units = int(abs(shifted) + Fraction(1, 2))
    if units >= 10**digits:
        raise Bad
    return Decimal(-units if shifted < 0 else units).scaleb(-scale, _WIDE)


def common(*types):
    return max(types, key=lambda each: each.scale)


def widened(value, to):
    return exact(value, to.scale) if value is not None and to.kind == "number" else value


def spelled(value):
    """As a written file has it."""
    if isinstance(value, bool):
        return str(value).lower()
    if getattr(value, "tzinfo", None):
        return str(value.astimezone(UTC))
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def given(value):
    """As a source has it."""
    return str(value) if isinstance(value, datetime) else spelled(value)


def _numbers(scale, lowest, highest):
    small = [0, 1, -1, 2, 3, 7, 10, Fraction(1, 2), Fraction(-5, 2), Fraction(1, 3)]
    units = [int(each * 10**scale) for each in small] + [1, lowest, highest, highest // 2]
    held = [each for each in units if lowest <= each <= highest]
    return Type("number", scale), [exact(Fraction(each, 10**scale), scale) for each in held]


def _integers(bits):
    return _numbers(0, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def _decimals(digits, scale):
    return _numbers(scale, 1 - 10**digits, 10**digits - 1)


TEXTS = [
    *("", " ", "a", "A", "a ", " a", "b", "B", "ab", "Z", "_", "%", "\\", "\\N", "null", "NULL"),
    *("1", "01", "10", "9", "-2.50", " 7 ", "1e2", "2.6", "2024-02-29", "2023-02-29", "true"),
    *("é", "e\u0301", "ß", "İ", "ǆ", "\uffff", "😀", "\u202eא", "\ufeff", "\u00a0"),
    *("it's", '"', '""', "a,b", "a\nb", "\r", "\r\n", "\t", "$$", "{0}", "%s", "?", "=1+1", "\\."),
]
_DAYS = [date.min, date.max, date(1582, 10, 10), date(1969, 12, 31), date(2024, 2, 29)]
_MOMENTS = [datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999_999)]
_INSTANTS = [
    datetime(*parts, tzinfo=timezone(timedelta(hours=hours)))
    for *parts, hours in [
        (1, 1, 2, 0),
        (9999, 12, 30, 0),
        (1969, 12, 31, 23, 59, 59, 999_999, 0),
        (2024, 3, 31, 1, 30, 0),
        (2024, 3, 31, 7, 0, 5.5),
        (2024, 3, 30, 20, 0, -8),
    ]
]
_CODES = [Padded(each) for each in ("", " ", "a", "a ", "a  ", " a", "a\t", "A", "ab", "é ", "😀")]
DECLARED = {
    "smallint": _integers(16),
    "integer": _integers(32),
    "bigint": _integers(64),
    "decimal(5,2)": _decimals(5, 2),
    "decimal(18,4)": _decimals(18, 4),
    "decimal(38,0)": _decimals(38, 0),
    "decimal(38,20)": _decimals(38, 20),
    "double": (DOUBLE, [0.0, 0.1, -1.5, 1 / 3, 1e21, 5e-324, -1.7976931348623157e308]),
    "varchar": (TEXT, TEXTS),
    "varchar(12)": (TEXT, TEXTS),
    "char(3)": (CHAR, _CODES),
    "char(5)": (CHAR, _CODES),
    "timestamptz": (INSTANT, _INSTANTS),
    "date": (DATE, [*_DAYS, date(2024, 3, 1)]),
    "timestamp": (TIMESTAMP, [*_MOMENTS, datetime(2024, 2, 29), datetime(2024, 3, 31, 2, 30)]),
    "boolean": (BOOLEAN, [True, False]),
}

NAMES = [
    *("k", "Amount", "select", "order", "null", "rowid", "value", "position", "place", "count"),
    *("c0", "value_1", "row_number", "origin", "input", "file", "line", "left", "1", "_"),
    *("Unit Price", "a.b", "a'b", 'a"b', "a`b", "a,b", "a\\", "a\nb", "[a]", "a;--", "/*", "*"),
    *("{0}", "%s", "100%", "?", "$1", ":a", "größe", "İ", "名前", "😀", "<b>", "=A1", "x desc"),
]


def any_text(random):
    characters = (chr(random.randrange(1, 2 ** random.choice([7, 11, 17]))) for _ in range(4))
    return "".join(each for each in characters if unicodedata.category(each) not in ("Cs", "Cn"))


def some_values(declared, random):
    """Few enough that rows repeat them."""
    of_type, values = DECLARED[declared]
    chosen = random.choices(values, k=random.choice([1, 3, 4, 8]))
    return chosen + [any_text(random)] * (of_type == TEXT) + [None] * random.choice([0, 1, 1, 3])


def new_name(random, taken):
    folded = {name.lower() for name in taken}
    return random.choice([name for name in NAMES if name.lower() not in folded])


def quoted(name):
    return '"' + name.replace('"', '""') + '"'
