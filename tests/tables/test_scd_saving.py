"""An scd stage's rows are saved as by any upsert, whether or not the load can spare its matching."""

import pytest
from tables.table_flows import write_rows

import headrace

TABLE = "(sk integer, id integer, tier varchar(6), v integer, s date, e date)"
OLD, CURRENT = "1, 1, 'A', 1, '2024-04-01', '2024-05-01'", "2, 1, 'B', 2, '2024-05-01', null"
PAST, CLOSED = "1|1|A|1|2024-04-01|2024-05-01", "2|1|B|2|2024-05-01|2024-06-01"
NEW = ["3|1|C|3|2024-06-01|null", "4|2|D|1|2024-06-01|null"]


def stages(read="table: dim", save="from: history, keys: [id, v]", between="", stored="dim"):
    return (
        f"dim: {{type: read_table, connection: warehouse, {read}}}\n"
        "feed: {type: read_file, path: in.csv}\n"
        f"history: {{type: scd, from: {{dimension: {stored}, changes: feed}}, keys: id,"
        " version: v, start: s, end: e, surrogate_key: sk}\n"
        f"{between}\n"
        f"save: {{type: write_table, connection: warehouse, table: dim, mode: upsert, {save}}}"
    )


def saved(workspace, flow):
    workspace.run(flow, as_of="2024-06-01")
    return workspace.sql("select * from dim")


@pytest.fixture
def dim(warehouse):
    warehouse.sql(f"create table dim {TABLE}", f"insert into dim values ({OLD}), ({CURRENT})")
    write_rows(warehouse, "id,tier 1,C 2,D")
    return warehouse


@pytest.mark.parametrize("keys", ["id, v", "sk", "id, s"])
def test_any_keys_of_a_version_give_the_same_table(dim, keys):
    assert saved(dim, stages(save=f"from: history, keys: [{keys}]")) == [PAST, CLOSED, *NEW]
    assert "Sent 3 rows; 3 landed." in dim.log()


def test_the_plan_shows_that_new_versions_are_not_matched(workspace):
    workspace.sql(f"create table dim {TABLE}")
    write_rows(workspace, "id,tier 1,C")
    assert "WHEN NOT MATCHED" not in headrace.compile(workspace.flow(stages())).sql


def test_a_closed_version_may_have_the_highest_number(dim):
    dim.sql("update dim set v = 7 where sk = 1")
    assert saved(dim, stages())[2] == "3|1|C|8|2024-06-01|null"


def test_a_later_stage_changes_closed_versions_too(dim):
    lower = "low: {type: transform, from: history, columns: {tier: lower(tier)}}"
    rows = saved(dim, stages(save="from: low, keys: [id, v]", between=lower))
    assert rows == [PAST, *(row.lower() for row in (CLOSED, *NEW))]


def test_mapped_columns_change_closed_versions_too(dim):
    rows = saved(dim, stages(save="from: history, keys: [id, v], map: {tier: v, v: v}"))
    assert rows[1] == CLOSED.replace("B", "2")


def test_values_that_were_changed_on_their_way_in_are_written_back(dim):
    lower = "low: {type: transform, from: dim, columns: {tier: lower(tier)}}"
    assert saved(dim, stages(between=lower, stored="low")) == [PAST, CLOSED.lower(), *NEW]


def test_a_version_that_the_stage_did_not_see_is_overwritten(dim):
    dim.sql("insert into dim values (9, 2, 'hidden', 1, '2024-01-01', null)")
    seen = "seen: {type: filter, from: dim, where: sk < 9}"
    assert saved(dim, stages(between=seen, stored="seen")) == [PAST, CLOSED, *NEW]


def test_another_table_gains_the_closed_version(dim):
    dim.sql("create table other as select * from dim", "delete from dim")
    assert saved(dim, stages(read="table: other")) == [CLOSED, *NEW]


def test_a_statement_before_the_load_is_taken_into_account(dim):
    save = "from: history, keys: [id, v], before_sql: delete from dim"
    assert saved(dim, stages(save=save)) == [CLOSED, *NEW]


def test_an_earlier_load_is_taken_into_account(dim):
    first = (
        "first: {type: write_table, from: history, connection: warehouse, table: dim,"
        " mode: upsert, keys: [id, v]}"
    )
    assert saved(dim, stages(between=first)) == [PAST, CLOSED, *NEW]


def test_stored_rows_that_share_a_key_are_all_overwritten(dim):
    dim.sql("update dim set v = 2")
    assert saved(dim, stages()) == [CLOSED, CLOSED, *NEW]
