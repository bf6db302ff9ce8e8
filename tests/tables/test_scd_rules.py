"""The scd stage, rule by rule."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from tables.table_flows import problem, rejected, write_rows

import headrace

ALL = "select * from dim"
DATED = "version: v, start: s, end: e"
NOW = "2024-06-01"
BAD = "\nbad: {{type: write_file, from: {}.rejects, path: bad.csv}}"


def keeping(settings=DATED, save="mode: upsert, keys: [id, v]", feed=""):
    return (
        "dim: {type: read_table, connection: warehouse, table: dim}\n"
        f"feed: {{type: read_file, path: in.csv, {feed}}}\n"
        f"history: {{type: scd, from: {{dimension: dim, changes: feed}}, keys: id, {settings}}}\n"
        f"save: {{type: write_table, from: history, connection: warehouse, table: dim, {save}}}"
    )


def run(workspace, text, stages=None, as_of=NOW):
    write_rows(workspace, text)
    return workspace.run(stages or keeping(), as_of=as_of)


def failure(workspace, text, stages=None, as_of=NOW):
    write_rows(workspace, text)
    return workspace.failure(stages or keeping(), as_of=as_of)


@pytest.fixture
def dim(warehouse):
    warehouse.sql(
        "create table dim (id integer, tier varchar(6), v integer, s date, e date,"
        " primary key (id, v))",
        "insert into dim values (1, 'A', 1, '2024-05-01', null), (3, null, 1, '2024-05-01', null)",
    )
    return warehouse


BEFORE = ["1|A|1|2024-05-01|null", "3|null|1|2024-05-01|null"]


def test_null_is_a_value_and_only_changed_rows_are_saved(dim):
    assert run(dim, "id,tier,other 01,A,x 3,gold,y 3,gold,z").rows["history"] == 2
    assert dim.sql(ALL)[1:] == ["3|gold|2|2024-06-01|null", "3|null|1|2024-05-01|2024-06-01"]


def test_differing_rows_for_a_key_fail_and_write_nothing(dim):
    assert "line 2: changes to id = 9 differ" in failure(dim, "id,tier 9,gold 9,silver 1,B")
    assert dim.sql(ALL) == BEFORE
    run(dim, "id,tier 9,gold")
    assert dim.sql(ALL) == [*BEFORE, "9|gold|1|2024-06-01|null"]


def test_a_rerun_with_an_open_end_changes_nothing(dim):
    stages = keeping(DATED + ", open_end: 9999-12-31")
    for day, tier in enumerate(["small", "large", "large", "large"], 1):
        run(dim, f"id,tier 2,{tier}", stages, f"2024-06-0{day}")
    wanted = ["2|large|2|2024-06-02|9999-12-31", "2|small|1|2024-06-01|2024-06-02"]
    assert dim.sql(ALL + " where id = 2") == wanted
    assert "last version ended, at 9999-12-31" in failure(dim, "id,tier 2,x", as_of="2024-07-01")


def test_effective_times(dim):
    stages = keeping(DATED + ", effective: at, open_end: 9999-12-31") + BAD.format("history")
    run(dim, "id,tier,at 1,B,2024-05-05", stages)
    wanted = ["1|A|1|2024-05-01|2024-05-05", "1|B|2|2024-05-05|9999-12-31", BEFORE[1]]
    assert dim.sql(ALL) == wanted
    rows = "1,A,2024-05-04 3,x,2024-05-01 3,y,2024-05-09 4,x, 5,x,9999-12-31 6,x,2024-05-01"
    run(dim, f"id,tier,at {rows} 6,y,2024-05-01", stages)
    assert dim.sql(ALL) == wanted
    late = (
        "the change to id = 3 at 2024-05-01 is not later than its latest version, from 2024-05-01"
    )
    assert [line.split(",", 3)[3] for line in rejected(dim)] == [
        late,
        f"rejected with another row of its key, where {late}",
        "at: null is not allowed",
        "the change to id = 5 at 9999-12-31 is not earlier than open_end",
        *["changes to id = 6 at 2024-05-01 differ"] * 2,
    ]


def test_times_are_kept_in_utc(warehouse):
    warehouse.sql("create table dim (id integer, s timestamp, e timestamp)")
    feed = "columns: {id: integer, at: timestamptz}"
    stages = keeping(
        "start: s, end: e, effective: at, missing: close", "mode: upsert, keys: [id, s]", feed
    )
    run(warehouse, "id,at 1,2024-06-01T10:00+09:00", stages)
    run(warehouse, "id,at", stages, "2024-06-01 10:30+09:00")
    assert warehouse.sql(ALL) == ["1|2024-06-01 01:00:00|2024-06-01 01:30:00"]


def test_a_column_that_the_changes_lack_keeps_its_value_and_a_closed_key_returns(dim):
    stages = keeping(DATED + ", missing: close")
    run(dim, "id 3", stages)
    run(dim, "id 1 3", stages, "2024-07-01")
    assert dim.sql(ALL) == ["1|A|1|2024-05-01|2024-06-01", "1|A|2|2024-07-01|null", BEFORE[1]]


@pytest.mark.parametrize("at", ["feed", "history"])
def test_rejects_close_no_key_unless_allowed(dim, at):
    feed = "columns: {id: integer, tier: varchar}" if at == "feed" else ""
    stages = keeping(DATED + ", missing: close", feed=feed) + BAD.format(at)
    assert "would make history close keys" in failure(dim, "id,tier 1,A 3x,", stages)
    assert dim.sql(ALL) == BEFORE
    run(dim, "id,tier 1,A 3x,", stages.replace(f"{at}: {{", f"{at}: {{max_rejects: 1, "))
    assert dim.sql(ALL) == [BEFORE[0], "3|null|1|2024-05-01|2024-06-01"]


def test_a_rejected_change_does_not_count_as_missing(dim):
    run(dim, "id,tier 1,too-long", keeping(DATED + ", missing: close") + BAD.format("history"))
    assert dim.sql(ALL) == [BEFORE[0], "3|null|1|2024-05-01|2024-06-01"]


def test_a_key_is_not_closed_before_it_starts(dim):
    stages = keeping(DATED + ", missing: close")
    assert "id = 1 cannot be closed before" in failure(dim, "id,tier", stages, "2024-04-01")


def test_two_current_rows_fail_the_run_even_for_another_key(dim):
    dim.sql("insert into dim values (3, 'x', 2, '2024-05-02', null)")
    stages = keeping() + BAD.format("history")
    assert "has 2 current rows for id = 3" in failure(dim, "id,tier 1,B", stages)


@pytest.mark.parametrize("others", [[], [10**9], ["null"]], ids=["dense", "sparse", "null"])
@pytest.mark.parametrize("twice", [-33, -1, 0, 32])
def test_a_second_current_row_is_found_among_keys_in_no_order(warehouse, others, twice):
    keys = [*range(40, -40, -1), *others]
    rows = ", ".join(f"({key}, 'A', 1, '2024-05-01', null)" for key in keys)
    warehouse.sql(
        "create table dim (id integer, tier varchar(6), v integer, s date, e date)",
        f"insert into dim values {rows}",
    )
    run(warehouse, "id,tier 1,B")
    assert warehouse.sql("select id, tier from dim where v = 2") == ["1|B"]
    warehouse.sql(f"insert into dim values ({twice}, 'x', 2, '2024-05-02', null)")
    assert f"has 2 current rows for id = {twice}" in failure(warehouse, "id,tier 1,B")


def test_two_current_rows_with_a_null_key_fail_the_run(warehouse):
    rows = ", ".join(f"({key}, 'A', 1, '2024-05-01', null)" for key in [*range(80), "null", "null"])
    warehouse.sql(
        "create table dim (id integer, tier varchar(6), v integer, s date, e date)",
        f"insert into dim values {rows}",
    )
    assert "has 2 current rows for id = null" in failure(warehouse, "id,tier 1,B")


def test_a_sequence_number_can_order_changes(warehouse):
    warehouse.sql("create table dim (id integer, tier varchar(6), v integer, a integer)")
    settings = "version: v, active: a, active_values: [1, 0], effective: n, missing: close"
    stages = keeping(settings, feed="columns: {id: integer, tier: varchar, n: integer}")
    run(warehouse, "id,tier,n 4,paid,10 4,draft,9", stages)
    run(warehouse, "id,tier,n 5,new,11", stages)
    assert warehouse.sql(ALL) == ["4|draft|1|0", "4|paid|2|0", "5|new|1|1"]


def test_a_date_start_with_a_timestamp_end(warehouse):
    warehouse.sql("create table dim (id integer, tier varchar(6), v integer, s date, e timestamp)")
    stages = keeping(DATED + ", open_end: 9999-12-31, missing: close")
    run(warehouse, "id,tier 1,A 2,A", stages)
    run(warehouse, "id,tier 1,B", stages, "2024-06-02 10:00")
    assert warehouse.sql("select max(e) from dim where v = 1") == ["2024-06-02 00:00:00"]


def test_a_unique_end_passes_from_the_old_version_to_the_new(warehouse):
    warehouse.sql(
        "create table dim (id integer, tier varchar(6), v integer, s date, e date, unique (id, e))",
        "insert into dim values (1, 'A', 1, '2024-05-01', '9999-12-31')",
    )
    run(warehouse, "id,tier 1,B", keeping(DATED + ", open_end: 9999-12-31") + BAD.format("save"))
    assert warehouse.sql("select tier, e from dim") == ["A|2024-06-01", "B|9999-12-31"]


def test_two_runs_at_once_make_one_version(dim):
    write_rows(dim, "id,tier 1,new")
    flow = dim.flow(keeping())
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: dim.command("run", flow), range(2)))
    assert [result.returncode for result in results] == [0, 0]
    assert dim.sql("select v from dim where id = 1") == ["1", "2"]


@pytest.mark.parametrize(
    ("settings", "save", "wanted"),
    [
        (DATED, "mode: upsert, keys: [id]", "Use [id, v] or [id, s]"),
        (DATED, "mode: upsert, keys: [id, v, e]", "do not identify a version"),
        (DATED, "mode: insert", "save them with `mode: upsert`"),
        (DATED, "mode: upsert, action: truncate", "save them with `mode: upsert`"),
        ("end: e", "mode: upsert", "Give the scd stage a `version`"),
        ("version: tier", "mode: upsert, keys: [id, tier]", "must be a whole number"),
        ("version: v, start: tier", "mode: upsert", "must be a date or a timestamp"),
        ("version: v, active: tier", "mode: upsert", "active_values: [Y, N]"),
        ("version: v, active: tier, active_values: [Y, Y]", "mode: upsert", "two different"),
        ("version: v, missing: close", "mode: upsert", "set `active` or `end`"),
        (DATED + ", open_end: never", "mode: upsert", "not a valid date"),
        (DATED + ", overwrite: [v]", "mode: upsert", "appears twice"),
        (DATED + ", effective: nope", "mode: upsert", "Unknown column nope"),
    ],
)
def test_flows_that_do_not_compile(dim, settings, save, wanted):
    write_rows(dim, "id,tier 1,B")
    assert wanted in problem(dim, keeping(settings, save))


def test_wrong_keys_are_refused_offline(warehouse):
    assert headrace.compile(warehouse.flow(keeping()), offline=True).deferred
    stages = keeping(save="mode: upsert, keys: id")
    assert "do not identify a version" in problem(warehouse, stages, offline=True)
