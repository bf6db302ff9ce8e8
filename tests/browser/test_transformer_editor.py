"""The Transformer's editor, on a small stage and on one with 300 columns and three outputs."""

import json

import pytest
from browser.pages import middle
from playwright.sync_api import expect

import headrace

FLOW = "flows/load.yaml"
SMALL = """
    orders: {type: read_file, path: orders.csv, columns: {ID: integer, Region: varchar, Amount: integer}}
    shape:
      type: transform
      from: orders as src
      language: datastage
      columns: {Region: UpCase(src.Region)}
    output: {type: write_file, from: shape, path: out.csv}
"""
LOOKING_UP = """
    orders: {type: read_file, path: orders.csv, columns: {ID: integer, Region: varchar}}
    known: {type: read_file, path: orders.csv, columns: {ID: integer, Region: varchar}}
    shape:
      type: transform
      from: {stream: orders as src, regions: known}
      language: informatica
      lookups: {regions: {parameters: {n: integer}, match: ID = n, returns: Region}}
      columns: {Found: ID}
"""


class Transformer:
    def __init__(self, designer, stage):
        designer.open(FLOW)
        designer.stage(stage).locator(".stage-head").dblclick()
        self.designer, self.page = designer, designer.page
        self.root = self.page.get_by_role("region", name=f"Transformer {stage}")
        self.lines = self.root.get_by_role("region", name="Outputs").locator(".scrolling .line")

    def field(self, label):
        return self.root.get_by_label(label, exact=True)

    def press(self, button):
        self.designer.press(button, self.root)

    def show(self, tab):
        self.root.get_by_role("tab", name=tab).click()

    def write(self, label, text):
        self.field(label).click()
        expect(self.root.get_by_role("textbox", name=label, exact=True)).to_be_focused()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def drag(self, column, target):
        source = self.root.locator(".input-column").filter(has=self.page.get_by_title(f"{column}:"))
        self.designer.drag(source.locator(".name"), middle(target))

    def run(self, workspace):
        self.press("Save")
        self.press("Back to the flow")
        expect(self.designer.unsaved).to_have_count(0)
        headrace.run(workspace.root / FLOW)


def test_a_transform_grows_a_variable_and_a_second_output(designer, workspace):
    workspace.write("orders.csv", "ID,Region,Amount\n1,north,5\n2,south,0\n3,north,20\n")
    workspace.flow(SMALL, name=FLOW)
    editor = Transformer(designer, "shape")
    expect(editor.field("Sample of Region")).to_have_text("NORTH")

    editor.press("Add a variable")
    editor.write("Expression of sv1", "sv1 + Amount")
    editor.field("Type of sv1").fill("integer")
    editor.field("Initial value of sv1").fill("0")
    editor.field("Name of sv1").fill("svTotal")
    designer.page.keyboard.press("Enter")
    expect(editor.field("Expression of svTotal")).to_have_text("svTotal + Amount")

    editor.press("Add an output")
    editor.write("Constraint of output2", "Amont > 0")
    expect(editor.root.get_by_role("alert")).to_contain_text("Did you mean Amount?")
    editor.write("Constraint of output2", "Amount > 0")
    editor.drag("ID", editor.field("Columns of output2"))
    expect(editor.field("Expression of ID")).to_have_text("src.ID")
    editor.press("Add a column")
    editor.write("Expression of Column2", "svTotal / Amount")
    editor.field("Type of Column2").fill("decimal(6,2)")
    expect(editor.field("Sample of Column2")).to_have_text("1.00")
    editor.press("Next row")
    expect(editor.field("Sample of Column2")).to_contain_text("division by zero")
    expect(editor.field("Whether output2 takes the sample")).to_have_text("false")
    editor.press("Next row")
    expect(editor.field("Sample of svTotal")).to_have_text("25")
    expect(editor.field("Sample of Column2")).to_have_text("1.25")

    editor.run(workspace)
    designer.expect_links("orders to shape", "shape.main to output")
    assert workspace.read("out.csv") == "ID,Region,Amount\n1,NORTH,5\n2,SOUTH,0\n3,NORTH,20\n"


