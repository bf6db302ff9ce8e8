"""Runs a flow on a test's rows. It opens no connection, and keeps nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from headrace.api.common import clock_at
from headrace.api.testing.files import FlowTest
from headrace.api.testing.listings import MOST_ROWS
from headrace.api.testing.results import Texts
from headrace.api.testing.sealed import SealedSession, load_into
from headrace.api.testing.swapping import needs_rows, swap_stages
from headrace.compiler.compiled import Compiled
from headrace.compiler.graph import Node, check_output
from headrace.compiler.lowering import Lowering
from headrace.compiler.outline import Outline
from headrace.compiler.work import counted_operators
from headrace.connectors.formats import format_of
from headrace.connectors.session import Session
from headrace.engines.execution import Execution
from headrace.engines.texts import spelled_rows
from headrace.engines.work import Reading, Work
from headrace.expressions.tree import Column
from headrace.model.errors import CompileError, Mistake, RunError, UsageError, unknown
from headrace.model.flow import MAIN, Flow, Output, parse_link
from headrace.model.names import find
from headrace.model.sequence import is_sequence
from headrace.plan.rows import Rows
from headrace.runtime.checks import Checks
from headrace.runtime.diagnosis import diagnosis
from headrace.stages.context import Context
from headrace.stages.effects import FileTarget, TableTarget
from headrace.stages.tables import scanned
from headrace.stages.write_file import WriteFile
from headrace.stages.write_table import WriteTable

_TYPES_HINT = "For a table, the test may give the types instead, as `columns: {NAME: TYPE}`."


@dataclass(frozen=True)
class Produced:
    columns: tuple[Column, ...]
    rows: list[Texts]
    """At most one more than `MOST_ROWS`."""
    count: int
    is_ordered: bool
    text: str = ""
    """The content of the file that they make, if a test expects that."""


class _Linking(Lowering):
    """A port whose rows a test expects counts as linked."""

    wanted: list[Output]

    def _context(self, node: Node, inputs: dict[str, Rows]) -> Context:
        context = super()._context(node, inputs)
        context.linked_ports |= {each.port for each in self.wanted if each.stage == node.name}
        return context


class Rehearsal:
    """Raises CompileError if the test or its flow is wrong."""

    def __init__(self, test: FlowTest, outline: Outline) -> None:
        self.test = test
        self.outline = outline
        self.outputs = {name: self._output(name) for name in test.settings.expect}
        wanted = self._stages()
        self.notes = swap_stages(test, outline, wanted)
        self.compiled = self._lowered(wanted)

    def _output(self, name: str) -> Output:
        try:
            output = parse_link(name, ()).source
            check_output(output, self.outline.graph.nodes)
        except Mistake as mistake:
            raise self.test.wrong(mistake, "expect", name) from None
        return output

    def _stages(self) -> set[str]:
        """Those that the expected rows rest on; for a failure, all that the given rows reach."""
        graph, targets, given = self.outline.graph, self.outline.targets, self.test.settings.given
        for name in (name for name in given if name not in graph.nodes):
            raise self.test.wrong(unknown("stage", name, graph.nodes), "given", name)
        ends = {output.stage for output in self.outputs.values()}
        loaded = {targets[name].lock for name in ends if name in targets}
        ends |= {name for name, place in targets.items() if place.lock in loaded}
        if not ends:
            lacking = {name for name in graph.nodes if needs_rows(self.test, self.outline, name)}
            ends = {n for n in graph.nodes if lacking.isdisjoint(graph.needed_for(n))}
        return graph.needed_for(*ends or graph.nodes)

    def _lowered(self, stages: set[str]) -> Compiled:
        lowering = _Linking(self.outline, lambda key: None)
        lowering.wanted = list(self.outputs.values())
        try:
            return lowering.run(stages)
        except CompileError as error:
            own = [each for each in error.problems if each.file == self.test.document.file]
            reads_table = any(place.kind == "table" for place in self.outline.sources.values())
            raise CompileError(
                replace(each, message=f"{each.message}\n{_TYPES_HINT}")
                if reads_table and each.code == "undeclared"
                else each
                for each in own or error.problems
            ) from None

    def run(self) -> dict[str, Produced]:
        """The rows of each expected output. Raises RunError where a run would fail."""
        compiled, session = self.compiled, self.outline.session
        if idle := [stage.name for stage in compiled.stages.values() if stage.has_no_input]:
            raise self.test.wrong("This file names no column.", "given", idle[0])
        targets = [target for _, target in compiled.effects(TableTarget)]
        shown = {n: compiled.rows(o) for n, o in self.outputs.items() if not self._is_table(o)}
        files = {n: self._file(n) for n, b in self.test.expected.items() if b.text is not None}
        readings = {name: Reading.of(rows) for name, rows in shown.items()}
        counted = [op for stage in compiled.stages.values() for op in counted_operators(stage)]
        work = Work(
            [
                *readings.values(),
                *(t.reading for t in targets),
                *(f.reading for f in files.values()),
            ],
            [*counted, *(rows.operator for rows in shown.values())],
        )
        with Execution(session.engine, work) as execution:
            checks = Checks(compiled, execution.run_all())
            for stage in checks.finished_stages():
                for finding in (each for each in checks.findings(stage) if each.is_fatal):
                    execution.close()
                    raise RunError(diagnosis(compiled, finding))
            for target in targets:
                database = session.database(target.connection)
                load_into(database, target.load, execution, target.reading)
            found = {name: _produced(execution, each) for name, each in readings.items()}
            for name, file in files.items():
                found[name] = replace(found[name], text=self._written(name, file, execution))
        return {n: found.get(n) or self._contents(o.stage) for n, o in self.outputs.items()}

    def _file(self, name: str) -> FileTarget:
        output = self.outputs[name]
        stage = self.compiled.stages[output.stage]
        files = [each for each in stage.effects if isinstance(each, FileTarget)]
        settings = stage.node.stage
        if (
            isinstance(settings, WriteFile)
            and format_of(settings.path, settings.chosen_format).follows("line_end")
            and (output.port, len(files)) == (MAIN, 1)
        ):
            return files[0]
        message = "Only a `write_file` of one text file has a text. Expect `rows` instead."
        raise self.test.wrong(message, "expect", name, "text")

    def _written(self, name: str, file: FileTarget, execution: Execution) -> str:
        settings = self.outline.graph.nodes[self.outputs[name].stage].stage
        assert isinstance(settings, WriteFile)
        with tempfile.TemporaryDirectory(prefix="headrace-test-") as folder:
            sql = execution.program.query(file.reading, file.writing.fields)
            file.writing.write(execution.engine, sql, path := Path(folder, "written"))
            return path.read_text(settings.encoding, "replace").removeprefix("\ufeff")

    def _is_table(self, output: Output) -> bool:
        stage = self.outline.graph.nodes[output.stage].stage
        return output.port == MAIN and isinstance(stage, WriteTable)

    def _contents(self, stage: str) -> Produced:
        session = self.outline.session
        effects = self.compiled.stages[stage].effects
        target = next(each for each in effects if isinstance(each, TableTarget))
        table = session.database(target.connection).describe(target.load.table)
        assert table is not None
        reading = Reading.of(scanned(session, target.connection, table.query))
        with Execution(session.engine, Work([reading], [reading.operator])) as execution:
            return _produced(execution.run_all(), reading)


def _produced(execution: Execution, reading: Reading) -> Produced:
    rows = spelled_rows(execution, reading, MOST_ROWS + 1)
    if not reading.order:
        rows.sort(key=lambda row: [(len(text or ""), text or "") for text in row])
    return Produced(reading.columns, rows, execution.counts[reading.operator], bool(reading.order))


@contextmanager
def rehearsal(test: FlowTest, flow: Flow) -> Iterator[Rehearsal]:
    if is_sequence(flow.document):
        raise test.wrong(f"{flow.name} is a sequence. Test each of its flows.", "flow")
    try:
        test.project.entries("connections", test.settings.environment)
    except UsageError as error:
        raise test.wrong(str(error), "environment") from None
    with (
        tempfile.TemporaryDirectory(prefix="headrace-test-") as folder,
        SealedSession(test.project, test.settings.environment, Path(folder).resolve()) as session,
    ):
        yield Rehearsal(test, _outline(test, flow, session))


def _outline(test: FlowTest, flow: Flow, session: Session) -> Outline:
    clock, given = clock_at(test.settings.as_of), test.settings.parameters
    outline = Outline.of(flow, session, given, clock, may_lack_arguments=True)
    for name, text in given.items():
        try:
            if (argument := find(name, outline.arguments.items())) is None:
                raise unknown("parameter", name, outline.arguments)
            argument.parameter.argument(text)
        except Mistake as mistake:
            raise test.wrong(mistake, "parameters", name) from None
    if lacking := [name for name, each in outline.arguments.items() if each.text is None]:
        if outline.graph.problems:
            raise CompileError(outline.graph.problems)
        raise test.wrong(f"Give a value for {', '.join(lacking)}.", "parameters")
    # A subflow is otherwise only checked, since it has no rows of its own.
    return replace(outline, is_offline=False)
