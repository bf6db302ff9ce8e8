"""Conditions that fail the run, since no single row is to blame."""

from headrace.expressions import build
from headrace.expressions.tree import Expr
from headrace.plan.rows import Rows
from headrace.stages.context import Context
from headrace.stages.effects import Forbidden


def forbid(context: Context, rows: Rows, condition: Expr, *reason: build.Operand) -> None:
    wrong, why = rows.where(condition).named([("why", build.concat(*reason))])
    context.effects.append(Forbidden(wrong.showing(why)))
