"""Flows and sequences while they are drawn: opening, checking, editing, previewing and saving."""

from functools import partial
from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from headrace.api import Column
from headrace.operations import files, flow_tests
from headrace.operations.design import (
    checking,
    comparisons,
    derivations,
    documents,
    drafts,
    edits,
    kinds,
    languages,
    plans,
    previews,
    sources,
    suggestions,
)
from headrace.operations.design.drafts import Draft, Json
from headrace.operations.design.forms import Reply
from headrace.operations.people import personal
from headrace.operations.people.roles import Role
from headrace.server.models import Body
from headrace.server.rights import UNAUDITED, FileViewer, ProjectGuest, SignedIn

router = APIRouter(tags=["design"])
_IN = "/projects/{project}/design"


@router.get("/design/catalogue")
def design_catalogue(_: SignedIn) -> kinds.Catalogue:
    """Every type of stage and step, with its form."""
    return kinds.catalogue()


@router.get(f"{_IN}/languages/{{language}}")
def language_help(language: str, visit: ProjectGuest) -> languages.LanguageHelp:
    """A language's functions and the project's own, for completion and help."""
    return languages.language_help(visit.project, language)


@router.get(f"{_IN}/document")
def open_document(visit: FileViewer) -> documents.OpenDocument:
    return documents.open_document(visit.root, visit.path)


class DocumentChange(Body):
    path: str
    document: Json | None = Field(description="Null makes an empty flow or sequence.")
    revision: str | None = Field(description="As it was opened. Null creates the file.")
    force: bool = Field(default=False, description="Save over someone else's change.")


@router.put(f"{_IN}/document")
def save_document(body: DocumentChange, visit: ProjectGuest) -> documents.OpenDocument:
    """Save a draft, finished or not. Lines that did not change stay as they are."""
    path, document = files.checked_path(body.path), body.document
    visit.require(Role.DEVELOPER, path)
    visit.note(path)
    if document is None:
        own = personal.flow_parameters(visit.home, visit.record, visit.caller)
        document = drafts.document_of(drafts.empty_content(path, own))
    visit.require_used(Draft(path=path, document=document).as_document())
    with flow_tests.following_renames(visit.project, path, partial(visit.may, Role.DEVELOPER)):
        return documents.save_document(visit.root, path, document, body.revision, body.force)


class DocumentText(Body):
    path: str
    text: str


class Parsed(Reply):
    document: Json


@router.post(f"{_IN}/parse", dependencies=[UNAUDITED])
def parse_text(body: DocumentText, _: ProjectGuest) -> Parsed:
    """The document in a version's text, or in that of a flow as it ran."""
    return Parsed(document=drafts.document_in(body.text, body.path))


class CheckRequest(Draft):
    sources: Literal["cached", "missing", "all"] = Field(
        default="cached",
        description="Which sources and targets to look up: none, those not yet known, or all. "
        "Only a developer's are ever looked up.",
    )


@router.post(f"{_IN}/check", dependencies=[UNAUDITED])
def check_draft(body: CheckRequest, visit: ProjectGuest) -> checking.CheckedDraft:
    """A draft's graph, columns and problems."""
    visit.require_draft(Role.VIEWER, body)
    if visit.may(Role.DEVELOPER, body.path):
        return checking.check(visit.project, body, body.sources, visit.caller.id)
    checked = checking.check(visit.project, body, "cached", visit.caller.id)
    return checked.model_copy(update={"pending": False})


class EditRequest(Draft):
    edit: edits.Edit


@router.post(f"{_IN}/edit", dependencies=[UNAUDITED])
def edit_draft(body: EditRequest, visit: ProjectGuest) -> edits.Edited:
    """The draft with one change made. Nothing is saved."""
    visit.require_draft(Role.VIEWER, body)
    return edits.edit(visit.project, body, body.edit, visit.caller.id)


class SuggestRequest(Draft):
    stage: str | None = None


@router.post(f"{_IN}/suggest", dependencies=[UNAUDITED])
def suggest_stages(body: SuggestRequest, visit: ProjectGuest) -> suggestions.Suggestions:
    return suggestions.suggest(visit.root if visit.may(Role.VIEWER) else None, body, body.stage)


class ComparisonRequest(Body):
    path: str = ""
    before: Json
    after: Json


@router.post(f"{_IN}/compare", dependencies=[UNAUDITED])
def compare_drafts(body: ComparisonRequest, _: ProjectGuest) -> comparisons.DraftComparison:
    return comparisons.compare(body.before, body.after)


@router.post(f"{_IN}/plan", dependencies=[UNAUDITED])
def plan_draft(body: Draft, visit: ProjectGuest) -> plans.DraftPlan:
    """The SQL of a run, and where each stage would run."""
    visit.require_draft(Role.DEVELOPER, body)
    return plans.plan(visit.project, body)


class StageRequest(Draft):
    stage: str


class PreviewRequest(StageRequest):
    port: str | None = None
    rows: int = Field(default=100, ge=1, le=previews.MOST_ROWS)


@router.post(f"{_IN}/preview", dependencies=[UNAUDITED])
def preview_stage(body: PreviewRequest, visit: ProjectGuest) -> previews.StageRows:
    """The first rows into and out of a stage, as a run would give them. Nothing is written."""
    visit.require_draft(Role.DEVELOPER, body)
    return previews.stage_rows(
        visit.project, body, body.stage, body.port, body.rows, visit.shared_paths
    )


@router.post(f"{_IN}/derivations", dependencies=[UNAUDITED])
def sample_derivations(body: StageRequest, visit: ProjectGuest) -> derivations.Derivations:
    """What each expression of a transform stage gives for the first rows. Nothing is written."""
    visit.require_draft(Role.DEVELOPER, body)
    return derivations.derivations(visit.project, body, body.stage)


@router.post(f"{_IN}/columns", dependencies=[UNAUDITED])
def read_source_columns(body: StageRequest, visit: ProjectGuest) -> list[Column]:
    """All the columns that a source stage could bring, with their types."""
    visit.require_draft(Role.DEVELOPER, body)
    return sources.source_columns(visit.project, body, body.stage)
