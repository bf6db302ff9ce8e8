"""Drawing a flow with the mouse and the keyboard."""

import pytest
from browser.pages import middle
from playwright.sync_api import expect

PEOPLE = "id,city\n1,Oslo\n2,Lyon\n3,Oslo\n"
COPYING = """
    # Kept by every save.
    people: {type: read_file, path: people.csv}
    output: {type: write_file, from: people, path: out.csv}
"""
FLOW = "flows/load.yaml"


def opened(designer, workspace, stages=COPYING):
    workspace.write("people.csv", PEOPLE)
    workspace.flow(stages, name=FLOW)
    designer.open(FLOW)
    designer.stages.first.wait_for()
    # It shows once the user's role and the stage types have arrived, which is late on a new server.
    designer.palette.get_by_role("button", name="Filter", exact=True).first.wait_for()


@pytest.mark.full
def test_dropped_stages_follow_the_selected_one_and_links_are_drawn_by_hand(designer):
    designer.visit()
    designer.create("flow", "sales/daily")
    expect(designer.page.get_by_text("This flow is empty")).to_be_visible()
    designer.drop("Read File", designer.at(110, 60))
    designer.drop("Lookup", designer.at(350, 70))
    designer.drop("Read Table", designer.at(110, 230))
    designer.expect_links("read_file to lookup")

    designer.drag(designer.port("read_table"), middle(designer.stage("lookup")))
    expect(designer.link("read_table", "lookup").locator("[data-kind=reference]")).to_be_attached()
    designer.drag(designer.port("lookup", "rejects"), designer.at(580, 230))
    designer.answer("peek")
    expect(designer.link("lookup.rejects", "peek").locator("[data-kind=reject]")).to_be_attached()

    designer.select("lookup")
    designer.press("Swap inputs")
    expect(designer.link("read_file", "lookup").locator("[data-kind=reference]")).to_be_attached()
    designer.drag(designer.port("peek"), middle(designer.port("lookup", "stream", "target")))
    expect(designer.page.get_by_text("would form a cycle")).to_be_visible()
    designer.expect_links("read_file to lookup", "read_table to lookup", "lookup.rejects to peek")


@pytest.mark.full
def test_a_drop_on_a_link_splices_and_makes_room(designer, workspace):
    opened(designer, workspace)
    designer.drop("Peek", designer.on_link("people", "output"))
    designer.expect_links("people to peek", "peek to output")
    boxes = [designer.stage(name).bounding_box() for name in ("people", "peek", "output")]
    assert boxes[0]["x"] + boxes[0]["width"] < boxes[1]["x"] < boxes[2]["x"] - boxes[1]["width"]

    designer.deselect()
    designer.drop("Filter", designer.at(200, 330))
    designer.drag(
        designer.stage("filter").locator(".stage-head"), designer.on_link("peek", "output")
    )
    designer.expect_links("people to peek", "peek to filter", "filter to output")

    designer.page.keyboard.press("Delete")
    designer.expect_links("people to peek", "peek to output")
    designer.rename("peek", "look")
    designer.page.mouse.dblclick(*designer.on_link("look", "output"))
    designer.answer("seen")
    designer.run()
    assert workspace.read("out.csv") == PEOPLE
    assert "# Kept by every save." in workspace.read(FLOW)
    assert "look as seen" in workspace.read(FLOW)


@pytest.mark.full
def test_copy_paste_undo_and_redo(designer, workspace):
    opened(designer, workspace)
    keys = designer.page.keyboard
    designer.select("people")
    designer.select("output", modifiers=["Shift"])
    expect(designer.page.get_by_text("2 stages selected")).to_be_visible()
    keys.press("Control+c")
    keys.press("Control+v")
    designer.expect_links("people to output", "people_2 to output_2")
    first, second = (designer.stage(name).bounding_box() for name in ("people", "people_2"))
    assert second["y"] > first["y"] + first["height"]

    keys.press("Control+z")
    designer.expect_links("people to output")
    expect(designer.unsaved).to_have_count(0)
    keys.press("Control+Shift+z")
    designer.expect_links("people to output", "people_2 to output_2")

    designer.select_link("people", "output")
    keys.press("Delete")
    designer.expect_links("people_2 to output_2")
    designer.create("flow", "other")
    expect(designer.stages).to_have_count(0)
    designer.page.mouse.click(*designer.at(60, 60), button="right")
    designer.choose("Paste")
    designer.expect_links("people to output")


