"""Windows that need only one pass over rows that are in order.

An engine that keeps stored order sorts once for a whole chain of them, and not again for the
file that they feed. Written in the usual way, each would sort all the rows anew.
"""

from collections.abc import Mapping
from functools import cache

from headrace.engines.dialect import Dialect
from headrace.engines.layers import Namer, nested, select
from headrace.expressions.tree import Call, Column, Expr, Literal, columns_in
from headrace.plan.operators import RANKING_MEASURES, Needs, Window

_RUNNING = frozenset(("row_number", "count_rows", "count", "sum", "min", "max", "first_value"))
_LONGEST_LAG = 1_000
"""DuckDB passes rows through in order only for a constant lag within one of its vectors."""
_SO_FAR = " OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"
_SHARES = {
    "sum": "COALESCE({0}, 0)",
    "count": "CAST({0} IS NOT NULL AS BIGINT)",
    "count_rows": "1",
}
"""What one row adds to a running total."""


def takes_one_pass(window: Window) -> bool:
    return (
        bool(window.order)
        and window.preceding is None
        and (not window.partition or _is_stretched(window))
        and all(m.primitive in _RUNNING or _is_short_lag(m) for m in window.measures.values())
    )


def _is_stretched(window: Window) -> bool:
    return window.restart is not None and all(map(_can_restart, window.measures.values()))


def _can_restart(measure: Call) -> bool:
    is_total = measure.primitive in _SHARES and measure.type.is_exact
    is_of_columns = all(isinstance(each, Column) for each in measure.arguments)
    return is_of_columns and (is_total or measure.primitive == "first_value")


def _is_short_lag(measure: Call) -> bool:
    rest = [each.value for each in measure.arguments[1:] if isinstance(each, Literal)]
    is_constant = measure.primitive == "lag" and len(rest) == len(measure.arguments) - 1
    return is_constant and all(rows in range(1, _LONGEST_LAG) for rows in rest[:1])


def one_pass(dialect: Dialect, name: Namer, window: Window, wanted: Needs, rows: str) -> str:
    """`rows` must come in the window's order."""
    known: Mapping[Expr, str] = {c: name(c) for c in columns_in(window.measures.values())}
    running = {
        column: dialect.render(
            dialect.simplifier()(measure),
            known,
            " OVER ()" if measure.primitive in RANKING_MEASURES else _SO_FAR,
        )
        for column, measure in window.measures.items()
        if column in wanted
    }
    if window.partition:
        rows, running = _by_stretch(name, window, running, rows)
    items = [f"{running[c]} AS {name(c)}" if c in running else name(c) for c in wanted]
    return select(items, nested(rows, "source"))


def _by_stretch(
    name: Namer, window: Window, running: Mapping[Column, str], rows: str
) -> tuple[str, dict[Column, str]]:
    """A stretch's total is the total so far, less what that was before the stretch began."""
    begins = name(object())
    items = ["*", f"{name(window.restart)} IS NOT NULL OR ROW_NUMBER() OVER () = 1 AS {begins}"]

    def at_beginning(sql: str) -> str:
        return f"LAST_VALUE(CASE WHEN {begins} THEN {sql} END IGNORE NULLS){_SO_FAR}"

    @cache
    def restarted(sql: str, share: str) -> str:
        total = name(object())
        items.append(f"COALESCE({sql}, 0) AS {total}")
        return f"{total} - {at_beginning(f'{total} - {share}')}"

    results = {}
    for column, sql in running.items():
        primitive = window.measures[column].primitive
        value = "".join(map(name, window.measures[column].arguments))
        if primitive == "first_value":
            # In a list, a null is a value like any other.
            results[column] = f"({at_beginning(f'[{value}]')})[1]"
        else:
            results[column] = restarted(sql, _SHARES[primitive].format(value))
        if primitive == "sum" and not window.measures[column].arguments[0].type.not_null:
            filled = restarted(f"COUNT({value}){_SO_FAR}", _SHARES["count"].format(value))
            results[column] = f"CASE WHEN {filled} > 0 THEN {results[column]} END"
    return select(items, nested(rows, "source")), results
