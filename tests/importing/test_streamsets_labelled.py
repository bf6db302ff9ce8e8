import pytest
from importing.streamsets_exports import (
    SNOWFLAKE,
    SPARK,
    imported,
    labelled,
    pipeline,
    ready,
    stage,
)
from workspace import lines_of

import headrace

ROWS = "shop,qty\na,1.9\na,1.9\na,5\nb,\nb,2"
ACCESS = {"JDBC_Connection_String": "jdbc:postgresql://db:5433/shop", "Username": "etl"}


def processed(label, **settings):
    rows = stage("rows", "RawDataDOrigin", dataFormat="CSV", rawData=ROWS)
    step = labelled(label, "PROCESSOR", "step", "rows", Cache_Data=False, **settings)
    return pipeline(SPARK, rows, step, stage("end", "TrashDDestination", "step"))


@pytest.mark.parametrize(
    ("label", "settings", "rows"),
    [
        ("Deduplicate", {"Evaluation_Mode": "ALL_FIELDS"}, "a|1.9 a|5.0 b|2.0 b|null"),
        (
            "Deduplicate",
            {"Evaluation_Mode": "SPECIFIED_FIELDS", "Fields_to_Evaluate": ["shop"]},
            "a|1.9 b|null",
        ),
        ("Filter", {"Filter_Condition": "qty / 2 >= 1"}, "a|5.0 b|2.0"),
        ("Field Order", {"Fields": ["shop"]}, "a a a b b"),
        (
            "Type Converter",
            {"Conversions": [{"Field Name": "qty", "Target Type": "INTEGER"}]},
            "a|1 a|1 a|5 b|2 b|null",
        ),
        (
            "Rank",
            {
                "Ranks": [{"Rank Function": "RANK", "Output Field": "place"}],
                "Order_By": [{"Field": "qty", "Order": "ASC"}],
                "Partition_By": ["shop"],
            },
            "a|1.9|1 a|1.9|1 a|5.0|3 b|2.0|2 b|null|1",
        ),
        (
            "Spark SQL Query",
            {
                "Query": "select count(*) n, shop, avg(qty) q from $table where qty >= 2 group by shop"
            },
            "1|a|5.0 1|b|2.0",
        ),
        ("Spark SQL Query", {"Query": "SELECT DISTINCT upper(shop) AS s FROM $table"}, "A B"),
    ],
)
def test_a_processor_is_known_by_its_labels(workspace, label, settings, rows):
    flow = ready(workspace, processed(label, **settings))
    assert sorted(lines_of(headrace.preview(flow, "end"))) == rows.split()


@pytest.mark.parametrize(
    ("label", "settings", "cause"),
    [
        ("Deduplicate", {"Evaluation_Mode": "ALL_FIELDS", "Ignore_Case": True}, "with Ignore Case"),
        ("Spark SQL Query", {"Query": "select shop from $table limit 1"}, "does more than"),
        ("Spark SQL Query", {"Query": "select shop from shops"}, "does more than"),
    ],
)
def test_what_a_label_does_not_settle_is_refused(workspace, label, settings, cause):
    (found,) = imported(workspace, processed(label, **settings)).causes
    assert cause in found


def test_a_snowflake_query_keeps_snowflakes_division(workspace):
    query = "select *, n / 3 as third from $table where n > 1"
    flow = ready(
        workspace,
        pipeline(
            SNOWFLAKE,
            stage("rows", "TableDOrigin", table="feed"),
            labelled("Snowflake SQL Query", "PROCESSOR", "step", "rows", Query=query),
            stage("end", "TrashDTarget", "step"),
        ),
    )
    workspace.write("headrace.yaml", "format: 1\nconnections: {snowflake: {type: duckdb, path: a}}")
    workspace.sql("create table feed as from (values (1), (2)) t(n)", connection="snowflake")
    assert lines_of(headrace.preview(flow, "end")) == ["2|0.666667"]


def copying(mode, **access):
    access = ACCESS | {"Password": "hush"} | access
    source = {"Table": "sales", "Offset_Column": "id", "Additional_Predicate": "id <> 2"}
    return pipeline(
        SPARK,
        labelled("JDBC Table", "SOURCE", "rows", **source, Number_of_Partitions=4, **access),
        labelled("JDBC", "TARGET", "save", "rows", Table="copied", **mode, **access),
    )


def test_a_jdbc_table_is_read_from_its_offset(workspace):
    flow = ready(workspace, copying({"Write_Mode": "APPEND"}))
    project = workspace.read("headrace.yaml")
    assert "5433" in project
    assert "hush" not in project
    workspace.write("headrace.yaml", "format: 1\nconnections: {shop: {type: duckdb, path: a}}")
    for change in ("create table sales as select 1 id", "insert into sales values (2), (3)"):
        workspace.sql(change, connection="shop")
        headrace.run(flow)
    assert workspace.sql("from copied", connection="shop") == ["1", "3"]


def test_an_offset_that_could_empty_a_table_is_refused(workspace):
    job = imported(workspace, copying({"Write_Mode": "OVERWRITE", "Remove_Rows": "TRUNCATE"}))
    assert job.causes == ["A table that is read by offset, to overwrite another"]


def test_a_url_that_changes_what_is_read_is_refused(workspace):
    url = "jdbc:postgresql://db/shop?currentSchema=old&password=hush"
    job = imported(workspace, copying({"Write_Mode": "APPEND"}, JDBC_Connection_String=url))
    assert job.causes[0] == "JDBC Table Origin with the driver's currentSchema"
    assert "hush" not in workspace.read(job.file)


def test_a_parameter_within_a_querys_text_is_joined_in_any_database(workspace):
    query = "select n from t /* the shop's own */ where n like '${FIRST}%'"
    access = ACCESS | {"JDBC_Connection_String": "jdbc:mysql://db/shop"}
    rows = labelled("JDBC Query", "SOURCE", "rows", Query=query, **access)
    end = stage("end", "TrashDDestination", "rows")
    flow = ready(workspace, pipeline(SPARK, rows, end, constants={"FIRST": 0}))
    assert "||" not in flow.read_text()  # MySQL's OR.
    workspace.write("headrace.yaml", "format: 1\nconnections: {shop: {type: duckdb, path: a}}")
    workspace.sql("create table t as from (values ('01'), ('10')) v(n)", connection="shop")
    assert lines_of(headrace.preview(flow, "end")) == ["01"]
