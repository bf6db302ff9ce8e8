"""Flow tests, on a project whose connections could not be opened."""

from textwrap import dedent

import pytest

import headrace
from headrace.api.testing.reports import details
from headrace.operations import versions

UNREACHABLE = """format: 1
connections:
  warehouse: {type: postgres, url: '${secret:not_set}'}
  bucket: {type: folder, path: '${env:NOT_SET_ANYWHERE}'}
"""
ORDERS = """
orders:
  type: read_file
  connection: bucket
  path: orders.csv
  delimiter: ;
  date_format: DD.MM.YYYY
  columns: {ID: integer not null, Zip: varchar(5), Amount: 'decimal(8,2)', Day: date}
share: {type: transform, from: orders, columns: {Share: 10 / Amount, Seen: current_date}}
big:
  type: filter
  from: share
  where: Amount >= ${least}
sums: {type: aggregate, from: big, group_by: Zip, columns: {Total: sum(Amount)}}
out: {type: write_file, from: big, connection: bucket, path: out.csv}
"""
LOAD = """
feed: {type: read_table, connection: warehouse, query: select * from somewhere order by 1}
load:
  type: write_table
  from: feed
  connection: warehouse
  table: db.sales.people
  mode: upsert
  before_sql: call prepare_it()
"""
HISTORY = """
feed: {type: read_file, path: feed.csv, columns: {ID: integer, City: varchar}}
dim: {type: read_table, connection: warehouse, table: dim}
scd: {type: scd, from: {dimension: dim, changes: feed}, keys: ID, start: Since, end: Until}
load: {type: write_table, from: scd, connection: warehouse, table: dim, mode: upsert, keys: [ID, Since]}
"""
TWO = "given: {orders: [[1, 02134, 1.10, 2024-06-01], [2, '', 20, null]]}\n"


@pytest.fixture
def check(workspace):
    workspace.write("headrace.yaml", UNREACHABLE)

    def run(text, stages=ORDERS):
        top = "parameters: {least: {type: integer, default: 1}}"
        workspace.flow(stages, top, "flows/f.yaml")
        workspace.write("tests/t.yaml", f"format: 1\nflow: f\n{dedent(text).strip()}\n")
        (result,) = headrace.run_tests(project=workspace.root)
        return result

    return run


def assert_passes(result):
    assert (result.status, details(result)) == ("passed", "")


def test_values_convert_exactly_and_nothing_is_touched(check, workspace):
    result = check("""
        as_of: 2024-07-01 08:00:00
        parameters: {least: 2}
        given:
          orders:
            - {ID: 1, Zip: 02134, Amount: 1.10, Day: 2024-06-01}
            - {ID: 2, Zip: "", Amount: 20}
            - {ID: 3, Zip: "null", Amount: 1e1, Day: }
            - {ID: 4, Zip: null, Amount: 0}
        expect:
          big.otherwise:
            - {zip: 02134, Amount: 1.1, Day: 2024-6-1, Seen: 2024-07-01}
          share.rejects: [{ID: 4, Zip: ~}]
          sums: [["null", 10], ["", 20.00]]
          out: {columns: [ID], ordered: true, rows: [[2], [3]]}
          big: {count: 2}
    """)
    assert_passes(result)
    assert sorted(each.name for each in workspace.root.iterdir()) == [
        "flows",
        "headrace.yaml",
        "tests",
    ]


def test_the_diff_pairs_rows_and_marks_their_cells(check):
    result = check("""
        given:
          orders: [[1, 02134, 1.10, null], [2, '', 20, null], [3, a, 3, null], [3, a, 3, null]]
        expect:
          out:
            columns: [ID, Zip, Amount]
            rows:
              - [1, 2134, 1.10]
              - [2, null, 20]
              - [3, a, 3]
              - [9, z, 9]
    """)
    assert result.status == "failed"
    assert details(result).splitlines() == [
        "out: 2 rows different, 1 row missing, 1 row not expected.",
        "     ID  Zip    Amount",
        "  -  1   2134   1.10    (line 9)",
        "  +  1   02134  1.10",
        "         ^^^^^",
        "  -  2   null   20      (line 10)",
        '  +  2   ""     20.00',
        "         ^^^^^",
        "  -  9   z      9       (line 12)",
        "  +  3   a      3.00",
    ]


