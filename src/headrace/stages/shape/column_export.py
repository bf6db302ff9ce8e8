from typing import Annotated

from pydantic import Field

from headrace.connectors.formats.delimited_output import is_plainly_spelled, runs_into, spelled
from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import shown
from headrace.expressions.tree import Column, Expr
from headrace.model.controls import Card, ColumnNames, Hint, NewColumn
from headrace.model.errors import Mistake
from headrace.model.names import require_distinct
from headrace.model.types import VARCHAR
from headrace.stages.base import Outputs, RejectingStage
from headrace.stages.context import Context
from headrace.stages.names import without
from headrace.stages.shape._records import RecordLayout


class ColumnExport(RecordLayout, RejectingStage):
    """Joins columns into one text, as `write_file` makes a line. `column_import` reverses it.

    A value that is too long for its width is a bad row. So is one without quotes that holds the
    delimiter, or that would be read as null.
    """

    card = Card(
        "Column Export",
        "Columns",
        "columns",
        ("{columns}", "into {column}"),
        ("Concatenate", "Field Merger"),
    )
    basic = ("columns", "column", "delimiter", "widths", "keep")
    example = "columns: [Region, Amount]\ncolumn: Record\ndelimiter: '|'"

    columns: ColumnNames = Field(default=[], description="The fields. By default, all columns.")
    column: Annotated[NewColumn, Hint(label="New column")] = Field(
        description="The column to add, which holds the record."
    )
    quote_all: bool = Field(default=False, description="Put every value in quotes.")
    keep: Annotated[bool, Hint(label="Keep the joined columns")] = Field(
        default=False, description="Also keep the columns that were joined."
    )

    def lower(self, context: Context) -> Outputs:
        rows = context.input
        listed = (context.column(rows, name, "columns", n) for n, name in enumerate(self.columns))
        sources = tuple(listed) or rows.columns
        if not self.widths and self.delimiter in self.null_text:
            raise Mistake("This cannot hold the delimiter.", at=("null_text",))
        if not rows.is_open:
            self.require_widths(len(sources))
        others = rows if self.keep else without(rows, sources)
        require_distinct([*others.names, self.column], ("column",))
        if self.widths:
            pieces = list(map(self._padded, sources, self.widths))
        else:
            between = build.literal(self.delimiter)
            pieces = [piece for each in sources for piece in (between, self._field(each))][1:]
        rows, record = context.checked(
            rows, [(self.column, build.concat(*pieces or [build.literal("")]))]
        )
        return rows.showing([*others.columns, *record])

    def _padded(self, column: Column, width: int) -> Expr:
        text = build.shared(build.coalesce(self._bare(spelled(column, self)), self.null_text))
        padded = call(
            "pad_left" if column.type.is_number else "pad_right", VARCHAR, text, width, " "
        )
        is_long = build.test("longer_than", text, width)
        return build.guard(padded, is_long, shown(text), f" is too long for {width} characters")

    def _bare(self, text: Expr) -> Expr:
        if not self.null_text.strip():
            return text
        text = build.shared(text)
        is_mistakable = build.equal(text, self.null_text)
        return build.guard(text, is_mistakable, shown(text), " would be read as null")

    def _field(self, column: Column) -> Expr:
        text = build.shared(spelled(column, self))
        quote = self.quote
        is_split = runs_into(text, self.delimiter)
        quoted = build.concat(quote, call("replace", VARCHAR, text, quote, quote * 2), quote)
        if self.quote_all and quote:
            field = quoted
        elif is_plainly_spelled(column, self, self.delimiter):
            field = text
        elif quote:
            marks = [is_split, build.test("contains", text, quote)]
            is_mistakable = build.any_of([*marks, build.test("in", text, "", self.null_text)])
            field = build.when(is_mistakable, quoted, text)
        else:
            field = build.guard(self._bare(text), is_split, shown(text), " holds the delimiter")
        return build.coalesce(field, self.null_text)
