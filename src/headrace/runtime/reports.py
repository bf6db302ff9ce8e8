"""What a run says about its stages in the log."""

from headrace.compiler.compiled import Compiled, CompiledStage
from headrace.connectors.formats.delimited_output import delimited_writing
from headrace.connectors.formats.options import WriteOptions
from headrace.engines.execution import Execution
from headrace.model.errors import counted
from headrace.model.flow import MAIN
from headrace.model.names import fold
from headrace.runtime.recorder import Recorder
from headrace.stages.effects import LogLines, LogRows


def log_effects(stage: CompiledStage, execution: Execution, recorder: Recorder) -> None:
    for effect in stage.effects:
        if isinstance(effect, LogLines):
            with recorder.database.transaction():
                for line in effect.lines():
                    recorder.log(line, stage.name, "warning" if effect.is_warning else "info")
        elif isinstance(effect, LogRows):
            fields = delimited_writing(effect.reading.columns, WriteOptions(), "").fields
            rows = execution.engine.rows(
                execution.program.query(effect.reading, fields, effect.limit)
            )
            lines = [
                ",".join(text or "" for text in row) for row in ([n for n, _ in fields], *rows)
            ]
            heading = f"The first {counted(len(rows), 'row')}:"
            recorder.log("\n".join([heading, *lines]) if rows else "No rows.", stage.name)


def log_drift(compiled: Compiled, recorder: Recorder) -> None:
    """Log the columns that each source has gained, lost or retyped since the last run."""
    for name in compiled.outline.sources:
        stage = compiled.stages[name]
        if stage.has_no_input:
            continue
        now = {column.name: str(column.type) for column in stage.rows(MAIN).columns}
        before = recorder.history.swap_columns(recorder.run, name, now)
        if before is None:
            continue
        had, has = ({fold(n): text for n, text in each.items()} for each in (before, now))
        changes = [f"added {n} ({text})" for n, text in now.items() if fold(n) not in had]
        changes += [f"dropped {n}" for n in before if fold(n) not in has]
        changes += [
            f"retyped {n} from {had[fold(n)]} to {text}"
            for n, text in now.items()
            if had.get(fold(n), text) != text
        ]
        if changes:
            recorder.log(f"Columns since the last run: {'; '.join(changes)}.", name)