@pytest.mark.parametrize(
    ("expect", "told"),
    [
        ("out: {ordered: true, rows: [{ID: 2}, {ID: 1}]}", "out: The same rows, in another order."),
        ("out: []", "out: 2 rows not expected."),
        ("out: {count: 3}", "out: 2 rows, but the test expects 3."),
    ],
)
def test_other_differences(check, expect, told):
    result = check(f"{TWO}expect: {{{expect}}}")
    assert (result.status, details(result).splitlines()[0]) == ("failed", told)
    assert_passes(check(TWO + "expect: {out: [{ID: 2}, {ID: 1}]}"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO + "expect:\n  bgi: []", "5: expect.bgi: Unknown stage bgi. Did you mean big?"),
        (TWO + "expect:\n  big.other: []", "5: expect.big.other: Unknown port big.other. Did you"),
        (
            TWO + "expect:\n  big:\n  - {ID: 1}\n  - {Amout: 1}",
            "7: expect.big.Amout: Unknown column",
        ),
        (TWO + "expect:\n  big:\n  - {Amount: 1.105}", "6: expect.big: Amount: '1.105' is not a"),
        (TWO + "expect:\n  sums: {ordered: true, rows: []}", "5: expect.sums.ordered: These rows"),
        (TWO + "expect:\n  big: {row: []}", "5: expect.big.row: Unknown setting row. Did you mean"),
        (TWO + "expect:\n  sums:\n  - [a, 1,000]", "6: expect.sums: This row has 3 values, for 2"),
        (TWO, "Give either `expect` or `fails`."),
        (TWO + "fails: x\nparameters: {least: a}", "5: parameters.least: 'a' is not a valid"),
        (TWO + "fails: x\nparameters: {lest: 1}", "5: parameters.lest: Unknown parameter lest."),
        (TWO + "fails: x\nas_of: noon", "5: as_of: Give the time as"),
        ("expect: {big: []}", "given: Give the rows of orders."),
        ("fails: x\ngiven:\n  order: []", "5: given.order: Unknown stage order. Did you mean"),
        ("fails: x\ngiven:\n  big: []", "5: given.big: Only a source or a `write_table`"),
        ("fails: x\ngiven:\n  orders:\n  - {ID: 1, Zpi: 1}", "6: given.orders.Zpi: Unknown column"),
        (
            "fails: x\ngiven:\n  orders:\n  - ID: 1\n    Day: 1.6.24",
            "7: given.orders: Day: '1.6.24'",
        ),
        ("fails: x\ngiven:\n  orders:\n  - {Zip: 1}", "6: given.orders: ID: It is `not null`"),
        ("fails: x\ngiven:\n  orders:\n  - {ID: ''}", "integer. For no value, write null."),
        ("fails: x\ngiven:\n  orders:\n  - {ID: 1, Zip: 123456}", "is not a valid varchar(5)"),
        ("fails: x\ngiven:\n  orders: {file: no.csv}", "5: given.orders.file: No file matches"),
        ("fails: x\ngiven:\n  orders: {columns: {Zip: integer}}", "reads Zip as varchar(5)"),
    ],
)
def test_a_wrong_test_gets_a_located_message(check, text, message):
    result = check(text)
    assert result.status == "error"
    assert result.message.startswith("tests/t.yaml")
    assert message in result.message


def test_an_expected_failure(check):
    zero = "given: {orders: [{ID: 1, Amount: 0}]}\n"
    assert_passes(check(zero + "fails: Division by zero"))
    assert "lacks 'overflow'" in check(zero + "fails: overflow").message
    assert check(zero + "expect: {out: []}").message.startswith("The run fails. Stage share: 1 bad")
    assert check(TWO + "fails: zero").message == "The run succeeds, but should fail with 'zero'."


def test_files_and_texts_are_read_with_the_sources_own_settings(check, workspace):
    workspace.write("tests/in.csv", "ID;Zip;Amount;Day\n1;02134;2;01.06.2024\n2;;x;\n")
    workspace.write("tests/out.csv", "ID,Zip,Day,Other\n1,02134,2024-06-01,?\n")
    expect = """expect:
  out: {file: tests/out.csv, columns: [ID, Zip, Day]}
  orders.rejects: [{line: 3, text: 2;;x;}]
"""
    assert_passes(check(expect + "given: {orders: {file: tests/in.csv}}"))
    text = workspace.read("tests/in.csv").replace("\n", "\\n")
    assert_passes(check(expect + f'given: {{orders: {{text: "{text}"}}}}'))
    workspace.write("tests/out.csv", "ID,Zip,Day\n1,02134,June\n")
    message = check(expect + "given: {orders: {file: tests/in.csv}}").message
    assert "tests/out.csv, line 2: Day: 'June' is not a valid date." in message


