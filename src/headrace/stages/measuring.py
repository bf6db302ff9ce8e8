"""What the stages that measure groups of rows share."""

from collections.abc import Mapping
from dataclasses import replace

from headrace.expressions import build
from headrace.expressions.failures import Failure, Splitter, first_of
from headrace.expressions.tree import Call, Column, Expr, columns_in
from headrace.model.names import fold
from headrace.model.types import DataType
from headrace.plan.rows import Rows
from headrace.stages.context import Context


class Measures(dict[Column, Call]):
    """The aggregates that expressions call, each by the column that stands for its result."""

    def add(self, primitive: str, data_type: DataType, *arguments: build.Operand) -> Expr:
        call = build.call(primitive, data_type, *arguments)
        self[column := Column(call.type, primitive)] = call
        return column

    def checked(self, context: Context, values: Mapping[str, Expr]) -> tuple[Rows, list[Call]]:
        """Reject the rows on which an aggregate's argument fails, before any group sees them."""
        splitter = Splitter()
        failures: list[Failure] = []
        for name, value in values.items():
            used = (self[column] for column in columns_in([value]) if column in self)
            failures += [found.about(name) for found in map(splitter.failure, used) if found]
        calls = [
            replace(call, arguments=tuple(map(splitter.value, call.arguments)))
            for call in self.values()
        ]
        return context.reject(context.input, first_of(failures)), calls


def as_input(groups: Rows, source: Rows, keys: Mapping[str, Column]) -> Rows:
    """Groups in the shape of the input, as `rejects` has it. `keys` go by their folded names."""
    values = [(c.name, keys.get(fold(c.name)) or build.null(c.type)) for c in source.columns]
    rows, columns = groups.named(values)
    return rows.showing(columns)
