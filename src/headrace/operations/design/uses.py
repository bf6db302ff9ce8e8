"""The flows and other shared files that a draft would read, and so show to whoever checks it."""

from collections.abc import Collection

from headrace.api.flows import spellings
from headrace.compiler.snapshot import used_by
from headrace.model.documents import Document
from headrace.model.project import YAML_SUFFIXES
from headrace.model.sources import Sources
from headrace.operations.design.drafts import shape_of

_NAMING = ("flow", "sequence")
_DEFINITIONS = "tables/"


def uses_only(
    sources: Sources, draft: Document, saved: Document | None, shared: Collection[str]
) -> bool:
    """What the saved file uses is open with it, since its versions hold that too."""
    added = _named(sources, draft) - (_named(sources, saved) if saved else set())
    return all(_meant(sources, name) in shared for name in added)


def _named(sources: Sources, document: Document) -> set[str]:
    """The top counts too, where a job or a test names its flow."""
    content = document.content
    parts = content.get(shape_of(content).section)
    blocks = [content, *(parts.values() if isinstance(parts, dict) else ())]
    named = (each.get(key) for each in blocks if isinstance(each, dict) for key in _NAMING)
    read = (path for path in used_by(document, sources) if path.lower().endswith(YAML_SUFFIXES))
    paths = map(sources.name_of, (*map(str, filter(None, named)), *read))
    return {path for path in paths if not path.startswith(_DEFINITIONS)}


def _meant(sources: Sources, name: str) -> str:
    return next(iter(sources.present(spellings(sources, name))), name)
