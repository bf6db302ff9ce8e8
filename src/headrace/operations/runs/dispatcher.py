"""Starts queued runs under the server's limit, and concludes those that have ended.

Runs outlive the server. All that is needed to take them up again is in the queue and the history.
"""

import logging
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any

import sqlalchemy as sa

from headrace.model.documents import FORMAT, Document
from headrace.model.errors import UsageError
from headrace.model.project import PROJECT_FILE, Project, ProjectSettings
from headrace.operations import projects
from headrace.operations.home import Home
from headrace.operations.metadata.schema import QUEUE
from headrace.operations.projects import ProjectRecord
from headrace.operations.runs import loans, past, queue, worker
from headrace.runtime.recorder import work_folder
from headrace.runtime.recovery import is_alive
from headrace.state.history import RunFilter, Status, UnknownRun

LOG = logging.getLogger("headrace")
_Row = sa.Row[Any]


@contextmanager
def logging_failure(what: str) -> Iterator[None]:
    """One project's trouble must not stop the others' work. It is tried again."""
    try:
        yield
    except Exception:
        LOG.exception("Cannot %s.", what)


@contextmanager
def repeating(step: Callable[[], None], seconds: float, wake: threading.Event) -> Iterator[None]:
    """Call `step` in a thread for the length of the block."""
    stopped = threading.Event()

    def repeat() -> None:
        while not stopped.is_set():
            wake.clear()
            with logging_failure("read the server's database"):
                step()
            wake.wait(seconds)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        wake.set()
        thread.join()


def history_of(home: Home, record: ProjectRecord) -> Project:
    """A project for keeping its history, which must work while its headrace.yaml is wrong."""
    confinement = projects.confinement(home, record, None)
    try:
        return confinement.open()
    except UsageError:
        empty = Document(PROJECT_FILE, {"format": FORMAT})
        return Project(empty, ProjectSettings(format=FORMAT), confinement.access())


def _wake_after(process: "subprocess.Popen[bytes]") -> None:
    process.wait()
    queue.CHANGED.set()


class Dispatcher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._concluding: dict[int, Future[None]] = {}
        self._pool = ThreadPoolExecutor(thread_name_prefix="conclude")

    @contextmanager
    def running(self) -> Iterator[None]:
        for record in projects.listing(self._home):
            with logging_failure(f"take up the runs of {record.name}"):
                self._adopt(record)
        with self._pool, repeating(self.step, 0.5, queue.CHANGED):
            yield

    def _adopt(self, record: ProjectRecord) -> None:
        """Mark runs that died, and queue those that a crash left only in the history."""
        waiting = past.search(history_of(self._home, record), RunFilter(statuses=[Status.QUEUED]))
        for run in reversed(waiting):
            if run.trigger in ("server", "schedule"):
                queue.enqueue(self._home, record, run)

    def step(self) -> None:
        self._concluding = {key: f for key, f in self._concluding.items() if not f.done()}
        with self._home.metadata.reading() as db:
            is_due = QUEUE.c.due <= datetime.now(UTC)
            rows = db.execute(QUEUE.select().where(is_due).order_by(QUEUE.c.id)).all()
        records = {each.id: each for each in projects.listing(self._home)} if rows else {}
        rows = [row for row in rows if row.project_id in records]
        busy = [row for row in rows if row.is_started]
        for row in busy:
            process = self._processes.get(row.id)
            if row.id not in self._concluding and (process is None or process.poll() is not None):
                self._concluding[row.id] = self._pool.submit(
                    self._end, records[row.project_id], row
                )
        for row in rows:
            if len(busy) >= self._home.max_runs:
                break
            jobs = [(each.project_id, each.job) for each in busy if each.job]
            if not row.is_started and (row.project_id, row.job) not in jobs:
                with logging_failure(f"start run {row.run}"):
                    busy += [row] * self._start(records[row.project_id], row)

    def _update(self, row: _Row, **values: object) -> bool:
        with self._home.metadata.writing() as db:
            return bool(db.execute(QUEUE.update().filter_by(id=row.id).values(**values)).rowcount)

    def _drop(self, row: _Row) -> None:
        with self._home.metadata.writing() as db:
            db.execute(QUEUE.delete().filter_by(id=row.id))

    def _start(self, record: ProjectRecord, row: _Row) -> bool:
        if not self._update(row, is_started=True):
            return False  # It has just been cancelled.
        project = history_of(self._home, record)
        try:
            order = worker.find(project, row.run)
            user = loans.lender(self._home, record, order)
            confinement = projects.confinement(self._home, record, user)
            confinement.open()
            process = worker.spawn(partial(worker.work_within, confinement, row.run, row.resumes))
        except (UsageError, OSError) as error:
            if not worker.end_unstarted(project, row.run, Status.FAILED, str(error)):
                worker.note(project, worker.find(project, row.run), f"Not resumed: {error}")
            return True
        self._processes[row.id] = process
        threading.Thread(target=_wake_after, args=[process], daemon=True).start()
        return True

    def _end(self, record: ProjectRecord, row: _Row) -> None:
        with logging_failure(f"conclude run {row.run}"):
            project = history_of(self._home, record)
            if is_alive(project, row.run):
                return
            try:
                self._conclude(project, row)
            except UnknownRun:
                self._drop(row)
            queue.CHANGED.set()

    def _conclude(self, project: Project, row: _Row) -> None:
        if process := self._processes.pop(row.id, None):
            worker.note_exit(project, row.run, process.returncode)
        run = worker.find(project, row.run)
        if run.status is Status.QUEUED:
            self._update(row, is_started=False)
        elif run.status is Status.RUNNING and not row.resumes:
            self._update(row, is_started=False, resumes=True)  # It died while it was publishing.
        elif order := worker.conclude(project, run):
            resumes = order.id == run.id
            self._update(row, run=order.id, due=order.started, resumes=resumes, is_started=False)
        else:
            if run.kind == "flow" and run.status not in (Status.RUNNING, Status.PARTIAL):
                shutil.rmtree(work_folder(project, run.id), ignore_errors=True)
            self._drop(row)
