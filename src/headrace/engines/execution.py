"""Runs a program's steps, each at its site."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from headrace.engines.arrow import arrow_type
from headrace.engines.cluster import Cluster
from headrace.engines.dialect import Dialect
from headrace.engines.program import Program
from headrace.engines.remote import Remote
from headrace.engines.source_queries import Fetch
from headrace.engines.steps import Step
from headrace.engines.work import Fields, Reading, Work
from headrace.model.errors import RunError
from headrace.plan.operators import MapBatches, Operator, Scan, SqlSource


@dataclass(frozen=True)
class TextLayout:
    """How to lay out fields that are already quoted as they should be."""

    delimiter: str = ","
    line_end: str = "\n"
    has_header: bool = False
    null_text: str = ""
    compression: str | None = None


class Engine(Protocol):
    """The engine that reads and writes files, and runs whatever no database does."""

    remotes: dict[str, Remote]
    """By connection."""
    pushes_down: bool
    cluster: Cluster | None
    """If there is one, it takes all that it can. It is also among `remotes`."""

    @property
    def dialect(self) -> Dialect: ...

    def create(
        self, table: str, sql: str, feed: pa.RecordBatchReader | None, connection: str | None
    ) -> None:
        """Keep a query's rows in a work table. Its plain names are those of `connection`."""

    def drop(self, table: str) -> None: ...

    def rows(self, sql: str) -> list[tuple[Any, ...]]: ...

    def stream(
        self, sql: str, feed: pa.RecordBatchReader | None = None, connection: str | None = None
    ) -> pa.RecordBatchReader: ...

    def feeding(
        self, feed: Callable[[], pa.RecordBatchReader | None]
    ) -> AbstractContextManager[None]:
        """Meanwhile, a query that is given no feed gets this one."""

    def write_text(self, sql: str, path: Path, layout: TextLayout) -> int:
        """Write a query's rows to a local file, and count them."""

    def write_parquet(
        self, sql: str, path: Path, metadata: Mapping[str, str] | None = None
    ) -> int: ...


class SourceChanged(RunError):
    """A database that has no snapshots gave other rows than it had counted."""


class OutOfMemory(RunError):
    pass


class SumOverflow(RunError):
    """A sum is the one step that stops an engine, since guarding against that is slow."""


Watcher = Callable[[str, Iterable[pa.RecordBatch]], Iterable[pa.RecordBatch]]
"""Sees a source's label and its batches on their way in, to report progress or to stop early."""


def program_for(engine: Engine, work: Work) -> Program:
    return Program(
        engine.dialect, work, engine.remotes, pushes_down=engine.pushes_down, cluster=engine.cluster
    )


