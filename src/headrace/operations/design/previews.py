"""The rows into and out of a stage, and those of any table or file, as the designer shows them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pydantic import Field

from headrace.api.building import build
from headrace.api.connections import list_connections
from headrace.api.data import Data
from headrace.api.flows import columns_of, outlined
from headrace.compiler.compiled import Compiled
from headrace.compiler.graph import check_output
from headrace.compiler.lowering import StateLoader, lower
from headrace.compiler.outline import NO_CALLER, Outline
from headrace.expressions.tree import Column
from headrace.model.errors import CompileError, HeadraceError, Mistake, UsageError
from headrace.model.flow import MAIN, REJECTS, Flow, Output
from headrace.model.project import Project
from headrace.operations.design.callers import caller_of
from headrace.operations.design.checking import declared_values
from headrace.operations.design.diagram import Diagram
from headrace.operations.design.drafts import Draft, Request
from headrace.operations.design.forms import Reply
from headrace.operations.design.kinds import FLOW
from headrace.operations.design.profiles import Profile, profile_of
from headrace.plan.operators import Aggregate, Operator, Union
from headrace.plan.rows import Rows
from headrace.runtime.preview import preview_rows

PROFILED_ROWS = 1_000
MOST_ROWS = 10_000
_LONGEST_CELL = 2_000


class ShownColumn(Reply):
    name: str
    type: str
    is_new: bool = False
    profile: Profile | None = None


class Sample(Reply):
    """The first rows on one link. Each value is spelled as a written file would have it."""

    role: str = ""
    stage: str
    port: str
    columns: list[ShownColumn] = Field(default=[])
    rows: list[list[str | None]] = Field(default=[])
    was: list[dict[int, str | None]] = Field(default=[])
    """For each row, the changed cells' earlier values, by column."""
    profiled_rows: int = 0
    is_whole: bool = False
    """Whether there are no more rows than were profiled."""
    warnings: list[str] = Field(default=[])
    error: str | None = None


class StageRows(Reply):
    inputs: list[Sample]
    output: Sample


@contextmanager
def opened(project: Project, draft: Draft) -> Iterator[tuple[Outline, StateLoader]]:
    """A draft whose sources can be read."""
    document = draft.as_document()
    if Diagram(dict(document.content)).shape is not FLOW:
        raise UsageError("A sequence has no rows or SQL of its own. Open one of its flows.")
    flow, values = Flow(project, document), declared_values(draft, document)
    with outlined(flow, values, draft.environment, None, may_lack=True) as (outline, load_state):
        if outline.graph.own_stages("subflow_input"):
            raise Mistake(NO_CALLER, "no-caller")
        if lacking := [name for name, each in outline.arguments.items() if each.text is None]:
            raise Mistake(f"Give a value for {', '.join(lacking)} first.", "missing-parameter")
        yield outline, load_state


def stage_rows(
    project: Project,
    draft: Draft,
    stage: str,
    port: str | None,
    limit: int,
    callers: Collection[str] | None = None,
) -> StageRows:
    """The inputs are shown even if the stage itself is unfinished. Nothing is written."""
    diagram = Diagram(dict(draft.as_document().content))
    output = Output(stage, next(iter(diagram.ports(stage)), MAIN) if port is None else port)
    caller = caller_of(project, draft, diagram, callers)
    with opened(*(caller[:2] if caller else (project, draft))) as around:

        def sample(at: Output, role: str = "", compares: bool = False) -> Sample:
            within = replace(at, stage=f"{caller.stage}/{at.stage}") if caller else at
            found = _sample(*around, within, limit, compares)
            note = [f"With the rows that {caller.draft.path} gives it."] if caller else []
            warnings = found.warnings + note * compares
            return found.model_copy(update={"role": role, "stage": at.stage, "warnings": warnings})

        links = diagram.inputs(stage).items()
        inputs = [sample(link.source, role) for role, link in links if link]
        return StageRows(inputs=inputs, output=sample(output, compares=True))


