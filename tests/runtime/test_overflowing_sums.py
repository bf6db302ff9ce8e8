"""A sum of more than 38 digits is a bad row, though the engine stops at it."""

import pytest

BIG = 9 * 10**37
ROWS = "rows: {type: read_file, path: in.csv, columns: {G: integer, D: 'decimal(38,0)'}}"
SAVE = "out: {type: write_file, from: sums, path: out.csv}"


def summing(workspace, settings, *values):
    workspace.write("in.csv", "G,D\n2,5\n" + "".join(f"1,{value}\n" for value in values))
    return f"{ROWS}\nsums: {{from: rows, {settings}}}\n{SAVE}\n"


@pytest.mark.parametrize("values", [(BIG, BIG), (-BIG, -BIG // 2), (BIG, BIG, BIG, BIG)])
@pytest.mark.parametrize(
    "settings",
    [
        "type: aggregate, group_by: G, columns: {T: sum(D)}",
        "type: window, frame: running, columns: {T: sum(D)}",
    ],
)
def test_the_failure_names_the_stage_and_the_column(workspace, settings, values):
    message = workspace.failure(summing(workspace, settings, *values))
    assert message.startswith("Stage sums: ")
    assert "T: the sum overflows decimal(38,0)" in message
    assert not (workspace.root / "out.csv").exists()


def test_a_sum_that_is_too_large_only_on_the_way_is_exact(workspace):
    settings = "type: aggregate, columns: {T: sum(D)}"
    run = workspace.run(summing(workspace, settings, BIG, BIG, -BIG))
    assert (workspace.read("out.csv"), run.rows["rows"]) == (f"T\n{BIG + 5}\n", 4)


def test_a_pivot_rejects_its_group(workspace):
    settings = "type: pivot, by: G, headings: [1, 2], values: D, aggregate: sum"
    stages = summing(workspace, settings, BIG, BIG)
    run = workspace.run(f"{stages}bad: {{type: write_file, from: sums.rejects, path: bad.csv}}")
    assert (run.rows["sums"], run.rows["bad"], run.warnings) == (0, 1, 1)


@pytest.mark.parametrize(
    "settings",
    [
        "type: aggregate, columns: {T: sum(distinct D)}",
        "type: transform, language: informatica, columns: {T: CUME(D)}",
    ],
)
def test_a_sum_that_has_no_safe_way_fails_in_plain_words(workspace, settings):
    message = workspace.failure(summing(workspace, settings, BIG, BIG - 1))
    assert "sums: a sum or a product needs more than 38 digits." in message
