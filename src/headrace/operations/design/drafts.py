"""A flow or a sequence as the browser holds it, and as its file does."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from headrace.model.documents import FORMAT, Document, NullWord, parse_document
from headrace.operations.design.kinds import FLOW, SEQUENCE, Shape

Content = dict[str, Any]
Json = dict[str, JsonValue]

MARK = "\N{WORD JOINER}"
"""Begins a key that JavaScript would move or misread, and an unquoted `null`."""
_NEEDS_MARK = re.compile(f"[0-9]+|__proto__|{MARK}.*", re.DOTALL)
_NOTE_SIZES = {"x": 0, "y": 0, "width": 200, "height": 80}


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Draft(Request):
    """A file's content, which need be neither saved nor finished."""

    path: str
    document: Json
    environment: str | None = None
    engine: str = Field(default="auto", description="The one whose plan is shown.")
    parameters: dict[str, str] = Field(default={}, description="Values for checks and previews.")

    def as_document(self) -> Document:
        content = content_of(self.document)
        return Document(self.path, {k: v for k, v in content.items() if k != "layout"})


def shape_of(content: Mapping[str, Any]) -> Shape:
    return SEQUENCE if SEQUENCE.section in content else FLOW


def empty_content(path: str, parameters: Mapping[str, Any]) -> Content:
    section = (SEQUENCE if path.startswith("sequences/") else FLOW).section
    return {
        "format": str(FORMAT),
        **({"parameters": parameters} if parameters else {}),
        section: {},
    }


@lru_cache(maxsize=64)
def document_in(text: str, path: str) -> Json:
    """A file's text for the browser, which asks often in order to notice edits on the disk."""
    return document_of(parse_document(text.encode(errors="replace"), path).content)


def document_of(content: Mapping[str, Any]) -> Json:
    """Always with a `layout`, whose numbers are numbers."""
    return {**marked(content), "layout": layout_of(content)}


def content_of(document: Json) -> Content:
    content: Content = unmarked({k: v for k, v in document.items() if k != "layout"})
    layout = {key: value for key, value in layout_of(document).items() if value}
    return content | ({"layout": layout} if layout else {})


def marked(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {MARK * bool(_NEEDS_MARK.fullmatch(k)) + k: marked(v) for k, v in value.items()}
    if isinstance(value, list):
        return [marked(each) for each in value]
    return MARK + value if isinstance(value, NullWord) else value


def unmarked(value: Any) -> Any:
    """As a file's reader gives it, with every scalar a text."""
    if isinstance(value, dict):
        return {k.removeprefix(MARK): unmarked(v) for k, v in value.items()}
    if isinstance(value, list):
        return [unmarked(each) for each in value]
    if not isinstance(value, str):
        return value if value is None else str(value).lower()
    return NullWord(value[1:]) if value.lower() == f"{MARK}null" else value


def layout_of(content: Mapping[str, Any]) -> Content:
    """Positions and notes. Whatever else is found there is left out, since runs ignore it too."""
    layout = _mapping(content.get("layout"))
    points = {
        name: _numbers(each, "xy") for name, each in _mapping(layout.get("positions")).items()
    }
    notes = map(_mapping, layout["notes"] if isinstance(layout.get("notes"), list) else [])
    return {
        "positions": {name: point for name, point in points.items() if len(point) == len("xy")},
        "notes": [
            {"text": str(note.get("text") or ""), **_NOTE_SIZES, **_numbers(note, _NOTE_SIZES)}
            for note in notes
        ],
    }


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _numbers(given: object, names: str | Mapping[str, int]) -> dict[str, int]:
    found = {}
    for name in names:
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            found[name] = math.floor(float(_mapping(given)[name]) + 0.5)
    return found
