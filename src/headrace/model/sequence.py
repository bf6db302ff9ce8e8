"""A sequence as its file gives it: steps, links, parameters and variables."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, WithJsonSchema, field_validator, model_validator

from headrace.model.documents import Document
from headrace.model.errors import Mistake
from headrace.model.flow import DEFAULT_LANGUAGE
from headrace.model.limits import MAX_STEPS
from headrace.model.parameters import Parameter
from headrace.model.project import Project
from headrace.model.settings import Settings, TypeName, Verbatim
from headrace.model.types import parse_type
from headrace.model.values import parse_value

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_AMOUNT = (
    r"([0-9]{1,9}(?:\.[0-9]+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?)"
)
_SECONDS = r"[0-9]{1,9}(?:\.[0-9]+)?"


def seconds_of(duration: str) -> float:
    """Read `90`, `30s`, `5 minutes` or `1h 30m`."""
    text = duration.strip().lower()
    if re.fullmatch(_SECONDS, text):
        return float(text)
    if not re.fullmatch(f"(?:{_AMOUNT} *)+", text):
        raise Mistake(f"Give a length of time such as 30s, 5m, 1h 30m or 2d, not {duration!r}.")
    return sum(float(amount) * _UNITS[unit[0]] for amount, unit in re.findall(_AMOUNT, text))


def _checked_duration(text: str) -> str:
    if "${" not in text:
        seconds_of(text)
    return text


Duration = Annotated[
    Verbatim, AfterValidator(_checked_duration), WithJsonSchema({"type": ["string", "number"]})
]


class Variable(Settings):
    """A typed value that steps may set."""

    type: TypeName = Field(default="varchar", description="A column type.")
    initial: Verbatim | None = Field(default=None, description="Its first value; else null.")
    description: str | None = Field(default=None, description="What the variable is for.")

    @model_validator(mode="after")
    def _check_initial(self) -> Self:
        if self.initial is not None:
            parse_value(self.initial, parse_type(self.type), at=("initial",))
        return self


class SequenceSettings(Settings):
    """The top of a sequence's file."""

    format: int = Field(description="The file format's version: 1.")
    description: str | None = Field(default=None, description="What the sequence does.")
    language: str = Field(default=DEFAULT_LANGUAGE, description="The language of its expressions.")
    parameters: dict[str, Parameter] = Field(
        default={}, description="Values that each run may set."
    )
    variables: dict[str, Variable] = Field(default={}, description="Values that steps may set.")
    max_parallel: int = Field(
        default=4, ge=1, le=256, description="The most flows, statements and commands at a time."
    )
    timeout: Duration | None = Field(
        default=None, description="After this long, such as 2h, it is stopped and fails."
    )
    steps: dict[str, Any] = Field(
        min_length=1,
        max_length=MAX_STEPS,
        description="Each step's `type`, its links `from` earlier steps, and its settings.",
    )
    layout: dict[str, Any] = Field(
        default={}, description="Positions on the canvas; runs ignore them."
    )

    @field_validator("parameters", "variables", mode="before")
    @classmethod
    def _allow_bare_names(cls, given: Any) -> Any:
        return {k: v or {} for k, v in given.items()} if isinstance(given, dict) else given


@dataclass(frozen=True)
class Sequence:
    """A sequence, read but not yet checked."""

    project: Project
    document: Document

    @property
    def name(self) -> str:
        """Its path within the project, which history goes by."""
        return self.document.file


def is_sequence(document: Document) -> bool:
    """Whether a loaded file's `document` is a sequence, and not a flow."""
    return "steps" in document.content
