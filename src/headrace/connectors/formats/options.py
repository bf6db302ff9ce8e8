"""The settings that `read_file` and `write_file` pass to a format."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    ValidationInfo,
    field_validator,
    model_validator,
)

from headrace.connectors.formats import FORMATS, given_format
from headrace.connectors.formats.encodings import checked_encoding
from headrace.model.controls import ColumnName, Hint
from headrace.model.errors import Mistake
from headrace.model.limits import MAX_FIXED_LENGTH
from headrace.model.names import fold, require_distinct
from headrace.model.settings import AnyText, Names, Settings
from headrace.model.types import DataType, Kind

if TYPE_CHECKING:
    from headrace.connectors.formats.base import Format

_NAMED_CHARACTERS = {"tab": "\t", "space": " ", "lf": "\n", "crlf": "\r\n", "cr": "\r", "none": ""}
_ESCAPED = re.compile(r"\\(?:[tnr0]|x[0-9a-fA-F]{2})")


def _characters(text: str) -> str:
    """Those that cannot be typed have names, or escapes such as `\\x01`."""
    named = _NAMED_CHARACTERS.get(text.lower(), text)
    return _ESCAPED.sub(lambda found: found[0].encode().decode("unicode_escape"), named)


def _checked_delimiter(text: str) -> str:
    delimiter = _characters(text)
    if not delimiter or any(character in delimiter for character in '"\r\n'):
        raise Mistake(f"A delimiter is `tab`, or text with no quote or line end, not {text!r}.")
    return delimiter


def _checked_mark(text: str) -> str:
    mark = {"double": '"', "single": "'"}.get(text.lower()) or _characters(text)
    if len(mark) > 1 or mark.isspace():
        raise Mistake(f"Give one character, or `none`, not {text!r}.")
    return mark


def _checked_null_text(text: str) -> str:
    if any(character in text for character in '"\r\n\0'):
        raise Mistake("This cannot hold a quote or a line end, since a null is never in quotes.")
    return text


def _checked_count_pattern(text: str) -> str:
    try:
        groups = re.compile(text).groups
    except (re.error, OverflowError) as error:
        raise Mistake(f"This is not a regular expression: {error}.") from None
    if groups != 1:
        raise Mistake("Put one group around the count, as in 'TRAILER,([0-9]+)'.")
    return text


def _format_fields(format: str) -> set[str]:
    from headrace.expressions.date_formats import format_fields

    return format_fields(format)


def _checked_moment_format(text: str) -> str:
    if not _format_fields(text):
        raise Mistake(f"{text!r} has no part of a date or time. Write it as in DD-MM-YYYY.")
    return text


def _checked_time_format(text: str) -> str:
    if _format_fields(text) & {"year", "month", "day", "weekday", "offset's hour"}:
        raise Mistake("A time has no date or offset. Use `timestamp_format` for timestamps.")
    return text


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


MomentFormat = Annotated[str, AfterValidator(_checked_moment_format)]
Encoding = Annotated[str, AfterValidator(checked_encoding)]
Mark = Annotated[str, AfterValidator(_checked_mark)]
LineEnd = Annotated[str, AfterValidator(_characters)]
Length = Annotated[int, Field(ge=1, le=MAX_FIXED_LENGTH)]
Texts = Annotated[
    list[AnyText], BeforeValidator(_listed, json_schema_input_type=list[AnyText] | AnyText)
]


class ValueOptions(Settings):
    null_text: Annotated[AnyText, AfterValidator(_checked_null_text)] = Field(
        default="", description="A field that means null, unless it is in quotes."
    )
    date_format: MomentFormat | None = Field(
        default=None,
        description="How dates are spelled, such as `DD-MM-YYYY`. By default they are ISO.",
    )
    timestamp_format: MomentFormat | None = Field(
        default=None, description="How timestamps are spelled, such as `DD-MM-YYYY HH24:MI:SS`."
    )
    time_format: Annotated[MomentFormat, AfterValidator(_checked_time_format)] | None = Field(
        default=None, description="How times of day are spelled, such as `HH12:MI AM`."
    )
    decimal_mark: Literal[".", ","] = Field(
        default=".", description="The mark before a number's decimals."
    )

    def moment_format(self, data_type: DataType) -> str | None:
        """The format that suits a column. None means ISO."""
        if not data_type.is_dated:
            return self.time_format if data_type.kind is Kind.TIME else None
        format = self.date_format
        if data_type.has_clock:
            # A `date_format` with a time of day can only be meant for timestamps too.
            has_clock = format and "hour" in _format_fields(format)
            format = self.timestamp_format or (format if has_clock else None)
        has_offset = format and "offset's hour" in _format_fields(format)
        return None if has_offset and data_type.kind is not Kind.TIMESTAMPTZ else format


class ParseOptions(ValueOptions):
    thousands_mark: Literal[",", ".", " ", "'"] | None = Field(
        default=None, description="The mark between a number's groups of three digits."
    )
    negatives: Literal["leading", "trailing", "brackets", "typographic"] = Field(
        default="leading",
        description="How a negative number may be spelled, besides `-12`: as `12-`, as `(12)`, or"
        " with a typographic minus.",
    )
    unit: AnyText = Field(
        default="",
        pattern="^[^-+0-9()]*$",
        description="A sign or code, such as `$`, `EUR` or `%`, that may stand beside a number.",
    )
    trim: bool = Field(default=False, description="Remove the spaces around each text.")

    @field_validator("date_format", "timestamp_format", "time_format")
    @classmethod
    def _check_readable(cls, format: str | None, info: ValidationInfo) -> str | None:
        if format is None:
            return None
        from headrace.expressions.date_formats import check_format

        check_format(format)
        if info.field_name != "time_format" and "year" not in _format_fields(format):
            raise Mistake(f"{format!r} has no year. Add YYYY, or use `time_format` for times.")
        return format

    @model_validator(mode="after")
    def _check_marks(self) -> Self:
        if self.thousands_mark == self.decimal_mark:
            message = "This is also the decimal mark. Set `decimal_mark` too."
            raise Mistake(message, at=("thousands_mark",))
        return self


class _ByFormat(Settings):
    """Its form shows only the settings that apply to the file's format."""

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        schema = super().__get_pydantic_json_schema__(core, handler)
        known = FORMATS.all()
        for name, each in handler.resolve_ref_schema(schema)["properties"].items():
            if len(formats := cls._formats_of(name, known)) < len(known):
                each["x-when"] = {"setting": "format", "values": formats}
                each["x-advanced"] = bool(cls.basic) and name not in cls.basic
        return schema

    @classmethod
    def applies(cls, setting: str, format: "Format") -> bool:
        return setting not in _OF_SOME_FORMATS or format.follows(setting)

    @classmethod
    def _formats_of(cls, setting: str, known: Mapping[str, "Format"]) -> list[str]:
        return [name for name, format in known.items() if cls.applies(setting, format)]


