import pytest

import headrace


def variable(declared, expr, initial=None):
    return {"type": declared, "initial": initial, "expr": expr}


def add(rig, source="rows", **variables):
    shown = {f"Is_{name}": name for name in variables}
    rig.add("next", "transform", source, variables=variables, columns=shown)


def uses_loop(rig, *outputs):
    return "Python loop" in headrace.compile(rig.flow(*outputs)).sql


def test_variables_go_top_to_bottom_and_keep_their_values(rig):
    rows = "ash|5", "ash|-8", "birch|4", "birch|1", "ash|2"
    rig.source("rows", {"Account": "varchar", "Amount": "integer"}, *rows)
    variables = {
        "total": variable("integer", "iff(Account = previous, total + Amount, Amount)", 0),
        "floored": variable("integer", "iff(floored + Amount < 0, 0, floored + Amount)", 0),
        "previous": variable("varchar", "Account", ""),
        "number": variable("integer", "number + 1", 0),
    }
    label = "upper(left(Account, 1)) || '-' || number"
    columns = {"Total": "total", "Floored": "floored", "Label": label}
    rig.add("next", "transform", "rows", variables=variables, columns=columns)
    assert rig.run("next")["next"] == [
        "ash|5|5|5|A-1",
        "ash|-8|-3|0|A-2",
        "birch|4|4|4|B-3",
        "birch|1|5|5|B-4",
        "ash|2|2|7|A-5",
    ]


@pytest.mark.parametrize(
    ("declared", "expr", "expected"),
    [
        ("integer", "v + 1", "1 2 3 4"),
        ("bigint", "v - coalesce(N, 0)", "-5 -5 -7 -10"),
        ("integer", "N + v + 1", "6 null null null"),
        ("decimal(38,2)", "v + zeroifnull(N) * 0.5", "2.50 2.50 3.50 5.00"),
        ("integer", "iff(G = before, v + 1, 1)", "1 2 1 2"),
        ("integer", "iff(G = before, v, 0) + N", "5 null 2 5"),
        ("integer", "case when N > 2 then v + 1 else v end", "1 1 1 2"),
        ("integer", "v + length(G)::smallint", "1 2 4 6"),
        ("varchar", "before", "- a a bb"),
    ],
)
def test_lags_counters_and_sums_need_no_loop(rig, declared, expr, expected):
    rig.source("rows", {"G": "varchar", "N": "integer"}, "a|5", "a|null", "bb|2", "bb|3")
    add(rig, v=variable(declared, expr, 0), before=variable("varchar", "G", "-"))
    assert [row.split("|")[2] for row in rig.run("next")["next"]] == expected.split()
    assert not uses_loop(rig, "next")


def test_a_sum_that_cannot_overflow_needs_no_loop_for_its_rejects(rig):
    rig.source("rows", {"T": "varchar"}, "1.5", "x", "2")
    add(
        rig,
        count=variable("bigint", "count + 1", 0),
        amount=variable("decimal(10,2)", "T"),
        total=variable("decimal(38,2)", "total + amount", 0),
    )
    result = rig.run("next", "next.rejects")
    assert result["next"] == ["1.5|1|1.50|1.50", "2|2|2.00|3.50"]
    assert result["next.rejects"] == ["x|amount: 'x' is not a valid decimal(10,2)"]
    assert not uses_loop(rig, "next", "next.rejects")


def test_a_bad_row_leaves_every_variable_as_it_was(rig):
    rig.source("rows", {"T": "varchar"}, "30000", "30000", "x", "-1")
    add(
        rig,
        count=variable("integer", "count + 1", 0),
        amount=variable("integer", "T"),
        total=variable("smallint", "total + amount", 0),
    )
    result = rig.run("next", "next.rejects")
    assert result["next"] == ["30000|1|30000|30000", "-1|2|-1|29999"]
    assert result["next.rejects"] == [
        "30000|total: 60000 does not fit smallint",
        "x|amount: 'x' is not a valid integer",
    ]
    with pytest.raises(headrace.RunFailed, match="total: 60000 does not fit smallint"):
        rig.run("next")


def test_identical_rows_have_one_order_for_every_variable(rig):
    rig.source("loose", {"N": "integer"}, *["1", "2"] * 20, ordered=False)
    rig.add("rows", "sort", "loose", by="N")
    add(rig, before=variable("bigint", "count"), count=variable("bigint", "count + 1", 0))
    assert rig.run("next")["next"] == [f"{1 + n // 20}|{n}|{n + 1}" for n in range(40)]


