"""Where an imported job could run and still give another result than the old one."""

import pytest
from importing.datastage_exports import Job, connector, dsx, imported, isx, ran, tree, written
from importing.test_datastage_formats import BY_HAND, ORACLE, copying, on_the_embedded_database
from importing.test_datastage_sequences import Sequence, run
from importing.test_datastage_stages import BY_SHOP, staged, variables

import headrace
from headrace.operations import sequences


def drawing(kind, name="job", state="/keys/orders.sf"):
    job = Job(name)
    is_generator = kind == "generator"
    if is_generator:
        job.stage("it", "PxSurrogateKeyGeneratorN", {"output_key": "K", "sk_id": state})
    else:
        job.stage("it", "CTransformerStage", {"SurKeyStateFile": state})
    job.read("rows", "it", "Shop")
    job.write("it", "K bigint" if is_generator else "K bigint = NextSurrogateKey()")
    return job


@pytest.mark.parametrize(("kind", "last"), [("generator", "41"), ("transformer", "key=41")])
def test_keys_are_drawn_only_once_the_last_one_is_set(workspace, kind, last):
    workspace.write("rows.csv", "a\nb\n")
    (job,) = imported(workspace, dsx(drawing(kind))).jobs
    assert (job.status, len(job.to_set)) == ("ready", 1)
    flow = workspace.root / job.file
    with pytest.raises(headrace.RunFailed, match="headrace state set"):
        headrace.run(flow)
    headrace.set_state(flow, last, stage="it")
    for expected in ("42|43", "44|45"):
        headrace.run(flow)
        assert written(workspace) == expected


@pytest.mark.parametrize("other", ["generator", "transformer"])
def test_a_transformer_cannot_share_its_keys(workspace, other):
    report = imported(workspace, dsx(drawing("transformer"), drawing(other, "second")))
    assert [job.status for job in report.jobs] == ["needs_work"] * 2


def test_key_files_of_one_name_are_different_sequences(workspace):
    workspace.write("rows.csv", "a\n")
    imported(workspace, dsx(drawing("generator"), drawing("generator", "second", "/b/orders.sf")))
    headrace.set_state(workspace.root / "flows/job.yaml", 5)
    with pytest.raises(headrace.RunFailed, match="last key"):
        headrace.run(workspace.root / "flows/second.yaml")


def loading(**usage):
    job = Job()
    usage = {"GenerateSQL": 1, "TableName": "t"} | usage
    job.stage("shop", "OracleConnectorPX", connector(ORACLE, **usage))
    job.read("rows", "shop", "*ID integer; Town")
    return job


@pytest.mark.parametrize(("mode", "rows"), [(4, "1|c 2|z"), (1, "1|c"), (9, "1|old 2|y")])
def test_rows_of_one_key_apply_in_turn(workspace, mode, rows):
    workspace.write("rows.csv", "1,b\n2,y\n1,d\n2,z\n1,c\n")
    table = "create table t (id integer primary key, town varchar); insert into t values (1, 'old')"
    on_the_embedded_database(workspace, loading(WriteMode=mode), *table.split("; "))
    assert workspace.sql("from t") == rows.split()


def test_a_table_action_is_not_moved_to_the_statements_table(workspace):
    job = loading(TableName="other", TableAction=3, GenerateSQL=0, SQL=BY_HAND)
    assert "another table" in imported(workspace, dsx(job)).jobs[0].causes[0]


def test_an_odbc_source_has_no_kind_until_someone_chooses_one(workspace):
    job = Job()
    job.stage(
        "shop", "ODBCConnectorPX", connector({"DataSource": "dsn"}, GenerateSQL=1, TableName="t")
    )
    job.write("shop", "ID integer")
    report = imported(workspace, dsx(job))
    assert (report.jobs[0].status, report.connections[0].to_fill_in[0]) == ("ready", "type")
    workspace.write("headrace.yaml", "format: 1\nconnections:\n  dsn: {type: choose_one}\n")
    with pytest.raises(headrace.HeadraceError, match="kind of database"):
        headrace.run(workspace.root / "flows/job.yaml")


def sparse(query):
    job = staged("PxLookup")
    own = connector(ORACLE, GenerateSQL=0, SQL={"SelectStatement": query})
    job.stage("shop", "OracleConnectorPX", own)
    job.read("rows", "it", "N integer?")
    options = {"sent": {"lookup\\type": "pxbridge"}, "received": {"LookupFail": "continue"}}
    job.link("shop", "it", "Town?", name="towns", kind=2, **options)
    job.write("it", "N integer? = rows.N; Town? = towns.Town")
    return job


def test_a_sparse_lookup_gives_every_match_and_none_for_a_null(workspace):
    workspace.write("rows.csv", "1\n\n2\n")
    table = "create table t as from (values (1, 'a'), (1, 'b'), (2, 'x'), (null, 'n')) v(id, town)"
    job = sparse("select town from t where (id = ORCHESTRATE.N) and town <> 'x'")
    on_the_embedded_database(workspace, job, table)
    assert written(workspace, ordered=False) == ",|1,a|1,b|2,"


