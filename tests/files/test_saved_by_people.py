"""Each file gives what the clean one does, or names the setting with which it will."""

import io
import re
from pathlib import Path

import pytest
import xlsxwriter

import headrace
from headrace.connectors.formats import blocks

SAVED = Path(__file__).parent / "saved"
SALES = {"item": "varchar", "amount": "decimal(8,2)"}
CLEAN = ["pen|1200.00", "ink|-12.50"]


@pytest.mark.parametrize(
    ("amounts", "said", "settings"),
    [
        (("1200", "(12.50)"), "`negatives: brackets`", {"negatives": "brackets"}),
        (("1200 ", "12.5-"), "`negatives: trailing`", {"negatives": "trailing"}),
        (("1200", "\u221212.5"), "`negatives: typographic`", {"negatives": "typographic"}),
        (("$1200", "-$12.50"), "`unit`", {"unit": "$"}),
        (("1200%", "-12.5 %"), "`unit`", {"unit": "%"}),
        (("1\u2019200", "-12.5"), "`thousands_mark", {"thousands_mark": "'"}),
        (("EUR 1200", "EUR -12.5"), "`unit`", {"unit": "EUR"}),
        (
            ("$1,200.00", "($12.50)"),
            "`unit`",
            {"unit": "$", "negatives": "brackets", "thousands_mark": ","},
        ),
        (
            ("1\u00a0200,00\u00a0€", "12,50- €"),
            "`unit`",
            {"unit": "€", "negatives": "trailing", "thousands_mark": " ", "decimal_mark": ","},
        ),
        (
            ("1.200", "-12,5"),
            "'1.200' is unclear: in a file with semicolons",
            {"thousands_mark": ".", "decimal_mark": ","},
        ),
    ],
)
def test_amounts(files, amounts, said, settings):
    content = "item;amount\npen;{}\nink;{}\n".format(*amounts)
    assert said in files.error(content, columns=SALES)
    assert files.rows(content, columns=SALES, **settings) == CLEAN


@pytest.mark.parametrize("amount", ["(-1)", "(1", "1$2", "1 $ 2", "$", "()", "€1", "1-"])
def test_a_sign_in_the_wrong_place_makes_no_number(files, amount):
    settings = {"columns": SALES, "unit": "$", "negatives": "brackets"}
    assert "is not a valid" in files.error(f"item,amount\npen,{amount}\n", **settings)


@pytest.mark.parametrize("count", [1, 50_000])
def test_a_point_is_doubted_only_between_semicolons_and_without_a_setting(files, count):
    content = "item;amount\n" + "pen;1.25\n" * count + "ink;1.200\n"
    assert [each[1] for each in files.rejects(content, columns=SALES)] == [count + 2]
    assert files.rejects(content, columns=SALES, decimal_mark=".") == []
    assert files.rejects(content, columns={"amount": "decimal(8,3)"}) == []
    assert files.rejects(content.replace(";", ","), columns=SALES) == []


@pytest.mark.parametrize("block_bytes", [8, 1 << 20])
@pytest.mark.parametrize(
    "totals", ["Total,1187.50", '"Grand total:","$1,187.50"\r\n,\r\n\r\n', "\nSUMME,1187.5\n"]
)
@pytest.mark.parametrize("columns", [None, SALES], ids=["undeclared", "declared"])
def test_a_row_of_totals_is_not_counted_again(files, monkeypatch, block_bytes, totals, columns):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    content = f"item,amount\npen,1200.00\nink,-12.50\n{totals}"
    assert "set `skip_footer: 1`" in files.error(content, columns=columns)
    assert len(files.rejects(content, columns=columns)) == 1
    assert files.rows(content, columns=columns, skip_footer=1) == CLEAN
    assert len(files.rows(content, skip_footer=0)) == 3
    assert headrace.diff("in.csv", "in.csv", project=files.workspace.root).same == 3


@pytest.mark.parametrize("block_bytes", [8, 1 << 20])
@pytest.mark.parametrize(
    ("below", "count"),
    [
        ("Total,1187.50\n,\nSource: the ledger,\n", 2),
        ("Total,1187.50\r\rPrinted:,2024-03-01\rPage 1\r", 3),
        ('Subtotal,1187.50\nTax,0\nTotal,1187.50\n"Two\nlines",\n', 4),
    ],
)
def test_totals_are_found_above_a_footer(files, monkeypatch, block_bytes, below, count):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    content = f"item,amount\npen,1200.00\nink,-12.50\n{below}"
    assert re.search(f"line 4.*`skip_footer: {count}`", files.error(content), re.DOTALL)
    assert files.rows(content, skip_footer=count) == CLEAN


