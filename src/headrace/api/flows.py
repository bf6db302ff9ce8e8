"""Load, compile and run a flow."""

import glob
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from headrace.api.common import (
    Parameters,
    StrPath,
    clock_at,
    instant,
    mask_error,
    passing_session,
    texts_of,
)
from headrace.compiler.explain import embedded_stages, explain
from headrace.compiler.lowering import StateLoader, lower
from headrace.compiler.outline import Outline
from headrace.compiler.saved_parameters import with_saved_values
from headrace.model.errors import HeadraceError, RunError, UsageError, unknown
from headrace.model.flow import REJECTS, Flow, Output
from headrace.model.project import YAML_SUFFIXES, Project
from headrace.model.sources import Sources
from headrace.plan.rows import Rows
from headrace.runtime.recorder import Listener
from headrace.runtime.runner import Request, run_flow
from headrace.state.database import StateDatabase
from headrace.state.history import Launch, Run, Status
from headrace.state.saved import SavedStates

ENGINES = ("auto", "duckdb", "spark")
FOLDERS = ("flows", "sequences")
"""Where a bare name is looked for."""


def spellings(sources: Sources, flow: str) -> list[str]:
    """The paths that a name may mean, whether or not such a file exists."""
    path = sources.name_of(flow)
    stems = [path, *(f"{folder}/{path}" for folder in FOLDERS)]
    return [stem + suffix for stem in stems for suffix in ("", *YAML_SUFFIXES)]


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise unknown("engine", engine, ENGINES, ("engine",))


def load(flow: Flow | StrPath, project: Project | None = None) -> Flow:
    """Read a flow's or a sequence's file, or find it by its name. Only the YAML is checked.

    With `project`, a path starts at its root, and a version that is running supplies the file.
    """
    if isinstance(flow, Flow):
        return flow
    path = Path(flow)
    if project is None and (path.is_file() or len(path.parts) > 1):
        path = path.parent.resolve() / path.name
        project = Project.around(path.parent)
    project = project or Project.around(Path.cwd())
    sources = project.sources
    if not sources.matching(glob.escape(str(path))):
        folders = FOLDERS if len(path.parts) == 1 else [glob.escape(str(path.parent))]
        beside = (Path(each) for folder in folders for each in sources.matching(f"{folder}/*"))
        known = {each.stem: each for each in [*beside][::-1] if each.suffix in YAML_SUFFIXES}
        if len(path.parts) > 1 or path.stem not in known:
            nearest = sources.suggestion(path.name, sorted(each.name for each in known.values()))
            raise UsageError(f"There is no flow {flow}. {nearest}".strip())
        path = known[path.stem]
    return Flow(project, sources.document(str(path)))


@dataclass(frozen=True)
class Column:
    """A column, with its type as a flow would declare it."""

    name: str
    type: str


def columns_of(rows: Rows) -> tuple[Column, ...]:
    return tuple(Column(column.name, column.type.declaration) for column in rows.columns)


@dataclass(frozen=True)
class Plan:
    """A flow that compiles."""

    columns: Mapping[str, Sequence[Column]]
    """The columns known on each output: `stage`, or `stage.port`."""
    deferred: Sequence[str]
    """The checks that wait for a run. They are made before any row moves."""
    is_offline: bool
    engine: str
    _explain: Callable[[], tuple[str | None, list[str]]] = field(repr=False)

    @cached_property
    def _explained(self) -> tuple[str | None, list[str]]:
        return self._explain()

    @property
    def sql(self) -> str | None:
        """The statements of a run, and where each runs. None until all columns are known."""
        return self._explained[0]

    @property
    def embedded(self) -> Sequence[str]:
        """Which stages run embedded although Spark or a database has their rows, and why."""
        return self._explained[1]


