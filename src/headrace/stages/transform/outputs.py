"""A transform's outputs. A row that is bad on any of them reaches none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import to_text
from headrace.expressions.counting import plus
from headrace.expressions.failures import Failure, Splitter, first_of
from headrace.expressions.tree import Column, Expr, Literal
from headrace.model.errors import Location, Mistake
from headrace.model.types import BIGINT, BOOLEAN
from headrace.plan.rows import ROW_COUNT, Rows
from headrace.stages.checks import forbid
from headrace.stages.context import ALTERED, Context
from headrace.stages.transform.scope import Scope
from headrace.stages.transform.settings import Output
from headrace.stages.variables import ASK_FOR_ORDER, with_variables
from headrace.stages.variables.awaited import Awaited
from headrace.stages.variables.bound import Bound, hidden


@dataclass(frozen=True)
class BoundOutput:
    name: str
    at: Location
    settings: Output
    condition: Expr
    takes: Column | None
    """Stands for whether it takes a row. None if it takes all."""
    values: Mapping[Column, Expr]
    place: Column
    """Stands for the row's place on the output, as the columns see it."""
    next_place: Column
    """Stands for the place that the row would get, as the constraint sees it."""
    alterations: Sequence[Expr]

    def subject(self, name: str) -> str:
        return f"{self.name}.{name}" if self.name else name

    def only_if_taken(self, value: Expr) -> Expr:
        return build.when(self.takes, value) if self.takes else value


def bind_output(
    scope: Scope, name: str, settings: Output, earlier: Sequence[BoundOutput]
) -> BoundOutput:
    at: Location = ("outputs", name) if name else ()
    row, place, next_place = scope.row, Column(BIGINT, "place"), Column(BIGINT, "place")
    row.part = replace(row.part, takes_rows=False, output_number=next_place)
    condition: Expr = build.TRUE
    if settings.where is not None:
        condition = scope.condition(settings.where, (*at, "where"))
    if settings.otherwise:
        condition = build.when(taken_by_any(earlier), False, condition)
    row.settle([condition], (*at, "where"))
    row.part = replace(row.part, output_number=place)
    values, known = {}, len(row.alterations)
    for column, given in settings.columns.items():
        value, data_type = scope.column(given, (*at, "columns", column))
        values[Column(data_type, column)] = value
    takes = None if condition is build.TRUE else Column(BOOLEAN, name)
    altered = row.alterations[known:]
    output = BoundOutput(name, at, settings, condition, takes, values, place, next_place, altered)
    row.settle([output.only_if_taken(value) for value in values.values()], (*at, "columns"))
    return output


def taken_by_any(outputs: Sequence[BoundOutput]) -> Expr:
    return build.any_of(each.takes or build.TRUE for each in outputs)


def with_constraints(
    context: Context, rows: Rows, outputs: Sequence[BoundOutput], awaited: Awaited
) -> tuple[Rows, Failure | None]:
    """Add each output's `takes`. The failure is left for the check of the columns to share."""
    if any(each.next_place in awaited.reads([each.condition]) for each in outputs):
        variables = [variable for each in outputs for variable in _as_variables(each)]
        return with_variables(context, rows, variables, awaited), None
    splitter, failures = Splitter(), []
    for each in outputs:
        if each.takes:
            rows = awaited.supply(rows, [each.condition])
            rows = rows.defining({each.takes: splitter.value(each.condition)})
            failure = splitter.failure(each.condition)
            failures.append(failure and failure.about(each.subject("where")))
    return rows, first_of(failures)


def _as_variables(output: BoundOutput) -> list[Bound]:
    """A constraint that reads the output's own count of rows is a recurrence."""
    takes, zero = output.takes, Literal(BIGINT, 0)
    if takes is None:
        return []
    name, at = output.subject("where"), (*output.at, "where")
    count = hidden(name, zero, lambda before: build.when(takes, plus(before, 1), before))
    place = hidden(name, zero, lambda _: plus(count.previous, 1))
    test = hidden(name, Literal(BOOLEAN, None), lambda _: output.condition)
    return [replace(place, current=output.next_place, at=at), replace(test, current=takes), count]


