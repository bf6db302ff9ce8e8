"""A flow or a sequence while it is being converted."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from headrace.importers.canvas import Canvas, Point
from headrace.importers.properties import Properties, Unconvertible, without_passwords
from headrace.model.documents import FORMAT
from headrace.model.flow import REJECTS
from headrace.model.names import fold

Kind = Literal["flow", "sequence"]
Inputs = str | Sequence[str] | Mapping[str, str] | None

UNCONVERTED = "unconverted"
_LONGEST_NAME = 120


def literal(text: str) -> str:
    """An export's text as a setting, in which `${` would start a parameter."""
    return text.replace("${", "$${")


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """The name itself, or with a number after it if it is taken in any case."""
    known, name, number = set(map(fold, taken)), wanted, 1
    while fold(name) in known:
        number += 1
        name = f"{wanted}_{number}"
    return name


def fresh_name(wanted: str, taken: Iterable[str]) -> str:
    """The nearest free name that suits a file, a stage or a connection."""
    stem = re.sub(r"[^\w-]+", "_", wanted)[:_LONGEST_NAME].strip("-") or "unnamed"
    return free_name(stem, taken)


def refusal_of(error: Exception, subject: str) -> tuple[str, dict[str, str]]:
    """Why a conversion failed, and what its marked stage shows of the cause."""
    if isinstance(error, Unconvertible):
        return str(error), {}
    return f"{subject} in a form not known", {"cause": repr(error)}


@dataclass(frozen=True)
class Remark:
    what: str
    """The same words for the same cause, since the report groups jobs by them."""
    stage: str | None = None

    def __str__(self) -> str:
        return f"{self.stage}: {self.what}" if self.stage else self.what


@dataclass
class Draft:
    name: str
    """The job's name in the export."""
    kind: Kind
    file: str
    origin: str
    """The export that it came from."""
    top: dict[str, Any] = field(default_factory=dict)
    """The settings above the stages, such as `description`, `language` and `parameters`."""
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    canvas: Canvas = field(default_factory=Canvas)
    losses: list[Remark] = field(default_factory=list)
    """Where the old job drops or alters rows unseen, as the flow now does too."""
    differences: list[Remark] = field(default_factory=list)
    to_set: list[Remark] = field(default_factory=list)
    _names: list[str] = field(default_factory=list)

    def reserve(self, wanted: str) -> str:
        """A name for a stage. Reserve the authors' names first, so that they stay as they are."""
        self._names.append(fresh_name(wanted, self._names))
        return self._names[-1]

    def add(
        self,
        name: str,
        type: str,
        source: Inputs = None,
        at: Point | None = None,
        /,
        **settings: Any,
    ) -> str:
        """Add a stage under a reserved name. Blank settings and defaults are left out later."""
        self.stages[name] = {"type": type, "from": source, **settings}
        if at is not None:
            self.canvas.points[name] = at
        return name

    def helper(self, wanted: str, type: str, source: Inputs = None, /, **settings: Any) -> str:
        """Add a stage that the export does not have."""
        return self.add(self.reserve(wanted), type, source, **settings)

    def unconverted(
        self,
        name: str,
        reason: str,
        original: Mapping[str, Any],
        sources: Sequence[str] = (),
        ports: Collection[str] = (),
    ) -> str:
        """Add the marked stage that stands for what cannot be converted."""
        shown = {key: literal(text) for key, text in without_passwords(original).items()}
        return self.add(
            name, UNCONVERTED, list(sources), reason=reason, original=shown, outputs=list(ports)
        )

    def block(self, near: str, reason: str, original: Mapping[str, Any] | None = None) -> None:
        """Keep the job from compiling, by a marked stage beside one that was converted in part."""
        mark = self.unconverted(self.reserve(f"{near}_to_check"), reason, original or {})
        self.canvas.neighbours[mark] = near

    def account_for(self, near: str, properties: Properties) -> None:
        if unknown := properties.unknown():
            self.block(near, f"{properties.stage} with {', '.join(sorted(unknown))}", unknown)

    @contextmanager
    def converting(
        self,
        name: str,
        properties: Properties,
        sources: Sequence[str] = (),
        ports: Collection[str] = (),
    ) -> Iterator[None]:
        """Around one stage's conversion. If it raises, a marked stage takes that name."""
        before = set(self.stages)
        try:
            yield
        except Exception as error:  # An export can lack anything that its format promises.
            reason, cause = refusal_of(error, properties.stage)
            self.stages = {key: each for key, each in self.stages.items() if key in before}
            for remarks in (self.losses, self.differences, self.to_set):
                remarks[:] = [each for each in remarks if each.stage in before]
            self.unconverted(name, reason, {**properties.values, **cause}, sources, ports)
        else:
            self.account_for(name, properties)

    def loses(self, stage: str, what: str) -> None:
        """Say that a stage drops or alters rows as the old job did. The stage must count them."""
        self._remark(self.losses, stage, what)

    def differs(self, stage: str, what: str) -> None:
        """Say where a stage's result may not be the old job's."""
        self._remark(self.differences, stage, what)

    def needs_state(self, stage: str, what: str) -> None:
        """Say what must be set before the first run. The stage must refuse to run without it."""
        self._remark(self.to_set, stage, what)

    def _remark(self, remarks: list[Remark], stage: str, what: str) -> None:
        remarks.append(Remark(what, stage))
        settings = self.stages[stage]
        settings["description"] = " ".join(filter(None, [settings.get("description"), what]))

    def drop_rejects(self, stage: str, what: str) -> None:
        """Let a run go on without a stage's bad rows. It counts them, and logs the first."""
        self.loses(stage, what)
        self.stages[stage].setdefault("max_rejects", "100%")
        self.helper(f"{stage}_dropped", "peek", f"{stage}.{REJECTS}")

    def upstream(self, source: str) -> Iterator[Mapping[str, Any]]:
        """The settings of an output's stage, and of those before it along their first inputs."""
        names = _feeders({"from": source})
        while names and names[0] in self.stages:
            yield self.stages[names[0]]
            names = _feeders(self.stages[names[0]])

    @property
    def blockers(self) -> list[Remark]:
        marked = ((name, s) for name, s in self.stages.items() if s["type"] == UNCONVERTED)
        return [Remark(settings["reason"], name) for name, settings in marked]

    @property
    def section(self) -> str:
        return "stages" if self.kind == "flow" else "steps"

    def content(self) -> dict[str, Any]:
        layout = self.canvas.layout({name: _feeders(s) for name, s in self.stages.items()})
        return {"format": FORMAT, **self.top, self.section: self.stages, "layout": layout}


def _feeders(settings: Mapping[str, Any]) -> list[str]:
    given = settings["from"] or []
    links = given.values() if isinstance(given, Mapping) else given
    return [
        re.split(r"\.|\s+as\s", each)[0] for each in ([given] if isinstance(given, str) else links)
    ]
