"""Made-up values, each from its row's number."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, model_validator

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import conform, to_text
from headrace.expressions.counting import floor_mod, plus, small, times
from headrace.expressions.date_arithmetic import shift
from headrace.expressions.functions.arithmetic import add, multiply
from headrace.expressions.tree import Expr, Literal
from headrace.model.controls import Hint, NewColumn
from headrace.model.errors import Mistake
from headrace.model.settings import AnyText, Settings, TypeName
from headrace.model.types import BINARY, BOOLEAN, MAX_DIGITS, VARCHAR, DataType, Kind, parse_type
from headrace.model.values import parse_value
from headrace.plan.rows import Rows
from headrace.stages.chance import RANGE, draw
from headrace.stages.context import Context
from headrace.stages.names import with_new

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_USUAL_CHOICES = 1000
_LONGEST_STEP = 10**8
"""A bigint holds this times any row's number."""


class Generator(Settings):
    """How to make one column's values."""

    shorthand = "type"
    basic = ("type", "start", "step", "cycle", "values")

    type: TypeName = Field(default="integer", description="The column's type.")
    values: list[AnyText] = Field(default=[], description="Values to take in turn.")
    start: AnyText | None = Field(
        default=None, description="The first value; for a text, what stands before its number."
    )
    step: Decimal = Field(
        default=Decimal(1), description="What each row adds: days to a date, seconds to a time."
    )
    cycle: int | None = Field(
        default=None, ge=1, lt=RANGE, description="Begin again after this many values."
    )
    random: bool = Field(
        default=False, description="Pick among the values, or among the first `cycle` (1,000)."
    )
    nulls: Annotated[Decimal, Hint(label="Nulls (%)")] = Field(
        default=Decimal(0), ge=0, le=100, description="The percentage of nulls."
    )

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        data_type = parse_type(self.type)
        for text in self.values:
            parse_value(text, data_type)
        if len(f"{abs(self.step):f}".replace(".", "")) > MAX_DIGITS:
            raise Mistake(f"A step has at most {MAX_DIGITS} digits.", at=("step",))
        is_timed = data_type.is_dated or data_type.has_clock
        if is_timed and (self.step != int(self.step) or abs(self.step) > _LONGEST_STEP):
            message = f"Give a whole number of days or seconds, up to {_LONGEST_STEP:,}."
            raise Mistake(message, at=("step",))
        return self

    def value(self, before: Expr, seed: str) -> Expr:
        """`before` is the number of earlier rows."""
        own = parse_type(self.type)
        count = len(self.values) or self.cycle or _natural_cycle(own, self.start)
        if self.random:
            before, count = draw(before, seed), count or _USUAL_CHOICES
        turn = build.shared(floor_mod(before, count)) if count else before
        if self.values:
            known = (Literal(own.nullable, parse_value(text, own)) for text in self.values)
            value = build.case((build.equal(turn, n), each) for n, each in enumerate(known))
        else:
            value = self._series(turn, own)
        if self.nulls:
            is_filled = build.at_most(int(self.nulls * RANGE / 100), draw(before, f"{seed} nulls"))
            value = build.when(is_filled, value)
        return conform(value, own)

    def _series(self, turn: Expr, own: DataType) -> Expr:
        if own.is_number:
            step = build.literal(int(self.step) if self.step == int(self.step) else self.step)
            start = Literal(own.nullable, parse_value(self.start or "1", own))
            return add(start, build.shared(multiply(turn, step)))
        if own.is_dated or own.has_clock:
            first = self.start or ("2000-01-01" if own.is_dated else "00:00:00")
            unit = "second" if own.has_clock else "day"
            start = Literal(own.nullable, parse_value(first, own))
            return shift(unit, build.shared(times(turn, int(self.step))), start)
        if own == BOOLEAN:
            return build.equal(turn, 0)
        if own.is_text and self.start is None and own.size:
            return call("substring", VARCHAR, _LETTERS, small(plus(turn, 1)), 1)
        text = to_text(plus(turn, 1))
        if own.kind is Kind.BINARY:
            return call("to_utf8", BINARY, text)
        return build.concat(self.start or "", text)


def _natural_cycle(own: DataType, start: str | None) -> int | None:
    """Where a type runs out of made-up values."""
    if own == BOOLEAN:
        return 2
    if own.is_text and own.size and start is None:
        return len(_LETTERS)
    is_narrow = own.is_exact and start is None and own.whole_digits < 9
    return max(10 ** (own.whole_digits - own.is_integer) - 1, 1) if is_narrow else None


class Generating(Settings):
    columns: dict[NewColumn, Generator] = Field(
        min_length=1, description="The columns to make: each a type, or a type with how to fill it."
    )
    seed: int = Field(default=0, description="Another seed gives other random values.")

    def generated(self, context: Context, rows: Rows, before: Expr) -> Rows:
        values = []
        for name, generator in self.columns.items():
            with context.reporting("columns", name):
                values.append((name, generator.value(before, f"{self.seed} {name}")))
        return with_new(context, rows, values, "columns")
