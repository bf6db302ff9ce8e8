"""Puts the stages of each subflow into its caller's graph, as `CALLER/STAGE`."""

import glob
from dataclasses import dataclass, replace

from headrace.compiler.arguments import resolve_arguments
from headrace.compiler.graph import Call, Graph, Node
from headrace.connectors.session import Session
from headrace.expressions.binder import LANGUAGES
from headrace.expressions.catalogue import Clock
from headrace.model.documents import Document
from headrace.model.errors import CompileError, Mistake, unknown
from headrace.model.flow import MAIN, FlowSettings, Link, Output
from headrace.model.limits import MAX_STAGES, MAX_SUBFLOW_DEPTH
from headrace.model.names import find, fold
from headrace.model.parameters import REFERENCE, SQL, Argument, Arguments, argument_named
from headrace.model.settings import validate_document
from headrace.stages.extend.subflow import Subflow


@dataclass(frozen=True)
class Expansion:
    session: Session
    clock: Clock
    is_offline: bool
    callers: tuple[str, ...] = ()
    """The files that lead to the one being expanded."""

    def expand(self, graph: Graph) -> None:
        within = replace(self, callers=(*self.callers, graph.document.file))
        for node in [each for each in graph.nodes.values() if isinstance(each.stage, Subflow)]:
            try:
                within._include(graph, node)
                continue
            except Mistake as mistake:
                graph.report(node.name, mistake)
            except CompileError as error:
                for each in error.problems:
                    graph.report(node.name, Mistake(str(each), each.code, ("flow",)))
            node.stage = None
            if any(problem.code == "too-large" for problem in graph.problems):
                return

    def _include(self, graph: Graph, node: Node) -> None:
        assert isinstance(node.stage, Subflow)
        if _waits(node.given["flow"], graph.arguments):
            node.stage = None
            return
        document = self._document(node.stage.flow)
        settings = validate_document(FlowSettings, document)
        LANGUAGES.get(settings.language, ("flow",))
        arguments = self._arguments(graph, node, document, settings)
        inner = Graph(document, settings.stages, arguments)
        self.expand(inner)
        if inner.problems:
            raise CompileError(inner.problems)
        if len(graph.nodes) + len(inner.nodes) > MAX_STAGES:
            message = f"With its subflows, a flow has at most {MAX_STAGES:,} stages."
            raise Mistake(message, "too-large")
        feeds = _feeds(node, inner.own_stages("subflow_input"))
        ports = _ports(graph, node, inner.own_stages("subflow_output"))
        added = _renamed(inner, node.name, Call(document, settings, arguments))
        if taken := added.keys() & graph.nodes.keys():
            raise Mistake(f"Another stage has the name {min(taken)}. Rename it.", "repeated-name")
        for name, link in feeds.items():
            added[f"{node.name}/{name}"].links = {"": link}
        node.links = {
            port: Link(Output(f"{node.name}/{name}"), None, ()) for port, name in ports.items()
        }
        node.has_all_inputs = True
        graph.insert(added, before=node.name)

    def _document(self, path: str) -> Document:
        sources = self.session.project.sources
        name = sources.name_of(path)
        if name in self.callers:
            chain = " uses ".join((*self.callers[self.callers.index(name) :], name))
            raise Mistake(f"A subflow cannot use itself, but {chain}.", "cycle", ("flow",))
        if len(self.callers) > MAX_SUBFLOW_DEPTH:
            message = f"Subflows nest at most {MAX_SUBFLOW_DEPTH} deep."
            raise Mistake(message, "too-large", ("flow",))
        if not sources.matching(glob.escape(path)):
            hint = sources.suggestion(name, sources.matching("flows/*.yaml"))
            raise Mistake(f"Unknown flow {name}. {hint}".strip(), "unknown-flow", ("flow",))
        return sources.document(path)

    def _arguments(
        self, graph: Graph, node: Node, document: Document, settings: FlowSettings
    ) -> Arguments:
        assert isinstance(node.stage, Subflow)
        declared, given = settings.parameters, node.stage.parameters
        waiting = []
        for name in given:
            at, typed = ("parameters", name), str(node.given["parameters"][name])
            parameter = find(name, declared.items())
            if parameter is None:
                raise unknown("parameter", name, declared, at)
            if parameter.type == SQL and any(
                each.parameter.type != SQL for each in _named_in(typed, graph.arguments)
            ):
                message = "This becomes SQL, so it takes a fixed text or a parameter of type `sql`."
                raise Mistake(message, "value-in-sql", at)
            waiting += [fold(name)] * _waits(typed, graph.arguments)
        arguments, problems = resolve_arguments(
            document,
            settings,
            given,
            self.session,
            self.clock,
            may_lack=False,
            is_offline=self.is_offline,
            unsound=[name for name in declared if fold(name) in waiting],
        )
        for problem in problems:
            is_missing = problem.code == "missing-parameter"
            why = "give it a value under `parameters`." if is_missing else problem.message
            raise Mistake(f"Parameter {problem.at[-1]}: {why}", problem.code, ("parameters",))
        for name in (name for name, parameter in declared.items() if parameter.sets):
            raise Mistake(f"Parameter {name} has `sets`, which only the flow that runs may have.")
        return arguments