class FieldOptions(_ByFormat):
    """How one column is spelled, where it differs from the others."""

    basic = ("start", "width", "date_format")

    start: Length | None = Field(
        default=None, description="Its first character, from 1. By default it follows the last."
    )
    width: Length | None = Field(default=None, description="Its length in characters.")
    align: Literal["left", "right"] | None = Field(
        default=None, description="By default only numbers and zero-filled fields are on the right."
    )
    fill: AnyText = Field(
        default=" ", min_length=1, max_length=1, description="What pads it to its width."
    )
    date_format: MomentFormat | None = Field(
        default=None, description="How this date, time or timestamp is spelled."
    )
    decimal_mark: Literal[".", ","] | None = Field(
        default=None, description="The mark before its decimals."
    )
    implied_decimals: bool = Field(
        default=False, description="It has no mark: `1250` is 12.50 in a `decimal(6,2)`."
    )


class ReadField(FieldOptions):
    null_text: Texts = Field(default=[], description="Further texts that mean null here.")
    trim: bool = Field(default=False, description="Remove the spaces around it.")


class WriteField(FieldOptions):
    null_text: Annotated[AnyText, AfterValidator(_checked_null_text)] | None = Field(
        default=None, description="What to write for a null."
    )
    quoted: Literal["always", "never"] | None = Field(
        default=None, description="Whether it is put in quotes, whatever the others are."
    )
    zero_fill: bool | None = Field(default=None, description="As the stage's `zero_fill`.")


