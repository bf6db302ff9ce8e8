from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from headrace.expressions import build
from headrace.expressions.binder import Grouping
from headrace.expressions.tree import Call, Column, Expr
from headrace.model.controls import Card, ColumnNames, Hint, NewColumn, SortKeys
from headrace.model.errors import Mistake
from headrace.model.names import require_distinct
from headrace.model.settings import Expression
from headrace.model.types import DataType
from headrace.plan.operators import RANKING_MEASURES, Order
from headrace.plan.rows import Columns, Rows
from headrace.stages.base import ExpressionStage, Outputs
from headrace.stages.context import Context
from headrace.stages.measuring import Measures
from headrace.stages.ordering import sort_keys

_ONLY_OF_GROUPS = (
    "join_texts",
    "middle_low",
    "middle_high",
    "at_percentile",
    "first_present",
    "last_present",
)
_Scope = Literal["tied", "framed", "from_end", "whole"]


class Window(ExpressionStage):
    """Works out columns from the other rows of each row's group. The rows keep their order.

    Expressions may use the row's own columns, aggregates such as `sum`, and `row_number`, `rank`,
    `dense_rank`, `lag` and `lead`.
    """

    card = Card(
        "Window",
        "Summarize",
        "list-numbers",
        ("{columns}", "per {group_by}", "by {by}"),
        ("Window Function", "Running Total", "Analytic"),
    )
    basic = ("group_by", "by", "columns", "frame", "preceding")
    example = (
        "group_by: [Region]\nby: [ID]\nframe: running\ncolumns:\n"
        "  So_Far: sum(Amount)\n  Change: Amount - lag(Amount)"
    )

    group_by: ColumnNames = Field(
        default=[], description="The columns of a group. Null keys are one group."
    )
    by: Annotated[SortKeys, Hint(label="Order by")] = Field(
        default=[],
        description="The order within a group, as for `sort`. By default, the rows' own.",
    )
    frame: Literal["group", "running"] = Field(
        default="group", description="What aggregates cover: the group, or it up to this row."
    )
    preceding: int | None = Field(
        default=None, ge=0, le=10**9, description="With `running`: the most earlier rows to cover."
    )
    columns: dict[NewColumn, Annotated[Expression, Hint(of="groups")]] = Field(
        min_length=1, description="Each column's expression. A known name is replaced in place."
    )

    @model_validator(mode="after")
    def _check_frame(self) -> Self:
        require_distinct(self.columns, ("columns",))
        if self.preceding is not None and self.frame != "running":
            raise Mistake("This needs `frame: running`.", at=("preceding",))
        return self

    def lower(self, context: Context) -> Outputs:
        source = context.input
        groups = context.columns(source, self.group_by, "group_by")
        ordering = sort_keys(context, source, self.by, "by")
        measures = Measures()

        def measure(primitive: str, data_type: DataType, *arguments: build.Operand) -> Expr:
            self._require_possible(primitive, source)
            return measures.add(primitive, data_type, *arguments)

        of_row = context.scope(source)
        binder = context.binder(of_row, Grouping(of_row, measure, context.guards_sums))
        values = {
            name: context.expression(text, binder, ("columns", name))
            for name, text in self.columns.items()
        }
        rows, calls = measures.checked(context, values)
        scopes: dict[_Scope, dict[Column, Call]] = defaultdict(dict)
        for column, call in zip(measures, calls, strict=True):
            scopes[self._scope(call.primitive)][column] = call
        if scopes.keys() - {"whole"}:
            rows = rows.without_ties()
        ordered = rows.sorted_by(ordering)
        order = ordered.order or ()
        rows = replace(ordered, order=rows.order, has_ties=rows.has_ties)
        distinct_keys = len({value for value, _, _ in ordering})
        for scope, scoped in scopes.items():
            own = order[:distinct_keys] if scope == "tied" else order
            rows = self._measured(rows, groups, scope, own, scoped)
        rows, columns = context.checked(rows, values.items())
        return rows.adding(columns)

    def _scope(self, primitive: str) -> _Scope:
        is_running = self.frame == "running"
        if primitive in ("rank", "dense_rank"):
            return "tied"
        if primitive == "last" and not is_running:
            return "from_end"
        is_ordered = is_running or primitive in (*RANKING_MEASURES, "first")
        return "framed" if is_ordered else "whole"

    def _require_possible(self, primitive: str, rows: Rows) -> None:
        if primitive in _ONLY_OF_GROUPS:
            raise Mistake("Only an aggregate stage can work this out. Look its result up.")
        scope = self._scope(primitive)
        if scope == "tied" and not self.by:
            raise Mistake("Say what to rank by, under `by`.", "missing-setting")
        if scope != "whole" and not self.by and rows.order is None:
            raise Mistake("These rows have no order. Set `by`.", "needs-order")

    def _measured(
        self, rows: Rows, groups: Columns, scope: _Scope, order: Order, calls: dict[Column, Call]
    ) -> Rows:
        if scope in ("whole", "from_end"):
            order = () if scope == "whole" else tuple(key.reversed for key in order)
        ends = {
            "first": "first_value",
            "last": "last_value" if scope == "framed" else "first_value",
        }
        measures = [
            replace(c, primitive=ends.get(c.primitive, c.primitive)) for c in calls.values()
        ]
        reach = self.preceding if scope == "framed" else None
        rows, results = rows.windowed(groups, order, *measures, preceding=reach)
        return rows.defining(dict(zip(calls, results, strict=True)))
