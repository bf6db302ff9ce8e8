"""Stages every target, so that publishing has nothing left that could be refused."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from headrace.compiler.compiled import Compiled
from headrace.compiler.work import is_own_step, spooled_targets
from headrace.connectors.folder import LocalStore, syncing
from headrace.connectors.statements import ledger_subject
from headrace.connectors.store import Store, StoredFile
from headrace.connectors.tables import Load
from headrace.engines.execution import Execution
from headrace.engines.work import Reading
from headrace.model.errors import HeadraceError, RunError, counted
from headrace.runtime.destinations import Destination, destinations
from headrace.runtime.first_loads import FirstLoads
from headrace.runtime.recorder import Recorder
from headrace.runtime.supervision import Spoiled, Supervisor, prefixed
from headrace.runtime.supplies import copy_inside, count_copy, spool_file, supply_for
from headrace.stages.effects import (
    ArchiveFiles,
    FilesRead,
    MoveState,
    SavedState,
    StateKey,
    TableTarget,
)
from headrace.state.journal import (
    ArchiveStep,
    Entry,
    NewTableStep,
    SqlStep,
    Step,
    TablesStep,
)
from headrace.state.saved import SavedStates
from headrace.state.signatures import Signatures

if TYPE_CHECKING:
    from headrace.runtime.distributing import Distributing

_OTHERS = {
    "insert_new": "had a key that the table has",
    "update": "matched no row",
    "delete": "matched no row",
}


def _ledger_subject(recorder: Recorder, step: TablesStep, *, has_state: bool) -> str:
    """Runs with one subject share a claim and settle each other, so only the latest is kept."""
    run, tables = recorder.run, sorted(".".join(load.table) for load in step.loads)
    names = ["state", run.flow, run.environment or ""] if has_state else ["tables", *tables]
    return ledger_subject(recorder.database.project_id, *names)


def stage_targets(supervisor: Supervisor, recorder: Recorder) -> Entry:
    """Gives the journal's entry, which from then on says that publishing has begun."""
    compiled, outline, run = supervisor.compiled, supervisor.compiled.outline, recorder.run
    new_state = _new_state(compiled, supervisor.execution)
    files = destinations(compiled, supervisor.execution, run.rows)
    entry = Entry(
        claims=outline.claims, steps=_steps(compiled, files), variables=outline.session.variables
    )
    transactions = [step for step in entry.steps if isinstance(step, TablesStep)]
    signatures = Signatures(SavedStates(recorder.database), run.flow, run.environment)
    first_loads = FirstLoads(compiled, signatures.saved, set(new_state))
    first_loads.check_files(files)
    for each in transactions if new_state or len(entry.steps) > 1 else ():
        each.subject = _ledger_subject(recorder, each, has_state=bool(new_state))
        each.feeders = first_loads.subjects
    if new_state and transactions:
        databases = [outline.session.identity(step.connection) for step in transactions]
        new_state[signatures.key] = signatures.after(run.id, databases)
    recorder.journal.write(recorder.run.id, entry)
    staging = _Staging(supervisor, recorder, entry)
    staging.files(files)
    staging.send_ahead()
    # Transactions open last: DDL would commit them, and they hold locks.
    for step in sorted(entry.steps, key=lambda step: isinstance(step, TablesStep)):
        if isinstance(step, NewTableStep):
            staging.new_table(step, [] if transactions else first_loads.subjects)
        elif isinstance(step, TablesStep):
            staging.tables(step, signatures if new_state else None, first_loads)
    for _, read in compiled.effects(FilesRead):
        _require_unchanged(outline.session.store(read.connection), read.files)
    recorder.run.rows_moved = staging.rows_moved()
    entry.is_publishing = True
    with recorder.database.transaction():
        for key, state in new_state.items():
            SavedStates(recorder.database).propose(recorder.run.id, key, state)
        recorder.history.save(recorder.run)
        recorder.journal.write(recorder.run.id, entry)
    return entry


