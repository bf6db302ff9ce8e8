import pytest
from operating import COPY, check_in, until, write_copy, write_job

import headrace
from headrace.cli import classic


@pytest.fixture
def dsjob(copying, cli):
    write_job(copying)

    def run(words, status=0, job="nightly"):
        return cli(f"dsjob {words} {copying.root.name} {job}", status)

    return run


def test_a_parameter_file_has_no_unseen_spaces(workspace):
    path = workspace.write("values.txt", " Region=north  \t\rShop=a b\r\n")
    assert classic._parsed(["-paramfile", str(path)]).parameters == {
        "Region": "north",
        "Shop": "a b",
    }


def test_jobstatus_gives_the_classic_exit_codes(copying, dsjob):
    assert "NOT RUNNING (99)" in dsjob("-jobinfo").out
    copying.write("values.txt", "\ufeff# Values\r\nleast=1 \r\n")
    done = dsjob("-run -mode NORMAL -warn 50 -paramfile values.txt -param LEAST=3 -jobstatus", 1)
    assert done.err.endswith("Status code = 1\n")
    assert copying.read("out.csv") == "id,qty\n3,3\n"
    assert dsjob("-jobinfo").out.startswith("Job Status\t: RUN OK (1)\n")
    copying.write("in.csv", "id,qty\n1,x\n2,2\n")
    assert "1 bad row" in dsjob("-run -wait").err
    assert "RUN FAILED (3)" in dsjob("-jobinfo").out
    assert "\tFATAL\t" in dsjob("-logsum -type FATAL -max 1").out
    write_copy(copying, f"{COPY}    bad: {{type: write_file, from: src.rejects, path: bad.csv}}")
    copying.write("in.csv", "id,qty\n1,x\n2,2\n")
    check_in(copying)
    dsjob("-run -jobstatus", 2, "nightly.east")
    assert "\tsrc: 1 bad row went to src.rejects.\n" in dsjob("-logsum -type warning").out


def test_a_job_goes_on_alone_until_it_is_stopped(copying, dsjob, held):
    with held():
        assert dsjob("-run").err == "Status code = 0\n"
        assert "Status code = -2" in dsjob("-run", 255).err
        until(lambda: headrace.runs(copying.root, status="running"))
        assert "RUNNING (0)" in dsjob("-jobinfo").out
        dsjob("-stop")
        until(lambda: "STOPPED (97)" in dsjob("-jobinfo").out)


def test_lists_are_plain(copying, dsjob, cli):
    assert cli("dsjob -lprojects").out == f"{copying.root.name}\n"
    assert dsjob("-ljobs", job="").out == "nightly\n"
    assert dsjob("-lparams").out == "LEAST\n"
    dsjob("-run -mode VALIDATE -jobstatus", 11)
    dsjob("-run -mode RESET -wait")
    assert headrace.runs(copying.root) == []


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("-run . nope", -1004),
        ("-run nowhere nightly", -1002),
        ("-run -param NOPE=1 . nightly", -3),
        ("-run -param LEAST=x . nightly", -4),
        ("-run -rows 10 . nightly", -9999),
        ("-run -paramfile missing . nightly", -9999),
        ("-run . nightly -param", -9999),
        ("-server engine-host -run . nightly", -9999),
        ("-lnks . nightly", -9999),
        ("", -9999),
    ],
)
def test_a_wrong_command_exits_with_255(copying, dsjob, cli, words, code):
    assert cli(f"dsjob {words}", 255).err.endswith(f"\nStatus code = {code}\n")
    assert headrace.runs(copying.root) == []
