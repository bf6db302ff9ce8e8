"""The one door to paths, environment variables and secrets."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from headrace.model.errors import Location, Mistake
from headrace.model.parameters import REFERENCE
from headrace.model.secrets import Secrets, overriding_variable

MASK = "***"
CONFINED_SQL = "Under the server, SQL reaches only its database. Files go through stages."

_SECRET_SETTING = re.compile(
    r"password|passphrase|pwd|secret|token|(?<!host_)key$|connection_string", re.IGNORECASE
)
_PLACE_SETTING = re.compile(r"_(file|path|url|uri)$", re.IGNORECASE)
PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:(\S+)@")
_LINE_BREAK = re.compile(r"[\r\n]|\\n")
"""Also as a key's JSON spells it."""
_SHORTEST_LINE = 4
_LONGEST_WORD = 4
"""A secret so short is hidden only where it stands alone, or no message could be read."""


def is_secret_setting(name: str) -> bool:
    return bool(_SECRET_SETTING.search(name)) and not _PLACE_SETTING.search(name)


class Access:
    """Grants what the user's own account can reach. A subclass may grant less."""

    is_confined = False
    """Whether SQL must be kept away from this machine's files."""
    terms = ""
    """Differs whenever what is granted does."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = f"{root.as_posix().rstrip('/')}/"
        self.secrets = Secrets(root, self.variable)
        self._hidden: set[str] = set()

    def path(self, given: str) -> Path:
        """A path as a project's file gives it, made absolute."""
        if "\0" in given:
            raise Mistake("A path cannot hold a NUL character.")
        return Path(os.path.normpath(self.root / os.path.expanduser(given)))  # noqa: PTH111

    def data_path(self, given: str) -> Path:
        """The path of a file whose rows a flow reads or writes."""
        return self.path(given)

    def project_file(self, given: str) -> Path:
        """The path of a flow, a definition or code that another file names."""
        return self.path(given)

    def allow_code(self, kind: str, text: str, asker: str = "") -> None:
        """Raise unless a command or Python code with exactly this text may run.

        Of the texts that one `asker` has asked for, only the latest waits for an admin.
        """

    def allow_variable(self, name: str) -> None:
        """Raise unless an environment variable may be read, or set for a driver."""

    def child_environment(self) -> dict[str, str]:
        """The variables that a command may see."""
        return dict(os.environ)

    def connection(self, given: Mapping[str, Any], at: Location) -> dict[str, Any]:
        """The settings with which to open the connection at a place in headrace.yaml."""
        return dict(self.resolve(given))

    def connection_limits(self, kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        """What must change in a connection's valid settings. Raises if it may not be opened."""
        return {}

    def shown(self, path: Path) -> str:
        """A path as messages and history give it."""
        # As text, since a source may have many thousands of files and `relative_to` is slow.
        return "." if path == self.root else path.as_posix().removeprefix(self._prefix)

    def variable(self, name: str) -> str | None:
        return os.environ.get(name)

    def secret(self, name: str) -> str:
        variable = overriding_variable(name)
        value = self.variable(variable) or self.secrets.get(name)
        if not value:
            advice = f"Run `headrace secret set {name}`, or put it in {variable}."
            raise Mistake(f"Secret {name} is not set. {advice}", "missing-secret")
        self.protect(value)
        return value

    def protect(self, value: str | None) -> None:
        """From now on `mask` hides this value, in each form that a driver may repeat it in."""
        if value and value.strip():
            self._hidden.update(_spellings(value))

    def mask(self, text: str) -> str:
        """Hide every secret that has been handed out or protected."""
        for hidden in sorted(self._hidden, key=len, reverse=True):
            if len(hidden) > _LONGEST_WORD:
                text = text.replace(hidden, MASK)
            else:
                text = re.sub(rf"(?<![^\W_]){re.escape(hidden)}(?![^\W_])", MASK, text)
        return text

    def resolve(self, given: Any, at: Location = (), *, secrets: bool = True) -> Any:
        """Fill in `${env:NAME}` and `${secret:NAME}` throughout a block of headrace.yaml.

        Passwords, keys and tokens are protected, wherever their values came from.
        """
        return self._resolved(given, at, secrets)

    def _resolved(self, given: Any, at: Location, secrets: bool) -> Any:
        if isinstance(given, Mapping):
            return {key: self._resolved(value, (*at, key), secrets) for key, value in given.items()}
        value = self._filled(given, at, secrets)
        if secrets and isinstance(value, str | int) and not isinstance(value, bool):
            if at and is_secret_setting(str(at[-1])):
                self.protect(str(value))
            for password in PASSWORD_IN_URL.findall(str(value)):
                self.protect(password)
                self.protect(unquote(password))
        return value

    def _filled(self, given: Any, at: Location, secrets: bool) -> Any:
        if not isinstance(given, str) or "${" not in given:
            return given
        try:
            return REFERENCE.sub(lambda match: self._referenced(match[1], secrets), given)
        except Mistake as mistake:
            raise Mistake(str(mistake), mistake.code, at) from None

    def _referenced(self, reference: str | None, secrets: bool) -> str:
        if reference is None:
            return "${"
        kind, _, name = reference.partition(":")
        if kind == "secret":
            if not secrets:
                raise Mistake("A parameter cannot hold a secret, since flows and logs show it.")
            return self.secret(name)
        if kind != "env":
            # The reference is not repeated, since it may be a part of a typed password.
            raise Mistake("Here, write ${env:NAME} or ${secret:NAME}, or $${ for a plain ${.")
        self.allow_variable(name)
        value = self.variable(name)
        if value is None:
            raise Mistake(f"Environment variable {name} is not set.", "missing-variable")
        return value


def _spellings(value: str) -> Iterator[str]:
    lines = (line.strip() for line in _LINE_BREAK.split(value))
    for text in {value, value.strip(), *(line for line in lines if len(line) >= _SHORTEST_LINE)}:
        data = text.encode(errors="replace")
        yield from (text, repr(text)[1:-1], json.dumps(text)[1:-1])
        yield from (quote(data), quote(data, safe=""), quote_plus(data))
