"""Start runs, follow them, and look back on them."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, FastAPI, Query
from prometheus_client.core import GaugeMetricFamily
from pydantic import AwareDatetime, BaseModel, Field

from headrace import api
from headrace.api import Column, Launch, LogEntry, Run, RunFilter, Status
from headrace.api.history import has_bad_rows, stages_with_rejects
from headrace.operations import files, projects, sequences, versions
from headrace.operations.errors import Forbidden, NotFound
from headrace.operations.home import Home
from headrace.operations.people.roles import Role
from headrace.operations.runs import (
    RunSettings,
    Trigger,
    VersionChoice,
    orders,
    past,
    queue,
    worker,
)
from headrace.operations.runs.dispatcher import Dispatcher, history_of
from headrace.operations.runs.trend import TrendPoint, trend
from headrace.operations.schedules import scheduler
from headrace.server.models import Body
from headrace.server.rights import FileViewer, ProjectAdmin, ProjectGuest, Visit

MOST_LISTED = 1_000
Limit = Annotated[int, Query(ge=1, le=MOST_LISTED)]
Skip = Annotated[int, Query(ge=0, le=2**31, description="How many to pass over.")]
_FAULTY_STAGE = re.compile(r"(?:^Stage|: stage) (.+?)(?::|, )", re.MULTILINE)


@asynccontextmanager
async def _working(app: FastAPI) -> AsyncIterator[None]:
    with Dispatcher(app.state.home).running(), scheduler.running(app.state.home):
        yield


router = APIRouter(prefix="/projects/{project}", tags=["runs"], lifespan=_working)


class NewRun(RunSettings, defer_build=False):
    path: str = Field(description="A flow or a sequence, such as flows/a.yaml.")
    version: VersionChoice | None = Field(default=None, description="By default, the draft.")
    as_of: AwareDatetime | None = Field(default=None, description="Stands in for its start.")


class RunQuery(Body):
    path: str | None = None
    job: str | None = None
    status: list[Status] = Field(default=[])
    parent: str | None = Field(default=None, description="Only the runs of this sequence's run.")
    environment: str | None = None
    trigger: Trigger | None = None
    started_by: str | None = None
    since: datetime | None = Field(default=None, gt=datetime(1970, 1, 1), lt=datetime(9999, 1, 1))
    until: datetime | None = Field(default=None, gt=datetime(1970, 1, 1), lt=datetime(9999, 1, 1))
    before: str | None = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=50, ge=1, le=MOST_LISTED)


class RunPage(BaseModel):
    runs: list[Run]
    next: str | None = Field(description="Give this as `before` to get the older runs.")


@dataclass(kw_only=True)
class RunDetail(Run):
    """A run. While it is in progress, `rows` has the counts so far."""

    is_active: bool
    """Until this is false, the run may still change or be retried."""
    next_attempt: str | None
    """The id of the run that retries it."""
    activity: str | None
    failed_stages: list[str]
    kept_rejects: list[str]
    """The stages whose rejected rows can be read."""
    has_bad_rows: bool
    is_resumable: bool
    steps: list[sequences.StepRecord]


class RunFiles(BaseModel):
    path: str
    files: dict[str, str] = Field(description="The text of the flow and all it uses, by path.")

    @classmethod
    def of(cls, visit: Visit, path: str, snapshot: str) -> "RunFiles":
        found = versions.files_of(visit.project, snapshot).items()
        texts = {n: each.decode(errors="replace") for n, each in found if visit.may_see_used(n)}
        return cls(path=path, files=texts)


class BadRows(BaseModel):
    columns: list[Column]
    rows: list[list[str | None]]


class Pruning(Body):
    older_than_days: float = Field(ge=0, le=36_500)
    keep: int = Field(default=1, ge=0, le=2**31, description="The latest of each flow or job stay.")
    dry_run: bool = False


class Pruned(BaseModel):
    runs: int


def require_right_to_set(visit: Visit, order: Run, given: dict[str, str]) -> None:
    """Setting a `sql` parameter is editing the flow. Borrowed credentials allow still less."""
    flow = versions.frozen(visit.project, order.flow, order.snapshot or "")
    guarded, role = orders.sql_parameters(flow, given), Role.DEVELOPER
    if orders.Options.of(order).credentials not in (None, visit.caller.name):
        guarded, role = guarded + orders.overriding_parameters(flow, given), Role.ADMIN
    if guarded and not visit.may(role, order.flow):
        message = f"Setting parameter {guarded[0]} here needs the role {role}."
        raise Forbidden(message, at=("parameters", guarded[0]))


def submitted(visit: Visit, order: Run) -> Run:
    visit.note(f"run {order.id} of {order.flow}")
    return queue.submit(visit.home, visit.record, visit.project, order)


def _run(visit: Visit, run_id: str, role: Role = Role.VIEWER) -> Run:
    found = past.get(visit.project, run_id)
    if found is None or not visit.may(Role.VIEWER, found.flow):
        raise NotFound(f"There is no run {run_id}.", at=("run",))
    visit.require(role, found.flow)
    return found


@router.post("/runs", status_code=201)
def start_run(visit: ProjectGuest, body: NewRun) -> Run:
    """Queue a run of a flow or a sequence, with the caller's own credentials."""
    path = files.checked_path(body.path)
    visit.require(Role.OPERATOR, path)
    if body.parameter_sets:
        visit.require(Role.VIEWER)
    name = visit.caller.name
    order = orders.order_flow(
        files.load_flow(visit.project, path),
        body,
        Launch(trigger="server", started_by=name),
        body.version,
        credentials=name,
        as_of=body.as_of,
    )
    require_right_to_set(visit, order, body.parameters)
    return submitted(visit, order)


