"""A DataStage job, whichever format it came in.

Names and values are those of the classic product. A repeating property is spread over paths:
`key/0` is the first key, and `key/0/asc-desc` an option of it. A connector's settings have dotted
names in lower case without underscores, such as `sql.selectstatement`.
"""

from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from headrace.importers.canvas import Note, Point

Values = dict[str, str]
JobKind = Literal["parallel", "sequence", "server", "container"]
LinkKind = Literal["stream", "reference", "reject"]

CONTAINER = "CContainerStage"
CONTAINER_INPUT, CONTAINER_OUTPUT = "ContainerInput", "ContainerOutput"
"""The stages at which a container's links enter and leave. Each has its link's name."""


@dataclass
class Column:
    """A column of a link or a table definition, or a Transformer's variable."""

    name: str
    sql_type: str
    """ODBC's name in lower case, such as `varchar` or `bigint`."""
    precision: int = 0
    """Or the length."""
    scale: int = 0
    is_nullable: bool = True
    is_key: bool = False
    is_extended: bool = False
    """Unicode for a text, unsigned for an integer, with microseconds for a time."""
    derivation: str = ""
    key_expression: str = ""
    """On a reference link: what this column must equal."""
    initial: str = ""
    """Of a variable."""
    format: str = ""
    """As in a schema file: `quote=none, null_field=''`."""
    properties: Values = field(default_factory=dict)


@dataclass(eq=False)
class Link:
    name: str
    kind: LinkKind = "stream"
    columns: list[Column] = field(default_factory=list)
    propagates: bool = False
    """Whether it carries columns that it does not declare."""
    at_source: Values = field(default_factory=dict)
    """The properties that the stage at its start has for it, such as `Constraint`."""
    at_target: Values = field(default_factory=dict)


@dataclass(eq=False)
class Stage:
    name: str
    type: str
    """Such as `PxJoin`, `CTransformerStage` or `CJobActivity`."""
    properties: Values = field(default_factory=dict)
    inputs: list[Link] = field(default_factory=list)
    outputs: list[Link] = field(default_factory=list)
    """In the stage's link order. The stage at a link's other end holds the same object."""
    at: Point | None = None
    description: str = ""
    variables: list[Column] = field(default_factory=list)
    loop_variables: list[Column] = field(default_factory=list)
    loop_condition: str = ""
    lists: dict[str, list[Values]] = field(default_factory=dict)
    """Its other collections, such as an activity's `ParameterValues`."""
    inside: "Job | None" = None
    """Of a local container. A shared one is named by the property `ContainerName`."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str = "string"
    """Or encrypted, integer, float, pathname, list, date, time, timestamp, or set."""
    default: str | None = None
    prompt: str = ""
    choices: tuple[str, ...] = ()


@dataclass(eq=False)
class Job:
    name: str
    kind: JobKind
    origin: str
    """The export that it came from."""
    folder: str = ""
    description: str = ""
    properties: Values = field(default_factory=dict)
    parameters: list[Parameter] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def source_of(self, link: Link) -> Stage | None:
        return next((stage for stage in self.stages if link in stage.outputs), None)

    def target_of(self, link: Link) -> Stage | None:
        return next((stage for stage in self.stages if link in stage.inputs), None)

    def from_sources_on(self) -> list[Stage]:
        sources = {link: stage for stage in self.stages for link in stage.outputs}
        feeders = {s: [sources[link] for link in s.inputs if link in sources] for s in self.stages}
        try:
            return list(TopologicalSorter(feeders).static_order())
        except CycleError:
            return self.stages


@dataclass(frozen=True)
class ParameterSet:
    name: str
    origin: str
    parameters: list[Parameter]
    value_sets: dict[str, Values] = field(default_factory=dict)
    description: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[Column]
    description: str = ""


@dataclass
class Assets:
    """What the files of one import hold."""

    jobs: list[Job] = field(default_factory=list)
    """Shared containers too."""
    parameter_sets: list[ParameterSet] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    schemas: dict[str, str] = field(default_factory=dict)
    """The texts of schema files, by their paths."""
