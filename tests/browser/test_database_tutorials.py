"""Tutorials 2, 3 and 5, from an empty project.

Snowflake and Cloud Storage are the real connectors, talking to fakesnow and the storage emulator.
PostgreSQL takes the place of Db2, whose fake driver lives only in the tests' own process.
"""

import json
from contextlib import ExitStack

import pytest
from browser.forms import (
    add_connection,
    browse,
    drop_source,
    enter,
    expect_rows,
    setting,
    tick_column,
    write,
)
from playwright.sync_api import expect
from workspace import Workspace


@pytest.fixture
def database(server, tmp_path_factory):
    """`database("postgres")` gives a new one's settings, and SQL on it from outside the project."""
    with ExitStack() as stack:

        def start(kind):
            settings = stack.enter_context(server(kind).new_database())
            outside = Workspace(tmp_path_factory.mktemp(kind))
            project = {"format": 1, "connections": {"warehouse": settings}}
            outside.write("headrace.yaml", json.dumps(project))
            return settings, outside.sql

        yield start


def test_two_tables_are_joined_and_filtered_into_snowflake(designer, workspace, database):
    (bank, in_bank), (snow, in_snow) = database("postgres"), database("snowflake")
    in_bank(
        "create schema banking",
        "create table banking.mortgage_application (id integer, amount decimal(12,2))",
        "create table banking.mortgage_applicant (id integer, name varchar(30), state_code char(2))",
        "insert into banking.mortgage_application values (1, 1200.50), (2, 300), (3, 7), (5, 9)",
        "insert into banking.mortgage_applicant values (1,'Ida','CA'), (2,'Max','WA'), (3,'Zoë','CA')",
    )
    in_snow("create schema mortgage")
    form = designer.settings
    add_connection(designer, "bank", bank)
    add_connection(designer, "snow", snow | {"role": "LOADER"})
    assert snow["password"] not in workspace.read("headrace.yaml")

    designer.create("flow", "mortgages")
    for table, y in (("mortgage_applicant", 220), ("mortgage_application", 80)):
        designer.deselect()
        drop_source(designer, ["bank", "banking", table], designer.at(90, y))
        expect(form.get_by_label("Stage name")).to_have_value(table)
        form.get_by_label("Propagate").check()
    designer.drop("Write Table", designer.at(520, 80))
    designer.pick("Connection", "snow", form)
    form.get_by_role("combobox", name="Table", exact=True).fill("MORTGAGE.APPLICATION")
    designer.pick("Action", "create", form)

    designer.drop("Join", designer.on_link("mortgage_application", "write_table"))
    designer.pick("Input 2 right", "mortgage_applicant", form)
    designer.press("Add key", form)
    designer.pick("Key 1 in left", "id", form)
    expect(form.get_by_role("combobox", name="Key 1 in right")).to_have_value("id")
    designer.drop("Filter", designer.on_link("join", "write_table"))
    write(form.get_by_role("textbox", name="Where"), "STATE_CODE='CA'")
    enter(form.get_by_label("Stage name"), "californians")
    designer.link("californians", "write_table").wait_for(state="attached")

    designer.press("Compile")
    expect(designer.canvas.get_by_label("Compiled")).to_have_count(5)
    in_bank("alter table banking.mortgage_applicant add email varchar(40) default 'none'")
    designer.run()
    loaded = ["1|1200.50|Ida|CA|none", "3|7.00|Zoë|CA|none"]
    assert in_snow("select * from mortgage.application") == loaded

    designer.select("write_table")
    designer.press("View the table", form)
    designer.page.get_by_role("columnheader", name="ID").get_by_role("button").click()
    expect_rows(designer.page, "Rows", loaded)


