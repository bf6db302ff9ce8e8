"""Reads and writes dates and times by DataStage's formats, such as `%dd-%mmm-%yyyy %hh:%nn`."""

import re
from dataclasses import dataclass
from itertools import groupby

from headrace.expressions import build, moments
from headrace.expressions.build import call, shared, when
from headrace.expressions.conversion import BLANKS, parse, to_text
from headrace.expressions.counting import floor_mod, minus, plus, small
from headrace.expressions.date_arithmetic import days_since_monday, moved, on_day
from headrace.expressions.date_formats import format_moment, parse_moment
from headrace.expressions.moments import DAY, WEEKDAYS, calendar
from headrace.expressions.regular_expressions import escaped
from headrace.expressions.tree import Expr
from headrace.model.errors import Mistake
from headrace.model.types import INTEGER, TIMESTAMP, VARCHAR, DataType, Kind

DEFAULT_FORMATS = {
    Kind.DATE: "%yyyy-%mm-%dd",
    Kind.TIME: "%hh:%nn:%ss",
    Kind.TIMESTAMP: "%yyyy-%mm-%dd %hh:%nn:%ss",
}
_ONE_OR_TWO, _TWO = "[0-9]{1,2}", "[0-9]{2}"
_TAGS = {
    # What each reads, and the default language's element for it, if there is one.
    "yyyy": ("[0-9]{4}", "YYYY"),
    "yy": (_TWO, "YY"),
    "mmmm": ("[A-Za-z]{3,9}", "MMMM"),
    "mmm": ("[A-Za-z]{3}", "MON"),
    "mm": (_TWO, "MM"),
    "m": (_ONE_OR_TWO, "MM"),
    "ddd": ("[0-9]{3}", ""),
    "dd": (_TWO, "DD"),
    "d": (_ONE_OR_TWO, "DD"),
    "eeee": (f"(?:{'|'.join(f'{d}|{d.upper()}|{d.lower()}' for d in WEEKDAYS)})", ""),
    "eee": ("[A-Za-z]{3}", ""),
    "e": ("[1-7]", ""),
    "E": ("[1-7]", ""),
    "WW": (_TWO, ""),
    "W": (_ONE_OR_TWO, ""),
    "hh": (_TWO, "HH24"),
    "h": (_ONE_OR_TWO, "HH24"),
    "HH": (_TWO, "HH12"),
    "H": (_ONE_OR_TWO, "HH12"),
    "nn": (_TWO, "MI"),
    "n": (_ONE_OR_TWO, "MI"),
    "ss": (_TWO, "SS"),
    "s": (_ONE_OR_TWO, "SS"),
    "SSSSSS": ("[0-9]{1,6}", "FF6"),
    "SSS": ("[0-9]{1,3}", "FF3"),
    "aa": ("[AaPp][Mm]", "AM"),
}
_TAG = rf"([0-9]{{4}}(?=yy))?({'|'.join(_TAGS)})(?:(?<=s)\.([0-9]))?"
_TOKEN = re.compile(rf"%\({_TAG}((?: *, *[-+]?\w+)*) *\)|%{_TAG}|(%%|[^%])|%", re.DOTALL)
_OF_DATES = ("y", "m", "d", "e", "E", "W")
_CASES = {"u": "upper", "w": "lower"}


@dataclass(frozen=True)
class _Piece:
    """A tag of a format, or a character between two."""

    tag: str
    pattern: str
    element: str
    options: frozenset[str] = frozenset()
    first_year: int = 1900
    text: str = ""


def _mistake(format: str, complaint: str) -> Mistake:
    return Mistake(f"The format {format!r} {complaint}", "bad-format")


def _text_piece(character: str) -> _Piece:
    return _Piece("", escaped(character), '"' + character.replace('"', '""') + '"', text=character)


def _pieces(format: str) -> list[_Piece]:
    pieces = []
    for token in _TOKEN.finditer(format):
        cutoff, tag, digits = token.group(1, 2, 3) if token[2] else token.group(5, 6, 7)
        if token[8]:
            pieces.append(_text_piece(token[8][0]))
            continue
        options = frozenset(re.findall(r"[-+]?\w+", token[4] or ""))
        if not tag or options - set("svtuw"):
            known = ", ".join(f"%{tag}" for tag in _TAGS)
            rest = format[token.start() :][:12]
            raise _mistake(
                format, f"cannot have {rest}. Use {known}, with the options s, v, t, u or w."
            )
        pattern, element = _TAGS[tag]
        if options & set("sv") and pattern.startswith("[0-9]"):
            pattern = f"[0-9]{{1,{max(len(tag), 2)}}}"
        pieces.append(_Piece(tag, pattern, element, options, int(cutoff or 1900)))
        if int(digits or 0):
            pieces += [_text_piece("."), _Piece("S", f"[0-9]{{1,{digits}}}", f"FF{digits}")]
    return pieces


def _joined(pieces: list[_Piece]) -> str:
    """The default language's format, in which touching quotes would stand for a quote."""
    runs = groupby(pieces, lambda piece: not piece.tag)
    return "".join(
        _text_piece("".join(p.text for p in run)).element
        if is_text
        else "".join(p.element for p in run)
        for is_text, run in runs
    )


def in_default_language(format: str) -> str | None:
    """The same format as a file's settings take it, if they can say it."""
    pieces = _pieces(format)
    if any(not piece.element or piece.options or piece.tag == "yy" for piece in pieces):
        return None
    return re.sub(r'"([-/.:, ]+)"', r"\1", _joined(pieces))


