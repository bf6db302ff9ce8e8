"""Times each job beside the same job by hand and in other tools, and compares their outputs.

A ratio is Headrace's time over the other's, and is bold where it misses its aim.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path

import rivals
from doors import Doors
from job import HEADRACE, Contest, Job
from stopwatch import Timing, timed

HEADER = """\
| Job | Beside | Headrace (s) | Other (s) | Ratio | Aim | Headrace (MB) | Other (MB) |
|---|---|--:|--:|--:|--:|--:|--:|"""


@dataclass
class Entrant:
    name: str
    start: Callable[[], Timing]
    is_headrace: bool
    aim: float | None = None
    timings: list[Timing] = field(default_factory=list)

    def seconds(self, on_processor: bool) -> float:
        return statistics.median(
            each.processor_seconds if on_processor else each.seconds for each in self.timings
        )

    @property
    def memory(self) -> str:
        peak = max(each.megabytes or 0 for each in self.timings)
        return f"{peak:,}" if peak else ""


def race(job: Job, contest: Contest, entrants: list[Entrant], repeats: int) -> None:
    """Turns alternate, so that drift hits all alike. The first is checked, not timed."""
    outputs = {}
    for entrant in entrants:
        contest.reset()
        entrant.start()
        outputs[entrant.name] = contest.fingerprint(entrant.is_headrace)
    if any(output != outputs[entrants[0].name] for output in outputs.values()):
        sys.exit(f"The outputs of {job.name} differ: {outputs}")
    for entrant in entrants * repeats:
        contest.reset()
        entrant.timings.append(entrant.start())


def row(job: str, ours: Entrant, other: Entrant, on_processor: bool) -> str:
    mine, theirs = ours.seconds(on_processor), other.seconds(on_processor)
    ratio = f"{mine / theirs:.2f}"
    cells = [job.replace("|", r"\|"), other.name, f"{mine:.2f}", f"{theirs:.2f}"]
    cells += [f"**{ratio}**" if other.aim and float(ratio) > other.aim else ratio]
    cells += [f"{other.aim:.2g}" if other.aim else "", ours.memory, other.memory]
    return f"| {' | '.join(cells)} |"


def measure(job: Job, options: argparse.Namespace) -> Iterator[str]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        contest = stack.enter_context(job.prepare(folder, options.share))
        ours = Entrant("the command line", partial(timed, contest.command, folder), True)
        others = [Entrant("by hand", partial(timed, contest.by_hand, folder), False, job.aim)]
        for rival in job.rivals if options.isolated else ():
            start = partial(timed, rivals.command(rival, folder), folder)
            others.append(Entrant(rivals.title(rival), start, False, rival.aim))
        ways_in = Doors(folder, stack)
        doors = [
            Entrant(name, getattr(ways_in, name), True)
            for name in (options.through if list(contest.command) == HEADRACE else ())
        ]
        race(job, contest, [ours, *others, *doors], options.repeats)
    for other in others:
        yield row(job.name, ours, other, options.processor)
    for door in doors:
        yield row(f"{job.name}; through {door.name}", door, ours, False)


def measure_off_the_network(job: Job) -> None:
    """The whole job moves into the namespace, so that all reach its database alike."""
    rivals.install(job.rivals)
    again = [sys.executable, *sys.argv, "--isolated", job.name]
    if status := subprocess.call([*rivals.LOOPBACK_ONLY, *again]):
        sys.exit(status)


def parsed_options(groups: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--share", type=float, default=1, help="of the full number of rows")
    add("--repeats", type=int, default=5)
    add("--only", default="", help="run the jobs whose name has this text")
    add("--group", choices=groups, action="append", help="by default, all")
    add(
        "--tools",
        action=argparse.BooleanOptionalAction,
        help="install and time the other tools; by default, unless --group or --only is given",
    )
    add(
        "--through",
        choices=Doors.NAMES,
        action="append",
        default=[],
        help="also start flows this way",
    )
    add("--processor", action="store_true", help="give processor seconds, for a busy machine")
    add("--isolated", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.tools is None:
        options.tools = not options.group and not options.only
    return options


def main() -> None:
    files = Path(__file__).parent.glob("*_jobs.py")
    known = sorted(path.stem.removesuffix("_jobs") for path in files)
    options = parsed_options(known)
    jobs = [job for name in options.group or known for job in import_module(f"{name}_jobs").JOBS]
    if options.isolated:
        jobs = [job for job in jobs if job.name == options.isolated]
    else:
        print(HEADER, flush=True)
    for job in (job for job in jobs if options.only in job.name):
        if options.tools and job.rivals and not options.isolated:
            measure_off_the_network(job)
        else:
            print(*measure(job, options), sep="\n", flush=True)


if __name__ == "__main__":
    main()
