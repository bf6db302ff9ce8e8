from dataclasses import replace
from typing import Annotated

from pydantic import Field

from headrace.expressions import build
from headrace.model.controls import Card, ColumnNames, Hint, NewColumn, SortKeys
from headrace.model.names import require_distinct
from headrace.model.types import BIGINT
from headrace.plan.rows import ROW_NUMBER
from headrace.stages.base import Outputs, Stage
from headrace.stages.context import Context
from headrace.stages.ordering import sort_keys, sorted_as_written


class Rank(Stage):
    """Keeps the top rows of each group, in the order in which they came.

    Of rows that tie, the earlier ranks higher, so no two share a rank.
    """

    card = Card(
        "Rank", "Rows", "trophy", ("top {top}", "by {by}", "per {group_by}"), ("Top N", "Latest")
    )
    example = "group_by: [Region]\nby: [Amount desc]\ntop: 1"

    group_by: ColumnNames = Field(
        default=[], description="The columns of a group. Null keys are one group."
    )
    by: Annotated[SortKeys, Hint(label="Rank by")] = Field(
        min_length=1, description="What to rank by, written as for `sort`."
    )
    top: int | None = Field(
        default=None, ge=1, le=10**12, description="The most rows a group keeps. By default, all."
    )
    rank_column: NewColumn | None = Field(
        default=None, description="A column to add, with the rank from 1."
    )
    share_ranks: bool = Field(
        default=False, description="Rows that tie have one rank, as in 1, 1, 3."
    )

    def lower(self, context: Context) -> Outputs:
        source = context.input.without_ties() if self.rank_column else context.input
        groups = context.columns(source, self.group_by, "group_by")
        ranked = sorted_as_written(context, source, self.by, "by")
        rows, (number,) = ranked.windowed(groups, ranked.order or (), ROW_NUMBER)
        rank = number
        if self.share_ranks:
            rows, ties = rows.computed(
                *(key for key, _, _ in sort_keys(context, source, self.by, "by"))
            )
            rows, (rank,) = rows.windowed([*groups, *ties], (), build.call("min", BIGINT, number))
        rows = replace(rows, order=source.order, has_ties=source.has_ties)
        if self.top is not None:
            rows = rows.where(build.at_most(number, self.top))
        if self.rank_column is None:
            return rows
        with context.reporting("rank_column"):
            require_distinct([*rows.names, self.rank_column])
        rows, added = rows.named([(self.rank_column, rank)])
        return rows.adding(added)
