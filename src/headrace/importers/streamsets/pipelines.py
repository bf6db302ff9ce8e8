"""Reads the JSON that all of StreamSets' engines share."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from headrace.importers.canvas import Point
from headrace.importers.properties import as_text
from headrace.importers.streamsets.labels import by_label, labelled_kind
from headrace.model.access import MASK, is_secret_setting

VENDOR = "streamsets"
Engine = Literal["snowflake", "spark", "collector"]

_BEAN = re.compile(r"^(conf|config|configBean)\.(s3DestinationConfigBean\.)?")
_PAIRS = ("sparkConfigs", "hdfsProperties", "jdbcProperties", "bulkCopyProperties", "extraConfigs")
_CREDENTIAL = re.compile(r"(?i)(credential|pass|pwd|keyId|bytes|fileContent)$")
_CLASS = re.compile(r"(.+?)D?(Origin|Source|Processor|Transform|Target|Destination|Executor)")
_ROLES = {"Source": "Origin", "Transform": "Processor", "Target": "Destination"}


@dataclass(frozen=True)
class Node:
    kind: str
    """Such as `Join Processor`, the same for both Transformers."""
    label: str
    description: str
    at: Point
    settings: dict[str, Any]
    inputs: list[str]
    outputs: list[str]
    """Lanes. A link is a lane that one stage gives and another takes."""
    labelled: "Node | None" = None
    """The same in the words that StreamSets shows, if the export defines the stage."""


@dataclass(frozen=True)
class Pipeline:
    title: str
    description: str
    engine: Engine
    is_fragment: bool
    settings: dict[str, Any]
    constants: dict[str, str]
    nodes: list[Node]


def is_credential(name: str) -> bool:
    return is_secret_setting(name) or _CREDENTIAL.search(name) is not None


def read_pipeline(export: Mapping[str, Any]) -> Pipeline:
    config = export.get("pipelineConfig") or export["pipelineFragmentConfig"]
    settings = _settings(config)
    constants = {
        each["key"]: as_text(each.get("value"))
        for each in settings.pop("constants", None) or []
        if each.get("key")
    }
    for name in ("startEventStages", "stopEventStages"):
        if kinds := {_kind(each) for each in config.get(name) or []} - {"ToErrorNull Destination"}:
            settings[name] = ", ".join(sorted(kinds))
    defined = (export.get("libraryDefinitions") or {}).get("stages") or []
    stages = dict(_stages(config, (0, 0), {each["name"]: each for each in defined}))
    return Pipeline(
        title=config.get("title") or config["pipelineId"],
        description=config.get("description") or "",
        engine=_engine([stage["library"] for stage in config["stages"]]),
        is_fragment="pipelineFragmentConfig" in export and not export.get("pipelineConfig"),
        settings=settings,
        constants=constants,
        nodes=list(stages.values()),
    )


def _engine(libraries: list[str]) -> Engine:
    if any("snowpark" in each for each in libraries):
        return "snowflake"
    is_spark = all(
        each.startswith(("streamsets-spark", "streamsets-transformer")) for each in libraries
    )
    return "spark" if is_spark else "collector"


def _values(owner: Mapping[str, Any]) -> dict[str, Any]:
    """A list of keys and values, such as a driver's, may hold a password."""

    def masked(entry: Any) -> Any:
        is_hidden = isinstance(entry, dict) and _is_hidden(str(entry.get("key")))
        return entry | {"value": MASK} if is_hidden else entry

    given = {each["name"]: each.get("value") for each in owner.get("configuration") or []}
    return {
        name: list(map(masked, value)) if isinstance(value, list) and name != "constants" else value
        for name, value in given.items()
    }


def _settings(owner: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for full_name, value in _values(owner).items():
        name = _BEAN.sub("", full_name)
        if name.endswith(_PAIRS):
            pairs = filter(lambda pair: pair.get("key"), value or [])
            found |= {f"{name}.{pair['key']}": pair.get("value") for pair in pairs}
        else:
            found[name] = value
    return {name: MASK if value and _is_hidden(name) else value for name, value in found.items()}


def _is_hidden(name: str) -> bool:
    return is_credential(name) or (".fs." in name and "key" in name.lower())


def _kind(stage: Mapping[str, Any]) -> str:
    name = stage["stageName"].rpartition("_")[2]
    found = _CLASS.fullmatch(name)
    return f"{found[1]} {_ROLES.get(found[2], found[2])}" if found else name


def _stages(
    config: Mapping[str, Any], shift: Point, definitions: Mapping[str, Any]
) -> Iterator[tuple[str, Node]]:
    """A pipeline holds its own copy of each fragment, whose lanes are already the pipeline's."""
    fragments = {each["fragmentInstanceId"]: each for each in config.get("fragments") or []}
    for stage in config["stages"]:
        drawn, settings = stage.get("uiInfo") or {}, _settings(stage)
        at = (shift[0] + (drawn.get("xPos") or 0), shift[1] + (drawn.get("yPos") or 0))
        if fragment := fragments.get(settings.get("fragmentInstanceId")):
            yield from _stages(fragment, at, definitions)
            continue
        extras = {name: len(stage[name]) for name in ("eventLanes", "services") if stage.get(name)}
        node = Node(
            kind=_kind(stage),
            label=drawn.get("label") or stage["instanceName"],
            description=drawn.get("description") or "",
            at=at,
            settings=settings | extras,
            inputs=stage.get("inputLanes") or [],
            outputs=stage.get("outputLanes") or [],
        )
        if definition := definitions.get(stage["stageName"]):
            shown = by_label(_values(stage), definition.get("configDefinitions") or []) | extras
            labelled = replace(node, kind=labelled_kind(definition), settings=shown)
            node = replace(node, labelled=labelled)
        yield stage["instanceName"], node
