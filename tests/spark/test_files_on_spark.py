"""Workers read and write files, and give what the embedded engine gives."""

import gzip
import json
import shutil

import pytest
from pyarrow import parquet

import headrace

ORDERS = "ID,Region,Amount,Note\n" + "".join(
    f'{n},r{n % 7},{"oops" if n == 250 else n / 4},"line {n}\nof ""two"""\n' + "\n" * (n == 9)
    for n in range(300)
)
READ = "orders: {type: read_file, path: in/, line_column: Line, columns: {ID: integer, Region: varchar, Amount: 'decimal(8,2)', Note: varchar}, propagate: true}\n"


def content_of(file):
    return parquet.read_table(file).columns if file.suffix == ".parquet" else file.read_bytes()


def files_in(workspace, folder="out"):
    found = sorted(each for each in (workspace.root / folder).rglob("*") if each.is_file())
    return {str(each.relative_to(workspace.root / folder)): content_of(each) for each in found}


def on_both(workspace, stages):
    """Spark's files, which must be the embedded engine's, as must its counts."""
    embedded, expected = workspace.run(stages, engine="duckdb"), files_in(workspace)
    shutil.rmtree(workspace.root / "out")
    assert workspace.run(stages).rows == embedded.rows
    assert "Runs embedded" not in workspace.log()
    assert files_in(workspace) == expected
    return expected


def test_divided_files_keep_their_order_lines_and_bytes(on_spark):
    workspace = on_spark(megabytes_per_task=0.003)
    workspace.write("in/a.csv", ORDERS)
    workspace.write("in/b.csv.gz", gzip.compress(b'Note,Amount,Region,ID\n"",,r9,300\n,1,r8\n'))
    files = on_both(
        workspace,
        READ
        + "first: {type: remove_duplicates, from: orders, keys: [Region]}\n"
        + "firsts: {type: write_file, from: first, path: out/first.csv}\n"
        + "all: {type: write_file, from: orders, path: out/all.csv, encoding: utf-16}\n"
        + "bad: {type: write_file, from: orders.rejects, path: out/bad.jsonl}",
    )
    assert files["first.csv"].endswith(b'6,r6,1.50,"line 6\nof ""two""",14\n300,r9,,"",2\n')
    places = [
        (row["file"], row["line"]) for row in map(json.loads, files["bad.jsonl"].splitlines())
    ]
    assert places == [("in/a.csv", 503), ("in/b.csv.gz", 3)]
    assert "Skipped 1 empty row." in workspace.log()


@pytest.mark.parametrize(
    ("grouping", "first_line"),
    [
        ("type: aggregate, group_by: [Region], columns: {Rows: count(*)}", b"r0,42"),
        ("type: remove_duplicates, keys: [Region]", b"7,r0,1.75"),
        pytest.param(
            "type: rank, group_by: [Region], by: [ID desc], top: 1",
            b"293,r6,73.25",
            marks=pytest.mark.full,
        ),
        pytest.param(
            "type: rank, group_by: [Region], by: [Note desc], top: 1",
            b"93,r2,23.25",
            marks=pytest.mark.full,
        ),
    ],
)
@pytest.mark.full
def test_rows_that_are_only_grouped_are_still_counted(on_spark, grouping, first_line):
    workspace = on_spark(megabytes_per_task=0.003)
    workspace.write("in/a.csv", ORDERS.replace("oops", "1"))
    files = on_both(
        workspace,
        READ
        + "some: {type: filter, from: orders, where: ID > 0}\n"
        + f"groups: {{from: some, {grouping}}}\n"
        + "sorted: {type: sort, from: groups, by: [Region]}\n"
        + "result: {type: write_file, from: sorted, path: out/groups.csv}",
    )
    assert b"\n" + first_line in files["groups.csv"]
    assert "Skipped 1 empty row." in workspace.log()


