"""The plan of a compiled flow, as SQL with comments that say where each part runs, and why."""

from collections.abc import Iterable, Iterator

from headrace.compiler.compiled import Compiled
from headrace.compiler.work import owners, spooled_targets, work_of
from headrace.engines.execution import program_for
from headrace.engines.program import Program
from headrace.engines.source_queries import copy_query, plain_copy
from headrace.engines.steps import FEED, Site, Step
from headrace.plan.operators import MapBatches, Operator, Scan, SqlSource
from headrace.stages.effects import FileTarget, TableTarget


def stages_of(step: Step, owner: dict[Operator, str]) -> list[str]:
    """The stages whose work a step holds."""
    return list(dict.fromkeys(owner[operator] for operator in step.holds if operator in owner))


def placement_notes(compiled: Compiled, program: Program) -> Iterator[tuple[str, str]]:
    """Each stage that runs embedded although a database that runs flows has its rows, and why."""
    owner, remotes = owners(compiled), compiled.outline.session.engine.remotes
    for operator, reason in program.placement.reasons.items():
        if not isinstance(operator, Scan) or any(
            each.why_no_flows() is None for each in remotes.values()
        ):
            yield owner[operator], reason
    if cluster := compiled.outline.session.engine.cluster:
        spooled = [target.load for target in spooled_targets(compiled)]
        for stage, target in compiled.effects(TableTarget):
            why = cluster.why_not_load(target.connection)
            if target.load in spooled:
                why = why or "its rows are kept here until an earlier database has committed"
            if why and target.reading.operator in program.placement.sites:
                yield stage.name, why


def embedded_stages(compiled: Compiled, program: Program | None = None) -> list[str]:
    program = program or program_for(compiled.outline.session.engine, work_of(compiled))
    notes = dict.fromkeys(placement_notes(compiled, program))
    return [f"{stage} runs embedded: {reason}." for stage, reason in notes]


def explain(compiled: Compiled) -> str:
    plan = _Plan(compiled)
    reasons = map(_comment, embedded_stages(compiled, plan.program))
    parts = ["\n".join(reasons), *plan.steps(), *plan.targets()]
    return compiled.outline.flow.project.access.mask("\n\n".join(filter(None, parts)) + "\n")


def _comment(text: str) -> str:
    return "-- " + " ".join(text.split())


def _statements(sqls: Iterable[str]) -> list[str]:
    return [f"{sql};" for sql in sqls if sql]


class _Plan:
    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.session = compiled.outline.session
        self.program = program_for(self.session.engine, work_of(compiled))
        self.owner = owners(compiled)

    def _where(self, site: Site) -> str:
        return f"{self.program.dialect(site).name} ({site})" if site else "embedded DuckDB"

    def steps(self) -> Iterator[str]:
        for number, step in enumerate(self.program.steps, 1):
            if step.is_streamed and self._copy_inside():
                continue
            work = ", ".join(stages_of(step, self.owner)) or "rows from elsewhere"
            lines = [
                _comment(f"Step {number}, in {self._where(step.site)}: {work}"),
                *self._input(step),
            ]
            if step.is_streamed:
                lines.append(
                    "-- Its rows are counted and passed on as they are read; see the target."
                )
                lines += _statements([step.sql] * bool(step.relay_sql))
            elif step.is_in_place:
                lines.append("-- Its rows are only counted here; later steps read its source.")
                lines += _statements([step.count_sql] * bool(step.counted))
            elif step.note or not (step.site and step.fetch):
                table = self.program.dialect(step.site).work_table(step.table)
                counting = step.count_sql if step.counted else ""
                lines += _statements([f"CREATE TEMPORARY TABLE {table} AS\n{step.sql}", counting])
            yield "\n".join(lines)

    def _input(self, step: Step) -> list[str]:
        head, fetch = step.head, step.fetch
        if step.looped and isinstance(head, MapBatches):
            title = _comment(f"{FEED} is {head.label}, as a Python loop on each worker over:")
            return [title, *_statements([step.looped.sql])]
        if step.note and isinstance(head, Scan) and not isinstance(head.source, SqlSource):
            return [_comment(f"{FEED} is {head.source.label}, which the workers read.")]
        if fetch:
            loop = f"{head.label}, as a Python loop over " if isinstance(head, MapBatches) else ""
            name = step.table if step.site and not step.note else FEED
            title = _comment(f"{name} is {loop}this query in {self._where(fetch.site)}:")
            return [title, *_statements([fetch.sql, fetch.count_sql])]
        if not isinstance(head, Scan) or step.site:
            return []
        if isinstance(head.source, SqlSource):
            return [_comment(f"It reads connection {head.source.connection} in place.")]
        return [_comment(f"{FEED} is {head.source.label}, as Arrow batches.")]

    def _copy_inside(self) -> str | None:
        copy = plain_copy(self.program.work)
        for _, target in self.compiled.effects(TableTarget) if copy else ():
            if copy and copy.connection == target.connection:
                return copy_query(self.program.dialect(copy.connection), copy, target.load.columns)
        return None

    def targets(self) -> Iterator[str]:
        for stage, file in self.compiled.effects(FileTarget):
            site = self.program.step_of(file.reading).site
            kind = "file" if file.part_suffix is None else "folder"
            title = _comment(
                f"Target {stage.name}, from {self._where(site)} to the {kind} {file.path}"
            )
            # Workers spell the fields as they write them.
            fields = None if site else file.writing.fields
            yield f"{title}\n{self.program.query(file.reading, fields)};"
        for stage, table in self.compiled.effects(TableTarget):
            yield "\n".join(self._table(stage.name, table))

    def _table(self, stage: str, target: TableTarget) -> list[str]:
        load, database = target.load, self.session.database(target.connection)
        statements = database.statements(database.dialect, load)
        rows = self._copy_inside() or self.program.query(target.reading)
        first = "" if load.preparation == "none" else f", after `{load.preparation}`"
        title = f"Target {stage}, in {database.dialect.name} ({target.connection}){first}"
        is_server = target.connection in self.session.engine.remotes
        site, cluster = self.program.step_of(target.reading).site, self.session.engine.cluster
        if not is_server or self._copy_inside() or (site and not cluster):
            changes = statements.change(rows)
            if target.amending:
                updates, inserts = statements.amend(target.amending.queries(self.program))
                changes = [*updates, *inserts]
            return [_comment(title), *_statements([*load.before, *changes, *load.after])]
        lines = [
            _comment(f"{title}: these rows of {self._where(site)} go there in bulk"),
            f"{rows};",
        ]
        held = (
            []
            if load.mode == "insert" and not site
            else statements.change("SELECT * FROM headrace_rows")
        )
        return [*lines, *_statements([*load.before, *held, *load.after])]
