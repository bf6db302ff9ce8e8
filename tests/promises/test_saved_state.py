"""No everyday change to a flow or its surroundings restarts an incremental load unseen."""

import json
import shutil

import pytest

import headrace

EVENTS = (
    "events: {type: read_table, connection: warehouse, table: events, incremental: {column: id}}"
)
FILES = "events: {type: read_file, path: in/*.csv, incremental: true}"
LOAD = "\nload: {type: write_table, from: events, connection: warehouse, table: copied}"
QUERY = EVENTS.replace("table: events", "query: select id from events") + LOAD
DAYS = ("2024-06-01", "2024-06-02", "2025-12-31")


@pytest.fixture
def feed(workspace):
    workspace.sql("create table events (id integer)", "create table copied (id integer)")

    def add(number):
        workspace.sql(f"insert into events values ({number})")
        workspace.write(f"in/{number}.csv", f"id\n{number}\n")

    return add


def to_file(path, source=EVENTS, more=""):
    return f"{source}\nout: {{type: write_file, from: events, path: '{path}'{more}}}"


def written(workspace):
    return [path.read_text().split()[1:] for path in sorted(workspace.root.glob("out/**/*.csv"))]


def copied(workspace):
    return " ".join(workspace.sql("select id from copied"))


@pytest.mark.parametrize("source", [EVENTS, FILES], ids=["table", "files"])
@pytest.mark.parametrize(
    ("declared", "is_given"),
    [
        ("D: {type: date, default_expr: current_date}", False),
        ("""D: {default_expr: "to_char(current_date, 'YYMMDD')"}""", False),
        (
            """T: {type: date, default_expr: current_date}, D: {default_expr: "'x' || ${T}"}""",
            False,
        ),
        ("D: {type: date}", True),
        ("D: {type: varchar}", True),
    ],
)
def test_a_dated_file_gets_only_the_new_rows(workspace, feed, source, declared, is_given):
    for number, day in enumerate(DAYS):
        feed(number)
        stages, given = to_file("out/${D}/events.csv", source), {"D": day} if is_given else {}
        workspace.run(stages, given, f"parameters: {{{declared}}}", as_of=day)
    assert written(workspace) == [["0"], ["1"], ["2"]]


def test_a_dated_table_gets_only_the_new_rows_and_keys_go_on(workspace, feed):
    stages = f"""{EVENTS}
keyed: {{type: surrogate_key, from: events, column: sk}}
load: {{type: write_table, from: keyed, connection: warehouse, table: "t_${{D}}", action: create}}"""
    for number, day in enumerate(("20240601", "20240602")):
        feed(number)
        workspace.run(stages, {"D": day}, "parameters: {D: {}}")
    assert workspace.sql("select id, sk from t_20240602") == ["1|2"]


def test_the_rest_of_a_dated_name_still_tells_targets_apart(workspace, feed):
    top = """parameters: {R: {}, N: {default_expr: "${R} || to_char(current_date, 'DDMM')"}}"""
    for number, day in enumerate(DAYS[:2]):
        feed(number)
        for region in "ab":
            workspace.run(to_file("out/${N}.csv"), {"R": region}, top, as_of=day)
    assert written(workspace) == [["0"], ["1"]] * 2


def test_a_default_that_is_no_date_tells_targets_apart(workspace, feed):
    feed(1)
    top = """parameters: {R: {}, N: {default_expr: "upper(${R})"}}"""
    for region in "ab":
        workspace.run(to_file("out/${N}.csv"), {"R": region}, top)
    assert written(workspace) == [["1"], ["1"]]


@pytest.mark.parametrize(("more", "wanted"), [("", ["1", "2"]), (", if_exists: replace", [])])
def test_a_second_run_on_one_day_keeps_that_days_rows(workspace, feed, more, wanted):
    for number in (1, 2, None):
        if number:
            feed(number)
        workspace.run(to_file("out/${D}.csv", more=more), {"D": DAYS[0]}, "parameters: {D: {}}")
    assert written(workspace) == [wanted]


def test_a_days_workbook_is_not_replaced(workspace, feed):
    arguments = to_file("${D}.xlsx"), {"D": DAYS[0]}, "parameters: {D: {}}"
    feed(1)
    workspace.run(*arguments)
    feed(2)
    assert "it exists" in workspace.failure(*arguments)


def test_a_renamed_flow_goes_on_and_so_does_its_old_version(workspace, feed):
    feed(1)
    old = headrace.load(workspace.flow(EVENTS + LOAD))
    headrace.run(old)
    renamed = (workspace.root / "flow.yaml").rename(workspace.root / "renamed.yaml")
    for number, flow in enumerate((renamed, old, renamed), 2):
        feed(number)
        headrace.run(flow)
    assert copied(workspace) == "1 2 3 4"


def test_an_edited_pattern_reads_no_file_again(workspace, feed):
    for number, pattern in enumerate(("in/*.csv", "in", "in/*.csv")):
        feed(number)
        workspace.run(FILES.replace("in/*.csv", pattern) + LOAD)
    assert copied(workspace) == "0 1 2"


