"""The parts of a transform's settings."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from headrace.model.controls import ColumnName, ColumnNames, Hint, NewColumn
from headrace.model.errors import Mistake
from headrace.model.names import require_distinct
from headrace.model.parameters import REFERENCE
from headrace.model.settings import Expression, Names, Settings, TypeName, Verbatim
from headrace.model.types import parse_type
from headrace.model.values import parse_value

MATCH = re.compile(r"\s*([^<>=!]+?)\s*(<=|>=|<>|!=|=|<|>)\s*([^<>=!]+?)\s*")

Derivation = Annotated[Expression, Hint(label="Expression")]


class Variable(Settings):
    type: TypeName = Field(description="Its type, to which the language converts each result.")
    initial: Verbatim | None = Field(
        default=None, description="Its value before the first row, as a literal. By default, null."
    )
    expr: Derivation = Field(
        description="Its new value. Itself, or a later variable, means the previous row's value."
    )
    description: str | None = Field(default=None, description="What the variable is for.")

    @model_validator(mode="after")
    def _check_initial(self) -> Self:
        if self.initial is not None and not REFERENCE.search(self.initial):
            parse_value(self.initial, parse_type(self.type), at=("initial",))
        return self


class DeclaredColumn(Settings):
    expr: Derivation = Field(description="The column's value.")
    type: TypeName | None = Field(
        default=None, description="Its type, to which the language converts the value."
    )
    on_error: Expression | None = Field(
        default=None, description="The value to take where the row would otherwise be bad."
    )
    description: str | None = Field(default=None, description="What the column holds.")


Derivations = dict[NewColumn, Expression | DeclaredColumn]


class InputColumn(Settings):
    source: ColumnName | None = Field(
        default=None,
        alias="from",
        description="The column that expressions see under this name. It leaves as it came.",
    )
    type: TypeName | None = Field(
        default=None, description="The type in which the stage sees the column."
    )
    on_null: Expression | None = Field(default=None, description="The value to see for a null.")


class Output(Settings):
    where: Annotated[Expression, Hint(label="Constraint")] | None = Field(
        default=None, description="The rows that it takes. By default, all."
    )
    otherwise: bool = Field(
        default=False, description="Take only rows that no output above this one took."
    )
    columns: Derivations = Field(
        default={}, description="Each column's expression. With none, the input's columns."
    )
    propagate: bool = Field(
        default=False, description="After its own columns, bring the input's others."
    )
    drop: ColumnNames = Field(default=[], description="The input's columns not to bring.")
    abort_after: int | None = Field(
        default=None,
        ge=1,
        le=10**15,
        description="The run fails if this many rows take the output.",
    )

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        require_distinct(self.columns, ("columns",))
        return self


class Looping(Settings):
    condition: Annotated[Expression, Hint(label="While")] = Field(
        alias="while", description="Tested before each turn. Every turn gives a row."
    )
    variables: dict[str, Variable] = Field(
        default={}, description="Values worked out on each turn, top to bottom."
    )
    keep_values: bool = Field(
        default=False, description="Start each row with the last turn's values, not the initial."
    )
    max_turns: int = Field(
        default=100_000, ge=1, le=10**9, description="A row that takes more turns fails the run."
    )


def _checked_match(text: str) -> str:
    if not MATCH.fullmatch(text):
        raise Mistake("Write the reference's column, one of = <> < <= > >=, and a parameter.")
    return text


class CalledLookup(Settings):
    parameters: dict[str, TypeName] = Field(
        min_length=1, description="The name and type of each argument, in order."
    )
    match: Annotated[Names, AfterValidator(lambda all_: list(map(_checked_match, all_)))] = Field(
        min_length=1, description="Conditions that must all hold, such as `Valid_From <= day`."
    )
    returns: str = Field(description="The reference's column that a call gives.")
    on_many: Literal["reject", "first", "last"] = Field(
        default="reject",
        description="For a call with several matches: a bad row, or which to take.",
    )
    on_miss: Verbatim | None = Field(
        default=None, description="The literal that a call with no match gives. By default, null."
    )
    nulls_match: bool = Field(default=False, description="Let a null equal a null.")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        require_distinct(self.parameters, ("parameters",))
        return self


class Workings(Settings):
    """All that comes before the outputs."""

    variables: dict[str, Variable] = Field(
        default={},
        description="Values worked out before the columns, top to bottom, and kept between rows.",
    )
    restart_by: ColumnNames = Field(
        default=[],
        description="The variables run through each group of rows by itself, from their initial "
        "values. The groups need not be sorted, and Spark shares them among its workers.",
    )
    loop: Looping | None = Field(default=None, description="Gives several rows for each row.")
    inputs: dict[ColumnName, InputColumn] = Field(
        default={}, description="Input columns to convert, or to give a default, before all else."
    )
    lookups: dict[str, CalledLookup] = Field(
        default={}, description="Lookups that expressions call. Each has an input of its name."
    )
    saved: dict[str, Literal["last", "max", "min"]] = Field(
        default={},
        description="Parameters that expressions set for the next run. That starts with this "
        "run's last value, or with the larger or smaller of it and this run's first.",
    )
    first_key: Annotated[int, Field(ge=-(2**62), le=2**62)] | Literal["saved"] | None = Field(
        default=None,
        description="Gives the stage a sequence of surrogate keys, which starts here. With "
        "`saved`, a run fails until the last key has been set.",
    )
    on_null: Literal["pass", "reject", "fail"] = Field(
        default="pass",
        description="For a null that an expression uses without testing it: the language's own "
        "rule, a bad row, or a failed run.",
    )
    text_as_number: Literal["whole", "leading"] = Field(
        default="whole",
        description="For a text that goes into a numeric type: all of it must be a number, or, "
        "as in Informatica's ports, it gives the number with which it starts, else 0.",
    )
    long_text: Literal["reject", "cut"] = Field(
        default="reject", description="For a text longer than its declared type: a bad row, or cut."
    )
