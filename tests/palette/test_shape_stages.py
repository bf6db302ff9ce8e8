import hashlib

import pytest

import headrace

SALES = {"ID": "integer", "Region": "varchar", "Amount": "decimal(6,2)"}


def failure(rig, *outputs):
    with pytest.raises(headrace.RunFailed) as raised:
        rig.run(*outputs)
    return str(raised.value)


def test_copy_gives_each_output_its_own_columns(rig):
    rig.source("rows", SALES, "1|north|1.50", "1|null|null")
    rig.add(
        "c",
        "copy",
        "rows",
        columns=["Amount", "ID"],
        outputs={"a": {"X": "Region", "Y": "region"}, "all": []},
    )
    result = rig.run("c", "c.a", "c.all")
    assert result.outputs == {
        "c": ["1.50|1", "null|1"],
        "c.a": ["north|north", "null|null"],
        "c.all": ["1|north|1.50", "1|null|null"],
    }
    assert result.headers["c.a"] == ["X", "Y"]


def test_modify_converts_picks_and_renames(rig):
    columns = {"src_id": "varchar", "src_n": "decimal(4,1)", "tmp_a": "integer", "Note": "varchar"}
    rig.source("rows", columns, "7|2.0|0|a", "x|2.0|0|b", "8|2.5|0|c", "null|null|0|null")
    rig.add(
        "m", "modify", "rows", convert={"SRC_ID": "integer"}, convert_pattern={"src_.*": "smallint"},
        drop_pattern="TMP_.*", first=["note"], rename={"note": "Remark"},
        rename_pattern={"src_(.*)": r"\1"}, letter_case="upper",
    )  # fmt: skip
    result = rig.run("m", "m.rejects")
    assert result.headers["m"] == ["Remark", "ID", "N"]
    assert result["m"] == ["a|7|2", "null|null|null"]
    assert result["m.rejects"] == [
        "x|2.0|0|b|src_id: 'x' is not a valid integer",
        "8|2.5|0|c|src_n: 2.5 does not fit smallint",
    ]


@pytest.mark.parametrize(
    ("stage", "settings", "wanted"),
    [
        ("modify", {"rename": {"ID": "region"}}, "Region"),
        ("modify", {"keep": ["Regoin"]}, "Did you mean Region?"),
        ("modify", {"drop_pattern": ".*"}, "No column is left"),
        ("modify", {"rename_pattern": {"ID": r"\2"}}, "cannot be filled in"),
        ("modify", {"keep_pattern": "("}, "no regular expression"),
        ("copy", {"outputs": {"rejects": ["ID"]}}, "built-in port"),
        ("pivot", {"values": ["Amount"], "by": "ID", "headings": ["x"]}, "integer"),
        ("pivot", {"values": ["Amount"]}, "either `by`"),
        ("unpivot", {"columns": {"V": ["ID", "Amount"]}, "name_column": "region"}, "egion"),
        (
            "column_import",
            {"column": "Region", "columns": {"A": "date"}, "widths": [1, 2]},
            "2 widths",
        ),
        ("unpivot", {"columns": {"V": []}}, "List the columns"),
        ("column_export", {"column": "Line", "null_text": "a,b"}, "cannot hold the delimiter"),
        ("write_file", {"path": "x.csv", "partition_by": list(SALES)}, "No column is left"),
        ("generate_columns", {"columns": {"n": {"step": "1e60"}}}, "at most 38 digits"),
        ("generate_columns", {"columns": {"n": {"type": "date", "step": 10**30}}}, "days or sec"),
        ("rank", {"by": ["ID"], "top": 10**40}, "less than or equal"),
        ("handle_nulls", {"fill": {"Amount": "none"}}, "none"),
        ("parse_json", {"column": "Region", "columns": {"a": {"path": "a..b"}}}, "Write a path"),
        ("switch", {"column": "ID", "outputs": {"a": ["1"], "b": ["1"]}}, "a also lists 1"),
    ],
)
def test_wrong_settings_are_named(rig, stage, settings, wanted):
    rig.source("rows", SALES)
    rig.add("s", stage, "rows", **settings)
    with pytest.raises(headrace.CompileError, match=wanted.replace("?", r"\?")):
        headrace.compile(rig.flow())


