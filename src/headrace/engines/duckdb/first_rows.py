"""Each group's first row, found without sorting."""

from collections.abc import Callable

from headrace.engines.dialect import FirstRows, direction
from headrace.engines.layers import nested, select
from headrace.expressions.tree import Column
from headrace.model.types import BIGINT, DATE, DOUBLE, INTEGER, SMALLINT
from headrace.plan.operators import Order, SortKey

Name = Callable[[Column], str]

_ROWS = "headrace_rows"


def queries(request: FirstRows, name: Name) -> list[str]:
    # Holding each group's row pays only where it is seldom replaced. It also loses the sign of
    # a zero, and cannot spill to disk.
    has_doubles = any(column.type == DOUBLE for column in request.columns)
    may_hold = request.order == (SortKey(request.position),) and not has_doubles
    return [*([_held(request, name)] if may_hold else []), _picked(request, name)]


def _held(request: FirstRows, name: Name) -> str:
    keep, position = name(request.keep), name(request.position)
    fields = list(dict.fromkeys([position, *map(name, request.columns)]))
    row = f"struct_pack({', '.join(f'{field} := {field}' for field in fields)})"
    groups = _grouped(request, name, f"arg_min({row}, {position}) AS held")
    items = [f"held.{name(column)} AS {name(column)}" for column in request.columns]
    return _with_totals(request, name, [*items, f"TRUE AS {keep}"], nested(groups, "groups"))


def _picked(request: FirstRows, name: Name) -> str:
    keep, position = name(request.keep), name(request.position)
    if request.order[0].column is request.position:
        best = f"{'max' if request.order[0].descending else 'min'}({position})"
    elif request.order[-1].column is request.position and (packed := _packed(request.order, name)):
        best = f"CAST(min({packed}) & {(1 << 63) - 1} AS BIGINT)"
    else:
        best = f"arg_min({position}, {sort_key(request.order, name)})"
    is_chosen = f"{position} IN (\n{_grouped(request, name, best)}\n)"
    return _with_totals(request, name, [*map(name, request.columns), keep], _ROWS, is_chosen)


def _grouped(request: FirstRows, name: Name, measure: str) -> str:
    keys = ", ".join(map(name, request.partition))
    return f"{select([measure], _ROWS, name(request.keep))}\nGROUP BY {keys}"


def _with_totals(
    request: FirstRows, name: Name, items: list[str], source: str, condition: str | None = None
) -> str:
    """One further row has all the weights, since counting in each group is slower.

    DuckDB hands the rows to both aggregates as they come, and keeps them only for a join.
    """
    weights = list(map(name, request.weights))
    rows = select([*items, *(f"0 AS {weight}" for weight in weights)], source, condition)
    if weights:
        totals = [*(["NULL"] * len(request.columns)), "FALSE", *(f"count({w})" for w in weights)]
        rows += f"\nUNION ALL\n{select(totals, _ROWS)}"
    return f"WITH {_ROWS} AS MATERIALIZED (\n{request.rows}\n)\n{rows}"


def sort_key(order: Order, name: Name) -> str:
    """One value, never null, that sorts as the whole order does."""
    keys = ", ".join(f"{name(key.column)}, '{direction(key)}'" for key in order)
    return _packed(order, name) or f"create_sort_key({keys})"


def _packed(order: Order, name: Name) -> str | None:
    """A date or an integer, then a row's position, as one number: the usual "latest row"."""
    first, last = order[0], order[-1]
    own, position = first.column.type, last.column.type
    if len(order) != 2 or position != BIGINT or not position.not_null or last.descending:
        return None
    if own not in (DATE, INTEGER, SMALLINT):
        return None
    value = name(first.column)
    number = (
        f"CAST({value} - DATE '1970-01-01' AS BIGINT)"
        if own == DATE
        else f"CAST({value} AS BIGINT)"
    )
    rank = f"coalesce({'-' * first.descending}{number}, {'-' * first.nulls_first}{1 << 40})"
    return f"CAST({rank} AS HUGEINT) * {1 << 64} + {name(last.column)}"
