"""Walks the app's routes, so that a new one is checked without being listed here."""

import json
from dataclasses import dataclass, replace
from urllib.parse import quote

import pytest
from fastapi.routing import iter_route_contexts
from server.expected_rights import ADMITTED, NEEDS
from serving import InProcess, P

import headrace
from headrace.operations.home import Home
from headrace.server.rights import Right

PATH = "flows/a.yaml"
FLOW = {"format": 1, "stages": {"rows": {"type": "read_file", "path": "in.csv"}}}
JOB = {"name": "nightly", "flow": PATH, "schedule": {"cron": "0 0 1 1 *"}}
PASSWORD = "typed-Secret-4711"
PROJECT = f"""\
format: 1
connections:
  warehouse: {{type: duckdb, path: warehouse.duckdb}}
  ledger: {{type: postgres, host: 127.0.0.1, port: 1, password: {PASSWORD}}}
"""
VALUES = {
    **dict.fromkeys(("path", "flow", "before", "after"), PATH),
    "project": "main",
    "job": JOB["name"],
    "name": "fresh",
    "new_path": "flows/renamed.yaml",
    "stage": "rows",
    "language": "snowflake",
    "document": FLOW,
    "text": json.dumps(FLOW),
    "settings": {"type": "duckdb", "path": "other.duckdb"},
}
BODIES = {"schedule_job": JOB["schedule"], "get_schedule_times": JOB["schedule"]}
OF_TYPE = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": [], "null": None}

WRONG_TEXTS = ["", "\0", "../../x.yaml", "é'\"<%s{0}\\", "9" * 30, "x" * 5000, "headrace.yaml"]
WRONG_VALUES = [*WRONG_TEXTS, "\ud800", None, -(10**30), [[]], {"": {"stages": 1}}]


@dataclass(frozen=True)
class Call:
    operation: str
    method: str
    url: str
    in_path: dict
    query: dict
    body: object
    """JSON's values, bytes, or None."""
    optional: dict
    """The names of what else `query` and `body` may hold."""

    def send(self, client):
        url = self.url.format(**{k: quote(str(v), safe="") for k, v in self.in_path.items()})
        is_raw = self.body is None or isinstance(self.body, bytes)
        return client.request(
            self.method,
            url,
            params=self.query,
            content=self.body if is_raw else json.dumps(self.body),
            headers={"Content-Type": "application/zip" if is_raw else "application/json"},
        )

    def spoilt(self, values):
        """The call with one thing wrong at a time."""
        texts = [value for value in values if value in WRONG_TEXTS]
        for part in ("in_path", "query", "body"):
            given = getattr(self, part)
            for name in {**given, **self.optional.get(part, {})} if isinstance(given, dict) else ():
                for value in values if part == "body" else texts:
                    yield name, replace(self, **{part: given | {name: value}})
        for body in (None, b"{", [], "x") if self.body is not None else ():
            yield "body", replace(self, body=body)


class Examples:
    """A well-formed call of each operation, made from the OpenAPI document."""

    def __init__(self, document, values):
        self.document, self.values = document, values

    def whole(self, schema):
        name = schema.get("$ref", "").rpartition("/")[2]
        forms = schema.get("anyOf") or schema.get("oneOf")
        found = self.document["components"]["schemas"].get(name) or (forms and forms[0])
        return self.whole(found) if found else schema

    def value(self, name, schema):
        schema = self.whole(schema)
        is_text = schema.get("type") == "string"
        if name in self.values and isinstance(self.values[name], str) == is_text:
            return self.values[name]
        if "enum" in schema or "const" in schema:
            return schema.get("const") or schema["enum"][0]
        fields = schema.get("properties", {})
        required = {key: self.value(key, fields[key]) for key in schema.get("required", ())}
        return OF_TYPE.get(schema.get("type"), required)

    def call(self, url, method, operation):
        name, given, optional = operation["operationId"], {"path": {}, "query": {}}, {"query": {}}
        for each in operation.get("parameters", ()):
            place = given[each["in"]] if each["required"] else optional["query"]
            place[each["name"]] = self.value(each["name"], each["schema"])
        content = operation.get("requestBody", {}).get("content", {})
        body = b"bytes" if content else None
        if form := content.get("application/json"):
            body = self.value("", form["schema"]) | BODIES.get(name, {})
            optional["body"] = self.whole(form["schema"]).get("properties", {})
        return Call(name, method.upper(), url, given["path"], given["query"], body, optional)

    def calls(self):
        paths = self.document["paths"]
        found = [self.call(url, *each) for url in paths for each in paths[url].items()]
        return sorted(found, key=lambda call: call.operation == "delete_project")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.full)])
def served(request, workspace, metadata_url):
    """It is not started, so that what is queued never runs."""
    workspace.write("headrace.yaml", PROJECT)
    with Home(workspace.root, metadata_url(request.param)) as home:
        yield InProcess(home)