def test_only_reading_the_previous_row_needs_an_order(rig):
    rig.source("rows", {"N": "integer"}, "4", ordered=False)
    add(rig, twice=variable("integer", "N * 2"), more=variable("integer", "twice + 1"))
    assert rig.run("next")["next"] == ["4|8|9"]
    add(rig, total=variable("integer", "total + N", 0))
    with pytest.raises(headrace.CompileError, match=r"total reads the previous row.*sort"):
        headrace.compile(rig.flow("next"))


def test_initial_is_a_literal_or_a_parameter(rig):
    rig.top = {"parameters": {"START": {"type": "integer", "default": 7}}}
    rig.source("rows", {"N": "integer"}, "1")
    add(
        rig,
        a=variable("varchar", "a || N", "007'); x"),
        b=variable("integer", "b * 2", "${START}"),
        c=variable("date", "c + N", "2024-02-28"),
    )
    assert rig.run("next")["next"] == ["1|007'); x1|14|2024-02-29"]


def test_a_recurrence_keeps_nanoseconds(workspace):
    workspace.write("in.csv", "At\n2024-01-01 00:00:00.000000002\n2024-01-01 00:00:00.000000001\n")
    stages = """
        rows: {type: read_file, path: in.csv, columns: {At: timestamp(9)}}
        next:
          type: transform
          from: rows
          variables:
            latest:
              type: timestamp(9)
              initial: 2024-01-01 00:00:00.000000001
              expr: greatest(latest, At)
          columns: {At: latest}
        """
    assert workspace.preview(stages, "next") == ["2024-01-01 00:00:00.000000002"] * 2


def test_a_recurrence_may_nest_deeply(rig):
    rig.source("rows", {"N": "integer"}, "1", "1", "1")
    expr = "".join(f"iff(v = {n}, {n + 30}, " for n in range(70)) + "N" + ")" * 70
    add(rig, v=variable("integer", expr, 5))
    assert rig.run("next")["next"] == ["1|35", "1|65", "1|95"]


@pytest.mark.parametrize(
    ("declared", "amounts", "initial"),
    [
        ("smallint", [2**15 - 1, -(2**15)], 10**36),
        ("smallint", [2**15 - 1, -(2**15)], None),
        ("bigint", [2**63 - 1, -(2**63)], 0),
        ("decimal(25,0)", [10**25 - 1, 1 - 10**25], -7),
        ("decimal(37,0)", [10**37 - 1, 1 - 10**37], 0),
    ],
)
def test_a_running_sum_takes_nulls_restarts_and_extremes(rig, declared, amounts, initial):
    high, low = amounts
    rows = [(0, high), (0, high), (0, None), (0, 1), (1, low), (0, low), (1, None), (1, 3), (0, 4)]
    total, expected = initial, []
    for restarts, amount in rows:
        total = 0 if restarts else total
        total = None if None in (total, amount) else total + amount
        expected.append(str(total).replace("None", "null"))
    lines = (f"{restarts}|{amount}".replace("None", "null") for restarts, amount in rows)
    rig.source("rows", {"R": "integer", "N": declared}, *lines)
    add(rig, v=variable("decimal(38,0)", "iff(R = 1, 0, v) + N", initial))
    assert [row.split("|")[2] for row in rig.run("next")["next"]] == expected


def test_a_running_sum_beyond_its_type_is_a_bad_row(rig):
    rig.source("rows", {"N": "smallint"}, "30000", "30000", "-30000")
    add(rig, v=variable("smallint", "v + N", 0))
    with pytest.raises(headrace.RunFailed, match="v: 60000 does not fit smallint"):
        rig.run("next")
    assert rig.run("next", "next.rejects")["next"] == ["30000|30000", "-30000|0"]


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (r"regexp_replace(v || T, '\\bb', '-')", "a -|a - -c ab"),
        (r"iff(regexp_like(v || T, '.*\\bb\\b.*'), T, 'no')", "a b| bc ab"),
        (r"regexp_replace(v || '\n' || T, '^a|\n', '<', 1, 0, 'm')", "<< b|<< b< bc ab"),
        (r"v || regexp_count(v || T || '\n' || T, 'b$', 1, 'm')", "2|22"),
    ],
)
def test_a_recurrence_knows_the_edges_of_words_and_lines(rig, expr, expected):
    rig.source("rows", {"T": "varchar"}, "a b", " bc ab")
    add(rig, v=variable("varchar", expr, ""))
    assert [row.split("|")[1] for row in rig.run("next")["next"]] == expected.split("|")
    assert uses_loop(rig, "next")
