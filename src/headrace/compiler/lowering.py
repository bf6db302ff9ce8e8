"""Lowers each stage in turn, and carries on past mistakes so that all are reported at once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from headrace.compiler.compiled import Compiled, CompiledStage
from headrace.compiler.graph import Node
from headrace.compiler.outline import Outline
from headrace.expressions import build
from headrace.expressions.coercion import NeedsDeclaration
from headrace.expressions.tree import Column, allow_deep_trees
from headrace.model.errors import CompileError, Mistake, RunError
from headrace.model.flow import MAIN, REJECTS, FlowSettings, Link
from headrace.model.limits import MAX_COLUMNS
from headrace.model.names import fold
from headrace.model.types import VARCHAR
from headrace.plan.operators import Order, SortKey
from headrace.plan.rows import Rows, stacked
from headrace.stages.context import REJECT_REASON, Context, Surroundings, unknown_rows
from headrace.stages.effects import Remainder, SavedState, StateKey

StateLoader = Callable[[StateKey], SavedState | None]


def lower(
    outline: Outline, load_state: StateLoader, only: Collection[str] | None = None
) -> Compiled:
    """Raises CompileError with every problem. `only` limits the work to some stages."""
    return Lowering(outline, load_state).run(only)


class Lowering:
    def __init__(self, outline: Outline, load_state: StateLoader) -> None:
        allow_deep_trees()
        self.outline = outline
        self.graph = outline.graph
        self.load_state = load_state
        self.surroundings = Surroundings(
            outline.session,
            outline.arguments,
            outline.clock,
            outline.is_offline,
            outline.is_thorough,
            guards_sums=outline.guards_sums,
            flow_name=outline.flow.name,
            is_only_shown=outline.is_only_shown,
            frames=outline.flow.frames,
        )
        self.problems = list(outline.graph.problems)
        self.stages: dict[str, CompiledStage] = {}
        self.deferred: list[tuple[str, str]] = []
        self.mistakes: list[tuple[str, Mistake]] = []
        self.loaded: set[str] = set()

    def run(self, only: Collection[str] | None) -> Compiled:
        for name, node in self.graph.nodes.items():
            if only is None or name in only:
                self.stages[name] = self.lower_stage(node)
            if name in self.outline.targets:
                self.loaded.add(self.outline.targets[name].lock)
        deferred = list(dict.fromkeys(self.deferred))
        compiled = Compiled(self.outline, self.stages, self.surroundings.origins, deferred)
        if any(isinstance(mistake, NeedsDeclaration) for _, mistake in self.mistakes):
            from headrace.compiler.declarations import with_declarations

            self.mistakes = with_declarations(compiled, self.mistakes)
        document = self.graph.document
        self.problems += [self.graph.problem(name, each) for name, each in self.mistakes]
        problems = [
            p for p in dict.fromkeys(self.problems) if only is None or p.stage in (None, *only)
        ]
        if problems:
            raise CompileError(
                sorted(problems, key=lambda p: (p.file != document.file, p.line or 0))
            )
        return compiled

    def _input(self, link: Link) -> Rows:
        source = self.stages[link.source.stage]
        if link.source.port in source.ports:
            return source.rows(link.source.port)
        return (
            source.rows(MAIN)
            if MAIN in source.ports and link.source.port != REJECTS
            else unknown_rows()
        )

    def lower_stage(self, node: Node) -> CompiledStage:
        inputs = {role: self._input(link) for role, link in node.links.items()}
        keeps_columns = node.stage_type is not None and node.stage_type.keeps_columns
        given = inputs[""] if keeps_columns and "" in inputs else unknown_rows()
        # A broken stage may have been meant to sort.
        guess = {MAIN: replace(given, order=given.order or ())}
        if node.stage is None:
            self.deferred.append((node.name, "its settings, which wait for a parameter"))
            return CompiledStage(node, guess)
        if not node.has_all_inputs:
            takes = node.takes
            roles = (
                takes if isinstance(takes, tuple) else {"one": [""], "many": ["?"]}.get(takes, [])
            )
            inputs = {role: unknown_rows() for role in roles} | inputs
        context = self._context(node, inputs)
        ports: Mapping[str, Rows | Remainder] = guess
        try:
            outputs = node.stage.lower(context)
            is_misdeclared = not inputs and any("columns" in m.at for m in context.mistakes)
            if is_misdeclared and isinstance(outputs, Rows):
                # Later stages may use the name that was meant.
                outputs = replace(outputs, is_open=True)
            ports = _within_limit({MAIN: outputs} if isinstance(outputs, Rows) else outputs)
            ports = {**ports, REJECTS: _rejects(context, node.stage.main_role, ports)}
        except Mistake as mistake:
            context.mistakes.append(mistake)
        except RunError as error:
            context.mistakes.append(Mistake(str(error), "unreadable"))
        except CompileError as error:
            self.problems += error.problems
        real = [each for each in context.mistakes if not _is_early(each, context)]
        self.mistakes += [(node.name, each) for each in real]
        if len(real) < len(context.mistakes):
            context.deferred.append("the names that wait for a parameter")
        self.deferred += [(node.name, check) for check in context.deferred]
        limit = getattr(node.stage, "max_rejects", None) or self._settings(node).max_rejects
        return CompiledStage(
            node,
            ports,
            context.linked_ports,
            context.bad_rows,
            context.good_filters,
            context.effects,
            limit,
            context.has_no_input,
        )

    def _settings(self, node: Node) -> FlowSettings:
        return node.call.settings if node.call else self.outline.settings

    def _context(self, node: Node, inputs: dict[str, Rows]) -> Context:
        sources, around = self.outline.sources, self.surroundings
        names = {
            role: tuple(filter(None, (link.name, node.as_typed(link.source.stage))))
            for role, link in node.links.items()
        }
        is_target = node.name in self.outline.targets
        earlier = self.graph.upstream(node.name) if is_target else []
        return Context(
            replace(around, arguments=node.call.arguments) if node.call else around,
            node.name,
            getattr(node.stage, "language", None) or self._settings(node).language,
            inputs,
            qualifiers=frozenset(name for each in names.values() for name in each),
            input_names=names,
            linked_ports=self.graph.linked_ports(node.name),
            upstream=frozenset(sources[name].lock for name in earlier if name in sources),
            loaded_before=frozenset(self.loaded),
            saved_state=lambda: self.load_state(self.outline.state_key(node.name)),
            is_dated_delta=is_target and self.outline.is_dated_delta(node.name),
        )


def _within_limit(ports: Mapping[str, Rows | Remainder]) -> Mapping[str, Rows | Remainder]:
    for rows in ports.values():
        if isinstance(rows, Rows) and len(rows.columns) > MAX_COLUMNS:
            found = f"This gives {len(rows.columns):,} columns, and a link carries at most"
            raise Mistake(f"{found} {MAX_COLUMNS:,}. Drop some.", "too-large")
    return ports


def _is_early(mistake: Mistake, context: Context) -> bool:
    """Whether a mistake is only a parameter that has no value yet."""
    if not mistake.code.startswith("unknown-"):
        return False
    # The excerpt of an expression may show a parameter that has no part in the mistake.
    message = fold(str(mistake).partition("(at character")[0])
    lacking = (name for name, each in context.surroundings.arguments.items() if each.text is None)
    return any(fold(f"${{{name}}}") in message for name in lacking)


def _rejects(context: Context, main_role: str, ports: Mapping[str, Rows | Remainder]) -> Rows:
    parts = context.bad_rows
    if len(parts) == 1:
        return replace(parts[0], unit=(), identities=None)
    if parts:
        return _merged(parts)
    source = context.inputs.get(main_role) or ports.get(MAIN)
    if not isinstance(source, Rows):
        return unknown_rows()
    columns = source.columns if context.reject_columns is None else context.reject_columns
    blanks = [(c.name, build.null(c.type)) for c in (*columns, Column(VARCHAR, REJECT_REASON))]
    rows, (*shown, reason) = source.where(build.FALSE).named(blanks)
    is_open = source.is_open and not context.reject_columns
    return replace(rows.showing(shown).adding([reason]), is_open=is_open, unit=(), identities=None)


def _still_has(rows: Rows, order: Order) -> bool:
    """Whether rows are in an earlier order of their stage, or in one that only settles its ties."""
    return order in (
        each[: len(order)] for each in (rows.order, rows.tied_order) if each is not None
    )


def _merged(parts: Sequence[Rows]) -> Rows:
    """Bad rows found at different points of one stage, back in their order."""
    first = parts[0]
    order = first.order
    if order is None or not all(_still_has(part, order) for part in parts):
        order = ()
    keys = [key.column for key in order]
    branches = [(part, [*part.columns, *keys]) for part in parts]
    rows = stacked(branches, [*first.names, *(key.name for key in keys)])
    shown, hidden = rows.columns[: len(first.columns)], rows.columns[len(first.columns) :]
    kept = tuple(
        SortKey(c, key.descending, key.nulls_first) for c, key in zip(hidden, order, strict=True)
    )
    is_unknown = first.order == ()
    return replace(
        rows,
        columns=shown,
        order=kept or (() if is_unknown else None),
        is_open=first.is_open,
        has_ties=first.has_ties,
    )
