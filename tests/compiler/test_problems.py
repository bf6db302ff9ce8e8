"""What the compiler says about the mistakes that people make."""

import pytest

import headrace

SOURCE = "rows: {type: read_file, path: in.csv, columns: {Region: varchar, Amount: integer}}\n"


@pytest.fixture(autouse=True)
def _data(workspace):
    workspace.write("in.csv", "Region,Amount,Note\nnorth,5,007\n")


def of_file(workspace, content):
    with pytest.raises(headrace.CompileError) as raised:
        headrace.compile(workspace.write("flow.yaml", content))
    return raised.value.problems


def test_all_independent_problems_come_at_once_with_their_places(workspace):
    problems = of_file(
        workspace,
        """\
format: 1
descripton: x
parameters:
  DAY: {type: date, default: soon}
stages:
  rows: {type: read_file, path: in.csv, columns: {Region: varchar, Amount: integer}}
  kept:
    type: filter
    from: rows
    wher: Amount > 1
  next:
    type: transform
    from: kept
    columns:
      A: Amont + Amont + length(Regoin)
      B: uper(Region)
      C: ${DAY} + 1
  later: {type: filter, from: next, where: A > B and C > 1}
  out: {type: write_fil, from: later}
  lost: {type: sort, from: nxt, by: Anything}
""",
    )
    assert [(p.line, p.stage, p.code) for p in problems] == [
        (2, None, "unknown-setting"),
        (4, None, "bad-value"),
        (10, "kept", "unknown-setting"),
        (15, "next", "unknown-column"),
        (15, "next", "unknown-column"),
        (16, "next", "unknown-function"),
        (19, "out", "unknown-stage-type"),
        (20, "lost", "unknown-stage"),
    ]
    assert str(problems[5]).startswith("flow.yaml:16: stage next, columns.B: Unknown function")


PAIR = "from: {left: rows, right: rows}"


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ("{type: filter, form: rows, where: true}", "Did you mean from?"),
        ("{Type: filter, from: rows, where: true}", "Did you mean type?"),
        ("filter", "with a `type`"),
        ("{type: filter, from: rows}", "required"),
        ("{type: filter, from: rows.reject, where: true}", "Did you mean rows.rejects?"),
        ("{type: filter, from: [rows, rows], where: true}", "use a union"),
        ("{type: filter, from: rows, where: [a]}", "a single value"),
        ("{type: subflow, from: rows, flow: a.yaml, parameters: {a: }}", "has no value"),
        ("{type: filter, from: rows, where: Amount}", "a condition is needed"),
        ("{type: filter, from: rows, where: Amount >}", "ends too early"),
        ("{type: filter, from: rows, where: row.Amount > 1}", "Did you mean rows?"),
        ("{type: filter, from: rows, where: sum(Amount) > 1}", "in an aggregate stage"),
        ("{type: filter, from: rows, where: true, language: snowflak}", "Did you mean snowflake?"),
        ("{type: filter, from: rows, where: true, max_rejects: few}", "such as 5%"),
        ("{type: filter, from: rows, where: 'Amount > ${LIMIT}'}", "Unknown parameter LIMIT"),
        ("{type: filter, from: x, where: true}", "cycle: x -> x"),
        ("{type: filter, from: rows, where: Amount in (1, 2)}", "put quotes around"),
        ("{type: filter, from: rows, where: Amount > ${LIMIT}}", "put quotes around"),
        ("{type: sort, from: rows, by: Region, Amount}", "Write a list as [a, b]"),
        ("{type: sort, from: rows, by: [Amount dsc]}", "Did you mean Amount?"),
        ("{type: sort, from: rows, by: 'Region, Amount'}", "as a list"),
        ("{type: sort, from: rows, by: {Amount: desc}}", "a list"),
        ("{type: transform, from: rows, columns: {A: 'new'}}", "YAML removed the quotes"),
        ("{type: transform, from: rows, columns: [A]}", "a map"),
        ("{type: transform, from: rows, columns: {A: 1, a: 2}}", "one name"),
        ("{type: transform, from: rows, columns: {%s: 1}}" % ("n" * 256), "1 to 255"),
        ("{type: transform, from: rows, drop: [Region, Amount]}", "No column is left"),
        ("{type: transform, from: rows, variables: {v: {type: intger, expr: 1}}}", "mean integer?"),
        ("{type: transform, from: rows, variables: {v: {type: int, exp: 1}}}", "mean expr?"),
        ("{type: transform, from: rows, variables: {v: {type: date, expr: 1}}}", "cannot become"),
        ("{type: transform, from: rows, variables: {v: {type: int, initial: a, expr: 1}}}", "'a'"),
        ("{type: rank, from: rows, by: Amount, top: '$${x'}", "a whole number"),
        ("{type: rank, from: rows, by: Amount, rank_column: amount}", "one name"),
        ("{type: route, from: rows, outputs: {otherwise: true}}", "another name"),
        ("{type: apply, from: rows, pattern: '*', expr: value}", "`.*` matches all"),
        ("{type: aggregate, from: rows, columns: {A: Amount}}", "in `group_by`"),
        ("{type: aggregate, from: rows, group_by: Regoin, columns: {A: Region}}", "mean Region?"),
        ("{type: union, from: rows}", "[STAGE, STAGE]"),
        ("{type: join, from: {left: rows, rigth: rows}, keys: Region}", "Did you mean right?"),
        (f"{{type: join, {PAIR}, keys: Region}}", "Both inputs have Amount. Set `prefix`"),
        (f"{{type: join, {PAIR}, keys: [Amount, Regoin]}}", "Did you mean Region?"),
        (f"{{type: join, {PAIR}, keys: {{Region: Area}}}}", "In the right input"),
        (f"{{type: join, {PAIR}, keys: {{Region: Amount}}, prefix: r}}", "Cast one"),
        (f"{{type: join, {PAIR}, keys: Region, how: outer}}", "Choose from: inner, left"),
    ],
)
def test_one_mistake_is_one_problem(workspace, stage, expected):
    (problem,) = workspace.problems(f"{SOURCE}x: {stage}")
    assert expected in problem.message
    assert (problem.file, problem.line) == ("flow.yaml", 5)


