"""The files that flows are made of, from the project's folder or from a version's snapshot."""

import glob
import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from secrets import token_hex

from headrace.model.access import Access
from headrace.model.documents import Document, parse_document
from headrace.model.errors import CompileError, Mistake, Problem, suggest

Snapshot = Mapping[str, bytes]
"""Files' contents, by their paths within the project."""

# A snapshot's flow is read by itself, and again by each sequence that runs it.
_parsed_once = lru_cache(maxsize=128)(parse_document)


@dataclass(frozen=True)
class Sources:
    """Definitions, subflows and code are read through this; data never is."""

    access: Access
    snapshot: Snapshot | None = None

    def name_of(self, path: str) -> str:
        """The one spelling of a path that snapshots and history go by."""
        return self.access.shown(self.access.root / posixpath.normpath(path))

    def place(self, path: str) -> Path:
        return self.access.project_file(path)

    def read(self, path: str) -> bytes:
        name = self.name_of(path)
        try:
            if self.snapshot is None:
                return self.place(path).read_bytes()
            return self.snapshot[name]
        except OSError as error:
            message = f"Cannot read this file: {error.strerror}."
        except KeyError:
            message = "The version that is running was made without this file. Check in a new one."
        raise CompileError([Problem(message, "unreadable", name)])

    def present(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Those of some files that exist."""
        return {path: self.read(path) for path in paths if self.matching(glob.escape(path))}

    def write(self, files: Mapping[str, bytes | None]) -> None:
        """Replace each file on disk in one step. None removes it."""
        places = {self.place(path): content for path, content in files.items()}
        for place, content in places.items():
            if content is None:
                place.unlink(missing_ok=True)
                continue
            place.parent.mkdir(parents=True, exist_ok=True)
            draft = place.with_name(f".{token_hex(8)}.new")
            draft.write_bytes(content)
            draft.replace(place)

    def document(self, path: str) -> Document:
        parse = parse_document if self.snapshot is None else _parsed_once
        return parse(self.read(path), self.name_of(path))

    def matching(self, pattern: str) -> list[str]:
        """The paths that match a pattern such as `tables/*.yaml`, in order."""
        pattern = self.name_of(pattern)
        if self.snapshot is None:
            root = self.access.root
            found = glob.glob(pattern, root_dir=root)  # noqa: PTH207 - it leaves hidden files out
            return sorted(self.name_of(name) for name in found if self._is_open(name))
        depth = pattern.count("/")
        return sorted(n for n in self.snapshot if n.count("/") == depth and fnmatchcase(n, pattern))

    def suggestion(self, name: str, known: Collection[str]) -> str:
        """Under the server, whoever reads the message may not be allowed to see those files."""
        return suggest(name, known) if known and not self.access.is_confined else ""

    def _is_open(self, path: str) -> bool:
        try:
            return self.place(path).is_file()
        except Mistake:
            return False
