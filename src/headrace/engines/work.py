"""What is asked of a plan."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from headrace.expressions.tree import Column, Expr
from headrace.plan.operators import Needs, Operator, Order, in_dependency_order, sorted_columns
from headrace.plan.rows import Rows

Fields = Sequence[tuple[str, Expr]]


@dataclass(frozen=True, eq=False)
class Reading:
    """Columns of an operator that someone outside the plan wants."""

    operator: Operator
    columns: tuple[Column, ...]
    order: Order = ()

    @classmethod
    def of(cls, rows: Rows) -> "Reading":
        return cls(rows.operator, rows.columns, rows.order or ())


@dataclass(frozen=True)
class Work:
    readings: Sequence[Reading]
    counted: Sequence[Operator] = ()
    idle_filters: Collection[Operator] = ()
    """Filters to leave out, since the work is thrown away if they would have dropped a row."""
    homes: Mapping[Reading, str] = field(default_factory=dict)
    """Readings that are loaded into a connection, and so are best worked out there."""
    limits: Mapping[Reading, int | None] = field(default_factory=dict)
    """Readings for a log or for saved state, with how many of their rows are wanted."""
    passengers: Collection[Operator] = ()
    """Operators that are no reason, by themselves, to run anything inside a database."""
    streamed: Reading | None = None
    """A sole reading whose reader can take rows before they are all counted and checked."""
    written: Reading | None = None
    """That of a sole target that is a file, whose writer tells only how many rows it took."""
    spoilers: Collection[Operator] = ()
    """The operators that fail the run if they have any row."""

    def operators(self) -> list[Operator]:
        """Each after its inputs."""
        return list(in_dependency_order([*self.counted, *(r.operator for r in self.readings)]))

    def needs(self, operators: Sequence[Operator]) -> dict[Operator, Needs]:
        """The columns that are wanted of each operator."""
        needs: dict[Operator, Needs] = {operator: {} for operator in operators}
        for reading in self.readings:
            needs[reading.operator] |= dict.fromkeys(
                (*reading.columns, *sorted_columns(reading.order))
            )
        for operator in reversed(operators):
            for source, columns in zip(
                operator.inputs, operator.needs(needs[operator]), strict=True
            ):
                needs[source] |= dict.fromkeys(columns)
        return needs
