"""Publishes staged targets one step at a time, and settles a run that stopped on the way."""

from headrace.connectors.session import Session
from headrace.model.errors import HeadraceError, RunError, counted
from headrace.runtime import landing
from headrace.runtime.recorder import Recorder
from headrace.runtime.supplies import spooled_supply
from headrace.state.history import Status
from headrace.state.journal import (
    ArchiveStep,
    Entry,
    FileStep,
    FolderStep,
    NewTableStep,
    SqlStep,
    Step,
    TablesStep,
)

IN_DOUBT = "It was committing, so its tables hold either all of the load or none of it."


def publish(entry: Entry, session: Session, recorder: Recorder, *, reloads: bool = False) -> None:
    """Publish the steps that have not landed. `reloads` says that their transactions are gone."""
    for step in entry.steps:
        if step.has_landed:
            continue
        try:
            if reloads and isinstance(step, TablesStep):
                _reload(step, session, recorder)
            _publish(step, session, recorder.run.id)
        except (HeadraceError, OSError) as error:
            raise RunError(f"Cannot publish {', '.join(step.targets)}: {error}") from None
        step.has_begun, step.has_landed = False, True
        if step is not entry.steps[-1]:
            recorder.journal.write(recorder.run.id, entry)
    is_tidy = _drop_shared_tables(entry, session)
    with recorder.database.transaction():
        for step in entry.steps:
            if isinstance(step, ArchiveStep):
                recorder.log(f"Moved {counted(len(step.files), 'file')} to {step.folder}.")
            elif not isinstance(step, SqlStep):
                recorder.log(f"Published {', '.join(step.targets)}.")
        recorder.end(Status.SUCCEEDED, is_tidy=is_tidy)
    _discard_leftovers(session, recorder)


def _publish(step: Step, session: Session, run_id: str) -> None:
    match step:
        case TablesStep():
            session.database(step.connection).commit()
        case NewTableStep():
            session.database(step.connection, will_write=True).publish_table(step.load, run_id)
        case FileStep():
            session.store(step.connection).publish(step.path, run_id)
        case FolderStep():
            landing.land(step, session.store(step.connection), run_id)
        case SqlStep():
            for statement in step.statements:
                session.database(step.connection, will_write=True).execute(statement)
        case ArchiveStep():
            store = session.store(step.connection)
            for file in step.files:
                store.archive(file, step.folder, run_id)


def _reload(step: TablesStep, session: Session, recorder: Recorder) -> None:
    database = session.database(step.connection, will_write=True)
    supplies = [
        spooled_supply(session, step.connection, load, recorder.folder) for load in step.loads
    ]
    for load, supply in zip(step.loads, supplies, strict=True):
        database.prepare(load, supply)
    database.begin(will_sign=True)
    for load, supply in zip(step.loads, supplies, strict=True):
        database.load(load, supply)
    assert step.subject is not None
    for subject in (step.subject, *step.feeders):
        database.sign(subject, recorder.run.id)


def find_landed(entry: Entry, session: Session, run_id: str) -> None:
    """Ask the targets themselves, since the journal hears of a step only after it has landed."""
    for step in entry.steps if entry.is_publishing else ():
        step.has_landed = step.has_landed or _has_landed(step, session, run_id)
        if not step.has_landed:
            break


def _has_landed(step: Step, session: Session, run_id: str) -> bool:
    match step:
        case TablesStep() if step.subject:
            return session.database(step.connection, will_write=True).has_signature(run_id)
        case NewTableStep():
            return session.database(step.connection).has_published_table(step.load, run_id)
        case FileStep():
            return session.store(step.connection).has_landed(step.path, run_id, step.mark)
        case FolderStep():
            return landing.has_landed(step, session.store(step.connection), run_id)
    return False


def settle(session: Session, recorder: Recorder, status: Status, cause: str) -> None:
    """End a run that stopped early, by what its targets now show. It publishes nothing."""
    run_id = recorder.run.id
    entry = recorder.journal.read(run_id) or Entry(claims=[], steps=[])
    advice = f"Finish with `headrace resume {run_id}`."
    session.reset()
    try:
        find_landed(entry, session, run_id)
    except (HeadraceError, OSError) as error:
        recorder.end(
            Status.PARTIAL, f"{cause}\nCannot tell yet what was published: {error} {advice}"
        )
        return
    landed = [target for step in entry.steps if step.has_landed for target in step.targets]
    waiting = [target for step in entry.steps if not step.has_landed for target in step.targets]
    landed += [f"part of {name}" for step in entry.steps if step.has_begun for name in step.targets]
    if landed and not waiting:
        recorder.log(f"{cause} Every target had already been published.")
        recorder.end(Status.SUCCEEDED)
    elif landed:
        recorder.journal.write(run_id, entry)
        outcome = f"Published: {', '.join(landed)}. Not published: {', '.join(waiting)}."
        recorder.end(Status.PARTIAL, f"{cause}\n{outcome} {advice}")
    else:
        # Once staged tables are dropped, they must not be taken for published ones.
        was_committing, entry.is_publishing = entry.is_publishing, False
        recorder.journal.write(run_id, entry)
        is_tidy = discard(entry, session, run_id)
        outcome = "Nothing was published."
        if was_committing and any(isinstance(s, TablesStep) and not s.subject for s in entry.steps):
            outcome = IN_DOUBT
        recorder.end(status, f"{cause}\n{outcome}", is_tidy=is_tidy)


def discard(entry: Entry, session: Session, run_id: str) -> bool:
    """Says whether all is gone. What is left over is hidden, and harms no target."""
    is_tidy = _drop_shared_tables(entry, session)
    for step in entry.steps:
        try:
            if isinstance(step, FileStep):
                session.store(step.connection).discard(step.path, run_id)
            elif isinstance(step, FolderStep):
                landing.discard(step, session.store(step.connection), run_id)
            elif isinstance(step, NewTableStep):
                session.database(step.connection, will_write=True).discard_table(step.load, run_id)
        except (HeadraceError, OSError):
            is_tidy = False
    return is_tidy


def _drop_shared_tables(entry: Entry, session: Session) -> bool:
    try:
        for connection, load in entry.shared_tables:
            session.database(connection, will_write=True).drop_shared_table(load)
    except HeadraceError:
        return False
    return True


def _discard_leftovers(session: Session, recorder: Recorder) -> None:
    """Remove what earlier runs had staged where they then could not reach it."""
    journal = recorder.journal
    for run_id in journal.left_by(recorder.run.flow, recorder.run.environment):
        entry = journal.read(run_id)
        if entry and entry.variables == session.variables and discard(entry, session, run_id):
            journal.erase(run_id)
