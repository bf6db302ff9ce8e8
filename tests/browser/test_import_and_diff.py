"""From a dropped export to a comparison that can be signed off."""

from importing.datastage_exports import Job, dsx
from playwright.sync_api import expect

_CARRIED = """([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
}"""


def drop(target, name, content):
    carried = target.page.evaluate_handle(_CARRIED, [name, content.decode()])
    target.dispatch_event("drop", {"dataTransfer": carried})


def export():
    plain, scored = Job("orders"), Job("scores")
    for job, kind in ((plain, "PxCopy"), (scored, "ScoringPlugin")):
        job.stage("work", kind, {"UserClass": "com.example.Scoring"} if job is scored else {})
        job.read("rows", "work", "Shop")
        job.write("work", "Shop")
    return dsx(plain, scored)


def test_a_dropped_export_is_imported_and_edits_are_kept_until_asked(designer, workspace):
    page = designer.page
    designer.visit()
    # Drops count only once the user's role has arrived.
    designer.tree.get_by_role("button", name="New", exact=True).wait_for()
    drop(page.get_by_role("heading", name=designer.project), "jobs.dsx", export())
    expect(page.get_by_text("1 of 2 jobs is ready.")).to_be_visible()
    expect(page.get_by_role("region", name="What blocks the rest")).to_contain_text("ScoringPlugin")

    page.get_by_role("link", name="flows/scores.yaml").click()
    expect(designer.stage("work")).to_contain_text("Not Converted")
    designer.select("work")
    expect(designer.settings.get_by_text("com.example.Scoring")).to_be_visible()

    workspace.write("flows/orders.yaml", workspace.read("flows/orders.yaml") + "# Edited.\n")
    drop(designer.canvas, "jobs.dsx", export())
    designer.press("Replace with the export…")
    assert "Edited" in workspace.read("flows/orders.yaml")
    with page.expect_response("**/imports"):
        designer.press("Replace", designer.dialog)
    assert "Edited" not in workspace.read("flows/orders.yaml")


def test_a_file_is_compared_with_a_table(designer, workspace):
    page = designer.page
    workspace.write("old.csv", "id,name,price\n1,Ann,1.50\n2,Bo,2.00\n3,Cy,3.00\n")
    workspace.sql(
        "create table new as from (values (1, 'Ann', 1.51), (2, 'Bob', 2)) t(id, name, price)"
    )
    designer.visit()
    designer.tree.get_by_role("link", name="Compare rows").click()
    a, b = (page.get_by_role("group", name=name) for name in ("A, expected", "B, to check"))
    a.get_by_role("textbox", name="File").fill("old.csv")
    designer.pick("B, to check", "warehouse")
    b.get_by_role("textbox", name="Table or query").fill("new")
    page.get_by_role("combobox", name="Keys").fill("id")
    page.get_by_role("combobox", name="Tolerances").fill("price=0.01")
    designer.press("Compare")
    expect(page.get_by_text("A and B differ: 1 row changed, 1 row missing from B.")).to_be_visible()
    changed = page.get_by_role("region", name="Examples of changed rows")
    expect(changed.get_by_role("cell")).to_have_text(["2", "name", "Bo", "Bob"])
    with page.expect_download() as report:
        designer.press("Download the report")
    assert "Sign-off" in report.value.path().read_text()
