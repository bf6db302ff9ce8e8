"""Tells a true first load from one whose saved state is lost, as in a fresh clone.

A database's ledger notes each source and key sequence that has fed it, under a subject that every
copy of the project shares. Files have no ledger, so there the project must know the target.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from headrace.compiler.compiled import Compiled
from headrace.connectors.database import Database
from headrace.connectors.statements import ledger_subject
from headrace.connectors.tables import Load
from headrace.model.errors import RunError
from headrace.runtime.destinations import Destination
from headrace.stages.effects import ArchiveFiles, StateKey
from headrace.state.saved import SavedStates


class _Keeper(NamedTuple):
    stage: str
    key: StateKey

    @property
    def subject(self) -> str:
        key = self.key
        return ledger_subject("fed", key.flow, key.environment, key.source, *key.targets)


@dataclass(frozen=True)
class FirstLoads:
    compiled: Compiled
    saved: SavedStates
    moved: Collection[StateKey]

    @cached_property
    def _keepers(self) -> list[_Keeper]:
        """A source that archives its files cannot read them again."""
        outline = self.compiled.outline
        archiving = {stage.name for stage, _ in self.compiled.effects(ArchiveFiles)}
        names = (name for name in outline.incremental_stages if name not in archiving)
        keepers = (_Keeper(name, outline.state_key(name)) for name in names)
        return [each for each in keepers if each.key in self.moved]

    @property
    def subjects(self) -> list[str]:
        return [each.subject for each in self._keepers]

    def _starting(self, target: str) -> Iterator[_Keeper]:
        """Those that feed a target, and have neither been saved nor reset."""
        for keeper in self._keepers:
            fed = self.compiled.outline.graph.downstream(keeper.stage)
            if target in fed and not self.saved.knows(keeper.key):
                yield keeper

    def check_tables(self, database: Database, loads: Sequence[Load]) -> None:
        """Rows that are read again harm only an insert, but keys that start again harm any load."""
        for load in (each for each in loads if each.preparation == "none"):
            for keeper in self._starting(load.stage.partition(".")[0]):
                harms = load.mode == "insert" or keeper.stage not in self.compiled.outline.sources
                run = database.signer(keeper.subject) if harms else None
                if run and database.has_rows(load.table):
                    raise _lost(keeper, f"run {run} has already loaded {load.table[-1]} by it")

    def check_files(self, files: Sequence[Destination]) -> None:
        for file in (each for each in files if each.target.if_exists == "append"):
            for keeper in self._starting(file.stage):
                if not self.saved.knows_targets(keeper.key) and file.is_there():
                    raise _lost(keeper, f"{file.target.path} is there already")


def _lost(keeper: _Keeper, evidence: str) -> RunError:
    return RunError(
        f"Stage {keeper.stage}: it has no saved state, but {evidence}, so rows or keys may repeat. "
        "If the project was cloned or has lost its .headrace folder, bring that back, or say where "
        "to go on with `headrace state set`. To start from the beginning all the same, use "
        "`headrace state reset`."
    )
