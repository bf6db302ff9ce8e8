"""The files of a Cloud Pak export, in the layout of `dsjob export` or in that of a project."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from headrace.importers.drafts import fresh_name
from headrace.importers.exports import Export, closeness

Json = Mapping[str, Any]
FLOW, SUBFLOW, PIPELINE = "data_intg_flow", "data_intg_subflow", "orchestration_flow"
CONNECTION, PARAMETER_SET, TABLE, JOB = "connection", "parameter_set", "data_definition", "job"
_KINDS = (FLOW, SUBFLOW, PIPELINE, CONNECTION, PARAMETER_SET, TABLE, JOB)
_NOUNS = {FLOW: "flow", SUBFLOW: "subflow", PIPELINE: "pipeline"}
_FLOW_MARK = re.compile(rb'"primary_pipeline"\s*:\s*"|"pipelines"\s*:\s*\[\s*\{')
_OWN_MARK = re.compile(rb'"(datastage|pxOsh|pipeline_data)"|"op"\s*:\s*"(Px|CTransformer)')
_ASSET_MARK = re.compile(
    rb'"parameter_set"\s*:\s*\{|"datasource_type"\s*:|"asset_ref_type"\s*:|'
    rb'"asset_type"\s*:\s*"(data_intg_(sub)?flow|orchestration_flow|data_definition)"'
)
_IDENTIFIER = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def recognizes(export: Export) -> bool:
    head, folders = export.head, export.path.parts[-3:-1]
    if not head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") or "assettypes" in folders:
        return False
    is_placed = not {*_NOUNS, TABLE}.isdisjoint(folders)
    is_flow = _FLOW_MARK.search(head) and _OWN_MARK.search(head)
    return bool(is_placed or is_flow or _ASSET_MARK.search(head))


def at(value: Any, *path: str) -> Any:
    """A nested member, or an empty mapping where it is absent."""
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return {} if value is None else value


@dataclass
class Document:
    kind: str
    origin: str
    content: Json = field(repr=False)
    name: str = ""
    identifier: str = ""
    description: str = ""
    label: str = ""
    """A subflow's name in its project, which other projects may use too."""


class Documents:
    def __init__(self) -> None:
        self._all: list[Document] = []
        self._labels: list[Document] = []
        """In a project, a flow's name is in a file of its own."""

    def add(self, export: Export) -> None:
        whole = export.json()
        about, entity = at(whole, "metadata"), at(whole, "entity") or whole
        flow = next((e for e in (whole, at(whole, "attachments")) if at(e, "pipelines")), None)
        kind = _kind_of_flow(flow) if flow else about.get("asset_type") or _kind_of(entity)
        content = flow or at(entity, kind) or entity
        name = str(about.get("name") or content.get("name") or "")
        identifier = about.get("asset_id") or ""
        found = Document(
            kind, export.name, content, name, identifier, about.get("description") or ""
        )
        is_label = not flow and kind in _NOUNS
        (self._labels if is_label else self._all).append(found)

    def name_flows(self) -> None:
        subflows: list[str] = []
        for each in self.flows():
            *folders, file = each.origin.split("/")
            # A pipeline is an archive or a folder, which bears the identifier.
            own = folders[-1] if folders and file == "pipeline.json" else file
            labels = (it for it in self._labels if it.identifier and it.identifier in own)
            if label := nearest(labels, each.origin):
                each.name, each.description = label.name, label.description
            identifiers = [match[0] for match in _IDENTIFIER.finditer(own)]
            each.identifier = each.identifier or "".join(identifiers[-1:])
            stem = own.removesuffix(".json")
            if identifiers:
                drawn = each.content["pipelines"][0].get("name")
                stem = drawn or f"{_NOUNS[each.kind]}_{identifiers[-1][:8]}"
            each.name = each.name or stem
            if each.kind == SUBFLOW:
                # They are called by name from here on.
                each.label, each.name = each.name, fresh_name(each.name, subflows)
                subflows.append(each.name)

    def flows(self) -> list[Document]:
        return [each for each in self._all if each.kind in _NOUNS]

    def flow_of(self, identifier: str) -> Document | None:
        return next((e for e in self.flows() if identifier and e.identifier == identifier), None)

    def of(self, kind: str) -> Iterator[Document]:
        return (each for each in self._all if each.kind == kind)

    def find(self, kind: str, near: str, identifier: str = "", name: str = "") -> Document | None:
        by_identifier = [e for e in self.of(kind) if identifier and e.identifier == identifier]
        return nearest(by_identifier or (e for e in self.of(kind) if name and e.name == name), near)


def nearest(documents: Iterable[Document], origin: str) -> Document | None:
    return max(documents, key=lambda each: closeness(each.origin, origin), default=None)


def _kind_of_flow(flow: Json) -> str:
    nodes = [node for pipeline in flow["pipelines"] for node in pipeline.get("nodes", [])]
    if any(at(each, "app_data", "pipeline_data") for each in (flow, *nodes)):
        return PIPELINE
    return SUBFLOW if flow.get("doc_type") == "subpipeline" else FLOW


def _kind_of(entity: Json) -> str:
    named = (kind for kind in _KINDS if kind in entity)
    return next(named, CONNECTION if "datasource_type" in entity else "")
