"""A short way for rewrites to write DuckDB's own SQL as part of a tree."""

from headrace.engines.dialect import Rewrite
from headrace.expressions.build import Operand, literal
from headrace.expressions.tree import Expr, Native, Shared
from headrace.model.types import DataType


def sql(spelling: str, data_type: DataType, *arguments: Operand) -> Expr:
    values = tuple(map(literal, arguments))
    # Listing a shared value again gets it a name, where the SQL or a macro would repeat it.
    repeated = [
        value
        for place, value in enumerate(values)
        if isinstance(value, Shared)
        and ("headrace_" in spelling or spelling.count(f"{{{place}}}") > 1)
    ]
    return Native(data_type, spelling, (*values, *repeated))


def spelled(spelling: str) -> Rewrite:
    """A rewrite for SQL that uses an argument more than once."""
    return lambda node: sql(spelling, node.type, *node.arguments)
