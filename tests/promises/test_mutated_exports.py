"""A damaged export gives jobs, or is named in the report. It never stops the import."""

import io
import re

import pytest
from importing import cloud_exports
from promises.mutating import mutated_file
from promises.sample_exports import EXPORTS
from promises.seeds import for_examples, quick_and_full

import headrace
from headrace.operations import imports


def imported(workspace, data):
    """Nothing is saved."""
    given, project = [("export", lambda: io.BytesIO(data))], headrace.open_project(workspace.root)
    report = imports.into_project(given, project, write=lambda files: None)
    assert report.page().encode()
    assert all(job.problems for job in report.jobs if job.status != "ready")
    return report


@pytest.mark.parametrize("kind", EXPORTS)
@quick_and_full(20, 70)
def test_a_changed_export(workspace, kind, examples):
    export = EXPORTS[kind]()
    assert imported(workspace, export).jobs

    def check(random):
        report = imported(workspace, mutated_file(random, export))
        assert report.jobs or report.skipped

    for_examples(examples, check, kind)


@pytest.mark.parametrize(
    "data",
    [
        b'{"pipelineConfig": {"stages": ' + b"[" * 200_000,
        b'{"pipelineConfig": {"title": ' + b"9" * 50_000 + b"}}",
        b"<POWERMART>" + b"<FOLDER>" * 200_000,
        b"BEGIN HEADER\nEND HEADER\nBEGIN DSJOB\n" + b"BEGIN DSRECORD\n" * 50_000,
    ],
    ids=["json", "number", "xml", "dsx"],
)
def test_endless_nesting_is_named(workspace, data):
    report = imported(workspace, data)
    assert [job for job in report.jobs if job.status == "ready"] == []
    assert report.jobs or report.skipped


@pytest.mark.parametrize("number", [b"NaN", b"Infinity"])
def test_a_position_that_is_no_number_is_left_out(workspace, number):
    export, count = re.subn(rb'(?<="xPos": )[0-9]+', number, EXPORTS["streamsets"](), count=1)
    assert [job.status for job in imported(workspace, export).jobs] == ["ready"] * count


@pytest.mark.parametrize("end", [b"\r", b"\n"])
def test_a_dsx_with_other_line_ends(workspace, end):
    export = EXPORTS["dsx"]().replace(b"\r\n", end)
    assert [job.status for job in imported(workspace, export).jobs] == ["ready"]


def test_a_task_that_names_its_mapping_oddly(workspace):
    package = cloud_exports.zipped(cloud_exports.task("load", "m", mappingId={"a": 1}))
    assert [job.status for job in imported(workspace, package).jobs] == ["needs_work"]


def test_an_export_that_holds_nothing_is_named(workspace):
    (skipped,) = imported(workspace, b'<POWERMART><REPOSITORY NAME="a"/></POWERMART>').skipped
    assert "holds no job" in skipped.reason