def test_a_flow_is_built_without_the_mouse(designer, workspace):
    opened(designer, workspace)
    keys = designer.page.keyboard
    designer.stage("people").focus()
    keys.press("Enter")
    keys.press("a")
    designer.answer("funnel")
    designer.expect_links("people to output", "people to union")
    designer.settings.get_by_role("combobox", name="Input +").focus()
    keys.type("people.rej")
    keys.press("ArrowDown")
    keys.press("Enter")
    designer.expect_links("people to output", "people to union", "people.rejects to union")

    designer.stage("union").focus()
    before = designer.stage("union").bounding_box()["y"]
    keys.press("Shift+ArrowDown")
    keys.press("Control+s")
    expect(designer.unsaved).to_have_count(0)
    assert designer.stage("union").bounding_box()["y"] > before
    assert "people.rejects" in workspace.read(FLOW)


@pytest.mark.full
def test_notes_layout_and_what_is_shown(designer, workspace):
    opened(designer, workspace, COPYING.replace("from: people", "from: people as everyone"))
    page = designer.page
    designer.press("Add a note")
    page.get_by_role("textbox", name="Note").press_sequentially("<b>Ask Ann</b>")
    designer.drag(designer.stage("output").locator(".stage-head"), designer.at(90, 330))
    designer.press("Lay out left to right")
    page.wait_for_function(
        """() => {
            const [from, to] = [...document.querySelectorAll(".stage")].map((each) => each.getBoundingClientRect());
            return from.right < to.left && from.top === to.top;
        }"""
    )
    designer.save()
    assert "<b>Ask Ann</b>" in workspace.read(FLOW)

    shown = {
        "Notes": designer.canvas.get_by_text("<b>Ask Ann</b>"),
        "Arrows": designer.canvas.locator(".link-arrow"),
        "Link names": designer.canvas.locator(".link-name"),
        "Stage types": designer.canvas.get_by_text("Read File"),
        "Minimap": designer.canvas.get_by_role("img", name="Minimap"),
        "Palette": designer.palette,
    }
    designer.press("View")
    for option, part in shown.items():
        expect(part).to_be_visible()
        designer.choose(option)
        expect(part).to_be_hidden()


@pytest.mark.full
def test_the_palette_finds_vendors_names_and_orders_by_use(designer, workspace):
    opened(designer, workspace, COPYING + "    also: {type: write_file, from: people, path: b.csv}")
    found = designer.palette.get_by_role("group").get_by_role("button")
    designer.palette.get_by_role("textbox").fill("Sequential File")
    expect(found).to_have_text(["Read FileSequential File", "Write FileSequential File"])
    designer.press("Clear", designer.palette)
    designer.press("Order the palette")
    designer.choose("By use")
    most_used = designer.palette.get_by_role("group", name="Most used").locator(".row")
    expect(most_used.first).to_have_text("Write File")

    designer.select("people")
    suggested = designer.palette.get_by_role("group", name="Suggested next").locator(".row")
    expect(suggested.first).not_to_contain_text("Read")
    suggested.first.click()
    expect(designer.canvas.locator(".link")).to_have_count(3)


def test_odd_names_stay_text(designer, workspace):
    opened(designer, workspace)
    for old, new in (("people", '<img src=x onerror="alert(1)"> 100%'), ("output", "constructor")):
        designer.rename(old, new)
    designer.save()
    designer.page.reload()
    expect(designer.stages).to_have_text(['<img src=x onerror="alert(1)"> 100%', "constructor"])
    expect(designer.canvas.locator(".link")).to_have_count(1)
    expect(designer.canvas.locator("img")).to_have_count(0)


@pytest.mark.full
def test_a_family_of_the_palette_folds_and_stays_so(designer, workspace):
    opened(designer, workspace)
    targets = designer.palette.get_by_role("group", name="Targets")
    designer.press("Targets stages")
    designer.page.reload()
    expect(targets.get_by_role("button", expanded=False)).to_be_visible()
    expect(targets.get_by_role("button", name="Write File")).to_have_count(0)
    designer.palette.get_by_role("textbox").fill("write file")
    expect(designer.palette.get_by_role("button", name="Write File")).to_be_visible()


@pytest.mark.full
def test_a_stage_is_found_by_its_summary(designer, workspace):
    opened(designer, workspace)
    designer.page.keyboard.press("Control+f")
    designer.dialog.get_by_role("combobox").press_sequentially("out.csv")
    expect(designer.page.get_by_role("option")).to_have_count(1)
    designer.page.keyboard.press("Enter")
    expect(designer.settings.get_by_label("Stage name")).to_have_value("output")


@pytest.mark.full
def test_a_double_click_opens_a_subflow(designer, workspace):
    inner = "rows: {type: subflow_input}\nresult: {type: subflow_output, from: rows}"
    workspace.flow(inner, name="flows/inner.yaml")
    opened(
        designer,
        workspace,
        COPYING + "    shared: {type: subflow, from: people, flow: flows/inner.yaml}",
    )
    designer.stage("shared").locator(".stage-head").dblclick()
    expect(designer.stages).to_have_text(["rows", "result"])
