"""Finds stages, connectors, file formats and languages, here or in other packages."""

from collections.abc import Mapping
from contextlib import suppress
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from headrace.model.errors import Location, Mistake, unknown

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")


class Registry(Generic[T]):
    """Imports an entry only when it is asked for, which keeps start-up short."""

    def __init__(self, what: str, group: str, built_in: Mapping[str, str]) -> None:
        self._what = what
        self._group = group
        self._built_in = built_in
        self._loaded: dict[str, T] = {}

    def names(self) -> list[str]:
        return list({**self._built_in, **self._added()})

    def __contains__(self, name: object) -> bool:
        """Unlike `names`, this looks through other packages only for a name that is not ours."""
        return isinstance(name, str) and (name in self._built_in or name in self._added())

    def get(self, name: str, at: Location = ()) -> T:
        if name in self._built_in:
            return cast(T, resolve_name(self._built_in[name]))
        if name not in self._loaded:
            self._loaded[name] = self._load(name, at)
        return self._loaded[name]

    def all(self) -> dict[str, T]:
        """Imports every entry. One that is broken is reported to whoever names it."""
        found = {}
        for name in self.names():
            with suppress(Mistake):
                found[name] = self.get(name)
        return found

    def _load(self, name: str, at: Location) -> T:
        entry = self._added().get(name)
        if entry is None:
            raise unknown(self._what, name, self.names(), at)
        try:
            return cast(T, entry.load())
        except Exception as error:  # Another package's code can raise anything.
            message = f"The {self._what} {name} cannot be loaded from {entry.value}: {error}."
            raise Mistake(f"{message} Reinstall its package.", "broken-plugin", at) from None

    def _added(self) -> "dict[str, EntryPoint]":
        from importlib.metadata import entry_points

        return {entry.name: entry for entry in entry_points(group=self._group)}
