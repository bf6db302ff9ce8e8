"""Parses the lines of consecutive small files as one block, since each block has a fixed cost."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from headrace.connectors.formats import blocks
from headrace.connectors.formats.base import Lines, Part


class Task(NamedTuple):
    file: int
    present: list[int]
    """The wanted columns that the file has."""
    read: Callable[[], Part]


class Share(NamedTuple):
    """What one file has of a part."""

    file: int
    rows: int
    line_count: int


@dataclass(frozen=True)
class Parsed:
    part: Part
    present: list[int]
    shares: list[Share]


def bundles(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    bundle: list[Task] = []
    kind: object = None
    size = 0
    for task in tasks:
        lines = task.read if isinstance(task.read, Lines) else None
        own_size = len(lines.block) if lines else blocks.BLOCK_BYTES
        # Joining blocks copies them, which pays only for small ones.
        is_large = own_size >= blocks.BLOCK_BYTES // 8
        if bundle and (is_large or not lines or kind != (lines.layout, task.present)):
            yield bundle
            bundle, size = [], 0
        bundle.append(task)
        size += own_size
        kind = lines and (lines.layout, task.present)
        if is_large or size >= blocks.BLOCK_BYTES // 2:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle


def parsed(bundle: Sequence[Task]) -> list[Parsed]:
    if bundle[1:] and (whole := _together(bundle)):
        return [whole]
    parts = ((task, task.read()) for task in bundle)
    return [Parsed(p, task.present, [Share(task.file, p.rows, p.line_count)]) for task, p in parts]


def _together(bundle: Sequence[Task]) -> Parsed | None:
    jobs = [task.read for task in bundle if isinstance(task.read, Lines)]
    ended = [job.block if job.block.endswith(b"\n") else job.block + b"\n" for job in jobs]
    counts = [block.count(b"\n") for block in ended]
    part = jobs[0].plain_part(b"".join(ended))
    # A lone \r also ends a line, and would put later rows in the wrong file.
    if part is None or part.rows != sum(counts):
        return None
    shares = [Share(task.file, count, count) for task, count in zip(bundle, counts, strict=True)]
    return Parsed(part, bundle[0].present, shares)
