"""DataStage's export formats, files, parameters, databases and containers."""

import io
import zipfile

import pytest
from importing.datastage_exports import (
    Job,
    Record,
    columns,
    connector,
    dsx,
    dsx_section,
    imported,
    isx,
    ran,
    tree,
    written,
    xml,
)

import headrace

ORACLE = {"Server": "shop", "Username": "loader", "Password": "hunter2"}


def copying(declared, layout, written_as=None, job=None, **options):
    job = job or Job()
    job.stage("pass", "PxCopy")
    job.read("rows", "pass", declared, layout, **options)
    job.write("pass", declared, layout=written_as or layout)
    return job


@pytest.mark.parametrize("format", [dsx, xml, isx])
def test_each_format_gives_the_same_rows(workspace, format):
    job = Job()
    job.stage("price", "CTransformerStage")
    job.read("rows", "price", "Name; Net decimal(5,2)")
    derived = 'Gross decimal(5,1) = rows.Net * 1.25; Name = rows.Name : " é\\"'
    job.write("price", derived, sent={"Constraint": "rows.Net > 1"})
    ran(workspace, job, export=format(job), rows="a,0.5|b,10.15")
    assert written(workspace) == " 0012.6,b é\\"


def test_a_file_drops_and_cuts_as_the_old_job_did_and_counts_it(workspace):
    layout = "final_delim=end, delim=';', quote=double"
    declared = "ID integer? ~ quote=none; Name varchar(3)?"
    job = copying(declared, layout, sent={"firstLineColumnNames": "firstLineColumnNames"})
    run = ran(workspace, job, rows='a heading|085;"a;b"|3 ;|;none|4;x;y|5;abcdef|6')
    assert written(workspace) == '85;"a;b"|3;""|4;"x;y"|5;"abc"'
    assert (run.rows["rows.rejects"], run.rows["rows.altered"]) == (2, 1)


def test_nulls_dates_and_defaults_follow_each_column(workspace):
    declared = "Day date? ~ date_format='%dd/%mm/%yyyy', null_field='?'; Size integer ~ default=-1"
    job = copying(declared, "final_delim=end, delim=tab", "delim='|'")
    run = ran(workspace, job, rows="31/01/2024\tbig|?\t7")
    assert workspace.read("out.csv") == "31/01/2024|-1|\n?|7|\n"
    assert run.rows["rows_defaults.altered"] == 1


def test_fixed_widths(workspace):
    job = copying(
        "Code char(2); Town char(4)", "final_delim=end, delim=none", "final_delim=end, delim=','"
    )
    ran(workspace, job, rows="NOOslo|ATGraz")
    assert written(workspace) == "NO,Oslo|AT,Graz"


def test_a_null_that_a_file_cannot_show_drops_its_row(workspace):
    job = copying(
        "A; B?", "final_delim=end, delim=',', null_field='-'", "final_delim=end, delim=','"
    )
    assert ran(workspace, job, rows="a,-|b,c").rows["out_nulls.rejects"] == 1
    assert written(workspace) == "b,c"


def test_schema_files_give_the_layouts(workspace):
    schemas = {
        "in.osh": "// Orders\nrecord {final_delim=end, delim=';'}\n"
        "( ID: int32; // the key\n Net: nullable decimal[4,1] {null_field='//'}; Town: string )",
        "out.osh": "record {final_delim=end, delim='|', null_field='-'}"
        "(Town: string[max=2]; Net: nullable decimal[3,0]; ID: uint16;)",
    }
    job, spreads = Job(parameters=[("Folder", "$PROJDEF")]), {"RTColumnProp": 1}
    job.stage("pass", "PxCopy")
    job.read("rows", "pass", "", sent={"schemafile": "#Folder#/in.osh"}, received=spreads)
    job.write("pass", "", received={"schemafile": "/etc/out.osh", **spreads})
    assert "schema file" in imported(workspace, dsx(job)).jobs[0].causes[0]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in (schemas | {"job.dsx": dsx(job)}).items():
            archive.writestr(name, content)
    ran(workspace, job, export=packed.getvalue(), rows="1;2.5;Oslo|2;//;Graz")
    assert workspace.read("out.csv") == "Os| 002.|1\nGr|-|2\n"


