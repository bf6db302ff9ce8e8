"""The dependencies with which each route declares the right that it needs."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Query, Request

from headrace.api import CompileError, Flow, Project
from headrace.api.testing.files import TESTS_FOLDER
from headrace.model.documents import Document
from headrace.operations import files, projects
from headrace.operations.confinement import Confinement
from headrace.operations.design.drafts import Draft
from headrace.operations.design.uses import uses_only
from headrace.operations.errors import Forbidden
from headrace.operations.home import Home
from headrace.operations.people import grants
from headrace.operations.people.roles import Role
from headrace.operations.people.users import User
from headrace.operations.projects import ProjectRecord

Caller = User


async def _home(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


async def _unaudited(request: Request) -> None:
    request.state.is_audited = False


TheHome = Annotated[Home, Depends(_home)]
UNAUDITED = Depends(_unaudited)
"""For a POST that changes nothing."""


def note(request: Request, detail: str) -> None:
    """Add to what the audit log says of a request."""
    request.state.notes.append(detail)


@dataclass
class Visit:
    """A caller in a project."""

    home: Home
    caller: Caller
    record: ProjectRecord
    rights: grants.Rights
    request: Request

    @property
    def root(self) -> Path:
        return self.record.root

    @cached_property
    def confinement(self) -> Confinement:
        return projects.confinement(self.home, self.record, self.caller)

    @cached_property
    def project(self) -> Project:
        """Confined, and with the caller's personal credentials."""
        return self.confinement.open()

    @property
    def shared_paths(self) -> set[str] | None:
        return self.rights.shared_paths

    def may(self, role: Role, path: str = grants.WHOLE_PROJECT) -> bool:
        return self.rights.may(role, path)

    def require(self, role: Role, path: str = grants.WHOLE_PROJECT) -> None:
        self.rights.require(role, path)

    def require_draft(self, role: Role, draft: Draft) -> None:
        self.require(role, files.checked_path(draft.path))
        self.require_used(draft.as_document())

    def require_used(self, draft: Document) -> None:
        """A draft could otherwise show or run any flow, by naming it."""
        if self.shared_paths is None:
            return
        sources, saved = self.project.sources, None
        with suppress(CompileError):
            saved = sources.document(draft.file)
        if not uses_only(sources, draft, saved, self.shared_paths):
            raise Forbidden("This names a flow that is not shared with you.")

    def may_see_used(self, path: str) -> bool:
        """A flow is shared with what it uses, but not with its tests, which may hold real rows."""
        return self.may(Role.VIEWER, path) or not path.startswith(f"{TESTS_FOLDER}/")

    def note(self, detail: str) -> None:
        note(self.request, detail)


@dataclass
class FileVisit(Visit):
    path: str

    @property
    def flow(self) -> Flow:
        return files.load_flow(self.project, self.path)


@dataclass(frozen=True)
class Right:
    role: Role


class ServerRight(Right):
    async def __call__(self, request: Request) -> Caller:
        caller: Caller = request.state.caller
        if not caller.role.covers(self.role):
            raise Forbidden(f"This needs the role {self.role}.")
        return caller


class GuestRight(Right):
    def __call__(self, request: Request, project: str) -> Visit:
        return _visit(request, project)


class ProjectRight(Right):
    def __call__(self, request: Request, project: str) -> Visit:
        visit = _visit(request, project)
        visit.require(self.role)
        return visit


class FileRight(Right):
    def __call__(
        self,
        request: Request,
        project: str,
        path: Annotated[str, Query(description="A file of the project, such as flows/a.yaml.")],
    ) -> FileVisit:
        visit = FileVisit(**vars(_visit(request, project)), path=files.checked_path(path))
        visit.require(self.role, visit.path)
        return visit


def _visit(request: Request, name: str) -> Visit:
    home, caller = request.app.state.home, request.state.caller
    record = projects.find(home, name)
    rights = grants.rights(home, caller, record)
    if not rights.roles:
        raise projects.not_found(name)
    return Visit(home, caller, record, rights, request)


SignedIn = Annotated[Caller, Depends(ServerRight(Role.VIEWER))]
Developer = Annotated[Caller, Depends(ServerRight(Role.DEVELOPER))]
Admin = Annotated[Caller, Depends(ServerRight(Role.ADMIN))]

ProjectGuest = Annotated[Visit, Depends(GuestRight(Role.VIEWER))]
"""Anyone with whom anything in the project is shared. The route itself must check each file."""
ProjectViewer = Annotated[Visit, Depends(ProjectRight(Role.VIEWER))]
ProjectDeveloper = Annotated[Visit, Depends(ProjectRight(Role.DEVELOPER))]
ProjectAdmin = Annotated[Visit, Depends(ProjectRight(Role.ADMIN))]

FileViewer = Annotated[FileVisit, Depends(FileRight(Role.VIEWER))]
FileDeveloper = Annotated[FileVisit, Depends(FileRight(Role.DEVELOPER))]
