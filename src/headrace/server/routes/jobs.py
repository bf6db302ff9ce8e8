"""Jobs, their schedules, and the credentials that they borrow."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from headrace.api import Launch, Run, RunFilter, UsageError
from headrace.operations import files, jobs, versions
from headrace.operations.errors import Conflict, Forbidden, NotFound, Refusal
from headrace.operations.people import users
from headrace.operations.people.roles import Role
from headrace.operations.runs import JobSettings, Schedule, Values, loans
from headrace.operations.runs.trend import TrendPoint, trend
from headrace.operations.schedules.times import next_times
from headrace.server.models import Body
from headrace.server.rights import (
    UNAUDITED,
    ProjectGuest,
    SignedIn,
    Visit,
)
from headrace.server.routes.runs import Limit, require_right_to_set, submitted

router = APIRouter(tags=["jobs"])
JOBS = "/projects/{project}/jobs"


class NewSchedule(Schedule, defer_build=False):
    pass


class JobFields(JobSettings, defer_build=False):
    format: int = Field(default=1, ge=1, le=1, description="The file format's version: 1.")

    def content(self) -> dict[str, Any]:
        given = self.model_dump(by_alias=True, exclude_unset=True, exclude={"name", "etag"})
        return {key: value for key, value in given.items() if value not in ({}, [])}


class NewJob(JobFields):
    name: str


class ChangedJob(JobFields):
    etag: str = Field(description="As it was read. If the job has changed since, nothing is saved.")


class JobStart(Body):
    parameters: Values = Field(default={}, description="Values in place of the job's own.")
    max_warnings: int | None = Field(default=None, ge=0, description="In place of the job's own.")


class Approval(Body):
    etag: str = Field(description="The job's, as it was read.")
    version: int = Field(description="The version that was reviewed.")


class JobView(jobs.JobState):
    needs_approval: bool = Field(description="From the owner of the credentials that it names.")


def _permitted(visit: Visit, name: str, role: Role) -> str:
    with suppress(NotFound):
        flow = jobs.flow_path(visit.project, name)
        if visit.may(Role.VIEWER, flow):
            visit.require(role, flow)
            return name
    raise NotFound(f"There is no job {name}.", "unknown-job", ("job",))


def _view(visit: Visit, name: str) -> JobView:
    return _viewed(visit, jobs.state(visit.project, name))


def _viewed(visit: Visit, found: jobs.JobState) -> JobView:
    needs_approval = bool(found.settings and found.settings.credentials)
    if needs_approval:
        with suppress(UsageError):
            order = jobs.order(visit.project, jobs.load(visit.project, found.name), Launch())
            needs_approval = not loans.lender(visit.home, visit.record, order)
    view = JobView(**dict(found), needs_approval=needs_approval)
    # An earlier job of this name may have run another flow.
    if view.last_run and not visit.may(Role.VIEWER, view.last_run.flow):
        view.last_run = None
    return view


def _save(visit: Visit, name: str, body: JobFields, etag: str | None) -> JobView:
    visit.note(f"job {name}")
    visit.require(Role.DEVELOPER, versions.path_of(visit.project, body.flow))
    if body.parameter_sets:
        visit.require(Role.VIEWER)
    if body.credentials:
        users.find(visit.home, body.credentials, ("credentials",))
    with files.WRITING:
        job = jobs.save(visit.project, name, body.content(), etag)
    order = jobs.order(visit.project, job, Launch())
    if body.credentials and loans.may_lend(order, visit.caller):
        loans.lend(visit.home, visit.record, order)
    return _view(visit, job.name)


@router.get(JOBS)
def list_jobs(visit: ProjectGuest, path: str | None = None) -> list[JobView]:
    """The project's jobs, or those of one flow or sequence."""
    every = jobs.listing(visit.project)
    wanted = [job for job in every if visit.may(Role.VIEWER, job.flow) and path in (None, job.flow)]
    return [_viewed(visit, each) for each in jobs.states(visit.project, wanted)]


