"""File formats. A format reads a file in parts, and says how to write one.

A module or package here is a format if it has a `FORMAT`, whose class starts with `names = "..."`.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from posixpath import splitext
from typing import TYPE_CHECKING

from headrace.model.errors import Mistake
from headrace.model.plugins import Registry

if TYPE_CHECKING:
    from headrace.connectors.formats.base import Format

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
_NAMES = re.compile(rb'\(\w+\):\s+names = "([\w ]+)"')


def _declared() -> Iterator[tuple[list[str], str]]:
    """Each format's names and module. They are read as text, so a run imports only its own."""
    for path in Path(__file__).parent.iterdir():
        source = path if path.suffix == ".py" else path / "__init__.py"
        if source.is_file() and (found := _NAMES.search(source.read_bytes())):
            yield found[1].decode().split(), f"{__name__}.{path.stem}"


_DECLARED = sorted(_declared())
_BY_EXTENSION = {each: names[0] for names, _ in _DECLARED for each in names}
FORMATS: "Registry[Format]" = Registry(
    "format", "headrace.formats", {names[0]: f"{module}:FORMAT" for names, module in _DECLARED}
)


def extension(name: str) -> str:
    """A file's extension in lower case, looking past that of its compression."""
    stem, suffix = splitext(name.lower().rstrip("/"))
    return (splitext(stem)[1] if suffix in COMPRESSIONS else suffix)[1:]


def given_format(settings: Mapping[str, object]) -> str | None:
    """The format that a stage's settings name, or imply by giving its layout."""
    if isinstance(given := settings.get("format"), str) and given:
        return given
    return "cobol" if settings.get("copybook") else "fixed" if settings.get("widths") else None


def format_name(name: str, given: str | None) -> str:
    word = extension(name) if given is None else given.lower()
    found = _BY_EXTENSION.get(word, word)
    if given is None and found not in FORMATS:
        message = (
            f"The name of {name} does not tell its format. Set `format` to one of "
            f"{', '.join(FORMATS.names())}, or use a pattern that leaves this file out."
        )
        raise Mistake(message, "unknown-format", ("path",))
    return found


def likely_format(name: str, given: str | None) -> str:
    """For a stand-in, where a folder or a parameter keeps the name from telling."""
    try:
        return format_name(name, given)
    except Mistake:
        return "csv"


def format_of(name: str, given: str | None) -> "Format":
    return FORMATS.get(format_name(name, given), ("format",))