def with_columns(
    context: Context,
    rows: Rows,
    outputs: Sequence[BoundOutput],
    awaited: Awaited,
    failure: Failure | None,
) -> Rows:
    """Work out every output's columns. Those that read its row numbers wait for the good rows."""
    numbered = [each for each in outputs if each.place in awaited.reads(each.values.values())]
    late = {
        column
        for each in numbered
        for column, value in each.values.items()
        if each.place in awaited.reads([value])
    }
    early = {column for each in outputs for column in each.values} - late
    rows = _checked(context, rows, outputs, early, awaited, failure)
    if not late:
        return rows
    return _checked(context, with_places(rows, numbered), outputs, late, awaited, None)


def with_places(rows: Rows, outputs: Sequence[BoundOutput]) -> Rows:
    if not outputs:
        return rows
    if rows.order is None:
        message = f"Rows that have no order cannot be numbered. {ASK_FOR_ORDER}"
        raise Mistake(message, "needs-order", (*outputs[0].at, "columns"))
    rows = rows.without_ties()
    counts = [call("count", BIGINT, each.only_if_taken(build.literal(1))) for each in outputs]
    rows, places = rows.windowed([], rows.order or (), *counts)
    return rows.defining({each.place: at for each, at in zip(outputs, places, strict=True)})


def _checked(
    context: Context,
    rows: Rows,
    outputs: Sequence[BoundOutput],
    wanted: set[Column],
    awaited: Awaited,
    earlier: Failure | None,
) -> Rows:
    splitter, failures = Splitter(), [earlier]
    computed: dict[Column, Expr] = {}
    for output in outputs:
        values = {column: value for column, value in output.values.items() if column in wanted}
        rows = awaited.supply(rows, values.values())
        computed |= {column: splitter.value(value) for column, value in values.items()}
        found = ((column.name, splitter.failure(value)) for column, value in values.items())
        failure = first_of(each.about(output.subject(name)) for name, each in found if each)
        if failure and output.takes:
            failure = Failure(build.and_then(output.takes, failure.condition), failure.reason)
        failures.append(failure)
    return context.reject(rows.defining(computed), first_of(failures))


def altered_rows(
    rows: Rows, outputs: Sequence[BoundOutput], earlier: Sequence[Expr]
) -> dict[str, Rows]:
    """`earlier` are the alterations of inputs and variables."""
    splitter = Splitter()
    tests = [o.only_if_taken(splitter.value(each)) for o in outputs for each in o.alterations]
    tests += map(splitter.value, earlier)
    return {ALTERED: rows.where(build.any_of(tests))} if tests else {}


def output_rows(context: Context, rows: Rows, output: BoundOutput) -> Rows:
    """`rows` show the input's columns."""
    settings, own = output.settings, list(output.values)
    rows = rows.where(output.takes) if output.takes else rows
    if settings.abort_after:
        _forbid_many(context, rows, output.name, settings.abort_after)
    at = (*output.at, "drop")
    gone = {context.column(rows, name, *at, place) for place, name in enumerate(settings.drop)}
    if own and not settings.propagate:
        return replace(rows.showing(own), is_open=False)
    made = rows.showing(own)
    shown = [*own, *(c for c in rows.columns if c not in gone and not made.find(c.name))]
    if not shown and not rows.is_open:
        context.mistakes.append(Mistake("No column is left.", at=at))
    return rows.showing(shown)


def _forbid_many(context: Context, rows: Rows, name: str, limit: int) -> None:
    total, _, (count,) = rows.grouped([], ROW_COUNT)
    reason = f"{name} aborts after {limit} rows, and got ", to_text(count)
    forbid(context, total, build.at_most(limit, count), *reason)
