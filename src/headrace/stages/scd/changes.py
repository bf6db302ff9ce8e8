"""Checks the changes against each other and the dimension, and keeps those that can be applied."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from headrace.expressions import build
from headrace.expressions.build import call
from headrace.expressions.coercion import require_declared
from headrace.expressions.conversion import conform, shown
from headrace.expressions.failures import Failure, first_of
from headrace.expressions.tree import Column, Expr
from headrace.model.types import BIGINT
from headrace.plan.operators import SortKey
from headrace.plan.rows import ROW_NUMBER, Columns, Rows
from headrace.stages.context import Context, key_text, with_failure
from headrace.stages.keyed import with_variants
from headrace.stages.scd.dimension import Dimension, History, latest_versions, with_highest_version
from headrace.stages.tables import comparison


@dataclass(frozen=True)
class Changes:
    rows: Rows
    offered: Rows
    """Every change whose key could be read, rejected or not. It shows the key."""
    unread: Rows
    """The others."""
    values: Mapping[Column, Column]
    """For each key and attribute of the dimension, the change's value in its type."""
    time: Column
    stored: Mapping[Column, Column]
    """For each column of the dimension, its value in the key's latest stored version."""
    history: History
    """The stored versions of the keys that the changes mention."""
    has_times: bool
    """Whether they say when they happened. If not, a key's changes are all alike."""
    is_repeated: Expr
    """Whether another change has its key and, where they may differ, its time."""
    has_current: Column
    """Null for a new key, and false for a closed one."""
    begins: Column
    """When the latest stored version began."""
    highest_version: Expr
    is_late: Column
    """Whether the stored history already covers its time."""


def accepted_changes(
    context: Context,
    dimension: Dimension,
    history: History,
    effective: Column | None,
    *,
    may_be_replayed: bool,
) -> Changes:
    rows, values, time, key_is_bad, misfit = _converted(context, dimension, effective)
    keys = tuple(values[key] for key in dimension.keys)
    offered, unread = rows.where(build.negate(key_is_bad)).showing(keys), rows.where(key_is_bad)
    # Only one set of type 1 values is kept for a key, so it must belong to one version.
    may_differ = effective is not None and dimension.overwrites_history
    instant = (*keys, time, key_is_bad) if may_differ else (*keys, key_is_bad)
    rows, variants = with_variants(rows, instant, tuple(values.values()))
    moment = (" at ", shown(time)) if may_differ else ()
    conflict = Failure(
        build.less(1, variants), build.concat("changes to ", key_text(keys), *moment, " differ")
    )
    # Most of a dimension is not mentioned, and is not looked at again.
    pairs = list(zip(dimension.keys, keys, strict=True))
    mentioned, _ = history.versions.joined(
        offered.showing([]), "semi", pairs, nulls_match=dimension.has_null_keys
    )
    history = replace(history, versions=mentioned)
    latest = latest_versions(dimension, history)
    place = dimension.rows.columns.index
    pairs = [(ours, latest.columns[place(key)]) for key, ours in pairs]
    rows, (*taken, has_current, begins) = rows.joined(
        latest, "left", pairs, nulls_match=dimension.has_null_keys
    )
    stored = dict(zip(dimension.rows.columns, taken, strict=True))
    highest: Expr = build.null(BIGINT)
    if version := dimension.version:
        rows, highest = with_highest_version(rows, keys, stored[version], dimension, history)
    if dimension.ignores_nulls:
        attributes = (*dimension.tracked, *dimension.overwritten)
        rows, filled = rows.named(
            (c.name, build.coalesce(values[c], stored[c])) for c in attributes
        )
        values |= zip(attributes, filled, strict=True)
    tests = [build.at_most(time, begins)] if history.begins else []
    tests += [_is_before_closing(dimension, stored, has_current, time)]
    if may_be_replayed and dimension.keeps_history and not (dimension.start or dimension.end):
        rows, repeats = _repeating_history(rows, dimension, history, values, time)
        tests += [build.all_of([has_current, repeats])]
    rows, (is_late,) = rows.named([("is_late", build.is_true(build.any_of(tests)))])
    changes = Changes(
        rows=rows,
        offered=offered,
        unread=unread,
        values=values,
        time=time,
        stored=stored,
        history=history,
        has_times=effective is not None,
        is_repeated=build.is_present(variants),
        has_current=has_current,
        begins=begins,
        highest_version=highest,
        is_late=is_late,
    )
    rows, too_late = _with_lateness(changes, dimension, dimension.run_start(context))
    failure = first_of([misfit, conflict, _past_open_end(dimension, keys, time), too_late])
    return replace(changes, rows=context.reject(replace(rows, unit=(*keys, key_is_bad)), failure))


