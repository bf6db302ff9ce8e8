"""Column lineage. A caller sees only the flows that they may view."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from headrace.api.lineages import ColumnLineage, DatasetUse, Gap, lineage
from headrace.operations import files
from headrace.operations.design.drafts import Draft
from headrace.operations.design.forms import Reply
from headrace.operations.design.lineages import draft_lineage
from headrace.operations.people.roles import Role
from headrace.server.rights import UNAUDITED, ProjectGuest

router = APIRouter(tags=["lineage"])
_IN = "/projects/{project}"


class ProjectLineage(Reply):
    datasets: list[DatasetUse]
    gaps: list[Gap]


@router.get(f"{_IN}/lineage")
def project_lineage(visit: ProjectGuest, environment: str | None = None) -> ProjectLineage:
    """The tables and files, each with the flows that write and read it."""
    traced = lineage(visit.project, environment=environment, paths=visit.shared_paths)
    return ProjectLineage(datasets=traced.datasets, gaps=traced.gaps)


@router.get(f"{_IN}/lineage/column")
def column_lineage(
    visit: ProjectGuest,
    place: Annotated[str, Query(description="A table or a file; with `flow`, STAGE[.PORT].")],
    column: str,
    flow: Annotated[str | None, Query(description="A flow's path.")] = None,
    environment: str | None = None,
) -> ColumnLineage:
    """Where a column comes from, and what a change to it would touch."""
    if flow is not None:
        visit.require(Role.VIEWER, flow := files.checked_path(flow))
    traced = lineage(visit.project, environment=environment, paths=visit.shared_paths)
    return traced.of(place, column, flow=flow)


class LineageRequest(Draft):
    place: str = Field(description="STAGE or STAGE.PORT.")
    column: str


@router.post(f"{_IN}/design/lineage", dependencies=[UNAUDITED])
def trace_draft_column(body: LineageRequest, visit: ProjectGuest) -> ColumnLineage:
    """The same for a column of a draft, which stands in for its file."""
    visit.require_draft(Role.VIEWER, body)
    paths, owner = visit.shared_paths, visit.caller.id
    return draft_lineage(visit.project, body, body.place, body.column, paths, owner)
