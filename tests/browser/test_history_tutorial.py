"""Tutorial 4, from an empty project. Snowflake is the real connector, talking to fakesnow."""

import json

import pytest
from browser.console_pages import Console
from browser.forms import drop_source, expect_rows, fill_connection, tick_column, write
from browser.pages import middle
from playwright.sync_api import expect
from workspace import Workspace

TABLES = """
    create schema hcm;
    create table hcm.employees (id integer, title varchar(30), active boolean, version integer,
        starts timestamp, ends timestamp);
    create table hcm.feed (id integer, title varchar(30), desk varchar(9));
    insert into hcm.employees values
        (1, 'CLERK', true, 1, '2025-01-01', null), (2, 'COOK', true, 1, '2025-01-01', null);
    insert into hcm.feed values (1, 'buyer', 'a'), (2, 'cook', 'b'), (3, 'guard', null)
"""
HISTORY = "select id, title, active, version, ends is null from hcm.employees"
TRACKING = {
    "Version column": "VERSION",
    "Active flag column": "ACTIVE",
    "Start column": "STARTS",
    "End column": "ENDS",
}


def draw_flow(designer):
    form = designer.settings
    drop_source(designer, ["snow", "HCM", "FEED"], designer.at(90, 220))
    designer.deselect()
    drop_source(designer, ["snow", "HCM", "EMPLOYEES"], designer.at(90, 50))
    designer.drop("Slowly Changing Dimension", designer.at(350, 120))
    designer.rename("scd", "history")
    designer.drag(designer.port("FEED"), middle(designer.stage("history")))
    dimension = form.get_by_role("combobox", name="Input 1 dimension")
    expect(dimension).to_have_value("FEED")
    designer.press("Swap inputs")
    expect(dimension).to_have_value("EMPLOYEES")
    tick_column(designer, "keys", "ID")
    for label, column in TRACKING.items():
        designer.pick(label, column, form)

    designer.drop("Write Table", designer.at(580, 120))
    designer.pick("Connection", "snow", form)
    form.get_by_role("combobox", name="Table", exact=True).fill("HCM.EMPLOYEES")
    designer.pick("Mode", "upsert", form)
    for key in ("ID", "VERSION"):
        tick_column(designer, "keys", key)

    designer.drop("Apply Functions", designer.on_link("FEED", "history"))
    form.get_by_role("combobox", name="Pattern").fill(".*")
    write(form.get_by_role("textbox", name="Expression"), "UPPER(value)")


@pytest.fixture
def account(server):
    with server("snowflake").new_database() as settings:
        yield settings


@pytest.mark.full
def test_history_is_kept_inside_snowflake_by_a_job(designer, site, server, account, tmp_path):
    page, outside = designer.page, Workspace(tmp_path)
    console = Console(page, designer.project)
    outside.write("headrace.yaml", json.dumps({"format": 1, "connections": {"warehouse": account}}))
    outside.sql(TABLES)
    before = outside.sql(HISTORY)
    colleague = site.user("colleague", "developer", shared=False)

    common = {name: value for name, value in account.items() if name != "password"}
    fill_connection(designer, "snow", common)
    designer.press("Save")
    page.get_by_role("button", name="Delete the connection").wait_for()
    own = {"User": account["user"], "Password": account["password"], "Warehouse": "LOADING"}
    console.store_credentials("snow", own)
    console.follow("Designer")
    designer.create("flow", "history")
    expect(designer.settings.get_by_role("textbox").first).to_have_value("SNOW_WAREHOUSE")
    designer.more("Share…")
    designer.pick("User or group", "colleague")
    designer.press("Share", designer.dialog)
    designer.dialog.get_by_role("button", name="Stop sharing with colleague").wait_for()
    designer.press("Close", designer.dialog)
    shared = colleague.get(f"/api/projects/{designer.project}/files").json()
    assert [file["path"] for file in shared] == ["flows/history.yaml"]

    draw_flow(designer)
    designer.results.get_by_label("Most rows").select_option("10")
    expect_rows(designer.results, "Rows in", ["1|buyer|a", "2|cook|b", "3|guard|null"])
    expect_rows(designer.results, "Rows out", ["1|BUYER|A", "2|COOK|B", "3|GUARD|null"])
    designer.select("history")
    expect(designer.results.get_by_role("table", name="Rows out")).to_contain_text("CLERK")
    designer.show("SQL")
    expect(designer.canvas.locator(".stage-label")).to_contain_text(["snow"] * 5)
    assert outside.sql(HISTORY) == before

    designer.more("Check in…")
    designer.answer("Keep history")
    designer.more("Make a job…")
    designer.answer("nightly")
    console.start(values={})
    sent = [sql.split()[0] for sql in server("snowflake").statements(account)]
    assert (sent.count("MERGE"), sent.count("PUT")) == (1, 0)
    assert outside.sql(HISTORY) == [
        "1|BUYER|true|2|true",
        "1|CLERK|false|1|false",
        "2|COOK|true|1|true",
        "3|GUARD|true|1|true",
    ]
    console.open_job("nightly")
    expect(console.section("Settings")).to_contain_text("Keep history")
    expect(console.rows("Runs")).to_contain_text(["Succeeded"])
