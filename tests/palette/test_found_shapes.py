"""Stages that take their types, columns or files from the rows, and one that lists its rows."""

from unittest.mock import patch

import pytest

import headrace

ROWS = """
rows:
  type: constant_rows
  columns: {shop: varchar, n: integer}
  rows: [[a, 1], ['null', 2], [null, 3]]
"""


def test_constant_rows_tell_null_from_the_word(workspace):
    stages = ROWS + "kept: {type: filter, from: rows, where: shop is not null}"
    assert workspace.preview(stages, "kept") == ["a|1", "null|2"]


def test_a_constant_that_does_not_fit_is_a_mistake(workspace):
    (problem,) = workspace.problems(ROWS.replace("[a, 1]", "[a, 1.5]"))
    assert problem.message == "'1.5' is not a valid integer."


def test_a_type_is_inferred_from_every_row_and_a_declaration_wins(workspace):
    workspace.write("in.csv", "a,b,c,d\n" + "007,1,007,1\n" * 5000 + "1,0.5,1,x\n")
    stages = """
        rows: {type: read_file, path: in.csv, infer_types: true, columns: {c: varchar}, propagate: true}
        first: {type: head, from: rows, rows: 1}
    """
    assert workspace.preview(stages, "first") == ["7|1.0|007|1"]


FOUND = "wide: {type: pivot, from: rows, values: n, by: shop, find_headings: true, others: drop}"


@pytest.mark.parametrize(
    ("shops", "both"),
    [
        ("['NULL', 2]", "nulls and the text NULL"),
        ("['', 2], [empty, 4]", "empty texts and the text empty"),
        ("[A, 2]", "the text A and the text a"),
    ],
)
def test_two_values_never_share_a_found_heading(workspace, shops, both):
    (problem,) = workspace.problems(ROWS.replace("['null', 2]", shops) + FOUND)
    assert f"shop has both {both}" in problem.message


def test_null_and_the_empty_text_are_found_headings(rig):
    rig.source("rows", {"shop": "varchar", "n": "integer"}, "a|1", "|2", "null|3")
    rig.add("wide", "pivot", "rows", values="n", by="shop", find_headings=True)
    result = rig.run("wide")
    assert (result.headers["wide"], result["wide"]) == (["EMPTY", "a", "NULL"], ["2|1|3"])


@pytest.mark.parametrize("settings", [{}, {"aggregate": "sum"}])
def test_no_rows_give_no_headings_and_no_invented_column(rig, settings):
    rig.source("rows", {"day": "date", "shop": "varchar", "n": "integer"})
    settings = {"values": "n", "by": "shop", "find_headings": True, **settings}
    rig.add("wide", "pivot", "rows", group_by=["day"], **settings)
    result = rig.run("wide")
    assert (result.headers["wide"], result["wide"]) == (["day"], [])
    rig.add("wide", "pivot", "rows", **settings)
    with pytest.raises(headrace.RunFailed, match="without `group_by` no columns"):
        rig.run("wide")


def test_a_single_partition_is_written_without_its_column(workspace):
    workspace.write("in.csv", "shop,n\n../x,1\n../x,2\n")
    workspace.run("""
        rows: {type: read_file, path: in.csv}
        save: {type: write_file, from: rows, path: out/part.csv, partition_by: [shop]}
    """)
    assert workspace.read("out/shop=..%2Fx/part.csv") == "n\n1\n2\n"


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_partition_tells_null_from_any_text(workspace, is_merged):
    nulls = "__HIVE_DEFAULT_PARTITION__"
    workspace.write("in.csv", f'shop,n\n,1\n"",2\n{nulls},3\n')
    settings = f"path: out/part.csv, partition_by: [shop], empty_with_nulls: {is_merged}"
    workspace.run(f"""
        rows: {{type: read_file, path: in.csv}}
        save: {{type: write_file, from: rows, {settings}}}
    """)
    written = {
        each.parent.name: each.read_text().split()[1:] for each in workspace.root.glob("out/*/*")
    }
    assert written.pop("shop=" + nulls.replace("_", "%5F")) == ["3"]
    apart = {f"shop={nulls}": ["1"], "shop=": ["2"]}
    assert written == ({f"shop={nulls}": ["1", "2"]} if is_merged else apart)


def test_too_many_partitions_write_nothing(workspace):
    message = workspace.failure("""
        rows: {type: generate_rows, rows: 1001, columns: {id: integer, n: integer}}
        save: {type: write_file, from: rows, path: out/part.csv, partition_by: [id]}
    """)
    assert "id has 1,001 values, but the limit is 1,000" in message
    assert not (workspace.root / "out").exists()


@pytest.mark.parametrize("found", [[], [("a",)]])
def test_a_row_that_comes_after_the_partitions_were_found_fails_the_run(workspace, found):
    save = "save: {type: write_file, from: rows, path: out/part.csv, partition_by: [shop]}"
    with patch("headrace.stages.write_file.distinct_values", return_value=found):
        message = workspace.failure(ROWS + save)
    assert ("sent 3 rows, but took 1" if found else "had found none") in message
    assert not list(workspace.root.glob("out/*/part.csv"))


def test_no_rows_give_no_partitions(rig):
    rig.source("rows", {"shop": "varchar", "n": "integer"})
    rig.add("save", "write_file", "rows", path="out/part.csv", partition_by=["shop"])
    assert rig.run().run.rows["save"] == 0
    assert not (rig.workspace.root / "out").exists()


def test_a_mean_of_nan_is_a_bad_row_that_says_why(workspace):
    workspace.write("in.csv", "x\nnan\n0.5\n")
    assert "nan / 2 is not a finite number" in workspace.failure("""
        rows: {type: read_file, path: in.csv, columns: {x: double}}
        mean: {type: aggregate, from: rows, columns: {x: avg(x)}}
        save: {type: write_file, from: mean, path: out.csv}
    """)


def test_nan_is_a_heading_and_a_partition_like_any_other(workspace):
    workspace.write("in.csv", "x,n\nnan,1\n0.5,2\nnan,4\n")
    workspace.run("""
        rows: {type: read_file, path: in.csv, columns: {x: double, n: integer}}
        wide: {type: pivot, from: rows, values: n, by: x, find_headings: true, aggregate: sum}
        one: {type: write_file, from: wide, path: wide.csv}
        save: {type: write_file, from: rows, path: out/part.csv, partition_by: [x]}
    """)
    assert workspace.read("wide.csv") == "0.5,nan\n2,5\n"
    assert workspace.read("out/x=nan/part.csv") == "n\n1\n4\n"
