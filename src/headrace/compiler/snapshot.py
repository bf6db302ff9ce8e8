"""Finds the project files that a flow is made of."""

import glob
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import PurePosixPath

from headrace.model.documents import Document, parse_document
from headrace.model.errors import UsageError
from headrace.model.flow import Flow
from headrace.model.parameters import REFERENCE
from headrace.model.project import PROJECT_FILE, YAML_SUFFIXES
from headrace.model.sources import Sources
from headrace.stages import STAGES

_USED_BY_ALL = "functions/*"
_MEMBER = re.compile(r"(?![./])(?!.*/\.).+", re.DOTALL)
"""Nothing hidden, and nothing outside the project."""


def gather(flow: Flow, others: Iterable[str] = ()) -> dict[str, bytes]:
    """A flow's file and all that it uses, with `others` and all that they use.

    What cannot be read is left out, since compiling says so in the right place.
    """
    sources, document = flow.project.sources, flow.document
    if sources.snapshot is not None and not others and flow.name in sources.snapshot:
        return dict(sources.snapshot)
    # A flow that was built in Python has no file, and JSON is YAML.
    source = document.source
    files = {flow.name: source or json.dumps(document.content, indent=1, default=str).encode()}
    waiting = [*used_by(document, sources), *others, *sources.matching(_USED_BY_ALL)]
    for path in map(sources.name_of, waiting):
        if path in files or path == PROJECT_FILE or not _MEMBER.fullmatch(path):
            continue
        with suppress(UsageError):
            files[path] = sources.read(path)
            if path.lower().endswith(YAML_SUFFIXES):
                waiting += used_by(parse_document(files[path], path), sources)
    return files


def _pattern(name: str) -> str:
    """A name with a parameter in it stands for every file that it could be."""
    return "*".join(map(glob.escape, REFERENCE.split(name)[::2]))


def used_by(document: Document, sources: Sources) -> Iterator[str]:
    """The files that a flow's own stages name."""
    stages = document.content.get("stages")
    for given in stages.values() if isinstance(stages, dict) else ():
        if not isinstance(given, dict) or str(given.get("type")) not in STAGES:
            continue
        if isinstance(definition := given.get("definition"), str):
            wanted = _pattern(definition).casefold()
            for path in sources.matching("tables/*"):
                stem = PurePosixPath(path).stem.casefold()
                if fnmatch(stem, wanted) and path.lower().endswith(YAML_SUFFIXES):
                    yield path
        with suppress(UsageError):
            for name in STAGES.get(given["type"]).files_used(given):
                # Without a fixed ending, a pattern would take in the project's data too.
                if isinstance(name, str) and not _pattern(name).endswith("*"):
                    yield from sources.matching(_pattern(name))
