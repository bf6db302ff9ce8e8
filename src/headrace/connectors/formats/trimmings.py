"""Tells what people put around a table from its header and its rows."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, pairwise
from typing import TypeVar

Row = TypeVar("Row")

_LABEL = re.compile(
    r"((grand|sub)[- ]?)?(totals?|totale|totaal|totalt|sum|summe|summa|somme|razem)"
    r"( g[eé]n[eé]ral| geral| result)?|gesamt(summe|ergebnis)?|итого|合計|合计|総計|总计",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\W*([A-Z]{3}\W*)?[0-9][0-9.,'\s]*\W*([A-Z]{3})?")
LAST_ROWS = 8
"""How many rows at a table's end show whether it has totals."""
NUMBER_LIKE = re.compile(r"[-+(]?[0-9][-0-9.,/: ]*\)?")


def header_below_details(rows: Mapping[int, Sequence[str]]) -> int | None:
    """The header's number, if lines such as `Printed:,2024-03-01` and a gap stand above it.

    `rows` has the first rows with values, by number.
    """
    has_details = False
    for number, cells in rows.items():
        label, *values = filter(None, cells)
        if has_details and number - 1 not in rows:
            return number if values and not any(map(NUMBER_LIKE.fullmatch, cells)) else None
        if len(values) > 1:
            return None
        for value in values:
            is_labelled = label.endswith(":") and not value.endswith(":")
            has_details |= is_labelled or bool(NUMBER_LIKE.fullmatch(value))
            if not has_details:
                return None
    return None


def totals_among(
    backwards: Iterable[Row], cells: Callable[[Row], Iterable[str]]
) -> tuple[Row, str] | None:
    """The totals and their problem, among a table's rows that have values, from its last up.

    Below totals there are only notes or further totals, and above them at least one row.
    """
    found = None
    for count, (row, _) in enumerate(pairwise(islice(backwards, LAST_ROWS)), 1):
        label, *values = [each for each in map(str.strip, cells(row)) if each] or [""]
        if values and _LABEL.fullmatch(label.rstrip(": ")) and all(map(_AMOUNT.fullmatch, values)):
            advice = f"set `skip_footer: {count}`, or to read it as data, `skip_footer: 0`"
            found = row, f"'{label}' looks like a row of totals; {advice}"
        elif values and not label.endswith(":") and not found:
            break
    return found
