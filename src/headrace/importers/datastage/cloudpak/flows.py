"""Reads a flow or a subflow as a parallel job or a container."""

import json
from collections.abc import Iterable
from typing import Any

from headrace.importers.canvas import Note, Point
from headrace.importers.datastage import model
from headrace.importers.datastage.cloudpak import connectors, definitions, settings
from headrace.importers.datastage.cloudpak.documents import (
    SUBFLOW,
    Document,
    Documents,
    Json,
    at,
    nearest,
)
from headrace.importers.datastage.model import Job, Link, Parameter, Stage, Values

_LINK_KINDS: dict[str, model.LinkKind] = {"REFERENCE": "reference", "REJECT": "reject"}
_HAVE_LAYOUT = ("PxSequentialFile", "PxColumnImport", "PxColumnExport")
_JOB_SETTINGS = {
    "date_format": "PXDateFormat",
    "time_format": "PXTimeFormat",
    "timestamp_format": "PXTimeStampFormat",
    "decimal_separator": "PXDecimalSeparator",
    "nls_map_name": "NLSMapName",
    "nls_locale": "NLSLocale",
}
_KEY_TYPES = ("0", "2")
"""An equality, and a range."""


def label_of(node: Json) -> str:
    return str(at(node, "app_data", "ui_data").get("label") or node.get("op") or node["id"])


def place_of(node: Json) -> Point | None:
    drawn = at(node, "app_data", "ui_data")
    return (float(drawn["x_pos"]), float(drawn["y_pos"])) if "x_pos" in drawn else None


def notes_of(pipeline: Json) -> list[Note]:
    return [
        Note(
            each.get("content", ""),
            (each.get("x_pos", 0), each.get("y_pos", 0)),
            (each.get("width", 0), each.get("height", 0)),
        )
        for each in at(pipeline, "app_data", "ui_data", "comments")
    ]


def primary_of(content: Json) -> Json:
    pipelines: list[Json] = content["pipelines"]
    return next((p for p in pipelines if p["id"] == content.get("primary_pipeline")), pipelines[0])


def _links_into(node: Json) -> list[tuple[Json, Json]]:
    return [(port, link) for port in node.get("inputs") or [] for link in port.get("links") or []]


