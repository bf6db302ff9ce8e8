"""Hands a database the rows of a load, from wherever they are."""

import glob
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path

import pyarrow as pa

from headrace.connectors.database import Supply, Twin
from headrace.connectors.session import Session
from headrace.connectors.tables import Load
from headrace.engines.execution import Execution
from headrace.engines.source_queries import Copy, copy_query, plain_copy
from headrace.engines.work import Fields, Reading, Work
from headrace.expressions.tree import Column
from headrace.model.types import parse_type
from headrace.plan.operators import Scan, SqlSource
from headrace.runtime.supervision import Spoiled, Supervisor
from headrace.stages.effects import TableTarget


def copy_inside(execution: Execution, target: TableTarget) -> Copy | None:
    """Set where a load copies columns within its own database, by one statement."""
    copy = plain_copy(execution.program.work)
    return copy if copy and copy.connection == target.connection else None


def count_copy(execution: Execution, rows: int) -> None:
    """Every link of a plain copy has the same rows."""
    execution.counts.update(dict.fromkeys(execution.program.work.counted, rows))


def supply_for(supervisor: Supervisor, target: TableTarget) -> Supply:
    execution, reading, names = supervisor.execution, target.reading, target.load.columns
    program, remotes = execution.program, execution.engine.remotes

    def batches(fields: Fields | None) -> Iterator[pa.RecordBatch]:
        yield from execution.batches(reading, fields)
        if any(execution.counts.get(operator) for operator in program.work.spoilers):
            raise Spoiled

    def copied(rows: int) -> None:
        count_copy(execution, rows)
        execution.rows_fetched += rows

    if copy := copy_inside(execution, target):
        return Supply(
            reading.columns, copy_query(program.dialect(copy.connection), copy, names), batches
        )
    if target.connection not in remotes or program.step_of(reading).site:
        parted = target.amending.queries(program) if target.amending else None
        return Supply(reading.columns, program.query(reading), batches, parted=parted)
    copy, twin = plain_copy(program.work), None
    if copy and copy.connection in remotes and execution.engine.pushes_down:
        sql = copy_query(program.dialect(copy.connection), copy, names)
        twin = Twin(remotes[copy.connection], sql, [each.type for each in copy.columns], copied)
    return Supply(reading.columns, None, batches, twin)


def spool_file(folder: Path, load: Load) -> Path:
    """The rows of a load, kept in case its transaction dies after another step has landed."""
    return folder / f"load-{sha256(load.stage.encode()).hexdigest()[:16]}.parquet"


def spooled_supply(session: Session, connection: str, load: Load, folder: Path) -> Supply:
    engine = session.engine
    path = engine.dialect.text(glob.escape(str(engine.readable(spool_file(folder, load)))))
    sql = f"SELECT * FROM read_parquet({path}, hive_partitioning = false)"
    columns = tuple(Column(parse_type(declared), name) for name, declared in load.columns.items())
    reading = Reading(Scan(SqlSource("", sql), columns), columns)
    execution = Execution(engine, Work([reading], streamed=reading))
    return Supply(
        columns, None if connection in engine.remotes else sql, partial(execution.batches, reading)
    )
