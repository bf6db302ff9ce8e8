"""Recognises a counter or a running sum, which may restart, and writes it as window functions."""

from dataclasses import dataclass, replace
from decimal import Decimal

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import conform, literal_type
from headrace.expressions.failures import Splitter
from headrace.expressions.functions.aggregates import ROW_COUNT_DIGITS
from headrace.expressions.tree import Call, Case, Column, Expr, Guard, Literal, Shared
from headrace.model import types
from headrace.model.types import BIGINT, MAX_DIGITS
from headrace.plan.rows import Rows
from headrace.stages.variables.bound import Bound, dependence_on

_SUMS = ("add", "subtract", "add_or_null", "subtract_or_null")


@dataclass(frozen=True)
class _Step:
    """What a row does to a running sum: start it afresh at `amount`, or add `amount`."""

    restarts: Expr
    amount: Expr
    bound: int
    """No amount is as large as this."""
    may_be_null: bool = False


def running_sum(rows: Rows, variable: Bound) -> tuple[Rows, Expr] | None:
    """The rows with the sum's windows, and the variable's value. None if it is no such sum."""
    own, initial = variable.current.type, variable.initial.value
    if not own.is_exact:
        return None
    total = types.decimal(MAX_DIGITS, own.scale)
    step = _Steps(variable, total).of(variable.result)
    if step is None:
        return None
    start_size = int(initial) if isinstance(initial, int | Decimal) else 0
    digits = len(str(abs(start_size) + step.bound * 10**ROW_COUNT_DIGITS))
    if digits > total.whole_digits:
        return None
    # In its narrowest type, a sum is quicker, and needs no check if it cannot overflow.
    total = types.decimal(digits + own.scale, own.scale)
    step = _Steps(variable, total).of(variable.result) or step
    splitter, order, zero = Splitter(), rows.order or (), call("widen", total, 0)
    rows, (restarts, given) = rows.computed(*map(splitter.value, (step.restarts, step.amount)))
    amount, gap = Column(replace(total, not_null=True), "amount"), Column(types.INTEGER, "gap")
    rows = rows.defining(
        {amount: build.coalesce(given, zero), gap: build.when(build.is_null(given), 1)}
    )
    stretch: Expr = build.literal(0)
    measures = [call("sum", total, amount), *[call("count", BIGINT, gap)] * step.may_be_null]
    if step.restarts is build.FALSE:
        rows, (summed, *gaps) = rows.windowed(variable.restart_by, order, *measures)
    else:
        rows, stretch, (summed, *gaps) = rows.stretched(variable.restart_by, restarts, *measures)
    value: Expr = summed
    if initial != 0:
        start = build.when(build.equal(stretch, 0), call("widen", total, variable.initial), zero)
        value = call("add", total, start, summed)
    if gaps:  # One null amount makes the sum null until it restarts.
        value = build.when(build.equal(gaps[0], 0), value)
    if failure := splitter.failure(step.amount):
        value = build.guard(value, failure.condition, failure.reason)
    return rows, conform(value, variable.declared)


def _bare(value: Expr) -> Expr:
    """A value without its widenings, or the check of a sum that has room to spare."""
    if isinstance(value, Shared) or (isinstance(value, Call) and value.primitive == "widen"):
        return _bare(value.children[0])
    checked = value.value if isinstance(value, Guard) else None
    inner = checked.value if isinstance(checked, Shared) else None
    is_sum = isinstance(inner, Call) and inner.primitive in _SUMS[2:]
    return inner if inner and is_sum else value


class _Steps:
    def __init__(self, variable: Bound, total: types.DataType) -> None:
        self._previous = variable.previous
        self._needs_state = dependence_on([variable.previous])
        self._total = total

    def of(self, value: Expr) -> _Step | None:
        total, bare = self._total, _bare(value)
        if not value.type.is_exact or value.type.scale > total.scale:
            return None
        if bare is self._previous:
            return _Step(build.FALSE, call("widen", total, 0), 0)
        if not self._needs_state(value):
            is_filled = isinstance(bare, Literal) and bare.value is not None
            return _Step(build.TRUE, call("widen", total, value), _bound(value), not is_filled)
        if isinstance(bare, Call) and bare.primitive in _SUMS:
            return self._of_sum(bare)
        return self._of_case(bare) if isinstance(bare, Case) else None

    def _of_sum(self, node: Call) -> _Step | None:
        primitive, operands = node.primitive.removesuffix("_or_null"), node.arguments
        stateful = [self._needs_state(operand) for operand in operands]
        if all(stateful) or (stateful[1] and primitive == "subtract"):
            return None
        left, right = map(self.of, operands)
        if left is None or right is None:
            return None
        amount = call(primitive, self._total, left.amount, right.amount)
        return _Step(
            (left if stateful[0] else right).restarts,
            amount,
            left.bound + right.bound,
            left.may_be_null or right.may_be_null,
        )

    def _of_case(self, node: Case) -> _Step | None:
        tests = [test for test, _ in node.branches]
        found = [self.of(value) for value in (*(v for _, v in node.branches), node.otherwise)]
        steps = [step for step in found if step]
        if len(steps) < len(found) or any(map(self._needs_state, tests)):
            return None

        def chosen(values: list[Expr]) -> Expr:
            return build.case(zip(tests, values, strict=False), values[-1])

        restarts = [step.restarts for step in steps]
        return _Step(
            build.FALSE if set(restarts) == {build.FALSE} else chosen(restarts),
            chosen([step.amount for step in steps]),
            max(step.bound for step in steps),
            any(step.may_be_null for step in steps),
        )


def _bound(value: Expr) -> int:
    bare = _bare(value)
    if isinstance(bare, Case):
        return max(_bound(each) for each in (*(v for _, v in bare.branches), bare.otherwise))
    return int(10 ** min(literal_type(bare).whole_digits, value.type.whole_digits))
