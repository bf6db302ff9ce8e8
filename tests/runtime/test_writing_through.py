"""Rows that go from one file to another without being kept."""

import duckdb
import pyarrow as pa
import pytest

import headrace

ROWS = 400_000
STAGES = """
    rows: {type: read_file, path: in.csv, columns: {n: integer}}
    odd: {type: filter, from: rows, where: n % 2 = 1}
    share: {type: transform, from: odd, columns: {part: 1 / (n - LAST)}}
    out: {type: write_file, from: share, path: out.SUFFIX}
"""


def stages(failing_row=-1, suffix="csv"):
    return STAGES.replace("LAST", str(failing_row)).replace("SUFFIX", suffix)


@pytest.fixture(autouse=True)
def rows(workspace):
    workspace.write("in.csv", "n\n" + "".join(f"{n}\n" for n in range(ROWS)))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_every_link_is_counted_and_the_order_is_kept(workspace, suffix):
    assert "CREATE TEMPORARY" not in headrace.compile(workspace.flow(stages(suffix=suffix))).sql
    run = workspace.run(stages(suffix=suffix))
    half = ROWS // 2
    counts = {"rows": ROWS, "odd": half, "odd.otherwise": half, "share": half, "out": half}
    assert {link: count for link, count in run.rows.items() if count} == counts
    written = duckdb.sql(f"SELECT n FROM '{workspace.root}/out.{suffix}'").fetchall()
    assert written == [(n,) for n in range(1, ROWS, 2)]


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_late_bad_row_is_named_and_nothing_is_published(workspace, suffix):
    workspace.write(f"out.{suffix}", "old")
    message = workspace.failure(stages(ROWS - 1, suffix))
    assert f"line {ROWS + 1}" in message and "division by zero" in message
    assert workspace.read(f"out.{suffix}") == "old"
    assert list(workspace.root.glob(".headrace-*")) == []
    assert workspace.log().count("Read in.csv") == 1


def test_a_row_that_was_filtered_out_cannot_fail(workspace):
    assert workspace.run(stages(failing_row=2)).rows["out"] == ROWS // 2


AFTER_A_JOIN = """
    rows: {type: read_file, path: in.csv, columns: {n: integer}}
    wanted: {type: read_file, path: wanted.csv, columns: {n: integer}}
    both: {type: join, from: {left: rows, right: wanted}, keys: [n]}
    share: {type: transform, from: both, columns: {part: 6 / (n - 2)}}
    sorted: {type: sort, from: share, by: [n desc]}
    out: {type: write_file, from: sorted, path: out.csv}
"""


def test_only_the_rows_that_a_join_gives_can_fail(workspace):
    workspace.write("wanted.csv", "n\n3\n5\n")
    assert workspace.run(AFTER_A_JOIN).rows["both"] == 2
    assert [line.split(",")[0] for line in workspace.read("out.csv").split()] == ["n", "5", "3"]
    workspace.write("wanted.csv", "n\n3\n2\n")
    assert "division by zero" in workspace.failure(AFTER_A_JOIN)


def test_running_values_follow_the_file_order_across_threads(workspace):
    flow = """
        rows: {type: read_file, path: in.csv, columns: {n: integer}}
        odd: {type: filter, from: rows, where: "MOD(n, 2) = 1"}
        running: {type: transform, from: odd, columns: {total: CUME(n), earlier: "LAG(n, 2, 0)"}}
        out: {type: write_file, from: running, path: out.parquet}
    """
    workspace.run(flow, top="language: informatica")
    written = duckdb.sql(f"FROM '{workspace.root}/out.parquet'").fetchall()
    assert written == [(n, (n // 2 + 1) ** 2, max(n - 4, 0)) for n in range(1, ROWS, 2)]


RUNNING = """
    rows: {type: read_file, path: in.csv, columns: {n: integer}}
    dropped: {type: peek, from: rows.rejects}
    falling: {type: sort, from: rows, by: [n desc]}
    running:
      type: transform
      from: falling
      variables: {line: {type: integer, initial: 0, expr: line + 1}}
      columns: {place: line, part: 1 / (n - LAST)}
    third: {type: filter, from: running, where: place % 3 = 0}
    out: {type: write_file, from: third, path: out.SUFFIX}
"""


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_running_values_are_counted_while_they_are_written(workspace, suffix):
    rows = workspace.run(RUNNING.replace("LAST", "-1").replace("SUFFIX", suffix)).rows
    links = ("running", "third", "third.otherwise", "out")
    assert [rows[link] for link in links] == [ROWS, ROWS // 3, ROWS - ROWS // 3, ROWS // 3]
    written = duckdb.sql(f"SELECT n, place FROM '{workspace.root}/out.{suffix}'").fetchall()
    assert written == [(ROWS - place, place) for place in range(3, ROWS + 1, 3)]


def test_a_bad_row_among_running_values_is_named_though_it_would_not_be_written(workspace):
    workspace.write("out.csv", "old")
    message = workspace.failure(RUNNING.replace("LAST", "0").replace("SUFFIX", "csv"))
    assert "line 2:" in message and "division by zero" in message
    assert workspace.read("out.csv") == "old"


def test_a_fault_of_the_writer_keeps_its_own_message(workspace):
    flow = stages().replace("part: 1 /", "sign: \"'€'\", part: 1 /")
    message = workspace.failure(flow.replace("out.csv", "out.csv, encoding: latin-1"))
    assert "cannot write out.csv: line 2 has '€'" in message


def test_rows_are_counted_although_no_row_can_pass_the_filter(workspace):
    flow = workspace.flow("""
    rows: {type: read_frame}
    none: {type: filter, from: rows, where: 1 = 0}
    out: {type: write_file, from: none, path: out.csv}
    """)
    counts = headrace.run(headrace.with_frames(flow, {"rows": pa.table({"n": [1, 2, 3]})})).rows
    assert [counts[link] for link in ("rows", "none.otherwise", "out")] == [3, 3, 0]
