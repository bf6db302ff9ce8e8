"""Each setting of each stage and step has a control, and what is done to it reaches the file.

By default every control is found, and one of each kind is used. `--full` uses them all.
"""

import json
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count

import pytest
from browser.forms import enter, write
from browser.pages import Designer, sign_in, watched_page
from playwright.sync_api import expect
from ruamel.yaml import YAML
from workspace import Workspace

from headrace.operations.design.kinds import FLOW, SEQUENCE, Kind, Shape, kinds_of

COLUMNS = ["ID", "Region", "Amount", *(f"Spare{number}" for number in range(1, 6))]
PROJECT = {
    "headrace.yaml": """format: 1
connections:
  warehouse: {type: duckdb, path: warehouse.duckdb}
  archive: {type: duckdb, path: archive.duckdb}
  landing: {type: folder, path: landing}
  pager: {type: webhook, url: "http://127.0.0.1:9/"}
""",
    "orders.csv": ",".join(COLUMNS) + "\n",
    "tables/orders.yaml": "format: 1\ncolumns: {ID: integer, Region: varchar}\n",
    "flows/other.yaml": "format: 1\nstages: {}\n",
    "sequences/other.yaml": "format: 1\nsteps: {}\n",
}
SOURCE = {"type": "read_file", "path": "orders.csv", "columns": dict.fromkeys(COLUMNS, "varchar")}
CONTROLS = "input, textarea, .cm-content, .form-actions button"
NUMBERS = count(101)


@pytest.fixture(scope="module")
def project(site):
    site.admin.post("/api/projects", json={"name": "forms"}).raise_for_status()
    made = Workspace(site.home.projects_folder / "forms")
    for name, content in PROJECT.items():
        made.write(name, content)
    return made


@pytest.fixture(scope="module")
def shared(chromium, site, project):
    """One page for all forms, since loading it takes longer than filling one in."""
    with watched_page(chromium, site.url) as page:
        sign_in(page, site)
        designer = Designer(page, project.root.name)
        designer.open("flows/other.yaml")
        designer.press("Hide the results")
        yield designer


def leave(control):
    """Close whatever list is open. Tab would open the next field's."""
    control.page.evaluate("document.activeElement.blur()")


def typed(control, text):
    control.locator("input, textarea").first.fill(text)
    leave(control)
    return [text]


def named(control):
    name = f"name{next(NUMBERS)}"
    enter(control.locator("input").first, name)
    return [name]


def picked(control, is_column=False):
    """Takes the last option that is not yet chosen. A column that is not known can be typed."""
    page, box = control.page, control.locator("input[role=combobox]").first
    box.click()
    options = page.locator("[role=option][aria-selected=false]:visible")
    if is_column:
        page.locator(".column-options:visible").wait_for()
        if not options.count():
            box.fill("Amount")
    options.last.click()
    leave(control)
    return []


def added(control):
    """Adds an item to a list, and gives its line."""
    control.get_by_role("button", name="Add ").last.click()
    return control.locator(".scrolling").first.locator("> div > [data-index]").last


def edit_list(field, control):
    if field.size:
        places = control.locator(".item-value")
        return [text for n in range(field.size) for text in edit(field.item, places.nth(n))]
    if field.item.control == "choice":
        return ticked(control)
    return edit(field.item, added(control))


def edit_map(field, control):
    line = added(control)
    key = edit(field.key, line) if field.key.control in ("column", "choice") else named(line)
    return key + edit(field.item, line.locator(".item-value").first)


def edit_group(field, control):
    switch = control.locator("> .setting-head").get_by_role("checkbox")
    if switch.count():
        switch.check()
    return edit_fields(field.fields, control)


def edit_fields(fields, control):
    show_all(control)
    depth = control.locator("xpath=ancestor-or-self::*[@data-setting]").count()
    return [text for f in fields if not f.when for text in edit(f, part(control, f.name, depth))]


def part(within, name, depth):
    """A setting that lies within `depth` others, and not its namesake deeper down."""
    path = f".//*[@data-setting='{name}'][count(ancestor::*[@data-setting]) = {depth}]"
    return within.locator(f"xpath={path}")


def edit_either(field, control):
    short, *_, long = field.fields
    if long.fields and long.fields[0].control == short.control:
        return edit(short, control) + edit_fields(long.fields[1:], control)
    control.get_by_role("radiogroup").first.locator("label").last.click()
    return edit(long, control.locator(".either-form").first)


def ticked(control):
    control.get_by_role("checkbox").first.click()
    return []


def written(control):
    text = f"code{next(NUMBERS)}"
    write(control.get_by_role("textbox").first, text)
    leave(control)
    return [text]


