import io
import re
import zipfile
from datetime import date, datetime, time
from time import sleep

import pytest
import xlsxwriter

import headrace
from headrace.connectors.formats import excel_output
from headrace.connectors.formats.excel_cells import Sheet

STYLES = {date: "dd.mm.yyyy", datetime: "dd.mm.yyyy hh:mm", time: "hh:mm"}


def workbook(*, at=(0, 0), options=None, **sheets):
    """A pair is a formula's result; a list of one number is a duration."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.hide() if name == "Hidden" else sheet.activate()
            for row, cells in enumerate(rows, at[0]):
                for place, cell in enumerate(cells, at[1]):
                    if isinstance(cell, tuple):
                        sheet.write_formula(row, place, cell[0], None, cell[1])
                    elif isinstance(cell, list):
                        sheet.write(row, place, cell[0], book.add_format({"num_format": "[h]:mm"}))
                    elif type(cell) in STYLES:
                        sheet.write(
                            row, place, cell, book.add_format({"num_format": STYLES[type(cell)]})
                        )
                    else:
                        sheet.write(
                            row, place, excel_output._Exact(cell) if type(cell) is float else cell
                        )
    return content.getvalue()


def column(files, cells, **settings):
    return files.rows(workbook(Data=[["v"], *([cell] for cell in cells)]), "in.xlsx", **settings)


def test_every_cell_of_a_mixed_column_keeps_its_value(files):
    cells = {
        0.1234567890123: "0.1234567890123",
        12345678.12: "12345678.12",
        1e-12: "0.000000000001",
        1e23: "1" + "0" * 23,
        0.1 + 0.2: "0.30000000000000004",
        5: "5",
        True: "true",
        date(2024, 2, 29): "2024-02-29",
        ("=1+1", 2): "2",
    }
    texts = ["007", "1.50", "NA", "null", "12345678.119999999", "89440000000000000011", " a "]
    texts.append("2024-01-02 00:00:00")
    assert column(files, [*cells, *texts]) == [*cells.values(), *texts]


def test_a_decimal_has_the_digits_that_excel_shows(files):
    declared = {"v": "decimal(18,2)"}
    assert column(files, [0.1 + 0.2, 12345678.12, "1.5"], columns=declared) == [
        "0.30",
        "12345678.12",
        "1.50",
    ]
    assert "'1.239' is not a valid" in files.error(
        workbook(D=[["v"], [1.239]]), "in.xlsx", columns=declared
    )
    marks = {"decimal_mark": ",", "thousands_mark": ".", "columns": {"v": "decimal(8,3)"}}
    assert column(files, [1.234, "1.234", "1,5"], **marks) == ["1.234", "1234.000", "1.500"]


def test_dates_and_times(files):
    moments = [datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5, 250000)]
    assert column(files, moments) == ["2024-01-02 00:00:00", "2024-01-02 03:04:05.250"]
    assert column(files, [time(0), time(8, 30)], columns={"v": "time"}) == ["00:00:00", "08:30:00"]
    assert column(files, [[1.5], [0.25]]) == ["36:00:00", "06:00:00"]
    typed = {"columns": {"v": "date"}, "date_format": "DD/MM/YYYY"}
    assert column(files, [date(2024, 1, 2), "03/04/2024"], **typed) == ["2024-01-02", "2024-04-03"]
    content = workbook(D=[["v"], [moments[1]], [45000], [time(8)]])
    assert len(files.rejects(content, "in.xlsx", columns={"v": "date"})) == 3
    content = workbook(D=[["v"], [date(2024, 1, 2)]], options={"date_1904": True})
    assert files.rows(content, "in.xlsx") == ["2024-01-02"]


def test_an_error_cell_is_a_bad_row_with_its_row_number(files):
    rows = [["id", "v"], [1, ("=1/0", "#DIV/0!")], [], [2, ("=NA()", "#N/A")], [3, 1]]
    content = workbook(Data=rows, at=(2, 1))
    assert files.rejects(content, "in.xlsx", null_text="#N/A") == [
        ("in.xlsx", 4, "1,#DIV/0!", "v: the cell has the error #DIV/0!")
    ]
    assert files.rows(None, "in.xlsx", columns=["id"]) == ["1", "2", "3"]
    assert "in.xlsx, row 4" in files.error(None, "in.xlsx")


def test_titles_and_totals(files):
    table = [["id", "v"], [1, "a"], [2, "b"]]
    assert files.rows(workbook(D=[["Sales"], [], *table]), "in.xlsx") == ["1|a", "2|b"]
    assert "Set `skip: 1`" in files.error(workbook(D=[["Sales"], *table]), "in.xlsx")
    assert files.rows(None, "in.xlsx", columns=["V"]) == ["a", "b"]
    assert files.rows(None, "in.xlsx", skip=2, header=False, columns=["a", "b"]) == ["1|a", "2|b"]
    assert len(files.rejects(None, "in.xlsx", skip=1, by_position=True, columns=["a"])) == 2
    assert "Set `skip: 2`" in files.error(workbook(D=[["By:", "Ann"], [], *table]), "in.xlsx")
    footer = {"skip_footer": 1, "footer_count": "Rows,([0-9]+)"}
    assert files.rows(workbook(D=[*table, [], ["Rows", 2]]), "in.xlsx", **footer) == ["1|a", "2|b"]


def test_sheets(files):
    content = workbook(Hidden=[["h"], [0]], North=[["n"], [1]], South=[["s"], [2]], Blank=[])
    assert files.rows(content, "in.xlsx") == ["1"]
    assert files.rows(None, "in.xlsx", sheet="south") == ["2"]
    assert "Did you mean South?" in files.error(None, "in.xlsx", sheet="Suoth")
    assert "is empty" in files.error(None, "in.xlsx", sheet="Blank")


def test_what_is_no_workbook_or_too_large_is_refused(files):
    assert "as a workbook" in files.error("a,b\n", "in.xlsx")
    assert "as a workbook" in files.error(workbook(D=[["a"]])[:-50], "in.xlsx")
    rows = [["a"], *[[]] * 100_000, [*[None] * 16_000, "stray"]]
    assert "Delete any stray" in files.error(workbook(D=rows), "in.xlsx")


def test_types_are_inferred(workspace):
    rows = [["n", "d", "day", "zip", "ok"], [1, 1.5, date(2024, 1, 2), "007", True]]
    workspace.write("in.xlsx", workbook(D=rows))
    found = headrace.describe(None, "in.xlsx", project=workspace.root).columns
    assert list(found.values()) == ["integer", "decimal(18,1)", "date", "varchar", "boolean"]


@pytest.mark.parametrize(
    ("declared", "numeric", "textual"),
    [
        ("bigint", ["-999999999999999"], ["9007199254740993"]),
        ("decimal(30,2)", ["0.10", "12345678.12"], ["70000000000000000003.00"]),
        ("double", ["0.30000000000000004", "1e-300"], ["inf"]),
        ("date", ["1900-03-01", "9999-12-31"], ["1900-02-28", "0001-01-01"]),
        ("time", ["00:00:00", "23:59:59.999000"], ["08:00:00.000001"]),
        ("timestamp", ["9999-12-31 23:59:59.999000"], ["2024-06-01 12:00:00.000001"]),
        ("timestamptz", [], ["2024-06-01 12:00:00+00:00"]),
        ("varchar", [], ["=1+1", "{=A1}", "http://a", "007", "<r>&</r>", " _x0041_\x01", ""]),
    ],
)
def test_written_values_read_back_and_are_never_formulas(
    files, workspace, declared, numeric, textual
):
    values, columns = [*numeric, *textual], {"v": declared}
    content = "v\n" + "".join(f'"{value}"\n' for value in values)
    files.copy(content, to="out.xlsx", writing={"sheet": "Out"}, columns=columns)
    assert files.rows(None, "out.xlsx", sheet="Out", columns=columns) == values
    xml = zipfile.ZipFile(workspace.root / "out.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert len(re.findall("<v>", xml)) == len(numeric)
    assert "<f>" not in xml


def test_the_limits_of_a_sheet(files, workspace, monkeypatch):
    files.copy(f"v\n{'x' * 32_767}\n", to="out.xlsx")
    for text in ("x" * 32_768, "😀" * 16_384):
        assert "line 2" in files.error(f"v\n{text}\n", to="out.xlsx")
    monkeypatch.setattr(excel_output, "MOST_ROWS", 3)
    assert "a sheet holds 3 rows" in files.error("v\n1\n2\n3\n", to="out.xlsx")
    assert files.rows(None, "out.xlsx") == ["x" * 32_767]
    assert "31 characters" in files.error("v\n", to="out.xlsx", writing={"sheet": "a/b"})


@pytest.mark.parametrize("result", [0, ""], ids=["zero", "empty"])
def test_a_formula_that_nothing_has_worked_out_is_a_bad_row(files, result):
    content = workbook(D=[["n", "twice"], [2, ("=C3*2", result)], [3, 6]], at=(1, 2))
    assert "row 3: twice: a formula was saved without its result" in files.error(content, "in.xlsx")
    assert files.rows(None, "in.xlsx", columns=["n"]) == ["2", "3"]
    assert "without its result" in files.error(workbook(D=[["n"], [("=1", result)]]), "in.xlsx")
    worked = workbook(D=[["n"], [("=1-1", 0)], [("=1+1", 2)]])
    assert files.rows(worked, "in.xlsx") == ["0", "2"]


def test_columns_that_are_read_together_load_each_view_once(files, monkeypatch):
    kinds, load = [], Sheet._loaded

    def noted(sheet, content, kind):
        kinds.append(kind)
        sleep(0.05)
        return load(sheet, content, kind)

    monkeypatch.setattr(Sheet, "_loaded", noted)
    content = workbook(Data=[["a", "b"], [date(2024, 1, 1), date(2024, 1, 2)]])
    assert files.rows(content, "in.xlsx") == ["2024-01-01|2024-01-02"]
    assert kinds.count("datetime") == kinds.count("string")