def test_a_sheets_totals_are_found_above_a_footer(files):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["a", "b"], ["pen", 2], ["Total", 2], [], ["Page 1"]]):
            sheet.write_row(number, 0, row)
    assert "set `skip_footer: 2`" in files.error(content.getvalue(), "in.xlsx")
    assert files.rows(content.getvalue(), "in.xlsx", skip_footer=2) == ["pen|2"]


@pytest.mark.parametrize(
    "rows",
    ["Total,1", "Total,1\nEsso,2", "Esso,2\nTotal,Paris", "Esso,2\nTotal,", "a,1\nTotals up,2"],
)
def test_other_rows_are_not_taken_for_totals(files, rows):
    assert len(files.rows(f"firm,v\n{rows}\n")) == len(rows.splitlines())


@pytest.mark.parametrize(
    ("content", "said", "settings", "rows"),
    [
        ("Printed:,today\n\na,b\n1,2\n", "Set `skip: 2`", {"skip": 2}, ["1|2"]),
        ("Sales\nFrom;2024-01-01\n;\na;b\nx;y\n", "Set `skip: 3`", {"skip": 3}, ["x|y"]),
        ("a,b\n1,2,\n", "set `final_delimiter`", {"final_delimiter": True}, ["1|2"]),
        ("a,b,\n1,2\n", "set `ragged`", {"ragged": True}, ["1|2"]),
        ("a\n1,5\n", "set `delimiter: ;`", {"delimiter": ";"}, ["1,5"]),
        ('a,b\n"5\\" nail",2\n', "set `escape: \\`", {"escape": "\\"}, ['5" nail|2']),
    ],
)
def test_layouts(files, content, said, settings, rows):
    assert said in files.error(content)
    assert files.rows(content, **settings) == rows


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a\r\n1\r\n\x1a", ["1"]),
        ("land,2024\n\nPeru,7\n", ["Peru|7"]),
        ("Name:,Town:\n\nAnn,Oslo\n", ["Ann|Oslo"]),
        ("a,b\nx,1\n\ny,z\n", ["x|1", "y|z"]),
    ],
)
def test_layouts_that_need_no_setting(files, content, rows):
    assert files.rows(content) == rows


def test_a_day_number_and_a_name_that_only_looks_alike_are_explained(files):
    assert "day number" in files.error("day\n45356\n", columns={"day": "date"})
    said = files.error("net\u00a0price,b\n1,2\n", columns=["net price"])
    assert r"'net\xa0price' and 'net price' only look alike" in said


def test_inferring_names_the_setting_that_would_give_a_type(workspace):
    rows = ["12,5;05.03.2024;1.200;(3);x", "1.234,50;25.11.2024;850;4;1,5"]
    workspace.write("in.csv", "\n".join(["price;day;count;change;note", *rows]))
    said = workspace.command("infer", "in.csv").stderr
    assert re.findall(r"(\w+) is (?:left as text|unclear).*?set\s+`(\w+)", said, re.DOTALL) == [
        ("price", "thousands_mark"),
        ("day", "date_format"),
        ("count", "thousands_mark"),
        ("change", "negatives"),
    ]
    options = "--thousands-mark . --decimal-mark , --date-format DD.MM.YYYY --negatives brackets"
    done = workspace.command("infer", "in.csv", *options.split())
    assert re.findall(r"  \w+: (\w+)", done.stdout) == [
        *("decimal", "date", "integer", "integer", "varchar")
    ]
    assert not done.stderr


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_workbooks_that_libreoffice_saved(files, kind):
    """Each has a hidden sheet, then a merged title, formatted cells, formulas and totals."""
    content, name = (SAVED / f"orders.{kind}").read_bytes(), f"in.{kind}"
    assert "row 6: 'Total' looks like a row of totals" in files.error(content, name)
    columns = {"name": "varchar", "amount": "decimal(12,2)", "share": "double", "placed": "date"}
    columns |= {"seen": "timestamp", "at": "time", "paid": "boolean", "zip": "varchar"}
    columns |= {"gross": "decimal(12,2)", "took": "varchar"}
    assert files.rows(None, name, columns=columns, skip_footer=1) == [
        "Zoë  Roy|1234.50|0.125|2024-03-05|2024-03-05 08:30:15|08:30:00|true|02134|3703.50|36:00:00",
        "two\nlines|-0.10|0.0|9999-12-31|2024-11-25 00:00:00|23:59:59|false|10001|-0.30|06:00:00",
    ]
    assert "#DIV/0!" in files.error(None, name, sheet="Errors", columns={"v": "integer"})
