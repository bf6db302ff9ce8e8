"""A file with many typed columns converts by the same rules as one with few."""

import pytest

TYPES = ["integer", "'decimal(6,2)'", "date"]
PLAIN = ["7", "1.50", "2024-02-29"]


@pytest.mark.parametrize("plain_rows", [1, 3_000])
@pytest.mark.parametrize("repeats", [2, 20])
def test_unusual_spellings_convert_and_misfits_are_rejected(workspace, repeats, plain_rows):
    names = [f"c{n}" for n in range(3 * repeats)]
    columns = ", ".join(f"{name}: {TYPES[n % 3]}" for n, name in enumerate(names))
    rows = [
        *[PLAIN * repeats] * plain_rows,
        [" 9.0 ", "2e0", '""', *PLAIN * (repeats - 2), "", " ", "2024-01-02"],
        [*PLAIN * (repeats - 1), "2.6", "1.50", "2024-02-29"],
        [*PLAIN * (repeats - 1), "7", "1.505", "2024-02-29"],
    ]
    workspace.write("in.csv", "".join(",".join(row) + "\n" for row in (names, *rows)))
    workspace.run(f"""
    rows: {{type: read_file, path: in.csv, columns: {{{columns}}}}}
    out: {{type: write_file, from: rows, path: out.csv}}
    bad: {{type: write_file, from: rows.rejects, path: bad.csv}}
    """)
    unusual = ["9", "2.00", "", *PLAIN * (repeats - 2), "", "", "2024-01-02"]
    written = [line.split(",") for line in workspace.read("out.csv").splitlines()[1:]]
    assert written == [*rows[:plain_rows], unusual]
    first, second = workspace.read("bad.csv").splitlines()[1:]
    assert f"{names[-3]}: '2.6' is not a valid integer" in first
    assert f"{names[-2]}: '1.505' is not a valid decimal(6,2)" in second


def test_empty_text_is_kept_but_an_empty_number_is_null(workspace):
    workspace.write("in.csv", "a,b\n" + "1,x\n" * 100_000 + ",x\n2,\n")
    workspace.run("""
    rows: {type: read_file, path: in.csv, columns: {a: integer, b: varchar}, keep_empty_text: true}
    out: {type: write_file, from: rows, path: out.csv}
    """)
    assert workspace.read("out.csv").endswith('1,x\n,x\n2,""\n')


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *{"-0.00": "0.00", "+.5": "0.50", "1e2": "100.00", " 2 ": "2.00", "": ""}.items(),
        (f"1.5{'0' * 20}", "1.50"),
        *((text, None) for text in ("1.005", "10000", "nan", "inf", "0x10", "1e-400", "-")),
    ],
)
def test_one_odd_value_among_many_decimals_changes_no_other(workspace, text, value):
    names = [f"c{n}" for n in range(40)]
    rows = [[f"{row}.{n:02}" for n in range(40)] for row in range(1_500)]
    rows[700][17] = text
    workspace.write("in.csv", "".join(",".join(row) + "\n" for row in (names, *rows)))
    columns = ", ".join(f"{name}: 'decimal(6,2)'" for name in names)
    run = workspace.run(f"""
    rows: {{type: read_file, path: in.csv, columns: {{{columns}}}}}
    out: {{type: write_file, from: rows, path: out.csv}}
    bad: {{type: write_file, from: rows.rejects, path: bad.csv}}
    """)
    rows[700][17] = value
    written = [line.split(",") for line in workspace.read("out.csv").splitlines()[1:]]
    assert written == [row for row in rows if None not in row]
    assert run.rows["bad"] == (value is None)
