"""Problems, renames, completion, previews, uploads, connections and definitions."""

import pytest
from browser.forms import browse, enter, expect_rows, fill_connection, setting, write
from playwright.sync_api import expect

FLOW = "flows/orders.yaml"
ORDERS = 'id,city,amount\n1,oslo,5\n2,,70\n3,"",120\n4,<b>BERN</b>,90\n'
COLUMNS = "{id: integer, city: varchar, amount: integer}"
READ = f"orders: {{type: read_file, path: orders.csv, columns: {COLUMNS}}}\n"
LARGE = READ + "large: {type: filter, from: orders, where: amount > 80}\n"


@pytest.fixture
def opened(designer, workspace):
    def open_stage(stages, name, top=""):
        workspace.write("orders.csv", ORDERS)
        workspace.flow(stages, top, FLOW)
        designer.open(FLOW)
        designer.select(name)
        return designer.settings

    return open_stage


@pytest.mark.full
def test_a_problem_shows_on_its_field_while_it_is_typed(opened):
    where = setting(opened(LARGE, "large"), "where")
    write(where.get_by_role("textbox"), "amuont > 1")
    expect(where.get_by_role("alert")).to_contain_text("Did you mean amount?")
    write(where.get_by_role("textbox"), "amount > 1")
    expect(where.get_by_role("alert")).to_have_count(0)


@pytest.mark.full
def test_refresh_brings_a_tables_new_column(designer, workspace, opened):
    workspace.sql("create table people (id integer)")
    form = opened("people: {type: read_table, connection: warehouse, table: people}", "people")
    expect(form.get_by_role("checkbox", name="id", exact=True)).to_be_checked()
    expect(designer.results).to_contain_text("No rows")
    workspace.sql("alter table people add column email varchar")
    designer.press("Refresh the sources' columns")
    expect(form.get_by_role("checkbox", name="email")).to_be_checked()


def test_a_renamed_column_is_followed_downstream(designer, workspace, opened):
    stages = """
doubled: {type: transform, from: orders, columns: {twice: amount * 2}}
large: {type: filter, from: doubled, where: twice > 150 and city <> 'twice'}
ordered: {type: sort, from: large, by: [twice]}
output: {type: write_file, from: ordered, path: out.csv}"""
    enter(opened(READ + stages, "doubled").get_by_label("Name of column 1"), "Both Ways")
    expect(designer.stage("ordered")).to_contain_text("Both Ways")
    designer.run()
    assert (
        workspace.read("out.csv")
        == 'id,city,amount,Both Ways\n4,<b>BERN</b>,90,180\n3,"",120,240\n'
    )


@pytest.mark.full
def test_a_shorthand_survives_an_edit_beside_it(designer, workspace, opened):
    form = opened("made: {type: generate_rows, rows: 2, columns: {day: date}}", "made")
    expect(form.get_by_role("combobox", name="Type")).to_have_value("date")
    form.get_by_role("combobox", name="Start").fill("2024-02-28")
    expect_rows(designer.results, "Rows out", ["2024-02-28", "2024-02-29"])


@pytest.mark.parametrize(
    ("language", "start", "function"),
    [("snowflake", "uppe", "upper"), ("datastage", "UpCa", "UpCase")],
)
def test_expressions_complete_in_the_stages_language(designer, opened, language, start, function):
    top = f"language: {language}\nparameters: {{WANTED: {{default: OSLO}}}}"
    editor = opened(LARGE, "large", top).get_by_role("textbox", name="Where")
    page = designer.page

    def complete(text, option):
        editor.press_sequentially(text)
        page.get_by_role("option", name=option).first.click()

    write(editor, " ")
    complete(start, function)
    expect(designer.settings.locator(".usage")).to_contain_text(function, ignore_case=True)
    complete("cit", "city")
    editor.press("End")
    complete(" = $", "${WANTED}")
    expect_rows(designer.results, "Rows out", ["1|oslo|5"])

    designer.press("Open the large editor")
    designer.dialog.get_by_label("Find a column or a function").fill(function)
    designer.dialog.get_by_role("button", name=function).first.hover()
    expect(designer.dialog.locator(".function-help")).to_contain_text("→")


