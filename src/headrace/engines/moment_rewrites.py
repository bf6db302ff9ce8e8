"""Dates and times put together from simple parts, for databases whose own readers guess."""

import re
from collections.abc import Callable, Mapping

from headrace.engines.dialect import Rewrite
from headrace.engines.rewriting import constant_text, sql
from headrace.expressions import build, moments
from headrace.expressions.build import Operand, call, shared, when
from headrace.expressions.counting import floor_mod, within
from headrace.expressions.tree import Call, Expr
from headrace.model.types import (
    BIGINT,
    DATE,
    DEFAULT_FRACTION,
    INTEGER,
    MAX_FRACTION,
    TIMESTAMP,
    VARCHAR,
    DataType,
)

ELEMENTS = {"Y": "YYYY", "y": "YY", "m": "MM", "d": "DD"}
ELEMENTS |= {"H": "HH24", "I": "HH12", "M": "MI", "S": "SS", "p": "AM"}
"""The `TO_CHAR` formats of the directives on which databases agree."""
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def cut_by_ticks(node: Call) -> Expr:
    """Casts would round a fraction, even into the next day."""
    (value,) = node.arguments
    return moments.from_units(moments.ticks(value), moments.tick_of(value.type), node.type)


def within_years(moment: Expr) -> Expr:
    """The moment, or null outside its type's years."""
    return moments.from_units(moments.ticks(moment), moments.tick_of(moment.type), moment.type)


def shown_digits(clock: DataType) -> int:
    """How many digits a fraction of a second is written with."""
    return MAX_FRACTION if clock.fraction > DEFAULT_FRACTION else DEFAULT_FRACTION


def date_maker(spelling: str) -> Rewrite:
    """`spelling` makes a date of three parts, carrying over a day that the month lacks."""

    def rewrite(node: Call) -> Expr:
        parts = list(map(shared, node.arguments))
        limits = zip(parts, (9999, 12, 31), strict=True)
        day = shared(sql(spelling, DATE, *(when(within(p, 1, most), p) for p, most in limits)))
        return when(build.equal(moments.calendar("day", day), parts[2]), day)

    return rewrite


def written(moment: Expr, layout: str) -> Expr:
    return sql("TO_CHAR({0}, {1})", VARCHAR, call("widen", moment.type, moment), layout)


def moment_writer(elements: Mapping[str, str]) -> Rewrite:
    """`elements` has the `TO_CHAR` format of each directive's letter."""

    def rewrite(node: Call) -> Expr:
        moment, directives = shared(node.arguments[0]), node.arguments[1]
        parts: list[Operand] = [
            written(moment, elements[letter]) if letter else text or "%"
            for letter, text in re.findall(
                "%([A-Za-z])|%%|([^%]+)", constant_text(directives, "the format")
            )
        ]
        return build.concat(*parts)

    return rewrite


def whole_number(digits: Expr) -> Expr:
    """The number that a few digits spell."""
    return sql("CAST({0} AS {type})", INTEGER, digits)


def seconds_since_1970(day: Expr | None, hour: Operand, minute: Operand, second: Operand) -> Expr:
    days = moments.ticks(day) if day else 0
    spelling = "(((CAST({0} AS {type}) * 24 + {1}) * 60 + {2}) * 60 + {3})"
    return sql(spelling, BIGINT, days, hour, minute, second)


def letters_of(directives: Expr) -> list[str]:
    return list(filter(None, re.findall("%%|%(.)", constant_text(directives, "the format"))))


def moment_reader(groups_of: Callable[[Expr, Expr, int], list[Expr]]) -> Rewrite:
    """`groups_of` gives a pattern's first few groups, which are null if the text does not match."""

    def rewrite(node: Call) -> Expr:
        text, directives, pattern = node.arguments
        letters = letters_of(directives)
        found = dict(zip(letters, groups_of(shared(text), pattern, len(letters)), strict=True))
        day = _day(found)
        if not found.keys() & {"H", "I"}:
            return moments.cut(day, TIMESTAMP)
        seconds = seconds_since_1970(
            day, _hour(found), _number(found, "M", 0, 59), _number(found, "S", 0, 59)
        )
        return moments.from_units(seconds, moments.SECOND, TIMESTAMP)

    return rewrite


def _number(found: Mapping[str, Expr], letter: str, lowest: int, highest: int) -> Expr:
    """A field's number, or the lowest if the format lacks it."""
    if letter not in found:
        return build.literal(lowest)
    number = shared(whole_number(found[letter]))
    return when(within(number, lowest, highest), number)


def _in_small_letters(word: Expr) -> Expr:
    return shared(call("translate", VARCHAR, word, _LETTERS.upper(), _LETTERS))


def _day(found: Mapping[str, Expr]) -> Expr:
    year = whole_number(found["Y"]) if "Y" in found else build.literal(1900)
    if "y" in found:
        year = sql("(1969 + MOD({0} + 31, 100))", INTEGER, whole_number(found["y"]))
    month, day = (whole_number(found[each]) if each in found else 1 for each in "md")
    for letter, size in (("B", None), ("b", 3)):
        if letter in found:
            word = _in_small_letters(found[letter])
            names = enumerate(moments.MONTHS.split(), 1)
            month = build.case((build.equal(word, name[:size]), place) for place, name in names)
    return moments.make_date(year, month, day)


def _hour(found: Mapping[str, Expr]) -> Expr:
    if "I" not in found:
        return _number(found, "H", 0, 23)
    later = when(build.equal(_in_small_letters(found["p"]), "pm"), 12, 0)
    return call("add", BIGINT, floor_mod(_number(found, "I", 1, 12), 12), later)
