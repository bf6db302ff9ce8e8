"""Drafts, conflicts, versions and comparisons."""

import pytest
from playwright.sync_api import expect

COPYING = """
    people: {type: read_file, path: people.csv}
    output: {type: write_file, from: people, path: out.csv}
"""
FILTERING = """
    people: {type: read_file, path: people.csv}
    some: {type: filter, from: people, where: city = 'Oslo'}
    output: {type: write_file, from: some, path: oslo.csv}
"""
FLOW = "flows/load.yaml"


def opened(designer, workspace):
    workspace.write("people.csv", "id,city\n1,Oslo\n2,Lyon\n")
    workspace.flow(COPYING, name=FLOW)
    designer.open(FLOW)


def test_unsaved_work_survives_a_reload_and_never_overwrites_unasked(designer, workspace):
    opened(designer, workspace)
    designer.rename("output", "mine")
    designer.page.reload()
    expect(designer.stages).to_have_text(["people", "mine"])

    workspace.flow(FILTERING, name=FLOW)
    designer.press("Save")
    expect(designer.page.get_by_text("Not saved")).to_be_visible()
    assert "mine" not in workspace.read(FLOW)
    designer.press("Take theirs")
    expect(designer.stages).to_have_text(["people", "some", "output"])
    designer.press("Undo")
    expect(designer.stages).to_have_text(["people", "mine"])

    workspace.flow(COPYING.replace("out.csv", "third.csv"), name=FLOW)
    designer.press("Save mine over it")
    expect(designer.unsaved).to_have_count(0)
    assert "mine:" in workspace.read(FLOW)


@pytest.mark.full
def test_a_file_that_is_broken_on_disk_says_where(designer, workspace):
    workspace.write(FLOW, "format: 1\nstages:\n  people: {type: read_file\n")
    designer.visit(f"/open/{FLOW}")
    expect(designer.page.get_by_role("alert")).to_contain_text(FLOW)
    workspace.flow(COPYING, name=FLOW)
    expect(designer.stages).to_have_text(["people", "output"])


@pytest.mark.full
def test_history_draws_the_differences_and_restores(designer, workspace):
    opened(designer, workspace)
    designer.more("Check in…")
    designer.answer("Copy everyone")
    workspace.flow(FILTERING, name=FLOW)
    designer.stage("some").wait_for()

    designer.more("History")
    expect(designer.dialog.get_by_role("navigation", name="Versions")).to_contain_text(
        "Copy everyone"
    )
    expect(designer.stage("some")).to_contain_text("added")
    expect(designer.stage("output")).to_contain_text("changed")
    designer.expect_links("people to output", "people to some", "some to output")
    expect(designer.dialog.get_by_role("list", name="Differences")).to_contain_text("+ oslo.csv")
    designer.press("Restore version 1")
    expect(designer.stages).to_have_text(["people", "output"])

    workspace.flow(FILTERING, name="flows/other.yaml")
    designer.tree.get_by_role("link", name="other").wait_for()
    designer.more("Compare with another flow")
    expect(designer.stage("some")).to_contain_text("removed")


@pytest.mark.full
def test_a_flow_is_shared_and_made_a_job(designer, workspace, site):
    guest = site.user("guest", "developer", shared=False)
    opened(designer, workspace)
    designer.more("Share…")
    designer.pick("User or group", "guest")
    designer.pick("Right", "Can run")
    designer.press("Share", designer.dialog)
    designer.dialog.get_by_role("button", name="Stop sharing with guest").wait_for()
    api = f"/api/projects/{designer.project}"
    assert [(f["path"], f["role"]) for f in guest.get(f"{api}/files").json()] == [
        (FLOW, "operator")
    ]

    designer.press("Close", designer.dialog)
    designer.more("Make a job…")
    designer.answer("nightly")
    job = site.admin.get(f"{api}/jobs/nightly").json()
    assert (job["flow"], job["version"], job["problems"]) == (FLOW, 1, [])
