"""A sheet's cells, exactly.

fastexcel gives a column in one type. As text it keeps every kind of cell, but rounds numbers to
nine decimals, and makes a date look like a text. So the sheet is also read as numbers, and in
further types where a cell is still in doubt.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal
from functools import reduce
from threading import Lock
from typing import Any

import fastexcel
import pyarrow as pa
from pyarrow import compute

from headrace.connectors.formats.base import FileReader
from headrace.connectors.formats.excel_package import Package
from headrace.model.errors import Mistake, RunError, unknown
from headrace.model.names import find
from headrace.model.types import DataType, Kind

UNWORKED = "#FORMULA"
"""Stands for the result of a formula that has none."""
UNWORKED_ADVICE = (
    "a formula was saved without its result; recalculate the workbook in a spreadsheet, and save it"
)
_SHOWN_DIGITS = 15
_ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!", "Num": "#NUM!"}
_ERRORS |= {"Ref": "#REF!", "Value": "#VALUE!"}
_MOMENT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$"
_FIRST_DAY = "^(1899-12-3[01]|1904-01-01) "
_ISO_DURATION = re.compile(r'DurationIso\("(-?PT[0-9]+H[0-9]+M[0-9.]+S)"\)')
_DURATION = re.compile(r"value: ([-0-9.e]+), datetime_type: TimeDelta")


def _all(flags: pa.Array) -> bool:
    return not flags.false_count


def _where(texts: pa.Array, pattern: str) -> pa.Array:
    return compute.match_substring_regex(texts, pattern).fill_null(False)


class Sheet:
    def __init__(self, reader: FileReader) -> None:
        self._reader, self.label = reader, reader.file.name
        self.notes: list[str] = []
        self._views: dict[str, list[pa.Array]] = {}
        self._loading = Lock()
        """Columns are read in threads, which must not each open the file and load a view."""
        with self._reading():
            texts, faults, unworked = self._load_chosen(self._content())
        self.columns: list[pa.Array] = texts.columns
        for place, found in _by_column(faults, _ISO_DURATION).items():
            clocks = {row: _duration(_days(spelled)) for row, spelled in found.items()}
            self.columns[place] = compute.coalesce(self.columns[place], _sparse(clocks, len(texts)))
        self.errors: dict[int, pa.Array] = {}
        """By column, each row's error, such as `#N/A`."""
        errors = _by_column(faults, re.compile(r"Error\((\w+)\)"))
        for row, place in unworked:
            if row >= len(texts) or not 0 <= place < len(self.columns):
                raise RunError(f"{self.label}, row {row + 1}: {UNWORKED_ADVICE}.")
            errors.setdefault(place, {})[row] = UNWORKED[1:]
        for place, found in errors.items():
            named = {row: _ERRORS.get(name, f"#{name}") for row, name in found.items()}
            self.errors[place] = _sparse(named, len(texts))
            self.columns[place] = compute.coalesce(self.columns[place], self.errors[place])

    def _content(self) -> bytes:
        with self._reader.stream() as stream:
            return bytes(stream.read())

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (Mistake, RunError, KeyboardInterrupt):
            raise
        except BaseException as error:  # A panic in the library is not an Exception.
            cause = str(error).partition("\n")[0]
            raise RunError(
                f"Cannot read {self.label} as a workbook ({cause}). It may be damaged, have a"
                " password, or be another format under this name; if it is text, set `format: csv`."
            ) from None

    def _load_chosen(self, content: bytes) -> tuple[pa.RecordBatch, Any, list[tuple[int, int]]]:
        """The library tells whether a sheet is hidden only after it has read it."""
        package, names = Package(content), self._candidates(content)
        with ThreadPoolExecutor(1) as pool:
            while True:
                self._name, *names = names
                package.require_small(self._name, self.label)
                numbers = pool.submit(lambda: self._loaded(content, "float").to_arrow())
                formulas = pool.submit(package.unworked, self._name)
                sheet = self._loaded(content, "string")
                texts, faults = sheet.to_arrow_with_errors()
                self._views["float"] = numbers.result().columns
                unworked = formulas.result()
                if sheet.visible == "visible" or not names:
                    break
        if names:
            others = f"For {', '.join(names)}, set `sheet`."
            self.notes.append(f"{self.label}: read the sheet {self._name}. {others}")
        return texts, faults, unworked

    def _candidates(self, content: bytes) -> list[str]:
        names, wanted = fastexcel.read_excel(content).sheet_names, self._reader.options.sheet
        if wanted is None:
            return names
        found = find(wanted.strip(), ((name.strip(), name) for name in names))
        if found is None:
            raise unknown(f"sheet of {self.label}:", wanted, names, ("sheet",))
        return [found]

    def _loaded(self, content: bytes, kind: Any) -> fastexcel.ExcelSheet:
        workbook = fastexcel.read_excel(content)
        return workbook.load_sheet(self._name, header_row=None, skip_rows=0, dtypes=kind)

    def _view(self, kind: str) -> list[pa.Array]:
        """A text is null as `boolean` and as `datetime`; a date is null as `boolean`."""
        with self._loading, self._reading():
            if kind not in self._views:
                self._views[kind] = self._load_view(kind)
        return self._views[kind]

    def _load_view(self, kind: str) -> list[pa.Array]:
        if kind != "duration":
            return list(self._loaded(self._content(), kind).to_arrow().columns)
        # 36:00:00 otherwise comes as a time on the first days of 1900.
        _, faults = self._loaded(self._content(), "float").to_arrow_with_errors()
        found, rows = _by_column(faults, _DURATION), len(self.columns[0])
        return [
            _sparse({row: _duration(float(days)) for row, days in found.get(n, {}).items()}, rows)
            for n in range(len(self.columns))
        ]

    def column(self, place: int) -> pa.Array:
        rows = len(self.columns[0]) if self.columns else 0
        return self.columns[place] if place < len(self.columns) else pa.nulls(rows, pa.string())

    def row(self, number: int) -> list[str]:
        return [(column[number].as_py() or "").strip() for column in self.columns]

    def filled_rows(self, start: int) -> pa.Array:
        if not self.columns:
            return pa.array([], pa.int64())
        is_filled = reduce(compute.or_, (column.is_valid() for column in self.columns))
        rows = compute.indices_nonzero(is_filled).cast(pa.int64())
        return rows.filter(compute.greater_equal(rows, start))

    def exact(self, place: int, rows: slice, declared: DataType | None, mark: str) -> pa.Array:
        """Numbers have `mark` if they are declared as numbers."""
        texts = self.column(place)[rows]
        if place >= len(self.columns):
            return texts
        texts = self._with_numbers(texts, place, rows, declared)
        if mark != "." and declared and declared.is_number:
            is_number = self._view("boolean")[place][rows].is_valid()
            texts = compute.if_else(is_number, compute.replace_substring(texts, ".", mark), texts)
        return self._with_moments(texts, place, rows, declared)

    def _with_numbers(
        self, texts: pa.Array, place: int, rows: slice, declared: DataType | None
    ) -> pa.Array:
        numbers = self._views["float"][place][rows]
        if numbers.null_count == len(numbers):
            return texts
        is_plain = compute.and_(_where(texts, r"^-?[0-9]+(\.[0-9]+)?$"), numbers.is_valid())
        shortest = _spelled(compute.if_else(is_plain, numbers, None))
        is_rounded = compute.not_equal(
            compute.if_else(is_plain, texts, None).cast(pa.float64()), numbers
        )
        is_long = compute.greater(compute.binary_length(texts), _SHOWN_DIGITS)
        # 12345678.12 comes as 12345678.119999999, which a text could also be.
        in_doubt = compute.and_(is_long, compute.not_equal(texts, shortest)).fill_null(False)
        if in_doubt.true_count:
            in_doubt = compute.and_(in_doubt, self._view("boolean")[place][rows].is_valid())
        is_respelled = compute.or_(is_rounded.fill_null(False), in_doubt)
        if declared and declared.is_exact:
            is_noisy = compute.and_(
                is_respelled, _where(shortest, rf"\.[0-9]{{{declared.scale + 1}}}")
            )
            shown = [
                float(f"{each:.{_SHOWN_DIGITS}g}") for each in numbers.filter(is_noisy).to_pylist()
            ]
            shortest = compute.replace_with_mask(
                shortest, is_noisy, _spelled(pa.array(shown, pa.float64()))
            )
        return compute.if_else(is_respelled, shortest, texts)

    def _with_moments(
        self, texts: pa.Array, place: int, rows: slice, declared: DataType | None
    ) -> pa.Array:
        is_moment = _where(texts, _MOMENT)
        if not is_moment.true_count:
            return texts
        if compute.and_(is_moment, _where(texts, "^19[0-2]|^18")).true_count:
            texts = compute.coalesce(self._view("duration")[place][rows], texts)
            is_moment = _where(texts, _MOMENT)
        if declared and declared.is_dated:
            # A time alone has no day.
            return compute.replace_substring_regex(texts, "^1899-12-3[01] ", "")
        if not declared or declared.kind is not Kind.TIME:
            is_moment = compute.and_(is_moment, self._view("datetime")[place][rows].is_valid())
        moments = texts.filter(is_moment)
        if _all(_where(moments, "00:00:00$")) and not _all(_where(moments, "^1899")):
            return compute.if_else(is_moment, compute.utf8_slice_codeunits(texts, 0, 10), texts)
        return compute.if_else(
            is_moment, compute.replace_substring_regex(texts, _FIRST_DAY, ""), texts
        )


