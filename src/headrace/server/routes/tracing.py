"""Why a row is missing."""

from fastapi import APIRouter
from pydantic import Field

from headrace.api import Trace, trace
from headrace.api.tracing.tracer import traced
from headrace.operations.design.drafts import Draft
from headrace.operations.design.previews import opened
from headrace.operations.people.roles import Role
from headrace.server.models import Body
from headrace.server.rights import UNAUDITED, FileDeveloper, ProjectGuest

router = APIRouter(prefix="/projects/{project}", tags=["design"])


class WantedRow(Body):
    source: str = Field(description="The stage that reads the row.")
    key: dict[str, str | None] = Field(description="Its value in some of that stage's columns.")
    ignore_state: bool = Field(default=False, description="Read the source from its start.")


class TraceRequest(WantedRow):
    parameters: dict[str, str] = Field(default={})
    environment: str | None = None
    as_of: str | None = None


@router.post("/trace", dependencies=[UNAUDITED])
def trace_row(body: TraceRequest, visit: FileDeveloper) -> Trace:
    """Follow a source's row through a flow, to where it stops. Nothing is written."""
    return trace(visit.flow, **body.model_dump())


class DraftTraceRequest(WantedRow, Draft):
    pass


@router.post("/design/trace", dependencies=[UNAUDITED])
def trace_draft_row(body: DraftTraceRequest, visit: ProjectGuest) -> Trace:
    """The same, through a draft."""
    visit.require_draft(Role.DEVELOPER, body)
    with opened(visit.project, body) as (outline, load_state):
        return traced(outline, load_state, body.source, body.key, ignore_state=body.ignore_state)
