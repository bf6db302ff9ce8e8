"""What a run must read and count of a compiled flow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from headrace.compiler.compiled import Compiled, CompiledStage
from headrace.engines.source_queries import plain_copy
from headrace.engines.work import Reading, Work
from headrace.model.flow import REJECTS
from headrace.plan.operators import Operator, Scan, SqlSource
from headrace.plan.rows import Rows
from headrace.stages.effects import (
    FileTarget,
    Forbidden,
    HarmFromRejects,
    LogRows,
    MoveState,
    Remainder,
    TableTarget,
)

KEPT_REJECTS = 1_000


@dataclass(frozen=True)
class Tally:
    """A count, as a sum of some operators' rows less those of others."""

    added: tuple[Operator, ...]
    subtracted: tuple[Operator, ...] = ()

    @property
    def operators(self) -> tuple[Operator, ...]:
        return *self.added, *self.subtracted

    def value(self, counts: dict[Operator, int]) -> int | None:
        """None until all its parts are counted."""
        if not all(operator in counts for operator in self.operators):
            return None
        return sum(counts[op] for op in self.added) - sum(counts[op] for op in self.subtracted)


def tallies(stage: CompiledStage) -> dict[str, Tally]:
    """How to count each port of a stage."""
    found = {}
    for port, rows in stage.ports.items():
        if port == REJECTS:
            found[port] = Tally(tuple(part.operator for part in stage.bad_rows))
        elif isinstance(rows, Remainder):
            found[port] = Tally((rows.whole.operator,), (rows.taken.operator,))
        else:
            found[port] = Tally((rows.operator,))
    return found


def counted_operators(stage: CompiledStage) -> Iterator[Operator]:
    for tally in tallies(stage).values():
        yield from tally.operators
    for effect in stage.effects:
        watched: list[Rows | None] = []
        if isinstance(effect, Forbidden):
            watched = [effect.rows]
        elif isinstance(effect, HarmFromRejects):
            watched = [effect.rows, effect.own]
        yield from (rows.operator for rows in watched if rows)


def idle_filter(stage: CompiledStage) -> Operator | None:
    """The filter that holds back a stage's bad rows, if any bad row fails the run anyway.

    With several, a row that an earlier one let through could be blamed by a later one.
    """
    is_idle = len(stage.good_filters) == 1 and REJECTS not in stage.linked_ports
    return stage.good_filters[0] if is_idle else None


def _readings(stage: CompiledStage) -> list[Reading]:
    readings = [getattr(effect, "reading", None) for effect in stage.effects]
    for effect in stage.effects:
        if isinstance(effect, TableTarget) and effect.amending:
            readings += [effect.amending.new, effect.amending.stored]
    return [reading for reading in (*readings, stage.kept_rejects) if reading]


def owners(compiled: Compiled) -> dict[Operator, str]:
    """The stage that made each operator."""
    found: dict[Operator, str] = {}
    for stage in compiled.stages.values():
        waiting = [*counted_operators(stage), *(reading.operator for reading in _readings(stage))]
        waiting += [stage.rows(port).operator for port in stage.ports]
        while waiting:
            operator = waiting.pop()
            if operator not in found:
                found[operator] = stage.name
                waiting += operator.inputs
    return found


def is_own_step(compiled: Compiled, target: TableTarget) -> bool:
    """Whether a load makes a table that its database cannot make within a transaction."""
    database = compiled.outline.session.database(target.connection)
    return target.load.makes_table and not database.has_transactional_ddl


def spooled_targets(compiled: Compiled) -> list[TableTarget]:
    """The loads that commit after another connection has, and so may have to be made again."""
    loads = [
        target for _, target in compiled.effects(TableTarget) if not is_own_step(compiled, target)
    ]
    return [target for target in loads if target.connection != loads[0].connection]


def work_of(compiled: Compiled) -> Work:
    stages, outline = compiled.stages.values(), compiled.outline
    limits: dict[Reading, int | None] = {
        log.reading: log.limit for _, log in compiled.effects(LogRows)
    }
    limits |= {move.reading: None for _, move in compiled.effects(MoveState) if move.reading}
    limits |= {stage.kept_rejects: KEPT_REJECTS for stage in stages if stage.kept_rejects}
    spooled = {target.reading for target in spooled_targets(compiled)}
    targets = [
        target for _, target in compiled.effects(TableTarget) if target.reading not in spooled
    ]
    ends = outline.sources.keys() | outline.targets.keys()
    work = Work(
        readings=[reading for stage in stages for reading in _readings(stage)],
        counted=[operator for stage in stages for operator in counted_operators(stage)],
        idle_filters=set(filter(None, map(idle_filter, stages))),
        homes={target.reading: target.connection for target in targets},
        limits=limits,
        passengers={operator for operator, stage in owners(compiled).items() if stage in ends},
        spoilers={operator for stage in stages for operator in _spoilers(stage)},
    )
    if cluster := outline.session.engine.cluster:
        readings = [each.reading for _, each in compiled.effects(FileTarget)]
        readings += [each.reading for each in targets if not cluster.why_not_load(each.connection)]
        return replace(work, homes=dict.fromkeys(readings, cluster.site))
    if targets:
        return _streaming(compiled, work, targets[0]) if len(work.readings) == 1 else work
    files = [each.reading for _, each in compiled.effects(FileTarget)]
    return replace(work, written=files[0]) if len(files) == 1 else work


def _spoilers(stage: CompiledStage) -> Iterator[Operator]:
    if REJECTS not in stage.linked_ports:
        yield from (part.operator for part in stage.bad_rows)
    yield from (each.rows.operator for each in stage.effects if isinstance(each, Forbidden))


def _streaming(compiled: Compiled, work: Work, target: TableTarget) -> Work:
    """A sole load into a server takes its rows as they are read, so that none is kept here."""
    engine = compiled.outline.session.engine
    if target.connection not in engine.remotes:
        return work
    streaming = replace(work, streamed=target.reading, homes={})
    scans = (each.source for each in work.operators() if isinstance(each, Scan))
    if not any(isinstance(s, SqlSource) and s.connection == target.connection for s in scans):
        return streaming
    # One session cannot read and load at once, but it can copy by a single statement.
    load = target.load
    only_adds = load.mode == "insert" and load.preparation in ("none", "create") and not load.before
    return streaming if only_adds and engine.pushes_down and plain_copy(streaming) else work