@pytest.fixture
def calls(served, workspace):
    """Each call finds a flow with a version, a run and a job, whatever the one before did."""
    workspace.write("in.csv", "n\n1\n")
    run = headrace.run(workspace.write(PATH, json.dumps(FLOW)))
    served.admin.post(f"{P}/versions?path={PATH}", json={"message": "First"}).raise_for_status()
    served.admin.post(f"{P}/jobs", json=JOB).raise_for_status()
    kept = {name: workspace.read(name) for name in (PATH, "jobs/nightly.yaml", "headrace.yaml")}

    def each():
        for call in Examples(served.app.openapi(), VALUES | {"run": run.id}).calls():
            for name, text in kept.items():
                workspace.write(name, text)
            yield call

    return each()


def rights_of(dependant):
    for each in dependant.dependencies:
        yield from [each.call] if isinstance(each.call, Right) else rights_of(each)


def test_every_route_declares_a_right_and_is_expected(served):
    routes = [each for each in iter_route_contexts(served.app.routes) if each.name != "openapi"]
    names = [route.name for route in routes]
    assert len(names) == len(set(names)), "Give each route's function a name of its own."
    assert not NEEDS.keys() - names, "Take these out of tests/server/expected_rights.py."
    unexpected = [f"{each.name} ({each.path})" for each in routes if each.name not in NEEDS]
    assert not unexpected, (
        f"Add {', '.join(unexpected)} to tests/server/expected_rights.py, "
        f"under the least that a caller needs: {', '.join(ADMITTED)}."
    )
    undeclared = [route.name for route in routes if not list(rights_of(route.dependant))]
    assert sorted(undeclared) == ["health", "sign_in"], "Take a right from server/rights.py."


def test_every_route_admits_exactly_its_roles(served, calls, workspace):
    clients = {
        "anonymous": served.anonymous,
        "outsider": served.user("outsider", "operator", False),
        "guest": served.user("guest", "developer", False),
    }
    clients |= {name: getattr(served, name) for name in ("stranger", *ADMITTED["viewer"])}
    workspace.write("flows/other.yaml", json.dumps(FLOW))
    share = {"user": "guest", "role": "developer", "path": "flows/other.yaml"}
    served.admin.put(f"{P}/shares", json=share).raise_for_status()
    wrong = []
    for call in calls:
        if call.operation not in NEEDS:
            wrong.append(f"{call.operation}: add it to tests/server/expected_rights.py.")
            continue
        admitted = ADMITTED[NEEDS[call.operation]]
        # The refused go first, since the others may remove what is asked for.
        for name in sorted(clients, key=lambda name: name in admitted):
            reply = call.send(clients[name])
            if name in admitted:
                is_right = reply.status_code not in (401, 403) and "not shared" not in reply.text
            elif name == "anonymous":
                is_right = reply.status_code == 401
            else:
                # What someone may not see at all is not there.
                is_hidden = name not in ADMITTED["viewer"] and reply.status_code == 404
                is_right = reply.status_code == 403 or is_hidden
            is_told = name not in ADMITTED["viewer"] and reply.is_success and PATH in reply.text
            is_echo = PATH in json.dumps(call.body, default=str)
            if not is_right or PASSWORD in reply.text or (is_told and not is_echo):
                wrong.append(f"{call.operation} as {name}: {reply.status_code} {reply.text[:200]}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    "values",
    [["9" * 30], pytest.param(WRONG_VALUES, marks=pytest.mark.full)],
    ids=["few", "many"],
)
@pytest.mark.parametrize("served", ["sqlite"], indirect=True)
def test_a_wrong_request_gets_a_4xx_of_one_shape(served, calls, values):
    wrong = []
    for call in calls:
        for field, spoilt in call.spoilt(values):
            try:
                reply = spoilt.send(served.admin)
                assert reply.status_code < 500
                assert reply.is_success or {"message", "code", "field"} < set(reply.json())
                if reply.status_code == 422 and values != WRONG_VALUES:
                    assert reply.json()["field"] or reply.json()["problems"], reply.text
                assert PASSWORD not in reply.text
            except Exception as error:
                value = ascii((spoilt.in_path, spoilt.query, spoilt.body))[:300]
                wrong.append(f"{call.operation}, {field}: {error!r:.200} for {value}")
    assert not wrong, "\n".join(wrong)


def test_a_wrong_field_is_named_and_its_value_is_not_repeated(served):
    for body, field in (({"name": "a", "role": PASSWORD}, "role"), ({"role": "viewer"}, "name")):
        reply = served.admin.post("/api/users", json=body)
        assert (reply.status_code, reply.json()["field"]) == (422, field)
        assert PASSWORD not in reply.text


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/x-ndjson", '{"name": "a"}\n{"name": "b"}'),
        ("Application/JSON", '{"name": "a", "role": "viewer", "full_name": "\\ud800"}'),
        ("Application/JSON", '{"name": "a", "role": "viewer", "full_name": "\\u0000"}'),
    ],
)
def test_a_wrong_body_is_refused_however_its_type_is_spelled(served, kind, body):
    reply = served.admin.post("/api/users", content=body, headers={"Content-Type": kind})
    assert reply.status_code == 422
