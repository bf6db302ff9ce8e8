"""A folder of parts holds its old rows or its new, or else Headrace refuses to read it."""

import errno
import json
import os
from contextlib import ExitStack
from itertools import count
from unittest.mock import patch

import pytest
from promises import striking
from promises.nightly import LocalFolder
from servers.sftp import files_under

import headrace
from headrace.connectors import exchange
from headrace.connectors.folder import LocalStore

WRITE = """
rows: {type: read_file, path: new.csv}
parts: {type: write_file, from: rows, connection: files, path: out/, format: csv}
"""
READ = "rows: {type: read_file, connection: files, path: 'PATH', columns: {ID: integer}}"
OTHERS = {"out/notes.md": b"mine", "out/kept/.below": b"mine too"}
OLD = OTHERS | {f"out/part-0000{n}.csv": f"ID\n{n}\n".encode() for n in range(3)}
NEW = OTHERS | {"out/part-00000.csv": b"ID\n7\n"}
MARKER = "out/.headrace-publishing"
REFUSED = "has only some of a run's parts"


class Target:
    def __init__(self, workspace, store=None, settings=None):
        self.workspace, self.folder = workspace, workspace.root / "files" / "out"
        self._store = store or LocalFolder()
        self._settings = settings or {"folder": self.folder.parent}
        connections = {"files": settings or {"type": "folder", "path": "files"}}
        workspace.write("headrace.yaml", json.dumps({"format": 1, "connections": connections}))
        workspace.write("new.csv", "ID\n7\n")
        self.reset()

    def reset(self):
        for name, content in OLD.items():
            self._store.put(self._settings, name, content)
        self.flow = self.workspace.flow(WRITE)

    def files(self):
        return self._store.files(self._settings)

    def seen_by_others(self):
        return {name: each for name, each in self.files().items() if ".headrace" not in name}

    def seen_by_headrace(self):
        try:
            rows = self.workspace.preview(READ.replace("PATH", "out/*.csv"), "rows")
        except headrace.HeadraceError as error:
            return REFUSED if REFUSED in str(error) else str(error)
        finally:
            self.workspace.flow(WRITE)
        return list(map(int, rows))


@pytest.fixture(scope="module")
def strike():
    with striking.striker() as function:
        yield function


@pytest.fixture
def target(workspace, server, request):
    with ExitStack() as stack:
        if kind := getattr(request, "param", None):
            yield Target(workspace, server(kind), stack.enter_context(server(kind).new_store()))
        else:
            yield Target(workspace)


def run_without_exchange(order, fault):
    """As on NFS."""
    with patch.object(exchange, "exchange", side_effect=OSError(errno.EINVAL, "refused")):
        return striking.run(order, fault)


def kills(target, strike, **more):
    """After each, `resume` leaves one generation and nothing else."""
    for step in count():
        news = strike(target.workspace.root, "kill", step, once_publishing=True, **more)
        if "struck_at" not in news:
            assert (news["status"], target.files()) == ("succeeded", NEW)
            return
        yield
        has_begun = target.seen_by_others() != OLD or MARKER in target.files()
        headrace.resume(project=target.workspace.root)
        assert target.files() == (NEW if has_begun else OLD), news
        assert not list(target.folder.parent.glob(".*")), news
        target.reset()


@pytest.mark.full
def test_a_local_folder_changes_in_one_step(target, strike):
    seen = [(target.seen_by_others(), target.seen_by_headrace()) for _ in kills(target, strike)]
    old, new = (OLD, [0, 1, 2]), (NEW, [7])
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert (seen[0], seen[-1]) == (old, new)


@pytest.mark.parametrize(
    "target", [None, "sftp", pytest.param("s3", marks=pytest.mark.full)], indirect=True
)
@pytest.mark.full
def test_parts_that_land_one_by_one_are_never_read_as_a_mix(target, strike):
    work = f"{__name__}:run_without_exchange"
    seen = {str(target.seen_by_headrace()) for _ in kills(target, strike, work=work)}
    assert seen == {"[0, 1, 2]", REFUSED, "[7]"}


def test_an_abandoned_mix_is_refused_until_it_is_replaced(target):
    target.workspace.write(f"files/{MARKER}", "Run 1")
    assert target.seen_by_headrace() == REFUSED
    assert REFUSED in target.workspace.failure(
        WRITE.replace("format:", "if_exists: append, format:")
    )
    target.workspace.run(WRITE)
    assert target.files() == NEW


def test_parts_that_change_while_they_are_listed_are_listed_again(target, monkeypatch):
    find = LocalStore.find

    def overtaken(store, path):
        monkeypatch.undo()
        (target.folder / "part-00000.csv").write_text("ID\n70\n")
        mixed = find(store, path)
        for number in (1, 2):
            (target.folder / f"part-0000{number}.csv").unlink()
        return mixed

    monkeypatch.setattr(LocalStore, "find", overtaken)
    assert target.seen_by_headrace() == [70]


def test_an_exchange_keeps_the_folder_as_others_have_made_it(target, monkeypatch):
    folder, usual = target.folder, exchange.exchange
    folder.chmod(0o2750)
    (folder / "link").symlink_to("notes.md")
    for name in ("removed", "replaced", "replaced twice"):
        (folder / name).write_text("first")

    def replace(name, text):
        (folder / "next").write_text(text)
        (folder / "next").replace(folder / name)

    def among_others(*arguments):
        (folder / "removed").unlink()
        (folder / "late").mkdir()
        for name in ("late/added", "replaced", "replaced twice"):
            replace(name, "second")
        usual(*arguments)
        replace("replaced twice", "third")

    monkeypatch.setattr(exchange, "exchange", among_others)
    headrace.run(target.flow)
    theirs = {"link": b"mine", "late/added": b"second", "replaced": b"second"}
    theirs["replaced twice"] = b"third"
    assert target.files() == NEW | {f"out/{name}": each for name, each in theirs.items()}
    assert (folder / "link").is_symlink()
    assert folder.stat().st_mode & 0o7777 == 0o2750


def test_a_folder_that_the_run_is_in_stays_where_it_is(target, monkeypatch):
    monkeypatch.chdir(target.folder)
    headrace.run(target.flow)
    assert target.folder.samefile(os.curdir)
    assert files_under(target.folder.parent) == NEW