@contextmanager
def outlined(
    flow: Flow | StrPath,
    parameters: Parameters,
    environment: str | None,
    listener: Listener | None,
    as_of: datetime | str | None = None,
    *,
    offline: bool = False,
    may_lack: bool = False,
) -> Iterator[tuple[Outline, StateLoader]]:
    """A flow's outline and its saved state, for a call that changes nothing."""
    flow = load(flow)
    clock = clock_at(as_of)
    with (
        passing_session(flow.project, environment, listener) as session,
        StateDatabase(flow.project.state_folder, may_create=False) as database,
    ):
        given = texts_of(parameters)
        outline = Outline.of(
            flow, session, given, clock, is_offline=offline, may_lack_arguments=may_lack
        )
        load_state = SavedStates(database).load
        yield with_saved_values(outline, load_state), load_state


def compile(
    flow: Flow | StrPath,
    parameters: Parameters = None,
    *,
    environment: str | None = None,
    offline: bool = False,
    engine: str = "auto",
    listener: Listener | None = None,
) -> Plan:
    """Check a flow, and raise CompileError with every problem.

    Offline, only declared columns are used, and no data or secret is touched. A flow that lacks
    a parameter's value is also checked offline.
    """
    check_engine(engine)
    opened = partial(
        outlined, load(flow), parameters, environment, listener, offline=offline, may_lack=True
    )
    with opened() as (outline, load_state):
        compiled = lower(outline, load_state)
    engine = outline.flow.project.engine_for(engine, environment)

    def explained() -> tuple[str | None, list[str]]:
        """The plan depends on open connections, and few callers want it."""
        if compiled.outline.is_offline or any(s.has_no_input for s in compiled.stages.values()):
            return None, []
        with opened() as (outline, load_state):
            as_run = lower(replace(outline, is_thorough=False), load_state)
            outline.session.plan_for(engine)
            return explain(as_run), embedded_stages(as_run)

    columns = {
        str(Output(stage.name, port)): columns_of(stage.rows(port))
        for stage in compiled.stages.values()
        for port in stage.ports
        if port != REJECTS or stage.has_rejects_port
    }
    deferred = [f"{stage}: {check}" for stage, check in compiled.deferred]
    return Plan(columns, deferred, outline.is_offline, engine, explained)


class RunFailed(RunError):
    """A run that did not succeed. `run` is its record."""

    def __init__(self, run: Run, cause: BaseException | None = None) -> None:
        super().__init__(run.error)
        self.run = run
        self.is_usage = isinstance(cause, UsageError)
        """Whether the flow or its parameters were wrong, so that no row moved."""
        self.problems = getattr(cause, "problems", ())


def run(
    flow: Flow | StrPath,
    parameters: Parameters = None,
    *,
    environment: str | None = None,
    engine: str = "auto",
    as_of: datetime | str | None = None,
    memory: str | None = None,
    listener: Listener | None = None,
    launch: Launch | None = None,
) -> Run:
    """Run a flow and publish its targets. Raises RunFailed unless all are published.

    `as_of` replaces the run's start in expressions. `memory`, such as "1GB", is what the engine
    may use before it spills to disk. `launch` sets the run's id, its time-out and who started it.
    """
    check_engine(engine)
    request = Request(
        load(flow),
        texts_of(parameters),
        environment,
        instant(as_of),
        memory,
        engine,
        launch or Launch(options={"engine": engine, "memory": memory}),
    )
    outcome = run_flow(request, listener or Listener())
    if outcome.cause is None:
        return outcome.run
    if isinstance(outcome.cause, HeadraceError | OSError):
        mask_error(outcome.cause, request.flow.project.access)
        raise RunFailed(outcome.run, outcome.cause) from None
    if outcome.run.status is Status.TIMED_OUT:
        raise RunFailed(outcome.run) from None
    if isinstance(outcome.cause, KeyboardInterrupt):
        raise Cancelled(outcome.run) from None
    raise outcome.cause


class Cancelled(KeyboardInterrupt):
    """Ctrl-C stopped a run, which has been cleaned up. `run` is its record."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.error)
        self.run = run
