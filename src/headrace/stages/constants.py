"""Values that settings spell out, in the type of the column that they go with."""

import math
from typing import Annotated

from pydantic import BeforeValidator

from headrace.expressions import build
from headrace.expressions.tree import Column, Expr, Literal
from headrace.model.documents import NullWord
from headrace.model.settings import AnyText
from headrace.model.types import DOUBLE, VARCHAR, DataType
from headrace.model.values import parse_value
from headrace.stages.context import Context

TextOrNull = Annotated[
    AnyText | None, BeforeValidator(lambda given: None if isinstance(given, NullWord) else given)
]
"""Without quotes, `null` is no word."""


def constant(context: Context, text: str | None, data_type: DataType, *at: str | int) -> Literal:
    if text == "nan" and data_type == DOUBLE:  # As in a written file.
        return Literal(DOUBLE, math.nan)
    if text is not None and not data_type.is_unknown:
        with context.reporting(*at):
            return Literal(data_type.nullable, parse_value(text, data_type))
    return build.null(data_type)


def is_constant(context: Context, column: Column, text: str | None, *at: str | int) -> Expr:
    """Whether a column has this value, or with None, is null. The answer is never null."""
    if text is None:
        return build.is_null(column)
    is_text = column.type.is_text
    wanted = constant(context, text, VARCHAR if is_text else column.type, *at)
    return build.is_true(build.equal(build.unpadded(column), wanted))
