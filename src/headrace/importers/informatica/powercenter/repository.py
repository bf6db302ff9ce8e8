"""The objects of all exported folders, since a job may use what another file holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml.etree import _Element as Element

from headrace.importers.exports import Export, closeness
from headrace.importers.informatica.model import VENDOR
from headrace.importers.properties import Properties, Unconvertible
from headrace.model.names import fold


def attributes(element: Element | None) -> dict[str, str]:
    return {} if element is None else {str(k): str(v) for k, v in element.attrib.items()}


def settings_of(element: Element | None) -> dict[str, str]:
    """Those that the client tools list under Properties."""
    found = () if element is None else element.iterchildren("TABLEATTRIBUTE", "ATTRIBUTE")
    return {each.get("NAME", ""): each.get("VALUE", "") for each in found}


def name_of(element: Element) -> str:
    return str(element.get("NAME", ""))


def properties_of(stage: str, element: Element, known: tuple[str, ...] = ()) -> Properties:
    """Its XML attributes and settings. A child that is not `known` counts as a property too."""
    tags = {str(each.tag) for each in element} - {"TABLEATTRIBUTE", "ATTRIBUTE", *known}
    own = Properties(
        VENDOR, stage, attributes(element) | settings_of(element) | dict.fromkeys(tags)
    )
    own.took(["NAME", "DESCRIPTION"])
    return own


def add_values(own: Properties, more: dict[str, str]) -> None:
    own.values = {**own.values, **more}


@dataclass(eq=False)
class Folder:
    element: Element
    file: str
    repository: "Repository"
    _objects: dict[tuple[str, str], list[Element]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for each in self.element:
            key = str(each.tag), fold(name_of(each))
            self._objects.setdefault(key, []).append(each)

    @property
    def name(self) -> str:
        return name_of(self.element)

    def own(self, tag: str, name: str, database: str | None = None) -> Element | None:
        """Sources of one name are told apart by the database that they were imported from."""
        found = self._objects.get((tag, fold(name)), ())
        return next((e for e in found if database in (None, e.get("DBDNAME", database))), None)

    def find(self, tag: str, name: str, database: str | None = None) -> "Found | None":
        """An object, or the one that a shortcut of its name stands for."""
        for folder in self.repository.nearest(self, self.name):
            if (element := folder.own(tag, name, database)) is not None:
                return Found(element, folder)
            shortcut = folder.own("SHORTCUT", name, database)
            kind = "" if shortcut is None else shortcut.get("OBJECTTYPE", "")
            if shortcut is not None and (kind == tag or "MAPPLET" in (kind, tag)):
                return self._referred(shortcut, tag)
        return None

    def _referred(self, shortcut: Element, tag: str) -> "Found | None":
        name, database = shortcut.get("REFOBJECTNAME", ""), shortcut.get("REFERENCEDDBD") or None
        for folder in self.repository.nearest(self, shortcut.get("FOLDERNAME", "")):
            if (element := folder.own(tag, name, database)) is not None:
                return Found(element, folder)
        return None

    def get(self, tag: str, name: str, database: str | None = None) -> "Found":
        if found := self.find(tag, name, database):
            return found
        raise Unconvertible(f"A {tag.lower()} that is not in the export")


@dataclass(frozen=True)
class Found:
    element: Element
    folder: Folder


@dataclass
class Repository:
    folders: list[Folder] = field(default_factory=list)
    ambiguous_functions: set[str] = field(default_factory=set)
    """Those that folders define differently, in lower case. A project has one of each name."""

    def add(self, export: Export) -> None:
        found = export.xml().iterfind("REPOSITORY/FOLDER")
        self.folders += [Folder(each, export.name, self) for each in found]

    def nearest(self, near: Folder, name: str) -> list[Folder]:
        """The exports of one folder, starting with the same file and those beside it."""
        found = (each for each in self.folders if fold(each.name) == fold(name))
        return sorted(found, key=lambda each: -closeness(each.file, near.file))

    def objects(self, tag: str) -> Iterator[Found]:
        for folder in self.folders:
            yield from (Found(each, folder) for each in folder.element.iterchildren(tag))
