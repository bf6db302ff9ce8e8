"""Reads a DSX file, or the XML export of the same records."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from headrace.importers.exports import Export, Unreadable

_FENCE = "=+=+=+="
_RECORD_DEPTH = 3
_HEADER = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*BEGIN HEADER\s")
_XML_ROOT = re.compile(rb"<DSExport[\s>]")
_CHARACTER_SET = re.compile(rb'CharacterSet "([^"]*)"')
_ESCAPE = re.compile(r'\\(?:([\\"])|\(([0-9A-Fa-f]{1,6})\))')
_COMPILED = re.compile(r"^BEGIN (DSEXECJOB)\b.*?^END \1\b", re.MULTILINE | re.DOTALL)
_XML_SECTIONS = {
    "Job": "DSJOB",
    "SharedContainer": "DSSHAREDCONTAINER",
    "TableDefinitions": "DSTABLEDEFS",
    "ParameterSets": "DSPARAMETERSETS",
    "Routines": "DSROUTINES",
}


@dataclass
class Record:
    """A block of an export, such as a job, a stage, one end of a link or a column."""

    values: dict[str, str] = field(default_factory=dict)
    collections: dict[str, list["Record"]] = field(default_factory=dict)

    def of(self, collection: str) -> list["Record"]:
        return self.collections.get(collection, [])

    def add(self, collection: str, member: "Record") -> "Record":
        self.collections.setdefault(collection, []).append(member)
        return member


def recognizes(export: Export) -> bool:
    return bool(_HEADER.match(export.head) or _XML_ROOT.search(export.head[:1024]))


def records_of(export: Export) -> Record:
    """The whole file. Its collections are `DSJOB` and the like, and theirs is `DSRECORD`."""
    if not _HEADER.match(export.head):
        return _from_xml(export.xml())
    text = _decoded(export)
    text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    return _parsed(iter(_COMPILED.sub("", text).split("\n")))


def unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda match: match[1] or chr(int(match[2], 16)), text)


def _decoded(export: Export) -> str:
    named = _CHARACTER_SET.search(export.head)
    name = named[1].decode("latin-1") if named else ""
    if export.data.startswith(codecs.BOM_UTF8):
        name = "utf-8-sig"
    try:
        return export.data.decode("cp1252" if name in ("", "ENGLISH") else name)
    except UnicodeError as error:
        raise Unreadable(f"It is not in the CharacterSet that it names ({error}).") from None
    except LookupError:
        raise Unreadable(f"Its character set, {name}, is not known.") from None


def _parsed(lines: Iterator[str]) -> Record:
    whole = Record()
    open_blocks = [whole]
    collection = ""
    for line in lines:
        key, _, rest = line.strip().partition(" ")
        block = open_blocks[-1]
        if key == "BEGIN" and rest == "DSSUBRECORD":
            # The line before the first sub-record names their collection.
            if block.values and not collection:
                collection, _ = block.values.popitem()
            open_blocks.append(block.add(collection, Record()))
        elif key == "BEGIN":
            open_blocks.append(block.add(rest, Record()))
        elif key == "END":
            if block is whole:
                raise Unreadable(f"This is damaged: END {rest} ends nothing.")
            open_blocks.pop()
        elif key:
            is_member = len(open_blocks) > _RECORD_DEPTH
            collection = collection if is_member else ""
            block.values[key] = _fenced(lines) if rest == _FENCE else unescaped(rest[1:-1])
    if len(open_blocks) > 1:
        raise Unreadable("This is cut off before its end. Export it again.")
    return whole


def _fenced(lines: Iterator[str]) -> str:
    inside = []
    for line in lines:
        if line.strip() == _FENCE:
            break
        inside.append(line)
    return unescaped("\n".join(inside))


def _from_xml(root: etree._Element) -> Record:
    whole = Record()
    for section in root:
        block = Record({"Identifier": section.get("Identifier", "")})
        whole.add(_XML_SECTIONS.get(str(section.tag), str(section.tag)), block)
        for element in section.iterfind("Record"):
            record = block.add("DSRECORD", _xml_record(element))
            record.values["Identifier"] = element.get("Identifier", "")
            record.values["OLEType"] = f"C{element.get('Type', '')}"
    return whole


def _xml_record(element: etree._Element) -> Record:
    # Only control characters are escaped here, so a backslash stands for itself.
    def text(given: str) -> str:
        return re.sub(r"\\\(([0-9A-Fa-f]{1,2})\)", lambda match: chr(int(match[1], 16)), given)

    return Record(
        {each.get("Name", ""): text(each.text or "") for each in element.iterfind("Property")},
        {
            each.get("Name", ""): [_xml_record(member) for member in each]
            for each in element.iterfind("Collection")
        },
    )
