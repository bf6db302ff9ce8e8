import pyarrow as pa
import pytest

from headrace.connectors.database import Supply
from headrace.connectors.snowflake import bulk
from headrace.connectors.snowflake.database import SnowflakeDatabase
from headrace.connectors.tables import Load
from headrace.model.errors import RunError

IDS = Load(
    stage="save",
    table=("T",),
    preparation="none",
    mode="insert",
    keys=(),
    columns={"ID": "integer"},
)
REPLACEMENT = IDS.model_copy(update={"preparation": "replace"})


def supply(*batches):
    return Supply((), None, lambda fields: (pa.record_batch({"id": ids}) for ids in batches))


def flow(settings, columns="{id: integer}"):
    return f"""
        rows: {{type: read_file, path: in.csv, columns: {columns}}}
        save: {{type: write_table, from: rows, connection: warehouse, table: t, {settings}}}
    """


@pytest.fixture
def stocked(account):
    account.sql("create table t (id integer)", "insert into t values (7)")
    account.workspace.write("in.csv", "id\n1\n2\n")
    return account


def test_rows_go_by_put_and_copy_before_the_transaction(stocked, workspace):
    workspace.run(flow("action: truncate"))
    assert workspace.sql("select * from t") == ["1", "2"]
    (copy,) = stocked.sent("COPY INTO")
    # fakesnow loads the same with or without these.
    for option in ("USE_LOGICAL_TYPE = TRUE", "BINARY_AS_TEXT = FALSE", "NULL_IF = ()"):
        assert option in copy
    assert [sql.split()[0] for sql in stocked.in_transactions()] == ["DELETE", "INSERT", "COMMIT"]


def test_each_load_has_a_folder_of_files_of_bounded_size(stocked, monkeypatch):
    monkeypatch.setattr(bulk, "FILE_BYTES", 1)
    with stocked.database() as database:
        statements = database.statements(database.dialect, IDS)
        assert database.send(statements, "t", supply([1], [], [2, 3])) == 3
        assert database.send(statements, "t", supply([4])) == 1
    places = {(sql.split()[2].split("/")[1], sql.split()[1]) for sql in stocked.sent("PUT")}
    assert places == {
        ("load_1", "'file://part_1.parquet'"),
        ("load_1", "'file://part_2.parquet'"),
        ("load_2", "'file://part_1.parquet'"),
    }
    assert stocked.sql("select * from t") == ["1", "2", "3", "4", "7"]


def test_a_lost_file_fails_the_run(stocked, workspace, monkeypatch):
    monkeypatch.setattr(bulk.Stage, "_put", lambda *arguments: None)
    assert "2 rows went to Snowflake, but it loaded 0" in workspace.failure(
        flow("action: truncate")
    )
    assert workspace.sql("select * from t") == ["7"]


def test_work_tables_never_end_a_transaction(stocked):
    with stocked.database() as database:
        database.keep("work", "SELECT 1 AS n")
        database.prepare(IDS, supply([1]))
        database.begin(will_sign=True)
        assert database.load(IDS, supply()) == 1
        database.drop("work")
        with pytest.raises(RunError, match="commit half a load"):
            database.keep("more", "SELECT 1 AS n")
    assert stocked.sql("select * from t") == ["7"]


def test_a_truncate_before_the_load_is_undone_with_it(stocked, workspace):
    settings = "before_sql: truncate table t, after_sql: insert into absent values (1)"
    assert "ABSENT" in workspace.failure(flow(settings))
    assert workspace.sql("select * from t") == ["7"]


@pytest.mark.parametrize("remark", ["", "-- update this first\\n", "/* a */ " + " " * 40])
def test_ddl_around_a_load_stays_outside_its_transaction(stocked, workspace, remark):
    before, after = "create table a (n int)", "create table b as select * from t"
    settings = f'before_sql: "{remark}{before}", after_sql: "{remark}{after}"'
    workspace.run(flow(settings))
    assert workspace.sql("select * from b") == ["1", "2", "7"]