@pytest.mark.parametrize(
    "query",
    [
        "select max(town) town from t where id = ORCHESTRATE.N",
        "select town from t where id = ORCHESTRATE.N and rownum = 1",
        "select town from t where id = ORCHESTRATE.N or id = 0",
        "select town from t where id >= ORCHESTRATE.N",
        "select town from t where not (a = 1 and id = ORCHESTRATE.N and b = 2)",
    ],
)
def test_a_sparse_lookup_that_does_more_needs_work(workspace, query):
    assert "sparse" in imported(workspace, dsx(sparse(query))).jobs[0].causes[0]


def test_a_stable_sort_keeps_the_order_that_a_join_gave(workspace):
    job = staged("PxJoin", BY_SHOP)
    job.stage("first", "PxSort", {"key": tree("key", "Land"), "unique": "unique"})
    job.read("left", "it", "Shop; Size integer")
    job.read("right", "it", "Shop; Land")
    job.link("it", "first", "Shop; Size integer; Land")
    job.write("first", "Shop; Size integer")
    ran(workspace, job, left="b,1|a,9|a,2", right="b,NO|a,NO")
    assert written(workspace) == "a,9"


def test_a_transformer_passes_no_null_to_a_column_that_forbids_it(workspace):
    job = staged("CTransformerStage")
    job.read("rows", "it", "Shop; Size integer?")
    job.write("it", "Size integer = rows.Size")
    with pytest.raises(headrace.RunFailed, match="Size"):
        ran(workspace, job, rows="a,")


def test_fixed_widths_keep_their_blanks(workspace):
    fixed = "final_delim=end, delim=none"
    job = copying("Code char(3); Town char(2)", fixed, "final_delim=end, delim=','")
    ran(workspace, job, rows="N    |AT Gr")
    assert written(workspace) == "N  ,  |AT ,Gr"


@pytest.mark.parametrize(
    ("declared", "layout"),
    [
        ("Day date ~ default='2000-01-01'", "final_delim=end, delim=','"),
        ("Code char(3)", "final_delim=end, delim=none, padchar='0'"),
    ],
)
def test_a_layout_that_changes_values_needs_work(workspace, declared, layout):
    assert imported(workspace, dsx(copying(declared, layout))).jobs[0].status == "needs_work"


def test_other_spellings_are_said_in_the_flow_and_the_report(workspace):
    job = copying("Code char(3); Rate double ~ delim=','", "final_delim=end, delim=','")
    report = imported(workspace, dsx(job))
    assert report.jobs[0].status == "ready"
    for text in (report.page(), " ".join(workspace.read("flows/job.yaml").split())):
        assert "is not padded" in text
        assert "shortest spelling" in text


def test_a_default_that_names_another_parameter_is_not_taken_for_a_text(workspace):
    job = Job(parameters=[("Name", "#Places.File#")])
    job.stage("it", "PxCopy")
    job.read("rows", "it", "A")
    job.write("it", "A", received={"file": "#Name#.csv"})
    with pytest.raises(headrace.RunFailed, match="Name has no value"):
        ran(workspace, job, rows="a")


def test_an_isx_transformer_remembers_and_constrains(workspace):
    job = staged("CTransformerStage", StageVars=variables("Old = New; New = rows.N", New="7"))
    job.read("rows", "it", "N integer")
    job.write("it", "Before integer = Old", sent={"Constraint": "rows.N <> 2"})
    ran(workspace, job, export=isx(job), rows="1|2|3")
    assert written(workspace) == "7|2"


@pytest.mark.parametrize(
    ("source", "only_on_success", "notes"), [("rows", 1, "x"), ("gone", 0, "x"), ("gone", 1, "")]
)
def test_commands_around_a_job_become_a_sequence(workspace, source, only_on_success, notes):
    job = Job(
        parameters=[("Word", "none")],
        BeforeSubr=f"DSU.ExecSH\\echo #Word# > {source}.csv",
        AfterSubr="DSU.ExecSHSilent\\echo #Word# >> notes.csv",
        ControlAfterSubr=only_on_success,
    )
    flow, around = imported(workspace, dsx(copying("A", "final_delim=end", job=job))).jobs
    assert (flow.name, around.name, around.status) == ("job_stages", "job", "needs_work")
    workspace.write("notes.csv", "")
    path = workspace.write(around.file, workspace.read(around.file).replace("approved: false", ""))
    if source == "rows":
        sequences.run(path, {"Word": "x"})
        assert written(workspace) == "x"
    else:
        with pytest.raises(headrace.RunFailed):
            sequences.run(path, {"Word": "x"})
    assert written(workspace, "notes") == notes


def test_a_command_ends_before_the_next_trigger_is_taken(workspace):
    job = Sequence()
    job.command("start", "true")
    job.command("slow", "sleep 1; echo slow >> notes.csv")
    job.note("quick")
    job.trigger("start", "slow")
    job.trigger("start", "quick")
    run(workspace, job)
    assert written(workspace, "notes") == "slow|quick"


