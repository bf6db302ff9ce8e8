"""The layout of a text record, as a schema file says it: `delim=',', quote=double`."""

import codecs
import re
from collections.abc import Sequence
from typing import Any

from headrace.expressions.languages.datastage.formats import in_default_language
from headrace.importers.datastage import columns as cols
from headrace.importers.datastage import feeds
from headrace.importers.datastage.model import Column
from headrace.importers.datastage.step import VENDOR, Step
from headrace.importers.properties import Properties, Unconvertible
from headrace.model.errors import Mistake

LAYOUT = "A record's layout"
_ITEM = re.compile(r"""(\w+)\s*(?:=\s*('(?:\\.|[^'])*'|"(?:\\.|[^"])*"|\{[^{}]*\}|[^,\s]+))?""")
_ESCAPE = re.compile(r"\\(x[0-9A-Fa-f]{2}|[0-7]{1,3}|.)")
_WORDS = {"comma": ",", "tab": "\t", "null": "\0", "double": '"', "single": "'"}
_LINE_ENDS = {"\n": None, "\r\n": "crlf", "\r": "cr"}
_WHOLE_RECORD = "\x1f"
"""As the delimiter of a record that is one field, since no text holds it."""
_MOMENTS = ("date", "time", "timestamp")


def items(text: str) -> list[tuple[str, str]]:
    """Each value is as written, in its quotes."""
    return [(match[1], match[2] or "") for match in _ITEM.finditer(text)]


