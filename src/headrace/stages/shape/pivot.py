from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from headrace.expressions import build
from headrace.expressions.binder import Grouping
from headrace.expressions.catalogue import CATALOGUE
from headrace.expressions.counting import floor_divide, floor_mod, minus
from headrace.expressions.failures import Failure
from headrace.expressions.tree import Column, Expr
from headrace.model.controls import Card, ColumnName, ColumnNames, Hint, NewColumn
from headrace.model.errors import Mistake
from headrace.model.names import fold, require_distinct
from headrace.model.settings import AnyText
from headrace.plan.rows import ROW_COUNT, ROW_NUMBER, Columns, Rows
from headrace.stages.base import Outputs, RejectingStage
from headrace.stages.checks import forbid
from headrace.stages.constants import TextOrNull, is_constant
from headrace.stages.context import Context, key_text, unknown_rows
from headrace.stages.measuring import Measures, as_input
from headrace.stages.surveying import can_survey, distinct_values

Cells = dict[str, Expr]
"""By heading, whether a row belongs under it."""


class Pivot(RejectingStage):
    """Turns a group's rows into columns, by the value of `by` or else by their position.

    A new column is named after its heading, or `HEADING_VALUE` where there are several `values`.
    By position it is `VALUE_1`, `VALUE_2` and so on, and a group with more than `size` rows gives
    further rows. The result has no order.
    """

    card = Card(
        "Pivot",
        "Summarize",
        "table",
        ("{values}", "by {by}", "per {group_by}"),
        ("Vertical Pivot", "Pivot Enterprise", "Crosstab", "Denormalizer"),
    )
    basic = ("group_by", "values", "by", "headings", "aggregate", "size")
    example = (
        "group_by: [ID]\nvalues: [Amount]\nby: Region\nheadings: [north, south]\n"
        "aggregate: sum\nothers: drop"
    )

    group_by: ColumnNames = Field(
        default=[], description="The columns of a group. Null keys are one group."
    )
    group_by_rest: Annotated[bool, Hint(label="Group by all other columns")] = Field(
        default=False, description="Also group by every column but `by` and `values`."
    )
    values: ColumnNames = Field(min_length=1, description="The columns that fill the new ones.")
    by: Annotated[ColumnName | None, Hint(label="Column with the headings")] = Field(
        default=None, description="The column whose value says under which heading a row goes."
    )
    headings: list[AnyText] | Annotated[dict[NewColumn, TextOrNull], Hint(label="Named")] = Field(
        default=[], description="The values of `by`: a list, or `{heading: value}`."
    )
    find_headings: bool = Field(
        default=False,
        description="Instead of `headings`: each value that `by` has in this run, ascending. "
        "Null is named `NULL`, and the empty text `EMPTY`. "
        "That takes one more pass over the input.",
    )
    others: Literal["reject", "drop"] = Field(
        default="reject", description="For a row whose `by` is under no heading: bad, or left out."
    )
    aggregate: Literal["sum", "avg", "min", "max", "count", "median"] | None = Field(
        default=None, description="How to join several rows of one cell. Without it they are bad."
    )
    size: Annotated[int | None, Hint(label="Rows for each new row")] = Field(
        default=None, ge=1, le=1000, description="Instead of `by`: the rows that make one new row."
    )

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.by is None) == (self.size is None):
            raise Mistake("Give either `by` with `headings`, or `size`.")
        if self.headings and self.find_headings:
            raise Mistake("Give `headings` or `find_headings`, not both.", at=("headings",))
        if (self.by is None) == bool(self.headings or self.find_headings):
            raise Mistake("`by` and `headings` go together.", at=("headings",))
        return self

    def lower(self, context: Context) -> Outputs:
        keys = context.columns(context.input, self.group_by, "group_by")
        values = context.columns(context.input, self.values, "values")
        by = context.column(context.input, self.by, "by") if self.by else None
        if self.group_by_rest:
            keys += tuple(c for c in context.input.columns if c not in (*keys, *values, by))
        is_open = self.group_by_rest and context.input.is_open
        if self.find_headings and not can_survey(context):
            for value in values:
                self._cell(context, build.TRUE, value, Measures())
            context.deferred.append("which headings it finds")
            return replace(unknown_rows(keys), order=None)
        if by is None:
            rows, cells, grouping = self._by_position(context.input, keys)
        else:
            (rows, cells), grouping = self._by_value(context, by, keys), keys
        measures = Measures()
        results = [
            (self._name(heading, value), self._cell(context, is_here, value, measures))
            for value in values
            for heading, is_here in cells.items()
        ]
        watched = self.by is not None and not self.aggregate and not context.goes_on_after_bad_rows
        counts = [build.call("count", ROW_COUNT.type, build.when(c, 1)) for c in cells.values()]
        rows, shown, made = rows.grouped(grouping, *measures.values(), *counts * watched)
        rows = rows.defining(dict(zip(measures, made, strict=False))).showing(shown[: len(keys)])
        if watched and cells:
            _forbid_crowded(context, rows, dict(zip(cells, made[len(measures) :], strict=True)))
        with context.reporting("headings"):
            require_distinct([*rows.names, *(name for name, _ in results)])
        groups = as_input(rows, context.input, {fold(key.name): key for key in rows.columns})
        groups, columns = context.checked(groups, results)
        return replace(groups.showing([*rows.columns, *columns]), is_open=is_open)

    def _name(self, heading: str, value: Column) -> str:
        if self.by is None:
            return f"{value.name}_{heading}"
        return f"{heading}_{value.name}" if len(self.values) > 1 else heading

    def _by_position(self, rows: Rows, keys: Columns) -> tuple[Rows, Cells, Columns]:
        assert self.size is not None
        rows, order = rows.ordered()
        rows, (number,) = rows.windowed(keys, order, ROW_NUMBER)
        before = minus(number, 1)
        rows, (part, place) = rows.computed(
            floor_divide(before, self.size), floor_mod(before, self.size)
        )
        return rows, {str(n + 1): build.equal(place, n) for n in range(self.size)}, (*keys, part)

    def _by_value(self, context: Context, by: Column, keys: Columns) -> tuple[Rows, Cells]:
        listed = self.headings
        named = listed if isinstance(listed, dict) else {text: text for text in listed}
        if self.find_headings:
            named = _found_headings(context, by)
            if not named and not keys:
                message = "With no rows there are no headings, and without `group_by` no columns."
                raise Mistake(message, at=("find_headings",))
        tests = [is_constant(context, by, text, "headings") for text in named.values()]
        rows, flags = context.input.computed(*tests)
        is_known = build.any_of(flags)
        if self.others == "drop":
            rows = rows.where(is_known)
        else:
            reason = build.concat(key_text([by]), " is under no heading")
            rows = context.reject(rows, Failure(build.negate(is_known), reason))
        if not self.aggregate and context.goes_on_after_bad_rows:
            rows, (count,) = rows.windowed([*keys, by], (), ROW_COUNT)
            reason = build.concat("several rows have ", key_text([*keys, by]))
            rows = context.reject(rows, Failure(build.less(1, count), reason))
        return rows, dict(zip(named, flags, strict=True))

    def _cell(self, context: Context, is_here: Expr, value: Column, measures: Measures) -> Expr:
        function = CATALOGUE.find(self.aggregate or "any_value")
        assert function is not None
        if value.type.is_unknown:
            return build.null(value.type)
        with context.reporting("values"):
            (coerce,) = function.coercions(1)
            given = build.when(is_here, coerce(value) if coerce else value)
            distinct = {"distinct": False} if function.wants("distinct") else {}
            group = Grouping(lambda _: value, measures.add, context.surroundings.guards_sums)
            return function.make(given, group=group, **distinct)
        return build.null(value.type)


def _found_headings(context: Context, by: Column) -> dict[str, str | None]:
    named: dict[str, tuple[str, str | None]] = {}
    for (text,) in distinct_values(context, context.input, (by,), "find_headings"):
        heading = text or ("NULL" if text is None else "EMPTY")
        _, first = named.setdefault(fold(heading), (heading, text))
        if first != text:
            both = " and ".join(sorted(map(_described, (first, text))))
            message = f"{by.name} has both {both}, which give one name. Name them under `headings`."
            raise Mistake(message, "repeated-name", ("find_headings",))
    return dict(named.values())


def _described(text: str | None) -> str:
    return "nulls" if text is None else f"the text {text}" if text else "empty texts"


def _forbid_crowded(context: Context, groups: Rows, counts: dict[str, Column]) -> None:
    """Counting beside the cells is much cheaper than finding the rows, which nobody takes."""
    crowded = {heading: build.less(1, count) for heading, count in counts.items()}
    group: list[build.Operand] = [" for ", key_text(groups.columns)] if groups.columns else []
    heading = build.case((test, name) for name, test in crowded.items())
    reason = build.concat("several rows go under ", heading, *group, ". Set `aggregate`")
    forbid(context, groups, build.any_of(crowded.values()), reason)
