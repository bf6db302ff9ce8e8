"""Users, rights and credentials in the console."""

import httpx
import pytest
from browser.console_pages import Console
from browser.pages import follow_sign_in_link, watched_page
from operating import check_in, ok, write_copy, write_job
from playwright.sync_api import expect

SNOWFLAKE = """\
format: 1
connections:
  hcm: {type: snowflake, account: example, host: 127.0.0.1, port: 1}
"""
PASSWORD = "a long enough pass phrase"


def test_a_new_user_gets_only_what_is_shared(console, chromium, site, workspace):
    write_copy(workspace)
    check_in(workspace)
    write_job(workspace)
    user, group = f"u{console.project}", f"g{console.project}"
    console.follow("Console")
    console.follow("Users and groups")
    console.press("New user")
    console.fill({"Name": user, "Full name": "<i>Night</i> shift"})
    console.pick("Role", "operator")
    console.press("Add")
    link = console.dialog.get_by_label("Sign-in link").input_value()
    console.submit("Done")
    console.press("New group")
    console.fill({"Name": group})
    console.tick("Members", user)
    console.submit("Add")
    expect(console.rows("Users", user)).to_contain_text(f"<i>Night</i> shiftoperator{group}")
    console.open("Sharing and access")
    console.pick("User or group", group)
    console.press("Share")
    console.page.get_by_label(f"Stop sharing with {group}").wait_for()

    with watched_page(chromium, site.url) as page:
        follow_sign_in_link(page, link)
        theirs = Console(page, console.project)
        theirs.open_job("nightly")
        expect(page.get_by_text("You may view this job")).to_be_visible()
        expect(theirs.menu).not_to_contain_text("Audit log")
        expect(theirs.menu).not_to_contain_text("Sharing")

        with console.page.expect_response("**/shares"):
            console.pick(f"Right of {group}", "Can run")
        page.reload()
        expect(page.get_by_role("button", name="Start")).to_be_enabled()
        expect(page.get_by_role("button", name="Edit")).to_have_count(0)

        theirs.follow("Password and tokens")
        theirs.press("Set a password")
        theirs.fill({"New password": PASSWORD, "The same again": PASSWORD})
        theirs.submit("Save")
        theirs.press("New token")
        theirs.fill({"What it is for": "Reports"})
        theirs.press("Create")
        token = theirs.dialog.get_by_label("Token", exact=True).input_value()
        theirs.submit("Done")
        script = site.client({"Authorization": f"Bearer {token}"})
        assert ok(script.get("/api/me"))["has_password"]
        theirs.press("Revoke…")
        theirs.submit("Revoke")
        assert script.get("/api/me").status_code == httpx.codes.UNAUTHORIZED

    console.follow("Audit log")
    console.pick("User", user)
    done = ["revoke token", "create token", "change password", "sign in"]
    expect(console.rows("Audit log")).to_contain_text(done)


@pytest.mark.full
def test_personal_credentials_are_stored_and_lent_to_a_job(console, site, workspace):
    api = f"/api/projects/{console.project}"
    workspace.write("headrace.yaml", SNOWFLAKE)
    console.store_credentials("hcm", {"User": "loader", "Password": PASSWORD, "Role": "LOADER"})
    console.store_credentials("hcm", {"Warehouse": "SMALL"})
    (own,) = ok(site.admin.get(f"{api}/personal"))
    assert (own["user"], own["kinds"]) == ("loader", ["password"])
    assert own["defaults"] == {"role": "LOADER", "warehouse": "SMALL"}
    assert PASSWORD not in console.page.content()

    write_copy(workspace)
    console.make_job("copy", {"Check-in message": "First"})
    expect(console.section("Settings")).to_contain_text("Credentialsadmin")
    console.press("Withdraw")
    expect(console.page.get_by_role("button", name="Start")).to_be_disabled()
    console.press("Approve")
    expect(console.page.get_by_role("button", name="Start")).to_be_enabled()

    console.open("My credentials")
    console.press("Forget hcm")
    console.submit("Forget")
    assert ok(site.admin.get(f"{api}/personal")) == []


@pytest.mark.full
def test_an_admin_allows_a_folder_and_a_command(console, site, workspace, tmp_path):
    steps = "steps: {mark: {type: run_command, command: [touch, marked]}}"
    workspace.write("sequences/mark.yaml", f"format: 1\n{steps}\n")
    console.open()
    console.press("Run…")
    console.submit("Run")
    expect(console.status).to_have_text("Failed")

    console.open("Sharing and access")
    console.press("Change")
    folder = tmp_path / "long enough that the field grows by a line when it is left"
    folder.mkdir()
    console.dialog.get_by_role("combobox", name="Folders").fill(str(folder))
    console.submit("Save")
    reach = ok(site.admin.get(f"/api/projects/{console.project}/reach"))
    assert reach["folders"] == [str(folder)]
    expect(console.section("Commands and Python code")).to_contain_text(
        "ProgramtouchArgumentsmarked"
    )
    console.press("Allow")
    expect(console.section("Commands and Python code")).to_contain_text("Allowed")

    console.open("Runs")
    console.open_run()
    console.press("Run again")
    expect(console.status).to_have_text("Succeeded")
    assert (workspace.root / "marked").exists()
