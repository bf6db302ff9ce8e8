"""A place that holds files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from headrace.model.errors import Mistake, RunError


@dataclass(frozen=True)
class StoredFile:
    path: str
    """As its store takes it."""
    name: str
    """As messages and saved state give it."""
    version: str
    """Changes when the content does: its size, a colon, and a time or a tag."""


def changed(name: str) -> RunError:
    return RunError(f"{name} changed during the run. Run again once it is complete.")


def not_a_file(path: str) -> Mistake:
    message = f"{path} is a folder. Name the file to write, or end it in / for parts."
    return Mistake(message, "not-a-file", ("path",))


def archive_names(name: str, run: str) -> Iterator[str]:
    """`a.csv.gz`, then `a.RUN.csv.gz`, `a.RUN-2.csv.gz` and so on."""
    stem, dot, extensions = name.partition(".")
    yield name
    yield f"{stem}.{run}{dot}{extensions}"
    yield from (f"{stem}.{run}-{number}{dot}{extensions}" for number in count(2))


class Store(Protocol):
    """Paths are given as flows write them. A file is staged, then published in one step."""

    def identity(self, path: str) -> str:
        """Which file or pattern this is, for locks, saved state and messages."""

    def find(self, path: str) -> Sequence[StoredFile]:
        """The files that a file name, pattern or folder stands for, in path order."""

    def has(self, path: str) -> bool:
        """Whether something has exactly this name."""

    def path_of(self, file: StoredFile) -> str:
        """The path by which a flow would name a file that was found."""

    def open(self, file: StoredFile) -> pa.NativeFile: ...

    def staging_file(self, path: str, run: str, scratch: Path) -> Path:
        """The local file in which to write the new content."""

    def stage(self, path: str, run: str, written: Path) -> str:
        """Make the new content durable, and give a mark by which to know it once published."""

    def publish(self, path: str, run: str) -> None: ...

    def has_landed(self, path: str, run: str, mark: str) -> bool: ...

    def discard(self, path: str, run: str) -> None:
        """Remove whatever was staged."""

    def remove(self, path: str) -> None:
        """A missing file is no error."""

    def archive(self, file: StoredFile, folder: str, run: str) -> None:
        """Move a loaded file into a folder, never over another file.

        Doing it again after an interruption is harmless. A file whose version has changed stays.
        """

    def browse(self, folder: str) -> list[str]:
        """The names in a folder, sorted; those of folders end in `/`."""

    def check(self) -> None:
        """Raises RunError, with the likely cause, unless the store can be reached and listed."""
