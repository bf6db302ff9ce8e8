"""How many rows a run read, wrote and rejected in all."""

from collections.abc import Iterator, Mapping

from headrace.model.documents import Document
from headrace.model.flow import REJECTS, Flow, FlowSettings
from headrace.model.names import find, fold
from headrace.model.parameters import REFERENCE
from headrace.model.project import Project
from headrace.model.sequence import is_sequence
from headrace.model.settings import validate_document
from headrace.operations.sequences.progress import Progress
from headrace.stages import STAGES
from headrace.stages.base import Stage
from headrace.state.history import Run

ROW_TOTALS = ("rows_read", "rows_written", "rows_rejected")


def row_totals(flow: Flow, run: Run, progress: Progress) -> dict[str, int]:
    """A flow's include its subflows'. A sequence's are those of its flows that succeeded."""
    if is_sequence(flow.document):
        steps = [each.results for each in progress.records() if each.run]
        return {name: sum(int(each.get(name) or 0) for each in steps) for name in ROW_TOTALS}
    kinds = dict(_stages(flow.project, run.environment, flow.document, run.parameters))
    sources = (name for name, kind in kinds.items() if kind.takes == "nothing")
    targets = (name for name, kind in kinds.items() if kind.writes is not Stage.writes)
    read, written = (sum(run.rows.get(name, 0) for name in names) for names in (sources, targets))
    return dict(zip(ROW_TOTALS, (read, written, rows_rejected(run)), strict=True))


def rows_rejected(run: Run) -> int:
    return sum(count for link, count in run.rows.items() if link.endswith(f".{REJECTS}"))


def _stages(
    project: Project, environment: str | None, document: Document, values: Mapping[str, str]
) -> Iterator[tuple[str, type[Stage]]]:
    """Under the names by which a run counts them. A subflow's input reads nothing itself."""

    def filled(text: str) -> str:
        return REFERENCE.sub(lambda found: find(found[1] or "", values.items()) or "", text)

    for name, given in document.content["stages"].items():
        if given["type"] == "subflow":
            own = {key: filled(str(text)) for key, text in (given.get("parameters") or {}).items()}
            for path in project.sources.present([filled(given["flow"])]):
                called = project.sources.document(path)
                defaults = _defaults(project, environment, called)
                inner = _stages(project, environment, called, defaults | _folded(own))
                yield from ((f"{name}/{each}", kind) for each, kind in inner)
        elif given["type"] != "subflow_input":
            yield name, STAGES.get(given["type"])


def _defaults(project: Project, environment: str | None, document: Document) -> dict[str, str]:
    """What a subflow's parameters are where its caller gives none."""
    declared = validate_document(FlowSettings, document).parameters
    own = {name: each.default or "" for name, each in declared.items()}
    # An old run's environment may have been removed.
    is_known = environment in project.settings.environments
    entries = project.entries("parameters", environment if is_known else None)
    return _folded(own) | _folded({name: str(value) for name, (value, _) in entries.items()})


def _folded(values: Mapping[str, str]) -> dict[str, str]:
    return {fold(name): text for name, text in values.items()}
