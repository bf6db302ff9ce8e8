"""The rows that variables save, for the loop to give out again.

Nothing is held in a queue. Hidden variables count the saves, and a join finds each turn's row.
"""

from dataclasses import replace

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import to_text
from headrace.expressions.counting import minus, plus
from headrace.expressions.tree import Column, Expr, Literal
from headrace.model.errors import Mistake
from headrace.model.types import BIGINT
from headrace.plan.rows import Columns, Rows, counting
from headrace.stages.checks import forbid
from headrace.stages.context import Context
from headrace.stages.variables.awaited import is_reached
from headrace.stages.variables.bound import Bound, hidden

_NONE = Literal(BIGINT, 0)


class Queue:
    def __init__(self) -> None:
        self._left_over = Column(BIGINT, "queue")
        self._length = self._left_over
        self._saves: list[Column] = []
        self._call: Bound | None = None
        self._emptied: Bound | None = None

    @property
    def is_used(self) -> bool:
        return bool(self._saves)

    def save(self) -> Expr:
        if self._call:
            raise Mistake("Save the row at most once in each variable.", "misplaced-function")
        self._call = hidden("the queue", _NONE, lambda _: plus(self._length, 1))
        return self._call.current

    def around(self, variable: Bound) -> list[Bound]:
        """A variable that has just been bound, with those that count its save."""
        longer, self._call = self._call, None
        if longer is None:
            return [variable]
        one = build.when(is_reached(variable.value, longer.current), Literal(BIGINT, 1), _NONE)
        saves = hidden("the save", _NONE, lambda _: one)
        length = hidden("the queue", _NONE, lambda _: plus(self._length, saves.current))
        self._saves.append(saves.current)
        self._length = length.current
        return [longer, variable, saves, length]

    def emptied_if(self, loop_begins: Expr) -> Bound:
        """The last of the variables: what the row leaves in the queue."""
        emptied = hidden("the queue", _NONE, lambda _: build.when(loop_begins, _NONE, self._length))
        self._emptied = replace(emptied, previous=self._left_over)
        return self._emptied

    def numbered(self, context: Context, rows: Rows, turns: Column) -> tuple[Rows, Rows, Column]:
        """The rows, with the number of the save before their first; and each save by its number."""
        assert self._emptied is not None
        order = rows.order or ()
        rows, (saves,) = rows.computed(_total(self._saves))
        measures = call("sum", BIGINT, saves), call("lead", BIGINT, saves)
        rows, (so_far, following) = rows.windowed([], order, *measures)
        is_due = build.any_of([build.less(0, turns), build.is_null(following)])
        is_unlike = build.all_of([is_due, build.differ(turns, self._length)])
        reason = build.concat(
            *("The loop must take every saved row, one a turn, but ", to_text(self._length)),
            *(" are saved and it takes ", to_text(turns)),
        )
        forbid(context, rows, is_unlike, reason)
        saved, _, copy = rows.expanded(counting(saves))
        saved, (number,) = saved.computed(plus(minus(so_far, saves), copy))
        rows, (base,) = rows.computed(minus(so_far, self._length))
        return rows, saved.showing([number]), base


def _total(columns: list[Column]) -> Expr:
    return plus(columns[0], _total(columns[1:])) if columns else _NONE


def with_saved_row(turns: Rows, saved: Rows, number: Expr, view: Columns, seen_as: Columns) -> Rows:
    """Each turn, showing its saved row. That row's `view` becomes `seen_as`."""
    origin = [turns.origin] if turns.origin else []
    brought = saved.showing([*turns.columns, *view, *origin])
    rows, taken = turns.joined(brought, "inner", [(number, saved.columns[0])])
    width = len(turns.columns)
    rows = rows.defining(dict(zip(seen_as, taken[width:], strict=False)))
    return replace(rows, columns=taken[:width], origin=taken[-1] if origin else None)
