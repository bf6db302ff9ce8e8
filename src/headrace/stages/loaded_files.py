"""Whether a file that an incremental source has loaded still has the same content."""

import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import reduce

import pyarrow as pa

from headrace.connectors.folder import LocalStore
from headrace.connectors.store import Store, StoredFile
from headrace.model.errors import Mistake

_BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class LoadedFiles:
    store: Store
    versions: dict[str, str] = field(default_factory=dict)
    checksums: dict[str, int] = field(default_factory=dict)
    """Of local files, since copying a folder gives them other times. Others are not fetched."""

    def has_changed(self, file: StoredFile) -> bool:
        if self.versions.get(file.name, file.version) == file.version:
            return False
        return file.name not in self.checksums or self.checksums[file.name] != self._checksum(file)

    def adding(self, files: Iterable[StoredFile]) -> "LoadedFiles":
        unseen = [file for file in files if self.versions.get(file.name) != file.version]
        local = unseen if isinstance(self.store, LocalStore) else []
        return LoadedFiles(
            self.store,
            self.versions | {file.name: file.version for file in unseen},
            self.checksums | {file.name: self._checksum(file) for file in local},
        )

    def _checksum(self, file: StoredFile) -> int:
        """Blocks are summed side by side, since the run waits for this."""
        with self.store.open(file) as stream, ThreadPoolExecutor(pa.cpu_count()) as pool:
            starts = range(0, stream.size() or 1, _BLOCK_BYTES)
            each = pool.map if len(starts) > 1 else map
            sums = each(lambda start: zlib.crc32(stream.read_at(_BLOCK_BYTES, start)), starts)
            return reduce(lambda total, one: zlib.crc32(one.to_bytes(4), total), sums)


def changed_file(file: StoredFile) -> Mistake:
    message = (
        f"{file.name} has changed since it was loaded. Move it away, or set "
        "`reload_changed`: `true` loads all of it again, and `false` passes over it."
    )
    return Mistake(message, "changed-file", ("incremental",))