@router.post(JOBS, status_code=201)
def create_job(visit: ProjectGuest, body: NewJob) -> JobView:
    """Without `version`, the job is tied to the version that is the latest now.

    With another user's `credentials`, it runs only once that user or an admin has approved it.
    """
    return _save(visit, body.name, body, None)


@router.get(JOBS + "/{job}")
def get_job(visit: ProjectGuest, job: str) -> JobView:
    return _view(visit, _permitted(visit, job, Role.VIEWER))


@router.put(JOBS + "/{job}")
def change_job(visit: ProjectGuest, job: str, body: ChangedJob) -> JobView:
    return _save(visit, _permitted(visit, job, Role.DEVELOPER), body, body.etag)


@router.delete(JOBS + "/{job}", status_code=204)
def remove_job(visit: ProjectGuest, job: str) -> None:
    jobs.remove(visit.project, _permitted(visit, job, Role.DEVELOPER))
    loans.withdraw(visit.home, visit.record, job)


def _reschedule(visit: Visit, name: str, schedule: dict[str, Any] | None) -> JobView:
    with files.WRITING:
        jobs.change(visit.project, _permitted(visit, name, Role.OPERATOR), {"schedule": schedule})
    return _view(visit, name)


@router.put(JOBS + "/{job}/schedule")
def schedule_job(visit: ProjectGuest, job: str, body: NewSchedule) -> JobView:
    """Set or pause a schedule. The job's version must compile."""
    given = body.model_dump(exclude_unset=True)
    return _reschedule(visit, job, {key: value for key, value in given.items() if value != []})


@router.delete(JOBS + "/{job}/schedule")
def unschedule_job(visit: ProjectGuest, job: str) -> JobView:
    return _reschedule(visit, job, None)


def _lending(visit: Visit, name: str) -> tuple[jobs.Job, Run]:
    job = jobs.load(visit.project, _permitted(visit, name, Role.OPERATOR))
    order = jobs.order(visit.project, job, Launch())
    if not job.settings.credentials:
        raise Refusal(f"Job {name} uses no one's personal credentials.", at=("credentials",))
    if not loans.may_lend(order, visit.caller):
        raise Forbidden(f"Only {job.settings.credentials} or an admin may decide this.")
    return job, order


@router.put(JOBS + "/{job}/approval")
def approve_job(visit: ProjectGuest, job: str, body: Approval) -> JobView:
    """Let a job use the credentials that it names, until its version or values change."""
    found, order = _lending(visit, job)
    if (found.etag, order.version) != (body.etag, body.version):
        raise Conflict(f"Job {job} has changed since you read it.", "stale", ("etag",))
    loans.lend(visit.home, visit.record, order)
    return _view(visit, job)


@router.delete(JOBS + "/{job}/approval", status_code=204)
def withdraw_approval(visit: ProjectGuest, job: str) -> None:
    loans.withdraw(visit.home, visit.record, _lending(visit, job)[0].name)


@router.post(JOBS + "/{job}/runs", status_code=201)
def start_job(visit: ProjectGuest, job: str, body: JobStart | None = None) -> Run:
    """Queue a run. It waits for any earlier run of the same job."""
    found = jobs.load(visit.project, _permitted(visit, job, Role.OPERATOR))
    body, launch = body or JobStart(), Launch(trigger="server", started_by=visit.caller.name)
    order = jobs.order(visit.project, found, launch, body.parameters, body.max_warnings)
    require_right_to_set(visit, order, body.parameters)
    return submitted(visit, order)


@router.get(JOBS + "/{job}/trend")
def get_job_trend(visit: ProjectGuest, job: str, limit: Limit = 100) -> list[TrendPoint]:
    """The rows and duration of a job's latest runs, oldest first."""
    wanted = RunFilter(visit.shared_paths, job=_permitted(visit, job, Role.VIEWER))
    return trend(visit.project, wanted, limit)


@router.post("/schedule-times", dependencies=[UNAUDITED])
def get_schedule_times(caller: SignedIn, body: NewSchedule, count: Limit = 5) -> list[datetime]:
    """When a schedule would next be due."""
    return next_times(body, count)
