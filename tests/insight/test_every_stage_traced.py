"""Each stage's own example is traced and saved as a test, and agrees with its preview."""

from textwrap import indent

import pytest

import headrace
from headrace.stages import STAGES

SOURCES = """
rows: {type: read_file, path: rows.csv, columns: {ID: integer, Region: varchar(9), Amount: 'decimal(8,2)'}}
regions: {type: constant_rows, columns: {Region: varchar(9), Boss: varchar}, rows: [[north, Ada]]}
"""
ROWS = "ID,Region,Amount\n1,north,50\n2,north,150\n3,south,250\n"
NEEDING_MORE = {"subflow", "subflow_output", "unconverted", "write_table", "parse_json", "sql"}
NEEDING_MORE |= {"scd", "dynamic_lookup", "change_apply"}


def wiring(kind):
    if kind.takes == "many":
        return "[rows]"
    if kind.takes == "one":
        return "rows"
    other = "regions" if "[Region]" in kind.example else "rows"
    return f"{{{kind.takes[0]}: rows, {kind.takes[1]}: {other}}}"


@pytest.mark.parametrize(
    "name",
    [n for n in STAGES.names() if STAGES.get(n).takes != "nothing" and n not in NEEDING_MORE],
)
@pytest.mark.full
def test_a_trace_and_a_saved_test_agree_with_the_preview(workspace, name):
    kind = STAGES.get(name)
    workspace.write("rows.csv", ROWS)
    settings = indent(f"type: {name}\nfrom: {wiring(kind)}\n{kind.example}", "  ")
    flow = workspace.flow(f"{SOURCES}it:\n{settings}")
    output = next(each for each in headrace.compile(flow).columns if each.partition(".")[0] == "it")
    port, previewed = output.partition(".")[2], headrace.preview(flow, output, rows=100)
    traced = set()
    for key in (1, 2, 3):
        step = headrace.trace(flow, "rows", {"ID": key}).steps[-1]
        assert step.stage == "it"
        traced |= set(map(tuple, step.outputs[port].rows)) if port in step.outputs else set()
    assert traced == set(previewed.texts())
    if not previewed.warnings:
        headrace.save_test(flow, output, "it")
        assert [each.status for each in headrace.run_tests(flow)] == ["passed"]