def _steps(compiled: Compiled, destinations: Sequence[Destination]) -> list[Step]:
    """Transactions come first: if the first is lost, nothing has landed that needs it."""
    transactions: dict[str, TablesStep] = {}
    new_tables: dict[object, Step] = {}
    afterwards: list[Step] = []
    for stage, target in compiled.effects(TableTarget):
        name, load = target.connection, target.load
        if not is_own_step(compiled, target):
            transactions.setdefault(name, TablesStep(connection=name, loads=[])).loads.append(load)
        elif (name, load.table) in new_tables:
            message = (
                f"an earlier stage also creates {load.table[-1]}. Join their rows with a union."
            )
            raise RunError(f"Stage {stage.name}: {message}")
        else:
            new_tables[name, load.table] = NewTableStep(connection=name, load=load)
        if statements := compiled.outline.session.database(name).afterwards(load):
            afterwards.append(
                SqlStep(stage=stage.name, connection=name, statements=list(statements))
            )
    files = [each.step for each in destinations]
    archives = [
        ArchiveStep(connection=each.connection, files=list(each.files), folder=each.folder)
        for _, each in compiled.effects(ArchiveFiles)
        if each.files
    ]
    return [*transactions.values(), *new_tables.values(), *files, *afterwards, *archives]


def _new_state(compiled: Compiled, execution: Execution) -> dict[StateKey, SavedState]:
    moved = {}
    for stage, move in compiled.effects(MoveState):
        state = move.advance(execution.table(move.reading) if move.reading else None)
        if state is not None:
            moved[compiled.outline.state_key(stage.name)] = state
    return moved


