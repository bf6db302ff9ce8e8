"""Single values that users type: parameters, defaults, `initial` and saved cursors."""

import json
import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Context, Decimal, DecimalException, Inexact, InvalidOperation

from headrace.model.errors import Location, Mistake
from headrace.model.types import DEFAULT_FRACTION, INTEGER_BITS, DataType, Kind

TRUE_WORDS = ("true", "t", "yes", "y", "on", "1")
FALSE_WORDS = ("false", "f", "no", "n", "off", "0")
NUMBER_PATTERN = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?"
INFINITY_PATTERN = "[+-]?[iI][nN][fF](?:[iI][nN][iI][tT][yY])?"
UNDERFLOW_PATTERN = "[^eE]*[1-9].*"
"""Matches a number that is not zero, whatever a double makes of it."""
HEX_PATTERN = "(?:[0-9a-fA-F]{2})*"
YEAR_PATTERN = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
DATE_PATTERN = YEAR_PATTERN + "-[0-9]{1,2}-[0-9]{1,2}"
OFFSET_PATTERN = r"(?:Z|[+-](?:0[0-9]|1[0-5])(?::?[0-5][0-9])?)"


def years_of(data_type: DataType) -> range:
    """The years that a date or timestamp type spans. Nanoseconds must fit in 64 bits."""
    return range(1678, 2262) if data_type.fraction > DEFAULT_FRACTION else range(1, 10000)


def clock_pattern(fraction: int) -> str:
    """Times of day with no more than `fraction` significant digits of a second."""
    digits = f"[0-9]{{1,{fraction}}}0*" if fraction else "0+"
    return rf"(?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.{digits})?)?"


def iso_pattern(data_type: DataType) -> str:
    """The texts that convert exactly to a date or time type."""
    if data_type.kind is Kind.DATE:
        return rf"{DATE_PATTERN}(?:[ T]0?0:00(?::00(?:\.0+)?)?)?"
    of_day = clock_pattern(data_type.fraction)
    if data_type.kind is Kind.TIME:
        return of_day
    offset = f"(?: ?{OFFSET_PATTERN})?" if data_type.kind is Kind.TIMESTAMPTZ else ""
    return f"{DATE_PATTERN}(?:[ T]{of_day}{offset})?"


@dataclass(frozen=True, order=True)
class Precise:
    """A time with more fraction digits than Python's own types hold."""

    moment: datetime | time
    nanoseconds: int


Value = bool | int | Decimal | float | str | bytes | date | time | datetime | Precise | None


def parse_value(text: str, data_type: DataType, at: Location = ()) -> Value:
    """Convert text exactly, by the rules that a file's declared columns follow."""
    try:
        return _parse(text, data_type)
    except (ValueError, OverflowError, DecimalException, RecursionError):
        advice = " Dates are written YYYY-MM-DD." if data_type.is_dated else ""
        raise Mistake(f"{text!r} is not a valid {data_type}.{advice}", "bad-value", at) from None


def _parse(text: str, data_type: DataType) -> Value:
    if data_type.is_text:
        counted = text.rstrip(" ") if data_type.kind is Kind.CHAR else text
        _require(data_type.size is None or len(counted) <= data_type.size)
        text.encode()  # refuses the stand-ins that Python uses for undecodable arguments
        return text
    if data_type.kind is Kind.JSON:
        json.loads(text, parse_int=str, parse_constant=lambda _: _require(False))
        return text
    text = text.strip(" \t")
    if data_type.kind is Kind.BOOLEAN:
        _require(text.lower() in TRUE_WORDS + FALSE_WORDS)
        return text.lower() in TRUE_WORDS
    if data_type.kind is Kind.BINARY:
        _require(re.fullmatch(HEX_PATTERN, text))
        return bytes.fromhex(text)
    return _parse_number(text, data_type) if data_type.is_number else _parse_iso(text, data_type)


def _parse_number(text: str, data_type: DataType) -> Value:
    if data_type.kind is Kind.DOUBLE and re.fullmatch(INFINITY_PATTERN, text):
        return float(text)
    _require(re.fullmatch(NUMBER_PATTERN, text))
    if data_type.kind is Kind.DOUBLE:
        double = float(text)
        _require(math.isfinite(double) and (double or not re.fullmatch(UNDERFLOW_PATTERN, text)))
        return double
    exactly = Context(prec=data_type.digits, traps=[Inexact, InvalidOperation])
    number = Decimal(text).quantize(Decimal(1).scaleb(-data_type.scale), context=exactly)
    if data_type.kind is Kind.DECIMAL:
        return number if number else abs(number)
    limit = 1 << (INTEGER_BITS[data_type.kind] - 1)
    _require(-limit <= number < limit)
    return int(number)


def _parse_iso(text: str, data_type: DataType) -> Value:
    _require(re.fullmatch(iso_pattern(data_type), text))
    padded = re.sub(r"(?<![0-9.])[0-9](?![0-9])", r"0\g<0>", text)
    padded = re.sub(r"(?<=:[0-9]{2}) |(?<=[0-9]) (?=[Z+-])", "", padded)
    moment: datetime | time
    if data_type.kind is Kind.TIME:
        moment = time.fromisoformat(padded)
    else:
        moment = datetime.fromisoformat(padded)
        if data_type.kind is Kind.DATE:
            return moment.date()
        if data_type.kind is Kind.TIMESTAMPTZ:
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        _require(moment.year in years_of(data_type))
    beyond = re.search(rf"\.[0-9]{{{DEFAULT_FRACTION}}}([0-9]{{1,3}})", text)
    nanoseconds = int(beyond[1].ljust(3, "0")) if beyond else 0
    return Precise(moment, nanoseconds) if nanoseconds else moment


def _require(holds: object) -> None:
    if not holds:
        raise ValueError


def format_value(value: Value) -> str:
    """The text of a value, as a written file has it."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.hex().upper()
        case Precise(moment, nanoseconds):
            text = moment.isoformat(timespec="microseconds").replace("T", " ")
            return re.sub(r"\.[0-9]{6}", lambda found: f"{found[0]}{nanoseconds:03}", text)
    return str(value)