class FileOptions(ValueOptions, _ByFormat):
    format: str | None = Field(
        default=None, description="The file's format. By default it follows the extension."
    )
    header: bool = Field(default=True, description="Whether a line has the columns' names.")
    delimiter: Annotated[str, AfterValidator(_checked_delimiter)] | None = Field(
        default=None, description="The text between fields, or `tab`."
    )
    encoding: Encoding = Field(
        default="utf-8",
        description="Such as `windows-1252`, `utf-16` or `cp1047`. With a copybook it is `cp037`"
        " unless set.",
    )
    quote: Mark = Field(
        default='"', description="Goes around a field that needs it: `'`, or `none` for no quotes."
    )
    escape: Mark = Field(
        default="", description="Makes the delimiter or quote after it part of the value."
    )
    escape_in_quotes: bool = Field(
        default=False,
        description="`escape` counts only within quotes, before a quote or itself, as in Spark.",
    )
    final_delimiter: bool = Field(
        default=False, description="A delimiter follows the last field too."
    )
    header_prefix: str = Field(default="", description="Stands before the header, such as `#`.")
    line_end: LineEnd | None = Field(
        default=None,
        description="What ends each record: `lf`, `crlf`, `cr` or any text; for fixed widths, also"
        " `none`. By default any of the first three is read, and `lf` is written.",
    )
    widths: list[Length] = Field(default=[], description="Each column's length in characters.")
    repeat_null: bool = Field(default=False, description="`null_text` fills the whole field.")
    record_length: Length | None = Field(
        default=None, description="The length of a record, where the columns do not fill it."
    )
    copybook: str | None = Field(
        default=None, min_length=1, description="The project's file with the COBOL record layout."
    )
    record_format: Literal["fixed", "variable", "blocked", "lines"] = Field(
        default="fixed",
        description="`variable` records each start with their length (RDW); `blocked` ones also"
        " have block lengths (BDW); `lines` end as text does.",
    )
    redefines: dict[str, dict[str, Names]] | Names = Field(
        default=[],
        description="Which of the items that share their bytes to use: their names, or each with"
        " the values that tell it, as `{FIRM: {KIND: [F, G]}}`. By default, the first.",
    )
    sheet: str | None = Field(default=None, description="The sheet's name. By default, the first.")
    root: str | None = Field(
        default=None, description="The keys that lead to the array of rows, such as `data.items`."
    )
    fields: Mapping[str, FieldOptions] = {}

    @model_validator(mode="after")
    def _check_marks_differ(self) -> Self:
        require_distinct(self.fields, ("fields",))
        for name, mark in (("quote", self.quote), ("escape", self.escape)):
            if mark and mark in (self.delimiter or ",") + (self.line_end or ""):
                raise Mistake("The delimiter or the line end also has this.", at=(name,))
        if self.escape and self.escape == self.quote:
            raise Mistake("A doubled quote is always a quote. Leave this out.", at=("escape",))
        if self.line_end and self.line_end in (self.delimiter or ""):
            raise Mistake("The delimiter also has this.", at=("line_end",))
        return self

    @property
    def chosen_format(self) -> str | None:
        return given_format(vars(self))

    def require_suited(self, format: str) -> None:
        """A layout that would be ignored is a mistake."""
        for name in self.model_fields_set - _HARMLESS:
            is_set = getattr(self, name) != type(self).model_fields[name].default
            if is_set and not self.applies(name, FORMATS.get(format)):
                formats = ", ".join(self._formats_of(name, FORMATS.all()))
                message = f"This applies only to {formats}, but the format is {format}."
                raise Mistake(f"{message} Leave it out, or set `format`.", at=(name,))
        if self.line_end == "" and format != "fixed":
            raise Mistake("Only records of fixed width need no line end.", at=("line_end",))

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return {fold(name): each for name, each in self.fields.items()}

    def field(self, name: str) -> FieldOptions:
        return self._fields.get(fold(name)) or FieldOptions.model_construct()

    def of_column(self, name: str) -> Self:
        """These options, with the column's own ways to spell dates and numbers."""
        own = self._fields.get(fold(name))
        if own is None:
            return self
        formats = ("date_format", "timestamp_format", "time_format") if own.date_format else ()
        changes = dict.fromkeys(formats, own.date_format)
        if own.decimal_mark and own.decimal_mark != self.decimal_mark:
            changes |= {"decimal_mark": own.decimal_mark, "thousands_mark": None}
        return self.model_copy(update={k: v for k, v in changes.items() if hasattr(self, k)})


