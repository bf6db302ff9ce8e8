"""Flow tests and traces over HTTP."""

import pytest
from serving import P

STAGES = """
orders: {type: read_file, path: orders.csv, columns: {ID: integer}}
big: {type: filter, from: orders, where: ID > 1}
out: {type: write_table, from: big, connection: warehouse, table: t, action: create}
"""
PATH = "flows/load.yaml"


@pytest.fixture
def draft(served, workspace):
    workspace.write("orders.csv", "ID\n1\n2\n")
    workspace.flow(STAGES, name=PATH)
    return served.developer.get(f"{P}/design/document", params={"path": PATH}).json()


def saved(served, draft, output):
    body = {"path": PATH, "document": draft["document"], "name": "big", "output": output}
    return served.developer.post(f"{P}/tests", json=body)


def statuses(served):
    results = served.developer.post(f"{P}/tests/run", json={}).json()
    return [(each["flow"], each["status"], each["message"]) for each in results]


def test_a_saved_test_runs_on_the_file_and_on_a_draft(served, draft):
    assert saved(served, draft, "out").json()["path"] == "tests/big.yaml"
    assert saved(served, draft, "out").status_code == 409
    assert served.viewer.get(f"{P}/tests").json() == [
        {"path": "tests/big.yaml", "flow": PATH, "description": None}
    ]
    assert statuses(served) == [(PATH, "passed", "")]
    draft["document"]["stages"]["big"]["where"] = "ID > 0"
    body = {"path": PATH, "document": draft["document"]}
    (result,) = served.developer.post(f"{P}/design/tests", json=body).json()
    assert result["mismatches"][0]["rows"][0]["actual"] == ["1"]


def test_tests_follow_a_renamed_stage_and_flow(served, draft, workspace):
    saved(served, draft, "big.otherwise")
    workspace.write("tests/big.yaml", "# Why\n" + workspace.read("tests/big.yaml"))
    stages = draft["document"]["stages"]
    stages["big"]["from"], stages["out"]["from"] = "sales", "large"
    names = ("sales", "large", "out")
    document = draft["document"] | {"stages": dict(zip(names, stages.values(), strict=True))}
    change = {"path": PATH, "document": document, "revision": draft["revision"]}
    served.developer.put(f"{P}/design/document", json=change).raise_for_status()
    moved = {"new_path": "flows/new.yaml"}
    served.developer.post(f"{P}/file/rename", params={"path": PATH}, json=moved).raise_for_status()
    assert statuses(served) == [("flows/new.yaml", "passed", "")]
    assert workspace.read("tests/big.yaml").startswith("# Why\n")
    assert "large.otherwise:" in workspace.read("tests/big.yaml")


SHAPED = """
orders: {type: read_file, path: orders.csv, columns: {ID: integer}}
more: {type: transform, from: orders, columns: {Twice: ID * 2}}
split: {type: route, from: more, outputs: {big: Twice > 2}}
out: {type: write_table, from: split.big, connection: warehouse, table: t}
"""
SHAPED_TEST = """format: 1
flow: load
given:
  orders: {columns: [ID], rows: [[1], [2]]}
expect:
  split.big:
    - {ID: 2, twice: 4}  # Why
  out: [{ID: 2, Twice: 4}]
"""


def test_tests_follow_renamed_columns_and_ports(served, workspace):
    workspace.flow(SHAPED, name=PATH)
    workspace.write("tests/t.yaml", SHAPED_TEST)
    opened = served.developer.get(f"{P}/design/document", params={"path": PATH}).json()
    body = {"path": PATH, "document": opened["document"]}
    for edit in (
        {"op": "rename_column", "stage": "orders", "old": "ID", "new": "Key"},
        {"op": "rename_column", "stage": "more", "old": "Twice", "new": "Double"},
        {"op": "rename_port", "stage": "split", "old": "big", "new": "large"},
    ):
        edited = served.developer.post(f"{P}/design/edit", json=body | {"edit": edit})
        body["document"] = edited.json()["document"]
        (result,) = served.developer.post(f"{P}/design/tests", json=body).json()
        assert (result["status"], result["message"]) == ("passed", "")
    served.developer.put(f"{P}/design/document", json=body | {"revision": opened["revision"]})
    assert statuses(served) == [(PATH, "passed", "")]
    assert "{Key: 2, Double: 4}" in workspace.read("tests/t.yaml")
    assert "out: [{ID: 2, Twice: 4}]" in workspace.read("tests/t.yaml")


def test_a_version_holds_the_tests_of_its_subflows(served, workspace):
    workspace.flow("inner: {type: subflow, flow: flows/load.yaml}", name="flows/outer.yaml")
    workspace.flow(SHAPED, name=PATH)
    workspace.write("tests/t.yaml", SHAPED_TEST)
    outer = {"path": "flows/outer.yaml"}
    served.developer.post(f"{P}/versions", params=outer, json={"message": "First"})
    kept = served.developer.get(f"{P}/versions/1", params=outer).json()["files"]
    assert kept["tests/t.yaml"] == SHAPED_TEST


@pytest.mark.parametrize("section", ["given", "expect"])
def test_a_test_reads_nothing_that_a_flow_could_not(
    served, draft, workspace, tmp_path_factory, section
):
    outside = tmp_path_factory.mktemp("outside") / "private.csv"
    outside.write_text("ID\n424242\n")
    for file in (outside, "headrace.yaml"):
        blocks = {"given": "[]", "expect": "[]", section: f"{{file: {file}}}"}
        text = "".join(f"{key}: {{orders: {block}}}\n" for key, block in blocks.items())
        workspace.write("tests/t.yaml", f"format: 1\nflow: load\n{text}")
        reply = served.developer.post(f"{P}/tests/run", json={})
        assert reply.json()[0]["status"] == "error"
        assert "424242" not in reply.text
        assert "warehouse.duckdb" not in reply.text


def test_a_trace(served, draft):
    wanted = {"source": "orders", "key": {"ID": "1"}}
    reply = served.developer.post(f"{P}/trace", params={"path": PATH}, json=wanted)
    assert reply.json()["answer"] == ["big: It does not meet `ID > 1`. It has ID = 1."]
    draft["document"]["stages"]["big"]["where"] = "ID > 0"
    body = wanted | {"path": PATH, "document": draft["document"]}
    reply = served.developer.post(f"{P}/design/trace", json=body)
    assert reply.json()["answer"] == ["out: It reaches the table t."]