def write_wide(workspace):
    names = [f"col_{number:03}" for number in range(300)]
    rows = [names, *([f"{word}{number}" for number in range(300)] for word in ("a", "b"))]
    workspace.write("wide.csv", "".join(",".join(row) + "\n" for row in rows))
    outputs = {
        "trimmed": {"columns": {name: f"Trim(src.{name})" for name in names}},
        "blank": {"columns": {name.upper().replace("_", ""): "" for name in names}},
        "picked": {"where": 'col_000 = "b0"'},
    }
    stages = {
        "wide": {"type": "read_file", "path": "wide.csv"},
        "shape": {"type": "transform", "from": "wide as src", "outputs": outputs},
        **{n: {"type": "write_file", "from": f"shape.{n}", "path": f"{n}.csv"} for n in outputs},
    }
    workspace.write(
        FLOW, json.dumps({"format": 1, "language": "datastage", "stages": stages}, indent=1)
    )


@pytest.mark.full
def test_a_transform_with_300_columns_and_three_outputs(designer, workspace):
    write_wide(workspace)
    editor, keyboard = Transformer(designer, "shape"), designer.page.keyboard
    expect(editor.field("Sample of col_001")).to_have_text("a1")

    editor.field("Find").fill("Trim(")
    editor.field("Replace with").fill("UpCase(")
    editor.press("Replace 300")
    expect(editor.field("Sample of col_001")).to_have_text("A1")
    editor.field("Find").fill("col_299")
    expect(editor.lines).to_have_count(1)
    editor.write("Expression of col_299", "")
    keyboard.press("Backspace")
    keyboard.type("DownC")
    designer.page.get_by_role("option", name="DownCase").click()
    keyboard.type('"END"')
    expect(editor.field("Sample of col_299")).to_have_text("end")
    editor.field("Find").fill("")

    editor.show("blank")
    editor.press("300 problems")
    editor.press("Match by name")
    expect(editor.field("Sample of COL002")).to_have_text("a2")
    editor.drag("col_005", editor.field("Expression of COL002"))
    expect(editor.field("Sample of COL002")).to_have_text("a5")

    editor.field("Tick all that are shown").check()
    editor.drag("col_001", editor.root.get_by_role("tab", name="picked"))
    expect(editor.root.get_by_role("tab", name="picked")).to_have_text("picked 300")
    # Only what is in view is drawn, and only one expression has an editor.
    assert editor.lines.count() < 40
    assert editor.root.locator(".cm-editor").count() <= 1

    editor.run(workspace)
    trimmed, blank, picked = (
        [line.split(",") for line in workspace.read(f"{name}.csv").splitlines()[1:]]
        for name in ("trimmed", "blank", "picked")
    )
    assert trimmed[0] == [*(f"A{number}" for number in range(299)), "end"]
    assert blank[1] == ["b0", "b1", "b5", *(f"b{number}" for number in range(3, 300))]
    assert picked == [[f"b{number}" for number in range(300)]]


@pytest.mark.full
def test_a_lookup_is_completed_by_its_name(designer, workspace):
    workspace.write("orders.csv", "ID,Region\n1,north\n")
    workspace.flow(LOOKING_UP, name=FLOW)
    editor = Transformer(designer, "shape")
    expect(editor.field("Sample of Found")).to_have_text("1")
    editor.write("Expression of Found", "1 + ")
    for typed, option in ((":LKP.re", ":LKP.regions"), ("src.I", "ID")):
        designer.page.keyboard.type(typed)
        designer.page.get_by_role("option", name=option).first.click()
    expect(editor.field("Expression of Found")).to_have_text("1 + :LKP.regions(src.ID)")
