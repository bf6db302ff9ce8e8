"""Someone with whom single flows are shared learns nothing of the others, and cannot use them."""

import json

import pytest
from serving import P

import headrace
from headrace.operations import jobs, versions

INNER = "given: {type: subflow_input}\ndone: {type: subflow_output, from: given}"
CALLER = """
rows: {{type: constant_rows, columns: {{N: varchar}}, rows: [[{}]]}}
use: {{type: subflow, from: rows, flow: flows/{}.yaml}}
""".format
MINE, HIDDEN = "flows/mine.yaml", "flows/hidden.yaml"


@pytest.fixture
def guest(served, workspace):
    workspace.flow(INNER, name="flows/inner.yaml")
    workspace.flow(INNER, name="flows/part.yaml")
    workspace.flow(CALLER("private", "inner"), name=HIDDEN)
    workspace.flow(CALLER("open", "part"), name=MINE)
    guest = served.user("guest", "developer", shared=False)
    for path in (MINE, "flows/inner.yaml"):
        share = {"user": "guest", "role": "developer", "path": path}
        served.admin.put(f"{P}/shares", json=share).raise_for_status()
    return guest


def opened(client, path):
    found = client.get(f"{P}/design/document", params={"path": path}).json()
    return {"path": path, "document": found["document"]}


def test_a_subflow_is_previewed_only_through_a_shared_caller(served, workspace, guest):
    body = opened(guest, "flows/inner.yaml") | {"stage": "given"}
    assert "private" in served.developer.post(f"{P}/design/preview", json=body).text
    refused = guest.post(f"{P}/design/preview", json=body)
    assert "Use it in a flow" in refused.text
    assert "hidden" not in refused.text
    workspace.flow(CALLER("open", "inner"), name=MINE)
    assert guest.post(f"{P}/design/preview", json=body).json()["output"]["rows"] == [["open"]]


@pytest.mark.parametrize(
    "part",
    [
        {"stages": {"a": {"type": "subflow", "flow": HIDDEN}}},
        {"stages": {"a": {"type": "subflow", "flow": "flows/${any}.yaml"}}},
        {"stages": {"a": {"type": "read_file", "path": "a.dat", "copybook": HIDDEN}}},
        {"steps": {"a": {"type": "run_flow", "flow": "hidden"}}},
        {"steps": {"a": {"type": "run_sequence", "sequence": HIDDEN}}},
    ],
)
def test_an_unshared_flow_cannot_be_drawn_in(guest, workspace, part):
    draft, before = {"path": MINE, "document": {"format": 1, **part}}, workspace.read(MINE)
    etag = guest.get(f"{P}/file", params={"path": MINE}).json()["etag"]
    asked = {
        "design/check": {},
        "design/plan": {},
        "design/tests": {},
        "design/preview": {"stage": "a"},
        "design/derivations": {"stage": "a"},
        "design/columns": {"stage": "a"},
        "design/lineage": {"place": "a", "column": "N"},
        "design/trace": {"source": "a", "key": {"N": "1"}},
    }
    text = {"text": json.dumps(draft["document"]), "etag": etag}
    replies = [
        *(guest.post(f"{P}/{route}", json=draft | more) for route, more in asked.items()),
        guest.put(f"{P}/design/document", json=draft | {"revision": etag}),
        guest.put(f"{P}/file", params={"path": MINE}, json=text),
    ]
    assert {(each.status_code, "hidden" in each.text) for each in replies} == {(403, False)}
    assert workspace.read(MINE) == before


def test_what_a_shared_flow_already_uses_stays_usable(guest):
    draft = opened(guest, MINE)
    again = {"type": "subflow", "from": "use", "flow": "flows/inner.yaml"}
    draft["document"]["stages"]["again"] = again
    reply = guest.post(f"{P}/design/preview", json=draft | {"stage": "again"})
    assert reply.json()["output"]["rows"] == [["open"]]


def test_a_missing_subflow_suggests_no_other_flow(guest, workspace):
    workspace.flow(CALLER("open", "hiden"), name=MINE)
    reply = guest.post(f"{P}/design/check", json=opened(guest, MINE))
    assert "Unknown flow flows/hiden.yaml" in reply.text
    assert "hidden" not in reply.text


def test_a_flows_versions_do_not_show_its_tests(served, workspace, guest):
    checking_in = {"params": {"path": MINE}, "json": {"message": "A change"}}
    for row in ("private", "more private"):
        workspace.write(
            "tests/mine.yaml", f"format: 1\nflow: {MINE}\nexpect: {{use: [{{N: {row}}}]}}"
        )
        served.developer.post(f"{P}/versions", **checking_in).raise_for_status()
    asked = {
        f"{P}/versions/1": {"path": MINE},
        f"{P}/comparison": {"before": f"{MINE}@1", "after": f"{MINE}@2"},
    }
    for url, params in asked.items():
        assert "private" in served.viewer.get(url, params=params).text
        assert "private" not in guest.get(url, params=params).raise_for_status().text


def test_a_job_does_not_show_the_run_of_an_earlier_one_of_its_name(served, workspace, guest):
    project = headrace.open_project(workspace.root)
    for path in (HIDDEN, MINE):
        versions.check_in(workspace.root / path, "First")
    jobs.save(project, "nightly", {"flow": HIDDEN})
    jobs.run(project, "nightly")
    jobs.remove(project, "nightly")
    made = guest.post(f"{P}/jobs", json={"name": "nightly", "flow": MINE}).raise_for_status()
    assert made.json()["last_run"] is None
