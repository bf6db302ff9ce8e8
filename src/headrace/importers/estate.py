"""All that one import makes: jobs, and the connections and definitions that they share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from headrace.importers.drafts import Draft, Kind, fresh_name
from headrace.importers.exports import Export, Skipped, Unreadable
from headrace.model.documents import FORMAT
from headrace.model.names import find
from headrace.model.parameters import REFERENCE

_IMPORTED = "Imported: "


@dataclass
class Estate:
    connections: dict[str, dict[str, Any]] = field(default_factory=dict)
    """It starts with those that the project has. They are never changed."""
    files_folder: str | None = None
    """Where every file is to be found, whatever folder the jobs name."""
    drafts: list[Draft] = field(default_factory=list)
    shared: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Table definitions, parameter sets and functions, by their paths."""
    skipped: list[Skipped] = field(default_factory=list)
    used_connections: dict[str, None] = field(default_factory=dict)
    _stems: dict[str, list[str]] = field(default_factory=dict)
    """The names of the jobs' files, by folder."""

    @contextmanager
    def reading(self, export: Export | str) -> Iterator[None]:
        """Around the reading of one file. If that fails, it is named, and the others go on."""
        name = export if isinstance(export, str) else export.name
        try:
            yield
        except Unreadable as error:
            self.skipped.append(Skipped(name, str(error)))
        except Exception as error:  # An export can lack anything that its format promises.
            self.skipped.append(
                Skipped(name, f"This is damaged, or in a form not known: {error!r}")
            )

    def draft(self, kind: Kind, name: str, origin: str, folder: str = "") -> Draft:
        """Start a job. Its file is settled now, so that others can name it before it is filled."""
        parts = [fresh_name(part, []) for part in re.split(r"[/\\]", folder) if part.strip(". ")]
        place = PurePosixPath(f"{kind}s", *parts)
        stems = self._stems.setdefault(str(place).lower(), [])
        stems.append(fresh_name(name, stems))
        self.drafts.append(Draft(name, kind, f"{place}/{stems[-1]}.yaml", origin))
        return self.drafts[-1]

    @contextmanager
    def filling(self, draft: Draft) -> Iterator[None]:
        """Around a whole job's conversion, so that half a job is never taken for ready."""
        try:
            yield
        except Exception as error:  # As in `reading`.
            draft.block("job", "A job in a form not known", {"cause": repr(error)})
        if not draft.stages:
            draft.block("job", "A job with no stages")

    def share(self, folder: str, name: str, content: Mapping[str, Any]) -> str:
        """Add a file under `tables`, `parameters` or `functions`, and give its name there."""
        whole, taken = {"format": FORMAT, **content}, list[str]()
        while True:
            taken.append(fresh_name(name, taken))
            path = f"{folder}/{taken[-1]}.yaml"
            other = find(path, self.shared.items())
            if other is None:
                self.shared[path] = whole
            if other in (None, whole):
                return taken[-1]

    def connection(
        self,
        wanted: str,
        origin: str,
        settings: Mapping[str, Any],
        *,
        secrets: Sequence[str] = (),
        missing: Sequence[str] = (),
    ) -> str:
        """The name of a database or folder. `origin` tells it from others, and holds no password.

        `secrets` and `missing` list the settings that someone has to fill in.
        """
        description = f"{_IMPORTED}{origin}".replace("${", "{")
        known = (
            n for n, each in self.connections.items() if each.get("description") == description
        )
        name = next(known, None) or fresh_name(wanted, self.connections)
        if name not in self.connections:
            stem = re.sub(r"[^A-Za-z0-9]+", "_", name)
            self.connections[name] = {
                **{key: value for key, value in settings.items() if value not in (None, "")},
                **{key: f"${{env:{stem.upper()}_{key.upper()}}}" for key in missing},
                **{key: f"${{secret:{stem}_{key}}}".lower() for key in secrets},
                "description": description,
            }
        self.used_connections[name] = None
        return name

    def file(self, path: str, defaults: Mapping[str, str] | None = None) -> dict[str, str]:
        """The `connection` and `path` of a file. `defaults` has those of the path's parameters."""
        path = path.strip().replace("\\", "/")
        if self.files_folder is not None:
            return self.folder(self.files_folder) | {"path": _base_name(path, defaults or {})}
        # A parameter may name any folder, so none can be fixed for it.
        fixed = re.split(r"[*?\[]|\$\{", path)[0]
        folder = fixed.rpartition("/")[0]
        if not folder:
            return {"path": path}
        return self.folder(folder) | {"path": path[len(folder) :].lstrip("/")}

    def folder(self, path: str) -> dict[str, str]:
        wanted = PurePosixPath(path).name or "files"
        settings = {"type": "folder", "path": path}
        return {"connection": self.connection(wanted, f"the folder {path}", settings)}


def _base_name(path: str, defaults: Mapping[str, str]) -> str:
    """A parameter is kept, unless its default holds a folder."""

    def filled(match: re.Match[str]) -> str:
        default = (find(match[1] or "", defaults.items()) or "").replace("\\", "/")
        return default if "/" in default else match[0]

    return REFERENCE.sub(filled, path).rstrip("/").rpartition("/")[2]
