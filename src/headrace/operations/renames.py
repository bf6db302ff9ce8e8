"""Tells what a change to a flow has renamed, and gives the flow's tests the new names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from headrace.model.documents import Document
from headrace.model.errors import Location
from headrace.model.flow import MAIN, Output
from headrace.model.names import fold
from headrace.model.project import Project
from headrace.operations.design.checking import CheckedStage, check
from headrace.operations.design.diagram import Diagram
from headrace.operations.design.drafts import Draft, content_of

_BY_STAGE = ("given", "expect")


@dataclass
class Renames:
    outputs: dict[str, str] = field(default_factory=dict)
    """The new name of each `STAGE.PORT` and stage, in that order."""
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """By an output's new name, and then by a column's folded old one."""

    @classmethod
    def between(cls, project: Project, before: Draft, after: Draft) -> Self:
        found = cls()
        # Under an owner that has looked nothing up, both sides know the same of their sources.
        old, new = (
            {stage.name: stage for stage in check(project, draft, "cached", __name__).stages}
            for draft in (before, after)
        )
        stages = _paired(*({name: s.type for name, s in each.items()} for each in (old, new)))
        settings = Diagram(content_of(after.document)).stages
        for name, stage in old.items():
            if now := new.get(stages.get(name, name)):
                found._note(stage, now, settings[now.name].get("map"))
        found.outputs |= stages
        return found

    def _note(self, old: CheckedStage, new: CheckedStage, mapping: object) -> None:
        ports = {port.name: port for port in new.ports}
        names = _renamed([port.name for port in old.ports], list(ports))
        for port in old.ports:
            if now := ports.get(names.get(port.name, port.name)):
                output = str(Output(new.name, now.name))
                if now.name != port.name:
                    self.outputs[str(Output(old.name, port.name))] = output
                columns = _renamed(*([each.name for each in p.columns] for p in (port, now)))
                # A table's column keeps its name where `map` places the renamed one in it.
                kept = mapping if isinstance(mapping, dict) and now.name == MAIN else ()
                self.columns[output] = {
                    fold(name): each
                    for name, each in columns.items()
                    if fold(name) not in map(fold, kept)
                }

    def applied(self, test: Document) -> Document:
        def moved(at: Location) -> Location:
            is_block = at[1:] and at[0] in _BY_STAGE
            return (at[0], self._output(str(at[1])), *at[2:]) if is_block else at

        content = {
            key: self._blocks(value) if key in _BY_STAGE and isinstance(value, dict) else value
            for key, value in test.content.items()
        }
        return replace(test, content=content, lines={moved(at): n for at, n in test.lines.items()})

    def _output(self, name: str) -> str:
        for old, new in self.outputs.items():
            if name == old or name.startswith((f"{old}.", f"{old}/")):
                return new + name.removeprefix(old)
        return name

    def _blocks(self, blocks: Mapping[str, Any]) -> dict[str, Any]:
        named = {n if self._output(n) in blocks else self._output(n): b for n, b in blocks.items()}
        return {n: _with_columns(each, self.columns.get(n, {})) for n, each in named.items()}


def _with_columns(block: Any, names: Mapping[str, str]) -> Any:
    """Rows in a `file` or a `text` keep their header, so the test then says what they lack."""

    def renamed(given: Any) -> Any:
        if not isinstance(given, list | dict):
            return given if given is None else names.get(fold(given), given)
        if isinstance(given, list):
            return list(map(renamed, given))
        keyed = {renamed(name): each for name, each in given.items()}
        return keyed if len(keyed) == len(given) else given

    def rows(given: Any) -> Any:
        is_rows = isinstance(given, list)
        return (
            [renamed(row) if isinstance(row, dict) else row for row in given] if is_rows else given
        )

    if not isinstance(block, dict):
        return rows(block)
    changes = {"rows": rows, "columns": renamed, "keys": renamed}
    return {key: changes[key](each) if key in changes else each for key, each in block.items()}


def _renamed(before: Sequence[str], after: Sequence[str]) -> dict[str, str]:
    pairs = _paired(dict.fromkeys(before, ""), dict.fromkeys(after, ""))
    return {old: new for old, new in pairs.items() if MAIN not in (old, new)}


def _paired(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """What is renamed keeps its kind, and its place after the names that stay."""

    def by_place(kinds: Mapping[str, str], others: Iterable[str]) -> dict[object, list[str]]:
        found: dict[object, list[str]] = {}
        last = ""
        for name, kind in kinds.items():
            if name in others:
                last = name
            else:
                found.setdefault((last, kind), []).append(name)
        return found

    gone, new = by_place(before, after), by_place(after, before)
    pairs = ((names, new.get(place, [])) for place, names in gone.items())
    return {k: v for olds, news in pairs for k, v in zip(olds, news, strict=False)}
