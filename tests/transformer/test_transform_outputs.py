import pytest

import headrace

ORDERS = {"ID": "integer", "Region": "varchar", "Amount": "decimal(8,2)"}
ROWS = "1|north|150.75", "2|south|20.00", "3|north|5.50", "4|null|null"


def add(rig, source="rows", **settings):
    rig.add("x", "transform", source, **{"language": "datastage", **settings})


def problems(rig, *outputs):
    with pytest.raises(headrace.CompileError) as raised:
        headrace.compile(rig.flow(*outputs))
    return [f"{each.setting}: {each.message}" for each in raised.value.problems]


def test_each_output_has_its_own_columns_and_constraint(rig):
    rig.source("rows", ORDERS, *ROWS)
    whole = {"expr": "src.Amount", "type": "integer not null"}
    outputs = {
        "large": {"where": "src.Amount > 100", "columns": {"Key": "src.ID", "Whole": whole}},
        "north": {"where": 'Region = "north"', "columns": {"Region": "UpCase(Region)"}},
        "rest": {"otherwise": True, "columns": {"N": "@OUTROWNUM", "Was": "@INROWNUM"}},
        "all": {"columns": {"Amount": "1"}, "propagate": True, "drop": ["Region"]},
    }
    add(rig, "rows as src", outputs=outputs)
    result = rig.run("x.large", "x.north", "x.rest", "x.all")
    assert result["x.large"] == ["1|150"]
    assert result["x.north"] == ["NORTH", "NORTH"]
    assert result["x.rest"] == ["1|2", "2|4"]
    assert result["x.all"] == ["1|1", "1|2", "1|3", "1|4"]
    assert result.headers["x.all"] == ["Amount", "ID"]
    assert result.run.rows["x.otherwise"] == 0


def test_rows_that_no_output_takes_leave_by_otherwise(rig):
    rig.source("rows", ORDERS, *ROWS)
    add(rig, outputs={"north": {"where": 'Region = "north"'}})
    result = rig.run("x.north", "x.otherwise")
    assert result["x.north"] == [ROWS[0], ROWS[2]]
    assert result["x.otherwise"] == [ROWS[1], ROWS[3]]


def test_a_row_is_bad_only_on_an_output_that_takes_it_and_then_reaches_none(rig):
    rig.source("rows", {"N": "integer"}, "0", "1", "2", "4")
    outputs = {
        "every": {"columns": {"N": "N", "Place": "@OUTROWNUM"}},
        "some": {
            "where": "N > 0",
            "columns": {"Q": {"expr": "8 / N / (N - 2)", "type": "integer"}},
        },
    }
    add(rig, outputs=outputs)
    result = rig.run("x.every", "x.some", "x.rejects")
    assert result["x.every"] == ["0|1", "1|2", "4|3"]
    assert result["x.some"] == ["-8", "1"]
    (bad,) = result["x.rejects"]
    assert bad.startswith("2|some.Q: division by zero")


def test_a_constraint_can_limit_its_own_rows(rig):
    rig.source("rows", {"N": "integer"}, *"123456")
    first = {"where": "Mod(N, 2) = 0 And @OUTROWNUM <= 2", "columns": {"N": "N", "P": "@OUTROWNUM"}}
    add(rig, outputs={"first": first, "rest": {"otherwise": True}})
    result = rig.run("x.first", "x.rest")
    assert result["x.first"] == ["2|1", "4|2"]
    assert result["x.rest"] == ["1", "3", "5", "6"]


def test_an_output_can_abort_the_run(rig):
    rig.source("rows", ORDERS, *ROWS)
    add(rig, outputs={"north": {"where": 'Region = "north"', "abort_after": 3}})
    assert len(rig.run("x.north")["x.north"]) == 2
    add(rig, outputs={"north": {"where": 'Region = "north"', "abort_after": 2}})
    with pytest.raises(headrace.RunFailed, match="north aborts after 2 rows, and got 2"):
        rig.run("x.north", "x.rejects")


def test_last_row_and_last_row_in_group(rig):
    rig.source("rows", {"G": "varchar", "N": "integer"}, "a|1", "a|2", "null|3", "null|4", "b|5")
    variables = {
        "total": {"type": "integer", "initial": 0, "expr": "If ended Then N Else total + N"},
        "ended": {"type": "smallint", "initial": 0, "expr": "LastRowInGroup(rows.G)"},
    }
    totals = {"where": "ended", "columns": {"G": "G", "Total": "total", "End": "LastRow()"}}
    add(rig, variables=variables, outputs={"totals": totals})
    assert rig.run("x.totals")["x.totals"] == ["a|3|0", "null|7|0", "b|5|1"]
    assert "Python loop" not in headrace.compile(rig.flow("x.totals")).sql


def test_a_group_may_go_by_a_variable_that_reads_the_previous_row(rig):
    rig.source("rows", {"N": "integer"}, *"31422")
    variables = {
        "sum": {"type": "integer", "initial": 0, "expr": "If sum + N > 4 Then N Else sum + N"},
        "was": {"type": "integer", "initial": 0, "expr": "last"},
        "last": {"type": "integer", "initial": 7, "expr": "LastRowInGroup(sum)"},
    }
    add(rig, variables=variables, columns={"S": "sum", "L": "last", "W": "was"})
    assert rig.run("x")["x"] == ["3|3|1|7", "1|4|0|1", "4|4|1|0", "2|2|1|1", "2|4|1|1"]


