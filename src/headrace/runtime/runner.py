"""Takes one run from its flow to its published targets."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

from headrace.compiler.compiled import Compiled
from headrace.compiler.lowering import lower
from headrace.compiler.outline import Outline
from headrace.compiler.saved_parameters import with_saved_values
from headrace.compiler.snapshot import gather
from headrace.compiler.work import work_of
from headrace.connectors.database import Refused
from headrace.connectors.drivers import TransientError, retried
from headrace.connectors.session import Session
from headrace.engines.execution import SourceChanged, SumOverflow
from headrace.engines.work import Work
from headrace.expressions.catalogue import Clock
from headrace.model.errors import HeadraceError, UsageError
from headrace.model.flow import Flow
from headrace.model.project import Project
from headrace.model.sources import Snapshot
from headrace.runtime.monitor import Monitor
from headrace.runtime.publishing import discard, publish, settle
from headrace.runtime.recorder import Listener, Recorder
from headrace.runtime.recovery import Recovery, run_lock
from headrace.runtime.reports import log_drift
from headrace.runtime.staging import stage_targets
from headrace.runtime.supervision import Supervisor
from headrace.stages.effects import Awaited
from headrace.state.database import StateDatabase
from headrace.state.history import Launch, Run, Status
from headrace.state.journal import Entry
from headrace.state.locks import claimed
from headrace.state.saved import SavedStates
from headrace.state.versions import Snapshots

_LOCK_SECONDS = 2
"""Whoever asks whether a run is alive holds its lock for a moment."""


@dataclass(frozen=True)
class Request:
    flow: Flow
    parameters: Mapping[str, str] = field(default_factory=dict)
    environment: str | None = None
    as_of: datetime | None = None
    memory: str | None = None
    engine: str = "auto"
    launch: Launch = field(default_factory=Launch)


@dataclass(frozen=True)
class Outcome:
    run: Run
    cause: BaseException | None = None
    """What stopped the run, unless it succeeded all the same."""


@contextmanager
def recording(
    project: Project, run: Run, listener: Listener, files: Snapshot | None = None
) -> Iterator[Recorder]:
    """Put a run in the history with its files, and show other processes that it is alive.

    A run that is there already must be waiting in the queue, unless this resumes it.
    """
    with StateDatabase(project.state_folder) as database:
        recorder = Recorder(project, database, run, listener)
        holder = run_lock(project, run.id, patience=_LOCK_SECONDS)
        if holder is None:
            raise UsageError(f"Run {run.id} is already in progress.")
        with closing(holder):
            Recovery(project, database, Listener()).clean_up()
            with database.transaction():
                earlier = recorder.history.get(run.id)
                is_resumed = files is None
                if earlier and earlier.status is not Status.QUEUED and not is_resumed:
                    raise UsageError(f"Run {run.id} has already ended: {earlier.status}.")
                if files is not None:
                    run.snapshot = Snapshots(database).keep(files)
                recorder.history.save(run)
            with recorder.reporting(is_start=True):
                yield recorder


def sole_run_of_job(recorder: Recorder) -> AbstractContextManager[None]:
    """Wait until no other run of the same job is in progress, wherever that was started."""
    run = recorder.run
    claims = [f"job {run.job}"] if run.job and not run.parent else []
    return claimed(recorder.project.state_folder, claims, recorder.log)


def run_flow(request: Request, listener: Listener) -> Outcome:
    flow, launch = request.flow, request.launch
    run = launch.record(flow.name, request.environment, parameters=dict(request.parameters))
    flow.project.entries("connections", request.environment)  # A wrong one leaves no record.
    with ExitStack() as stack:
        recorder = stack.enter_context(recording(flow.project, run, listener, gather(flow)))
        # Claims outlast the session, so that whoever waits for them finds the database free.
        claims = stack.enter_context(ExitStack())
        session = Session(
            flow.project,
            request.environment,
            notify=recorder.log,
            spill=recorder.folder / "spill",
            memory=request.memory,
            engine=flow.project.engine_for(request.engine, request.environment),
            run=run.id,
        )
        stack.enter_context(session).start_engine()
        try:
            # Publishing is short, and stopping it would only leave a run half done.
            with Monitor(recorder, launch.timeout, session.interrupt):
                entry = _prepared(request, session, recorder, claims)
            publish(entry, session, recorder)
        except BaseException as cause:
            _stop(session, recorder, cause)
            return Outcome(run, None if run.status is Status.SUCCEEDED else cause)
    return Outcome(run)


def _stop(session: Session, recorder: Recorder, cause: BaseException) -> None:
    if recorder.history.find(recorder.run.id).status is Status.SUCCEEDED:
        return
    if isinstance(cause, KeyboardInterrupt):
        settle(session, recorder, *recorder.stop)
    elif isinstance(cause, HeadraceError | OSError):
        settle(session, recorder, Status.FAILED, str(cause))
    else:
        settle(session, recorder, Status.FAILED, f"Internal error: {cause!r}.")


def _prepared(request: Request, session: Session, recorder: Recorder, claims: ExitStack) -> Entry:
    run = recorder.run
    clock = Clock(request.as_of or run.started)
    outline = replace(
        Outline.of(request.flow, session, request.parameters, clock), is_thorough=False
    )
    overrides = session.overrides_in(request.parameters)
    run.parameters = {n: each.text or "" for n, each in outline.arguments.items()} | overrides
    with recorder.database.transaction():
        given = "".join(f", {name} = {text}" for name, text in run.parameters.items())
        recorder.log(f"Run {run.id} of {run.flow}{given}.")
        recorder.history.save(run)
    recovery = Recovery(recorder.project, recorder.database, recorder.listener)
    claims.enter_context(sole_run_of_job(recorder))
    claims.enter_context(recovery.sole_use(outline.claims, recorder.log))
    return retried(lambda: _attempt(outline, recorder), recorder.log)


def _attempt(outline: Outline, recorder: Recorder) -> Entry:
    """Everything before publishing, which is why it is safe to do again."""
    try:
        return _staged(outline, recorder)
    except (TransientError, SourceChanged) as error:
        _start_afresh(outline.session, recorder)
        raise TransientError(str(error)) from None
    except SumOverflow:
        if outline.guards_sums:
            raise
    recorder.log("A sum has overflowed, so the run starts again and checks each one.")
    _start_afresh(outline.session, recorder)
    return _attempt(replace(outline, guards_sums=True), recorder)


def _start_afresh(session: Session, recorder: Recorder) -> None:
    run = recorder.run
    session.reset()
    if entry := recorder.journal.read(run.id):
        discard(entry, session, run.id)
    session.reset()
    run.warnings, run.seconds = 0, {}


def _staged(outline: Outline, recorder: Recorder) -> Entry:
    load_state = SavedStates(recorder.database).load
    defaults, outline = outline.arguments, with_saved_values(outline, load_state)
    for name, argument in outline.arguments.items():
        if argument is not defaults[name]:
            recorder.run.parameters[name] = argument.text or ""
            recorder.log(f"{name} starts with its saved value, {argument.text}.")
    if not outline.graph.problems and (cluster := outline.session.engine.cluster):
        recorder.progressed("Connecting to Spark")
        recorder.log(f"The engine is {cluster.version()} ({cluster.site}).")
    # A flow that cannot run must not leave a new, empty database behind.
    outline.open_databases(will_write=not outline.graph.problems)
    compiled = recorder.compiled = lower(outline, load_state)
    recorder.report_start()
    with recorder.database.transaction():
        log_drift(compiled, recorder)
    if _has_no_input(compiled, recorder):
        return Entry(claims=[], steps=[])
    try:
        return _worked(compiled, work_of(compiled), recorder)
    except Refused:
        _explain_refusal(lower(replace(outline, is_thorough=True), load_state), recorder)
        raise


def _worked(compiled: Compiled, work: Work, recorder: Recorder) -> Entry:
    supervisor = Supervisor(compiled, work, recorder)
    supervisor.run_steps()
    supervisor.keep_rejects()
    try:
        return stage_targets(supervisor, recorder)
    except Refused:
        compiled.outline.session.roll_back()
        supervisor.execution.close()
        raise


def _has_no_input(compiled: Compiled, recorder: Recorder) -> bool:
    idle = [stage.name for stage in compiled.stages.values() if stage.has_no_input]
    if idle:
        has_others = len(compiled.outline.sources) > len(idle)
        message = "No file has arrived yet, so the columns are unknown and nothing is loaded."
        recorder.log(message, idle[0], "warning" if has_others else "info")
    elif (awaited := list(compiled.effects(Awaited))) and not any(e.has_new for _, e in awaited):
        recorder.log("No file is new, so nothing is loaded.", awaited[0][0].name, "info")
    else:
        return False
    recorder.run.rows = dict.fromkeys(compiled.stages, 0)
    return True


def _explain_refusal(thorough: Compiled, recorder: Recorder) -> None:
    """Raises Verdict with the row that a database refused, if our own checks can find it."""
    work = replace(work_of(thorough), readings=[], homes={}, limits={}, streamed=None)
    Supervisor(thorough, work, recorder, is_quiet=True).run_steps()
