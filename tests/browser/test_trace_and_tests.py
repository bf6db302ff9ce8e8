"""Tracing a row and testing a flow, in the designer."""

import pytest
from playwright.sync_api import expect

STAGES = """
orders: {type: read_file, path: orders.csv, columns: {ID: integer, Shop: varchar, Amount: 'decimal(8,2)'}}
big: {type: filter, from: orders, where: Amount > 100}
one: {type: remove_duplicates, from: big, keys: Shop}
out: {type: write_file, from: one, path: out.csv}
"""


@pytest.fixture
def opened(designer, workspace):
    rows = "1,north,150\n2,north,200\n3,<b>south</b>,50\n4,,120\n"
    workspace.write("orders.csv", f"ID,Shop,Amount\n{rows}")
    workspace.flow(STAGES, name="flows/load.yaml")
    designer.open("flows/load.yaml")
    return designer


def trace(designer, value):
    designer.results.get_by_role("textbox", name="Value").last.fill(value)
    designer.press("Trace", designer.results)


def test_a_missing_row_is_traced_to_its_stage(opened, workspace):
    results = opened.results
    opened.show("Trace")
    trace(opened, "3")
    expect(results.get_by_role("region", name="At big")).to_contain_text(
        "It does not meet Amount > 100. It has Amount = 50.00."
    )
    expect(results.get_by_role("cell", name="<b>south</b>")).to_be_visible()
    expect(opened.stage("big")).to_contain_text("Dropped")
    expect(opened.link("orders", "big").locator("[data-lit]")).to_have_text("1")
    expect(opened.link("big", "one").locator("[data-faded]")).to_be_attached()

    trace(opened, "2")
    expect(results.get_by_role("table", name="Kept instead")).to_contain_text("150.00")
    opened.select("orders")
    expect(results.get_by_role("region", name="At orders")).to_contain_text("orders.csv, line 3")

    trace(opened, "4")
    expect(opened.stage("out")).to_contain_text("Reached")
    opened.press("Add a column to the key")
    trace(opened, "north")
    expect(results).to_contain_text("orders has no row with ID = 4, Shop = north.")
    assert not (workspace.root / "out.csv").exists()


@pytest.mark.full
def test_a_preview_becomes_a_test_that_guards_the_draft(opened, workspace):
    results = opened.results
    opened.select("one")
    results.get_by_role("table", name="Rows out").wait_for()
    opened.press("Save as test")
    opened.press("Save", opened.dialog)
    expect(results.get_by_role("status")).to_have_text("1 of 1 test passed")
    text = workspace.read("tests/load_one.yaml")
    assert text.endswith("- [1, north, 150.00]\n      - [4, null, 120.00]\n")

    opened.rename("orders", "sales")
    opened.select("one")
    opened.pick("Keep", "last", opened.settings)
    expect(results.get_by_role("status")).to_have_text("0 of 1 test passed")
    expect(results.locator("[data-kind=actual] [data-marked]")).to_have_text(["2", "200.00"])
    expect(opened.stage("one")).to_contain_text("Test fails")

    opened.press("Edit this test")
    opened.dialog.get_by_role("textbox").fill(text.replace("  one:", "  won:"))
    opened.press("Save", opened.dialog)
    expect(results).to_contain_text("Unknown stage won.")
    opened.press("Delete this test")
    opened.press("Delete", opened.dialog)
    expect(results).to_contain_text("This flow has no tests")
