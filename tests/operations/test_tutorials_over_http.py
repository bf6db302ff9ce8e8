"""The operations steps of tutorials 1 and 4, against a real server process."""

import shutil
from datetime import datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest
from operating import ended, ok, until
from serving import BROWSER, server_process

DEMO = files("headrace") / "templates/demo"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with server_process(tmp_path_factory.mktemp("projects")) as live:
        live.browser = live.client(BROWSER)
        ok(live.browser.post("/api/sign-in", json={"token": live.link.partition("token=")[2]}))
        yield live


def save(client, project, path, text, etag=None):
    return ok(client.put(f"{project}/file?path={path}", json={"text": text, "etag": etag}))


def signed_in(team, name, role):
    account = {"name": name, "password": f"the password of {name}"}
    ok(team.browser.post("/api/users", json={**account, "role": role}))
    client = team.client(BROWSER)
    ok(client.post("/api/sign-in", json=account))
    return client


def test_tutorial_1_runs_from_the_console_and_on_a_schedule(team, cli, monkeypatch):
    client, project, path = team.browser, "/api/projects/products", "flows/clean.yaml"
    ok(client.post("/api/projects", json={"name": "products"}))
    root = team.home.folder / "products"
    shutil.copytree(DEMO / "data", root / "data")
    save(client, project, "tables/products.yaml", (DEMO / "tables/products.yaml").read_text())
    text = (DEMO / "flows/1_clean_csv.yaml").read_text()
    saved = save(client, project, path, text)

    run = ended(client, project, ok(client.post(f"{project}/runs", json={"path": path})))
    assert (run["status"], run["rows"]["products"]) == ("succeeded", 33)
    assert (
        len((root / "out/one_product_per_zip.csv").read_text().splitlines())
        == run["rows"]["output"] + 1
    )
    (earlier,) = ok(client.get(f"{project}/runs?path={path}"))["runs"]
    log = ok(client.get(f"{project}/runs/{earlier['id']}/log"))
    (peeked,) = [entry["message"] for entry in log if entry["stage"] == "look"]
    assert peeked.startswith("The first 10 rows:") and peeked.count("\n") == 11

    ok(client.post(f"{project}/versions?path={path}", json={"message": "First"}))
    ok(client.post(f"{project}/jobs", json={"name": "clean", "flow": path}))
    save(client, project, path, text.replace("IS NOT NULL", "IS NULL"), saved["etag"])
    (change,) = ok(client.get(f"{project}/comparison?before={path}@1&after={path}"))
    assert (change["stage"], change["setting"], change["after"]) == (
        "has_zip",
        "where",
        "Zip IS NULL",
    )
    for schedule, shape, expected in (
        ({"every": "day"}, "%H:%M", "04:30"),
        ({"every": "week", "days": ["monday"]}, "%a %H:%M", "Mon 04:30"),
        ({"every": "month", "days": [15]}, "%d %H:%M", "15 04:30"),
    ):
        schedule |= {"at": "04:30", "time_zone": "Europe/Berlin"}
        times = ok(client.put(f"{project}/jobs/clean/schedule", json=schedule))["next_times"]
        local = (
            datetime.fromisoformat(each).astimezone(ZoneInfo("Europe/Berlin")) for each in times
        )
        assert [each.strftime(shape) for each in local] == [expected] * 5
    assert [each["job"] for each in ok(client.get("/api/overview"))["upcoming"]] == ["clean"]

    ok(client.put(f"{project}/jobs/clean/schedule", json={"cron": "*/2 * * * * *"}))
    started = until(lambda: ok(client.get(f"{project}/jobs/clean"))["last_run"])
    ok(client.delete(f"{project}/jobs/clean/schedule"))
    scheduled = ended(client, project, started)
    assert (scheduled["trigger"], scheduled["rows"]) == ("schedule", run["rows"])

    monkeypatch.setenv("HEADRACE_TOKEN", team.admin.headers["Authorization"].split()[1])
    until(lambda: not ok(client.get("/api/overview"))["active"])
    cli(f"dsjob -server {team.url} -run -jobstatus products clean", 1)
    assert "The first 10 rows" in cli(f"dsjob -server {team.url} -logsum products clean").out
    monkeypatch.chdir(root)
    cli("bundle all.zip")
    cli(f"deploy all.zip {team.url} --project live --create --yes")
    assert cli(f"dsjob -server {team.url} -ljobs live").out == "clean\n"


@pytest.mark.full
def test_tutorial_4_runs_as_a_job_with_personal_credentials(team, server, workspace, connect):
    settings = connect(warehouse="snowflake")["warehouse"]
    workspace.sql(
        """create schema hcm;
        create table hcm.employees (id integer, title varchar(30), active_flag boolean,
            version integer, start_timestamp timestamp, end_timestamp timestamp);
        create table hcm.update_feed (id integer, title varchar(30), desk varchar(9));
        insert into hcm.employees values (1, 'CLERK', true, 1, '2025-01-01', null);
        insert into hcm.update_feed values (1, 'buyer', 'a'), (2, 'cook', null)"""
    )
    ada, ben = signed_in(team, "ada", "developer"), signed_in(team, "ben", "operator")
    project, path = "/api/projects/people", "flows/history.yaml"
    ok(ada.post("/api/projects", json={"name": "people"}))
    shared = {name: value for name, value in settings.items() if name != "password"}
    shared["warehouse"] = "RETIRED"
    ok(ada.put(f"{project}/connections/warehouse", json={"settings": shared}))
    own = {name: settings[name] for name in ("user", "password")}
    ok(ada.put(f"{project}/personal/warehouse", json={"credentials": own}))
    save(ada, project, path, (DEMO / "flows/4_keep_history.yaml").read_text())
    ok(team.browser.put("/api/groups/night", json={"members": ["ben"]}))
    ok(ada.put(f"{project}/shares", json={"group": "night", "role": "operator", "path": path}))

    version = ok(ada.post(f"{project}/versions?path={path}", json={"message": "Keep history"}))
    assert (version["number"], version["author"]) == (1, "ada")
    overrides = {"warehouse": {"warehouse": "LOADING"}}
    job = {"name": "history", "flow": path, "credentials": "ada", "overrides": overrides}
    assert not ok(ada.post(f"{project}/jobs", json=job))["needs_approval"]
    run = ended(ben, project, ok(ben.post(f"{project}/jobs/history/runs")))
    assert (run["status"], run["error"], run["rows_moved"]) == ("succeeded", None, 0)
    assert "LOADING" in str(server("snowflake").events(settings, "login")[-1])
    sent = [sql.split()[0] for sql in server("snowflake").statements(settings)]
    assert sent.count("MERGE") == 1
    assert workspace.sql("select id, title, active_flag, version from hcm.employees") == [
        "1|BUYER|true|2",
        "1|CLERK|false|1",
        "2|COOK|true|1",
    ]
    history = ben.get(f"{project}/runs?job=history")
    assert [(each["started_by"], each["version"]) for each in ok(history)["runs"]] == [("ben", 1)]
    assert (
        settings["password"] not in history.text + ben.get(f"{project}/runs/{run['id']}/log").text
    )