_HARMLESS = {"header", "delimiter", "encoding", "trim", "keep_empty_rows", "skip_footer"}
_HARMLESS |= {"footer_count", *ValueOptions.model_fields}


class ReadOptions(ParseOptions, FileOptions):
    by_position: bool = Field(
        default=False, description="Match `columns` by their order, whatever the header says."
    )
    skip: int = Field(
        default=0, ge=0, le=10**9, description="Lines to pass over at the top of each file."
    )
    skip_footer: int | None = Field(
        default=None,
        ge=0,
        le=10**6,
        description="Records to pass over at the end of each file. Until it is set, a last row of"
        " totals is a bad row.",
    )
    footer_count: Annotated[str, AfterValidator(_checked_count_pattern)] | None = Field(
        default=None,
        description="A regular expression whose one group finds the file's row count in its footer."
        " Any other number of rows fails the run.",
    )
    first_rows: int | None = Field(
        default=None, ge=1, le=10**15, description="Read only this many records of each file."
    )
    keep_empty_rows: bool = Field(default=False, description="Keep rows with no values, as nulls.")
    keep_empty_text: bool = Field(
        default=False, description="An empty field of text is the empty string, not null."
    )
    keep_padding: bool = Field(
        default=False, description="A text keeps the blanks that fill it to its width."
    )
    null_by_start: bool = Field(
        default=False, description="A field is null if it only starts with `null_text`."
    )
    also_null: Texts = Field(
        default=[], description="Further texts that mean null, in quotes or not."
    )
    ragged: bool = Field(
        default=False,
        description="Fields that a record lacks are null, and those beyond the last are dropped.",
    )
    rest_in_last: bool = Field(
        default=False,
        description="A last field with no quotes takes the rest of its record, delimiters too.",
    )
    fields: dict[Annotated[str, Hint("column", of="output")], ReadField] = Field(
        default={}, description="Settings for single columns, such as a date format or a width."
    )

    @model_validator(mode="after")
    def _check_footer(self) -> Self:
        if self.footer_count and not self.skip_footer:
            message = "Also set `skip_footer` to the number of records in the footer."
            raise Mistake(message, at=("footer_count",))
        if self.footer_count and self.first_rows:
            raise Mistake("Only a whole file can match its footer's count.", at=("first_rows",))
        return self

    @property
    def goes_by_header(self) -> bool:
        """As a table that someone saved is read, unlike a file with a layout of its own."""
        return self.header and not self.by_position

    @property
    def watches_for_totals(self) -> bool:
        return self.goes_by_header and self.skip_footer is None

    def field(self, name: str) -> ReadField:
        return self._fields.get(fold(name)) or ReadField.model_construct()


class WriteOptions(FileOptions):
    quote_all: bool = Field(
        default=False, description="Put every value in quotes. Nulls stay bare."
    )
    zero_fill: bool = Field(
        default=False,
        description="Give decimals a place for the sign, and zeros up to their precision: 12.5 in"
        " a `decimal(6,2)` is a space and `0012.50`.",
    )
    unchecked: bool = Field(
        default=False,
        description="Write a text as it is, even where it would split its record or be read as"
        " null.",
    )
    fields: dict[ColumnName, WriteField] = Field(
        default={}, description="Settings for single columns, such as a date format or a width."
    )

    @classmethod
    def applies(cls, setting: str, format: "Format") -> bool:
        if setting == "null_text":
            return format.is_text and not format.has_nulls
        if setting in ValueOptions.model_fields or setting == "fields":
            return format.follows("encoding")  # The others store values without spelling them.
        return super().applies(setting, format)

    def field(self, name: str) -> WriteField:
        return self._fields.get(fold(name)) or WriteField.model_construct()


_OF_ALL_FORMATS = {"format", "fields", "first_rows", "also_null"}
_OF_ALL_FORMATS |= ParseOptions.model_fields.keys() - {"null_text", "trim"}
_OF_SOME_FORMATS = {
    name
    for model in (ReadOptions, WriteOptions, ReadField, WriteField)
    for name in model.model_fields.keys() - _OF_ALL_FORMATS
}