class _Staging:
    def __init__(self, supervisor: Supervisor, recorder: Recorder, entry: Entry) -> None:
        self.supervisor = supervisor
        self.compiled = supervisor.compiled
        self.execution = supervisor.execution
        self.session = supervisor.compiled.outline.session
        self.recorder = recorder
        self.run = recorder.run
        self.entry = entry
        self.targets = {each.load.stage: each for _, each in self.compiled.effects(TableTarget)}
        self.supplies = {name: supply_for(supervisor, each) for name, each in self.targets.items()}

    @contextmanager
    def _working_on(self, stage: str, target: str) -> Iterator[None]:
        self.supervisor.begin(f"Writing {target}")
        stage, started = _stage_of(stage), time.perf_counter()
        try:
            yield
        except Spoiled:
            self.session.roll_back()
            self.supervisor.judge()
            raise
        except (HeadraceError, OSError) as error:
            raise prefixed(f"Stage {stage}: cannot write {target}", error) from None
        self.run.seconds[stage] = self.run.seconds.get(stage, 0) + time.perf_counter() - started

    def _workers_with(self, reading: Reading) -> "Distributing | None":
        cluster = self.execution.engine.cluster
        if cluster is None or self.execution.program.step_of(reading).site is None:
            return None
        from headrace.runtime.distributing import Distributing

        return Distributing(cluster, self.supervisor, self.recorder, self.entry)

    def files(self, destinations: Sequence[Destination]) -> None:
        written: Counter[str] = Counter()
        last = {each.stage: each for each in destinations}
        for each in destinations:
            with self._working_on(each.stage, each.target.path):
                workers = self._workers_with(each.target.reading)
                written[each.stage] += workers.write(each) if workers else self._write(each)
                each.prepare_landing(self.run.id, self.recorder.folder)
                if each is last[each.stage]:
                    _require_all(written[each.stage], self.run.rows[each.stage])

    def _write(self, destination: Destination) -> int:
        store, target, (step,) = destination.store, destination.target, destination.files
        path = store.staging_file(step.path, self.run.id, self.recorder.folder)
        old, engine = destination.file_to_keep(), self.execution.engine

        def write() -> int:
            # A second try reads kept rows, by another query.
            sql = self.execution.program.query(target.reading, target.writing.fields)
            return target.writing.write_after(store, old, engine, sql, path)

        with syncing(path) if isinstance(store, LocalStore) else nullcontext():
            rows = self.supervisor.write(target.reading, write)
        step.mark = store.stage(step.path, self.run.id, path)
        return rows

    def send_ahead(self) -> None:
        """Have workers bring their rows into each database, before any transaction opens."""
        for name, target in self.targets.items():
            if workers := self._workers_with(target.reading):
                with self._working_on(name, f"table {target.load.table[-1]}"):
                    self.supplies[name] = workers.sent_ahead(target, self.supplies[name])

    def new_table(self, step: NewTableStep, feeders: Sequence[str]) -> None:
        """`feeders` are signed ahead, since the table's rename has no transaction."""
        database, load = self.session.database(step.connection), step.load
        with self._working_on(load.stage, f"table {load.table[-1]}"):
            self._check(load, database.stage_table(load, self.supplies[load.stage], self.run.id))
            if feeders and load.preparation == "create":
                database.begin(will_sign=True)
                for subject in feeders:
                    database.sign(subject, self.run.id)
                database.commit()

    def tables(
        self, step: TablesStep, signatures: Signatures | None, first_loads: FirstLoads
    ) -> None:
        database = self.session.database(step.connection)
        spooled = {target.load.stage for target in spooled_targets(self.compiled)}
        for load in step.loads:
            with self._working_on(load.stage, f"table {load.table[-1]}"):
                if load.stage in spooled:
                    sql = self.execution.query(self.targets[load.stage].reading)
                    self.execution.engine.write_parquet(sql, spool_file(self.recorder.folder, load))
                database.prepare(load, self.supplies[load.stage])
        database.begin(will_sign=step.subject is not None)
        if signatures and step.subject:
            _require_in_step(signatures, database.signer(step.subject), step)
            first_loads.check_tables(database, step.loads)
        for load in step.loads:
            with self._working_on(load.stage, f"table {load.table[-1]}"):
                self._check(load, database.load(load, self.supplies[load.stage]))
        with self._working_on(step.loads[-1].stage, ", ".join(step.targets)):
            database.end_loads()
        for subject in (step.subject, *step.feeders) if step.subject else ():
            database.sign(subject, self.run.id)

    def _check(self, load: Load, landed: int) -> None:
        """Compare the rows that landed with those sent, which a stream has only now counted."""
        if copy_inside(self.execution, self.targets[load.stage]):
            count_copy(self.execution, landed)
        self.supervisor.judge()
        sent = self.run.rows[load.stage]
        has_values = len(load.columns) > len(load.keys)
        if load.mode == "insert" or (load.mode == "upsert" and has_values and landed < sent):
            _require_all(landed, sent)
        message = f"Sent {counted(sent, 'row')}; {landed:,} landed."
        stage = _stage_of(load.stage)
        if stage != load.stage:
            message = f"{load.mode.title()}: {message}"
        if load.mode in _OTHERS:
            self.run.rows[stage] -= sent - landed
            self.run.rows[load.stage] = landed
            message += f" {counted(sent - landed, 'row')} {_OTHERS[load.mode]}." * (landed < sent)
        self.recorder.log(message, stage)

    def rows_moved(self) -> int:
        """Rows move unless they stay within one database from source to target."""
        outline, rows, remotes = self.compiled.outline, self.run.rows, self.execution.engine.remotes
        total = self.execution.rows_fetched
        for ends, others, reach in (
            (outline.sources, outline.targets, outline.graph.downstream),
            (outline.targets, outline.sources, outline.graph.upstream),
        ):
            for name, place in ends.items():
                if place.system and self.session.opened_as(place.connection or "") in remotes:
                    own = (each for key, each in self.supplies.items() if _stage_of(key) == name)
                    moves = any(supply.inside is None for supply in own)
                    moves |= ends is outline.targets and bool(self.execution.engine.cluster)
                else:
                    systems = {others[other].system for other in reach(name) if other in others}
                    moves = not place.system or bool(systems - {place.system})
                rejected = rows.get(f"{name}.rejects", 0) if ends is outline.sources else 0
                total += rows[name] + rejected if moves else 0
        return total


def _require_in_step(signatures: Signatures, signer: str | None, step: TablesStep) -> None:
    if not signatures.agree_with(signer):
        raise RunError(
            f"Run {signer} last loaded {', '.join(step.targets)}, but the saved state is not from "
            "that run, so rows would be missed or loaded twice. One of them has been restored "
            "from a backup, or a copy of this project has run. Mend the state with `headrace "
            "state set` or `state reset`, or go on from it with `headrace state keep`."
        )


def _require_unchanged(store: Store, files: Sequence[StoredFile]) -> None:
    """A file that was written to while it was read has given some of its old and its new rows."""
    for file in files:
        store.open(file).close()


def _stage_of(load_name: str) -> str:
    return load_name.partition(".")[0]


def _require_all(landed: int, sent: int) -> None:
    if landed != sent:
        raise RunError(f"it was sent {counted(sent, 'row')}, but took {landed:,}.")