def _sample(
    outline: Outline, load_state: StateLoader, output: Output, limit: int, compares: bool = False
) -> Sample:
    mask = outline.flow.project.access.mask
    try:
        check_output(output, outline.graph.nodes)
        compiled = lower(outline, load_state, outline.graph.needed_for(output.stage))
        return _read(compiled, output, limit, compares)
    except CompileError as error:
        first = error.problems[0]
        message = ": ".join(filter(None, [first.stage, first.setting, first.message]))
        if first.code == "bad-link":
            message = f"{first.stage} has an input with no link."
    except HeadraceError as error:
        message = str(error)
    return Sample(stage=output.stage, port=output.port, error=mask(message))


def _main_input(compiled: Compiled, stage: str) -> Rows | None:
    node = compiled.stages[stage].node
    main = node.links.get(node.stage.main_role) if node.stage else None
    link = main or next(iter(node.links.values()), None)
    return compiled.rows(link.source) if link else None


def _keeps_rows_of(operator: Operator, source: Operator) -> bool:
    """Whether each row still has, hidden, the values that it had in `source`."""
    while operator is not source:
        if not operator.inputs or isinstance(operator, Aggregate | Union):
            return False
        operator = operator.inputs[0]
    return True


def _read(compiled: Compiled, output: Output, limit: int, compares: bool) -> Sample:
    rows, session = compiled.rows(output), compiled.outline.session
    source = _main_input(compiled, output.stage) if compares else None
    earlier: dict[int, Column] = {}
    if source and output.port != REJECTS and _keeps_rows_of(rows.operator, source.operator):
        olds = {place: source.find(column.name) for place, column in enumerate(rows.columns)}
        earlier = {n: old for n, old in olds.items() if old and old is not rows.columns[n]}
    wanted = max(limit, PROFILED_ROWS)
    table, warnings = preview_rows(compiled, output, wanted + 1, tuple(earlier.values()))
    described = columns_of(rows.showing([*rows.columns, *earlier.values()]))[: table.num_columns]
    texts = Data(described, table.slice(0, wanted)).texts(session.engine)
    width = min(len(rows.columns), table.num_columns)
    return Sample(
        stage=output.stage,
        port=output.port,
        columns=[
            ShownColumn(
                name=column.name,
                type=column.type.declaration,
                is_new=bool(source and not source.find(column.name)),
                profile=profile_of([row[place] for row in texts], column.type),
            )
            for place, column in enumerate(rows.columns[:width])
        ],
        rows=[[_cell(text) for text in row[:width]] for row in texts[:limit]],
        was=[
            {n: _cell(old) for n, old in zip(earlier, row[width:], strict=True) if old != row[n]}
            for row in texts[:limit]
        ],
        profiled_rows=len(texts),
        is_whole=len(table) <= wanted,
        warnings=list(map(session.project.access.mask, warnings)),
    )


def _cell(text: str | None) -> str | None:
    return text if text is None or len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


class Source(Request):
    """A table of a connection, or a file of one or of the project."""

    connection: str | None = None
    path: str
    environment: str | None = None

    def holds_tables(self, project: Project) -> bool:
        known = list_connections(project=project, environment=self.environment)
        return any(each.name == self.connection and each.holds == "tables" for each in known)

    def stage(self, project: Project) -> tuple[str, dict[str, Any]]:
        """The type and the settings of a stage that reads it."""
        kind, key = ("read_table", "table") if self.holds_tables(project) else ("read_file", "path")
        connection = {"connection": self.connection} if self.connection else {}
        return kind, {**connection, key: self.path.replace("${", "$${")}


def source_rows(
    project: Project, source: Source, where: str, order_by: Sequence[str], limit: int | None
) -> Sample:
    """The first rows that match. With no limit, one row with their count."""
    builder = build("viewer", project)
    kind, settings = source.stage(project)
    last = builder.add("source", kind, **settings)
    if where.strip():
        last = builder.add("filter", "filter", last, where=where)
    if limit is None:
        last = builder.add("count", "aggregate", last, columns={"Rows": "count(*)"})
    elif order_by:
        last = builder.add("sort", "sort", last, by=list(order_by))
    with outlined(builder.flow, None, source.environment, None) as around:
        return _sample(*around, Output(last), limit or 1)
