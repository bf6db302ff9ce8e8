"""A project's files, as text."""

from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, Response
from pydantic import Field

from headrace.api import CompileError
from headrace.model.documents import parse_document
from headrace.operations import files, flow_tests
from headrace.operations.people import grants
from headrace.operations.people.roles import Role
from headrace.server.models import Body
from headrace.server.rights import FileDeveloper, FileViewer, ProjectGuest

router = APIRouter(prefix="/projects/{project}", tags=["files"])


@dataclass(frozen=True)
class ListedFile(files.Entry):
    role: Role
    """The caller's."""


@router.get("/files")
def list_files(visit: ProjectGuest, kind: files.Kind | None = None) -> list[ListedFile]:
    """The files that the caller may see, as they are on disk now."""
    return [
        ListedFile(**vars(entry), role=role)
        for entry in files.listing(visit.root)
        if (role := visit.rights.role(entry.path)) and kind in (None, entry.kind)
    ]


@router.get("/file")
def read_file(visit: FileViewer, response: Response) -> files.File:
    """A YAML file. In headrace.yaml, `***` stands for each typed password."""
    file = files.read(visit.root, visit.path)
    response.headers["ETag"] = f'"{file.etag}"'
    return file


class FileText(Body):
    text: str
    etag: str | None = Field(default=None, description="As last read. Leave it out to create.")


@router.put("/file")
def save_file(body: FileText, visit: FileDeveloper) -> files.File:
    """Create a file, or replace it. If it has changed since it was read, the reply is 409."""
    if visit.shared_paths is not None:
        with suppress(CompileError):  # What cannot be parsed names nothing.
            visit.require_used(parse_document(body.text.encode(errors="replace"), visit.path))
    return files.save(visit.root, visit.path, body.text, body.etag and body.etag.strip('"'))


class NewPath(Body):
    new_path: str


@router.post("/file/rename")
def rename_file(body: NewPath, visit: FileDeveloper) -> files.File:
    """Move a file with its shares and tests. History, versions and state keep the old name."""
    visit.require(Role.DEVELOPER)
    visit.note(f"to {body.new_path}")
    file = files.rename(visit.root, visit.path, body.new_path)
    grants.follow(visit.home, visit.record, visit.path, file.path)
    flow_tests.follow_flow(visit.root, visit.path, file.path)
    return file


@router.delete("/file", status_code=204)
def delete_file(visit: FileDeveloper, etag: str | None = None) -> None:
    """With `etag`, only if the file is unchanged."""
    visit.require(Role.DEVELOPER)
    files.remove(visit.root, visit.path, etag)
    grants.follow(visit.home, visit.record, visit.path, None)
