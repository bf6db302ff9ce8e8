"""Compiling and running from the designer."""

import pytest
from playwright.sync_api import expect

ORDERS = "id,amount\n1,5\n2,many\n3,70\n4,90\n"
LARGE = """
    orders: {type: read_file, path: orders.csv, columns: {id: integer, amount: integer}}
    large: {type: filter, from: orders, where: "amount > ${LEAST}"}
    output: {type: write_file, from: large, path: out.csv}
"""
KEEPING_REJECTS = LARGE + "    bad: {type: write_file, from: orders.rejects, path: bad.csv}"
LEAST = "parameters: {LEAST: {type: integer}}"
FLOW = "flows/large.yaml"
HELD = """
    orders: {type: read_file, path: orders.csv, columns: {id: integer}}
    hold: {type: python, from: orders, file: hold.py, columns: {copy: integer}}
    output: {type: write_file, from: hold, path: out.csv}
"""
HOLD = """
import os, time

def main(batch):
    while not os.path.exists({gate!r}):
        time.sleep(0.05)
    return dict(copy=batch["id"])
"""


def opened(designer, workspace, stages):
    workspace.write("orders.csv", ORDERS)
    workspace.flow(stages, LEAST, FLOW)
    designer.open(FLOW)


@pytest.mark.full
def test_a_problem_is_marked_explained_and_gone_once_mended(designer, workspace):
    opened(designer, workspace, LARGE.replace("amount >", "amuont >"))
    expect(designer.stage("large").get_by_label("1 problem")).to_be_visible()
    designer.stage("large").hover()
    expect(designer.page.get_by_role("tooltip")).to_contain_text("amuont")
    designer.press("Compile")
    designer.results.get_by_role("button", name="amuont").click()
    expect(designer.settings.get_by_label("Stage name")).to_have_value("large")
    for scheme in ("light", "dark"):
        designer.page.emulate_media(color_scheme=scheme)
        designer.page.locator(f"html[data-mantine-color-scheme={scheme}]").wait_for()
        expect(designer.settings.locator(".cm-lintRange-error")).to_have_text("amuont")

    workspace.flow(LARGE, LEAST, FLOW)
    expect(designer.results).to_contain_text("No problems")
    designer.press("Compile")
    expect(designer.canvas.get_by_label("Compiled")).to_have_count(3)
    designer.show("SQL")
    designer.press("Give values")
    designer.answer("10")
    expect(designer.results).to_contain_text("SELECT")
    expect(designer.canvas.locator(".stage[data-shaded]")).to_have_count(3)


def test_a_run_asks_for_parameters_counts_links_and_keeps_rejects(designer, workspace):
    opened(designer, workspace, KEEPING_REJECTS)
    designer.press("Run")
    designer.dialog.get_by_role("textbox", name="LEAST").fill("ten")
    designer.press("Run", designer.dialog)
    expect(designer.page.get_by_text("'ten'").first).to_be_visible()
    designer.page.keyboard.press("Escape")

    designer.run("Succeeded with 1 warning", LEAST="10")
    assert workspace.read("out.csv") == "id,amount\n3,70\n4,90\n"
    expect(designer.link("orders", "large")).to_have_text("3")
    expect(designer.link("large", "output")).to_have_text("2")
    expect(designer.link("orders.rejects", "bad")).to_have_text("1")
    designer.select_link("orders.rejects", "bad")
    expect(designer.results).to_contain_text("orders rejected 1 row in the last run")
    expect(designer.results).to_contain_text("2,many")


@pytest.mark.full
def test_counts_appear_on_the_links_while_it_runs(designer, site, workspace, tmp_path):
    gate = tmp_path / "gate"
    workspace.write("orders.csv", "id\n1\n2\n3\n")
    workspace.write("hold.py", HOLD.format(gate=str(gate)))
    workspace.flow(HELD, name=FLOW)
    designer.open(FLOW)
    designer.run("Failed")
    consents = f"/api/projects/{designer.project}/consents"
    (asked,) = site.admin.get(consents).json()
    site.admin.put(f"{consents}/{asked['digest']}").raise_for_status()

    designer.run("Running")
    expect(designer.link("orders", "hold")).to_have_text("3")
    expect(designer.link("hold", "output")).to_have_text("")
    expect(designer.canvas.locator(".link[data-moving]")).to_have_count(2)
    gate.touch()
    expect(designer.link("hold", "output")).to_have_text("3")
    expect(designer.canvas.locator(".link[data-moving]")).to_have_count(0)


@pytest.mark.full
def test_a_failed_run_marks_its_stage_and_shows_its_bad_rows(designer, workspace):
    opened(designer, workspace, LARGE)
    designer.run("Failed", LEAST="10")
    expect(designer.stage("orders")).to_contain_text("Failed")
    expect(designer.results.get_by_role("log")).to_contain_text("line 3")
    expect(designer.results.get_by_role("log")).not_to_contain_text("headrace rejects")
    designer.press("Show the bad rows")
    expect(designer.results).to_contain_text("2,many")


@pytest.mark.full
def test_a_sequence_is_drawn_and_run_on_the_same_canvas(designer, workspace):
    workspace.write("orders.csv", ORDERS)
    workspace.flow(LARGE, "parameters: {LEAST: {type: integer, default: 1}}", FLOW)
    designer.visit()
    designer.create("sequence", "night")
    designer.drop("Run Flow", designer.at(120, 80))
    designer.pick("Flow", FLOW)
    designer.stage("run_flow").hover()
    designer.drag(designer.port("run_flow", "failure"), designer.at(420, 200))
    designer.answer("Stop")
    expect(designer.link("run_flow.failure", "stop")).to_contain_text("failure")
    designer.run("Failed")
    expect(designer.stage("run_flow")).to_contain_text("Failed")

    designer.stage("run_flow").locator(".stage-head").dblclick()
    expect(designer.stages).to_have_text(["orders", "large", "output"])
