import gzip
import json

import duckdb
import pytest
from pyarrow import parquet

COLUMNS = {
    "flag": ("boolean", "true", "false"),
    "small": ("smallint", "-32768", "32767"),
    "whole": ("integer", "-2147483648", "0"),
    "big": ("bigint", "-9223372036854775808", "9223372036854775807"),
    "wide": ("decimal(38,0)", "9" * 38, "70000000000000000003"),
    "money": ("decimal(10,2)", "1.50", "-0.05"),
    "share": ("decimal(3,3)", "0.500", "-0.001"),
    "real": ("double", "0.1", "1.7976931348623157e+308"),
    "odd": ("double", "nan", "-inf"),
    "text": ("varchar", '"a,""b""\r\nc\\n"', '""'),
    "spaced": ("varchar(12)", " fig\0 ", "#NULL\u2028😀"),
    "code": ("char(4)", "ab", "ab  "),
    "bytes": ("binary", "00FF", "41"),
    "day": ("date", "0001-01-01", "9999-12-31"),
    "clock": ("time", "00:00:00", "23:59:59.500000"),
    "fine_clock": ("time(9)", "00:00:00.000000001", "12:00:00"),
    "moment": ("timestamp", "2024-06-01 12:00:00", "9999-12-31 23:59:59.999999"),
    "fine": ("timestamp(9)", "2024-06-01 12:00:00.000000700", "1700-01-01 00:00:00"),
    "zoned": ("timestamptz", "2024-06-01 12:00:00+00:00", "0001-01-01 00:00:00.120000+00:00"),
    "fine_zoned": ("timestamptz(9)", "2024-06-01 12:00:00.000000001+00:00", ""),
    "nested": ("json", '"{""a"":[1.10,null,12345678901234567890123]}"', '"""1"""'),
}
TYPES = {name: declared for name, (declared, *_) in COLUMNS.items()}
LINES = [list(COLUMNS), *zip(*(texts for _, *texts in COLUMNS.values()), strict=True)]
EVERYTHING = (
    "".join(",".join(line) + "\n" for line in LINES) + "true" + "," * (len(TYPES) - 1) + "\n"
)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.csv", {}),
        ("a.parquet", {}),
        ("a.jsonl", {}),
        ("a.ndjson.gz", {"decimal_mark": ",", "date_format": "DD/MM/YYYY"}),
        ("a.tsv.zst", {"null_text": "#NULL\u2028😀", "encoding": "utf-16"}),
        ("a.txt", {"header": False, "delimiter": ".", "decimal_mark": ","}),
    ],
)
def test_every_type_goes_there_and_back(files, workspace, name, settings):
    files.copy(EVERYTHING, to=name, writing=settings, columns=TYPES)
    files.copy(None, name, columns=TYPES, **settings)
    assert workspace.read("out.csv") == EVERYTHING


def test_parquet_brings_its_types(files, workspace):
    files.copy(EVERYTHING, to="a.parquet", columns=TYPES)
    found = {column.name: column.type for column in files.data(None, "a.parquet").columns}
    assert found == TYPES | {"spaced": "varchar", "code": "varchar"}


@pytest.mark.parametrize(
    ("writing", "written"),
    [
        ({}, 'id,v\n1,\n2,""\n3,a;b\n'),
        ({"quote_all": True}, '"id","v"\n"1",\n"2",""\n"3","a;b"\n'),
        ({"delimiter": ";", "line_end": "crlf"}, 'id;v\r\n1;\r\n2;""\r\n3;"a;b"\r\n'),
        ({"header": False, "null_text": "a;b"}, '1,a;b\n2,""\n3,"a;b"\n'),
        ({"encoding": "utf-8-sig"}, '\ufeffid,v\n1,\n2,""\n3,a;b\n'),
    ],
)
def test_null_and_the_empty_string_stay_apart(files, workspace, writing, written):
    files.copy('id,v\n1,\n2,""\n3,a;b\n', writing=writing)
    assert workspace.read("out.csv") == written
    reading = {key: writing[key] for key in writing.keys() & {"header", "null_text"}}
    assert files.rows(None, "out.csv", **reading) == ["1|null", "2|", "3|a;b"]


