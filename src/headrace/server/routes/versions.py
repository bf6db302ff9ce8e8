"""Check in, list, restore and compare versions."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from headrace.api import UsageError
from headrace.operations import files, versions
from headrace.operations.people.roles import Role
from headrace.operations.versions import Difference, Version
from headrace.server.models import Body
from headrace.server.rights import FileDeveloper, FileViewer, ProjectGuest
from headrace.server.routes.runs import RunFiles

router = APIRouter(prefix="/projects/{project}", tags=["versions"])

Side = Annotated[str, Query(description="A draft's path, or a version as PATH@3 or PATH@latest.")]


class CheckIn(Body):
    message: str = Field(min_length=1, max_length=10_000)
    etag: str | None = Field(default=None, description="Refuse if the file has changed since.")


class VersionList(BaseModel):
    versions: list[Version] = Field(description="Newest first.")
    has_changes: bool = Field(description="Whether the draft differs from the latest version.")


class Restoring(Body):
    whole: bool = Field(default=False, description="Also replace the shared files that it uses.")
    discard: bool = Field(default=False, description="Give up changes that are in no version.")


class Restored(BaseModel):
    paths: list[str]


@router.post("/versions", status_code=201)
def check_in(visit: FileDeveloper, body: CheckIn) -> Version:
    """Keep the draft, with all that it uses. If nothing has changed, this gives the latest."""
    with files.WRITING:
        if body.etag:
            files.require_unchanged(visit.root, visit.path, body.etag)
        return versions.check_in(visit.flow, body.message, author=visit.caller.name)


@router.get("/versions")
def list_versions(visit: FileViewer) -> VersionList:
    found = versions.listing(visit.project, visit.path)
    try:
        has_changes = not found or versions.is_changed(visit.flow, found[0])
    except UsageError:
        has_changes = True
    return VersionList(versions=found, has_changes=has_changes)


@router.get("/versions/{number}")
def get_version(visit: FileViewer, number: int) -> RunFiles:
    found = versions.find(visit.project, visit.path, number)
    return RunFiles.of(visit, found.flow, found.snapshot)


@router.post("/versions/{number}/restore")
def restore_version(visit: FileDeveloper, number: int, body: Restoring) -> Restored:
    """Make a version the draft."""
    if body.whole:
        visit.require(Role.DEVELOPER)
    with files.WRITING:
        paths = versions.restore(visit.project, visit.path, number, **body.model_dump())
    return Restored(paths=paths)


@router.get("/comparison")
def compare(visit: ProjectGuest, before: Side, after: Side) -> list[Difference]:
    """How two versions, drafts or flows differ, by stage and setting."""
    for side in (before, after):
        visit.require(Role.VIEWER, files.checked_path(versions.split(side)[0]))
    found = versions.compare(visit.project, before, after)
    return [each for each in found if visit.may_see_used(each.file)]
