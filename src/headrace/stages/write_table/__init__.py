from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from headrace.connectors.base import DatabaseConnection
from headrace.connectors.session import Session
from headrace.connectors.tables import Load, Mode, Table
from headrace.engines.work import Reading
from headrace.expressions import build
from headrace.expressions.conversion import conform, convert
from headrace.expressions.tree import Column, Expr
from headrace.model.controls import (
    Card,
    ColumnName,
    ColumnNames,
    DatabaseName,
    Hint,
    Sql,
    TablePath,
)
from headrace.model.errors import Mistake, unknown
from headrace.model.flow import MAIN
from headrace.model.names import fold, require_distinct, split_qualified
from headrace.plan.rows import Amendments, Rows
from headrace.stages.base import Outputs, RejectingStage
from headrace.stages.context import Context
from headrace.stages.effects import Amending, HarmFromRejects, Place, TableTarget
from headrace.stages.tables import missing_table, table_place
from headrace.stages.write_table.amending import amendments_to, parted
from headrace.stages.write_table.by_row import DEFAULT_OPERATIONS, ByRow, Operation, together
from headrace.stages.write_table.constraints import Incoming
from headrace.stages.write_table.contents import Contents
from headrace.stages.write_table.shape import Shape, existing_shape, new_shape
from headrace.stages.write_table.versions import require_version_keys

Statements = Annotated[
    list[Sql],
    BeforeValidator(
        lambda given: [given] if isinstance(given, str) else given,
        json_schema_input_type=list[Sql] | Sql,
    ),
]


def _summary(given: Mapping[str, Any]) -> tuple[str, ...]:
    if given.get("operation"):
        return "{table}", "by {operation}"
    if given.get("action") in ("create", "truncate", "replace"):
        return "{action}", "{table}"
    return "{mode}", "{table}"


