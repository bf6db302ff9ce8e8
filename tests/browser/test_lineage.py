"""Following a column on the canvas, and opening a flow that was built in Python."""

import pytest
from playwright.sync_api import expect

import headrace

LOAD = """
    orders: {type: read_file, path: orders.csv}
    rates: {type: read_file, path: rates.csv, columns: {Shop: varchar, Rate: integer}}
    sold: {type: filter, from: orders, where: "Kind = 'sale'"}
    rated: {type: lookup, from: {stream: sold, reference: rates}, keys: [Shop]}
    taxed: {type: transform, from: rated, columns: {Gross: 'Net::integer * 2'}}
    load: {type: write_table, from: taxed, connection: warehouse, table: sales, action: replace}
    spare: {type: peek, from: rates}
"""
REPORT = """
    sales: {type: read_table, connection: warehouse, table: SALES}
    sums: {type: aggregate, from: sales, group_by: [Shop], columns: {Total: sum(Gross)}}
    out: {type: write_file, from: sums, path: sums.csv}
"""


def expect_lit(designer, color, *names):
    lit = designer.canvas.locator(f".stage[data-shaded={color}] .stage-name")
    expect(lit).to_have_text(list(names))


def test_a_picked_column_lights_its_path_and_leads_to_other_flows(designer, workspace):
    workspace.write("orders.csv", "Shop,Kind,Net\na,sale,1\n")
    workspace.write("rates.csv", "Shop,Rate\na,2\n")
    workspace.flow(LOAD, name="flows/load.yaml")
    workspace.flow(REPORT, name="flows/report.yaml")
    workspace.flow("a: {type: reed_file}", name="flows/broken.yaml")
    designer.open("flows/load.yaml")
    designer.select("taxed")
    designer.show("Lineage")
    designer.press("Gross", designer.results)
    expect_lit(designer, "blue", "orders", "sold", "rated", "taxed", "load")
    expect_lit(designer, "orange", "rates")
    expect(designer.canvas.locator(".stage[data-faded] .stage-name")).to_have_text(["spare"])
    expect(designer.results.get_by_role("group", name="How its value is made")).to_contain_text(
        "Net::integer * 2"
    )
    expect(designer.results.get_by_role("group", name="What decides its rows")).to_contain_text(
        "Kind = 'sale'"
    )
    expect(designer.results).to_contain_text("flows/broken.yaml It does not compile")

    designer.results.get_by_text("Goes to").click()
    expect(designer.results).to_contain_text("sum(Gross)")
    designer.press("report", designer.results.get_by_role("group", name="Flows downstream"))
    expect_lit(designer, "blue", "sales", "sums", "out")
    expect(designer.results.get_by_role("group", name="Flows upstream")).to_contain_text("load")
    designer.press("Stop following this column")
    expect(designer.canvas.locator(".stage[data-shaded]")).to_have_count(0)


@pytest.mark.full
def test_a_flow_that_was_built_in_python_opens_on_the_canvas(designer, workspace):
    builder = headrace.build("built", workspace.root)
    rows = builder.add("rows", "read_frame", columns={"Net": "integer"})
    large = builder.add("large", "filter", rows, where="Net > 100")
    builder.add("out", "write_file", large, path="large.csv")
    designer.open(builder.save().name)
    designer.expect_links("rows to large", "large to out")
    expect(designer.stage("large")).to_contain_text("Net > 100")
    designer.show("Problems")
    expect(designer.results).to_contain_text("that Python gives it a frame")
