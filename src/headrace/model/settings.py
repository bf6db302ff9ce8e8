"""The base of everything that users configure, and its errors in plain words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails

from headrace.model.documents import QUOTING_HINT, Document, NullWord
from headrace.model.errors import CompileError, Location, Mistake, unknown
from headrace.model.types import parse_type


class Substituted(str):
    """A setting with its `${NAME}` filled in, which remembers what was typed."""

    source: str
    is_waiting: bool
    """Whether it names a parameter that has no value yet."""


def _source_text(value: object) -> object:
    if isinstance(value, Substituted):
        return value.source
    return str(value).lower() if isinstance(value, bool | int) else value


def _checked_type(text: str) -> str:
    parse_type(text)
    return text


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


_KEEPS_NULL_WORD = "keeps the word null"
_SCALARS = ["string", "number", "boolean", "null"]
_ANY_SCALAR = WithJsonSchema({"type": _SCALARS})

Verbatim = Annotated[str, BeforeValidator(_source_text), _ANY_SCALAR]
"""Text that parameters are never spliced into."""
Expression = Annotated[
    Verbatim, _KEEPS_NULL_WORD, WithJsonSchema({"type": _SCALARS, "x-control": "expression"})
]
AnyText = Annotated[str, _ANY_SCALAR, _KEEPS_NULL_WORD]
"""Text in which even `NULL` is only a word."""
TypeName = Annotated[
    str, AfterValidator(_checked_type), WithJsonSchema({"type": "string", "x-control": "type"})
]
Names = Annotated[
    list[str],
    BeforeValidator(_listed, json_schema_input_type=list[str] | str),
]
"""A list of names, of which a single one may stand alone."""


class Settings(BaseModel):
    """Validated, unchangeable settings. Each field's docstring is its help."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        validate_by_name=True,
        regex_engine="python-re",
    )

    basic: ClassVar[tuple[str, ...]] = ()
    """The settings that a form shows first, in order. Without any, it shows all."""
    shorthand: ClassVar[str | None] = None
    """The setting that a lone text stands for, as in `ID: integer`."""

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        schema = handler(core)
        if cls.basic:
            handler.resolve_ref_schema(schema)["x-basic"] = list(cls.basic)
        if cls.shorthand:
            handler.resolve_ref_schema(schema)["x-shorthand"] = cls.shorthand
        return schema

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: Any) -> Any:
        """A setting left blank takes its default."""
        if cls.shorthand and isinstance(given, str):
            given = {cls.shorthand: given}
        if not isinstance(given, dict):
            return given
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}

        def is_blank(key: str, value: object) -> bool:
            if key not in fields or not (value is None or isinstance(value, NullWord)):
                return False
            field = fields[key]
            return value is None or _KEEPS_NULL_WORD not in repr((field.metadata, field.annotation))

        return {key: value for key, value in given.items() if not is_blank(key, value)}


S = TypeVar("S", bound=Settings)


class InvalidSettings(Exception):
    """Every mistake in one block of settings."""

    def __init__(self, mistakes: list[Mistake]) -> None:
        self.mistakes = mistakes


def validate(model: type[S], given: object, also_known: Sequence[str] = ()) -> S:
    """`also_known` has keys that the caller has taken out, to suggest for a misspelt one."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InvalidSettings(list(_mistakes(model, given, error.errors(), also_known))) from None


def validate_document(model: type[S], document: Document) -> S:
    try:
        return validate(model, dict(document.content))
    except InvalidSettings as invalid:
        raise CompileError(map(document.problem, invalid.mistakes)) from None


def _mistakes(
    model: type[Settings], given: object, errors: list[ErrorDetails], also_known: Sequence[str]
) -> Iterator[Mistake]:
    found: dict[Location, Mistake] = {}
    for error in errors:
        at = _own_keys(given, error["loc"], keep_last=error["type"] == "missing")
        found.setdefault(at, _mistake(model, error, at, also_known))
    misspelt = " ".join(str(each) for each in found.values() if each.code == "unknown-setting")
    # A union of forms fails once a form; the deepest failure is the form that was meant.
    with_deeper = {at[:length] for at in found for length in range(len(at))}
    for at, mistake in found.items():
        is_explained = at and mistake.code == "missing-setting" and f"mean {at[-1]}?" in misspelt
        if at not in with_deeper and not is_explained:
            yield mistake


def _own_keys(given: Any, location: Location, keep_last: bool) -> Location:
    """Pydantic's location, without the names that it gives to the members of a union."""
    keys: list[str | int] = []
    for key in location[:-1] if keep_last else location:
        in_list = isinstance(given, list) and isinstance(key, int)
        if in_list or (isinstance(given, Mapping) and key in given):
            keys.append(key)
            given = given[key]
    return (*keys, location[-1]) if keep_last else tuple(keys)


_EXPECTED = {
    "string": "a single value. If it starts with [ or {, put quotes around it",
    "int": "a whole number",
    "bool": "true or false",
    "list": "a list, such as [a, b]",
    "dict": "a map of `name: value` lines",
    "model": "a map of `name: value` lines",
}


def _mistake(
    model: type[Settings], error: ErrorDetails, at: Location, also_known: Sequence[str]
) -> Mistake:
    kind, given = error["type"], error["input"]
    if kind == "extra_forbidden":
        known = [*_known_settings(model, at[:-1]), *(also_known if len(at) == 1 else ())]
        mistake = unknown("setting", str(error["loc"][-1]), known, at)
        if given is None and "Did you mean" not in str(mistake):
            # `{by: a, b}` is valid YAML for two keys, the second with no value.
            return Mistake(f"{mistake} {QUOTING_HINT} Write a list as [a, b].", mistake.code, at)
        return mistake
    if kind == "missing":
        return Mistake("This setting is required.", "missing-setting", at)
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        return unknown("value", str(given), choices, at)
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, Mistake):
        return Mistake(str(cause), cause.code, (*at, *cause.at))
    if kind == "too_short":
        return Mistake("This needs at least one entry.", "invalid", at)
    if kind == "string_type" and given is None:
        return Mistake('This has no value. For the empty text, write "".', "invalid", at)
    expected = _EXPECTED.get(kind.split("_")[0]) if kind.endswith(("type", "parsing")) else None
    message = f"This must be {expected}" if expected else error["msg"].replace("Input", "This")
    shown = f", not {given!r}" if isinstance(given, str) else ""
    return Mistake(f"{message}{shown}.", "invalid", at)


def _known_settings(model: type[Settings], at: Location) -> list[str]:
    for key in at:
        field = model.model_fields.get(str(key))
        model = (field and next(_models_in(field.annotation), None)) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[Settings]]:
    if isinstance(annotation, type) and not get_args(annotation):
        if issubclass(annotation, Settings):
            yield annotation
        return
    for argument in get_args(annotation):
        yield from _models_in(argument)