class Execution:
    def __init__(self, engine: Engine, work: Work, watch: Watcher | None = None) -> None:
        self.engine = engine
        self.program = program_for(engine, work)
        self.counts: dict[Operator, int] = {}
        self.rows_fetched = 0
        """The rows that have left a server."""
        self._watch: Watcher = watch or (lambda label, batches: batches)
        self._readers = Counter(read for step in self.program.steps for read in step.reads)
        self._readers.update(self.program.step_of(reading) for reading in work.readings)
        self._created: dict[Step, None] = {}

    def __enter__(self) -> "Execution":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for step in list(self._created):
            self._drop(step)

    def _site(self, step: Step) -> Engine | Remote:
        return self.engine if step.site is None else self.engine.remotes[step.site]

    def run(self, step: Step) -> None:
        """A streamed step runs only as `batches` is read."""
        if step.is_streamed:
            return
        if self.engine.cluster and step.note:
            self._read_on_cluster(self.engine.cluster, step)
        elif not all(map(self._site(step).rows, step.proofs)):
            self.counts.update(dict.fromkeys(step.counted, 0))
        else:
            self._keep(step)
            if step.counted:
                (counts,) = self._site(step).rows(step.count_sql)
                self.counts.update(zip(step.counted, map(int, counts), strict=True))
        if not step.is_in_place:
            self._release(step.reads)
        self._drop_if_unread(step)

    def _release(self, reads: Collection[Step]) -> None:
        self._readers.subtract(reads)
        for read in reads:
            self._drop_if_unread(read)

    def _drop_if_unread(self, step: Step) -> None:
        if not self._readers[step] and step in self._created:
            self._drop(step)
            # Its readers have gone to the tables below it until now.
            self._release(step.reads if step.is_in_place else ())

    def _keep(self, step: Step) -> None:
        if step.is_in_place:
            pass
        elif step.site is None:
            self._create(step)
        elif self.engine.cluster and step.looped:
            self.engine.cluster.feed(step)
        elif (feed := self._feed(step)) is None:
            self.engine.remotes[step.site].keep(step.table, step.sql)
        else:
            self.engine.remotes[step.site].receive(step.table, step.feed, feed)
        self._created[step] = None

    def _read_on_cluster(self, cluster: Cluster, step: Step) -> None:
        expected = self._count_at_source(step.fetch) if step.fetch else None
        cluster.feed(step)
        self._created[step] = None
        found = {note: counts for note, *counts in cluster.rows(step.count_sql)}
        self.counts.update(zip(step.counted, found.pop(None, [0] * len(step.counted)), strict=True))
        total = cluster.take_notes(step, list(found))
        if step.fetch:
            self.rows_fetched += total
            _require_unchanged(step.fetch, expected, total)

    def _create(self, step: Step) -> None:
        try:
            self.engine.create(step.table, step.sql, self._feed(step), _connection(step))
        except OutOfMemory:
            if not step.leaner_sql:
                raise
            self.engine.create(step.table, step.leaner_sql, self._feed(step), _connection(step))

    def run_all(self) -> "Execution":
        for step in self.program.steps:
            self.run(step)
        return self

    def awaits(self, reading: Reading) -> bool:
        """Whether a step has yet to bring a reading's rows."""
        return reading in self.program.work.readings and not (
            (step := self.program.step_of(reading)) in self._created or step.is_streamed
        )

    def query(self, reading: Reading, limit: int | None = None) -> str:
        return self.program.query(reading, limit=limit)

    def table(self, reading: Reading, limit: int | None = None) -> pa.Table:
        return self.engine.stream(self.query(reading, limit)).read_all()

    def batches(self, reading: Reading, fields: Fields | None) -> Iterator[pa.RecordBatch]:
        """A reading's rows. If they are streamed, they stop early once a spoiler has a row."""
        step = self.program.step_of(reading)
        if not step.is_streamed:
            yield from self.engine.stream(self.program.query(reading, fields))
            return
        sql, flags = self.program.streaming_query(fields)
        totals: Counter[str | None] = Counter()
        keep = self.program.flag_of(reading)
        spoiling = [
            step.counted[each] for each in self.program.work.spoilers if each in step.counted
        ]
        for batch in self.engine.stream(sql, self._feed(step), _connection(step)):
            width = batch.num_columns - len(flags)
            marks = dict(zip(flags, batch.columns[width:], strict=True))
            totals[None] += len(batch)
            totals.update({flag: mark.true_count for flag, mark in marks.items()})
            if not any(totals[flag] for flag in spoiling):
                rows = batch.select(range(width))
                yield rows.filter(marks[keep]) if keep else rows
        self.counts.update({operator: totals[flag] for operator, flag in step.counted.items()})

    def write_through(self, reading: Reading, write: Callable[[], int]) -> int:
        """Let a file's writer run a streamed step. It raises RunError on a spoiler's row."""
        step, keep = self.program.step_of(reading), self.program.flag_of(reading)
        totals: Counter[str | None] = Counter()
        reader: pa.RecordBatchReader | None = None

        def feed() -> pa.RecordBatchReader | None:
            nonlocal reader
            totals.clear()
            if step.relay_sql:
                reader = self._relayed(step, totals)
            else:
                reader = self._feed(step, lambda rows: totals.update({None: rows}))
            return reader

        with self.engine.feeding(feed):
            written = write()
        # An engine does not read rows that it knows a filter will drop, but they still count.
        for _ in reader or ():
            pass
        if not step.relay_sql:
            totals[keep] = written
        self.counts.update({operator: totals[flag] for operator, flag in step.counted.items()})
        return written

    def _relayed(self, step: Step, totals: Counter[str | None]) -> pa.RecordBatchReader:
        with self.engine.feeding(lambda: None):
            reader = self.engine.stream(step.sql)
        spelled = {f"s.{self.engine.dialect.quote(name)}": name for name in reader.schema.names}
        flags = {flag: spelled[flag] for flag in step.counted.values() if flag}
        # The sort that comes first has every thread only until the writer starts.
        first = list(islice(reader, 1))

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in chain(first, reader):
                totals[None] += len(batch)
                totals.update({flag: batch[name].true_count for flag, name in flags.items()})
                yield batch

        return pa.RecordBatchReader.from_batches(reader.schema, batches())

    def _drop(self, step: Step) -> None:
        del self._created[step]
        if not step.is_in_place:
            self._site(step).drop(step.table)

    def _feed(
        self, step: Step, count: Callable[[int], None] = lambda rows: None
    ) -> pa.RecordBatchReader | None:
        head, names = step.head, list(step.feed.values())
        if step.fetch and isinstance(head, MapBatches):
            schema = pa.schema([(name, arrow_type(c.type)) for c, name in step.feed.items()])
            return pa.RecordBatchReader.from_batches(schema, self._mapped(head, step.fetch, schema))
        if step.fetch:
            label = f"connection {step.fetch.site}" if step.fetch.site else "the embedded rows"
            reader = self._fetched(step.fetch)
            places = {column: place for place, column in enumerate(step.fetch.columns)}
            picked = [places[column] for column in step.feed]
        elif isinstance(head, Scan) and not isinstance(head.source, SqlSource):
            places = {column: place for place, column in enumerate(head.columns)}
            label, reader = head.source.label, head.source.read([places[c] for c in step.feed])
            picked = list(range(len(names)))
        else:
            return None
        schema = pa.schema(
            [(name, reader.schema.field(at).type) for name, at in zip(names, picked, strict=True)]
        )

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in self._watch(label, reader):
                count(len(batch))
                yield batch.select(picked).rename_columns(names)

        return pa.RecordBatchReader.from_batches(schema, batches())

    def _fetched(self, fetch: Fetch) -> pa.RecordBatchReader:
        if fetch.site is None:
            return self.engine.stream(fetch.sql)
        expected = self._count_at_source(fetch)
        reader = fetch.rows_from(self.engine.remotes[fetch.site])
        is_from_cluster = self.engine.cluster and fetch.site == self.engine.cluster.site

        def batches() -> Iterator[pa.RecordBatch]:
            total = 0
            for batch in reader:
                total += len(batch)
                self.rows_fetched += 0 if fetch.is_incidental or is_from_cluster else len(batch)
                yield batch
            _require_unchanged(fetch, expected, total)

        return pa.RecordBatchReader.from_batches(reader.schema, batches())

    def _count_at_source(self, fetch: Fetch) -> int | None:
        """Count the links whose rows are not all fetched, and give how many rows will be."""
        if not fetch.counted or fetch.site is None:
            return None
        ((expected, *counts),) = self.engine.remotes[fetch.site].rows(fetch.count_sql)
        self.counts.update(zip(fetch.counted, map(int, counts), strict=True))
        return int(expected)

    def _mapped(
        self, head: MapBatches, fetch: Fetch, schema: pa.Schema
    ) -> Iterator[pa.RecordBatch]:
        function, split = head.start(), len(head.arguments)
        for batch in self.engine.stream(fetch.sql):
            arrays = [*batch.columns[split:], *function(batch.columns[:split])]
            yield pa.RecordBatch.from_arrays(arrays, schema.names).cast(schema)


def _require_unchanged(fetch: Fetch, expected: int | None, total: int) -> None:
    if expected not in (None, total):
        raise SourceChanged(f"A table of connection {fetch.site} changed while it was read.")


def _connection(step: Step) -> str | None:
    """The attached database that a step's SQL reads by plain names."""
    source = step.head.source if isinstance(step.head, Scan) and not step.fetch else None
    return source.connection if isinstance(source, SqlSource) else None
