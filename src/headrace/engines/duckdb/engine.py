"""An in-memory DuckDB that spills to disk."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import pyarrow as pa

from headrace.engines.cluster import Cluster
from headrace.engines.duckdb import conversions, functions, numbers
from headrace.engines.duckdb.dialect import DIALECT
from headrace.engines.execution import OutOfMemory, SumOverflow, TextLayout
from headrace.engines.remote import Remote
from headrace.engines.steps import FEED
from headrace.model.access import CONFINED_SQL
from headrace.model.errors import RunError, UsageError
from headrace.model.types import MAX_DIGITS

_BATCH_ROWS = 122_880
_MACROS = {
    signature.partition("(")[0]: (signature, body)
    for signature, body in (numbers.MACROS | conversions.MACROS | functions.MACROS).items()
}
_MACRO_CALL = re.compile(r"\b(headrace_[a-z_]+)\(")
_SETTINGS = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    # It turns a long IN list into a join, which loses the order in which rows are stored.
    "disabled_optimizers": "in_clause",
}
_SESSION = "SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET max_expression_depth = 20000"
_UNLOCKED = ("TimeZone", "enable_progress_bar", "max_expression_depth", "streaming_buffer_size")
_OVERFLOWS = ("Out of Range Error: Overflow in SUM", "Out of Range Error: Overflow in HUGEINT")
_DATABASE_SUFFIXES = ("", ".wal", ".wal.checkpoint", ".wal.recovery")


class _Feed:
    """Hands DuckDB a stream, and keeps the error that DuckDB would reduce to text."""

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        self.error: BaseException | None = None
        self._reader = reader

    def __arrow_c_schema__(self) -> object:
        return self._reader.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        watched = pa.RecordBatchReader.from_batches(self._reader.schema, self._batches())
        return watched.__arrow_c_stream__()

    def _batches(self) -> Iterator[pa.RecordBatch]:
        try:
            yield from self._reader
        except (Exception, KeyboardInterrupt) as error:
            self.error = error
            raise RuntimeError("the source failed") from None


class DuckDbEngine:
    dialect = DIALECT

    def __init__(
        self, spill: Path | None = None, memory: str | None = None, *, pushes_down: bool = True
    ) -> None:
        config: dict[str, Any] = {**_SETTINGS, "temp_directory": str(spill or "")}
        self._database = duckdb.connect(config=config)
        self._sessions: list[duckdb.DuckDBPyConnection] = []
        self._defined: set[str] = set()
        self._catalogs: dict[str, str] = {}
        self.remotes: dict[str, Remote] = {}
        self.pushes_down = pushes_down
        self.cluster: Cluster | None = None
        self._spill = spill
        self._is_confined = False
        self._standing_feed: Callable[[], pa.RecordBatchReader | None] = lambda: None
        self._main = self.session()
        if memory is not None:
            try:
                self._main.execute(f"SET memory_limit = {DIALECT.text(memory)}")
            except duckdb.Error:
                raise UsageError(f"Give the memory as 500MB or 2GB, not {memory!r}.") from None

    def __enter__(self) -> "DuckDbEngine":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        sessions, self._sessions = self._sessions, []
        for session in (*sessions, self._database):
            session.close()

    def interrupt(self) -> None:
        """Stop every query, from any thread. One that gives no rows may never see a signal."""
        for session in list(self._sessions):
            with suppress(duckdb.Error):  # It has just been closed.
                session.interrupt()

    def session(self) -> duckdb.DuckDBPyConnection:
        """A further connection, with its own transaction, that sees the same work tables."""
        session = self._database.cursor()
        session.execute(_SESSION)
        self._sessions.append(session)
        return session

    def confine(self, databases: Iterable[Path]) -> None:
        """From now on SQL reaches these database files and the spill folder, and nothing else."""
        allowed = {
            "paths": [f"{path}{suffix}" for path in databases for suffix in _DATABASE_SUFFIXES],
            "directories": [str(self._spill)] if self._spill else [],
            "configs": list(_UNLOCKED),
        }
        for kind, texts in allowed.items():
            self._main.execute(f"SET allowed_{kind} = [{', '.join(map(DIALECT.text, texts))}]")
        self._main.execute(
            "SET allow_persistent_secrets = false; SET autoload_known_extensions = false;"
            "SET enable_external_access = false; SET lock_configuration = true"
        )
        self._is_confined = True

    def readable(self, path: Path) -> Path:
        """A file, or a copy of it where SQL may read it."""
        return Path(shutil.copyfile(path, self._scratch_file())) if self._is_confined else path

    def _scratch_file(self) -> Path:
        assert self._spill is not None
        self._spill.mkdir(parents=True, exist_ok=True)
        return self._spill / uuid4().hex

    def name_catalog(self, connection: str, catalog: str) -> None:
        """Say which attached database holds a connection's tables."""
        self._catalogs[connection] = catalog

    @contextmanager
    def feeding(self, feed: Callable[[], pa.RecordBatchReader | None]) -> Iterator[None]:
        usual, self._standing_feed = self._standing_feed, feed
        try:
            yield
        finally:
            self._standing_feed = usual

    @contextmanager
    def _reading(
        self, sql: str, feed: pa.RecordBatchReader | None, connection: str | None
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        """A session of its own for one query, since that may be fed from another's result."""
        feed = feed or self._standing_feed()
        watched = _Feed(feed) if feed else None
        session = self.session()
        try:
            with translated_errors():
                self._define_macros(sql)
                if watched:
                    session.register(FEED, watched)
                if connection:
                    catalog = DIALECT.quote(self._catalogs[connection])
                    search = DIALECT.text(f"{catalog}.main,memory.main")
                    session.execute(f"USE {catalog}; SET search_path = {search}")
                yield session
        except RunError:
            if watched and watched.error:
                raise watched.error from None
            raise
        finally:
            if session in self._sessions:
                self._sessions.remove(session)
                session.close()

    def create(
        self, table: str, sql: str, feed: pa.RecordBatchReader | None, connection: str | None
    ) -> None:
        with self._reading(sql, feed, connection) as session:
            session.execute(f"CREATE TABLE {DIALECT.work_table(table)} AS {sql}")

    def drop(self, table: str) -> None:
        with suppress(duckdb.Error):
            self._main.execute(f"DROP TABLE {DIALECT.work_table(table)}")

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with translated_errors():
            self._define_macros(sql)
            return self._main.execute(sql).fetchall()

    def stream(
        self, sql: str, feed: pa.RecordBatchReader | None = None, connection: str | None = None
    ) -> pa.RecordBatchReader:
        def schema_and_batches() -> Iterator[Any]:
            with self._reading(sql, feed, connection) as session:
                # Room to work ahead while the reader is busy with a batch.
                session.execute("SET streaming_buffer_size = '32MB'")
                reader = session.sql(sql).to_arrow_reader(_BATCH_ROWS)
                yield reader.schema
                yield from reader

        result = schema_and_batches()
        return pa.RecordBatchReader.from_batches(next(result), result)

    def write_text(self, sql: str, path: Path, layout: TextLayout) -> int:
        # DuckDB's own quoting also quotes `#`, and nulls under `force_quote`.
        options = {
            "FORMAT": "csv",
            "QUOTE": "",
            "ESCAPE": "",
            "DELIMITER": layout.delimiter,
            "NEW_LINE": layout.line_end,
            "HEADER": str(layout.has_header),
            "NULLSTR": layout.null_text,
            "COMPRESSION": layout.compression or "none",
        }
        return self._copy(sql, path, options)

    def write_parquet(self, sql: str, path: Path, metadata: Mapping[str, str] | None = None) -> int:
        pairs = [f"{DIALECT.text(k)}: {DIALECT.text(v)}" for k, v in (metadata or {}).items()]
        more = f", KV_METADATA {{{', '.join(pairs)}}}" if pairs else ""
        # DuckDB would mark a column as required if it has no null, so that daily files differ.
        optional = f"SELECT TRY(COLUMNS(*)) FROM ({sql})"
        return self._copy(optional, path, {"FORMAT": "parquet"}, more)

    def _copy(self, sql: str, path: Path, options: dict[str, str], more: str = "") -> int:
        listed = (
            ", ".join(f"{name} {DIALECT.text(value)}" for name, value in options.items()) + more
        )
        written = self._scratch_file() if self._is_confined else path
        target = DIALECT.text(str(written))
        with self._reading(sql, None, None) as session:
            statement = f"COPY ({sql}) TO {target} ({listed}, USE_TMP_FILE false)"
            ((count,),) = session.execute(statement).fetchall()
        if written != path:
            with translated_errors():
                if path.exists():
                    shutil.copymode(path, written)
                shutil.move(written, path)
        return int(count)

    def _define_macros(self, sql: str) -> None:
        for name in _MACRO_CALL.findall(sql):
            if name in _MACROS and name not in self._defined:
                self._defined.add(name)
                signature, body = _MACROS[name]
                self._define_macros(body)
                self._main.execute(f"CREATE MACRO memory.main.{signature} AS ({body})")


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turn DuckDB's errors into ones for users, without the generated SQL that they quote."""
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.OutOfMemoryException as error:
        raise OutOfMemory(f"{_first_lines(error)} Allow more with --memory.") from None
    except duckdb.PermissionException as error:
        raise RunError(f"{_first_lines(error)}. {CONFINED_SQL}") from None
    except (duckdb.Error, OSError) as error:
        if str(error).startswith(_OVERFLOWS):
            raise SumOverflow(f"a sum or a product needs more than {MAX_DIGITS} digits.") from None
        raise RunError(_first_lines(error)) from None
    except RuntimeError as error:
        # This is how DuckDB reports Ctrl-C during a query.
        if "interrupted" in str(error).lower():
            raise KeyboardInterrupt from None
        raise


def _first_lines(error: Exception) -> str:
    return " ".join(str(error).split("\n\n")[0].split())