def test_a_replacement_is_one_statement_that_keeps_the_grants(stocked, workspace):
    workspace.run(flow("action: replace"))
    (swap,) = stocked.sent("CREATE OR REPLACE")
    assert swap.endswith("COPY GRANTS")
    assert workspace.sql("select table_name, comment from information_schema.tables") == ["T|null"]
    assert workspace.sql("select * from t") == ["1", "2"]


def test_a_replacement_is_known_to_have_landed_before_it_is_tidied(stocked, monkeypatch):
    with stocked.database() as database:
        database.stage_table(REPLACEMENT, supply([1]), "run")
        assert not database.has_published_table(REPLACEMENT, "run")
        with monkeypatch.context() as patch:
            patch.setattr(SnowflakeDatabase, "_tidy", lambda *arguments: None)
            database.publish_table(REPLACEMENT, "run")
    with stocked.database() as database:
        assert database.has_published_table(REPLACEMENT, "run")
        assert database.table_names() == ["T"]
        assert database.has_published_table(REPLACEMENT, "run")
    assert stocked.sql("select * from t") == ["1"]


def test_creating_a_schema_does_not_move_the_session(stocked, workspace):
    workspace.run("""
        rows: {type: read_file, path: in.csv}
        new: {type: write_table, from: rows, connection: warehouse, table: hr.t, action: create}
        old: {type: write_table, from: rows, connection: warehouse, table: t}
    """)
    assert workspace.sql("select table_schema, table_name from information_schema.tables") == [
        *("HR|T", "PUBLIC|HEADRACE_LEDGER", "PUBLIC|T")
    ]


def test_keys_match_by_code_point_whatever_their_collation(account, workspace):
    create = "create table t (id varchar collate 'en-ci', n integer)"
    account.sql(create, "insert into t values ('a', 1), (null, 2)")
    workspace.write("in.csv", "id,n\nA,3\n,4\n")
    workspace.run(flow("mode: upsert, keys: [id]", "{id: varchar, n: integer}"))
    assert workspace.sql("select * from t") == ["A|3", "a|1", "null|4"]


def test_json_becomes_a_variant(account, workspace):
    workspace.write("in.csv", 'doc\n"{""a"":[1,null]}"\n')
    workspace.run(flow("action: create", "{doc: json}"))
    workspace.run(flow("action: append", "{doc: json}"))
    assert workspace.sql("select doc:a[0]::int from t") == ["1", "1"]


def test_a_number_that_a_variant_would_round_fails_the_run(account, workspace):
    digits = "1234567890" * 4
    workspace.write("in.csv", f'doc\n"[""{digits}""]"\n')
    workspace.run(flow("action: create", "{doc: json}"))
    workspace.write("in.csv", f"doc\n[{digits}]\n")
    for action in ("append", "replace"):
        message = workspace.failure(flow(f"action: {action}", "{doc: json}"))
        assert "Column DOC holds JSON with a number too long" in message
    assert workspace.sql("select * from t") == [f'["{digits}"]']


@pytest.mark.parametrize(
    ("native", "declared", "value"),
    [("array", "json", "1"), ("object", "json", "[]"), ("binary(1)", "binary", "ABCD")],
)
def test_a_value_that_a_narrower_type_would_change_is_a_bad_row(
    account, workspace, native, declared, value
):
    account.sql(f"create table t (v {native})")
    workspace.write("in.csv", f"v\n{value}\n")
    message = workspace.failure(flow("action: append", f"{{v: {declared}}}"))
    assert f"its type, {native.upper()}" in message


def test_a_time_with_nanoseconds_gets_no_column(account, workspace):
    workspace.write("in.csv", "opens\n08:00:00.000000200\n")
    message = workspace.failure(flow("action: create", "{opens: time(9)}"))
    assert "opens: Snowflake's driver cannot give a time(9) back" in message