def test_the_text_that_a_target_writes(check):
    stages = """
        rows: {type: read_file, path: in.csv, columns: {Name: varchar, Sum: 'decimal(4,2)'}}
        out: {type: write_file, from: rows, path: out.csv.gz, delimiter: ;, decimal_mark: ',', encoding: latin-1}
    """
    text = "given: {rows: [[é;, 1.1]]}\nexpect:\n  out:\n    text: |\n      Name;Sum\n      %s\n"
    assert_passes(check(text % '"é;";1,10', stages))
    assert check(text % "é;1.1", stages).mismatches[0].rows[0].actual == ['"é;";1,10']
    assert "Only a `write_file`" in check((text % "").replace("out", "rows"), stages).message


def test_an_upsert_into_a_tables_prior_rows(check, workspace):
    workspace.write("tests/feed.csv", "ID,Name\n1,Ann\n3,Cy\n4,Too long\n")
    result = check(
        """
        given:
          feed: {file: tests/feed.csv, columns: {ID: integer}}
          load:
            keys: [ID]
            columns: {ID: , Name: varchar(3), Note: varchar}
            rows: [[1, Ada, kept], [2, Bo, null]]
        expect:
          load: [[1, Ann, kept], [2, Bo, null], [3, Cy, null]]
          load.rejects: [{ID: 4}]
        """,
        LOAD,
    )
    assert_passes(result)
    assert result.notes == ["load: a test does not run its before_sql."]
    feed = "expect: {load: []}\ngiven:\n  feed: [{ID: 1, Name: a}]\n"
    assert "Give the table's primary key" in check(feed, LOAD).message
    twice = feed + "  load: {keys: ID, rows: [{ID: 1}, {ID: 1}]}"
    assert "Each row needs a key of its own" in check(twice, LOAD).message
    assert (
        "Did you mean Name?" in check(feed + "  load: {keys: ID, rows: [{Nme: 1}]}", LOAD).message
    )


@pytest.mark.parametrize("holder", ["dim", "load"])
def test_a_type_2_load_whose_table_is_given_once(check, holder):
    text = f"""
        as_of: 2024-06-01
        given:
          feed: [[1, Rome], [2, Bern], [3, Oslo]]
          {holder}:
            columns: {{ID: integer, City: varchar, Since: date, Until: date}}
            rows: [[1, Oslo, 2020-01-01, null], [2, Bern, 2020-01-01, null]]
        expect:
          load:
            - [1, Oslo, 2020-01-01, 2024-06-01]
            - [1, Rome, 2024-06-01, null]
            - [2, Bern, 2020-01-01, null]
            - [3, Oslo, 2024-06-01, null]
    """
    assert_passes(check(text, HISTORY))


def test_no_type_is_guessed(check):
    stages = """
        t: {type: read_table, connection: warehouse, table: t, incremental: {column: At}}
        s: {type: sort, from: t, by: N}
    """
    expect = "expect: {s: {ordered: true, rows: [[9], [10]]}}\n"
    assert "the test may give the types" in check(expect + "given: {t: [{N: 9}]}", stages).message
    assert_passes(check(expect + "given: {t: {columns: {N: integer}, rows: [[10], [9]]}}", stages))


def test_a_source_that_python_would_feed(check):
    stages = "rows: {type: read_frame, columns: {N: integer}}"
    assert_passes(check("given: {rows: [[07]]}\nexpect: {rows: [[7]]}", stages))


def test_a_subflow_alone_and_within_its_caller(check, workspace):
    inner = """
        rows: {type: subflow_input, columns: {X: double}}
        keyed: {type: surrogate_key, from: rows, column: Key, start: saved}
        result: {type: subflow_output, from: keyed}
    """
    assert_passes(check("given: {rows: [[0.5]]}\nexpect: {result: [[.50, 1]]}", inner))
    workspace.flow(inner, name="flows/inner.yaml")
    outer = """
        file: {type: read_file, path: x.csv}
        call: {type: subflow, from: file, flow: flows/inner.yaml}
    """
    text = "given: {file: [{X: a}, {X: 1}]}\nexpect: {call/rows.rejects: [{X: a}], call: [[1, 1]]}"
    assert_passes(check(text, outer))