def test_unread_records_take_the_reject_link(workspace):
    job = copying("N integer", "final_delim=end, delim=','", sent={"rejects": "save"})
    job.write("rows", "rejected", "bad", kind=3)
    ran(workspace, job, rows="1|x")
    assert (written(workspace), written(workspace, "bad")) == ("1", "x")


def test_a_data_set_passes_undeclared_columns_between_jobs(workspace):
    first, second, spreads = Job("first"), Job("second"), {"RTColumnProp": 1}
    for job in (first, second):
        job.stage("set", "PxDataSet")
    first.read("rows", "set", "ID integer; Town", received={"dataset": "s.ds"})
    second.stage("copy", "PxDataSet")
    second.link(
        "set",
        "copy",
        "ID integer",
        sent={"dataset": "s.ds"},
        received={"dataset": "t.ds", **spreads},
    )
    ran(workspace, first, export=dsx(first, second), rows="1,Oslo")
    headrace.run(workspace.root / "flows/second.yaml")
    assert workspace.preview("t: {type: read_file, path: t.ds, format: dataset}", "t") == ["1|Oslo"]


def test_parameters_sets_and_definitions(workspace):
    members = [
        {"Name": "Least", "Default": 2, "ParamType": 2},
        {"Name": "Login", "Default": "hunter2", "ParamType": 1},
    ]
    values = {"Identifier": "Limits", "ParamValues": "High\\SLeast=3\\SLogin=hunter2"}
    more = dsx_section("DSPARAMETERSETS", "", [Record(values, {"Parameters": members})])
    table = Record({"Identifier": "Files\\Towns"}, {"Columns": columns("*ID integer; Town?")})
    more += dsx_section("DSTABLEDEFS", "", [table])
    job = Job(parameters=[("Limits", "", 13), ("N", "x"), ("$Area", "$PROJDEF")])
    job.stage("pick", "CTransformerStage")
    job.read("rows", "pick", "N integer")
    constraint = {"Constraint": "rows.N >= Limits.Least"}
    job.write("pick", "Text = N : rows.N", sent=constraint, received={"file": "#$Area#.csv"})
    ran(workspace, job, {"$Area": "north"}, export=dsx(job, more=more), rows="1|2")
    assert written(workspace, "north") == "x2"
    assert workspace.read("parameters/Limits_High.yaml").split()[-2:] == ["Limits.Least:", "3"]
    workspace.write("t.csv", "ID,Town\n01,\n")
    assert workspace.preview("t: {type: read_file, path: t.csv, definition: Towns}", "t") == [
        "1|null"
    ]


def on_the_embedded_database(workspace, job, *statements, **parameters):
    report = imported(workspace, dsx(job))
    assert (report.jobs[0].problems, report.connections[0].type) == ([], "oracle")
    assert "hunter2" not in workspace.read("headrace.yaml") + workspace.read("flows/job.yaml")
    flow = workspace.read("flows/job.yaml").replace("shop_loader", "warehouse")
    workspace.sql(*statements)
    headrace.run(workspace.write("flows/job.yaml", flow), parameters)


def test_a_query_takes_parameters_as_values_and_as_names(workspace):
    job = Job(parameters=[("Year", "24"), ("Town", "Oslo"), ("Word", "hunter2")])
    query = {"SelectStatement": "select id from t_#Year# where town = '#Town#'"}
    job.stage(
        "shop",
        "OracleConnectorPX",
        connector(ORACLE | {"Password": "#Word#"}, GenerateSQL=0, SQL=query),
    )
    job.write("shop", "ID integer")
    table = "create table t_24 as from (values (1, 'Oslo'), (2, 'O''s')) v(id, town)"
    on_the_embedded_database(workspace, job, table, Town="O's")
    assert written(workspace) == "2"


BY_HAND = {
    "InsertStatement": "INSERT INTO t (ID, Town) VALUES (ORCHESTRATE.ID, ORCHESTRATE.Town)",
    "UpdateStatement": "UPDATE t SET Town = ORCHESTRATE.Town WHERE (ID = ORCHESTRATE.ID)",
}


