"""The rows and duration of runs over time."""

from datetime import datetime
from functools import cache, partial

from pydantic import BaseModel, Field

from headrace.api.history import opened_history
from headrace.model.project import Project
from headrace.operations import versions
from headrace.operations.sequences.progress import Progress
from headrace.operations.sequences.totals import row_totals, rows_rejected
from headrace.state.history import RunFilter, Status


class TrendPoint(BaseModel):
    run: str
    started: datetime
    status: Status
    version: int | None
    seconds: float
    rows_moved: int
    rows_read: int = Field(description="This and the next are 0 unless the run succeeded.")
    rows_written: int
    rows_rejected: int


def trend(project: Project, wanted: RunFilter, limit: int) -> list[TrendPoint]:
    """The latest runs that have ended, oldest first."""
    frozen, points = cache(partial(versions.frozen, project)), []
    with opened_history(project) as history:
        for run in reversed(history.latest(limit, wanted)):
            if run.ended is None or run.status is Status.MISSED:
                continue
            totals = {"rows_read": 0, "rows_written": 0, "rows_rejected": rows_rejected(run)}
            if run.snapshot and run.status is Status.SUCCEEDED:
                progress = Progress(history.database, run.id)
                totals = row_totals(frozen(run.flow, run.snapshot), run, progress)
            point = TrendPoint(
                run=run.id,
                started=run.started,
                status=run.status,
                version=run.version,
                seconds=(run.ended - run.started).total_seconds(),
                rows_moved=run.rows_moved,
                **totals,
            )
            points.append(point)
    return points
