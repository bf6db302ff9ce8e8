"""Runs a flow's steps, and judges each stage as soon as its rows are counted."""

import time
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa

from headrace.compiler.compiled import Compiled
from headrace.compiler.explain import placement_notes, stages_of
from headrace.compiler.work import KEPT_REJECTS, owners
from headrace.engines.execution import Execution, SumOverflow
from headrace.engines.steps import Step
from headrace.engines.work import Reading, Work
from headrace.model.errors import RunError
from headrace.model.flow import REJECTS
from headrace.plan.operators import Scan
from headrace.runtime.checks import Checks, Finding
from headrace.runtime.diagnosis import diagnosis
from headrace.runtime.recorder import Recorder, bad_rows_file
from headrace.runtime.reports import log_effects


class Verdict(RunError):
    """The rows themselves stop the run. The message is complete."""


class Spoiled(Exception):
    """A stream has ended early on a bad row; `Supervisor.judge` will say which."""


class StepFailed(RunError):
    """The message already names the stages."""


def prefixed(prefix: str, error: Exception) -> RunError:
    """The same kind of error, saying where it happened."""
    kind = type(error) if isinstance(error, RunError) else RunError
    return error if isinstance(error, Verdict | StepFailed) else kind(f"{prefix}: {error}")


class Supervisor:
    def __init__(
        self, compiled: Compiled, work: Work, recorder: Recorder, *, is_quiet: bool = False
    ) -> None:
        self.compiled = compiled
        self.execution = Execution(compiled.outline.session.engine, work, self._watch)
        self._recorder = recorder
        self._is_quiet = is_quiet
        self._checks = Checks(compiled, self.execution)
        self._owners = owners(compiled)
        self._seconds = 0.0
        self._source: str | None = None
        """The stage whose rows the current step reads."""
        recorder.run.rows = self._checks.rows
        self._activity = ""
        if cluster := self.execution.engine.cluster:
            cluster.tell = lambda progress: recorder.progressed(f"{self._activity}: {progress}")

    def begin(self, activity: str) -> None:
        self._activity = activity
        self._recorder.progressed(activity)

    def _watch(self, label: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = 0
        for batch in batches:
            rows += len(batch)
            self._recorder.progressed(f"Reading {label}", rows)
            if self._source:
                self._recorder.rows_so_far[self._source] = rows
            yield batch

    def run_steps(self) -> None:
        program = self.execution.program
        notes = () if self._is_quiet else dict.fromkeys(placement_notes(self.compiled, program))
        for stage, reason in notes:
            self._recorder.log(f"Runs embedded: {reason}.", stage)
        for step in program.steps:
            self._run(step)
            self.judge()

    def _run(self, step: Step) -> None:
        stages = ", ".join(stages_of(step, self._owners))
        self.begin(f"Running {stages or 'the flow'}")
        self._source = self._owners.get(step.head) if isinstance(step.head, Scan) else None
        started = time.perf_counter()
        try:
            self.execution.run(step)
        except RunError as error:
            raise prefixed(f"Stage {stages}" if stages else "While moving rows", error) from None
        self._seconds += time.perf_counter() - started

    def write(self, reading: Reading, write: Callable[[], int]) -> int:
        """Write a file, and count its rows."""
        step = self.execution.program.step_of(reading)
        if not step.is_streamed:
            return write()
        try:
            written = self.execution.write_through(reading, write)
        except RunError:
            # Only rows that are kept can show what went wrong.
            step.is_streamed = False
            try:
                self._run(step)
            except SumOverflow:
                raise
            except RunError as error:
                raise StepFailed(str(error)) from None
            self.judge()
            return write()
        self.judge()
        return written

    def judge(self) -> None:
        """Raises Verdict if the stages that are newly counted must fail the run."""
        for stage in self._checks.finished_stages():
            if self._seconds > 1e-4:
                self._recorder.run.seconds[stage.name], self._seconds = self._seconds, 0.0
            if not self._is_quiet:
                log_effects(stage, self.execution, self._recorder)
            for finding in self._checks.findings(stage):
                if finding.is_fatal:
                    raise self._verdict(finding)
                if not self._is_quiet:
                    self._recorder.log(finding.message, stage.name, "warning")
            run = self._recorder.run
            if 0 < (limit := run.options.get("max_warnings", 0)) <= run.warnings:
                raise Verdict(f"Stage {stage.name}: the run has reached max_warnings ({limit}).")

    def keep_rejects(self) -> None:
        """Keep the first rows of each linked rejects port, for the history."""
        for stage in self.compiled.stages.values():
            if not stage.kept_rejects or not self._checks.rows.get(f"{stage.name}.{REJECTS}"):
                continue
            path = bad_rows_file(self._recorder.project, self._recorder.run.id, stage.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            sql = self.execution.query(stage.kept_rejects, KEPT_REJECTS)
            self.execution.engine.write_parquet(sql, path)

    def _verdict(self, finding: Finding) -> Verdict:
        self._checks.keep_only_rejects(finding.stage)
        self.execution.close()
        kept = bad_rows_file(self._recorder.project, self._recorder.run.id)
        return Verdict(diagnosis(self.compiled, finding, kept))
