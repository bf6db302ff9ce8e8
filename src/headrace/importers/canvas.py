"""Carries the authors' positions and notes over to a canvas whose stages are larger."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

Point = tuple[float, float]

_STEP_RIGHT, _STEP_DOWN = 208, 128
_LEVEL = 24
"""Stages nearer than this, in the export's pixels, stand in one row or column."""


@dataclass(frozen=True)
class Note:
    text: str
    at: Point = (0, 0)
    size: Point = (240, 96)


class _Axis:
    """Keeps the order of coordinates, and widens the gaps in which a stage would not fit."""

    def __init__(self, taken: Sequence[float], step: int) -> None:
        firsts: list[float] = []
        for each in sorted(taken):
            if not firsts or each - firsts[-1] > _LEVEL:
                firsts.append(each)
        self._places = dict.fromkeys(firsts[:1], 0)
        for earlier, later in pairwise(firsts):
            # Stages that stand a little apart are staggered, not next to each other.
            gap = min(step, 2 * (later - earlier)) if later - earlier < step / 3 else step
            self._places[later] = self._places[earlier] + round(gap)

    def __call__(self, value: float) -> int:
        start = max((each for each in self._places if each <= value), default=None)
        if start is None:
            return round(value - min(self._places, default=0))
        return self._places[start]


@dataclass
class Canvas:
    points: dict[str, Point] = field(default_factory=dict)
    """In the export's own pixels."""
    notes: list[Note] = field(default_factory=list)
    neighbours: dict[str, str] = field(default_factory=dict)
    """For stages with no position and no link: the stage to stand under."""

    def layout(self, feeders: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """With no position from the export, the designer lays the flow out itself."""
        given = {n: point for n, point in self.points.items() if n in feeders and _is_real(*point)}
        across = _Axis([x for x, _ in given.values()], _STEP_RIGHT)
        down = _Axis([y for _, y in given.values()], _STEP_DOWN)
        placed: dict[str, tuple[int, int]] = {}
        for name, (x, y) in given.items():
            placed[name] = _free((across(x), down(y)), placed)
        for name in [name for name in feeders if given and name not in given]:
            fed = (other for other, sources in feeders.items() if name in sources)
            near = (self.neighbours.get(name), *feeders[name], *fed)
            placed[name] = _free(next((placed[n] for n in near if n in placed), (0, 0)), placed)
        notes = []
        sound = (n if _is_real(*n.at, *n.size) else Note(n.text) for n in self.notes)
        for note in filter(lambda each: each.text.strip(), sound):
            width, height = (round(max(side, _LEVEL * 2)) for side in note.size)
            x, y = across(note.at[0]), down(note.at[1])
            notes.append({"text": note.text, "x": x, "y": y, "width": width, "height": height})
        return {"positions": {n: {"x": x, "y": y} for n, (x, y) in placed.items()}, "notes": notes}


def _is_real(*numbers: float) -> bool:
    return all(map(math.isfinite, numbers))


def _free(wanted: tuple[int, int], placed: Mapping[str, tuple[int, int]]) -> tuple[int, int]:
    """The first place from here downward that no stage covers."""
    x, y = wanted
    for other in sorted(b for a, b in placed.values() if abs(a - x) < _STEP_RIGHT - _LEVEL):
        if abs(other - y) < _STEP_DOWN - _LEVEL:
            y = other + _STEP_DOWN
    return x, y
