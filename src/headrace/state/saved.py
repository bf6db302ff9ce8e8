"""Saved state. A run's new state waits here until its load is published."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

import pyarrow as pa

from headrace.model.errors import Mistake
from headrace.model.project import YAML_SUFFIXES
from headrace.stages.effects import SavedState, StateKey, StateOrigin
from headrace.state.database import StateDatabase

_KEY = "(flow, environment, source, target) = (?, ?, ?, ?)"
_COLUMNS = "flow, environment, source, target, summary, rows"
_ORIGIN = "origin"


def _packed(key: StateKey, state: SavedState) -> tuple[str, bytes | None]:
    summary = json.dumps(state.summary | {_ORIGIN: key.origin and asdict(key.origin)})
    if state.rows is None:
        return summary, None
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, state.rows.schema, options=options) as writer:
        writer.write_table(state.rows)
    return summary, sink.getvalue().to_pybytes()


def _rows_of(key: StateKey) -> list[tuple[str, ...]]:
    return [(key.flow, key.environment, key.source, target) for target in key.targets]


@dataclass(frozen=True)
class SavedStates:
    """State is kept for each target, so that a target added later cannot silently reset it."""

    database: StateDatabase

    def load(self, key: StateKey) -> SavedState | None:
        key = self._inherited(key)
        if earlier := self._before_change(key):
            message = (
                f"It has saved state from when it loaded {earlier.source} into "
                f"{', '.join(earlier.targets)}, and its source or an address has changed since. "
                "If these are the same rows, go on with `headrace state keep`. To load all of "
                "them, use `headrace state reset`."
            )
            raise Mistake(message, "state-moved")
        return self._read(key)

    def knows(self, key: StateKey) -> bool:
        """Whether state was ever saved, set or reset."""
        return self._has(self._inherited(key))

    def knows_targets(self, key: StateKey) -> bool:
        """Whether the same holds for any source of a key's targets."""
        sql = "SELECT 1 FROM saved_state WHERE target = ? LIMIT 1"
        return any(self.database.ask(sql, [target]) for target in key.targets)

    def _has(self, key: StateKey) -> bool:
        sql = f"SELECT 1 FROM saved_state WHERE {_KEY}"
        return any(self.database.ask(sql, row) for row in _rows_of(key))

    def _read(self, key: StateKey) -> SavedState | None:
        found = [self._of_target(row) for row in _rows_of(key)]
        if any(each != found[0] for each in found):
            message = (
                f"Its targets ({', '.join(key.targets)}) have been loaded up to different points, "
                "so one would miss rows or get them twice. Load the one that is behind in a flow "
                "of its own, or choose one point with `headrace state set` or `state reset`."
            )
            raise Mistake(message, "state-differs", ("incremental",))
        if found[0] is None:
            return None
        summary, rows = found[0]
        return SavedState(summary, pa.ipc.open_stream(rows).read_all() if rows else None)

    def _of_target(self, row: tuple[str, ...]) -> tuple[dict[str, Any], bytes | None] | None:
        """State that has been reset keeps only its origin."""
        for text, rows in self.database.ask(
            f"SELECT summary, rows FROM saved_state WHERE {_KEY}", row
        ):
            if summary := {name: v for name, v in json.loads(text).items() if name != _ORIGIN}:
                return summary, rows
        return None

    def _kin(self, key: StateKey) -> list[StateKey]:
        """For a key without state, those under which the same stage may have saved it."""
        if key.origin is None or self._has(key):
            return []
        found = self.database.ask(
            f"SELECT flow, source, json_group_array(target), json_extract(summary, '$.{_ORIGIN}') o"
            " FROM saved_state WHERE environment = ? AND json_extract(o, '$.stage') = ?"
            " GROUP BY flow, source, o ORDER BY max(rowid) DESC",
            [key.environment, key.origin.stage],
        )
        return [
            StateKey(flow, key.environment, source, tuple(sorted(json.loads(targets))))
            for flow, source, targets, origin in found
            if key.origin.is_like(StateOrigin(**json.loads(origin)))
            and (flow == key.flow or self._is_gone(flow))
        ]

    def _is_gone(self, flow: str) -> bool:
        return flow.endswith(YAML_SUFFIXES) and not (self.database.folder.parent / flow).exists()

    def _inherited(self, key: StateKey) -> StateKey:
        """Where the state is of a flow that was renamed, or of a pattern that was edited.

        It stays there, since a job may still run the earlier version.
        """
        names_files = bool(key.origin and key.origin.names_files)
        for other in self._kin(key):
            if set(other.targets) & set(key.targets) and (
                other.source == key.source or names_files
            ):
                return replace(key, flow=other.flow, source=other.source)
        return key

    def _before_change(self, key: StateKey) -> StateKey | None:
        """Only a person can tell whether an edited query or a new address has the same rows."""
        return next(iter(self._kin(key)), None)

    def keep(self, key: StateKey) -> None:
        """Go on with the state from before a change."""
        with self.database.transaction():
            if earlier := self._before_change(self._inherited(key)):
                self.replace(key, self._read(earlier))
                for row in _rows_of(earlier):
                    self.database.ask(f"DELETE FROM saved_state WHERE {_KEY}", row)

    def replace(self, key: StateKey, state: SavedState | None) -> None:
        with self.database.transaction():
            for row in _rows_of(self._inherited(key)):
                sql = "INSERT OR REPLACE INTO saved_state VALUES (?, ?, ?, ?, ?, ?)"
                self.database.ask(sql, [*row, *_packed(key, state or SavedState({}))])

    def propose(self, run_id: str, key: StateKey, state: SavedState) -> None:
        if not any(key.targets):
            return  # Rows that reach no target have not been loaded.
        packed = _packed(key, state)
        for row in _rows_of(self._inherited(key)):
            sql = "INSERT INTO pending_state VALUES (?, ?, ?, ?, ?, ?, ?)"
            self.database.ask(sql, [run_id, *row, *packed])

    def settle(self, run_id: str, *, has_landed: bool) -> None:
        if has_landed:
            pending = f"SELECT {_COLUMNS} FROM pending_state WHERE run = ?"
            self.database.ask(f"INSERT OR REPLACE INTO saved_state {pending}", [run_id])
        self.database.ask("DELETE FROM pending_state WHERE run = ?", [run_id])