def _days(spelled: str) -> float:
    """OpenDocument writes a time as PT08H30M00S."""
    hours, minutes, seconds = map(float, re.findall("[0-9.]+", spelled))
    return (-1 if spelled.startswith("-") else 1) * (hours * 3600 + minutes * 60 + seconds) / 86_400


def _duration(days: float) -> str:
    seconds, thousandths = divmod(round(abs(days) * 86_400_000), 1000)
    clock = f"{'-' * (days < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}.{thousandths:03}" if thousandths else clock


def _spelled(numbers: pa.Array) -> pa.Array:
    """The shortest text of each, with no exponent."""
    texts = numbers.cast(pa.string())
    has_exponent = compute.match_substring(texts, "e").fill_null(False)
    plain = [f"{Decimal(each):f}" for each in texts.filter(has_exponent).to_pylist()]
    return compute.replace_with_mask(texts, has_exponent, pa.array(plain, pa.string()))


def _by_column(faults: Any, pattern: re.Pattern[str]) -> dict[int, dict[int, str]]:
    found: dict[int, dict[int, str]] = {}
    for fault in faults.errors if faults else ():
        if (said := pattern.search(fault.detail)) and "'String(" not in fault.detail:
            row, place = fault.position
            found.setdefault(place, {})[row] = said[1]
    return found


def _sparse(texts: dict[int, str], rows: int) -> pa.Array:
    places = compute.inverse_permutation(pa.array(texts, pa.int64()), max_index=rows - 1)
    return pa.array(texts.values(), pa.string()).take(places)