def add_pivot(rig, **settings):
    rig.source(
        "rows",
        SALES,
        "1|north|1.00",
        "1|south|2.00",
        "null|north|null",
        "2|north|3.00",
        "2|north|4.00",
        "3|west|5.00",
        "3|null|6.00",
    )
    by = {"by": "Region", "headings": {"N": "north", "S": "south", "None": None}}
    rig.add("p", "pivot", "rows", group_by=["ID"], values=["Amount"], **{**by, **settings})


def test_pivot_by_value_rejects_what_has_no_cell_of_its_own(rig):
    add_pivot(rig)
    result = rig.run("p", "p.rejects")
    assert result.headers["p"] == ["ID", "N", "S", "None"]
    assert sorted(result["p"]) == ["1|1.00|2.00|null", "3|null|null|6.00", "null|null|null|null"]
    assert result["p.rejects"] == [
        "2|north|3.00|several rows have ID = 2, Region = 'north'",
        "2|north|4.00|several rows have ID = 2, Region = 'north'",
        "3|west|5.00|Region = 'west' is under no heading",
    ]


def test_pivot_fails_on_a_crowded_cell_unless_it_aggregates(rig):
    add_pivot(rig, others="drop")
    assert "several rows go under N for ID = 2" in failure(rig, "p")
    add_pivot(rig, others="drop", aggregate="sum")
    assert "2|7.00|null|null" in rig.run("p")["p"]


def test_pivot_rejects_a_group_whose_average_is_too_large(rig):
    huge = "9" * 37
    columns = {"K": "char(2)", "H": "varchar", "V": "decimal(38,0)"}
    rig.source("rows", columns, "a|x|1", "a|x|2", "a|y|3", f"b|x|{huge}")
    rig.add("p", "pivot", "rows", group_by="K", values="V", by="H", headings=["x"], aggregate="avg")
    result = rig.run("p", "p.rejects")
    a, b = rig.padded("a", 2), rig.padded("b", 2)
    assert (result.headers["p"], result["p"]) == (["K", "x"], [f"{a}|1.500000"])
    rejected = sorted(row.rpartition("|")[0] for row in result["p.rejects"])
    assert rejected == [f"{a}|y|3", f"{b}|null|null"]


def test_pivot_by_position_starts_a_new_row_when_one_is_full(rig):
    rig.source("rows", {"K": "integer", "V": "varchar"}, "1|c", "null|x", "1|null", "1|a")
    rig.add("p", "pivot", "rows", group_by=["K"], values=["V"], size=2)
    result = rig.run("p")
    assert result.headers["p"] == ["K", "V_1", "V_2"]
    assert sorted(result["p"]) == ["1|a|null", "1|c|null", "null|x|null"]


@pytest.mark.parametrize("keep_nulls", [True, False])
def test_unpivot_keeps_the_order_and_fills_short_lists(rig, keep_nulls):
    columns = {"K": "integer", "Q1": "integer", "Q2": "decimal(4,1)", "Note": "varchar"}
    rig.source("rows", columns, "2|1|2.5|a", "2|3|null|null")
    rig.add(
        "u",
        "unpivot",
        "rows",
        columns={"V": ["Q1", "Q2"], "N": ["Note"]},
        name_column="Q",
        index_column="I",
        first_index=0,
        keep_nulls=keep_nulls,
    )
    result = rig.run("u")
    assert result.headers["u"] == ["K", "I", "Q", "V", "N"]
    wanted = ["2|0|Q1|1.0|a", "2|1|Q2|2.5|null", "2|0|Q1|3.0|null", "2|1|Q2|null|null"]
    assert result["u"] == wanted[: 4 if keep_nulls else 3]


