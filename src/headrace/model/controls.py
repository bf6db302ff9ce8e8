"""What a setting holds, beyond its type. The designer draws its forms, and renames, by these."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from pydantic import GetJsonSchemaHandler

from headrace.model.settings import Expression, Names

Control = Literal[
    "column",
    "columns",
    "new_column",
    "sort",
    "pairs",
    "mapping",
    "declarations",
    "expression",
    "sql",
    "python",
    "type",
    "port",
    "connection",
    "table",
    "file",
    "flow",
    "definition",
    "format",
    "language",
    "secret",
    "lines",
]


@dataclass(frozen=True)
class Hint:
    """Annotates a type, and so its JSON Schema. A later hint overrides an earlier one."""

    control: Control | None = None
    of: str | None = None
    """For columns: an input's role, `output` or `table`; by default, any input.

    For a connection: `tables` or `files`. For an expression: `groups` lets it call aggregates.
    """
    also: tuple[str, ...] | None = None
    """Names that an expression may use besides columns; for a text or a type, values to offer."""
    label: str | None = None
    """Where the setting's own name would be unclear in a form."""

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        own = {f"x-{key}": value for key, value in asdict(self).items() if value is not None}
        return {**handler(core), **own}


@dataclass(frozen=True)
class When:
    """Annotates a setting that matters only while another has one of these values."""

    setting: str
    values: tuple[str, ...]

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        return {**handler(core), "x-when": asdict(self)}


ColumnName = Annotated[str, Hint("column")]
ColumnNames = Annotated[Names, Hint("columns")]
NewColumn = Annotated[str, Hint("new_column")]
"""The name of a column that the stage makes. It can be the key of a map."""
SortKeys = Annotated[Names, Hint("sort")]
KeyPairs = Annotated[Names | dict[str, str], Hint("pairs")]
"""Names that both inputs have, or the first input's names with the second's."""
Sql = Annotated[Expression, Hint("sql")]
DatabaseName = Annotated[str, Hint("connection", of="tables")]
StoreName = Annotated[str, Hint("connection", of="files")]
TablePath = Annotated[str, Hint("table")]
"""A table of the `connection` beside it."""
FilePath = Annotated[str, Hint("file")]
FlowPath = Annotated[str, Hint("flow")]
Secret = Annotated[str, Hint("secret")]
Lines = Annotated[str, Hint("lines")]

Group = Literal[
    "Sources", "Targets", "Rows", "Columns", "Combine", "Summarize", "History", "Inspect",
    "Extend", "Steps",
]  # fmt: skip
Icon = Literal[
    "file-import", "file-export", "database-export", "database-import", "api", "filter", "route",
    "math-function", "wand", "arrows-join", "search", "stack-2", "sort-ascending", "copy-off",
    "trophy", "sum", "eye", "history", "copy", "columns", "table", "transform", "key", "hash",
    "list-numbers", "git-compare", "git-merge", "arrows-split", "percentage", "dice", "braces",
    "code", "sql", "shield-check", "scissors", "pencil", "trash", "player-play", "terminal",
    "mail", "clock", "repeat", "variable", "flag", "box",
]  # fmt: skip
"""Names of Tabler icons."""


@dataclass(frozen=True)
class Card:
    """How a stage or a step looks in the palette and on the canvas."""

    title: str
    group: Group
    icon: Icon = "box"
    summary: tuple[str, ...] | Callable[[Mapping[str, Any]], tuple[str, ...]] = ()
    """Phrases such as `by {keys}`, or what chooses them by the settings as they are typed.

    One that names a blank setting is left out.
    """
    known_as: tuple[str, ...] = ()
    """Its names in other tools, which the palette's search also finds."""
    is_offered: bool = True
    """Whether the palette lists it."""