def _converted(
    context: Context, dimension: Dimension, effective: Column | None
) -> tuple[Rows, dict[Column, Column], Column, Column, Failure | None]:
    source = context.inputs["changes"]

    def conversions(columns: Columns) -> list[tuple[str, Expr]]:
        return [(c.name, conform(context.resolve(source, c.name), c.type)) for c in columns]

    attributes = (*dimension.tracked, *dimension.overwritten)
    if effective:
        if dimension.time_type is None:
            require_declared(effective, "the effective time", ("effective",))
        wanted = replace(dimension.time_type or effective.type, not_null=True)
        timing = effective.name, conform(effective, wanted)
    else:
        timing = "the run's start", dimension.run_start(context)
    rows, keys, bad_key = with_failure(source, conversions(dimension.keys))
    rows, (*others, time), bad_value = with_failure(rows, [*conversions(attributes), timing])
    rows, (key_is_bad,) = rows.computed(
        build.is_true(bad_key.condition) if bad_key else build.FALSE
    )
    values = dict(zip((*dimension.keys, *attributes), (*keys, *others), strict=True))
    return rows, values, time, key_is_bad, first_of([bad_key, bad_value])


def _repeating_history(
    rows: Rows,
    dimension: Dimension,
    history: History,
    values: Mapping[Column, Column],
    time: Column,
) -> tuple[Rows, Expr]:
    """Whether a key's changes are its latest versions in their order.

    That is all by which a dimension without times can know a replay.
    """
    sequence = dimension.version or dimension.surrogate_key
    if sequence is None:
        return rows, build.FALSE
    keys, tracked = ([values[c] for c in each] for each in (dimension.keys, dimension.tracked))
    backwards = (SortKey(time, descending=True),)
    lags = (call("lag", column.type, column) for column in (time, *tracked))
    steps, (later_time, *later) = rows.windowed(keys, backwards, *lags)
    steps = steps.where(
        build.any_of([build.is_null(later_time), *map(build.differ, tracked, later)])
    )
    steps, (place,) = steps.windowed(keys, backwards, ROW_NUMBER)
    newest_first = (SortKey(sequence, descending=True),)
    versions, (age,) = history.versions.windowed(dimension.keys, newest_first, ROW_NUMBER)
    ours, theirs = (*keys, *tracked, place), (*dimension.keys, *dimension.tracked, age)
    pairs = list(zip(ours, theirs, strict=True))
    unknown, _ = steps.joined(versions.showing([]), "anti", pairs, nulls_match=True)
    unknown, grouped, _ = unknown.grouped(keys)
    unknown, marker = unknown.computed(build.TRUE)
    pairs = list(zip(keys, grouped, strict=True))
    rows, (is_new,) = rows.joined(unknown.showing(marker), "left", pairs, nulls_match=True)
    return rows, build.is_null(is_new)


def _is_before_closing(
    dimension: Dimension, stored: Mapping[Column, Column], has_current: Column, time: Column
) -> Expr:
    if not dimension.end:
        return build.FALSE
    end = stored[dimension.end]
    is_closed = [build.negate(has_current), build.negate(dimension.is_open(end))]
    return build.all_of([*is_closed, comparison("less", time, end)])


def _change_at(keys: Columns, time: Column) -> Expr:
    return build.concat("the change to ", key_text(keys), " at ", shown(time))


