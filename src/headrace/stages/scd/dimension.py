"""The stored dimension: which versions are current, and where each key stands."""

from dataclasses import dataclass

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import convert, to_text
from headrace.expressions.failures import Splitter
from headrace.expressions.tree import Column, Expr, Literal
from headrace.model.types import BIGINT, TIMESTAMPTZ, DataType
from headrace.plan.operators import SortKey
from headrace.plan.rows import ROW_COUNT, Columns, Rows, stacked
from headrace.stages.checks import forbid
from headrace.stages.context import Context, key_text
from headrace.stages.tables import comparison


@dataclass(frozen=True)
class Dimension:
    rows: Rows
    keys: Columns
    tracked: Columns
    """Type 2: a change to one makes a new version."""
    overwritten: Columns
    keeps_history: bool
    overwrites_history: bool
    ignores_nulls: bool
    is_given_whole: bool
    version: Column | None
    active: Column | None
    start: Column | None
    end: Column | None
    surrogate_key: Column | None
    current_mark: Literal
    closed_mark: Literal
    open_end: Literal

    @property
    def time_type(self) -> DataType | None:
        clock = self.start or self.end
        return clock.type.nullable if clock else None

    @property
    def has_null_keys(self) -> bool:
        """Without any, keys are matched by a plain `=`, for which a database has its indexes."""
        return not all(key.type.not_null for key in self.keys)

    def is_open(self, end: Expr) -> Expr:
        return build.is_true(build.any_of([build.is_null(end), build.equal(end, self.open_end)]))

    def run_start(self, context: Context) -> Expr:
        started = Literal(TIMESTAMPTZ, context.surroundings.clock.started)
        return Splitter().value(convert(started, self.time_type or TIMESTAMPTZ, rounding=True))


@dataclass(frozen=True)
class History:
    versions: Rows
    """Stored rows."""
    is_current: Column
    begins: Column | None
    """A version's `start`, or else the `end` of the one before it."""

    @property
    def past(self) -> Rows:
        return self.versions.where(build.negate(self.is_current))


def history_of(context: Context, dimension: Dimension) -> History:
    keys, sequence = dimension.keys, dimension.version or dimension.start
    rows, begins = dimension.rows, dimension.start
    tests: list[Expr] = []
    if dimension.active:
        tests.append(build.is_true(comparison("equal", dimension.active, dimension.current_mark)))
    if dimension.end:
        tests.append(dimension.is_open(dimension.end))
    if sequence and not tests:
        rows, (last,) = rows.windowed(keys, (), call("max", sequence.type, sequence))
        tests.append(build.negate(build.differ(sequence, last)))
    if dimension.end and not begins:
        order = (dimension.end, dimension.version, dimension.surrogate_key)
        previous = call("lag", dimension.end.type, dimension.end)
        rows, (begins,) = rows.windowed(keys, tuple(SortKey(c) for c in order if c), previous)
    versions, (is_current,) = rows.named([("is_current", build.all_of(tests))])
    per_key, grouped, (currents,) = versions.where(is_current).grouped(keys, ROW_COUNT)
    complaint = ("the dimension has ", to_text(currents), " current rows for ")
    forbid(context, per_key, build.less(1, currents), *complaint, key_text(keys, grouped))
    return History(versions, is_current, begins)


def latest_versions(dimension: Dimension, history: History) -> Rows:
    """A row a key: its current version, or else its last.

    It shows the dimension's columns, whether the row is current, and when it began.
    """
    keys, is_current = dimension.keys, history.is_current
    current = history.versions.where(is_current)
    # Few keys are closed, so only those need their versions sorted.
    closed, _ = history.past.joined(
        current.showing([]),
        "anti",
        [(key, key) for key in keys],
        nulls_match=dimension.has_null_keys,
    )
    newness = (dimension.start, dimension.version, dimension.end, dimension.surrogate_key)
    closed = closed.sorted_by((column, True, False) for column in newness if column)
    carried = (*dimension.rows.columns, is_current, history.begins or build.null(BIGINT))
    names = [*dimension.rows.names, "is_current", "begins"]
    branches = [current, closed.first_rows(keys, closed.order or ())]
    return stacked([(branch, carried) for branch in branches], names)


def with_highest_version(
    rows: Rows, keys: Columns, latest: Column, dimension: Dimension, history: History
) -> tuple[Rows, Expr]:
    """Add each key's highest version number, which a closed version may have."""
    assert dimension.version is not None
    per_key, grouped, measures = history.past.grouped(
        dimension.keys, call("max", dimension.version.type, dimension.version)
    )
    pairs = list(zip(keys, grouped, strict=True))
    rows, (past,) = rows.joined(
        per_key.showing(measures), "left", pairs, nulls_match=dimension.has_null_keys
    )
    return rows, build.when(build.less(latest, past), past, build.coalesce(latest, past))
