from typing import Annotated

from pydantic import AfterValidator, Field

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import conform, shown
from headrace.expressions.counting import small
from headrace.expressions.failures import Failure
from headrace.expressions.functions.casts import json_path, parse_json
from headrace.expressions.tree import Column, Expr
from headrace.model.controls import Card, ColumnName, Hint, NewColumn
from headrace.model.names import require_distinct
from headrace.model.settings import AnyText, Settings, TypeName
from headrace.model.types import JSON, VARCHAR, parse_type
from headrace.plan.rows import Rows
from headrace.stages.base import Outputs, RejectingStage
from headrace.stages.context import Context, with_failure
from headrace.stages.names import without


def _keys(path: str) -> list[str | int]:
    return [] if path == "$" else json_path(path.removeprefix("$").removeprefix("."))


def _checked_path(path: str) -> str:
    _keys(path)
    return path


JsonPath = Annotated[AnyText, AfterValidator(_checked_path)]


class JsonField(Settings):
    """Where a column's value is, and its type."""

    shorthand = "type"

    type: TypeName = Field(default="varchar", description="The column's type.")
    path: JsonPath | None = Field(
        default=None,
        description="Such as `lines[0].price`, or `$` for the whole. By default, the name.",
    )

    def value(self, name: str, document: Expr) -> Expr:
        keys, wanted = [name] if self.path is None else _keys(self.path), parse_type(self.type)
        if wanted.nullable == JSON:
            return conform(call("json_at", JSON, document, *keys), wanted)
        return conform(call("json_text_at", VARCHAR, document, *keys), wanted)


class ParseJson(RejectingStage):
    """Takes typed columns out of a column of JSON, and can give a row for each item of an array.

    Keys match in their own letter case, and a missing one gives null. Numbers keep every digit.
    Of a repeated key, the first counts. Text that is no JSON, or a value that does not convert
    exactly, is a bad row.
    """

    card = Card(
        "Parse JSON",
        "Columns",
        "braces",
        ("{column}", "into {columns}", "for each of {flatten}"),
        ("Flatten", "Hierarchical Data", "Hierarchy Parser", "JSON Parser", "Field Pivoter"),
    )
    basic = ("column", "columns", "flatten", "keep")
    example = "column: ID\ncolumns:\n  Number: {type: integer, path: $}"

    column: ColumnName = Field(description="The column that holds the JSON.")
    columns: dict[NewColumn, JsonField] = Field(
        min_length=1, max_length=1000, description="The new columns, each with its type and path."
    )
    flatten: Annotated[JsonPath | None, Hint(label="Array to flatten")] = Field(
        default=None,
        description="The path of an array. Each item gives a row, and paths start at the item.",
    )
    index_column: NewColumn | None = Field(
        default=None, description="A column to add, with the item's place from 1."
    )
    keep_empty: bool = Field(
        default=True, description="An empty or missing array gives one row, with nulls."
    )
    keep: Annotated[bool, Hint(label="Keep the JSON column")] = Field(
        default=False, description="Also keep the column that was parsed."
    )

    def lower(self, context: Context) -> Outputs:
        source = context.column(context.input, self.column, "column")
        others = context.input if self.keep else without(context.input, [source])
        index = [self.index_column] if self.index_column and self.flatten else []
        require_distinct([*others.names, *index, *self.columns], ("columns",))
        rows, (document,) = context.checked(context.input, [(source.name, parse_json(source))])
        values: list[tuple[str, Expr]] = []
        if self.flatten is not None:
            rows, document, place = self._flattened(context, rows, document, self.flatten)
            values += [(name, place) for name in index]
        values += [(name, field.value(name, document)) for name, field in self.columns.items()]
        rows, columns, failure = with_failure(rows, values)
        return context.reject(rows, failure).showing([*others.columns, *columns])

    def _flattened(
        self, context: Context, rows: Rows, document: Column, path: str
    ) -> tuple[Rows, Column, Expr]:
        """A row for each item; the item; and its place, which an empty array's row lacks."""
        rows, (array,) = rows.computed(call("json_at", JSON, document, *_keys(path)))
        is_other = build.test("json_is_no_array", array)
        reason = build.concat(shown(document), f" has no array at {path}")
        rows = context.reject(rows, Failure(is_other, reason))
        primitive = "json_items_or_null" if self.keep_empty else "json_items"
        rows, item, place = rows.expanded(call(primitive, JSON, array))
        return rows, item, build.when(build.is_present(item), small(place))
