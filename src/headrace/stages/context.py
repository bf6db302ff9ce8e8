"""What a stage works with while it lowers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from headrace.connectors.session import Session
from headrace.expressions import build
from headrace.expressions.binder import LANGUAGES, Binder, Grouping, Resolver
from headrace.expressions.catalogue import Clock
from headrace.expressions.conversion import shown
from headrace.expressions.failures import Failure, Splitter, first_of
from headrace.expressions.languages.base import Language
from headrace.expressions.row_context import RowContext
from headrace.expressions.syntax import Name
from headrace.expressions.tree import Column, Expr
from headrace.model.errors import Location, Mistake, unknown
from headrace.model.flow import REJECTS
from headrace.model.functions import ProjectFunctions
from headrace.model.names import fold
from headrace.model.parameters import Arguments
from headrace.model.types import BOOLEAN, UNKNOWN, VARCHAR, DataType
from headrace.plan.operators import Operator
from headrace.plan.origins import Origins
from headrace.plan.rows import ROW_NUMBER, Columns, Rows
from headrace.stages.effects import Effect, Forbidden, SavedState

REJECT_REASON = "reject_reason"


@dataclass(frozen=True)
class Surroundings:
    """What all the stages of one compilation share."""

    session: Session
    arguments: Arguments
    clock: Clock
    is_offline: bool
    is_thorough: bool = True
    """Whether to look for rows that break a table's keys even where one would fail the run.

    A run leaves that to the database, and looks only once it has refused the load.
    """
    guards_sums: bool = False
    """Whether every sum is added the slow way, in which an overflow is only a bad row.

    A run sets it once an overflow has stopped the engine.
    """
    origins: Origins = field(default_factory=Origins)
    flow_name: str = ""
    is_draft: bool = False
    """Whether the flow is only being checked as it is typed."""
    is_only_shown: bool = False
    """Whether the SQL is only to be read, so that no row will move."""
    frames: Mapping[str, Any] = field(default_factory=dict)
    """As in `Flow`."""
    notes: dict[object, Any] = field(default_factory=dict)
    """What stages leave for the ones after them."""

    @cached_property
    def functions(self) -> ProjectFunctions:
        return ProjectFunctions(self.session.project)


ALTERED = "altered"
"""Not a port, but counted like one: the rows in which a setting let a value be cut or replaced."""


def unknown_rows(columns: Iterable[Column] = (), *, is_open: bool = True) -> Rows:
    """Rows that can be checked but not run: those of a source offline, or after a mistake."""
    return Rows(Operator(), tuple(columns), order=(), is_open=is_open)


@dataclass
class Context:
    surroundings: Surroundings
    name: str
    language: str
    inputs: Mapping[str, Rows]
    """By role; a single input's role is "", and a list's are its indexes."""
    qualifiers: frozenset[str] = frozenset()
    """The names of its links and of the stages that feed it."""
    input_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By role: the link's name, if it has one, then that of the stage that feeds it."""
    linked_ports: frozenset[str] = frozenset()
    upstream: frozenset[str] = frozenset()
    """The locks of what the stages before it read."""
    loaded_before: frozenset[str] = frozenset()
    """The locks of the targets that come before it in the flow."""
    saved_state: Callable[[], SavedState | None] = lambda: None
    is_dated_delta: bool = False
    """Whether it is a target whose name has a date, and gets only rows that no run has loaded."""

    mistakes: list[Mistake] = field(default_factory=list)
    deferred: list[str] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    bad_rows: list[Rows] = field(default_factory=list)
    good_filters: list[Operator] = field(default_factory=list)
    reject_columns: Sequence[Column] | None = None
    """The columns of `rejects`, where they are not the main input's."""
    input_number: Column | None = None
    """The place of each row of the input, from 1, once `number_input` has added it."""
    has_no_input: bool = False
    """Set by a source that has nothing to read yet, and so cannot tell its columns."""

    @property
    def input(self) -> Rows:
        return self.inputs[""]

    @property
    def session(self) -> Session:
        return self.surroundings.session

    @property
    def is_offline(self) -> bool:
        return self.surroundings.is_offline

    @property
    def goes_on_after_bad_rows(self) -> bool:
        return REJECTS in self.linked_ports

    @property
    def guards_sums(self) -> bool:
        return self.goes_on_after_bad_rows or self.surroundings.guards_sums

    @contextmanager
    def reporting(self, *at: str | int) -> Iterator[None]:
        """Note a mistake in one setting, and carry on after the block."""
        try:
            yield
        except Mistake as mistake:
            mistake.at = at or mistake.at
            self.mistakes.append(mistake)

    @contextmanager
    def within(self, *at: str | int) -> Iterator[None]:
        """Place the block's mistakes inside a nested setting."""
        known = len(self.mistakes)
        try:
            yield
        except Mistake as mistake:
            mistake.at = (*at, *mistake.at)
            raise
        finally:
            for each in self.mistakes[known:]:
                each.at = (*at, *each.at)

    def resolve(self, rows: Rows, name: str, also: Iterable[str] = ()) -> Column:
        found = rows.find(name)
        if found is not None:
            return found
        if not rows.is_open:
            raise unknown("column", name, [*rows.names, *also])
        self.deferred.append(f"that column {name} exists, and suits its use")
        return Column(UNKNOWN, name)

    def column(self, rows: Rows, name: str, *at: str | int) -> Column:
        with self.reporting(*at):
            return self.resolve(rows, name)
        return Column(UNKNOWN, name)

    def columns(self, rows: Rows, names: Sequence[str], setting: str) -> Columns:
        found = (self.column(rows, name, setting, index) for index, name in enumerate(names))
        return tuple(dict.fromkeys(found))

    def scope(self, rows: Rows, also: Iterable[str] = ()) -> Resolver:
        """Names in an expression mean these rows' columns. `also` has further names to suggest."""
        closed = replace(rows, is_open=False)

        def resolve(name: Name) -> Expr:
            if name.qualifier and fold(name.qualifier) not in map(fold, self.qualifiers):
                raise unknown("link", name.qualifier, sorted(self.qualifiers))
            return self.resolve(closed if name.is_parameter_too else rows, name.name, also)

        return resolve

    @property
    def rules(self) -> Language:
        """The language of the stage's expressions."""
        return LANGUAGES.get(self.language, ("language",))

    def binder(
        self, resolve: Resolver, grouping: Grouping | None = None, row: RowContext | None = None
    ) -> Binder:
        around, row = self.surroundings, row or InputRow(self)
        return Binder(
            self.rules, around.arguments, around.clock, resolve, grouping, row, around.functions
        )

    def expression(
        self, text: str, binder: Binder, at: Location, target: DataType | None = None
    ) -> Expr:
        """With `target`, the caller is to pass the result to `rules.assign`."""
        value, mistakes = binder.bind_fully(text, target)
        for mistake in mistakes:
            mistake.at = at
        self.mistakes += mistakes
        return value

    def condition(self, text: str, rows: Rows, at: Location) -> Expr:
        value = self.expression(text, self.binder(self.scope(rows)), at)
        with self.reporting(*at):
            return self.rules.condition(value)
        return build.FALSE

    def number_input(self) -> Column:
        """Give the input a hidden column with each row's place. Call it before using `input`."""
        if self.input_number is None:
            rows = self.input.without_ties()
            if rows.order is None:
                fix = "Put a sort before this stage, or give the source an `order_by`."
                raise Mistake(f"Rows that have no order cannot be numbered. {fix}", "needs-order")
            rows, (number,) = rows.windowed([], rows.order, ROW_NUMBER)
            self.inputs, self.input_number = {**self.inputs, "": rows}, number
        return self.input_number

    def checked(self, rows: Rows, values: Iterable[tuple[str, Expr]]) -> tuple[Rows, Columns]:
        """Work out named values, not yet shown, and reject the rows on which any fails."""
        rows, columns, failure = with_failure(rows, values)
        return self.reject(rows, failure), columns

    def reject(self, rows: Rows, failure: Failure | None) -> Rows:
        """Send bad rows, with the columns that they show, to `rejects`, and give the others."""
        if failure is None:
            return rows
        verdict = [("is_bad", build.is_true(failure.condition))]
        rows, (is_bad,) = rows.named(verdict)
        rows, (reason,) = rows.named([(REJECT_REASON, build.when(is_bad, failure.reason))])
        if is_fatal := failure.is_fatal:
            rows, (stops,) = rows.named([("stops", build.and_then(is_bad, is_fatal))])
            self.effects.append(Forbidden(rows.where(stops).adding([reason])))
        if rows.unit and self.goes_on_after_bad_rows:
            rows, is_bad, reason = _spread_over_unit(rows, reason)
        self.bad_rows.append(rows.where(is_bad).adding([reason]))
        rows = rows.where(build.negate(is_bad))
        self.good_filters.append(rows.operator)
        return rows


