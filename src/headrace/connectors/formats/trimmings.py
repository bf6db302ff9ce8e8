"""Tells what people put around a table from its header and its rows."""

import re
from collections.abc import Mapping, Sequence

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


def totals_among(rows: Sequence[Sequence[str]]) -> tuple[int, str] | None:
    """The place and the problem of the totals among a table's last rows that have values.

    Below totals there are only notes or further totals, and above them at least one row.
    """
    found = None
    for place in range(len(rows) - 1, max(len(rows) - LAST_ROWS, 0), -1):
        label, *values = [each for each in map(str.strip, rows[place]) if each] or [""]
        if values and _LABEL.fullmatch(label.rstrip(": ")) and all(map(_AMOUNT.fullmatch, values)):
            advice = (
                f"set `skip_footer: {len(rows) - place}`, or to read it as data, `skip_footer: 0`"
            )
            found = place, f"'{label}' looks like a row of totals; {advice}"
        elif values and not label.endswith(":") and not found:
            break
    return found
