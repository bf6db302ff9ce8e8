"""Signing in, projects, the tree and the tabs."""

import pytest
from browser.pages import Designer, sign_in, watched_page
from playwright.sync_api import expect
from serving import BROWSER, server_process

import headrace

COPYING = """
    people: {type: read_file, path: people.csv}
    output: {type: write_file, from: people, path: out.csv}
"""
PASSWORD = "correct horse battery"


def test_signing_in_creating_a_project_and_signing_out(page, site):
    user = {"name": "dana", "role": "developer", "password": PASSWORD}
    site.admin.post("/api/users", json=user).raise_for_status()
    designer = Designer(page, "sales")
    page.goto("/#/sign-in?token=used")
    expect(page.get_by_role("alert")).to_contain_text("used or out of date")
    page.get_by_label("User name").fill("dana")
    page.get_by_role("textbox", name="Password").fill(PASSWORD)
    designer.press("Sign in")
    expect(page.get_by_text("No projects yet")).to_be_visible()

    designer.press("New project")
    designer.answer("sales")
    expect(page.get_by_role("heading", name="sales")).to_be_visible()
    designer.press("Switch project")
    designer.choose("New project…")
    designer.dialog.get_by_role("textbox").fill("sales")
    designer.press("Create")
    expect(designer.dialog).to_contain_text("already a project")
    designer.answer("stock")
    designer.press("Switch project")
    designer.choose("sales")
    expect(page.get_by_role("heading", name="sales")).to_be_visible()

    designer.press("Account")
    designer.choose("Dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    designer.choose("Sign out")
    expect(page.get_by_label("User name")).to_be_visible()


@pytest.mark.full
def test_the_tree_copies_renames_and_deletes(designer, workspace):
    workspace.flow(COPYING, name="flows/load.yaml")
    designer.open("flows/load.yaml")
    tabs = designer.page.get_by_role("navigation", name="Open tabs").get_by_role("link")

    def act(name, action):
        designer.tree.get_by_role("link", name=name, exact=True).click(button="right")
        designer.choose(action)

    act("load", "Copy…")
    designer.answer("spare")
    act("spare", "Rename…")
    designer.answer("50% & more #1?")
    expect(tabs).to_have_text(["load", "50% & more #1?"])
    expect(designer.stages).to_have_count(2)
    act("50% & more #1?", "Delete…")
    designer.press("Delete", designer.dialog)
    expect(tabs).to_have_text(["load"])
    assert [file.name for file in (workspace.root / "flows").glob("*.yaml")] == ["load.yaml"]

    designer.rename("output", "mine")
    designer.press("Close load")
    designer.press("Discard changes")
    designer.tree.get_by_role("link", name="load", exact=True).click()
    expect(designer.stages).to_have_text(["people", "output"])


@pytest.mark.full
def test_a_viewer_can_look_but_not_change(page, site, workspace):
    site.user("viewer")
    share = {"user": "viewer", "role": "viewer"}
    site.admin.put(f"/api/projects/{workspace.root.name}/shares", json=share).raise_for_status()
    workspace.flow(COPYING, name="flows/load.yaml")
    sign_in(page, site, "viewer")
    designer = Designer(page, workspace.root.name)
    designer.open("flows/load.yaml")
    designer.select("people")
    page.keyboard.press("Delete")
    expect(designer.settings.get_by_label("Stage name")).not_to_be_editable()
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_disabled()
    expect(designer.palette).to_have_count(0)
    expect(designer.stages).to_have_count(2)


def test_serve_opens_the_demo_in_the_designer(chromium, site, tmp_path, monkeypatch):
    headrace.create_demo(tmp_path / "demo")
    opened = tmp_path / "opened"
    opened.touch()
    monkeypatch.setenv("BROWSER", f"""sh -c 'echo "$0" > {opened}' %s""")
    with (
        server_process(tmp_path / "demo", "--open") as server,
        watched_page(chromium, server.url) as page,
    ):
        page.goto("/")
        expect(page.get_by_label("User name")).to_be_visible()
        page.goto(opened.read_text().strip())
        expect(Designer(page, "main").stage("one_per_zip")).to_be_visible()
        printed = {"token": server.link.rpartition("=")[2]}
        assert server.client(BROWSER).post("/api/sign-in", json=printed).is_success
