"""A pipeline's parameters, which StreamSets pastes as text wherever `${NAME}` stands."""

import re
from collections.abc import Mapping
from functools import reduce
from typing import Any

from headrace.importers.properties import Unconvertible
from headrace.importers.streamsets.pipelines import is_credential
from headrace.model.parameters import SQL

REFERENCE = re.compile(r"\$\{\s*([^}]*?)\s*\}")
_PIECE = re.compile(
    rf"""(?P<text>'(?:[^'\\]|\\.|'')*')|(?P<quoted>"[^"]*"|--[^\n]*|/\*.*?\*/)"""
    rf"|{REFERENCE.pattern}",
    re.DOTALL,
)
_COLUMN_KEY = re.compile(r"(?i)(^|primary|natural|business|join|merge|surrogate)_?key$")


class Constants:
    """Only those that a stage uses become the flow's parameters."""

    def __init__(self, defaults: Mapping[str, str]) -> None:
        self.defaults = defaults
        self.parameters: dict[str, dict[str, Any]] = {}

    def default_of(self, name: str) -> str:
        if name not in self.defaults:
            called = re.match(r"\w+:\w+", name)
            raise Unconvertible(
                f"The StreamSets function {called[0]}"
                if called
                else "A StreamSets expression that is no parameter of the pipeline"
            )
        if "${" in self.defaults[name]:
            raise Unconvertible("A parameter whose default is a StreamSets expression")
        return self.defaults[name]

    def use(self, name: str, type: str | None = None) -> str:
        default = self.default_of(name)
        # A parameter may name a key column, but never brings a password.
        is_secret = is_credential(_COLUMN_KEY.sub("", name))
        known = self.parameters.setdefault(
            name, {"default": None if is_secret else default or None}
        )
        if type and known.setdefault("type", type) != type:
            raise Unconvertible("A parameter that is used both within quotes and as code")
        return f"${{{name}}}"

    def setting(self, text: str) -> str:
        return REFERENCE.sub(lambda found: self.use(found[1]), text)

    def settled(self, text: str) -> str:
        """With each parameter's default, for what cannot change from run to run."""
        return REFERENCE.sub(lambda found: self.default_of(found[1]), text)

    def known(self, text: str) -> str:
        """The same for a connection, where what is not known is left for someone to fill in."""
        try:
            return self.settled(text).strip()
        except Unconvertible:
            return ""

    def sql(self, text: str) -> str:
        """Snowflake's SQL, with its parameters out of their quotes."""

        def replaced(found: re.Match[str]) -> str:
            if found["text"]:
                return self.joined(found["text"][1:-1])
            return found["quoted"] or self.use(found[3], SQL)

        return _PIECE.sub(replaced, text).strip()

    def joined(self, quoted: str) -> str:
        """The expression for what stands between a text's quotes."""
        pieces = [
            self.use(piece, "varchar") if index % 2 else f"'{piece}'"
            for index, piece in enumerate(REFERENCE.split(quoted))
            if piece
        ] or ["''"]
        # Only a CONCAT of two is the same in every database. MySQL takes `||` for OR.
        return reduce("concat({}, {})".format, pieces)
