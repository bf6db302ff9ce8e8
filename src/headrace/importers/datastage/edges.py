"""Follows links across the edges of containers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from headrace.importers.datastage.library import Library
from headrace.importers.datastage.model import (
    CONTAINER,
    CONTAINER_INPUT,
    CONTAINER_OUTPUT,
    Job,
    Link,
    Stage,
)


def inside_of(stage: Stage, job: Job, library: Library) -> Job | None:
    if stage.type != CONTAINER:
        return None
    name = stage.properties.get("ContainerName", "")
    return stage.inside or library.job_named(name, job, is_container=True)


def edge_of(link: Link, inside: Job, type: str) -> Stage | None:
    """The stage at which a caller's link goes on inside."""
    side = link.at_target if type == CONTAINER_INPUT else link.at_source
    name = side.get("PartnerLink") or link.name
    edges = [stage for stage in inside.stages if stage.type == type]
    found = [stage for stage in edges if stage.name == name] or edges
    return found[0] if len(found) == 1 else None


@dataclass(frozen=True)
class Route:
    """A link that has been reached by going against the flow."""

    link: Link
    job: Job
    entered: tuple[tuple[Stage, Job], ...] = ()
    """The containers that it went into on the way, each with its caller."""

    @property
    def source(self) -> Stage | None:
        return self.job.source_of(self.link)

    def earlier(self, library: Library) -> Iterator["Route"]:
        """The links whose rows its source passes on. At an edge there is one for each caller."""
        stage = self.source
        if stage is None:
            return
        if stage.type == CONTAINER_INPUT:
            everywhere = ((each, job) for job in library.drafts for each in job.stages)
            for caller, job in self.entered[-1:] or everywhere:
                for link in caller.inputs if inside_of(caller, job, library) is self.job else ():
                    if edge_of(link, self.job, CONTAINER_INPUT) is stage:
                        yield Route(link, job, self.entered[:-1])
        elif inside := inside_of(stage, self.job, library):
            edge = edge_of(self.link, inside, CONTAINER_OUTPUT)
            if edge and (stage, self.job) not in self.entered:
                entered = (*self.entered, (stage, self.job))
                yield from (Route(link, inside, entered) for link in edge.inputs)
        else:
            yield from (replace(self, link=k) for k in stage.inputs if k.kind != "reference")
