from pydantic import Field

from headrace.expressions import build
from headrace.expressions.coercion import unify
from headrace.expressions.counting import plus, small
from headrace.expressions.tree import Expr
from headrace.model.controls import Card, ColumnNames, NewColumn
from headrace.model.errors import Mistake
from headrace.model.types import UNKNOWN
from headrace.plan.rows import Columns, counting
from headrace.stages.base import Outputs, RejectingStage
from headrace.stages.context import Context
from headrace.stages.names import with_new, without


class Unpivot(RejectingStage):
    """Turns columns into rows: each row gives one for each place in the lists of `columns`.

    The other columns are repeated, and the order is kept. A shorter list is filled with nulls.
    """

    card = Card(
        "Unpivot",
        "Columns",
        "columns",
        ("{columns}",),
        ("Normalizer", "Normalize", "Horizontal Pivot", "Pivot Enterprise", "Melt"),
    )
    basic = ("columns", "name_column", "index_column", "keep_nulls")
    example = "columns:\n  Number: [ID, Amount]\nname_column: Kind"

    columns: dict[NewColumn, ColumnNames] = Field(
        min_length=1, description="Each new column, with the columns that it takes in turn."
    )
    name_column: NewColumn | None = Field(
        default=None, description="A column to add, with the name from the longest list."
    )
    index_column: NewColumn | None = Field(
        default=None, description="A column to add, with the place in the lists."
    )
    first_index: int = Field(default=1, ge=0, le=10**6, description="The first place's number.")
    keep_nulls: bool = Field(
        default=True, description="Also give a row whose new columns are all null."
    )
    keep_sources: bool = Field(default=False, description="Also repeat the listed columns.")

    def lower(self, context: Context) -> Outputs:
        if not any(self.columns.values()):
            raise Mistake("List the columns that a new one takes in turn.", at=("columns",))
        lists = {
            name: tuple(
                context.column(context.input, source, "columns", name, index)
                for index, source in enumerate(sources)
            )
            for name, sources in self.columns.items()
        }
        alike = {name: _in_one_type(context, name, sources) for name, sources in lists.items()}
        rows, flat = context.checked(context.input, (p for each in alike.values() for p in each))
        if not self.keep_sources:
            rows = without(rows, (column for sources in lists.values() for column in sources))
        longest = max(lists.values(), key=len)
        rows, _, place = rows.expanded(counting(len(longest)))
        converted = iter(flat)
        rows, values = rows.computed(
            *(_nth(place, [next(converted) for _ in sources]) for sources in lists.values())
        )
        if not self.keep_nulls:
            rows = rows.where(build.any_of(map(build.is_present, values)))
        added = [
            (self.index_column, small(plus(place, self.first_index - 1))),
            (self.name_column, _nth(place, [build.literal(column.name) for column in longest])),
            *zip(lists, values, strict=True),
        ]
        return with_new(context, rows, added, "columns")


def _in_one_type(context: Context, name: str, sources: Columns) -> list[tuple[str, Expr]]:
    values: list[Expr] = [build.null(UNKNOWN)] * len(sources)
    if sources and not any(source.type.is_unknown for source in sources):
        with context.reporting("columns", name):
            values = unify(sources)
    return [(source.name, value) for source, value in zip(sources, values, strict=True)]


def _nth(place: Expr, values: list[Expr]) -> Expr:
    branches = [(build.equal(place, number), value) for number, value in enumerate(values, 1)]
    return build.case(branches) if branches else build.null(UNKNOWN)
