"""The words, output and status codes of DataStage's `dsjob`."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from headrace import HeadraceError, Run, Status, UsageError
from headrace.cli.output import say, show
from headrace.operations.client import Client, Unreachable, is_url
from headrace.operations.errors import Conflict, NotFound
from headrace.operations.runs import control, worker
from headrace.operations.runs.control import Control

SERVER_VARIABLE = "HEADRACE_SERVER"
_OTHER_ERROR = -9999
_ERRORS = {"unknown-parameter": -3, "missing-parameter": -3, "unknown-job": -1004}
_WARNED, _NEVER_RUN = (2, "RUN with WARNINGS"), (99, "NOT RUNNING")
_STATUSES = {
    Status.RUNNING: (0, "RUNNING"),
    Status.SUCCEEDED: (1, "RUN OK"),
    Status.QUEUED: (4, "QUEUED"),
    Status.INTERRUPTED: (96, "CRASHED"),
    Status.CANCELLED: (97, "STOPPED"),
}
_LOG_TYPES = {"info": "INFO", "warning": "WARNING", "error": "FATAL"}
_WITH_VALUE = {
    *("-mode", "-param", "-paramfile", "-warn", "-rows", "-type", "-max", "-queue"),
    *("-server", "-url", "-domain", "-user", "-password", "-authfile"),
}
_SWITCHES = {
    *("-wait", "-jobstatus", "-local", "-opmetadata", "-disableprjhandler", "-disablejobhandler"),
    "-full",
}


@dataclass
class Words:
    actions: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)

    def count(self, option: str) -> int:
        text = self.options.get(option, "0")
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise UsageError(f"Give {option} a whole number, not {text!r}.")
        return int(text)

    def choice(self, option: str, *known: str) -> str:
        """The first is the default."""
        given = self.options.get(option, known[0]).upper()
        if given not in known:
            raise UsageError(f"{option} takes {', '.join(known)}, not {given!r}.")
        return given

    def set(self, pair: str) -> None:
        """The last value for a name wins."""
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise UsageError(f"Give a parameter as NAME=VALUE, not {pair!r}.")
        others = {n: v for n, v in self.parameters.items() if n.lower() != name.strip().lower()}
        self.parameters = others | {name.strip(): value}


def _parsed(given: list[str]) -> Words:
    words, rest = Words(), iter(given)
    for word in rest:
        flag = word.lower()
        if flag in _ACTIONS or flag in ("-lprojects", "-ljobs"):
            words.actions.append(flag)
        elif flag in _SWITCHES:
            words.options[flag] = ""
        elif flag in _WITH_VALUE:
            if (value := next(rest, None)) is None:
                raise UsageError(f"{word} needs a value.")
            words.options[flag] = value
            pairs = _lines(value) if flag == "-paramfile" else [value] * (flag == "-param")
            for pair in pairs:
                words.set(pair)
        elif word.startswith("-"):
            raise UsageError(f"There is no option {word}. See `headrace dsjob --help`.")
        else:
            words.names.append(word)
    return words


def _lines(path: str) -> list[str]:
    try:
        lines = Path(path).read_text("utf-8-sig").split("\n")
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return [line for line in map(str.strip, lines) if line and not line.startswith("#")]


def status_of(run: Run | None) -> tuple[int, str]:
    if run is None:
        return _NEVER_RUN
    if run.status is Status.SUCCEEDED and run.warnings:
        return _WARNED
    return _STATUSES.get(run.status, (3, "RUN FAILED"))


def _time(moment: datetime | None) -> str:
    return moment.astimezone().ctime() if moment else "not available"


def _run(jobs: Control, job: str, words: Words) -> int:
    mode = words.choice("-mode", "NORMAL", "RESET", "VALIDATE", "RESTART")
    tells_status = "-jobstatus" in words.options
    if words.count("-rows"):
        raise UsageError("A job always loads all its rows, so -rows takes only 0.")
    if mode == "RESET":  # A failed run leaves nothing behind that would need it.
        return 21 * tells_status
    if mode == "VALIDATE":
        problems = jobs.problems(job)
        say("\n".join(problems) or f"Job {job} compiles.")
        return (13 if problems else 11) * tells_status
    # The invocations of one job take turns.
    if job == words.names[1] and (active := jobs.active(job)):
        raise Conflict(f"Run {active[0].id} of job {job} has not ended.")
    run = jobs.latest(job) if mode == "RESTART" else None
    if run and worker.is_resumable(run):
        jobs.resume(run)
    else:
        limit = words.count("-warn") if "-warn" in words.options else None
        run = jobs.start(job, words.parameters, limit)
    if not tells_status and "-wait" not in words.options:
        return 0
    show("Waiting for job...")
    run = jobs.wait(run)
    show("Finished waiting for job")
    if run.error:
        say(run.error)
    if tells_status:
        show(f"Job Status      : ({status_of(run)[0]})")
    return status_of(run)[0] * tells_status


def _stop(jobs: Control, job: str, words: Words) -> None:
    for run in jobs.active(job):
        with suppress(Conflict):  # It has just ended.
            jobs.cancel(run)


def _info(jobs: Control, job: str, words: Words) -> None:
    run = jobs.latest(job)
    code, name = status_of(run)
    lines = {
        "Job Status": f"{name} ({code})",
        "Job Controller": "not available",
        "Job Start Time": _time(run.started if run else None),
        "Job Run Id": run.id if run else "not available",
        "User Status": "not available",
        "Last Run Time": _time(run.ended if run else None),
        "Job Restartable": str(int(bool(run and worker.is_resumable(run)))),
    }
    show("\n".join(f"{label}\t: {value}" for label, value in lines.items()))


def _log(jobs: Control, job: str, words: Words) -> None:
    run, action = jobs.latest(job), words.actions[0]
    wanted = words.choice(
        "-type", "ANY", *_LOG_TYPES.values(), "REJECT", "STARTED", "RESET", "BATCH"
    )
    entries = enumerate(jobs.log(run) if run else [])
    found = [(n, each) for n, each in entries if wanted in ("ANY", _LOG_TYPES[each.level])]
    if action == "-lognewest":
        show(f"Newest id = {found[-1][0] if found else -1}")
        return
    if action == "-logdetail" and words.names[2:]:
        found = [(number, each) for number, each in found if str(number) == words.names[2]]
    for number, entry in found[-words.count("-max") :]:
        text = f"{entry.stage}: {entry.message}" if entry.stage else entry.message
        text = text.partition("\n")[0] if action == "-logsum" else text.replace("\n", "\n\t")
        show(f"{number}\t{_LOG_TYPES[entry.level]}\t{_time(entry.time)}\n\t{text}")


def _list(names: list[str]) -> int:
    for name in names:
        show(name)
    return 0


_ACTIONS: dict[str, Callable[[Control, str, Words], int | None]] = {
    "-stop": _stop,
    "-run": _run,
    "-jobinfo": _info,
    "-logsum": _log,
    "-logdetail": _log,
    "-lognewest": _log,
    "-lparams": lambda jobs, job, _: _list(jobs.parameters(job)),
}


def _client(words: Words) -> Client | None:
    named = words.options.get("-url") or words.options.get("-server") or ""
    url = named if is_url(named) else os.environ.get(SERVER_VARIABLE) or named
    return Client(url) if url else None


def _dispatch(words: Words) -> int:
    action = "-stop" if {*words.actions} == {"-run", "-stop"} else " ".join(words.actions)
    client = _client(words)
    if action == "-lprojects":
        known = [each["name"] for each in client.call("GET", "projects")] if client else None
        return _list(list(control.local_projects()) if known is None else known)
    if action not in (*_ACTIONS, "-ljobs"):
        raise UsageError(f"Give one of {', '.join([*_ACTIONS, '-ljobs', '-lprojects'])}.")
    counts = {"-ljobs": [1], "-logdetail": [2, 3]}.get(action, [2])
    if len(words.names) not in counts:
        raise UsageError(f"Write dsjob {action} PROJECT{' JOB' * (action != '-ljobs')}.")
    project = words.names[0]
    jobs = control.RemoteControl(client, project) if client else control.LocalControl(project)
    known = jobs.jobs()
    if action == "-ljobs":
        return _list(known)
    job = words.names[1]
    if job not in known and action == "-run":
        job = job.rpartition(".")[0]
    if job not in known:
        advice = "`dsjob -ljobs` lists them, and `headrace job create` makes one."
        raise NotFound(f"There is no job {words.names[1]}. {advice}", "unknown-job")
    return _ACTIONS[action](jobs, job, words) or 0


def _code_of(error: Exception) -> int:
    field_name = next(iter(getattr(error, "at", ())), "")
    by_place = {"project": -1002, "parameters": -4}.get(field_name, _OTHER_ERROR)
    by_kind = -2 if isinstance(error, Conflict) else -1001 if isinstance(error, Unreachable) else 0
    return by_kind or _ERRORS.get(getattr(error, "code", ""), by_place)


def main(given: list[str]) -> int:
    try:
        code = _dispatch(_parsed(given))
    except (HeadraceError, OSError) as error:
        say(str(error))
        code = _code_of(error)
    except KeyboardInterrupt:
        say("No longer waiting. The job goes on; stop it with `dsjob -stop`.")
        code = _OTHER_ERROR
    say(f"Status code = {code}")
    return code if 0 <= code < 255 else 255
