"""The SQLite file in `.headrace/`."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from headrace.model.errors import RunError
from headrace.state.migrations import migrate

_BUSY_SECONDS = 120


class StateDatabase:
    def __init__(self, folder: Path, *, may_create: bool = True) -> None:
        """Without `may_create`, a project that has no history gets none on disk."""
        self.folder = folder
        self._path = folder / "state.db"
        is_on_disk = may_create or self._path.exists()
        with self._translated():
            if may_create and not self._path.exists():
                folder.mkdir(exist_ok=True)
                (folder / ".gitignore").write_text("*\n")
            self._connection = sqlite3.connect(
                self._path if is_on_disk else ":memory:", _BUSY_SECONDS, isolation_level=None
            )
            # A kept journal is as safe as a deleted one, faster, and works on network disks.
            self._connection.execute("PRAGMA journal_mode = PERSIST")
            migrate(self._connection, self._path)

    def __enter__(self) -> "StateDatabase":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise RunError(f"Cannot use the project's history in {self._path}: {error}") from None

    def ask(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._translated():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.ask("BEGIN IMMEDIATE")
        try:
            yield
            self.ask("COMMIT")
        finally:
            self._connection.rollback()

    @property
    def project_id(self) -> str:
        return str(self.ask("SELECT id FROM project")[0][0])
