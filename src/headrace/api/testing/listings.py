"""The rows that a test spells out, in its own file or another, each with its place."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from headrace.api.building import build
from headrace.api.testing.files import FlowTest
from headrace.api.testing.results import Texts
from headrace.api.testing.settings import ExpectedRows, GivenRows, Row
from headrace.compiler.lowering import lower
from headrace.compiler.outline import Outline
from headrace.engines.execution import Execution
from headrace.engines.texts import spelled_rows
from headrace.engines.work import Reading, Work
from headrace.model.errors import CompileError, Location, Mistake, counted, unknown
from headrace.model.flow import MAIN, REJECTS
from headrace.model.names import fold, require_distinct
from headrace.model.types import DataType, Kind
from headrace.model.values import parse_value
from headrace.plan.rows import Rows
from headrace.runtime.checks import Finding
from headrace.runtime.diagnosis import diagnosis

MOST_ROWS = 100_000
_MOST_PROBLEMS = 10
_SETTING_ADVICE = re.compile(r"[.,;]( so)? [Ss]et `.*", re.DOTALL)
"""A test has no place for the settings that a reader advises."""
_NULL_HINT = " For no value, write null."


@dataclass(frozen=True)
class Listing:
    test: FlowTest
    columns: dict[str, Location]
    """Each with the place that first names it."""
    rows: list[Texts]
    places: Sequence[Location]
    """Of each row, within the test's file."""
    lines: Sequence[str] = ()
    """For rows from another file, the place of each there."""

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def place(self, row: int) -> str:
        line = self.test.document.line(self.places[row])
        return self.lines[row] if self.lines else f"line {line}" if line else ""

    def require_known(self, known: Iterable[str], advice: str = "") -> None:
        known = list(known)
        for name, at in self.columns.items():
            if fold(name) not in map(fold, known):
                mistake = unknown("column", name, known)
                raise self.test.wrong(Mistake(f"{mistake} {advice}".strip(), mistake.code), *at)

    def picked(self, names: Sequence[str]) -> "Listing":
        """The same rows with these columns, which are null where it has none."""
        places = {fold(name): place for place, name in enumerate(self.columns)}
        wanted = [places.get(fold(name)) for name in names]
        rows = [[None if n is None else row[n] for n in wanted] for row in self.rows]
        return replace(self, columns=dict.fromkeys(names, ()), rows=rows)

    def require_fitting(self, types: Sequence[DataType]) -> None:
        problems = [
            problem
            for number, row in enumerate(self.rows)
            for name, text, data_type in zip(self.columns, row, types, strict=True)
            if (misfit := _misfit(text, data_type))
            for problem in self._wrong_value(number, f"{name}: {misfit}", name).problems
        ]
        if problems:
            raise CompileError(problems[:_MOST_PROBLEMS])

    def _wrong_value(self, row: int, message: str, column: str) -> CompileError:
        message = f"{self.lines[row]}: {message}" if self.lines else message
        wrong = self.test.wrong(Mistake(message, "bad-value"), *self.places[row])
        line = self.test.document.line((*self.places[row], column))
        return CompileError(replace(problem, line=line) for problem in wrong.problems)


def _misfit(text: str | None, data_type: DataType) -> str | None:
    if text is None:
        return "It is `not null`, so give it a value." if data_type.not_null else None
    try:
        if text not in ("nan", "-nan") or data_type.kind is not Kind.DOUBLE:
            parse_value(text, data_type)
    except Mistake as mistake:
        return str(mistake) + _NULL_HINT * (not text.strip())
    return None


def listing_of(
    test: FlowTest,
    at: Location,
    block: GivenRows | ExpectedRows,
    outline: Outline,
    usual: Sequence[str],
) -> Listing:
    """`usual` has the columns of a row that is a list, where the test names none."""
    named: dict[str, Location] = {
        name: (*at, "columns", name if isinstance(block.columns, dict) else place)
        for place, name in enumerate(block.columns)
    }
    if block.file is not None:
        return _from_file(test, (*at, "file"), block.file, outline, named)
    rows, rows_at = block.rows or [], test.rows_at(at)
    listed = list(named or usual)
    if not named and any(isinstance(row, list) for row in rows):
        named = dict.fromkeys(usual, at)
    spellings = {fold(name) for name in named}
    cells = [_cells(test, row, listed, (*rows_at, number)) for number, row in enumerate(rows)]
    for number, row in enumerate(rows):
        for name in row if isinstance(row, dict) else ():
            if fold(name) not in spellings:
                spellings.add(fold(name))
                named[name] = (*rows_at, number, name)
    texts = [[row.get(fold(name)) for name in named] for row in cells]
    return Listing(test, named, texts, [(*rows_at, number) for number in range(len(rows))])


def _cells(test: FlowTest, row: Row, names: Sequence[str], at: Location) -> dict[str, str | None]:
    if isinstance(row, dict):
        try:
            require_distinct(row)
        except Mistake as mistake:
            raise test.wrong(mistake, *at) from None
        return {fold(name): text for name, text in row.items()}
    if not names:
        raise test.wrong("Name the `columns`, or write each row as {column: value}.", *at)
    if len(row) != len(names):
        hint = " Put quotes around a value that has a comma." * (len(row) > len(names))
        wanted = f"{counted(len(names), 'column')}: {', '.join(names)}"
        raise test.wrong(f"This row has {counted(len(row), 'value')}, for {wanted}.{hint}", *at)
    return dict(zip(map(fold, names), row, strict=True))


def _from_file(
    test: FlowTest, at: Location, path: str, around: Outline, named: Mapping[str, Location]
) -> Listing:
    builder = build("rows", test.project)
    builder.add("file", "read_file", path=path.replace("${", "$${"))
    try:
        outline = Outline.of(builder.flow, around.session, {}, around.clock)
        compiled = lower(outline, lambda key: None)
    except CompileError as error:
        raise test.wrong(_without_settings(error.problems[0].message), *at) from None
    stage = compiled.stages["file"]
    rows, bad = stage.rows(MAIN), stage.rows(REJECTS)
    reading = _with_origin(rows)
    with Execution(around.session.engine, Work([reading], [bad.operator])) as execution:
        found = spelled_rows(execution.run_all(), reading, MOST_ROWS + 1)
    if execution.counts[bad.operator]:
        finding = Finding(stage, "It has a bad row.", rows=bad)
        raise test.wrong(_without_settings(diagnosis(compiled, finding).partition(": ")[2]), *at)
    if len(found) > MOST_ROWS:
        raise test.wrong(f"A test takes at most {MOST_ROWS:,} rows from a file.", *at)
    lines = [compiled.origins.place(int(row.pop() or 0)) for row in found]
    listing = Listing(test, dict.fromkeys(rows.names, at), found, [at] * len(found), lines)
    if at[0] == "given" or not named:
        return listing
    replace(listing, columns=dict(named)).require_known(rows.names, f"It is not in {path}.")
    return replace(listing.picked(list(named)), columns=dict(named))


def _without_settings(message: str) -> str:
    return _SETTING_ADVICE.sub(
        ". Give a plain table: UTF-8, one header line, then the rows.", message
    )


def _with_origin(rows: Rows) -> Reading:
    assert rows.origin is not None
    return Reading.of(rows.showing([*rows.columns, rows.origin]))
