"""Jobs, schedules and runs in the console."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from browser.console_pages import Console
from operating import FLOW, check_in, project_of, write_copy, write_job
from playwright.sync_api import expect

from headrace.api import Launch, Status
from headrace.api.history import opened_history

REJECTING = """
    src: {type: read_file, path: in.csv, definition: items}
    look: {type: peek, from: src}
    out: {type: write_file, from: look, path: out.csv}
    bad: {type: write_file, from: src.rejects, path: bad.csv}
"""
WAITING = """\
format: 1
steps:
  arrive: {type: wait_for_file, path: go.txt, timeout: 1h}
  load: {type: run_flow, from: arrive, flow: flows/copy.yaml}
"""


def test_a_job_is_made_started_edited_and_charted(console, workspace):
    write_copy(workspace)
    console.open("Parameter sets")
    console.press("New set")
    console.fill({"Name": "strict", "Parameter 1": "LEAST", "Value 1": "3"})
    console.submit("Save")

    console.open()
    console.press("Make a job…")
    console.fill({"Check-in message": "First", "Job name": "nightly", "Time-out": "soon"})
    console.tick("Parameter sets", "strict")
    console.press("Make the job", console.dialog)
    expect(console.dialog.get_by_role("alert")).to_contain_text("not 'soon'")
    console.fill({"Time-out": "30m", "Retries": "2"})
    console.submit("Make the job")
    expect(console.section("Settings")).to_contain_text("2, each after 1m")
    workspace.flow("src: {type: read_file, path: gone.csv}", name=FLOW)
    console.start(values={})
    assert workspace.read("out.csv") == "id,qty\n3,3\n"

    console.follow("nightly")
    console.schedule("Daily", "04:30", zone="UTC")
    console.press("Edit")
    console.fill({"LEAST": "2"})
    console.submit("Save")
    expect(console.section("Schedule")).to_contain_text("Daily at 04:30, UTC")
    console.press("Pause")
    expect(console.section("Schedule")).to_contain_text("Paused")
    assert "null" not in workspace.read("jobs/nightly.yaml")
    console.start(values={"LEAST": "1"})
    assert workspace.read("out.csv") == "id,qty\n1,1\n2,2\n3,3\n"

    console.follow("nightly")
    bars = console.page.get_by_role("figure", name="Rows written").get_by_role("link")
    expect(bars).to_have_count(2)
    assert "3 rows written" in bars.last.get_attribute("aria-label")
    bars.first.click()
    expect(console.section("About this run")).to_contain_text("LEAST3")


@pytest.mark.full
def test_schedules_show_their_next_times(console, workspace):
    write_copy(workspace)
    check_in(workspace)
    write_job(workspace)
    console.open_job("nightly")
    console.schedule("Weekly", "16:30", ["Tue"], "Europe/Berlin")
    expect(console.next_times.filter(has_text="Tue,").filter(has_text="16:30")).to_have_count(5)
    console.schedule("Monthly", days=["1", "last"])
    expect(console.section("Schedule")).to_contain_text("Monthly on day 1, last at 16:30")

    console.press("Schedule")
    console.dialog.get_by_text("Cron", exact=True).click()
    console.fill({"Cron expression": "61 * * * *"})
    expect(console.dialog).to_contain_text("Bad minute")
    console.fill({"Cron expression": "5 4 29 2 *"})
    expect(console.dialog.get_by_role("listitem").first).to_contain_text("Feb 29")
    console.submit("Save")
    console.follow("Overview")
    console.follow("nightly", console.rows("Next", console.project))
    console.press("Remove")
    console.submit("Remove")
    assert "schedule" not in workspace.read("jobs/nightly.yaml")


@pytest.mark.full
def test_a_run_is_drawn_as_it_ran_with_its_log_and_rejects(console, designer, workspace):
    write_copy(workspace, REJECTING, "")
    workspace.write("in.csv", "id,qty\n1,1\n2,<b>two</b>\n3,3\n")
    console.open()
    console.press("Run…")
    console.submit("Run")
    expect(console.status).to_have_text("Succeeded with 1 warning")
    write_copy(workspace)
    console.page.reload()
    expect(designer.link("src", "look")).to_have_text("2")

    designer.select("look")
    expect(console.log.get_by_role("button", name="src")).to_have_count(0)
    expect(console.log).to_contain_text("qty")
    designer.deselect()
    console.page.get_by_text("Warnings 1").click()
    expect(console.log.locator("> div")).to_have_count(1)
    console.page.get_by_label("Search the log").fill("nowhere")
    expect(console.page.get_by_text("No message passes")).to_be_visible()
    with console.page.expect_download() as saved:
        console.press("Download the whole log")
    assert " warning src: " in saved.value.path().read_text()

    designer.select_link("src.rejects", "bad")
    expect(console.page.get_by_role("tabpanel")).to_contain_text("2,<b>two</b>")
    console.press("Run again")
    expect(console.status).to_have_text("Succeeded")
    assert workspace.read("bad.csv").count("\n") == 1


@pytest.mark.full
def test_a_sequence_is_cancelled_fails_and_is_resumed(console, workspace):
    write_copy(workspace)
    workspace.write("sequences/night.yaml", WAITING)
    console.open()
    console.press("Run…", console.rows("Flows and sequences", "night"))
    console.submit("Run")
    expect(console.rows("Steps", "arrive")).to_contain_text("Running")
    console.follow("Overview")
    console.section("Running").locator("tr", has_text=console.project).get_by_role("link").click()
    console.press("Stop…")
    console.submit("Stop it")
    expect(console.status).to_have_text("Cancelled")

    workspace.write("go.txt", "")
    workspace.write("in.csv", "id,qty\n1,many\n")
    console.press("Resume")
    expect(console.status).to_have_text("Failed")
    expect(console.rows("Steps", "load")).to_contain_text("many")
    workspace.write("in.csv", "id,qty\n1,5\n")
    console.press("Resume")
    expect(console.status).to_have_text("Succeeded")
    assert workspace.read("out.csv") == "id,qty\n1,5\n"
    console.follow("load", console.rows("Steps"))
    expect(console.section("About this run")).to_contain_text("A sequence")


@pytest.mark.full
def test_history_is_filtered_paged_and_pruned(console, workspace):
    write_copy(workspace)
    check_in(workspace)
    with opened_history(project_of(workspace)) as history:
        for day in range(1, 31):
            status = Status.MISSED if day % 10 == 0 else Status.SUCCEEDED
            noon = datetime(2020, 1, day, 12).astimezone(UTC)
            run = Launch().record(FLOW, None, status=status)
            history.save(replace(run, started=noon, ended=noon))
    console.open("Runs")
    expect(console.rows("Runs")).to_have_count(25)
    console.press("Older")
    expect(console.rows("Runs")).to_have_count(5)
    console.pick("Status", "Missed")
    expect(console.rows("Runs")).to_have_count(3)
    console.page.get_by_label("To", exact=True).fill("2020-01-20")
    expect(console.rows("Runs")).to_contain_text(["Jan 20", "Jan 10"])
    console.page.reload()
    expect(console.rows("Runs")).to_have_count(2)

    console.follow("Jobs", console.menu)
    console.rows("Flows and sequences").get_by_role("link").first.click()
    expect(console.page.get_by_role("figure", name="Duration").get_by_role("link")).to_have_count(
        27
    )

    console.follow("Runs", console.menu)
    console.press("Delete old runs…")
    expect(console.dialog).to_contain_text("This deletes 29 runs")
    console.submit("Delete")
    expect(console.rows("Runs")).to_have_count(1)


@pytest.mark.full
def test_a_bundle_is_reviewed_deployed_and_rolled_back(console, site, workspace, tmp_path):
    def download():
        console.open("Deployments")
        console.press("Make a bundle")
        with console.page.expect_download() as saved:
            console.submit("Download")
        saved.value.save_as(tmp_path / "bundle.zip")

    def choose_bundle():
        with console.page.expect_file_chooser() as chooser:
            console.dialog.get_by_label("Bundle", exact=True).click()
        chooser.value.set_files(tmp_path / "bundle.zip")

    write_copy(workspace)
    check_in(workspace)
    download()
    target = Console(console.page, f"{console.project}-live")
    console.follow("Overview")
    console.press("New project from a bundle")
    console.fill({"Name": target.project})
    choose_bundle()
    console.submit("Create")
    deployed = site.home.projects_folder / target.project / FLOW

    workspace.write(FLOW, workspace.read(FLOW).replace(">=", "<"))
    check_in(workspace)
    download()
    target.open("Deployments")
    target.press("Deploy a bundle")
    choose_bundle()
    expect(target.dialog.get_by_label("Differences")).to_contain_text("+ qty < ${LEAST}")
    assert "qty >=" in deployed.read_text()
    target.submit("Deploy")
    assert "qty <" in deployed.read_text()
    target.press("Roll back…")
    expect(target.dialog.get_by_label("Differences")).to_contain_text("+ qty >= ${LEAST}")
    target.submit("Roll back")
    assert "qty >=" in deployed.read_text()
    expect(target.rows("Deployments").first).to_contain_text("Rolled back")


@pytest.mark.full
def test_a_click_anywhere_on_a_row_opens_it(console, workspace):
    write_copy(workspace)
    console.open()
    console.press("Run…")
    console.submit("Run")
    expect(console.status).to_have_text("Succeeded")
    console.open("Runs")
    console.rows("Runs").get_by_text("Succeeded").click()
    expect(console.section("About this run")).to_be_visible()
