"""Finds the files of an import. Archives are opened in memory, so none can write anywhere."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any

from lxml import etree

from headrace.model.errors import UsageError
from headrace.model.limits import (
    MAX_ARCHIVE_DEPTH,
    MAX_EXPORT_BYTES,
    MAX_IMPORT_BYTES,
    MAX_IMPORT_FILES,
)

HEAD_BYTES = 64 * 2**10
ZIP_MARK = b"PK\x03\x04"
_DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError)


class Unreadable(UsageError):
    """A file that is damaged, or too large. The message need not name it."""


@dataclass(frozen=True)
class Export:
    name: str
    """Its path as given. An archive counts as a folder: `jobs.zip/flows/a.json`."""
    data: bytes = field(repr=False)

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def head(self) -> bytes:
        return self.data[:HEAD_BYTES]

    def json(self) -> Any:
        try:
            return json.loads(self.data)
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"This is not valid JSON: {error}.") from None

    def xml(self) -> etree._Element:
        return parse_xml(self.data)


def closeness(one: str, other: str) -> int:
    """How many folders two exports' names share. Of two jobs with one name, the nearer is meant."""
    steps = zip(one.split("/"), other.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))


def parse_xml(data: bytes, encoding: str | None = None) -> etree._Element:
    """No DTD is read and no entity is expanded. `encoding` overrides the declared one."""
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"This is not valid XML: {error.msg}.") from None


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str
    is_foreign: bool = False
    """Whether it is simply no export, rather than one that cannot be read."""


Opener = Callable[[], IO[bytes]]
Given = tuple[str, Opener]
"""A file's name, and how to open it."""


def files_under(paths: Iterable[Path]) -> Iterator[Given]:
    for path in paths:
        if not path.exists():
            raise UsageError(f"There is no file or folder {path}.")
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            if file.is_file() and not is_hidden:
                yield file.as_posix(), partial(io.FileIO, file)


class Gathering:
    """Keeps the files that `is_wanted` picks by their name and first bytes."""

    def __init__(self, is_wanted: Callable[[Export], bool]) -> None:
        self.exports: list[Export] = []
        self.skipped: list[Skipped] = []
        self._is_wanted = is_wanted
        self._bytes = self._files = 0

    def add(self, name: str, opener: Opener) -> None:
        before = len(self.exports), len(self.skipped)
        self._add(name, opener, 0)
        if before == (len(self.exports), len(self.skipped)):
            reason = "This is not an export of DataStage, Informatica or StreamSets."
            reason += " If it was one, and an editor saved it as UTF-16, export it again."
            self.skipped.append(Skipped(name, reason, is_foreign=True))

    def _add(self, name: str, opener: Opener, depth: int) -> None:
        try:
            with opener() as stream:
                head = stream.read(HEAD_BYTES)
                if head.startswith(ZIP_MARK):
                    self._unpack(name, self._whole(head, stream), depth + 1)
                elif self._is_wanted(Export(name, head)):
                    self.exports.append(Export(name, self._whole(head, stream)))
        except Unreadable as error:
            self.skipped.append(Skipped(name, str(error)))
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or error
            self.skipped.append(Skipped(name, f"This is damaged or cannot be read: {cause}."))

    def _whole(self, head: bytes, stream: IO[bytes]) -> bytes:
        room = max(0, min(MAX_EXPORT_BYTES, MAX_IMPORT_BYTES - self._bytes))
        data = head + stream.read(max(0, room + 1 - len(head)))
        # What is refused counts too, or an archive of many huge files would take hours.
        self._bytes += len(data)
        if len(data) > room:
            limits = f"{MAX_EXPORT_BYTES >> 20} MB a file and {MAX_IMPORT_BYTES >> 30} GB in all"
            raise Unreadable(f"An import takes at most {limits}. Export fewer jobs at a time.")
        return data

    def _unpack(self, name: str, data: bytes, depth: int) -> None:
        if depth > MAX_ARCHIVE_DEPTH:
            raise Unreadable(
                f"Archives may lie at most {MAX_ARCHIVE_DEPTH} deep within each other."
            )
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [each for each in archive.infolist() if not each.is_dir()]
            self._files += len(members)
            if self._files > MAX_IMPORT_FILES:
                raise Unreadable(f"An import's archives hold at most {MAX_IMPORT_FILES:,} files.")
            for member in sorted(members, key=lambda each: each.filename):
                inner = member.filename.replace("\\", "/").lstrip("/")
                if not inner.startswith("__MACOSX/"):
                    self._add(f"{name}/{inner}", partial(archive.open, member), depth)
