"""Turns accepted changes into the rows to save: new versions, and stored ones that change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.conversion import convert
from headrace.expressions.failures import Splitter
from headrace.expressions.functions.arithmetic import add
from headrace.expressions.tree import Column, Expr
from headrace.model.names import fold
from headrace.model.types import Kind
from headrace.plan.operators import Order, SortKey, Union
from headrace.plan.rows import ROW_NUMBER, Amendments, Columns, Rows, stacked
from headrace.stages.checks import forbid
from headrace.stages.context import Context, key_text, with_failure
from headrace.stages.effects import HarmFromRejects
from headrace.stages.scd.changes import Changes
from headrace.stages.scd.dimension import Dimension, History
from headrace.stages.tables import comparison

_Version = tuple[Rows, dict[Column, Expr]]
"""Rows, and the value for each of the dimension's columns."""


@dataclass(frozen=True)
class _Sequenced:
    """The changes, each compared with the one before it."""

    rows: Rows
    starts_version: Column
    final: Mapping[Column, Column]
    """For each type 1 column, its value in the key's last change."""


@dataclass(frozen=True)
class _Starts:
    """Changes that each start a version."""

    rows: Rows
    number: Expr
    """From 1 in each key."""
    next_time: Expr


def rows_to_save(
    context: Context, dimension: Dimension, history: History, changes: Changes, closes_missing: bool
) -> Rows:
    sequenced = _sequenced(dimension, changes)
    starts = _starts(dimension, changes, sequenced)
    new = [_new_versions(dimension, changes, sequenced, each) for each in starts]
    parts = []
    can_close = dimension.active or dimension.end
    if dimension.overwritten or (can_close and dimension.is_given_whole):
        parts.append(_changed_versions(dimension, changes, sequenced))
    elif can_close:
        parts += [_closed_versions(dimension, changes, each) for each in starts]
    if closes_missing:
        parts.append(_missing_versions(context, dimension, history, changes))
    columns = dimension.rows.columns
    if dimension.is_given_whole:
        untouched = dimension.rows
        for touched, _ in parts:
            touched, copies = touched.named((c.name, c) for c in columns)
            pairs = list(zip(columns, copies, strict=True))
            untouched, _ = untouched.joined(touched.showing([]), "anti", pairs, nulls_match=True)
        parts.append((untouched, {column: column for column in columns}))
    branches = []
    for number, (rows, values) in enumerate((*new, *parts)):
        typed = [(column.name, convert(values[column], column.type)) for column in columns]
        rows, made, overflow = with_failure(rows, typed)
        if overflow:
            forbid(context, rows, overflow.condition, overflow.reason)
        branches.append((rows, (*made, build.literal(number < len(new)))))
    rows = stacked(branches, [*dimension.rows.names, "is_new"])
    *shown, is_new = rows.columns
    assert isinstance(rows.operator, Union)
    keys = tuple(tuple(rows.columns[columns.index(c)] for c in key) for key in _keys(dimension))
    rows = replace(rows.showing(shown), operator=replace(rows.operator, keys=keys))
    return replace(rows, amendments=_amendments(dimension, rows, is_new))


def _amendments(dimension: Dimension, rows: Rows, is_new: Column) -> Amendments:
    def names(*columns: Column | None) -> frozenset[str]:
        return frozenset(fold(column.name) for column in columns if column)

    unused = [names(*dimension.keys, dimension.version)] if dimension.version else []
    unused += [names(dimension.surrogate_key)] if dimension.surrogate_key else []
    changed = names(dimension.active, dimension.end, *dimension.overwritten)
    return Amendments(dimension.rows, rows, is_new, changed, tuple(unused))


def _keys(dimension: Dimension) -> list[Columns]:
    """Sets of columns in which the rows to save differ, whatever the dimension holds.

    That is sure where a key's only stored row among them is its one current version.
    """
    if not dimension.keeps_history:
        return [dimension.keys]
    if dimension.is_given_whole or (dimension.overwritten and dimension.overwrites_history):
        return []
    marks = (dimension.version, dimension.start, dimension.surrogate_key)
    return [(*dimension.keys, mark) for mark in marks if mark]


def _sequenced(dimension: Dimension, changes: Changes) -> _Sequenced:
    keys, time = [changes.values[key] for key in dimension.keys], changes.time
    tracked = [changes.values[column] for column in dimension.tracked]
    stored = [changes.stored[column] for column in dimension.tracked]
    rows, finals = changes.rows, tuple(changes.values[c] for c in dimension.overwritten)
    has_none = build.negate(build.is_true(changes.has_current))
    differs = build.any_of([has_none, *map(build.differ, tracked, stored)])
    if changes.has_times:
        lags = [call("lag", column.type, column) for column in (changes.is_late, *tracked)]
        rows, (was_late, *before) = rows.windowed(
            keys, (SortKey(time), *_spellings(changes)), *lags
        )
        from_before = build.any_of(map(build.differ, tracked, before))
        differs = build.when(build.negate(was_late), from_before, differs)
        if finals:
            lasts = (call("first_value", column.type, column) for column in finals)
            newest_first = (SortKey(time, descending=True), *_spellings(changes))
            rows, finals = rows.windowed(keys, newest_first, *lasts)
    rows, (starts,) = rows.named(
        [("starts_version", build.all_of([build.negate(changes.is_late), differs]))]
    )
    return _Sequenced(rows, starts, dict(zip(dimension.overwritten, finals, strict=True)))


