"""Delimited text as other tools read and write it."""

import gzip

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import headrace
from headrace.connectors.formats import blocks

TYPED = {"id": "integer", "name": "varchar"}


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("Nr;Navn\n1;a\n", {"by_position": True, "columns": TYPED}, ["1|a"]),
        ("name,id\n1,a\n", {"by_position": True, "columns": TYPED}, ["1|a"]),
        ("", {"by_position": True, "columns": TYPED}, []),
        ("#id,name\n1,a\n", {"header_prefix": "#", "columns": TYPED}, ["1|a"]),
        ('a,b\n"x,5"\n', {"quote": "none"}, ['"x|5"']),
        ("a,b\n'x,''y\nz',\"\n'',\n", {"quote": "single"}, ["x,'y\nz|\"", "|null"]),
        ('a||b\n1|2||"x||y"\n\x1f||\n', {"delimiter": "||"}, ["1|2|x||y", "\x1f|null"]),
        ("a§b\næ§ø\n", {"delimiter": "§"}, ["æ|ø"]),
        ("a\0b\n1\0002\n", {"delimiter": "\\0"}, ["1|2"]),
        ("a\x01b\n1\x012\n", {"delimiter": "\\x01"}, ["1|2"]),
        ("a,b~1,x\r\ny~2,z~\n", {"line_end": "~"}, ["1|x\r\ny", "2|z"]),
        ("a,b\r\n1,x\ny\r\n", {"line_end": "crlf"}, ["1|x\ny"]),
        ("1,a,\n2,,\n", {"final_delimiter": True, "header": False}, ["1|a", "2|null"]),
        ("a,b\n1,a,\n", {"final_delimiter": True}, ["1|a"]),
        ('a,b\nx\\,y,\\"\\\\\\z\n', {"escape": "\\"}, ['x,y|"\\\\z']),
        ('a,b\n1\n2,"x,y",3\n', {"ragged": True}, ["1|null", "2|x,y"]),
        ('a,b\n1,x,"y"\n2,z\n3,,', {"rest_in_last": True}, ['1|x,"y"', "2|z", "3|,"]),
        ("a::b\n1::x::y\n", {"rest_in_last": True, "delimiter": "::"}, ["1|x::y"]),
        ("a\n1\n2\n3\n", {"first_rows": 2}, ["1", "2"]),
        ("a,b\n-,?\n1,x\n", {"also_null": ["-", "?"]}, ["null|null", "1|x"]),
        ("a,b\n,NULL\n", {"keep_empty_text": True, "null_text": "NULL"}, ["|null"]),
        ("a,b\n0,0\n", {"fields": {"A": {"null_text": "0"}}}, ["null|0"]),
        ("a,b\n x , x \n", {"fields": {"a": {"trim": True}}}, ["x| x "]),
    ],
)
def test_reading(files, content, options, rows):
    assert files.rows(content, **options) == rows


def test_each_column_has_its_own_spelling(files):
    content = "d;e;n;m;z\n31/01/2024;20240201;1,5;-5; 0012.50\n"
    money = "decimal(6,2)"
    columns = {"d": "date", "e": "date", "n": money, "m": money, "z": money}
    fields = {
        "e": {"date_format": "YYYYMMDD"},
        "n": {"decimal_mark": ","},
        "m": {"implied_decimals": True},
    }
    rows = files.rows(content, columns=columns, date_format="DD/MM/YYYY", fields=fields)
    assert rows == ["2024-01-31|2024-02-01|1.50|-0.05|12.50"]
    assert "Did you mean" in files.error(content, fields={"dd": {"trim": True}})


def test_a_column_null_text_holds_in_a_large_file(files):
    content = "n,m\n" + "0,0\n" * 100_000
    types = {"n": "integer", "m": "integer"}
    rows = files.rows(content, columns=types, fields={"n": {"null_text": "0"}})
    assert set(rows) == {"null|0"}


def test_a_bad_record_is_shown_as_written(files):
    rejects = files.rejects("a||b~1||2~'\"||\n||3~", delimiter="||", quote="'", line_end="~")
    assert [row[1:3] for row in rejects] == [(3, "'\"||\n||3")]


def test_first_rows_are_counted_in_each_file(files, workspace):
    for name in "ab":
        workspace.write(f"in/{name}.csv", f"v\n{name}1\n{name}2\n")
    assert files.rows(None, "in", first_rows=1) == ["a1", "b1"]


def test_a_missing_file_may_be_allowed(files, workspace):
    assert "No file matches" in files.error(None, columns=TYPED)
    files.copy(None, columns=TYPED, allow_missing=True)
    assert workspace.read("out.csv") == "id,name\n"