def test_unhandled_nulls_can_be_bad_rows_or_dropped_or_fatal(rig):
    rig.source("rows", {"A": "varchar", "B": "varchar"}, "a|b", "null|b", "a|null")
    columns = {"C": 'A : "!"', "D": 'If IsNull(B) Then "-" Else B : "!"', "E": "If 1 Then B Else B"}
    add(rig, columns=columns, on_null="reject")
    result = rig.run("x", "x.rejects")
    assert result["x"] == ["a|b|a!|b!|b", "a|null|a!|-|null"]
    assert result["x.rejects"] == ["null|b|C: A is null"]
    add(rig, columns=columns, on_null="reject", on_bad_row="drop")
    run = rig.run("x").run
    assert (run.rows["x"], run.rows["x.rejects"], run.warnings) == (2, 1, 1)
    add(rig, columns=columns, on_null="fail", on_bad_row="drop")
    with pytest.raises(headrace.RunFailed, match="C: A is null"):
        rig.run("x")


def test_dropped_rows_still_count_against_the_limit(rig):
    rig.source("rows", {"N": "integer"}, "0", "0", "1")
    add(rig, columns={"Q": "1 / N"}, on_bad_row="drop", max_rejects=1)
    with pytest.raises(headrace.RunFailed, match="2 bad rows, more than max_rejects"):
        rig.run("x")


def test_inputs_have_types_and_defaults_and_columns_a_value_for_errors(rig):
    rig.source("rows", {"T": "varchar", "N": "integer"}, "7.9|2", "null|0", "x|1")
    inputs = {"T": {"type": "integer", "on_null": "-1"}}
    columns = {"Q": {"expr": "T / N", "type": "decimal(4,1)", "on_error": "0"}}
    add(rig, inputs=inputs, columns=columns)
    result = rig.run("x", "x.rejects")
    assert result["x"] == ["7|2|3.5", "-1|0|0.0"]
    assert result["x.rejects"] == ["x|1|T: 'x' is not a valid integer"]


def test_a_value_for_errors_does_not_hide_an_abort(rig):
    rig.source("rows", {"N": "integer"}, "1", "0")
    add(rig, columns={"Q": {"expr": 'If N Then N Else ForceError("none")', "on_error": "0"}})
    with pytest.raises(headrace.RunFailed, match="none"):
        rig.run("x", "x.rejects")


def test_long_text_is_bad_unless_it_is_to_be_cut(rig):
    rig.source("rows", {"T": "varchar"}, "abcdef", "ab")
    settings = {
        "variables": {"v": {"type": "varchar(4)", "expr": "T"}},
        "columns": {"T": {"expr": "v", "type": "varchar(3)"}, "V": "v"},
    }
    add(rig, **settings)
    assert rig.run("x", "x.rejects")["x"] == ["ab|ab"]
    add(rig, **settings, long_text="cut")
    assert rig.run("x")["x"] == ["abc|abcd", "ab|ab"]


@pytest.mark.parametrize(
    ("declared", "expr", "expected"),
    [
        ("varchar(2)", 'If N > 1 Then "n" : N Else v', "0 n2 n2 n3 n3"),
        ("integer", "NullToValue(N, v)", "0 2 2 3 1"),
        (
            "decimal(4,1)",
            "If N = 1 Then v Else If N = 2 Then SetNull() Else N",
            "null null null 3.0 3.0",
        ),
        ("varchar", "v", "0 0 0 0 0"),
    ],
)
def test_a_value_that_is_carried_forward_needs_no_loop(rig, declared, expr, expected):
    rig.source("rows", {"N": "integer"}, "null", "2", "null", "3", "1")
    add(rig, variables={"v": {"type": declared, "initial": 0, "expr": expr}}, columns={"N": "v"})
    assert rig.run("x")["x"] == expected.split()
    assert "Python loop" not in headrace.compile(rig.flow("x")).sql


def test_every_mistake_is_reported_in_its_place(rig):
    rig.source("rows", ORDERS, *ROWS)
    outputs = {
        "a": {"where": "Amont > 1", "columns": {"K": {"expr": "@ITERATION", "type": "date"}}},
        "b": {"columns": {"K": "other.ID"}, "drop": ["Regoin"]},
    }
    add(rig, outputs=outputs, variables={"v": {"type": "bigint", "expr": "@OUTROWNUM"}})
    found = problems(rig, "x.a", "x.b")
    assert sorted(each.partition(":")[0] for each in found) == [
        "outputs.a.columns.K.expr",
        "outputs.a.where",
        "outputs.b.columns.K",
        "outputs.b.drop",
        "variables.v.expr",
    ]


@pytest.mark.parametrize("expr", ["@INROWNUM", "@OUTROWNUM", "LastRow()"])
def test_places_need_an_order(rig, expr):
    rig.source("rows", ORDERS, *ROWS, ordered=False)
    add(rig, columns={"N": expr})
    (problem,) = problems(rig, "x")
    assert "Put a sort before this stage" in problem


def test_a_limit_that_no_count_could_reach_is_refused(workspace):
    (problem,) = workspace.problems(f"""
        rows: {{type: generate_rows, columns: {{n: integer}}}}
        next: {{type: transform, from: rows, outputs: {{all: {{abort_after: {10**40}}}}}}}
    """)
    assert "abort_after" in str(problem)
