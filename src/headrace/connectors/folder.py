"""Files on this machine: in the project, or under a `folder` connection."""

import filecmp
import glob
import os
import shutil
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import pyarrow as pa
from pydantic import Field

from headrace.connectors.base import StoreConnection
from headrace.connectors.store import StoredFile, archive_names, changed, not_a_file
from headrace.model.access import Access
from headrace.model.errors import Mistake, RunError

UNLISTED_PREFIXES = (".", "~$")
"""Hidden files, which include our staged ones, and the lock files of an open spreadsheet."""
_SYNC_SECONDS = 0.1
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata", "Thumbs.db", "desktop.ini")


def is_listed(name: str) -> bool:
    return not name.startswith(UNLISTED_PREFIXES) and name not in _MARKERS


class Folder(StoreConnection):
    """A folder outside the project. Flows reach the files under it, and no others."""

    path: str = Field(description="The folder; a relative path starts at the project.")

    def open(self, access: Access) -> "LocalStore":
        return LocalStore(access, access.path(self.path))


class LocalStore:
    def __init__(self, access: Access, folder: Path | None = None) -> None:
        self._access = access
        self._folder = folder

    def _locate(self, given: str) -> Path:
        if self._folder is None:
            return self._access.data_path(given)
        path = self._access.data_path(str(self._folder / given))
        if not _real(path).is_relative_to(_real(self._folder)):
            raise Mistake(f"{given} lies outside its connection's folder.", "outside", ("path",))
        return path

    def _target(self, given: str) -> Path:
        """The file itself, so that publishing does not replace a link to it."""
        path = self._locate(given)
        if given.endswith("/") or path.is_dir():
            raise not_a_file(given)
        return _real(path)

    def identity(self, path: str) -> str:
        return self._shown(_real(self._locate(path)))

    def _shown(self, path: Path) -> str:
        # A name need not be valid text.
        return os.fsencode(self._access.shown(path)).decode(errors="backslashreplace")

    def find(self, path: str) -> list[StoredFile]:
        with _trying(f"read {path}"):
            located = self._locate(path)
            if located.is_dir():
                paths = [each for each in located.iterdir() if is_listed(each.name)]
            else:
                paths = [located] if located.exists() else _matching(located)
            files = sorted(str(each) for each in paths if not each.is_dir())
            return [self._stored(self._locate(each)) for each in files]

    def _stored(self, path: Path) -> StoredFile:
        name = self._shown(path)
        with _trying(f"read {name}"):
            # A pipe would give its first lines only once, to the search for the header.
            if not stat.S_ISREG((status := path.stat()).st_mode):
                raise RunError(f"{name} is not an ordinary file. Save its content to one first.")
            # Relative, so that an unfinished run's journal can move with its project.
            return StoredFile(self._access.shown(path), name, _version_of(status))

    def has(self, path: str) -> bool:
        with _trying(f"read {path}"):
            return self._locate(path).exists()

    def path_of(self, file: StoredFile) -> str:
        path = self._access.root / file.path
        return os.path.relpath(path, self._folder) if self._folder else file.name

    def open(self, file: StoredFile) -> pa.NativeFile:
        with suppress(FileNotFoundError):
            opened = pa.OSFile(os.fsencode(self._access.root / file.path))
            if _version_of(os.fstat(opened.fileno())) == file.version:
                return opened
            opened.close()
        raise changed(file.name)

    def _staged(self, path: str, run: str) -> Path:
        """Beside the target, since only a rename within one file system is a single step."""
        return _hidden(_real(self._locate(path)), run)

    def staging_file(self, path: str, run: str, scratch: Path) -> Path:
        target, staged = self._target(path), self._staged(path, run)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not target.is_file():
            raise RunError(f"{path} is not an ordinary file, so it cannot be replaced.")
        staged.touch()
        if target.exists():
            shutil.copymode(target, staged)
        return staged

    def stage(self, path: str, run: str, written: Path) -> str:
        _sync(written)
        return _version(written)

    def publish(self, path: str, run: str) -> None:
        staged = self._staged(path, run)
        staged.replace(self._target(path))
        _sync_folder(staged.parent)

    def exchange(self, parts: Sequence[str], old: Sequence[str], marker: str, run: str) -> bool:
        """Publish a folder's staged parts, and drop its old ones and its marker, in one step.

        Gives False, with nothing changed, where that is refused or would be unsafe.
        """
        from headrace.connectors import exchange

        folder = _real(self._locate(marker).parent)
        new = {Path(path).name: self._staged(path, run) for path in parts}
        dropped = [each.name for each in (*map(Path, (*old, marker)), self._staged(marker, run))]
        # A process stays in the folder that it was in, and a link to a part must stay a link.
        is_in_use = any(_real(each).is_relative_to(folder) for each in (self._access.root, Path()))
        if sys.platform != "linux" or is_in_use or any((folder / n).is_symlink() for n in new):
            return False
        work = _hidden(folder, f"{run}-twin")
        exchange.clear_away(folder, work)
        try:
            self._locate(str(work))
            exchange.build_twin(folder, work, new, dropped)
            for each in work.glob("**/"):
                _sync_folder(each)
            exchange.exchange(folder, work)
        except (OSError, Mistake):
            exchange.clear_away(folder, work)
            return False
        _sync_folder(folder.parent)
        with suppress(OSError):  # The parts are published, whatever is left beside them.
            exchange.clear_away(folder, work)
        return True

    def end_exchange(self, folder: str, run: str) -> None:
        """Remove what an interrupted exchange has left."""
        from headrace.connectors import exchange

        real = _real(self._locate(folder))
        with suppress(OSError, ValueError):  # The root has no name, and so no twin.
            exchange.clear_away(real, _hidden(real, f"{run}-twin"))

    def has_landed(self, path: str, run: str, mark: str) -> bool:
        target = self._locate(path)
        return not self._staged(path, run).exists() and target.exists() and _version(target) == mark

    def discard(self, path: str, run: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            staged = self._staged(path, run)
            # A cluster's workers each write a draft beside it.
            for each in (*staged.parent.glob(f"{staged.name}.*"), staged):
                each.unlink(missing_ok=True)

    def remove(self, path: str) -> None:
        self._locate(path).unlink(missing_ok=True)

    def archive(self, file: StoredFile, folder: str, run: str) -> None:
        source, into = self._access.root / file.path, self._locate(folder)
        # It first leaves its name, so that a delivery under that name is never removed for it.
        taken = _hidden(source, f"{run}-loaded")
        with _trying(f"move {file.name} to {folder}"):
            if not taken.exists():
                if not source.exists() or _version(source) != file.version:
                    return
                if _real(into) == _real(source.parent):
                    raise RunError(f"{file.name} is already in {folder}. Archive it elsewhere.")
                into.mkdir(parents=True, exist_ok=True)
                source.rename(taken)
            if _version(taken) != file.version:
                into = source.parent
            for name in archive_names(source.name, run):
                if _is_copy(into / name, taken) or _place(taken, into / name, run):
                    break
            _sync_folder(into)
            taken.unlink()

    def browse(self, folder: str) -> list[str]:
        with _trying(f"list {folder or self.identity('.')}"):
            found = (each for each in self._locate(folder).iterdir() if is_listed(each.name))
            return sorted(each.name + "/" * each.is_dir() for each in found)

    def check(self) -> None:
        self.browse("")


@contextmanager
def _trying(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(f"Cannot {action}: {error.strerror or error}.") from None


def _hidden(path: Path, mark: str) -> Path:
    return path.with_name(f".headrace-{mark}-{sha256(os.fsencode(path.name)).hexdigest()[:12]}")


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this leaves a loop of links for whoever opens it to report."""
    return Path(os.path.realpath(path))


def _matching(pattern: Path) -> list[Path]:
    """A folder that exists is taken by its name, even one such as `in [old]`."""
    base = next(each for each in pattern.parents if each.is_dir())
    found = glob.glob(str(pattern.relative_to(base)), root_dir=base, recursive=True)  # noqa: PTH207
    paths = [base / each for each in sorted(found, key=len) if is_listed(Path(each).name)]
    # `**` can reach a folder twice, through a link.
    real = {folder: _real(folder) for folder in {each.parent for each in paths}}
    return list({(real[each.parent], each.name): each for each in reversed(paths)}.values())


def _is_copy(copy: Path, source: Path) -> bool:
    """Whether an interrupted move has already put the file there."""
    is_alike = copy.is_file() and not copy.is_symlink() and _version(copy) == _version(source)
    return is_alike and filecmp.cmp(copy, source, shallow=False)


def _place(source: Path, target: Path, run: str) -> bool:
    """Give a file a second name, unless that is taken. A rename would replace what has it."""
    try:
        os.link(_real(source), target)
    except OSError:
        if os.path.lexists(target):
            return False
        # The folder is on another disk, or on one that has no hard links.
        partial = target.with_name(f".headrace-{run}-archive")
        try:
            shutil.copy2(source, partial)
            _sync(partial)
            if os.path.lexists(target):
                return False
            partial.rename(target)
        finally:
            partial.unlink(missing_ok=True)
    return True


@contextmanager
def syncing(path: Path) -> Iterator[None]:
    """Sends a file to the disk while it is being written, so that little is left to wait for."""
    finished = threading.Event()

    def keep_up() -> None:
        while not finished.wait(_SYNC_SECONDS):
            _sync(path)

    with ThreadPoolExecutor(1) as pool:
        background = pool.submit(keep_up)
        try:
            yield
        finally:
            finished.set()
    # The system reports a failed write only once.
    background.result()


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows cannot.
        _sync(path)


def _version(path: Path) -> str:
    return _version_of(path.stat())


def _version_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