@pytest.mark.parametrize(
    "edited", [QUERY.replace("select id", "select *"), EVENTS + LOAD], ids=["query", "table"]
)
@pytest.mark.parametrize(("choice", "wanted"), [("keep", "1 2"), ("reset", "1 1 2")])
def test_an_edited_query_waits_for_a_choice(workspace, feed, edited, choice, wanted):
    feed(1)
    workspace.run(QUERY)
    feed(2)
    assert "headrace state keep" in workspace.failure(edited)
    assert (
        headrace.show_state(workspace.root / "flow.yaml")[0].position == "is from before a change"
    )
    getattr(headrace, f"{choice}_state")(workspace.root / "flow.yaml")
    workspace.run(edited)
    assert copied(workspace) == wanted


def test_another_table_is_another_source(workspace, feed):
    feed(5)
    workspace.run(EVENTS + LOAD)
    workspace.sql("create table others as select 1 as id")
    workspace.run(EVENTS.replace("table: events", "table: others") + LOAD)
    assert copied(workspace) == "1 5"


@pytest.mark.full
def test_a_server_under_another_name_waits_for_a_choice(workspace, connect, request):
    settings = connect(warehouse="postgres")["warehouse"]
    feed = request.getfixturevalue("feed")
    feed(1)
    workspace.run(EVENTS + LOAD)
    connections = {"warehouse": settings | {"host": "localhost"}}
    workspace.write("headrace.yaml", json.dumps({"format": 1, "connections": connections}))
    feed(2)
    assert "an address has changed" in workspace.failure(EVENTS + LOAD)
    assert workspace.command("state", "keep", "flow.yaml").returncode == 0
    workspace.run(EVENTS + LOAD)
    assert copied(workspace) == "1 2"


@pytest.mark.parametrize("restored", [".headrace/state.db", "warehouse.duckdb"])
def test_state_and_tables_from_different_days_are_refused(workspace, feed, restored):
    file, backup = workspace.root / restored, workspace.root / "backup"
    for number in (1, 2):
        feed(number)
        workspace.run(EVENTS + LOAD)
        if number == 1:
            shutil.copy(file, backup)
    backup.replace(file)
    feed(3)
    before = copied(workspace)
    assert "restored from a backup" in workspace.failure(EVENTS + LOAD)
    assert copied(workspace) == before
    headrace.set_state(workspace.root / "flow.yaml", 2)
    workspace.run(EVENTS + LOAD)
    feed(4)
    workspace.run(EVENTS + LOAD)
    assert copied(workspace) == f"{before} 3 4"


KEYED = """
rows: {type: read_file, path: in/1.csv}
keyed: {type: surrogate_key, from: rows, column: sk}
load: {type: write_table, from: keyed, connection: warehouse, table: keyed, keys: [sk], mode: upsert, action: create_if_missing}
"""


def lose_state(workspace):
    shutil.rmtree(workspace.root / ".headrace")


@pytest.mark.parametrize("source", [EVENTS, FILES], ids=["table", "files"])
def test_a_first_load_goes_beside_other_rows_but_a_clone_asks(workspace, feed, source):
    workspace.sql("insert into copied values (0)")
    feed(1)
    workspace.run(source + LOAD)
    lose_state(workspace)
    for _ in range(2):
        assert "it has no saved state, but run" in workspace.failure(source + LOAD)
    assert copied(workspace) == "0 1"
    headrace.reset_state(workspace.root / "flow.yaml")
    workspace.run(source + LOAD)
    assert copied(workspace) == "0 1 1"


@pytest.mark.parametrize(
    "kind", ["sqlite", "mariadb", pytest.param("postgres", marks=pytest.mark.full)]
)
def test_a_clone_goes_on_from_where_it_is_told(workspace, connect, request, kind):
    connect(warehouse=kind)
    feed = request.getfixturevalue("feed")
    workspace.sql("drop table copied")
    stages = EVENTS + LOAD.replace("copied", "copied, action: create_if_missing")
    feed(1)
    workspace.run(stages)
    lose_state(workspace)
    feed(2)
    assert "headrace state set" in workspace.failure(stages)
    headrace.set_state(workspace.root / "flow.yaml", 1)
    workspace.run(stages)
    assert copied(workspace) == "1 2"


@pytest.mark.parametrize(
    ("more", "statement"),
    [("", "delete from copied"), (", mode: upsert, keys: [id]", "select 1")],
    ids=["emptied", "upsert"],
)
def test_a_clone_that_can_repeat_nothing_starts_again(workspace, feed, more, statement):
    stages = EVENTS + LOAD.replace("copied", f"copied{more}")
    feed(1)
    workspace.run(stages)
    lose_state(workspace)
    workspace.sql(statement)
    workspace.run(stages)
    assert copied(workspace) == "1"


def test_a_clone_does_not_give_old_keys_again(workspace, feed):
    feed(1)
    workspace.run(KEYED)
    lose_state(workspace)
    assert "Stage keyed: it has no saved state" in workspace.failure(KEYED)


@pytest.mark.parametrize("path", ["out/all.csv", "out/all.csv/"])
def test_a_clone_does_not_append_old_rows_to_a_file(workspace, feed, path):
    stages = to_file(path, more=", if_exists: append")
    feed(1)
    workspace.run(stages)
    workspace.run(stages.replace(EVENTS, FILES))
    lose_state(workspace)
    assert f"{path} is there already" in workspace.failure(stages)


def test_dated_names_leave_one_row_in_the_ledger(workspace, feed):
    stages = to_file("out/${D}.csv", EVENTS.replace(", incremental: {column: id}", "")) + LOAD
    for day in DAYS:
        workspace.run(stages, {"D": day}, "parameters: {D: {}}")
    assert workspace.sql("select count(*) from headrace_ledger") == ["1"]