def test_column_import_reads_a_text_as_a_file_would_be(rig):
    texts = ["1;a;01.02.2024", '2;"b;""c""";', '3;"";', "4;d", "x;e;", '5;"f;', "null"]
    rig.source("rows", {"T": "varchar"}, *texts)
    rig.add(
        "i",
        "column_import",
        "rows",
        column="T",
        delimiter=";",
        date_format="DD.MM.YYYY",
        columns={"N": "integer", "S": "varchar", "D": "date"},
    )
    result = rig.run("i", "i.rejects")
    assert result["i"] == ["1|a|2024-02-01", '2|b;"c"|null', "3||null", "null|null|null"]
    assert result["i.rejects"] == [
        "4;d|T: '4;d' is not 3 fields",
        "x;e;|N: 'x' is not a valid integer",
        "5;\"f;|T: '5;\"f;' is not 3 fields",
    ]


@pytest.mark.parametrize(
    "layout",
    [{}, {"quote_all": True}, {"delimiter": "\t", "null_text": "NULL"}, {"widths": [3, 8, 6]}],
)
def test_column_import_reverses_column_export(rig, layout):
    rows = ["1|a,b|1.50", '2|"c"\t|-0.25', "null|null|null", "3|é;|0.00"]
    rows += [] if "widths" in layout else ["4||1.00", "5|NULL|1.00"]
    rig.source("rows", SALES, *rows)
    rig.add("e", "column_export", "rows", column="Line", **layout)
    layout = {name: value for name, value in layout.items() if name != "quote_all"}
    rig.add("i", "column_import", "e", column="Line", columns=SALES, **layout)
    assert rig.run("i")["i"] == rows


@pytest.mark.parametrize(
    ("layout", "line", "reason"),
    [
        ({"widths": [2, 2]}, " 1a ", "is too long for 2 characters"),
        ({"quote": ""}, "1,a", "holds the delimiter"),
        ({"quote": "", "delimiter": "cc"}, "1cca", "holds the delimiter"),
        ({"quote": "", "delimiter": ";", "null_text": "b,c"}, "1;a", "would be read as null"),
        ({"widths": [1, 3], "null_text": "b,c"}, "1a  ", "would be read as null"),
    ],
)
def test_column_export_never_cuts_or_splits_a_value(rig, layout, line, reason):
    rig.source("rows", {"N": "integer", "S": "varchar"}, "1|a", "2|b,c")
    rig.add("e", "column_export", "rows", column="Line", **layout)
    result = rig.run("e", "e.rejects")
    assert (result["e"], result["e.rejects"]) == ([line], [f"2|b,c|Line: 'b,c' {reason}"])


def test_column_export_quotes_half_a_delimiter_and_repeats_a_column(rig):
    rig.source("rows", {"S": "varchar"}, "a;")
    rig.add("e", "column_export", "rows", columns=["S", "S"], column="Line", delimiter=";;")
    assert rig.run("e")["e"] == ['"a;";;"a;"']


@pytest.mark.parametrize(
    "layout",
    [
        '{"n":#}',
        '{ "m" : 1.50 , "n" : # }',
        '{"a": {"n": 7.10}, "n": #}',
        '{"n": #, "a": [{"n": 1e2}]}',
        '{"t": "n", "a\\"n": 2.50, "n": #}',
        '{"a": {"n": 7.10}, "\\u006e": #}',
    ],
)
def test_parse_json_gives_a_number_as_it_is_written(rig, layout):
    numbers = [
        "1.5",
        "1.50",
        "-0",
        "-0.0",
        "0",
        "100",
        "1E+2",
        "0.00001",
        "1" * 25,
        "0." + "3" * 20,
    ]
    values = [*numbers, '"1.50"']
    rig.source("rows", {"J": "varchar"}, *(layout.replace("#", each) for each in values))
    rig.add("p", "parse_json", "rows", column="J", columns={"n": "varchar"})
    assert rig.run("p")["p"] == [*numbers, "1.50"]


def test_parse_json_flattens_numbers_as_they_are_written(rig):
    rig.source("rows", {"J": "varchar"}, '{"a": ["é😀", "1.0", ""]}', '{"a": ["x", 1.0, -2e1]}')
    rig.add("p", "parse_json", "rows", column="J", flatten="a", columns={"n": {"path": "$"}})
    assert rig.run("p")["p"] == ["é😀", "1.0", "", "x", "1.0", "-2e1"]