class FlowReader:
    def __init__(self, document: Document, documents: Documents) -> None:
        self._document, self._documents = document, documents
        sets = [each["name"] for each in document.content.get("external_paramsets") or []]
        text = json.dumps(document.content)
        for name in sets:
            text = text.replace(f"#{json.dumps(name)[1:-1]}.", f"#{definitions.set_name(name)}.")
        self._content: Json = json.loads(text)
        # A link into a subflow may have its columns only there.
        calls = (at(n, "subflow_ref") for p in self._content["pipelines"] for n in at(p, "nodes"))
        inner = [found.content for call in calls if call and (found := self._subflow(call))]
        self._schemas = {
            s["id"]: s for each in (*inner, self._content) for s in at(each, "schemas")
        }
        own = at(self._content, "parameters", "local_parameters")
        self._parameters = [definitions.parameter(each) for each in own]
        self._parameters += [Parameter(definitions.set_name(name), "set") for name in sets]

    def job(self) -> Job:
        document, content = self._document, self._content
        pipeline = primary_of(content)
        job = self._job(document.name, pipeline, is_container=document.kind == SUBFLOW)
        description = pipeline.get("description") or document.description
        job.description = description.replace("\r\n", "\n").strip()
        return job

    def _job(self, name: str, pipeline: Json, *, is_container: bool) -> Job:
        job = Job(name, "container" if is_container else "parallel", self._document.origin)
        job.parameters, job.notes = self._parameters, notes_of(pipeline)
        own = at(self._content, "app_data")
        given = at(own, "datastage") | at(pipeline, "app_data", "datastage")
        given |= {"runMode": at(own, "additionalProperties").get("runMode")}
        job.properties = {
            _JOB_SETTINGS.get(key, key): settings.text_of(value)
            for key, value in given.items()
            if value not in (None, "", [], {})
        }
        nodes = {node["id"]: node for node in pipeline.get("nodes") or []}
        stages = {key: self._stage(node) for key, node in nodes.items()}
        ports: dict[str, dict[Link, Json]] = {key: {} for key in nodes}
        for key, node in nodes.items():
            for port, given_link in _links_into(node):
                source = nodes[given_link["node_id_ref"]]
                start = next(p for p in source["outputs"] if p["id"] == given_link["port_id_ref"])
                link = self._link(given_link, start, port)
                stages[key].inputs.append(link)
                stages[source["id"]].outputs.append(link)
                ports[key][link], ports[source["id"]][link] = port, start
        for key, stage in stages.items():
            _put_in_order(stage, nodes[key], {link: p["id"] for link, p in ports[key].items()})
            self._finish(stage, nodes[key], ports[key], job)
        job.stages = list(stages.values())
        return job

    def _stage(self, node: Json) -> Stage:
        given = dict(at(node, "parameters"))
        stage = Stage(label_of(node), node.get("op") or node["type"], at=place_of(node))
        described = given.pop("stageDescription", "")
        stage.description = described or node.get("description") or ""
        stage.variables = [definitions.variable(v) for v in given.pop("StageVariables", None) or []]
        loop = given.pop("LoopVariables", None) or []
        stage.loop_variables = [definitions.variable(each) for each in loop]
        stage.loop_condition = given.pop("LoopWhile", None) or ""
        if arguments := given.pop("external_parameters", None):
            stage.lists["ParameterValues"] = [
                {"Name": definitions.set_name(name), "Value": settings.text_of(value).strip()}
                for name, value in arguments.items()
            ]
        stage.properties = settings.classic(given)
        return stage

    def _link(self, given: Json, start: Json, end: Json) -> Link:
        schema = self._schemas.get(start.get("schema_ref")) or self._schemas.get(
            end.get("schema_ref")
        )
        link = Link(str(given.get("link_name") or given["id"]))
        link.kind = _LINK_KINDS.get(given.get("type_attr", ""), "stream")
        link.columns = [definitions.column(each) for each in at(schema, "fields")]
        at_source, at_target = dict(at(start, "parameters")), dict(at(end, "parameters"))
        flags = [side.pop("runtime_column_propagation", 0) for side in (at_source, at_target)]
        listed = at(self._content, "app_data", "additionalProperties", "rcpLinkList")
        link.propagates = any(map(settings.is_set, flags)) or given.get("id") in listed
        if at_source.pop("is_reject_output", False):
            link.kind = "reject"
        _derive(link, at_source, at_target)
        link.at_target = settings.take_sort(at_target)
        link.at_target |= settings.classic(at_target)
        link.at_source = settings.classic(at_source)
        return link

    def _finish(self, stage: Stage, node: Json, ports: dict[Link, Json], job: Job) -> None:
        inputs = {link.name for link in stage.inputs}
        for link in stage.outputs:
            derived = {e["columnName"] for e in _derivations(at(ports[link], "parameters"))}
            for column in (each for each in link.columns if each.name not in derived):
                # Links share schemas, so a column may name where an earlier stage took it from.
                if column.derivation.rpartition(".")[0] not in inputs:
                    column.derivation = ""
        if stage.type in _HAVE_LAYOUT:
            stage.properties = settings.with_layout(stage.properties)
            for link in stage.inputs:
                link.at_target = settings.with_layout(link.at_target)
            for link in stage.outputs:
                link.at_source = settings.with_layout(link.at_source)
        if "connection" in node:
            connectors.fill(stage, node["connection"], self._documents, job.origin)
        if stage.type == "super_node":
            self._call(stage, node, ports, job)
        elif stage.type == "binding" and len(ports) == 1:
            stage.type = model.CONTAINER_INPUT if stage.outputs else model.CONTAINER_OUTPUT
            stage.name = next(iter(ports)).name

    def _call(self, stage: Stage, node: Json, ports: dict[Link, Json], job: Job) -> None:
        stage.type, wanted = model.CONTAINER, at(node, "subflow_ref")
        own = (p for p in self._content["pipelines"] if p["id"] == wanted.get("pipeline_id_ref"))
        pipeline = None if wanted.get("url") else next(own, None)
        if pipeline:
            stage.inside = self._job(f"{job.name}_{stage.name}", pipeline, is_container=True)
        elif found := self._subflow(wanted):
            stage.properties["ContainerName"], pipeline = found.name, primary_of(found.content)
        for link, port in ports.items() if pipeline else ():
            side: Values = link.at_target if link in stage.inputs else link.at_source
            if partner := _link_at(at(pipeline, "nodes"), port.get("subflow_node_ref")):
                side["PartnerLink"] = partner

    def _subflow(self, wanted: Json) -> Document | None:
        """Copies of a subflow share their pipeline's identifier, so that comes last."""
        known, url = list(self._documents.of(SUBFLOW)), wanted.get("url") or ""
        alike = [e for e in known if primary_of(e.content)["id"] == wanted.get("pipeline_id_ref")]
        exact = [each for each in known if each.identifier and f"/{each.identifier}" in url]
        named = [each for each in known if each.label == wanted.get("name")]
        return nearest(exact or named or alike[: len(alike) == 1], self._document.origin)


def _link_at(nodes: Iterable[Json], edge: str | None) -> str | None:
    """The name of the link at a subflow's entry or exit."""
    links = ((node, link) for node in nodes for _, link in _links_into(node))
    found = (link for node, link in links if edge in (node["id"], link["node_id_ref"]))
    return next((link.get("link_name") for link in found), None)


def _derivations(given: Json) -> list[Json]:
    both = (*(given.get("valueDerivation") or []), *(given.get("dimUpdate") or []))
    return [each for each in both if each.get("parsedExpression")]


def _derive(link: Link, at_source: dict[str, Any], at_target: dict[str, Any]) -> None:
    """Moves what the ports say of single columns onto those."""
    columns = {column.name: column for column in link.columns}
    for each in _derivations(at_source):
        if column := columns.get(each["columnName"]):
            column.derivation = each["parsedExpression"]
    at_source.pop("valueDerivation", None)
    for each in at_source.pop("dimUpdate", None) or []:
        columns[each["columnName"]].key_expression = each.get("expire") or ""
        columns[each["columnName"]].properties["SCDPurpose"] = each.get("SCDPurpose") or ""
    for each in at_target.pop("lookupDerivation", None) or []:
        if expression := each.get("parsedExpression"):
            columns[each["columnName"]].key_expression = expression
        if each.get("keyType") not in (None, "", *_KEY_TYPES):
            at_target["keyType"] = each["keyType"]


def _put_in_order(stage: Stage, node: Json, ports: dict[Link, str]) -> None:
    for links, side in ((stage.inputs, "input"), (stage.outputs, "output")):
        order = at(node, "app_data", "datastage").get(f"{side}s_order", "").split("|")
        shown = at(node, "parameters", f"{side.capitalize()}linkOrderingList")
        names = [each.get("link_name") for each in shown]
        listed = [port["id"] for port in node.get(f"{side}s") or []]
        if all(ports[link] in order for link in links):
            places = {link: order.index(ports[link]) for link in links}
        elif all(link.name in names for link in links):
            places = {link: names.index(link.name) for link in links}
        else:
            places = {link: listed.index(ports[link]) for link in links}
        links.sort(key=places.__getitem__)
