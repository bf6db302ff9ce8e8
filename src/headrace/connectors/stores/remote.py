"""Finding, reading, publishing and archiving files, for every remote store."""

import posixpath
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from headrace.connectors.drivers import retried
from headrace.connectors.folder import is_listed
from headrace.connectors.formats.base import compression_of
from headrace.connectors.store import StoredFile, archive_names, changed, not_a_file
from headrace.connectors.stores.patterns import is_pattern, matches
from headrace.connectors.stores.ranges import MOST_BYTES, RangeReader
from headrace.connectors.stores.service import Changed, Entry, Service
from headrace.model.access import Access
from headrace.model.errors import HeadraceError, Mistake, RunError

T = TypeVar("T")

_SERVICES: weakref.WeakKeyDictionary[Access, dict[str, Service]] = weakref.WeakKeyDictionary()
"""A store is opened for each use, but signs in once for as long as its project is open."""
_CONNECTING = threading.Lock()


@dataclass(frozen=True)
class Site:
    """Where a connection's files are. It holds no secret."""

    top: str
    """Such as `gs://bucket`."""
    folder: str
    endpoint: str | None = None

    def url(self, key: str) -> str:
        return f"{self.top}/{key}"


class RemoteStore:
    def __init__(
        self, site: Site, access: Access, settings: str, connect: Callable[[Access], Service]
    ) -> None:
        """Stores whose `settings` are the same share one service."""
        self._site = site
        self._access = access
        self._settings = site.top + settings
        self._connect = connect

    def _service(self) -> Service:
        with _CONNECTING:
            services = _SERVICES.setdefault(self._access, {})
            if self._settings not in services:
                services[self._settings] = self._connect(self._access)
                weakref.finalize(self._access, services[self._settings].close)
            return services[self._settings]

    def _ask(self, request: Callable[[Service], T]) -> T:
        """Make a request that is safe to repeat. Its errors come out plain and masked."""

        def attempt() -> T:
            service = None
            try:
                service = self._service()
                return request(service)
            except (Changed, Mistake):
                raise
            except RunError as error:
                failure = error
            except Exception as error:  # Drivers have no common base for theirs.
                unusable = RunError(f"Cannot connect to {self._site.top}: {error}")
                failure = service.explain(error) if service else unusable
            raise type(failure)(self._access.mask(str(failure)))

        return retried(attempt)

    def _key(self, path: str) -> str:
        if "\0" in path:
            raise Mistake("A path cannot hold a NUL character.", at=("path",))
        if "://" in path:
            message = (
                f"Give the path from the connection's folder, {self._site.url(self._site.folder)}."
            )
            raise Mistake(message, "outside", ("path",))
        folder = self._site.folder
        key = posixpath.normpath(posixpath.join(folder, path).lstrip("/"))
        if key.split("/")[0] == ".." or (folder and not f"{key}/".startswith(f"{folder}/")):
            raise Mistake(f"{path} lies outside its connection's folder.", "outside", ("path",))
        return "" if key == "." else key

    def _entry(self, key: str) -> Entry | None:
        return self._ask(lambda service: service.entry(key))

    def _children(self, folder: str) -> list[Entry]:
        found = self._ask(lambda service: list(service.children(folder)))
        # Consoles stand for an empty folder by an object that has the folder's own name.
        return [each for each in found if each.key != folder and each.name not in ("", ".", "..")]

    def identity(self, path: str) -> str:
        """It ends with the path, since callers compare the folders in it."""
        server = f"@{self._site.endpoint.partition('://')[2]}" if self._site.endpoint else ""
        return f"{self._site.top}{server}/{self._key(path)}"

    def has(self, path: str) -> bool:
        return self._entry(self._key(path)) is not None

    def path_of(self, file: StoredFile) -> str:
        return file.path.removeprefix(self._site.folder).lstrip("/")

    def find(self, path: str) -> list[StoredFile]:
        # A file that a pattern reaches twice keeps its shortest name.
        found = sorted(self._found(path), key=lambda each: len(each.key), reverse=True)
        distinct = {each.real_path or each.key: each for each in found if not each.is_folder}
        files = sorted(distinct.values(), key=lambda each: each.key)
        return [StoredFile(each.key, self._site.url(each.key), each.version) for each in files]

    def _found(self, path: str) -> list[Entry]:
        key, folder = self._key(path), self._site.folder
        # Only the flow's own text is a pattern; the connection's folder may be named anything.
        own = key.removeprefix(folder).lstrip("/")
        children = cache(self._children)
        if "*" not in own:
            named = self._entry(key) if own else None
            if named and named.size:
                return [named]
            # In a bucket, an empty object may have the name of a folder.
            if inside := children(key):
                return [each for each in inside if is_listed(each.name)]
            if named or not is_pattern(own):
                return [named] if named else []
        if path.endswith("/"):
            return []
        return [each for each in matches(children, folder, own.split("/")) if is_listed(each.name)]

    def open(self, file: StoredFile) -> pa.NativeFile:
        entry = self._entry(file.path)
        if entry is None or entry.version != file.version:
            raise changed(file.name)
        opened = pa.PythonFile(RangeReader(entry.size, partial(self._read, entry)), "r")
        if entry.is_gzipped and compression_of(file.name) != "gzip":
            return pa.CompressedInputStream(opened, "gzip")
        return opened

    def _read(self, file: Entry, start: int, end: int) -> bytes:
        with suppress(Changed):
            data = self._ask(lambda service: service.read(file, start, end))
            if len(data) == end - start:
                return data
        raise changed(self._site.url(file.key))

    def _staged(self, path: str, run: str) -> str:
        """Hidden and beside the target, where the same permissions hold."""
        key = self._key(path)
        name = f".headrace-{run}-{sha256(self.identity(path).encode()).hexdigest()[:12]}"
        return posixpath.join(posixpath.dirname(key), name)

    def staging_file(self, path: str, run: str, scratch: Path) -> Path:
        key = self._key(path)
        is_folder = path.endswith("/") or key == self._site.folder
        if not is_folder:
            entry = self._entry(key)
            is_folder = entry.is_folder if entry else bool(self._children(key))
        if is_folder:
            raise not_a_file(path)
        scratch.mkdir(parents=True, exist_ok=True)
        written = scratch / posixpath.basename(self._staged(path, run))
        written.touch(mode=0o600)
        return written

    def stage(self, path: str, run: str, written: Path) -> str:
        staged, size = self._staged(path, run), written.stat().st_size
        mark = self._ask(lambda service: service.stage(written, staged, self._key(path)))
        arrived = self._entry(staged)
        if arrived is None or arrived.size != size:
            raise RunError(
                f"{size:,} bytes were sent, but {arrived.size if arrived else 0:,} arrived."
            )
        written.unlink()
        return mark

    def publish(self, path: str, run: str) -> None:
        staged = self._staged(path, run)
        if self._entry(staged) is None:
            raise RunError(f"Its staged file, {self._site.url(staged)}, is gone.")
        self._ask(lambda service: service.replace(staged, self._key(path)))
        self._tidy(path, run)

    def has_landed(self, path: str, run: str, mark: str) -> bool:
        staged, target = self._staged(path, run), self._key(path)
        has_landed = self._ask(lambda service: service.has_replaced(staged, target, mark))
        if has_landed:
            self._tidy(path, run)  # The run may have died between its copy and its clean-up.
        return has_landed

    def _tidy(self, path: str, run: str) -> None:
        with suppress(HeadraceError):  # The target is published, whatever is left beside it.
            self.discard(path, run)

    def discard(self, path: str, run: str) -> None:
        self._ask(lambda service: service.remove(self._staged(path, run)))

    def remove(self, path: str) -> None:
        self._ask(lambda service: service.remove(self._key(path)))

    def archive(self, file: StoredFile, folder: str, run: str) -> None:
        into = self._key(folder)
        if into == posixpath.dirname(file.path):
            raise RunError(f"{file.name} is already in {folder}. Archive it elsewhere.")
        with suppress(Changed):
            self._ask(partial(_archive, file=file, folder=into, run=run))

    def browse(self, folder: str) -> list[str]:
        listed = (each for each in self._children(self._key(folder)) if is_listed(each.name))
        return sorted(each.name + "/" * each.is_folder for each in listed)

    def check(self) -> None:
        self._ask(lambda service: service.check(self._site.folder))


def _archive(service: Service, file: StoredFile, folder: str, run: str) -> None:
    source = service.entry(file.path)
    if source is None or source.version != file.version:
        return
    for name in archive_names(source.name, run):
        key = posixpath.join(folder, name)
        taken = service.entry(key)
        if taken is None:
            service.place(source, key)
            break
        if _is_copy(service, source, taken):  # An earlier attempt got this far.
            break
    if service.entry(file.path) == source:
        service.remove(file.path)


def _is_copy(service: Service, source: Entry, other: Entry) -> bool:
    if other.is_folder or other.size != source.size:
        return False
    ranges = ((at, min(at + MOST_BYTES, source.size)) for at in range(0, source.size, MOST_BYTES))
    return all(service.read(source, *each) == service.read(other, *each) for each in ranges)
