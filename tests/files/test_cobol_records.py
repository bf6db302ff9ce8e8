"""Records, with their bytes spelled out."""

import pytest

import headrace
from headrace.connectors.formats import blocks

ORDER = """01 ORDER. 05 N PIC 9.
    05 LINE OCCURS 0 TO 2 DEPENDING ON N. 10 SKU PIC X. 10 QTY PIC S9(3) COMP-3.
    05 STATE PIC X."""
ORDERS = ["F2 C1001C C2002D E7", "F0 E8", "F1 C3003C E9"]
ORDER_ROWS = ["2|A|1|B|-2|X", "0|null|null|null|null|Y", "1|C|3|null|null|Z"]
PARTY = """01 PARTY. 05 KIND PIC X.
    05 PERSON. 10 NAME PIC X(3).
    05 FIRM REDEFINES PERSON. 10 SALES PIC S9(5) COMP-3."""
BY_KIND = {"PERSON": {"KIND": "P"}, "FIRM": {"KIND": ["F", "G"]}}


@pytest.fixture
def cobol(files):
    def settings(copybook, records, **more):
        files.workspace.write("r.cpy", copybook)
        files.workspace.write("in.dat", bytes.fromhex("".join(records)))
        return {"copybook": "r.cpy", **more}

    return settings


def assert_both_ways(files, layout, rows):
    assert files.rows(None, "in.dat", **layout) == rows
    files.copy(None, "in.dat", "out.dat", layout, **layout)
    root = files.workspace.root
    assert (root / "out.dat").read_bytes().hex() == (root / "in.dat").read_bytes().hex()


def with_length(record):
    return f"{len(bytes.fromhex(record)) + 4:04X}0000{record}"


@pytest.mark.parametrize(
    ("clauses", "encoding", "values"),
    [
        ("PIC X(3)", None, {"C18240": "Ab", "4067C1": " ÅA", "404040": "null"}),
        ("PIC X(3) JUST RIGHT", None, {"40C182": "Ab"}),
        ("PIC 9(3)", None, {"F0F4F2": "42", "404040": "null"}),
        ("PIC 99 BLANK WHEN ZERO", None, {"F0F4": "4", "4040": "0"}),
        ("PIC S99V9", None, {"F1F2C3": "12.3", "F0F0D5": "-0.5"}),
        ("PIC S99 SIGN LEADING", None, {"D1F2": "-12"}),
        ("PIC S99 SIGN TRAILING SEPARATE", None, {"F1F260": "-12", "F1F24E": "12"}),
        ("PIC S99 SIGN LEADING SEPARATE", "ascii", {"2D3132": "-12"}),
        ("PIC S99", "ascii", {"314B": "-12", "317B": "10"}),
        ("PIC S9(4)V99 COMP-3", None, {"0123456D": "-1234.56", "0000000C": "0.00"}),
        ("PIC 9(3) COMP-3", None, {"123F": "123", "4040": "null"}),
        ("PIC S9(29)V99 COMP-3", None, {"9" * 31 + "D": f"-{'9' * 29}.99"}),
        ("PIC S9(4) COMP", None, {"FFFE": "-2", "270F": "9999"}),
        ("PIC S9(7)V99 COMP", None, {"FFFFFB1E": "-12.50"}),
        ("PIC 9(18) COMP-5", None, {"FF" * 8: "18446744073709551615"}),
        ("PIC S9(4) COMP-5", "latin-1", {"0080": "-32768", "0100": "1"}),
        ("COMP-1", None, {"C276A000": "-118.625", "00000000": "0.0"}),
        ("COMP-2", None, {"401999999999999A": "0.1"}),
        ("COMP-2", "ascii", {"9A9999999999B93F": "0.1"}),
    ],
)
def test_values(files, cobol, clauses, encoding, values):
    layout = cobol(f"01 V {clauses}.", values, encoding=encoding)
    assert_both_ways(files, layout, list(values.values()))


