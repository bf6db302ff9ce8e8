"""The server's queue. A run has a row from when it is ordered until it has been concluded."""

import threading
import time
from datetime import UTC, datetime

from headrace.model.project import Project
from headrace.operations.errors import Conflict
from headrace.operations.home import Home
from headrace.operations.metadata.schema import QUEUE
from headrace.operations.projects import ProjectRecord
from headrace.operations.runs import loans, worker
from headrace.state.history import Run

CHANGED = threading.Event()
"""Wakes the dispatcher."""
_PATIENCE_SECONDS = 60
_PAUSE_SECONDS = 0.05


def enqueue(
    home: Home, record: ProjectRecord, run: Run, *, resumes: bool = False, is_over: bool = False
) -> bool:
    """Queue a run that is in the history, unless it is queued already.

    With `is_over`, it only remains to conclude it.
    """
    key = {"project_id": record.id, "run": run.id}
    due = datetime.now(UTC)
    with home.metadata.writing() as db:
        if db.execute(QUEUE.select().filter_by(**key)).first():
            return False
        values = {"job": run.job, "resumes": resumes, "due": due, "is_started": is_over}
        db.execute(QUEUE.insert().values(**key, **values))
    CHANGED.set()
    return True


def submit(home: Home, record: ProjectRecord, project: Project, order: Run) -> Run:
    loans.lender(home, record, order)
    if worker.record(project, order):
        enqueue(home, record, order)
    return order


def _settled(home: Home, record: ProjectRecord, project: Project, run_id: str) -> Run:
    """A run, once its status and the queue agree.

    They differ for a moment: after it has ended, and before a resumed run says that it is running.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        is_started = runs_in(home, record, run=run_id, is_started=True)
        run = worker.find(project, run_id)
        if not is_started or run.status.is_active or time.monotonic() > deadline:
            return run
        time.sleep(_PAUSE_SECONDS)


def resume(home: Home, record: ProjectRecord, project: Project, run_id: str, by: str) -> None:
    run = _settled(home, record, project, run_id)
    if not worker.is_resumable(run):
        raise Conflict(f"Run {run.id} is {run.status}, and has nothing to resume.")
    if run.job is None:  # A draft may have changed since, so no one else's credentials apply.
        run.options["credentials"] = by
        worker.amend(project, run.id, options=run.options)
    loans.lender(home, record, run)
    if not enqueue(home, record, run, resumes=True):  # Its job's next attempt is waiting.
        waiting = QUEUE.update().filter_by(project_id=record.id, run=run.id)
        with home.metadata.writing() as db:
            db.execute(waiting.values(due=datetime.now(UTC)))
        CHANGED.set()


def cancel(home: Home, record: ProjectRecord, project: Project, run_id: str, by: str) -> None:
    _settled(home, record, project, run_id)
    waiting = QUEUE.delete().filter_by(project_id=record.id, run=run_id, is_started=False)
    with home.metadata.writing() as db:
        would_resume = db.execute(waiting.returning(QUEUE.c.resumes)).scalar()
    if not would_resume:
        worker.cancel(project, _settled(home, record, project, run_id).id, by)


def runs_in(home: Home, record: ProjectRecord, **equal: object) -> list[str]:
    with home.metadata.reading() as db:
        rows = db.execute(QUEUE.select().filter_by(project_id=record.id, **equal))
        return [row.run for row in rows]
