"""Local and shared containers, which become subflows."""

from headrace.importers.datastage import columns as cols
from headrace.importers.datastage import model
from headrace.importers.datastage.edges import edge_of, inside_of
from headrace.importers.datastage.feeds import Feed
from headrace.importers.datastage.model import Job, Link
from headrace.importers.datastage.step import Step
from headrace.importers.properties import Unconvertible


def container(step: Step) -> None:
    step.properties.took(["ContainerName"])
    inside = inside_of(step.stage, step.job, step.library)
    if inside is None:
        raise Unconvertible("A shared container that is not in the export")
    inputs = {
        _edge(step, link, inside, model.CONTAINER_INPUT): step.exactly(link).source
        for link in step.stage.inputs
    }
    ports = {link: _edge(step, link, inside, model.CONTAINER_OUTPUT) for link in step.stage.outputs}
    has_one = sum(stage.type == model.CONTAINER_OUTPUT for stage in inside.stages) == 1
    step.add(
        "subflow",
        inputs if len(inputs) > 1 else next(iter(inputs.values()), None),
        flow=step.library.drafts[inside].file,
        parameters=_arguments(step, inside),
        inputs=list(inputs) if len(inputs) > 1 else None,
        outputs=None if has_one else list(ports.values()),
    )
    for link, port in ports.items():
        source = step.name if has_one else f"{step.name}.{port}"
        is_open = link.propagates or not link.columns
        step.feeds[link] = Feed(source, link.columns, None, is_open)


def _edge(step: Step, link: Link, inside: Job, type: str) -> str:
    step.sides[link].took(["PartnerLink"])
    edge = edge_of(link, inside, type)
    if edge is None:
        raise Unconvertible("A container's link that has no match inside")
    return step.library.stage_names[inside][edge]


def _arguments(step: Step, inside: Job) -> dict[str, str]:
    inner = step.library.parameters(inside)
    given = {
        each.get("Name", ""): each.get("DisplayValue", each.get("Value", ""))
        for members in step.stage.lists.values()
        for each in members
    }
    arguments = {}
    for name in inner.all:
        owner, _, member = name.partition(".")
        value = given.get(owner, name if step.stage.inside else "").strip()
        if member and value:
            value = f"{value.strip('#').partition('.')[0]}.{member}"
        if value in step.parameters.all or (member and value):
            value = f"#{value}#"
        if (
            value
            and name in inner.fixed
            and step.parameters.settled(value) != inner.settled(f"#{name}#")
        ):
            raise Unconvertible("A container whose caller chooses its database")
        if value and name in inner.declared:
            arguments[name] = step.parameters.text(value)
    return arguments


def container_input(step: Step) -> None:
    link = step.output
    side = step.sides[link]
    side.took(side.values)
    is_open = link.propagates or not link.columns
    columns = {column.name: cols.type_of(column) for column in link.columns}
    step.add("subflow_input", columns=columns, propagate=is_open)
    step.feeds[link] = Feed(step.name, link.columns, None, is_open)


def container_output(step: Step) -> None:
    side = step.sides[step.input]
    side.took(side.values)
    step.add("subflow_output", step.exactly(step.input).source)