def _whole_text(pieces: list[_Piece], grouped: list[_Piece]) -> str:
    patterns = (
        " ?" * ("s" in p.options) * max(len(p.tag) - 1, 1)
        + (f"({p.pattern})" if any(p is each for each in grouped) else p.pattern)
        for p in pieces
    )
    return f"^[{BLANKS}]*{''.join(patterns)}[{BLANKS}]*$"


def _require_complete(format: str, pieces: list[_Piece], target: DataType) -> None:
    tags = {piece.tag for piece in pieces}
    letters = {tag[:1] for tag in tags}
    if sum(piece.tag in ("m", "mm") for piece in pieces) > (1 if target.is_dated else 0):
        raise _mistake(format, "has a month where the minutes belong. Write minutes as %nn.")
    if target.is_dated and not ("y" in letters and ("ddd" in tags or {"m", "d"} <= letters)):
        raise _mistake(format, "needs a year, and either a month and a day or %ddd.")
    if ("H" in letters) != ("aa" in tags):
        raise _mistake(format, "must have either %hh alone, or %HH with %aa.")


def _read_whole(text: Expr, pieces: list[_Piece], target: DataType) -> Expr:
    """Reads the tags that the default language has, from a text that is known to fit."""
    read = [piece for piece in pieces if piece.tag and piece.element]
    if any(piece.options or not piece.element for piece in pieces):
        apart = "~".join(f"\\{place + 1}" for place in range(len(read)))
        text = call("replace_matches", VARCHAR, text, _whole_text(pieces, read), apart)
        return parse_moment(text, "~".join(piece.element for piece in read), target)
    return parse_moment(text, _joined(pieces), target)


def read_moment(text: Expr, format: str | None, target: DataType) -> Expr:
    """The value that a text spells, or null if it does not match the format."""
    text, pieces = shared(text), _pieces(format or DEFAULT_FORMATS[target.kind])
    if format is None or format == DEFAULT_FORMATS[target.kind]:
        fraction = [_Piece("S", r"(?:\.[0-9]+)?", "")] * target.has_clock
        return when(build.matches(text, _whole_text(pieces + fraction, [])), parse(text, target))
    _require_complete(format, pieces, target)
    has_date = any(piece.tag.startswith(_OF_DATES) for piece in pieces)
    has_time = any(piece.tag and not piece.tag.startswith(_OF_DATES) for piece in pieces)
    moment = shared(_read_whole(text, pieces, TIMESTAMP if has_date and has_time else target))
    for piece in pieces:
        if piece.tag == "yy":
            century = floor_mod(minus(calendar("year", moment), piece.first_year), 100)
            year = small(plus(century, piece.first_year))
            day = moments.make_date(year, calendar("month", moment), calendar("day", moment))
            moment = shared(on_day(moment, day))
    for piece in pieces:
        if piece.tag == "ddd":
            digits = call("first_match", VARCHAR, text, _whole_text(pieces, [piece]), 1)
            later = shared(moved(moment, minus(parse(digits, INTEGER), 1), DAY, moment.type))
            moment = when(build.equal(calendar("year", later), calendar("year", moment)), later)
    return when(build.matches(text, _whole_text(pieces, [])), moments.cut(moment, target))


def _written_alone(moment: Expr, piece: _Piece) -> Expr:
    monday = shared(days_since_monday(moment))
    numbers = {
        "ddd": calendar("day_of_year", moment),
        "W": calendar("iso_week", moment),
        "WW": calendar("iso_week", moment),
        "e": plus(floor_mod(plus(monday, 1), 7), 1),
        "E": plus(monday, 1),
    }
    if piece.tag in numbers:
        text = to_text(numbers[piece.tag])
        is_fixed = len(piece.tag) > 1 and "v" not in piece.options
        return call("pad_left", VARCHAR, text, len(piece.tag), "0") if is_fixed else text
    if piece.tag == "eeee":
        return build.case((build.equal(monday, n), name) for n, name in enumerate(WEEKDAYS))
    return format_moment(moment, piece.element or "DY")


def _with_options(text: Expr, piece: _Piece) -> Expr:
    for option in sorted(piece.options & _CASES.keys()):
        text = call(_CASES[option], VARCHAR, text)
    if "s" in piece.options:
        text = shared(text)
        spaced = build.concat(" ", call("text_from", VARCHAR, text, 2))
        return when(build.test("starts_with", text, "0"), spaced, text)
    return text


def write_moment(moment: Expr, format: str) -> Expr:
    """A date, time or timestamp as text. Numbers are written at their full width."""
    pieces, parts = _pieces(format), []
    if not moment.type.is_dated and any(piece.tag.startswith(_OF_DATES) for piece in pieces):
        raise _mistake(format, "has a part of a date, which a time lacks. Write minutes as %nn.")
    if re.search("%h+:%m", format):
        raise _mistake(format, "has a month where the minutes belong. Write minutes as %nn.")
    for is_plain, run in groupby(pieces, lambda piece: bool(piece.element) and not piece.options):
        if is_plain:
            parts.append(format_moment(moment, _joined(list(run))))
        else:
            parts += [_with_options(_written_alone(moment, piece), piece) for piece in run]
    return build.concat(*parts) if parts else format_moment(moment, "")
