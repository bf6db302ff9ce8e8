"""The files that a file target becomes: the one that it names, or a folder's parts."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from headrace.compiler.compiled import Compiled
from headrace.connectors.parts import PART, require_whole
from headrace.connectors.store import Store, StoredFile
from headrace.engines.execution import Execution
from headrace.model.errors import RunError
from headrace.runtime.landing import stage_marker
from headrace.stages.effects import FileTarget
from headrace.state.journal import FileStep, FolderStep

_EXISTS = "it exists, and `if_exists` is `fail`."


@dataclass
class Destination:
    stage: str
    target: FileTarget
    store: Store
    step: FileStep | FolderStep

    @property
    def files(self) -> list[FileStep]:
        return self.step.parts if isinstance(self.step, FolderStep) else [self.step]

    def is_there(self) -> bool:
        if self.target.part_suffix is not None:
            return bool(_parts(self.store, self.target.path))
        return self.file_to_keep() is not None

    def file_to_keep(self) -> StoredFile | None:
        """The file whose rows come before the new ones."""
        target, store = self.target, self.store
        if target.if_exists == "replace":
            return None
        if target.part_suffix is not None:
            if target.if_exists == "fail" and _parts(store, target.path):
                raise RunError(_EXISTS)
            return None
        # A name with `[` in it may also find others, as a pattern.
        wanted = store.identity(target.path)
        found = (f for f in store.find(target.path) if store.identity(store.path_of(f)) == wanted)
        old = next(found, None)
        if old and target.if_exists == "fail":
            raise RunError(_EXISTS)
        return old

    def prepare_landing(self, run: str, scratch: Path) -> None:
        """Once a folder's parts are staged."""
        step, store = self.step, self.store
        if isinstance(step, FolderStep):
            if self.target.if_exists == "replace":
                new = {part.path for part in step.parts}
                step.old = [path for path in _parts(store, step.path) if path not in new]
            else:
                require_whole(store, step.path)
            stage_marker(step, store, run, scratch)


def destinations(
    compiled: Compiled, execution: Execution, rows: dict[str, int]
) -> list[Destination]:
    found = []
    cluster, targets = execution.engine.cluster, list(compiled.effects(FileTarget))
    folders = Counter(stage.name for stage, _ in targets)
    for stage, target in targets:
        name, connection = stage.name, target.connection
        store = compiled.outline.session.store(connection)
        step: FileStep | FolderStep = FileStep(stage=name, connection=connection, path=target.path)
        if target.part_suffix is not None:
            first, count = 0, 1
            if cluster and execution.program.step_of(target.reading).site:
                count = cluster.tasks_for(rows[name] // folders[name], is_table=False)
            if target.if_exists == "append":
                first = max(_parts(store, target.path).values(), default=-1) + 1
            numbers = range(first, first + count)
            paths = [f"{target.path}part-{number:05d}{target.part_suffix}" for number in numbers]
            parts = [FileStep(stage=name, connection=connection, path=path) for path in paths]
            step = FolderStep(connection=connection, path=target.path, parts=parts)
        found.append(Destination(name, target, store, step))
    return found


def _parts(store: Store, folder: str) -> dict[str, int]:
    """The path and the number of each part that a folder has."""
    inside = store.identity(folder + "part").removesuffix("part")
    names = (store.identity(store.path_of(f)).removeprefix(inside) for f in store.find(folder))
    return {folder + part[0]: int(part[1]) for part in map(PART.fullmatch, names) if part}