@router.get("/runs")
def list_runs(visit: ProjectGuest, query: Annotated[RunQuery, Query()]) -> RunPage:
    """Runs from the server and the command line, newest first."""
    flows = visit.shared_paths
    if query.path is not None:
        flows = {query.path} if flows is None else flows & {query.path}
    others = query.model_dump(exclude={"path", "status", "limit"})
    found = past.search(
        visit.project, RunFilter(flows, query.status or None, **others), query.limit + 1
    )
    page = found[: query.limit]
    return RunPage(runs=page, next=page[-1].id if len(found) > len(page) else None)


@router.get("/trend")
def get_flow_trend(visit: FileViewer, limit: Limit = 100) -> list[TrendPoint]:
    """The rows and duration of a flow's or a sequence's latest runs, oldest first."""
    return trend(visit.project, RunFilter({visit.path}), limit)


@router.get("/runs/{run}")
def get_run(visit: ProjectGuest, run: str) -> RunDetail:
    # In this order, a run that ends meanwhile is never taken for an idle one.
    is_in_queue = bool(queue.runs_in(visit.home, visit.record, run=run))
    found, activity = past.live(visit.project, _run(visit, run))
    is_active = is_in_queue or found.status.is_active
    retry = past.get(visit.project, orders.retry_id(found))
    return RunDetail(
        **vars(found),
        is_active=is_active,
        next_attempt=retry.id if retry else None,
        activity=activity,
        failed_stages=list(dict.fromkeys(_FAULTY_STAGE.findall(found.error or ""))),
        kept_rejects=stages_with_rejects(visit.project, found),
        has_bad_rows=has_bad_rows(visit.project, found),
        is_resumable=not is_active and worker.is_resumable(found),
        steps=sequences.steps(run, project=visit.project) if found.kind == "sequence" else [],
    )


@router.get("/runs/{run}/log")
def get_run_log(
    visit: ProjectGuest, run: str, skip: Skip = 0, limit: Limit = MOST_LISTED
) -> list[LogEntry]:
    """To follow a run, skip the entries that you already have."""
    return past.log(visit.project, _run(visit, run).id, skip, limit)


@router.get("/runs/{run}/files")
def get_run_files(visit: ProjectGuest, run: str) -> RunFiles:
    """The flow exactly as it ran, also if it was a draft."""
    found = _run(visit, run)
    if found.snapshot is None:
        raise NotFound(f"Run {run} never started, so it has no files.", at=("run",))
    return RunFiles.of(visit, found.flow, found.snapshot)


@router.get("/runs/{run}/rejects")
def get_run_rejects(
    visit: ProjectGuest, run: str, stage: str | None = None, limit: Limit = 100
) -> BadRows:
    """The bad rows that failed a run, or with `stage` the first on its linked rejects port."""
    found = _run(visit, run, Role.OPERATOR)
    data = api.bad_rows(found.id, stage=stage, limit=limit, project=visit.project)
    return BadRows(columns=list(data.columns), rows=list(map(list, data.texts())))


@router.post("/runs/{run}/cancel", status_code=202)
def cancel_run(visit: ProjectGuest, run: str) -> None:
    """Stop a run, and its statement in the database. One that is publishing finishes."""
    found = _run(visit, run, Role.OPERATOR)
    queue.cancel(visit.home, visit.record, visit.project, found.id, visit.caller.name)


@router.post("/runs/{run}/rerun", status_code=201)
def rerun(visit: ProjectGuest, run: str) -> Run:
    """Queue a new run with the same files and parameters."""
    found, name = _run(visit, run, Role.OPERATOR), visit.caller.name
    order = orders.order_again(found, "server", name)
    if order.job is None:
        order.options["credentials"] = name
    return submitted(visit, order)


@router.post("/runs/{run}/resume", status_code=202)
def resume_run(visit: ProjectGuest, run: str) -> None:
    """Queue the rest of an interrupted publish, or of a sequence from its failed step."""
    found = _run(visit, run, Role.OPERATOR)
    queue.resume(visit.home, visit.record, visit.project, found.id, visit.caller.name)


@router.post("/prune")
def prune_runs(visit: ProjectAdmin, body: Pruning) -> Pruned:
    """Forget old runs, with their logs and bad rows."""
    count = past.prune(visit.project, body.older_than_days, body.keep, dry_run=body.dry_run)
    return Pruned(runs=count)


def collect(home: Home) -> Iterator[GaugeMetricFamily]:
    family = GaugeMetricFamily(
        "headrace_runs", "Runs in the history.", labels=["project", "status"]
    )
    for record in projects.listing(home):
        counts = past.counts(history_of(home, record))
        for status in Status:
            family.add_metric([record.name, status], counts.get(status, 0))
    yield family