def test_a_preview_marks_changes_and_tells_null_from_empty(designer, opened):
    opened(READ + "loud: {type: apply, from: orders, pattern: city, expr: upper(value)}", "loud")
    results = designer.results
    expect_rows(results, "Rows in", ["1|oslo|5", "2|null|70", "3|empty|120", "4|<b>BERN</b>|90"])
    expect(results.locator("[data-changed]")).to_have_text(["OSLO", "<B>BERN</B>"])
    expect(results.get_by_role("cell", name="OSLO", exact=True)).to_have_attribute(
        "title", "Was oslo"
    )
    expect(results.get_by_role("columnheader", name="amount").first).to_contain_text("integer")
    results.get_by_text("Profile", exact=True).click()
    city = results.get_by_role("table", name="Rows out").get_by_role("row", name="city")
    expect(city.get_by_role("cell").nth(1)).to_have_text("1")
    expect(city.get_by_role("cell").nth(2)).to_have_text("3")
    expect(city.get_by_role("img", name="OSLO: 1")).to_be_visible()


@pytest.mark.full
def test_a_previewed_join_finds_matches_far_into_its_inputs(designer, opened):
    stages = """
low: {type: generate_rows, rows: 50000, columns: {id: {start: 1}}}
high: {type: generate_rows, rows: 50000, columns: {id: {start: 50000}}}
both: {type: join, from: {left: low, right: high}, keys: [id]}"""
    opened(stages, "both")
    expect_rows(designer.results, "Rows out", ["50000"])


def test_an_uploaded_file_becomes_a_stage_with_its_columns(designer):
    designer.visit()
    designer.create("flow", "upload")
    designer.show("Sources")
    content = "Zip;Since\n01234;2024-02-29\n".encode("utf-8-sig")
    file = {"name": "my zips.csv", "mimeType": "text/csv", "buffer": content}
    with designer.page.expect_file_chooser() as choosing:
        designer.press("Upload a file")
    choosing.value.set_files(file)
    expect(designer.settings.get_by_label("Type of Since")).to_have_value("date")
    expect_rows(designer.results, "Rows out", ["01234|2024-02-29"])


def test_a_connection_explains_a_refusal_and_keeps_its_password(designer, workspace, server):
    page = designer.page
    with server("postgres").new_database() as settings:
        fill_connection(designer, "bank", settings | {"password": "not-the-one", "port": "many"})
        designer.press("Test")
        expect(setting(page, "port").get_by_role("alert")).to_be_visible()
        setting(page, "port").locator("input").fill(str(settings["port"]))
        designer.press("Test")
        expect(page.get_by_role("alert")).to_contain_text("password")
        password = setting(page, "password").locator("input")
        password.fill(settings["password"])
        designer.press("Save")
        page.get_by_role("button", name="Delete the connection").wait_for()
        page.reload()
        expect(password).to_have_attribute("placeholder", "Stored. Type to replace it.")
        expect(password).to_have_value("")
        designer.press("Test")
        expect(page.get_by_label("Result of the test")).to_contain_text("PostgreSQL")
    assert settings["password"] not in workspace.read("headrace.yaml")


@pytest.mark.full
def test_an_unsaved_definition_survives_a_reload(designer, workspace):
    page = designer.page
    designer.visit()
    designer.create("table definition", "zips")
    designer.press("Add column")
    enter(page.get_by_label("Name of column 1"), "Zip")
    page.get_by_label("Length of Zip").fill("5")
    page.get_by_label("Zip is a key").check()
    page.reload()
    page.get_by_label("Zip is nullable").uncheck()
    designer.save()
    workspace.write("zips.csv", "Zip\n123456\n")
    failure = workspace.failure("""
        zips: {type: read_file, path: zips.csv, definition: zips}
        output: {type: write_file, from: zips, path: out.csv}
    """)
    assert "varchar(5)" in failure