class WriteTable(RejectingStage):
    """Loads a table, all or nothing.

    Columns match by name and convert exactly to the table's types, or the row is bad; so is one
    that breaks a constraint. The table's other columns keep their default.
    """

    card = Card(
        "Write Table",
        "Targets",
        "database-import",
        _summary,
        (
            "Connector",
            "Db2",
            "Oracle",
            "Snowflake Table",
            "Bulk Load",
            "Merge",
            "Upsert",
            "Update Strategy",
            "Data Driven",
        ),
    )
    basic = ("connection", "table", "action", "mode", "keys", "map", "bulk")
    example = "connection: warehouse\ntable: orders\nmode: upsert\nkeys: [ID]"

    connection: DatabaseName = Field(description="The database.")
    table: TablePath = Field(description="`TABLE` or `SCHEMA.TABLE`.")
    action: Literal["append", "create", "create_if_missing", "truncate", "replace"] = Field(
        default="append", description="What to do to the table before the rows go in."
    )
    mode: Mode = Field(default="insert", description="What to do with each row.")
    keys: Annotated[ColumnNames, Hint(of="table")] = Field(
        default=[],
        description="The table's columns that identify a row. By default, its primary key.",
    )
    map: Annotated[dict[str, str], Hint("mapping", label="Field mapping")] = Field(
        default={}, description="`{table's column: input column}`, for names that differ."
    )
    in_order: Annotated[bool, Hint(label="Apply rows in order")] = Field(
        default=False,
        description="Rows of one key may differ if they have an order: the last update stays, and "
        "the first insert.",
    )
    operation: Annotated[ColumnName, Hint(label="Operation column")] | None = Field(
        default=None,
        description="Instead of `mode`: an input column that says what to do with each row. "
        "It is not written.",
    )
    operations: dict[str, Operation] = Field(
        default=DEFAULT_OPERATIONS,
        min_length=1,
        description="What each value of that column means, as in `{0: insert, 1: update}`.",
    )
    other_operations: Operation = Field(
        default="reject", description="What any other value of that column means, null included."
    )
    add_columns: bool = Field(
        default=False, description="Add the input columns that the table lacks."
    )
    fill_nulls: bool = Field(
        default=False,
        description="Write null to the table's columns that the input lacks, in old rows too.",
    )
    long_times: Literal["reject", "cut"] = Field(
        default="reject",
        description="For a time with more digits than its column keeps: a bad row, or cut.",
    )
    null_keys_match: bool = Field(
        default=True, description="If off, a key with a null is always new, as in SQL's MERGE."
    )
    before_sql: Statements = Field(
        default=[],
        description="A statement, or a list, to run before the load and in its transaction. "
        "`${NAME}` is a typed value.",
    )
    after_sql: Statements = Field(default=[], description="The same, after the load.")
    bulk: Annotated[bool, Hint(label="Bulk load")] = Field(
        default=False,
        description="Use the database's opt-in bulk path, such as Db2's external table.",
    )

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        require_distinct(self.map, ("map",))
        require_distinct(self.keys, ("keys",))
        if self.mode in ("update", "delete") and self.action in ("create", "truncate", "replace"):
            raise Mistake(f"After `{self.action}` there is no row to {self.mode}.", at=("mode",))
        if self.operation and (self.mode != "insert" or self.action != "append"):
            setting = "mode" if self.mode != "insert" else "action"
            raise Mistake(f"With `operation`, leave `{setting}` out.", at=(setting,))
        if self.operation and not self.null_keys_match:
            raise Mistake("With `operation`, null keys always match.", at=("null_keys_match",))
        return self

    @property
    def _needs_keys(self) -> bool:
        return self.mode != "insert" or self.operation is not None

    def writes(self, session: Session) -> Place:
        return table_place(session, self.connection, self.table)

    def lower(self, context: Context) -> Outputs:
        context.session.check(self.connection, DatabaseConnection)
        operation = self.operation and context.column(context.input, self.operation, "operation")
        sources = {n: c for n, c in self.sources(context).items() if c is not operation}
        before, after = (self._statements(context, s) for s in ("before_sql", "after_sql"))
        with context.reporting("table"):
            split_qualified(self.table)
        if context.is_offline or context.input.is_open or context.mistakes:
            self._check_offline(context, sources)
            return context.input
        contents = Contents(context, self.connection, self.writes(context.session), bool(before))
        try:
            sources |= self._nulls(context, contents, sources)
            shape = self._shape(context, contents, sources)
        except Mistake as mistake:
            mistake.at = mistake.at or ("table",)
            raise
        keys = self._keys(shape)
        self._check_history(context, keys)
        conversions = self._conversions(context, shape, keys)
        if context.mistakes:
            return context.input
        starts_empty = shape.preparation != "none"
        incoming = Incoming(
            context, contents, shape.table, self.mode, keys, conversions, starts_empty
        )
        load = self._load(context, shape, keys, before, after)
        if operation:
            return self._by_row(context, incoming, load, operation)
        incoming = replace(incoming, in_order=self.in_order)
        if self.null_keys_match or not keys:
            known = amendments_to(shape.table, load, shape.fed, contents)
            return self._loaded(incoming, load, context.input, known)
        return self._with_null_keys_apart(incoming, load, [shape.fed[key] for key in keys])

    def _loaded(
        self, incoming: Incoming, load: Load, offered: Rows, known: Amendments | None = None
    ) -> Rows:
        rows, amending = (
            parted(incoming, load, known) if known else (incoming.checked(offered), None)
        )
        incoming.contents.note(incoming.table, load, rows)
        self._add_effects(incoming.context, load, rows, amending)
        return rows

    def _with_null_keys_apart(self, incoming: Incoming, load: Load, keys: list[Column]) -> Outputs:
        has_null, rows = build.any_of(map(build.is_null, keys)), incoming.context.input
        keyed = rows.where(build.negate(has_null))
        if self.mode in ("update", "delete"):
            return {MAIN: self._loaded(incoming, load, keyed), "null_keys": rows.where(has_null)}
        own = {"stage": f"{load.stage}.{self.mode}", "after": ()}
        first = self._loaded(incoming, load.model_copy(update=own), keyed)
        plain = {"mode": "insert", "keys": (), "preparation": "none", "added": (), "before": ()}
        second = self._loaded(
            replace(incoming, mode="insert", key_names=(), starts_empty=False),
            load.model_copy(update={"stage": f"{load.stage}.null_keys", **plain}),
            rows.where(has_null),
        )
        return {MAIN: together([first, second]), self.mode: first, "null_keys": second}

    def _nulls(
        self, context: Context, contents: Contents, sources: dict[str, Column]
    ) -> dict[str, Column]:
        """With `fill_nulls`, the input gains a column for each that only the table has."""
        if not self.fill_nulls or self.action == "replace":
            return {}
        table, fed = contents.describe(split_qualified(self.table)), set(map(fold, sources))
        rows, made = context.input.named(
            (each.name, build.null(each.type.nullable))
            for each in (table.columns if table else ())
            if fold(each.name) not in fed and not each.is_generated
        )
        context.inputs = {"": rows}
        return {column.name: column for column in made}

    def _by_row(self, context: Context, incoming: Incoming, whole: Load, column: Column) -> Outputs:
        """Each kind of change is a load of its own, and is counted as a port."""
        parts = {}
        for load, rows in ByRow(incoming, column, self.operations, self.other_operations).loads(
            whole
        ):
            self._add_effects(context, load, rows)
            parts[load.mode] = rows
        return {MAIN: together(list(parts.values())), **{str(m): r for m, r in parts.items()}}

    def _statements(self, context: Context, setting: str) -> tuple[str, ...]:
        bound = []
        for index, text in enumerate(getattr(self, setting)):
            from headrace.connectors.queries import bind_statement, check_statement

            with context.reporting(setting, index):
                if context.is_offline:
                    check_statement(text, context.surroundings.arguments)
                else:
                    database = context.session.database(self.connection)
                    bound.append(bind_statement(text, context.surroundings.arguments, database))
        return tuple(bound)

    def sources(self, context: Context) -> dict[str, Column]:
        """The input column for each name that the table is offered."""
        rows = context.input
        mapped = {
            name: context.column(rows, source, "map", name) for name, source in self.map.items()
        }
        taken = set(map(fold, mapped))
        sources: dict[str, Column] = {}
        for column in rows.columns:
            targets = [name for name, source in mapped.items() if source is column]
            unmapped = [] if fold(column.name) in taken else [column.name]
            sources |= dict.fromkeys(targets or unmapped, column)
        return sources | mapped

    def _check_offline(self, context: Context, sources: dict[str, Column]) -> None:
        context.deferred.append(f"that table {self.table} suits `{self.action}` and these columns")
        for index, key in enumerate(self.keys):
            if not context.input.is_open and fold(key) not in map(fold, sources):
                context.mistakes.append(unknown("column", key, sources, ("keys", index)))
        if self.keys:
            self._check_history(context, self.keys)

    def _shape(self, context: Context, contents: Contents, sources: dict[str, Column]) -> Shape:
        database, name = context.session.database(self.connection), split_qualified(self.table)
        table = contents.describe(name)
        if table and table.is_view:
            raise Mistake(f"{self.table} is a view, not a table.", "not-a-table")
        if table and self.action == "create":
            message = f"Table {self.table} already exists. Use append, truncate or replace."
            raise Mistake(message, "table-exists", ("action",))
        if table is None and self.action in ("append", "truncate"):
            advice = "To create it, set `action: create_if_missing`."
            raise missing_table(context, self.connection, self.table, advice)
        if table is None or self.action == "replace":
            return new_shape(database, name, sources, self.keys, table)
        if self.mode == "delete":
            keys = set(map(fold, self._wanted_keys(table)))
            # Nothing else is written, but a key that the input lacks is reported with them all.
            if keys <= set(map(fold, sources)):
                sources = {name: column for name, column in sources.items() if fold(name) in keys}
        truncates = self.action == "truncate"
        return existing_shape(database, table, sources, truncates, self.add_columns)

    def _wanted_keys(self, table: Table) -> list[str]:
        wanted = self.keys or (table.primary_key if self._needs_keys else ())
        if self._needs_keys and not wanted:
            asking = "operation" if self.operation else self.mode
            message = f"`{asking}` needs keys, and {self.table} has no primary key."
            raise Mistake(message, "missing-setting", ("keys",))
        return list(wanted)

    def _keys(self, shape: Shape) -> list[str]:
        wanted = self._wanted_keys(shape.table)
        spellings = {fold(name): name for name in shape.fed}
        for index, key in enumerate(wanted):
            if fold(key) not in spellings and shape.table.find(key):
                message = f"The input has no value for the key {key}. Name one under `map`."
                raise Mistake(message, "missing-column", ("keys", index))
            if fold(key) not in spellings:
                raise unknown("column", key, shape.fed, ("keys", index))
        if self.mode == "update" and len(wanted) == len(shape.fed):
            raise Mistake("The input has only keys, so there is nothing to update.", at=("mode",))
        return [spellings[fold(key)] for key in wanted]

    def _check_history(self, context: Context, keys: list[str]) -> None:
        identities = context.input.identities
        if identities is None:
            return
        if self._needs_keys and self.action not in ("truncate", "replace"):
            require_version_keys(identities, keys, self.map)
        elif not context.is_offline and self.writes(context.session).lock in context.upstream:
            message = "These rows are only changes, so save them with `mode: upsert` and no action."
            raise Mistake(message, "history-keys", ("mode",))

    def _conversions(self, context: Context, shape: Shape, keys: list[str]) -> dict[str, Expr]:
        conversions = {}
        for target in (column for column in shape.table.columns if column.name in shape.fed):
            only_matched = target.name in keys and self.mode in ("update", "delete")
            try:
                if target.is_generated and not only_matched:
                    message = "The table works this column out itself. Drop it first."
                    raise Mistake(message, "generated-column")
                value: Expr = shape.fed[target.name]
                if self.long_times == "cut" and value.type.has_clock and target.type.has_clock:
                    value = convert(value, target.type, rounding=True)
                conversions[target.name] = conform(value, target.type)
            except Mistake as mistake:
                named = Mistake(f"{target.name}: {mistake}", mistake.code, ("table",))
                context.mistakes.append(named)
        return conversions

    def _load(
        self,
        context: Context,
        shape: Shape,
        keys: list[str],
        before: tuple[str, ...],
        after: tuple[str, ...],
    ) -> Load:
        table = shape.table
        return Load(
            stage=context.name,
            table=table.name,
            preparation=shape.preparation,
            mode=self.mode,
            keys=tuple(keys),
            columns={c.name: c.type.declaration for c in table.columns if c.name in shape.fed},
            added=shape.added,
            primary_key=table.primary_key,
            before=before,
            after=after,
            bulk=self.bulk,
        )

    def _add_effects(
        self, context: Context, load: Load, rows: Rows, amending: Amending | None = None
    ) -> None:
        if load.preparation in ("truncate", "replace"):
            harm = f"leave {self.table} empty"
            context.effects.append(HarmFromRejects(rows, "empty", None, harm))
        # Only an insert takes its rows in order, so no other mode pays for sorting them.
        reading = Reading.of(rows if load.mode == "insert" else replace(rows, order=None))
        connection = context.session.opened_as(self.connection)
        context.effects.append(TableTarget(connection, load, reading, amending))
