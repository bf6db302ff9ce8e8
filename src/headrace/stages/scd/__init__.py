from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from headrace.expressions.coercion import require_declared
from headrace.expressions.tree import Column
from headrace.expressions.tree import Literal as Constant
from headrace.model.controls import Card, ColumnName, ColumnNames, Hint
from headrace.model.errors import Mistake
from headrace.model.names import fold, require_distinct
from headrace.model.types import UNKNOWN
from headrace.plan.rows import Rows
from headrace.stages.base import Outputs, RejectingStage
from headrace.stages.constants import constant
from headrace.stages.context import Context, unknown_rows
from headrace.stages.scd.changes import accepted_changes
from headrace.stages.scd.dimension import Dimension, history_of
from headrace.stages.scd.versions import rows_to_save

_ROLES = ("version", "active", "start", "end", "surrogate_key")
_Stored = Annotated[ColumnName, Hint(of="dimension")]


class Scd(RejectingStage):
    """Compares changes with a slowly changing dimension, and gives only the rows to save.

    Those are the closed, overwritten and new versions, with the dimension's columns. Save them
    with `write_table`, `mode: upsert`, and keys that identify a version.
    """

    takes = ("dimension", "changes")
    main_role = "changes"
    card = Card(
        "Slowly Changing Dimension", "History", "history", ("key {keys}",), ("SCD", "Type 2")
    )
    basic = ("keys", "version", "active", "active_values", "start", "end", "effective", "overwrite")
    example = "keys: [ID]\nversion: Version\nstart: Valid_From\nend: Valid_To"

    keys: ColumnNames = Field(min_length=1, description="The business key, in both inputs.")
    version: Annotated[_Stored | None, Hint(label="Version column")] = Field(
        default=None, description="The column that numbers a key's versions."
    )
    active: Annotated[_Stored | None, Hint(label="Active flag column")] = Field(
        default=None, description="The column that marks the current version."
    )
    start: Annotated[_Stored | None, Hint(label="Start column")] = Field(
        default=None, description="The column for when a version begins."
    )
    end: Annotated[_Stored | None, Hint(label="End column")] = Field(
        default=None, description="The column for when it is no longer in force."
    )
    effective: Annotated[ColumnName, Hint(of="changes", label="Time of each change")] | None = (
        Field(
            default=None,
            description="The changes' column for when each happened. By default, the run's start.",
        )
    )
    overwrite: Annotated[ColumnNames, Hint(of="dimension", label="Type 1 columns")] = Field(
        default=[], description="Type 1 columns, which change in every version."
    )
    overwrite_in: Literal["all", "current"] = Field(
        default="all",
        description="The versions to overwrite. With `current`, a key takes one change a run.",
    )
    surrogate_key: _Stored | None = Field(
        default=None, description="A column that numbers new rows on from the dimension's highest."
    )
    missing: Literal["keep", "close"] = Field(
        default="keep", description="What to do with a key that the changes lack."
    )
    open_end: str | None = Field(
        default=None,
        description="The `end` of a current version, such as `9999-12-31`. By default, null.",
    )
    active_values: Annotated[
        tuple[str, str] | None, Hint(label="Flag when current, and when closed")
    ] = Field(
        default=None,
        description="What `active` holds for current and for closed, such as `[Y, N]`.",
    )

    in_order: bool = Field(
        default=False,
        description="With no times at all: apply a key's changes in the order of their rows.",
    )
    ignore_nulls: bool = Field(
        default=False, description="A null in a change keeps the latest stored version's value."
    )
    whole: Annotated[bool, Hint(label="Give the whole dimension")] = Field(
        default=False, description="Also give the rows that do not change, to replace a file."
    )

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        roles = [name for role in _ROLES if (name := getattr(self, role))]
        require_distinct([*self.keys, *roles, *self.overwrite], ("keys",))
        if self.missing == "close" and not (self.active or self.end):
            raise Mistake("To close a key, set `active` or `end`.", at=("missing",))
        if self.in_order and (self.effective or self.start or self.end):
            raise Mistake("This cannot go with `effective`, `start` or `end`.", at=("in_order",))
        for setting, needed in (("open_end", "end"), ("active_values", "active")):
            if getattr(self, setting) is not None and getattr(self, needed) is None:
                raise Mistake(f"This needs `{needed}`.", at=(setting,))
        return self

    def lower(self, context: Context) -> Outputs:
        stored, changes = context.inputs["dimension"], context.inputs["changes"]
        dimension = self._dimension(context, stored, changes)
        context.columns(changes, [*self.keys], "keys")
        effective = context.column(changes, self.effective, "effective") if self.effective else None
        is_unknown = any(column.type.is_unknown for column in (*stored.columns, *changes.columns))
        if context.mistakes or stored.is_open or changes.is_open or is_unknown:
            rows = replace(unknown_rows(stored.columns, is_open=stored.is_open), order=None)
        else:
            history = history_of(context, dimension)
            if self.in_order:
                changes, effective = changes.numbered()
                context.inputs = {**context.inputs, "changes": changes}
            accepted = accepted_changes(
                context, dimension, history, effective, may_be_replayed=bool(self.effective)
            )
            rows = rows_to_save(context, dimension, history, accepted, self.missing == "close")
            rows = replace(rows, unit=context.columns(rows, self.keys, "keys"))
        return replace(rows, identities=None if self.whole else self._identities(dimension))

    def _identities(self, dimension: Dimension) -> tuple[frozenset[str], ...]:
        keys = frozenset(map(fold, self.keys))
        found = [keys | {fold(name)} for name in (self.version, self.start) if name]
        found += [] if dimension.keeps_history else [keys]
        found += [frozenset([fold(self.surrogate_key)])] if self.surrogate_key else []
        # The business key may stand beside a surrogate key.
        return tuple(found + [keys | each for each in found[-1:] if not keys <= each])

    def _dimension(self, context: Context, stored: Rows, changes: Rows) -> Dimension:
        keys = context.columns(stored, self.keys, "keys")
        roles = {role: self._role(context, stored, role) for role in _ROLES}
        overwritten = context.columns(stored, self.overwrite, "overwrite")
        attributes = [
            column
            for column in stored.columns
            if changes.find(column.name) and column not in (*keys, *roles.values())
        ]
        active, end = roles["active"], roles["end"]
        keeps_history = any((self.version, self.active, self.start, self.end))
        current, closed = self._active_values(context, active)
        return Dimension(
            rows=stored,
            keys=keys,
            tracked=tuple(c for c in attributes if keeps_history and c not in overwritten),
            overwritten=tuple(c for c in attributes if not keeps_history or c in overwritten),
            keeps_history=keeps_history,
            overwrites_history=self.overwrite_in == "all",
            ignores_nulls=self.ignore_nulls,
            is_given_whole=self.whole,
            current_mark=current,
            closed_mark=closed,
            open_end=constant(context, self.open_end, end.type if end else UNKNOWN, "open_end"),
            **roles,
        )

    def _role(self, context: Context, stored: Rows, role: str) -> Column | None:
        name = getattr(self, role)
        column = context.column(stored, name, role) if name else None
        if column is None or column.type.is_unknown or role == "active":
            return column
        with context.reporting(role):
            is_time = role in ("start", "end")
            require_declared(column, f"the {role}")
            if not (column.type.is_dated if is_time else column.type.is_exact):
                wanted = "a date or a timestamp" if is_time else "a whole number"
                raise Mistake(f"{name} is a {column.type}, but must be {wanted}.", "wrong-type")
        return column

    def _active_values(self, context: Context, active: Column | None) -> list[Constant]:
        if active and active.type.is_text and self.active_values is None:
            message = f"{active.name} is text. Say what it holds, as in `active_values: [Y, N]`."
            context.mistakes.append(Mistake(message, "missing-setting", ("active",)))
        texts, data_type = self.active_values or ("1", "0"), active.type if active else UNKNOWN
        current, closed = (constant(context, text, data_type, "active_values") for text in texts)
        if current.value is not None and current.value == closed.value:
            context.mistakes.append(Mistake("Give two different values.", at=("active_values",)))
        return [current, closed]