def edit(field, control):
    """Use a control as its kind asks. Gives the texts that the setting must then hold."""
    match field.control:
        case "text" | "integer" | "lines" | "secret" | "type" | "file" | "table":
            return typed(control, str(next(NUMBERS)))
        case "new_column" | "port":
            return named(control)
        case "expression" | "sql" | "python":
            return written(control)
        case "boolean" if field.default is not None:
            return ticked(control)
        case "sort" | "pairs":
            return picked(added(control), is_column=True)
        case "mapping":
            return named(control)
        case "declarations":
            return ticked(control)
        case "list" | "map" | "group" | "either":
            editors = {"list": edit_list, "map": edit_map, "group": edit_group}
            return editors.get(field.control, edit_either)(field, control)
    return picked(control, field.control in ("column", "columns"))


def show_all(within):
    summary = within.locator("summary").last
    if summary.count() and summary.locator("..").get_attribute("open") is None:
        summary.click()


@dataclass
class Variant:
    """A type's example, with the choice that brings these settings into view."""

    shape: Shape
    kind: Kind
    choice: dict
    fields: list

    @property
    def name(self):
        return "_".join([self.kind.type, *self.choice.values()])

    @property
    def example(self):
        return (YAML(typ="base").load(self.model.example) or {}) | self.choice

    @property
    def model(self):
        return self.shape.types.get(self.kind.type)

    @property
    def node(self):
        has_input = self.shape is FLOW and self.kind.takes != "nothing"
        inputs = {"from": dict.fromkeys(self.kind.roles, "rows") or "rows"} if has_input else {}
        return {"type": self.kind.type, **inputs, **self.example}


def variants(shape):
    for kind in kinds_of(shape):
        needs = {}
        for field in kind.form:
            choice = field.when and (field.when.setting, field.when.values[0])
            needs.setdefault(choice, []).append(field)
        for choice, fields in needs.items():
            yield Variant(shape, kind, dict([choice] if choice else []), fields)


def uses():
    seen = set()
    for variant in (*variants(FLOW), *variants(SEQUENCE)):
        name = f"{variant.shape.kind}-{variant.name}"
        yield pytest.param(variant, id=name, marks=pytest.mark.full)
        new = {field.control: field for field in variant.fields if field.control not in seen}
        seen.update(new)
        if new:
            yield pytest.param(replace(variant, fields=list(new.values())), id="-".join(new))


@contextmanager
def opened(designer, project, shape, nodes):
    name = f"forms{next(NUMBERS)}"
    path = f"{shape.kind}s/{name}.yaml"
    nodes = nodes | ({"rows": SOURCE} if shape is FLOW else {})
    project.write(path, json.dumps({"format": 1, shape.section: nodes}))
    designer.open(path)
    yield path
    designer.press(f"Close {name}")


def show_form(designer, name, fields):
    # In a flow with every stage, most are too small to aim at.
    designer.canvas.locator(f'[aria-label="Stage {name}"]').dispatch_event("click")
    expect(designer.page.locator('[aria-label="Stage name"]')).to_have_value(name)
    advanced = designer.page.locator("fieldset > details")
    if any(field.is_advanced for field in fields) and advanced.get_attribute("open") is None:
        advanced.locator("> summary").click()


@pytest.mark.parametrize("shape", [FLOW, SEQUENCE], ids=lambda shape: shape.kind)
def test_every_setting_has_a_control(shared, project, shape):
    found = list(variants(shape))
    with opened(shared, project, shape, {each.name: each.node for each in found}):
        for variant in found:
            settings = {field.alias or name for name, field in variant.model.model_fields.items()}
            assert {field.name for field in variant.kind.form} == settings
            show_form(shared, variant.name, variant.fields)
            names = ", ".join(f'[data-setting="{field.name}"]' for field in variant.fields)
            controls = shared.page.locator(f":is({names}):not([data-setting] *):has({CONTROLS})")
            expect(controls, variant.name).to_have_count(len(variant.fields))


@pytest.mark.parametrize("variant", list(uses()))
@pytest.mark.full
def test_a_control_edits_its_setting(shared, project, variant):
    name, wanted = f"it{next(NUMBERS)}", {}
    deciding = {field.when.setting for field in variant.kind.form if field.when}
    with opened(shared, project, variant.shape, {name: variant.node}) as path:
        show_form(shared, name, variant.fields)
        for field in sorted(variant.fields, key=lambda each: each.name in deciding):
            wanted[field.name] = edit(field, part(shared.page.locator("main"), field.name, 0))
        with shared.page.expect_response(lambda reply: reply.request.method == "PUT"):
            shared.press("Save")
    saved = YAML(typ="base").load(project.read(path))[variant.shape.section][name]
    for key, texts in wanted.items():
        assert saved.get(key) != variant.example.get(key), key
        assert [text for text in texts if text not in json.dumps(saved.get(key))] == [], key