def _named_in(text: str, arguments: Arguments) -> list[Argument]:
    return [argument_named(found[1], arguments) for found in REFERENCE.finditer(text) if found[1]]


def _waits(text: object, arguments: Arguments) -> bool:
    return any(each.text is None for each in _named_in(str(text), arguments))


def _feeds(node: Node, inputs: list[str]) -> dict[str, Link]:
    """The caller's link to each input."""
    if isinstance(node.takes, tuple):
        for role in (role for role in node.takes if role not in inputs):
            raise unknown("input", role, inputs, ("inputs",))
        feeds = dict(node.links)
    elif node.links and not inputs:
        raise Mistake("This subflow has no `subflow_input` stage.", "bad-link", ("from",))
    else:
        feeds = dict(zip(inputs, node.links.values(), strict=False))
    if len(inputs) > 1 and len(node.takes if isinstance(node.takes, tuple) else ()) < len(inputs):
        message = f"It has the inputs {', '.join(inputs)}. List them under `inputs`, and link each."
        raise Mistake(message, "missing-setting", ("inputs",))
    if len(feeds) < len(inputs) and node.has_all_inputs:
        raise Mistake(f"Link a stage to its input {inputs[0]}.", "bad-link", ("from",))
    return feeds


def _ports(graph: Graph, node: Node, outputs: list[str]) -> dict[str, str]:
    """The output that each of the caller's ports gives."""
    assert isinstance(node.stage, Subflow)
    for index, port in enumerate(node.stage.outputs):
        if port not in outputs:
            raise unknown("output", port, outputs, ("outputs", index))
    if node.stage.outputs:
        return {port: port for port in node.stage.outputs}
    if len(outputs) > 1:
        message = f"It has the outputs {', '.join(outputs)}. List those that you use."
        raise Mistake(message, "missing-setting", ("outputs",))
    if not outputs and graph.links_from(node.name):
        raise Mistake(
            "This subflow has no `subflow_output` stage, so it feeds nothing.", "bad-link"
        )
    return dict(zip([MAIN], outputs, strict=False))


def _renamed(inner: Graph, caller: str, call: Call) -> dict[str, Node]:
    renamed = {}
    for name, node in inner.nodes.items():
        links = {
            role: replace(link, source=Output(f"{caller}/{link.source.stage}", link.source.port))
            for role, link in node.links.items()
        }
        own = node.call or call
        own = replace(own, prefix=f"{caller}/{own.prefix}")
        renamed[f"{caller}/{name}"] = replace(node, name=f"{caller}/{name}", links=links, call=own)
    return renamed
