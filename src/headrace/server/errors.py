"""Gives every refusal one shape."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from headrace.api import HeadraceError, Problem, UsageError
from headrace.model.errors import Location, Mistake
from headrace.operations.errors import Conflict, Forbidden, NotFound, NotSignedIn, Throttled

_STATUSES = {NotSignedIn: 401, Forbidden: 403, NotFound: 404, Conflict: 409, Throttled: 429}
_CODES = {404: "not-found", 405: "wrong-method"}
_DEEPEST = 60
_JSON = re.compile(r"application/([^/]*\+)?json")
"""The types of body that FastAPI has already parsed."""


@dataclass(frozen=True)
class Failure:
    message: str
    code: str
    field: str | None = None
    """The part of the request that is wrong, such as `settings.port`."""
    problems: Sequence[Problem] = ()
    """The mistakes in a project's files, where those are the cause."""


def reply(status: int, failure: Failure, headers: Mapping[str, str] | None = None) -> JSONResponse:
    message = failure.message.encode(errors="backslashreplace").decode()
    field = failure.field and failure.field.encode(errors="backslashreplace").decode()
    return JSONResponse(asdict(failure) | {"message": message, "field": field}, status, headers)


def refusal(error: HeadraceError, given: Mapping[str, str] | None = None) -> JSONResponse:
    """`given` has the request's texts, by field."""
    status = next((n for kind, n in _STATUSES.items() if isinstance(error, kind)), 422)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, Throttled):
        headers = {"Retry-After": str(error.seconds)}
    code = getattr(error, "code", "invalid" if isinstance(error, UsageError) else "failed")
    field = _dotted(error.at) if isinstance(error, Mistake) else None
    problems = getattr(error, "problems", ())
    if given and not field and not problems:
        field = _field_quoted_in(str(error), given)
    return reply(status, Failure(str(error), code, field, problems), headers)


def _field_quoted_in(message: str, given: Mapping[str, str]) -> str | None:
    """The library knows no requests, so its errors give the wrong value and not its field."""
    words = {word.rstrip(".:,") for word in message.split()}
    named = [field for field in given if message.startswith(f"Unknown {field} ")]
    return next(iter(named or [field for field, text in given.items() if text in words]), None)


def _texts(given: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, str]]:
    for name, value in given.items():
        if isinstance(value, str):
            yield within + name, value
        elif isinstance(value, dict) and not within:
            yield from _texts(value, f"{name}.")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HeadraceError)
    async def refused(request: Request, error: HeadraceError) -> JSONResponse:
        return refusal(error, dict(_texts(getattr(request.state, "given", {}))))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        # The values are never repeated, since one may be a password.
        found = [_described(each) for each in error.errors()]
        message = " ".join(f"{field}: {text.rstrip('.')}." for field, text in found[:10])
        return reply(422, Failure(message, "invalid", found[0][0]))

    @app.exception_handler(HTTPException)
    async def unmatched(_: Request, error: HTTPException) -> JSONResponse:
        failure = Failure(f"{error.detail}.", _CODES.get(error.status_code, "invalid"))
        return reply(error.status_code, failure, error.headers)

    @app.exception_handler(OSError)
    async def unavailable(_: Request, error: OSError) -> JSONResponse:
        logging.getLogger("headrace.server").warning("A request failed: %s", error)
        return reply(422, Failure(f"The system refused: {error.strerror}.", "failed"))


async def refuse_unstorable(request: Request) -> None:
    """Valid JSON and URLs can hold values that no database or file name can.

    The others are kept, so that a later refusal can name their field.
    """
    given: dict[str, Any] = {**request.query_params, **request.path_params}
    found = list(_unstorable(given, ()))
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if request.scope["route"].body_field and _JSON.fullmatch(kind) and await request.body():
        body = await request.json()
        found += _unstorable(body, ())
        given |= body if isinstance(body, dict) else {}
    request.state.given = {name: each for name, each in given.items() if name != "project"}
    if found:
        raise found[0]


def _unstorable(value: object, at: Location) -> Iterator[Mistake]:
    if len(at) > _DEEPEST:
        yield Mistake("This is nested too deeply.", at=at[:1])
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unstorable(key, at)
            yield from _unstorable(each, (*at, key))
    elif isinstance(value, str) and (
        "\0" in value or value != value.encode(errors="replace").decode()
    ):
        yield Mistake(f"{_dotted(at)}: Text cannot hold NUL or half of a character.", at=at)


def _described(error: Mapping[str, Any]) -> tuple[str, str]:
    if error["type"] == "json_invalid":
        return "body", "This is not valid JSON"
    cause = error.get("ctx", {}).get("error")
    field = _dotted((*error["loc"][1:], *getattr(cause, "at", ()))) or "body"
    return field, error["msg"].removeprefix("Value error, ")


def _dotted(at: Sequence[str | int]) -> str | None:
    return ".".join(map(str, at)) or None