def unquoted(value: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567" or len(code) > 1:
            return chr(int(code.removeprefix("x"), 16 if code[0] == "x" else 8))
        return {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)

    return _ESCAPE.sub(character, value[1:-1]) if value[:1] in ("'", '"') else value


def encoding_of(name: str) -> str | None:
    """A character map, as DataStage names it."""
    name = re.sub(r"^(ASCL_)?(MS(?=\d))?", lambda match: "cp" * bool(match[2]), name.strip())
    try:
        return codecs.lookup(name).name if name else None
    except LookupError:
        raise Unconvertible(f"The character map {name}") from None


class Layout:
    """A column's own properties come before the record's."""

    def __init__(self, step: Step, text: str, columns: Sequence[Column]) -> None:
        self._step = step
        self.columns = columns
        self._record = Properties(VENDOR, LAYOUT, dict(items(text)))
        self._own = {c.name: Properties(VENDOR, LAYOUT, dict(items(c.format))) for c in columns}

    def get(self, name: str, column: Column | None = None) -> str | None:
        own = self._own[column.name].take(name) if column else None
        given = self._record.take(name) if own is None else own
        self._record.took([name])
        if given is None:
            return None
        return self._step.parameters.text(_WORDS.get(given) or unquoted(given))

    def account(self) -> None:
        unknown = {k: v for each in self._own.values() for k, v in each.unknown().items()}
        properties = Properties(VENDOR, LAYOUT, self._record.unknown() | unknown)
        self._step.draft.account_for(self._step.name, properties)

    @property
    def delimiter(self) -> str | None:
        """None for fixed widths."""
        given = self.get("delim_string") or self.get("delim") or "ws"
        for column, own in zip(self.columns, self._own.values(), strict=True):
            if "delim" in own.values and self.get("delim", column) != given:
                raise Unconvertible("A field with a delimiter of its own")
        if given in ("ws", "end") and len(self.columns) > 1:
            raise Unconvertible("Fields that end at any white space")
        if given in ("ws", "end"):
            return _WHOLE_RECORD
        if len(self.columns) == 1 and self._final == "end":
            has_width = given == "none" and self._width(self.columns[0]) is not None
            return None if has_width else _WHOLE_RECORD
        return None if given == "none" else given

    @property
    def _final(self) -> str | None:
        return self.get("final_delim_string") or self.get("final_delim")

    def quote(self, column: Column | None = None) -> str | None:
        given = self.get("quote", column)
        return None if given == "none" else given or None

    def null_text(self, column: Column) -> str | None:
        given = self.get("null_field", column)
        return given if column.is_nullable else None

    def settings(self) -> dict[str, Any]:
        """Those that reading and writing share, with every column's under `fields`."""
        delimiter, quotes = self.delimiter, {self.quote(each) for each in self.columns} - {None}
        if len(quotes) > 1 or (quotes and delimiter is None):
            raise Unconvertible("A record with several kinds of quotes, or quoted fixed widths")
        final = self._final or ("end" if delimiter == _WHOLE_RECORD else delimiter)
        if final not in ("end", "none", None, delimiter):
            raise Unconvertible("A final delimiter that is not the fields' own")
        settings: dict[str, Any] = {"format": "csv", "line_end": self._line_end()}
        if delimiter is None:
            settings |= {"format": "fixed", "widths": list(map(self._width, self.columns))}
            if None in settings["widths"]:
                raise Unconvertible("A field with neither a delimiter nor a width")
        else:
            self._ignore("padchar")
            settings["delimiter"] = "tab" if delimiter == "\t" else delimiter
            settings |= {"quote": next(iter(quotes), "none"), "final_delimiter": final == delimiter}
        settings |= {f"{kind}_format": self._moment_format(kind) for kind in _MOMENTS}
        settings["decimal_mark"] = self.get("decimal_separator")
        fields: dict[str, dict[str, Any]] = {each.name: {} for each in self.columns}
        for column in (each for each in self.columns if each.sql_type in _MOMENTS):
            own = self._moment_format(column.sql_type, column)
            if own != settings[f"{column.sql_type}_format"]:
                fields[column.name]["date_format"] = own
        return settings | {"fields": fields}

    def _ignore(self, name: str) -> None:
        for properties in (self._record, *self._own.values()):
            properties.took([name])

    def say_spellings(self) -> None:
        """For a stage that writes this layout. Every value converts, so none needs a default."""
        self._ignore("default")
        draft, name = self._step.draft, self._step.name
        if any(map(cols.is_float, self.columns)):
            draft.differs(name, feeds.FLOAT_TEXT)
        if self.delimiter is None and any(map(cols.is_integer, self.columns)):
            draft.differs(name, "An integer stands at the right of its fixed width.")

    def _line_end(self) -> str | None:
        given = self.get("record_delim_string") or self.get("record_delim")
        if given is None and self.get("record_length") == "fixed":
            return "none"
        return _LINE_ENDS.get(given or "\n", given)

    def _width(self, column: Column) -> int | None:
        if given := self.get("width", column):
            return int(given)
        return column.precision if cols.is_fixed(column) and column.precision else None

    def _moment_format(self, kind: str, column: Column | None = None) -> str | None:
        given = self.get(f"{kind}_format", column)
        try:
            found = given and in_default_language(given)
        except Mistake:
            found = None
        if given and not found:
            raise Unconvertible(f"A file with the format {given}")
        return found

    def reading(self) -> dict[str, Any]:
        settings = self.settings()
        for column in self.columns:
            if (text := self.null_text(column)) is not None and (text or cols.is_text(column)):
                settings["fields"][column.name]["null_text"] = [text]
        if self.delimiter not in (None, _WHOLE_RECORD) and self._final == "end":
            settings["rest_in_last"] = cols.is_text(self.columns[-1])
        settings["keep_padding"] = self.delimiter is None and any(map(cols.is_text, self.columns))
        return _short(settings | {"keep_empty_text": any(map(cols.is_text, self.columns))})

    def writing(self) -> dict[str, Any]:
        settings = self.settings()
        is_quoted = any(map(self.quote, self.columns))
        for column in self.columns:
            own = settings["fields"][column.name]
            if text := self.null_text(column):
                own["null_text"] = text
            if is_quoted and not self.quote(column):
                own["quoted"] = "never"
        settings["zero_fill"] = any(map(cols.is_decimal, self.columns))
        return _short(settings | {"quote_all": is_quoted})


def _short(settings: dict[str, Any]) -> dict[str, Any]:
    return settings | {"fields": {name: own for name, own in settings["fields"].items() if own}}
