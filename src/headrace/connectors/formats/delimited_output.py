"""Writes delimited text: quotes only where needed, null as nothing and the empty string as `""`."""

from collections.abc import Sequence

from headrace.connectors.formats import extension
from headrace.connectors.formats.base import Writing
from headrace.connectors.formats.options import ValueOptions, WriteOptions
from headrace.connectors.formats.text_output import TextFile
from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import shown, to_text, zero
from headrace.expressions.tree import Column, Expr
from headrace.model.errors import Mistake
from headrace.model.types import VARCHAR, Kind

_IN_NO_NUMBER_OR_DATE = frozenset(",;|\t~^\x01\x1f")


def spelled(value: Expr, options: ValueOptions) -> Expr:
    """A value's text, by the options that say how to spell dates and numbers."""
    if pattern := options.moment_format(value.type):
        from headrace.expressions.date_formats import format_moment

        return format_moment(value, pattern)
    if value.type.is_number and options.decimal_mark != ".":
        return build.call("replace", VARCHAR, to_text(value), ".", options.decimal_mark)
    return to_text(value)


def is_plainly_spelled(value: Expr, options: ValueOptions, delimiter: str) -> bool:
    """Whether its text can never be taken for a null, or hold the delimiter or a quote."""
    formats = (options.date_format, options.timestamp_format, options.time_format)
    is_usual = options.decimal_mark == "." and not any((*formats, options.null_text))
    is_free_text = value.type.is_text or value.type.kind in (Kind.JSON, Kind.BINARY)
    return is_usual and set(delimiter) <= _IN_NO_NUMBER_OR_DATE and not is_free_text


def field_text(column: Column, options: WriteOptions) -> Expr:
    """As `spelled`, with the settings that only files of text have."""
    own, options = options.field(column.name), options.of_column(column.name)
    text, data_type, mark = spelled(column, options), column.type, options.decimal_mark
    if data_type.kind is not Kind.DECIMAL:
        return text
    if options.zero_fill if own.zero_fill is None else own.zero_fill:
        digits = spelled(call("absolute", data_type, column), options)
        digits = digits if data_type.whole_digits else call("trim_left", VARCHAR, digits, "0")
        digits = digits if data_type.scale else build.concat(digits, mark)
        sign = build.when(build.less(column, zero(data_type)), "-", " ")
        text = build.concat(sign, call("pad_left", VARCHAR, digits, data_type.digits + 1, "0"))
    return call("replace", VARCHAR, text, mark, "") if own.implied_decimals else text


def holds_line_end(text: Expr, options: WriteOptions) -> Expr:
    end = options.line_end
    if end is None or end in ("\n", "\r\n", "\r"):
        return build.any_of(build.test("contains", text, each) for each in "\r\n")
    return runs_into(text, end) if end else build.FALSE


def runs_into(text: Expr, separator: str) -> Expr:
    """Whether a reader would find the separator too early, as with `a|` before `||`."""
    return build.test(
        "contains", build.concat(text, separator[:-1]) if separator[1:] else text, separator
    )


class _Quoting:
    def __init__(self, options: WriteOptions, delimiter: str) -> None:
        self.options, self.delimiter = options, delimiter
        # Half of `||` at a value's edge would move the delimiter.
        self.breaks = dict.fromkeys([*"\n\r", *delimiter, *(options.line_end or "")])

    def field(self, column: Column) -> Expr:
        options, own = self.options, self.options.field(column.name)
        null_text = options.null_text if own.null_text is None else own.null_text
        text, quote = field_text(column, options), options.quote
        escape = options.escape
        escaped = call("replace", VARCHAR, text, escape, escape * 2) if escape else text
        text = text if options.escape_in_quotes else escaped
        inner_quote = ((options.escape_in_quotes and escape) or quote) + quote
        quoted = build.concat(quote, call("replace", VARCHAR, escaped, quote, inner_quote), quote)
        is_bare = not quote or own.quoted == "never"
        if not is_bare and (options.quote_all or own.quoted):
            field = quoted
        elif self._is_plain(column) and not null_text:
            field = text
        elif is_bare:
            field = self._bare(build.shared(text), null_text)
        else:
            mistakable = [build.equal(text, each) for each in dict.fromkeys(["", null_text])]
            holds = [build.test("contains", text, each) for each in (*self.breaks, quote)]
            field = build.when(build.any_of([*mistakable, *holds]), quoted, text)
        return field if null_text == options.null_text else build.coalesce(field, null_text)

    def _is_plain(self, column: Column) -> bool:
        options = self.options.of_column(column.name)
        has_usual_marks = options.quote in "\"'" and not (options.line_end or "").strip("\r\n")
        return has_usual_marks and is_plainly_spelled(column, options, self.delimiter)

    def _bare(self, text: Expr, null_text: str) -> Expr:
        """Without quotes, a value that would be read as another is a bad row."""
        options, delimiter, field = self.options, self.delimiter, text
        splits = [holds_line_end(text, options)]
        if options.escape and not options.escape_in_quotes:
            for each in filter(None, (options.quote, delimiter)):
                field = call("replace", VARCHAR, field, each, options.escape + each)
        else:
            splits.append(runs_into(text, delimiter))
            splits += [build.test("starts_with", text, options.quote)] if options.quote else []
        if options.unchecked:
            return field
        field = build.guard(field, build.any_of(splits), shown(text), " needs quotes")
        if not null_text:
            return field
        return build.guard(
            field, build.equal(text, null_text), shown(text), " would be read as null"
        )

    def heading(self, name: str) -> str:
        quote = self.options.quote
        if not quote:
            if any(each in name for each in (self.delimiter, *"\r\n")):
                raise Mistake(f"The name {name!r} needs quotes in the header.", at=("quote",))
            return name
        # Any of these in a bare header could be taken for the delimiter when it is read.
        is_odd = any(each in name for each in (self.delimiter, quote, *"\r\n,;|\t"))
        # A leading space would have every value read without its spaces.
        needs_quotes = self.options.quote_all or is_odd or name.startswith(" ")
        return quote + name.replace(quote, quote * 2) + quote if needs_quotes else name


def delimited_writing(columns: Sequence[Column], options: WriteOptions, name: str) -> Writing:
    delimiter = options.delimiter or ("\t" if extension(name) in ("tsv", "tab") else ",")
    null_texts = [options.null_text, *(own.null_text or "" for own in options.fields.values())]
    if any(delimiter in each for each in null_texts):
        raise Mistake("This cannot hold the delimiter.", at=("null_text",))
    quoting = _Quoting(options, delimiter)
    fields = [(quoting.heading(column.name), quoting.field(column)) for column in columns]
    header = options.header_prefix + delimiter.join(heading for heading, _ in fields)
    line_end = delimiter * options.final_delimiter + (options.line_end or "\n")
    file = TextFile(
        options, name, delimiter, line_end, header if options.header else None, options.null_text
    )
    is_bare = not options.quote or any(own.quoted == "never" for own in options.fields.values())
    return file.writing(fields, can_fail=is_bare)