@pytest.mark.full
def test_the_viewer_filters_and_sorts_any_table(designer, workspace):
    page = designer.page
    workspace.sql("create table t as select * from range(2000) r(n)")
    designer.visit("/data")
    browse(page, "warehouse", "main", "t").click()
    designer.press("Count all rows")
    expect(page.get_by_text("2,000 rows in all")).to_be_visible()
    write(page.get_by_role("textbox", name="Condition"), "n > 1997")
    page.keyboard.press("Enter")
    expect_rows(page, "Rows", ["1998", "1999"])
    for _ in range(2):
        page.get_by_role("columnheader").get_by_role("button").click()
    expect_rows(page, "Rows", ["1999", "1998"])


@pytest.mark.full
def test_a_step_offers_the_parameters_of_its_flow(designer, workspace):
    workspace.write("orders.csv", ORDERS)
    stages = LARGE.replace("amount > 80", '"amount > ${LEAST}"')
    stages += "output: {type: write_file, from: large, path: out.csv}"
    workspace.flow(stages, "parameters: {LEAST: {type: integer}}", FLOW)
    workspace.write(
        "sequences/s.yaml", f"format: 1\nsteps: {{go: {{type: run_flow, flow: {FLOW}}}}}"
    )
    designer.open("sequences/s.yaml")
    designer.select("go")
    designer.press("Set LEAST")
    write(designer.settings.get_by_role("textbox", name="Expression for LEAST"), "50 * 2")
    designer.run()
    assert workspace.read("out.csv") == 'id,city,amount\n3,"",120\n'


@pytest.mark.full
def test_enter_picks_the_column_that_was_typed(designer, workspace, opened):
    stages = """
    src: {type: read_file, path: orders.csv, columns: {order_id: integer, id: varchar, n: integer}}
    one: {type: remove_duplicates, from: src}
    """
    keys = setting(opened(stages, "one"), "keys").get_by_role("combobox")
    keys.click()
    keys.press_sequentially("ID")
    offered = designer.page.get_by_role("listbox").get_by_role("option")
    expect(offered).to_have_text(["idvarchar", "order_idinteger"])
    keys.press("Enter")
    expect(designer.stage("one")).to_contain_text("keep first per id")


@pytest.mark.full
def test_leaving_a_list_keeps_a_whole_name_but_not_a_part_of_one(designer, opened):
    stages = """
    src: {type: read_file, path: orders.csv, columns: {order_id: integer, city: varchar}}
    one: {type: remove_duplicates, from: src}
    """
    keys = setting(opened(stages, "one"), "keys").get_by_role("combobox")
    for typed in ("order", "CITY"):
        keys.fill(typed)
        keys.blur()
    expect(designer.stage("one").locator(".stage-summary")).to_have_text("keep first per city")


@pytest.mark.full
def test_a_long_name_among_the_sources_is_shown_whole(designer, workspace, opened):
    name = "MORTGAGE_APPLICATION_HISTORY"
    workspace.sql(f"create table {name} (id integer)")
    opened(READ, "orders")
    designer.show("Sources")
    sources = designer.page.get_by_role("tabpanel", name="Sources")
    shown = browse(sources, "warehouse", "main", name).locator("span")
    assert shown.evaluate("(text) => text.scrollWidth <= text.clientWidth")


@pytest.mark.full
def test_a_problem_leads_into_the_expression_of_another_stage(designer, opened):
    form = opened(LARGE.replace("amount >", "amuont >"), "orders")
    designer.show("Problems")
    designer.results.get_by_role("button", name="Did you mean amount?").click()
    expect(setting(form, "where").get_by_role("textbox")).to_be_focused()


@pytest.mark.full
def test_no_completion_opens_in_a_field_that_was_left(designer, opened):
    where = setting(opened(LARGE, "large"), "where").get_by_role("textbox")
    where.evaluate("(field) => field.oninput = () => setTimeout(() => field.blur(), 20)")
    write(where, "city IS NOT NULL")
    designer.page.wait_for_timeout(600)  # Longer than completion waits.
    assert designer.page.locator(".cm-tooltip-autocomplete").count() == 0
