"""Calls a Headrace server's API."""

import json
import os
from http.client import HTTPException
from ipaddress import ip_address
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from headrace.model.errors import RunError, UsageError
from headrace.operations.errors import Conflict, Forbidden, NotFound, NotSignedIn, Refusal

TOKEN_VARIABLE = "HEADRACE_TOKEN"
_SECONDS = 300
_REFUSALS = {401: NotSignedIn, 403: Forbidden, 404: NotFound, 409: Conflict}


class Unreachable(RunError):
    """The server gave no answer of its own."""


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the token elsewhere."""

    def redirect_request(self, *_: Any) -> None:
        return None


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


class Client:
    def __init__(self, url: str, token: str | None = None) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:
            parts = urlsplit("")
        if not is_url(url) or not parts.hostname or parts.username:
            raise UsageError("Give the server's address as https://HOST[:PORT].")
        if parts.scheme == "http" and not is_loopback(parts.hostname):
            raise UsageError("Use https, so that the API token cannot be read on its way.")
        self._url = url.partition("#")[0].rstrip("/")
        self._token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise UsageError(f"Put an API token for {self._url} in {TOKEN_VARIABLE}.")

    def call(self, method: str, *path: str, body: object = None, **query: object) -> Any:
        """`body` is a ZIP file's bytes, or anything that JSON can hold."""
        asked = urlencode({name: each for name, each in query.items() if each is not None}, True)
        url = f"{self._url}/api/{'/'.join(quote(part, safe='') for part in path)}?{asked}"
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        kind = "application/zip" if data is body else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        try:
            request = Request(url, data, headers, method=method)
            with build_opener(_NoRedirects).open(request, timeout=_SECONDS) as reply:
                return json.loads(reply.read() or "null")
        except HTTPError as error:
            with error:
                raise self._refusal(error) from None
        except (OSError, HTTPException, ValueError) as error:
            raise Unreachable(
                f"Cannot use {self._url}: {getattr(error, 'reason', error)}"
            ) from None

    def _refusal(self, error: HTTPError) -> Exception:
        try:
            failure = json.loads(error.read())
            at = tuple((failure["field"] or "").split(".", 1))
            return _REFUSALS.get(error.code, Refusal)(failure["message"], failure["code"], at)
        except (ValueError, KeyError, TypeError):
            return Unreachable(f"{self._url} answered {error.code}. Is it a Headrace server?")
