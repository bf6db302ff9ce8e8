"""Converts a parallel job or a container into a flow."""

from headrace.importers.datastage.feeds import Feed
from headrace.importers.datastage.library import Library
from headrace.importers.datastage.model import CONTAINER, Job, Link
from headrace.importers.datastage.stages import CONVERTERS, ordering
from headrace.importers.datastage.step import VENDOR, Step, port_of
from headrace.importers.drafts import UNCONVERTED, literal
from headrace.importers.properties import Properties, Unconvertible


def convert(job: Job, library: Library, wants_order: frozenset[Link]) -> None:
    draft, parameters = library.drafts[job], library.parameters(job)
    names = library.stage_names[job]
    draft.canvas.points |= {name: stage.at for stage, name in names.items() if stage.at}
    draft.canvas.notes = job.notes
    feeds: dict[Link, Feed] = {}
    for stage in job.from_sources_on():
        _convert_stage(Step(stage, names[stage], job, library, feeds, wants_order))
    draft.top = {
        "description": literal(job.description),
        "language": "datastage",
        "parameters": parameters.declared,
    }
    if job.kind != "server":
        draft.account_for("job", Properties(VENDOR, "A job", job.properties))
        # The engine reads these by itself.
        engine = {name: value for name, value in parameters.defaults.items() if "$APT_" in name}
        settings = Properties(VENDOR, "A job", engine)
        settings.took(parameters.mentioned)
        draft.account_for("job", settings)


def _convert_stage(step: Step) -> None:
    stage, draft = step.stage, step.draft
    sources = [step.feeds[link].source for link in stage.inputs if link in step.feeds]
    ports = [port_of(link) for link in stage.outputs]
    with draft.converting(step.name, step.properties, sources, ports):
        if step.job.kind == "server":
            raise Unconvertible("A server job")
        if stage.type not in CONVERTERS:
            raise Unconvertible(f"The stage {stage.type}")
        if len(sources) < len(stage.inputs):
            raise Unconvertible("A link with a loose end")
        for link in stage.inputs:
            ordering.sort_link(step, link)
        CONVERTERS[stage.type](step)
        if stage.lists and stage.type != CONTAINER:
            raise Unconvertible(f"{stage.type} with {', '.join(stage.lists)}")
        if not all(link in step.feeds for link in stage.outputs):
            raise Unconvertible(f"{stage.type} with an output that it cannot have")
        _account_for_links(step)
    if draft.stages[step.name]["type"] == UNCONVERTED:
        for link, port in zip(stage.outputs, ports, strict=True):
            is_open = link.propagates or not link.columns
            step.feeds[link] = Feed.of(f"{step.name}.{port}", link.columns, is_open=is_open)


def _account_for_links(step: Step) -> None:
    for side in step.sides.values():
        step.draft.account_for(step.name, side)
    columns = (column for link in step.stage.outputs for column in link.columns)
    unknown: dict[str, str] = {}
    for column in (*columns, *step.stage.variables, *step.stage.loop_variables):
        unknown |= Properties(VENDOR, "A column", column.properties).unknown()
    step.draft.account_for(step.name, Properties(VENDOR, "A column", unknown))
