"""Recognises a value that some rows set and the others keep, and writes it as window functions."""

from collections.abc import Sequence

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import conform, holds
from headrace.expressions.failures import Splitter
from headrace.expressions.tree import Call, Case, Column, Expr, Shared
from headrace.plan.rows import Rows
from headrace.stages.variables.bound import Bound, dependence_on, substitution


def carried_forward(
    rows: Rows, is_set: Expr, value: Expr, initial: Expr, keys: Sequence[Column] = ()
) -> tuple[Rows, Expr]:
    """For each row, the value on the latest row that sets one."""
    rows, stretch, (latest,) = rows.stretched(keys, is_set, call("first_value", value.type, value))
    return rows, build.when(build.less(0, stretch), latest, initial)


def carried_value(rows: Rows, variable: Bound) -> tuple[Rows, Expr] | None:
    """The rows with the windows, and the variable's value. None if it is no such value."""
    is_set = _Setting(variable.previous).of(variable.result)
    if is_set is None:
        return None
    splitter = Splitter()
    fresh = substitution({variable.previous: build.null(variable.previous.type)})(variable.value)
    failure = splitter.failure(fresh)
    if variable.declared.not_null:
        return None  # The stand-in for the earlier value would seem to break that.
    rows, value = carried_forward(
        rows, splitter.value(is_set), splitter.value(fresh), variable.initial, variable.restart_by
    )
    if failure:
        value = build.guard(value, failure.condition, failure.reason)
    return rows, conform(value, variable.declared)


class _Setting:
    """Finds the condition under which a tree gives anything but the earlier value."""

    def __init__(self, previous: Column) -> None:
        self._previous = previous
        self._needs_state = dependence_on([previous])

    def of(self, node: Expr) -> Expr | None:
        if node is self._previous:
            return build.FALSE
        if not self._needs_state(node):
            return build.TRUE
        own = self._previous.type
        if not (holds(node.type, own) or (node.type.is_text and own.is_text)):
            return None
        primitive = node.primitive if isinstance(node, Call) else None
        if isinstance(node, Shared) or primitive in ("widen", "same"):
            return self.of(node.children[0])
        if primitive == "coalesce":
            *first, last = node.children
            return self._of_branches([(build.is_present(each), each) for each in first], last)
        return (
            self._of_branches([*node.branches], node.otherwise) if isinstance(node, Case) else None
        )

    def _of_branches(self, branches: list[tuple[Expr, Expr]], otherwise: Expr) -> Expr | None:
        tests = [test for test, _ in branches]
        found = [self.of(value) for value in (*(value for _, value in branches), otherwise)]
        sets = [each for each in found if each]
        if len(sets) < len(found) or any(map(self._needs_state, tests)):
            return None
        return build.case(zip(tests, sets, strict=False), sets[-1])