def test_a_saved_test_has_the_rows_behind_the_preview(warehouse):
    orders = "".join(f"{n},{n % 70},{n}.50,0{n}\n" for n in range(200))
    warehouse.write("orders.csv", "ID,Customer,Amount,Code\n" + orders)
    names = ", ".join(f"({n}, 'c, {n}')" for n in range(69))
    warehouse.sql(
        "create table customers (customer integer, name varchar(9))",
        f"insert into customers values {names}, (69, null)",
        "create table totals (customer integer primary key, name varchar(9), total decimal(9,2))",
        "insert into totals values (69, '', 1), (500, 'other', 2)",
    )
    stages = """
        orders: {type: read_file, path: orders.csv, propagate: true, columns: {Customer: integer, Amount: 'decimal(8,2)'}}
        customers: {type: read_table, connection: warehouse, table: customers}
        both: {type: join, from: {left: orders, right: customers}, keys: Customer}
        late: {type: filter, from: both, where: Customer > 67}
        sums: {type: aggregate, from: late, group_by: [Customer, name], columns: {Total: sum(Amount)}}
        load: {type: write_table, from: sums, connection: warehouse, table: totals, mode: upsert}
    """
    flow = warehouse.flow(stages, name="flows/f.yaml")
    text = headrace.save_test(flow, "load", "sales/totals", rows=3).read_text()
    assert "- [0, 0, 0.50, 00]\n" in text
    assert text.endswith("- [68, 'c, 68', 207.00]\n      - [69, null, 209.00]\n")
    assert "- [69, '', 1.00]\n" in text
    with pytest.raises(headrace.UsageError, match="already exists"):
        headrace.save_test(flow, "load", "sales/totals")
    warehouse.write("headrace.yaml", UNREACHABLE)
    assert_passes(*headrace.run_tests(flow))
    warehouse.flow(stages.replace("sum(", "max("), name="flows/f.yaml")
    assert [each.status for each in headrace.run_tests(flow)] == ["failed"]


def test_the_engine_that_the_project_names_is_not_used(check, workspace):
    cluster = "  cluster: {type: spark, url: '${secret:not_set}'}\nengine: spark\n"
    workspace.write("headrace.yaml", UNREACHABLE + cluster)
    assert_passes(check(TWO + "expect: {sums: [[02134, 1.10], ['', 20]]}"))


def test_a_test_that_was_saved_as_utf_16_is_not_passed_over(check, workspace):
    check(TWO + "expect: {sums: {count: 5}}")
    path = workspace.root / "tests/t.yaml"
    path.write_text(path.read_text(), "utf-16")
    for chosen in ([], ["f"]):
        (result,) = headrace.run_tests(*chosen, project=workspace.root)
        assert (result.status, details(result)) == (
            "failed",
            "sums: 2 rows, but the test expects 5.",
        )


def test_a_sequence_has_no_tests_but_its_version_holds_those_of_its_flows(check, workspace):
    check(TWO + "expect: {sums: {file: tests/sums.csv}}")
    workspace.write("tests/sums.csv", "Zip,Total\n")
    workspace.write("tests/other.yaml", "format: 1\nflow: g\nexpect: {f: []}\n")
    workspace.write("sequences/all.yaml", "format: 1\nsteps:\n  a: {type: run_flow, flow: f}\n")
    with pytest.raises(headrace.UsageError, match="is a sequence"):
        headrace.run_tests("all", project=workspace.root)
    version = versions.check_in(workspace.root / "sequences/all.yaml", "First")
    files = versions.files_of(headrace.open_project(workspace.root), version.snapshot)
    assert sorted(files) == ["flows/f.yaml", "sequences/all.yaml", "tests/sums.csv", "tests/t.yaml"]


def test_an_expected_value_is_never_left_uncompared(check):
    result = check(TWO + "expect: {big: {columns: [ID], rows: [{ID: 1, Amount: 9}, {ID: 2}]}}")
    assert result.status == "error"
    assert "Amount would not be compared" in result.message


@pytest.mark.parametrize("content", ["Report\n\nZip,Total\na,1\n", "Zip,Total\na,1\nTotal,1\n"])
def test_a_file_of_rows_is_advised_no_setting_that_a_test_lacks(check, workspace, content):
    workspace.write("tests/sums.csv", content)
    message = check(TWO + "expect: {sums: {file: tests/sums.csv}}").message
    assert "looks like" in message
    assert message.endswith("one header line, then the rows.")