@pytest.mark.parametrize(
    ("clauses", "record", "value"),
    [
        ("PIC S9(3) COMP-3", "123F", "123"),
        ("PIC S9(3) COMP-3", "0000", "null"),
        ("PIC S99", "F1F2", "12"),
        ("PIC 99PP", "F1F2", "1200"),
        ("PIC VPP9", "F5", "0.005"),
        ("PIC 9(4) COMP", "FFFF", "65535"),
        ("PIC X(2)", "C100", "A"),
    ],
)
def test_other_spellings_are_read(files, cobol, clauses, record, value):
    assert files.rows(None, "in.dat", **cobol(f"01 V {clauses}.", [record])) == [value]


@pytest.mark.parametrize(
    ("clauses", "good", "bad"),
    [
        ("PIC S9(3) COMP-3", "001C", ["1A3C", "1234", "FFFF"]),
        ("PIC S99 COMP-3", "001C", ["123C"]),
        ("PIC 9(3) COMP-3", "001F", ["001D"]),
        ("PIC 99", "F0F1", ["40F1", "C1F1", "F1D1", "3132", "F1"]),
    ],
)
def test_a_record_that_does_not_fit_is_a_bad_row(files, cobol, clauses, good, bad):
    rejects = files.rejects(None, "in.dat", **cobol(f"01 V {clauses}.", [good, *bad]))
    assert [row[1:3] for row in rejects] == list(enumerate(bad, 2))
    assert f"in.dat, record 2: V: the bytes {bad[0]}" in files.error(
        None, "in.dat", copybook="r.cpy"
    )


@pytest.mark.parametrize("size", [1, 1 << 20])
@pytest.mark.parametrize(
    ("form", "framed"),
    [
        ("fixed", lambda record: record.replace(" ", "").ljust(16, "x").replace("xx", "40")),
        ("variable", with_length),
        ("blocked", lambda record: with_length(with_length(record))),
    ],
)
def test_a_table_of_varying_length_moves_what_follows(
    files, cobol, monkeypatch, size, form, framed
):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
    assert_both_ways(files, cobol(ORDER, map(framed, ORDERS), record_format=form), ORDER_ROWS)


def test_a_count_or_a_length_that_cannot_be(files, cobol):
    records = ["F3 C1001C C2002D E7", "F2 C1001C E7", "F0 C1001C E7", "40 E7"]
    block = with_length("".join(map(with_length, [*ORDERS, *records])))
    rejects = files.rejects(None, "in.dat", **cobol(ORDER, [block], record_format="blocked"))
    assert [(row[1], row[3]) for row in rejects] == [
        (4, "N is 3, but LINE occurs 0 to 2 times"),
        (5, "the record has 5 bytes, but its layout 8"),
        (6, "the record has 5 bytes, but its layout 2"),
        (7, "N is not a number, but LINE occurs 0 to 2 times"),
    ]
    variable = {"record_format": "variable"}
    assert "RDW" in files.error(None, "in.dat", **cobol(ORDER, ORDERS, **variable))
    cut = [with_length(ORDERS[0]), with_length(ORDERS[1])[:-2]]
    assert "cut short in record 2" in files.error(None, "in.dat", **cobol(ORDER, cut, **variable))


def test_a_field_tells_which_item_a_record_has(files, cobol):
    records = ["D7 C19595", "C7 00125C"]
    assert_both_ways(files, cobol(PARTY, records, redefines=BY_KIND), ["P|Ann|null", "G|null|125"])
    rejects = files.rejects(None, "in.dat", **cobol(PARTY, ["E7 404040"], redefines=BY_KIND))
    assert rejects[0][3] == "KIND is 'X', so this is not a PERSON or FIRM"
    assert files.rows(None, "in.dat", **cobol(PARTY, records[:1])) == ["P|Ann"]
    assert files.rows(None, "in.dat", **cobol(PARTY, records[1:], redefines="firm")) == ["G|125"]