def _starts(dimension: Dimension, changes: Changes, sequenced: _Sequenced) -> list[_Starts]:
    keys, time = [changes.values[key] for key in dimension.keys], changes.time
    rows = sequenced.rows.where(sequenced.starts_version)
    if changes.has_times:
        following = call("lead", time.type, time)
        rows, (number, next_time) = rows.windowed(keys, (SortKey(time),), ROW_NUMBER, following)
        return [_Starts(rows, number, next_time)]
    single = []
    if not dimension.surrogate_key:  # That numbers them all together.
        # Few keys are repeated, and the others need no sorting.
        single = [rows.where(build.negate(changes.is_repeated))]
        rows = rows.where(changes.is_repeated)
    branches = (*single, rows.first_rows(keys, _spellings(changes)))
    return [_Starts(each, build.literal(1), build.null(time.type)) for each in branches]


def _new_versions(
    dimension: Dimension, changes: Changes, sequenced: _Sequenced, starts: _Starts
) -> _Version:
    keys, time = [changes.values[key] for key in dimension.keys], changes.time
    rows, number, next_time = starts.rows, starts.number, starts.next_time
    values: dict[Column, Expr] = {**changes.stored, **changes.values, **sequenced.final}
    is_last = build.is_null(next_time)
    if dimension.version:
        values[dimension.version] = add(_or_zero(changes.highest_version), number)
    if dimension.active:
        values[dimension.active] = build.when(
            is_last, dimension.current_mark, dimension.closed_mark
        )
    if dimension.start:
        values[dimension.start] = time
    if dimension.end:
        ends = convert(next_time, dimension.end.type)
        values[dimension.end] = build.when(is_last, dimension.open_end, ends)
    if surrogate := dimension.surrogate_key:
        top, _, highest = dimension.rows.grouped([], call("max", surrogate.type, surrogate))
        rows, (position,) = rows.windowed([], tuple(map(SortKey, (*keys, time))), ROW_NUMBER)
        rows, (used,) = rows.joined(top.showing(highest), "cross")
        values[surrogate] = add(_or_zero(used), position)
    return rows, values


def _spellings(changes: Changes) -> Order:
    """Changes that are alike may still differ in their padding."""
    return tuple(SortKey(c) for c in changes.values.values() if c.type.kind is Kind.CHAR)


def _or_zero(number: Expr) -> Expr:
    return build.shared(build.coalesce(number, call("widen", number.type, 0)))


def _closed_versions(dimension: Dimension, changes: Changes, starts: _Starts) -> _Version:
    """The current versions that changes replace. Each change has brought its own along."""
    rows = starts.rows.where(build.all_of([changes.has_current, build.equal(starts.number, 1)]))
    values: dict[Column, Expr] = dict(changes.stored)
    if dimension.active:
        values[dimension.active] = dimension.closed_mark
    if dimension.end:
        values[dimension.end] = convert(changes.time, dimension.end.type)
    return replace(rows, origin=None), values


def _changed_versions(dimension: Dimension, changes: Changes, sequenced: _Sequenced) -> _Version:
    """The stored versions that a change closes or overwrites."""
    keys, time = [changes.values[key] for key in dimension.keys], changes.time
    first_start = call("min", time.type, build.when(sequenced.starts_version, time))
    finals = [call("min", final.type, final) for final in sequenced.final.values()]
    relevant = sequenced.rows if finals else sequenced.rows.where(sequenced.starts_version)
    per_key, grouped, measures = relevant.grouped(keys, first_start, *finals)
    pairs = list(zip(dimension.keys, grouped, strict=True))
    rows, (replaced_at, *final) = changes.history.versions.joined(
        per_key.showing(measures), "inner", pairs, nulls_match=dimension.has_null_keys
    )
    can_close = build.literal(bool(dimension.active or dimension.end))
    rows, (closes,) = rows.computed(
        build.all_of([can_close, changes.history.is_current, build.is_present(replaced_at)])
    )
    values: dict[Column, Expr] = {column: column for column in dimension.rows.columns}
    kept: Sequence[Expr] = final
    if not dimension.overwrites_history:
        stays = build.all_of(
            [changes.history.is_current, build.negate(build.is_present(replaced_at))]
        )
        kept = [build.when(stays, *pair) for pair in zip(final, dimension.overwritten, strict=True)]
    values |= zip(dimension.overwritten, kept, strict=True)
    if dimension.active:
        values[dimension.active] = build.when(closes, dimension.closed_mark, dimension.active)
    if dimension.end:
        ends = convert(replaced_at, dimension.end.type)
        values[dimension.end] = build.when(closes, ends, dimension.end)
    overwrites = map(build.differ, dimension.overwritten, kept)
    return rows.where(build.any_of([closes, *overwrites])), values


def _missing_versions(
    context: Context, dimension: Dimension, history: History, changes: Changes
) -> _Version:
    """The current versions of the keys that the changes do not mention, closed."""
    pairs = list(zip(dimension.keys, changes.offered.columns, strict=True))
    rows, _ = history.versions.where(history.is_current).joined(
        changes.offered.showing([]), "anti", pairs, nulls_match=dimension.has_null_keys
    )
    harm = "close keys that they may hold"
    context.effects.append(HarmFromRejects(rows, "not empty", "changes", harm, changes.unread))
    now = dimension.run_start(context)
    if history.begins:
        reason = key_text(dimension.keys), " cannot be closed before its version starts"
        forbid(context, rows, comparison("less", now, history.begins), *reason)
    values: dict[Column, Expr] = {column: column for column in dimension.rows.columns}
    if dimension.active:
        values[dimension.active] = dimension.closed_mark
    if dimension.end:
        values[dimension.end] = Splitter().value(convert(now, dimension.end.type, rounding=True))
    return rows, values