@pytest.mark.parametrize(
    "content", ['v\n\n""\n \na;b\n\n', '"a;b","c""d"\n1,2\n', "a,b\n", '"x\ny",#\n=1+1,@a\n']
)
def test_a_written_file_is_read_back_unchanged(files, workspace, content):
    files.copy(content)
    assert workspace.read("out.csv") == content


def test_a_file_that_duckdb_wrote_gives_its_rows(files, workspace):
    values = (
        "1e20::double a, '' b, null::varchar c, 'x\"' || chr(10) || '#' d, 0.5::decimal(2,2) e, "
        "'2024-06-01 12:00:00.5+02'::timestamptz f, 'nan'::double g, '12:00:01.25'::time h"
    )
    duckdb.connect().sql(f"select {values}").write_csv(str(workspace.root / "in.csv"))
    types = {"a": "double", "e": "decimal(2,2)", "f": "timestamptz", "g": "double", "h": "time"}
    assert files.rows(None, columns=types, propagate=True) == [
        '1e+20||null|x"\n#|0.50|2024-06-01 10:00:00.500000+00:00|nan|12:00:01.250000'
    ]


def test_formats_for_writing_need_not_be_readable(files, workspace):
    writing = {"date_format": "DD MON", "timestamp_format": "HH12", "time_format": "MI"}
    columns = {"d": "date", "s": "timestamp", "t": "time"}
    files.copy("d,s,t\n2024-03-05,2024-03-05 14:00,01:02\n", writing=writing, columns=columns)
    assert workspace.read("out.csv") == "d,s,t\n05 Mar,02,02\n"


def test_json_lines_are_written_as_json(files, workspace):
    columns = {"n": "decimal(4,2)", "t": "varchar", "b": "boolean"}
    files.copy('n,t,b\n1.5,"a""\n",\n', to="out.jsonl.gz", columns=columns)
    line = gzip.decompress((workspace.root / "out.jsonl.gz").read_bytes())
    assert line == b'{"n":1.50,"t":"a\\"\\n","b":null}\n'
    assert json.loads(line)["t"] == 'a"\n'


@pytest.mark.parametrize("folder", ["a [1]*?", "it's {i} 100%", "侩 é"])
def test_any_folder_name_will_do(files, folder):
    files.copy("a\n1\n", to=f"{folder}/out.parquet")
    assert files.rows(None, f"{folder}/out.parquet") == ["1"]


@pytest.mark.parametrize(
    ("to", "writing", "said"),
    [
        ("out.csv", {"encoding": "latin-1"}, "line 3 has 'Ł', which iso8859-1 lacks"),
        ("out.csv", {"null_text": "a,b"}, "cannot hold the delimiter"),
        ("out.csv", {"null_text": '""'}, "cannot hold a quote"),
        ("out.parquet.gz", {}, "compresses itself"),
        ("out.csv/x.csv", {}, "cannot write out.csv/x.csv"),
        (".headrace", {"format": "csv"}, "is a folder"),
    ],
)
def test_a_failed_write_leaves_the_old_file(files, workspace, to, writing, said):
    workspace.write("out.csv", "old")
    assert said in files.error("a\né\nŁ\n", to=to, writing=writing)
    assert workspace.read("out.csv") == "old"
    assert not list(workspace.root.glob(".headrace-*"))


def test_parquet_files_have_one_schema_whether_or_not_they_hold_a_null(workspace):
    for day, value in enumerate(["1", "null"]):
        workspace.run(f"""
            rows: {{type: constant_rows, columns: {{N: integer}}, rows: [[2], [{value}]]}}
            sorted: {{type: sort, from: rows, by: [N]}}
            out: {{type: write_file, from: sorted, path: {day}.parquet}}
            other: {{type: write_file, from: sorted, path: {day}.csv}}
        """)
    full, gappy = (parquet.read_schema(workspace.root / f"{day}.parquet") for day in (0, 1))
    assert full == gappy
