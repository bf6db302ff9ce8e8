from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from headrace.expressions import build
from headrace.expressions.binder import Grouping
from headrace.expressions.syntax import Name
from headrace.expressions.tree import Column, Expr
from headrace.model.controls import Card, ColumnNames, Hint, NewColumn
from headrace.model.errors import Mistake
from headrace.model.names import fold, require_distinct
from headrace.model.settings import Expression
from headrace.model.types import DataType
from headrace.plan.operators import RANKING_MEASURES
from headrace.plan.rows import ROW_COUNT
from headrace.stages.base import ExpressionStage, Outputs
from headrace.stages.context import Context
from headrace.stages.measuring import Measures, as_input


class Aggregate(ExpressionStage):
    """One row for each group, with its keys and then `columns`. The result has no order.

    Without `group_by` there is one row, by default even for no input. Where a group's own
    expression fails, its row in `rejects` has the keys, and nulls for the other columns.
    """

    card = Card(
        "Aggregate",
        "Summarize",
        "sum",
        ("{columns}", "by {group_by}"),
        ("Aggregator", "Group By", "Rollup"),
    )
    example = "group_by: [Region]\ncolumns:\n  Orders: count(*)\n  Total: sum(Amount)"

    group_by: ColumnNames = Field(
        default=[], description="The columns of a group. Null keys are one group."
    )
    columns: dict[NewColumn, Annotated[Expression, Hint(of="groups")]] = Field(
        default={}, description="Expressions of aggregates and keys."
    )
    row_if_empty: bool = Field(
        default=True, description="Without `group_by`: give the one row even for no input."
    )

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if not self.group_by and not self.columns:
            raise Mistake("Give `group_by`, `columns` or both.")
        require_distinct([*self.group_by, *self.columns], ("columns",))
        return self

    def lower(self, context: Context) -> Outputs:
        keys = context.columns(context.input, self.group_by, "group_by")
        spelled = zip(self.group_by, keys, strict=True)
        stand_ins = {fold(name): Column(key.type, name) for name, key in spelled}
        is_misspelt = bool(context.mistakes)
        measures = Measures()
        of_row = context.scope(context.input)

        def of_group(name: Name) -> Expr:
            column = of_row(name)
            if fold(name.name) not in stand_ins:
                if is_misspelt:
                    return column
                if context.rules.takes_last_row:
                    return measure("last", column.type, column)
                message = f"Put {name.name} in `group_by`, or in an aggregate such as max."
                raise Mistake(message, "not-grouped")
            return stand_ins[fold(name.name)]

        def measure(primitive: str, data_type: DataType, *arguments: build.Operand) -> Expr:
            if primitive in RANKING_MEASURES:
                raise Mistake("This gives a value for each row, so use it in a window stage.")
            return measures.add(primitive, data_type, *arguments)

        binder = context.binder(of_group, Grouping(of_row, measure, context.guards_sums))
        values = {
            name: context.expression(text, binder, ("columns", name))
            for name, text in self.columns.items()
        }
        rows, calls = measures.checked(context, values)
        rows, order = rows.ordered()
        counts = [] if keys or self.row_if_empty else [ROW_COUNT]
        rows, shown_keys, results = rows.grouped(keys, *calls, *counts, order=order)
        if counts:
            rows, results = rows.where(build.less(0, results[-1])), results[:-1]
        meanings = zip((*stand_ins.values(), *measures), (*shown_keys, *results), strict=True)
        rows = rows.defining(dict(meanings))
        rows, columns = context.checked(as_input(rows, context.input, stand_ins), values.items())
        return replace(rows.showing([*stand_ins.values(), *columns]), is_open=is_misspelt)