def _past_open_end(dimension: Dimension, keys: Columns, time: Column) -> Failure | None:
    """A version that ended then would still look current."""
    if dimension.open_end.value is None:
        return None
    reason = build.concat(_change_at(keys, time), " is not earlier than open_end")
    return Failure(comparison("at_most", dimension.open_end, time), reason)


def _with_lateness(
    changes: Changes, dimension: Dimension, now: Expr
) -> tuple[Rows, Failure | None]:
    """A late change is bad unless it equals the version in force at its time."""
    rows, values, time = changes.rows, changes.values, changes.time
    if not dimension.start and not dimension.end:
        return rows, None
    keys = tuple(values[key] for key in dimension.keys)
    identity = (*keys, time, *(values[column] for column in dimension.tracked))
    if changes.has_times:
        known, grouped, _ = _matching_history(changes, dimension).grouped(identity)
    else:
        identity = (*keys, *(values[column] for column in dimension.tracked))
        known, grouped, _ = _in_force(changes, dimension, now).grouped(
            (*dimension.keys, *dimension.tracked)
        )
    known, marker = known.computed(build.TRUE)
    pairs = list(zip(identity, grouped, strict=True))
    rows, (is_known,) = rows.joined(known.showing(marker), "left", pairs, nulls_match=True)
    differs = build.is_null(is_known)
    if changes.has_times and dimension.overwritten:
        # Type 1 values were overwritten by later changes, so only a key's last one must agree.
        rows, (last,) = rows.windowed(keys, (), call("max", time.type, time))
        changed = [build.differ(values[c], changes.stored[c]) for c in dimension.overwritten]
        differs = build.any_of(
            [differs, build.all_of([build.equal(time, last), build.any_of(changed)])]
        )
    why = build.concat(" is not later than its latest version, from ", shown(changes.begins))
    if dimension.end:
        end = shown(changes.stored[dimension.end])
        ended = build.concat(" is before its last version ended, at ", end)
        why = build.when(build.at_most(time, changes.begins), why, ended)
    reason = build.concat(_change_at(keys, time), why)
    return rows, Failure(build.all_of([changes.is_late, differs]), reason)


def _spans(history: History, dimension: Dimension) -> Rows:
    """The versions. They show their start, their end, and whether that is none."""
    versions, start, end = history.versions, history.begins, dimension.end
    assert start is not None
    if not end:
        versions, (end,) = versions.windowed(
            dimension.keys, (SortKey(start),), call("lead", start.type, start)
        )
    endless = dimension.is_open(end) if dimension.end else build.is_null(end)
    versions, (is_endless,) = versions.computed(endless)
    return versions.showing([start, end, is_endless])


def _holds_at(time: Expr, begins: Column, ends: Column, is_endless: Column) -> Expr:
    has_begun = build.any_of([build.is_null(begins), build.at_most(begins, time)])
    return build.all_of([has_begun, build.any_of([is_endless, comparison("less", time, ends)])])


def _in_force(changes: Changes, dimension: Dimension, now: Expr) -> Rows:
    """The versions in force now, but for the usual ones, against which no change is late."""
    versions = _spans(changes.history, dimension)
    is_earlier = build.negate(build.is_true(build.at_most(now, versions.columns[0])))
    is_usual = build.all_of([changes.history.is_current, is_earlier])
    return versions.where(build.all_of([_holds_at(now, *versions.columns), build.negate(is_usual)]))


def _matching_history(changes: Changes, dimension: Dimension) -> Rows:
    """The late changes that equal the version in force at their time."""
    keys = [(changes.values[key], key) for key in dimension.keys]
    versions = _spans(changes.history, dimension)
    rows, (begins, ends, is_endless, *theirs) = changes.rows.where(changes.is_late).joined(
        versions.showing([*versions.columns, *dimension.tracked]),
        "inner",
        keys,
        nulls_match=dimension.has_null_keys,
    )
    ours = [changes.values[column] for column in dimension.tracked]
    is_same = build.negate(build.any_of(map(build.differ, ours, theirs)))
    return rows.where(build.all_of([_holds_at(changes.time, begins, ends, is_endless), is_same]))