def test_every_type_crosses_unchanged(on_spark):
    workspace = on_spark()
    values = {
        "boolean": "true",
        "smallint": "-32768",
        "bigint": "9223372036854775807",
        "decimal(38,10)": "-9999999999999999999999999999.9999999999",
        "double": "1e-300",
        "char(4)": "é ",
        "date": "0001-01-01",
        "time": "23:59:59.999999",
        "time(9)": "00:00:00.000000001",
        "timestamp": "1582-10-10 01:02:03.000004",
        "timestamp(9)": "2024-03-31 02:30:00.123456789",
        "timestamptz": "9999-12-31 23:59:59+00:00",
        "timestamptz(9)": "1969-12-31 23:59:59.999999999+00:00",
        "json": "[1]",
    }
    columns = {f"C{place}": declared for place, declared in enumerate(values)}
    workspace.write(
        "in.csv", f"ID,{','.join(columns)}\n1,{','.join(values.values())}\n2{',' * len(values)}\n"
    )
    files = on_both(
        workspace,
        f"rows: {{type: read_file, path: in.csv, columns: {json.dumps({'ID': 'integer', **columns})}}}\n"
        "typed: {type: write_file, from: rows, path: out/all.parquet}\n"
        "text: {type: write_file, from: rows, path: out/all.csv}\n"
        "none: {type: filter, from: rows, where: ID > 2}\n"
        "empty: {type: write_file, from: none, path: out/none.csv}",
    )
    assert b"2024-03-31 02:30:00.123456789" in files["all.csv"]
    assert files["none.csv"] == f"ID,{','.join(columns)}\n".encode()


def test_a_bad_row_is_named_and_nothing_is_written(on_spark):
    workspace = on_spark(megabytes_per_task=0.003)
    workspace.write("in/a.csv", ORDERS)
    message = workspace.failure(READ + "all: {type: write_file, from: orders, path: out/all.csv}")
    assert "Stage orders: 1 bad row. The first is at in/a.csv, line 503: Amount: 'oops'" in message
    assert files_in(workspace) == {}


def test_a_folder_gets_parts_in_order_and_loses_its_old_ones(on_spark):
    workspace = on_spark(rows_per_part=100)
    workspace.write("out/part-00007.csv", "old")
    workspace.write("out/notes.md", "mine")
    workspace.run("""
        rows: {type: generate_rows, rows: 300, columns: {ID: integer}}
        down: {type: sort, from: rows, by: [ID desc]}
        parts: {type: write_file, from: down, path: out/, format: csv}
    """)
    files = files_in(workspace)
    assert list(files) == ["notes.md", "part-00000.csv", "part-00001.csv", "part-00002.csv"]
    ids = [int(line) for name in list(files)[1:] for line in files[name].split()[1:]]
    assert ids == list(range(ids[0], ids[0] - 300, -1))


def test_the_embedded_engine_writes_a_folder_too(workspace):
    stages = """
        rows: {type: generate_rows, rows: 2, columns: {ID: integer}}
        parts: {type: write_file, from: rows, path: out/rows.csv.gz/, if_exists: MODE}
    """
    for mode, parts in (("fail", 1), ("append", 2), ("append", 3), ("replace", 1)):
        workspace.run(stages.replace("MODE", mode))
        assert list(files_in(workspace)) == [
            f"rows.csv.gz/part-0000{n}.csv.gz" for n in range(parts)
        ]
        assert (
            len(workspace.preview("rows: {type: read_file, path: out/rows.csv.gz/}", "rows"))
            == 2 * parts
        )
    assert "it exists" in workspace.failure(stages.replace("MODE", "fail"))


RECURRENCE = """
    rows: {type: read_file, path: in.csv, columns: {Key: varchar, N: integer}}
    grown:
      type: transform
      from: rows
      RESTART
      variables: {v: {type: integer, initial: 1, expr: v * 2 + N}}
      columns: {V: v}
    result: {type: write_file, from: grown, path: out/v.csv}
"""