@pytest.mark.parametrize(
    ("usage", "rows"),
    [
        ({"WriteMode": 0, "TableAction": 3}, "2|new 3|new"),
        ({"WriteMode": 1}, "1|old 2|new"),
        ({"WriteMode": 2}, "1|old"),
        ({"WriteMode": 4}, "1|old 2|new 3|new"),
        ({"WriteMode": 5}, "1|old 2|new 3|new"),
        ({"WriteMode": 9}, "1|old 2|old 3|new"),
        ({"WriteMode": 4, "GenerateSQL": 0, "SQL": BY_HAND}, "1|old 2|new 3|new"),
    ],
)
def test_write_modes(workspace, usage, rows):
    job = Job()
    job.stage(
        "shop",
        "OracleConnectorPX",
        connector(ORACLE, **{"GenerateSQL": 1, "TableName": "t"} | usage),
    )
    job.read("rows", "shop", "*ID integer; Town")
    workspace.write("rows.csv", "2,new\n3,new\n")
    table = "create table t (id integer primary key, town varchar)"
    on_the_embedded_database(workspace, job, table, "insert into t values (1, 'old'), (2, 'old')")
    assert workspace.sql("from t") == rows.split()


def tagging(job, tag):
    job.stage("tag", "CTransformerStage")
    job.link(None, "tag", "N integer", name="inner")
    job.link("tag", None, f"Text = {tag} : inner.N", name="tagged")


def test_a_shared_container_takes_its_callers_values(workspace):
    shared = Job("shared", [("Tag", "none")], is_container=True)
    tagging(shared, "Tag")
    job = Job(parameters=[("Mark", "#")])
    values = [{"Name": "Tag", "DisplayValue": "Mark"}]
    job.stage("box", "CContainerStage", {"ContainerName": "shared"}, ParameterValues=values)
    job.read("rows", "box", "N integer", received={"PartnerLink": "inner"})
    job.write("box", "Text", sent={"PartnerLink": "tagged"})
    ran(workspace, job, {"Mark": "+"}, export=dsx(job, shared), rows="1")
    assert written(workspace) == "+1"


def test_a_local_container_sees_its_jobs_parameters(workspace):
    job = Job(parameters=[("Mark", "-")])
    job.stage("box", "CContainerStage", {"ContainerView": "V1"})
    job.read("rows", "box", "N integer")
    job.write("box", "Text")
    job.view("V1")
    tagging(job, "Mark")
    ran(workspace, job, {"Mark": "+"}, rows="1")
    assert written(workspace) == "+1"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sent": {"filter": "gunzip"}}, "PxSequentialFile with filter"),
        ({"received": {"Part/Col": "entire"}}, "PxCopy with Part/Col"),
        ({"sent": {"file ": tree("file ", "#Gone#")}}, "A parameter that the job does not declare"),
        ({"layout": "delim=',', final_delim=end, packed"}, "A record's layout with packed"),
        ({"job": Job(BeforeSubr="DSU.Audit\\ls")}, "A job with BeforeSubr"),
        ({"job": Job(JobType=0)}, "A server job"),
        (
            {"job": Job(parameters=[("$APT_DECIMAL_INTERM_SCALE", 2)])},
            "A job with $APT_DECIMAL_INTERM_SCALE",
        ),
    ],
)
def test_what_is_not_known_needs_work(workspace, options, cause):
    job = copying("N integer", **{"layout": "delim=',', final_delim=end"} | options)
    assert imported(workspace, dsx(job)).jobs[0].causes == [cause]


def test_an_export_that_is_cut_off_is_named(workspace):
    (skipped,) = imported(workspace, dsx(copying("N", "delim=','"))[:-40]).skipped
    assert (skipped.file, skipped.reason) == (
        "export",
        "This is cut off before its end. Export it again.",
    )


def test_history_is_ignored_by_git_after_an_import_has_made_its_folder(workspace):
    ran(workspace, copying("A", "final_delim=end"), rows="a")
    assert workspace.read(".headrace/.gitignore") == "*\n"
