"""Stages whose settings decide their inputs, and subflows on the canvas."""

import pytest
from browser.forms import expect_rows
from playwright.sync_api import expect

SUBFLOW = """
    orders: {type: subflow_input, columns: {Amount: integer}}
    sized: {type: filter, from: orders, where: "Amount >= ${least}"}
    large: {type: subflow_output, from: sized}
    small: {type: subflow_output, from: sized.otherwise}"""
FLOW = """
    rows: {type: read_file, path: rows.csv, columns: {ID: integer, Amount: integer}}
    split:
      type: subflow
      from: rows
      flow: flows/sizes.yaml
      parameters: {least: 5}
      outputs: [large, small]
    found:
      type: lookup
      from: {stream: split.large, reference: rows, below: split.small}
      keys: [ID]
      columns: []
      more:
        below: {condition: below.Amount < stream.Amount, prefix: Less_}
    out: {type: write_file, from: found, path: out.csv}"""


@pytest.mark.full
def test_a_subflow_feeds_a_further_reference_runs_and_opens(designer, workspace):
    workspace.write("rows.csv", "ID,Amount\n1,3\n2,8\n")
    workspace.flow(SUBFLOW, "parameters: {least: {type: integer}}", "flows/sizes.yaml")
    workspace.flow(FLOW, name="flows/main.yaml")
    designer.open("flows/main.yaml")
    expect(designer.stage("found")).to_contain_text("below")
    designer.run()
    assert workspace.read("out.csv") == "ID,Amount,Less_ID,Less_Amount\n2,8,1,3\n"
    designer.stage("split").dblclick()
    designer.select("sized")
    designer.show("Data")
    expect_rows(designer.results, "Rows out", ["2|8"])
