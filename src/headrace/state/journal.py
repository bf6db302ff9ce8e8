"""What an unfinished run has staged, so that another process can finish it or clean it up."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from headrace.connectors.store import StoredFile
from headrace.connectors.tables import Load
from headrace.state.database import StateDatabase


class _Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Step(_Record):
    has_landed: bool = False
    has_begun: bool = False
    """Only a folder whose parts land one by one can be left between the two."""


class TablesStep(_Step):
    """The loads on one connection, which commit together."""

    kind: Literal["tables"] = "tables"
    connection: str
    loads: list[Load]
    subject: str | None = None
    """Set if its transaction also writes the run's id to the ledger, under this name."""
    feeders: list[str] = []
    """Further names under which it does so, one for each stage whose saved state moves."""

    @property
    def targets(self) -> list[str]:
        return [f"{load.table[-1]} in {self.connection}" for load in self.loads]


class NewTableStep(_Step):
    """A table that is built under another name, where DDL would commit a transaction."""

    kind: Literal["new table"] = "new table"
    connection: str
    load: Load

    @property
    def targets(self) -> list[str]:
        return [f"{self.load.table[-1]} in {self.connection}"]


class FileStep(_Step):
    kind: Literal["file"] = "file"
    stage: str
    connection: str | None
    path: str
    mark: str = ""

    @property
    def targets(self) -> list[str]:
        return [self.path]


class FolderStep(_Step):
    """A folder's new parts, which land together."""

    kind: Literal["folder"] = "folder"
    connection: str | None
    path: str
    parts: list[FileStep]
    old: list[str] = []
    """The parts that must go, since no new one replaces them."""
    marker: str = ""
    """The mark of the file that warns readers, if more than one file changes."""

    @property
    def targets(self) -> list[str]:
        return [self.path]


class SqlStep(_Step):
    """A load's `after_sql`, where it cannot be part of the load's transaction."""

    kind: Literal["sql"] = "sql"
    stage: str
    connection: str
    statements: list[str]

    @property
    def targets(self) -> list[str]:
        return [f"the after_sql of {self.stage}"]


class ArchiveStep(_Step):
    kind: Literal["archive"] = "archive"
    connection: str | None
    files: list[StoredFile]
    folder: str

    @property
    def targets(self) -> list[str]:
        return [f"the archive {self.folder}"]


Step = TablesStep | NewTableStep | FileStep | FolderStep | SqlStep | ArchiveStep


class Entry(_Record):
    claims: list[str]
    steps: list[Annotated[Step, Field(discriminator="kind")]]
    variables: dict[str, str] = {}
    """The drivers' variables that the run's parameters set, which resuming needs too."""
    shared_tables: list[tuple[str, Load]] = []
    """With their connections, the tables into which a cluster's workers send rows ahead."""
    is_publishing: bool = False
    """Until this is set, no target has changed."""


@dataclass(frozen=True)
class Journal:
    database: StateDatabase

    def write(self, run_id: str, entry: Entry) -> None:
        self.database.ask(
            "INSERT OR REPLACE INTO journal VALUES (?, ?)", [run_id, entry.model_dump_json()]
        )

    def read(self, run_id: str) -> Entry | None:
        found = self.database.ask("SELECT entry FROM journal WHERE run = ?", [run_id])
        return Entry.model_validate_json(found[0][0]) if found else None

    def left_by(self, flow: str, environment: str | None) -> list[str]:
        """The runs that have ended, but could not remove what they had staged."""
        found = self.database.ask(
            "SELECT run FROM journal JOIN runs ON id = run WHERE flow = ? AND environment IS ?"
            " AND status NOT IN ('running', 'partial')",
            [flow, environment],
        )
        return [run_id for (run_id,) in found]

    def erase(self, run_id: str) -> None:
        self.database.ask("DELETE FROM journal WHERE run = ?", [run_id])