@pytest.mark.parametrize(
    "broken",
    [
        "{type: transform, from: rows, select: [Regoin]}",
        "{type: transform, from: rows, colums: {A: 1}}",
        "{type: aggregate, from: rows, group_by: Regoin}",
        "{type: apply, from: rows, pattern: Region, expr: to_dat(value)}",
        "{type: read_file, path: in.csv, columns: {Regoin: varchar}}",
        "{type: sort, from: loose, byy: Region}",
    ],
)
def test_later_stages_add_no_noise(workspace, broken):
    last = "x" if "sort" in broken else "y"
    stages = f"""\
loose: {{type: aggregate, from: rows, group_by: Region}}
x: {broken}
y: {{type: sort, from: x, by: Region}}
z: {{type: transform, from: {last}, variables: {{v: {{type: text, expr: v || Region}}}}}}
"""
    assert [problem.stage for problem in workspace.problems(SOURCE + stages)] == ["x"]


def test_union_names_what_each_input_lacks(workspace):
    stages = """\
few: {type: transform, from: rows, columns: {Extra: 1}, select: Extra}
all: {type: union, from: [rows, few]}
"""
    assert [p.message.split(", which")[0] for p in workspace.problems(SOURCE + stages)] == [
        "Input 1 has no column Extra",
        "Input 2 has no column Region, Amount",
    ]


@pytest.mark.parametrize(
    "stage",
    [
        "sort, by: Amount",
        "rank, by: Amount desc",
        "filter, where: Amount < '9'",
        "filter, where: Amount = 5",
        "transform, columns: {A: Amount + 1}",
        "aggregate, columns: {A: max(Amount)}",
    ],
)
def test_undeclared_text_gets_a_declaration_to_paste(workspace, stage):
    stages = f"rows: {{type: read_file, path: in.csv}}\nx: {{from: rows, type: {stage}}}"
    (problem,) = workspace.problems(stages)
    assert "Amount: integer" in problem.message


FLOW = "format: 1\nstages:\n  rows:\n    type: read_file\n    path: in.csv\n"


@pytest.mark.parametrize(
    ("content", "line", "expected"),
    [
        ("", 1, "Begin this file with `format: 1`"),
        (FLOW[10:], 1, "Begin this file with `format: 1`"),
        (FLOW.replace("1", "2"), 1, "upgrade"),
        (FLOW.replace("stages", "stage"), 2, "Did you mean stages?"),
        ("format: 1\nstages:\n  - type: filter\n", 2, "a map"),
        (FLOW.replace("    path", "\tpath"), 5, "not tabs"),
        (FLOW.replace("type: ", "type:\xa0"), 5, "no-break spaces"),
        (FLOW + "    path: again.csv\n", 6, "appears twice"),
        (FLOW + "    description: 'a' || b\n", 6, "other kind of quotes"),
        (FLOW + '    description: "C:\\data"\n', 6, "twice"),
        (FLOW + "---\nformat: 1\n", 6, "Remove this `---`"),
        (FLOW + '    description: "\\ud800"\n', 6, "half of a character"),
        ((FLOW + "    description: é\n").encode("latin-1"), 6, "Save it as UTF-8"),
        (FLOW + "layout: &a {b: *a}\n", 6, "nested too deeply"),
        (FLOW + "layout: " + "[" * 200 + "]" * 200, 6, "nested too deeply"),
        ("%YAML 1.7\n---\n" + FLOW, None, "not valid YAML"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_file_that_cannot_be_read_says_why(workspace, content, line, expected):
    (problem,) = of_file(workspace, content)
    assert expected in problem.message
    assert problem.line == line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_are_read(workspace, encoding):
    flow = workspace.write("flow.yaml", FLOW.replace("\n", "\r\n").encode(encoding))
    assert [c.name for c in headrace.compile(flow).columns["rows"]] == ["Region", "Amount", "Note"]


def test_expressions_are_source_text_not_yaml_numbers(workspace):
    stages = (
        "x: {type: transform, from: rows, columns: {A: 1.10, B: 010, C: 1e2, D: true, E: null}}"
    )
    assert workspace.preview(SOURCE + stages, "x") == ["north|5|1.10|10|100|true|null"]


def test_a_long_expression_runs_and_an_endless_one_is_refused(workspace):
    stages = SOURCE + "x: {type: transform, from: rows, columns: {A: %s}, select: A}"
    assert workspace.preview(stages % "+".join(["Amount"] * 100), "x") == ["500"]
    assert workspace.preview(stages % ("(" * 3000 + "1" + ")" * 3000), "x") == ["1"]
    (problem,) = workspace.problems(stages % ("abs(" * 3000 + "1" + ")" * 3000))
    assert problem.code == "too-deep"
