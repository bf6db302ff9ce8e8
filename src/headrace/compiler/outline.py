"""A flow before any data is touched: its arguments, its graph, and what it reads and writes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from headrace.compiler.arguments import apply_arguments, resolve_arguments
from headrace.compiler.graph import Graph
from headrace.connectors.session import Session
from headrace.expressions.binder import LANGUAGES
from headrace.expressions.catalogue import Clock
from headrace.model.documents import Document
from headrace.model.errors import CompileError, Mistake, UsageError
from headrace.model.flow import Flow, FlowSettings
from headrace.model.names import fold
from headrace.model.parameters import Arguments
from headrace.model.settings import InvalidSettings, validate
from headrace.stages.effects import Place, StateKey

if TYPE_CHECKING:
    from headrace.compiler.state_keys import StateKeys

NO_CALLER = "A subflow has no rows of its own. Run a flow that uses it, or preview that."


@dataclass(frozen=True)
class Outline:
    flow: Flow
    settings: FlowSettings
    session: Session
    arguments: Arguments
    clock: Clock
    graph: Graph
    is_offline: bool
    is_thorough: bool = True
    """As in `Surroundings`."""
    guards_sums: bool = False
    """As in `Surroundings`."""
    is_only_shown: bool = False
    """As in `Surroundings`."""
    given: frozenset[str] = frozenset()
    """The folded names of the parameters that the run itself sets."""

    @classmethod
    def of(
        cls,
        flow: Flow,
        session: Session,
        given: Mapping[str, str],
        clock: Clock,
        *,
        is_offline: bool = False,
        may_lack_arguments: bool = False,
    ) -> Self:
        """A flow that lacks an argument can only be checked offline.

        Problems are kept in `graph.problems`, to be raised with those that lowering finds.
        """
        document = flow.document
        settings, mistakes = _flow_settings(document)
        arguments, problems = resolve_arguments(
            document,
            settings,
            given,
            session,
            clock,
            may_lack=may_lack_arguments,
            is_offline=is_offline,
            unsound=[str(m.at[1]) for m in mistakes if m.at[0] == "parameters"],
        )
        problems += apply_arguments(document, arguments, given, session)
        graph = Graph(document, settings.stages, arguments)
        graph.problems += [*map(document.problem, mistakes), *problems]
        if any(node.type_name == "subflow" for node in graph.nodes.values()):
            from headrace.compiler.subflows import Expansion

            Expansion(session, clock, is_offline).expand(graph)
        calls = (node.call.arguments for node in graph.nodes.values() if node.call)
        is_offline |= any(a.text is None for each in (arguments, *calls) for a in each.values())
        if graph.own_stages("subflow_input"):
            is_offline = True
            if not may_lack_arguments:
                graph.problems.append(document.problem(Mistake(NO_CALLER, "no-caller")))
        names = frozenset(map(fold, given))
        return cls(flow, settings, session, arguments, clock, graph, is_offline, given=names)

    @cached_property
    def sources(self) -> dict[str, Place]:
        return self._places("reads")

    @cached_property
    def targets(self) -> dict[str, Place]:
        return self._places("writes")

    def _places(self, method: str) -> dict[str, Place]:
        places = {}
        for name, node in self.graph.nodes.items():
            if node.stage and not self.is_offline:
                with suppress(UsageError):  # Lowering reports it, with all the others.
                    places[name] = getattr(node.stage, method)(self.session)
        return {name: place for name, place in places.items() if place}

    @property
    def incremental_stages(self) -> list[str]:
        """Those that keep saved state."""
        return [
            name
            for name, node in self.graph.nodes.items()
            if (stage := node.stage)
            and (stage.state_name or (stage.is_incremental and name in self.sources))
        ]

    @property
    def claims(self) -> list[str]:
        """What a run must have to itself."""
        claims = {place.lock for place in self.targets.values()}
        for stage in (self.graph.nodes[name].stage for name in self.incremental_stages):
            owner = stage.state_name if stage and stage.shares_state else self.flow.name
            claims.add(f"the saved state of {owner}")
        return sorted(claims)

    def open_databases(self, *, will_write: bool) -> None:
        def names(places: dict[str, Place]) -> list[str]:
            return [p.connection for p in places.values() if p.kind == "table" and p.connection]

        written = names(self.targets)
        self.session.open_all([*names(self.sources), *written], written if will_write else [])

    @cached_property
    def _state_keys(self) -> "StateKeys":
        from headrace.compiler.state_keys import StateKeys

        return StateKeys(self)

    def state_key(self, stage: str) -> StateKey:
        return self._state_keys.of(stage)

    def is_dated_delta(self, target: str) -> bool:
        return bool(self.incremental_stages) and self._state_keys.is_dated_delta(target)


def _flow_settings(document: Document) -> tuple[FlowSettings, list[Mistake]]:
    """The top of a flow, less what is wrong there, so that its stages can still be checked."""
    content: dict[str, Any] = dict(document.content)
    mistakes: list[Mistake] = []
    if isinstance(content.get("parameters"), dict):
        content["parameters"] = {name: each or {} for name, each in content["parameters"].items()}
    try:
        settings = validate(FlowSettings, content)
    except InvalidSettings as invalid:
        mistakes = invalid.mistakes
        # Without these, much of what the stages say would seem wrong.
        if any(map(_is_fundamental, mistakes)):
            raise CompileError(map(document.problem, mistakes)) from None
        for key, *inner in (mistake.at for mistake in mistakes):
            if key == "parameters":
                content["parameters"][inner[0]] = {}
            else:
                content.pop(str(key), None)
        try:
            settings = validate(FlowSettings, content)
        except InvalidSettings:  # What is wrong is a name, or something that is missing.
            raise CompileError(map(document.problem, mistakes)) from None
    try:
        LANGUAGES.get(settings.language, ("language",))
    except Mistake as mistake:
        raise CompileError(map(document.problem, [*mistakes, mistake])) from None
    return settings, mistakes


def _is_fundamental(mistake: Mistake) -> bool:
    return not mistake.at or any(
        mistake.at == (key,) or (len(mistake.at) == 1 and f"mean {key}?" in str(mistake))
        for key in ("stages", "parameters", "language")
    )