@pytest.mark.full
def test_chosen_columns_of_a_definition_are_bulk_loaded(designer, workspace, database):
    (source, in_source), (target, in_target) = database("postgres"), database("postgres")
    columns = "id bigint primary key, note varchar(20), amount decimal(38,10)"
    in_source(
        f"create table sales ({columns}, unused integer)",
        "insert into sales values (9007199254740993, 'a,\"b\"', 1234567890123456789.0123456789, 1),"
        " (2, '', null, 2), (3, null, -0.5, 3)",
    )
    in_target(f"create table copied ({columns})")
    page, form = designer.page, designer.settings
    add_connection(designer, "source", source)
    add_connection(designer, "target", target)

    page.goto(f"/#/console/p/{designer.project}/settings")
    designer.press("Change")
    designer.dialog.get_by_role("combobox", name="Environment variables").fill("DB2CLIINIPATH")
    designer.press("Save", designer.dialog)
    designer.dialog.wait_for(state="hidden")

    designer.visit()
    designer.create("table definition", "sales")
    designer.press("Import columns")
    browse(designer.dialog, "source", "public", "sales").click()
    expect(page.get_by_label("id is a key")).to_be_checked()
    expect(page.get_by_label("Length of amount")).to_have_value("38,10")
    designer.save()

    designer.create("flow", "bulk")
    designer.press("Add parameter", form)
    enter(form.get_by_label("Name of parameter 1"), "ini")
    form.get_by_text("More", exact=True).click()
    setting(form, "sets").get_by_role("combobox").fill("DB2CLIINIPATH")
    designer.drop("Read Table", designer.at(90, 80))
    designer.pick("Connection", "source", form)
    designer.press("Browse tables", form)
    browse(designer.dialog, "public", "sales").click()
    designer.pick("Table definition", "sales", form)
    form.get_by_role("checkbox", name="unused").uncheck()
    drop_source(designer, ["target", "public", "copied"], designer.at(400, 80), "target")
    expect(form.get_by_role("combobox", name="Source of amount")).to_have_value("amount")
    form.get_by_label("Bulk").check()

    workspace.write("tls/db2cli.ini", "[common]\nSecurity=SSL\n")
    designer.run(ini="tls")
    expect(designer.results.get_by_role("log")).to_contain_text("Sent 3 rows; 3 landed.")
    expect(designer.link("read_table", "copied")).to_have_text("3")
    assert in_target("select * from copied") == in_source("select id, note, amount from sales")
    assert "sets: DB2CLIINIPATH" in workspace.read("flows/bulk.yaml")
    designer.show("SQL")
    expect(designer.results).to_contain_text("SELECT")


@pytest.mark.full
def test_the_latest_rows_of_a_bucket_replace_a_tables_rows(designer, database, server):
    gcs, (snow, in_snow), form = server("gcs"), database("snowflake"), designer.settings
    in_snow("create table latest (id number, currentlocation varchar(30), loaded date)")
    head = b"ID,Current_Location,Loaded_On\n"
    with gcs.new_store() as bucket:
        gcs.put(bucket, "daily/1.csv", head + b"100,Chennai,28-07-2023\n103,Pune,05-08-2023\n")
        gcs.put(bucket, "daily/2.csv", head + b"100,Delhi,02-08-2023\n103,Kochi,30-07-2023\n")
        add_connection(designer, "landing", bucket)
        address = "https://acme-etl.snowflakecomputing.com"
        add_connection(designer, "snow", snow | {"account": address})

        designer.create("flow", "latest")
        drop_source(designer, ["landing", "daily"], designer.at(90, 60))
        expect(form.get_by_label("Type of ID")).to_have_value("integer")
        designer.drop("Transform", designer.at(340, 60))
        designer.press("Add column", setting(form, "columns"))
        enter(form.get_by_label("Name of column 1"), "Loaded_On")
        expression = form.get_by_role("textbox", name="Expression for Loaded_On")
        write(expression, "to_date(Loaded_On, 'DD-MM-YYYY')")

        designer.drop("Rank", designer.at(90, 200))
        tick_column(designer, "group_by", "ID")
        designer.press("Add sort key", form)
        designer.pick("Rank by 1", "Loaded_On", form)
        form.get_by_label("Direction 1").select_option("Descending")
        form.get_by_role("combobox", name="Top").fill("1")

        drop_source(designer, ["snow", "PUBLIC", "LATEST"], designer.at(340, 200), "target")
        designer.pick("Action", "truncate", form)
        designer.press("Match by name", form)
        matched = form.get_by_role("combobox", name="Source of CURRENTLOCATION")
        expect(matched).to_have_value("Current_Location")
        designer.pick("Source of LOADED", "Loaded_On", form)
        designer.run()
        assert in_snow("select * from latest") == ["100|Delhi|2023-08-02", "103|Pune|2023-08-05"]

        gcs.put(bucket, "daily/3.csv", head + b"100,Mumbai,08-08-2023\n")
        designer.run()
        assert in_snow("select * from latest") == ["100|Mumbai|2023-08-08", "103|Pune|2023-08-05"]
