"""Finds a flow through which the draft of a subflow can be previewed."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from headrace.compiler.snapshot import gather
from headrace.model.errors import HeadraceError, Mistake
from headrace.model.flow import Flow
from headrace.model.listing import flow_files
from headrace.model.project import Project
from headrace.model.rewriting import rewritten
from headrace.operations.design.diagram import Diagram
from headrace.operations.design.drafts import Draft, document_of


class Caller(NamedTuple):
    project: Project
    """In which the subflow's draft stands in for its file."""
    draft: Draft
    stage: str


def _has_inputs(diagram: Diagram) -> bool:
    return any(each.get("type") == "subflow_input" for each in diagram.stages.values())


def caller_of(
    project: Project, draft: Draft, diagram: Diagram, paths: Collection[str] | None
) -> Caller | None:
    """None for a flow that has rows of its own. `paths` limits the flows that may serve."""
    if not _has_inputs(diagram):
        return None
    sources, name = project.sources, PurePosixPath(draft.path).name.encode()
    for path in flow_files(project.root):
        with suppress(HeadraceError):
            if (paths is not None and path not in paths) or name not in sources.read(path):
                continue
            flow = Flow(project, sources.document(path))
            other = Diagram(dict(flow.document.content))
            for stage, given in () if _has_inputs(other) else other.stages.items():
                if (
                    given.get("type") == "subflow"
                    and sources.name_of(str(given.get("flow"))) == draft.path
                ):
                    files = gather(flow) | gather(Flow(project, draft.as_document()))
                    files[draft.path] = rewritten("", diagram.content).encode()
                    own = {"path": path, "document": document_of(other.content)}
                    return Caller(
                        replace(project, snapshot=files), draft.model_copy(update=own), stage
                    )
    advice = "Use it in a flow and save that, to preview it with those rows."
    raise Mistake(f"A subflow has no rows of its own. {advice}", "no-caller")
