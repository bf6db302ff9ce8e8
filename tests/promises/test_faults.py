"""A fault at each step of a run tears no target, and the next run loses and doubles no row."""

from contextlib import ExitStack
from itertools import count

import pytest
from promises.nightly import REPLACED, TOGETHER, Nightly, holding
from promises.striking import striker

import headrace

SAMPLED = 17
"""By default, only every 17th of the steps that `--full` takes."""
STRIDES = {"change_source": 2, "start_rival": 2}
"""These faults do the same at most steps."""
NIGHTS = [
    ("kill", "duckdb", "files", "folder"),
    ("kill", "sqlite", "table", "folder"),
    ("kill", "postgres", "table", "s3"),
    ("kill", "mariadb", "files", "sftp"),
    ("fill_disk", "duckdb", "table", "folder"),
    ("fill_disk_briefly", "sqlite", "files", "folder"),
    ("drop", "postgres", "table", "folder"),
    ("drop", "mariadb", "table", "folder"),
    ("lose_reply", "postgres", "files", "folder"),
    ("lose_reply", "mariadb", "files", "folder"),
    ("interrupt", "sqlite", "files", "folder"),
    ("change_source", "sqlite", "files", "folder"),
    ("change_source", "postgres", "table", "folder"),
    ("start_rival", "duckdb", "files", "folder"),
]


def case(fault, *setup):
    needs_server = {"postgres", "mariadb"} & set(setup)
    marks = [pytest.mark.full] if needs_server else []
    return pytest.param(fault, setup, marks=marks, id="-".join((fault, *setup)))


@pytest.fixture(scope="module")
def strike():
    with striker() as function:
        yield function


@pytest.fixture
def nightly(setup, workspace, server):
    kind, source, store = setup
    with ExitStack() as stack:
        more = {"warehouse": {"type": kind, "path": f"warehouse.{kind}"}}
        if kind in ("postgres", "mariadb"):
            more = {"server": server(kind)}
            more["warehouse"] = stack.enter_context(server(kind).new_database())
        if store != "folder":
            more |= {
                "store": server(store),
                "files": stack.enter_context(server(store).new_store()),
            }
        yield Nightly(workspace, source, **more)


@pytest.fixture
def steps(fault, request, record_property):
    """The steps to strike at. How many were struck goes into the report."""
    struck = []

    def each():
        sampled = 1 if request.config.getoption("--full") else SAMPLED
        for step in count(0, STRIDES.get(fault, 1) * sampled):
            yield step
            struck.append(step)

    yield each()
    record_property("faults", len(struck))
    print(f"{len(struck)} faults")
    assert struck


def check_targets(found, old, new, news):
    """`new` has each content that the run may have given them."""
    for name, rows in found.items():
        assert rows in [each[name] for each in (old, *new)], (name, news)
    assert len({found[name] == old[name] for name in TOGETHER}) == 1, news
    if news.get("status") == "succeeded":
        assert found in new, news
    if "Nothing was published" in news.get("error", ""):
        assert found == old, news


@pytest.mark.parametrize(("fault", "setup"), [case(*each) for each in NIGHTS])
def test_a_fault_at_each_step(nightly, strike, steps, fault):
    old = nightly.run()
    for step in steps:
        nightly.deliver()
        change = nightly.one_more() if fault == "change_source" else None
        news = strike(nightly.root, fault, step, change=change)
        if "struck_at" not in news:
            assert news["status"] == "succeeded"
            break
        new = [holding(nightly.count, nightly.loaded)]
        if change:
            nightly.count += 1
            new.append(holding(nightly.count, nightly.loaded))
        if fault == "start_rival":
            assert (news["status"], news["rival"]["status"]) == ("succeeded", "succeeded"), news
            new = [new[0] | {name: [] for name in REPLACED}]
        assert news["exit"] == (-9 if fault == "kill" else 0), news
        check_targets(nightly.targets(), old, new, news)
        if nightly.count % 8 < 4:
            headrace.resume(project=nightly.root)
            assert nightly.targets() in (old, *new), news
        old = nightly.run()


@pytest.mark.parametrize(
    ("fault", "setup"),
    [case("kill", "sqlite", "files", "folder"), case("drop", "mariadb", "table", "folder")],
)
def test_a_second_fault_while_the_first_is_mended(nightly, strike, steps, fault):
    nightly.run()
    for step in steps:
        nightly.deliver()
        assert "struck_at" in strike(nightly.root, "kill", 1, once_publishing=True)
        news = strike(nightly.root, fault, step, work="promises.striking:resume")
        nightly.run()
        if "struck_at" not in news:
            break
