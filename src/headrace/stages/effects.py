"""What stages ask a run to do, besides passing rows on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pyarrow as pa

from headrace.connectors.formats.base import Writing
from headrace.connectors.store import StoredFile
from headrace.connectors.tables import Load, Parted
from headrace.engines.program import Program
from headrace.engines.work import Reading
from headrace.plan.rows import Rows


@dataclass(frozen=True)
class Place:
    """A file or table that a flow reads or writes."""

    kind: Literal["file", "table"]
    connection: str | None
    system: str
    """The database's identity; empty for a file, whose name says it all."""
    name: str

    def __str__(self) -> str:
        return f"{self.system}:{self.name}" if self.system else self.name

    @property
    def lock(self) -> str:
        """Without the schema, which one flow may spell out and another leave to the default."""
        return f"{self.system}:{self.name.rpartition('.')[2]}" if self.system else self.name


@dataclass(frozen=True)
class Remainder:
    """A port that is costly to work out, and is counted by subtraction unless it is linked."""

    rows: Rows
    whole: Rows
    taken: Rows


@dataclass(frozen=True)
class StateOrigin:
    """What stays of a stage's source and targets when a query is edited or a server is renamed."""

    stage: str
    system: str
    name: str | None
    """None for a query or a pattern, which may be any."""
    names_files: bool
    """Whether the state lists the files that were loaded, and so suits any pattern."""
    targets: list[str]
    arguments: dict[str, str | None]
    """Those that choose the source or the targets."""

    def is_like(self, other: "StateOrigin") -> bool:
        return (
            (self.system, self.names_files) == (other.system, other.names_files)
            and (None in (self.name, other.name) or self.name == other.name)
            and bool(set(self.targets) & set(other.targets))
            and all(other.arguments.get(name, v) == v for name, v in self.arguments.items())
        )


@dataclass(frozen=True)
class StateKey:
    """What saved state belongs to."""

    flow: str
    environment: str
    source: str
    targets: tuple[str, ...]
    origin: StateOrigin | None = field(default=None, compare=False)


@dataclass(frozen=True)
class SavedState:
    """How far an incremental source has read."""

    summary: dict[str, Any]
    """Plain JSON."""
    rows: pa.Table | None = None


@dataclass(frozen=True)
class FileTarget:
    connection: str | None
    path: str
    reading: Reading
    writing: Writing
    if_exists: Literal["replace", "append", "fail"] = "replace"
    part_suffix: str | None = None
    """Set where the path is a folder: how the names of its parts end."""


@dataclass(frozen=True)
class Amending:
    """An upsert's rows again, in two parts that need less matching."""

    new: Reading
    stored: Reading
    changed: tuple[str, ...]
    """The only columns in which the second part differs from the table."""

    def queries(self, program: Program) -> Parted:
        return Parted(program.query(self.new), program.query(self.stored), self.changed)


@dataclass(frozen=True)
class TableTarget:
    connection: str
    load: Load
    reading: Reading
    amending: Amending | None = None


@dataclass(frozen=True)
class LogRows:
    reading: Reading
    limit: int


@dataclass(frozen=True)
class LogLines:
    """Lines for the log, which are known once the stage's rows have been read."""

    lines: Callable[[], Iterable[str]]
    is_warning: bool = False


@dataclass(frozen=True)
class Forbidden:
    """Rows that must not exist. Their one column says why the run fails."""

    rows: Rows


@dataclass(frozen=True)
class HarmFromRejects:
    """Fails the run where rejects, here or upstream, coincide with `rows` being as described."""

    rows: Rows
    when: Literal["empty", "not empty"]
    role: str | None
    """The input whose rejects matter; None for all, and the stage's own too."""
    harm: str
    own: Rows | None = None
    """With a role: those of the stage's own bad rows that matter too."""


@dataclass(frozen=True)
class MoveState:
    """The state to save with the load. `advance` gets the reading's rows, if there is one."""

    advance: Callable[[pa.Table | None], SavedState | None]
    reading: Reading | None = None


@dataclass(frozen=True)
class FilesRead:
    """Files that must still be as they were found when the run publishes."""

    connection: str | None
    files: Sequence[StoredFile]


@dataclass(frozen=True)
class ArchiveFiles:
    """Files to move once every target is published."""

    connection: str | None
    files: Sequence[StoredFile]
    folder: str


@dataclass(frozen=True)
class Awaited:
    """A source that a run waits for. If none of them has anything new, nothing is loaded."""

    has_new: bool


Effect = (
    ArchiveFiles
    | Awaited
    | FilesRead
    | FileTarget
    | TableTarget
    | LogRows
    | LogLines
    | Forbidden
    | HarmFromRejects
    | MoveState
)