@pytest.mark.full
def test_a_recurrence_runs_embedded_unless_it_restarts_by_a_key(on_spark):
    workspace = on_spark()
    workspace.write("in.csv", "Key,N\na,1\nb,2\na,3\n,4\nb,5\n,6\n")
    whole = RECURRENCE.replace("RESTART", "")
    said = workspace.command("compile", workspace.flow(whole)).stderr
    assert "grown runs embedded: the recurrence of v" in said and "`restart_by`" in said
    workspace.run(whole)
    assert workspace.read("out/v.csv") == "Key,N,V\na,1,3\nb,2,8\na,3,19\n,4,42\nb,5,89\n,6,184\n"
    files = on_both(workspace, RECURRENCE.replace("RESTART", "restart_by: [Key]"))
    assert files["v.csv"] == b"Key,N,V\na,1,3\nb,2,4\na,3,9\n,4,6\nb,5,13\n,6,18\n"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("v + N", [2, 3, 5, 5, 8, 11]),
        ("CASE WHEN N < 3 THEN N * 10 ELSE v END", [10, 20, 10, 1, 20, 1]),
        ("v * N", [1, 2, 3, 4, 10, 24]),
    ],
)
def test_every_kind_of_variable_restarts(rig, expression, expected):
    rig.source(
        "rows", {"Key": "varchar", "N": "integer"}, "a|1", "b|2", "a|3", "null|4", "b|5", "null|6"
    )
    variables = {
        "before": {"type": "integer", "expr": "v"},
        "v": {"type": "integer", "initial": 1, "expr": expression},
    }
    rig.add(
        "t",
        "transform",
        "rows",
        restart_by=["Key"],
        variables=variables,
        columns={"B": "before", "V": "v"},
        select=["B", "V"],
    )
    before = [1, 1, expected[0], 1, expected[1], expected[3]]
    assert rig.run("t")["t"] == [f"{b}|{v}" for b, v in zip(before, expected, strict=True)]


@pytest.mark.full
def test_workers_read_and_write_an_object_store(on_spark, server, workspace):
    with server("s3").new_store() as store:
        workspace.write("headrace.yaml", json.dumps({"format": 1, "connections": {"lake": store}}))
        on_spark(megabytes_per_task=0.003, rows_per_part=100)
        workspace.write("a.csv", ORDERS)
        copy = "a: {{type: read_file, {}}}\nb: {{type: write_file, from: a, {}}}".format
        workspace.run(copy("path: a.csv", "connection: lake, path: a.csv"))
        workspace.run(copy("connection: lake, path: a.csv", "connection: lake, path: p.parquet/"))
        workspace.run(copy("connection: lake, path: p.parquet/", "path: b.csv"))
        assert workspace.read("b.csv") == ORDERS.replace("\n\n", "\n")
        assert len(server("s3").files(store)) == 4


@pytest.mark.full
@pytest.mark.parametrize("name", ["a.xlsx", "a.json", "a.jsonl.zst", "a.ds"])
def test_other_formats_go_through_workers(on_spark, name):
    workspace = on_spark()
    workspace.write("a.csv", "ID,Name\n1,one\n2,\n")
    for source, target in (("a.csv", name), (name, "b.csv")):
        workspace.run(
            f"a: {{type: read_file, path: {source}}}\nb: {{type: write_file, from: a, path: {target}}}"
        )
    assert workspace.read("b.csv") == "ID,Name\n1,one\n2,\n"


@pytest.mark.full
def test_without_a_url_a_run_starts_its_own_spark(workspace):
    workspace.write("a.csv", "ID\n2\n1\n")
    flow = workspace.flow(
        "a: {type: read_file, path: a.csv}\nb: {type: write_file, from: a, path: b.csv}"
    )
    done = workspace.command("run", flow, "--engine", "spark", "--memory", "1GB")
    assert "(on this machine)" in done.stdout + done.stderr and done.returncode == 0
    assert workspace.read("b.csv") == "ID\n2\n1\n"
    assert not list((workspace.root / ".headrace/work").iterdir())


def test_an_environment_chooses_the_engine(workspace):
    workspace.write("headrace.yaml", "format: 1\nenvironments: {big: {engine: spark}}")
    workspace.write("a.csv", "ID\n1\n")
    flow = workspace.flow(
        "a: {type: read_file, path: a.csv}\nb: {type: write_file, from: a, path: b.csv}"
    )
    assert "in Spark (on this machine)" in headrace.compile(flow, environment="big").sql
    assert "Spark" not in headrace.compile(flow, environment="big", engine="duckdb").sql
    assert "Spark" not in headrace.compile(flow).sql