@pytest.mark.parametrize(
    ("writing", "written"),
    [
        ({"quote": "none", "delimiter": "|"}, "n|t\n12.50|a,'b\n-0.05|\n"),
        ({"quote": "'", "quote_all": True}, "'n','t'\n'12.50','a,''b'\n'-0.05',\n"),
        ({"quote": "none", "escape": "\\"}, "n,t\n12.50,a\\,'b\n-0.05,\n"),
        ({"delimiter": "~|~", "line_end": "\\0"}, "n~|~t\00012.50~|~a,'b\0-0.05~|~\0"),
        ({"delimiter": ";", "final_delimiter": True}, "n;t;\n12.50;a,'b;\n-0.05;;\n"),
        ({"zero_fill": True, "header_prefix": "#"}, '#n,t\n 0012.50,"a,\'b"\n-0000.05,\n'),
        (
            {"fields": {"n": {"quoted": "always"}, "t": {"null_text": "?"}}},
            'n,t\n"12.50","a,\'b"\n"-0.05",?\n',
        ),
    ],
)
def test_writing(files, workspace, writing, written):
    columns = {"n": "decimal(6,2)", "t": "varchar"}
    files.copy("n;t\n12.5;a,'b\n-.05;\n", columns=columns, writing=writing)
    assert workspace.read("out.csv") == written


@pytest.mark.parametrize(
    ("declared", "values", "written"),
    [
        ("decimal(2,2)", "-.5 0 .99", "-.50| .00| .99"),
        ("decimal(3,0)", "-999 0 7", "-999.| 000.| 007."),
        ("decimal(3,2)", "-.5 0 9.99", "-0.50| 0.00| 9.99"),
    ],
)
def test_zeros_fill_a_decimal_to_its_digits(files, workspace, declared, values, written):
    files.copy(
        "\n".join(["n", *values.split()]), columns={"n": declared}, writing={"zero_fill": True}
    )
    assert workspace.read("out.csv").splitlines()[1:] == written.split("|")


def test_a_value_that_needs_quotes_is_a_bad_row_without_them(files, workspace):
    content = "id;t\n1;a,b\n2;c\n"
    assert "in.csv, line 2" in files.error(content, writing={"quote": "none"})
    workspace.run("""
        rows: {type: read_file, path: in.csv}
        out: {type: write_file, from: rows, path: out.csv, quote: none}
        bad: {type: write_file, from: out.rejects, path: bad.csv}
    """)
    assert workspace.read("out.csv") == "id,t\n2,c\n"
    assert workspace.read("bad.csv").splitlines()[1] == '1,"a,b","t: \'a,b\' needs quotes"'


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    values=st.lists(st.text("a|~'\"\\,\n\r\x1fé", max_size=5), min_size=8, max_size=8),
    dialect=st.fixed_dictionaries(
        {
            "delimiter": st.sampled_from([",", "||", "é", "|a|"]),
            "quote": st.sampled_from("\"'"),
            "escape": st.sampled_from(["none", "\\"]),
            "line_end": st.sampled_from([None, "crlf", "~", "~~"]),
            "final_delimiter": st.booleans(),
        }
    ),
)
def test_any_dialect_reads_back(files, monkeypatch, values, dialect):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 7)
    pairs = list(zip(values[::2], values[1::2], strict=True))
    quoted = (",".join('"' + v.replace('"', '""') + '"' for v in pair) for pair in pairs)
    files.copy("x,y\n" + "\n".join(quoted), writing=dialect)
    assert files.rows(None, "out.csv", **dialect) == [f"{x}|{y}" for x, y in pairs]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("o.csv", "utf-8"), ("o.csv.gz", "utf-8"), ("o.csv", "utf-16"), ("o.csv", "utf-8-sig")],
)
def test_appending(files, workspace, name, encoding):
    for row in ("1,æ", "2,b"):
        files.copy(f"id,t\n{row}\n", to=name, writing={"if_exists": "append", "encoding": encoding})
    content = (workspace.root / name).read_bytes()
    content = gzip.decompress(content) if name.endswith("gz") else content
    assert content == "id,t\n1,æ\n2,b\n".encode(encoding)


def test_appending_is_all_or_nothing_and_never_by_position(files, workspace):
    workspace.write("out.csv", "id,name\n1,a")
    append = {"if_exists": "append"}
    assert "same columns" in files.error("name,id\nb,2\n", writing=append)
    assert "line 3" in files.error("id,name\n2,b\nx,c\n", columns=TYPED, writing=append)
    assert workspace.read("out.csv") == "id,name\n1,a"
    files.copy("id,name\n2,b\n", writing=append)
    assert workspace.read("out.csv") == "id,name\n1,a\n2,b\n"


def test_an_existing_file_may_fail_the_run(files, workspace):
    files.copy("a\n1\n", writing={"if_exists": "fail"})
    with pytest.raises(headrace.RunFailed, match="it exists"):
        files.copy("a\n2\n", writing={"if_exists": "fail"})
    assert workspace.read("out.csv") == "a\n1\n"


@pytest.mark.parametrize(
    ("encoding", "content", "text"),
    [
        ("IBM-1047", "a315ad5fbd15", "[^]"),
        ("ebcdic", "a325bab0bb25", "[^]"),
        ("cp1141", "a3154aa19f", "Äß€"),
        ("ibm277", "a3157b7c5b", "ÆØÅ"),
        ("MS1252", "740a80", "€"),
        ("shift_jis", "740a93fa", "日"),
    ],
)
def test_named_encodings(files, encoding, content, text):
    assert files.rows(bytes.fromhex(content), encoding=encoding) == [text]
    files.copy(f"t\n{text}\n", writing={"encoding": encoding})
    assert files.rows(None, "out.csv", encoding=encoding) == [text]


def test_a_setting_of_another_format_is_a_mistake(files):
    assert "applies only to excel" in files.error("a\n1\n", sheet="Data")
