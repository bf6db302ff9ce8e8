"""A project's flow tests under the server: listing, saving, and following what is renamed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headrace.api.flows import load
from headrace.api.testing import FlowTestResult, path_of_test
from headrace.api.testing.files import documents_of, paths_under
from headrace.api.testing.running import result_of
from headrace.api.testing.saving import saved_text
from headrace.model.access import Access
from headrace.model.documents import Document
from headrace.model.errors import HeadraceError, UsageError
from headrace.model.flow import Flow
from headrace.model.project import Project
from headrace.model.rewriting import rewritten
from headrace.model.sources import Sources
from headrace.operations import files
from headrace.operations.design.drafts import Draft, document_in
from headrace.operations.design.previews import opened
from headrace.operations.errors import Conflict
from headrace.operations.renames import Renames

Content = Mapping[str, Any]


@dataclass(frozen=True)
class ListedTest:
    path: str
    flow: str | None
    """None if the test names no flow that exists."""
    description: str | None


def listing(project: Project, flow: str | None = None) -> Iterator[ListedTest]:
    """All the tests, or those of one flow."""
    sources = project.sources
    for path in [d.file for d in documents_of(sources, flow)] if flow else paths_under(sources):
        found, description = flow, None
        with suppress(UsageError):
            content = sources.document(path).content
            description = str(content.get("description") or "") or None
            found = found or load(str(content.get("flow")), project).name
        yield ListedTest(path, found, description)


def save_from_preview(
    project: Project, draft: Draft, output: str, name: str, rows: int
) -> files.File:
    path = files.checked_path(path_of_test(name))
    if (project.root / path).exists():
        raise Conflict(f"{path} already exists. Choose another name.", "exists", ("name",))
    with opened(project, draft) as (outline, _):
        return files.save(project.root, path, saved_text(outline, output, rows), None)


def follow_flow(root: Path, old: str, new: str) -> None:
    """Point a flow's tests at its new file."""
    _change_tests(root, old, lambda test: {**test.content, "flow": new})


@contextmanager
def following_renames(
    project: Project, flow: str, may_change: Callable[[str], bool]
) -> Iterator[None]:
    """Give a flow's tests the new names of the stages, ports and columns that a save renames."""
    before = _saved(project, flow) if any(documents_of(project.sources, flow)) else None
    yield
    if before:
        renames = _renames(project, before, _saved(project, flow))
        _change_tests(project.root, flow, lambda test: renames.applied(test).content, may_change)


def run_on_draft(project: Project, draft: Draft, paths: list[str]) -> list[FlowTestResult]:
    """The tests already have the names that saving would give them."""
    flow = Flow(project, draft.as_document())
    renames = _renames(project, _saved(project, draft.path) if paths else None, draft)
    return [result_of(project, path, flow, renames.applied) for path in paths]


def _saved(project: Project, flow: str) -> Draft | None:
    with suppress(HeadraceError):
        return Draft(path=flow, document=document_in(files.read(project.root, flow).text, flow))
    return None


def _renames(project: Project, before: Draft | None, after: Draft | None) -> Renames:
    if before and after and before.document != after.document:
        with suppress(HeadraceError):
            return Renames.between(project, before, Draft(path=after.path, document=after.document))
    return Renames()


def _change_tests(
    root: Path,
    flow: str,
    change: Callable[[Document], Content],
    may_change: Callable[[str], bool] = lambda path: True,
) -> None:
    for document in list(documents_of(Sources(Access(root)), flow)):
        # A test that cannot be changed says what it lacks when it next runs.
        with files.WRITING, suppress(HeadraceError):
            file, content = files.read(root, document.file), change(document)
            if content != document.content and may_change(file.path):
                files.save(root, file.path, rewritten(file.text, content), file.etag)
