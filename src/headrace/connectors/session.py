"""The connections of one command, each opened when it is first used."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from headrace.connectors.base import (
    CONNECTIONS,
    Connection,
    DatabaseConnection,
    Opening,
    StoreConnection,
)
from headrace.connectors.database import Database
from headrace.connectors.folder import LocalStore
from headrace.connectors.store import Store
from headrace.engines.cluster import Cluster
from headrace.engines.duckdb.engine import DuckDbEngine
from headrace.model.errors import CompileError, Mistake, RunError, UsageError, unknown
from headrace.model.project import Project
from headrace.model.settings import InvalidSettings, validate

C = TypeVar("C", bound=Connection)

_HOLDS = {StoreConnection: "files", DatabaseConnection: "tables"}
OVERRIDABLE = ("warehouse", "database", "schema", "role")
"""Never an account or a host, which would send the password elsewhere."""


def setting_names(model: type[Connection]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def overridable(model: type[Connection]) -> list[str]:
    return [name for name in OVERRIDABLE if name in setting_names(model)]


class Session:
    def __init__(
        self,
        project: Project,
        environment: str | None = None,
        *,
        notify: Callable[[str], None] = lambda message: None,
        spill: Path | None = None,
        memory: str | None = None,
        engine: str = "auto",
        run: str | None = None,
    ) -> None:
        self.project = project
        self.environment = environment
        self._entries = project.entries("connections", environment)
        self.run = run
        self._engine = engine
        self.variables: dict[str, str] = {}
        """As in `Opening`, and the overrides. Set them before any database is opened."""
        self._notify = notify
        self.spill = spill
        self.memory = memory
        self._databases: dict[str, tuple[str, Database]] = {}
        self._starting: Future[DuckDbEngine] | None = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.reset()

    def reset(self) -> None:
        """Roll back and close everything. What is used afterwards is opened afresh."""
        databases, self._databases = self._databases, {}
        try:
            for _name, database in databases.values():
                database.close()
        finally:
            if "engine" in vars(self):
                with vars(self).pop("engine") as engine:
                    if engine.cluster:
                        engine.cluster.close()

    def interrupt(self) -> None:
        """Stop the statements that are in progress. Any thread may call this."""
        if engine := vars(self).get("engine"):
            engine.interrupt()
            if engine.cluster:
                engine.cluster.interrupt()
        for _name, database in list(self._databases.values()):
            with suppress(RunError):
                database.interrupt()

    def start_engine(self) -> None:
        """Let the engine start on another core, while the caller reads the flow."""
        pool = ThreadPoolExecutor(1)
        self._starting = pool.submit(DuckDbEngine, self.spill, self.memory)
        pool.shutdown(wait=False)

    @cached_property
    def engine(self) -> DuckDbEngine:
        starting, self._starting = self._starting, None
        engine = starting.result() if starting else DuckDbEngine(self.spill, self.memory)
        if self.project.access.is_confined:
            engine.confine(self._embedded_files())
        self._equip(engine, self._engine)
        return engine

    def plan_for(self, engine: str) -> None:
        """Choose the engine only now, so that what has been worked out so far needed no cluster."""
        self._equip(self.engine, engine)

    def _equip(self, engine: DuckDbEngine, chosen: str) -> None:
        engine.pushes_down = chosen != "duckdb"
        if chosen == "spark":
            names = [n for n, (given, _) in self._entries.items() if given.get("type") == "spark"]
            if len(names) > 1:
                advice = "Keep one, and give the others its name in environments of their own."
                raise UsageError(f"Connections {', '.join(names)} are all Spark's. {advice}")
            engine.cluster = cluster = self.cluster(next(iter(names), None))
            engine.remotes[cluster.site] = cluster

    def cluster(self, name: str | None) -> Cluster:
        from headrace.connectors.spark.cluster import SparkCluster

        return SparkCluster(self, name)

    def _embedded_files(self) -> Iterator[Path]:
        access = self.project.access
        for given, _ in self._entries.values():
            if given.get("type") == "duckdb":
                with suppress(Mistake):  # Whoever opens the connection is told.
                    path = access.data_path(str(access.resolve(given).get("path")))
                    yield from {path, Path(os.path.realpath(path))}

    def check(self, name: str, kind: type[C]) -> type[C]:
        """That a connection exists and is of a kind, without touching a variable or a secret."""
        if name not in self._entries:
            raise unknown("connection", name, self._entries, ("connection",))
        given, at = self._entries[name]
        try:
            if not isinstance(given.get("type"), str):
                raise Mistake(f"Give it a type: {', '.join(CONNECTIONS.names())}.")
            model = CONNECTIONS.get(given["type"], ("type",))
        except Mistake as mistake:
            raise CompileError([self.project.document.problem(mistake, at)]) from None
        if not issubclass(model, kind):
            held = _HOLDS.get(kind, "messages")
            message = f"Connection {name} is a {given['type']}, which holds no {held}."
            raise Mistake(message, "wrong-connection", ("connection",))
        return model

    def settings(self, name: str, kind: type[C]) -> C:
        model = self.check(name, kind)
        given, at = self._entries[name]
        try:
            resolved = self.project.access.connection(given, at) | self._overrides(name)
            settings = validate(model, {k: v for k, v in resolved.items() if k != "type"})
            limits = self.project.access.connection_limits(given["type"], vars(settings))
            return settings.model_copy(update=limits)
        except InvalidSettings as invalid:
            mistakes = invalid.mistakes
        except Mistake as mistake:
            mistakes = [mistake]
        mask = self.project.access.mask
        masked = (Mistake(mask(str(each)), each.code, each.at) for each in mistakes)
        raise CompileError(self.project.document.problem(mistake, at) for mistake in masked)

    def overrides_in(self, given: Mapping[str, str]) -> dict[str, str]:
        """Those of a run's parameters that are named `CONNECTION.SETTING`."""
        return {name: v for name, v in given.items() if name.rpartition(".")[0] in self._entries}

    def set_variable(self, name: str, value: str) -> None:
        """Set a driver's variable, or as `CONNECTION.SETTING` override a connection's setting."""
        connection, _, setting = name.rpartition(".")
        if not connection:
            self.project.access.allow_variable(name)
        elif setting not in (known := overridable(self.check(connection, Connection))):
            choices = f"only its {', '.join(known)}" if known else "none of its settings"
            message = f"A run cannot override {name}. Of {connection}, it may set {choices}."
            raise Mistake(message, "fixed-setting")
        self.variables[name] = value

    def _overrides(self, connection: str) -> dict[str, str]:
        parts = ((*name.rpartition("."), value) for name, value in self.variables.items())
        return {setting: value for of, _, setting, value in parts if of == connection and value}

    def store(self, name: str | None) -> Store:
        if name is None:
            return LocalStore(self.project.access)
        return self.settings(name, StoreConnection).open(self.project.access)

    def identity(self, name: str) -> str:
        return self.settings(name, DatabaseConnection).identity(self.project.access)

    def database(self, name: str, *, will_write: bool = False) -> Database:
        """The first call settles whether it can be written. Two names for one database share it."""
        identity = self.identity(name)
        if identity not in self._databases:
            opening = Opening(
                name,
                self.project.access,
                self.engine,
                will_write,
                self._notify,
                self.run,
                self.variables,
            )
            settings = self.settings(name, DatabaseConnection)
            for secret in filter(None, settings.secrets()):
                self.project.access.protect(secret)
            self._databases[identity] = name, settings.open(opening)
        return self._databases[identity][1]

    def roll_back(self) -> None:
        for _, database in self._databases.values():
            database.rollback()

    def opened_as(self, name: str) -> str:
        """The name under which a connection's database was opened."""
        self.database(name)
        return self._databases[self.identity(name)][0]

    def open_all(self, read: Iterable[str], written: Iterable[str]) -> None:
        """Open databases in one order for all runs, so that two never wait for each other."""
        to_write = {self.identity(name) for name in written}
        for name in sorted({*read, *written}, key=lambda name: (self.identity(name), name)):
            self.database(name, will_write=self.identity(name) in to_write)
