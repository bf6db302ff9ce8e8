"""Check flows and sequences in, and list, restore and compare their versions."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from headrace.api.common import StrPath
from headrace.api.flows import load, spellings
from headrace.api.testing.files import files_of_tests
from headrace.compiler.snapshot import gather
from headrace.model.errors import CompileError, Mistake, UsageError
from headrace.model.flow import Flow
from headrace.model.jobs import LATEST
from headrace.model.limits import MAX_VERSION_BYTES
from headrace.model.project import Project
from headrace.model.sequence import is_sequence
from headrace.model.sources import Snapshot
from headrace.operations.errors import Conflict, NotFound
from headrace.operations.versions.comparison import Difference, differences
from headrace.state.database import StateDatabase
from headrace.state.versions import Snapshots, Version, Versions, snapshot_id

__all__ = ["Difference", "Version", "check_in", "compare", "find", "listing", "restore"]

DRAFT = "draft"


def draft_files(flow: Flow) -> dict[str, bytes]:
    """A flow or sequence as it is now, with all that it uses, and the tests of all those."""
    used: list[str] = []
    if is_sequence(flow.document):
        from headrace.operations import sequences

        used = sequences.files_used(flow)
    files = gather(flow, [*used, *files_of_tests(flow.project.sources, gather(flow, used))])
    if sum(map(len, files.values())) > MAX_VERSION_BYTES:
        raise UsageError(
            f"{flow.name} and the files that it uses exceed {MAX_VERSION_BYTES >> 20} MB."
        )
    return files


def check_in(flow: Flow | StrPath, message: str, *, author: str | None = None) -> Version:
    """Keep the draft as the next version. If nothing has changed, give the latest."""
    if not message.strip():
        raise Mistake("Say what this version changes.", at=("message",))
    flow = load(flow)
    files = draft_files(flow)
    with StateDatabase(flow.project.state_folder) as database:
        return add(database, flow.name, files, message.strip(), author)


def add(
    database: StateDatabase, flow: str, files: Snapshot, message: str, author: str | None
) -> Version:
    with database.transaction():
        earlier = Versions(database).of(flow)
        snapshot = Snapshots(database).keep(files)
        if earlier and earlier[0].snapshot == snapshot:
            return earlier[0]
        number = earlier[0].number + 1 if earlier else 1
        version = Version(flow, number, snapshot, message, author, datetime.now(UTC))
        Versions(database).add(version)
        return version


def listing(project: Project, flow: str | None = None) -> list[Version]:
    """A flow's versions, newest first; without one, the latest version of every flow."""
    with StateDatabase(project.state_folder, may_create=False) as database:
        versions = Versions(database)
        if flow is None:
            return versions.latest()
        return next(filter(None, map(versions.of, spellings(project.sources, flow))), [])


def path_of(project: Project, flow: str) -> str:
    """The path of a flow that is given by path or name, and may not exist."""
    return next((each.flow for each in listing(project, flow)), project.sources.name_of(flow))


def find(project: Project, flow: str, number: int | str = LATEST) -> Version:
    known = listing(project, flow)
    if not known:
        try:
            name = load(flow, project).name
        except CompileError:
            raise
        except UsageError as error:
            raise NotFound(str(error), at=("flow",)) from None
        message = f"{name} has no version yet. Check it in first."
        raise NotFound(message, "no-version", ("version",))
    found = [each for each in known if str(number) in (LATEST, str(each.number))]
    if not found:
        message = f"{known[0].flow} has no version {number}. Its latest is {known[0].number}."
        raise NotFound(message, "no-version", ("version",))
    return found[0]


def files_of(project: Project, snapshot: str) -> dict[str, bytes]:
    with StateDatabase(project.state_folder, may_create=False) as database:
        return Snapshots(database).files(snapshot)


def frozen(project: Project, flow: str, snapshot: str) -> Flow:
    """A flow that takes all its files from a snapshot, whatever the folder holds now."""
    return load(flow, replace(project, snapshot=files_of(project, snapshot)))


def is_changed(flow: Flow, version: Version) -> bool:
    return snapshot_id(draft_files(flow)) != version.snapshot


def restore(
    project: Project, flow: str, number: int | str, *, whole: bool = False, discard: bool = False
) -> list[str]:
    """Make a version the draft, and give the paths that changed.

    The files that it uses are shared, so they are replaced only with `whole`, or if they are gone.
    Changes that were never checked in are replaced only with `discard`.
    """
    version, sources = find(project, flow, number), project.sources
    wanted = files_of(project, version.snapshot)
    present = sources.present(wanted)
    changed = {
        path: content
        for path, content in wanted.items()
        if present.get(path) != content and (whole or path == version.flow or path not in present)
    }
    with StateDatabase(project.state_folder) as database:
        is_kept = Versions(database).holds
        unsaved = [path for path in changed if path in present and not is_kept(present[path])]
    if unsaved and not discard:
        message = f"The changes to {', '.join(unsaved)} are in no version. Check them in first"
        raise Conflict(f"{message}, or restore with `discard`.", "unsaved-changes", ("discard",))
    sources.write(changed)
    return list(changed)


def split(given: str) -> tuple[str, str]:
    """`FLOW@3`, `FLOW@latest`, or `FLOW` for its draft."""
    found = re.fullmatch(rf"(.+)@([0-9]+|{LATEST}|{DRAFT})", given, re.DOTALL)
    return (found[1], found[2]) if found else (given, DRAFT)


def compare(
    project: Project, before: str, after: str, other: Project | None = None
) -> list[Difference]:
    """How two versions, drafts or flows differ. Each is written as for `split`.

    `other` is the project of `after`, if that is another.
    """
    was, old = _side(project, *split(before))
    name, new = _side(other or project, *split(after))
    old[name] = old.pop(was)
    return differences(old, {name: new[name]} | new)


def _side(project: Project, flow: str, version: str) -> tuple[str, dict[str, bytes]]:
    if version == DRAFT:
        draft = load(flow, project)
        return draft.name, draft_files(draft)
    found = find(project, flow, version)
    return found.flow, files_of(project, found.snapshot)
