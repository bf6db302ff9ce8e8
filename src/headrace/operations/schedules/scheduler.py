"""Orders each job's run when it is due."""

import threading
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import takewhile

from headrace.model.access import Access
from headrace.model.errors import UsageError, counted
from headrace.model.jobs import JOBS_FOLDER, Schedule
from headrace.model.project import Project, named_files
from headrace.model.sources import Sources
from headrace.operations import jobs, projects, versions
from headrace.operations.home import Home
from headrace.operations.metadata.schema import SCHEDULES
from headrace.operations.projects import ProjectRecord
from headrace.operations.runs import past, queue, worker
from headrace.operations.runs.dispatcher import history_of, logging_failure, repeating
from headrace.operations.runs.orders import Options
from headrace.operations.schedules.times import due_times
from headrace.state.history import Launch, Status

ON_TIME = timedelta(minutes=5)
"""A time that is noticed later than this has been missed."""


def running(home: Home) -> AbstractContextManager[None]:
    return repeating(lambda: step(home, datetime.now(UTC)), 1, threading.Event())


def step(home: Home, now: datetime) -> None:
    for record in projects.listing(home):
        with logging_failure(f"keep the schedules of {record.name}"):
            _step(home, record, now)


def _step(home: Home, record: ProjectRecord, now: datetime) -> None:
    sources = Sources(Access(record.root))
    paths = named_files(sources, JOBS_FOLDER)
    with home.metadata.reading() as db:
        known = {
            row.job: row for row in db.execute(SCHEDULES.select().filter_by(project_id=record.id))
        }
    for name in known.keys() - paths.keys():
        _set_due(home, record, name, None, now)
    for name, path in paths.items():
        try:
            job = jobs.parse(path, sources.read(path))
        except UsageError:
            continue  # Its next time stands, and counts as missed once the file is mended.
        schedule = job.settings.schedule
        schedule = schedule if schedule and schedule.enabled else None
        row = known.get(name)
        if (row and row.times) != (schedule and _times_of(schedule)):
            _set_due(home, record, name, schedule, now)
        elif schedule and row and row.due <= now:
            due = [row.due, *takewhile(now.__ge__, due_times(schedule, row.due))]
            _Firing(home, record, job).fire(due, now)
            _set_due(home, record, name, schedule, now)


def _times_of(schedule: Schedule) -> str:
    return schedule.model_dump_json(exclude={"missed"})


def _set_due(
    home: Home, record: ProjectRecord, job: str, schedule: Schedule | None, now: datetime
) -> None:
    key = {"project_id": record.id, "job": job}
    with home.metadata.writing() as db:
        db.execute(SCHEDULES.delete().filter_by(**key))
        if schedule and (due := next(due_times(schedule, now), None)):
            db.execute(SCHEDULES.insert().values(times=_times_of(schedule), due=due, **key))


class _Firing:
    """Each time has its own run id, so that a crash in here can never run it twice."""

    def __init__(self, home: Home, record: ProjectRecord, job: jobs.Job) -> None:
        self._home, self._record, self._job = home, record, job
        self._project: Project = history_of(home, record)

    def fire(self, due: list[datetime], now: datetime) -> None:
        schedule = self._job.settings.schedule
        assert schedule is not None
        *missed, latest = due
        runs = now - latest <= ON_TIME or schedule.missed == "run_once"
        if not runs:
            missed.append(latest)
        if missed:
            first, last = (f"{time:%Y-%m-%d %H:%M:%S} UTC" for time in (missed[0], missed[-1]))
            span = first if first == last else f"{counted(len(missed), 'time')}, {first} to {last}"
            outcome = "It runs once now." if runs else "Its schedule says to skip such times."
            self._refuse(
                missed[0], Status.MISSED, f"The server was not there for {span}. {outcome}"
            )
        if runs:
            self._start(latest)

    def _launch(self, time: datetime) -> Launch:
        mark = sha256(f"{self._record.id} {self._job.name}".encode(errors="replace")).hexdigest()
        return Launch(f"{time:%Y%m%d-%H%M%S}-{mark[:8]}", "schedule", job=self._job.name)

    def _start(self, time: datetime) -> None:
        home, record, job = self._home, self._record, self._job
        active = past.active_of_job(self._project, job.name)
        earlier = queue.runs_in(home, record, job=job.name)
        earlier += [run.id for run in active if run.status is Status.RUNNING]
        if earlier:
            self._refuse(time, Status.MISSED, f"Skipped, since run {earlier[0]} had not ended.")
            return
        try:
            project = projects.confinement(home, record, None).open()
            queue.submit(home, record, project, jobs.check(project, job, self._launch(time)))
        except UsageError as error:
            self._refuse(time, Status.FAILED, f"Not started: {error}")

    def _refuse(self, time: datetime, status: Status, reason: str) -> None:
        """Record a time at which nothing ran. It passes through the queue to be notified."""
        settings = self._job.settings
        flow = versions.path_of(self._project, settings.flow)
        run = self._launch(time).record(flow, settings.environment, status=status, started=time)
        run.ended, run.error = time, reason
        run.options = Options(notify=settings.notify).stored()
        if worker.record(self._project, run):
            worker.note(self._project, run, reason)
            queue.enqueue(self._home, self._record, replace(run, job=None), is_over=True)