def test_several_records_each_have_their_length(files, cobol):
    copybook = "01 HEAD. 05 KIND PIC X. 01 BODY. 05 KIND PIC X. 05 N PIC 99."
    layout = cobol(copybook, map(with_length, ["C8", "C2F1F2"]), record_format="variable")
    assert "several records: HEAD, BODY" in files.error(None, "in.dat", **layout)
    layout["redefines"] = {"HEAD": {"KIND": "H"}, "BODY": {"KIND": "B"}}
    assert_both_ways(files, layout, ["H|null|null", "null|B|12"])


def test_lines_headers_and_declared_types(files, cobol):
    copybook = "01 R. 05 ZIP PIC 9(4). 05 DAY PIC 9(8). 05 NOTE PIC X(4)."
    content = b"HEAD\r\n007201022024ab\r\n\r\n000100000000\r\nEND2\r\n"
    layout = cobol(copybook, [content.hex()], record_format="lines", encoding="ascii")
    layout |= {"skip": 1, "columns": {"zip": "varchar", "day": "date"}, "propagate": True}
    layout["fields"] = {"day": {"date_format": "DDMMYYYY", "null_text": "00000000"}}
    rows = files.rows(None, "in.dat", skip_footer=1, footer_count="END([0-9])", **layout)
    assert rows == ["0072|2024-02-01|ab", "0001|null|null"]


@pytest.mark.parametrize(
    ("copybook", "content", "said"),
    [
        ("01 V PIC X(2).", "V\nabc", "too long"),
        ("01 V PIC S9V9 COMP-3.", "V\n1.25", "not a valid decimal(2,1)"),
        ("01 V PIC 9.", "V\n-1", "is negative"),
        ("01 V PIC S9(4) COMP-5.", "V\n32768", "does not fit 2 bytes"),
        ("01 V PIC 9 COMP.", "V\n\n", "null is not possible"),
        ("01 V COMP-1.", "V\n0.1", "exactly"),
        ("01 V PIC X.", "V\n€", "cp037 lacks"),
        ("01 V PIC X.", "V,W\n1,2", "no place for W"),
        ("01 VALUE-1 PIC X.", "VALUE1\n1", "No column fills VALUE_1"),
        (ORDER, "N,SKU_1,QTY_1,SKU_2,QTY_2,STATE\n1,A,1,B,,X", "SKU_2: 'B' has no place"),
        (ORDER, "N,SKU_1,QTY_1,SKU_2,QTY_2,STATE\n3,,,,,X", "3 is not 0 to 2"),
        ("01 R.\n05 V PIC Q.", "V\n1", "r.cpy, line 2: Q is not a picture"),
    ],
)
def test_what_does_not_fit_is_not_written(files, cobol, copybook, content, said):
    assert said in files.error(content, to="out.dat", writing=cobol(copybook, []))
    assert not (files.workspace.root / "out.dat").exists()


@pytest.mark.parametrize("end", ["", "15", "25"])
def test_appended_lines_start_a_line(files, cobol, end):
    layout = cobol("01 V PIC X(2).", ["C1C2", end], record_format="lines")
    files.copy(None, "in.dat", "in.dat", {**layout, "if_exists": "append"}, **layout)
    assert files.rows(None, "in.dat", **layout) == ["AB", "AB"]


def test_the_copybook_gives_the_columns_without_any_file(files, cobol, workspace):
    layout = cobol(PARTY, [])
    columns = headrace.describe(None, "in.dat", project=workspace.root, **layout).columns
    assert columns == {"KIND": "varchar(1)", "NAME": "varchar(3)"}
    stages = """
        rows: {type: read_file, path: absent.dat, copybook: r.cpy, allow_missing: true}
        some: {type: filter, from: rows, where: KIND = 'P'}
        out: {type: write_file, from: some, path: out.csv}
    """
    workspace.run(stages)
    assert workspace.read("out.csv") == "KIND,NAME\n"
    (problem,) = workspace.problems(stages.replace("KIND", "KND"), offline=True)
    assert "Did you mean KIND?" in problem.message