def test_parse_json_keeps_every_digit(rig):
    documents = [
        '{"n": 12345678901234567890.10, "a": {"b": [1.0, "x"]}}',
        '{"n": 1.5, "a": null}',
        "{}",
        "null",
        "{,}",
        '{"n": 0.125}',
    ]
    rig.source("rows", {"J": "varchar"}, *documents)
    rig.add(
        "p",
        "parse_json",
        "rows",
        column="J",
        columns={"n": "decimal(30,2)", "a": "json", "Second": {"path": "$.a.b[1]"}},
    )
    result = rig.run("p", "p.rejects")
    assert result["p"] == [
        '12345678901234567890.10|{"b":[1.0,"x"]}|x',
        "1.50|null|null",
        *["null|null|null"] * 2,
    ]
    assert [row.rpartition("|")[2] for row in result["p.rejects"]] == [
        "J: '{,}' is not a valid json",
        "n: '0.125' is not a valid decimal(30,2)",
    ]


@pytest.mark.parametrize("keep_empty", [True, False])
def test_flatten_gives_a_row_for_each_item(rig, keep_empty):
    documents = [
        '1|{"l": [{"p": 1.10}, null, {"p": "#2"}]}',
        '2|{"l": []}',
        "3|null",
        '4|{"l": 7}',
        '5|{"l": [{"p": 3}]}',
    ]
    rig.source("rows", {"K": "integer", "J": "varchar"}, *documents)
    rig.add(
        "p",
        "parse_json",
        "rows",
        column="J",
        flatten="l",
        index_column="I",
        columns={"p": "varchar"},
        keep_empty=keep_empty,
    )
    result = rig.run("p", "p.rejects")
    empty = ["2|null|null", "3|null|null"] * keep_empty
    assert result["p"] == ["1|1|1.10", "1|2|null", "1|3|#2", *empty, "5|1|3"]
    assert result["p.rejects"] == ['4|{"l": 7}|\'{"l": 7}\' has no array at l']


def test_handle_nulls_applies_its_settings_in_turn(rig):
    rig.source(
        "rows", SALES, "1|null|null", "2|north|1.00", "-1|n/a|null", "4||2.00", "5|south|null"
    )
    rig.add(
        "h",
        "handle_nulls",
        "rows",
        null_if={"Region": ["n/a", ""], "ID": ["-1"]},
        fill_down=["Region"],
        fill={"Amount": "0"},
        required=["ID", "Region"],
    )
    result = rig.run("h", "h.rejects")
    assert result["h"] == ["2|north|1.00", "4|north|2.00", "5|south|0.00"]
    assert result["h.rejects"] == [
        "1|null|null|Region: null is not allowed",
        "-1|n/a|null|ID: null is not allowed",
    ]


def test_checksums_tell_all_different_rows_apart(rig):
    rig.source("rows", {"B": "varchar", "A": "varchar"}, "ab|c", "a|bc", "null|", "|null", "ab|c")
    rig.add("own", "checksum", "rows")
    rig.add(
        "plain",
        "checksum",
        "rows",
        terminator=";",
        by_name=True,
        algorithm="sha256",
        text_column="Text",
    )
    result = rig.run("own", "plain")
    digests = [row.rpartition("|")[2] for row in result["own"]]
    assert (len(set(digests)), digests[0]) == (4, digests[4])
    assert result["plain"][0] == f"ab|c|{hashlib.sha256(b'c;ab;').hexdigest()}|c;ab;"


def test_switch_sends_a_row_to_one_port_or_makes_it_bad(rig):
    rig.source("rows", SALES, "1|North|null", "2|null|null", "3|west|null", "1|north|null")
    rig.add(
        "s",
        "switch",
        "rows",
        column="Region",
        ignore_case=True,
        outputs={"cold": ["NORTH"], "none": [None]},
    )
    result = rig.run("s.cold", "s.none", "s.rejects")
    assert list(result.outputs.values()) == [
        ["1|North|null", "1|north|null"],
        ["2|null|null"],
        ["3|west|null|no port takes Region = 'west'"],
    ]
    assert rig.run("s.otherwise")["s.otherwise"] == ["3|west|null"]
