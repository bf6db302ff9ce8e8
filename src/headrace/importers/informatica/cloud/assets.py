"""The assets of export packages. Each is a small archive, and names others by their ids."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from headrace.importers.estate import Estate
from headrace.importers.exports import Export, Unreadable, closeness
from headrace.importers.informatica.cloud.objects import Document, Node

NOT_CONVERTED = {
    "dssTask": "A synchronization task",
    "drsTask": "A replication task",
    "dmaskTask": "A masking task",
}
_READ = ("mappingTemplate", "mappletTemplate", "mtTask", "pcsTask", "connection", "sequenceGen")
_KINDS = "|".join([*_READ, "workflow", *NOT_CONVERTED]).encode()
_RECORD = re.compile(rb'\s*\[\s*\{\s*"@type"\s*:\s*"(%b)"' % _KINDS)
_ATTACHMENT = re.compile(r"(?:^|/)bin/@\d+\.bin$")
_ID_KEYS = ("assetFrsGuid", "frsGuid", "federatedId")
_INDEX = "exportMetadata.v2.json"


def is_taskflow(export: Export) -> bool:
    return b"application/xml+taskflow" in export.head and b"getResponse" in export.head


def _is_attachment(export: Export) -> bool:
    is_logic = b'"$$class"' in export.head or b"<POWERMART" in export.head
    return is_logic and _ATTACHMENT.search(export.name) is not None


def recognizes(export: Export) -> bool:
    is_index = export.path.name == _INDEX
    return (
        is_index
        or bool(_RECORD.match(export.head))
        or _is_attachment(export)
        or is_taskflow(export)
    )


@dataclass(frozen=True, eq=False)
class Asset:
    kind: str
    id: str
    export: Export
    record: dict[str, Any]
    attachment: Export | None = None
    """A mapping's JSON, or a PowerCenter task's XML."""

    @property
    def name(self) -> str:
        return str(self.record["name"])

    @property
    def folder(self) -> str:
        """Its project, and its folder there."""
        found = re.search(r"(?:^|/)Explore/(.+?)/[^/]+\.[A-Z]+\.\w+(?:/|$)", self.export.name)
        return found[1] if found else ""

    @property
    def content(self) -> bytes:
        """Equal for the copies of one asset that several packages hold."""
        return (self.attachment or self.export).data

    def node(self) -> Node:
        return Document(self.record).root


class Library:
    def __init__(self, exports: Sequence[Export], estate: Estate) -> None:
        self.assets: list[Asset] = []
        self._by_id: dict[str, list[Asset]] = defaultdict(list)
        self._attachments = {str(e.path.parent.parent): e for e in exports if _is_attachment(e)}
        self._listed: dict[str, str] = {}
        for export in sorted(exports, key=lambda each: each.path.name != _INDEX):
            with estate.reading(export):
                self._read(export)

    def _read(self, export: Export) -> None:
        if export.path.name == _INDEX:
            for each in export.json()["exportedObjects"]:
                file = f"{each['path']}/{each['objectName']}.{each['objectType']}.zip"
                self._listed[str(export.path.parent / file.lstrip("/"))] = each["objectGuid"]
        elif is_taskflow(export):
            for item in export.xml().iterfind("{*}Item"):
                record = {"name": item.findtext("{*}Name"), "item": item}
                self._add(Asset("taskflow", item.findtext("{*}GUID") or "", export, record))
        elif _RECORD.match(export.head):
            record, folder = export.json()[0], str(export.path.parent)
            own = (record[key] for key in _ID_KEYS if key in record)
            guid = next(own, self._listed.get(folder, ""))
            attachment = self._attachments.get(folder)
            if attachment is None and record["@type"].endswith("Template"):
                raise Unreadable("The mapping itself, a file under bin/, is missing or damaged.")
            self._add(Asset(record["@type"], guid, export, record, attachment))

    def _add(self, asset: Asset) -> None:
        self.assets.append(asset)
        self._by_id[asset.id].append(asset)

    def of_kind(self, *kinds: str) -> list[Asset]:
        return [each for each in self.assets if each.kind in kinds]

    def find(self, reference: str, user: Asset) -> Asset | None:
        """Packages may hold different versions of an asset, so the nearest is taken."""
        guid = reference.rpartition("@")[2]
        found = self._by_id.get(guid, []) if guid else []
        return max(found, key=lambda e: closeness(e.export.name, user.export.name), default=None)
