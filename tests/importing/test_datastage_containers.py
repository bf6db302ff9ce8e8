"""The order of rows crosses a container's edge, in either direction."""

from itertools import pairwise

import pytest
from importing.datastage_exports import Job, dsx, imported, ran, tree, written

SALES = "Shop; Size integer"
BY_SHOP = {"key": tree("key", "Shop")}
FALLING = {"key": tree("key", ("Shop", {"asc\\desc": "desc"}))}
TOP = ("top", "PxHead", {"nrecs": 1})
SORT, UNIQUE = ("falling", "PxSort", FALLING), ("unique", "PxRemDup", BY_SHOP)
PASS = ("pass", "PxCopy", {})


def box(name="shared"):
    return "box", "CContainerStage", {"ContainerName": name}


def chain(job, *stages):
    for stage in stages:
        job.stage(*stage)
    for (source, *_), (target, *_) in pairwise(stages):
        job.link(source, target, SALES)


def container(*stages, name="shared"):
    inside = Job(name, is_container=True)
    chain(inside, *stages)
    inside.link(None, stages[0][0], SALES, name="given")
    inside.link(stages[-1][0], None, SALES, name="made")
    return inside


def caller(*stages, name="job"):
    job = Job(name)
    chain(job, *stages)
    job.read("rows", stages[0][0], SALES)
    job.write(stages[-1][0], SALES)
    return job


@pytest.mark.parametrize(
    "jobs",
    [
        lambda: [caller(UNIQUE, box()), container(TOP)],
        lambda: [caller(box(), TOP), container(UNIQUE)],
        lambda: [caller(UNIQUE, box()), container(box("inner")), container(TOP, name="inner")],
        lambda: [caller(box(), TOP), container(box("inner")), container(UNIQUE, name="inner")],
    ],
)
def test_rows_come_in_key_order_where_the_other_side_counts_on_it(workspace, jobs):
    job, *inside = jobs()
    ran(workspace, job, export=dsx(job, *inside), rows="b,1|a,9|c,5|a,2")
    assert written(workspace) == "a,9"


@pytest.mark.parametrize(
    "jobs",
    [
        lambda: [caller(SORT, PASS, box()), container(UNIQUE, TOP)],
        lambda: [caller(SORT, box(), TOP), container(PASS, UNIQUE)],
        lambda: [caller(box(), UNIQUE, TOP), container(SORT, PASS)],
        lambda: [caller(SORT, box(), UNIQUE, TOP), container(PASS)],
    ],
)
def test_a_sort_on_the_other_side_sets_the_direction(workspace, jobs):
    job, inside = jobs()
    ran(workspace, job, export=dsx(job, inside), rows="b,1|a,9|c,5|c,2")
    assert written(workspace) == "c,5"


def test_a_container_cannot_follow_two_directions(workspace):
    jobs = caller(SORT, box()), caller(box(), name="other"), container(UNIQUE, TOP)
    report = imported(workspace, dsx(*jobs))
    assert {job.status for job in report.jobs} == {"needs_work"}
    assert "callers sort its rows in different ways" in str(report.jobs)


def test_a_container_that_uses_itself_needs_work(workspace):
    report = imported(workspace, dsx(caller(box(), UNIQUE, TOP), container(box(), UNIQUE)))
    assert {job.status for job in report.jobs} == {"needs_work"}
