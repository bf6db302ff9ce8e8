"""Flow tests: listing them, running them, and saving one from a preview."""

from fastapi import APIRouter
from pydantic import Field

from headrace.api import FlowTestResult
from headrace.api.testing import path_of_test
from headrace.api.testing.running import result_of
from headrace.api.testing.saving import MOST_SAVED
from headrace.operations import files, flow_tests
from headrace.operations.design.drafts import Draft
from headrace.operations.errors import NotFound
from headrace.operations.flow_tests import ListedTest
from headrace.operations.people.roles import Role
from headrace.server.models import Body
from headrace.server.rights import UNAUDITED, ProjectDeveloper, ProjectGuest, Visit

router = APIRouter(prefix="/projects/{project}", tags=["tests"])


def _visible(visit: Visit, flow: str | None, chosen: list[str] | None = None) -> list[ListedTest]:
    listed = flow_tests.listing(visit.project, flow and files.checked_path(flow))
    tests = {each.path: each for each in listed if visit.may(Role.VIEWER, each.path)}
    for path in (path for path in chosen or () if path not in tests):
        raise NotFound(f"There is no test {path}.", at=("tests",))
    return [each for each in tests.values() if chosen is None or each.path in chosen]


@router.get("/tests")
def list_tests(visit: ProjectGuest, flow: str | None = None) -> list[ListedTest]:
    """The tests that the caller may see: all, or those of one flow."""
    return _visible(visit, flow)


class ChosenTests(Body):
    flow: str | None = Field(default=None, description="Only the tests of this flow's file.")
    tests: list[str] | None = Field(default=None, description="Only these files.")


@router.post("/tests/run", dependencies=[UNAUDITED])
def run_tests(body: ChosenTests, visit: ProjectDeveloper) -> list[FlowTestResult]:
    """Run tests on the flows as they are saved. No connection is opened."""
    return [result_of(visit.project, each.path) for each in _visible(visit, body.flow, body.tests)]


class DraftTests(Draft):
    tests: list[str] | None = Field(default=None, description="By default, all of this flow's.")


@router.post("/design/tests", dependencies=[UNAUDITED])
def run_draft_tests(body: DraftTests, visit: ProjectGuest) -> list[FlowTestResult]:
    """Run a flow's tests on its draft."""
    visit.require_draft(Role.DEVELOPER, body)
    paths = [each.path for each in _visible(visit, body.path, body.tests)]
    return flow_tests.run_on_draft(visit.project, body, paths)


class NewTest(Draft):
    name: str = Field(description="Its file's name under tests/.")
    output: str = Field(description="`STAGE` or `STAGE.PORT`.")
    rows: int = Field(default=10, ge=1, le=MOST_SAVED)


@router.post("/tests", status_code=201)
def save_test(body: NewTest, visit: ProjectGuest) -> files.File:
    """Save a test in which a stage must give what its preview gives now."""
    visit.require_draft(Role.DEVELOPER, body)
    visit.require(Role.DEVELOPER, path := files.checked_path(path_of_test(body.name)))
    visit.note(path)
    return flow_tests.save_from_preview(visit.project, body, body.output, body.name, body.rows)