class InputRow(RowContext):
    """What any stage can tell its expressions. A stage that knows more passes a subclass."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def flow_name(self) -> str:
        return self.context.surroundings.flow_name

    def stage_name(self) -> str:
        return self.context.name


def with_failure(
    rows: Rows, values: Iterable[tuple[str, Expr]]
) -> tuple[Rows, Columns, Failure | None]:
    """Work out named values, and say on which rows they must not be used."""
    splitter, values = Splitter(), list(values)
    failures = [found.about(name) for name, value in values if (found := splitter.failure(value))]
    rows, columns = rows.named((name, splitter.value(value)) for name, value in values)
    return rows, columns, first_of(failures)


def _spread_over_unit(rows: Rows, reason: Column) -> tuple[Rows, Column, Column]:
    rows, (any_reason,) = rows.windowed(rows.unit, (), build.call("min", VARCHAR, reason))
    with_others = build.concat("rejected with another row of its key, where ", any_reason)
    is_bad, spread = Column(BOOLEAN, "is_bad"), Column(VARCHAR, REJECT_REASON)
    made = {is_bad: build.is_present(any_reason), spread: build.coalesce(reason, with_others)}
    return rows.defining(made), is_bad, spread


def key_text(keys: Sequence[Column], values: Sequence[Expr] | None = None) -> Expr:
    """`ID = 7, Shop = null`, for a bad row's reason."""
    pieces: list[build.Operand] = []
    for key, value in zip(keys, values or keys, strict=True):
        pieces += [f"{', ' if pieces else ''}{key.name} = ", shown(value)]
    return build.concat(*pieces)


def nullable(rows: Rows) -> Rows:
    """The same rows, with no column promised to be filled."""
    loose = {c: Column(c.type.nullable, c.name) for c in rows.columns if c.type.not_null}
    rows = rows.defining({new: old for old, new in loose.items()})
    return replace(rows, columns=tuple(loose.get(column, column) for column in rows.columns))
