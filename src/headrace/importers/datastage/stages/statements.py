"""Understands the statements that authors write for a connector to run on each row."""

import re
from dataclasses import dataclass, field

from headrace.importers.properties import Unconvertible
from headrace.model.names import fold

_NAME = r'(?:[\w$#]+|"[^"]+")'
_TABLE = rf"(?P<table>{_NAME}(?:\.{_NAME})*)"
_VALUE = re.compile(rf"\s*ORCHESTRATE\.({_NAME})\s*", re.IGNORECASE)
_FORMS = [
    re.compile(rf"\s*{form}\s*;?\s*", re.IGNORECASE | re.DOTALL)
    for form in (
        rf"INSERT\s+INTO\s+{_TABLE}\s*\((?P<names>[^()]+)\)\s*VALUES\s*\((?P<values>[^()]+)\)",
        rf"UPDATE\s+{_TABLE}\s+SET\s+(?P<set>[^()]+?)\s+WHERE\s+(?P<where>[^;]+?)",
        rf"DELETE\s+FROM\s+{_TABLE}\s+WHERE\s+(?P<where>[^;]+?)",
    )
]
_TOO_HARD = "A statement for each row that does more than to place columns"


@dataclass(frozen=True)
class RowStatement:
    table: str
    values: dict[str, str]
    """Each column of the table that is written or compared, with the link's column."""
    keys: list[str] = field(default_factory=list)

    @property
    def mapping(self) -> dict[str, str]:
        """As a target's `map`. A column that is mapped no longer goes to its namesake by itself."""
        moved = {fold(source) for name, source in self.values.items() if fold(name) != fold(source)}
        return {name: source for name, source in self.values.items() if fold(source) in moved}


def understood(statement: str) -> RowStatement:
    match = next(filter(None, (form.fullmatch(statement) for form in _FORMS)), None)
    if match is None:
        raise Unconvertible(_TOO_HARD)
    parts = match.groupdict()
    if "names" in parts:
        names, values = parts["names"].split(","), parts["values"].split(",")
        return RowStatement(parts["table"], _placed(list(zip(names, values, strict=True))))
    keys = _equalities(re.split(r"(?i)\sAND\s", re.sub(r"[()]", " ", parts["where"])))
    written = _equalities(parts["set"].split(",")) if "set" in parts else {}
    if any(written.get(name, source) != source for name, source in keys.items()):
        raise Unconvertible(_TOO_HARD)
    return RowStatement(parts["table"], keys | written, list(keys))


def _equalities(texts: list[str]) -> dict[str, str]:
    return _placed([text.partition("=")[::2] for text in texts])


def _placed(pairs: list[tuple[str, str]]) -> dict[str, str]:
    placed = {}
    for name, value in pairs:
        source = _VALUE.fullmatch(value)
        if not source or not re.fullmatch(_NAME, name.strip()):
            raise Unconvertible(_TOO_HARD)
        placed[name.strip().strip('"')] = source[1].strip('"')
    return placed