def test_a_statement_may_place_one_column_twice(workspace):
    workspace.write("rows.csv", "1,Oslo\n")
    values = "ORCHESTRATE.ID, ORCHESTRATE.Town, ORCHESTRATE.Town"
    by_hand = {"InsertStatement": f"insert into t (id, town, first_town) values ({values})"}
    table = "create table t (id integer, town varchar, first_town varchar)"
    on_the_embedded_database(workspace, loading(GenerateSQL=0, SQL=by_hand), table)
    assert workspace.sql("from t") == ["1|Oslo|Oslo"]


@pytest.mark.parametrize("kind", ["PxRemDup", "PxAggregator"])
def test_groups_stay_in_the_order_that_the_job_sorted_them_in(workspace, kind):
    counting = {"selection": "count", "countField": "N"} if kind == "PxAggregator" else {}
    job = staged(kind, {"key": tree("key", "Size")} | counting)
    job.stage("falling", "PxSort", {"key": tree("key", ("Size", {"asc\\desc": "desc"}), "Shop")})
    job.stage("pass", "PxCopy")
    job.stage("top", "PxHead", {"nrecs": 2})
    job.read("rows", "falling", "Shop; Size integer")
    job.link("falling", "pass", "Shop; Size integer")
    job.link("pass", "it", "Shop; Size integer")
    job.link("it", "top", "Size integer")
    job.write("top", "Size integer")
    ran(workspace, job, rows="a,1|b,9|c,5|d,9")
    assert written(workspace) == "9|5"


@pytest.mark.parametrize(
    "layout",
    ["final_delim=end, delim=','", "final_delim=end, delim=none, quote=none", "delim=end"],
)
def test_a_record_of_one_field_is_a_whole_line(workspace, layout):
    lines = 'a,b|{"a":1,"b":2}|c'
    ran(workspace, copying("Line varchar(20)", layout), rows=lines)
    assert written(workspace) == lines


def data_set(job, stage, *link, **options):
    job.stage(stage, "PxDataSet", {"dataset": f"{stage}.parquet"})
    job.link(*link, received={"RTColumnProp": 1}, **options)


def columns_in(workspace, flow, stage):
    return [each.name for each in headrace.preview(workspace.root / flow, stage).columns]


def test_propagation_brings_no_column_that_the_import_added(workspace):
    first = Job("first")
    first.stage("stream", "PxDataSet", {"dataset": "stream.parquet"})
    first.read("rows", "stream", "Shop; Note")
    ran(workspace, first, rows="a,x|b,y")
    job = staged("PxLookup")
    data_set(job, "stream", "stream", "it", "Shop", name="rows")
    options = {"kind": 2, "received": {"LookupFail": "reject"}}
    job.read("shops", "it", "Code @ UpCase(rows.Shop); Town", **options)
    data_set(job, "found", "it", "found", "Town = shops.Town", name="hits")
    data_set(job, "missed", "it", "missed", "Shop", name="misses", kind=3)
    ran(workspace, job, shops="A,Oslo")
    assert columns_in(workspace, "flows/job.yaml", "found") == ["Shop", "Note", "Town"]
    assert columns_in(workspace, "flows/job.yaml", "missed") == ["Shop", "Note"]


def test_propagation_brings_back_no_column_that_a_link_left_out(workspace):
    first = Job("first")
    first.stage("towns", "PxDataSet", {"dataset": "towns.parquet"})
    first.read("rows", "towns", "Shop; Town")
    ran(workspace, first, rows="a,Oslo")
    job = staged("PxJoin", BY_SHOP)
    job.stage("fewer", "PxCopy")
    job.read("staff", "fewer", "Shop; Salary")
    job.link("fewer", "it", "Shop")
    data_set(job, "towns", "towns", "it", "Shop")
    data_set(job, "both", "it", "both", "Shop")
    ran(workspace, job, staff="a,100")
    assert columns_in(workspace, "flows/job.yaml", "both") == ["Shop", "Town"]


def through_jdbc(url, name="job"):
    job = Job(name)
    job.stage("shop", "JDBCConnectorPX", connector({"URL": url}, GenerateSQL=1, TableName="t"))
    job.write("shop", "ID integer")
    return job


def test_a_url_that_chooses_a_schema_needs_work(workspace):
    job = through_jdbc("jdbc:db2://db:50000/shop:currentSchema=OLD;")
    assert "currentSchema" in imported(workspace, dsx(job)).jobs[0].causes[0]


def test_servers_that_differ_only_in_their_ports_stay_apart_and_keep_no_password(workspace):
    jobs = (through_jdbc(f"jdbc:mysql://etl:hush@db:{n}/shop", f"on_{n}") for n in (3306, 3307))
    imported(workspace, dsx(*jobs))
    found = headrace.open_project(workspace.root).settings.connections.values()
    assert [each["port"] for each in found if each["type"] == "mysql"] == ["3306", "3307"]
    assert "hush" not in workspace.read("headrace.yaml")
